//! Finds each tool, installs it, or says in one line what to install.

mod browser;
mod cache;
mod cpp;
mod go;
mod java;
mod node;
mod python;
mod rust;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub(crate) use self::browser::{chromedriver, chromium, firefox};
use self::cache::Package;
pub(crate) use self::cache::cache_dir;
pub(crate) use self::cpp::{aeron_includes, cpp_compiler};
pub(crate) use self::go::Go;
pub(crate) use self::java::Java;
pub(crate) use self::node::Node;
pub(crate) use self::python::{mkdocs, python};
pub(crate) use self::rust::{WASM_TARGET, WasmToolchain, rust_component};
use crate::process::{self, Run};
use crate::workspace::Workspace;

const BINARYEN: Package = Package::conda("binaryen", &["binaryen>=121"]);

/// Older releases mangle the reference types that wasm-bindgen emits.
const OLDEST_WASM_OPT: [u32; 1] = [116];

pub(crate) fn wasm_opt() -> Result<PathBuf> {
    wasm_opt_if_present()
        .map_or_else(|| BINARYEN.program("wasm-opt"), Ok)
        .context("install wasm-opt 116 or later (the binaryen package)")
}

pub(crate) fn wasm_opt_if_present() -> Option<PathBuf> {
    on_path("wasm-opt", &OLDEST_WASM_OPT).or_else(|| BINARYEN.program_if_installed("wasm-opt"))
}

pub(crate) fn wasm_pack() -> Result<PathBuf> {
    let from_conda = Package::conda("wasm-pack", &["wasm-pack>=0.14"]);
    let from_source = Package::cargo("wasm-pack", "0.14.0", &[]);
    on_path("wasm-pack", &[0, 14])
        .or_else(|| from_source.program_if_installed("wasm-pack"))
        .map_or_else(|| from_conda.program("wasm-pack"), Ok)
        .or_else(|_| from_source.program("wasm-pack"))
        .context("install wasm-pack 0.14 or later")
}

/// The directory of wasm-bindgen's test runner, which must match the library exactly.
pub(crate) fn wasm_bindgen_dir(workspace: &Workspace) -> Result<PathBuf> {
    let version = workspace.locked_version("wasm-bindgen")?;
    // The default feature is TLS, which a WebDriver on loopback does not use.
    let package = Package::cargo("wasm-bindgen-cli", &version, &["--no-default-features"]);
    let runner = which::which("wasm-bindgen")
        .ok()
        .filter(|found| version_of(found) == numbers(&version))
        .map_or_else(|| package.program("wasm-bindgen"), Ok)
        .with_context(|| format!("install wasm-bindgen-cli {version}"))?;
    Ok(runner.with_file_name(""))
}

pub(crate) fn shellcheck() -> Result<PathBuf> {
    which::which("shellcheck")
        .or_else(|_| Package::conda("shellcheck", &["shellcheck"]).program("shellcheck"))
        .or_else(|_| apt_install("shellcheck", "shellcheck"))
        .context("install shellcheck")
}

pub(crate) fn mdbook() -> Result<PathBuf> {
    let from_conda = Package::conda("mdbook", &["mdbook>=0.5"]);
    on_path("mdbook", &[0, 5])
        .map_or_else(|| from_conda.program("mdbook"), Ok)
        .context("install mdbook 0.5 or later")
}

pub(crate) fn actionlint() -> Result<PathBuf> {
    which::which("actionlint")
        .or_else(|_| Package::conda("actionlint", &["actionlint"]).program("actionlint"))
        .context("install actionlint")
}

pub(crate) fn kcat() -> Result<PathBuf> {
    which::which("kcat").or_else(|_| apt_install("kcat", "kcat")).context("install kcat")
}

pub(crate) fn tcpdump() -> Result<PathBuf> {
    which::which("tcpdump")
        // Some systems keep it off an ordinary user's PATH.
        .or_else(|_| which::which("/usr/sbin/tcpdump"))
        .or_else(|_| apt_install("tcpdump", "tcpdump"))
        .context("install tcpdump")
}

pub(crate) fn tshark() -> Result<PathBuf> {
    which::which("tshark").or_else(|_| apt_install("tshark", "tshark")).context("install tshark")
}

fn apt_install(package: &str, program: &str) -> Result<PathBuf> {
    let apt = which::which("apt-get").ok().filter(|_| process::is_root());
    let apt = apt.context("system packages are installed only as root, with apt")?;
    eprintln!("installing {package} with apt");
    let install = ["install", "--yes", "--quiet", "--no-install-recommends", package];
    process::command(&apt).args(["update", "--quiet"]).run()?;
    process::command(&apt).args(install).env("DEBIAN_FRONTEND", "noninteractive").run()?;
    which::which(program).with_context(|| format!("{package} brought no {program}"))
}

fn on_path(program: &str, oldest: &[u32]) -> Option<PathBuf> {
    which::which(program).ok().filter(|found| version_of(found).as_slice() >= oldest)
}

fn version_of(program: &Path) -> Vec<u32> {
    numbers(&process::command(program).arg("--version").read().unwrap_or_default())
}

/// The first run of dotted numbers in `text`.
fn numbers(text: &str) -> Vec<u32> {
    // Debian's Maven colours its version even in a pipe, and a colour code holds digits.
    let text = anstream::adapter::strip_str(text).to_string();
    let from_first_digit = text.trim_start_matches(|c: char| !c.is_ascii_digit());
    let dotted = from_first_digit.split(|c: char| !c.is_ascii_digit() && c != '.').next();
    dotted.unwrap_or_default().split('.').map_while(|part| part.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::numbers;

    #[test]
    fn reads_versions_as_the_tools_print_them() {
        assert_eq!(numbers("v20.20.2"), [20, 20, 2]);
        assert_eq!(numbers("wasm-opt version 121 (version_121)"), [121]);
        assert_eq!(numbers("wasm-bindgen 0.2.130 (2b7ab44a5)"), [0, 2, 130]);
        assert_eq!(numbers("\x1b[1mApache Maven 3.8.7\x1b[m"), [3, 8, 7]);
        assert!(numbers("no version").is_empty());
    }
}
