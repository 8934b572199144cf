//! Where threads could come to wait for each other.
//!
//! A deadlock is a cycle of "holds X while it needs Y" among different threads. Two threads never
//! hold one lock, so a request cannot wait if its thread is sure to hold a lock that every holder of
//! the requested one holds too. That one rule covers re-entrance, a cycle under a gate lock, a cycle
//! with one entry (whose initialization is the gate), and code that only one thread runs (which
//! holds its own status, the thing that `join` waits for).

use crate::support::id::Id;
use rustc_hash::FxHashMap;

use super::digraph::{Digraph, NONE};
use super::future::Future;
use super::graph::{Edge, EdgeKind};
use crate::model::program::{Cell, CellId};
use crate::model::rules::word;

/// The locks that a thread is sure to hold while it is inside a node, that node's own included.
#[derive(Clone, Copy, PartialEq)]
pub struct Held {
    /// The outermost holder that every path passes. Nodes that share any such holder share this one.
    dominator: u32,
    /// Locks that several nodes take, which dominance cannot show. Keeping only a few is safe.
    shared: [u32; 4],
}

impl Held {
    const NOTHING: Self = Self {
        dominator: NONE,
        shared: [NONE; 4],
    };

    pub fn common(self, other: Self) -> Self {
        let dominator = if self.dominator == other.dominator {
            self.dominator
        } else {
            NONE
        };
        Self {
            dominator,
            shared: self.shared.map(|lock| {
                if other.shared.contains(&lock) {
                    lock
                } else {
                    NONE
                }
            }),
        }
    }

    pub fn is_any(self) -> bool {
        self != Self::NOTHING
    }

    fn with(mut self, lock: Option<CellId>) -> Self {
        if let Some(lock) = lock.filter(|lock| !self.shared.contains(&lock.0))
            && let Some(free) = self.shared.iter_mut().find(|slot| **slot == NONE)
        {
            *free = lock.0;
        }
        self
    }
}

pub struct Locks {
    /// None for a node that no thread reaches.
    pub held: Vec<Option<Held>>,
    /// Whether a thread could ever find the cell held by another.
    pub contended: Vec<bool>,
    /// Sets of locks, each sorted. Every deadlock lies within one.
    pub cycles: Vec<Vec<CellId>>,
}

impl Locks {
    /// A `loadClass` without a lock is still safe if all its callers hold one. Once the class is defined,
    /// that no longer shows what has gone before.
    pub fn can_define_twice(&self, future: &Future, id: u32) -> bool {
        let node = &future.graph.nodes[id as usize];
        let is_exclusive = || {
            future.graph.sole_caller[id as usize]
                .and_then(|(caller, _)| self.held[caller as usize])
                .is_some_and(Held::is_any)
        };
        node.is_unguarded
            && (node
                .touches
                .is_some_and(|name| future.state.cells[name.index()] != word::FREE)
                || !is_exclusive())
    }
}

/// Leaves out the edges whose index `taken` refuses.
pub fn locks(future: &Future, taken: impl Fn(usize) -> bool + Copy) -> Locks {
    let edges = |node: u32| {
        future
            .edge_range(node)
            .filter(move |&index| taken(index))
            .map(|index| &future.graph.edges[index])
    };
    let root = future.len() as u32;
    let threads = future
        .nodes()
        .take_while(|&node| (node as usize) < future.program.threads.len());
    let calls = future.nodes().flat_map(|from| {
        edges(from)
            .filter(|edge| edge.is_call())
            .map(move |edge| (from, edge.to))
    });
    let calls = Digraph::new(
        future.len() + 1,
        calls.chain(threads.map(|thread| (root, thread))),
    );
    let held = held(future, &calls, root);
    let reached = || {
        future
            .nodes()
            .filter_map(|node| Some((node, held[node as usize]?)))
    };

    let mut by_holders: Vec<Option<Held>> = vec![None; future.program.cells.len()];
    for (lock, held) in reached().filter_map(|(node, held)| Some((future.holds(node)?, held))) {
        by_holders[lock.index()] =
            Some(by_holders[lock.index()].map_or(held, |others| others.common(held)));
    }
    let mut contended = vec![false; future.program.cells.len()];
    let mut waits = Vec::new();
    for (node, held) in reached() {
        let can_wait = |edge: &Edge, lock: CellId| match edge.kind {
            EdgeKind::Join => true,
            _ => {
                edge.is_call()
                    && !by_holders[lock.index()]
                        .is_some_and(|holders| holders.common(held).is_any())
            }
        };
        for lock in edges(node)
            .filter_map(|edge| future.holds(edge.to).filter(|&lock| can_wait(edge, lock)))
        {
            contended[lock.index()] = true;
            waits.push((node, lock));
        }
    }
    let holders = reached().filter_map(|(node, _)| {
        Some((
            future.holds(node).filter(|lock| contended[lock.index()])?,
            node,
        ))
    });
    let cycles = cycles(future, &calls, &waits, &holders.collect::<Vec<_>>(), &held);
    Locks {
        held,
        contended,
        cycles,
    }
}

