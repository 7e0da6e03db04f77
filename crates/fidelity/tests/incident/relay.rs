//! Stands in for tcpdump where capturing is not allowed. The broker advertises the relay's address,
//! and the relay writes what it passes on as a pcap file.

use std::fs;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::UNIX_EPOCH;

use etherparse::PacketBuilder;

/// Microseconds, version 2.4, a snap length, and raw IP.
const FILE_HEADER: [u32; 6] = [0xa1b2_c3d4, 0x0004_0002, 0, 0, 0xffff, 101];
const SEGMENT_BYTES: usize = 32_768;
const CLIENT: usize = 0;
const BROKER: usize = 1;

/// The file, while there is a recording.
type Tape = Arc<Mutex<Option<Vec<u8>>>>;

pub(crate) struct Relay {
    port: u16,
    tape: Tape,
}

/// Arrays are indexed by the side that sends.
struct Connection {
    ports: [u16; 2],
    next: Mutex<[u32; 2]>,
    tape: Tape,
}

#[derive(Clone, Copy)]
enum Segment<'a> {
    Syn,
    Data(&'a [u8]),
    Fin,
}

impl Relay {
    /// For the broker that is about to start in `dir`.
    pub(crate) fn start(dir: &Path) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let relay = Self { port: listener.local_addr().unwrap().port(), tape: Tape::default() };
        let (settings, tape) = (dir.join("own-broker/server.properties"), relay.tape.clone());
        thread::spawn(move || {
            for client in listener.incoming() {
                let (port, tape) = (listening_port(&settings), tape.clone());
                // An error is either side hanging up, which the other then sees.
                thread::spawn(move || serve(client?, port, tape));
            }
        });
        relay
    }

    pub(crate) fn broker_setting(&self) -> String {
        format!("advertised.listeners=PLAINTEXT://127.0.0.1:{}", self.port)
    }

    pub(crate) fn record(&self, meanwhile: impl FnOnce()) -> Vec<u8> {
        *self.tape.lock().unwrap() = Some(FILE_HEADER.map(u32::to_le_bytes).concat());
        meanwhile();
        self.tape.lock().unwrap().take().unwrap()
    }
}

/// The broker picks its port, and writes it down before anything connects.
fn listening_port(settings: &Path) -> u16 {
    let settings = fs::read_to_string(settings).unwrap();
    let listeners = settings.lines().find(|line| line.starts_with("listeners=")).unwrap();
    let (first, _) = listeners.split_once(',').unwrap();
    first.rsplit_once(':').unwrap().1.parse().unwrap()
}

fn serve(client: TcpStream, broker_port: u16, tape: Tape) -> io::Result<()> {
    let broker = TcpStream::connect((Ipv4Addr::LOCALHOST, broker_port))?;
    client.set_nodelay(true)?;
    broker.set_nodelay(true)?;
    let ports = [client.peer_addr()?.port(), client.local_addr()?.port()];
    let connection = Connection { ports, next: Mutex::new([0; 2]), tape };
    connection.note(CLIENT, Segment::Syn);
    connection.note(BROKER, Segment::Syn);
    thread::scope(|scope| {
        scope.spawn(|| connection.pass(CLIENT, &client, &broker));
        connection.pass(BROKER, &broker, &client);
    });
    Ok(())
}

impl Connection {
    /// Bytes are noted before they are passed on, so that no reply precedes its request.
    fn pass(&self, side: usize, mut from: &TcpStream, mut to: &TcpStream) {
        let mut bytes = vec![0; SEGMENT_BYTES];
        while let Ok(length @ 1..) = from.read(&mut bytes) {
            self.note(side, Segment::Data(&bytes[..length]));
            if to.write_all(&bytes[..length]).is_err() {
                return;
            }
        }
        self.note(side, Segment::Fin);
        let _ = to.shutdown(Shutdown::Write);
    }

    fn note(&self, side: usize, segment: Segment<'_>) {
        let (mut next, host) = (self.next.lock().unwrap(), Ipv4Addr::LOCALHOST.octets());
        let ip = PacketBuilder::ipv4(host, host, 64);
        let tcp = ip.tcp(self.ports[side], self.ports[1 - side], next[side], u16::MAX);
        let (tcp, payload) = match segment {
            Segment::Syn if side == CLIENT => (tcp.syn(), &[][..]),
            Segment::Syn => (tcp.syn().ack(next[CLIENT]), &[][..]),
            Segment::Data(payload) => (tcp.ack(next[1 - side]), payload),
            Segment::Fin => (tcp.fin().ack(next[1 - side]), &[][..]),
        };
        // A SYN and a FIN each take one number.
        next[side] += payload.len().max(1) as u32;
        if let Some(file) = &mut *self.tape.lock().unwrap() {
            let (now, length) = (UNIX_EPOCH.elapsed().unwrap(), tcp.size(payload.len()) as u32);
            let head = [now.as_secs() as u32, now.subsec_micros(), length, length];
            file.extend(head.map(u32::to_le_bytes).concat());
            let start = file.len();
            file.resize(start + length as usize, 0);
            tcp.write_to_slice(&mut file[start..], payload).unwrap();
        }
    }
}
