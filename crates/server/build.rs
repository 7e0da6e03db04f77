//! Embeds the site: the one that `GROUPSCOPE_SITE_DIR` names, or else, in a release build such as
//! `cargo install` makes, one that is built here.

use std::error::Error;
use std::fmt::Write;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use walkdir::WalkDir;

const SITE_VARIABLE: &str = "GROUPSCOPE_SITE_DIR";
const WASM_TARGET: &str = "wasm32-unknown-unknown";
/// What the page is built from, relative to the workspace.
const PAGE_SOURCES: [&str; 5] = ["Cargo.lock", "Cargo.toml", "crates", "static", "web"];

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() {
    if let Err(error) = embed() {
        // Unlike a failing exit status, this shows the one line and nothing around it.
        println!("cargo::error={error}");
    }
}

fn embed() -> Result<()> {
    println!("cargo::rerun-if-env-changed={SITE_VARIABLE}");
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    let entries = match env::var_os(SITE_VARIABLE) {
        Some(site) if site.is_empty() => String::new(),
        Some(site) => {
            let site = std::path::absolute(site)?;
            println!("cargo::rerun-if-changed={}", site.display());
            entries(&site)?
        }
        None if is_for_use()? => entries(&build_site(&out_dir.join("target"))?)?,
        None => String::new(),
    };
    Ok(fs::write(out_dir.join("site.rs"), format!("&[{entries}]"))?)
}

fn is_for_use() -> Result<bool> {
    // Clippy's run shares this script's output with the next real build.
    println!("cargo::rerun-if-env-changed=CLIPPY_ARGS");
    Ok(env::var("PROFILE")? == "release" && env::var_os("CLIPPY_ARGS").is_none())
}

/// Has xtask build the site, and returns its directory. The cargo that runs this script holds the
/// lock on the usual target directory.
fn build_site(target_dir: &Path) -> Result<PathBuf> {
    if !has_wasm_target()? {
        let advice = format!("run `rustup target add {WASM_TARGET}`, then try again");
        return Err(format!("the page needs Rust's wasm target: {advice}").into());
    }
    let root = env::current_dir()?.join("../..");
    for source in PAGE_SOURCES {
        println!("cargo::rerun-if-changed={}", root.join(source).display());
    }
    let output = nested_cargo(target_dir)?
        .current_dir(root)
        .args(["run", "--locked", "--package", "xtask", "--", "site", "--no-install"])
        .stderr(Stdio::inherit())
        .output()?;
    // A failing status makes cargo show what the nested build printed.
    if !output.status.success() {
        eprintln!("cannot build the page; set {SITE_VARIABLE} to nothing for a binary without it");
        std::process::exit(1);
    }
    Ok(String::from_utf8(output.stdout)?.trim_end().into())
}

fn has_wasm_target() -> Result<bool> {
    let arguments = ["--print", "target-libdir", "--target", WASM_TARGET];
    let output = Command::new(env::var("RUSTC")?).args(arguments).output()?;
    Ok(Path::new(String::from_utf8(output.stdout)?.trim_end()).is_dir())
}

/// The same cargo, without the settings that are meant for the server's own build.
fn nested_cargo(target_dir: &Path) -> Result<Command> {
    let program = PathBuf::from(env::var("CARGO")?);
    let mut cargo = Command::new(&program);
    let servers_own = ["CARGO_CFG_", "CARGO_FEATURE_", "CARGO_PROFILE_"];
    for (name, _) in env::vars_os() {
        if servers_own.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            cargo.env_remove(name);
        }
    }
    for name in
        ["CARGO_ENCODED_RUSTFLAGS", "CARGO_BUILD_RUSTFLAGS", "CARGO_BUILD_TARGET", "RUSTFLAGS"]
    {
        cargo.env_remove(name);
    }
    let host = env::var("HOST")?;
    if host != env::var("TARGET")? {
        // xtask has to run here, whichever target cargo's configuration names.
        cargo.env("CARGO_BUILD_TARGET", host);
    }
    // xtask finds cargo and rustc on PATH.
    let inherited = env::var_os("PATH").unwrap_or_default();
    let path = [program.with_file_name("")].into_iter().chain(env::split_paths(&inherited));
    cargo.env("PATH", env::join_paths(path)?).env("CARGO_INCREMENTAL", "0");
    cargo.env("CARGO_TARGET_DIR", target_dir).env("CARGO_BUILD_BUILD_DIR", target_dir);
    Ok(cargo)
}

/// One `File { .. },` expression for each file under `site`.
fn entries(site: &Path) -> Result<String> {
    if !site.join("index.html").is_file() {
        return Err(format!("{SITE_VARIABLE}: no index.html in {}", site.display()).into());
    }
    let mut entries = String::new();
    for entry in WalkDir::new(site).follow_links(true).sort_by_file_name() {
        let entry = entry?;
        if !entry.file_type().is_file() {
            continue;
        }
        let source = entry.path();
        let parts: Vec<_> =
            source.strip_prefix(site)?.iter().map(|p| p.to_string_lossy()).collect();
        let path = parts.join("/");
        let mut hasher = DefaultHasher::new();
        hasher.write(&fs::read(source)?);
        let etag = format!("\"{:016x}\"", hasher.finish());
        writeln!(
            entries,
            "File {{ path: {path:?}, etag: {etag:?}, body: include_bytes!({source:?}) }},"
        )?;
    }
    Ok(entries)
}
