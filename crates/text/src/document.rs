//! A TOML or JSON document, as it is copied from a terminal or a web page.

use crate::clean;

/// A line of a document has one of these before any character that ends a prompt.
const SYNTAX: [char; 6] = ['=', '"', '\'', '“', '{', '}'];

/// As [`clean`]. It also empties shell prompts and Markdown fences, and straightens curly quotes.
pub fn document(text: &str) -> String {
    let text = clean(text);
    // A prompt of two lines has the host or the directory on the first.
    let is_chrome = |line: &&str| !line.contains(SYNTAX) && !line.trim().starts_with(['[', '#']);
    let mut leading =
        text.split('\n').enumerate().take_while(|(_, it)| is_chrome(it) || is_prompt(it));
    let first_prompt = leading.find(|(_, line)| is_prompt(line)).map_or(0, |(index, _)| index);
    let mut document = String::with_capacity(text.len());
    let mut open_string = None;
    for (index, line) in text.split('\n').enumerate() {
        let is_fence = ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence));
        if open_string.is_some() {
            document += line;
            open_string = left_open(open_string, line);
        } else if index >= first_prompt && !is_fence && !is_prompt(line) {
            let line = line.trim_end().strip_suffix("```").unwrap_or(line);
            // Beside straight quotes or in a comment, curly ones are meant.
            if line.contains(['"', '#']) {
                document += line;
            } else {
                document += &line.replace(['“', '”'], "\"");
            }
            open_string = left_open(None, line);
        }
        document.push('\n');
    }
    document.pop();
    document
}

/// The quotes of the multi-line string that is open after `line`. Its lines may look like anything.
fn left_open(mut open: Option<&'static str>, line: &str) -> Option<&'static str> {
    let mut rest = line.chars();
    while !rest.as_str().is_empty() {
        let text = rest.as_str();
        let opening = || ["\"\"\"", "'''", "\"", "'"].into_iter().find(|it| text.starts_with(it));
        if let Some(quotes) = open.or_else(opening).filter(|quotes| text.starts_with(quotes)) {
            open = if open.is_some() { None } else { Some(quotes) };
            rest = text[quotes.len()..].chars();
            continue;
        }
        match (rest.next(), open) {
            (Some('#'), None) => break,
            (Some('\\'), Some("\"" | "\"\"\"")) => drop(rest.next()),
            _ => {}
        }
    }
    open.filter(|quotes| quotes.len() == 3)
}

/// Such as `$ cat a`, `me@box:~$`, `box%`, `[root@box ~]#`, `➜  app` or `PS C:\Users\me>`.
fn is_prompt(line: &str) -> bool {
    let line = line.trim_start();
    let Some(at) = line.find(['$', '%', '#', '>', '❯', '➜']) else { return false };
    let (before, mut rest) = (&line[..at], line[at..].chars());
    let is_prompt = match rest.next() {
        // Anywhere else it opens a comment.
        Some('#') => before.contains(['@', '/']) || before.contains("sh-"),
        Some('>') => {
            before.starts_with("PS") || [") PS ", ":\\", "@"].iter().any(|it| before.contains(it))
        }
        // A percentage belongs to a mistyped line, which must be refused and not dropped.
        Some('%') => before.rsplit(' ').next().is_none_or(|word| word.parse::<u32>().is_err()),
        _ => true,
    };
    let is_ended = line[at..].starts_with('>') || rest.next().is_none_or(|it| it == ' ');
    is_prompt && is_ended && !before.contains(SYNTAX) && !before.contains("//")
}
