//! Steps a state and records its schedule, waking threads instead of polling them.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::model::program::{CellId, Program, ThreadId};
use crate::model::rules::{Cells, FREE, Observer, Op, State, holder};
use crate::model::schedule::Schedule;

/// A state, and the schedule that leads to it.
#[derive(Clone)]
pub struct Prefix {
    pub state: State,
    pub schedule: Schedule,
}

pub struct Driver<'a> {
    pub program: &'a Program,
    pub state: State,
    pub schedule: Schedule,
    pub steps: usize,
    /// Threads that cannot move, and those that were told not to, by the cell of their operation.
    blocked: FxHashMap<CellId, VecDeque<ThreadId>>,
    paused: FxHashMap<CellId, Vec<ThreadId>>,
    pub woken: VecDeque<ThreadId>,
}

impl<'a> Driver<'a> {
    pub fn new(program: &'a Program, state: State) -> Self {
        Self {
            program,
            state,
            schedule: Schedule::new(program),
            steps: 0,
            blocked: FxHashMap::default(),
            paused: FxHashMap::default(),
            woken: VecDeque::new(),
        }
    }

    /// Carries out one operation of a thread, if it is enabled and `go` accepts it.
    pub fn step(
        &mut self,
        thread: ThreadId,
        observer: &mut impl Observer,
        go: impl FnOnce(&State, Op) -> bool,
    ) -> bool {
        let Some(op) = self.state.thread(thread).pending else {
            return false;
        };
        if !op.is_enabled(self.program, thread, &self.state.cells) {
            self.blocked.entry(op.cell).or_default().push_back(thread);
            return false;
        }
        let before = self.state.cells.get(op.cell);
        let goes = go(&self.state, op);
        if goes {
            self.state.step(self.program, thread, observer);
            self.schedule.push(thread);
            self.steps += 1;
        } else {
            self.paused.entry(op.cell).or_default().push(thread);
        }
        let after = self.state.cells.get(op.cell);
        let is_lock = self.program[op.cell].is_lock();
        // A lock that has been taken lets nobody go on.
        if after != before && !self.paused.is_empty() && !(is_lock && holder(after).is_some()) {
            self.woken
                .extend(self.paused.remove(&op.cell).into_iter().flatten());
        }
        // A free lock wakes one waiter, so that a crowd costs no more than its size. If that one pauses or only reads, it wakes the next.
        if let Some(waiters) = self.blocked.get_mut(&op.cell)
            && waiters
                .front()
                .is_some_and(|&first| self.state.enabled(self.program, first).is_some())
        {
            let count = if is_lock && after == FREE {
                1
            } else {
                waiters.len()
            };
            self.woken.extend(waiters.drain(..count));
        }
        goes
    }

    /// Runs each thread in turn for as long as `go` accepts, until none of them can go on.
    pub fn run(
        &mut self,
        threads: impl IntoIterator<Item = ThreadId>,
        observer: &mut impl Observer,
        mut go: impl FnMut(&State, ThreadId, Op) -> bool,
    ) {
        self.blocked.clear();
        self.paused.clear();
        self.woken.clear();
        self.woken.extend(threads);
        while let Some(thread) = self.woken.pop_front() {
            while self.step(thread, observer, |state, op| go(state, thread, op)) {}
        }
    }

    pub fn enabled(&self) -> Vec<ThreadId> {
        self.program
            .thread_ids()
            .filter(|&id| self.state.enabled(self.program, id).is_some())
            .collect()
    }

    pub fn prefix(&self) -> Prefix {
        Prefix {
            state: self.state.clone(),
            schedule: self.schedule.clone(),
        }
    }

    /// Runs the only thread that can move, if there is just one, until that no longer holds.
    pub fn run_while_alone(&mut self) {
        let [only] = self.enabled()[..] else { return };
        self.run(
            self.program.thread_ids().filter(|&id| id != only),
            &mut (),
            |_, _, _| false,
        );
        while self.woken.is_empty() && self.step(only, &mut (), |_, _| true) {}
    }

    /// Runs until no thread can move.
    pub fn finish(&mut self) {
        self.run(self.program.thread_ids(), &mut (), |_, _, _| true);
    }
}
