//! The picture as SVG. Colours are attributes too, for hosts that strip `<style>`.

use groupscope_text::xml_text;
use groupscope_trace::Tone;

use super::{Arrow, Line, Mark, Picture};

const GUTTER: f32 = 84.0;
const MARGIN: f32 = 12.0;
const CONSUMER_GAP: f32 = 112.0;
/// From the first lane to the coordinator's, at least: an arrow's label must fit.
const MIN_REACH: f32 = 330.0;
const BROKER_GAP: f32 = 104.0;
/// About what a character takes at the picture's font size.
const CHAR_WIDTH: f32 = 6.6;
const MAX_NAME_CHARS: usize = 15;

/// A class, and its colour in the light and the dark.
type Ink = (&'static str, &'static str, &'static str);

const TEXT: Ink = ("text", "#151a28", "#e7eaf2");
const MUTED: Ink = ("muted", "#5a6377", "#9ba4b9");
const RULE: Ink = ("rule", "#c9cedb", "#3b4358");
const PAPER: Ink = ("paper", "#ffffff", "#151923");
const BUSY: Ink = ("busy", "#8a4b04", "#f7c566");
const GOOD: Ink = ("good", "#116136", "#74dca2");
const BAD: Ink = ("bad", "#b3231c", "#ff9c94");
const CONSUMERS: [Ink; 8] = [
    ("c0", "#1f5bd8", "#7db0ff"),
    ("c1", "#b44d08", "#ffa760"),
    ("c2", "#067556", "#4fd6a6"),
    ("c3", "#8630c9", "#cfa0ff"),
    ("c4", "#0a6f8a", "#5fd3ee"),
    ("c5", "#b81d72", "#ff94c6"),
    ("c6", "#5b6e0a", "#bcd457"),
    ("c7", "#735a45", "#d2b89e"),
];

/// It is drawn from the top down.
struct Canvas<'a> {
    picture: &'a Picture,
    body: String,
    width: f32,
    y: f32,
}

impl Picture {
    /// It follows the viewer's light or dark theme.
    pub fn svg(&self) -> String {
        let width = self.x(self.lanes.len() - 1) + 76.0;
        let mut canvas = Canvas { picture: self, body: String::new(), width, y: 40.0 };
        self.lines.iter().for_each(|line| canvas.line(line));
        let (rows, height) = (std::mem::take(&mut canvas.body), canvas.y + MARGIN);
        for (index, lane) in self.lanes.iter().enumerate() {
            let x = self.x(index);
            canvas.stroke(RULE, "", &format!("M{x} 34V{}", height - MARGIN));
            let name = tail(&lane.name, MAX_NAME_CHARS);
            canvas.text(
                x,
                24.0,
                self.ink(index),
                r#"text-anchor="middle" font-weight="600""#,
                &name,
            );
        }
        let inks = [TEXT, MUTED, RULE, PAPER, BUSY, GOOD, BAD].into_iter().chain(CONSUMERS);
        let dark: String =
            inks.map(|(class, _, dark)| format!(".groupscope .{class}{{color:{dark}}}")).collect();
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"groupscope\" role=\"img\" \
             width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
             font-family=\"system-ui, sans-serif\" font-size=\"12\" fill=\"currentColor\">\n\
             <title>{}</title>\n<style>@media(prefers-color-scheme:dark){{{dark}}}</style>\n\
             <rect {} width=\"100%\" height=\"100%\" rx=\"8\"/>\n{}{rows}</svg>\n",
            xml_text(&self.title),
            paint(PAPER),
            canvas.body,
        )
    }

    fn x(&self, lane: usize) -> f32 {
        let first = GUTTER + 44.0;
        match lane.checked_sub(self.coordinator) {
            None => first + lane as f32 * CONSUMER_GAP,
            Some(past) => {
                let reach = (self.coordinator as f32 * CONSUMER_GAP + 60.0).max(MIN_REACH);
                first + reach + past as f32 * BROKER_GAP
            }
        }
    }

    fn ink(&self, lane: usize) -> Ink {
        self.lanes[lane].consumer.map_or(TEXT, |number| CONSUMERS[number % CONSUMERS.len()])
    }
}

