//! Running other programs.

use std::env;
use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

use anyhow::{Context, Result, ensure};

/// A command without the variables in which `cargo run` describes xtask itself. Build scripts
/// watch some of them, and would otherwise rebuild between our runs and plain cargo's.
pub(crate) fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text == "CARGO" || text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_")
        {
            command.env_remove(name);
        }
    }
    command
}

/// Runs `program` from the first of `dirs` that has it, or else from PATH. Its children see the
/// same search order.
pub(crate) fn command_in(dirs: &[impl AsRef<Path>], program: &str) -> Result<Command> {
    let inherited = env::var_os("PATH").unwrap_or_default();
    let first = dirs.iter().map(|dir| dir.as_ref().to_owned());
    let path = env::join_paths(first.chain(env::split_paths(&inherited)))?;
    let found = which::which_in(program, Some(&path), ".");
    let mut command = command(found.with_context(|| format!("{program} is not on PATH"))?);
    command.env("PATH", path);
    Ok(command)
}

/// Becomes `command`, so that signals and the exit status are its own.
pub(crate) fn hand_over(command: &mut Command) -> Result<()> {
    #[cfg(unix)]
    return Err(std::os::unix::process::CommandExt::exec(command)).context(cannot_start(command));
    #[cfg(not(unix))]
    return command.run();
}

pub(crate) fn is_root() -> bool {
    command("id").arg("-u").read().is_ok_and(|id| id == "0")
}

/// Each method fails unless the program succeeds.
pub(crate) trait Run {
    fn run(&mut self) -> Result<()>;
    /// Returns the program's standard output, trimmed.
    fn read(&mut self) -> Result<String>;
    /// Shows the program's standard output as it comes, and returns it as well.
    fn tee(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        let status = self.status().with_context(|| cannot_start(self))?;
        check(self, status)
    }

    fn read(&mut self) -> Result<String> {
        let output = self.output().with_context(|| cannot_start(self))?;
        check(self, output.status)
            .with_context(|| String::from_utf8_lossy(&output.stderr).trim().to_owned())?;
        Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    fn tee(&mut self) -> Result<String> {
        let mut child = self.stdout(Stdio::piped()).spawn().with_context(|| cannot_start(self))?;
        let mut output = String::new();
        for line in BufReader::new(child.stdout.take().context("no pipe")?).split(b'\n') {
            let line = String::from_utf8_lossy(&line?).into_owned() + "\n";
            print!("{line}");
            output += &line;
        }
        check(self, child.wait()?)?;
        Ok(output)
    }
}

fn check(command: &Command, status: ExitStatus) -> Result<()> {
    ensure!(status.success(), "{} failed ({status})", name(command));
    Ok(())
}

fn cannot_start(command: &Command) -> String {
    format!("cannot start {}", name(command))
}

fn name(command: &Command) -> String {
    Path::new(command.get_program()).file_name().unwrap_or_default().display().to_string()
}
