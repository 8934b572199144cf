//! Where threads could come to wait for each other: Goodlock's lock-order graph.
//!
//! A *wait* is an operation that can block. The graph leads from a wait to its cell, from a cell to the
//! code that runs while it is held, and down the calls to the waits of that code. A deadlock is a cycle
//! of it. A wait stays in the graph only while the holder of its cell can be at another such wait at the same time.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Facts;
use super::graph::{ME, PointId, ProcedureId};
use super::signals::Awaited;
use crate::model::program::CellId;
use crate::model::rules::{Op, Role};
use crate::support::graph::{ComponentId, Digraph, NodeId};
use crate::support::id::{Id, IdVec};

/// Leaving waits out can break other cycles. More rounds than this gain too little.
const MAX_ROUNDS: usize = 5;

#[derive(Clone, Copy)]
pub struct Wait {
    /// The point of the operation.
    pub point: PointId,
    /// Where it stands in the graph. A lock is taken by a procedure that many call, so each call counts by itself.
    site: PointId,
    pub op: Op,
    pub role: Role,
}

struct LockOrder<'a> {
    facts: &'a Facts<'a>,
    /// For each awaited cell, its node and the points at which a thread that it waits for can be.
    cells: FxHashMap<CellId, (NodeId, Vec<PointId>)>,
    waits: Vec<Wait>,
    /// The indexes of the waits that each point makes, or is the site of.
    waits_at: Digraph<PointId, NodeId>,
    /// The nodes are the procedures, then the cells, and then the waits.
    component: IdVec<NodeId, ComponentId>,
}

impl Facts<'_> {
    pub(super) fn cycles(&self, waits: Vec<Wait>, awaited: &Awaited) -> Vec<Vec<CellId>> {
        let mut order = LockOrder {
            facts: self,
            cells: FxHashMap::default(),
            waits,
            waits_at: Digraph::new(0, std::iter::empty()),
            component: IdVec::default(),
        };
        order.find_holders(awaited);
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

    pub(super) fn waits(&self) -> Vec<Wait> {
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
}

impl Wait {
    fn needs_another_thread(&self) -> bool {
        matches!(self.role, Role::Enter | Role::Claim)
    }
}

impl LockOrder<'_> {
    fn find_holders(&mut self, awaited: &Awaited) {
        let Facts { graph, calls, .. } = self.facts;
        let can_block = |&point: &PointId| {
            let op = graph.points[point].op();
            op.is_none_or(|op| op.footprint(graph.program).role.can_block())
        };
        for index in 0..self.waits.len() {
            let Wait { op, role, .. } = self.waits[index];
            if self.cells.contains_key(&op.cell) {
                continue;
            }
            let holders = match role {
                Role::AwaitSignal => awaited.get(&op.cell).map_or(&[][..], Vec::as_slice),
                _ => calls.holders.successors(op.cell),
            };
            let holders = holders
                .iter()
                .copied()
                .filter(can_block)
                .filter(|&point| !self.gives_up(point, op.cell))
                .collect();
            let node = NodeId::new(graph.procedures.len() + self.cells.len());
            self.cells.insert(op.cell, (node, holders));
        }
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
        let first_wait = graph.procedures.len() + self.cells.len();
        let of_wait = |index: usize| NodeId::new(first_wait + index);
        self.index_waits();
        let mut edges = Vec::new();
        for caller in graph.procedures.ids() {
            edges.extend(
                calls
                    .made_by(caller)
                    .map(|(_, callee)| (node(caller), node(callee))),
            );
        }
        for (index, wait) in self.waits.iter().enumerate() {
            edges.push((node(graph.points[wait.site].procedure), of_wait(index)));
            edges.push((of_wait(index), self.cells[&wait.op.cell].0));
        }
        for &(cell, ref holders) in self.cells.values() {
            for &holder in holders {
                edges.extend(
                    graph.points[holder]
                        .callee()
                        .map(|callee| (cell, node(callee))),
                );
                let own = self.waits_at.successors(holder);
                edges.extend(own.iter().map(|wait| (cell, of_wait(wait.index()))));
            }
        }
        self.component =
            Digraph::new(first_wait + self.waits.len(), edges.iter().copied()).components();
        let waits = self.waits.iter().enumerate();
        let in_cycles = waits.filter(|&(index, wait)| {
            self.component[of_wait(index)] == self.component_of(wait.op.cell)
        });
        self.waits = in_cycles.map(|(_, &wait)| wait).collect();
    }

    fn index_waits(&mut self) {
        let places = self.waits.iter().enumerate().flat_map(|(index, wait)| {
            let site = (wait.site != wait.point).then_some(wait.site);
            site.into_iter()
                .chain([wait.point])
                .map(move |point| (point, NodeId::new(index)))
        });
        self.waits_at = Digraph::new(self.facts.graph.points.len(), places);
    }

    /// Returns whether any wait went.
    fn keep_feasible_waits(&mut self) -> bool {
        let graph = &self.facts.graph;
        if self.waits.is_empty() {
            return false;
        }
        self.index_waits();
        let by_site = self
            .waits
            .iter()
            .enumerate()
            .map(|(index, wait)| (graph.points[wait.site].procedure, NodeId::new(index)));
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
        let is_in_component =
            |procedure: &ProcedureId| self.component[node(*procedure)] == component;
        let fits = |point: PointId| {
            !facts.exclude_each_other(point, wait.site)
                && !facts.exclude_each_other(point, wait.point)
        };
        let is_fellow = |index: &NodeId| {
            let other = &self.waits[index.index()];
            !facts.burn()
                || (self.component_of(other.op.cell) == component
                    && fits(other.site)
                    && fits(other.point)
                    && self.can_both_wait(wait, other))
        };
        let mut seen = FxHashSet::default();
        for &holder in &self.cells[&wait.op.cell].1 {
            if !facts.burn() {
                return true;
            }
            let callee = graph.points[holder].callee().filter(is_in_component);
            let own_waits = self.waits_at.successors(holder);
            if callee.is_none() && own_waits.is_empty() {
                continue;
            }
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
            if own_waits.iter().any(is_fellow) {
                return true;
            }
            let mut stack = Vec::from_iter(callee);
            while let Some(below) = stack.pop() {
                if !is_in_component(&below) || !seen.insert(below) {
                    continue;
                }
                if waits_in.successors(below).iter().any(is_fellow) {
                    return true;
                }
                for (site, callee) in facts.calls.made_by(below) {
                    if !facts.burn() {
                        return true;
                    }
                    if fits(site) {
                        stack.push(callee);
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

/// The node for all that a procedure does.
fn node(procedure: ProcedureId) -> NodeId {
    NodeId::new(procedure.index())
}
