//! Each row's ownership timeline and lag, on one time axis and one lag scale.

use std::num::NonZeroU64;

use groupscope_trace::words;

use super::plot::{COLOURS, COLUMNS, MAX_LANES, MAX_NAMES, Plot, UNREAD};
use super::svg::{
    BAD, CHAR_WIDTH, FAINT, LINE_HEIGHT, MARGIN, RULE, STRONG, Svg, WIDTH, rectangle,
};
use super::{Comparison, Row};

const LEFT: usize = WIDTH - MARGIN - COLUMNS;
/// On a phone the plots are half as wide, and lie below their labels.
const NARROW_WIDTH: usize = COLUMNS / 2 + 2 * MARGIN;
const LAG_HEIGHT: usize = 32;
const MAX_NAME_CHARS: usize = 24;
/// The page's hues, at a lightness that suits a light and a dark background alike.
const PALETTE: [&str; COLOURS] =
    ["#4a84ec", "#dd9a35", "#25a67e", "#a868e4", "#35b0d0", "#d977b5", "#8fa530", "#a38a72"];
const HATCH: &str = r##"<pattern id="unread" width="5" height="5" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
<path d="M0 0h5v5H0z" fill="#ee3b30"/><path d="M0 0h2v5H0z" fill="#a81810"/></pattern>"##;
const DASHED: &str = r#"stroke="currentColor" stroke-dasharray="3" opacity=".7""#;
const LAG: &str = r#"class="lag" fill-opacity=".18" stroke="currentColor" stroke-opacity=".7" stroke-linejoin="round""#;

impl Comparison {
    /// The timelines and lag charts as an `<svg>` to put in a page. It has no style sheet, and its
    /// text takes the colour around it.
    pub fn chart(&self) -> String {
        let mut svg = Svg::new();
        self.draw_chart(&mut svg);
        svg.finish()
    }

    /// As [`Self::chart`], for a screen as narrow as a phone's.
    #[doc(hidden)]
    pub fn narrow_chart(&self) -> String {
        let mut svg = Svg::of_width(NARROW_WIDTH);
        self.draw_chart(&mut svg);
        svg.finish()
    }

    pub(super) fn draw_chart(&self, svg: &mut Svg) {
        let outcomes = || self.rows.iter().filter_map(|row| row.outcome.as_ref().ok());
        let drawn = outcomes().flat_map(|it| it.plot.lag.iter().skip(self.first_column() + 1));
        let peaks = outcomes().map(|it| it.peak_lag.processing);
        let top_lag = peaks.chain(drawn.copied()).max().unwrap_or(0);
        svg.markup(HATCH);
        self.draw_legend(svg, outcomes().next().map(|it| &it.plot), top_lag);
        self.draw_axis(svg);
        for row in &self.rows {
            draw_row(svg, row, top_lag, self.first_column());
        }
        svg.rule();
        self.draw_axis(svg);
    }

    /// Where the figures begin.
    fn first_column(&self) -> usize {
        (self.scenario.measure_from_ms * COLUMNS as u64 / self.scenario.duration_ms.max(1)) as usize
    }

    fn draw_legend(&self, svg: &mut Svg, plot: Option<&Plot>, top_lag: u64) {
        let mut x = MARGIN;
        let mut entry = |svg: &mut Svg, paint: &str, label: &str| {
            let mut shown: String = label.chars().take(MAX_NAME_CHARS).collect();
            shown.extend((shown.len() < label.len()).then_some('…'));
            let width =
                30 + CHAR_WIDTH * shown.chars().map(|it| it.len_utf8().min(2)).sum::<usize>();
            if x + width > svg.width - MARGIN {
                (x, svg.y) = (MARGIN, svg.y + LINE_HEIGHT);
            }
            svg.path(paint, &rectangle(x, svg.y, 12, 12));
            svg.text(x + 17, svg.y + 10, "", &shown);
            x += width;
        };
        entry(svg, &paint(UNREAD), "unread");
        let is_crowd = self.names.len() > MAX_NAMES;
        for (index, name) in self.names.iter().enumerate().filter(|_| !is_crowd) {
            entry(svg, &paint((index % COLOURS) as u8), name);
        }
        svg.y += 12;
        let mut key = match plot {
            Some(plot) if plot.partitions > MAX_LANES => {
                format!("The lanes are {} of the {} partitions.", plot.lanes.len(), plot.partitions)
            }
            _ => "Each lane is a partition.".to_owned(),
        };
        if is_crowd {
            key += " A lane changes colour when its partition moves.";
        }
        key += " A tick marks a rebalance. The shortest gap is drawn one pixel wide.";
        if self.first_column() > 0 {
            key += " The figures count from the dashed line.";
        }
        if top_lag > 0 {
            key += &format!(" Lag runs from 0 to {top_lag} records.");
        }
        svg.paragraph(MARGIN, FAINT, &key);
        svg.y += 8;
    }

