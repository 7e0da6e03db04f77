//! Which partitions went from whom to whom, where the trace shows both.

use groupscope_events::{Millis, Partitions};
use groupscope_sorted::SortedMap;

use crate::{ClientId, Origin, Rebalance, Snapshot, Trace};

/// Is given a topic, a partition and its last owner.
type Visitor<'a> = dyn FnMut(&str, i32, Option<&(Owner, String)>) + 'a;

/// Partitions that went from one member to another in one rebalance.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Move {
    /// A member id or, for a client whose id the trace lacks, its name.
    pub from: Option<String>,
    pub to: String,
    pub partitions: Partitions,
    /// The step that shows the new owner.
    pub step: usize,
}

impl Move {
    pub fn count(&self) -> u64 {
        self.partitions.values().map(|numbers| numbers.len() as u64).sum()
    }
}

/// A client keeps its partitions across its ids, so an id stands only where there is no client.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Owner {
    Client(ClientId),
    Id(String),
}

/// A step at which a member showed that it had partitions, by giving them up or restating them.
pub(crate) struct Holding<'a> {
    pub step: usize,
    pub owner: Owner,
    pub partitions: &'a Partitions,
    /// It may have been out of the group for generations before it noticed.
    pub is_lost: bool,
}

/// What members were given in one rebalance.
#[derive(Default)]
pub(crate) struct Gains {
    /// What each member said that it took on, with the step.
    taken: Vec<(usize, Owner, Partitions)>,
    /// The whole assignment, if some step has it.
    stated: Option<Vec<(usize, Owner, Partitions)>>,
    is_whole: bool,
    last_step: usize,
    /// Whether the importer says that some are missing.
    pub is_doubted: bool,
    /// Whether the group has had no members before.
    pub is_first: bool,
    /// Whether generations before this one are missing from the trace.
    pub follows_a_gap: bool,
}

impl Gains {
    pub(crate) fn add(&mut self, step: usize, owner: Owner, partitions: &Partitions) {
        self.taken.push((step, owner, partitions.clone()));
    }

    pub(crate) fn state(&mut self, step: usize, shares: &[(String, Partitions)], end: &Snapshot) {
        let share = |(id, partitions): &(String, Partitions)| {
            (step, Owner::of(id, end), partitions.clone())
        };
        self.stated = Some(shares.iter().map(share).collect());
    }

    /// Decides whether these are all the gains that there were.
    pub(crate) fn weigh(
        &mut self,
        origin: Option<Origin>,
        rebalance: &Rebalance,
        is_overtaken: bool,
        end: &Snapshot,
    ) {
        let is_heard = |id: &String| {
            let owner = Owner::of(id, end);
            self.taken.iter().any(|(_, taker, _)| *taker == owner)
        };
        let (members, is_listed) = (&rebalance.members, !rebalance.gaps.members);
        let is_in_sight = is_listed
            && origin == Some(Origin::Frames)
            && members.iter().all(|id| end.client_of(id).is_some());
        let is_all_taken = match rebalance.is_kip848 {
            _ if origin.is_none() => true,
            // A member that gains nothing in an epoch may say nothing of it.
            true if is_in_sight => !rebalance.gaps.end && !rebalance.is_running(),
            // Without a stored assignment nobody was given anything.
            false if is_overtaken && !rebalance.gaps.end && self.taken.is_empty() => {
                self.stated = None;
                is_in_sight || origin == Some(Origin::Logs)
            }
            _ => is_listed && members.iter().all(is_heard),
        };
        // A target that was overtaken may never have been reached.
        if is_all_taken && (rebalance.is_kip848 || origin.is_none()) {
            self.stated = None;
        }
        let shows_partitions = |id: &String| {
            let consumer = end.client_of(id).and_then(|client| end.consumers.get(&client));
            consumer.is_none_or(|it| it.shows_partitions())
        };
        let shows_partitions = members.iter().all(shows_partitions);
        self.is_whole =
            (is_all_taken || self.stated.is_some()) && shows_partitions && !self.is_doubted;
        self.is_first &= shows_partitions;
    }

    pub(crate) fn until_step(&mut self, step: usize) {
        self.last_step =
            self.list().iter().filter(|it| !it.2.is_empty()).map(|it| it.0).max().unwrap_or(step);
    }

    fn list(&self) -> &[(usize, Owner, Partitions)] {
        self.stated.as_ref().unwrap_or(&self.taken)
    }
}

impl Owner {
    fn of(member_id: &str, end: &Snapshot) -> Self {
        end.client_of(member_id).map_or_else(|| Self::Id(member_id.to_owned()), Self::Client)
    }

    /// Its id in this rebalance, or else the one that it ends with.
    fn id(&self, trace: &Trace, end: &Snapshot, rebalance: Option<&Rebalance>) -> String {
        let client = match self {
            Self::Id(id) => return id.clone(),
            Self::Client(client) => *client,
        };
        let mut members = rebalance.into_iter().flat_map(|it| &it.members);
        let listed = members.find(|id| end.client_of(id) == Some(client));
        let last = || end.consumers.get(&client)?.member_id.as_ref();
        listed.or_else(last).map_or(trace.name(client), String::as_str).to_owned()
    }
}

