//! The static analysis: what can still happen from a state, in about linear time.
//!
//! It knows nothing of classes or loaders. It has the rules' own step function, and each operation's
//! transition and footprint, so a new rule needs no second edit here. It errs only towards the worse,
//! and what it says holds in every later state too.
//!
//! It reasons by assumption and guarantee. The graph is derived under some assumptions, each of which is
//! then proved on that graph or given up. That is not circular: up to the first moment at which an
//! assumption fails in a run, the run follows the graph, and the proof covers that moment.

mod calls;
mod concurrency;
mod deadlocks;
mod derive;
mod graph;
mod happens_before;
mod locksets;
mod pasts;
mod persistent;
mod signals;
mod symmetry;
mod values;
mod visibility;

use std::cell::{Cell, OnceCell};

use rustc_hash::FxHashSet;

pub use persistent::Reduction;

use self::calls::Calls;
use self::derive::{Assumption, Derivation};
use self::graph::{Graph, Next, PointId, ProcedureId};
use self::happens_before::{Order, Written};
use self::locksets::Locksets;
use crate::model::program::{self, CellId, Program};
use crate::model::rules::{Activity, Frame, Query, Role, Signallers, State, Verdict, WaysToSignal};
use crate::support::id::IdVec;

/// After this many rounds of giving up assumptions, all are given up.
const MAX_ROUNDS: usize = 4;
/// How many steps the searches of one analysis may take, and how many more for each point. After that, each answers "it can happen".
const FUEL: usize = 40_000_000;
const FUEL_PER_POINT: usize = 50;

/// What a search is looking for. Whatever cannot bear on it needs no choices.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Goal<'a> {
    /// Every outcome, output included.
    Outcomes,
    /// The worst verdict.
    Verdict,
    /// A deadlock on some of these cells, which are sorted.
    Cycle(&'a [CellId]),
    /// The worst verdict, given that nothing deadlocks.
    Failure,
}

pub struct Analysis<'a> {
    facts: Facts<'a>,
    /// Sets of cells, each sorted. The threads of any deadlock wait for cells of one set.
    pub cycles: Vec<Vec<CellId>>,
    /// What says whom a thread at `await` or `wait` waits for, and so can tell a deadlock from a hang.
    ways_to_signal: WaysToSignal,
    can_hang: bool,
    can_fail: bool,
}

/// The graph, and what is known of it.
struct Facts<'a> {
    graph: Graph<'a>,
    calls: Calls,
    locksets: Locksets,
    /// Most programs are decided without these two.
    written: OnceCell<Written>,
    order: OnceCell<Order>,
    /// The cells that an assumption is about.
    doubtful: Vec<CellId>,
    fuel: Cell<usize>,
}

impl<'a> Analysis<'a> {
    pub fn new(program: &'a Program, state: &State) -> Self {
        let (graph, derivation) = derive::derive(program, state);
        let facts = Facts::discharge(graph, derivation);
        let signals = facts
            .blocking_points()
            .filter(|&(_, role)| role == Role::AwaitSignal);
        let signals: Vec<_> = signals
            .filter_map(|(point, _)| Some(facts.graph.points[point].op()?.cell))
            .collect();
        let signallers = (!signals.is_empty()).then(|| Signallers::new(program, state));
        let ways_to_signal = signallers
            .as_ref()
            .map_or_else(WaysToSignal::default, |it| it.ways_to(&signals));
        let waits = facts.waits();
        let debtors = facts.debtors(state, &waits);
        let can_hang = debtors.is_none();
        let is_never_stuck = signallers.is_some()
            && debtors.is_some_and(|debtors| facts.cycles(waits.clone(), &debtors).is_empty());
        // Otherwise every signaller counts. A later analysis may pick other debtors, and so see another cycle of the same deadlock.
        let cycles = if is_never_stuck {
            Vec::new()
        } else {
            let awaited = facts.signallers(signallers.as_ref(), &waits);
            facts.cycles(waits, &awaited)
        };
        let has_failed = state.threads.iter().any(|thread| thread.error.is_some());
        let can_fail = has_failed || facts.threads().any(|thread| facts.can_throw(thread));
        Self {
            facts,
            cycles,
            ways_to_signal,
            can_hang,
            can_fail,
        }
    }

    /// The sets of cells that can be searched for one by one. A swap of twins can turn a cycle
    /// with a join or a signal in it into another such cycle, so all of those are one set.
    pub fn separable_cycles(&self) -> Vec<Vec<CellId>> {
        let program = self.facts.graph.program;
        let is_lock =
            |&cell: &CellId| program[cell].is_lock() || program[cell] == program::Cell::Counter;
        let (joint, mut sets): (Vec<_>, Vec<_>) = self
            .cycles
            .iter()
            .cloned()
            .partition(|cycle| !cycle.iter().all(is_lock));
        let mut joint = joint.concat();
        joint.sort_unstable();
        sets.extend((!joint.is_empty()).then_some(joint));
        sets
    }

    /// The cycles that bear on a goal.
    fn cycles_of(&self, goal: Goal) -> impl Iterator<Item = &Vec<CellId>> {
        self.cycles.iter().filter(move |cycle| match goal {
            Goal::Outcomes | Goal::Verdict => true,
            Goal::Cycle(wanted) => cycle.iter().any(|cell| wanted.binary_search(cell).is_ok()),
            Goal::Failure => false,
        })
    }

