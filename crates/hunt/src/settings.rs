//! The settings of a story's broker and consumers, as scenario text.

use fastrand::Rng;

use crate::Cast;
use crate::generate::{CONSUMERS, chance, pick};

/// What the consumers of one group choose from. The lists in a row never fail to agree.
const STRATEGIES: [&[&str]; 7] = [
    &["range"],
    &["roundrobin"],
    &["sticky"],
    &["range,roundrobin", "roundrobin,range"],
    &["cooperative-sticky"],
    &["cooperative-sticky"],
    &["cooperative-sticky", "cooperative-sticky,range"],
];
const JAVA_ONLY: [&str; 2] = ["sticky", "cooperative-sticky,range"];
/// Those that every client but KafkaJS has.
const COMMON_STRATEGIES: [&[&str]; 5] =
    [STRATEGIES[0], STRATEGIES[1], STRATEGIES[3], STRATEGIES[4], STRATEGIES[5]];

const VOTES: [&[&str]; 5] =
    [&["uniform"], &["uniform"], &["range"], &["range"], &["uniform", "range"]];

/// Short waits keep the runs short.
const JAVA: &str = r#"client = "java"
"metadata.max.age.ms" = 10000
"request.timeout.ms" = 8000"#;
const LIBRDKAFKA: &str = r#"client = "librdkafka"
"topic.metadata.refresh.interval.ms" = 10000
"socket.timeout.ms" = 8000
"reconnect.backoff.max.ms" = 1000"#;
const FRANZ_GO: &str = r#"client = "franz-go"
"metadata.max.age.ms" = 10000
"request.timeout.ms" = 8000"#;
/// Its JoinGroup has only the request timeout, which must outlast a join phase.
const SARAMA: &str = r#"client = "sarama"
"metadata.max.age.ms" = 10000
"request.timeout.ms" = 15000"#;
const KAFKAJS: &str = r#"client = "kafkajs"
"metadata.max.age.ms" = 10000
"request.timeout.ms" = 8000
"retry.backoff.max.ms" = 1000"#;

/// What the consumers of one story have in common.
pub(crate) struct House {
    cast: Cast,
    strategies: &'static [&'static str],
    static_percent: u8,
    /// The server assignors that its members may vote for.
    votes: &'static [&'static str],
    /// It shares a group with no other client, and its leader deals only its own topics.
    pub is_kafkajs: bool,
}

/// How one process may be started.
pub(crate) struct Setup {
    pub text: String,
    pub takes_pattern: bool,
}

impl House {
    pub(crate) fn new(random: &mut Rng, cast: Cast) -> Self {
        let rows = if cast == Cast::Classic { &STRATEGIES[..] } else { &COMMON_STRATEGIES };
        let (strategies, static_percent) = (pick(random, rows), pick(random, &[0, 40, 100]));
        let is_kafkajs = cast == Cast::AllClients && chance(random, 25);
        let votes = if cast == Cast::Classic { &[] } else { pick(random, &VOTES) };
        Self { cast, strategies, static_percent, votes, is_kafkajs }
    }

    /// The lines that `[broker]` needs for KIP-848.
    pub(crate) fn broker(&self, random: &mut Rng) -> String {
        if matches!(self.cast, Cast::Classic | Cast::AllClients) {
            return String::new();
        }
        let settings = [
            ("min.session.timeout.ms", 6000),
            ("session.timeout.ms", pick(random, &[6000, 7000, 10_000])),
            ("min.heartbeat.interval.ms", 1000),
            ("heartbeat.interval.ms", pick(random, &[1000, 1700, 3000])),
            ("assignment.interval.ms", pick(random, &[0, 1000, 1000])),
        ];
        let times = settings.map(|(key, ms)| format!("\"group.consumer.{key}\" = {ms}\n")).concat();
        let assignors = pick(random, &["uniform,range", "range,uniform"]);
        format!("{times}\"group.consumer.assignors\" = {assignors:?}\n")
    }

