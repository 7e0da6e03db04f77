//! The words of an `expect` step: the group's state, and then its members.

use anyhow::Result;

use crate::cast::Cast;
use crate::probes::Probes;

/// Kafka's group. Under KIP-848 it reads `STATE@EPOCH`, and `CLIENT@EPOCH:HELD` for each member.
/// What a member holds includes what it is revoking.
pub(crate) fn find(probes: &mut Probes, cast: &Cast) -> Result<Vec<String>> {
    let name = |id: &str| cast.owner_of(id).unwrap_or("?").to_owned();
    let (classic, group) = (probes.settle()?, probes.inspect()?);
    let (state, mut words): (_, Vec<_>) = if group.error_code.is_error() {
        (classic.group_state, classic.members.iter().map(|it| name(&it.member_id)).collect())
    } else {
        let members = group.members.iter().map(|member| {
            let topics = member.assignment.topic_partitions.iter();
            let held: usize = topics.map(|topic| topic.partitions.len()).sum();
            format!("{}@{}:{held}", name(&member.member_id), member.member_epoch)
        });
        (format!("{}@{}", group.group_state, group.group_epoch), members.collect())
    };
    words.sort_by_key(|word| word.to_lowercase());
    words.insert(0, state);
    Ok(words)
}

/// A script may leave out a member's figures. The state's epoch it must give, as that tells the protocol.
pub(crate) fn is_met(expected: &[String], found: &[String]) -> bool {
    let fits = |(expected, found): (&String, &String)| {
        found
            .strip_prefix(expected)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(['@', ':']))
    };
    expected.len() == found.len() && expected[0] == found[0] && expected.iter().zip(found).all(fits)
}
