//! Each process's settings, as far as they are shown and the simulated client takes them.

use groupscope_member::{Client, MemberConfig};
use groupscope_sorted::{SortedMap, SortedSet};
use groupscope_trace::words;

use super::story::{Life, Ms, Settings, Story};

pub(super) const MAX_POLL: &str = "max.poll.interval.ms";
pub(super) const SESSION: &str = "session.timeout.ms";
pub(super) const HEARTBEAT: &str = "heartbeat.interval.ms";
pub(super) const KIP848_SESSION: &str = "group.consumer.session.timeout.ms";
pub(super) const KIP848_HEARTBEAT: &str = "group.consumer.heartbeat.interval.ms";
const PROTOCOL: &str = "group.protocol";
const STRATEGY: &str = "partition.assignment.strategy";
const REMOTE_ASSIGNOR: &str = "group.remote.assignor";
const ASSIGNORS: [&str; 4] = ["range", "roundrobin", "sticky", "cooperative-sticky"];
/// How soon a classic consumer is made to notice new partitions.
const REFRESH_MS: &str = "2000";

/// Words in a software name, in a default client id, or in the name of an assignor.
const SIGNS: [(&str, Client); 8] = [
    ("rdkafka", Client::Librdkafka),
    ("confluent-kafka", Client::Librdkafka),
    ("kafkajs", Client::KafkaJs),
    ("roundrobinassigner", Client::KafkaJs),
    ("sarama", Client::Sarama),
    ("franz", Client::FranzGo),
    ("kgo", Client::FranzGo),
    ("apache-kafka-java", Client::Java),
];

/// For each thing that had to be assumed, of whom.
#[derive(Default)]
pub(super) struct Guesses(SortedMap<String, SortedSet<String>>);

impl Guesses {
    /// `WHO` in the sentence stands for the consumers.
    pub(super) fn add(&mut self, sentence: impl Into<String>, life: &Life) {
        self.0.entry(sentence.into()).or_default().insert(life.name.clone());
    }

    pub(super) fn tell(self, story: &mut Story) {
        let all = story.lives.iter().map(|it| &it.name).collect::<SortedSet<_>>().len();
        for (sentence, names) in self.0 {
            let who = match names.len() {
                count if count == all && all > 1 => "every consumer".to_owned(),
                _ => words::list(&names.iter().collect::<Vec<_>>()),
            };
            story.assume(sentence.replacen("WHO", &who, 1));
        }
    }
}

pub(super) fn client(life: &Life) -> Client {
    Client::from_name(&life.library).unwrap_or(Client::Java)
}

/// The value in force, which may be the client's default.
pub(super) fn time_ms(life: &Life, key: &str) -> Option<Ms> {
    let default = || MemberConfig::new(client(life), "g", "c", Vec::new()).get(key);
    life.settings.get(key).cloned().or_else(default)?.parse().ok().filter(|ms| *ms > 0)
}

/// Settles the library, the protocol and the assignors.
pub(super) fn choose(life: &mut Life, is_cooperative: bool, guesses: &mut Guesses) {
    let setting = |key: &str| life.settings.get(key).map_or("", String::as_str);
    let find = |text: &str| {
        let text = text.to_ascii_lowercase();
        SIGNS.iter().find(|it| text.contains(it.0)).map(|it| it.1)
    };
    let named =
        Client::from_name(&life.library.to_ascii_lowercase()).or_else(|| find(&life.library));
    let assignor = life.assignor.as_deref().unwrap_or_default();
    let hinted = || [setting(STRATEGY), assignor, setting("client.id")].into_iter().find_map(find);
    let mut client = named.or_else(hinted).unwrap_or(Client::Java);
    if life.speaks_kip848() && matches!(client, Client::KafkaJs | Client::Sarama) {
        client = Client::Java;
    }
    if named != Some(client) {
        let why = match life.library.as_str() {
            "" => "The library is not shown".to_owned(),
            library => format!("{library} is not simulated"),
        };
        guesses.add(format!("{why}, so {} stands in for WHO.", client.name()), life);
    }
    let told = setting(STRATEGY).to_owned();
    let assignor = assignor.to_owned();
    client.name().clone_into(&mut life.library);
    if life.speaks_kip848() {
        if client != Client::FranzGo || !told.is_empty() {
            life.settings.retain(|key, _| ![SESSION, HEARTBEAT, STRATEGY].contains(&&**key));
        }
        if assignor == "range" {
            life.settings.entry(REMOTE_ASSIGNOR.to_owned()).or_insert(assignor);
        } else if assignor != "uniform" && !life.settings.contains_key(REMOTE_ASSIGNOR) {
            guesses.add("The broker's assignor is taken to be uniform for WHO.", life);
        }
        return;
    }
    life.settings.remove(REMOTE_ASSIGNOR);
    let shown = if told.is_empty() { &assignor } else { &told };
    let nearest = |name: &str| match name {
        "RoundRobinAssigner" => Some("roundrobin"),
        _ if name == "stream" || name.contains("cooperative") => Some("cooperative-sticky"),
        _ => ASSIGNORS.into_iter().find(|it| *it == name),
    };
    let mut strategy: Vec<&str> = shown.split(',').filter_map(|it| nearest(it.trim())).collect();
    strategy.dedup();
    if strategy.is_empty() && is_cooperative {
        strategy.push("cooperative-sticky");
    }
    let strategy = strategy.join(",");
    let chosen = if strategy.is_empty() { "the client's default" } else { &strategy };
    if shown.is_empty() {
        guesses
            .add(format!("The assignor is not shown for WHO, and is taken to be {chosen}."), life);
    } else if *shown != strategy && shown != "RoundRobinAssigner" {
        guesses
            .add(format!("For WHO, {chosen} stands in for {shown}, which is not simulated."), life);
    }
    life.settings.remove(STRATEGY);
    life.settings.extend(Some((STRATEGY.to_owned(), strategy)).filter(|it| !it.1.is_empty()));
}

