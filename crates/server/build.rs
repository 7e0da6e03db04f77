//! Embeds the built site, whose directory `cargo xtask` names in `GROUPSCOPE_SITE_DIR`.

use std::error::Error;
use std::fmt::Write;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

use walkdir::WalkDir;

const SITE_VARIABLE: &str = "GROUPSCOPE_SITE_DIR";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed={SITE_VARIABLE}");
    let entries = match env::var_os(SITE_VARIABLE) {
        Some(site) => entries(&std::path::absolute(site)?)?,
        None => String::new(),
    };
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    Ok(fs::write(out_dir.join("site.rs"), format!("&[{entries}]"))?)
}

/// One `File { .. },` expression for each file under `site`.
fn entries(site: &Path) -> Result<String, Box<dyn Error>> {
    if !site.join("index.html").is_file() {
        return Err(format!("{SITE_VARIABLE}: no index.html in {}", site.display()).into());
    }
    println!("cargo::rerun-if-changed={}", site.display());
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
