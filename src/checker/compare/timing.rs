//! Simulated time. Every thread has a processor of its own, so only locks make one wait.
//!
//! Defining a class takes its `cost`, and `work` its number. Each seed varies every cost a little,
//! which is what makes its schedule differ from another's.

use crate::support::id::Id;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::checker::driver::Driver;
use crate::model::program::{Cell, CellId, Program};
use crate::model::rules::{Action, Activity, Event, State, Thread, Verdict};

/// Costs vary by up to this share, either way. Threads also start up to a microsecond apart.
const JITTER: f64 = 0.2;
const NANOSECONDS: f64 = 1000.0;

/// One run. Times are in nanoseconds.
pub struct Timing {
    /// When the last thread ended. None if some never did.
    pub end: Option<u64>,
    /// How long threads waited for each lock and initialization.
    pub waits: FxHashMap<CellId, u64>,
    /// How many objects the custom loaders made to lock on.
    pub lock_objects: usize,
}

pub fn simulate(program: &Program, start: &State, seed: u64) -> Timing {
    let mut driver = Driver::new(program, start.clone());
    let mut random = fastrand::Rng::with_seed(seed);
    let mut clocks: Vec<u64> = program
        .threads
        .iter()
        .map(|_| random.u64(..NANOSECONDS as u64))
        .collect();
    let mut ready: BinaryHeap<_> = program
        .thread_ids()
        .map(|id| Reverse((clocks[id.index()], id)))
        .collect();
    let mut waits = FxHashMap::default();
    let mut locks = FxHashSet::default();
    while let Some(Reverse((now, id))) = ready.pop() {
        let mut observer = |_: &Thread, event| {
            let cost = match event {
                Event::Began(Activity::Define(class)) => program[class].cost,
                Event::Worked(cost) => cost,
                Event::Did(op, _)
                    if op.action == Action::Enter && is_lock_object(program, op.cell) =>
                {
                    locks.insert(op.cell);
                    return;
                }
                _ => return,
            };
            clocks[id.index()] +=
                (f64::from(cost) * NANOSECONDS * (1.0 + JITTER * (2.0 * random.f64() - 1.0)))
                    as u64;
        };
        if driver.step(id, &mut observer, |_, _| true) {
            ready.push(Reverse((clocks[id.index()], id)));
        }
        while let Some(woken) = driver.woken.pop_front() {
            let clock = &mut clocks[woken.index()];
            if let Some(op) = driver
                .state
                .thread(woken)
                .pending
                .filter(|op| !matches!(op.action, Action::AwaitStart | Action::Join(_)))
            {
                *waits.entry(op.cell).or_default() += now.saturating_sub(*clock);
            }
            *clock = now.max(*clock);
            ready.push(Reverse((*clock, woken)));
        }
    }
    let has_ended = Verdict::of(program, &driver.state) < Verdict::Hang;
    Timing {
        end: clocks.into_iter().max().filter(|_| has_ended),
        waits,
        lock_objects: locks.len(),
    }
}

/// A parallel-capable loader never frees the lock of a name, even of one that it did not find.
fn is_lock_object(program: &Program, cell: CellId) -> bool {
    match program[cell] {
        Cell::NameLock(binding) => !program[binding].loader.is_builtin(),
        Cell::Stripe(..) | Cell::PackageLock(..) | Cell::GlobalLock => true,
        _ => false,
    }
}