/// A capture shows when the group noticed new partitions, and not when they came.
pub(super) fn hasten_refresh(life: &mut Life) {
    let key = match client(life) {
        Client::Librdkafka => "topic.metadata.refresh.interval.ms",
        _ => "metadata.max.age.ms",
    };
    life.settings.insert(key.to_owned(), REFRESH_MS.to_owned());
}

/// Keeps the settings that the simulated client accepts together, and that are not its defaults.
pub(super) fn admit(life: &mut Life, guesses: &mut Guesses) {
    let blank = MemberConfig::new(client(life), "g", &life.name, Vec::new());
    let is_plain = |value: &str| {
        !value.contains(char::is_control) && value.trim() == value && !value.is_empty()
    };
    life.settings.retain(|key, value| MemberConfig::KEYS.contains(&&**key) && is_plain(value));
    let is_kip848 = life.speaks_kip848();
    if let Some(session_ms) = time_ms(life, SESSION).filter(|_| !is_kip848)
        && time_ms(life, HEARTBEAT).is_some_and(|ms| ms >= session_ms)
    {
        life.settings.insert(HEARTBEAT.to_owned(), (session_ms / 3).max(1).to_string());
    }
    life.settings.retain(|key, value| blank.get(key).as_ref() != Some(value));
    loop {
        let mut config = blank.clone();
        let set = life.settings.iter().try_for_each(|(key, value)| config.set(key, value));
        let Err(error) = set.and_then(|()| config.validate()) else { return };
        let message = error.to_string();
        let keys = || life.settings.keys();
        let blamed = keys()
            .find(|key| *key == error.key())
            .or_else(|| keys().find(|key| message.contains(&**key)));
        let Some(key) =
            blamed.or_else(|| keys().find(|key| *key != PROTOCOL)).or(keys().next()).cloned()
        else {
            return;
        };
        guesses.add(
            format!("{key} is left out for WHO, since the simulated client refuses it."),
            life,
        );
        life.settings.remove(&key);
    }
}

/// Widens the broker's bounds to take the timeouts in.
pub(super) fn bound(broker: &mut Settings, lives: &[Life]) {
    let number =
        |broker: &Settings, key: &str| broker.get(key).and_then(|it| it.parse::<Ms>().ok());
    let session_ms = number(broker, KIP848_SESSION).unwrap_or(45_000);
    if number(broker, KIP848_HEARTBEAT).unwrap_or(5000) >= session_ms {
        broker.insert(KIP848_HEARTBEAT.to_owned(), (session_ms / 3).max(1).to_string());
    }
    let sessions =
        || lives.iter().filter(|it| !it.speaks_kip848()).filter_map(|it| time_ms(it, SESSION));
    let beat_ms = number(broker, KIP848_HEARTBEAT);
    let ranges = [
        ("group", SESSION, sessions().min(), sessions().max(), 6000, 1_800_000),
        ("group.consumer", SESSION, Some(session_ms), Some(session_ms), 45_000, 60_000),
        ("group.consumer", HEARTBEAT, beat_ms, beat_ms, 5000, 15_000),
    ];
    for (family, key, least, most, floor, ceiling) in ranges {
        let low = least.filter(|ms| *ms < floor).map(|ms| ("min", ms));
        for (side, ms) in
            low.into_iter().chain(most.filter(|ms| *ms > ceiling).map(|ms| ("max", ms)))
        {
            broker.insert(format!("{family}.{side}.{key}"), ms.to_string());
        }
    }
    let defaults = [(KIP848_SESSION, "45000"), (KIP848_HEARTBEAT, "5000")];
    broker.retain(|key, value| !defaults.contains(&(&**key, &**value)));
}
