//! The part of the call graph that can still run from a state.

use super::barrier::Barrier;
use super::digraph::Digraph;
use super::graph::{CallGraph, Edge, EdgeKind};
use crate::model::program::{Cell, CellId, Owner, Program};
use crate::model::rules::{Action, Activity, Stage, State, Thread, word};
use crate::support::id::Id;

pub struct Future<'a> {
    pub program: &'a Program,
    pub graph: &'a CallGraph,
    pub state: &'a State,
    pub live: Vec<bool>,
    /// Some thread is inside it now.
    pub active: Vec<bool>,
    /// It has been done, and doing it again only looks. Loaded and initialized never go back.
    spent: Vec<bool>,
    /// The first instruction of a body that can still run.
    cursor: Vec<u32>,
    /// A thread's body, and the instruction from which on it is left out. Only joins remain before that,
    /// so it does no harm that a node knows just the last of its instructions that throw or print.
    horizon: Option<(u32, u32)>,
}

impl<'a> Future<'a> {
    /// With a barrier, only what comes before that.
    pub fn new(
        program: &'a Program,
        graph: &'a CallGraph,
        state: &'a State,
        until: Option<Barrier>,
    ) -> Self {
        let count = graph.nodes.len();
        let mut future = Self {
            program,
            graph,
            state,
            live: vec![false; count],
            active: vec![false; count],
            spent: Vec::new(),
            cursor: vec![0; count],
            horizon: until.map(|barrier| (graph.edges_of(barrier.thread.0)[0].to, barrier.end)),
        };
        let mut stack = Vec::new();
        for thread in state
            .threads
            .iter()
            .filter(|thread| !thread.stack.is_empty())
        {
            // Threads that share a body are as far on as the last of them.
            let body = graph.edges_of(thread.id.0)[0].to as usize;
            let at = thread.stack.get(1).map_or(0, |frame| frame.index);
            future.cursor[body] = if future.active[body] {
                future.cursor[body].min(at)
            } else {
                at
            };
            future.active[body] = true;
            // An initializer runs once, and so does a method that only such a body calls, at one place.
            let mut runs_once = false;
            for frame in thread.stack.iter().skip(2) {
                let Some(node) = graph.node(frame.activity) else {
                    continue;
                };
                future.active[node as usize] = true;
                runs_once = matches!(frame.activity, Activity::Body(body) if matches!(program[body].owner, Owner::Clinit(_)) || (runs_once && graph.sole_caller[node as usize].is_some()));
                if runs_once {
                    // A step with `via` has done its work by the time that it lets go of the loader.
                    let is_unpinning = thread.pending.is_some_and(|op| op.action == Action::Unpin);
                    let is_over = is_unpinning && std::ptr::eq(frame, thread.top());
                    future.cursor[node as usize] = frame.index + u32::from(is_over);
                } else if let (Activity::Initialize(_), Stage::Leave, Some(_)) =
                    (frame.activity, frame.stage, frame.holds)
                {
                    future.cursor[node as usize] = u32::MAX;
                }
            }
            if state.is_alive(program, thread.id) {
                stack.push(thread.id.0);
            }
        }
        let has_failures = has_failed_resolution(program, state);
        future.spent = (0..count)
            .map(|node| future.is_done(node, has_failures))
            .collect();
        while let Some(node) = stack.pop() {
            if !std::mem::replace(&mut future.live[node as usize], true) {
                let runs = |edge: &&Edge| edge.is_call() || edge.kind == EdgeKind::Start;
                stack.extend(future.edges(node).iter().filter(runs).map(|edge| edge.to));
            }
        }
        future
    }

    fn is_done(&self, id: usize, has_failures: bool) -> bool {
        let node = &self.graph.nodes[id];
        let is = |cell: Option<CellId>, value| {
            cell.is_some_and(|cell| self.state.cells[cell.index()] == value)
        };
        match node.activity {
            Activity::Run => self.state.threads[id].stack.is_empty(),
            Activity::Initialize(_) => is(node.holds, word::DONE) || is(node.holds, word::FAILED),
            _ if self.active[id] => false,
            Activity::Link(_) => is(node.touches, word::DONE),
            Activity::LoadClass(binding)
                if !self.program[self.program[binding].loader].find_loaded =>
            {
                false
            }
            // A failure can stick to an entry, even after another attempt has succeeded.
            Activity::Resolve(_) | Activity::LoadClass(_) => {
                is(node.touches, word::DONE) && !(has_failures && self.graph.fallible[id])
            }
            _ => false,
        }
    }

