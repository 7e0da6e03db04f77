//! Chromium and its WebDriver, and Firefox.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::cache::Package;
use super::{apt_install, on_path};

pub(crate) fn chromium() -> Result<PathBuf> {
    let names = [
        "chromium",
        "chromium-browser",
        "google-chrome",
        "chrome",
        "/Applications/Chromium.app/Contents/MacOS/Chromium",
        "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    ];
    find("GROUPSCOPE_CHROMIUM", &names, "chromium")
}

pub(crate) fn chromedriver() -> Result<PathBuf> {
    find("GROUPSCOPE_CHROMEDRIVER", &["chromedriver"], "chromium-driver")
}

/// Playwright drives it over WebDriver BiDi, which older releases have too little of.
pub(crate) fn firefox() -> Result<PathBuf> {
    let from_conda = Package::conda("firefox", &["firefox>=145"]);
    let chosen = env::var_os("GROUPSCOPE_FIREFOX").map(PathBuf::from);
    (chosen.or_else(|| on_path("firefox", &[145])))
        .map_or_else(|| from_conda.program("firefox"), Ok)
        .context("install Firefox 145 or later, or set GROUPSCOPE_FIREFOX to its path")
}

fn find(setting: &str, names: &[&str], debian_package: &str) -> Result<PathBuf> {
    if let Some(chosen) = env::var_os(setting) {
        return which::which(&chosen)
            .with_context(|| format!("{setting} is `{}`, which is no program", chosen.display()));
    }
    let program = names[0];
    names
        .iter()
        .find_map(|name| which::which(name).ok())
        .map_or_else(|| apt_install(debian_package, program), Ok)
        .with_context(|| format!("install {program}, or set {setting} to its path"))
}
