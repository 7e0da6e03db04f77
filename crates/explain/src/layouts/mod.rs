//! Makes what pasted tables show part of an incident's trace.

mod picture;
pub(crate) mod verdict;

use std::cell::OnceCell;

use groupscope_logs::{GroupLayout, TableMember, member_id_stem};
use groupscope_sorted::SortedMap;
use groupscope_trace::file::{MAX_CHANGES_PER_STEP, MAX_GROUPS};
use groupscope_trace::{
    Analysis, Change, ClientId, GroupId, Happening, Origin, Snapshot, Step, Stimulus, Trace, words,
};

use self::picture::Picture;
use crate::incident::UNNAMED_GROUP;
use crate::{Incident, Place, Spot};

/// The setting that holds the address from which a consumer connects.
pub(crate) const HOST: &str = "client.host";
/// Each takes up to five changes in its table's step.
const MAX_MEMBERS: usize = MAX_CHANGES_PER_STEP / 5;
const MAX_PARTITIONS: i64 = 2_000_000;
const MAX_NAME_CHARS: usize = 24;

/// Adds `incident.layouts` to its trace, which may be empty. A group that the trace has gains
/// partition counts, hosts and client ids. Any other is restated as the tables show it.
pub(crate) fn enrich(incident: &mut Incident) {
    if incident.layouts.is_empty() {
        return;
    }
    incident.places.resize(incident.trace.steps.len(), None);
    let mut layouts = std::mem::take(&mut incident.layouts);
    let mut counts = SortedMap::<String, i32>::new();
    for (_, layout) in layouts.iter().filter(|it| it.1.is_topics_only()) {
        counts.extend(layout.topics.clone());
    }
    let mut steps = Steps { incident };
    let traced = Traced(vec![OnceCell::new(); steps.incident.trace.groups.len()]);
    let mut pictures = SortedMap::<usize, Picture>::new();
    let mut room = MAX_PARTITIONS;
    for (input, layout) in layouts.iter_mut().filter(|it| !it.1.is_topics_only()) {
        take_counts(layout, &counts);
        room -= layout.topics.values().map(|it| i64::from(*it)).sum::<i64>();
        let group = steps.group_of(layout, &traced);
        let Some(group) = group.filter(|_| room >= 0 && layout.members.len() <= MAX_MEMBERS) else {
            steps.incident.caveat(&format!(
                "The tables from line {} on are not drawn. The limits are {MAX_GROUPS} groups, \
                 {MAX_MEMBERS} members in each, and {MAX_PARTITIONS} partitions in all.",
                layout.line
            ));
            break;
        };
        match traced.end(&steps.incident.trace, group.0).filter(|it| !it.consumers.is_empty()) {
            Some(end) => steps.supplement(end, *input, layout),
            None => pictures.entry(group.0).or_default().add(&mut steps, group, *input, layout),
        }
    }
    for group in (0..traced.0.len()).filter(|_| !counts.is_empty()) {
        let Some(end) = traced.end(&steps.incident.trace, group) else { continue };
        let mut counts = counts.clone();
        counts.retain(|topic, _| {
            end.topics.contains_key(topic)
                || end.consumers.values().any(|it| it.topics.contains(topic))
        });
        steps.add_counts(end.group, &counts);
    }
    if layouts.iter().all(|it| it.1.is_topics_only()) && traced.0.is_empty() {
        let note = "This lists topics, and no group. Add the output of kafka-consumer-groups \
                    --describe, or a log.";
        incident.caveat(note);
    }
    incident.layouts = layouts;
}

/// Counts that another input states.
fn take_counts(layout: &mut GroupLayout, counts: &SortedMap<String, i32>) {
    for (topic, shown) in &mut layout.topics {
        if let Some(&stated) = counts.get(topic).filter(|it| **it >= *shown) {
            *shown = stated;
            if !layout.counted_topics.contains(topic) {
                layout.counted_topics.push(topic.clone());
            }
        }
    }
}

/// How each group that the other inputs show ends. Each takes a pass over the whole trace.
struct Traced(Vec<OnceCell<Snapshot>>);

impl Traced {
    fn end(&self, trace: &Trace, group: usize) -> Option<&Snapshot> {
        let read = || Analysis::new(trace, GroupId(group)).latest().clone();
        Some(self.0.get(group)?.get_or_init(read))
    }
}

struct Steps<'a> {
    incident: &'a mut Incident,
}

