//! Fuzzes the target that `GROUPSCOPE_FUZZ_TARGET` names. One binary for all saves linking each.

#![no_main]

use std::sync::LazyLock;

use groupscope_fuzz::Target;

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let name = std::env::var("GROUPSCOPE_FUZZ_TARGET").unwrap_or_default();
    Target::named(&name).expect("GROUPSCOPE_FUZZ_TARGET names a target")
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    (TARGET.check)(input);
});
