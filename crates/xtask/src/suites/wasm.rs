//! The tests of `web/`, compiled to wasm and run in Chromium.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::process::{self, Run};
use crate::setup::{self, WasmToolchain};
use crate::site::MODULES;
use crate::workspace::Workspace;

pub(super) fn run(workspace: &Workspace) -> Result<()> {
    // What cannot be installed comes first, so that nobody waits for a build to learn of it.
    let capabilities = write_capabilities(workspace)?;
    let chromedriver = setup::chromedriver()?;
    let tools = [setup::wasm_bindgen_dir(workspace)?, setup::wasm_pack()?.with_file_name("")];
    let toolchain = WasmToolchain::set_up()?.with_tools_in(tools);
    for module in &MODULES {
        let output = workspace
            .at_root(toolchain.command("wasm-pack")?)
            .args(["test", "--headless", "--chrome", "--mode", "no-install", "--chromedriver"])
            .arg(&chromedriver)
            .arg("web")
            .args(module.feature_flags())
            .env("WASM_BINDGEN_TEST_WEBDRIVER_JSON", &capabilities)
            // Without this, a test file that does not ask for a browser is passed over.
            .env("WASM_BINDGEN_USE_BROWSER", "1")
            .env("WASM_BINDGEN_TEST_TIMEOUT", "120")
            .tee()?;
        ensure!(ran_a_test(&output), "no #[wasm_bindgen_test] ran for {}", module.name);
    }
    Ok(())
}

fn write_capabilities(workspace: &Workspace) -> Result<PathBuf> {
    let flags = fs::read_to_string(workspace.browser_tests_dir().join("chromium-flags.json"))?;
    let mut flags: Vec<String> = serde_json::from_str(&flags)?;
    if process::is_root() {
        flags.push("--no-sandbox".to_owned());
    }
    let capabilities =
        json!({ "goog:chromeOptions": { "binary": setup::chromium()?, "args": flags } });
    let path = workspace.scratch_dir("config")?.join("webdriver.json");
    fs::write(&path, capabilities.to_string())?;
    Ok(path)
}

fn ran_a_test(output: &str) -> bool {
    output.split("test result: ok. ").skip(1).any(|counts| !counts.starts_with("0 passed"))
}

#[cfg(test)]
mod tests {
    use super::ran_a_test;

    #[test]
    fn a_run_of_no_tests_does_not_count() {
        assert!(!ran_a_test("no tests to run!\ntest result: ok. 0 passed; 0 failed; 2 ignored"));
        assert!(ran_a_test("no tests to run!\ntest result: ok. 10 passed; 0 failed; 0 ignored"));
    }
}
