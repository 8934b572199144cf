//! What can still happen from a state, found from the call graph in about linear time.
//!
//! A [`Forecast`] errs only towards the worse, and holds for every later state too. It gives the
//! search a bound on the verdict, and tells which operations need no choice.

mod barrier;
mod digraph;
mod future;
mod graph;
mod lives;
mod locks;
mod order;
mod quiet;
mod statics;

pub use barrier::until_barrier;
pub use graph::CallGraph;
pub use quiet::{Reduction, is_settled};

use crate::model::program::{CellId, Program};
use crate::model::rules::{Activity, State, Thread, Verdict};
use crate::support::id::Id;

/// What a search is looking for. Whatever cannot bear on it needs no choices.
#[derive(Clone, Copy)]
pub struct Focus<'a> {
    pub goal: Goal<'a>,
    /// Take it that racy assertions hold, the goal's aside. A search that sees one fail must start over.
    pub trusting: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Goal<'a> {
    /// Every outcome, output included.
    Outcomes,
    /// The worst verdict.
    Verdict,
    /// A deadlock on these locks.
    Cycle(&'a [CellId]),
    /// A failing assertion on this field.
    Assertion(CellId),
    /// The worst verdict, given that nothing deadlocks.
    Failure,
}

pub struct Forecast<'a> {
    future: future::Future<'a>,
    goal: Goal<'a>,
    failing: Vec<bool>,
    /// The definitions that can be made twice.
    duplicates: Vec<u32>,
    assertions: Vec<statics::Assertion>,
    contended: Vec<bool>,
    /// The lock cycles that bear on the goal.
    pub cycles: Vec<Vec<CellId>>,
    /// The fields whose order of reads and writes bears on the goal, sorted.
    pub racy: Vec<CellId>,
}

impl<'a> Forecast<'a> {
    pub fn new(
        program: &'a Program,
        graph: &'a CallGraph,
        state: &'a State,
        focus: Focus<'a>,
    ) -> Self {
        Self::over(future::Future::new(program, graph, state, None), focus)
    }

    fn over(future: future::Future<'a>, focus: Focus<'a>) -> Self {
        let Focus { goal, trusting } = focus;
        let statics::Statics {
            mut racy,
            assertions,
        } = statics::statics(&future, goal == Goal::Outcomes);
        let matters = |field: CellId| !trusting || goal == Goal::Assertion(field);
        racy.retain(|&field| matters(field));
        let mut locks = locks::locks(&future, |_| true);
        let duplicates: Vec<_> = future
            .nodes()
            .filter(|&node| locks.can_define_twice(&future, node))
            .collect();
        let failed_assertions = assertions
            .iter()
            .filter(|it| !it.varies || matters(it.field))
            .map(|it| it.node);
        let failing = future.failing(failed_assertions.chain(duplicates.iter().copied()));

        let bearing = |cycles: &mut Vec<Vec<CellId>>| match goal {
            Goal::Outcomes | Goal::Verdict => {}
            Goal::Cycle(wanted) => {
                cycles.retain(|cycle| cycle.iter().any(|lock| wanted.binary_search(lock).is_ok()))
            }
            Goal::Assertion(_) | Goal::Failure => cycles.clear(),
        };
        bearing(&mut locks.cycles);
        if !locks.cycles.is_empty()
            && let Some(early) = order::early_locks(&future, &failing)
        {
            locks = early;
            bearing(&mut locks.cycles);
        }
        Self {
            future,
            goal,
            failing,
            duplicates,
            assertions,
            contended: locks.contended,
            cycles: locks.cycles,
            racy,
        }
    }

    /// No outcome from here is worse than this, deadlocks outside the goal aside.
    pub fn bound(&self) -> Verdict {
        let future = &self.future;
        let fails = |thread: &Thread| {
            thread.error.is_some()
                || (future.live[thread.id.index()] && self.failing[thread.id.index()])
        };
        if !self.cycles.is_empty() {
            Verdict::Deadlock
        } else if future
            .nodes()
            .any(|node| future.graph.nodes[node as usize].spins)
        {
            Verdict::Hang
        } else if future.state.threads.iter().any(fails) {
            Verdict::Error
        } else {
            Verdict::Ok
        }
    }

    /// Whether the goal can still be met, when `best` is the worst verdict seen.
    pub fn is_open(&self, best: Verdict) -> bool {
        match self.goal {
            Goal::Outcomes => true,
            Goal::Verdict | Goal::Failure => self.bound() > best,
            Goal::Cycle(_) => !self.cycles.is_empty(),
            Goal::Assertion(field) => self
                .assertions
                .iter()
                .any(|assertion| assertion.field == field),
        }
    }

    /// Tells the activities within which a thread may take one of `locks`.
    pub fn approaches(&self, locks: &[CellId]) -> impl Fn(Activity) -> bool + use<'a> {
        let graph = self.future.graph;
        let holders = locks
            .iter()
            .flat_map(|lock| graph.sharers.successors(lock.0))
            .copied();
        let leads = self.future.callers(graph::Edge::is_call).reach(holders);
        move |activity| {
            graph
                .node(activity)
                .is_some_and(|node| leads[node as usize])
        }
    }
}
