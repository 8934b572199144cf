//! Which values an operation can find in its cell: thread-modular reaching definitions.
//!
//! A read finds the value of the last write before it. For a given write to be that, two things must hold.
//!
//! - *Forwards from the write*, before its thread overwrites the value, that thread either comes to
//!   the read itself, or is at a point where another thread can be at the read.
//! - *Backwards from the read*, since its thread last wrote or saw another value, that thread either
//!   came from the write itself, or was at a point where another thread can be at the write.
//!
//! The first is Lipton's argument: what a critical section undoes before it ends, no other holder of its
//! lock sees. The second shows that a name which was looked up under its lock is not defined meanwhile.

use smallvec::{SmallVec, smallvec};

use super::Facts;
use super::graph::{Edge, Next, PointId};
use super::pasts::observed_writes;
use crate::model::program::CellId;
use crate::model::rules::Access;

/// A write in a call that is nested deeper than this is not counted on.
const MAX_CALL_DEPTH: usize = 16;

/// Whether `write` can leave the `value` that `read` finds in `cell`.
#[derive(Clone, Copy)]
struct Question {
    write: PointId,
    read: PointId,
    cell: CellId,
    value: u32,
    /// Locksets alone settle most questions, and cost the least.
    by_locks_only: bool,
    /// A walk that comes to more points than this answers "it can".
    max_points: usize,
}

/// Either condition can settle a question at once while the other walks the whole program. So the walks grow in turns.
const ATTEMPTS: [(bool, usize); 4] = [(true, 24), (false, 24), (false, 400), (false, usize::MAX)];

/// The points that a walk has come to, in order. Most walks end after a few.
struct Walk {
    points: SmallVec<[PointId; 16]>,
    many: rustc_hash::FxHashSet<PointId>,
    next: usize,
}

impl Walk {
    fn new() -> Self {
        Self {
            points: smallvec![],
            many: Default::default(),
            next: 0,
        }
    }

    fn add(&mut self, point: PointId) {
        let few = self.points.inline_size();
        let is_known = self.points.iter().take(few).any(|&known| known == point)
            || (self.points.len() >= few && !self.many.insert(point));
        if !is_known {
            self.points.push(point);
        }
    }

    fn next(&mut self) -> Option<PointId> {
        let point = *self.points.get(self.next)?;
        self.next += 1;
        Some(point)
    }
}

