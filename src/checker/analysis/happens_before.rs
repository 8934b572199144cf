//! Happens-before: which cells are sure to have been written, and what is sure to be over, when a thread is at a point.
//!
//! A point is *single* if it is passed at most once in a run. Those of a thread's own frame are, and
//! those under a class's claim, and those of a procedure that only one single point calls.
//! Once a single call has been left, no thread is ever inside it again.
//!
//! Each question has pasts of its own, since few programs raise both, and the first has far fewer events.

use std::cell::OnceCell;

use super::Facts;
use super::calls::Calls;
use super::graph::{Graph, Next, PointId, ProcedureId};
use super::pasts::{Events, Pasts};
use crate::model::program::CellId;
use crate::model::rules::{HoldKind, Role};
use crate::support::id::IdVec;
use crate::support::sets::Set;

/// The writing of each cell that some argument asks about.
pub struct Written {
    events: Events,
    pasts: OnceCell<Pasts>,
}

/// The leaving of each single point.
pub struct Order {
    events: Events,
    pasts: Pasts,
    /// The single calls that each procedure always runs inside.
    inside: IdVec<ProcedureId, Set>,
}

impl Facts<'_> {
    /// Whether the cell is sure to have been written when a thread is at the point.
    pub(super) fn is_written(&self, cell: CellId, point: PointId) -> bool {
        let graph = &self.graph;
        let written = self.written.get_or_init(|| {
            let asked = self.doubtful.iter().copied().chain(printed_cells(graph));
            Written {
                events: Events::new(graph, [], asked.chain(awaited_cells(graph))),
                pasts: OnceCell::new(),
            }
        });
        written.events.writing(cell).is_some_and(|event| {
            let pasts = written.pasts.get_or_init(|| self.pasts(&written.events));
            pasts.has(graph, point, event)
        })
    }

    pub(super) fn is_single(&self, point: PointId) -> bool {
        self.order().events.leaving(point).is_some()
    }

    /// Whether no thread gets to `early` any more, once one is at `late`.
    pub(super) fn is_over(&self, early: PointId, late: PointId) -> bool {
        let graph = &self.graph;
        let Order {
            events,
            pasts,
            inside,
        } = self.order();
        let around = inside[graph.points[early].procedure];
        events
            .leaving(early)
            .is_some_and(|event| pasts.has(graph, late, event))
            || pasts
                .of(graph, late)
                .into_iter()
                .any(|past| pasts.sets.overlap(around, past))
    }

    fn order(&self) -> &Order {
        self.order.get_or_init(|| {
            let Self { graph, calls, .. } = self;
            // A join orders things only once its thread's status is known to have been written.
            let events = Events::new(graph, single_points(graph, calls), awaited_cells(graph));
            let mut pasts = self.pasts(&events);
            let inside = calls.contexts(graph, &mut pasts.sets, |sets, context, site, _| {
                events
                    .leaving(site)
                    .map_or(context, |event| sets.with(context, event))
            });
            Order {
                events,
                pasts,
                inside,
            }
        })
    }

    fn pasts(&self, events: &Events) -> Pasts {
        let may_hold = |point, cell| self.may_hold(point, cell);
        Pasts::new(&self.graph, &self.calls, events, &may_hold)
    }
}

fn awaited_cells(graph: &Graph) -> impl Iterator<Item = CellId> {
    let ops = graph.points.iter().filter_map(|point| point.op());
    ops.filter(|op| {
        matches!(
            op.footprint(graph.program).role,
            Role::AwaitHolders | Role::AwaitSignal | Role::AwaitStart
        )
    })
    .map(|op| op.cell)
}

/// The cells of which a thread can print several values.
fn printed_cells(graph: &Graph) -> impl Iterator<Item = CellId> {
    let edges = graph.edges.iter();
    edges
        .filter(|edge| edge.prints && edge.reply.is_none())
        .filter_map(|edge| Some(graph.points[edge.from].op()?.cell))
}

/// A return is left out, as the call that it ends says as much.
fn single_points(graph: &Graph, calls: &Calls) -> impl Iterator<Item = PointId> {
    // Taking away the points that nothing leads to leaves those in and after a loop.
    let mut unseen_edges: IdVec<PointId, u32> = IdVec::filled(0, graph.points.len());
    for edge in graph.edges.iter() {
        unseen_edges[edge.to] += 1;
    }
    let mut stack: Vec<_> = graph
        .points
        .ids()
        .filter(|&point| unseen_edges[point] == 0)
        .collect();
    while let Some(point) = stack.pop() {
        for edge in graph.edges_from(point) {
            unseen_edges[edge.to] -= 1;
            if unseen_edges[edge.to] == 0 {
                stack.push(edge.to);
            }
        }
    }

    let is_claimed = |point: PointId| {
        graph.points[point]
            .holds
            .is_some_and(|hold| hold.kind == HoldKind::Claim)
    };
    let mut runs_once: IdVec<ProcedureId, bool> = graph
        .procedures
        .iter()
        .map(|it| it.thread().is_some())
        .collect();
    let mut sites = Vec::new();
    for procedure in graph.procedures.ids() {
        sites.extend(
            calls
                .sites
                .successors(procedure)
                .iter()
                .filter(|&&site| runs_once[procedure] || is_claimed(site)),
        );
    }
    while let Some(site) = sites.pop() {
        if let Some(callee) = graph.points[site].callee()
            && unseen_edges[site] == 0
            && graph.sole_caller(callee).is_some()
            && !runs_once[callee]
        {
            runs_once[callee] = true;
            sites.extend(calls.sites.successors(callee));
        }
    }
    graph.points.ids().filter(move |&point| {
        unseen_edges[point] == 0
            && (runs_once[graph.points[point].procedure] || is_claimed(point))
            && !matches!(graph.points[point].next, Next::Return(_))
    })
}
