//! The scenario, the capture and the trace that an explanation can leave behind.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use groupscope_explain::{Error, Incident};
use groupscope_trace::GroupId;

use super::Arguments;
use super::read::refusal;
use crate::failure::Failure;
use crate::output::Text;

fn outputs(arguments: &Arguments) -> impl Iterator<Item = (&'static str, &Path)> + Clone {
    let Arguments { rehearse, pcapng, trace, .. } = arguments;
    let all = [("--rehearse", rehearse), ("--pcapng", pcapng), ("--trace", trace)];
    all.into_iter().filter_map(|(flag, path)| Some((flag, path.as_deref()?)))
}

fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Refuses what would lose a file or mix two outputs, and says whether one takes standard output.
pub(super) fn check(arguments: &Arguments) -> Result<bool, Failure> {
    if arguments.files.iter().filter(|path| is_dash(path)).count() > 1 {
        return Err(Failure::of_usage("standard input can be read only once"));
    }
    let is_same = |a: &Path, b: &Path| {
        a == b || a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
    };
    for (index, (flag, path)) in outputs(arguments).enumerate() {
        let earlier = outputs(arguments).take(index).find(|it| is_same(it.1, path));
        let clash = match earlier {
            Some((other, _)) => format!("{other} and {flag} would write to the same place"),
            None if !is_dash(path) && arguments.files.iter().any(|it| is_same(it, path)) => {
                format!("{flag} would overwrite an input")
            }
            None if is_dash(path) && (arguments.json || arguments.steps) => {
                format!("{flag} - takes the place of the report, which --json and --steps ask for")
            }
            None if is_dash(path) && flag == "--pcapng" && io::stdout().is_terminal() => {
                "--pcapng - would write binary data to the terminal".to_owned()
            }
            None => continue,
        };
        return Err(Failure::of_usage(clash));
    }
    Ok(outputs(arguments).any(|(_, path)| is_dash(path)))
}

/// Writes nothing unless all can be made.
pub(super) fn write(
    arguments: &Arguments,
    incident: &Incident,
    group: GroupId,
) -> Result<(), Failure> {
    let make = |flag: &str| -> Result<Vec<u8>, Error> {
        Ok(match flag {
            "--rehearse" => groupscope_explain::rehearse(incident, group)?.scenario.into_bytes(),
            "--trace" => incident.only(group).trace_file()?.into_bytes(),
            _ => groupscope_explain::pcapng(&incident.only(group).trace, incident.began_unix_ms)?,
        })
    };
    let made = outputs(arguments).map(|(flag, path)| Ok((flag, path, make(flag)?)));
    for (flag, path, bytes) in made.collect::<Result<Vec<_>, Error>>().map_err(refusal)? {
        let outcome = match is_dash(path) {
            true if io::stdout().is_terminal() => String::from_utf8_lossy(&bytes)
                .lines()
                .try_for_each(|line| writeln!(io::stdout(), "{}", Text::plain(line))),
            true => io::stdout().write_all(&bytes).and_then(|()| io::stdout().flush()),
            false => std::fs::write(path, bytes),
        };
        if let Some(cause) = outcome.err().filter(|it| it.kind() != io::ErrorKind::BrokenPipe) {
            let name = if arguments.anonymise {
                format!("the {flag} file")
            } else {
                path.display().to_string()
            };
            return Err(Failure::new(format!("cannot write {name}: {cause}")));
        }
    }
    Ok(())
}
