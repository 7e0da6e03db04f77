//! Set-up, build and test commands. `docs/development.md` describes them.

mod aeron;
mod bench;
mod binary;
mod broker;
mod package;
mod process;
mod setup;
mod shrink;
mod site;
mod stamp;
mod suites;
mod workspace;

use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::{Result, bail};

use crate::site::{Build, Site};
use crate::workspace::Workspace;

const USAGE: &str = "\
Usage: cargo xtask COMMAND

  serve [--dev] [ARGS...]   build the page and run `groupscope serve ARGS...`
  site [--dev]              build the page alone; print its directory and size
  dist                      write dist/groupscope, dist/site/ and the npm tarball
  aeron [OPTION]            run workers on real Aeron: coordinated by groupscope, or with
                            --static, or by the Kafka at --bootstrap HOST:PORT
  bench [NAME...]           measure us beside the peers: assign, wire, server, simulate, page,
                            size, scale, churn
  test [--full] [NAME...]   run the suites: lint, native, clients, kafka, aeron, hunt, wasm,
                            browser, site, install

--dev builds a debug page, which is quicker to rebuild. --full tries more random cases,
and runs the real `cargo install`, as naming the install suite does.";

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match run(&arguments.iter().map(String::as_str).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: &[&str]) -> Result<()> {
    match arguments {
        ["serve", "--dev", rest @ ..] => serve(Build::Debug, rest),
        ["serve", rest @ ..] => serve(Build::Release(setup::wasm_opt_if_present()), rest),
        ["site", "--dev"] => site(Build::Debug),
        ["site"] => {
            let wasm_opt = setup::wasm_opt().inspect_err(|error| eprintln!("warning: {error:#}"));
            site(Build::Release(wasm_opt.ok()))
        }
        // For the server's build script, which must not install tools on a user's machine.
        ["site", "--no-install"] => site(Build::Release(setup::wasm_opt_if_present())),
        ["dist"] => dist(),
        [] | ["help" | "--help" | "-h"] | [_, "--help" | "-h"] => {
            println!("{USAGE}");
            Ok(())
        }
        ["aeron", rest @ ..] => aeron::run(rest),
        ["bench", rest @ ..] => bench::run(rest),
        ["test", rest @ ..] => suites::run(rest),
        _ => bail!("cannot read `{}`\n\n{USAGE}", arguments.join(" ")),
    }
}

fn serve(build: Build, arguments: &[&str]) -> Result<()> {
    let workspace = Workspace::find()?;
    eprintln!("==> 1 of 3: building the page; the first time takes a few minutes");
    let site = Site::build(&workspace, &build)?;
    eprintln!("==> 2 of 3: building the server");
    let binary = binary::debug(&workspace, &site)?;
    eprintln!("==> 3 of 3: starting it");
    process::hand_over(Command::new(binary).arg("serve").args(arguments))
}

fn site(build: Build) -> Result<()> {
    let site = Site::build(&Workspace::find()?, &build)?;
    println!("{}", site.dir().display());
    match build {
        Build::Debug => eprintln!("a debug page: the size budget does not apply"),
        Build::Release(_) => eprintln!("{}", site.sizes()?),
    }
    Ok(())
}

fn dist() -> Result<()> {
    let workspace = Workspace::find()?;
    let site = Site::build_for_shipping(&workspace)?;
    let dist = workspace.root.join("dist");
    site.write_to(&dist.join("site"))?;
    binary::release(&workspace, &site, &dist)?;
    let tarball = package::build(&workspace, true)?.tarball;
    fs::copy(&tarball, dist.join(tarball.file_name().unwrap_or_default()))?;
    println!("{}", dist.display());
    Ok(())
}
