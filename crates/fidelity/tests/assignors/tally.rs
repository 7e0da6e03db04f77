//! Counts verdicts by class of layout, and how often the layouts have each trait.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use groupscope_assign::{Assignor, Layout};

use crate::judge::{Verdict, subscribe_alike, subscribed_partitions};

/// A trait must show in one layout of this many.
const RAREST: usize = 20;

#[derive(Default)]
pub(crate) struct Tally {
    layouts: usize,
    traits: BTreeMap<&'static str, usize>,
    verdicts: BTreeMap<(Assignor, String), BTreeMap<String, usize>>,
}

impl Tally {
    pub(crate) fn add_layout(&mut self, layout: &Layout) {
        let members = &layout.members;
        let latest = members.iter().map(|it| it.generation).max().flatten();
        let mut rackless = layout.clone();
        rackless.replica_racks.clear();
        let racks_steer = |it: Assignor| it.assign(layout) != it.assign(&rackless);
        let traits = [
            ("equal subscriptions", subscribe_alike(layout)),
            ("unequal subscriptions", !subscribe_alike(layout)),
            ("static members", members.iter().any(|it| it.instance_id.is_some())),
            (
                "stale claims",
                members.iter().any(|it| it.generation < latest && !it.owned.is_empty()),
            ),
            ("conflicting claims", has_conflict(layout)),
            ("more members than partitions", members.len() > subscribed_partitions(layout).count()),
            ("racks that change range's answer", racks_steer(Assignor::Range)),
            ("racks that change sticky's answer", racks_steer(Assignor::Sticky)),
        ];
        self.layouts += 1;
        for (name, present) in traits {
            *self.traits.entry(name).or_default() += usize::from(present);
        }
    }

    pub(crate) fn add_verdict(&mut self, assignor: Assignor, layout: &Layout, verdict: &Verdict) {
        let subscriptions = if subscribe_alike(layout) { "equal" } else { "unequal" };
        let racks = if layout.replica_racks.is_empty() { "no racks" } else { "racks" };
        let name = match verdict {
            Verdict::Identical => "identical".into(),
            Verdict::IdenticalWithStray => "identical, with a non-subscriber as owner".into(),
            Verdict::JavaFailed(exception) => {
                format!("valid and level, where Java has {exception}")
            }
            Verdict::Wrong(_) => "WRONG".into(),
        };
        let class = self.verdicts.entry((assignor, format!("{subscriptions}, {racks}")));
        *class.or_default().entry(name).or_default() += 1;
    }

    pub(crate) fn rare_traits(&self) -> Vec<&str> {
        let rare = self.traits.iter().filter(|&(_, count)| count * RAREST < self.layouts);
        rare.map(|(&name, _)| name).collect()
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} layouts", self.layouts)?;
        for (name, count) in &self.traits {
            writeln!(f, "{count:>7} with {name}")?;
        }
        for ((assignor, class), verdicts) in &self.verdicts {
            let counts: Vec<_> = verdicts.iter().map(|(name, it)| format!("{it} {name}")).collect();
            writeln!(f, "{assignor:<19}{class:<19}{}", counts.join("; "))?;
        }
        Ok(())
    }
}

fn has_conflict(layout: &Layout) -> bool {
    let mut claimed = BTreeSet::new();
    let mut claims = layout.members.iter().flat_map(|it| &it.owned);
    claims.any(|(topic, numbers)| numbers.iter().any(|number| !claimed.insert((topic, number))))
}
