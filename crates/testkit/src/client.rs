//! One connection to a broker.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use groupscope_wire::messages::{MetadataRequest, MetadataRequestTopic, MetadataTopic};
use groupscope_wire::{ApiKey, Request, RequestFrame, Response, ResponseFrame, broker};

/// Long enough for a loaded machine. Only a failing test waits this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

pub struct Client {
    pub stream: TcpStream,
    id: String,
    sent: i32,
    received: i32,
}

/// Sends a request and unwraps its reply: `ask!(client, Fetch 12, request)`.
#[macro_export]
macro_rules! ask {
    ($client:expr, broker $api:ident $version:expr, $request:expr) => {
        $client.ask_broker($version, $request.into()).map(|reply| match reply {
            groupscope_wire::broker::Response::$api(reply) => reply,
            other => panic!("the wrong reply: {other:?}"),
        })
    };
    ($client:expr, $api:ident $version:expr, $request:expr) => {
        $client.ask($version, $request.into()).map(|reply| match reply {
            groupscope_wire::Response::$api(reply) => reply,
            other => panic!("the wrong reply: {other:?}"),
        })
    };
}

impl Client {
    pub fn connect(address: &str, id: &str) -> io::Result<Self> {
        let stream = TcpStream::connect(address)?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(PATIENCE))?;
        Ok(Self { stream, id: id.to_owned(), sent: 0, received: 0 })
    }

    pub fn ask(&mut self, version: i16, request: Request) -> io::Result<Response> {
        let api = request.api();
        self.send(version, request)?;
        self.receive(api, version)
    }

    pub fn send(&mut self, version: i16, request: Request) -> io::Result<()> {
        self.sent += 1;
        let frame = RequestFrame::new(version, self.sent, &self.id, request);
        self.stream.write_all(&frame.encode().unwrap())
    }

    pub fn receive(&mut self, api: ApiKey, version: i16) -> io::Result<Response> {
        Ok(ResponseFrame::decode(&self.next_reply()?, api, version).unwrap().body)
    }

    pub fn ask_broker(
        &mut self,
        version: i16,
        request: broker::Request,
    ) -> io::Result<broker::Response> {
        let api = request.api();
        self.send_broker(version, request)?;
        self.receive_broker(api, version)
    }

    pub fn send_broker(&mut self, version: i16, request: broker::Request) -> io::Result<()> {
        let expects_reply = !matches!(&request, broker::Request::Produce(it) if it.acks == 0);
        self.sent += i32::from(expects_reply);
        let frame = broker::RequestFrame::new(version, self.sent, &self.id, request);
        self.stream.write_all(&frame.encode().unwrap())
    }

    pub fn receive_broker(&mut self, api: ApiKey, version: i16) -> io::Result<broker::Response> {
        Ok(broker::ResponseFrame::decode(&self.next_reply()?, api, version).unwrap().body)
    }

    pub fn describe_topic(&mut self, name: &str, may_create: bool) -> MetadataTopic {
        let topic = MetadataRequestTopic { name: Some(name.to_owned()), ..Default::default() };
        let request = MetadataRequest {
            topics: Some(vec![topic]),
            allow_auto_topic_creation: may_create,
            ..Default::default()
        };
        ask!(self, Metadata 12, request).unwrap().topics.remove(0)
    }

    pub fn read_frame(&mut self) -> io::Result<Vec<u8>> {
        let mut prefix = [0; 4];
        self.stream.read_exact(&mut prefix)?;
        let mut frame = prefix.to_vec();
        frame.resize(4 + u32::from_be_bytes(prefix) as usize, 0);
        self.stream.read_exact(&mut frame[4..])?;
        Ok(frame)
    }

    /// Waits for the server to close the connection, and fails if it answers instead.
    #[track_caller]
    pub fn assert_closed(mut self) {
        let outcome = self.read_frame().map_err(|cause| cause.kind());
        let is_closed =
            matches!(outcome, Err(ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset));
        assert!(is_closed, "the connection is still open: {outcome:?}");
    }

    fn next_reply(&mut self) -> io::Result<Vec<u8>> {
        let frame = self.read_frame()?;
        self.received += 1;
        assert_eq!(frame[4..8], self.received.to_be_bytes(), "a reply is out of order");
        Ok(frame)
    }
}
