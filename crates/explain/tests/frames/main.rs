//! Frames alone, held against the simulator and against Apache Kafka's own log.

mod compare;
mod damaged;
mod recorded;
mod simulated;
mod stories;
mod strip;

fn is_full() -> bool {
    std::env::var_os("GROUPSCOPE_FULL").is_some()
}
