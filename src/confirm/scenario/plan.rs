//! Turns an outcome into turns that a real JVM can be made to take.
//!
//! Java code can be stopped at a *gate*: before a statement, and around each `loadClass`. What the
//! VM does between two gates cannot be split. So a schedule of single operations cannot be forced
//! as it is, and this looks for one of whole gate-to-gate moves with the same outcome.

use super::gates::is_gate;
use crate::checker::Run;
use crate::checker::visited::Visited;
use crate::model::program::{CellId, Id, Program, ThreadId};
use crate::model::rules::{Cells, Outcome, State, Thread};

const MAX_STATES: usize = 100_000;
const MAX_PLANS: usize = 8;

/// A thread passes this many gates. With none, it wakes from a wait in which it was held back.
#[derive(Clone, Copy, PartialEq)]
pub struct Turn {
    pub thread: ThreadId,
    pub gates: u32,
}

#[derive(PartialEq)]
pub struct Plan {
    /// A thread that waits inside the VM is suspended, so that it wakes only on its turn. JDK 20 and later cannot do that.
    pub suspends: bool,
    pub turns: Vec<Turn>,
}

/// Why an outcome has no plan.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NoPlan {
    /// Every order of whole moves was tried.
    NeedsSwitchInVm,
    LimitReached,
}

/// Several ways to the run's outcome, since a JVM may wake its threads in another order than a plan needs.
pub fn plans(program: &Program, run: &Run, max_bytes: usize) -> Result<Vec<Plan>, NoPlan> {
    let mut times = vec![Vec::new(); program.threads.len()];
    for (time, &(thread, count)) in run.schedule.runs.iter().enumerate() {
        times[thread.index()].extend(std::iter::repeat_n(time as u64, count as usize));
    }
    let mut plans = Vec::new();
    let mut random = fastrand::Rng::with_seed(0);
    // Why the last search without suspension, and the last with it, found nothing.
    let mut failures = [None; 2];
    for attempt in 0..MAX_PLANS {
        let suspends = attempt % 4 == 3 || failures[0].is_some();
        if failures[usize::from(suspends)].is_some() {
            continue;
        }
        // The first attempts keep as close to the run's own schedule as they can.
        let follows_run = attempt == 0 || attempt == 3 || plans.is_empty();
        let rank = |search: &Search, id: ThreadId| {
            if follows_run {
                times[id.index()]
                    .get(search.operations[id.index()])
                    .copied()
                    .unwrap_or(u64::MAX)
            } else if search.path.last().is_some_and(|last| last.before.id == id)
                && random.u8(..8) > 0
            {
                0
            } else {
                random.u64(1..)
            }
        };
        // Once there is a plan, another is worth only a short search.
        let max_states = if plans.is_empty() {
            MAX_STATES
        } else {
            MAX_STATES / 20
        };
        match Search::new(program, suspends).find(&run.outcome, max_states, max_bytes, rank) {
            Ok(turns) => {
                let plan = Plan { suspends, turns };
                if !plans.contains(&plan) {
                    plans.push(plan);
                }
            }
            Err(why) => failures[usize::from(suspends)] = Some(why),
        }
    }
    match failures[1] {
        Some(why) if plans.is_empty() => Err(why),
        _ => Ok(plans),
    }
}

/// A depth-first search over one state, which it changes and changes back.
struct Search<'a> {
    program: &'a Program,
    suspends: bool,
    state: State,
    /// For each thread, the gates before its next operation. Zero if it is inside the VM.
    gates: Vec<u32>,
    operations: Vec<usize>,
    path: Vec<Move>,
}

/// What it takes to undo a move.
struct Move {
    before: Thread,
    gates: u32,
    operations: usize,
    cells: Vec<(CellId, u32)>,
}

impl<'a> Search<'a> {
    fn new(program: &'a Program, suspends: bool) -> Self {
        let count = program.threads.len();
        Self {
            program,
            suspends,
            state: State::new(program),
            gates: vec![1; count],
            operations: vec![0; count],
            path: Vec::new(),
        }
    }

