//! The `groupscope` command.

mod assign;
mod compare;
mod decode;
mod diagram;
mod explain;
mod failure;
mod input;
mod lesson;
mod output;
mod pcapng;
mod run;
mod scenario;
mod schemes;
mod serve;
mod site;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// The simulator spends a third of its time in glibc's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// See, rehearse and debug Kafka consumer groups.
#[derive(Parser)]
#[command(name = "groupscope", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Serve Kafka to real clients, and the page that shows their groups
    Serve(serve::Arguments),
    /// Simulate a scenario, and print the exchange and a summary
    Run(run::Arguments),
    /// Play a scenario under each strategy, with and without static membership
    Compare(compare::Arguments),
    /// Print the JSON Schema of scenarios
    Schema,
    /// Assign a layout's partitions, with one assignor or all side by side
    Assign(assign::Arguments),
    /// Label every byte of Kafka frames from a paste or a capture
    Decode(decode::Arguments),
    /// Say why a real group rebalanced, from captures, logs, tables or bytes
    Explain(explain::Arguments),
    /// Draw a scenario's messages as an SVG or Mermaid sequence diagram
    Diagram(diagram::Arguments),
    /// Check each figure, claim and answer of lessons against the simulator
    Lesson(lesson::Arguments),
    /// Write the page, its lessons and the widget's script to a directory
    Site(site::Arguments),
}

fn main() -> ExitCode {
    let outcome = match Arguments::parse().command {
        Command::Serve(arguments) => serve::run(&arguments),
        Command::Run(arguments) => run::run(&arguments),
        Command::Compare(arguments) => compare::run(&arguments),
        Command::Schema => scenario::print_schema(),
        Command::Assign(arguments) => assign::run(&arguments),
        Command::Decode(arguments) => decode::run(&arguments),
        Command::Explain(arguments) => explain::run(&arguments),
        Command::Diagram(arguments) => diagram::run(&arguments),
        Command::Lesson(arguments) => lesson::run(&arguments),
        Command::Site(arguments) => site::run(&arguments),
    };
    outcome.map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}
