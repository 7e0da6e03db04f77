//! The playground's one reducer: a cursor, a selection and the text, over a shared [`Run`].

mod places;
mod revisions;

use std::cell::{Ref, RefCell};
use std::rc::Rc;

use groupscope_events::{Millis, Phase};
use groupscope_sim::{Problem, Scenario};
use groupscope_trace::{Bookmark, Member, Weight};

use super::Opening;
use super::edit::Edit;
use super::playback::Playback;
use super::run::{Run, Target};
use crate::shared::Shared;
use crate::views::{Cursor, Moment, Recording, Source};

pub(crate) use revisions::Notice;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Action {
    Step,
    Back,
    Restart,
    RunToStable,
    Seek(Millis),
    Jump(usize),
    Select(usize),
    TogglePlay,
    SetSpeed(u64),
    /// This much real time has passed while playing.
    Tick(Millis),
    ShowRoutine(bool),
    Edit(Edit),
    /// The text changed. It is read once typing pauses.
    Type(String),
    ReadText,
    RevertText,
    /// Opens the example at this position.
    Open(usize),
    /// The target is for a place that names no step.
    Go(Shared<Opening>, Target),
    SelectField(String),
    Undo,
    /// Puts back the events that the last fork dropped.
    KeepLaterEvents,
    Dismiss,
    /// Runs the next slice of a long simulation.
    Simulate,
    /// Stops a long simulation where it is, or lets it carry on.
    SetStopped(bool),
}

impl Action {
    /// Undo and the like are not among these, since they follow one that is.
    pub(super) fn changes_scenario(&self) -> bool {
        matches!(self, Self::Edit(_) | Self::Type(_) | Self::Open(_))
    }
}

pub(super) struct State {
    pub run: Rc<RefCell<Run>>,
    revision: u64,
    /// How many steps the trace had at that revision.
    drawn_steps: usize,
    pub is_stopped: bool,
    pub scenario: Shared<Scenario>,
    /// What the editor shows. It differs from `running_text` while it is being typed or is wrong.
    pub text: String,
    running_text: String,
    pub problem: Option<Problem>,
    pub notice: Option<Notice>,
    undos: Vec<revisions::Undo>,
    target: Option<Target>,
    /// The step and the selection that a place names. They go before the target, if the run has them.
    wanted: Option<(Bookmark, Option<Bookmark>)>,
    /// Counts the examples that were opened.
    pub replacements: u32,
    /// The path of the selected field.
    pub field: Option<String>,
    pub cursor: Cursor,
    pub moment: Moment,
    pub selected: usize,
    pub min_weight: Weight,
    pub playback: Option<Playback>,
    pub speed: u64,
}

impl State {
    /// Opens at the point where the group first comes to rest.
    pub(super) fn new(text: &str) -> Result<Self, Problem> {
        let scenario = Scenario::parse(text)?;
        let run = Rc::new(RefCell::new(Run::new(scenario.clone())));
        let mut state = Self {
            moment: Moment::new(Recording::new(run.clone(), 0), 0),
            run,
            revision: 0,
            drawn_steps: 0,
            is_stopped: false,
            scenario: scenario.into(),
            text: text.to_owned(),
            running_text: text.to_owned(),
            problem: None,
            notice: None,
            undos: Vec::new(),
            target: Some(Target::FirstRest),
            wanted: None,
            replacements: 0,
            field: None,
            cursor: Cursor::default(),
            selected: 0,
            min_weight: Weight::Notable,
            playback: None,
            speed: 1,
        };
        state.reduce(Action::Simulate);
        Ok(state)
    }

