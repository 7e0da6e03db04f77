//! The fuzzer's checks, on its seeds and on everything that it has ever found.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use groupscope_assign::Assignor;
use groupscope_assign::json::read_layouts;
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
fn the_layout_seeds_reach_the_rack_code_with_equal_and_unequal_subscriptions() {
    let mut alike = Vec::new();
    for seed in (Target::named("layouts").unwrap().seeds)() {
        let layout = read_layouts(std::str::from_utf8(&seed).unwrap()).unwrap().remove(0);
        let mut blind = layout.clone();
        blind.replica_racks.clear();
        if [Assignor::Range, Assignor::Sticky]
            .iter()
            .all(|it| it.assign(&layout) != it.assign(&blind))
        {
            alike.push(layout.members.iter().all(|it| it.topics == layout.members[0].topics));
        }
    }
    assert_eq!(alike, [true, false]);
}

fn replay(file: &Path) -> Output {
    Command::new(env!("CARGO_BIN_EXE_groupscope-fuzz")).arg("replay").arg(file).output().unwrap()
}

#[test]
fn what_the_fuzzer_found_stays_mended() {
    for entry in fs::read_dir(findings_dir()).unwrap() {
        let file = entry.unwrap().path();
        let output = replay(&file);
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{}: {said}", file.display());
        assert!(output.stdout.ends_with(b"every check holds\n"));
    }
}

#[test]
fn replay_says_why_it_cannot_use_a_file() {
    for (file, cause) in [("Cargo.toml", "named TARGET-anything"), ("frames-gone", "cannot read")] {
        let output = replay(Path::new(file));
        assert!(
            !output.status.success() && String::from_utf8_lossy(&output.stderr).contains(cause)
        );
    }
}
