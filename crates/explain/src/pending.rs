//! What stands in for the readers until each is there.

pub(crate) mod logs {
    use crate::Incident;

    pub(crate) fn incident(_: &[(usize, &groupscope_logs::Reading)]) -> Incident {
        Incident::default()
    }

    pub(crate) fn enrich(_: &mut Incident, _: &[(usize, &groupscope_logs::Reading)]) {}
}
