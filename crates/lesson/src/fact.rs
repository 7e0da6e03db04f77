//! A value from a run, and whether some words state it.

use std::fmt;

use groupscope_trace::words;
use groupscope_wire::ErrorCode;
use groupscope_wire::inspect::Value;

const NUMBER_WORDS: [&str; 13] = [
    "no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven",
    "twelve",
];
const NOTHING: [&str; 6] = ["nothing", "none", "nobody", "never", "null", "empty"];
/// "1 min" is no way to say 35 s, although it is what 35 s rounds to.
const MAX_ROUNDING: f64 = 0.1;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Fact {
    Number(i64),
    Millis(i64),
    Error(ErrorCode),
    Text(String),
    List(Vec<Fact>),
    Nothing,
}

impl Fact {
    /// A number under a key such as `started_ms` or `session.timeout.ms` is a time.
    pub(crate) fn number(number: i64, key: &str) -> Self {
        let is_time = key.ends_with("_ms") || key.ends_with(".ms");
        if is_time { Self::Millis(number) } else { Self::Number(number) }
    }

    pub(crate) fn of_field(value: &Value, path: &str) -> Self {
        match value {
            Value::Null | Value::Array(None) => Self::Nothing,
            Value::Integer(number) => Self::number(*number, path),
            Value::Error(code) => Self::Error(*code),
            Value::Api(api) => Self::Number(api.0.into()),
            Value::Array(Some(count)) => Self::Number(*count as i64),
            Value::Text(text) => Self::Text(text.clone()),
            other => Self::Text(other.to_string()),
        }
    }

    pub(crate) fn of_json(json: &serde_json::Value, key: &str) -> Self {
        use serde_json::Value::{Array, Null, Object, String};
        match json {
            Null => Self::Nothing,
            String(text) => Self::Text(text.clone()),
            Array(items) => Self::List(items.iter().map(|it| Self::of_json(it, key)).collect()),
            Object(entries) => Self::List(entries.keys().cloned().map(Self::Text).collect()),
            _ => json
                .as_i64()
                .map_or_else(|| Self::Text(json.to_string()), |it| Self::number(it, key)),
        }
    }

    pub(crate) fn amount(&self) -> Option<i64> {
        match self {
            Self::Number(number) | Self::Millis(number) => Some(*number),
            Self::Error(code) => Some(code.0.into()),
            _ => None,
        }
    }

    /// A time may be rounded to the digits that are written, and a number may have a noun after it.
    pub(crate) fn is_stated_by(&self, text: &str) -> bool {
        let text = text.trim().trim_matches(['"', '“', '”', '`']);
        let is_nothing = NOTHING.contains(&text.to_lowercase().as_str());
        match self {
            Self::Nothing => is_nothing,
            Self::Text(value) => {
                text.eq_ignore_ascii_case(value)
                    || text.eq_ignore_ascii_case(&value.replace('_', " "))
                    || (value.is_empty() && is_nothing)
            }
            Self::List(items) if items.is_empty() => is_nothing,
            Self::List(items) => {
                let stated = items_of(text);
                stated.len() == items.len()
                    && items.iter().zip(stated).all(|(item, text)| item.is_stated_by(&text))
            }
            Self::Error(code) if code.name() == Some(text) => true,
            _ => self.amount().zip(self.read(text)).is_some_and(|(amount, (stated, leeway))| {
                (amount as f64 - stated).abs() <= leeway.min(stated.abs() * MAX_ROUNDING)
            }),
        }
    }

    /// A reader may also type a list in any order, name partitions as `orders-4`, and mean seconds by a bare time.
    pub(crate) fn is_answered_by(&self, text: &str) -> bool {
        let has = |item: &Self, typed: &[String]| {
            typed.iter().any(|it| {
                item.is_stated_by(it)
                    || (item.amount().is_some() && it.rsplit('-').next() == Some(&item.to_string()))
            })
        };
        self.is_stated_by(text)
            || match (self, items_of(text)) {
                (Self::List(items), typed) => {
                    !typed.is_empty()
                        && items.len() == typed.len()
                        && items.iter().all(|it| has(it, &typed))
                }
                _ => self.is_stated_by(&format!("{text} s")),
            }
    }

