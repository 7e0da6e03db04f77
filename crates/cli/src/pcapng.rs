//! `--pcapng FILE`.

use std::path::Path;

use groupscope_trace::Trace;

use crate::failure::Failure;

pub(crate) fn save(path: &Path, trace: &Trace, began_unix_ms: Option<u64>) -> Result<(), Failure> {
    if path == Path::new("-") {
        return Err(Failure::of_usage(
            "`--pcapng` needs a file, as the report goes to standard output",
        ));
    }
    let file = groupscope_explain::pcapng(trace, began_unix_ms)
        .map_err(|error| Failure::new(&error.cause).with_help(error.help))?;
    std::fs::write(path, file)
        .map_err(|error| Failure::new(format!("cannot write {}: {error}", path.display())))
}
