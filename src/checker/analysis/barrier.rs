//! What a thread does after it has joined all the others.
//!
//! Nothing that comes after such a barrier can overlap with what comes before. So until it is passed,
//! a forecast that ends there says which operations need no choice, with one exception: the value
//! that competing writes leave in a static can matter later. All else that an order can leave behind,
//! such as a failed entry or a constraint, is loud whether or not anything looks at it.

use super::future::Future;
use super::graph::CallGraph;
use super::{Focus, Forecast, Reduction, statics};
use crate::model::program::{Instr, Program, ThreadId};
use crate::model::rules::{Action, State};
use crate::support::id::Id;

#[derive(Clone, Copy)]
pub struct Barrier {
    pub thread: ThreadId,
    /// The first instruction of its own steps after the joins.
    pub end: u32,
}

impl Barrier {
    /// A thread that waits in a row of joins, has steps after them, and joins there every thread that is running.
    fn find(program: &Program, state: &State) -> Option<Self> {
        let running = program
            .thread_ids()
            .filter(|&id| state.is_alive(program, id))
            .count();
        state.threads.iter().find_map(|thread| {
            let ([_, steps], Action::Join(_)) = (&thread.stack[..], thread.pending?.action) else {
                return None;
            };
            let rest = &program[program[thread.id].body].code[steps.index as usize..];
            let joined = rest.iter().map_while(|(instr, _)| {
                if let &Instr::Join(other) = instr {
                    Some(other)
                } else {
                    None
                }
            });
            let row = joined.clone().count();
            let mut awaited: Vec<_> = joined
                .filter(|&other| other != thread.id && state.is_alive(program, other))
                .collect();
            awaited.sort_unstable();
            awaited.dedup();
            let is_barrier = row < rest.len() && awaited.len() + 1 == running;
            is_barrier.then_some(Self {
                thread: thread.id,
                end: steps.index + row as u32,
            })
        })
    }

    pub fn is_passed(self, state: &State) -> bool {
        state
            .thread(self.thread)
            .stack
            .get(1)
            .is_none_or(|steps| steps.index >= self.end)
    }
}

/// The reduction that holds until the next barrier, if there is one.
pub fn until_barrier(
    program: &Program,
    graph: &CallGraph,
    state: &State,
    focus: Focus,
) -> Option<Reduction> {
    let barrier = Barrier::find(program, state)?;
    let future = Future::new(program, graph, state, Some(barrier));
    // A thread that is yet to be started could outlast the joins, and a twin of the joiner shares its steps.
    let has_twin = program
        .threads
        .iter()
        .filter(|it| it.body == program[barrier.thread].body)
        .count()
        > 1;
    if has_twin
        || program
            .thread_ids()
            .any(|thread| future.live[thread.index()] && !state.is_alive(program, thread))
    {
        return None;
    }
    let mut later = Forecast::new(program, graph, state, focus).racy;
    later.retain(|&field| statics::has_competing_writes(&future, field));
    let mut near = Forecast::over(future, focus);
    near.racy.extend(later);
    near.racy.sort_unstable();
    Some(near.reduction().until(barrier))
}
