//! The few SVG elements that the pictures are made of. Users' text only ever goes through `text`.

pub(super) const WIDTH: usize = 1000;
pub(super) const MARGIN: usize = 20;
pub(super) const LINE_HEIGHT: usize = 18;
/// About what a character takes at the pictures' font size.
pub(super) const CHAR_WIDTH: usize = 7;

pub(super) const STRONG: &str = r#"font-weight="600""#;
pub(super) const FAINT: &str = r#"opacity=".7""#;
pub(super) const BAD: &str = r##"class="bad" fill="#e0362c""##;
pub(super) const RULE: &str = r#"fill="none" stroke="currentColor" opacity=".16""#;

/// A picture that is drawn from the top down.
pub(super) struct Svg {
    body: String,
    pub width: usize,
    pub y: usize,
}

impl Svg {
    pub(super) fn new() -> Self {
        Self::of_width(WIDTH)
    }

    pub(super) fn of_width(width: usize) -> Self {
        Self { body: String::new(), width, y: MARGIN }
    }

    pub(super) fn markup(&mut self, markup: &str) {
        self.body += markup;
        self.body += "\n";
    }

    pub(super) fn path(&mut self, attributes: &str, steps: &str) {
        if !steps.is_empty() {
            self.markup(&format!(r#"<path {attributes} d="{steps}"/>"#));
        }
    }

    pub(super) fn text(&mut self, x: usize, y: usize, attributes: &str, text: &str) {
        let text = groupscope_text::xml_text(text);
        self.markup(&format!(r#"<text x="{x}" y="{y}" {attributes}>{text}</text>"#));
    }

    /// Wraps the text between `x` and the right margin, and moves down past it.
    pub(super) fn paragraph(&mut self, x: usize, attributes: &str, text: &str) {
        let room = (self.width - MARGIN - x) / CHAR_WIDTH;
        let chars: Vec<char> = text.chars().collect();
        let mut rest = chars.as_slice();
        while !rest.is_empty() {
            let space = rest.get(..=room).map(|line| line.iter().rposition(|it| *it == ' '));
            let (line, later) =
                rest.split_at(space.map_or(rest.len(), |at| at.unwrap_or(room) + 1));
            self.y += LINE_HEIGHT;
            self.text(x, self.y, attributes, &line.iter().collect::<String>());
            rest = later;
        }
    }

    pub(super) fn rule(&mut self) {
        self.path(RULE, &format!("M{MARGIN} {}.5H{}", self.y, self.width - MARGIN));
    }

    pub(super) fn finish(self) -> String {
        let (body, width, height) = (self.body, self.width, self.y + MARGIN);
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"comparison\" role=\"img\" \
             aria-label=\"Who read each partition, and the lag, under each strategy\" \
             width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
             font-family=\"system-ui, sans-serif\" font-size=\"12\" fill=\"currentColor\">\n\
             {body}</svg>\n"
        )
    }
}

pub(super) fn rectangle(x: usize, y: usize, width: usize, height: usize) -> String {
    format!("M{x} {y}h{width}v{height}h-{width}z")
}
