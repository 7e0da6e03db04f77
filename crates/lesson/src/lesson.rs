//! A lesson's file into scenes, each of which has one figure.

use crate::markup::{self, Fence, Node, Nodes};
use crate::{Cue, Figure, Flaw, Question, View};

#[derive(Debug, Clone, PartialEq)]
pub struct Lesson {
    pub title: String,
    pub scenes: Vec<Scene>,
    /// Numbers that no claim backs.
    pub(crate) loose: Vec<Flaw>,
}

/// A figure, and the sections that speak of it.
#[derive(Debug, Clone, PartialEq)]
pub struct Scene {
    pub figure: Figure,
    pub blocks: Vec<Block>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Block {
    Prose(Node),
    /// Where the scene's figure stands in the text.
    Figure,
    Question(Box<Question>),
}

impl Lesson {
    pub fn parse(text: &str) -> Result<Self, Flaw> {
        let mut loose = Vec::new();
        let (title, nodes) = document(text, &mut loose)?;
        let mut scenes: Vec<Scene> = Vec::new();
        // What is not in a scene yet: the section so far, and before the first figure everything.
        let mut section = Vec::new();
        let mut figure = None;
        for (line, node) in nodes {
            if matches!(node, Node::Element("h2", _)) {
                close_section(&mut scenes, figure.take(), &mut section);
            }
            let Node::Fence(fence) = &node else {
                section.push(Block::Prose(node));
                continue;
            };
            section.push(match (role(fence), View::named(role(fence).0)) {
                (_, Some(_)) if figure.is_some() => {
                    return Err(Flaw::new(
                        line,
                        "a section has one figure; start another with `##`",
                    ));
                }
                ((_, start), Some(view)) => {
                    let (text, start) = (fence.text.clone(), Cue::parse(start));
                    figure = Some(Figure { line, text, view, start });
                    Block::Figure
                }
                ((kind @ ("predict" | "fix"), _), None) => {
                    Block::Question(Question::parse(kind == "fix", fence, &mut loose)?.into())
                }
                ((word, _), None) if !word.is_empty() && fence.info.starts_with("toml") => {
                    let known =
                        "sequence, bytes, timeline, compare, playground, schemes, predict or fix";
                    return Err(Flaw::new(line, format!("`{word}` is not one of {known}")));
                }
                // Shown as code, a question would give its answer away.
                _ if matches!(fence.info.trim(), "predict" | "fix") => {
                    return Err(Flaw::new(line, format!("write `toml {}`", fence.info.trim())));
                }
                _ => Block::Prose(node),
            });
        }
        close_section(&mut scenes, figure, &mut section);
        if scenes.is_empty() {
            return Err(Flaw::new(
                1,
                "the lesson has no figure; fence a scenario as `toml sequence`",
            ));
        }
        Ok(Self { title, scenes, loose })
    }

    pub fn questions(&self) -> impl Iterator<Item = &Question> {
        self.scenes.iter().flat_map(|scene| &scene.blocks).filter_map(|block| match block {
            Block::Question(question) => Some(&**question),
            _ => None,
        })
    }
}

/// The word after a fence's language, and whatever follows that.
fn role(fence: &Fence) -> (&str, &str) {
    let rest = fence.info.split_once(' ').map_or("", |(_, rest)| rest.trim_start());
    rest.split_once(' ').unwrap_or((rest, ""))
}

fn close_section(scenes: &mut Vec<Scene>, figure: Option<Figure>, section: &mut Vec<Block>) {
    scenes.extend(figure.map(|figure| Scene { figure, blocks: Vec::new() }));
    if let Some(scene) = scenes.last_mut() {
        scene.blocks.append(section);
    }
}

/// The title of a lesson or a course, and what follows it.
pub(crate) fn document(text: &str, loose: &mut Vec<Flaw>) -> Result<(String, Nodes), Flaw> {
    let text = groupscope_text::clean(text);
    let mut lines = text.split_inclusive('\n').zip(1..).filter(|it| !it.0.trim().is_empty());
    let opens = lines.next().is_some_and(|it| it.0.trim() == "---");
    let (mut head, mut last) = (Vec::new(), None);
    for (text, line) in lines.map(|it| (it.0.trim(), it.1)).take_while(|_| opens) {
        if text == "---" {
            last = Some(line);
            break;
        }
        head.push((text, line));
    }
    // An editor or a site's generator may add keys of its own.
    let Some(((version, line), last)) =
        head.into_iter().find(|it| it.0.starts_with("version")).zip(last)
    else {
        return Err(Flaw::new(
            1,
            "the file must open with the lines `---`, `version: 1` and `---`",
        ));
    };
    if version.replace(' ', "") != "version:1" {
        return Err(Flaw::new(line, format!("this release reads `version: 1`, not `{version}`")));
    }
    let body = text.splitn(last + 1, '\n').nth(last).unwrap_or_default();
    let mut nodes = markup::parse(body, last + 1, loose)?;
    match nodes.first() {
        Some((_, Node::Element("h1", _))) => Ok((nodes.remove(0).1.text(), nodes)),
        _ => Err(Flaw::new(last + 1, "a title must come first, as in `# Static membership`")),
    }
}
