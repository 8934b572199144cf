//! Shrinks a schedule to one with the same verdict and few switches.
//!
//! A schedule is read as a plan: "run this thread up to that operation". Unlike a count of
//! operations, that still means the same when another thread no longer loads a class first. Turns are
//! dropped from the plan by delta debugging, and whatever a plan leaves undone runs thread by thread.

use super::driver::Driver;
use crate::model::program::{Program, ThreadId};
use crate::model::rules::{Action, Op, State, Verdict, WaitFor};
use crate::model::schedule::Schedule;
use crate::support::id::Id;

/// Shrinking ends after this many attempts, or operations, in a row that gain nothing, or after this many operations in all.
const PATIENCE: usize = 10;
const MAX_WASTED: usize = 500_000;
const MAX_STEPS: usize = 10_000_000;

#[derive(Clone, Copy)]
struct Turn {
    thread: ThreadId,
    /// The operation to stop at, and how often to pass it first. With none, the thread runs until it cannot.
    until: Option<(Op, usize)>,
    starts: bool,
}

/// Returns the shorter schedule, and the state that it ends in.
pub fn shrink(program: &Program, start: &State, schedule: Schedule) -> (Schedule, State) {
    let (mut plan, end) = plan(program, start, &schedule);
    let verdict = Verdict::of(program, &end);
    let cycle = WaitFor::new(program, &end).cycle();
    let length = 1 + schedule
        .runs
        .iter()
        .map(|&(_, steps)| steps as usize)
        .sum::<usize>();
    let mut is_in_cycle = vec![false; program.threads.len()];
    for thread in cycle.iter().flatten() {
        is_in_cycle[thread.index()] = true;
    }
    let mut best = (schedule, end);
    let mut attempt = |plan: &mut Vec<Turn>, shorter: Vec<Turn>| {
        let mut driver = follow(program, start, &shorter);
        // Once a thread of the cycle has ended, this deadlock cannot come, and the rest of the run is spared.
        let mut is_lost = false;
        let mut last = None;
        driver.run(program.thread_ids(), &mut (), |state, thread, _| {
            is_lost |= last.replace(thread).is_some_and(|last: ThreadId| {
                is_in_cycle[last.index()] && state.thread(last).stack.is_empty()
            });
            !is_lost
        });
        let succeeds = !is_lost && Verdict::of(program, &driver.state) == verdict;
        if succeeds {
            *plan = shorter;
            best = (driver.schedule, driver.state);
        }
        succeeds
    };
    // A deadlock seldom needs more than its own threads, and those that start them.
    let own: Vec<_> = plan
        .iter()
        .copied()
        .filter(|turn| cycle.is_none() || is_in_cycle[turn.thread.index()] || turn.starts)
        .collect();
    if own.len() < plan.len() {
        attempt(&mut plan, own);
    }
    if let Some(shorter) = cycle.and_then(|cycle| one_preemption(&plan, &cycle)) {
        attempt(&mut plan, shorter);
    }
    let mut size = plan.len();
    let mut end = plan.len();
    let mut failures = 0;
    for _ in 0..=MAX_STEPS / length {
        if size == 0 || failures == PATIENCE || failures * length > MAX_WASTED {
            break;
        }
        let from = end.saturating_sub(size);
        let shorter = [&plan[..from], &plan[end..]].concat();
        failures = if attempt(&mut plan, shorter) {
            0
        } else {
            failures + 1
        };
        (size, end) = if from > 0 {
            (size, from)
        } else {
            ((size / 2).min(plan.len().div_ceil(2)), plan.len())
        };
    }
    best
}

/// Most deadlocks need only one thread to be stopped, where it last was. Then the thread that waits for it
/// runs until it blocks, and so on around the cycle. In `cycle`, each thread waits for the next.
fn one_preemption(plan: &[Turn], cycle: &[ThreadId]) -> Option<Vec<Turn>> {
    let first = plan
        .iter()
        .find_map(|turn| cycle.iter().position(|&thread| thread == turn.thread))?;
    let mut turns = plan.to_vec();
    turns.retain(|turn| turn.thread == cycle[first]);
    // Its last turn is the one in which it blocks.
    turns.pop();
    let (before, after) = (&cycle[..first], &cycle[first + 1..]);
    for &thread in after.iter().chain(before).rev() {
        turns.push(Turn {
            thread,
            until: None,
            starts: false,
        });
    }
    Some(turns)
}

fn plan(program: &Program, start: &State, schedule: &Schedule) -> (Vec<Turn>, State) {
    let mut state = start.clone();
    let turn = |&(thread, count): &(ThreadId, u32)| {
        let step = |_| {
            let op = state.thread(thread).pending;
            state.step(program, thread, &mut ());
            op
        };
        let done: Vec<_> = (0..count).map(step).collect();
        let until = state
            .thread(thread)
            .pending
            .map(|op| (op, done.iter().filter(|&&done| done == Some(op)).count()));
        Turn {
            thread,
            until,
            starts: done.iter().flatten().any(|op| op.action == Action::Start),
        }
    };
    (schedule.runs.iter().map(turn).collect(), state)
}

fn follow<'a>(program: &'a Program, start: &State, plan: &[Turn]) -> Driver<'a> {
    let mut driver = Driver::new(program, start.clone());
    for &Turn {
        thread, mut until, ..
    } in plan
    {
        driver.run([thread], &mut (), |_, _, op| match &mut until {
            Some((stop, passes)) if *stop == op => {
                passes.checked_sub(1).map(|fewer| *passes = fewer).is_some()
            }
            _ => true,
        });
    }
    driver
}
