//! Names for consumers and topics that a scenario can hold.

use groupscope_sorted::{SortedMap, SortedSet};
use groupscope_trace::words;

use super::settings::Guesses;
use super::story::{Deed, Ms, Story};

const MAX_NAME_BYTES: usize = 249;
/// Leaves room for a number that tells namesakes apart.
const MAX_STEM_BYTES: usize = MAX_NAME_BYTES - 9;
const UNKNOWN_TOPIC: &str = "topic";
const MIN_GUESSED_PARTITIONS: usize = 6;

/// The text with nothing in it that a terminal would obey.
pub(super) fn printable(text: &str) -> String {
    let is_plain =
        |it: char| it.is_ascii_graphic() || it.is_alphanumeric() || it.escape_debug().len() == 1;
    text.chars().map(|it| if is_plain(it) { it } else { '?' }).collect()
}

pub(super) fn legal(name: &str, blank: &str, max_bytes: usize) -> String {
    let mut name = name.replace(char::is_control, "?");
    while name.len() > max_bytes {
        name.pop();
    }
    Some(name.trim()).filter(|it| !it.is_empty()).unwrap_or(blank).to_owned()
}

pub(super) fn group(name: &str) -> String {
    legal(name, "my-group", MAX_NAME_BYTES)
}

fn topic_name(name: &str, max_bytes: usize) -> String {
    let is_odd = |it: char| !it.is_ascii_alphanumeric() && !matches!(it, '.' | '_' | '-');
    let name = if matches!(name, "." | "..") { "" } else { name };
    legal(&name.replace(is_odd, "_"), UNKNOWN_TOPIC, max_bytes)
}

/// A process takes over its forerunner's name if that one has ended, and else gets a number.
pub(super) fn name_consumers(story: &mut Story) {
    let start_ms = |it: &super::story::Life| it.start.map(|it| it.at_ms);
    groupscope_sorted::sort_by(&mut story.lives, |a, b| start_ms(a).cmp(&start_ms(b)));
    let mut free_from = SortedMap::<String, Ms>::new();
    for life in &mut story.lives {
        let stem = legal(&life.name.replace(" #", "-"), "consumer", MAX_STEM_BYTES);
        let numbered = (2..).map(|number| format!("{stem}-{number}"));
        let is_free =
            |name: &String| free_from.get(name).is_none_or(|ms| Some(*ms) <= start_ms(life));
        let name = std::iter::once(stem.clone()).chain(numbered).find(is_free).unwrap_or_default();
        let end = life.deeds.last().filter(|_| life.has_ended());
        free_from.insert(name.clone(), end.map_or(Ms::MAX, |it| it.0.at_ms));
        life.name = name;
    }
}

/// Gives every life a subscription, and every topic in one a count and a legal name.
pub(super) fn settle_topics(story: &mut Story, guesses: &mut Guesses) {
    let mut wanted: SortedSet<String> = story.seen.keys().cloned().collect();
    for life in &story.lives {
        let later = life.deeds.iter().flat_map(|it| match &it.1 {
            Deed::Subscribe(topics) => &topics[..],
            _ => &[],
        });
        wanted.extend(life.topics.iter().flatten().chain(later).cloned());
    }
    let has_pattern = story.lives.iter().any(|it| it.settings.contains_key("pattern"));
    if wanted.is_empty() || has_pattern {
        wanted.extend(story.counts.keys().cloned());
    }
    if wanted.is_empty() {
        wanted.insert(UNKNOWN_TOPIC.to_owned());
        story.assume(format!("No topic is shown, so there is one, called {UNKNOWN_TOPIC}."));
    }
    for life in story.lives.iter_mut().filter(|it| it.topics.is_none()) {
        guesses.add("The subscription is not shown for WHO, and is taken to be every topic that the group reads.", life);
        life.topics = Some(wanted.iter().cloned().collect());
    }
    let consumers = story.lives.iter().map(|it| &it.name).collect::<SortedSet<_>>().len();
    let guess = consumers.max(MIN_GUESSED_PARTITIONS) as i32;
    let (mut highest, mut guessed) = (Vec::new(), Vec::new());
    let (mut counts, mut renamed) = (SortedMap::new(), SortedMap::new());
    for topic in &wanted {
        let count = match (story.counts.get(topic), story.seen.get(topic)) {
            (Some(&count @ 1..), _) => {
                highest.extend(story.uncounted.contains(topic).then_some(topic));
                count
            }
            (_, Some(&count @ 1..)) => {
                highest.push(topic);
                count
            }
            _ => {
                guessed.push(topic);
                guess
            }
        };
        let mut name = topic_name(topic, MAX_NAME_BYTES);
        if name != *topic {
            let stem = topic_name(topic, MAX_STEM_BYTES);
            let mut numbered = (1..).map(|number| format!("{stem}-{number}"));
            name = numbered
                .find(|it| !wanted.contains(it) && !counts.contains_key(it))
                .unwrap_or_default();
            story.assume(format!("A topic whose name Kafka would refuse is called {name}."));
        }
        counts.insert(name.clone(), count);
        renamed.insert(topic.clone(), name);
    }
    if !highest.is_empty() {
        story.assume(format!(
            "The highest partition shown is taken to be the last in {}.",
            words::list(&highest)
        ));
    }
    if !guessed.is_empty() {
        story.assume(format!(
            "The number of partitions is not shown for {}, and is taken to be {guess}.",
            words::list(&guessed)
        ));
    }
    let rename = |topics: &mut Vec<String>| {
        *topics = topics
            .iter()
            .map(|it| renamed[it].clone())
            .collect::<SortedSet<_>>()
            .into_iter()
            .collect();
    };
    for life in &mut story.lives {
        life.topics.iter_mut().for_each(rename);
        for (_, deed) in &mut life.deeds {
            if let Deed::Subscribe(topics) = deed {
                rename(topics);
            }
        }
    }
    let mut grown = counts.clone();
    story.growths.retain_mut(|(_, topic, count)| {
        let Some(name) = renamed.get(topic) else { return false };
        topic.clone_from(name);
        grown
            .get_mut(name)
            .is_some_and(|last| std::mem::replace(last, (*count).max(*last)) < *count)
    });
    story.counts = counts;
}
