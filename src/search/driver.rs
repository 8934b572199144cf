//! Steps a state and records its schedule, waking threads instead of polling them.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::program::{CellId, Program, ThreadId};
use crate::rules::{Observer, Op, State};
use crate::schedule::Schedule;

pub struct Driver<'a> {
    pub program: &'a Program,
    pub state: State,
    pub schedule: Schedule,
    pub steps: usize,
    /// Threads that stopped, by the cell whose change may let them go on.
    stopped: FxHashMap<CellId, Vec<ThreadId>>,
    pub woken: VecDeque<ThreadId>,
}

impl<'a> Driver<'a> {
    pub fn new(program: &'a Program, state: State) -> Self {
        Self {
            program,
            state,
            schedule: Schedule::new(program),
            steps: 0,
            stopped: FxHashMap::default(),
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
        let Some(op) = self.state.thread(thread).pending else { return false };
        if !op.is_enabled(self.program, thread, &self.state.cells) || !go(&self.state, op) {
            self.stopped.entry(op.cell).or_default().push(thread);
            return false;
        }
        let before = self.state.cells[op.cell.index()];
        self.state.step(self.program, thread, observer);
        self.schedule.push(thread);
        self.steps += 1;
        if self.state.cells[op.cell.index()] != before && !self.stopped.is_empty() {
            self.woken.extend(self.stopped.remove(&op.cell).into_iter().flatten());
        }
        true
    }

    /// Runs each thread in turn for as long as `go` accepts, until none of them can go on.
    pub fn run(
        &mut self,
        threads: impl IntoIterator<Item = ThreadId>,
        observer: &mut impl Observer,
        mut go: impl FnMut(&State, ThreadId, Op) -> bool,
    ) {
        self.stopped.clear();
        self.woken.clear();
        self.woken.extend(threads);
        while let Some(thread) = self.woken.pop_front() {
            while self.step(thread, observer, |state, op| go(state, thread, op)) {}
        }
    }

    /// Runs until no thread can move.
    pub fn finish(&mut self) {
        self.run(self.program.thread_ids(), &mut (), |_, _, _| true);
    }
}
