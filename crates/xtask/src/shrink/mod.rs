//! Makes the wasm module small once gzipped, which is not what `wasm-opt -Oz` aims at.
//!
//! gzip looks back only 32 KB. Copies of a generic function cost little if they stay alike and lie
//! side by side, and a lot if they are merged, inlined or scattered.

mod likeness;

use std::fs;
use std::path::Path;

use anyhow::Result;
use wasm_encoder::{NameMap, NameSection, Section};
use wasmparser::{Parser, Payload, TypeRef};

use crate::process::{self, Run};

pub(crate) fn run(wasm_opt: &Path, module: &Path) -> Result<()> {
    eprintln!("running wasm-opt");
    let rewrite = |flags: &[&str]| {
        let mut command = process::command(wasm_opt);
        command.arg(module).args(flags).args(["--strip-debug", "-o"]).arg(module).run()
    };
    rewrite(&[
        "-Oz",
        "--skip-pass=merge-similar-functions",
        "--one-caller-inline-max-function-size=20",
    ])?;
    // wasm-opt takes an order in no other form than names.
    let mut bytes = fs::read(module)?;
    names_by_likeness(&bytes)?.append_to(&mut bytes);
    fs::write(module, bytes)?;
    rewrite(&["--reorder-functions-by-name"])
}

fn names_by_likeness(module: &[u8]) -> Result<NameSection> {
    let (mut imported_count, mut bodies) = (0, Vec::new());
    for payload in Parser::new(0).parse_all(module) {
        match payload? {
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    imported_count += u32::from(matches!(import?.ty, TypeRef::Func(_)));
                }
            }
            Payload::CodeSectionEntry(body) => bodies.push(body.as_bytes()),
            _ => {}
        }
    }
    let mut names = NameMap::new();
    for (function, rank) in (imported_count..).zip(likeness::ranks(&bodies)) {
        names.append(function, &format!("f{rank:09}"));
    }
    let mut section = NameSection::new();
    section.functions(&names);
    Ok(section)
}
