//! The writer thread, which takes everything that has queued up into one commit.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, PoisonError};

use groupscope_coordinator::Record;

use super::engine::Engine;
use crate::ledger::Ledger;
use crate::{Refusal, call_back, lock};

pub(super) enum Task {
    Write(Write),
    Load(LoadDone),
    Close,
}

/// Decides a write, and returns what to call with the outcome of its commit.
type Write = Box<dyn FnOnce(Result<&mut Ledger, Refusal>) -> Answer + Send>;
type Answer = Box<dyn FnOnce(Result<(), Refusal>)>;
pub(crate) type LoadDone = Box<dyn FnOnce(Result<Vec<Record>, Refusal>) + Send>;

#[derive(Default)]
pub(super) struct Queue {
    state: Mutex<Waiting>,
    has_tasks: Condvar,
}

#[derive(Default)]
struct Waiting {
    tasks: VecDeque<Task>,
    has_writer_left: bool,
}

pub(super) fn run(queue: &Queue, mut engine: Engine) {
    loop {
        let (writes, other) = queue.next_run();
        commit(&mut engine, writes);
        match other {
            Some(Task::Load(done)) => call_back(|| done(engine.group_records())),
            Some(_) => break,
            None => {}
        }
    }
    engine.close();
    while let Some(task) = queue.next_or_leave() {
        task.refuse();
    }
}

fn commit(engine: &mut Engine, writes: Vec<Write>) {
    if writes.is_empty() {
        return;
    }
    let mut ledger = engine.ledger();
    let decide = |write: Write| write(ledger.as_deref_mut().map_err(|refusal| refusal.clone()));
    let answers: Vec<Answer> = writes.into_iter().map(decide).collect();
    // A decision may rest on an earlier one, so a failed commit takes the place of them all.
    let committed = engine.commit();
    for answer in answers {
        call_back(|| answer(committed.clone()));
    }
}

impl Queue {
    pub(super) fn push(&self, task: Task) {
        let mut state = lock(&self.state);
        if state.has_writer_left {
            drop(state);
            return task.refuse();
        }
        state.tasks.push_back(task);
        self.has_tasks.notify_one();
    }

    /// Waits for tasks. Returns the writes at the front, and the task of another kind that ends them.
    fn next_run(&self) -> (Vec<Write>, Option<Task>) {
        let waited = self.has_tasks.wait_while(lock(&self.state), |state| state.tasks.is_empty());
        let mut state = waited.unwrap_or_else(PoisonError::into_inner);
        let mut writes = Vec::new();
        loop {
            match state.tasks.pop_front() {
                Some(Task::Write(write)) => writes.push(write),
                other => return (writes, other),
            }
        }
    }

    fn next_or_leave(&self) -> Option<Task> {
        let mut state = lock(&self.state);
        state.has_writer_left = state.tasks.is_empty();
        state.tasks.pop_front()
    }
}

impl Task {
    fn refuse(self) {
        call_back(|| match self {
            Self::Write(write) => write(Err(Refusal::closed()))(Ok(())),
            Self::Load(done) => done(Err(Refusal::closed())),
            Self::Close => {}
        });
    }
}
