mod bounds;
mod clients;
mod operators;
mod replay;
mod server;
mod simulated;
mod updates;
