//! Which operations can be carried out at once, with no other order tried.
//!
//! Three arguments allow that.
//!
//! 1. No other thread can do anything that conflicts with the operation until this thread has moved,
//!    so every order in which it comes later has the same end as one in which it comes now.
//! 2. The operation belongs to a *quiet* activity: one within which nothing bears on the goal, and
//!    whose locks and cells only quiet activities touch. Whoever runs such an activity, and whenever,
//!    it ends and leaves the same state. The search ends every quiet activity before it makes a choice.
//!    A short critical section is not quiet merely for being short: another holder may keep its lock.
//! 3. Threads that share nothing but quiet activities cannot affect each other, so one such group
//!    can go first.

use super::barrier::Barrier;
use super::graph::{CallGraph, Edge, EdgeKind};
use super::{Forecast, Goal};
use crate::model::program::{BindingId, Cell, CellId, Program, ThreadId};
use crate::model::rules::{Action, Activity, Op, State, holder, word};
use crate::support::graph::Partition;
use crate::support::id::Id;

/// Argument 1, where the operation and its cell alone show it. The operation is enabled.
pub fn is_settled(
    program: &Program,
    graph: &CallGraph,
    state: &State,
    thread: ThreadId,
    op: Op,
) -> bool {
    let value = state.cells[op.cell.index()];
    // A serial loader's dictionary and placeholders change, and its placeholders are read, only under its monitor.
    let under_monitor = |binding: BindingId| {
        let monitor = program.vm_lock(program[binding].loader);
        monitor.is_some_and(|monitor| holder(state.cells[monitor.index()]) == Some(thread))
    };
    match (op.action, &program[op.cell]) {
        (Action::Release(_), Cell::Status(_)) => !graph.collects,
        (Action::Release(value), _) => value != word::FAILED || program.jdk != 8,
        // Held by this thread, or an initialization that has ended.
        (Action::Acquire, _) => value != word::FREE,
        (Action::Read | Action::AwaitStart, Cell::Status(_)) => true,
        (Action::Start, &Cell::Status(started)) => graph.threads[started.index()].is_tidy,
        (Action::Read, &Cell::Dictionary(binding)) => value == word::DONE || under_monitor(binding),
        (_, &Cell::Placeholder(binding)) => under_monitor(binding),
        (Action::Read, Cell::Initialization(_)) => value == word::DONE || value == word::FAILED,
        (Action::Read | Action::StoreEntry(_), Cell::Entry(..) | Cell::Linked(_))
        | (Action::Join(_), _) => value == word::DONE,
        (Action::Constrain(constraint), _) => {
            program[program[constraint].sides[0]].constraints.is_empty()
        }
        _ => false,
    }
}

pub struct Reduction {
    loud: Vec<bool>,
    contended: Vec<bool>,
    racy: Vec<CellId>,
    /// Threads with different numbers cannot affect each other.
    pub groups: Vec<u32>,
    /// It holds only until this is passed.
    barrier: Option<Barrier>,
}

impl Reduction {
    pub(super) fn until(self, barrier: Barrier) -> Self {
        Self {
            barrier: Some(barrier),
            ..self
        }
    }

    pub fn has_expired(&self, state: &State) -> bool {
        self.barrier.is_some_and(|barrier| barrier.is_passed(state))
    }

    /// Whether an enabled operation needs no choice.
    pub fn is_eager(
        &self,
        program: &Program,
        graph: &CallGraph,
        state: &State,
        thread: ThreadId,
        op: Op,
    ) -> bool {
        match (op.action, &program[op.cell]) {
            _ if self.has_expired(state) => false,
            _ if is_settled(program, graph, state, thread, op) => true,
            (_, Cell::Root(_) | Cell::Reference { .. }) if graph.collects => false,
            (Action::Collect(_) | Action::Unpin, _) | (_, Cell::Reference { .. }) => true,
            (_, Cell::Static(..) | Cell::Root(_)) => self.racy.binary_search(&op.cell).is_err(),
            (Action::Acquire, _) if !self.contended[op.cell.index()] => true,
            _ => graph
                .node(state.thread(thread).top().activity)
                .is_some_and(|node| !self.loud[node as usize]),
        }
    }
}

