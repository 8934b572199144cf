//! Where threads could come to wait for each other: Goodlock's lock-order graph.
//!
//! A *wait* is an operation that can block. The graph leads from a wait to its cell, from a cell to the
//! code that runs while it is held, and down the calls to the waits of that code. A deadlock is a cycle
//! of it. A wait stays in the graph only while the holder of its cell can be at another such wait at the same time.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Facts;
use super::graph::{ME, Next, PointId, ProcedureId, Write};
use crate::model::program::{CellId, ThreadId};
use crate::model::rules::{Action, Op, Role, Signallers, State};
use crate::support::graph::{ComponentId, Digraph, NodeId};
use crate::support::id::{Id, IdVec};

/// Leaving waits out can break other cycles. More rounds than this gain too little.
const MAX_ROUNDS: usize = 5;

#[derive(Clone, Copy)]
struct Wait {
    /// The point of the operation.
    point: PointId,
    /// Where it stands in the graph. A lock is taken by a procedure that many call, so each call counts by itself.
    site: PointId,
    op: Op,
    role: Role,
}

struct LockOrder<'a> {
    facts: &'a Facts<'a>,
    /// For each awaited cell, its node and the calls that a thread which it waits for can be inside.
    cells: FxHashMap<CellId, (NodeId, Vec<PointId>)>,
    waits: Vec<Wait>,
    component: IdVec<NodeId, ComponentId>,
}

impl Facts<'_> {
    pub(super) fn cycles(&self, signallers: Option<&Signallers>) -> Vec<Vec<CellId>> {
        let mut order = LockOrder {
            facts: self,
            cells: FxHashMap::default(),
            waits: self.waits(),
            component: IdVec::default(),
        };
        order.find_holders(signallers);
        for _ in 0..MAX_ROUNDS {
            order.keep_waits_in_cycles();
            if !order.keep_feasible_waits() {
                break;
            }
        }
        let mut parts: FxHashMap<ComponentId, Vec<&Wait>> = FxHashMap::default();
        for wait in &order.waits {
            parts
                .entry(order.component_of(wait.op.cell))
                .or_default()
                .push(wait);
        }
        let mut cycles = Vec::new();
        for waits in parts.into_values() {
            let mut cells: Vec<_> = waits.iter().map(|wait| wait.op.cell).collect();
            cells.sort_unstable();
            cells.dedup();
            if cells.len() > 1 || !waits[0].needs_another_thread() {
                cycles.push(cells);
            }
        }
        cycles.sort_unstable();
        cycles
    }

    fn waits(&self) -> Vec<Wait> {
        let graph = &self.graph;
        let mut waits = Vec::new();
        for (point, role) in self.blocking_points() {
            let op = graph.points[point].op().expect("only an operation blocks");
            let wait = Wait {
                point,
                site: point,
                op,
                role,
            };
            let blocks = |value| {
                [true, false]
                    .into_iter()
                    .any(|condition| op.transition(graph.program, ME, value, condition).is_none())
            };
            if role == Role::AwaitStart || !graph.values(op.cell).any(blocks) {
                continue;
            }
            if !wait.needs_another_thread() || graph.points[point].holds.is_some() {
                let is_signalled = graph.waits_only_at_first(op) && self.is_written(op.cell, point);
                if !is_signalled
                    && (role != Role::AwaitHolders
                        || op.footprint(graph.program).reads()
                        || !self.locksets.holds(graph, point, op.cell))
                {
                    waits.push(wait);
                }
                continue;
            }
            for &site in &graph.procedure_of(point).callers {
                let is_rereading = op
                    .footprint(graph.program)
                    .also_writes
                    .is_some_and(|readers| self.locksets.holds_either_side(graph, site, readers));
                if !is_rereading && !self.locksets.holds(graph, site, op.cell) {
                    waits.push(Wait { site, ..wait });
                }
            }
        }
        waits
    }

    /// Whether a thread can be stuck for good though nothing deadlocks: it spins, or awaits a signal that nobody has yet to give.
    ///
    /// A thread that is running, and that signals on every path to its end, has yet to signal for as long as a waiter is blocked.
    pub(super) fn can_hang(&self, state: &State) -> bool {
        let graph = &self.graph;
        if graph.points.iter().any(|point| point.next == Next::Spin) {
            return true;
        }
        let mut proved = FxHashSet::default();
        self.blocking_points()
            .filter(|&(_, role)| role == Role::AwaitSignal)
            .any(|(point, _)| {
                let op = graph.points[point].op().expect("only an operation blocks");
                if op.footprint(graph.program).also_reads.is_some() {
                    return !self.is_sure_to_be_woken(state, point, op.cell, &mut proved);
                }
                let is_open = graph
                    .values(op.cell)
                    .all(|value| op.transition(graph.program, ME, value, true).is_some());
                let will_open = || {
                    graph.waits_only_at_first(op)
                        && self.is_sure_to_be_written(state, op.cell, point)
                };
                !is_open && !will_open()
            })
    }

    /// Whether a `wait` cannot outlast every thread that has yet to notify it. That holds if its condition is
    /// sure to be written, every write makes it true, and a notification follows each. The waiter has the monitor from its
    /// last test until it waits, and so the notification that follows a later write finds it waiting.
    fn is_sure_to_be_woken(
        &self,
        state: &State,
        wait: PointId,
        notifications: CellId,
        proved: &mut FxHashSet<(Op, CellId)>,
    ) -> bool {
        let graph = &self.graph;
        // After waking, the thread takes the monitor and then tests its condition.
        let mut later = std::iter::successors(Some(wait), |&point| {
            Some(graph.edges_from(point).next()?.to)
        })
        .take(3);
        let Some(test) = later.find_map(|point| {
            graph.points[point]
                .op()
                .filter(|op| matches!(op.action, Action::Compare(_)))
        }) else {
            return false;
        };
        let is_proved = !proved.insert((test, notifications));
        let wakes = |write: &Write| {
            test.transition(graph.program, ME, write.value, true) == Some((write.value, Ok(1)))
                && self.always_goes_on_to_write(write.point, notifications)
        };
        (is_proved || graph.writes_to(test.cell).iter().all(wakes))
            && self.is_sure_to_be_written(state, test.cell, wait)
    }

    /// Whether a thread that has been started by the time of `wait` writes the cell on every path.
    fn is_sure_to_be_written(&self, state: &State, cell: CellId, wait: PointId) -> bool {
        let graph = &self.graph;
        let mut seen = FxHashSet::default();
        let mut stack: Vec<_> = graph
            .writes_to(cell)
            .iter()
            .map(|write| write.point)
            .collect();
        while let Some(point) = stack.pop() {
            let procedure = graph.procedure_of(point);
            if !self.burn() || !seen.insert(graph.points[point].procedure) {
                continue;
            }
            stack.extend(&procedure.callers);
            let is_running = procedure.thread().is_some_and(|thread| {
                state.is_alive(graph.program, thread)
                    || self.is_written(graph.program[thread].status, wait)
            });
            if is_running
                && !procedure.exits.is_empty()
                && procedure
                    .exits
                    .iter()
                    .all(|&exit| self.always_writes(exit, cell))
            {
                return true;
            }
        }
        false
    }
}

