//! One pass over a trace that gathers a group's story.

use groupscope_events::{ConsumerGroupEvent, GroupEvent, GroupState};
use groupscope_logs::{is_bare_member_id, member_id_stem};
use groupscope_sorted::SortedMap;
use groupscope_trace::{Analysis, Cause, Change, GroupId, Happening, Rebalance, Step, words};

use super::story::{Life, Moment, Ms, Story};
use super::watcher::{Scene, Watcher};
use crate::Incident;

/// How far apart changes are set when the input has no clock. A default session fits in between.
const UNTIMED_GAP_MS: Ms = 60_000;
/// A first rebalance that is quicker than this had no initial delay, which is 3 s by default.
const UNDELAYED_MS: u64 = 2500;
const MAX_UNNAMED: usize = 10_000;

pub(super) fn story(incident: &Incident, analysis: &Analysis) -> Story {
    let (trace, end) = (&incident.trace, analysis.latest());
    let starts = analysis.rebalances().iter().filter_map(|it| it.start.as_ref());
    let starts =
        starts.chain(analysis.emptyings().iter().map(|it| &it.1)).chain(analysis.open_rebalance());
    let causes: SortedMap<usize, Cause> = starts.map(|it| (it.step, it.cause)).collect();
    let mut rebalances = analysis.rebalances().iter().filter(|it| !it.is_kip848);
    let mut watcher = Watcher::default();
    let mut now = analysis.before(trace, 0);
    let mut times = Vec::new();
    for (index, step) in trace.steps.iter().enumerate() {
        let last_ms = times.last().copied().unwrap_or(0);
        let at_ms = match incident.is_timed() || !trace.is_observed {
            true => step.at_ms as Ms,
            false if !changes_members(step, end.group) => last_ms,
            false if now.state == Some(GroupState::PreparingRebalance) => last_ms + 1,
            false => last_ms + UNTIMED_GAP_MS,
        };
        times.push(at_ms);
        now.apply(trace, step);
        let moment = Moment { at_ms, step: index };
        let client = step.client();
        if client
            .is_some_and(|it| trace.clients.get(it.0).is_none_or(|it| it.group != Some(end.group)))
        {
            continue;
        }
        match step.happening() {
            Some(Happening::Began { group, .. }) if *group != end.group => {}
            Some(Happening::CoordinatorMoved { group, broker }) if *group == end.group => {
                watcher.story.coordinator_moves.push((moment, *broker));
            }
            Some(happening) => watcher.story.follow_topics(moment, happening),
            None => {}
        }
        if !trace.is_observed {
            watcher.story.follow_played(moment, step, client.map_or("", |it| trace.name(it)));
            continue;
        }
        let completes = |it: &GroupEvent| matches!(it, GroupEvent::JoinCompleted { members, .. } if !members.is_empty());
        let completed = events(step, end.group).filter(|it| completes(it)).count();
        let scene = Scene {
            moment,
            now: &now,
            end,
            restates: matches!(
                step.happening(),
                Some(Happening::Resumed { .. } | Happening::Tabulated { .. })
            ),
            rebalance: completed.checked_sub(1).and_then(|skipped| rebalances.nth(skipped)),
            cause: causes.get(&index).copied(),
        };
        watch(&mut watcher, scene, step, &times);
    }
    let last_ms = times.last().copied().unwrap_or(0);
    watcher.story.end_ms =
        if incident.is_timed() { last_ms.max(trace.end_ms as Ms) } else { last_ms };
    if trace.is_observed {
        add_the_unseen(&mut watcher, incident, analysis);
        if watcher.story.lives.iter().any(|it| it.start.is_some() || !it.deeds.is_empty())
            && !incident.is_timed()
        {
            watcher.story.assume("The input has no clock, so its changes are set a minute apart.");
        }
    }
    let mut story = watcher.story;
    if trace.origin == Some(groupscope_trace::Origin::Logs) {
        let is_stated =
            |topic| incident.layouts.iter().any(|it| it.1.counted_topics.contains(topic));
        story.uncounted = story.counts.keys().filter(|it| !is_stated(it)).cloned().collect();
    }
    for life in &mut story.lives {
        describe(life, incident, analysis);
    }
    if starts_undelayed(analysis.rebalances(), incident) {
        story.broker.insert("group.initial.rebalance.delay.ms".to_owned(), "0".to_owned());
    }
    story
}

