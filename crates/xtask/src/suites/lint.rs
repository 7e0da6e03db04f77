//! Formatters and linters for every language in the repository.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::json;

use super::{Check, run_all};
use crate::process::{self, Run};
use crate::setup::{self, Go, Java, Node, WASM_TARGET, WasmToolchain};
use crate::site::{Build, MODULES};
use crate::workspace::Workspace;

const DENY_WARNINGS: [&str; 4] = ["--all-targets", "--", "-D", "warnings"];

pub(super) fn run(workspace: &Workspace) -> Result<()> {
    let checks: [Check; 13] = [
        ("rustfmt", rustfmt),
        ("clippy", clippy),
        ("clippy for wasm", clippy_for_wasm),
        ("eslint", eslint),
        ("prettier", prettier),
        ("tsc", tsc),
        ("ruff", ruff),
        ("mypy", mypy),
        ("gofmt", gofmt),
        ("go vet", go_vet),
        ("javac", javac),
        ("shellcheck", shellcheck),
        ("actionlint", actionlint),
    ];
    run_all(workspace, &checks)
}

fn rustfmt(workspace: &Workspace) -> Result<()> {
    setup::rust_component("rustfmt", "fmt")?;
    workspace.cargo().args(["fmt", "--all", "--check"]).run()
}

fn clippy(workspace: &Workspace) -> Result<()> {
    setup::rust_component("clippy", "clippy")?;
    workspace.cargo().args(["clippy", "--workspace", "--all-features"]).args(DENY_WARNINGS).run()
}

fn clippy_for_wasm(workspace: &Workspace) -> Result<()> {
    MODULES.iter().try_for_each(|module| {
        // Called by its own name, because `cargo clippy` may prefer rustup's to the toolchain's.
        workspace
            .at_root(WasmToolchain::set_up()?.command("cargo-clippy")?)
            .args(["clippy", "--package", "groupscope-web", "--target", WASM_TARGET])
            .args(module.release_flags())
            .args(DENY_WARNINGS)
            .run()
    })
}

fn eslint(workspace: &Workspace) -> Result<()> {
    npm_tool(workspace, "eslint")?
        .args(["--config", "tests/browser/eslint.config.mjs", "--max-warnings", "0"])
        .args(["static", "web/npm", "tests/aeron", "tests/browser", "tests/clients"])
        .run()
}

fn prettier(workspace: &Workspace) -> Result<()> {
    npm_tool(workspace, "prettier")?
        .args(["--config", "tests/browser/prettier.config.mjs", "--check"])
        .arg("{static,web/npm,tests/aeron,tests/browser,tests/clients}/**/*.{js,mjs,ts}")
        .run()
}

/// Checks the scripts in `static/` against the types that the wasm modules really export.
fn tsc(workspace: &Workspace) -> Result<()> {
    let sources = workspace.root.join("static");
    let mut roots = vec![sources.clone()];
    for module in &MODULES {
        roots.push(module.bindings(workspace, &Build::Debug)?);
    }
    check_types(workspace, &[sources], &roots)
}

/// A relative import may be found under any of `roots`.
pub(super) fn check_types(
    workspace: &Workspace,
    sources: &[PathBuf],
    roots: &[PathBuf],
) -> Result<()> {
    let config = json!({
        "include": sources,
        "compilerOptions": {
            "rootDirs": roots,
            "allowJs": true,
            "checkJs": true,
            "strict": true,
            "noEmit": true,
            "skipLibCheck": true,
            "target": "es2022",
            "module": "es2022",
            "moduleResolution": "bundler",
            "types": [],
        },
    });
    let path = workspace.scratch_dir("config")?.join("tsconfig.json");
    fs::write(&path, config.to_string())?;
    npm_tool(workspace, "tsc")?.arg("--project").arg(path).run()
}

fn ruff(workspace: &Workspace) -> Result<()> {
    run_python_tool(workspace, &["ruff", "check", "--no-cache"])?;
    run_python_tool(workspace, &["ruff", "format", "--check", "--no-cache"])
}

fn mypy(workspace: &Workspace) -> Result<()> {
    let cache = workspace.scratch_dir("mypy")?;
    run_python_tool(workspace, &["mypy", "--strict", ".", "--cache-dir", &cache.to_string_lossy()])
}

fn gofmt(workspace: &Workspace) -> Result<()> {
    let unformatted = Go::set_up(workspace)?.command("gofmt")?.args(["-l", "."]).read()?;
    ensure!(unformatted.is_empty(), "not formatted: {}", unformatted.replace('\n', ", "));
    Ok(())
}

fn go_vet(workspace: &Workspace) -> Result<()> {
    Go::set_up(workspace)?.command("go")?.args(["vet", "./..."]).run()
}

fn javac(workspace: &Workspace) -> Result<()> {
    Java::with_clients(workspace)?.build(workspace)?;
    Java::with_aeron(workspace)?.build(workspace)?;
    Java::with_broker(workspace)?.build(workspace).map(drop)
}

fn shellcheck(workspace: &Workspace) -> Result<()> {
    workspace.at_root(process::command(setup::shellcheck()?)).arg(".ci/run").run()
}

fn actionlint(workspace: &Workspace) -> Result<()> {
    workspace
        .at_root(process::command(setup::actionlint()?))
        .arg(".github/workflows/pages.yml")
        .run()
}

fn npm_tool(workspace: &Workspace, program: &str) -> Result<Command> {
    Ok(workspace.at_root(Node::set_up(&workspace.browser_tests_dir())?.command(program)?))
}

fn run_python_tool(workspace: &Workspace, arguments: &[&str]) -> Result<()> {
    let python = setup::python(workspace)?;
    [workspace.client_tests_dir(), workspace.kafka_tests_dir()].iter().try_for_each(|dir| {
        process::command(&python).arg("-m").args(arguments).current_dir(dir.join("python")).run()
    })
}
