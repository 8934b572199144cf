//! Whether a thread can wait for a signal for good, and if not, which code it waits for.
//!
//! A *debtor* of a waiter is a running thread that signals it on every path. If a blocked waiter always has one, then whenever
//! nothing can move, that debtor is blocked on its way to the signal. So every blocked thread waits for another, which
//! is a deadlock and not a hang, and there is a cycle in which waiters wait only for their debtors. Without one, no thread is ever stuck.
//!
//! The wait-for graph counts every debtor as a thread that has yet to signal, since it counts each signal in the remaining steps.
//! The notification that the VM itself makes is no step, and so pays no debt.
//!
//! A latch that no write closes has a debtor in a thread that is sure to open it.
//!
//! A `wait` has one if every write of its condition's cell leaves a debt: one that makes the condition true is followed by a
//! notification, and one that makes it false by another write. Take the last write of a run. If it made the condition true, it came
//! after the waiter's last test. The waiter had the monitor from then until it waited, and lowering refuses a `notify` without the monitor,
//! so a later notification would have woken it. Either way the writer is a debtor. If nothing has written, a thread that is sure to write is one.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Facts;
use super::deadlocks::Wait;
use super::graph::{ME, Next, PointId, ProcedureId};
use crate::model::program::CellId;
use crate::model::rules::{Action, Op, Role, Signallers, State};

/// For each cell whose signal is awaited, the points at which a thread that it waits for can be.
pub type Awaited = FxHashMap<CellId, Vec<PointId>>;

struct Debts<'a> {
    facts: &'a Facts<'a>,
    state: &'a State,
    debtors: Awaited,
    /// The conditions whose writes have been followed, each with the cell of its notifications.
    followed: FxHashSet<(Op, CellId)>,
    /// For a cell and a signal that depends on it, the threads that have been found sure to write the cell.
    writers: FxHashMap<(CellId, CellId), Vec<ProcedureId>>,
}

impl Facts<'_> {
    /// Where the debtors of these waits can be. None if a thread can be stuck for good though nothing deadlocks.
    pub(super) fn debtors(&self, state: &State, waits: &[Wait]) -> Option<Awaited> {
        if self
            .graph
            .points
            .iter()
            .any(|point| point.next == Next::Spin)
        {
            return None;
        }
        let mut debts = Debts {
            facts: self,
            state,
            debtors: Awaited::default(),
            followed: FxHashSet::default(),
            writers: FxHashMap::default(),
        };
        for wait in waits.iter().filter(|wait| wait.role == Role::AwaitSignal) {
            match wait.op.action {
                Action::AwaitNotification(_) => debts.add_notifiers(wait)?,
                _ if self.graph.waits_only_at_first(wait.op) => {
                    debts.add_sure_writer(wait, wait.op.cell)?
                }
                _ => return None,
            }
        }
        for points in debts.debtors.values_mut() {
            points.sort_unstable();
            points.dedup();
        }
        Some(debts.debtors)
    }

    /// Where any thread can be that has yet to signal.
    pub(super) fn signallers(&self, signallers: Option<&Signallers>, waits: &[Wait]) -> Awaited {
        let mut awaited = Awaited::default();
        for wait in waits.iter().filter(|wait| wait.role == Role::AwaitSignal) {
            awaited.entry(wait.op.cell).or_insert_with(|| {
                let threads = signallers.into_iter().flat_map(|it| it.of(wait.op.cell));
                let statuses = threads.map(|thread| self.graph.program[thread].status);
                statuses
                    .flat_map(|status| self.calls.holders.successors(status))
                    .copied()
                    .collect()
            });
        }
        awaited
    }

    /// The points at which a thread can be from `start` on, until it has written the cell. A call stands for all that it does.
    /// None unless it writes the cell on every path.
    fn way_to_write(&self, start: PointId, cell: CellId) -> Option<Vec<PointId>> {
        let graph = &self.graph;
        let mut way = Vec::new();
        let mut seen = FxHashSet::default();
        let mut stack = Vec::new();
        let mut next = Some(start);
        while let Some(point) = next {
            if !self.burn() {
                return None;
            }
            let mut go_to = |point: PointId| {
                if seen.insert(point) {
                    stack.push(point);
                }
            };
            if let Next::Return(result) = graph.points[point].next {
                let procedure = graph.procedure_of(point);
                if procedure.thread().is_some() {
                    return None;
                }
                let edges = procedure
                    .callers
                    .iter()
                    .flat_map(|&site| graph.edges_from(site));
                for edge in edges.filter(|edge| edge.reply == Some(result)) {
                    go_to(edge.to);
                }
            } else {
                // Nothing says that a signal lies beyond a point that is never left.
                graph.edges_from(point).next()?;
                let mut always_writes = true;
                for edge in graph.edges_from(point) {
                    if self.can_avoid_writing(edge, cell, 0) {
                        always_writes = false;
                        go_to(edge.to);
                    }
                }
                match graph.points[point].callee() {
                    Some(callee) if always_writes => go_to(graph.procedures[callee].entry),
                    _ => way.push(point),
                }
            }
            next = stack.pop();
        }
        Some(way)
    }
}

