//! Captures: real ones, and ones that are built around real frames.

mod damage;
mod files;
mod messages;
mod recorded;
mod size;
mod streams;
mod talk;
mod write;

use groupscope_import::capture::Reader;
use groupscope_import::{Basis, ImportError, Paste};

use talk::Packet;

fn try_read(file: &[u8]) -> Result<Paste, ImportError> {
    let mut reader = Reader::new(Some(file.len() as u64))?;
    reader.feed(file)?;
    reader.finish()
}

#[track_caller]
fn read_file(file: &[u8]) -> Paste {
    try_read(file).unwrap()
}

#[track_caller]
fn read(packets: &[Packet]) -> Paste {
    read_file(&write::pcap(packets))
}

fn bytes(paste: &Paste) -> Vec<Vec<u8>> {
    paste.frames.iter().map(|frame| frame.bytes.clone()).collect()
}

/// Asserts that the frames are these, and that each reply is paired with the request of its id.
#[track_caller]
fn assert_frames(paste: &Paste, expected: &[Vec<u8>]) {
    let titles: Vec<_> = paste.frames.iter().map(|it| (it.title(), it.bytes.len())).collect();
    assert!(bytes(paste) == expected, "{} expected, not {titles:?}", expected.len());
    for (index, frame) in paste.frames.iter().enumerate() {
        match frame.basis {
            Basis::Paired { request } => {
                assert!(request < index);
                assert_eq!(paste.frames[request].bytes[8..12], frame.bytes[4..8]);
                assert_eq!(paste.frames[request].connection, frame.connection);
            }
            basis => assert_eq!(basis, Basis::Header, "{titles:?}"),
        }
    }
}
