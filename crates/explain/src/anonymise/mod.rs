//! A copy of an incident that names nothing of its owner's.

mod events;
mod frames;
mod names;

use groupscope_logs::{GroupLayout, member_id_stem};
use groupscope_sorted::SortedMap;
use groupscope_trace::{Change, Happening, Step, Stimulus, Trace, words};

use self::names::{Kind, Names};
use crate::Incident;
use crate::incident::UNNAMED_GROUP;

/// Replaces the names of groups, topics, hosts, clients, instances and racks with stand-ins such as
/// `topic-1`, which sort as the names did. Free text and bytes that cannot be read are left out.
///
/// Groups, clients and steps keep their positions, and times and offsets stay.
pub fn anonymise(incident: &Incident) -> Incident {
    let mut names = Names::default();
    visit(&mut incident.clone(), &mut names);
    names.settle();
    let mut copy = incident.clone();
    let dropped = visit(&mut copy, &mut names);
    copy.notes = vec!["Names have been replaced with stand-ins.".to_owned()];
    copy.notes.extend(incident.caveats.iter().cloned());
    if let others @ 1.. = incident.notes.len().saturating_sub(incident.caveats.len()) {
        let notes = words::count(others, "note");
        copy.notes.push(format!("Left out, since free text may hold names: {notes} on the input."));
    }
    if dropped > 0 {
        let frames = words::count(dropped, "frame");
        copy.notes.push(format!("Left out, since they do not decode: the bytes of {frames}."));
    }
    for (number, source) in (1..).zip(&mut copy.sources) {
        source.name = format!("input-{number}");
    }
    copy
}

/// Returns how many frames lost their bytes.
fn visit(incident: &mut Incident, names: &mut Names) -> usize {
    let trace = &mut incident.trace;
    names.each(Kind::Group, trace.groups.iter_mut().filter(|it| *it != UNNAMED_GROUP));
    name_clients(trace, names);
    for (_, layout) in &mut incident.layouts {
        visit_layout(layout, names);
    }
    trace.steps.iter_mut().map(|step| usize::from(!visit_step(step, names))).sum()
}

fn visit_step(step: &mut Step, names: &mut Names) -> bool {
    step.changes.retain_mut(|change| match change {
        Change::Group(_, event) => events::group(event, names),
        Change::Member(_, event) => events::member(event, names),
        Change::Rates(rates) => {
            names.topic_keys(rates);
            true
        }
        _ => false,
    });
    match &mut step.stimulus {
        Stimulus::Message(message) if message.bytes.is_some() => {
            message.bytes = frames::clean(message, names).map(Into::into);
            return message.bytes.is_some();
        }
        Stimulus::Happening(_, happening) => {
            let is_known = events::happening(happening, names);
            if !is_known {
                **happening = Happening::Skipped;
            }
        }
        _ => {}
    }
    true
}

/// A client's name may be a shortened id, so the stand-in comes from the id itself.
fn name_clients(trace: &mut Trace, names: &mut Names) {
    let mut ids = SortedMap::<usize, String>::new();
    for step in &trace.steps {
        let (settings, member_id) = match step.happening() {
            Some(Happening::Started { settings, .. }) => (settings, None),
            Some(Happening::Recognized { settings, member_id, .. }) => {
                (settings, member_id.as_deref())
            }
            _ => continue,
        };
        let told = ["group.instance.id", "client.id"].map(|key| settings.get(key).map(|it| &**it));
        let mut known = told.into_iter().chain([member_id.and_then(member_id_stem)]).flatten();
        if let (Some(client), Some(id)) = (step.client(), known.find(|it| !it.is_empty())) {
            ids.entry(client.0).or_insert_with(|| id.to_owned());
        }
    }
    let mut bearers = SortedMap::<(Option<usize>, String), usize>::new();
    for (index, client) in trace.clients.iter_mut().enumerate() {
        let mut name = ids.remove(&index).unwrap_or_else(|| client.name.clone());
        names.swap(Kind::Client, &mut name);
        let count = bearers.entry((client.group.map(|it| it.0), name.clone())).or_default();
        *count += 1;
        client.name = if *count > 1 { format!("{name} #{count}") } else { name };
    }
}

fn visit_layout(layout: &mut GroupLayout, names: &mut Names) {
    names.each(Kind::Group, layout.group.iter_mut().filter(|it| *it != UNNAMED_GROUP));
    names.each(Kind::Assignor, &mut layout.assignor);
    names.each(Kind::Topic, &mut layout.counted_topics);
    names.topic_keys(&mut layout.topics);
    for member in &mut layout.members {
        names.member_id(&mut member.member_id);
        names.instance_id(&mut member.instance_id);
        names.each(Kind::Client, &mut member.client_id);
        names.each(Kind::Host, &mut member.host);
        for partitions in member.assignment.iter_mut().chain(&mut member.target) {
            names.topic_keys(partitions);
        }
    }
    for row in &mut layout.offsets {
        names.swap(Kind::Topic, &mut row.topic);
        names.member_ids(&mut row.owner);
    }
}
