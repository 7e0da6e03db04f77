//! The same comparison under KIP-848, for the three clients that have it.

mod known;
mod refusals;
mod sequence;
mod settings;
mod stories;

use groupscope_fidelity::{Kind, is_left_out, pick_named, side_by_side};
use groupscope_member::{Client, MemberConfig};
use groupscope_wire::{ApiKey, Response};

use crate::AT_ONCE;
use crate::scene::{Actor, FAITHFUL, Halt, Scene, Setup};
use crate::transcript::Transcript;
pub(crate) use sequence::{append, is_at_rest};

const HEARTBEAT: ApiKey = ApiKey::CONSUMER_GROUP_HEARTBEAT;
/// Short for the stories' sake, but librdkafka gives up on a heartbeat that takes this long.
const INTERVAL_MS: i32 = 1_000;

type Play = Box<dyn Fn(&mut Scene, Actor) -> Result<(), Halt> + Sync>;

struct Case {
    name: String,
    client: Client,
    play: Play,
    /// What the real client's transcript must mention.
    shows: Vec<&'static str>,
    is_quick: bool,
}

fn clients() -> impl Iterator<Item = Client> {
    Client::ALL.iter().copied().filter(|it| it.has_kip848())
}

#[test]
fn simulated_members_speak_kip_848_as_real_clients_do() {
    let all = clients().flat_map(|it| stories::cases(it).chain(refusals::cases(it))).collect();
    let cases = pick_named(Kind::Member848, all, |it: &Case| it.name.clone(), |it| it.is_quick);
    let plays: Vec<_> = cases.iter().flat_map(|it| [(it, Actor::Real), (it, FAITHFUL)]).collect();
    let transcripts = side_by_side(2 * AT_ONCE, &plays, |_, &(case, actor)| case.run(actor));
    let lines: usize = transcripts.iter().step_by(2).map(|it| it.lines.len()).sum();
    let mut surprises = Vec::new();
    for (case, pair) in cases.iter().zip(crate::in_pairs(transcripts)) {
        let name = &case.name;
        let are_alike = |real: &_, simulated: &_| case.judge(real, simulated).is_ok();
        let [real, simulated] =
            &crate::replayed_if_different(name, pair, are_alike, |it| case.run(it));
        if let Err(why) = case.judge(real, simulated) {
            println!("{name}\n  real\n{real}  simulated\n{simulated}");
            surprises.push(format!("{name}: {why}"));
        }
    }
    let known = cases.iter().filter(|it| known::of(&it.name).is_some()).count();
    println!("{} KIP-848 cases of {lines} lines, {known} with a listed difference", cases.len());
    assert!(surprises.is_empty(), "{}", surprises.join("\n"));
}

#[test]
fn a_wrong_kip_848_version_field_or_sequence_is_noticed() {
    if is_left_out() {
        return;
    }
    type Mistake = (fn(&mut MemberConfig), &'static str);
    let mistakes: [Mistake; 3] = [
        (|it| it.pin_version(ApiKey::OFFSET_FETCH, 9).unwrap(), "simulated has OffsetFetch v9"),
        (|it| it.set("client.rack", "east").unwrap(), "[rack_id = \"east\"]"),
        (|it| it.set("enable.auto.commit", "false").unwrap(), "real has OffsetCommit v10"),
    ];
    let case = stories::cases(Client::Java).next().unwrap();
    let wrong = mistakes.map(|(change, _)| Actor::Simulated(change, |_| {}));
    let actors: Vec<_> = [Actor::Real].into_iter().chain(wrong).collect();
    let transcripts = side_by_side(AT_ONCE, &actors, |_, &actor| case.run(actor));
    for (wrong, (_, expected)) in transcripts[1..].iter().zip(mistakes) {
        let found = transcripts[0].difference(wrong).unwrap_or_default();
        assert!(found.contains(expected), "{expected:?} is not in {found:?}");
    }
}

impl Case {
    fn run(&self, actor: Actor) -> Transcript {
        let setup = Setup { is_consumer: true, ..Setup::plain(self.client) };
        Scene::play(setup, actor, |scene, actor| {
            scene.proxy.edit_replies(|reply| set_interval(reply, INTERVAL_MS));
            (self.play)(scene, actor)
        })
    }

    fn judge(&self, real: &Transcript, simulated: &Transcript) -> Result<(), String> {
        for (side, transcript) in [("real", real), ("simulated", simulated)] {
            if let Some(what) = transcript.stuck {
                return Err(format!("{side} waited in vain for {what}"));
            }
        }
        if let Some(missing) = self.shows.iter().find(|it| !real.mentions(it)) {
            return Err(format!("real has no {missing}"));
        }
        match (known::of(&self.name), real.difference(simulated)) {
            (None, None) => Ok(()),
            (Some(known), _) if known.is_all_between(real, simulated) => Ok(()),
            (Some(_), None) => Err("the listed difference is gone".into()),
            (_, Some(found)) => Err(format!("{found}\n  in all: {:?}", real.detours(simulated))),
        }
    }
}

fn set_interval(reply: &mut Response, interval_ms: i32) {
    if let Response::ConsumerGroupHeartbeat(reply) = reply
        && reply.heartbeat_interval_ms > 0
    {
        reply.heartbeat_interval_ms = interval_ms;
    }
}
