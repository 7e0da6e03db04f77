//! The whole comparison as one picture: the table, the chart and the notes.

use groupscope_trace::words;

use super::Comparison;
use super::svg::{BAD, FAINT, MARGIN, STRONG, Svg};

/// The right edge of each column after the first.
const EDGES: [usize; 9] = [265, 375, 475, 560, 645, 705, 780, 880, 980];
const ROW_HEIGHT: usize = 22;
const BACKDROP: &str = "<style>svg.comparison{color:#151a28}.comparison .paper{fill:#fff}\
    .comparison .bad{fill:#b3231c}@media(prefers-color-scheme:dark){svg.comparison{color:#e7eaf2}\
    .comparison .paper{fill:#151923}.comparison .bad{fill:#ff9c94}}</style>\n\
    <rect class=\"paper\" fill=\"#fff\" width=\"100%\" height=\"100%\"/>";

impl Comparison {
    /// An SVG file that follows the viewer's light or dark theme.
    pub fn svg(&self) -> String {
        let mut svg = Svg::new();
        svg.markup(BACKDROP);
        let (group, span) = (&self.scenario.group, words::span(self.scenario.duration_ms));
        let title = format!("{span} of group {group}, under each strategy");
        svg.paragraph(MARGIN, &format!(r#"{STRONG} font-size="15""#), &title);
        svg.y += 10;
        draw_cells(
            &mut svg,
            &Self::HEADINGS.iter().map(|&it| it.to_owned()).collect::<Vec<_>>(),
            FAINT,
        );
        for row in &self.rows {
            svg.rule();
            let is_troubled = row.outcome.as_ref().is_ok_and(|it| !it.troubles.is_empty());
            if row.outcome.is_err() {
                svg.text(
                    EDGES[0],
                    svg.y + 15,
                    &format!(r#"{FAINT} text-anchor="end""#),
                    "not played",
                );
            }
            draw_cells(&mut svg, &row.cells(), if is_troubled { BAD } else { "" });
        }
        svg.rule();
        svg.y += 28;
        self.draw_chart(&mut svg);
        for note in self.notes() {
            svg.y += 3;
            svg.paragraph(MARGIN, FAINT, &note.replace('`', ""));
        }
        svg.finish()
    }
}

fn draw_cells(svg: &mut Svg, cells: &[String], attributes: &str) {
    let y = svg.y + 15;
    svg.text(MARGIN, y, attributes, &cells[0]);
    for (cell, x) in cells[1..].iter().zip(EDGES) {
        svg.text(x, y, &format!(r#"{attributes} text-anchor="end""#), cell);
    }
    svg.y += ROW_HEIGHT;
}