impl Facts<'_> {
    pub(super) fn can_find(&self, read: PointId, cell: CellId, value: u32) -> bool {
        if value == self.graph.initial(cell) && !self.is_written(cell, read) {
            return true;
        }
        self.graph.writes_of(cell, value).iter().any(|write| {
            ATTEMPTS.into_iter().all(|(by_locks_only, max_points)| {
                let question = Question {
                    write: write.point,
                    read,
                    cell,
                    value,
                    by_locks_only,
                    max_points,
                };
                (by_locks_only || self.can_come_first(write.point, read))
                    && self.is_receptive(question)
                    && self.is_exposed(question)
            })
        })
    }

    fn can_come_first(&self, write: PointId, read: PointId) -> bool {
        let is_own_write = write == read && self.is_single(read);
        !is_own_write && !self.precedes(read, write)
    }

    fn can_meet(&self, question: Question, a: PointId, b: PointId) -> bool {
        if question.by_locks_only {
            !self.locksets.clash(&self.graph, a, b)
        } else {
            self.can_coexist(a, b)
        }
    }

    /// Whether the point is the target, or calls it.
    fn covers(&self, point: PointId, target: PointId) -> bool {
        let callee = self.graph.points[point].callee();
        point == target
            || callee
                .is_some_and(|callee| self.reaches(callee, self.graph.points[target].procedure))
    }

    /// The first condition.
    fn is_exposed(&self, question: Question) -> bool {
        let graph = &self.graph;
        let mut walk = Walk::new();
        for edge in graph.edges_from(question.write) {
            walk.add(edge.to);
        }
        while let Some(point) = walk.next() {
            if !self.burn()
                || walk.points.len() > question.max_points
                || self.can_meet(question, point, question.read)
                || self.covers(point, question.read)
            {
                return true;
            }
            if let Next::Return(result) = graph.points[point].next {
                let procedure = graph.procedure_of(point);
                // After its thread has ended, the value stays for good.
                if procedure.thread().is_some() || procedure.callers.len() > question.max_points {
                    return true;
                }
                for &site in &procedure.callers {
                    for edge in graph
                        .edges_from(site)
                        .filter(|edge| edge.reply == Some(result))
                    {
                        walk.add(edge.to);
                    }
                }
            }
            for edge in graph.edges_from(point) {
                if self.can_keep(edge, question.cell, question.value, 0) {
                    walk.add(edge.to);
                }
            }
        }
        false
    }

    /// The second condition.
    fn is_receptive(&self, question: Question) -> bool {
        let graph = &self.graph;
        let mut walk = Walk::new();
        walk.add(question.read);
        while let Some(point) = walk.next() {
            if !self.burn()
                || walk.points.len() > question.max_points
                || self.can_meet(question, point, question.write)
            {
                return true;
            }
            let procedure = graph.procedure_of(point);
            if procedure.entry == point {
                if procedure.thread().is_some() || procedure.callers.len() > question.max_points {
                    return true;
                }
                for &site in &procedure.callers {
                    walk.add(site);
                }
            }
            for edge in graph.edges_to(point) {
                // If the write was over before what the thread observed, its value must have outlasted that too.
                if !question.by_locks_only
                    && let Some(observed) = observed_writes(graph, edge)
                    && observed.iter().all(|it| {
                        it.cell != question.cell && self.precedes(question.write, it.point)
                    })
                {
                    for write in observed {
                        walk.add(write.point);
                    }
                } else if self.covers(edge.from, question.write) {
                    return true;
                } else if self.can_keep(edge, question.cell, question.value, 0) {
                    walk.add(edge.from);
                } else if graph.points[edge.from].callee().is_some()
                    && self.can_meet(question, edge.from, question.write)
                {
                    // The write can come between the callee's own and its return.
                    return true;
                }
            }
        }
        false
    }

    /// Whether the cell can hold the value all along an edge, which may be a whole call.
    fn can_keep(&self, edge: &Edge, cell: CellId, value: u32, depth: usize) -> bool {
        match self.graph.exit_before(edge) {
            Some(exit) => self.has_path_to(exit, cell, depth, &|edge| {
                self.can_keep(edge, cell, value, depth + 1)
            }),
            None => self.graph.preserves(edge, cell, value),
        }
    }

    /// Whether a thread can go along an edge with no step of the scenario writing the cell.
    pub(super) fn can_avoid_writing(&self, edge: &Edge, cell: CellId, depth: usize) -> bool {
        match self.graph.exit_before(edge) {
            Some(exit) => self.has_path_to(exit, cell, depth, &|edge| {
                self.can_avoid_writing(edge, cell, depth + 1)
            }),
            None => !self.graph.points[edge.from].op().is_some_and(|op| {
                let footprint = op.footprint(self.graph.program);
                op.cell == cell
                    && self
                        .graph
                        .frame(edge.from)
                        .body(self.graph.program)
                        .is_some()
                    && (footprint.access == Access::Write || footprint.also_writes == Some(cell))
            }),
        }
    }

    /// Whether edges that `is_open` accepts lead from a procedure's entry to this exit. It accepts all that do not use the cell.
    fn has_path_to(
        &self,
        exit: PointId,
        cell: CellId,
        depth: usize,
        is_open: &dyn Fn(&Edge) -> bool,
    ) -> bool {
        let procedure = self.graph.points[exit].procedure;
        if depth > MAX_CALL_DEPTH || self.calls.component[procedure] < self.calls.lowest_user[cell]
        {
            return true;
        }
        let mut walk = Walk::new();
        walk.add(exit);
        while let Some(point) = walk.next() {
            if point == self.graph.procedures[procedure].entry || !self.burn() {
                return true;
            }
            for edge in self.graph.edges_to(point).filter(|edge| is_open(edge)) {
                walk.add(edge.from);
            }
        }
        false
    }
}
