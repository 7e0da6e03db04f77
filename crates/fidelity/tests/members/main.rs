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
    pair: &[Transcript],
    are_alike: impl Fn(&Transcript, &Transcript) -> bool,
    play: impl Fn(Actor) -> Transcript,
) -> Option<[Transcript; 2]> {
    (!are_alike(&pair[0], &pair[1])).then(|| {
        println!("{name}: the members differed, and each plays once more, alone");
        [Actor::Real, FAITHFUL].map(play)
    })
}
