//! Lists of partitions, members and topics, as each library prints them.

use groupscope_events::Partitions;

pub(crate) type Shares = Vec<(String, Partitions)>;

/// Kafka's limit on a topic's name.
const MAX_TOPIC_BYTES: usize = 249;

/// Reads `a-0, b-1`, `a [0], a [1]`, `a[0 1]`, `{"a":[0,1]}` or `TopicPartition(topic='a',
/// partition=0)`, in any brackets. `None` if the list is cut short or is none of these.
pub(crate) fn partitions(text: &str) -> Option<Partitions> {
    let text = text.trim_start_matches([':', ' ', '\t']);
    let text =
        text.strip_prefix("map").filter(|it| it.starts_with("[{") || *it == "[]").unwrap_or(text);
    let mut found = Partitions::new();
    if text.contains("topic=") || text.contains("{topic:") {
        for item in text.split("topic").skip(1).filter(|it| it.starts_with(['=', ':'])) {
            let (topic, rest) = topic(item[1..].trim_start_matches("u'").trim_start_matches('\''));
            let digits = rest.split_once("partition")?.1.get(1..)?;
            add(&mut found, topic, digits.split(|it: char| !it.is_ascii_digit()).next()?)?;
        }
    } else if !text.starts_with("set()") {
        plain(text, &mut found)?;
    }
    tidy(&mut found);
    Some(found)
}

fn plain(text: &str, found: &mut Partitions) -> Option<()> {
    let is_bracketed = text.starts_with(['[', '{']);
    let mut rest = &text[usize::from(is_bracketed)..];
    loop {
        let (name, after) = topic(rest.trim_start_matches([' ', '"']));
        if name.is_empty() {
            break;
        }
        // librdkafka puts a topic's id after its name.
        let id = after.strip_prefix('(').and_then(|it| it.split_once(')'));
        let numbers = id.map_or(after, |it| it.1).trim_start_matches(['"', ':', ' ', '/']);
        let numbers = numbers.strip_prefix('[').and_then(|it| {
            let end = it.find(|it: char| !it.is_ascii_digit() && !", ".contains(it))?;
            Some((&it[..end], it[end..].strip_prefix(']')?))
        });
        rest = match numbers {
            Some((numbers, after)) => {
                let mut numbers = numbers.split([',', ' ']).filter(|it| !it.is_empty());
                numbers.try_for_each(|number| add(found, name, number))?;
                after
            }
            None => name.rsplit_once('-').and_then(|it| add(found, it.0, it.1)).map(|()| after)?,
        };
        match rest.strip_prefix(',') {
            Some(more) => rest = more,
            None => break,
        }
    }
    (!is_bracketed || rest.trim_start().starts_with([']', '}'])).then_some(())
}

pub(crate) fn tidy(partitions: &mut Partitions) {
    partitions.retain(|_, numbers| {
        groupscope_sorted::sort(numbers);
        numbers.dedup();
        true
    });
}

fn topic(text: &str) -> (&str, &str) {
    let is_legal = |it: &u8| it.is_ascii_alphanumeric() || b"._-".contains(it);
    text.split_at(text.bytes().take_while(is_legal).count())
}

fn add(found: &mut Partitions, topic: &str, number: &str) -> Option<()> {
    let number = number.parse().ok().filter(|_| (1..=MAX_TOPIC_BYTES).contains(&topic.len()))?;
    found.entry(topic.to_owned()).or_default().push(number);
    Some(())
}

/// Reads Java's `{m=Assignment(partitions=[a-0]), ...}` or franz-go's `m{a[0 1]}, ...`.
pub(crate) fn plan(text: &str) -> Option<Shares> {
    let (mut rest, opening, closing) = match text.strip_prefix('{') {
        Some(rest) => (rest, "=Assignment(partitions=", ')'),
        None => (text, "{", '}'),
    };
    let mut shares = Vec::new();
    loop {
        let (member, list) = rest.split_once(opening)?;
        let (list, after) = list.split_once(closing)?;
        shares.push((member.to_owned(), partitions(list)?));
        match after.strip_prefix(", ") {
            Some(more) => rest = more,
            None => return (closing == '}' || after.starts_with('}')).then_some(shares),
        }
    }
}

/// The members of a plan from Java 2.4.0, which prints each share as an object's hash.
pub(crate) fn plan_members(text: &str) -> Option<Vec<String>> {
    let items = text.strip_prefix('{')?.split_once('}')?.0.split(", ");
    let member = |item: &str| Some(item.split_once('=').filter(|it| it.1.contains('@'))?.0.into());
    items.map(member).collect()
}

/// Reads `a, b`, `[a, b]`, `HashSet(a, b)` or `('a', 'b')`.
pub(crate) fn names(text: &str) -> Vec<String> {
    let text = text.trim();
    let inner = ["Set(", "List(", "Buffer("].iter().find_map(|it| text.split_once(it));
    let text = inner.map_or(text, |it| it.1.strip_suffix(')').unwrap_or(it.1));
    let name = |it| str::trim_matches(it, |it| " '()[]{}".contains(it));
    text.split(',').map(name).filter(|it| !it.is_empty()).map(str::to_owned).collect()
}
