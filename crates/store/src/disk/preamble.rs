//! The file's first page, which can be read whatever a later format puts behind it.

use std::io;

use super::medium::Medium;
use crate::error::Fault;

pub(super) const PREAMBLE_BYTES: u64 = 4096;
const FORMAT_VERSION: u32 = 1;

const MAGIC: &[u8; 16] = b"groupscope data\n";
const VERSION_AT: u64 = 16;
/// In a sector of its own, since it is rewritten.
const MARK_AT: u64 = 512;

pub(super) fn write(file: &dyn Medium) -> io::Result<()> {
    file.resize(PREAMBLE_BYTES)?;
    file.write_at(0, MAGIC)?;
    write_checked(file, VERSION_AT, &FORMAT_VERSION.to_be_bytes())
}

/// Notes that a commit is durable. The mark is not synced, so it may lag but is never ahead.
pub(super) fn mark_commit(file: &dyn Medium, commit_number: i64) -> io::Result<()> {
    write_checked(file, MARK_AT, &commit_number.to_be_bytes())
}

/// Returns the number of a commit that the database must hold.
pub(super) fn check(file: &dyn Medium) -> Result<i64, Fault> {
    let mut magic = [0; MAGIC.len()];
    file.read_at(0, &mut magic)?;
    if magic != *MAGIC {
        return Err(Fault::damaged("the file does not begin as a store does"));
    }
    match read_checked(file, VERSION_AT)?.map(u32::from_be_bytes) {
        Some(FORMAT_VERSION) => {}
        Some(found) if found > FORMAT_VERSION => {
            return Err(Fault::Newer { found, known: FORMAT_VERSION });
        }
        _ => return Err(Fault::damaged("the format version is unreadable")),
    }
    // Where redb finds no bytes, it starts a new database.
    if file.size()? <= PREAMBLE_BYTES {
        return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
    }
    // A power cut may tear the mark.
    Ok(read_checked(file, MARK_AT)?.map_or(0, i64::from_be_bytes))
}

fn write_checked(file: &dyn Medium, offset: u64, value: &[u8]) -> io::Result<()> {
    file.write_at(offset, &[value, &crc32c::crc32c(value).to_be_bytes()].concat())
}

fn read_checked<const N: usize>(file: &dyn Medium, offset: u64) -> io::Result<Option<[u8; N]>> {
    let (mut value, mut crc) = ([0; N], [0; 4]);
    file.read_at(offset, &mut value)?;
    file.read_at(offset + N as u64, &mut crc)?;
    Ok((crc32c::crc32c(&value).to_be_bytes() == crc).then_some(value))
}