impl Steps<'_> {
    fn push(
        &mut self,
        place: Option<Place>,
        client: Option<ClientId>,
        happening: Happening,
        changes: Vec<Change>,
    ) {
        let stimulus = Stimulus::Happening(client, Box::new(happening));
        let mut step = Step::new(self.incident.trace.end_ms, stimulus);
        step.changes = changes;
        self.incident.trace.steps.push(step);
        self.incident.places.push(place);
    }

    /// By name or, where the table or the trace has none, by a member id that they share.
    fn group_of(&mut self, layout: &mut GroupLayout, traced: &Traced) -> Option<GroupId> {
        let named = layout.group.as_deref().and_then(|name| self.incident.group_named(name));
        let trace = &mut self.incident.trace;
        let shares_an_id = |end: &&Snapshot| {
            layout.members.iter().any(|member| end.client_of(&member.member_id).is_some())
        };
        let ends = (0..traced.0.len()).filter_map(|group| traced.end(trace, group));
        let found = named.or_else(|| Some(ends.into_iter().find(shares_an_id)?.group));
        let groups = &mut trace.groups;
        if let Some(group) = found {
            match &layout.group {
                Some(name) if groups[group.0] == UNNAMED_GROUP => groups[group.0].clone_from(name),
                Some(_) => {}
                None => {
                    layout.group = Some(groups[group.0].clone()).filter(|it| it != UNNAMED_GROUP)
                }
            }
            return Some(group);
        }
        let name = layout.group.as_deref().unwrap_or(UNNAMED_GROUP);
        let position = groups.iter().position(|it| it == name).or_else(|| {
            (groups.len() < MAX_GROUPS).then(|| groups.push(name.to_owned()))?;
            Some(groups.len() - 1)
        });
        position.map(GroupId)
    }

    /// The table has no time, so it changes nothing that the trace shows.
    fn supplement(&mut self, end: &Snapshot, input: usize, layout: &GroupLayout) {
        self.add_counts(end.group, &layout.topics);
        let known =
            layout.members.iter().filter_map(|it| Some((end.client_of(&it.member_id)?, it)));
        let known: SortedMap<ClientId, &TableMember> = known.collect();
        let trace = &mut self.incident.trace;
        for step in &mut trace.steps {
            if let Stimulus::Happening(Some(client), happening) = &mut step.stimulus
                && let Happening::Started { settings, .. } | Happening::Recognized { settings, .. } =
                    &mut **happening
                && let Some(member) = known.get(client)
            {
                for (key, value) in identity(layout, member) {
                    if key != "group.protocol" {
                        settings.entry(key).or_insert(value);
                    }
                }
            }
        }
        for (client, member) in known {
            let (old, new) =
                (trace.name(client), preferred_name(&trace.groups[end.group.0], member));
            let is_opaque = member_id_stem(&member.member_id).is_none()
                && member.member_id.starts_with(old.trim_end_matches('…'));
            let is_taken =
                || trace.clients.iter().any(|it| it.group == Some(end.group) && it.name == new);
            if is_opaque && !is_taken() {
                trace.clients[client.0].name = new;
            }
        }
        let table = verdict::tabulated(layout, end.group, &mut self.incident.notes);
        self.push(Some(Place::new(input, Spot::Line(layout.line))), None, table, Vec::new());
    }

    /// Counts from frames stand, and so does any topic that the trace sees change.
    fn add_counts(&mut self, of: GroupId, counts: &SortedMap<String, i32>) {
        let trace = &mut self.incident.trace;
        let mut missing = counts.clone();
        let mut began = None;
        for (index, step) in trace.steps.iter_mut().enumerate() {
            let Stimulus::Happening(None, happening) = &mut step.stimulus else { continue };
            match &mut **happening {
                Happening::Began { group, .. } if *group != of => {}
                Happening::Began { topics, .. } | Happening::TopicsNoticed { topics } => {
                    for (topic, count) in topics {
                        let stated = missing.remove(topic).unwrap_or(0);
                        if trace.origin == Some(Origin::Logs) || *count == 0 {
                            *count = stated.max(*count);
                        }
                    }
                }
                Happening::TopicGrew { topic, .. }
                | Happening::TopicCreated { topic, .. }
                | Happening::TopicDeleted { topic } => drop(missing.remove(topic)),
                _ => {}
            }
            if matches!(**happening, Happening::Began { group, .. } if group == of) {
                began = began.or(Some(index));
            }
        }
        if missing.is_empty() {
            return;
        }
        let index = began.unwrap_or_else(|| self.begin(of));
        if let Stimulus::Happening(_, happening) = &mut self.incident.trace.steps[index].stimulus
            && let Happening::Began { topics, .. } = &mut **happening
        {
            topics.extend(missing);
        }
    }

    fn begin(&mut self, group: GroupId) -> usize {
        let steps = &mut self.incident.trace.steps;
        for step in steps.iter_mut() {
            if let Stimulus::Message(message) = &mut step.stimulus {
                message.request = message.request.map(|index| index + 1);
            }
        }
        let topics = SortedMap::new();
        let began = Happening::Began { topics, group, offsets_partition: -1, coordinator: -1 };
        steps.insert(0, Step::new(0, Stimulus::Happening(None, Box::new(began))));
        self.incident.places.insert(0, None);
        0
    }
}

/// What a table says of a member, under Kafka's keys.
pub(crate) fn identity(layout: &GroupLayout, member: &TableMember) -> SortedMap<String, String> {
    let protocol = member.is_upgraded.or(layout.is_kip848);
    let protocol = protocol.map(|is_new| if is_new { "consumer" } else { "classic" }.to_owned());
    let settings = [
        ("client.id", member.client_id.clone()),
        ("group.instance.id", member.instance_id.clone()),
        (HOST, member.host.clone()),
        ("group.protocol", protocol),
    ];
    settings.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect()
}

fn preferred_name(group: &str, member: &TableMember) -> String {
    let Some(id) = member.instance_id.as_ref().or(member.client_id.as_ref()) else {
        return words::short_id(&member.member_id).replace(char::is_control, "\u{fffd}");
    };
    // The Java consumer's default id repeats the group's name.
    let number = id.strip_prefix("consumer-").and_then(|it| it.strip_prefix(group));
    let number = number.and_then(|it| it.strip_prefix('-')?.parse::<u32>().ok());
    let name = number.map_or(id.clone(), |number| format!("consumer-{number}"));
    let mut chars: Vec<char> = name.replace(char::is_control, "\u{fffd}").chars().collect();
    if chars.len() > MAX_NAME_CHARS {
        chars.splice(MAX_NAME_CHARS / 3..chars.len() + 1 - MAX_NAME_CHARS * 2 / 3, ['…']);
    }
    chars.into_iter().collect()
}