impl Debts<'_> {
    fn add_notifiers(&mut self, wait: &Wait) -> Option<()> {
        let facts = self.facts;
        let graph = &facts.graph;
        // After waking, the thread takes the monitor and then tests its condition.
        let later = std::iter::successors(Some(wait.point), |&point| {
            Some(graph.edges_from(point).next()?.to)
        });
        let test = later
            .take(3)
            .filter_map(|point| graph.points[point].op())
            .find(|op| matches!(op.action, Action::Compare(_)))?;
        let passes =
            |value| test.transition(graph.program, ME, value, true) == Some((value, Ok(1)));
        if self.followed.insert((test, wait.op.cell)) {
            for write in graph.writes_to(test.cell) {
                let owed = if passes(write.value) {
                    wait.op.cell
                } else {
                    test.cell
                };
                for edge in graph.edges_from(write.point) {
                    let way = facts.way_to_write(edge.to, owed)?;
                    self.debtors.entry(wait.op.cell).or_default().extend(way);
                }
            }
        }
        // A thread that was past its test when the analysis began may have seen an older value.
        let tests_first = graph.points[graph.procedure_of(wait.point).entry].op() == Some(test);
        if tests_first && passes(graph.initial(test.cell)) {
            Some(())
        } else {
            self.add_sure_writer(wait, test.cell)
        }
    }

    /// Finds a thread that has been started by the time of the wait, and that writes the cell on every path.
    fn add_sure_writer(&mut self, wait: &Wait, cell: CellId) -> Option<()> {
        let facts = self.facts;
        let graph = &facts.graph;
        let is_running = |bottom: ProcedureId| {
            graph.procedures[bottom].thread().is_some_and(|thread| {
                self.state.is_alive(graph.program, thread)
                    || facts.is_written(graph.program[thread].status, wait.point)
            })
        };
        let known = self.writers.entry((cell, wait.op.cell)).or_default();
        if known.iter().any(|&bottom| is_running(bottom)) {
            return Some(());
        }
        let mut seen = FxHashSet::default();
        let mut stack = Vec::from_iter(graph.writes_to(cell).iter().map(|write| write.point));
        while let Some(point) = stack.pop() {
            let procedure = graph.points[point].procedure;
            if !facts.burn() {
                return None;
            }
            if !seen.insert(procedure) {
                continue;
            }
            stack.extend(&graph.procedures[procedure].callers);
            if is_running(procedure)
                && let Some(way) = facts.way_to_write(graph.procedures[procedure].entry, cell)
            {
                known.push(procedure);
                self.debtors.entry(wait.op.cell).or_default().extend(way);
                return Some(());
            }
        }
        None
    }
}
