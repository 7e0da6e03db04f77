//! The range and roundrobin that we call a client's own, against that client's.

use std::collections::{BTreeMap, BTreeSet};

use groupscope_assign::{Assignment, Assignor, Layout, LayoutMember};
use groupscope_fidelity::is_left_out;
use groupscope_member::Client;

use crate::real::Host;
use crate::timeline::Entry;

const LAYOUTS: u64 = 300;
/// As text, `t-1-0` falls between `t-1` and `t-10`.
const TOPICS: [&str; 4] = ["t", "t-1", "t.b", "u"];

type Shares = BTreeMap<String, BTreeSet<String>>;

#[test]
fn leaders_deal_as_their_clients_do() {
    if is_left_out() {
        return;
    }
    // With whether Java's algorithm would have been wrong.
    let cases = [
        (Client::KafkaJs, Assignor::RoundRobin, true),
        (Client::Sarama, Assignor::Range, true),
        (Client::Sarama, Assignor::RoundRobin, true),
        (Client::FranzGo, Assignor::Range, false),
        (Client::FranzGo, Assignor::RoundRobin, false),
    ];
    for (client, assignor, is_unlike_java) in cases {
        let mut unlike_java = 0;
        for layout in (0..LAYOUTS).map(layout) {
            let real = real_shares(client, assignor, &layout);
            let ours = shares(client.assign(assignor, &layout));
            assert_eq!(ours, real, "{client:?} {assignor} {layout:?}");
            unlike_java += usize::from(shares(assignor.assign(&layout)) != real);
        }
        println!(
            "{} {assignor}: {unlike_java} of {LAYOUTS} layouts differ from Java's",
            client.name()
        );
        assert_eq!(unlike_java > 0, is_unlike_java, "{client:?} {assignor}");
    }
}

fn layout(seed: u64) -> Layout {
    let mut state = seed;
    let mut pick = |bound: u64| {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) % bound
    };
    let mut members = Vec::new();
    for place in 0..1 + pick(6) {
        let wanted = 1 + pick(15);
        let topics = TOPICS.iter().enumerate().filter(|(bit, _)| wanted >> bit & 1 == 1);
        let topics: Vec<_> = topics.map(|(_, &name)| name.to_owned()).collect();
        let mut member = LayoutMember::new(format!("m{}-{place}", pick(20)), topics);
        member.instance_id = (pick(3) == 0).then(|| format!("i{}-{place}", pick(20)));
        members.push(member);
    }
    let counts =
        members.iter().flat_map(|it| &it.topics).map(|it| (it.clone(), 1 + pick(14) as i32));
    Layout::new(counts.collect(), members)
}

fn real_shares(client: Client, assignor: Assignor, layout: &Layout) -> Shares {
    let counts: Vec<_> =
        layout.topics.iter().map(|(topic, count)| format!("{topic}={count}")).collect();
    let mut words = vec![assignor.to_string(), counts.join(",")];
    words.extend(layout.members.iter().map(|it| {
        format!(
            "{}/{}/{}",
            it.id,
            it.instance_id.as_deref().unwrap_or_default(),
            it.topics.join(",")
        )
    }));
    let answer = Host::of(client).ask("deal", &words.join(" "));
    let dealt = answer.into_iter().filter_map(|entry| match entry {
        Entry::Share { member, partitions } if !partitions.is_empty() => Some((member, partitions)),
        _ => None,
    });
    dealt.collect()
}

fn shares(assignment: Assignment) -> Shares {
    let mut shares = Shares::new();
    for (member, partitions) in &assignment {
        for (topic, numbers) in partitions {
            for number in numbers {
                shares.entry(member.clone()).or_default().insert(format!("{topic}:{number}"));
            }
        }
    }
    shares
}
