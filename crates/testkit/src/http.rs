//! One HTTP request a connection, written out by hand so that tests can choose every header.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::Value;

use crate::client::PATIENCE;

pub struct Reply {
    pub status: u16,
    pub body: String,
    /// For a body that is not text.
    pub bytes: Vec<u8>,
    head: String,
}

/// `head` is the request line and any headers, without the last line ending.
pub fn send(address: &str, head: &str, body: &str) -> Reply {
    let mut stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    let length = body.len();
    let request = format!("{head}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{body}");
    // A server that refuses a request may close the connection before it has all been sent.
    let _ = stream.write_all(request.as_bytes());
    let mut bytes = Vec::new();
    let _ = stream.read_to_end(&mut bytes);
    let text = String::from_utf8_lossy(&bytes);
    let (head, body) = text.split_once("\r\n\r\n").unwrap();
    let status = head.split(' ').nth(1).unwrap().parse().unwrap();
    Reply {
        status,
        head: head.to_owned(),
        body: body.to_owned(),
        bytes: bytes[head.len() + 4..].to_vec(),
    }
}

pub fn get(address: &str, path: &str) -> Reply {
    send(address, &format!("GET {path} HTTP/1.1\r\nHost: {address}"), "")
}

pub fn post(address: &str, path: &str, body: &Value) -> Reply {
    let head = format!("POST {path} HTTP/1.1\r\nHost: {address}\r\nContent-Type: application/json");
    send(address, &head, &body.to_string())
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.body);
        serde_json::from_str(&self.body).unwrap()
    }

    #[track_caller]
    pub fn assert_refused(&self, status: u16, cause: &str) {
        let body: Value = serde_json::from_str(&self.body).unwrap();
        assert_eq!(self.status, status, "{body}");
        assert!(body["error"].as_str().unwrap().contains(cause), "{body}");
    }
}
