//! Says why the assignors differ: evenness, racks, then moves, then pauses.

use super::Outcome;

struct Rivals<'a> {
    range: &'a Outcome,
    round_robin: &'a Outcome,
    sticky: &'a Outcome,
    cooperative: &'a Outcome,
}

pub(super) fn explain(outcomes: &[Outcome]) -> String {
    let [range, round_robin, sticky, cooperative] = outcomes else {
        unreachable!("there is one outcome for each assignor");
    };
    if range.assignment.is_empty() {
        return "The group has no members, so there is nobody to assign to.".into();
    }
    if range.measures.spread.max == 0 {
        return "No member subscribes to a topic with partitions, so there is nothing to assign."
            .into();
    }
    let rivals = Rivals { range, round_robin, sticky, cooperative };
    let evenness = if outcomes.iter().all(|it| it.assignment == range.assignment) {
        Some("All four arrive at the same assignment.".into())
    } else {
        rivals.uneven_totals().or_else(|| rivals.uneven_topic())
    };
    #[cfg(feature = "racks")]
    let evenness = match (evenness, rivals.racks()) {
        (Some(evenness), Some(racks)) => Some(format!("{evenness} {racks}")),
        (evenness, racks) => evenness.or(racks),
    };
    let moves = rivals.moves();
    let evenness = evenness.or_else(|| moves.is_none().then(|| rivals.order_of_dealing()));
    [evenness, moves, rivals.pauses()].into_iter().flatten().collect::<Vec<_>>().join(" ")
}

impl Rivals<'_> {
    /// Contrasts the least even outcome with the most even, if they differ.
    fn uneven_totals(&self) -> Option<String> {
        let unevenness = |it: &&Outcome| (it.measures.spread.gap(), it.measures.idle.len());
        let best =
            [self.sticky, self.round_robin, self.range].into_iter().min_by_key(unevenness)?;
        let worst =
            [self.sticky, self.round_robin, self.range].into_iter().max_by_key(unevenness)?;
        if unevenness(&best) == unevenness(&worst) {
            return None;
        }
        let habit = if worst.assignor == self.range.assignor {
            "splits each topic on its own"
        } else if worst.assignor == self.round_robin.assignor {
            "skips members that do not subscribe"
        } else {
            "stops once no single move would even out two members"
        };
        let (worse, better) = (&worst.measures, &best.measures);
        let (effect, contrast) = match (worse.idle.len(), better.idle.len()) {
            (idle, fewer) if idle > fewer => (
                format!("leaves {} idle", counted(idle, "member")),
                format!("leaves {}", number_or_none(fewer)),
            ),
            _ => (
                format!("gives each member {} partitions", worse.spread),
                format!("gives {}", better.spread),
            ),
        };
        Some(format!(
            "Because {} {habit}, it {effect}, where {} {contrast}.",
            worst.assignor, best.assignor
        ))
    }

    /// Even totals can hide a topic that sits on a few members.
    fn uneven_topic(&self) -> Option<String> {
        let spreads = self.sticky.measures.spread_by_topic.iter().rev();
        let (topic, spread) = spreads.max_by_key(|(_, spread)| spread.gap())?;
        let under_range = self.range.measures.spread_by_topic.get(topic)?;
        (spread.gap() > 1).then(|| {
            format!(
                "Because sticky evens out only the totals, each subscriber gets {spread} partitions \
                 of {topic:?}, where range gives {under_range}."
            )
        })
    }

    #[cfg(feature = "racks")]
    fn racks(&self) -> Option<String> {
        let [range, round_robin, sticky] =
            [self.range, self.round_robin, self.sticky].map(|it| it.measures.rack_locality);
        let (range, round_robin, sticky) = (range?, round_robin?, sticky?);
        (range != round_robin || sticky != round_robin).then(|| format!(
"Partitions with a replica in their owner's rack: {range} under range and {} under sticky, \
                 which look at racks, and {} under roundrobin, which does not.", sticky.local, round_robin.local))
    }

    fn order_of_dealing(&self) -> String {
        let reason = if self.range.assignment != self.round_robin.assignment {
            "range hands out each topic in blocks, while roundrobin deals one partition at a time."
        } else if self.range.assignment == self.sticky.assignment {
            "cooperative-sticky decides afresh in each round."
        } else if self.sticky.paused > 0 {
            "range and roundrobin go by the sorted member list, and sticky goes by who owned what."
        } else {
            "range and roundrobin go by the sorted member list, static members first, while \
             sticky serves the least loaded member first."
        };
        format!("They differ in who gets what: {reason}")
    }

    fn moves(&self) -> Option<String> {
        let [range, round_robin, sticky] =
            [self.range, self.round_robin, self.sticky].map(|it| it.measures.moved());
        if range == sticky && round_robin == sticky {
            return None;
        }
        let aim = if sticky <= range.min(round_robin) {
            "keeps what it can"
        } else {
            "evens out the totals"
        };
        #[cfg(feature = "racks")]
        let aim = match self.sticky.measures.rack_locality {
            Some(_) => "keeps what balance and racks allow",
            None => aim,
        };
        let others = if range == round_robin {
            format!("{} each under range and roundrobin", number_or_none(range))
        } else {
            let (range, round_robin) = (number_or_none(range), number_or_none(round_robin));
            format!("{range} under range and {round_robin} under roundrobin")
        };
        Some(format!(
            "Since sticky {aim}, it moves {}, against {others}.",
            counted(sticky, "partition")
        ))
    }

    fn pauses(&self) -> Option<String> {
        let (eager, cooperative) = (self.sticky.paused, self.cooperative.paused);
        (cooperative < eager).then(|| {
            format!(
                "Taking {}, cooperative-sticky pauses {}, where the others pause {eager}.",
                counted(self.cooperative.rounds, "round"),
                counted(cooperative, "partition"),
            )
        })
    }
}

fn counted(count: usize, noun: &str) -> String {
    match count {
        0 => format!("no {noun}s"),
        1 => format!("1 {noun}"),
        _ => format!("{count} {noun}s"),
    }
}

fn number_or_none(count: usize) -> String {
    if count == 0 { "none".into() } else { count.to_string() }
}
