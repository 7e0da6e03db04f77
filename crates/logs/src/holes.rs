//! What each hole of a template puts into an entry.

use groupscope_events::{Partitions, Trigger};

use crate::envelope::head;
use crate::patterns::{ERRORS, FIELDS, PATTERNS, Scope};
use crate::template::{Filled, Table};
use crate::{Entry, Fact, Request, lists};

/// Longer ids and quotes are not Kafka's.
const MAX_NAME_BYTES: usize = 512;
/// How each language prints that there is no value.
const NOTHING: [&str; 6] = ["", "null", "None", "<nil>", "(null)", "not provided"];

/// Why a line that fits a template makes no entry.
pub(crate) enum Misfit {
    /// A hole holds something else, so another template may be the right one.
    OtherLine,
    /// It is the line, but says nothing of use.
    Idle,
    Unreadable(&'static str),
}

pub(crate) struct Filler<'a> {
    pub table: &'a Table,
    pub entry: &'a mut Entry,
    /// How many of the following lines each name a partition of this entry.
    pub list: usize,
    /// Each row that was used, for the test that all of them are.
    pub rows: &'a mut [bool],
}

impl Filler<'_> {
    pub(crate) fn fill(&mut self, filled: &Filled) -> Result<(), Misfit> {
        filled.iter().try_for_each(|(hole, text)| self.fill_one(hole, text))
    }

    pub(crate) fn fill_fields(&mut self, message: &str) -> Result<(), Misfit> {
        let mut filled =
            FIELDS.iter().filter_map(|(key, hole)| Some((*hole, field(message, key)?)));
        filled.try_for_each(|(hole, text)| self.fill_one(hole, text))
    }

    fn fill_one(&mut self, hole: &str, text: &str) -> Result<(), Misfit> {
        let entry = &mut *self.entry;
        let text = without_logger(text);
        let list = |text| lists::partitions(text).ok_or(Misfit::Unreadable("list of partitions"));
        match hole {
            "group" => entry.group = name(text.strip_suffix(" on close").unwrap_or(text))?,
            // kafka-python's group, where Java has at most the punctuation of its layout.
            "word" if text.starts_with(char::is_alphanumeric) => {
                entry.group = name(first_word(text))?
            }
            "word" => return Err(Misfit::OtherLine),
            "name" => entry.writer.name = name(text)?,
            "member" => entry.member = member_id(text)?,
            "other" => entry.other = member_id(text)?,
            "protocol" if text.contains(' ') => return Err(Misfit::OtherLine),
            "protocol" => entry.protocol = name(text)?,
            // Such as `x temporarily`, from a line about something else.
            "instance" if text.contains(" temporarily") => return Err(Misfit::Idle),
            "instance" => entry.instance = instance_id(text)?,
            "generation" => match number(text)? {
                // No generation could follow it.
                i32::MAX => return Err(Misfit::Unreadable("generation")),
                generation => entry.generation = Some(generation),
            },
            "count" => entry.count = Some(number(text)?),
            "list" => self.list = number(text)?,
            "limit" | "session" => {
                let key =
                    if hole == "limit" { "max.poll.interval.ms" } else { "session.timeout.ms" };
                entry.settings.insert(key.to_owned(), number::<u32>(text)?.to_string());
            }
            "names" => entry.names = lists::names(text),
            "set" if !text.starts_with(['{', 's', '(']) && !text.contains("topic=") => {
                return Err(Misfit::OtherLine);
            }
            "partitions" | "set" => entry.partitions = Some(list(text)?),
            "plan" => match (lists::plan(text), lists::plan_members(text)) {
                (Some(shares), _) => {
                    (entry.count, entry.shares) = (Some(shares.len() as u32), shares);
                }
                (_, Some(ids)) => (entry.count, entry.names) = (Some(ids.len() as u32), ids),
                _ => return Err(Misfit::Unreadable("assignment")),
            },
            "sharer" => {
                entry.shares.push((member_id(text)?.unwrap_or_default(), Partitions::new()))
            }
            "share" => {
                let slash = text.rfind("/[").and_then(|end| text[..end].rfind('/'));
                let slash = slash.ok_or(Misfit::Unreadable("assignment"))?;
                let id = member_id(&text[..slash])?.unwrap_or_default();
                entry.shares.push((id, list(&text[slash + 1..])?));
            }
            "request" if text.contains("commit") => entry.fact = Fact::Refused(Request::Commit),
            "request" if text.contains("join") => entry.fact = Fact::Refused(Request::Join),
            "request" if text.contains("sync") => entry.fact = Fact::Refused(Request::Sync),
            "cause" => return self.cause(text),
            "quote" => self.quote(text),
            "reason" => match self.look_up(Scope::Reason, text) {
                Some((fact, filled)) => {
                    self.entry.fact = fact;
                    return self.fill(&filled);
                }
                None if matches!(self.entry.fact, Fact::Rejoining(_)) => return Err(Misfit::Idle),
                None => {}
            },
            _ => {}
        }
        Ok(())
    }

    fn look_up<'t>(&mut self, scope: Scope, text: &'t str) -> Option<(Fact, Filled<'t>)> {
        let (row, filled) = self.table.within(scope, text)?;
        self.rows[row] = true;
        Some((PATTERNS[row].1, filled))
    }

    fn cause(&mut self, text: &str) -> Result<(), Misfit> {
        let text = text.trim_end().trim_end_matches('.');
        let text = text.strip_suffix(')').unwrap_or(text);
        self.quote(text);
        let own = text.split_once("; client reason: ").map_or(text, |it| it.0);
        let Some((Fact::Prompted(trigger), filled)) = self.look_up(Scope::Cause, own) else {
            self.entry.trigger = Some(Trigger::Unknown);
            return Ok(());
        };
        self.entry.trigger = Some(trigger);
        self.fill(&filled)
    }

    fn quote(&mut self, text: &str) {
        let Some((_, words)) = text.split_once("; client reason: ") else { return };
        let words = head(words.trim(), MAX_NAME_BYTES);
        self.entry.quote = name(words).ok().flatten();
        self.entry.quoted = self.look_up(Scope::Reason, words).map(|it| it.0);
    }
}

