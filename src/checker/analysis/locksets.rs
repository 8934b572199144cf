//! Locksets: the locks that a thread is sure to hold at a point.
//!
//! Two threads are never at points whose locksets clash. A class's initialization counts as a lock,
//! and so does a thread's own status. So this one rule covers re-entrance, gate locks, a cycle with
//! a single entry, and code that only one thread runs.

use rustc_hash::FxHashMap;

use super::calls::{Calls, max_set_nodes};
use super::graph::{Graph, PointId, ProcedureId};
use crate::model::program::CellId;
use crate::model::rules::{Action, HoldKind};
use crate::support::id::{Id, IdVec};
use crate::support::sets::{Set, Sets};

pub struct Locksets {
    sets: Sets,
    /// A monitor that a `wait` gives up. The frames below still count it as held, so it is in no lockset.
    is_waited_on: IdVec<CellId, bool>,
    /// The procedures that do so.
    given_up: FxHashMap<ProcedureId, CellId>,
    exclusive: IdVec<ProcedureId, Set>,
    /// The read locks, if any thread takes one.
    shared: Option<IdVec<ProcedureId, Set>>,
}

/// The locks of a procedure's callers, and that of its own frame.
#[derive(Clone, Copy)]
struct Lockset(Set, Option<CellId>);

/// The monitor that a point gives up, or takes back, although its frame does not hold it.
/// In a thread that is waiting already, the taking back is all that is left to see.
fn waited_on(graph: &Graph, point: PointId) -> Option<CellId> {
    let op = graph.points[point].op()?;
    let holds = |point: PointId| {
        graph.points[point]
            .holds
            .is_some_and(|hold| hold.cell == op.cell)
    };
    let is_foreign = match op.action {
        Action::Exit => !holds(point),
        Action::Enter => graph.edges_from(point).any(|edge| !holds(edge.to)),
        _ => false,
    };
    is_foreign.then_some(op.cell)
}

fn read_lock(graph: &Graph, point: PointId) -> Option<CellId> {
    let hold = graph.points[point].holds?;
    (hold.kind == HoldKind::Read).then_some(hold.cell)
}

impl Locksets {
    pub fn new(graph: &Graph, calls: &Calls) -> Self {
        let cells = graph.program.cells.len();
        let mut is_waited_on = IdVec::filled(false, cells);
        let mut given_up = FxHashMap::default();
        let mut has_readers = false;
        for point in graph.points.ids() {
            if let Some(monitor) = waited_on(graph, point) {
                is_waited_on[monitor] = true;
                given_up.insert(graph.points[point].procedure, monitor);
            }
            has_readers |= read_lock(graph, point).is_some();
        }
        let mut sets = Sets::new(cells, max_set_nodes(graph));
        let mut contexts = |own: &dyn Fn(PointId) -> Option<CellId>| {
            // The sites of one procedure mostly hold the same lock.
            let mut last = None;
            calls.contexts(graph, &mut sets, |sets, context, site, _| {
                let Some(lock) = own(site) else {
                    return context;
                };
                match last {
                    Some((key, set)) if key == (context, lock) => set,
                    _ => {
                        last.insert(((context, lock), sets.with(context, lock.index())))
                            .1
                    }
                }
            })
        };
        let exclusive = contexts(&|site| own_lock(graph, &is_waited_on, site));
        let shared = has_readers.then(|| contexts(&|site| read_lock(graph, site)));
        Self {
            sets,
            is_waited_on,
            given_up,
            exclusive,
            shared,
        }
    }

    fn exclusive(&self, graph: &Graph, point: PointId) -> Lockset {
        Lockset(
            self.exclusive[graph.points[point].procedure],
            own_lock(graph, &self.is_waited_on, point),
        )
    }

    fn has(&self, Lockset(callers, own): Lockset, lock: CellId) -> bool {
        own == Some(lock) || self.sets.contains(callers, lock.index())
    }

    fn overlap(&self, a: Lockset, b: Lockset) -> bool {
        a.1.is_some_and(|lock| self.has(b, lock))
            || b.1.is_some_and(|lock| self.has(a, lock))
            || self.sets.overlap(a.0, b.0)
    }

    /// The monitor that a procedure gives up while it waits.
    pub fn given_up_by(&self, procedure: ProcedureId) -> Option<CellId> {
        self.given_up.get(&procedure).copied()
    }

    /// Whether a thread at the point is sure to have the lock to itself.
    pub fn holds(&self, graph: &Graph, point: PointId, lock: CellId) -> bool {
        self.has(self.exclusive(graph, point), lock)
    }

    /// Whether it is sure to have the read-write lock with this count of readers, on either side.
    pub fn holds_either_side(&self, graph: &Graph, point: PointId, readers: CellId) -> bool {
        self.holds(graph, point, readers)
            || self
                .shared(graph, point)
                .is_some_and(|shared| self.has(shared, readers))
    }

    fn shared(&self, graph: &Graph, point: PointId) -> Option<Lockset> {
        Some(Lockset(
            self.shared.as_ref()?[graph.points[point].procedure],
            read_lock(graph, point),
        ))
    }

    pub fn clash(&self, graph: &Graph, a: PointId, b: PointId) -> bool {
        let of_a = self.exclusive(graph, a);
        let of_b = self.exclusive(graph, b);
        let bars = |exclusive, other| {
            self.shared(graph, other)
                .is_some_and(|shared| self.overlap(exclusive, shared))
        };
        self.overlap(of_a, of_b) || bars(of_a, b) || bars(of_b, a)
    }
}

fn own_lock(graph: &Graph, is_waited_on: &IdVec<CellId, bool>, point: PointId) -> Option<CellId> {
    match graph.points[point].holds {
        Some(hold) => (hold.is_exclusive() && !is_waited_on[hold.cell]).then_some(hold.cell),
        None => Some(graph.program[graph.procedure_of(point).thread()?].status),
    }
}
