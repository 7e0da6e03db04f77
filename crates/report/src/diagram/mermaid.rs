//! The picture in Mermaid's language.

use super::{Mark, Picture};

impl Picture {
    pub fn mermaid(&self) -> String {
        let mut lines = vec!["sequenceDiagram".to_owned()];
        let mut add =
            |syntax: String, text: &str| lines.push(format!("    {syntax}{}", escape(text)));
        for (number, lane) in self.lanes.iter().enumerate() {
            add(format!("participant p{number} as "), &lane.name);
        }
        for line in &self.lines {
            match &line.mark {
                Mark::Arrow(arrow) => {
                    let (from, shaft, to) = match arrow.is_reply {
                        true => (arrow.broker, "--", arrow.consumer),
                        false => (arrow.consumer, "-", arrow.broker),
                    };
                    let head = if arrow.is_lost { "x" } else { ">>" };
                    let label = format!("{} {}", arrow.name, arrow.gist);
                    add(format!("p{from}{shaft}{head}p{to}: "), label.trim_end());
                }
                Mark::Event { lane, title } => {
                    add(format!("Note over p{lane}: "), &format!("{} · {title}", line.time));
                }
                Mark::Fold(text) => add(format!("Note over p0,p{}: ", self.coordinator), text),
            }
            for (lane, note) in &line.notes {
                add(format!("Note over p{lane}: "), &note.text);
            }
        }
        lines.join("\n") + "\n"
    }
}

/// Mermaid gives a meaning to much of ASCII's punctuation, and reads `#60;` as the character.
fn escape(text: &str) -> String {
    let spell = |it: char| match it.is_ascii_punctuation() && !",.-_?!()/'".contains(it) {
        true => format!("#{};", u32::from(it)),
        false => it.to_string(),
    };
    groupscope_text::printable(text).chars().map(spell).collect()
}
