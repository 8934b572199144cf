//! Symmetry reduction: of threads that have the same future, one stands for all.
//!
//! The *future* of a frame is the graph from its point on, less the operations and calls that cannot bear on the goal.
//! Two threads are *twins* if their frames have the same futures, and they have the same context loader and private cells.
//! Each then makes the same visible operations for the same replies. So swapping them maps a run that begins
//! with one to a run that begins with the other. Three things can still tell twins apart, and each must be the same for both.
//!
//! - *A join* waits for one of them. A *row* is a sequence of joins, with nothing in between, of threads that have all been
//!   started. A joiner gets past it when the last of them has ended, whichever that is.
//! - *Whom a thread waits for* decides between a hang and a deadlock, so it matters only if a hang is possible. Then each join is
//!   a row by itself, and a frame that has yet to signal is like no other, as even a signal that it never comes to counts.
//! - *An outcome* names each thread's output. For that goal, twins must have one body, the same frames and the same output.
//!   A `gc` names the first thread that keeps a loader, so a thread that can keep one has no twin.
//!
//! A swap thus keeps the verdict, and any cycle of locks. It can change a cycle that has a join or a signal in it.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Analysis;
use super::graph::{ME, Next, PointId, ProcedureId};
use super::visibility::Visibility;
use crate::model::program::{CellId, ThreadId};
use crate::model::rules::{Action, FREE, Frame, Hold, Op, Reply, State, Thread};

/// A future with more points than this is not worked out.
const MAX_POINTS: usize = 1000;

pub struct Symmetry<'a> {
    analysis: &'a Analysis<'a>,
    minds_outcomes: bool,
    /// For each thread's status, the first point of each row that joins it.
    rows: FxHashMap<CellId, Vec<PointId>>,
    /// The number of each distinct future, and that of each point's.
    numbers: FxHashMap<Vec<Token>, usize>,
    futures: FxHashMap<PointId, Option<usize>>,
}

/// What stands for a frame when threads are compared.
#[derive(PartialEq, Eq, Hash)]
enum Place {
    Future(usize),
    /// The frame itself, and the thread's pending operation.
    Exact(Frame, Option<Op>),
}

/// A future is written out point by point, in the order in which a search finds them. Edges name points by that order.
#[derive(PartialEq, Eq, Hash)]
enum Token {
    Holds(Option<Hold>),
    Does(Next),
    /// An operation on the thread's own status.
    DoesToItself(Action),
    /// A call of a procedure that nothing else calls, such as a block of the thread's own steps.
    Enters(usize),
    /// The frame, where the graph says too little of it.
    Frame(Frame),
    Edge(Option<Reply>, usize),
}

impl<'a> Symmetry<'a> {
    pub fn new(analysis: &'a Analysis<'a>, minds_outcomes: bool) -> Self {
        Self {
            analysis,
            minds_outcomes,
            rows: rows(analysis),
            numbers: FxHashMap::default(),
            futures: FxHashMap::default(),
        }
    }

    /// Leaves out each enabled thread that is a twin of an earlier one.
    pub fn reduce(&mut self, visibility: &Visibility, state: &State, threads: &mut Vec<ThreadId>) {
        let program = self.analysis.facts.graph.program;
        let mut seen = FxHashSet::default();
        threads.retain(|&id| {
            let thread = state.thread(id);
            let keeps_none = program.heap.is_none()
                || (program[id].loader.is_builtin() && program[id].context.is_builtin());
            let name = (!keeps_none).then_some(id);
            let outcome = (name, program[id].body, &thread.output, &thread.arguments);
            seen.insert((
                self.places(visibility, thread),
                program[id].context,
                &thread.private,
                self.rows.get(&program[id].status).cloned(),
                self.minds_outcomes.then_some(outcome),
            ))
        });
    }

    fn places(&mut self, visibility: &Visibility, thread: &Thread) -> Vec<Place> {
        let mut points = self.analysis.facts.graph.locate(thread);
        if self.minds_outcomes {
            // The bottom frame names its thread, so it is never exactly another's.
            points.truncate(1);
        }
        let mut places = Vec::new();
        for (depth, &frame) in thread.stack.iter().enumerate() {
            let future = points
                .get(depth)
                .and_then(|&point| self.future(visibility, point));
            places.push(future.map_or(Place::Exact(frame, thread.pending), Place::Future));
        }
        places
    }

