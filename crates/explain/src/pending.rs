//! What stands in for the readers until each is there.

use groupscope_import::Paste;

use crate::Incident;

pub(crate) struct Tracer<'a>(&'a Paste);

impl<'a> Tracer<'a> {
    pub(crate) fn new(paste: &'a Paste, _: usize) -> Self {
        Self(paste)
    }

    pub(crate) fn advance(&mut self, _: usize) -> bool {
        true
    }

    pub(crate) fn progress(&self) -> (usize, usize) {
        (0, self.0.frames.len())
    }

    pub(crate) fn finish(self) -> Incident {
        Incident::default()
    }
}

pub(crate) mod logs {
    use crate::Incident;

    pub(crate) fn incident(_: &[(usize, &groupscope_logs::Reading)]) -> Incident {
        Incident::default()
    }

    pub(crate) fn enrich(_: &mut Incident, _: &[(usize, &groupscope_logs::Reading)]) {}
}
