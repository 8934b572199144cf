//! Happens-before: what is sure to be over by the time that a thread is at a point.
//!
//! A point is *single* if it is passed at most once in a run. Those of a thread's own frame are, and
//! those under a class's claim, and those of a procedure that only one single point calls. A point's
//! *past* has the single points that some thread has left, and the cells that have been written.
//! A thread learns of these from its own path, and from the writer of a value that it waited for or tested:
//! that is how a start, a join, a latch, a flag or another thread's initializer orders things.
//!
//! Once a single call has been left, no thread is ever inside it again.

use rustc_hash::FxHashMap;

use super::calls::{Calls, max_set_nodes};
use super::graph::{Edge, Graph, Next, PointId, ProcedureId, Write};
use crate::model::program::CellId;
use crate::model::rules::{Action, HoldKind, Role};
use crate::support::id::IdVec;
use crate::support::sets::{Set, Sets};

/// Nothing is learned from a value that more points than this can write.
const MAX_WRITERS: usize = 8;

pub struct HappensBefore {
    sets: Sets,
    numbers: Numbers,
    /// The past of each point, less what only its procedure's callers know.
    own_past: IdVec<PointId, Set>,
    callers_past: IdVec<ProcedureId, Set>,
    /// The single calls that each procedure always runs inside.
    inside: IdVec<ProcedureId, Set>,
}

/// What stands for each single point, and for each cell having been written, in a set.
struct Numbers {
    points: IdVec<PointId, Option<u32>>,
    cells: FxHashMap<CellId, u32>,
}

impl HappensBefore {
    /// `watched` are the cells of which a past records whether they have been written. `may_hold`
    /// says whether a thread at a point can hold a cell.
    pub fn new(
        graph: &Graph,
        calls: &Calls,
        watched: impl Iterator<Item = CellId>,
        may_hold: &dyn Fn(PointId, CellId) -> bool,
    ) -> Self {
        let mut count = 0;
        let mut next = || {
            count += 1;
            count - 1
        };
        let points = single_points(graph, calls)
            .iter()
            .map(|&is_single| is_single.then(&mut next))
            .collect();
        let mut cells = FxHashMap::default();
        for cell in watched {
            cells.entry(cell).or_insert_with(&mut next);
        }
        let numbers = Numbers { points, cells };
        let mut sets = Sets::new(count as usize, max_set_nodes(graph));
        let own_past = Pasts {
            graph,
            numbers: &numbers,
            may_hold,
            sets: &mut sets,
            pasts: IdVec::filled(None, graph.points.len()),
        }
        .solve();
        let callers_past = calls.contexts(graph, &mut sets, |sets, context, site| {
            match graph.points[site].callee() {
                Some(callee) if sole_caller(graph, callee).is_some() => context,
                _ => sets.union(context, own_past[site]),
            }
        });
        let inside = calls.contexts(graph, &mut sets, |sets, context, site| {
            match numbers.points[site] {
                Some(number) => sets.with(context, number as usize),
                None => context,
            }
        });
        Self {
            sets,
            numbers,
            own_past,
            callers_past,
            inside,
        }
    }

    fn past(&self, graph: &Graph, point: PointId) -> [Set; 2] {
        [
            self.own_past[point],
            self.callers_past[graph.points[point].procedure],
        ]
    }

    pub fn is_single(&self, point: PointId) -> bool {
        self.numbers.points[point].is_some()
    }

    /// Whether no thread gets to `early` any more, once one is at `late`.
    pub fn is_over(&self, graph: &Graph, early: PointId, late: PointId) -> bool {
        let inside = self.inside[graph.points[early].procedure];
        let number = self.numbers.points[early];
        self.past(graph, late).into_iter().any(|past| {
            number.is_some_and(|it| self.sets.contains(past, it as usize))
                || self.sets.overlap(inside, past)
        })
    }

    /// Whether the cell is sure to have been written when a thread is at the point.
    pub fn is_written(&self, graph: &Graph, cell: CellId, point: PointId) -> bool {
        let Some(&number) = self.numbers.cells.get(&cell) else {
            return false;
        };
        self.past(graph, point)
            .into_iter()
            .any(|past| self.sets.contains(past, number as usize))
    }
}

fn sole_caller(graph: &Graph, procedure: ProcedureId) -> Option<PointId> {
    match graph.procedures[procedure].callers[..] {
        [site] => Some(site),
        _ => None,
    }
}

/// The writes of which a thread on this edge has waited for one, or has tested one. None if the value may have been there from the start.
pub fn observed_writes<'a>(graph: &'a Graph, edge: &Edge) -> Option<&'a [Write]> {
    let op = graph.points[edge.from].op()?;
    let footprint = op.footprint(graph.program);
    let initial = graph.initial(op.cell);
    let waits = footprint.reads() && footprint.role.can_block() && footprint.role != Role::Enter;
    let writes = match (op.action, edge.reply?) {
        (Action::Assert(_) | Action::Compare(_), _) if !graph.preserves(edge, op.cell, initial) => {
            let mut values = graph
                .values(op.cell)
                .filter(|&value| graph.preserves(edge, op.cell, value));
            let all = graph.writes_to(op.cell);
            if all.len() > MAX_WRITERS {
                return None;
            }
            match (values.next(), values.next()) {
                (Some(only), None) => graph.writes_of(op.cell, only),
                _ => all,
            }
        }
        (_, Ok(value)) if waits && value != initial => graph.writes_of(op.cell, value),
        _ => return None,
    };
    (1..=MAX_WRITERS).contains(&writes.len()).then_some(writes)
}

