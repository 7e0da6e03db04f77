//! The list of lessons, which is Markdown too.

use crate::lesson::document;
use crate::{Flaw, Node};

#[derive(Debug, Clone, PartialEq)]
pub struct Course {
    pub title: String,
    /// Whatever is not a list.
    pub introduction: Vec<Node>,
    pub entries: Vec<Entry>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    /// Its file's, without `.md`.
    pub name: String,
    pub title: String,
    pub about: String,
}

impl Course {
    /// Each item of a list is a link to a lesson, and then what that is about.
    pub fn parse(text: &str) -> Result<Self, Flaw> {
        let (title, nodes) = document(text, &mut Vec::new())?;
        let mut course = Self { title, introduction: Vec::new(), entries: Vec::new() };
        for (line, node) in nodes {
            let Node::Element("ol" | "ul", items) = node else {
                course.introduction.push(node);
                continue;
            };
            for item in &items {
                let cause =
                    "each item must start with a link to a lesson, as in `[Title](name.md)`";
                course.entries.push(entry(item).ok_or_else(|| Flaw::new(line, cause))?);
            }
        }
        Ok(course)
    }
}

fn entry(item: &Node) -> Option<Entry> {
    match item.children() {
        [paragraph @ Node::Element("p", _), ..] => entry(paragraph),
        [link @ Node::Link(address, _), rest @ ..] => {
            let about: String = rest.iter().map(Node::text).collect();
            Some(Entry {
                name: address.strip_prefix("#lessons/")?.to_owned(),
                title: link.text(),
                about: about.trim_start_matches([' ', ':']).to_owned(),
            })
        }
        _ => None,
    }
}
