//! The whole simulated JVM in one value, for the drivers that step it themselves.

use super::op::{Action, Op, holder, is_alive};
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
        let threads = program
            .thread_ids()
            .map(|id| Thread::new(program, id, &mut ()))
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
        let reply = thread
            .pending
            .and_then(|op| op.apply(program, id, &mut self.cells));
        reply
            .map(|reply| thread.resume(program, reply, observer))
            .is_some()
    }

    /// The thread that a blocked thread is waiting for.
    pub fn waits_for(&self, program: &Program, id: ThreadId) -> Option<ThreadId> {
        let op = self
            .thread(id)
            .pending
            .filter(|op| !op.is_enabled(program, id, &self.cells))?;
        match op.action {
            Action::Acquire => holder(self.cells[op.cell.index()]),
            Action::Join(other) => Some(other),
            _ => None,
        }
    }

    /// A cycle of threads that each wait for the next.
    pub fn wait_cycle(&self, program: &Program) -> Option<Vec<ThreadId>> {
        let mut reached_from = vec![None; self.threads.len()];
        for start in program.thread_ids() {
            let mut next = Some(start);
            while let Some(id) = next.filter(|id| reached_from[id.index()].is_none()) {
                reached_from[id.index()] = Some(start);
                next = self.waits_for(program, id);
            }
            if let Some(first) = next.filter(|id| reached_from[id.index()] == Some(start)) {
                let after =
                    |&id: &ThreadId| self.waits_for(program, id).filter(|&next| next != first);
                return Some(std::iter::successors(Some(first), after).collect());
            }
        }
        None
    }
}
