//! Captured or pasted frames into a trace.
//!
//! No frame comes from inside a coordinator, so its events are inferred, with hindsight: a reply
//! says what became of its request, and the next generation says who had gone. `groupscope-observe`
//! is then shown the frames with those events, as a server would show it, and follows the clients.

mod calls;
mod classic;
mod cluster;
mod decode;
mod epochs;
mod eras;
mod merge;
mod moves;
mod reader;
mod replay;
mod replies;
mod schedule;
mod script;
mod shares;

use std::borrow::Cow;

use groupscope_import::Paste;
use groupscope_trace::file::MAX_GROUPS;
use groupscope_trace::words;

use crate::{Incident, Place, Spot};
use calls::Group;
use cluster::Cluster;
use eras::Doubts;
use reader::Reader;
use replay::{Replay, Source};
use schedule::Schedule;

/// What one group's events are inferred from.
struct Scene<'a> {
    group: &'a Group,
    schedule: &'a Schedule,
    cluster: &'a Cluster,
}

impl Scene<'_> {
    fn ms(&self, tick: usize) -> groupscope_events::Millis {
        self.schedule.ms(tick)
    }

    fn is_timed(&self) -> bool {
        self.schedule.zero_us.is_some()
    }
}

/// Makes an [`Incident`] of a paste's frames, a slice at a time.
pub(crate) struct Tracer<'a> {
    paste: Cow<'a, Paste>,
    input: usize,
    schedule: Schedule,
    stage: Stage,
    /// The next tick of the stage or, while inferring, the next group.
    next: usize,
    cluster: Cluster,
    reader: Reader,
    replay: Replay,
    doubts: Doubts,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Stage {
    Surveying,
    Reading,
    Inferring,
    Replaying,
    Done,
}

impl<'a> Tracer<'a> {
    /// `input` is the paste's position among the inputs, which the steps' places carry.
    pub(crate) fn new(paste: Cow<'a, Paste>, input: usize) -> Self {
        Self {
            schedule: Schedule::new(&paste),
            paste,
            input,
            stage: Stage::Surveying,
            next: 0,
            cluster: Cluster::default(),
            reader: Reader::default(),
            replay: Replay::default(),
            doubts: Doubts::default(),
        }
    }

    /// Does about this many frames' work, and returns whether all is done. Each frame is gone
    /// through three times, and one group's events are inferred in one piece.
    pub(crate) fn advance(&mut self, frames: usize) -> bool {
        let mut left = frames.max(1);
        while left > 0 && self.stage != Stage::Done {
            left = left.saturating_sub(self.step());
        }
        self.stage == Stage::Done
    }

    /// How much is done, and how much there is in all.
    pub(crate) fn progress(&self) -> (usize, usize) {
        let ticks = self.schedule.passages.len();
        let done = match self.stage {
            Stage::Surveying => self.next,
            Stage::Reading => ticks + self.next,
            Stage::Inferring => 2 * ticks,
            Stage::Replaying => 2 * ticks + self.next,
            Stage::Done => 3 * ticks,
        };
        (done, 3 * ticks)
    }

    /// Does whatever [`Self::advance`] has left.
    pub(crate) fn finish(mut self) -> Incident {
        self.advance(usize::MAX);
        let notes = self.notes();
        let Self { paste, input, schedule, mut cluster, reader, replay, .. } = self;
        let source =
            Source { paste: &paste, schedule: &schedule, cluster: &mut cluster, reader: &reader };
        let (mut trace, frames) = merge::merge(replay.finish(&source));
        trace.end_ms = schedule.end_ms();
        trace.is_untimed = schedule.zero_us.is_none();
        Incident {
            trace,
            began_unix_ms: schedule.zero_us.filter(|_| paste.has_dates).map(|us| us / 1000),
            places: frames.into_iter().map(|it| Some(Place::new(input, Spot::Frame(it)))).collect(),
            caveats: notes.clone(),
            notes,
            ..Incident::default()
        }
    }

    /// Returns how many frames' work it was.
    fn step(&mut self) -> usize {
        let Self { paste, schedule, cluster, reader, replay, .. } = self;
        let at = self.next;
        self.next += 1;
        match (self.stage, schedule.passages.get(at).copied()) {
            (Stage::Surveying, Some(it)) if it.kind == schedule::Kind::Closing => {}
            (Stage::Surveying, Some(it)) => cluster.read(at, &paste.frames[it.frame]),
            (Stage::Surveying, None) => self.enter(Stage::Reading),
            (Stage::Reading, Some(it)) => reader.read(cluster, at, it, &paste.frames[it.frame]),
            (Stage::Reading, None) => {
                reader.finish(cluster, paste.frames.iter().any(|it| it.connection.is_some()));
                cluster.settle();
                self.enter(Stage::Inferring);
            }
            (Stage::Inferring, _) if at < reader.groups.len() => {
                let shifts = moves::find(&mut reader.groups[at].calls);
                let scene = Scene { group: &reader.groups[at], schedule, cluster };
                let cues = eras::infer(&scene, &shifts, &mut self.doubts);
                replay.cues.extend(cues.into_iter().map(|cue| (at, cue)));
                return scene.group.calls.len().max(1);
            }
            (Stage::Inferring, _) => {
                replay.begin(&Source { paste, schedule, cluster, reader });
                reader.groups.iter_mut().for_each(|group| group.calls = Vec::new());
                self.enter(Stage::Replaying);
            }
            (Stage::Replaying, Some(_)) => {
                replay.play(&mut Source { paste, schedule, cluster, reader }, at);
            }
            _ => self.enter(Stage::Done),
        }
        1
    }

    fn enter(&mut self, stage: Stage) {
        (self.stage, self.next) = (stage, 0);
    }

    fn notes(&self) -> Vec<String> {
        let who = if self.reader.groups.len() > 1 { "The groups" } else { "The group" };
        let skipped = usize::try_from(self.doubts.skipped_generations).unwrap_or(usize::MAX);
        let notes = [
            (self.reader.unreadable > 0).then(|| {
                let frames = words::count(self.reader.unreadable, "frame");
                format!("The trace leaves out {frames} that could not be read for certain.")
            }),
            self.reader
                .has_too_many_groups
                .then(|| format!("Only the first {MAX_GROUPS} groups are followed.")),
            (skipped > 0).then(|| {
                format!(
                    "{who} went through {} that no row shows.",
                    words::count(skipped, "generation")
                )
            }),
            self.cluster
                .has_nameless_topics
                .then(|| "A topic that no Metadata reply names is shown by its id.".to_owned()),
        ];
        notes.into_iter().flatten().collect()
    }
}
