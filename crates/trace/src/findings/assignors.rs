//! A consumer that shares no assignor with its group, and how each library changes assignors.

use groupscope_wire::{ApiKey, ErrorCode};

use super::facts::{Facts, Rest, times};
use super::library::{
    KAFKAJS_ASSIGNOR, Library, REMOTE_ASSIGNOR, STRATEGY, is_cooperative, offers, setting,
};
use super::{Finding, FindingKind, Severity};
use crate::{ClientId, Consumer, Message, Snapshot, words};

const MAX_COLUMNS: usize = 6;
const NO_MIXING: &str = "librdkafka refuses to start with eager and cooperative assignors in one \
    list, so Java's two rolling restarts would take it down. To switch, stop every member and then \
    start them all.";

pub(super) fn is_inconsistent(reply: &Message) -> bool {
    (reply.api, reply.error) == (ApiKey::JOIN_GROUP, ErrorCode::INCONSISTENT_GROUP_PROTOCOL)
}

/// The classic members other than `newcomer`.
fn peers(now: &Snapshot, newcomer: ClientId) -> Vec<(ClientId, &Consumer)> {
    let classic =
        now.members.iter().filter(|it| it.standing.as_ref().is_none_or(|it| it.is_classic));
    let clients = classic.filter_map(|member| member.client).filter(|it| *it != newcomer);
    clients.filter_map(|client| Some((client, now.consumers.get(&client)?))).collect()
}

fn shared<'a>(peers: &[(ClientId, &'a Consumer)]) -> Vec<&'a str> {
    let mut known = peers.iter().map(|it| offers(it.1)).filter(|names| !names.is_empty());
    let mut shared = known.next().unwrap_or_default();
    known.for_each(|names| shared.retain(|name| names.contains(name)));
    shared
}

/// A KIP-848 group gives the same error to a classic member that its migration policy keeps out.
pub(super) fn is_kept_out_by_policy(now: &Snapshot, client: ClientId) -> bool {
    let Some(newcomer) = now.consumers.get(&client) else { return false };
    let peers = peers(now, client);
    let fits = || shared(&peers).iter().any(|name| offers(newcomer).contains(name));
    now.is_kip848() && newcomer.shows_partitions() && (peers.is_empty() || fits())
}

pub(super) fn none_in_common(facts: &Facts) -> Option<Finding> {
    let refusals: Vec<_> = facts.refusals.iter().filter(|it| is_inconsistent(it.1)).collect();
    let &&(step, reply) = refusals.first()?;
    let now = facts.before(reply.request.unwrap_or(step));
    let newcomer =
        now.consumers.get(&reply.client).or_else(|| facts.end.consumers.get(&reply.client))?;
    if is_kept_out_by_policy(&now, reply.client) {
        return None;
    }
    let (who, library) = (facts.name(reply.client), Library::of(newcomer));
    let refused = facts.names(&mut refusals.iter().map(|it| it.1.client));
    let title = format!("No assignor name in common: the group refused {refused}");
    let mut finding = Finding::new(FindingKind::NoCommonAssignor, Severity::Error, title);
    let mut everyone = peers(&now, reply.client);
    let (own, shared) = (offers(newcomer), shared(&everyone));
    facts.cite(&mut finding, step, &format!("{who}'s JoinGroup got {}.", reply.error));
    if !own.is_empty() && !shared.is_empty() {
        let (own, shared) = (words::list(&own), words::list(&shared));
        finding.say(format!("{who} offers {own}, and the members have {shared} in common."));
    }
    finding.say(match facts.failed_at(reply.client, step) {
        true => format!("The error is fatal, and {who} ended."),
        false => format!("JoinGroup was refused {}.", times(refusals.len())),
    });
    let kind = |it| setting(it, Consumer::PROTOCOL_TYPE);
    let is_alien = |it| !kind(it).is_empty() && kind(it) != kind(newcomer);
    if let Some(other) = everyone.iter().find(|it| is_alien(it.1)) {
        let (own, other) = (kind(newcomer), kind(other.1));
        finding.say(format!("Its protocol type is {own}, and the group's is {other}."));
        finding.advise("Give it a group id of its own.");
    } else {
        advise_on_joining(&mut finding, who, library, &own, &shared);
    }
    everyone.insert(0, (reply.client, newcomer));
    tabulate(facts, &mut finding, &everyone);
    Some(finding)
}

