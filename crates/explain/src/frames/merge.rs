//! Joins the groups' transcripts into one trace, in the order of time.

use groupscope_observe::Transcript;
use groupscope_sorted::SortedMap;
use groupscope_trace::{Change, GroupId, Happening, Origin, Step, Stimulus, Trace};

/// Returns the trace, and the frame that each of its steps came from.
pub(super) fn merge(mut transcripts: Vec<Transcript>) -> (Trace, Vec<usize>) {
    transcripts.retain(|it| !it.trace.steps.is_empty());
    let mut trace = Trace::imported(Origin::Frames);
    let (mut order, mut parts) = (Vec::new(), Vec::new());
    for (group, Transcript { trace: own, marks }) in transcripts.into_iter().enumerate() {
        order.extend(own.steps.iter().map(|step| (step.at_ms, group)));
        let first_client = trace.clients.len();
        trace.groups.extend(own.groups);
        trace.clients.extend(own.clients);
        trace.clients[first_client..].iter_mut().for_each(|it| it.group = Some(GroupId(group)));
        parts.push((own.steps.into_iter().zip(marks), first_client, Vec::new()));
    }
    if parts.len() > 1 {
        groupscope_sorted::sort(&mut order);
    }
    let mut frames = Vec::with_capacity(order.len());
    // Each group that reads a topic has a step for its growth, and one serves them all.
    let mut sizes = SortedMap::new();
    for (_, group) in order {
        let (steps, first_client, positions) = &mut parts[group];
        let Some((mut step, frame)) = steps.next() else { continue };
        positions.push(trace.steps.len());
        if let Some(
            Happening::TopicGrew { topic, partitions }
            | Happening::TopicCreated { topic, partitions },
        ) = step.happening()
            && sizes.insert(topic.clone(), *partitions) == Some(*partitions)
        {
            continue;
        }
        renumber(&mut step, GroupId(group), *first_client, positions);
        trace.steps.push(step);
        frames.push(frame);
    }
    (trace, frames)
}

fn renumber(step: &mut Step, id: GroupId, first_client: usize, positions: &[usize]) {
    match &mut step.stimulus {
        Stimulus::Message(message) => {
            message.client.0 += first_client;
            message.request = message.request.and_then(|it| positions.get(it).copied());
        }
        Stimulus::Client(client) | Stimulus::Happening(Some(client), _) => client.0 += first_client,
        Stimulus::Happening(None, happening) => {
            if let Happening::Began { group, .. } | Happening::CoordinatorMoved { group, .. } =
                &mut **happening
            {
                *group = id;
            }
        }
        _ => {}
    }
    for change in &mut step.changes {
        match change {
            Change::Group(group, _) => *group = id,
            Change::Member(client, _) => client.0 += first_client,
            _ => {}
        }
    }
}