    fn find(
        mut self,
        wanted: &Outcome,
        max_states: usize,
        max_bytes: usize,
        mut rank: impl FnMut(&Self, ThreadId) -> u64,
    ) -> Result<Vec<Turn>, NoPlan> {
        let mut visited = Visited::new(self.state.clone());
        // For each state on the path, the threads that are still to be tried there, the best last.
        let mut untried: Vec<Vec<ThreadId>> = Vec::new();
        for _ in 0..max_states {
            let mut movable = self.movable();
            if movable.is_empty() && Outcome::of(self.program, &self.state) == *wanted {
                return Ok(self.turns());
            }
            if visited.bytes > max_bytes {
                break;
            }
            movable.sort_by_cached_key(|&id| std::cmp::Reverse(rank(&self, id)));
            untried.push(movable);
            loop {
                let Some(id) = untried.last_mut().ok_or(NoPlan::NeedsSwitchInVm)?.pop() else {
                    untried.pop();
                    self.undo();
                    continue;
                };
                self.advance(id);
                if self.is_on_course(id, wanted)
                    && visited.insert_with(&self.state, self.gates.iter().map(|&gates| gates == 0))
                {
                    break;
                }
                self.undo();
            }
        }
        Err(NoPlan::LimitReached)
    }

    fn movable(&self) -> Vec<ThreadId> {
        let mut movable: Vec<_> = self
            .program
            .thread_ids()
            .filter(|&id| self.state.enabled(self.program, id).is_some())
            .collect();
        // A thread that has been woken inside the VM goes on by itself.
        let is_woken = |id: &ThreadId| self.gates[id.index()] == 0;
        if !self.suspends && movable.iter().any(is_woken) {
            movable.retain(is_woken);
        }
        movable
    }

    /// Moves a thread to its next gate, or until it must wait.
    fn advance(&mut self, id: ThreadId) {
        let program = self.program;
        let mut undo = Move {
            before: self.state.thread(id).clone(),
            gates: self.gates[id.index()],
            operations: self.operations[id.index()],
            cells: Vec::new(),
        };
        let mut gates = 0;
        while gates == 0
            && let Some(op) = self.state.enabled(program, id)
        {
            undo.cells
                .extend(op.written().map(|cell| (cell, self.state.cells.get(cell))));
            self.state.step(program, id, &mut |thread: &Thread, event| {
                gates += u32::from(is_gate(program, thread, &event))
            });
            self.operations[id.index()] += 1;
        }
        self.gates[id.index()] = gates;
        self.path.push(undo);
    }

    fn undo(&mut self) {
        let Some(undo) = self.path.pop() else { return };
        let index = undo.before.id.index();
        for &(cell, value) in undo.cells.iter().rev() {
            self.state.cells.set(cell, value);
        }
        self.state.threads[index] = undo.before;
        self.gates[index] = undo.gates;
        self.operations[index] = undo.operations;
    }

    fn is_on_course(&self, id: ThreadId, wanted: &Outcome) -> bool {
        let thread = self.state.thread(id);
        let expected = &wanted.threads[id.index()];
        if thread.pending.is_none()
            && (thread.status() != expected.status
                || thread.error != expected.error
                || thread.output.len() != expected.output.len())
        {
            return false;
        }
        thread.output.len() <= expected.output.len()
            && thread
                .output
                .iter()
                .zip(&expected.output)
                .all(|(line, expected)| *line.0 == **expected)
    }

    fn turns(&self) -> Vec<Turn> {
        let mut turns: Vec<Turn> = Vec::new();
        for &Move {
            ref before, gates, ..
        } in &self.path
        {
            match turns.last_mut() {
                Some(last) if last.thread == before.id && last.gates > 0 && gates > 0 => {
                    last.gates += gates
                }
                _ => turns.push(Turn {
                    thread: before.id,
                    gates,
                }),
            }
        }
        turns
    }
}