impl Wait {
    fn needs_another_thread(&self) -> bool {
        matches!(self.role, Role::Enter | Role::Claim)
    }
}

impl LockOrder<'_> {
    fn find_holders(&mut self, signallers: Option<&Signallers>) {
        let Facts { graph, calls, .. } = self.facts;
        let of_thread = |thread: ThreadId| calls.holders.successors(graph.program[thread].status);
        for wait in &self.waits {
            let node = NodeId::new(2 * graph.procedures.len() + self.cells.len());
            self.cells.entry(wait.op.cell).or_insert_with(|| {
                let mut holders = match signallers {
                    Some(signallers) if wait.role == Role::AwaitSignal => signallers
                        .of(wait.op.cell)
                        .into_iter()
                        .flat_map(of_thread)
                        .copied()
                        .collect(),
                    _ => calls.holders.successors(wait.op.cell).to_vec(),
                };
                holders.retain(|&holder| {
                    graph.points[holder]
                        .op()
                        .is_none_or(|op| op.footprint(graph.program).role.can_block())
                });
                (node, holders)
            });
        }
    }

    /// The node for all that a procedure does, and that for what it does under its frame's hold.
    fn whole(&self, procedure: ProcedureId) -> NodeId {
        NodeId::new(2 * procedure.index())
    }

    fn holding(&self, procedure: ProcedureId) -> NodeId {
        NodeId::new(2 * procedure.index() + 1)
    }

    /// The nodes that a point is part of.
    fn nodes_of(&self, point: PointId) -> impl Iterator<Item = NodeId> + use<> {
        let graph = &self.facts.graph;
        let procedure = graph.points[point].procedure;
        let holds = match graph.points[point].holds {
            Some(hold) => !self.gives_up(point, hold.cell),
            None => graph.procedures[procedure].thread().is_some(),
        };
        std::iter::once(self.whole(procedure)).chain(holds.then(|| self.holding(procedure)))
    }

    /// Whether the point calls a `wait` on this monitor, which blocks only while it does not hold that.
    fn gives_up(&self, point: PointId, monitor: CellId) -> bool {
        let Facts {
            graph,
            calls,
            locksets,
            ..
        } = self.facts;
        let Some(callee) = graph.points[point].callee() else {
            return false;
        };
        let is_leaf = calls.sites.successors(callee).is_empty();
        is_leaf && locksets.given_up_by(callee) == Some(monitor)
    }

    fn component_of(&self, cell: CellId) -> ComponentId {
        self.component[self.cells[&cell].0]
    }

    fn keep_waits_in_cycles(&mut self) {
        let Facts { graph, calls, .. } = self.facts;
        let mut edges = Vec::new();
        for (_, site) in calls.sites.edges() {
            let callee = self.whole(graph.points[site].callee().expect("a site calls"));
            edges.extend(self.nodes_of(site).map(|node| (node, callee)));
        }
        for wait in &self.waits {
            let cell = self.cells[&wait.op.cell].0;
            edges.extend(self.nodes_of(wait.site).map(|node| (node, cell)));
        }
        for (cell, holders) in self.cells.values() {
            edges.extend(
                holders
                    .iter()
                    .map(|&holder| (*cell, self.holding(graph.points[holder].procedure))),
            );
        }
        let count = 2 * graph.procedures.len() + self.cells.len();
        self.component = Digraph::new(count, edges.iter().copied()).components();
        let mut waits = std::mem::take(&mut self.waits);
        waits.retain(|wait| {
            self.nodes_of(wait.site)
                .any(|node| self.component[node] == self.component_of(wait.op.cell))
        });
        self.waits = waits;
    }

    /// Returns whether any wait went.
    fn keep_feasible_waits(&mut self) -> bool {
        let graph = &self.facts.graph;
        let by_site = self
            .waits
            .iter()
            .enumerate()
            .map(|(index, wait)| (graph.points[wait.site].procedure, NodeId::new(index)));
        if self.waits.is_empty() {
            return false;
        }
        let waits_in = Digraph::new(graph.procedures.len(), by_site);
        let feasible: Vec<_> = self
            .waits
            .iter()
            .copied()
            .filter(|wait| self.is_feasible(wait, &waits_in))
            .collect();
        let has_changed = feasible.len() < self.waits.len();
        self.waits = feasible;
        has_changed
    }

    /// Whether a thread that this wait is for can be at a wait of the same component meanwhile.
    fn is_feasible(&self, wait: &Wait, waits_in: &Digraph<ProcedureId, NodeId>) -> bool {
        let facts = self.facts;
        let graph = &facts.graph;
        let component = self.component_of(wait.op.cell);
        let fits = |point: PointId| {
            !facts.exclude_each_other(point, wait.site)
                && !facts.exclude_each_other(point, wait.point)
        };
        let is_fellow = |other: &Wait| {
            self.component_of(other.op.cell) == component
                && fits(other.point)
                && self.can_both_wait(wait, other)
        };
        let mut seen = FxHashSet::default();
        for &holder in &self.cells[&wait.op.cell].1 {
            let procedure = graph.points[holder].procedure;
            if !facts.burn() {
                return true;
            }
            if self.component[self.holding(procedure)] != component {
                continue;
            }
            let callee = graph.points[holder].callee();
            let is_own = || {
                holder == wait.point
                    || callee.is_some_and(|callee| {
                        facts.reaches(callee, graph.points[wait.point].procedure)
                    })
            };
            if !wait.needs_another_thread() && is_own() {
                return true;
            }
            if !fits(holder) || !facts.can_coexist(holder, wait.site) {
                continue;
            }
            let waits_of = |procedure| {
                waits_in
                    .successors(procedure)
                    .iter()
                    .map(|index: &NodeId| &self.waits[index.index()])
            };
            if waits_of(procedure).any(|other| other.site == holder && is_fellow(other)) {
                return true;
            }
            let mut stack = Vec::from_iter(callee);
            while let Some(below) = stack.pop() {
                if self.component[self.whole(below)] != component || !seen.insert(below) {
                    continue;
                }
                if waits_of(below)
                    .any(|other| !facts.burn() || (fits(other.site) && is_fellow(other)))
                {
                    return true;
                }
                for &site in facts.calls.sites.successors(below) {
                    if !facts.burn() {
                        return true;
                    }
                    if fits(site) {
                        stack.extend(graph.points[site].callee());
                    }
                }
            }
        }
        false
    }

    /// A thread is not blocked at a latch while another knows that latch to be open.
    fn can_both_wait(&self, a: &Wait, b: &Wait) -> bool {
        let graph = &self.facts.graph;
        let is_open = |waiter: &Wait, other: &Wait| {
            let knows = |point| self.facts.is_written(waiter.op.cell, point);
            waiter.role == Role::AwaitSignal
                && (knows(other.site) || knows(other.point))
                && graph.waits_only_at_first(waiter.op)
        };
        !is_open(a, b) && !is_open(b, a)
    }
}