/// The code of the error that a message names.
pub(crate) fn error(message: &str) -> Option<i16> {
    // Java prints every broker's address with `isFenced: false`.
    let message = head(message, 2048).replace("isFenced", "").to_ascii_lowercase();
    ERRORS.iter().find(|it| it.1.iter().any(|words| message.contains(words))).map(|it| it.0)
}

/// The value of `key: value, `, `key=value ` or `"key":value`.
pub(crate) fn field<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.match_indices(key).take(8).find_map(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + key.len()..]);
        let (mark, value) = match before.chars().next_back()? {
            '"' => ('"', after.strip_prefix("\":")?.trim_start()),
            ' ' | '\t' if after.starts_with('=') => ('=', &after[1..]),
            ' ' if before.ends_with("; ") || before.ends_with(", ") => {
                (':', after.strip_prefix(':')?.trim_start())
            }
            _ => return None,
        };
        let end = match (mark, value.as_bytes().first()) {
            (_, Some(b'"')) => return Some(value[1..].split_once('"')?.0),
            (_, Some(b'{')) => Some(value.find('}')? + 1),
            ('"', _) => value.find([',', '}']),
            ('=', _) => value.find(' '),
            _ => value.match_indices(", ").map(|it| it.0).find(|at| is_key(&value[at + 2..])),
        };
        Some(&value[..end.unwrap_or(value.len())])
    })
}

fn is_key(text: &str) -> bool {
    let is_part = |it: char| it.is_ascii_alphanumeric() || it == '_';
    text.trim_start_matches(is_part).starts_with(':')
}

/// Kafka's own layout ends a line with the logger's name, and some add the thread after that.
fn without_logger(text: &str) -> &str {
    let logger = [" (kafka.", " (org.apache.", "\t{\""].iter().filter_map(|it| text.find(it)).min();
    text[..logger.unwrap_or(text.len())].trim_end()
}

fn first_word(text: &str) -> &str {
    text.split_whitespace().next().unwrap_or_default()
}

fn name(text: &str) -> Result<Option<String>, Misfit> {
    match text {
        _ if text.len() > MAX_NAME_BYTES => Err(Misfit::OtherLine),
        _ if NOTHING.contains(&text) => Ok(None),
        _ => Ok(Some(text.replace(char::is_control, " "))),
    }
}

/// An id ends with its UUID, and may have spaces before that. One that was overwritten is a word.
fn member_id(text: &str) -> Result<Option<String>, Misfit> {
    let text = head(text, MAX_NAME_BYTES);
    let uuid = text.as_bytes().windows(UUID_BYTES).position(is_uuid);
    name(match uuid {
        Some(at) if !text[..at].contains([';', ',']) => &text[..at + UUID_BYTES],
        _ => first_word(text).trim_end_matches(['.', ';', ',']),
    })
}

const UUID_BYTES: usize = 36;

fn is_uuid(bytes: &[u8]) -> bool {
    let fits = |(at, byte): (usize, &u8)| match at {
        8 | 13 | 18 | 23 => *byte == b'-',
        _ => byte.is_ascii_hexdigit(),
    };
    bytes.len() == UUID_BYTES && bytes.iter().enumerate().all(fits)
}

fn instance_id(text: &str) -> Result<Option<String>, Misfit> {
    let wrapped = text.strip_prefix("Some(").or_else(|| text.strip_prefix("Optional["));
    name(wrapped.map_or(text, |it| it.trim_end_matches([')', ']'])))
}

fn number<T: std::str::FromStr>(text: &str) -> Result<T, Misfit> {
    let end = text.find(|it: char| !it.is_ascii_digit() && it != '-').unwrap_or(text.len());
    text[..end].parse().map_err(|_| Misfit::OtherLine)
}
