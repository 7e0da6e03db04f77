//! Damaged and oversized batches.

use std::io::Write;

use groupscope_store::Batch;
use groupscope_wire::ErrorCode;

use crate::support::*;

const UNPACKED_LIMIT: usize = 64 << 20;

fn check(bytes: Vec<u8>) -> ErrorCode {
    code(Batch::check(bytes, usize::MAX))
}

#[test]
fn the_size_limit_counts_the_whole_batch() {
    let bytes = plain(b"value");
    assert_eq!(code(Batch::check(bytes.clone(), bytes.len())), ErrorCode::NONE);
    assert_eq!(code(Batch::check(bytes.clone(), bytes.len() - 1)), ErrorCode::MESSAGE_TOO_LARGE);
}

#[test]
fn records_cut_anywhere_are_refused_though_the_checksum_is_right() {
    for client in ClientBatch::all() {
        let bytes = client.bytes();
        for length in HEADER_BYTES..bytes.len() {
            let outcome = check(sealed(bytes[..length].to_vec()));
            assert_eq!(
                outcome,
                ErrorCode::INVALID_RECORD,
                "{} at {length} of {}",
                client.name,
                bytes.len()
            );
        }
    }
}

#[test]
fn a_flipped_bit_fails_the_checksum_and_never_panics_behind_a_right_one() {
    for client in ClientBatch::all() {
        let bytes = client.bytes();
        for bit in 21 * 8..bytes.len() * 8 {
            let mut flipped = bytes.clone();
            flipped[bit / 8] ^= 1 << (bit % 8);
            assert_eq!(
                check(flipped.clone()),
                ErrorCode::CORRUPT_MESSAGE,
                "{} bit {bit}",
                client.name
            );
            assert_ne!(
                check(sealed(flipped)),
                ErrorCode::CORRUPT_MESSAGE,
                "{} bit {bit}",
                client.name
            );
        }
    }
}

#[test]
fn a_batch_that_unpacks_past_the_limit_is_refused() {
    let mebibyte = vec![0; 1 << 20];
    let mebibytes = UNPACKED_LIMIT / mebibyte.len() + 1;

    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(&mebibyte).unwrap();
    let gzip = gzip.finish().unwrap().repeat(mebibytes);

    let block = snap::raw::Encoder::new().compress_vec(&mebibyte).unwrap();
    let sized_block = [&(block.len() as u32).to_be_bytes(), &*block].concat();
    let xerial = [b"\x82SNAPPY\0\0\0\0\x01\0\0\0\x01", &*sized_block.repeat(mebibytes)].concat();
    let snappy_claiming_2_gib = vec![0x80, 0x80, 0x80, 0x80, 0x08];

    let mut lz4 = lz4_flex::frame::FrameEncoder::new(Vec::new());
    lz4.write_all(&mebibyte).unwrap();
    let lz4 = lz4.finish().unwrap();
    let (lz4_header, lz4_blocks, lz4_end) =
        (&lz4[..7], &lz4[7..lz4.len() - 4], &lz4[lz4.len() - 4..]);
    let lz4 = [lz4_header, &lz4_blocks.repeat(mebibytes), lz4_end].concat();

    // Each block is one byte, 128 Ki times.
    let zstd =
        [b"\x28\xb5\x2f\xfd\0\x58", &*b"\x02\0\x10\0".repeat(8 * mebibytes), b"\x01\0\0"].concat();

    for (codec, packed) in [(1, gzip), (2, xerial), (2, snappy_claiming_2_gib), (3, lz4), (4, zstd)]
    {
        let mut bytes = [&plain(b"")[..HEADER_BYTES], &packed].concat();
        bytes[22] = codec;
        let refusal = Batch::check(sealed(bytes), usize::MAX).unwrap_err();
        assert_eq!(
            refusal.to_string(),
            "10 MESSAGE_TOO_LARGE: The batch unpacks to more than 64 MiB.",
            "codec {codec}"
        );
    }
}
