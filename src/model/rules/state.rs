//! The whole simulated JVM in one value, for the drivers that step it themselves.

use super::op::{Op, is_alive};
use super::thread::{Observer, Thread};
use crate::model::program::{Program, ThreadId};
use crate::support::id::Id;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct State {
    pub cells: Vec<u32>,
    pub threads: Vec<Thread>,
}

impl State {
    pub fn new(program: &Program) -> Self {
        Self::observed(program, &mut ())
    }

    pub fn observed(program: &Program, observer: &mut impl Observer) -> Self {
        let threads = program
            .thread_ids()
            .map(|id| Thread::new(program, id, observer))
            .collect();
        Self {
            cells: vec![0; program.cells.len()],
            threads,
        }
    }

    pub fn thread(&self, id: ThreadId) -> &Thread {
        &self.threads[id.index()]
    }

    /// The thread's pending operation, if it can be carried out now.
    pub fn enabled(&self, program: &Program, id: ThreadId) -> Option<Op> {
        self.thread(id)
            .pending
            .filter(|op| op.is_enabled(program, id, &self.cells))
    }

    /// Whether the thread has been started, if it needs that, and has not ended.
    pub fn is_alive(&self, program: &Program, id: ThreadId) -> bool {
        is_alive(program, id, self.cells[program[id].status.index()])
    }

    pub fn is_final(&self, program: &Program) -> bool {
        program
            .thread_ids()
            .all(|id| self.enabled(program, id).is_none())
    }

    /// Carries out one operation of a thread. Returns false, changing nothing, if it cannot move.
    pub fn step(&mut self, program: &Program, id: ThreadId, observer: &mut impl Observer) -> bool {
        let thread = &mut self.threads[id.index()];
        let Some(applied) = thread
            .pending
            .and_then(|op| op.apply(program, id, &mut self.cells))
        else {
            return false;
        };
        thread.resume(program, applied, observer);
        true
    }
}
