//! Shrinks a schedule to one with the same verdict and few switches.
//!
//! A schedule is read as a plan: "run this thread up to that operation". Unlike a count of
//! operations, that still means the same when another thread no longer loads a class first. Turns are
//! dropped from the plan by delta debugging, and whatever a plan leaves undone runs thread by thread.

use super::driver::Driver;
use crate::program::{Program, ThreadId};
use crate::rules::{Op, State, Verdict};
use crate::schedule::Schedule;

/// Shrinking makes this many attempts, and more only until it has spent this many operations.
const ATTEMPTS: usize = 24;
const STEPS: usize = 300_000;

#[derive(Clone, Copy)]
struct Turn {
    thread: ThreadId,
    /// The operation to stop at, and how often to pass it first. With none, the thread runs until it cannot.
    until: Option<(Op, usize)>,
}

pub fn shrink(program: &Program, start: &State, schedule: Schedule, verdict: Verdict) -> Schedule {
    let (mut plan, mut best) = (plan(program, start, &schedule), schedule);
    let (mut attempts, mut steps) = (0, 0);
    let mut size = plan.len();
    while size > 0 {
        let (before, mut end) = (plan.len(), plan.len());
        while end > 0 {
            if attempts >= ATTEMPTS && steps >= STEPS {
                return best;
            }
            let from = end.saturating_sub(size);
            let driver = follow(program, start, plan[..from].iter().chain(&plan[end..]));
            (attempts, steps) = (attempts + 1, steps + driver.steps + start.cells.len() / 64);
            if Verdict::of(program, &driver.state) == verdict {
                plan.drain(from..end);
                best = driver.schedule;
            }
            end = from;
        }
        size = if size == 1 && plan.len() < before { 1 } else { (size / 2).min(plan.len().div_ceil(2)) };
    }
    best
}

fn plan(program: &Program, start: &State, schedule: &Schedule) -> Vec<Turn> {
    let mut state = start.clone();
    let turn = |&(thread, count): &(ThreadId, u32)| {
        let step = |_| {
            let op = state.thread(thread).pending;
            state.step(program, thread, &mut ());
            op
        };
        let done: Vec<_> = (0..count).map(step).collect();
        let until = state.thread(thread).pending.map(|op| (op, done.iter().filter(|&&done| done == Some(op)).count()));
        Turn { thread, until }
    };
    schedule.runs.iter().map(turn).collect()
}

fn follow<'a, 'p>(program: &'a Program, start: &State, plan: impl Iterator<Item = &'p Turn>) -> Driver<'a> {
    let mut driver = Driver::new(program, start.clone());
    for &Turn { thread, mut until } in plan {
        driver.run([thread], &mut (), |_, _, op| match &mut until {
            Some((stop, passes)) if *stop == op => passes.checked_sub(1).map(|fewer| *passes = fewer).is_some(),
            _ => true,
        });
    }
    driver.finish();
    driver
}
