//! Kafka's four kinds of compression.

use std::borrow::Cow;
use std::io::{self, Read};

use groupscope_wire::ErrorCode;

use super::invalid;
use crate::Refusal;

const MAX_UNPACKED_BYTES: usize = 64 << 20;

const NONE: u16 = 0;
const GZIP: u16 = 1;
const SNAPPY: u16 = 2;
const LZ4: u16 = 3;
pub(super) const ZSTD: u16 = 4;

/// Java's snappy framing begins with this and two version numbers.
const XERIAL_MAGIC: &[u8] = b"\x82SNAPPY\0";
const XERIAL_HEADER_BYTES: usize = 16;

pub(super) fn unpack(codec: u16, packed: &[u8]) -> Result<Cow<'_, [u8]>, Refusal> {
    let mut out = Vec::new();
    let (name, result) = match codec {
        NONE => return Ok(Cow::Borrowed(packed)),
        GZIP => ("gzip", read_all(flate2::bufread::MultiGzDecoder::new(packed), &mut out)),
        SNAPPY => ("snappy", snappy(packed, &mut out)),
        LZ4 => ("lz4", read_all(lz4_flex::frame::FrameDecoder::new(MustNotEnd(packed)), &mut out)),
        ZSTD => ("zstd", zstd(packed, &mut out)),
        _ => return Err(invalid(format!("No kind of compression has the number {codec}."))),
    };
    match result {
        Ok(()) => Ok(Cow::Owned(out)),
        Err(error) if error.kind() == io::ErrorKind::FileTooLarge => {
            let message =
                format!("The batch unpacks to more than {} MiB.", MAX_UNPACKED_BYTES >> 20);
            Err(Refusal::new(ErrorCode::MESSAGE_TOO_LARGE, message))
        }
        Err(error) => Err(invalid(format!("The batch's records are not valid {name}: {error}."))),
    }
}

fn snappy(packed: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    if !packed.starts_with(XERIAL_MAGIC) {
        return snappy_block(packed, out);
    }
    let mut rest = packed.get(XERIAL_HEADER_BYTES..).ok_or_else(cut_short)?;
    while !rest.is_empty() {
        let (length, blocks) = rest.split_first_chunk().ok_or_else(cut_short)?;
        let (block, after) =
            blocks.split_at_checked(u32::from_be_bytes(*length) as usize).ok_or_else(cut_short)?;
        snappy_block(block, out)?;
        rest = after;
    }
    Ok(())
}

fn snappy_block(block: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    let start = out.len();
    let end = start.saturating_add(snap::raw::decompress_len(block)?);
    check_size(end)?;
    out.resize(end, 0);
    snap::raw::Decoder::new().decompress(block, &mut out[start..])?;
    Ok(())
}

fn zstd(mut rest: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    let mut frames = ruzstd::decoding::FrameDecoder::new();
    while !rest.is_empty() {
        let frame = ruzstd::decoding::StreamingDecoder::new_with_decoder(&mut rest, &mut frames);
        read_all(frame.map_err(io::Error::other)?, out)?;
        if frames
            .get_checksum_from_data()
            .is_some_and(|sent| Some(sent) != frames.get_calculated_checksum())
        {
            return Err(io::Error::other("a frame does not match its checksum"));
        }
    }
    Ok(())
}

fn read_all(decoder: impl Read, out: &mut Vec<u8>) -> io::Result<()> {
    let room = MAX_UNPACKED_BYTES - out.len();
    decoder.take(room as u64 + 1).read_to_end(out)?;
    check_size(out.len())
}

fn check_size(unpacked_bytes: usize) -> io::Result<()> {
    if unpacked_bytes > MAX_UNPACKED_BYTES {
        Err(io::ErrorKind::FileTooLarge.into())
    } else {
        Ok(())
    }
}

/// The lz4 decoder takes the end of its input for the end of a frame, which consumers do not.
struct MustNotEnd<'a>(&'a [u8]);

impl Read for MustNotEnd<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.0.is_empty() && !out.is_empty() { Err(cut_short()) } else { self.0.read(out) }
    }
}

fn cut_short() -> io::Error {
    io::Error::other("the data is cut short")
}
