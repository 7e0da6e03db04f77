//! Which client is behind a request.
//!
//! A member id or an instance id settles it. A client id does not, since many processes share one,
//! and nor does a connection, since some libraries use several for a member or one for several.

use groupscope_sorted::{SortedMap, SortedSet};
use groupscope_trace::{Client, ClientId};
use groupscope_wire::Request;

use super::{GROUP, Recording};
use crate::address::{Claim, is_join};
use crate::names;

/// A request, and all that tells who sent it.
pub(crate) struct Caller<'a> {
    pub connection: u64,
    pub client_id: &'a str,
    pub library: &'a str,
    pub claim: Claim<'a>,
    pub request: &'a Request,
}

#[derive(Debug, Default)]
pub(super) struct Roster {
    /// By [`ClientId`].
    pub people: Vec<Person>,
    /// Who uses which connection.
    seats: SortedMap<(u64, ClientId), ()>,
    /// The last number that was put after each preferred name, and every name in use.
    numbers: SortedMap<String, usize>,
    names: SortedSet<String>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Person {
    /// `None` for a member that was loaded and has not been heard from.
    pub client_id: Option<String>,
    pub instance_id: Option<String>,
    /// It has never acted as a member.
    pub is_tool: bool,
    /// It was told that its member id is no good.
    pub is_spurned: bool,
    /// It was sent to another broker, so it may well close its connection to this one.
    pub is_redirected: bool,
    pub has_heard_of_rebalance: bool,
    /// It was told of partitions that came after the group's last assignment.
    pub has_heard_of_growth: bool,
    /// The connection on which it last spoke as a member.
    pub line: Option<u64>,
    connections: usize,
}

impl Recording {
    pub(crate) fn identify(&mut self, caller: &Caller<'_>) -> ClientId {
        let Claim { member_id, instance_id } = caller.claim;
        let is_leave = matches!(caller.request, Request::LeaveGroup(_));
        let is_join = is_join(caller.request);
        let known =
            self.now().client_of(member_id).or_else(|| self.roster.with_instance(instance_id?));
        // An admin tool can take a member out by naming it.
        let is_other = |client: ClientId| {
            self.roster.people[client.0]
                .client_id
                .as_ref()
                .is_some_and(|own| own != caller.client_id)
        };
        match known {
            Some(client) if !(is_leave && is_other(client)) => client,
            None if is_join || !(is_leave || member_id.is_empty()) => self.newcomer(caller),
            _ => self
                .sole_member_on(caller.connection)
                .unwrap_or_else(|| self.tool(caller.client_id)),
        }
    }

    pub(crate) fn sole_member_on(&self, connection: u64) -> Option<ClientId> {
        let mut members =
            self.roster.seated(connection).filter(|it| !self.roster.people[it.0].is_tool);
        members.next().filter(|_| members.next().is_none())
    }

    /// Whether a request with no member id may be a member's, though which one's is unclear.
    pub(crate) fn may_be_member(&self, connection: u64, client_id: &str) -> bool {
        self.sole_member_on(connection).is_none()
            && self.roster.with_client_id(client_id).any(|client| self.running(client).is_some())
    }

    pub(crate) fn is_alone_on(&self, connection: u64, client: ClientId) -> bool {
        self.roster.seated(connection).all(|it| it == client || self.roster.people[it.0].is_tool)
    }

    pub(crate) fn is_connected(&self, client: ClientId) -> bool {
        self.roster.people[client.0].connections > 0
    }

    /// Whether the connection on which it last spoke as a member is open. A process keeps its
    /// others when it gives that one up and joins afresh.
    pub(super) fn is_on_the_line(&self, client: ClientId) -> bool {
        match self.roster.people[client.0].line {
            Some(line) => self.roster.is_seated(line, client),
            None => self.is_connected(client),
        }
    }

    /// A member whose ids are new. It may be a client that is known, and between two member ids.
    fn newcomer(&mut self, caller: &Caller<'_>) -> ClientId {
        let instance_id = caller.claim.instance_id;
        let is_free =
            |client: &ClientId| instance_id.is_none() && self.is_free(*client, caller.client_id);
        let mut namesakes = self.roster.with_client_id(caller.client_id);
        let sole_namesake = namesakes.next().filter(|_| namesakes.next().is_none());
        drop(namesakes);
        let is_away =
            |it: &ClientId| !self.is_connected(*it) || self.roster.people[it.0].is_spurned;
        let known = (self.roster.seated(caller.connection).find(is_free))
            .or_else(|| sole_namesake.filter(is_free).filter(is_away));
        let client = known.unwrap_or_else(|| self.enlist(caller.client_id, instance_id));
        self.roster.people[client.0].is_tool = false;
        client
    }