impl Forecast<'_> {
    pub fn reduction(&self) -> Reduction {
        let future = &self.future;
        let graph = self.future.graph;
        let callers = future.callers(|edge| edge.is_call() || edge.kind == EdgeKind::Peek);
        let threads = future.program.threads.len();
        let mut groups = Partition::new(future.len() + 1);
        let mut stack = self.loud_seeds(&mut groups);
        let mut loud = vec![false; future.len()];
        let mut flooded = vec![false; future.program.cells.len()];
        while let Some(node) = stack.pop() {
            if !future.live[node as usize] || std::mem::replace(&mut loud[node as usize], true) {
                continue;
            }
            let cells = future.holds(node).into_iter().chain(
                graph.nodes[node as usize]
                    .touches
                    .filter(|_| !future.is_spent(node)),
            );
            let fresh = cells.filter(|cell| !std::mem::replace(&mut flooded[cell.index()], true));
            let sharers = fresh.flat_map(|cell| graph.sharers.successors(cell.0));
            let is_involved = |&&other: &&u32| {
                future.live[other as usize]
                    && (!future.is_spent(other) || future.holds(other).is_some())
            };
            for &other in callers
                .successors(node)
                .iter()
                .chain(sharers.filter(is_involved))
            {
                groups.join(node, other);
                stack.push(other);
            }
        }
        // `gc` looks at every thread.
        let groups = (0..threads as u32)
            .map(|thread| {
                if graph.collects {
                    0
                } else {
                    groups.find(thread)
                }
            })
            .collect();
        Reduction {
            loud,
            contended: self.contended.clone(),
            racy: self.racy.clone(),
            groups,
            barrier: None,
        }
    }

    /// The nodes that bear on the goal by themselves. Joins those that affect each other without sharing a lock.
    fn loud_seeds(&self, groups: &mut Partition) -> Vec<u32> {
        let future = &self.future;
        let graph = self.future.graph;
        let holders = self
            .cycles
            .iter()
            .flatten()
            .flat_map(|lock| graph.sharers.successors(lock.0));
        let mut seeds: Vec<u32> = holders
            .filter(|&&node| future.holds(node).is_some())
            .chain(&self.duplicates)
            .copied()
            .collect();
        for accesses in graph
            .accesses
            .chunk_by(|a, b| a.field == b.field)
            .filter(|it| self.racy.binary_search(&it[0].field).is_ok())
        {
            let first = seeds.len();
            seeds.extend(
                accesses
                    .iter()
                    .filter(|access| future.remains(access.node, Some(access.at)))
                    .map(|access| access.node),
            );
            for pair in seeds[first..].windows(2) {
                groups.join(pair[0], pair[1]);
            }
        }
        let printers = future
            .nodes()
            .filter(|&node| future.remains(node, graph.nodes[node as usize].prints));
        let prints =
            (self.goal == Goal::Outcomes).then(|| future.callers(Edge::is_call).reach(printers));
        for id in future.nodes().filter(|&node| !future.is_spent(node)) {
            let node = &graph.nodes[id as usize];
            let is_racy = future.remains(id, node.racy);
            if is_racy {
                groups.join(id, future.len() as u32);
            }
            let threads = future
                .edges(id)
                .iter()
                .filter(|edge| matches!(edge.kind, EdgeKind::Start | EdgeKind::Join));
            let meets_threads = threads.inspect(|edge| groups.join(id, edge.to)).count() > 0;
            // The first thread to get here runs code, and meets errors, that later ones do not.
            let differs_by_thread = match node.activity {
                Activity::Initialize(_) => {
                    // Outside a cycle, a class that fails does so for every thread, and only the error's name differs.
                    let in_cycle = || {
                        future.edges(id).iter().any(|edge| {
                            graph.component[edge.to as usize] == graph.component[id as usize]
                        })
                    };
                    let failure_shows =
                        self.goal == Goal::Outcomes || future.program.jdk == 8 || in_cycle();
                    (self.failing[id as usize] && failure_shows)
                        || prints.as_ref().is_some_and(|prints| prints[id as usize])
                }
                // On JDK 8, a thread that came before a supertype failed may yet link the class for all.
                Activity::Link(_) => future.program.jdk == 8 && self.failing[id as usize],
                Activity::Define(_) => node.throws.is_some(),
                _ => false,
            };
            if is_racy || node.spins || meets_threads || differs_by_thread {
                seeds.push(id);
            }
        }
        seeds
    }
}
