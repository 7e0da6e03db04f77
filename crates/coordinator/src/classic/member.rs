//! One member, and the set of them with the counts that spare a scan on each request.

use groupscope_events::Millis;
use groupscope_jvm::JavaHashMap;
use groupscope_sorted::SortedMap;
use groupscope_wire::ErrorCode;

use crate::context::Caller;
use crate::limits::{ENTRY_BYTES, MEMBER_BYTES};
use crate::timers::TimerSlot;

#[derive(Debug, Clone)]
pub(super) struct Member {
    pub(super) instance_id: Option<String>,
    pub(super) client: Client,
    pub(super) assignment: Vec<u8>,
    pub(super) parked_sync: Option<Caller>,
    pub(super) session: TimerSlot,
    /// It has not been through a join phase yet, so being parked does not keep it alive.
    pub(super) is_new: bool,
    terms: Terms,
    parked_join: Option<Caller>,
}

#[derive(Debug, Clone)]
pub(crate) struct Client {
    pub(crate) id: String,
    pub(crate) host: String,
}

/// What a member states anew in each JoinGroup.
#[derive(Debug, Clone)]
pub(crate) struct Terms {
    pub(crate) session_timeout_ms: Millis,
    pub(crate) rebalance_timeout_ms: Millis,
    /// Names and metadata, favourite first.
    pub(crate) protocols: Vec<(String, Vec<u8>)>,
}

impl Member {
    pub(super) fn new(instance_id: Option<String>, client: Client, terms: Terms) -> Self {
        Self {
            instance_id,
            client,
            assignment: Vec::new(),
            parked_sync: None,
            session: TimerSlot::default(),
            is_new: false,
            terms,
            parked_join: None,
        }
    }

    pub(super) fn terms(&self) -> &Terms {
        &self.terms
    }

    pub(super) fn parked_join(&self) -> Option<Caller> {
        self.parked_join
    }

    pub(super) fn size_bytes(&self) -> usize {
        member_size_bytes(self.instance_id.as_deref(), &self.client, &self.terms)
    }

    pub(super) fn metadata(&self, protocol: Option<&str>) -> &[u8] {
        let found = self.terms.protocols.iter().find(|(name, _)| Some(name.as_str()) == protocol);
        found.map_or(&[], |(_, metadata)| metadata)
    }
}

impl Terms {
    fn protocol_names(&self) -> impl Iterator<Item = &str> {
        self.protocols.iter().map(|(name, _)| name.as_str())
    }

    fn size_bytes(&self) -> usize {
        self.protocols.iter().map(|(name, data)| ENTRY_BYTES + name.len() + data.len()).sum()
    }
}

#[derive(Debug, Clone, Default)]
pub(super) struct Members {
    /// Kafka's order of members decides who leads next, and shows in replies.
    by_id: JavaHashMap<Member>,
    ids_by_instance: SortedMap<String, String>,
    supporter_counts: SortedMap<String, usize>,
    parked_join_count: usize,
    size_bytes: usize,
}

impl Members {
    pub(super) fn len(&self) -> usize {
        self.by_id.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.by_id.is_empty()
    }

    pub(super) fn parked_join_count(&self) -> usize {
        self.parked_join_count
    }

    /// No less than the members take up in any reply, without their assignments.
    pub(super) fn size_bytes(&self) -> usize {
        self.size_bytes
    }

    pub(super) fn get(&self, id: &str) -> Option<&Member> {
        self.by_id.get(id)
    }

    pub(super) fn get_mut(&mut self, id: &str) -> Option<&mut Member> {
        self.by_id.get_mut(id)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&str, &Member)> {
        self.by_id.iter()
    }

    pub(super) fn ids(&self) -> Vec<String> {
        self.by_id.keys().map(str::to_owned).collect()
    }

    pub(super) fn id_of_instance(&self, instance_id: &str) -> Option<&str> {
        self.ids_by_instance.get(instance_id).map(String::as_str)
    }

    /// The member that a request claims to come from.
    pub(super) fn identify(&self, id: &str, instance: Option<&str>) -> Result<&Member, ErrorCode> {
        match instance.map(|instance| self.id_of_instance(instance)) {
            Some(None) => Err(ErrorCode::UNKNOWN_MEMBER_ID),
            Some(Some(holder)) if holder != id => Err(ErrorCode::FENCED_INSTANCE_ID),
            _ => self.get(id).ok_or(ErrorCode::UNKNOWN_MEMBER_ID),
        }
    }

