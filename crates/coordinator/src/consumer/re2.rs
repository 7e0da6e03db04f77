//! Kafka's patterns are RE2/J's. This reads that syntax, and has `regex-lite` do the matching.

use regex_lite::{Regex, RegexBuilder};

const MAX_COMPILED_BYTES: usize = 256 * 1024;

/// The result matches whole names only.
pub(super) fn compile(pattern: &str) -> Result<Regex, &'static str> {
    let build = |text: &str| RegexBuilder::new(text).size_limit(MAX_COMPILED_BYTES).build();
    build(pattern).and_then(|_| build(&format!("^(?:{pattern})$"))).map_err(|_| "invalid syntax")
}
