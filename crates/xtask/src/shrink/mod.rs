//! Makes the wasm module small once gzipped, which is not what `wasm-opt -Oz` aims at.
//!
//! gzip looks back only 32 KB. Copies of a generic function cost little if they stay alike and lie
//! side by side, and a lot if they are merged, inlined or scattered.

mod likeness;

use std::fs;
use std::path::Path;

use anyhow::Result;
use wasm_encoder::{NameMap, NameSection, RawSection, Section};
use wasmparser::{Parser, Payload, TypeRef};

use crate::process::{self, Run};

pub(crate) fn run(wasm_opt: &Path, module: &Path) -> Result<()> {
    let rewrite = |flags: &[&str]| {
        let mut command = process::command(wasm_opt);
        command.arg(module).args(flags).args(["--strip-debug", "-o"]).arg(module).run()
    };
    fs::write(module, without_names(&fs::read(module)?)?)?;
    rewrite(&[
        "-Oz",
        // The lowest addresses are the far end of the stack.
        "--low-memory-unused",
        "--skip-pass=merge-similar-functions",
        "--one-caller-inline-max-function-size=20",
    ])?;
    // wasm-opt takes an order in no other form than names.
    let mut bytes = fs::read(module)?;
    names_by_likeness(&bytes)?.append_to(&mut bytes);
    fs::write(module, bytes)?;
    rewrite(&["--reorder-functions-by-name"])
}

/// wasm-opt warns about some of the names that the splitter writes.
fn without_names(module: &[u8]) -> Result<Vec<u8>> {
    let mut kept = wasm_encoder::Module::new();
    for payload in Parser::new(0).parse_all(module) {
        let payload = payload?;
        let is_names = matches!(&payload, Payload::CustomSection(it) if it.name() == "name");
        if let Some((id, range)) = payload.as_section().filter(|_| !is_names) {
            kept.section(&RawSection { id, data: &module[range] });
        }
    }
    Ok(kept.finish())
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
