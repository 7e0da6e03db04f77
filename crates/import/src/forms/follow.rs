//! Wireshark's followed streams as raw hex, C arrays and YAML. `dumps` reads their hex dump.

use super::lists::List;
use super::scan::{Find, Scan, Standing, hex_bytes, split_while};
use super::{Flow, Form, Run, base64, times};

/// How far above a stream tshark's header can be.
const HEADER_BYTES: usize = 200;

/// The names of a connection's two ends. The first is the one that spoke first.
pub(super) type Peers = [String; 2];

/// One connection, as far as it has been read.
struct Stream {
    find: Find,
    peers: Peers,
}

pub(super) fn find(scan: &mut Scan<'_>) {
    if scan.allows(Form::FOLLOW) {
        raw(scan);
        c_arrays(scan);
        yaml(scan);
    }
}

/// The ends that tshark names above the stream that starts at `order`.
pub(super) fn peers_before(scan: &Scan<'_>, order: usize) -> Peers {
    [0, 1].map(|peer| {
        let named = scan.before(order, HEADER_BYTES).rsplit_once(&format!("Node {peer}: "));
        let name = named.and_then(|(_, rest)| rest.split_whitespace().next());
        name.map_or_else(|| format!("peer {peer}"), str::to_owned)
    })
}

pub(super) fn flow(connection: usize, peers: &Peers, sender: usize) -> Flow {
    Flow::new(connection, sender == 0, &peers[sender], &peers[1 - sender])
}

impl Stream {
    fn new(scan: &Scan<'_>, start: &str) -> Self {
        let order = scan.order(start);
        let runs = vec![Run::default(); 2];
        let find = Find::new(Form::FOLLOW, runs, order..order, Standing::Declared);
        Self { find, peers: peers_before(scan, order) }
    }

    fn push(&mut self, scan: &Scan<'_>, sender: usize, text: &str, bytes: &[u8]) {
        self.find.dump.runs[sender].push(scan.order(text), bytes);
        self.find.spans.push(scan.span(text));
    }

    fn offer(mut self, scan: &mut Scan<'_>) {
        for (sender, run) in self.find.dump.runs.iter_mut().enumerate() {
            run.flow = Some(flow(self.find.spans[0].start, &self.peers, sender));
        }
        scan.offer(self.find);
    }
}

/// tshark indents the replies. Wireshark's window does not, so its raw view is plain hex.
fn raw(scan: &mut Scan<'_>) {
    for block in scan.text.split("Follow: tcp,raw").skip(1) {
        let is_header = |line: &&str| line.trim().is_empty() || line.contains(": ");
        let mut lines = block.lines().skip_while(is_header).peekable();
        let Some(first) = lines.peek() else { continue };
        let mut stream = Stream::new(scan, first);
        let packets = lines.map_while(|line| Some((line, hex_bytes(line.trim())?)));
        let packets: Vec<_> = packets.filter(|(_, bytes)| !bytes.is_empty()).collect();
        let indent = |line: &str| line.len() - line.trim_start().len();
        let margin = block.lines().find(|line| line.contains("Node 0:")).map_or(0, indent);
        for (line, bytes) in packets {
            stream.push(scan, usize::from(indent(line) > margin), line, &bytes);
        }
        stream.offer(scan);
    }
}

/// Reads `peer1_0`: who sends, and whether it is the first that the first peer sends.
fn array_name(after_peer: &str) -> Option<(usize, bool, &str)> {
    let sender = ["0_", "1_"].iter().position(|it| after_peer.starts_with(it))?;
    let (count, rest) = split_while(&after_peer[2..], |byte| byte.is_ascii_digit());
    Some((sender, sender == 0 && count == "0", rest))
}

fn c_arrays(scan: &mut Scan<'_>) {
    let text = scan.text;
    let mut stream = None::<Stream>;
    for (at, opening) in text.match_indices("char peer") {
        let Some((sender, is_first, rest)) = array_name(&text[at + opening.len()..]) else {
            continue;
        };
        let Some(inside) = rest.strip_prefix("[] = {") else { continue };
        let list = List::parse(inside, true);
        let Ok(run) = list.run(scan, 16) else { continue };
        if let Some(finished) = stream.take_if(|_| is_first) {
            finished.offer(scan);
        }
        let array = &text[at..scan.order(list.after)];
        stream
            .get_or_insert_with(|| Stream::new(scan, array))
            .push(scan, sender, array, &run.bytes);
    }
    stream.into_iter().for_each(|stream| stream.offer(scan));
}

/// Since Wireshark 3.6 it lists peers and packets. Before, each packet was a key like an array's.
fn yaml(scan: &mut Scan<'_>) {
    if !scan.text.contains("!!binary") {
        return;
    }
    let mut stream = None::<Stream>;
    let (mut sender, mut at_us) = (None, None);
    let mut lines = scan.text.lines().peekable();
    while let Some(line) = lines.next() {
        let Some((key, value)) = line.trim_start_matches([' ', '\t', '-']).split_once(':') else {
            continue;
        };
        let named = key.strip_prefix("peer").and_then(array_name);
        let is_first = key == "peers" || named.is_some_and(|(_, is_first, _)| is_first);
        if let Some(finished) = stream.take_if(|_| is_first) {
            finished.offer(scan);
        }
        let stream = stream.get_or_insert_with(|| Stream::new(scan, line));
        sender = named.map(|(sender, ..)| sender).or(sender);
        match (key, value.trim(), sender) {
            ("peer", value, _) => sender = ["0", "1"].iter().position(|&it| it == value),
            ("host", host, Some(peer)) if host.contains(':') => {
                stream.peers[peer] = format!("[{host}]")
            }
            ("host", host, Some(peer)) => host.clone_into(&mut stream.peers[peer]),
            ("port", port, Some(peer)) => stream.peers[peer] += &format!(":{port}"),
            ("timestamp", seconds, _) => at_us = times::seconds_as_us(seconds),
            (_, "!!binary |", Some(sender)) => {
                let digits = |line: &'_ str| line.trim().trim_end_matches('=').to_owned();
                let is_data = |line: &&str| digits(line).bytes().all(base64::is_digit);
                let data: Vec<_> = std::iter::from_fn(|| lines.next_if(is_data)).collect();
                let Some(last) = data.last() else { continue };
                let bytes = base64::decode(&data.iter().map(|it| digits(it)).collect::<String>());
                let packet = &scan.text[scan.order(line)..scan.span(last).end];
                stream.push(scan, sender, packet, &bytes);
                stream.find.dump.times.extend(at_us.take().map(|it| (scan.order(line), it)));
                stream.find.dump.has_dates = true;
            }
            _ => {}
        }
    }
    stream.into_iter().for_each(|stream| stream.offer(scan));
}