    pub fn len(&self) -> usize {
        self.live.len()
    }

    pub fn nodes(&self) -> impl Iterator<Item = u32> + Clone {
        (0..self.len() as u32).filter(|&node| self.live[node as usize])
    }

    pub fn activity(&self, node: u32) -> Activity {
        self.graph.nodes[node as usize].activity
    }

    pub fn is_spent(&self, node: u32) -> bool {
        self.spent[node as usize]
    }

    /// Whether an instruction of a live node can still run.
    pub fn remains(&self, node: u32, at: Option<u32>) -> bool {
        self.live[node as usize]
            && !self.is_spent(node)
            && at.is_some_and(|at| {
                at >= self.cursor[node as usize] && self.end(node).is_none_or(|end| at < end)
            })
    }

    fn end(&self, node: u32) -> Option<u32> {
        self.horizon
            .filter(|&(body, _)| body == node)
            .map(|(_, end)| end)
    }

    /// The indexes of a node's edges that can still be taken.
    pub fn edge_range(&self, node: u32) -> std::ops::Range<usize> {
        let all = &self.graph.nodes[node as usize].edges;
        let from = |at: u32| {
            all.start as usize
                + self
                    .graph
                    .edges_of(node)
                    .partition_point(|edge| edge.at < at)
        };
        let end = self.end(node).map_or(all.end as usize, from);
        match self.cursor[node as usize] {
            _ if self.is_spent(node) => end..end,
            0 => all.start as usize..end,
            cursor => from(cursor)..end,
        }
    }

    pub fn edges(&self, node: u32) -> &'a [Edge] {
        &self.graph.edges[self.edge_range(node)]
    }

    /// The graph from callees to callers, over the edges that `keep` accepts.
    pub fn callers(&self, keep: impl Fn(&Edge) -> bool + Copy) -> Digraph {
        let edges = self.nodes().flat_map(|from| {
            self.edges(from)
                .iter()
                .filter(move |edge| keep(edge))
                .map(move |edge| (edge.to, from))
        });
        Digraph::new(self.len(), edges)
    }

    pub fn holds(&self, node: u32) -> Option<CellId> {
        // `loadClass` locks even for a class that is loaded.
        let locks = !self.is_spent(node) || matches!(self.activity(node), Activity::LoadClass(_));
        self.graph.nodes[node as usize].holds.filter(|_| locks)
    }

    /// Which nodes can end by throwing, given those in which an assertion or a second definition can.
    pub fn failing(&self, seeds: impl Iterator<Item = u32>) -> Vec<bool> {
        let throws = self
            .nodes()
            .filter(|&node| self.remains(node, self.graph.nodes[node as usize].throws));
        let failed = (0..self.len() as u32).filter(|&node| match self.activity(node) {
            Activity::Initialize(class) => {
                self.state.cells[self.program[class].initialization.index()] == word::FAILED
            }
            _ => false,
        });
        let unwinding = self.state.threads.iter().flat_map(|thread| {
            let frames = thread.stack.iter().filter(|frame| frame.thrown.is_some());
            frames.map(|frame| self.graph.node(frame.activity).unwrap_or(thread.id.0))
        });
        let callers = self.callers(|edge| matches!(edge.kind, EdgeKind::Call | EdgeKind::Peek));
        callers.reach(throws.chain(failed).chain(unwinding).chain(seeds))
    }
}

/// Whether a failure sticks to any entry, or is on its way to one.
fn has_failed_resolution(program: &Program, state: &State) -> bool {
    let is_failing = |thread: &Thread| {
        let stores_failure = thread
            .pending
            .is_some_and(|op| matches!(op.action, Action::StoreEntry(word::FAILED..)));
        stores_failure
            || !thread.failed_entries.is_empty()
            || thread.stack.iter().any(|frame| frame.thrown.is_some())
    };
    let is_failed_entry =
        |(&value, cell): (&u32, &Cell)| value >= word::FAILED && matches!(cell, Cell::Entry(..));
    state.threads.iter().any(is_failing)
        || state.cells.iter().zip(&program.cells).any(is_failed_entry)
}