fn single_points(graph: &Graph, calls: &Calls) -> IdVec<PointId, bool> {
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
            && sole_caller(graph, callee).is_some()
            && !runs_once[callee]
        {
            runs_once[callee] = true;
            sites.extend(calls.sites.successors(callee));
        }
    }
    let is_single = |point: PointId| {
        unseen_edges[point] == 0 && (runs_once[graph.points[point].procedure] || is_claimed(point))
    };
    graph.points.ids().map(is_single).collect()
}

/// Works out each point's own past, after those that it depends on. Where they depend on each other, it learns nothing from the open one.
struct Pasts<'a> {
    graph: &'a Graph<'a>,
    numbers: &'a Numbers,
    may_hold: &'a dyn Fn(PointId, CellId) -> bool,
    sets: &'a mut Sets,
    pasts: IdVec<PointId, Option<Set>>,
}

/// One way to get to a point.
struct Arrival<'a> {
    edge: &'a Edge,
    /// The callee's exit, if its past holds for this call.
    exit: Option<PointId>,
    observed: &'a [Write],
}

impl<'a> Pasts<'a> {
    fn solve(mut self) -> IdVec<PointId, Set> {
        // A point that waits for others comes with the place where its own begin among `arrivals`.
        let mut stack: Vec<(PointId, Option<u32>)> = Vec::new();
        let mut arrivals = Vec::new();
        for first in self.graph.points.ids() {
            stack.push((first, None));
            while let Some((point, start)) = stack.pop() {
                if let Some(start) = start {
                    self.pasts[point] = Some(self.combine(point, &arrivals[start as usize..]));
                    arrivals.truncate(start as usize);
                } else if self.pasts[point].is_none() {
                    self.pasts[point] = Some(Set::default());
                    let start = arrivals.len();
                    self.add_arrivals(point, &mut arrivals);
                    stack.push((point, Some(start as u32)));
                    let mut visit = |source: PointId| {
                        if self.pasts[source].is_none() {
                            stack.push((source, None));
                        }
                    };
                    for arrival in &arrivals[start..] {
                        for write in arrival.observed {
                            visit(write.point);
                        }
                        if let Some(exit) = arrival.exit {
                            visit(exit);
                        }
                        visit(arrival.edge.from);
                    }
                    if let Some(site) = self.inlined_at(point) {
                        visit(site);
                    }
                }
            }
        }
        self.pasts
            .iter()
            .map(|past| past.unwrap_or_default())
            .collect()
    }

    /// A procedure with one caller begins with that caller's past.
    fn inlined_at(&self, point: PointId) -> Option<PointId> {
        let procedure = self.graph.points[point].procedure;
        if self.graph.procedures[procedure].entry == point {
            sole_caller(self.graph, procedure)
        } else {
            None
        }
    }

    /// A recursive request for a class returns at once, having learned nothing. That is left out of
    /// the exit's past, and so a call that can make one must do without that past.
    fn add_arrivals(&self, point: PointId, arrivals: &mut Vec<Arrival<'a>>) {
        let graph = self.graph;
        let is_exit = matches!(graph.points[point].next, Next::Return(_));
        for edge in graph
            .edges_to(point)
            .filter(|edge| !(is_exit && graph.is_recursive_request(edge)))
        {
            let can_be_recursive = |&exit: &PointId| {
                let mut requests = graph
                    .edges_to(exit)
                    .filter(|last| graph.is_recursive_request(last));
                requests.any(|last| {
                    graph.points[last.from]
                        .op()
                        .is_some_and(|op| (self.may_hold)(edge.from, op.cell))
                })
            };
            let exit = graph
                .exit_before(edge)
                .filter(|exit| !can_be_recursive(exit));
            arrivals.push(Arrival {
                edge,
                exit,
                observed: observed_writes(graph, edge).unwrap_or_default(),
            });
        }
    }

    fn combine(&mut self, point: PointId, arrivals: &[Arrival]) -> Set {
        if self.graph.procedure_of(point).entry == point {
            return self
                .inlined_at(point)
                .map(|site| self.before(site))
                .unwrap_or_default();
        }
        let mut common = None;
        for arrival in arrivals {
            if let Some(past) = self.after(arrival) {
                common = Some(common.map_or(past, |common| self.sets.intersection(common, past)));
            }
        }
        common.unwrap_or_default()
    }

    fn before(&self, point: PointId) -> Set {
        self.pasts[point].unwrap_or_default()
    }

    fn leaving(&mut self, point: PointId) -> Set {
        let past = self.before(point);
        self.numbers.points[point].map_or(past, |number| self.sets.with(past, number as usize))
    }

    /// None if no thread can come that way.
    fn after(&mut self, arrival: &Arrival) -> Option<Set> {
        let Arrival {
            edge,
            exit,
            observed,
        } = *arrival;
        let graph = self.graph;
        let mut past = self.leaving(edge.from);
        if let Some(exit) = exit {
            past = self.sets.union(past, self.before(exit));
        }
        let mut learned = None;
        for write in observed {
            let of_writer = self.leaving(write.point);
            learned = Some(learned.map_or(of_writer, |it| self.sets.intersection(it, of_writer)));
        }
        past = self.sets.union(past, learned.unwrap_or_default());

        if let Some(op) = graph.points[edge.from].op()
            && let Some(&written) = self.numbers.cells.get(&op.cell)
        {
            let initial = graph.initial(op.cell);
            if !graph.preserves(edge, op.cell, initial) {
                return Some(self.sets.with(past, written as usize));
            }
            // A join cannot find its thread unstarted after the start.
            let finds_initial = op.footprint(graph.program).role.can_block()
                && op.footprint(graph.program).reads()
                && edge.reply == Some(Ok(initial));
            if finds_initial
                && !graph.program[op.cell].is_lock()
                && graph.writes_of(op.cell, initial).is_empty()
                && self.sets.contains(past, written as usize)
            {
                return None;
            }
        }
        Some(past)
    }
}