    /// No outcome from here is worse than this, deadlocks outside the goal aside.
    pub fn bound(&self, goal: Goal) -> Verdict {
        if self.cycles_of(goal).next().is_some() {
            Verdict::Deadlock
        } else if self.can_hang {
            Verdict::Hang
        } else if self.can_fail {
            Verdict::Error
        } else {
            Verdict::Ok
        }
    }

    /// Whether the goal can still be met, when `best` is the worst verdict seen.
    pub fn is_open(&self, goal: Goal, best: Verdict) -> bool {
        match goal {
            Goal::Outcomes => true,
            Goal::Verdict | Goal::Failure => self.bound(goal) > best,
            Goal::Cycle(_) => self.bound(goal) == Verdict::Deadlock,
        }
    }

    /// Whether a frame's remaining steps can decide between a hang and a deadlock.
    fn counts_as_signaller(&self, frame: &Frame) -> bool {
        self.can_hang
            && self
                .ways_to_signal
                .begin_in(self.facts.graph.program, frame)
    }

    /// The activities within which a thread may use one of `cells`.
    pub fn activities_around(&self, cells: &[CellId]) -> FxHashSet<Activity> {
        let Facts { graph, calls, .. } = &self.facts;
        let users = cells
            .iter()
            .flat_map(|&cell| calls.accesses.successors(cell));
        let above = graph.with_callers(users.map(|&point| graph.points[point].procedure));
        above
            .ids()
            .filter(|&id| above[id])
            .map(|id| graph.procedures[id].activity)
            .collect()
    }

    /// The cells that anything will still read. Two states that differ only in others have the same future.
    /// None if an operation, or the wait-for graph, can look at cells that no footprint names one by one.
    pub fn live_cells(&self) -> Option<IdVec<CellId, bool>> {
        let program = self.facts.graph.program;
        let mut live = IdVec::filled(false, program.cells.len());
        for op in self
            .facts
            .graph
            .points
            .iter()
            .filter_map(|point| point.op())
        {
            let footprint = op.footprint(program);
            let reads_widely = footprint
                .also_reads
                .is_some_and(|cell| program[cell] != program::Cell::Counter);
            if reads_widely || footprint.role == Role::AwaitSignal {
                return None;
            }
            live[op.cell] |= footprint.reads();
            if let Some(counter) = footprint.also_reads {
                live[counter] = true;
            }
        }
        Some(live)
    }
}

impl<'a> Facts<'a> {
    /// Extends the graph until every assumption that is left can be proved on it.
    fn discharge(mut graph: Graph<'a>, mut derivation: Derivation) -> Self {
        for _ in 0..MAX_ROUNDS {
            let facts = Self::new(graph, &derivation.assumptions);
            let (unproved, proved): (Vec<_>, _) = std::mem::take(&mut derivation.assumptions)
                .into_iter()
                .partition(|&it| facts.can_be_false(it));
            if unproved.is_empty() {
                return facts;
            }
            graph = facts.graph;
            derivation.assumptions = proved;
            derivation.admit(&mut graph, unproved);
        }
        derivation.admit_all(&mut graph);
        Self::new(graph, &[])
    }

    fn new(graph: Graph<'a>, assumptions: &[Assumption]) -> Self {
        let calls = Calls::new(&graph);
        let locksets = Locksets::new(&graph, &calls);
        let is_about_initial = |it: &Assumption| {
            graph.points[it.point]
                .op()
                .map(|op| op.cell)
                .filter(|&cell| graph.initial(cell) == it.value)
        };
        let doubtful = assumptions.iter().filter_map(is_about_initial).collect();
        let fuel = Cell::new(FUEL + FUEL_PER_POINT * graph.points.len());
        Self {
            graph,
            calls,
            locksets,
            written: OnceCell::new(),
            order: OnceCell::new(),
            doubtful,
            fuel,
        }
    }

    fn can_be_false(&self, Assumption { point, value }: Assumption) -> bool {
        match self.graph.points[point].next {
            Next::Op(op) => self.can_find(point, op.cell, value),
            Next::Ask(Query::Holds(cell)) => self
                .graph
                .procedure_of(point)
                .callers
                .iter()
                .any(|&site| self.may_hold(site, cell)),
            _ => true,
        }
    }

    /// Takes one step of a search. False once there is no fuel left.
    fn burn(&self) -> bool {
        self.fuel.set(self.fuel.get().saturating_sub(1));
        self.fuel.get() > 0
    }

    /// The procedure at the bottom of each thread that has not ended.
    fn threads(&self) -> impl Iterator<Item = ProcedureId> {
        self.graph.bottoms.iter().flatten().copied()
    }

    fn can_throw(&self, procedure: ProcedureId) -> bool {
        let mut exits = self.graph.procedures[procedure].exits.iter();
        exits.any(|&exit| matches!(self.graph.points[exit].next, Next::Return(Err(_))))
    }

    fn blocking_points(&self) -> impl Iterator<Item = (PointId, Role)> {
        self.graph.points.ids().filter_map(|point| {
            let role = self.graph.points[point]
                .op()?
                .footprint(self.graph.program)
                .role;
            role.can_block().then_some((point, role))
        })
    }
}
