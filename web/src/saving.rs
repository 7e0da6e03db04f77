//! Files for the user's disk, named after their group.

use groupscope_trace::Trace;

use crate::dom;

const MAX_NAME_CHARS: usize = 60;

groupscope_deferred::deferred! {
    pub(crate) fn link_deferred;

    /// The error is a sentence.
    pub(crate) fn pcapng(group: &str, trace: &Trace, began_unix_ms: Option<u64>) -> Result<(), String> {
        let capture = groupscope_explain::pcapng(trace, began_unix_ms);
        save(group, "pcapng", &capture.map_err(refusal)?)
    }
}

/// The error is a sentence.
pub(crate) fn save(group: &str, ending: &str, contents: &[u8]) -> Result<(), String> {
    let plain = group.chars().map(|it| if it.is_alphanumeric() || it == '_' { it } else { '-' });
    let stem: String = plain.take(MAX_NAME_CHARS).collect();
    let stem = Some(stem.trim_matches('-')).filter(|stem| !stem.is_empty());
    dom::download(&format!("{}.{ending}", stem.unwrap_or("group")), contents)
        .map_err(|_| "The browser could not save the file.".to_owned())
}

pub(crate) fn refusal(cause: impl std::fmt::Display) -> String {
    format!("Nothing was saved: {cause}.")
}
