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

/// Stories mostly wait, so more of them run at once than there are cores.
const AT_ONCE: usize = 12;

/// A real client's timers race on a loaded machine, where a true difference shows in every play.
fn replayed_if_different(
    name: &str,
    real: &transcript::Transcript,
    is_alike: impl Fn(&transcript::Transcript) -> bool,
    play: impl Fn() -> transcript::Transcript,
) -> Option<transcript::Transcript> {
    (!is_alike(real)).then(|| {
        println!("{name}: the real client differed, and plays once more, alone");
        play()
    })
}
