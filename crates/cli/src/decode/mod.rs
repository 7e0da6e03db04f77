//! `groupscope decode`

mod table;

use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use groupscope_explain as explain;
use groupscope_import::{self as import, Form, MAX_PASTE_BYTES, Paste, Reading, capture};
use groupscope_report::decode::{Document, parse_reading, unit};
use groupscope_wire::{DecodeError, Flaw};

use crate::failure::Failure;
use crate::input::{Input, Source};
use crate::output;

const CHUNK_BYTES: usize = 1 << 20;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Bytes in any common form, raw frames, or a pcap or pcapng file; `-` is standard input
    file: PathBuf,
    /// Read only bytes that are written this way [default: worked out from the text]
    #[arg(long, value_name = "FORM", value_parser = form_parser())]
    form: Option<Form>,
    /// Read everything as `request`, `subscription`, `assignment`, `user-data`, or a reply such
    /// as `JoinGroup:5`
    #[arg(long = "as", value_name = "READING", value_parser = parse_reading)]
    reading: Option<Reading>,
    /// Say what each field is for
    #[arg(long)]
    explain: bool,
    /// Print JSON and nothing else
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(arguments: &Arguments) -> Result<(), Failure> {
    let mut source = Source::open(&arguments.file)?;
    let paste = read(&mut source, arguments)?;
    output::print(|out| match arguments.json {
        true => output::write_json(out, &Document::new(&paste, arguments.explain)),
        false => table::write(out, &paste, arguments.explain),
    })?;
    match first_fault(&paste) {
        None => Ok(()),
        Some((number, fault)) => {
            Err(Failure::new(format!("{}: frame {number}, {fault}", source.name)))
        }
    }
}

fn read(
    source: &mut Source,
    &Arguments { form, reading, .. }: &Arguments,
) -> Result<Paste, Failure> {
    let mut bytes = Vec::new();
    source.read(CHUNK_BYTES, &mut bytes)?;
    if capture::is_capture(&bytes) {
        if form.is_some() || reading.is_some() {
            return Err(Failure::of_usage("--form and --as do not apply to a capture"));
        }
        let mut reader =
            capture::Reader::new(source.total_bytes).map_err(|it| source.refusal(it))?;
        while !bytes.is_empty() {
            reader.feed(&bytes).map_err(|error| source.refusal(error))?;
            bytes.clear();
            source.read(CHUNK_BYTES, &mut bytes)?;
        }
        return reader.finish().map_err(|error| source.refusal(error));
    }
    if bytes.len() == CHUNK_BYTES {
        source.read_rest(MAX_PASTE_BYTES, &mut bytes)?;
    }
    if form.is_none() && import::is_raw(&bytes) {
        return import::read_raw(&bytes, reading).map_err(|error| source.refusal(error));
    }
    let input = Input::new(source, &bytes)?;
    if form.is_none() && reading.is_none() && !import::holds_bytes(&input.text) {
        refuse_log_or_table(&input)?;
    }
    import::read_paste_as(&input.text, form, reading).map_err(|error| input.refusal(error))
}

/// A line of a log can pass for hex, so this is asked before any is read.
fn refuse_log_or_table(input: &Input) -> Result<(), Failure> {
    let read = explain::Input::from_text(&input.name, &input.text, explain::Options::default());
    match read.ok().filter(|read| read.paste().is_none()) {
        None => Ok(()),
        Some(read) => {
            let cause = format!("{} holds no Kafka bytes ({})", input.name, read.describe());
            Err(Failure::new(cause).with_help(Some("give it to `groupscope explain`")))
        }
    }
}

/// The number of the first faulty frame, and the last thing wrong in it, which names the field.
fn first_fault(paste: &Paste) -> Option<(usize, DecodeError)> {
    (1..).zip(&paste.frames).find_map(|(number, frame)| {
        Some((number, frame.inspect().problems.into_iter().rfind(is_fault)?))
    })
}

/// A capture holds other traffic too, and that is not bad input.
fn is_fault(problem: &DecodeError) -> bool {
    !matches!(problem.flaw, Flaw::UnsupportedApi(api) if api.name().is_some())
}

pub(crate) fn form_parser() -> impl TypedValueParser<Value = Form> {
    let names = Form::all().map(|form| PossibleValue::new(form.name()).help(form.description()));
    PossibleValuesParser::new(names).try_map(|name| Form::named(&name).ok_or("no such form"))
}
