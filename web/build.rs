//! The splitter finds what refers to what in the linker's relocations.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is_wasm = std::env::var("CARGO_CFG_TARGET_FAMILY").is_ok_and(|family| family == "wasm");
    if is_wasm && cfg!(feature = "parts") {
        println!("cargo::rustc-link-arg-cdylib=--emit-relocs");
    }
}
