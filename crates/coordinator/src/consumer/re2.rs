//! Kafka's patterns are RE2/J's. This rewrites them for `regex-lite`, whose syntax differs in corners.
//! Topic names are ASCII without line breaks.

use regex_lite::{Regex, RegexBuilder};

use super::letters::Letters;

const MAX_COMPILED_BYTES: usize = 256 * 1024;
const MAX_REPEAT: u32 = 1000;
const BAD_ESCAPE: &str = "an escape is not known";
const BAD_RANGE: &str = "a range in [ ] is backwards or not known";

type Read<T> = Result<T, &'static str>;

/// The result matches whole names only.
pub(super) fn compile(pattern: &str) -> Read<Regex> {
    let mut rewriter = Rewriter { rest: pattern, out: "^(?:".to_owned(), ..Rewriter::default() };
    while let Some(next) = rewriter.next() {
        rewriter.item(next)?;
    }
    if !rewriter.open_groups.is_empty() {
        return Err("a ( is never closed");
    }
    let regex = RegexBuilder::new(&(rewriter.out + ")$")).size_limit(MAX_COMPILED_BYTES).build();
    regex.map_err(|_| "too large or too deeply nested")
}

#[derive(Default)]
struct Rewriter<'a> {
    rest: &'a str,
    out: String,
    /// There is an item for a repetition to apply to.
    has_operand: bool,
    follows_repetition: bool,
    ignores_case: bool,
    /// For each, whether case was ignored outside it.
    open_groups: Vec<bool>,
    group_names: Vec<&'a str>,
}

impl<'a> Rewriter<'a> {
    fn item(&mut self, first: char) -> Read<()> {
        let follows_repetition = std::mem::take(&mut self.follows_repetition);
        if let Some(repetition) = self.repetition(first)? {
            self.eat("?");
            if follows_repetition {
                return Err("one repetition follows another");
            }
            if !self.has_operand {
                return Err("a repetition has nothing to repeat");
            }
            // A lazy mark keeps a later `?` from being read as one.
            self.out += &(repetition + "?");
            self.follows_repetition = true;
            return Ok(());
        }
        match first {
            '(' => self.open_group()?,
            ')' => {
                self.ignores_case = self.open_groups.pop().ok_or("a ) has no (")?;
                self.has_operand = true;
                self.out.push(')');
            }
            '|' => {
                self.has_operand = false;
                self.out.push('|');
            }
            '.' => self.atom("."),
            '^' => self.atom("(?:^)"),
            '$' => self.atom("(?:$)"),
            '[' => {
                let class = self.class()?;
                self.atom(&class.to_class());
            }
            '\\' if self.eat("Q") => {
                let (quoted, rest) = self.rest.split_once("\\E").unwrap_or((self.rest, ""));
                quoted.chars().for_each(|letter| self.letter(letter.into()));
                self.rest = rest;
            }
            '\\' => self.escape()?,
            _ => {
                // RE2/J lets nothing repeat a plain brace.
                self.follows_repetition = first == '{';
                self.letter(first.into());
            }
        }
        Ok(())
    }

    fn atom(&mut self, text: &str) {
        self.has_operand = true;
        self.out += text;
    }

    fn letter(&mut self, code: u32) {
        self.atom(&Letters::range(code, code).in_both_cases_if(self.ignores_case).to_class());
    }

    /// A brace that starts no count is a letter.
    fn repetition(&mut self, first: char) -> Read<Option<String>> {
        if first != '{' {
            return Ok("*+?".contains(first).then(|| first.to_string()));
        }
        let Some((counts, rest)) = self.rest.split_once('}') else { return Ok(None) };
        let (min, max) = counts.split_once(',').unwrap_or((counts, counts));
        let max = if max.is_empty() { min } else { max };
        let is_count = |text: &str| {
            text == "0"
                || text.starts_with(|it| it != '0') && text.bytes().all(|it| it.is_ascii_digit())
        };
        if !is_count(min) || !is_count(max) {
            return Ok(None);
        }
        self.rest = rest;
        match (min.parse::<u32>(), max.parse::<u32>()) {
            (Ok(min), Ok(max)) if min <= max && max <= MAX_REPEAT => {
                Ok(Some(format!("{{{counts}}}")))
            }
            _ => Err("a count is backwards or over 1000"),
        }
    }

    fn open_group(&mut self) -> Read<()> {
        let outside = self.ignores_case;
        if self.eat("?P<") || self.eat("?<") {
            let is_word =
                |name: &str| name.bytes().all(|it| it == b'_' || it.is_ascii_alphanumeric());
            let named = self.rest.split_once('>').filter(|(it, _)| !it.is_empty() && is_word(it));
            let (name, rest) = named.ok_or("a group's name cannot be read")?;
            if self.group_names.contains(&name) {
                return Err("two groups have one name");
            }
            self.group_names.push(name);
            self.rest = rest;
        } else if self.eat("?") && !self.flags()? {
            return Ok(());
        }
        self.open_groups.push(outside);
        self.has_operand = false;
        self.out += "(?:";
        Ok(())
    }

