//! Several inputs into one incident.

use std::borrow::{Borrow, Cow};

use groupscope_import::Paste;
use groupscope_trace::{Origin, Trace, file, words};

use crate::frames::Tracer;
use crate::{Content, Error, Incident, Input, Kind, Place, Spot, layouts, logs, merge};

/// The most inputs of one incident.
pub const MAX_INPUTS: usize = 1000;
/// The most frames of all inputs together.
const MAX_FRAMES: usize = 2_000_000;

/// Reads the inputs as one incident: a capture or a broker's log, say, with clients' logs and tables.
pub fn explain(inputs: &[impl Borrow<Input>]) -> Result<Incident, Error> {
    Ok(Explainer::new(inputs)?.finish())
}

/// [`explain`] in slices, for a caller that must stay responsive.
pub struct Explainer<'a> {
    inputs: Vec<&'a Input>,
    /// Each with the position of its input.
    pastes: Vec<(usize, &'a Paste)>,
    /// Whether frames without a date were left out.
    has_strays: bool,
    tracer: Option<Tracer<'a>>,
    /// Where each frame came from, if several pastes were merged.
    origins: Option<Vec<Place>>,
}

impl<'a> Explainer<'a> {
    pub fn new(inputs: &'a [impl Borrow<Input>]) -> Result<Self, Error> {
        let inputs: Vec<&Input> = inputs.iter().map(Borrow::borrow).collect();
        if inputs.len() > MAX_INPUTS {
            return Err(Error::new(format!("there are over {MAX_INPUTS} inputs")));
        }
        if let (Some(saved), [_, _, ..]) =
            (inputs.iter().find(|it| it.kind() == Kind::Trace), inputs.as_slice())
        {
            let error = Error::new("a saved trace cannot be joined with other inputs");
            return Err(error.with_help("give it alone").in_input(&saved.name));
        }
        let pastes = inputs.iter().enumerate().filter_map(|(at, it)| Some((at, it.paste()?)));
        let mut pastes: Vec<(usize, &Paste)> = pastes.collect();
        if pastes.iter().map(|it| it.1.frames.len()).sum::<usize>() > MAX_FRAMES {
            let error = Error::new(format!("the inputs have over {MAX_FRAMES} frames in all"));
            return Err(error.with_help("give those from around the incident"));
        }
        // One frame that cannot be placed in time must not cost a capture its clock.
        let dated = pastes.iter().filter(|it| it.1.has_dates).count();
        let has_strays = (1..pastes.len()).contains(&dated);
        pastes.retain(|it| it.1.has_dates || !has_strays);
        let (tracer, origins) = match pastes[..] {
            [(input, paste)] => (Some(Tracer::new(Cow::Borrowed(paste), input)), None),
            _ => (merge::merge(&pastes))
                .map(|(merged, origins)| (Tracer::new(Cow::Owned(merged), 0), origins))
                .unzip(),
        };
        Ok(Self { inputs, pastes, has_strays, tracer, origins })
    }

    /// Follows up to this many frames, and says whether only [`Self::finish`] is left.
    pub fn advance(&mut self, frames: usize) -> bool {
        self.tracer.as_mut().is_none_or(|tracer| tracer.advance(frames))
    }

    /// The frames that have been followed, and how many there are.
    pub fn progress(&self) -> (usize, usize) {
        self.tracer.as_ref().map_or((0, 0), Tracer::progress)
    }

    pub fn finish(mut self) -> Incident {
        let mut incident = match self.inputs[..] {
            [Input { content: Content::Trace(saved), .. }] => Incident {
                trace: saved.trace.clone(),
                began_unix_ms: saved.began_unix_ms,
                places: vec![None; saved.trace.steps.len()],
                ..Incident::default()
            },
            _ => self.import(),
        };
        incident.began_unix_ms.take_if(|ms| *ms > file::MAX_UNIX_MS);
        debug_assert_eq!(incident.places.len(), incident.trace.steps.len());
        incident.sources = self.inputs.iter().map(|input| input.source()).collect();
        for (number, input) in (1..).zip(&self.inputs) {
            for note in input.notes() {
                let told = |name: &str| match self.inputs.len() {
                    1 => note.clone(),
                    _ => format!("{name}: {note}"),
                };
                incident.notes.push(told(&input.name));
                // A capture's notes count what was lost. A text's may quote it.
                if input.kind() == Kind::Capture {
                    incident.caveats.push(told(&format!("input-{number}")));
                }
            }
        }
        incident
    }

    fn import(&mut self) -> Incident {
        let readings = self.inputs.iter().enumerate().filter_map(|(at, it)| match &it.content {
            Content::Text { reading, .. } => Some((at, reading)),
            _ => None,
        });
        let tables =
            readings.clone().flat_map(|(at, it)| it.layouts.iter().map(move |it| (at, it.clone())));
        let tables: Vec<_> = tables.collect();
        let texts: Vec<_> = readings.filter(|(_, it)| !it.entries.is_empty()).collect();

        let framed = self.follow_frames();
        let shows_nothing = framed.as_ref().is_some_and(|it| rebalances(it) == 0);
        let has_capture = self.inputs.iter().any(|it| it.kind() == Kind::Capture);
        let mut incident = match (framed, texts.is_empty()) {
            (Some(framed), true) if tables.is_empty() || !framed.trace.steps.is_empty() => framed,
            (_, true) => {
                let mut trace = Trace::imported(Origin::Logs);
                trace.is_untimed = true;
                Incident { trace, ..Incident::default() }
            }
            (None, false) => logs::incident(&texts),
            (Some(mut framed), false) => {
                // A few pasted frames must not hide what a log says.
                let logged = (shows_nothing || !has_capture).then(|| logs::incident(&texts));
                match logged.filter(|it| shows_nothing || rebalances(it) > rebalances(&framed)) {
                    Some(mut logged) => {
                        let note =
                            "The log lines show more than the frames, so the rows come from them.";
                        logged.caveat(note);
                        logged
                    }
                    None => {
                        logs::enrich(&mut framed, &texts);
                        framed
                    }
                }
            }
        };
        incident.layouts = tables;
        layouts::enrich(&mut incident);
        if shows_nothing {
            incident.caveat(&self.point_to_decoding());
        }
        if self.has_strays {
            incident.caveat(
                "Frames without a date cannot be placed among the others, and are left out.",
            );
        }
        incident
    }

    fn follow_frames(&mut self) -> Option<Incident> {
        let mut incident = self.tracer.take()?.finish();
        let Some(origins) = &self.origins else { return Some(incident) };
        for place in &mut incident.places {
            *place = place.and_then(|place| match place.spot {
                Spot::Frame(frame) => origins.get(frame).copied(),
                Spot::Line(_) => None,
            });
        }
        Some(incident)
    }

    fn point_to_decoding(&self) -> String {
        let mut titles: Vec<String> = Vec::new();
        for frame in self.pastes.iter().flat_map(|(_, paste)| &paste.frames).take(1000) {
            let title = frame.title();
            if !titles.contains(&title) {
                titles.push(title);
            }
        }
        format!(
            "The bytes show no whole rebalance. They hold: {}. Decoding them labels every field, \
             as `groupscope decode` does.",
            words::list(&titles)
        )
    }
}

fn rebalances(incident: &Incident) -> usize {
    incident.rebalance_counts().iter().sum()
}
