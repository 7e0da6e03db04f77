//! What happened to each process, on the incident's own clock.

use groupscope_sorted::SortedMap;
use groupscope_trace::{ClientId, Consumer, Happening, Step};

/// Signed, because an event may be dated back to before the input begins.
pub(super) type Ms = i64;
pub(super) type Settings = SortedMap<String, String>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Moment {
    pub at_ms: Ms,
    /// The step that shows it, or its consequence.
    pub step: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Deed {
    Stop,
    Kill,
    /// `None` lasts to the end.
    Stall {
        until_ms: Option<Ms>,
    },
    Disconnect {
        until_ms: Ms,
    },
    Subscribe(Vec<String>),
    /// Its session ran out, so it died a session earlier. It was alive at `alive_ms`.
    Expiry {
        alive_ms: Option<Ms>,
        hung_up_ms: Option<Ms>,
    },
    /// Its poll interval ran out, so it stalled that much earlier. It polled at `alive_ms`.
    MissedPoll {
        alive_ms: Option<Ms>,
        until_ms: Option<Ms>,
    },
}

/// One process.
#[derive(Debug, Clone, Default)]
pub(super) struct Life {
    pub name: String,
    pub client: Option<ClientId>,
    pub member_id: Option<String>,
    /// `None` if it was there from the start.
    pub start: Option<Moment>,
    pub deeds: Vec<(Moment, Deed)>,
    pub library: String,
    /// `None` if the subscription is not shown.
    pub topics: Option<Vec<String>>,
    pub settings: Settings,
    /// The assignor that the group last used while it was a member.
    pub assignor: Option<String>,
}

#[derive(Debug, Default)]
pub(super) struct Story {
    pub lives: Vec<Life>,
    /// Each topic's count as the story begins, where it is stated.
    pub counts: SortedMap<String, i32>,
    /// Those of `counts` that are only as high as the highest partition that is named.
    pub uncounted: Vec<String>,
    /// One more than the highest partition that was seen.
    pub seen: SortedMap<String, i32>,
    pub growths: Vec<(Moment, String, i32)>,
    pub coordinator_moves: Vec<(Moment, i32)>,
    /// Under the broker's keys.
    pub broker: Settings,
    pub end_ms: Ms,
    pub assumptions: Vec<String>,
}

impl Life {
    pub(super) fn has_ended(&self) -> bool {
        let last = self.deeds.last();
        last.is_some_and(|it| matches!(it.1, Deed::Stop | Deed::Kill | Deed::Expiry { .. }))
    }

    pub(super) fn speaks_kip848(&self) -> bool {
        self.settings.get("group.protocol").is_some_and(|it| it.eq_ignore_ascii_case("consumer"))
    }

    pub(super) fn learn(&mut self, consumer: &Consumer) {
        if !consumer.library.is_empty() {
            self.library.clone_from(&consumer.library);
        }
        let told = consumer.settings.iter().filter(|it| !it.1.is_empty());
        self.settings.extend(told.map(|(key, value)| (key.clone(), value.clone())));
    }
}

impl Story {
    pub(super) fn assume(&mut self, sentence: impl Into<String>) {
        let sentence = sentence.into();
        if !self.assumptions.contains(&sentence) {
            self.assumptions.push(sentence);
        }
    }

    /// Takes in what befalls the cluster.
    pub(super) fn follow_topics(&mut self, moment: Moment, happening: &Happening) {
        match happening {
            Happening::Began { topics, .. } | Happening::TopicsNoticed { topics } => {
                for (topic, &count) in topics.iter().filter(|it| *it.1 > 0) {
                    let known = self.counts.entry(topic.clone()).or_insert(count);
                    if self.growths.iter().all(|it| it.1 != *topic) {
                        *known = count.max(*known);
                    }
                }
            }
            Happening::TopicGrew { topic, partitions } if self.counts.contains_key(topic) => {
                self.growths.push((moment, topic.clone(), *partitions));
            }
            Happening::TopicGrew { topic, partitions }
            | Happening::TopicCreated { topic, partitions } => {
                self.counts.entry(topic.clone()).or_insert(*partitions);
                self.assume(format!("{topic} has its {partitions} partitions from the start."));
            }
            Happening::TopicDeleted { topic } => {
                self.assume(format!("{topic} is not deleted, which a scenario cannot do."));
            }
            _ => {}
        }
    }

    /// A simulation's trace says outright what was done to each consumer.
    pub(super) fn follow_played(&mut self, moment: Moment, step: &Step, name: &str) {
        let (client, Some(happening)) = (step.client(), step.happening()) else { return };
        let deed = match happening {
            Happening::Started { library, topics, settings } => {
                // A process that failed has ended without being told to.
                self.befall(client, moment, Deed::Stop);
                return self.lives.push(Life {
                    name: name.to_owned(),
                    client,
                    start: Some(moment),
                    library: library.clone(),
                    topics: Some(topics.clone()),
                    settings: settings.clone(),
                    ..Life::default()
                });
            }
            Happening::AskedToStop => Deed::Stop,
            Happening::Killed => Deed::Kill,
            Happening::Stalled { until_ms } => Deed::Stall { until_ms: Some(*until_ms as Ms) },
            Happening::CutOff { until_ms } => Deed::Disconnect { until_ms: *until_ms as Ms },
            Happening::Subscribed { topics } => Deed::Subscribe(topics.clone()),
            _ => return,
        };
        self.befall(client, moment, deed);
    }

    fn befall(&mut self, client: Option<ClientId>, moment: Moment, deed: Deed) {
        let life = self.lives.iter_mut().rfind(|it| it.client == client);
        if let Some(life) = life.filter(|it| !it.has_ended()) {
            life.deeds.push((moment, deed));
        }
    }
}