    /// The number that `text` opens with, in this fact's unit, and half of its last digit's worth.
    pub(crate) fn read(&self, text: &str) -> Option<(f64, f64)> {
        let text = text.trim().to_lowercase().replace('−', "-");
        let end = text.find(|it: char| !it.is_ascii_digit() && !",.-".contains(it));
        let (figure, rest) = match end {
            Some(0) => text.split_once(' ').unwrap_or((&text, "")),
            _ => text.split_at(end.unwrap_or(text.len())),
        };
        let number = match figure {
            "zero" | "none" | "nothing" => 0.0,
            "once" => 1.0,
            "twice" => 2.0,
            _ => match NUMBER_WORDS.iter().position(|word| *word == figure) {
                Some(number) => number as f64,
                None => figure.replace(',', "").parse().ok()?,
            },
        };
        let unit_ms = match (self, rest.split_whitespace().next()) {
            // As in a scenario: `1m30s`.
            (Self::Millis(_), Some(unit)) if unit.contains(|it: char| it.is_ascii_digit()) => {
                return humantime::parse_duration(&text)
                    .ok()
                    .map(|it| (it.as_millis() as f64, 0.0));
            }
            (Self::Millis(_), Some(unit)) => {
                let one = humantime::parse_duration(&format!("1{unit}")).ok();
                one.map(|it| it.as_millis() as f64).or((number == 0.0).then_some(0.0))?
            }
            _ => return Some((number, 0.0)),
        };
        let decimals = figure.split_once('.').map_or(0, |(_, digits)| digits.len() as i32);
        Some((number * unit_ms, unit_ms / 2.0 / 10_f64.powi(decimals)))
    }
}

/// `a, b and c`, or `0–2, 5`.
fn items_of(text: &str) -> Vec<String> {
    const MAX_RANGE: usize = 1000;
    let range = |word: &str| {
        let (first, last) = word.split_once(['–', '-'])?;
        Some(first.parse::<u32>().ok()?..=last.parse().ok()?)
    };
    let words = text.split([',', ' ']).filter(|word| !word.is_empty() && *word != "and");
    let items = words.flat_map(|word| match range(word) {
        Some(numbers) => numbers.take(MAX_RANGE).map(|it| it.to_string()).collect(),
        None => vec![word.to_owned()],
    });
    items.collect()
}

impl fmt::Display for Fact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Millis(ms @ 1000..) if ms % 1000 == 0 => write!(f, "{} s", ms / 1000),
            Self::Millis(ms @ 1000..) => f.write_str(&words::time(ms.unsigned_abs())),
            Self::Millis(ms) => write!(f, "{ms} ms"),
            Self::Error(code) => code.fmt(f),
            Self::Text(text) if text.is_empty() => f.write_str("empty"),
            Self::Text(text) => f.write_str(text),
            Self::List(items) => {
                f.write_str(&words::list(&items.iter().map(Self::to_string).collect::<Vec<_>>()))
            }
            Self::Nothing => f.write_str("null"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(fact: Fact, right: &[&str], wrong: &[&str]) {
        for text in right.iter().chain(wrong) {
            assert_eq!(fact.is_stated_by(text), right.contains(text), "{fact} and {text}");
        }
    }

    #[test]
    fn a_time_may_be_rounded_but_not_out_of_shape() {
        check(
            Fact::Millis(44_612),
            &["45 s", "45s", "44.6 seconds", "44,612"],
            &["44 s", "45.0 s", "1 min", "45"],
        );
        check(
            Fact::Millis(300_000),
            &["five minutes", "5 min", "300 s", "5m", "4m60s"],
            &["5 s", "minutes", "300000 hours", "300000 eggs", "5m1s"],
        );
    }

    #[test]
    fn a_count_is_exact_in_digits_or_words() {
        check(Fact::Number(1200), &["1,200 records", "1200"], &["1,201", "1.2", ""]);
        check(Fact::Number(0), &["no rebalance", "none", "0"], &["one", "not many"]);
        check(Fact::Number(-1), &["−1", "-1"], &["1"]);
        check(Fact::Error(ErrorCode(79)), &["79", "MEMBER_ID_REQUIRED"], &["27", "NONE"]);
    }

    #[test]
    fn a_list_is_stated_whole_and_in_order() {
        let list = Fact::List([0, 1, 2, 5].map(Fact::Number).into());
        let answers = ["5, 2 1 0", "orders-0, orders-1, orders-2, orders-5", "0, 1, 2, 2", "0-2"];
        assert_eq!(answers.map(|it| list.is_answered_by(it)), [true, true, false, false]);
        check(list, &["0–2 and 5", "0, 1, 2, 5"], &["0–2", "5, 0-2", "nothing"]);
        check(Fact::List(Vec::new()), &["nothing"], &["0"]);
        check(Fact::Text("member_left".into()), &["member left"], &["member"]);
    }
}
