//! Time stamps, in the usual layouts.

pub(crate) const DAY_MS: i64 = 86_400_000;
const QUARTER_HOUR_MS: i64 = 900_000;
const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stamp {
    /// Since 1970 as the clock has it, or since the start of its first year or day.
    pub ms: i64,
    pub clock: Clock,
}

/// How much of a moment a stamp gives, from least to most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clock {
    TimeOfDay,
    NoYear,
    NoZone,
    Utc,
}

impl Stamp {
    /// The writer's own stamp is the more exact, but a collector's may add the date or the zone.
    pub(crate) fn best(own: Option<Self>, collector: Option<Self>) -> Option<Self> {
        match (own, collector) {
            (Some(own), Some(outer)) if outer.clock > own.clock => {
                let quarters =
                    (outer.ms - own.ms + QUARTER_HOUR_MS / 2).div_euclid(QUARTER_HOUR_MS);
                Some(Self { ms: own.ms + quarters * QUARTER_HOUR_MS, clock: outer.clock })
            }
            _ => own.or(collector),
        }
    }

    /// Seconds, milliseconds, microseconds or nanoseconds since 1970, told apart by their length.
    pub(crate) fn from_epoch(text: &str) -> Option<Self> {
        let digits = count_digits(text.as_bytes());
        let ms = match digits {
            10 => text[..10].parse::<i64>().ok()? * 1000 + fraction(&text.as_bytes()[10..]).0,
            13 | 16 | 19 => text[..13].parse().ok()?,
            _ => return None,
        };
        text.starts_with(['1', '2']).then_some(Self { ms, clock: Clock::Utc })
    }
}

/// The first stamp in the text, and where it ends.
pub(crate) fn find(text: &str) -> Option<(Stamp, usize)> {
    let bytes = text.as_bytes();
    let mut epochs = text.match_indices('|').map(|(at, _)| at + 1).take(2).chain([0]);
    let epoch = epochs.find_map(|at| Some((Stamp::from_epoch(&text[at..])?, at)));
    if let Some((stamp, at)) = epoch {
        return Some((stamp, at + count_digits(&bytes[at..])));
    }
    let mut colons = text.match_indices(':').map(|(at, _)| at);
    let (start, mut ms, mut end) = colons.find_map(|colon| time_of_day(bytes, colon))?;
    for (mark, hours) in [(" AM", 0), (" PM", 12)] {
        if text[end..].starts_with(mark) {
            (ms, end) = (ms % (DAY_MS / 2) + hours * 3_600_000, end + mark.len());
        }
    }
    let Some((days, clock)) = date_before(&text[..start]) else {
        return Some((Stamp { ms, clock: Clock::TimeOfDay }, end));
    };
    let ms = days * DAY_MS + ms;
    Some(match zone(&bytes[end..]).filter(|_| clock == Clock::NoZone) {
        Some((ahead_ms, length)) => (Stamp { ms: ms - ahead_ms, clock: Clock::Utc }, end + length),
        None => (Stamp { ms, clock }, end),
    })
}

/// The start, value and end of `h:mm:ss.fff`, given its first colon.
fn time_of_day(bytes: &[u8], colon: usize) -> Option<(usize, i64, usize)> {
    let digits = bytes[..colon].iter().rev().take(3).take_while(|it| it.is_ascii_digit()).count();
    let start = colon - digits;
    let hours = number(&bytes[start..colon]).filter(|it| digits < 3 && *it < 24)?;
    let &[m0, m1, b':', s0, s1, ref rest @ ..] = &bytes[colon + 1..] else { return None };
    let (minutes, seconds) = (number(&[m0, m1])?, number(&[s0, s1])?);
    let (ms, length) = fraction(rest);
    let is_time = minutes < 60 && seconds <= 60 && count_digits(rest) == 0;
    is_time.then_some((
        start,
        ((hours * 60 + minutes) * 60 + seconds) * 1000 + ms,
        colon + 6 + length,
    ))
}

/// The milliseconds in a leading `.5` or `,508123`, and its length.
fn fraction(bytes: &[u8]) -> (i64, usize) {
    let [mark @ (b'.' | b',' | b':'), rest @ ..] = bytes else { return (0, 0) };
    let digits = count_digits(rest);
    if digits == 0 || (*mark == b':' && digits != 3) {
        return (0, 0);
    }
    let kept = digits.min(3);
    (number(&rest[..kept]).unwrap_or(0) * 10i64.pow(3 - kept as u32), digits + 1)
}

/// How far a leading zone is ahead of UTC, and its length.
fn zone(bytes: &[u8]) -> Option<(i64, usize)> {
    let space = usize::from(bytes.starts_with(b" "));
    let (sign, hours, minutes, length) = match bytes[space..] {
        [b'Z', ..] if space == 0 => return Some((0, 1)),
        [b'U', b'T', b'C', ..] => return Some((0, space + 3)),
        [sign, h0, h1, b':', m0, m1, ..] => (sign, [h0, h1], [m0, m1], 6),
        [sign, h0, h1, m0, m1, ..] if m0.is_ascii_digit() => (sign, [h0, h1], [m0, m1], 5),
        [sign, h0, h1, ..] if space == 0 => (sign, [h0, h1], *b"00", 3),
        _ => return None,
    };
    let sign = [(b'+', 1), (b'-', -1)].iter().find(|it| it.0 == sign)?.1;
    let (hours, minutes) = (number(&hours).filter(|it| *it <= 14)?, number(&minutes)?);
    Some((sign * (hours * 60 + minutes) * 60_000, space + length))
}

/// The date that the text ends with. One such as `03/04/2026` could be either way round, so it is none.
fn date_before(text: &str) -> Option<(i64, Clock)> {
    let text = text.strip_suffix(['T', '_']).unwrap_or(text);
    let mut words = text.rsplit(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
    let (last, middle) = (words.next()?, words.next()?);
    let first = words.next().unwrap_or_default();
    let value = |word: &str| number(word.as_bytes());
    let year = |word: &str| value(word).filter(|it| (1970..3000).contains(it));
    let month =
        |word: &str| Some(MONTHS.iter().position(|it| word.eq_ignore_ascii_case(it))? as i64 + 1);
    let (year, month, day) = match (year(first), month(first), month(middle), year(last)) {
        (_, _, Some(month), Some(year)) => (year, month, value(first)?),
        (_, _, Some(month), None) => {
            return Some((days(1970, month, value(last)?)?, Clock::NoYear));
        }
        (_, Some(month), _, Some(year)) => (year, month, value(middle)?),
        (Some(year), ..) => (year, value(middle)?, value(last)?),
        _ => return None,
    };
    Some((days(year, month, day)?, Clock::NoZone))
}

/// Since 1 January 1970.
fn days(year: i64, month: i64, day: i64) -> Option<i64> {
    ((1..=12).contains(&month) && (1..=31).contains(&day)).then_some(())?;
    // Years that begin in March have their leap day last.
    let (year, month) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    let leap_days = year / 4 - year / 100 + year / 400;
    Some(year * 365 + leap_days + (153 * month + 2) / 5 + day - 719_469)
}

pub(crate) fn count_digits(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|it| it.is_ascii_digit()).count()
}

fn number(digits: &[u8]) -> Option<i64> {
    let is_number = (1..=4).contains(&digits.len()) && count_digits(digits) == digits.len();
    is_number.then(|| digits.iter().fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0')))
}
