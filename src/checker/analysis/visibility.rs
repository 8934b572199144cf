//! Which cells can bear on a goal: its cone of influence.
//!
//! A procedure is *visible* if the goal names it, if it uses a relevant cell, or if it calls a visible one. A cell is
//! *relevant* if a visible procedure can wait for it, branches on it, or computes a relevant value from it. A callee
//! on whose result a visible procedure branches is visible too.
//!
//! An invisible call touches no relevant cell, waits only for other invisible calls, and lets its caller go on
//! alike however it ends. So take any run, leave out the operations of the invisible calls, and run each such call
//! whole at its start instead: the visible operations stay as they were. The search therefore ends every
//! invisible call before it makes a choice. Should those calls deadlock among themselves, that is a real deadlock.

use super::graph::{Graph, Next, PointId, ProcedureId};
use super::{Analysis, Facts, Goal};
use crate::model::program::CellId;
use crate::model::rules::{Role, Verdict};
use crate::support::graph::Digraph;
use crate::support::id::IdVec;

pub struct Visibility {
    visible: IdVec<ProcedureId, bool>,
    pub relevant: IdVec<CellId, bool>,
}

impl Visibility {
    /// The point that always follows this one, if what a thread does here cannot bear on the goal.
    pub fn skip(&self, graph: &Graph, point: PointId) -> Option<PointId> {
        let is_invisible = match graph.points[point].next {
            Next::Call(callee) => !self.visible[callee],
            Next::Op(op) | Next::Private(op) => {
                let footprint = op.footprint(graph.program);
                let cells = [Some(op.cell), footprint.also_reads, footprint.also_writes];
                !footprint.role.can_block()
                    && cells.into_iter().flatten().all(|cell| !self.relevant[cell])
            }
            Next::Ask(_) | Next::Return(_) | Next::Spin => false,
        };
        let next = graph.edges_from(point).next()?.to;
        (is_invisible && graph.edges_from(point).all(|edge| edge.to == next)).then_some(next)
    }
}

struct Cone<'a> {
    facts: &'a Facts<'a>,
    output_matters: bool,
    points: Digraph<ProcedureId, PointId>,
    /// The points that name each cell in their footprint, beside their own.
    other_uses: &'a Digraph<CellId, PointId>,
    visible: IdVec<ProcedureId, bool>,
    relevant: IdVec<CellId, bool>,
    procedures: Vec<ProcedureId>,
    cells: Vec<CellId>,
}

/// `best` is the worst verdict seen so far.
pub fn visibility(
    analysis: &Analysis,
    goal: Goal,
    best: Verdict,
    other_uses: &Digraph<CellId, PointId>,
) -> Visibility {
    let facts = &analysis.facts;
    let graph = &facts.graph;
    let mut cone = Cone {
        facts,
        output_matters: goal == Goal::Outcomes,
        points: Digraph::new(
            graph.procedures.len(),
            graph
                .points
                .ids()
                .map(|id| (graph.points[id].procedure, id)),
        ),
        other_uses,
        visible: IdVec::filled(false, graph.procedures.len()),
        relevant: IdVec::filled(false, graph.program.cells.len()),
        procedures: Vec::new(),
        cells: analysis
            .cycles_of(goal)
            .flatten()
            .copied()
            .chain(analysis.ways_to_signal.deciding_cells(graph.program))
            .collect(),
    };
    // An invisible call must end, and only a wait for a lock is sure to.
    for point in graph.points.iter() {
        let role = point.op().map(|op| op.footprint(graph.program).role);
        if point.next == Next::Spin
            || matches!(
                role,
                Some(Role::AwaitHolders | Role::AwaitSignal | Role::AwaitStart)
            )
        {
            cone.procedures.push(point.procedure);
        }
    }
    if goal == Goal::Outcomes || (!matches!(goal, Goal::Cycle(_)) && best < Verdict::Error) {
        cone.procedures
            .extend(facts.threads().filter(|&thread| facts.can_throw(thread)));
    }
    if goal == Goal::Outcomes {
        cone.add_varying_output();
    }
    cone.close();
    Visibility {
        visible: cone.visible,
        relevant: cone.relevant,
    }
}

impl Cone<'_> {
    /// Adds each procedure that branches and that can print, by itself or in a call.
    fn add_varying_output(&mut self) {
        let graph = &self.facts.graph;
        let on_edges = graph
            .edges
            .iter()
            .filter(|edge| edge.prints)
            .map(|edge| graph.points[edge.from].procedure);
        let at_once = graph
            .procedures
            .ids()
            .filter(|&id| graph.procedures[id].prints_at_once);
        let prints = graph.with_callers(on_edges.chain(at_once));
        for point in graph.points.ids() {
            let procedure = graph.points[point].procedure;
            if prints[procedure] && self.branches(point) {
                self.procedures.push(procedure);
            }
        }
    }

    /// Whether what a thread does after the point depends on the reply.
    fn branches(&self, point: PointId) -> bool {
        let graph = &self.facts.graph;
        let mut edges = graph.edges_from(point);
        let Some(first) = edges.next() else {
            return false;
        };
        if edges.clone().any(|edge| edge.to != first.to) {
            return true;
        }
        if !self.output_matters || !graph.edges_from(point).any(|edge| edge.prints) {
            return false;
        }
        match graph.points[point].op() {
            _ if edges.next().is_some() => true,
            Some(op) if op.footprint(graph.program).also_reads.is_some() => true,
            Some(op) if first.reply.is_none() => graph
                .values(op.cell)
                .filter(|&value| self.facts.can_find(point, op.cell, value))
                .nth(1)
                .is_some(),
            _ => false,
        }
    }

    fn close(&mut self) {
        loop {
            if let Some(procedure) = self.procedures.pop() {
                self.make_visible(procedure);
            } else if let Some(cell) = self.cells.pop() {
                self.make_relevant(cell);
            } else {
                return;
            }
        }
    }

    fn make_visible(&mut self, procedure: ProcedureId) {
        if self.visible[procedure] {
            return;
        }
        self.visible[procedure] = true;
        let graph = &self.facts.graph;
        self.procedures.extend(
            graph.procedures[procedure]
                .callers
                .iter()
                .map(|&site| graph.points[site].procedure),
        );
        for &point in self.points.successors(procedure) {
            if let Some(hold) = graph.points[point].holds
                && hold.is_exclusive()
            {
                self.cells.push(hold.cell);
            }
            if let Some(op) = graph.points[point].op() {
                let footprint = op.footprint(graph.program);
                if footprint.role.can_block() || self.branches(point) {
                    self.cells.extend(footprint.also_reads);
                    if footprint.reads() {
                        self.cells.push(op.cell);
                    }
                }
            } else if let Some(callee) = graph.points[point].callee()
                && self.branches(point)
            {
                self.procedures.push(callee);
            }
        }
    }

    fn make_relevant(&mut self, cell: CellId) {
        if self.relevant[cell] {
            return;
        }
        self.relevant[cell] = true;
        let Facts { graph, calls, .. } = self.facts;
        for &point in calls
            .accesses
            .successors(cell)
            .iter()
            .chain(self.other_uses.successors(cell))
        {
            self.procedures.push(graph.points[point].procedure);
            let op = graph.points[point].op().expect("a use is an operation");
            let footprint = op.footprint(graph.program);
            if (op.cell == cell && footprint.writes()) || footprint.also_writes == Some(cell) {
                self.cells.extend(footprint.also_reads);
                if footprint.reads() {
                    self.cells.push(op.cell);
                }
            }
        }
    }
}
