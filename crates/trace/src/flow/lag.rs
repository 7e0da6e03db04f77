//! How far the group is behind the ends of its partitions.

use groupscope_events::{Millis, Pace};
use serde::Serialize;

use super::{FUEL, Flow, Spell};
use crate::{Analysis, ClientId, Holder};

/// In records.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Lag {
    /// Those past the furthest that any consumer has come.
    pub processing: u64,
    /// Those past the committed offset, which is the lag that Kafka's tools show.
    pub commits: u64,
}

#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct PartitionLag {
    pub topic: String,
    pub partition: i32,
    pub owner: Option<ClientId>,
    pub lag: Lag,
}

/// Takes which of the times it is, the topic, the partition, its owner and its lag.
type Visit<'a> = &'a mut dyn FnMut(usize, &str, i32, Option<ClientId>, Lag);

impl Lag {
    pub(super) fn add(&mut self, other: Self) {
        self.processing = self.processing.saturating_add(other.processing);
        self.commits = self.commits.saturating_add(other.commits);
    }
}

impl Flow {
    /// The total at each of these times, which must ascend.
    pub fn lag_series(&self, analysis: &Analysis, times_ms: &[Millis]) -> Option<Vec<Lag>> {
        self.series(analysis, None, times_ms)
    }

    /// The same for the partitions that one consumer holds at each time.
    pub fn consumer_lag_series(
        &self,
        analysis: &Analysis,
        client: ClientId,
        times_ms: &[Millis],
    ) -> Option<Vec<Lag>> {
        self.series(analysis, Some(client), times_ms)
    }

    /// Each wanted partition that gains records.
    pub fn lag_at(&self, analysis: &Analysis, at_ms: Millis) -> Option<Vec<PartitionLag>> {
        let mut lags = Vec::new();
        self.sweep(analysis, &[at_ms], &mut |_, topic, partition, owner, lag| {
            lags.push(PartitionLag { topic: topic.to_owned(), partition, owner, lag });
        })?;
        Some(lags)
    }

    fn series(
        &self,
        analysis: &Analysis,
        client: Option<ClientId>,
        times_ms: &[Millis],
    ) -> Option<Vec<Lag>> {
        let mut totals = vec![Lag::default(); times_ms.len()];
        self.sweep(analysis, times_ms, &mut |index, _, _, owner, lag| {
            if client.is_none() || client == owner {
                totals[index].add(lag);
            }
        })?;
        Some(totals)
    }

    fn sweep(&self, analysis: &Analysis, times_ms: &[Millis], visit: Visit<'_>) -> Option<()> {
        if !self.has_records() {
            return self.shows_records.then_some(());
        }
        let mut furthest: Vec<u64> =
            self.partitions.iter().map(|it| it.first.unwrap_or(0)).collect();
        let mut committed = furthest.clone();
        let (mut spells, mut stored) =
            (self.spells.iter().peekable(), self.stored.iter().peekable());
        let mut under_way: Vec<(&Spell, Pace)> = Vec::new();
        let mut fuel = FUEL;
        for (index, &at_ms) in times_ms.iter().enumerate() {
            while let Some(&(_, place, offset)) = stored.next_if(|it| it.0 <= at_ms) {
                committed[place] = offset;
            }
            let mut go_as_far_as = |spell: &Spell, offsets: &[u64]| {
                for (&place, &offset) in spell.places.iter().zip(offsets) {
                    furthest[place] = furthest[place].max(offset);
                }
            };
            let mut goes_on = |spell: &Spell| {
                let end = spell.end.as_ref().filter(|end| end.at_ms <= at_ms);
                end.inspect(|end| go_as_far_as(spell, &end.processed)).is_none()
            };
            under_way.retain(|(spell, _)| goes_on(spell));
            while let Some(spell) = spells.next_if(|it| it.from_ms <= at_ms) {
                if goes_on(spell) {
                    under_way.push((spell, spell.pace.clone()));
                }
            }
            for (spell, pace) in &mut under_way {
                fuel = fuel.checked_sub(8 * spell.places.len() as u64)?;
                let processed = pace.advance(at_ms, &mut fuel)?.processed;
                go_as_far_as(spell, &pace.offsets(processed, at_ms));
            }
            for (topic, number, stretches) in analysis.ownership().lanes() {
                let begun = &stretches[..stretches.partition_point(|it| it.from_ms <= at_ms)];
                let owner = match begun.last().map(|it| it.holder) {
                    Some(Holder::Reader(client) | Holder::Stuck(client)) => Some(client),
                    Some(Holder::Nobody) => None,
                    _ => continue,
                };
                let Some(place) = self.place(topic, number as i32) else { continue };
                let end = self.partitions[place].supply.end_offset(at_ms);
                let [processing, commits] =
                    [&furthest, &committed].map(|it| end.saturating_sub(it[place]));
                visit(index, topic, number as i32, owner, Lag { processing, commits });
            }
        }
        Some(())
    }
}
