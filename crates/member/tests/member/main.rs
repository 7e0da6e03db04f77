//! A member against a scripted broker, and against recordings of the real clients.

mod embedded;
mod java;
mod java_errors;
mod librdkafka;
mod network;
mod offsets;
mod presets;
mod recordings;
mod rig;
mod settings;
