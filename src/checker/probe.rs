//! Single schedules that are likely to go wrong. They find bugs, and prove nothing.

use crate::support::id::Id;
use std::collections::BinaryHeap;

use fastrand::Rng;
use rustc_hash::FxHashSet;

use super::driver::Driver;
use crate::model::program::{CellId, ThreadId};
use crate::model::rules::{Activity, Cells, FREE, Op, Role, State};

/// Aims at a cycle of `locks`: brings each thread to the step that approaches them, lets each take
/// some and stop, and then lets all go on. The first attempt is in the scenario's order, one lock each.
pub fn at_cycle(
    driver: &mut Driver,
    locks: &[CellId],
    around: &FxHashSet<Activity>,
    attempt: usize,
    random: &mut Rng,
) {
    let program = driver.program;
    let mut threads: Vec<_> = program.thread_ids().collect();
    let mut wanted = vec![1; threads.len()];
    if attempt > 0 {
        random.shuffle(&mut threads);
    }
    if attempt > 1 {
        wanted.fill_with(|| 1 + random.u32(..).trailing_zeros());
    }
    // A thread's own body is the second frame of its stack, so the third is the step that it is at.
    let is_away = |state: &State, thread: ThreadId| {
        state
            .thread(thread)
            .stack
            .get(2)
            .is_none_or(|step| !around.contains(&step.activity))
    };
    driver.run(threads.iter().copied(), &mut (), |state, thread, _| {
        is_away(state, thread)
    });
    driver.run(threads, &mut (), |state, thread, op| {
        let is_lock = matches!(op.footprint(program).role, Role::Enter | Role::Claim);
        let takes =
            is_lock && state.cells.get(op.cell) == FREE && locks.binary_search(&op.cell).is_ok();
        let wanted = &mut wanted[thread.index()];
        let goes = *wanted > 0 || is_away(state, thread);
        *wanted = wanted.saturating_sub(takes.into());
        goes
    });
    driver.finish();
}

/// PCT (Burckhardt et al., 2010): the enabled thread of highest priority runs, and at a few random
/// points it drops to the lowest. Only the operations that `counts` are such points, and there
/// are about `length` of them. Without a length, threads take turns at every such point, which
/// finds two that pass one test before either acts on it. Returns how many there were.
pub fn at_random(
    driver: &mut Driver,
    counts: impl Fn(&State, ThreadId, Op) -> bool,
    length: Option<usize>,
    random: &mut Rng,
) -> usize {
    let mut priorities: Vec<i64> = driver
        .program
        .threads
        .iter()
        .map(|_| random.i64(0..i64::MAX))
        .collect();
    let mut drops: Vec<usize> = (0..random.usize(..4))
        .filter_map(|_| Some(random.usize(..=length?)))
        .collect();
    let mut ready: BinaryHeap<_> = driver
        .program
        .thread_ids()
        .map(|id| (priorities[id.index()], id))
        .collect();
    let mut counted = 0;
    while let Some((_, thread)) = ready.pop() {
        if driver
            .state
            .enabled(driver.program, thread)
            .is_some_and(|op| counts(&driver.state, thread, op))
        {
            if let Some(index) = drops.iter().position(|&at| at == counted) {
                drops.swap_remove(index);
                priorities[thread.index()] = drops.len() as i64 - 5;
                ready.push((priorities[thread.index()], thread));
                continue;
            }
            counted += 1;
            if length.is_none() {
                priorities[thread.index()] = -(counted as i64);
            }
        }
        let moved = driver.step(thread, &mut (), |_, _| true).then_some(thread);
        ready.extend(
            driver
                .woken
                .drain(..)
                .chain(moved)
                .map(|id| (priorities[id.index()], id)),
        );
    }
    counted
}
