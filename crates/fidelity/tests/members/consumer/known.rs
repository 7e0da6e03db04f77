//! The cases that a simulated member takes differently. docs/kip-848.md gives the reasons.

use crate::known::Known;

pub(super) fn of(case: &str) -> Option<Known> {
    let _ = case;
    None
}