    pub(super) fn insert(&mut self, id: &str, member: Member) {
        if let Some(instance_id) = &member.instance_id {
            self.ids_by_instance.insert(instance_id.clone(), id.to_owned());
        }
        count_support(&mut self.supporter_counts, &member.terms, 1);
        self.parked_join_count += usize::from(member.parked_join.is_some());
        self.size_bytes += member.size_bytes();
        self.by_id.insert(id, member);
    }

    pub(super) fn remove(&mut self, id: &str) -> Option<Member> {
        let member = self.by_id.remove(id)?;
        if let Some(instance_id) = &member.instance_id {
            self.ids_by_instance.remove(instance_id);
        }
        count_support(&mut self.supporter_counts, &member.terms, -1);
        self.parked_join_count -= usize::from(member.parked_join.is_some());
        self.size_bytes -= member.size_bytes();
        Some(member)
    }

    /// Returns the terms that the member had before.
    pub(super) fn replace_terms(&mut self, id: &str, terms: Terms) -> Option<Terms> {
        let member = self.by_id.get_mut(id)?;
        count_support(&mut self.supporter_counts, &member.terms, -1);
        count_support(&mut self.supporter_counts, &terms, 1);
        self.size_bytes = self.size_bytes - member.terms.size_bytes() + terms.size_bytes();
        Some(std::mem::replace(&mut member.terms, terms))
    }

    /// Returns the JoinGroup that was parked before, which is still owed its reply.
    pub(super) fn replace_parked_join(&mut self, id: &str, join: Option<Caller>) -> Option<Caller> {
        let earlier = std::mem::replace(&mut self.by_id.get_mut(id)?.parked_join, join);
        self.parked_join_count += usize::from(join.is_some());
        self.parked_join_count -= usize::from(earlier.is_some());
        earlier
    }

    /// The member that sent this JoinGroup still counts as having joined.
    pub(super) fn mark_answered(&mut self, join: Caller) {
        let sender = self.iter().find(|(_, member)| member.parked_join == Some(join));
        if let Some(id) = sender.map(|(id, _)| id.to_owned()) {
            self.replace_parked_join(&id, Some(Caller { is_answered: true, ..join }));
        }
    }

    pub(super) fn longest_rebalance_timeout_ms(&self) -> Millis {
        self.by_id.values().map(|member| member.terms.rebalance_timeout_ms).max().unwrap_or(0)
    }

    /// The first of these protocols that every member supports.
    pub(super) fn first_shared<'a>(&self, terms: &'a Terms) -> Option<&'a str> {
        let supporters = |name| self.supporter_counts.get(name).copied().unwrap_or(0);
        terms.protocol_names().find(|name| supporters(*name) == self.len())
    }

    /// The protocols that got votes, winner first. Ties stay in Java's order, as in Kafka.
    /// None if a member has nothing to vote for, which takes a name that is listed twice.
    pub(super) fn vote(&self) -> Option<Vec<(String, u32)>> {
        let mut tally = JavaHashMap::<u32>::new();
        for member in self.by_id.values() {
            let choice = self.first_shared(&member.terms)?;
            tally.insert(choice, tally.get(choice).map_or(1, |count| count + 1));
        }
        let mut votes: Vec<(String, u32)> = Vec::new();
        for (name, &count) in tally.iter() {
            let place = votes.partition_point(|(_, ahead)| *ahead >= count);
            votes.insert(place, (name.to_owned(), count));
        }
        Some(votes)
    }
}

pub(super) fn member_size_bytes(instance: Option<&str>, client: &Client, terms: &Terms) -> usize {
    // The member id repeats one of these two.
    let ids_len = 2 * (instance.map_or(0, str::len) + client.id.len());
    MEMBER_BYTES + ids_len + client.host.len() + terms.size_bytes()
}

/// As in Kafka, a name that a member lists twice counts as two supporters.
fn count_support(counts: &mut SortedMap<String, usize>, terms: &Terms, change: isize) {
    for name in terms.protocol_names() {
        match counts.get(name).unwrap_or(&0).saturating_add_signed(change) {
            0 => counts.remove(name),
            count => counts.insert(name.to_owned(), count),
        };
    }
}
