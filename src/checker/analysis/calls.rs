//! The call graph, and what holds on every path of calls to a procedure.

use std::collections::VecDeque;

use super::graph::{Graph, PointId, ProcedureId};
use crate::model::program::CellId;
use crate::support::graph::{ComponentId, Digraph};
use crate::support::id::{Id, IdVec};
use crate::support::sets::{Set, Sets};

pub struct Calls {
    /// Each procedure's points that call.
    pub sites: Digraph<ProcedureId, PointId>,
    /// What each of those calls, in the same order.
    callees: Digraph<ProcedureId>,
    /// A caller's is never lower than its callee's.
    pub component: IdVec<ProcedureId, ComponentId>,
    /// The points that hold each cell, in order.
    pub holders: Digraph<CellId, PointId>,
    /// The points whose operation is on each cell.
    pub accesses: Digraph<CellId, PointId>,
    /// No procedure of a lower component uses the cell.
    pub lowest_user: IdVec<CellId, ComponentId>,
    /// Each component can call all from the first of these up to itself, and none below the second.
    reach: IdVec<ComponentId, (ComponentId, ComponentId)>,
    /// The procedures, callers first.
    top_down: Vec<ProcedureId>,
}

impl Calls {
    pub fn new(graph: &Graph) -> Self {
        let mut sites = Vec::new();
        let mut calls = Vec::new();
        let mut holders = Vec::new();
        let mut accesses = Vec::new();
        for (id, point) in graph.points.ids().zip(graph.points.iter()) {
            if let Some(callee) = point.callee() {
                sites.push((point.procedure, id));
                calls.push((point.procedure, callee));
            } else if let Some(op) = point.op() {
                accesses.push((op.cell, id));
            }
            if let Some(hold) = point.holds {
                holders.push((hold.cell, id));
            } else if let Some(thread) = graph.procedures[point.procedure].thread() {
                holders.push((graph.program[thread].status, id));
            }
        }
        let count = graph.procedures.len();
        let cells = graph.program.cells.len();
        let callees = Digraph::new(count, calls.iter().copied());
        let component = callees.components();
        let mut lowest_user = IdVec::filled(ComponentId(u32::MAX), cells);
        for &(cell, point) in &accesses {
            lowest_user[cell] = component[graph.points[point].procedure].min(lowest_user[cell]);
        }
        let members = Digraph::new(count, graph.procedures.ids().map(|id| (component[id], id)));
        let mut top_down: Vec<_> = members.edges().map(|(_, id)| id).collect();
        let mut reach: IdVec<ComponentId, _> = ComponentId::all(count).map(|id| (id, id)).collect();
        for &caller in &top_down {
            let own = component[caller];
            for &callee in callees.successors(caller).iter().rev() {
                let (first, lowest) = reach[component[callee]];
                if component[callee].0 + 1 >= reach[own].0.0 {
                    reach[own].0 = reach[own].0.min(first);
                }
                reach[own].1 = reach[own].1.min(lowest);
            }
        }
        top_down.reverse();
        Self {
            sites: Digraph::new(count, sites.iter().copied()),
            callees,
            component,
            holders: Digraph::new(cells, holders.iter().copied()),
            accesses: Digraph::new(cells, accesses.iter().copied()),
            lowest_user,
            reach,
            top_down,
        }
    }

    /// The calls that a procedure makes: each site, with its callee.
    pub fn made_by(&self, caller: ProcedureId) -> impl Iterator<Item = (PointId, ProcedureId)> {
        let sites = self.sites.successors(caller).iter().copied();
        sites.zip(self.callees.successors(caller).iter().copied())
    }

    /// Whether one procedure is the other or can call it, if the numbers of their components tell.
    pub fn reaches_plainly(&self, from: ProcedureId, to: ProcedureId) -> Option<bool> {
        let (from, to) = (self.component[from], self.component[to]);
        let (first, lowest) = self.reach[from];
        if to > from || to < lowest {
            Some(false)
        } else {
            (to >= first).then_some(true)
        }
    }

    /// For each procedure, what all the paths of calls to it have in common. `extend` adds what a call site contributes to its callee.
    pub fn contexts(
        &self,
        graph: &Graph,
        sets: &mut Sets,
        mut extend: impl FnMut(&mut Sets, Set, PointId, ProcedureId) -> Set,
    ) -> IdVec<ProcedureId, Set> {
        let mut contexts: IdVec<ProcedureId, Option<Set>> = graph
            .procedures
            .iter()
            .map(|it| it.thread().map(|_| Set::default()))
            .collect();
        let mut is_queued = IdVec::filled(false, contexts.len());
        let mut queue = VecDeque::new();
        for members in self
            .top_down
            .chunk_by(|&a, &b| self.component[a] == self.component[b])
        {
            for &member in members.iter().filter(|&&it| contexts[it].is_some()) {
                is_queued[member] = true;
                queue.push_back(member);
            }
            while let Some(caller) = queue.pop_front() {
                is_queued[caller] = false;
                let context = contexts[caller].unwrap_or_default();
                for (site, callee) in self.made_by(caller) {
                    let old = contexts[callee];
                    if old == Some(Set::default()) {
                        continue;
                    }
                    let here = extend(sets, context, site, callee);
                    contexts[callee] = Some(old.map_or(here, |old| sets.intersection(old, here)));
                    if contexts[callee] != old
                        && self.component[callee] == self.component[caller]
                        && !is_queued[callee]
                    {
                        is_queued[callee] = true;
                        queue.push_back(callee);
                    }
                }
            }
        }
        contexts
            .iter()
            .map(|context| context.unwrap_or_default())
            .collect()
    }
}

/// How many nodes the sets of one analysis may have.
pub fn max_set_nodes(graph: &Graph) -> usize {
    (1 << 21) + 8 * graph.points.len()
}
