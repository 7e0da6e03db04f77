//! The times that tcpdump prints before each packet.

use super::scan::split_while;

const SECOND_US: u64 = 1_000_000;
const HOUR_US: u64 = 3600 * SECOND_US;
const DAY_US: u64 = 24 * HOUR_US;
/// So many gaps between packets do not each exceed the last by chance.
const CONVINCING_STEPS: usize = 8;

#[derive(Clone, Copy)]
pub(super) enum Stamp {
    /// From `-tt`.
    Unix { us: u64 },
    /// A time of day in an unknown zone, or with `-ttt` and `-ttttt` a length of time.
    Clock { day: Option<u64>, us: u64 },
}

impl Stamp {
    /// `previous` is the word before, which `-tttt` makes a date.
    pub(super) fn parse(previous: &str, word: &str) -> Option<Self> {
        let (whole, fraction) = word.split_once('.')?;
        if !matches!(fraction.len(), 6 | 9) {
            return None;
        }
        match whole.as_bytes() {
            [_, _, b':', _, _, b':', _, _] => {
                let minutes = number(&whole[..2])? * 60 + number(&whole[3..5])?;
                let us = minutes * 60 * SECOND_US + seconds_as_us(&word[6..])?;
                Some(Self::Clock { day: day_number(previous), us })
            }
            digits if digits.len() == 10 => Some(Self::Unix { us: seconds_as_us(word)? }),
            _ => None,
        }
    }
}

/// Each packet's time in microseconds, and whether those are Unix times. Fails with a note.
pub(super) fn resolve(stamps: &[Option<Stamp>]) -> Result<(Vec<Option<u64>>, bool), String> {
    let mut clocks = Vec::new();
    let mut first_day = None;
    for stamp in stamps.iter().flatten() {
        if let &Stamp::Clock { day, us } = stamp {
            first_day = first_day.or(day);
            clocks.push(us);
        }
    }
    let steps_back = clocks.windows(2).filter(|pair| pair[1] < pair[0]).count();
    let starts_at_zero = first_day.is_none() && clocks.first() == Some(&0);
    if starts_at_zero && steps_back == 0 && (3..=CONVINCING_STEPS).contains(&clocks.len()) {
        let note = "The times are unknown: they may count from the packet before (-ttt) or from \
                    the first (-ttttt). Print them with -tt.";
        return Err(note.to_owned());
    }
    let are_gaps = first_day.is_none()
        && steps_back > 0
        && steps_back * 8 >= clocks.len()
        && clocks.iter().all(|&us| us < HOUR_US);
    let mut latest = 0_u64;
    let times = stamps.iter().map(|stamp| {
        latest = match (*stamp)? {
            Stamp::Unix { us } => us,
            Stamp::Clock { us, .. } if are_gaps => latest + us,
            Stamp::Clock { day: Some(day), us } => day.saturating_sub(first_day?) * DAY_US + us,
            // A clock that falls by more than half a day has passed midnight.
            Stamp::Clock { day: None, us } => {
                (latest + DAY_US / 2).saturating_sub(us) / DAY_US * DAY_US + us
            }
        };
        Some(latest)
    });
    Ok((times.collect(), clocks.is_empty()))
}

/// Reads `1717286398.253999949`, to the nearest microsecond.
pub(super) fn seconds_as_us(text: &str) -> Option<u64> {
    let (whole, fraction) = text.split_once('.')?;
    let nanoseconds = number(fraction)? * 10_u64.pow(9_usize.checked_sub(fraction.len())? as u32);
    Some(number(whole)? * SECOND_US + (nanoseconds + 500) / 1000)
}

fn number(text: &str) -> Option<u64> {
    let (digits, rest) = split_while(text, |byte| byte.is_ascii_digit());
    digits.parse().ok().filter(|_| rest.is_empty() && digits.len() <= 10)
}

/// Days from a fixed day to `2024-06-01`. Years start in March here, so that leap days come last.
fn day_number(date: &str) -> Option<u64> {
    let [_, _, _, _, b'-', _, _, b'-', _, _] = date.as_bytes() else { return None };
    let months = (number(&date[..4])? * 12 + number(&date[5..7])?).checked_sub(3)?;
    let (year, month) = (months / 12, months % 12);
    Some(
        year * 365 + year / 4 - year / 100
            + year / 400
            + (153 * month + 2) / 5
            + number(&date[8..])?,
    )
}
