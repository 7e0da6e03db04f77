//! `groupscope lesson`.

use std::io::Write;
use std::path::{Path, PathBuf};

use groupscope_lesson::{Course, Flaw, Lesson, MAX_TEXT_BYTES, check};

use crate::failure::Failure;
use crate::input::Input;
use crate::output::{self, Text, count, style};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Lessons in Markdown, or an index.md or its directory for all that it lists; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

pub(crate) fn run(arguments: &Arguments) -> Result<(), Failure> {
    let mut paths: Vec<PathBuf> = Vec::new();
    for file in &arguments.files {
        for path in listed(file)? {
            if !paths.contains(&path) {
                paths.push(path);
            }
        }
    }
    let mut flaws = 0;
    for path in &paths {
        flaws += check_file(path)?;
    }
    if flaws == 0 { Ok(()) } else { Err(Failure::new(format!("found {}", count(flaws, "flaw")))) }
}

/// The lessons of an index, or else the file itself.
fn listed(path: &Path) -> Result<Vec<PathBuf>, Failure> {
    if path.is_dir() {
        return listed(&beside(&path.join("any"), "index.md"));
    } else if !path.ends_with("index.md") && !path.ends_with("index.md.txt") {
        return Ok(vec![path.to_owned()]);
    }
    let input = Input::read(path, MAX_TEXT_BYTES)?;
    let course = Course::parse(&input.text).map_err(|it| input.failure_at(it.line, 1, it.cause))?;
    Ok(course.entries.iter().map(|it| beside(path, &format!("{}.md", it.name))).collect())
}

/// As the page does, it looks first for the name that the site's build gives.
fn beside(path: &Path, name: &str) -> PathBuf {
    let published = path.with_file_name(format!("{name}.txt"));
    if published.exists() { published } else { published.with_extension("") }
}

/// Returns how many flaws it has.
fn check_file(path: &Path) -> Result<usize, Failure> {
    let input = Input::read(path, MAX_TEXT_BYTES)?;
    let check_with_links = |lesson| {
        let mut checked = check(&lesson);
        for name in
            checked.linked.iter().filter(|it| path != Path::new("-") && !beside(path, it).exists())
        {
            let line = 1 + input.text.lines().position(|it| it.contains(name)).unwrap_or(0);
            checked
                .flaws
                .push(Flaw { line, cause: format!("there is no `{name}` beside this lesson") });
        }
        checked
    };
    let flaws = match Lesson::parse(&input.text).map(check_with_links) {
        Ok(checked) if checked.flaws.is_empty() => {
            let (claims, questions) =
                (count(checked.claims, "claim"), count(checked.questions, "question"));
            let line = Text::plain(format!("{}: {claims} and {questions} hold", input.name));
            return output::print(|out| writeln!(out, "{line}")).map(|()| 0);
        }
        Ok(checked) => checked.flaws,
        Err(flaw) => vec![flaw],
    };
    for Flaw { line, cause } in &flaws {
        let place = Text::new(style::ERROR, "error: ")
            .then(style::PLAIN, format!("{}:{line}: ", input.name));
        // With standard error closed, the status still tells.
        let _ = writeln!(anstream::stderr(), "{}", place.then(style::STRONG, cause));
    }
    Ok(flaws.len())
}