    fn future(&mut self, visibility: &Visibility, point: PointId) -> Option<usize> {
        let unknown = match self.futures.entry(point) {
            Entry::Occupied(known) => return *known.get(),
            Entry::Vacant(unknown) => unknown,
        };
        let writer = Writer {
            analysis: self.analysis,
            visibility,
            points: Vec::new(),
            numbers: FxHashMap::default(),
            skipped: 0,
        };
        let fresh = self.numbers.len();
        let tokens = writer.write(point);
        *unknown.insert(tokens.map(|tokens| *self.numbers.entry(tokens).or_insert(fresh)))
    }
}

/// Writes out one future.
struct Writer<'a> {
    analysis: &'a Analysis<'a>,
    visibility: &'a Visibility,
    points: Vec<PointId>,
    numbers: FxHashMap<PointId, usize>,
    skipped: usize,
}

impl Writer<'_> {
    fn write(mut self, start: PointId) -> Option<Vec<Token>> {
        let graph = &self.analysis.facts.graph;
        let mut tokens = Vec::new();
        self.points.push(start);
        let mut written = 0;
        while let Some(&point) = self.points.get(written) {
            tokens.push(Token::Holds(graph.points[point].holds));
            match graph.points[point].next {
                // A call that is under way has frames of its own.
                Next::Call(_) if written == 0 => {}
                Next::Call(callee) if graph.sole_caller(callee).is_some() => {
                    tokens.push(Token::Enters(self.number(graph.procedures[callee].entry)?));
                }
                Next::Op(op) if self.is_own_status(graph.points[point].procedure, op.cell) => {
                    tokens.push(Token::DoesToItself(op.action));
                }
                next => tokens.push(Token::Does(next)),
            }
            let mut edges = Vec::from_iter(graph.edges_from(point));
            edges.sort_by_key(|edge| {
                edge.reply
                    .map(|reply| reply.map_err(|thrown| thrown as u32))
            });
            let hides_replies = edges.len() > 1 && edges[0].reply.is_none();
            if hides_replies || self.analysis.counts_as_signaller(graph.frame(point)) {
                tokens.push(Token::Frame(*graph.frame(point)));
            }
            for edge in edges {
                tokens.push(Token::Edge(edge.reply, self.number(edge.to)?));
            }
            written += 1;
        }
        Some(tokens)
    }

    fn is_own_status(&self, procedure: ProcedureId, cell: CellId) -> bool {
        let graph = &self.analysis.facts.graph;
        let thread = graph.procedures[procedure].thread();
        thread.is_some_and(|thread| graph.program[thread].status == cell)
    }

    /// The number of the first point, from this one on, that can bear on the goal. None if the future is too large.
    fn number(&mut self, mut point: PointId) -> Option<usize> {
        while self.points.len() + self.skipped < MAX_POINTS {
            if let Some(next) = self.visibility.skip(&self.analysis.facts.graph, point) {
                point = next;
                self.skipped += 1;
                continue;
            }
            let number = *self.numbers.entry(point).or_insert(self.points.len());
            if number == self.points.len() {
                self.points.push(point);
            }
            return Some(number);
        }
        None
    }
}

fn rows(analysis: &Analysis) -> FxHashMap<CellId, Vec<PointId>> {
    let graph = &analysis.facts.graph;
    let mut rows: FxHashMap<CellId, Vec<PointId>> = FxHashMap::default();
    // For each join of a thread that has been started, the first point of its row.
    let mut firsts = FxHashMap::default();
    for point in graph.points.ids() {
        let Some(op) = graph.points[point]
            .op()
            .filter(|op| matches!(op.action, Action::Join(_)))
        else {
            continue;
        };
        let is_unstarted = graph.initial(op.cell) == FREE
            && op.transition(graph.program, ME, FREE, true).is_some();
        let mut first = point;
        if !is_unstarted && !analysis.can_hang {
            if let Some(before) = graph.edges_to(point).next().map(|edge| edge.from)
                && graph
                    .edges_to(point)
                    .all(|edge| edge.from == before && !edge.prints)
                && let Some(&row) = firsts.get(&before)
            {
                first = row;
            }
            firsts.insert(point, first);
        }
        rows.entry(op.cell).or_default().push(first);
    }
    rows
}
