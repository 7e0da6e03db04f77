//! The server as a client on loopback sees it.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::sync::mpsc;
use std::thread::{self, JoinHandle};

use tokio::sync::oneshot;

use crate::site::{File, Site};
use crate::{Error, Options, serve_until};

const SITE: Site = Site(&[
    File { path: "index.html", etag: "\"1\"", body: b"<p>home" },
    File { path: "main.js", etag: "\"2\"", body: b"start()" },
    File { path: "page.wasm", etag: "\"3\"", body: b"\0asm" },
    File { path: "css/two words.css", etag: "\"4\"", body: b"p {}" },
    File { path: "learn/index.html", etag: "\"5\"", body: b"<p>learn" },
]);

#[test]
fn serves_each_file_with_its_type() {
    let server = Running::start();
    assert_eq!(server.address.ip(), Ipv4Addr::LOCALHOST);
    for (path, content_type, body) in [
        ("/", "text/html; charset=utf-8", "<p>home"),
        ("/index.html?view=compare", "text/html; charset=utf-8", "<p>home"),
        ("/learn/", "text/html; charset=utf-8", "<p>learn"),
        ("/main.js", "text/javascript; charset=utf-8", "start()"),
        ("/page.wasm", "application/wasm", "\0asm"),
        ("/css/two%20words.css", "text/css; charset=utf-8", "p {}"),
    ] {
        let reply = server.get(path);
        assert_eq!(reply.status(), "200", "{path}");
        assert_eq!(reply.header("content-type"), Some(content_type), "{path}");
        assert_eq!(reply.body, body, "{path}");
    }
}

#[test]
fn serves_nothing_but_the_site() {
    let server = Running::start();
    for path in ["/missing", "/main", "/css/", "/Cargo.toml", "/../Cargo.toml"] {
        assert_eq!(server.get(path).status(), "404", "{path}");
    }
    assert_eq!(server.get("/%ff").status(), "400");
    assert_eq!(server.send("POST / HTTP/1.1\r\nHost: localhost").status(), "405");
}

#[test]
fn head_gives_the_length_without_the_body() {
    let reply = Running::start().send("HEAD /main.js HTTP/1.1\r\nHost: localhost");
    assert_eq!(reply.header("content-length"), Some("7"));
    assert_eq!(reply.body, "");
}

#[test]
fn a_cached_copy_is_reused_only_while_it_is_current() {
    let server = Running::start();
    let first = server.get("/main.js");
    assert_eq!(first.header("cache-control"), Some("no-cache"));
    assert_eq!(first.header("etag"), Some("\"2\""));
    for (held, status, body) in
        [("\"2\"", "304", ""), ("\"old\", W/\"2\"", "304", ""), ("\"old\"", "200", "start()")]
    {
        let reply = server
            .send(&format!("GET /main.js HTTP/1.1\r\nHost: localhost\r\nIf-None-Match: {held}"));
        assert_eq!((reply.status(), reply.body.as_str()), (status, body), "{held}");
    }
}

#[test]
fn every_reply_carries_the_strict_policy() {
    let server = Running::start();
    for path in ["/", "/missing"] {
        let reply = server.get(path);
        let policy = reply.header("content-security-policy").unwrap();
        assert!(policy.starts_with("default-src 'self'; script-src 'self' 'wasm-unsafe-eval';"));
        assert!(!policy.contains("unsafe-inline"));
        assert_eq!(reply.header("x-content-type-options"), Some("nosniff"));
    }
}

#[test]
fn answers_only_to_loopback_names() {
    let server = Running::start();
    for (host, status) in [
        ("127.0.0.1:8080", "200"),
        ("LocalHost:9000", "200"),
        ("[::1]:8080", "200"),
        ("other.invalid", "403"),
        ("localhost.other.invalid:8080", "403"),
        ("", "403"),
    ] {
        assert_eq!(
            server.send(&format!("GET / HTTP/1.1\r\nHost: {host}")).status(),
            status,
            "{host}"
        );
    }
    assert_eq!(server.send("GET / HTTP/1.0").status(), "403");
}

#[test]
fn a_port_in_use_names_the_flag() {
    let server = Running::start();
    let port = server.address.port();
    let message = refusal(SITE, port);
    assert!(message.starts_with(&format!("port {port} is in use")), "{message}");
    assert!(message.contains("--http-port"), "{message}");
}

#[test]
fn a_build_without_the_page_names_the_command() {
    assert!(refusal(Site(&[]), 0).contains("`cargo xtask serve`"));
}

#[test]
fn stops_although_a_request_is_unfinished() {
    let server = Running::start();
    let mut stalled = TcpStream::connect(server.address).unwrap();
    stalled.write_all(b"GET / HT").unwrap();
    assert_eq!(server.get("/").status(), "200");
    drop(server.stop);
    server.thread.join().unwrap().unwrap();
}

fn refusal(site: Site, http_port: u16) -> String {
    serve_until(async { Ok(()) }, site, Options { http_port }, |_| {}).unwrap_err().to_string()
}

/// A server on a free port, which stops when `stop` is dropped.
struct Running {
    address: SocketAddr,
    stop: oneshot::Sender<()>,
    thread: JoinHandle<Result<(), Error>>,
}

impl Running {
    fn start() -> Self {
        let (stop, stopped) = oneshot::channel();
        let (ready, address) = mpsc::channel();
        let thread = thread::spawn(move || {
            let stopped = async { stopped.await.or(Ok(())) };
            serve_until(stopped, SITE, Options { http_port: 0 }, |at| ready.send(at).unwrap())
        });
        Self { address: address.recv().unwrap(), stop, thread }
    }

    fn get(&self, path: &str) -> Reply {
        self.send(&format!("GET {path} HTTP/1.1\r\nHost: {}", self.address))
    }

    fn send(&self, head: &str) -> Reply {
        let mut stream = TcpStream::connect(self.address).unwrap();
        stream.write_all(format!("{head}\r\nConnection: close\r\n\r\n").as_bytes()).unwrap();
        let mut text = String::new();
        stream.read_to_string(&mut text).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        Reply { head: head.to_owned(), body: body.to_owned() }
    }
}

struct Reply {
    head: String,
    body: String,
}

impl Reply {
    fn status(&self) -> &str {
        self.head.split(' ').nth(1).unwrap()
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }
}