/// Each partition's last owner, as a position in a list of owners and their ids at the time.
#[derive(Default)]
struct Ledger {
    lanes: SortedMap<String, SortedMap<i32, usize>>,
    owners: Vec<(Owner, String)>,
}

impl Ledger {
    /// Makes `owner` the last owner of partitions, and tells `visit` who was before.
    fn enter(
        &mut self,
        owner: (Owner, String),
        partitions: &Partitions,
        replaces: bool,
        visit: &mut Visitor,
    ) {
        let position = self.owners.len();
        self.owners.push(owner);
        for (topic, numbers) in partitions {
            let lanes = self.lanes.entry(topic.clone()).or_default();
            for &number in numbers {
                let last = lanes.get(&number).copied();
                visit(topic, number, last.map(|at| &self.owners[at]));
                if replaces || last.is_none() {
                    lanes.insert(number, position);
                }
            }
        }
    }
}

/// For each rebalance, its moves if they are all known, and what was seen to be given.
pub(crate) fn follow(
    trace: &Trace,
    end: &Snapshot,
    rebalances: &[Rebalance],
    gains: &[&Gains],
    held: &[Holding],
) -> Vec<(Option<Vec<Move>>, Vec<Move>)> {
    /// A cooperative rebalance leaves a partition without an owner for one generation at most.
    const ROUNDS_TO_SEE_ALL: usize = 2;
    let is_logged = trace.origin == Some(Origin::Logs);
    // An excerpt that never gives its consumer's id may be of any member.
    let is_nameless = |owner: &Owner| match owner {
        Owner::Client(client) => {
            is_logged && end.consumers.get(client).is_some_and(|it| it.member_id.is_none())
        }
        Owner::Id(_) => false,
    };
    let mut ledger = Ledger::default();
    let mut held = held.iter().peekable();
    // Whether a partition that the ledger lacks has had no owner.
    let mut knows_all = trace.origin.is_none();
    let mut whole_rounds = 0;
    let mut followed = Vec::new();
    for (at, (rebalance, gains)) in rebalances.iter().zip(gains).enumerate() {
        if gains.follows_a_gap && trace.origin.is_some() {
            (ledger.lanes, knows_all, whole_rounds) = (SortedMap::new(), gains.is_first, 0);
        }
        let before = at.checked_sub(1).map(|it| &rebalances[it]);
        while let Some(it) = held.next_if(|it| it.step <= gains.last_step) {
            if !is_logged || it.holds_for(trace, end, before, rebalance) {
                let owner = (it.owner.clone(), it.owner.id(trace, end, before.or(Some(rebalance))));
                ledger.enter(owner, it.partitions, false, &mut |_, _, _| {});
            }
        }
        if !gains.is_whole && !gains.is_first {
            (ledger.lanes, whole_rounds) = (SortedMap::new(), 0);
        }
        let (mut moves, mut given) = (Vec::new(), Vec::new());
        let mut is_known = gains.is_whole || gains.is_first;
        for (step, owner, partitions) in gains.list() {
            let to = owner.id(trace, end, Some(rebalance));
            let (first, step) = (moves.len(), *step);
            let mut visit = |topic: &str, number, last: Option<&(Owner, String)>| match last {
                None => is_known &= knows_all,
                Some((last, _)) if last == owner => {}
                Some((last, _)) if is_nameless(last) || is_nameless(owner) => is_known = false,
                Some((_, from)) => {
                    let is_it = |it: &Move| it.from.as_ref() == Some(from);
                    let at = moves[first..].iter().position(is_it).map(|at| first + at);
                    let at = at.unwrap_or_else(|| {
                        let (from, partitions) = (Some(from.clone()), Partitions::new());
                        moves.push(Move { from, to: to.clone(), partitions, step });
                        moves.len() - 1
                    });
                    moves[at].partitions.entry(topic.to_owned()).or_default().push(number);
                }
            };
            ledger.enter((owner.clone(), to.clone()), partitions, true, &mut visit);
            if !partitions.is_empty() {
                given.push(Move { from: None, to, partitions: partitions.clone(), step });
            }
        }
        whole_rounds += usize::from(gains.stated.is_some());
        knows_all = gains.is_whole && (knows_all || whole_rounds >= ROUNDS_TO_SEE_ALL);
        followed.push((is_known.then_some(moves), given));
    }
    followed
}

impl Holding<'_> {
    /// Whether it shows the last owner before `rebalance`, in a log that may have gaps.
    fn holds_for(
        &self,
        trace: &Trace,
        end: &Snapshot,
        before: Option<&Rebalance>,
        rebalance: &Rebalance,
    ) -> bool {
        /// A member gives up its partitions this long before it sets a rebalance off, at most.
        const FAREWELL_MS: Millis = 2000;
        let first_sign_ms = rebalance.start.as_ref().map_or(rebalance.joined_ms, |it| it.at_ms);
        let is_previous = |it: &&Rebalance| it.generation.saturating_add(1) == rebalance.generation;
        let was_member = before
            .filter(is_previous)
            .is_some_and(|it| it.members.iter().any(|id| Owner::of(id, end) == self.owner));
        (was_member || !self.is_lost) && trace.steps[self.step].at_ms + FAREWELL_MS >= first_sign_ms
    }
}
