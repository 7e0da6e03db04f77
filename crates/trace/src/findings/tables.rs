//! Idle members and unowned partitions in a pasted table, which shows no subscriptions and no time.

use groupscope_events::Partitions;

use super::facts::Facts;
use super::{Evidence, Finding, FindingKind, Severity};
use crate::{Analysis, Happening, Trace, words};

const ONE_MOMENT: &str =
    "A table shows one moment, so run the command again to rule out a rebalance.";

groupscope_deferred::deferred! {
    pub(crate) fn link_deferred;

    fn find(trace: &Trace, analysis: &Analysis, step: usize) -> Option<Finding> {
        in_table(trace, analysis, step)
    }
}

/// Judges the group's last table. What the rest of the trace has found says more.
pub(super) fn add(facts: &Facts, found: &mut Vec<Finding>) {
    let is_table = |it: &Happening| matches!(it, Happening::Tabulated { group, .. } if *group == facts.end.group);
    let table = facts.happenings.iter().rfind(|it| is_table(it.2));
    let finding = table.and_then(|it| find(facts.trace, facts.analysis, it.0));
    found.extend(finding.filter(|new| found.iter().all(|old| old.kind != new.kind)));
}

fn in_table(trace: &Trace, analysis: &Analysis, step: usize) -> Option<Finding> {
    let Happening::Tabulated {
        is_settled: true,
        assignor,
        holdings,
        unnamed_idle,
        member_count,
        unowned,
        ..
    } = trace.steps.get(step)?.happening()?
    else {
        return None;
    };
    let cite = |finding: &mut Finding, text: String| {
        finding.evidence.insert(0, Evidence { text, step: Some(step), at_ms: None });
    };
    if !unowned.is_empty() {
        let mut finding = unowned_partitions(unowned);
        let text =
            "The table gives them no owner, though other partitions of the same topics have one.";
        cite(&mut finding, text.to_owned());
        return Some(finding);
    }
    let name = |it: &(String, u32)| analysis.name_of(trace, &it.0).to_owned();
    let mut names: Vec<String> = holdings.iter().filter(|it| it.1 == 0).map(name).collect();
    let idle = names.len() + *unnamed_idle as usize;
    (idle > 0).then_some(())?;
    groupscope_sorted::sort(&mut names);
    let has_names = !names.is_empty();
    if *unnamed_idle > 0 {
        names.push(format!("{unnamed_idle} that the table does not name"));
    }
    let names = words::list(&names);
    let who = if has_names { format!(": {names}") } else { String::new() };
    let title = match member_count {
        Some(all) => format!("{idle} of {} idle{who}", words::count(*all as usize, "member")),
        None => format!("{} idle{who}", words::count(idle, "member")),
    };
    let mut finding = Finding::new(FindingKind::IdleMembers, Severity::Warning, title);
    cite(&mut finding, format!("The table has no partition for {names}."));
    let is_whole = *member_count == (holdings.len() as u32).checked_add(*unnamed_idle);
    match holdings.iter().max_by_key(|it| it.1) {
        Some(fullest) if fullest.1 > 1 => {
            finding.say(format!("{} owns {} partitions.", name(fullest), fullest.1));
            finding.advise("No table lists subscriptions, so check that they are all the same.");
            finding.advise(match assignor.as_deref() {
                Some("range") => {
                    "If they are, range is the cause: it splits each topic alone, from the same \
                     first member. Rehearse another strategy."
                }
                Some(_) => "",
                None => "If they are, suspect range. The output of --state names the assignor.",
            });
            finding.advice.truncate(finding.advice.trim_end().len());
        }
        Some((_, 1)) if is_whole => {
            finding.severity = Severity::Note;
            finding.say("Each partition shown has an owner that holds no other.");
            finding.advise(
                "No assignor can use more members than partitions. Add partitions, run fewer \
                 consumers, or keep these as spares.",
            );
        }
        Some((_, 0)) if is_whole => {
            finding.say("No member owns anything.");
            finding.advise("Check the names in the subscriptions, or create the topics.");
        }
        _ => finding.advise("Paste the whole output of --members to see who could spare one."),
    }
    Some(finding)
}

fn unowned_partitions(unowned: &Partitions) -> Finding {
    let title = format!("Subscribed, but owned by nobody: {}", words::partitions(unowned));
    let mut finding = Finding::new(FindingKind::UnownedPartitions, Severity::Error, title);
    let row = |(topic, numbers): (&String, &Vec<i32>)| vec![topic.clone(), words::ranges(numbers)];
    finding.tabulate(&["topic", "unowned"], unowned.iter().map(row).collect());
    finding.advise(ONE_MOMENT);
    finding.advise(
        "If the topic grew lately, a classic group notices at its next metadata refresh. Else force \
         a rebalance by starting one more member, and if they stay unowned, check the assignor.",
    );
    finding
}
