//! The files into an incident, with progress for a large one.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use groupscope_explain::{Error, Explainer, Incident, Input, Intake, Options};
use groupscope_import::Position;

use crate::failure::Failure;
use crate::output::Text;

const CHUNK_BYTES: usize = 1 << 20;
/// Less than this is read before anyone could see its progress.
const QUIET_BYTES: u64 = 8 << 20;
const FRAMES_PER_SLICE: usize = 20_000;

/// With `is_private`, no name or line of a file reaches a message.
pub(super) fn incident(
    paths: &[PathBuf],
    options: Options,
    is_private: bool,
) -> Result<Incident, Failure> {
    let mut progress = Progress { is_wanted: io::stderr().is_terminal(), is_shown: false };
    let (mut inputs, mut unread) = (Vec::new(), Vec::new());
    for (number, path) in (1..).zip(paths) {
        let name = match path.as_os_str() == "-" {
            _ if is_private => format!("input-{number}"),
            true => "<stdin>".to_owned(),
            false => path.display().to_string(),
        };
        let outcome = read(path, &name, options, &mut progress);
        let mut outcome =
            outcome.map_err(|cause| Failure::new(format!("cannot read {name}: {cause}")))?;
        if let (true, Err(error)) = (is_private, &mut outcome) {
            error.cause = "it cannot be explained".to_owned();
            error.help = Some("the reason may quote it, so run without --anonymise".to_owned());
        }
        match outcome {
            Ok(input) => inputs.push(input),
            Err(error) if error.is_off_topic => unread.push(error),
            Err(error) => return Err(refusal(error)),
        }
    }
    // One quiet log among many is no reason to refuse the rest.
    if inputs.is_empty() {
        return Err(refusal(unread.swap_remove(0)));
    }
    let mut explainer = Explainer::new(&inputs).map_err(refusal)?;
    while !explainer.advance(FRAMES_PER_SLICE) {
        let (done, total) = explainer.progress();
        progress.show(&format!("following frames: {done} of {total}"));
    }
    let mut incident = explainer.finish();
    for Error { input, cause, .. } in unread {
        incident.notes.push(format!("{} was left out: {cause}.", input.unwrap_or_default()));
    }
    Ok(incident)
}

fn read(
    path: &Path,
    name: &str,
    options: Options,
    progress: &mut Progress,
) -> io::Result<Result<Input, Error>> {
    let (mut source, total_bytes): (Box<dyn Read>, _) = if path.as_os_str() == "-" {
        (Box::new(io::stdin()), None)
    } else {
        let file = File::open(path)?;
        let size = Some(file.metadata()?).filter(|it| it.is_file()).map(|it| it.len());
        (Box::new(file), size)
    };
    let mut intake = match Intake::new(name, total_bytes, options) {
        Ok(intake) => intake,
        Err(error) => return Ok(Err(error)),
    };
    let (mut chunk, mut done) = (vec![0; CHUNK_BYTES], 0u64);
    loop {
        let length = match source.read(&mut chunk) {
            Ok(0) => return Ok(intake.finish()),
            Err(cause) if cause.kind() == ErrorKind::Interrupted => continue,
            outcome => outcome?,
        };
        if let Err(error) = intake.feed(&chunk[..length]) {
            return Ok(Err(error));
        }
        let before_mib = done >> 20;
        done += length as u64;
        if done >= QUIET_BYTES && done >> 20 > before_mib {
            let of = total_bytes.map(|total| format!(" of {}", total >> 20)).unwrap_or_default();
            progress.show(&format!("reading: {}{of} MiB", done >> 20));
        }
    }
}

pub(super) fn refusal(Error { input, position, cause, help, .. }: Error) -> Failure {
    let failure = match (input, position) {
        (Some(name), Some(Position { line, column })) => {
            Failure::new(cause).at(&name, "", line, column)
        }
        (Some(name), None) => Failure::new(format!("{name}: {cause}")),
        (None, _) => Failure::new(cause),
    };
    failure.with_help(help)
}

/// One line on standard error, which is rewritten and at last erased.
struct Progress {
    is_wanted: bool,
    is_shown: bool,
}

impl Progress {
    const WIDTH: usize = 48;

    fn show(&mut self, line: &str) {
        if self.is_wanted {
            self.is_shown = true;
            let _ = write!(io::stderr(), "\r{:1$}\r{2}", "", Self::WIDTH, Text::plain(line));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.is_shown {
            self.show("");
        }
    }
}