    fn is_free(&self, client: ClientId, client_id: &str) -> bool {
        let person = &self.roster.people[client.0];
        let member_id = self.now().consumers.get(&client).and_then(|it| it.member_id.as_ref());
        let mut counted = self.now().members.iter().chain(&self.now().pending);
        person.client_id.as_deref() == Some(client_id)
            && person.instance_id.is_none()
            && (!person.is_tool || person.connections <= 1)
            && (person.is_spurned || !counted.any(|member| Some(&member.id) == member_id))
    }

    /// Tools that share a client id count as one.
    fn tool(&mut self, client_id: &str) -> ClientId {
        let known =
            self.roster.with_client_id(client_id).find(|it| self.roster.people[it.0].is_tool);
        let client = known.unwrap_or_else(|| self.enlist(client_id, None));
        self.roster.people[client.0].is_tool = true;
        client
    }

    pub(super) fn enlist(&mut self, client_id: &str, instance_id: Option<&str>) -> ClientId {
        let name = self.roster.unused(names::preferred(self.group(), client_id, instance_id));
        self.trace.clients.push(Client::new(name, Some(GROUP)));
        self.roster.people.push(Person {
            client_id: Some(client_id.to_owned()),
            instance_id: instance_id.map(str::to_owned),
            ..Person::default()
        });
        ClientId(self.roster.people.len() - 1)
    }
}

impl Roster {
    pub(super) fn seat(&mut self, connection: u64, client: ClientId) {
        let is_new = self.seats.insert((connection, client), ()).is_none();
        self.people[client.0].connections += usize::from(is_new);
    }

    pub(super) fn is_seated(&self, connection: u64, client: ClientId) -> bool {
        self.seats.contains_key(&(connection, client))
    }

    /// Returns those who used the connection.
    pub(super) fn vacate(&mut self, connection: u64) -> Vec<ClientId> {
        let clients: Vec<ClientId> = self.seated(connection).collect();
        for &client in &clients {
            self.seats.remove(&(connection, client));
            self.people[client.0].connections -= 1;
        }
        clients
    }

    pub(super) fn unseat(&mut self, client: ClientId) {
        if std::mem::take(&mut self.people[client.0].connections) > 0 {
            self.seats.retain(|(_, seated), ()| *seated != client);
        }
    }

    pub(super) fn with_instance(&self, instance_id: &str) -> Option<ClientId> {
        self.people
            .iter()
            .position(|it| it.instance_id.as_deref() == Some(instance_id))
            .map(ClientId)
    }

    /// Forgets each client that has no new position. `kept` is those that remain.
    pub(super) fn renumber(&mut self, positions: &[Option<ClientId>], kept: &[Client]) {
        let mut position = positions.iter();
        self.people.retain(|_| position.next().is_some_and(Option::is_some));
        let seats =
            self.seats.keys().filter_map(|(connection, it)| Some((*connection, positions[it.0]?)));
        self.seats = seats.map(|seat| (seat, ())).collect();
        self.names = kept.iter().map(|client| client.name.clone()).collect();
        let stems: SortedSet<&str> =
            self.names.iter().map(|it| it.rsplit_once('#').map_or(&**it, |it| it.0)).collect();
        self.numbers.retain(|name, _| stems.contains(name.as_str()));
    }

    fn seated(&self, connection: u64) -> impl Iterator<Item = ClientId> {
        let all = (connection, ClientId(0))..(connection, ClientId(usize::MAX));
        self.seats.range(all).map(|((_, client), ())| *client)
    }

    fn with_client_id(&self, client_id: &str) -> impl Iterator<Item = ClientId> {
        let people = self.people.iter().enumerate();
        people
            .filter(move |(_, it)| it.client_id.as_deref() == Some(client_id))
            .map(|(at, _)| ClientId(at))
    }

    fn unused(&mut self, preferred: String) -> String {
        let number = self.numbers.entry(preferred.clone()).or_default();
        loop {
            *number += 1;
            let name =
                if *number == 1 { preferred.clone() } else { format!("{preferred}#{number}") };
            if self.names.insert(name.clone()) {
                return name;
            }
        }
    }
}
