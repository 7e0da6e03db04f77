//! Which directories open, and that the others are left as they were.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Barrier;

use fastrand::Rng;
use groupscope_store::Store;
use tempfile::tempdir;

use crate::format::{assert_holds_sample, write_sample};

const FILE: &str = "groupscope.db";
const PAGE_BYTES: usize = 4096;

fn contents(dir: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    paths
        .map(|path| (path.strip_prefix(dir).unwrap().to_owned(), fs::read(&path).unwrap()))
        .collect()
}

/// A refusal must be one line that names the directory, and must change nothing. Returns its cause.
fn try_open(dir: &Path) -> Result<Store, String> {
    let before = contents(dir);
    Store::open(dir).map_err(|error| {
        let message = error.to_string();
        assert!(contents(dir) == before, "the directory was changed: {message}");
        assert!(!message.contains(char::is_control), "{message:?}");
        message
            .strip_prefix(&format!("cannot use the data directory {dir:?}: "))
            .unwrap()
            .to_owned()
    })
}

/// Returns why a store with this file is refused. If it is not, it must be whole.
fn refusal_of(file: &[u8]) -> Option<String> {
    let dir = tempdir().unwrap();
    fs::write(dir.path().join(FILE), file).unwrap();
    try_open(dir.path()).inspect(assert_holds_sample).err()
}

/// The sample's file as `kill -9` leaves it, and as a clean stop does.
fn sample_files() -> [Vec<u8>; 2] {
    let dir = tempdir().unwrap();
    let store = Store::open(dir.path()).unwrap();
    write_sample(&store);
    let killed = fs::read(dir.path().join(FILE)).unwrap();
    store.close();
    [killed, fs::read(dir.path().join(FILE)).unwrap()]
}

#[test]
fn a_missing_directory_is_created_with_its_parents() {
    let root = tempdir().unwrap();
    let dir = root.path().join("a/b/c");
    assert!(Store::open(&dir).unwrap().is_on_disk());
    assert_eq!(contents(&dir).into_keys().collect::<Vec<_>>(), [Path::new(FILE)]);
}

#[test]
fn other_files_are_left_alone_and_a_crashed_creation_starts_again() {
    let dir = tempdir().unwrap();
    fs::write(dir.path().join("notes.txt"), "mine").unwrap();
    fs::write(dir.path().join("groupscope.db.new"), vec![1; 1 << 20]).unwrap();
    write_sample(&Store::open(dir.path()).unwrap());
    assert_holds_sample(&Store::open(dir.path()).unwrap());
    let files = contents(dir.path());
    assert_eq!((files.len(), files[Path::new("notes.txt")].as_slice()), (2, b"mine".as_slice()));
}

#[test]
fn a_file_is_not_a_directory() {
    let file = tempfile::NamedTempFile::new().unwrap();
    assert!(Store::open(file.path()).unwrap_err().to_string().ends_with(": it is not a directory"));
}

#[test]
fn a_directory_in_use_is_refused() {
    let dir = tempdir().unwrap();
    let first = Store::open(dir.path()).unwrap();
    write_sample(&first);
    assert_eq!(try_open(dir.path()).unwrap_err(), "another server is using it");
    assert_holds_sample(&first);
}

#[test]
fn one_of_several_servers_that_start_at_once_gets_a_new_directory() {
    for _ in 0..10 {
        let (root, start) = (tempdir().unwrap(), Barrier::new(4));
        let dir = root.path().join("data");
        let open = || {
            start.wait();
            Store::open(&dir).map_err(|error| error.to_string())
        };
        let outcomes = std::thread::scope(|scope| {
            [(); 4].map(|()| scope.spawn(open)).map(|server| server.join().unwrap())
        });
        let refusals: Vec<_> =
            outcomes.iter().filter_map(|outcome| outcome.as_ref().err()).collect();
        assert!(
            refusals.len() == 3
                && refusals.iter().all(|cause| cause.ends_with("another server is using it")),
            "{refusals:?}"
        );
    }
}

#[test]
fn a_newer_format_is_refused_whatever_follows_its_version() {
    let version = 2_u32.to_be_bytes();
    let file = [
        b"groupscope data\n".as_slice(),
        &version,
        &crc32c::crc32c(&version).to_be_bytes(),
        b"anything",
    ]
    .concat();
    assert_eq!(
        refusal_of(&file).unwrap(),
        "a newer groupscope wrote it in format 2, and this one reads format 1"
    );
}

#[test]
fn garbage_is_refused() {
    let [_, closed] = sample_files();
    let mut random = Rng::with_seed(1);
    for kept in [0, 16, 24, PAGE_BYTES, PAGE_BYTES + 9, PAGE_BYTES + 64, 2 * PAGE_BYTES] {
        let (mut noise, mut zeros) = (closed.clone(), closed.clone());
        random.fill(&mut noise[kept..]);
        zeros[kept..].fill(0);
        for file in [noise, zeros] {
            assert!(
                refusal_of(&file).is_some_and(|cause| cause.starts_with("its data is damaged (")),
                "after {kept} bytes"
            );
        }
    }
}

#[test]
fn a_file_cut_short_is_refused_unless_nothing_is_lost() {
    for file in sample_files() {
        let last_value = value_places(&file).pop().unwrap();
        for length in (0..file.len()).step_by(PAGE_BYTES).chain([
            1,
            20,
            600,
            PAGE_BYTES + 100,
            file.len() - 1,
        ]) {
            let refusal = refusal_of(&file[..length]);
            assert!(
                refusal.map_or(length > last_value, |cause| cause
                    .starts_with("its data is damaged (")),
                "at {length} bytes"
            );
        }
    }
}

#[test]
fn a_flipped_bit_in_a_record_is_refused() {
    for file in sample_files() {
        for place in value_places(&file) {
            let mut flipped = file.clone();
            flipped[place] ^= 1;
            assert!(
                refusal_of(&flipped)
                    .is_some_and(|cause| cause.starts_with("its data is damaged (")),
                "at {place}"
            );
        }
    }
}

#[test]
fn a_flipped_bit_anywhere_is_refused_unless_nothing_is_lost() {
    let mut random = Rng::with_seed(1);
    for file in sample_files() {
        let headers = (0..24)
            .chain(512..524)
            .chain(PAGE_BYTES..PAGE_BYTES + 64)
            .chain((PAGE_BYTES + 64..PAGE_BYTES + 320).step_by(8));
        let page_starts = (0..file.len()).step_by(PAGE_BYTES).filter(|start| file[*start] != 0);
        let mut refused = 0;
        for place in
            headers.chain(page_starts.flat_map(|start| [0, 2, 5, 40].map(|offset| start + offset)))
        {
            let mut flipped = file.clone();
            flipped[place] ^= 1 << random.u8(..8);
            if let Some(cause) = refusal_of(&flipped) {
                assert!(
                    cause.starts_with("its data is damaged (") && !cause.contains("makes no sense"),
                    "at {place}: {cause}"
                );
                refused += 1;
            }
        }
        assert!(refused > 50, "{refused}");
    }
}

fn value_places(file: &[u8]) -> Vec<usize> {
    let places: Vec<_> =
        (0..file.len()).filter(|at| file[*at..].starts_with(b"an acknowledged value")).collect();
    assert_eq!(places.len(), 4);
    places
}
