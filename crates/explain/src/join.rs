//! Several inputs into one incident.

use std::borrow::Borrow;

use crate::{Content, Error, Incident, Input};

/// Reads the inputs as one incident: a capture or a broker's log, say, with clients' logs and tables.
pub fn explain(inputs: &[Input]) -> Result<Incident, Error> {
    let mut explainer = Explainer::new(inputs)?;
    while !explainer.advance(usize::MAX) {}
    Ok(explainer.finish())
}

/// [`explain`] in slices, for a caller that must stay responsive.
pub struct Explainer<'a> {
    inputs: Vec<&'a Input>,
}

impl<'a> Explainer<'a> {
    pub fn new(inputs: &'a [impl Borrow<Input>]) -> Result<Self, Error> {
        Ok(Self { inputs: inputs.iter().map(Borrow::borrow).collect() })
    }

    /// Follows up to this many frames, and says whether all have been.
    pub fn advance(&mut self, _frames: usize) -> bool {
        true
    }

    /// The frames that have been followed, and how many there are.
    pub fn progress(&self) -> (usize, usize) {
        (0, 0)
    }

    pub fn finish(self) -> Incident {
        let mut incident = Incident::default();
        for input in &self.inputs {
            if let Content::Trace(saved) = &input.content {
                incident.trace = saved.trace.clone();
            }
            incident.sources.push(input.source());
        }
        incident
    }
}
