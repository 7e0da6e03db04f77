//! A scenario or a paste, and the view and step that it is shown at.

/// The values of a widget's `view`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum View {
    Playground,
    Sequence,
    Bytes,
    Compare,
    Timeline,
    Schemes,
}

impl View {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "playground" => Self::Playground,
            "sequence" => Self::Sequence,
            "bytes" => Self::Bytes,
            "compare" => Self::Compare,
            "timeline" => Self::Timeline,
            "schemes" => Self::Schemes,
            _ => return None,
        })
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Figure {
    pub(crate) line: usize,
    pub text: String,
    pub view: View,
    pub start: Option<Cue>,
}

impl Figure {
    /// Whether it holds pasted frames, and no scenario.
    pub fn is_paste(&self) -> bool {
        self.view == View::Bytes && !is_scenario(&self.text)
    }
}

/// Tells a scenario, even a faulty one, from pasted bytes, without reading either.
pub fn is_scenario(text: &str) -> bool {
    let is_telltale =
        |line: &str| ["version", "[topics]", "[[events]]"].iter().any(|it| line.starts_with(it));
    text.contains("\"version\"") || text.lines().map(str::trim_start).any(is_telltale)
}

/// A step, and perhaps a field of its frame: `a JoinGroup reply 2, leader`.
#[derive(Debug, Clone, PartialEq)]
pub struct Cue {
    pub step: String,
    pub field: Option<String>,
}

impl Cue {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (step, field) = text.rsplit_once(',').map_or((text, None), |it| (it.0, Some(it.1)));
        let field = field.map(|field| field.trim().to_owned());
        (!step.trim().is_empty()).then(|| Self { step: step.trim().to_owned(), field })
    }

    /// The position of a step such as `message 2` among Aeron's messages, which count from 0.
    pub fn message(step: &str, count: usize) -> Result<usize, String> {
        numbered(step, "message", 0, count)
    }

    /// The position of a step such as `frame 2` among pasted frames, which count from 1.
    pub fn frame(step: &str, count: usize) -> Result<usize, String> {
        numbered(step, "frame", 1, count)
    }
}

/// An empty step is the first.
fn numbered(step: &str, noun: &str, first: usize, count: usize) -> Result<usize, String> {
    let number = if step.is_empty() {
        Some(first)
    } else {
        step.trim().trim_start_matches(noun).trim().parse().ok()
    };
    let position = number.and_then(|it: usize| it.checked_sub(first)).filter(|&it| it < count);
    position.ok_or_else(|| {
        format!("`{step:.80}` is not one of `{noun} {first}` to `{noun} {}`", first + count - 1)
    })
}
