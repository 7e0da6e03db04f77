//! `bindgen INPUT.wasm OUT_DIR [PARTS]`: writes the JavaScript glue, its types and the final module.
//! With `PARTS`, it first cuts the module's parts out, into the directory of that name in `OUT_DIR`.
//!
//! A binary of its own, so that only the commands that build the page compile the libraries.
//! The lock file holds wasm-bindgen's at the version of the page's `wasm-bindgen`.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, anyhow, bail, ensure};
use wasm_bindgen_cli_support::Bindgen;
use wasm_split_cli_support::{Options, transform};

fn main() -> Result<()> {
    let arguments: Vec<PathBuf> = env::args_os().skip(1).map(PathBuf::from).collect();
    let (input, out_dir) = match arguments.as_slice() {
        [input, out_dir] => (input.clone(), out_dir),
        [input, out_dir, parts] => (split(input, out_dir, parts)?, out_dir),
        _ => bail!("usage: bindgen INPUT.wasm OUT_DIR [PARTS]"),
    };
    Bindgen::new()
        .input_path(input)
        .web(true)?
        .typescript(true)
        .omit_default_module_path(false)
        // Parts put their functions in the module's table, which is one of those exports.
        .keep_lld_exports(arguments.len() == 3)
        .remove_producers_section(true)
        .generate(out_dir)
}

/// Returns the path of what is left of the module.
fn split(input: &Path, out_dir: &Path, parts: &Path) -> Result<PathBuf> {
    let rest = out_dir.join(input.file_name().context("the input has no name")?);
    let glue = format!("../{}.js", input.file_stem().unwrap_or_default().display());
    let loader = format!("./{}/load.js", parts.display());
    fs::create_dir_all(out_dir.join(parts))?;

    let wasm = fs::read(input)?;
    let mut options = Options::new(&wasm);
    (options.output_dir, options.main_out_path) = (out_dir, &rest);
    (options.link_name, options.main_module) = (&loader, &glue);
    let done = transform(options).map_err(|error| anyhow!("cannot split the module: {error:#}"))?;
    // The loader looks for them beside itself.
    for file in done.split_modules {
        fs::rename(&file, out_dir.join(parts).join(file.strip_prefix(out_dir)?))?;
    }
    accept_any_type(&out_dir.join(parts).join("load.js"))?;
    Ok(rest)
}

/// Has the loader fetch through the site's own function, which does not mind a wrong MIME type.
fn accept_any_type(loader: &Path) -> Result<()> {
    const FETCH: &str = " = fetch(";
    let text = fs::read_to_string(loader)?;
    ensure!(text.contains(FETCH), "{} fetches in a new way", loader.display());
    let import = "import { fetchWasm } from \"../js/wasm.js\";\n";
    Ok(fs::write(loader, import.to_owned() + &text.replace(FETCH, " = fetchWasm("))?)
}
