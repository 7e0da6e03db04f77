//! `bindgen INPUT.wasm OUT_DIR`: writes the JavaScript glue, its types and the final module.
//!
//! A binary of its own, so that only the commands that build the page compile the library.
//! The lock file holds that library at the version of the page's `wasm-bindgen`.

use std::env;

use anyhow::{Result, bail};
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<()> {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let [input, out_dir] = arguments.as_slice() else { bail!("usage: bindgen INPUT.wasm OUT_DIR") };
    Bindgen::new()
        .input_path(input)
        .web(true)?
        .typescript(true)
        .omit_default_module_path(false)
        .remove_producers_section(true)
        .generate(out_dir)
}
