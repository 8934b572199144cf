//! Symmetry reduction: of threads that run the same steps and are at the same place, one stands for all.
//!
//! Swapping two such threads maps runs to runs, if every step that starts or joins one does so with all of them, in one row.
//! A joiner then gets past the row at the same time, whichever ends first. One that has passed an unstarted twin and waits
//! for another does what it also does in a run in which it passes both, or waits for both. If one never ends, which one decides
//! whom the joiner waits for, and so between a hang and a deadlock. That cannot happen where a thread is stuck only in or behind a deadlock.

use rustc_hash::FxHashSet;

use crate::model::program::{BodyId, Id, Instr, Program, ThreadId};
use crate::model::rules::{Outcome, State};

pub struct Symmetry {
    is_interchangeable: Vec<bool>,
    bodies: Vec<BodyId>,
    /// Whether threads are alike only if they have printed the same.
    minds_output: bool,
}

impl Symmetry {
    pub fn new(program: &Program) -> Self {
        let mut starts = vec![Vec::new(); program.threads.len()];
        let mut joins = starts.clone();
        let mut can_hang = false;
        for (instr, site) in program.bodies.iter().flat_map(|body| &body.code) {
            match instr {
                Instr::Start(thread) => starts[thread.index()].push(*site),
                Instr::Join(thread) => joins[thread.index()].push(*site),
                Instr::Spin | Instr::Await(_) | Instr::Wait(_) => can_hang = true,
                _ => {}
            }
        }
        let mut is_interchangeable = Vec::new();
        for twins in program.threads.chunk_by(|a, b| a.body == b.body) {
            let first = is_interchangeable.len();
            let all = first..first + twins.len();
            let are_alike = !can_hang
                && all
                    .clone()
                    .all(|it| starts[it] == starts[first] && joins[it] == joins[first]);
            is_interchangeable.extend(all.map(|thread| are_alike || joins[thread].is_empty()));
        }
        Self {
            is_interchangeable,
            minds_output: false,
            bodies: program.threads.iter().map(|thread| thread.body).collect(),
        }
    }

    /// For a search of every outcome but for a swap of threads.
    pub fn of_outcomes(program: &Program) -> Self {
        Self {
            minds_output: true,
            ..Self::new(program)
        }
    }

    /// Puts the ends of interchangeable threads in order, so that outcomes which differ only by a swap become the same.
    pub fn normalize(&self, outcome: &mut Outcome) {
        let mut first = 0;
        for twins in self.bodies.chunk_by(|a, b| a == b) {
            let all = first..first + twins.len();
            first = all.end;
            if self.is_interchangeable[all.clone()].iter().all(|&it| it) {
                let ends = &mut outcome.threads[all];
                for end in ends.iter_mut() {
                    end.name.clear();
                }
                ends.sort();
            }
        }
    }

    /// Leaves out each enabled thread that an earlier one stands for.
    pub fn reduce(&self, state: &State, threads: &mut Vec<ThreadId>) {
        let mut seen = FxHashSet::default();
        threads.retain(|&id| {
            let thread = state.thread(id);
            // The bottom frame only names the thread. Without a frame above it, the thread is about to begin or to end.
            let (bottom, above) = thread
                .stack
                .split_first()
                .expect("an enabled thread has a frame");
            let place = (
                self.bodies[id.index()],
                bottom.stage,
                bottom.saved,
                above,
                &thread.private,
                self.minds_output
                    .then_some((&thread.output, &thread.arguments)),
            );
            let pending = if above.is_empty() {
                None
            } else {
                thread.pending
            };
            !self.is_interchangeable[id.index()] || seen.insert((place, pending))
        });
    }
}
