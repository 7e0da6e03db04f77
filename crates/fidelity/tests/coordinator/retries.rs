//! When a script that waits is played again, since a busy machine can miss a margin.

use std::thread;
use std::time::Duration;

use anyhow::{Result, bail};

use crate::clock::Late;
use crate::tally::Tally;

const MOST_PLAYS: usize = 20;
/// A timer that fires late inside Kafka looks like a difference, but not this often.
const MOST_DIFFERENCES: usize = 4;
/// Lets a burst of load pass before the same pace is tried again.
const PAUSE: Duration = Duration::from_millis(250);

#[derive(Debug, Clone, Copy)]
pub(crate) struct Pace {
    /// Multiplies the script's times.
    pub(crate) stretch: u16,
    /// How far Kafka's time may be from ours.
    pub(crate) margin_ms: u64,
}

pub(crate) const SLOWING: [Pace; 4] = [slowed(1), slowed(2), slowed(4), slowed(12)];
/// For a broker whose own times cannot be stretched.
pub(crate) const FIXED: [Pace; 1] = [Pace { stretch: 1, margin_ms: 500 }];

const fn slowed(stretch: u16) -> Pace {
    Pace { stretch, margin_ms: 250 * stretch as u64 }
}

/// Only lateness leads to the next pace, and only until a difference is seen: a wider margin would
/// hide a timer that is wrong by a fixed amount.
pub(crate) fn play_until_sure(
    paces: &[Pace],
    mut play: impl FnMut(Pace) -> Result<Tally>,
) -> Result<Tally> {
    let (mut late, mut differing, mut place) = (0, 0, 0);
    let mut errors = Vec::new();
    while late + differing < MOST_PLAYS && differing < MOST_DIFFERENCES {
        let pace = paces[place];
        let error = match play(pace) {
            Ok(tally) => {
                let (late_plays, differing_plays) = (late, differing);
                let widest_margin_ms = pace.margin_ms;
                return Ok(Tally { late_plays, differing_plays, widest_margin_ms, ..tally });
            }
            Err(error) => error,
        };
        *if error.is::<Late>() { &mut late } else { &mut differing } += 1;
        errors.push(format!("# margin {} ms: {error:#}", pace.margin_ms));
        if differing == 0 && place + 1 < paces.len() {
            place += 1;
        } else {
            thread::sleep(PAUSE);
        }
    }
    bail!("{}", errors.join("\n"))
}

#[test]
fn the_margin_widens_after_lateness_alone_and_never_once_a_play_has_differed() -> Result<()> {
    let mut margins = Vec::new();
    let tally = play_until_sure(&SLOWING, |pace| {
        margins.push(pace.margin_ms);
        match margins.len() {
            1 | 3 => Err(anyhow::Error::new(Late(Duration::ZERO)).context("step 1")),
            2 => bail!("a difference"),
            _ => Ok(Tally::default()),
        }
    })?;
    assert_eq!(margins, [250, 500, 500, 500]);
    assert_eq!((tally.late_plays, tally.differing_plays, tally.widest_margin_ms), (2, 1, 500));
    Ok(())
}
