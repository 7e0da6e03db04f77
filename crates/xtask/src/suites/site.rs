//! The static site from a sub-path of a plain file server, widgets in others' pages, and the npm package.

use std::path::PathBuf;

use anyhow::Result;

use super::{is_among, lint, test_files};
use crate::process::Run;
use crate::setup::{self, Node};
use crate::site::Site;
use crate::workspace::Workspace;
use crate::{binary, package};

/// Of the files in `site/`, these test what other programs make of ours, and one browser will do.
const CHROMIUM_ONLY: [&str; 3] = ["hosts", "package", "diagrams"];
const QUICK_IN_FIREFOX: [&str; 1] = ["ten-widgets"];
/// Of the `browser` suite's files, these need the real server.
const SERVED: [&str; 3] = ["live", "smoke", "harness"];

pub(super) fn quick(workspace: &Workspace) -> Result<()> {
    let own = test_files(&workspace.browser_tests_dir().join("site"))?;
    let in_firefox = own.iter().filter(|it| is_among(&QUICK_IN_FIREFOX, it)).cloned().collect();
    eprintln!("LEFT OUT until --full: most of Firefox, and the npm package's release build");
    run(workspace, own, in_firefox, false)
}

pub(super) fn full(workspace: &Workspace) -> Result<()> {
    let dir = workspace.browser_tests_dir();
    let mut all = [test_files(&dir.join("site"))?, test_files(&dir)?].concat();
    all.retain(|it| !is_among(&SERVED, it));
    let in_firefox = all.iter().filter(|it| !is_among(&CHROMIUM_ONLY, it)).cloned().collect();
    run(workspace, all, in_firefox, true)
}

fn run(
    workspace: &Workspace,
    in_chromium: Vec<PathBuf>,
    in_firefox: Vec<PathBuf>,
    is_full: bool,
) -> Result<()> {
    let node = Node::set_up(&workspace.browser_tests_dir())?;
    let (site, package) =
        (Site::build_for_shipping(workspace)?, package::build(workspace, is_full)?);
    let settings = [
        ("GROUPSCOPE_CHROMIUM", setup::chromium()?),
        ("GROUPSCOPE_FIREFOX", setup::firefox()?),
        ("GROUPSCOPE_MDBOOK", setup::mdbook()?),
        ("GROUPSCOPE_MKDOCS_PYTHON", setup::mkdocs(workspace)?),
        ("GROUPSCOPE_BINARY", binary::for_tests(workspace, Some(&site))?),
        ("GROUPSCOPE_SITE", site.dir().to_owned()),
        ("GROUPSCOPE_TARBALL", package.tarball),
    ];
    let test = |browser: &str, files: Vec<PathBuf>| {
        eprintln!("in {browser}:");
        workspace
            .at_root(node.test_runner()?)
            .arg("--test-concurrency=2")
            .args(files)
            .envs(settings.clone())
            .env("GROUPSCOPE_BROWSER", browser)
            .envs(is_full.then_some(("GROUPSCOPE_FULL", "1")))
            .run()
    };
    // The wrapper is checked against the declarations that wasm-pack has just written.
    let typed = lint::check_types(workspace, &[package.dir.join("index.js")], &[]);
    typed.and(test("chromium", in_chromium)).and(test("firefox", in_firefox))
}