fn events(step: &Step, of: GroupId) -> impl Iterator<Item = &GroupEvent> {
    step.changes.iter().filter_map(move |change| match change {
        Change::Group(group, event) if *group == of => Some(event),
        _ => None,
    })
}

fn changes_members(step: &Step, group: GroupId) -> bool {
    use GroupEvent::{Consumer, Loaded, MemberAdded, MemberRemoved, MemberReplaced};
    events(step, group).any(|event| {
        matches!(event, MemberAdded { .. } | MemberRemoved { .. } | MemberReplaced { .. })
            || matches!(event, Loaded { .. } | Consumer(ConsumerGroupEvent::Adopted { .. }))
    }) || matches!(
        step.happening(),
        Some(Happening::Subscribed { .. } | Happening::TopicGrew { .. })
    )
}

fn watch(watcher: &mut Watcher, scene: Scene, step: &Step, times: &[Ms]) {
    let group = scene.end.group;
    step.message().into_iter().for_each(|message| watcher.message(scene, message));
    if let (Some(client), Some(happening)) = (step.client(), step.happening()) {
        watcher.happening(scene, client, happening);
    }
    let is_loaded = |it: &GroupEvent| {
        matches!(
            it,
            GroupEvent::Loaded { .. } | GroupEvent::Consumer(ConsumerGroupEvent::Adopted { .. })
        )
    };
    for change in &step.changes {
        match change {
            Change::Group(of, event) if *of == group && is_loaded(event) => {
                let ids: Vec<String> = scene.now.members.iter().map(|it| it.id.clone()).collect();
                let is_whole = match step.happening() {
                    Some(Happening::Tabulated { member_count, .. }) => {
                        member_count.is_none_or(|count| count as usize == ids.len())
                    }
                    _ => false,
                };
                if scene.restates {
                    watcher.call_roll(scene, &ids, is_whole, scene.moment);
                }
            }
            Change::Group(of, event) if *of == group => {
                let start = scene.rebalance.and_then(|it| it.start.as_ref()).map(|it| it.step);
                let since = start.and_then(|step| Some(Moment { at_ms: *times.get(step)?, step }));
                watcher.group_event(scene, event, since.unwrap_or(scene.moment));
            }
            Change::Member(client, event) if scene.now.consumers.contains_key(client) => {
                watcher.member_event(scene, *client, event);
            }
            _ => {}
        }
    }
    // A new process is told of before it gets its id, and must not change the old one's settings.
    let is_new = matches!(step.happening(), Some(Happening::Started { .. }));
    if let Some(client) = step
        .client()
        .filter(|_| !is_new && (step.happening().is_some() || !step.changes.is_empty()))
    {
        watcher.refresh(scene, client);
    }
}

