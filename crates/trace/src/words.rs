//! Times, counts and lists, written the same way on the page and in the terminal.

use groupscope_events::{Millis, Partitions};

/// Longer lists end in "and 12 more".
const MAX_LISTED: usize = 6;

/// What stands wherever an import does not show something.
pub const UNKNOWN: &str = "unknown";

/// A moment, such as `20.003 s`.
pub fn time(at_ms: Millis) -> String {
    format!("{}.{:03} s", at_ms / 1000, at_ms % 1000)
}

/// A length of time, rounded to what a reader needs: `250 ms`, `2.4 s`, `5 min`.
pub fn span(ms: Millis) -> String {
    let tenths = ms.saturating_add(50) / 100;
    let seconds = ms.saturating_add(500) / 1000;
    match ms {
        0 => "0 s".to_owned(),
        1..1000 => format!("{ms} ms"),
        60_000.. => match (seconds / 60, seconds % 60) {
            (minutes, 0) => format!("{minutes} min"),
            (minutes, seconds) => format!("{minutes} min {seconds} s"),
        },
        _ if tenths.is_multiple_of(10) => format!("{} s", tenths / 10),
        _ => format!("{}.{} s", tenths / 10, tenths % 10),
    }
}

/// `1 member`, `3 members`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `12,345`.
#[doc(hidden)]
pub fn figure(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", figure(number / 1000), number % 1000),
    }
}

/// `a`, `a and b`, `a, b and c`.
pub fn list(items: &[impl AsRef<str>]) -> String {
    list_by(items.len(), &|index| items[index].as_ref().to_owned())
}

/// Asks only for the names that it shows.
pub(crate) fn list_by(count: usize, name: &dyn Fn(usize) -> String) -> String {
    let mut shown: Vec<String> = (0..count.min(MAX_LISTED)).map(name).collect();
    if count > MAX_LISTED {
        shown[MAX_LISTED - 1] = format!("{} more", count - (MAX_LISTED - 1));
    }
    match shown.split_last() {
        None => "nothing".to_owned(),
        Some((only, [])) => only.clone(),
        Some((last, rest)) => format!("{} and {last}", rest.join(", ")),
    }
}

/// `orders 0–2, 5; payments 1`, in full.
pub fn all_partitions(partitions: &Partitions) -> String {
    let topics = partitions.iter().filter(|(_, numbers)| !numbers.is_empty());
    let topics: Vec<String> = topics.map(|(topic, at)| format!("{topic} {}", ranges(at))).collect();
    if topics.is_empty() { "nothing".to_owned() } else { topics.join("; ") }
}

/// As [`all_partitions`], but only their number where the list would not fit in a sentence.
pub fn partitions(partitions: &Partitions) -> String {
    let listed = all_partitions(partitions);
    match listed.chars().count() {
        ..=48 => listed,
        _ => count(partitions.values().map(Vec::len).sum(), "partition"),
    }
}

/// `0–2, 5` for ascending numbers.
pub fn ranges(numbers: &[i32]) -> String {
    let runs = numbers.chunk_by(|a, b| a.checked_add(1) == Some(*b)).map(|run| match run {
        [first, _, .., last] => format!("{first}–{last}"),
        _ => run.iter().map(i32::to_string).collect::<Vec<_>>().join(", "),
    });
    runs.collect::<Vec<_>>().join(", ")
}

/// A member id with its UUID cut to four digits: `c-7f3a…`.
#[doc(hidden)]
pub fn short_id(member_id: &str) -> String {
    const UUID_TAIL: usize = 32;
    let kept = member_id.len().checked_sub(UUID_TAIL).and_then(|end| member_id.get(..end));
    kept.filter(|kept| kept.len() > 4)
        .map_or_else(|| member_id.to_owned(), |kept| format!("{kept}…"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_round_to_what_a_reader_needs() {
        let spans = [0, 250, 1000, 2449, 2996, 45_000, 119_000, 300_000, 301_000].map(span);
        let expected =
            ["0 s", "250 ms", "1 s", "2.4 s", "3 s", "45 s", "1 min 59 s", "5 min", "5 min 1 s"];
        assert_eq!(spans, expected);
    }

    #[test]
    fn long_lists_are_cut_with_a_count() {
        let names = ["a", "b", "c", "d", "e", "f", "g"];
        assert_eq!(list(&names[..1]), "a");
        assert_eq!(list(&names[..3]), "a, b and c");
        assert_eq!(list(&names[..6]), "a, b, c, d, e and f");
        assert_eq!(list(&names), "a, b, c, d, e and 2 more");
    }

    #[test]
    fn runs_of_three_or_more_become_ranges() {
        assert_eq!(ranges(&[0, 1, 2, 4, 5, 9]), "0–2, 4, 5, 9");
    }

    #[test]
    fn only_an_id_with_room_for_a_uuid_is_shortened() {
        assert_eq!(short_id("a-40c93a5b-b620-46af-9403-41ba6410f4db"), "a-40c9…");
        assert_eq!(short_id("custom-id"), "custom-id");
    }
}
