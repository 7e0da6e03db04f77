mod bounds;
mod clients;
mod departures;
mod operators;
mod replay;
mod server;
mod simulated;
mod updates;
