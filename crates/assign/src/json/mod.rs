//! Reads layouts from JSON: one object or an array of them, or several of either in a row.

mod node;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use groupscope_sorted::SortedSet;

use self::node::{Fault, Node};
use crate::layout::Checker;
use crate::{Layout, LayoutError, LayoutMember, Partitions};

/// The longest text that [`read_layouts`] accepts.
pub const MAX_INPUT_BYTES: usize = 256 << 20;

/// What is wrong with the text, and where. Lines and columns count characters from 1.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {cause}")]
#[non_exhaustive]
pub struct ReadError {
    pub line: usize,
    pub column: usize,
    pub cause: String,
}

/// Reads every layout in `text`. There is at least one, and each passes [`Layout::check`].
///
/// Shell prompts, Markdown fences and odd blanks around them are passed over.
pub fn read_layouts(text: &str) -> Result<Vec<Layout>, ReadError> {
    let text = text.trim_start_matches('\u{feff}');
    // Text that reads as it stands is left alone, so that its names keep every character.
    let tidied = match layouts(text) {
        Ok(layouts) => return Ok(layouts),
        Err(fault) if text.len() > MAX_INPUT_BYTES => {
            return Err(ReadError { line: 1, column: 1, cause: fault.cause });
        }
        Err(_) => groupscope_text::document(text),
    };
    let text = tidied.as_str();
    layouts(text).map_err(|fault| {
        let before = &text[..fault.offset_in(text)];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        ReadError {
            line: before.matches('\n').count() + 1,
            column: before[line_start..].chars().count() + 1,
            cause: fault.cause,
        }
    })
}

fn layouts(text: &str) -> Result<Vec<Layout>, Fault<'_>> {
    if text.len() > MAX_INPUT_BYTES {
        let limit_mib = MAX_INPUT_BYTES >> 20;
        return Err(Fault::new(
            text,
            format!("the input is over {limit_mib} MiB, which is the limit"),
        ));
    }
    let mut layouts = Vec::new();
    let mut rest = text;
    while let Some(node) = Node::take_first(&mut rest)? {
        let listed = if node.is_list() { node.items("the layouts")? } else { vec![node] };
        for node in listed {
            layouts.push(layout(node)?);
        }
    }
    if layouts.is_empty() {
        let example = r#"{"topics": {"t0": 3}, "members": [{"id": "c0", "topics": ["t0"]}]}"#;
        return Err(Fault::new(text, format!("the input is empty; a layout looks like {example}")));
    }
    Ok(layouts)
}

fn layout(node: Node<'_>) -> Result<Layout, Fault<'_>> {
    let keys = ["topics", "members", "replica_racks", "topic_ids"];
    let [topics, members, replica_racks, topic_ids] = node.fields("a layout", keys)?;
    let topics = topics.ok_or_else(|| node.fault("this layout has no \"topics\""))?;
    let members = members.ok_or_else(|| node.fault("this layout has no \"members\""))?;

    let mut checker = Checker::default();
    let mut layout = Layout::default();
    for (name, _, value) in topics.entries("the partition count of each topic")? {
        let count = value.integer("a partition count")?;
        checker.add_topic(&name, count).map_err(|error| refusal(value, &error))?;
        layout.topics.insert(name, count);
    }
    if let Some(node) = replica_racks {
        add_replica_racks(node, &mut layout)?;
    }
    for value in members.items("the members")? {
        let member = member(value)?;
        checker.add_member(&member).map_err(|error| refusal(value, &error))?;
        layout.members.push(member);
    }
    if let Some(node) = topic_ids {
        add_topic_ids(node, &mut layout)?;
    }
    Ok(layout)
}

fn add_replica_racks<'a>(node: Node<'a>, layout: &mut Layout) -> Result<(), Fault<'a>> {
    for (topic, key, value) in node.entries("the replica racks of each topic")? {
        let partitions = value.items("the replica racks of a topic's partitions")?;
        layout.check_racks(&topic, partitions.len()).map_err(|error| refusal(key, &error))?;
        let racks = partitions.into_iter().map(|partition| {
            let replicas = partition.items("one partition's replica racks")?.into_iter();
            // Kafka's metadata has null for a broker without a rack.
            replicas.filter(|it| !it.is_null()).map(|it| it.string("a rack")).collect()
        });
        layout.replica_racks.insert(topic, racks.collect::<Result<_, _>>()?);
    }
    Ok(())
}

fn add_topic_ids<'a>(node: Node<'a>, layout: &mut Layout) -> Result<(), Fault<'a>> {
    let claimed: SortedSet<&String> =
        layout.members.iter().flat_map(|it| it.owned.keys()).collect();
    let mut taken = SortedSet::new();
    for (topic, key, value) in node.entries("the id of each topic")? {
        if !layout.topics.contains_key(&topic) && !claimed.contains(&topic) {
            return Err(key.fault(format!("there is an id for {topic:?}, but no such topic")));
        }
        let bytes = URL_SAFE_NO_PAD.decode(value.string("a topic id")?).unwrap_or_default();
        let id: [u8; 16] = bytes.try_into().map_err(|_| {
            value.fault("a topic id is 22 characters of URL-safe base64, as kafka-topics prints it")
        })?;
        if !taken.insert(id) {
            return Err(value.fault("two topics have this id"));
        }
        layout.topic_ids.insert(topic, id);
    }
    Ok(())
}

fn refusal<'a>(node: Node<'a>, error: &LayoutError) -> Fault<'a> {
    node.fault(error.to_string())
}

fn member(node: Node<'_>) -> Result<LayoutMember, Fault<'_>> {
    let keys = ["id", "topics", "instance_id", "rack", "generation", "owned"];
    let [id, topics, instance_id, rack, generation, owned] = node.fields("a member", keys)?;
    let id = id.ok_or_else(|| node.fault("this member has no \"id\""))?;
    let topics = topics.ok_or_else(|| node.fault("this member has no \"topics\""))?;
    let topics = topics.items("a member's topics")?.into_iter();
    Ok(LayoutMember {
        id: id.string("a member id")?,
        topics: topics.map(|it| it.string("a topic name")).collect::<Result<_, _>>()?,
        instance_id: instance_id.map(|it| it.string("an instance id")).transpose()?,
        rack: rack.map(|it| it.string("a rack")).transpose()?,
        generation: generation.map(|it| it.at_least(-1, "a generation")).transpose()?,
        owned: owned.map(partitions).transpose()?.unwrap_or_default(),
    })
}

fn partitions(node: Node<'_>) -> Result<Partitions, Fault<'_>> {
    let mut partitions = Partitions::new();
    for (topic, _, value) in node.entries("the owned partitions of each topic")? {
        let numbers = value.items("a topic's owned partitions")?.into_iter();
        let numbers = numbers.map(|it| it.at_least(0, "a partition number"));
        partitions.insert(topic, numbers.collect::<Result<_, _>>()?);
    }
    Ok(partitions)
}
