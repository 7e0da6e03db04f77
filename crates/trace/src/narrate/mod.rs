//! What a step does and why, in plain words, for the page and the terminal alike.

pub(crate) mod epochs;
mod group;
mod happening;
mod heartbeat;
pub(crate) mod imported;
mod member;
mod mention;
mod observed;
mod reply;
mod request;
mod rollout;

use groupscope_events::Millis;
use groupscope_wire::Direction;
use mention::{mention, plain, spell_out};

use crate::{
    Change, ClientId, Consumer, Fate, Happening, Member, Message, Snapshot, Step, Stimulus, Trace,
    words,
};

/// A shorter wait is not worth a remark.
const NOTICEABLE_MS: Millis = 100;

#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Narration {
    /// Such as `JoinGroup request v5`, or `b is killed`.
    pub title: String,
    /// A few words on what a message carries, for its arrow. Empty for other steps.
    pub gist: String,
    /// What changed, each in a few words.
    pub notes: Vec<Note>,
    pub sentences: Vec<Sentence>,
}

#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Note {
    pub text: String,
    pub tone: Tone,
    /// The consumer that it happened in; `None` for the coordinator.
    pub client: Option<ClientId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tone {
    Plain,
    Busy,
    Good,
    Bad,
}

#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Sentence {
    /// Runs of words, and between them the names of consumers.
    pub pieces: Vec<(String, Option<ClientId>)>,
    /// Whether it tells of a turning point, and deserves emphasis.
    pub is_key: bool,
}

impl Narration {
    /// The sentences as one paragraph.
    pub fn paragraph(&self) -> String {
        let text =
            |sentence: &Sentence| sentence.pieces.iter().map(|(text, _)| text.as_str()).collect();
        self.sentences.iter().map(text).collect::<Vec<String>>().join(" ")
    }
}

/// Narrates the step at `index`, and moves `snapshot` from just before it to just after it.
pub fn narrate(trace: &Trace, index: usize, snapshot: &mut Snapshot) -> Narration {
    let Some(step) = trace.steps.get(index) else { return Narration::default() };
    let mut teller = Teller { trace, step, now: snapshot, told: Narration::default() };
    let is_imported = trace.origin.is_some();
    match &step.stimulus {
        Stimulus::Message(message) => teller.message(message),
        Stimulus::Happening(client, happening)
            if is_imported && imported::tell_happening(&mut teller, *client, happening) => {}
        Stimulus::Happening(client, happening) => teller.happening(*client, happening),
        Stimulus::Broker(_) | Stimulus::Client(_) => {}
    }
    teller.now.apply_stimulus(trace, step);
    let is_restated = matches!(
        step.happening(),
        Some(
            Happening::Resumed { .. } | Happening::Recognized { .. } | Happening::Tabulated { .. }
        )
    );
    for change in &step.changes {
        match change {
            _ if is_restated => {}
            _ if is_imported => imported::tell_change(&mut teller, change),
            Change::Group(group, event) if *group == teller.now.group => teller.group_event(event),
            Change::Member(client, event) if trace.is_observed => teller.inference(*client, event),
            Change::Member(client, event) => teller.member_event(*client, event),
            Change::Group(..) | Change::Rates(_) => {}
        }
        teller.now.apply_change(step, change);
    }
    teller.now.finish(step);
    // An import may not show everyone whom the group waits for.
    if !is_imported {
        teller.outlook();
        teller.epoch_outlook();
    } else if teller.told.title.is_empty() {
        teller.headline("Nothing changes that is shown here");
    }
    teller.told
}

/// `broker 2`, or `the broker` where an import does not say which.
fn broker_name(id: i32, begins_sentence: bool) -> String {
    match (id, begins_sentence) {
        (0.., false) => format!("broker {id}"),
        (0.., true) => format!("Broker {id}"),
        (_, false) => "the broker".to_owned(),
        (_, true) => "The broker".to_owned(),
    }
}

struct Teller<'a> {
    trace: &'a Trace,
    step: &'a Step,
    /// The state just before whatever is being told.
    now: &'a mut Snapshot,
    told: Narration,
}

