//! Users' text on its way into a file that another program draws.

/// Without what XML forbids, or what would break a line or turn it round.
pub fn printable(text: &str) -> String {
    let is_unsafe = |it: char| {
        it.is_control()
            || matches!(it, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    text.replace(is_unsafe, "\u{fffd}")
}

/// As the content of an XML element. It is not fit for an attribute.
pub fn xml_text(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
