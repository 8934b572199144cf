//! Uses that come too late to matter: the class is sure to be initialized by then.
//!
//! Code has no branches, so when a thread gets past a class, everything that its initializer uses is
//! initialized too. That fails in two ways: a throw cuts an initializer short, or the class is
//! part of a cycle that another thread is still inside. Call such nodes opaque. Apart from them, a thread
//! does what it would do running alone, less what others have done. So if an edge finds its class
//! done whenever a thread runs alone (after whatever precedes its start, and the threads it
//! joins), it never waits and never initializes, and can be left out.
//!
//! No two threads are inside a cycle at once if its classes share a gate. It is enough to show that
//! on the edges that are left: by induction on time, no other edge is ever the first to arrive.

use rustc_hash::FxHashMap;

use super::future::Future;
use super::graph::EdgeKind;
use super::locks::{Held, Locks, locks};
use crate::model::program::Owner;
use crate::model::rules::{Activity, Status};

/// Each round makes more cycles opaque. More rounds than this gain too little.
const ROUNDS: usize = 4;

/// The locks over the edges that can come early. None if that would take too long to find.
pub fn early_locks(future: &Future, failing: &[bool]) -> Option<Locks> {
    // A thread's own steps only stop early, which takes nothing from what came before.
    let is_thread = |node: u32| match future.activity(node) {
        Activity::Body(body) => {
            matches!(future.program[body].owner, Owner::Thread(_)) && !future.program[body].nested
        }
        activity => activity == Activity::Run,
    };
    let is_opaque =
        |node: u32| !is_thread(node) && (failing[node as usize] || future.active[node as usize]);
    let mut opaque: Vec<bool> = (0..future.len() as u32).map(is_opaque).collect();
    for _ in 0..ROUNDS {
        let early = early_edges(future, &opaque, failing)?;
        let locks = locks(future, |edge| early[edge]);
        let mut gates: FxHashMap<u32, Held> = FxHashMap::default();
        let component = |node: u32| future.graph.component[node as usize];
        for node in future.nodes().filter(|&node| {
            matches!(future.activity(node), Activity::Initialize(_)) && !future.is_spent(node)
        }) {
            if let Some(held) = locks.held[node as usize] {
                gates
                    .entry(component(node))
                    .and_modify(|gate| *gate = gate.common(held))
                    .or_insert(held);
            }
        }
        let is_ungated = |&node: &u32| {
            !opaque[node as usize]
                && gates
                    .get(&component(node))
                    .is_some_and(|gate| !gate.is_any())
        };
        let ungated: Vec<_> = future.nodes().filter(is_ungated).collect();
        if ungated.is_empty() {
            return Some(locks);
        }
        for node in ungated {
            opaque[node as usize] = true;
        }
    }
    None
}

fn early_edges(future: &Future, opaque: &[bool], failing: &[bool]) -> Option<Vec<bool>> {
    let mut early = vec![false; future.graph.edges.len()];
    // Nothing is known below an opaque node.
    let mut seen = opaque.to_vec();
    let mut stack = Vec::from_iter(future.nodes().filter(|&node| opaque[node as usize]));
    while let Some(node) = stack.pop() {
        for index in future.edge_range(node) {
            early[index] = true;
        }
        let callees = future
            .edges(node)
            .iter()
            .filter(|edge| edge.is_call())
            .map(|edge| edge.to);
        stack
            .extend(callees.filter(|&callee| !std::mem::replace(&mut seen[callee as usize], true)));
    }
    let threads = future.program.threads.len();
    let fuel = 100 * early.len() + 1_000_000;
    let mut solo = Solo {
        future,
        opaque,
        failing,
        early,
        known: vec![false; future.len()],
        learned: Vec::new(),
        ran: vec![false; threads],
        fuel,
    };
    let is_unstarted =
        |&thread: &u32| future.state.threads[thread as usize].status() == Status::Unstarted;
    let (waiting, running): (Vec<_>, Vec<_>) = future
        .nodes()
        .take_while(|&node| (node as usize) < threads)
        .partition(is_unstarted);
    let mut last_body = None;
    for thread in running.into_iter().chain(waiting) {
        let body = future.program.threads[thread as usize].body;
        if solo.ran[thread as usize] {
            continue;
        } else if last_body.replace(body) == Some(body) {
            for index in future.edge_range(thread) {
                solo.early[index] = true;
            }
        } else {
            solo.run(thread)?;
        }
    }
    Some(solo.early)
}

/// Runs threads alone over the graph.
struct Solo<'a> {
    future: &'a Future<'a>,
    opaque: &'a [bool],
    failing: &'a [bool],
    early: Vec<bool>,
    /// Done, or being initialized by this thread.
    known: Vec<bool>,
    learned: Vec<u32>,
    ran: Vec<bool>,
    fuel: usize,
}

struct Visit {
    node: u32,
    edges: std::ops::Range<usize>,
    /// False inside a joined thread, which is walked only to learn what it has done.
    records: bool,
    /// Where a thread began: what it learns is its own.
    forget_from: Option<usize>,
}

impl Solo<'_> {
    fn learn(&mut self, node: u32) {
        if !std::mem::replace(&mut self.known[node as usize], true) {
            self.learned.push(node);
        }
    }

    fn visit(&mut self, node: u32, records: bool) -> Visit {
        // A body can be entered again before it ends, through an initializer, and then runs on ahead.
        if !matches!(self.future.activity(node), Activity::Body(_)) {
            self.learn(node);
        }
        Visit {
            node,
            edges: self.future.edge_range(node),
            records,
            forget_from: None,
        }
    }

    fn begin(&mut self, thread: u32) -> Visit {
        self.ran[thread as usize] = true;
        let forget_from = Some(self.learned.len());
        Visit {
            forget_from,
            ..self.visit(thread, true)
        }
    }

    fn run(&mut self, thread: u32) -> Option<()> {
        let future = self.future;
        let mut stack = vec![self.begin(thread)];
        while let Some(visit) = stack.last_mut() {
            self.fuel = self.fuel.checked_sub(1)?;
            let node = visit.node;
            let records = visit.records;
            let Some(index) = visit.edges.next() else {
                match visit.forget_from {
                    Some(start) => {
                        for node in self.learned.drain(start..) {
                            self.known[node as usize] = false;
                        }
                    }
                    None => self.learn(node),
                }
                stack.pop();
                continue;
            };
            let edge = future.graph.edges[index];
            let to = edge.to as usize;
            let from = future.activity(node);
            // Loading takes its edges in no fixed order, and only the uses below skip what is done.
            let is_late = self.known[to]
                && matches!(from, Activity::Body(_) | Activity::Initialize(_))
                && matches!(
                    future.activity(edge.to),
                    Activity::Resolve(_) | Activity::Link(_) | Activity::Initialize(_)
                );
            self.early[index] |= records && !is_late;
            let in_thread = || matches!(from, Activity::Body(body) if matches!(future.program[body].owner, Owner::Thread(_)));
            match edge.kind {
                _ if self.known[to] || self.opaque[to] => {}
                EdgeKind::Call | EdgeKind::Try => stack.push(self.visit(edge.to, records)),
                EdgeKind::Start
                    if records
                        && future.graph.threads[to].is_tidy
                        && !self.ran[to]
                        && in_thread() =>
                {
                    stack.push(self.begin(edge.to))
                }
                EdgeKind::Join
                    if future.graph.threads[to].is_tidy && !self.failing[to] && in_thread() =>
                {
                    stack.push(self.visit(edge.to, false))
                }
                _ => {}
            }
        }
        Some(())
    }
}
