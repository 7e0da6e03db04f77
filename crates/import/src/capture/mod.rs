//! pcap and pcapng files into the frames that matter to groups, a piece of the file at a time.
//!
//! `file` cuts the bytes into packets, `table` finds each one's connection, `order` lines up its
//! segments, `framer` cuts them into frames as `dialogue` advises, and `kept` gathers the result.
//!
//! ```no_run
//! use groupscope_import::capture::Reader;
//!
//! let bytes = std::fs::read("kafka.pcap")?;
//! let mut reader = Reader::new(Some(bytes.len() as u64))?;
//! for piece in bytes.chunks(1 << 20) {
//!     reader.feed(piece)?;
//! }
//! println!("{} frames", reader.finish()?.frames.len());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod connection;
mod dialogue;
mod file;
mod framer;
mod kept;
mod order;
mod shapes;
mod table;
mod tally;

use crate::forms::packet::{Link, Segment};
use crate::{ImportError, Paste};

/// The longest file that a [`Reader`] accepts.
pub const MAX_BYTES: u64 = 2 << 30;

/// The most frames that are kept of a capture. A note says how many more there were.
pub const MAX_FRAMES: usize = 1_000_000;

/// The most bytes that those frames may have together.
pub const MAX_KEPT_BYTES: usize = 256 << 20;

/// Whether a file that starts with these bytes is for a [`Reader`]. Twelve are enough.
///
/// That includes compressed files, which it refuses by name.
pub fn is_capture(start: &[u8]) -> bool {
    file::is_recognised(start)
}

/// Reads one capture. Its memory follows the group traffic, and not the size of the file.
pub struct Reader {
    file: file::File,
    table: table::Table,
    found: Found,
    fed_bytes: u64,
}

/// What all connections add to.
struct Found {
    kept: kept::Kept,
    shapes: shapes::Shapes,
    tally: tally::Tally,
    /// Where requests were seen to go, which tells the sides of other connections apart.
    brokers: Vec<std::net::SocketAddr>,
}

/// When a packet passed. Packets of one moment are in the file's order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Stamp {
    at_us: Option<u64>,
    packet: usize,
}

impl Reader {
    /// With the file's size, a file over [`MAX_BYTES`] is refused before any of it is read.
    pub fn new(total_bytes: Option<u64>) -> Result<Self, ImportError> {
        check_size(total_bytes.unwrap_or(0))?;
        let found = Found {
            kept: kept::Kept::new(MAX_FRAMES, MAX_KEPT_BYTES),
            shapes: shapes::Shapes::new(),
            tally: tally::Tally::default(),
            brokers: Vec::new(),
        };
        Ok(Self {
            file: file::File::default(),
            table: table::Table::default(),
            found,
            fed_bytes: 0,
        })
    }

    /// Lower limits, for tests.
    #[doc(hidden)]
    pub fn keeping(mut self, frames: usize, bytes: usize) -> Self {
        self.found.kept = kept::Kept::new(frames, bytes);
        self
    }

    /// Reads the next piece of the file, which may end anywhere.
    pub fn feed(&mut self, bytes: &[u8]) -> Result<(), ImportError> {
        self.fed_bytes += bytes.len() as u64;
        check_size(self.fed_bytes)?;
        let (table, found) = (&mut self.table, &mut self.found);
        self.file.feed(bytes, &mut |packet| {
            let tally = &mut found.tally;
            tally.count_packet(&packet);
            let Some(link) = Link::numbered(packet.link_type) else {
                return tally.count_unknown_link(packet.link_type);
            };
            if let Some(segment) = Segment::on(link, packet.bytes, packet.left_out_bytes) {
                tally.tcp_packets += 1;
                table.take(&segment, packet.stamp, found);
            }
        })
    }

    /// The frames of the APIs that groupscope reads, in time order. A file that is cut short or
    /// damaged gives what came before, with a note.
    ///
    /// A capture without group traffic is an error that says what it holds instead.
    pub fn finish(self) -> Result<Paste, ImportError> {
        let Self { file, table, mut found, .. } = self;
        let (form, flaw) = file.finish()?;
        table.finish(&mut found);
        let Found { kept, tally, .. } = found;
        if !kept.has_group_traffic() {
            return Err(tally.why_nothing(flaw));
        }
        let notes = flaw.into_iter().chain(kept.notes()).chain(tally.notes()).collect();
        Ok(kept.into_paste(form, notes))
    }
}

fn check_size(bytes: u64) -> Result<(), ImportError> {
    if bytes <= MAX_BYTES {
        return Ok(());
    }
    let cause = format!("the capture is over the limit of {} GiB", MAX_BYTES >> 30);
    Err(ImportError::new(cause)
        .with_help("cut out the minutes that matter with `editcap -A START -B STOP`"))
}