    /// Returns whether they open a group. Only `i` bears on whether a whole name matches.
    fn flags(&mut self) -> Read<bool> {
        let (mut turns_on, mut needs_flag) = (true, false);
        loop {
            match self.next() {
                Some(flag @ ('i' | 'm' | 's' | 'U')) => {
                    self.ignores_case = if flag == 'i' { turns_on } else { self.ignores_case };
                    needs_flag = false;
                }
                Some('-') if turns_on => (turns_on, needs_flag) = (false, true),
                Some(end @ (':' | ')')) if !needs_flag => return Ok(end == ':'),
                _ => return Err("RE2 has no such group, and no lookaround"),
            }
        }
    }

    fn class(&mut self) -> Read<Letters> {
        let is_negated = self.eat("^");
        let mut class = self.class_item()?;
        while !self.eat("]") {
            class = class.with(self.class_item()?);
        }
        Ok(class.negated_if(is_negated))
    }

    fn class_item(&mut self) -> Read<Letters> {
        if let Some((name, rest)) = self.rest.strip_prefix("[:").and_then(|it| it.split_once(":]"))
        {
            self.rest = rest;
            let named = Letters::named(name.strip_prefix('^').unwrap_or(name)).ok_or(BAD_RANGE)?;
            return Ok(named.in_both_cases_if(self.ignores_case).negated_if(name.starts_with('^')));
        }
        if let Some(rest) = self.rest.strip_prefix('\\')
            && let Some(set) = self.escaped_set(rest)?
        {
            return Ok(set);
        }
        let low = self.class_letter()?;
        let is_range = !self.rest.starts_with("-]") && self.eat("-");
        let high = if is_range { self.class_letter()? } else { low };
        if high < low {
            return Err(BAD_RANGE);
        }
        Ok(Letters::range(low, high).in_both_cases_if(self.ignores_case))
    }

    fn class_letter(&mut self) -> Read<u32> {
        match self.next().ok_or("a [ is never closed")? {
            '\\' => self.escaped_letter(),
            letter => Ok(letter.into()),
        }
    }

    /// What follows a backslash outside a class.
    fn escape(&mut self) -> Read<()> {
        if let Some(anchor) = ["A", "z", "b", "B"].into_iter().find(|anchor| self.eat(anchor)) {
            self.atom(&format!("(?:\\{anchor})"));
        } else if let Some(set) = self.escaped_set(self.rest)? {
            self.atom(&set.to_class());
        } else {
            let code = self.escaped_letter()?;
            self.letter(code);
        }
        Ok(())
    }

    /// Reads `\d` and its like or a Unicode class, if `escaped`, the text after a backslash, is one.
    fn escaped_set(&mut self, escaped: &'a str) -> Read<Option<Letters>> {
        let Some(kind) = escaped.bytes().next().filter(|it| b"dDsSwWpP".contains(it)) else {
            return Ok(None);
        };
        self.rest = &escaped[1..];
        let mut is_negated = kind.is_ascii_uppercase();
        let name = match kind.to_ascii_lowercase() {
            b'd' => "digit",
            b's' => "space",
            b'w' => "word",
            _ => {
                let name = self.braced().or_else(|| self.take(1)).ok_or(BAD_RANGE)?;
                is_negated ^= name.starts_with('^');
                match name.strip_prefix('^').unwrap_or(name) {
                    "L" | "Latin" => "alpha",
                    "Ll" => "lower",
                    "Lu" => "upper",
                    "N" | "Nd" => "digit",
                    _ => return Err(BAD_RANGE),
                }
            }
        };
        Ok(Letters::named(name).map(|set| set.negated_if(is_negated)))
    }

    fn escaped_letter(&mut self) -> Read<u32> {
        let octal_count =
            self.rest.bytes().take(3).take_while(|it| (b'0'..b'8').contains(it)).count();
        // One digit alone would refer back to a group.
        if octal_count > 1 || self.rest.starts_with('0') {
            return number(self.take(octal_count), 8);
        }
        match self.next().ok_or("it ends in a backslash")? {
            'x' => number(self.braced().or_else(|| self.take(2)), 16),
            letter if letter.is_ascii_alphanumeric() => {
                "a-tnvfr".find(letter).map(|place| 7 + place as u32).ok_or(BAD_ESCAPE)
            }
            letter => Ok(letter.into()),
        }
    }

    fn braced(&mut self) -> Option<&'a str> {
        let (inside, rest) = self.rest.strip_prefix('{')?.split_once('}')?;
        self.rest = rest;
        Some(inside)
    }

    fn take(&mut self, bytes: usize) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_at_checked(bytes)?;
        self.rest = rest;
        Some(taken)
    }

    fn next(&mut self) -> Option<char> {
        let next = self.rest.chars().next()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }
}

fn number(digits: Option<&str>, radix: u32) -> Read<u32> {
    let digits = digits.filter(|digits| !digits.starts_with('+'));
    let code = digits.and_then(|digits| u32::from_str_radix(digits, radix).ok());
    code.filter(|&code| code <= char::MAX.into()).ok_or(BAD_ESCAPE)
}
