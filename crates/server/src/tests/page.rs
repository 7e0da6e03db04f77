//! The page's files, and the checks that every HTTP request passes.

use std::io::Write;
use std::net::TcpStream;

use groupscope_store::Store;
use groupscope_testkit::http;
use groupscope_wire::ErrorCode;

use super::{Running, assert_has, options};
use crate::Options;
use crate::site::Site;

#[test]
fn serves_each_file_with_its_type() {
    let server = Running::start();
    for (path, content_type, body) in [
        ("/", "text/html; charset=utf-8", "<p>home"),
        ("/index.html?view=compare", "text/html; charset=utf-8", "<p>home"),
        ("/learn/", "text/html; charset=utf-8", "<p>learn"),
        ("/main.js", "text/javascript; charset=utf-8", "start()"),
        ("/page.wasm", "application/wasm", "\0asm"),
        ("/css/two%20words.css", "text/css; charset=utf-8", "p {}"),
    ] {
        let reply = server.get(path);
        assert_eq!(reply.status, 200, "{path}");
        assert_eq!(reply.header("content-type"), Some(content_type), "{path}");
        assert_eq!(reply.body, body, "{path}");
    }
}

#[test]
fn serves_nothing_but_the_site() {
    let server = Running::start();
    for path in ["/missing", "/main", "/css/", "/Cargo.toml", "/../Cargo.toml"] {
        assert_eq!(server.get(path).status, 404, "{path}");
    }
    assert_eq!(server.get("/%ff").status, 400);
    assert_eq!(server.send("POST / HTTP/1.1\r\nHost: localhost").status, 405);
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
        [("\"2\"", 304, ""), ("\"old\", W/\"2\"", 304, ""), ("\"old\"", 200, "start()")]
    {
        let reply = server
            .send(&format!("GET /main.js HTTP/1.1\r\nHost: localhost\r\nIf-None-Match: {held}"));
        assert_eq!((reply.status, reply.body.as_str()), (status, body), "{held}");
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
fn answers_only_to_its_own_names() {
    let server = Running::with(Options { advertised_host: Some("kafka".into()), ..options(&[]) });
    for (host, status) in [
        ("127.0.0.1:8080", 200),
        ("LocalHost:9000", 200),
        ("[::1]:8080", 200),
        ("kafka:8080", 200),
        ("kafka.other.invalid", 403),
        ("127.0.0.1.other.invalid", 403),
        ("other.invalid", 403),
        ("localhost.other.invalid:8080", 403),
        ("", 403),
    ] {
        assert_eq!(
            server.send(&format!("GET / HTTP/1.1\r\nHost: {host}")).status,
            status,
            "{host}"
        );
    }
    assert_eq!(server.send("GET / HTTP/1.0").status, 403);
}

#[test]
fn another_site_cannot_drive_the_api() {
    let server = Running::start();
    let mut member = server.member("a");
    member.settle_alone();
    let rebalance = |headers: &str| {
        let head = format!("POST /api/rebalance HTTP/1.1\r\nHost: localhost:8080\r\n{headers}");
        http::send(server.http_address(), &head, r#"{"group": "g"}"#)
    };
    let json = "Content-Type: application/json";
    for origin in ["http://other.invalid", "http://localhost:3000", "http://localhost", "null", ""]
    {
        rebalance(&format!("{json}\r\nOrigin: {origin}")).assert_refused(403, "other sites");
    }
    rebalance(&format!("{json}\r\nSec-Fetch-Site: same-site")).assert_refused(403, "other sites");
    rebalance("Content-Type: text/plain").assert_refused(415, "application/json");
    let read = "GET /api/groups HTTP/1.1\r\nHost: localhost\r\nSec-Fetch-Site: cross-site";
    server.send(read).assert_refused(403, "other sites");
    server.send("GET /api/groups HTTP/1.1\r\nHost: other.invalid").assert_refused(403, "localhost");
    assert_eq!(member.heartbeat(), ErrorCode::NONE);

    let own = "Origin: http://localhost:8080\r\nSec-Fetch-Site: same-origin";
    assert_eq!(rebalance(&format!("{json}; charset=utf-8\r\n{own}")).status, 200);
    assert_eq!(member.heartbeat(), ErrorCode::REBALANCE_IN_PROGRESS);
}

#[test]
fn the_page_can_tell_that_it_has_a_server() {
    assert_eq!(Running::start().get("/server.json").json()["version"], env!("CARGO_PKG_VERSION"));
}

#[test]
fn a_build_without_the_page_names_the_command_and_still_serves() {
    let server = Running::try_start(Site(&[]), Store::in_memory(1 << 20), options(&[])).unwrap();
    assert_has(&server.get("/").body, "`cargo xtask serve`");
    assert_eq!(server.client().describe_topic("t", false).partitions.len(), 3);
}

#[test]
fn stops_although_requests_are_unfinished() {
    let server = Running::start();
    let mut stalled = TcpStream::connect(server.http_address()).unwrap();
    stalled.write_all(b"GET / HT").unwrap();
    let (mut leader, mut parked) = (server.member("a"), server.member("b"));
    leader.settle_alone();
    parked.send_join();
    server.await_state("PreparingRebalance");
    server.stop();
    parked.client.assert_closed();
}
