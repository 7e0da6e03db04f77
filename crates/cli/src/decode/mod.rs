//! `groupscope decode`

mod json;
mod table;

use std::path::PathBuf;

use groupscope_import::{MAX_PASTE_BYTES, Paste, Reading};
use groupscope_wire::{ApiKey, DecodeError, Flaw};

use crate::failure::Failure;
use crate::input::Input;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Hex or the output of `tcpdump -X`; `-` is standard input
    file: PathBuf,
    /// Read everything as `request`, `subscription`, `assignment`, or a reply such as `JoinGroup:5`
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
    let input = Input::read(&arguments.file, MAX_PASTE_BYTES)?;
    let paste = groupscope_import::read_paste(&input.text, arguments.reading)
        .map_err(|error| input.refusal(error))?;
    let write = if arguments.json { json::write } else { table::write };
    output::print(|out| write(out, &paste, arguments.explain))?;
    match first_fault(&paste) {
        None => Ok(()),
        Some((number, fault)) => {
            Err(Failure::new(format!("{}: frame {number}, {fault}", input.name)))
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

pub(crate) fn parse_reading(text: &str) -> Result<Reading, String> {
    let lower = text.to_ascii_lowercase();
    let (name, version) = lower.split_once(':').unwrap_or((&lower, ""));
    match (name, version) {
        ("request", "") => return Ok(Reading::Request),
        ("subscription", "") => return Ok(Reading::Subscription),
        ("assignment", "") => return Ok(Reading::Assignment),
        _ => {}
    }
    let named = ApiKey::SUPPORTED.iter().find(|api| api.to_string().eq_ignore_ascii_case(name));
    let Some((api, versions)) = named.and_then(|&api| Some((api, api.versions()?))) else {
        let names: Vec<String> = ApiKey::SUPPORTED.iter().map(ApiKey::to_string).collect();
        return Err(format!(
            "choose request, subscription, assignment, or API:VERSION for a reply of {}",
            names.join(", ")
        ));
    };
    match version.trim_start_matches('v').parse() {
        Ok(version) if versions.contains(&version) => Ok(Reading::Response { api, version }),
        _ => Err(format!("write {api}:VERSION, with a version from 0 to {}", versions.end())),
    }
}
