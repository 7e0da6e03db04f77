//! Files that are not what they should be.

use crate::files::mixed_pcapng;
use crate::talk::*;
use crate::write::{LITTLE, pcap};
use crate::{assert_frames, read_file, try_read};

#[test]
fn a_false_length_ends_the_reading_and_reserves_nothing() {
    let whole = pcap(&Talk::new(40_000).exchange(&joins()).packets);
    let cases = [
        (whole, LITTLE.words(&[0, 0, 0xffff_fff0, 0]), "a packet cannot be 4294967280 bytes long"),
        (mixed_pcapng(), b"\0\0\0\x06\0\0\0\0\0\0\0\0".to_vec(), "a block cannot be 0 bytes long"),
    ];
    for (whole, rest, cause) in cases {
        let file = [&whole[..], &rest].concat();
        let used = allocation_counter::measure(|| {
            let paste = read_file(&file);
            assert_frames(&paste, &joins());
            let place = format!("The file is damaged at byte {}, after packet 7", whole.len());
            assert_eq!(paste.notes, [format!("{place}: {cause}. The rest was not read.")]);
        });
        assert!(used.bytes_max < 100_000, "{used:?}");
    }
}

#[test]
fn a_frame_that_only_claims_to_be_long_reserves_nothing() {
    let mut claim = joins()[0].clone();
    claim[..4].copy_from_slice(&16_000_000_u32.to_be_bytes());
    let file = pcap(&Talk::new(40_000).send(CLIENT, &claim).packets);
    let used = allocation_counter::measure(|| assert_frames(&read_file(&file), &[claim.clone()]));
    assert!(used.bytes_max < 100_000, "{used:?}");
}

#[test]
fn no_damage_panics_or_unpairs_a_reply() {
    let mut talk = Talk::new(40_000);
    talk.segment_bytes = 90;
    talk.exchange(&joins()).exchange(&[request(1, 11, 4, &[0; 9]), reply(4, &noise(200))]);
    let files = [pcap(&talk.exchange(&heartbeat(5)).packets), mixed_pcapng()];
    for seed in 0..3000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut file = files[seed as usize % 2].clone();
        for _ in 0..random.usize(1..12) {
            let at = random.usize(..file.len());
            file[at] = [0, 0xff, 0x7f, file[at] ^ 1, random.u8(..)][random.usize(..5)];
        }
        let Ok(paste) = try_read(&file) else { continue };
        assert!(paste.frames.is_sorted_by_key(|frame| frame.at_us), "{seed}");
        for (index, frame) in paste.frames.iter().enumerate() {
            if let groupscope_import::Basis::Paired { request } = frame.basis {
                assert!(request < index && paste.frames[request].bytes[8..12] == frame.bytes[4..8]);
            }
        }
    }
}
