//! `groupscope site`.

use std::fs;
use std::path::PathBuf;

use crate::failure::Failure;
use crate::output::{self, Text, count};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Where to write it, such as docs/groupscope; it must be empty or not exist
    directory: PathBuf,
}

pub(crate) fn run(Arguments { directory }: &Arguments) -> Result<(), Failure> {
    let files: Vec<_> = groupscope_server::site_files().collect();
    let name = directory.display();
    if fs::read_dir(directory).is_ok_and(|mut entries| entries.next().is_some()) {
        let help = "to upgrade a copy, remove it first, and keep any lessons of your own";
        return Err(Failure::new(format!("{name} is not empty")).with_help(Some(help)));
    }
    if files.is_empty() {
        let help = "`cargo install` and `cargo xtask dist` make one that has it";
        return Err(Failure::new("this binary was built without the page").with_help(Some(help)));
    }
    for (path, contents) in &files {
        let path = directory.join(path);
        fs::create_dir_all(path.parent().unwrap_or(directory))
            .and_then(|()| fs::write(&path, contents))
            .map_err(|cause| Failure::new(format!("cannot write {}: {cause}", path.display())))?;
    }
    let done =
        format!("Wrote {} to {name}. Serve it from any static host.", count(files.len(), "file"));
    output::print(|out| writeln!(out, "{}", Text::plain(done)))
}