impl Canvas<'_> {
    fn line(&mut self, line: &Line) {
        let hub = self.picture.x(self.picture.coordinator);
        if !line.time.is_empty() {
            self.text(
                GUTTER - 8.0,
                self.y + 20.0,
                MUTED,
                r#"text-anchor="end" font-size="11""#,
                &line.time,
            );
        }
        match &line.mark {
            Mark::Arrow(arrow) => self.arrow(arrow, hub),
            Mark::Event { lane, title } => {
                self.y += 4.0;
                self.badge(*lane, self.picture.ink(*lane), 4.0, title);
            }
            Mark::Fold(text) => {
                self.y += 22.0;
                self.label(hub, self.y - 5.0, &[(MUTED, text)], r#"font-style="italic""#);
            }
        }
        for (lane, note) in &line.notes {
            let ink = match note.tone {
                Tone::Busy => BUSY,
                Tone::Good => GOOD,
                Tone::Bad => BAD,
                _ => MUTED,
            };
            self.badge(*lane, ink, 10.0, &note.text);
        }
    }

    fn arrow(&mut self, arrow: &Arrow, hub: f32) {
        let (near, far) = (self.picture.x(arrow.consumer), self.picture.x(arrow.broker));
        let (ink, y) = (self.picture.ink(arrow.consumer), self.y + 23.0);
        let (from, to, back) = if arrow.is_reply { (far, near, 7) } else { (near, far, -7) };
        let gist = (if arrow.is_error { BUSY } else { MUTED }, arrow.gist.as_str());
        self.label(hub, y - 7.0, &[(TEXT, &format!("{} ", arrow.name)), gist], "");
        let to = if arrow.is_lost { (from + to) / 2.0 } else { to };
        let dashes = if arrow.is_reply { r#"stroke-dasharray="4 3""# } else { "" };
        self.stroke(ink, dashes, &format!("M{from} {y}H{to}"));
        match arrow.is_lost {
            true => self.stroke(BAD, "", &format!("M{to} {y}m-4-4l8 8m0-8l-8 8")),
            false => self.body += &format!("<path {} d=\"M{to} {y}l{back}-4v8z\"/>\n", paint(ink)),
        }
        self.y += 30.0;
    }

    /// It ends at the coordinator's lane, and hides the lanes behind it.
    fn label(&mut self, hub: f32, y: f32, pieces: &[(Ink, &str)], attributes: &str) {
        let (right, mut spans) = (hub - 10.0, String::new());
        let room = ((right - GUTTER) / CHAR_WIDTH) as usize;
        let mut left = room;
        for (ink, text) in pieces {
            let text = head(text, left);
            left -= text.chars().count().min(left);
            spans += &format!("<tspan {}>{}</tspan>", paint(*ink), xml_text(&text));
        }
        let width = ((room - left) as f32 * CHAR_WIDTH).round();
        self.body += &format!(
            "<rect {} x=\"{}\" y=\"{}\" width=\"{width}\" height=\"15\"/>\n\
             <text x=\"{right}\" y=\"{y}\" text-anchor=\"end\" {attributes}>{spans}</text>\n",
            paint(PAPER),
            right - width,
            y - 11.0,
        );
    }

    fn badge(&mut self, lane: usize, ink: Ink, radius: f32, text: &str) {
        let text = head(text, ((self.width - GUTTER - MARGIN - 16.0) / CHAR_WIDTH) as usize);
        let width = (text.chars().count() as f32 * CHAR_WIDTH + 16.0).round();
        let x = (self.picture.x(lane) - width / 2.0).min(self.width - MARGIN - width).max(GUTTER);
        let shape =
            format!(r#"x="{x}" y="{}" width="{width}" height="20" rx="{radius}""#, self.y + 2.0);
        self.body += &format!(
            "<rect {} {shape}/>\n<rect {} {shape} fill-opacity=\".1\" stroke=\"currentColor\" \
             stroke-opacity=\".5\"/>\n",
            paint(PAPER),
            paint(ink),
        );
        self.text(x + width / 2.0, self.y + 16.0, ink, r#"text-anchor="middle""#, &text);
        self.y += 24.0;
    }

    fn text(&mut self, x: f32, y: f32, ink: Ink, attributes: &str, text: &str) {
        let (paint, text) = (paint(ink), xml_text(text));
        self.body += &format!("<text x=\"{x}\" y=\"{y}\" {paint} {attributes}>{text}</text>\n");
    }

    fn stroke(&mut self, ink: Ink, attributes: &str, steps: &str) {
        let line = r#"fill="none" stroke="currentColor" stroke-width="1.3""#;
        self.body += &format!("<path {} {line} {attributes} d=\"{steps}\"/>\n", paint(ink));
    }
}

fn paint((class, light, _): Ink) -> String {
    format!(r#"class="{class}" color="{light}""#)
}

fn head(text: &str, max_chars: usize) -> String {
    match text.chars().count() > max_chars {
        true => text.chars().take(max_chars.saturating_sub(1)).chain(['…']).collect(),
        false => text.to_owned(),
    }
}

/// Pods' names differ at the end.
fn tail(text: &str, max_chars: usize) -> String {
    let reversed = |text: &str| text.chars().rev().collect::<String>();
    reversed(&head(&reversed(text), max_chars))
}
