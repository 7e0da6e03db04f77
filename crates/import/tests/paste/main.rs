//! The captured JoinGroup packets, in each way that people paste them.

mod field_cases;
mod hex_forms;
mod kip_848;
mod packets;
mod readings;
mod tcpdump;
mod text;
mod tools;

use groupscope_import::{Paste, PastedFrame, read_paste};

macro_rules! capture {
    ($name:literal) => {
        include_str!(concat!("../../../../tests/fixtures/join-capture/", $name))
    };
}

const FRAMES: &str = capture!("frames.hex");
const ONE_CONSUMER: &str = capture!("one-consumer.tcpdump.txt");
const ONE_CONSUMER_COLLAPSED: &str = capture!("one-consumer.one-line.txt");

const REQUEST: &str = "JoinGroup request v5";
const REPLY: &str = "JoinGroup response v5";
const TITLES: [&str; 7] = [REQUEST, REPLY, REQUEST, REPLY, REPLY, REPLY, REPLY];

fn frames() -> Vec<Vec<u8>> {
    FRAMES.lines().map(|line| hex::decode(line).unwrap()).collect()
}

fn frame_hex(index: usize) -> &'static str {
    FRAMES.lines().nth(index).unwrap()
}

#[track_caller]
fn read(text: &str) -> Paste {
    read_paste(text, None).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

#[track_caller]
fn refusal(text: &str) -> String {
    read_paste(text, None).unwrap_err().to_string()
}

/// The label and the text of each sample in a file of `tests/fixtures/byte-forms`.
fn samples(file: &str) -> Vec<(&str, &str)> {
    let starts = file.match_indices("== ").map(|(at, _)| at);
    let starts: Vec<_> = starts.filter(|&at| at == 0 || file[..at].ends_with('\n')).collect();
    let ends = starts[1..].iter().copied().chain([file.len()]);
    starts
        .iter()
        .zip(ends)
        .map(|(start, end)| file[start + 3..end].split_once('\n').unwrap())
        .collect()
}

fn sample<'a>(file: &'a str, label: &str) -> &'a str {
    samples(file).into_iter().find(|sample| sample.0 == label).expect(label).1
}

fn titles(paste: &Paste) -> Vec<String> {
    paste.frames.iter().map(PastedFrame::title).collect()
}

fn bytes(paste: &Paste) -> Vec<Vec<u8>> {
    paste.frames.iter().map(|frame| frame.bytes.clone()).collect()
}

/// Asserts that `text` reads as these frames of the capture.
#[track_caller]
fn check(text: &str, expected: std::ops::Range<usize>) {
    let paste = read(text);
    assert_eq!(titles(&paste), TITLES[expected.clone()], "{text}");
    assert_eq!(bytes(&paste), frames()[expected], "{text}");
}

fn last_problem(frame: &PastedFrame) -> String {
    frame.inspect().problems.last().unwrap().to_string()
}

fn wrap(text: &str, width: usize, separator: &str) -> String {
    let chunks = text.as_bytes().chunks(width).map(|chunk| std::str::from_utf8(chunk).unwrap());
    chunks.collect::<Vec<_>>().join(separator)
}