/// Members that did nothing while the input lasted, and those that it only counts.
fn add_the_unseen(watcher: &mut Watcher, incident: &Incident, analysis: &Analysis) {
    let end = analysis.latest();
    let moment = Moment { at_ms: watcher.story.end_ms, step: 0 };
    let scene = Scene { moment, now: end, end, restates: true, rebalance: None, cause: None };
    for member in &end.members {
        watcher.life_of(scene, &member.id);
    }
    let name = incident.trace.groups.get(end.group.0).map(String::as_str);
    let is_ours =
        |it: &Option<String>| it.as_deref().or(Some(crate::incident::UNNAMED_GROUP)) == name;
    let mut layouts = incident.layouts.iter().map(|it| &it.1).filter(|it| !it.is_topics_only());
    if let Some(layout) = layouts.rfind(|it| is_ours(&it.group)) {
        let is_open = !watcher.knows_everyone;
        for member in layout.members.iter() {
            if is_open || watcher.knows(&member.member_id) {
                let index = watcher.life_of(scene, &member.member_id);
                let life = &mut watcher.story.lives[index];
                for (key, value) in crate::layouts::identity(layout, member) {
                    life.settings.entry(key).or_insert(value);
                }
            }
        }
        for life in &mut watcher.story.lives {
            life.assignor = life.assignor.take().or(layout.assignor.clone());
        }
        for topic in crate::layouts::verdict::read_topics(layout) {
            watcher.story.seen.entry(topic.clone()).or_default();
        }
        if watcher.head_counts.is_empty() && is_open {
            watcher.head_counts.extend(layout.member_count.map(|count| (moment.at_ms, count)));
        }
    }
    let lives = &mut watcher.story.lives;
    let unnamed = watcher.head_counts.iter().map(|&(at_ms, count)| {
        let is_there = |it: &&Life| {
            let ended = it.deeds.last().filter(|_| it.has_ended());
            it.start.is_none_or(|it| it.at_ms <= at_ms) && ended.is_none_or(|it| it.0.at_ms > at_ms)
        };
        count.saturating_sub(lives.iter().filter(is_there).count())
    });
    let unnamed = unnamed.take(100).min().unwrap_or(0).min(MAX_UNNAMED);
    let model = lives.first().cloned().unwrap_or_default();
    let mut settings = model.settings;
    settings.retain(|key, _| !matches!(&**key, "client.id" | "group.instance.id" | "client.rack"));
    for number in 1..=unnamed {
        let (library, settings, assignor) =
            (model.library.clone(), settings.clone(), model.assignor.clone());
        let name = format!("other-{number}");
        lives.push(Life { name, library, settings, assignor, ..Life::default() });
    }
    if unnamed > 0 {
        let members = words::count(unnamed, "member");
        watcher.story.assume(format!("The input counts {members} more than it names. They are other-1 and so on, and run throughout."));
    }
}

/// Fills in what the whole trace shows of a life.
fn describe(life: &mut Life, incident: &Incident, analysis: &Analysis) {
    let end = analysis.latest();
    let id = life.member_id.as_deref().unwrap_or_default();
    let stem = member_id_stem(id);
    if life.name.is_empty() {
        let name = life.client.map(|it| incident.trace.name(it));
        let told = life.settings.get("client.id").map(String::as_str);
        life.name = name.or(told).or(stem).unwrap_or(id).to_owned();
    }
    if let Some(stem) = stem.filter(|_| !life.settings.contains_key("group.instance.id")) {
        life.settings.entry("client.id".to_owned()).or_insert(stem.to_owned());
    }
    if is_bare_member_id(id) {
        life.settings.entry("group.protocol".to_owned()).or_insert("consumer".to_owned());
    }
    let matched = life.settings.get("pattern").and_then(|it| end.patterns.get(it));
    if let Some(matched) = matched.filter(|_| incident.trace.is_observed) {
        life.topics.get_or_insert_default().extend(matched.iter().cloned());
    }
    let rebalances = analysis.rebalances();
    let last_used = || {
        rebalances
            .iter()
            .rev()
            .filter(|it| it.is_kip848 == life.speaks_kip848())
            .find_map(|it| it.protocol.clone())
    };
    // Both protocols have a `range`, and a choice under one says nothing of the other.
    let last_shown = end.protocol.clone().filter(|_| end.is_kip848() == life.speaks_kip848());
    life.assignor = life.assignor.clone().or_else(last_used).or(last_shown);
}

fn starts_undelayed(rebalances: &[Rebalance], incident: &Incident) -> bool {
    let first =
        rebalances.first().filter(|it| it.generation == 1 && !it.is_kip848 && !it.gaps.start);
    let took_ms = first.and_then(|it| it.joined_ms.checked_sub(it.start.as_ref()?.at_ms));
    (incident.is_timed() || !incident.trace.is_observed)
        && took_ms.is_some_and(|ms| ms < UNDELAYED_MS)
}