    /// One setup for each protocol that the consumer may start with.
    pub(crate) fn setups(&self, random: &mut Rng, name: &str) -> Vec<Setup> {
        if self.cast == Cast::Classic {
            return vec![Setup {
                text: self.java_or_librdkafka(random, name),
                takes_pattern: false,
            }];
        }
        let client = match self.cast {
            _ if self.is_kafkajs => KAFKAJS,
            Cast::AllClients => {
                pick(random, &[JAVA, LIBRDKAFKA, FRANZ_GO, FRANZ_GO, SARAMA, SARAMA])
            }
            _ => pick(random, &[JAVA, LIBRDKAFKA, FRANZ_GO]),
        };
        let session_ms = pick(random, &[6000, 7000, 10_000]);
        let least_poll_ms = if client == LIBRDKAFKA { session_ms } else { 0 };
        let poll_ms = pick(random, &[4000, 8000, 12_000]).max(least_poll_ms);
        let mut common = format!("{client}\n\"max.poll.interval.ms\" = {poll_ms}\n");
        if client != KAFKAJS && chance(random, self.static_percent) {
            let instance = if chance(random, 2) { CONSUMERS[0] } else { name };
            common += &format!("\"group.instance.id\" = {instance:?}\n");
        }
        common += &application(random, client);
        let strategy = if self.is_kafkajs { "roundrobin" } else { pick(random, self.strategies) };
        let classic = format!(
            "{common}\"group.protocol\" = \"classic\"\n\
             \"partition.assignment.strategy\" = {strategy:?}\n\
             \"session.timeout.ms\" = {session_ms}\n\"heartbeat.interval.ms\" = {}\n",
            random.u32(1000..3000)
        );
        let mut consumer = common + "\"group.protocol\" = \"consumer\"\n";
        // franz-go would vote for `uniform` unasked.
        if client == FRANZ_GO || chance(random, 40) {
            let assignor = pick(random, self.votes);
            consumer += &format!("\"group.remote.assignor\" = {assignor:?}\n");
        }
        let classic = Setup { text: classic, takes_pattern: false };
        let consumer = Setup { text: consumer, takes_pattern: true };
        match self.cast {
            Cast::Kip848 => vec![consumer],
            Cast::Mixed => vec![classic, consumer],
            _ => vec![classic],
        }
    }

    fn java_or_librdkafka(&self, random: &mut Rng, name: &str) -> String {
        let strategy = pick(random, self.strategies);
        let is_java = JAVA_ONLY.contains(&strategy) || random.bool();
        let session_ms = pick(random, &[6000, 7000, 10_000]);
        // Only Java may have less time to poll than to heartbeat.
        let poll_ms = pick(random, &[4000, 8000, 12_000]).max(if is_java { 0 } else { session_ms });
        let mut lines = vec![
            String::from(if is_java { JAVA } else { LIBRDKAFKA }),
            format!("\"partition.assignment.strategy\" = {strategy:?}"),
            format!("\"session.timeout.ms\" = {session_ms}"),
            format!("\"max.poll.interval.ms\" = {poll_ms}"),
        ];
        let is_static = chance(random, self.static_percent);
        if is_static {
            // Now and then two processes are deployed under one instance id.
            let instance = if chance(random, 5) { CONSUMERS[0] } else { name };
            lines.push(format!("\"group.instance.id\" = {instance:?}"));
        }
        let version = random.u8(if is_static { 5 } else { 0 }..=if is_java { 9 } else { 5 });
        let optional = [
            (40, format!("\"heartbeat.interval.ms\" = {}", random.u32(1000..2500))),
            (30, format!("\"auto.commit.interval.ms\" = {}", random.u32(1500..5000))),
            (5, "\"enable.auto.commit\" = false".to_owned()),
            (20, "\"auto.offset.reset\" = \"earliest\"".to_owned()),
            (40, format!("revoke_time = \"{}ms\"", random.u32(1..1500))),
            (20, format!("api_versions = {{ JoinGroup = {version} }}")),
        ];
        lines.extend(optional.into_iter().filter(|it| chance(random, it.0)).map(|it| it.1));
        lines.join("\n") + "\n"
    }
}

/// A slow application never catches up, and its batches take from 0.6 to 2 s.
fn application(random: &mut Rng, client: &str) -> String {
    let (record_ms, records) = (random.u32(2..=4), random.u32(300..=500));
    let slow = format!("process_time = \"{record_ms}ms\"\n\"max.poll.records\" = {records}\n");
    let commit = format!("commit = {:?}\n", pick(random, &["sync", "async", "before"]));
    let interval = format!("\"auto.commit.interval.ms\" = {}\n", random.u32(1500..5000));
    let is_slow = chance(random, 35);
    let optional = [
        (is_slow, slow),
        (is_slow && chance(random, 70), commit),
        (client != KAFKAJS && chance(random, 40), interval),
        (chance(random, 20), "\"auto.offset.reset\" = \"earliest\"\n".to_owned()),
        (chance(random, 40), format!("revoke_time = \"{}ms\"\n", random.u32(1..1500))),
    ];
    optional.into_iter().filter(|it| it.0).map(|it| it.1).collect()
}