impl<'a> Teller<'a> {
    fn message(&mut self, message: &Message) {
        let Message { api, version, .. } = message;
        self.told.title = format!("{api} {}", message.direction.name());
        if *version >= 0 {
            self.told.title += &format!(" v{version}");
        }
        match message.direction {
            Direction::Request => self.request(message),
            Direction::Response => self.reply(message),
        }
        let who = &mention(message.client);
        let (note, sentence) = match message.fate {
            Fate::Delivered => {
                if let late_ms @ NOTICEABLE_MS.. = self.step.at_ms.saturating_sub(message.sent_ms)
                    && !self.trace.is_untimed
                {
                    let why = self.hedged(
                        "A connection keeps its order, so it waited for the network or for an \
                         earlier request to be answered.",
                        match self.was_delayed(message) {
                            true => "The injected fault has held it until now.",
                            false => {
                                "It is shown here because its connection had not yet named a group."
                            }
                        },
                    );
                    self.say(format!("It was sent {} ago. {why}", words::span(late_ms)));
                }
                return;
            }
            Fate::Held if self.trace.is_observed => (
                "held by the fault",
                format!(
                    "The broker gets this when the delay ends, unless {who} hangs up first. \
                     Whatever else {who} sends on this connection waits behind it."
                ),
            ),
            Fate::Held => (
                "stuck in the network",
                format!(
                    "{who} is cut off, so this does not arrive. TCP delivers it if the network \
                     heals before {who} gives up on the connection."
                ),
            ),
            Fate::Dropped => {
                ("nobody is listening", format!("{who} has closed this connection, so it is lost."))
            }
        };
        self.told.sentences.clear();
        self.note(Some(message.client), Tone::Bad, note.to_owned());
        self.say(sentence);
    }

    /// The first text tells of simulated parts, and the second only what a server can know.
    fn hedged<'t>(&self, simulated: &'t str, observed: &'t str) -> &'t str {
        if self.trace.is_observed { observed } else { simulated }
    }

    fn say(&mut self, text: impl Into<String>) {
        self.told
            .sentences
            .push(Sentence { pieces: spell_out(self.trace, &text.into()), is_key: false });
    }

    fn stress(&mut self, text: impl Into<String>) {
        self.told
            .sentences
            .push(Sentence { pieces: spell_out(self.trace, &text.into()), is_key: true });
    }

    fn note(&mut self, client: Option<ClientId>, tone: Tone, text: String) {
        self.told.notes.push(Note { text: plain(self.trace, &text), tone, client });
    }

    /// Names a step that has no message or happening to name it.
    fn headline(&mut self, title: impl Into<String>) {
        if self.told.title.is_empty() {
            self.told.title = plain(self.trace, &title.into());
        }
    }

    fn name_of(&self, member_id: &str) -> String {
        match self.now.client_of(member_id) {
            // A restarted consumer can be in the group twice until its old session expires.
            Some(client) if self.now.is_superseded(member_id) => {
                format!("the old {}", mention(client))
            }
            Some(client) => mention(client),
            None => words::short_id(member_id),
        }
    }

    fn names(&self, members: &[&Member]) -> String {
        words::list_by(members.len(), &|index| self.name_of(&members[index].id))
    }

    fn consumer(&self, client: ClientId) -> Option<&Consumer> {
        self.now.consumers.get(&client)
    }

    /// ` (45 s)` if the setting is known, to follow its name in a sentence.
    fn aside(&self, client: Option<ClientId>, key: &str) -> String {
        let consumer = client.and_then(|client| self.consumer(client));
        let value_ms = consumer.and_then(|consumer| consumer.setting_ms(key));
        value_ms.map(|ms| format!(" ({})", words::span(ms))).unwrap_or_default()
    }

    /// The setting that ends a silent member's session, with its value if that is known.
    fn session(&self, client: Option<ClientId>) -> String {
        let key = match client.is_some_and(|client| self.speaks_kip848(client)) {
            true => "group.consumer.session.timeout.ms",
            false => "session.timeout.ms",
        };
        format!("{key}{}", self.aside(client, key))
    }

    fn speaks_kip848(&self, client: ClientId) -> bool {
        self.consumer(client).is_some_and(Consumer::speaks_kip848)
    }

    fn span_until(&self, until_ms: Millis) -> String {
        words::span(until_ms.saturating_sub(self.step.at_ms))
    }

    fn request_of(&self, reply: &Message) -> Option<&'a Step> {
        self.trace.steps.get(reply.request?)
    }
}
