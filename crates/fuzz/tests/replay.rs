//! The fuzzer's checks, on its seeds and on everything that it has ever found.

use std::fs;

use groupscope_fuzz::{Target, findings_dir};

#[test]
fn every_seed_is_accepted_and_noise_is_not() {
    for Target { name, check, seeds } in Target::ALL {
        let seeds = seeds();
        assert!(!seeds.is_empty(), "{name} has no seeds");
        for (number, seed) in seeds.iter().enumerate() {
            assert!(check(seed), "{name} refused seed {number}");
        }
        assert!(!check(b"\xff?"), "{name} accepted noise");
    }
}

#[test]
fn what_the_fuzzer_found_stays_mended() {
    for entry in fs::read_dir(findings_dir()).unwrap() {
        let entry = entry.unwrap();
        let name = entry.file_name().into_string().unwrap();
        println!("{name}");
        let target = Target::named(name.split('-').next().unwrap()).unwrap();
        (target.check)(&fs::read(entry.path()).unwrap());
    }
}