    fn draw_axis(&self, svg: &mut Svg) {
        const STEPS_S: [u64; 13] = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 10_800];
        let end_ms = self.scenario.duration_ms.max(1);
        let most = if is_narrow(svg) { 4000 } else { 8000 };
        let step_s = STEPS_S.into_iter().find(|step_s| end_ms <= step_s * most).unwrap_or(10_800);
        for at_ms in (0..=end_ms).step_by(step_s as usize * 1000) {
            let column = (at_ms * COLUMNS as u64 / end_ms) as usize;
            let x = if is_narrow(svg) { MARGIN + column / 2 } else { LEFT + column };
            let anchor = if x + 40 > svg.width { "end" } else { "middle" };
            svg.text(
                x,
                svg.y + 15,
                &format!(r#"{FAINT} text-anchor="{anchor}""#),
                &words::span(at_ms),
            );
            svg.path(RULE, &format!("M{x} {}v4m0 14v4", svg.y));
        }
        svg.y += 22;
    }
}

fn is_narrow(svg: &Svg) -> bool {
    svg.width == NARROW_WIDTH
}

fn draw_row(svg: &mut Svg, row: &Row, top_lag: u64, first_column: usize) {
    svg.rule();
    let (mut top, is_narrow) = (svg.y, is_narrow(svg));
    let left = if is_narrow { MARGIN } else { LEFT };
    svg.text(MARGIN, top + 22, STRONG, &row.title());
    let outcome = match &row.outcome {
        Ok(outcome) => outcome,
        Err(_) => {
            svg.y += if is_narrow { 22 } else { 4 };
            svg.paragraph(left, FAINT, &row.warnings().concat());
            svg.y += 12;
            return;
        }
    };
    let rebalances = words::count(outcome.rebalances, "rebalance");
    let costs = format!("{rebalances}, {} moved", outcome.moved);
    let unread = format!("{} unread", words::span(outcome.unread_partition_ms));
    let lag = format!("lag up to {}", outcome.peak_lag.processing);
    let bottom = top + if top_lag > 0 { 71 } else { 55 };
    if is_narrow {
        let lag = if top_lag > 0 { format!(", {lag}") } else { String::new() };
        svg.y += 22;
        svg.paragraph(MARGIN, FAINT, &format!("{costs}, {unread}{lag}"));
        top = svg.y;
        svg.markup(&format!(
            r#"<g transform="translate({MARGIN}) scale(.5 1) translate(-{LEFT})">"#
        ));
    } else {
        svg.text(MARGIN, top + 39, FAINT, &costs);
        svg.text(MARGIN, top + 55, FAINT, &unread);
    }

    let plot = &outcome.plot;
    let ticks = plot.rebalances.iter().map(|column| rectangle(LEFT + column, top + 6, 1, 5));
    svg.path(FAINT, &ticks.collect::<String>());
    svg.y += 13;
    draw_lanes(svg, plot);
    if let Some(top_lag) = NonZeroU64::new(top_lag) {
        svg.y += LAG_HEIGHT + 4;
        let mut steps = format!("M{} {}", LEFT + first_column, svg.y);
        for (column, &lag) in plot.lag.iter().enumerate().skip(first_column) {
            let height = lag.min(top_lag.get()).saturating_mul(10 * LAG_HEIGHT as u64) / top_lag;
            let tenths = 10 * svg.y as u64 - height;
            steps += &format!(" {} {}.{}", LEFT + column, tenths / 10, tenths % 10);
        }
        svg.path(LAG, &format!("{steps}V{}", svg.y));
        if !is_narrow {
            svg.text(MARGIN, top + 71, FAINT, &lag);
        }
    }
    if first_column > 0 {
        svg.path(DASHED, &format!("M{}.5 {}V{}", LEFT + first_column, top + 6, svg.y));
    }
    if is_narrow {
        svg.markup("</g>");
    }
    for trouble in &outcome.troubles {
        svg.paragraph(left, BAD, trouble);
    }
    svg.y = svg.y.max(bottom) + 10;
}

fn draw_lanes(svg: &mut Svg, plot: &Plot) {
    let pitch = (72 / plot.lanes.len().max(1)).clamp(1, 10);
    let height = if pitch > 3 { pitch - 1 } else { pitch };
    let mut paths = [const { String::new() }; COLOURS + 1];
    for lane in &plot.lanes {
        let mut x = LEFT;
        for run in lane.chunk_by(|a, b| a == b) {
            if let Some(path) = paths.get_mut(usize::from(run[0])) {
                *path += &rectangle(x, svg.y, run.len(), height);
            }
            x += run.len();
        }
        svg.y += pitch;
    }
    for (fill, path) in (0..).zip(&paths) {
        svg.path(&paint(fill), path);
    }
}

fn paint(fill: u8) -> String {
    match PALETTE.get(usize::from(fill)) {
        Some(colour) => format!(r#"class="c{fill}" fill="{colour}" fill-opacity=".6""#),
        None => r#"class="unread" fill="url(#unread)""#.to_owned(),
    }
}
