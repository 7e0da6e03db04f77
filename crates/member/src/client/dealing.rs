//! How each client's leader shares out partitions, and how much of that is simulated exactly.

use groupscope_assign::{Assignment, Assignor, Layout, LayoutMember};
use groupscope_sorted::{sort, sort_by};

use super::Client;

/// Where a client's range and roundrobin depart from Java's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dealing {
    AsJava,
    /// Ignores instance ids, and roundrobin sorts `topic-number` as text, so 10 comes before 2.
    ByText,
    /// Deals the leader's own topics to all members, whatever they asked for.
    OwnTopics,
}

impl Client {
    /// The assignors that it ships with.
    pub fn assignors(self) -> &'static [Assignor] {
        self.preset().settings.assignors
    }

    /// The name that it gives the assignor in a JoinGroup. Brokers compare these as exact strings.
    pub fn protocol_name(self, assignor: Assignor) -> &'static str {
        self.preset().protocol_name(assignor)
    }

    /// A sentence that says whose algorithm a simulated leader runs. `None` if the client has no
    /// such assignor.
    pub fn assignor_note(self, assignor: Assignor) -> Option<String> {
        let (client, name) = (self.name(), assignor.name());
        let is_sticky = !matches!(assignor, Assignor::Range | Assignor::RoundRobin);
        self.assignors().contains(&assignor).then(|| match self {
            Self::Java => format!("This is Java's own {name} algorithm."),
            _ if is_sticky => format!(
                "This is Java's {name} algorithm. A real {client} leader may move other partitions."
            ),
            Self::Librdkafka => format!(
                "This is Java's {name} algorithm. A real {client} leader may order members differently."
            ),
            _ => format!("This is {client}'s own {name} algorithm."),
        })
    }

    /// What its leader deals. A KafkaJS leader takes all of the layout's topics for its own.
    pub fn assign(self, assignor: Assignor, layout: &Layout) -> Assignment {
        self.preset().dealing.assign(assignor, layout)
    }
}

impl Dealing {
    pub(crate) fn assign(self, assignor: Assignor, layout: &Layout) -> Assignment {
        if self == Self::AsJava {
            return assignor.assign(layout);
        }
        let mut layout = layout.clone();
        for member in &mut layout.members {
            member.instance_id = None;
            if self == Self::OwnTopics {
                member.topics = layout.topics.keys().cloned().collect();
            }
        }
        match (self, assignor) {
            (Self::ByText, Assignor::RoundRobin) => deal_in_text_order(&layout),
            _ => assignor.assign(&layout),
        }
    }
}

fn deal_in_text_order(layout: &Layout) -> Assignment {
    let mut members: Vec<&LayoutMember> = layout.members.iter().collect();
    sort_by(&mut members, |a, b| a.id.cmp(&b.id));
    let mut deck = Vec::new();
    for (topic, &count) in &layout.topics {
        deck.extend((0..count).map(|number| (format!("{topic}-{number}"), topic, number)));
    }
    sort_by(&mut deck, |a, b| a.0.cmp(&b.0));
    let mut shares: Assignment =
        members.iter().map(|member| (member.id.clone(), Default::default())).collect();
    let mut next = 0;
    for (_, topic, number) in deck {
        let mut seats = (next..next + members.len()).map(|seat| seat % members.len());
        if let Some(seat) = seats.find(|&seat| members[seat].topics.contains(topic)) {
            let share = shares.entry(members[seat].id.clone()).or_default();
            share.entry(topic.clone()).or_default().push(number);
            next = seat + 1;
        }
    }
    shares.values_mut().flat_map(|share| share.values_mut()).for_each(|numbers| sort(numbers));
    shares
}
