//! The *past* of a point: the events that are sure to have happened when a thread is there.
//!
//! A thread learns of events from its own path, and from the writer of a value that it waited for or tested:
//! that is how a start, a join, a latch, a flag or another thread's initializer orders things.

use super::calls::{Calls, max_set_nodes};
use super::graph::{Edge, Graph, Next, PointId, ProcedureId, Write};
use crate::model::program::CellId;
use crate::model::rules::{Action, Op, Role};
use crate::support::id::IdVec;
use crate::support::sets::{Set, Sets};

/// Nothing is learned from a value that more points than this can write.
const MAX_WRITERS: usize = 8;

/// The events that pasts record, each with its number in a set: that some thread has left a point, or that a cell has been written.
pub struct Events {
    points: IdVec<PointId, u32>,
    cells: IdVec<CellId, u32>,
    count: u32,
}

const NOT_RECORDED: u32 = u32::MAX;

impl Events {
    pub fn new(
        graph: &Graph,
        points: impl IntoIterator<Item = PointId>,
        cells: impl IntoIterator<Item = CellId>,
    ) -> Self {
        let mut events = Self {
            points: IdVec::filled(NOT_RECORDED, graph.points.len()),
            cells: IdVec::filled(NOT_RECORDED, graph.program.cells.len()),
            count: 0,
        };
        for point in points {
            events.points[point] = events.count;
            events.count += 1;
        }
        for cell in cells {
            if events.cells[cell] == NOT_RECORDED {
                events.cells[cell] = events.count;
                events.count += 1;
            }
        }
        events
    }

    pub fn leaving(&self, point: PointId) -> Option<usize> {
        (self.points[point] != NOT_RECORDED).then_some(self.points[point] as usize)
    }

    pub fn writing(&self, cell: CellId) -> Option<usize> {
        (self.cells[cell] != NOT_RECORDED).then_some(self.cells[cell] as usize)
    }
}

/// Whether a thread at a point can hold a cell.
pub type MayHold<'a> = &'a dyn Fn(PointId, CellId) -> bool;

pub struct Pasts {
    pub sets: Sets,
    /// The past of each point, less what only its procedure's callers know.
    own: IdVec<PointId, Set>,
    callers: IdVec<ProcedureId, Set>,
}

impl Pasts {
    pub fn new(graph: &Graph, calls: &Calls, events: &Events, may_hold: MayHold) -> Self {
        let mut sets = Sets::new(events.count as usize, max_set_nodes(graph));
        let is_eventful = eventful_procedures(graph, events);
        let solver = Solver {
            graph,
            events,
            may_hold,
            is_eventful: &is_eventful,
            sets: &mut sets,
            pasts: IdVec::filled(None, graph.points.len()),
        };
        let own = solver.solve();
        let callers = calls.contexts(graph, &mut sets, |sets, context, site, callee| {
            if is_eventful[callee] && graph.sole_caller(callee).is_some() {
                context
            } else {
                sets.union(context, own[site])
            }
        });
        Self { sets, own, callers }
    }

    /// The past of a point, in two parts.
    pub fn of(&self, graph: &Graph, point: PointId) -> [Set; 2] {
        [self.own[point], self.callers[graph.points[point].procedure]]
    }

    pub fn has(&self, graph: &Graph, point: PointId, event: usize) -> bool {
        let parts = self.of(graph, point);
        parts.iter().any(|&part| self.sets.contains(part, event))
    }
}

/// The procedures within which a thread can cause an event, learn of one, or tell of one. The others need no pasts of their own.
fn eventful_procedures(graph: &Graph, events: &Events) -> IdVec<ProcedureId, bool> {
    let mut procedures = Vec::new();
    for (id, point) in graph.points.ids().zip(graph.points.iter()) {
        let writes = point.op().and_then(|op| events.writing(op.cell));
        if writes.or(events.leaving(id)).is_some() {
            procedures.push(point.procedure);
        }
        if point.op().is_some_and(|op| can_observe(graph, op)) {
            procedures.push(point.procedure);
            let observed = graph
                .edges_from(id)
                .filter_map(|edge| observed_writes(graph, edge));
            procedures.extend(
                observed
                    .flatten()
                    .map(|write| graph.points[write.point].procedure),
            );
        }
    }
    graph.with_callers(procedures)
}

/// Whether an operation tests its cell, or waits for a value there.
fn can_observe(graph: &Graph, op: Op) -> bool {
    let footprint = op.footprint(graph.program);
    is_test(op)
        || (footprint.reads() && footprint.role.can_block() && footprint.role != Role::Enter)
}

fn is_test(op: Op) -> bool {
    matches!(op.action, Action::Assert(_) | Action::Compare(_))
}

/// The writes of which a thread on this edge has waited for one, or has tested one. None if the value may have been there from the start.
pub fn observed_writes<'a>(graph: &'a Graph, edge: &Edge) -> Option<&'a [Write]> {
    let op = graph.points[edge.from]
        .op()
        .filter(|&op| can_observe(graph, op))?;
    let initial = graph.initial(op.cell);
    let reply = edge.reply?;
    let writes = if is_test(op) {
        let all = graph.writes_to(op.cell);
        if all.len() > MAX_WRITERS || graph.preserves(edge, op.cell, initial) {
            return None;
        }
        let mut values = graph
            .values(op.cell)
            .filter(|&value| graph.preserves(edge, op.cell, value));
        match (values.next(), values.next()) {
            (Some(only), None) => graph.writes_of(op.cell, only),
            _ => all,
        }
    } else {
        graph.writes_of(op.cell, reply.ok().filter(|&value| value != initial)?)
    };
    (1..=MAX_WRITERS).contains(&writes.len()).then_some(writes)
}

/// Works out each point's own past, after those that it depends on. Where they depend on each other, it learns nothing from the open one.
struct Solver<'a> {
    graph: &'a Graph<'a>,
    events: &'a Events,
    may_hold: MayHold<'a>,
    is_eventful: &'a IdVec<ProcedureId, bool>,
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

impl<'a> Solver<'a> {
    fn solve(mut self) -> IdVec<PointId, Set> {
        // A point that waits for others comes with the place where its own begin among `arrivals`.
        let mut stack: Vec<(PointId, Option<u32>)> = Vec::new();
        let mut arrivals = Vec::new();
        for first in self.graph.points.ids() {
            if !self.is_eventful[self.graph.points[first].procedure] {
                continue;
            }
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
            self.graph.sole_caller(procedure)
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
            let exit = match graph.points[edge.from].callee() {
                Some(callee) if self.is_eventful[callee] => graph
                    .exit_before(edge)
                    .filter(|exit| !can_be_recursive(exit)),
                _ => None,
            };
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
        let number = self.events.leaving(point);
        number.map_or(past, |number| self.sets.with(past, number))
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
            && let Some(written) = self.events.writing(op.cell)
        {
            let initial = graph.initial(op.cell);
            if !graph.preserves(edge, op.cell, initial) {
                return Some(self.sets.with(past, written));
            }
            // A join cannot find its thread unstarted after the start.
            let finds_initial = op.footprint(graph.program).role.can_block()
                && op.footprint(graph.program).reads()
                && edge.reply == Some(Ok(initial));
            if finds_initial
                && !graph.program[op.cell].is_lock()
                && graph.writes_of(op.cell, initial).is_empty()
                && self.sets.contains(past, written)
            {
                return None;
            }
        }
        Some(past)
    }
}
