//! `groupscope explain`.

mod files;
mod layout;
mod read;
mod rows;
mod text;

use std::path::PathBuf;

use groupscope_explain::{Incident, Kind, Options};
use groupscope_import::Form;
use groupscope_report::decode;
use groupscope_trace::{GroupId, words};

use crate::failure::Failure;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Captures, logs, tables or bytes from one incident, or a saved trace; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The group to explain, in place of the one that rebalanced most
    #[arg(long, value_name = "NAME")]
    group: Option<String>,
    /// Read the input as `capture`, `bytes`, `text` or `trace`, or each frame as `decode --as` would
    #[arg(long = "as", value_name = "READING", value_parser = parse_reading)]
    reading: Option<Options>,
    /// How bytes are written, as for `decode --form`
    #[arg(long, value_name = "FORM", value_parser = parse_form)]
    form: Option<Form>,
    /// Print JSON and nothing else
    #[arg(long, conflicts_with = "steps")]
    json: bool,
    /// First print each step that matters, with what it means
    #[arg(long)]
    steps: bool,
    /// Replace group, topic, host, client and file names in every output
    #[arg(long, visible_alias = "anonymize")]
    anonymise: bool,
    /// Write a scenario that replays the group; `-` prints it in place of the report
    #[arg(long, value_name = "FILE")]
    rehearse: Option<PathBuf>,
    /// Write the group's frames as a capture that Wireshark opens
    #[arg(long, value_name = "FILE")]
    pcapng: Option<PathBuf>,
    /// Write the group's trace, which the page opens
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
}

pub(crate) fn run(arguments: &Arguments) -> Result<(), Failure> {
    let takes_stdout = files::check(arguments)?;
    let mut options = arguments.reading.unwrap_or_default();
    options.form = arguments.form;
    let mut incident = read::incident(&arguments.files, options, arguments.anonymise)?;
    let named = arguments.group.as_ref().map(|name| incident.group_named(name));
    if arguments.anonymise {
        incident = groupscope_explain::anonymise(&incident);
    }
    let group = match named {
        Some(found) => found.ok_or_else(|| no_such_group(&incident))?,
        None => incident.main_group().unwrap_or(GroupId(0)),
    };
    files::write(arguments, &incident, group)?;
    if takes_stdout {
        return Ok(());
    }
    let report = incident.report(group);
    output::print(|out| match arguments.json {
        true => output::write_json(out, &report),
        false => text::write(out, &report, arguments.steps),
    })
}

fn no_such_group(incident: &Incident) -> Failure {
    let help = match incident.trace.groups.as_slice() {
        [] => "it names no group at all".to_owned(),
        groups => format!("it has {}", words::list(groups)),
    };
    Failure::new("the input does not have the group that --group names").with_help(Some(help))
}

fn parse_reading(text: &str) -> Result<Options, String> {
    let mut options = Options::default();
    options.kind = Kind::named(&text.to_ascii_lowercase());
    if options.kind.is_none() {
        let reading = decode::parse_reading(text);
        let or_a_kind = |help| format!("{help}; or else capture, bytes, text or trace");
        options.reading = Some(reading.map_err(or_a_kind)?);
    }
    Ok(options)
}

fn parse_form(text: &str) -> Result<Form, String> {
    Form::named(text).ok_or_else(|| {
        format!("choose from {}", Form::all().map(|it| it.name()).collect::<Vec<_>>().join(", "))
    })
}