    pub(super) fn run(&self) -> Ref<'_, Run> {
        self.run.borrow()
    }

    pub(super) fn can_undo(&self) -> bool {
        !self.undos.is_empty()
    }

    /// While the text is wrong the controls are off, since using one would overwrite it.
    pub(super) fn has_unread_text(&self) -> bool {
        self.text != self.running_text
    }

    /// With nothing notable left, a heartbeat is still something to look at.
    pub(super) fn next_step(&self) -> Option<usize> {
        let (run, step) = (self.run(), self.cursor.step);
        let heartbeat = || (step + 1..run.trace().steps.len()).find(|&it| run.is_heartbeat(it));
        run.next_step(step, self.min_weight).or_else(heartbeat)
    }

    /// What to say once nothing notable is left in the run.
    pub(super) fn hint(&self) -> Option<&'static str> {
        let run = self.run();
        if !run.is_finished() || run.next_step(self.cursor.step, Weight::Notable).is_some() {
            return None;
        }
        let end = run.analysis().latest();
        let is_missed =
            |member: &Member| member.client.is_some_and(|it| !end.consumers[&it].is_reading());
        let mut running =
            end.consumers.values().filter(|consumer| consumer.is_running()).peekable();
        let has_unread = running.peek().is_some() && !end.unread().is_empty();
        let is_busy = running.any(|it| !it.is_reading() || it.phase != Phase::Stable);
        Some(match is_busy || has_unread || end.members.iter().any(is_missed) {
            true => "The run ends before this has played out. Add a minute below the timeline.",
            false => "At rest, there are only heartbeats. Add a consumer, or break one.",
        })
    }

    pub(super) fn reduce(&mut self, action: Action) {
        match action {
            Action::Step => self.go_to_step(self.next_step()),
            Action::Back => self.go_to_step(Some(self.previous_step())),
            Action::Restart => self.go_to_step(Some(0)),
            Action::RunToStable => {
                let rest = self.run().next_rest(self.cursor.step);
                self.go_to_step(rest);
            }
            Action::Jump(step) => self.go_to_step(Some(step)),
            Action::Seek(at_ms) => {
                self.playback = None;
                (self.target, self.wanted) = (Some(Target::Time(at_ms)), None);
                self.follow_target();
            }
            Action::Select(step) => (self.selected, self.playback) = (step, None),
            Action::TogglePlay if self.playback.take().is_some() => {}
            Action::TogglePlay => {
                if self.is_at_end() {
                    self.go_to_step(Some(0));
                }
                self.playback = Some(Playback::default());
            }
            Action::SetSpeed(speed) => self.speed = speed,
            Action::Tick(real_ms) => self.play(real_ms),
            Action::ShowRoutine(true) => self.min_weight = Weight::Routine,
            Action::ShowRoutine(false) => self.min_weight = Weight::Notable,
            Action::Edit(edit) => super::editing::edit(self, &edit),
            Action::Type(text) => self.text = text,
            Action::ReadText => self.read_text(),
            Action::RevertText => (self.text, self.problem) = (self.running_text.clone(), None),
            Action::Open(index) => self.open(super::editing::example(index)),
            Action::Go(opening, fallback) => self.visit(&opening, fallback),
            Action::SelectField(path) => self.field = Some(path),
            Action::Undo => self.undo(),
            Action::KeepLaterEvents => self.keep_later_events(),
            Action::Dismiss => self.notice = None,
            Action::Simulate => self.simulate(),
            Action::SetStopped(is_stopped) => {
                self.trace_changed();
                (self.is_stopped, self.target, self.wanted) = (is_stopped, None, None);
            }
        }
    }

    fn is_at_end(&self) -> bool {
        self.run().is_finished() && self.cursor.at_ms >= self.run().trace().end_ms
    }

    /// Undoes what Step would have done.
    fn previous_step(&self) -> usize {
        let run = self.run();
        let Cursor { step, at_ms } = self.cursor;
        let is_on_step = at_ms == run.at_step(step).at_ms;
        let up_to = step.saturating_sub(usize::from(is_on_step));
        let notable = run.latest_step(up_to, self.min_weight);
        let is_at_rest = is_on_step && run.next_step(up_to, self.min_weight).is_none();
        let heartbeat =
            (notable..=up_to).rev().take_while(|_| is_at_rest).find(|&it| run.is_heartbeat(it));
        heartbeat.unwrap_or(notable)
    }

    fn go_to_step(&mut self, step: Option<usize>) {
        let Some(step) = step else { return };
        (self.playback, self.target) = (None, None);
        let cursor = self.run().at_step(step);
        self.move_cursor(cursor);
        self.selected = cursor.step;
    }

    fn move_cursor(&mut self, cursor: Cursor) {
        let recording = Recording::new(self.run.clone(), self.revision);
        if (&recording, cursor.step) != (&self.moment.recording, self.moment.step) {
            self.moment = Moment::new(recording, cursor.step);
        }
        self.cursor = cursor;
        self.selected = self.run.borrow().latest_step(cursor.step, self.min_weight);
    }

    fn play(&mut self, real_ms: Millis) {
        let Some(playback) = &mut self.playback else { return };
        let cursor = playback.advance(
            &self.run.borrow(),
            self.cursor,
            self.min_weight,
            real_ms * self.speed,
        );
        self.target = None;
        self.move_cursor(cursor);
        if self.is_at_end() {
            self.playback = None;
        }
    }

    fn trace_changed(&mut self) {
        let steps = self.run().trace().steps.len();
        (self.revision, self.drawn_steps) = (self.revision + 1, steps);
        if self.target.is_some() {
            self.follow_target();
        } else {
            let selected = self.selected;
            self.move_cursor(self.cursor);
            self.selected = selected;
        }
    }

    /// Until the simulation reaches the target, the cursor rides along with it.
    fn follow_target(&mut self) {
        self.wanted = self.wanted.take().filter(|(step, selected)| {
            self.target.is_some() && !self.reach(step, selected.as_ref())
        });
        let Some(target) = self.target else { return };
        let found = self.run().find(target).filter(|_| self.wanted.is_none());
        let furthest = self.run().at_time(Millis::MAX);
        self.target = self.target.filter(|_| found.is_none());
        self.move_cursor(found.unwrap_or(furthest));
    }
}
