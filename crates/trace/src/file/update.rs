//! What a follower of a growing trace lacks.

use serde::{Deserialize, Serialize};

use super::layout::Document;
use super::{FileError, Saved, check};

const FORMAT: &str = "groupscope-update";

#[derive(Debug, Clone, PartialEq)]
pub struct Update {
    /// What to ask with next time.
    pub cursor: String,
    after: Option<Extent>,
    news: Saved,
}

/// How many of a follower's clients and steps still hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extent {
    pub clients: usize,
    pub steps: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Applied {
    /// The steps that were there are as they were, so an analysis can catch up. There may be no more.
    Appended,
    /// The trace needs a new analysis. Its steps may have other positions, and its times another zero.
    Replaced,
}

impl Update {
    /// `news` is the whole trace or, given `after`, the trace without that many clients and steps.
    pub fn new(cursor: String, after: Option<Extent>, news: Saved) -> Self {
        Self { cursor, after, news }
    }

    pub fn write(&self) -> String {
        let mut document = Document::of(FORMAT, &self.news);
        (document.cursor, document.after) = (Some(self.cursor.clone()), self.after);
        document.write()
    }

    pub fn read(text: &str) -> Result<Self, FileError> {
        let mut document = Document::read(FORMAT, text)?;
        let cursor =
            document.cursor.take().ok_or_else(|| FileError("cursor: missing".to_owned()))?;
        Ok(Self { cursor, after: document.after, news: document.into_saved()? })
    }

    /// On an error `saved` is unchanged, and an update asked for without a cursor will mend it.
    pub fn apply(&self, saved: &mut Saved) -> Result<Applied, FileError> {
        let Some(after) = self.after else {
            check::whole(&self.news)?;
            saved.clone_from(&self.news);
            return Ok(Applied::Replaced);
        };
        let (trace, news) = (&mut saved.trace, &self.news.trace);
        let fits = (saved.began_unix_ms, &trace.groups) == (self.news.began_unix_ms, &news.groups)
            && after.clients == trace.clients.len()
            && after.steps <= trace.steps.len();
        if !fits {
            return Err(FileError("after: the update continues another trace".to_owned()));
        }
        check::continuation(after.clients, &trace.steps[..after.steps], news)?;
        let is_rewritten = after.steps < trace.steps.len();
        trace.steps.truncate(after.steps);
        trace.steps.extend_from_slice(&news.steps);
        trace.clients.extend_from_slice(&news.clients);
        trace.end_ms = news.end_ms;
        Ok(if is_rewritten { Applied::Replaced } else { Applied::Appended })
    }
}