fn held(future: &Future, calls: &Digraph, root: u32) -> Vec<Option<Held>> {
    let mut dominator = vec![NONE; calls.len()];
    for (node, immediate) in calls.dominators(root).into_iter().skip(1) {
        let own = if future.holds(node).is_some() {
            node
        } else {
            NONE
        };
        dominator[node as usize] = Some(dominator[immediate as usize])
            .filter(|&outer| outer != NONE)
            .unwrap_or(own);
    }
    let mut held = vec![None; calls.len()];
    held[root as usize] = Some(Held::NOTHING);
    let mut changed = std::collections::VecDeque::from([root]);
    while let Some(caller) = changed.pop_front() {
        let outer = held[caller as usize].unwrap_or(Held::NOTHING);
        for &node in calls.successors(caller) {
            let shared = future
                .holds(node)
                .filter(|lock| future.graph.sharers.successors(lock.0).len() > 1);
            let here = Held {
                dominator: dominator[node as usize],
                ..outer.with(shared)
            };
            let met = Some(held[node as usize].map_or(here, |before| before.common(here)));
            if std::mem::replace(&mut held[node as usize], met) != met {
                changed.push_back(node);
            }
        }
    }
    held
}

/// The strongly connected parts of the graph in which a request leads to its lock, and a lock to its holders.
fn cycles(
    future: &Future,
    calls: &Digraph,
    waits: &[(u32, CellId)],
    holders: &[(CellId, u32)],
    held: &[Option<Held>],
) -> Vec<Vec<CellId>> {
    let mut vertices = vec![NONE; future.program.cells.len()];
    let mut count = calls.len();
    for &(_, lock) in waits {
        if vertices[lock.index()] == NONE {
            vertices[lock.index()] = count as u32;
            count += 1;
        }
    }
    let vertex = |lock: CellId| vertices[lock.index()];
    let edges = waits
        .iter()
        .map(|&(node, lock)| (node, vertex(lock)))
        .chain(holders.iter().map(|&(lock, node)| (vertex(lock), node)));
    let component = Digraph::new(count, calls.edges().chain(edges)).components();
    let mut parts: FxHashMap<u32, (Vec<CellId>, Held)> = FxHashMap::default();
    for &(lock, node) in holders
        .iter()
        .filter(|&&(lock, node)| component[vertex(lock) as usize] == component[node as usize])
    {
        let held = held[node as usize].unwrap_or(Held::NOTHING);
        let (locks, common) = parts
            .entry(component[node as usize])
            .or_insert((Vec::new(), held));
        locks.push(lock);
        *common = common.common(held);
    }
    // Only a thread that joins itself can deadlock alone.
    let is_possible = |(locks, common): &(Vec<CellId>, Held)| {
        let two_threads = locks.iter().any(|&lock| lock != locks[0]) && !common.is_any();
        two_threads
            || locks
                .iter()
                .any(|&lock| matches!(future.program[lock], Cell::Status(_)))
    };
    let mut cycles: Vec<_> = parts
        .into_values()
        .filter(is_possible)
        .map(|(locks, _)| locks)
        .collect();
    for locks in &mut cycles {
        locks.sort_unstable();
        locks.dedup();
    }
    cycles.sort_unstable();
    cycles
}