fn advise_on_joining(
    finding: &mut Finding,
    who: &str,
    library: Library,
    own: &[&str],
    shared: &[&str],
) {
    let key = library.key(STRATEGY);
    let usable = shared.iter().find(|name| library.has_assignor(name));
    if let Some(&name) = usable {
        let mixes = own.iter().any(|it| is_cooperative(it) != is_cooperative(name));
        if mixes && matches!(library, Library::Librdkafka | Library::Unknown) {
            finding.advise(&format!(
                "To let {who} in now, set its {key} to {name} alone. {NO_MIXING}"
            ));
            finding.set(STRATEGY, &name);
        } else {
            let list = [own, &[name]].concat().join(",");
            finding.advise(&format!(
                "Set {who}'s {key} to {list}. Once every member has the new name, a second rolling \
                 restart can drop {name}."
            ));
            finding.set(STRATEGY, &list);
        }
    } else if own.contains(&KAFKAJS_ASSIGNOR) || shared.contains(&KAFKAJS_ASSIGNOR) {
        finding.advise(
            "Names are matched as exact strings, and KafkaJS calls round robin RoundRobinAssigner. \
             Stop all the old members before the new ones start, or first give KafkaJS a second \
             assigner that is named roundrobin.",
        );
    } else {
        finding.advise(&format!(
            "Every member needs one name in its {key} that all the others have. Add one to the \
             members first, or stop them all before the new ones start."
        ));
    }
}

fn tabulate(facts: &Facts, finding: &mut Finding, consumers: &[(ClientId, &Consumer)]) {
    let mut headings = vec!["consumer", "client"];
    for name in consumers.iter().flat_map(|it| offers(it.1)) {
        if !headings[2..].contains(&name) && headings.len() < 2 + MAX_COLUMNS {
            headings.push(name);
        }
    }
    if headings.len() == 2 {
        return;
    }
    let row = |&(client, it): &(ClientId, &Consumer)| {
        let offered = offers(it);
        let absent = if offered.is_empty() { words::UNKNOWN } else { "-" };
        let marks =
            headings[2..].iter().map(|name| if offered.contains(name) { "yes" } else { absent });
        let cells = [facts.name(client), Library::of(it).name()].into_iter().chain(marks);
        cells.map(str::to_owned).collect()
    };
    finding.tabulate(&headings, consumers.iter().map(row).collect());
}

/// Says how a running group gets to the eager assignor `to`, or under KIP-848 to `server_side`.
pub(super) fn advise_switch(
    facts: &Facts,
    rest: &Rest,
    finding: &mut Finding,
    to: &str,
    server_side: &str,
) {
    if facts.end.is_kip848() {
        finding.advise(&format!("Set {REMOTE_ASSIGNOR} to {server_side} on every member."));
        return finding.set(REMOTE_ASSIGNOR, &server_side);
    }
    let from = facts.end.protocol.as_deref().unwrap_or_default();
    let libraries: Vec<Library> = rest.members.iter().map(|it| Library::of(it.1)).collect();
    let key = libraries.first().map_or(STRATEGY, |it| it.key(STRATEGY));
    if is_cooperative(from) {
        finding.advise(&format!("Set {key} to {to}, which gives up cooperative rebalancing."));
        finding.advise(match libraries.iter().all(|it| *it == Library::Java) {
            true => "Keep cooperative-sticky second in the list until every member has restarted.",
            false if libraries.contains(&Library::Librdkafka) => NO_MIXING,
            false => "To switch, stop every member and then start them all.",
        });
        finding.set(STRATEGY, &to);
    } else {
        finding.advise(&format!(
            "Set {key} to {to},{from}. The second name lets a rolling restart through."
        ));
        finding.set(STRATEGY, &format_args!("{to},{from}"));
    }
}
