//! A scenario's whole run, and its steps by position.

use groupscope_report::diagram::Picture;
use groupscope_report::{run, step};
use groupscope_sim::{Scenario, Simulation};
use groupscope_trace::{Analysis, Bookmark, Weight};
use wasm_bindgen::prelude::*;

use crate::{Outcome, to_js};

#[wasm_bindgen]
pub struct Run {
    simulation: Simulation,
    analysis: Analysis,
}

#[wasm_bindgen]
impl Run {
    #[wasm_bindgen(constructor)]
    pub fn new(text: &str) -> Outcome<Self> {
        let simulation = Simulation::run(Scenario::parse(text)?)?;
        Ok(Self { analysis: Analysis::new(simulation.trace(), Simulation::GROUP), simulation })
    }

    pub fn summary(&self) -> Outcome {
        to_js(&run::Document::new(&self.simulation, &self.analysis))
    }

    pub fn warnings(&self) -> Vec<String> {
        self.simulation.scenario().warnings().iter().map(ToString::to_string).collect()
    }

    pub fn after(&self, from: usize, all: bool) -> Option<usize> {
        let weights = self.analysis.weights();
        (from + 1..weights.len()).find(|&step| weights[step] >= min_weight(all))
    }

    pub fn before(&self, from: usize, all: bool) -> Option<usize> {
        let weights = self.analysis.weights();
        (0..from).rfind(|&step| step == 0 || weights[step] >= min_weight(all))
    }

    pub fn find(&self, name: &str) -> Outcome<usize> {
        let bookmark: Bookmark = name.parse()?;
        Ok(bookmark.find(self.simulation.trace(), &self.analysis).ok_or_else(|| bookmark.miss())?.0)
    }

    pub fn describe(&self, index: usize) -> Outcome {
        to_js(&step::Document::new(self.simulation.trace(), &self.analysis, index))
    }

    pub fn diagram(&self, is_mermaid: bool, from: &str, to: &str, all: bool) -> Outcome<String> {
        let trace = self.simulation.trace();
        let picture =
            Picture::new(trace, &self.analysis, &from.parse()?, &to.parse()?, min_weight(all))?;
        Ok(if is_mermaid { picture.mermaid() } else { picture.svg() })
    }
}

fn min_weight(all: bool) -> Weight {
    if all { Weight::Routine } else { Weight::Notable }
}
