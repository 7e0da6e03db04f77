//! Markdown into a tree that can hold nothing but text, known elements and checked links.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

use crate::Flaw;
use crate::query::Claim;

pub const MAX_TEXT_BYTES: usize = 256 << 10;
const MAX_DEPTH: usize = 32;
#[rustfmt::skip]
const PLACES: [&str; 9] =
    ["https://", "http://", "#playground", "#lessons", "#compare", "#explain", "#live", "#schemes", "#s1."];
const HEADINGS: [&str; 6] = ["h1", "h2", "h3", "h4", "h5", "h6"];

#[derive(Debug, Clone, PartialEq)]
pub enum Node {
    Text(String),
    /// By its name in HTML.
    Element(&'static str, Vec<Node>),
    /// To the web, or to a place in the page such as `#lessons/NAME`.
    Link(String, Vec<Node>),
    /// A file beside the lesson, and its description.
    Image(String, Vec<Node>),
    Claim(Claim, Vec<Node>),
    Fence(Fence),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Fence {
    /// That of its opening backticks.
    pub(crate) line: usize,
    pub(crate) info: String,
    pub text: String,
}

/// Each node at the top, with its line.
pub(crate) type Nodes = Vec<(usize, Node)>;

/// A text starts on `first_line` of its file. Numbers that no claim backs go into `loose`.
pub(crate) fn parse(text: &str, first_line: usize, loose: &mut Vec<Flaw>) -> Result<Nodes, Flaw> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(Flaw::new(1, "the text is over the limit of 256 KiB"));
    }
    let breaks: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
    let (mut top, mut open) = (Nodes::new(), Vec::<(usize, Node)>::new());
    for (event, span) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
        let line = first_line + breaks.partition_point(|&at| at < span.start);
        let (line, node) = match event {
            Event::Start(_) if open.len() == MAX_DEPTH => {
                return Err(Flaw::new(line, format!("nested more than {MAX_DEPTH} levels deep")));
            }
            Event::Start(tag) => {
                let node = opening(tag, open.last().map(|it| &it.1), line);
                open.push((line, node.map_err(|cause| Flaw::new(line, cause))?));
                continue;
            }
            Event::End(_) => open.pop().expect("the parser ends only what it has started"),
            Event::Text(text) => {
                if !open.iter().any(|it| matches!(it.1, Node::Fence(_)) || it.1.is_backed()) {
                    loose.extend(loose_number(&text).map(|cause| Flaw::new(line, cause)));
                }
                (line, Node::Text(text.into_string()))
            }
            Event::Html(text) | Event::InlineHtml(text) if !text.starts_with("<!--") => {
                (line, Node::Text(text.into_string()))
            }
            Event::Code(text) => {
                (line, Node::Element("code", vec![Node::Text(text.into_string())]))
            }
            Event::SoftBreak => (line, Node::Text(" ".to_owned())),
            Event::HardBreak => (line, Node::Element("br", Vec::new())),
            Event::Rule => (line, Node::Element("hr", Vec::new())),
            _ => continue,
        };
        match open.last_mut() {
            Some((_, parent)) => parent.push(node),
            None => top.push((line, node)),
        }
    }
    Ok(top)
}

fn opening(tag: Tag<'_>, parent: Option<&Node>, line: usize) -> Result<Node, String> {
    let name = match tag {
        Tag::Link { dest_url, .. } => return link(&dest_url, line),
        Tag::Image { dest_url, .. } if dest_url.contains(':') || dest_url.starts_with('/') => {
            return Err("an image must be a file beside the lesson".to_owned());
        }
        Tag::Image { dest_url, .. } => return Ok(Node::Image(dest_url.into_string(), Vec::new())),
        Tag::CodeBlock(kind) => {
            let info = if let CodeBlockKind::Fenced(info) = kind {
                info.into_string()
            } else {
                String::new()
            };
            return Ok(Node::Fence(Fence { line, info, text: String::new() }));
        }
        Tag::Heading { level, .. } => HEADINGS[level as usize - 1],
        Tag::Paragraph => "p",
        Tag::BlockQuote(_) => "blockquote",
        Tag::List(Some(_)) => "ol",
        Tag::List(None) => "ul",
        Tag::Item => "li",
        Tag::Table(_) => "table",
        Tag::TableHead => "thead",
        Tag::TableRow => "tr",
        Tag::TableCell if matches!(parent, Some(Node::Element("thead", _))) => "th",
        Tag::TableCell => "td",
        Tag::Emphasis => "em",
        Tag::Strong => "strong",
        _ => "span",
    };
    Ok(Node::Element(name, Vec::new()))
}

fn link(target: &str, line: usize) -> Result<Node, String> {
    if let Some(claim) = Claim::parse(target, line)? {
        return Ok(Node::Claim(claim, Vec::new()));
    }
    let address = match target.strip_suffix(".md").filter(|name| is_name(name)) {
        _ if PLACES.iter().any(|it| target.starts_with(it)) => target.to_owned(),
        Some(name) => format!("#lessons/{name}"),
        None => {
            return Err(format!(
                "`{target}` is no link that a lesson takes: use `show:`, `is:`, `if:`, a web \
                 address, a tab such as `#explain`, or a lesson's file name of letters, digits, `-` and `_`"
            ));
        }
    };
    Ok(Node::Link(address, Vec::new()))
}

fn is_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it))
}

/// Where each number starts. A release of Kafka and a name such as KIP-848 or v5 are no figures of a run.
pub(crate) fn numbers(text: &str) -> impl Iterator<Item = usize> {
    text.split(' ').filter_map(move |word| {
        let number = word.trim_start_matches(|it: char| !it.is_alphanumeric());
        let at = number.as_ptr().addr() - text.as_ptr().addr();
        (number.starts_with(|it: char| it.is_ascii_digit()) && !text[..at].ends_with("Kafka "))
            .then_some(at)
    })
}

fn loose_number(text: &str) -> Option<String> {
    if ["<show:", "<is:", "<if:", "(show:", "(is:", "(if:"].iter().any(|it| text.contains(it)) {
        return Some(
            "a claim is written `[its words](<is: FACT>)`, with the angle brackets".into(),
        );
    }
    let number = text[numbers(text).next()?..].split(' ').next()?;
    let number = number.trim_end_matches(|it: char| it.is_ascii_punctuation());
    Some(format!("nothing checks the number {number}; write it as `[{number}](<is: FACT>)`"))
}

impl Node {
    pub(crate) fn children(&self) -> &[Self] {
        match self {
            Self::Element(_, inside)
            | Self::Link(_, inside)
            | Self::Image(_, inside)
            | Self::Claim(_, inside) => inside,
            Self::Text(_) | Self::Fence(_) => &[],
        }
    }

    /// Its words, without their styles.
    pub fn text(&self) -> String {
        match self {
            Self::Text(text) | Self::Fence(Fence { text, .. }) => text.clone(),
            _ => self.children().iter().map(Self::text).collect(),
        }
    }

    fn is_backed(&self) -> bool {
        matches!(self, Self::Claim(claim, _) if claim.is_checked())
    }

    fn push(&mut self, child: Self) {
        match self {
            Self::Element(_, inside)
            | Self::Link(_, inside)
            | Self::Image(_, inside)
            | Self::Claim(_, inside) => inside.push(child),
            Self::Text(text) | Self::Fence(Fence { text, .. }) => *text += &child.text(),
        }
    }
}
