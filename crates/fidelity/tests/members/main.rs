//! Simulated members against the clients that they imitate. Each plays the same story against
//! Apache Kafka, behind a proxy that writes down what it sends.

mod consumer;
mod dealing;
mod defaults;
mod known;
mod normalise;
mod offsets;
mod outsider;
mod progress;
mod proxy;
mod reactions;
mod real;
mod scene;
mod simulated;
mod stories;
mod timeline;
mod transcript;

use scene::{Actor, FAITHFUL};
use transcript::Transcript;

/// Stories mostly wait, so more of them run at once than there are cores.
const AT_ONCE: usize = 12;

/// Both members' timers race on a loaded machine, where a true difference shows in every play.
fn replayed_if_different(
    name: &str,
    [real, simulated]: [Transcript; 2],
    are_alike: impl Fn(&Transcript, &Transcript) -> bool,
    play: impl Fn(Actor) -> Transcript,
) -> [Transcript; 2] {
    if are_alike(&real, &simulated) {
        return [real, simulated];
    }
    println!("{name}: the members differed, and each plays once more, alone");
    [Actor::Real, FAITHFUL].map(play)
}

/// `transcripts` has each case's real member, and then its simulated one.
fn in_pairs(transcripts: Vec<Transcript>) -> impl Iterator<Item = [Transcript; 2]> {
    let mut rest = transcripts.into_iter();
    std::iter::from_fn(move || Some([rest.next()?, rest.next()?]))
}
