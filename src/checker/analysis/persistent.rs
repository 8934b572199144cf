//! Partial-order reduction: which threads a search must choose among.
//!
//! Two operations *conflict* if one writes a cell that the other uses. A set of threads is *persistent* if
//! nothing that the others can do, before one of the set has moved, conflicts with the next operation of one in the set.
//! Every state in which no thread can move is then reached by moving a thread of the set first.

use std::cell::{OnceCell, RefCell};

use rustc_hash::FxHashMap;

use super::graph::{ME, PointId, ProcedureId, abstracted};
use super::symmetry::Symmetry;
use super::visibility::{Visibility, visibility};
use super::{Analysis, Facts, Goal};
use crate::model::program::{CellId, ThreadId};
use crate::model::rules::{Access, Cells, FREE, Op, Role, State, Verdict, holder};
use crate::support::graph::{ComponentId, Digraph, NodeId};
use crate::support::id::{Id, IdVec};

/// How many of a thread's locks, from the innermost, are tried as the guard of a cell.
const MAX_GUARDS: usize = 8;

pub struct Reduction<'a> {
    facts: &'a Facts<'a>,
    visibility: Visibility,
    symmetry: RefCell<Symmetry<'a>>,
    other_uses: Digraph<CellId, PointId>,
    rivals: RefCell<FxHashMap<Use, Rivals>>,
    reach: OnceCell<Reach>,
}

/// What an operation does to one cell.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Use {
    cell: CellId,
    /// What is there now, if the analysis follows the cell's value.
    value: Option<u32>,
    changes: bool,
}

/// The points that can conflict with a use.
struct Rivals {
    points: Vec<PointId>,
    /// Whether they all hold a lock, for each that has been asked about.
    all_hold: FxHashMap<CellId, bool>,
}

/// The edges from each relevant cell, up the calls, to the threads that can use it and to those that can write it.
struct Reach {
    edges: Vec<(NodeId, NodeId)>,
    /// The node for a cell's users. That for its writers comes next.
    cells: FxHashMap<CellId, NodeId>,
    nodes: usize,
}

impl<'a> Reduction<'a> {
    /// `best` is the worst verdict seen so far.
    pub fn new(analysis: &'a Analysis<'a>, goal: Goal, best: Verdict) -> Self {
        let facts = &analysis.facts;
        let graph = &facts.graph;
        let mut others = Vec::new();
        for point in graph.points.ids() {
            if let Some(op) = graph.points[point].op() {
                let footprint = op.footprint(graph.program);
                others.extend(
                    [footprint.also_reads, footprint.also_writes]
                        .into_iter()
                        .flatten()
                        .map(|cell| (cell, point)),
                );
            }
        }
        let other_uses = Digraph::new(graph.program.cells.len(), others.iter().copied());
        Self {
            facts,
            visibility: visibility(analysis, goal, best, &other_uses),
            symmetry: RefCell::new(Symmetry::new(analysis, goal == Goal::Outcomes)),
            other_uses,
            rivals: RefCell::default(),
            reach: OnceCell::new(),
        }
    }

    /// The uses that an enabled operation makes of relevant cells.
    fn uses(&self, state: &State, thread: ThreadId, op: Op) -> impl Iterator<Item = Use> {
        let program = self.facts.graph.program;
        let footprint = op.footprint(program);
        let old = state.cells.get(op.cell);
        let changes = |condition| {
            op.transition(program, thread, old, condition)
                .is_some_and(|(new, _)| new != old)
        };
        let own = (footprint.access != Access::None).then(|| Use {
            cell: op.cell,
            value: Some(abstracted(&program[op.cell], old)),
            changes: changes(true) || changes(false),
        });
        let read = footprint.also_reads.map(|cell| Use {
            cell,
            value: None,
            changes: false,
        });
        let written = footprint.also_writes.map(|cell| Use {
            cell,
            value: None,
            changes: true,
        });
        [own, read, written]
            .into_iter()
            .flatten()
            .filter(|it| self.visibility.relevant[it.cell])
    }

    /// Whether the thread, whose operation is enabled, is a persistent set by itself for a plain reason:
    /// each operation that could be the first to conflict needs a lock that this thread holds.
    pub fn needs_no_choice(&self, state: &State, thread: ThreadId, op: Op) -> bool {
        let graph = &self.facts.graph;
        self.uses(state, thread, op).all(|it| {
            let frames = state.thread(thread).stack.iter().rev().take(8 * MAX_GUARDS);
            let held = frames
                .filter_map(|frame| frame.holds)
                .filter(|hold| hold.is_exclusive())
                .map(|hold| hold.cell);
            self.is_guarded(
                it,
                held.take(MAX_GUARDS).chain([graph.program[thread].status]),
            )
        })
    }

    /// Whether the rivals of a use, if it has any, all hold one of these locks.
    fn is_guarded(&self, it: Use, mut locks: impl Iterator<Item = CellId>) -> bool {
        let Facts {
            graph,
            calls,
            locksets,
            ..
        } = self.facts;
        let mut rivals = self.rivals.borrow_mut();
        let Rivals { points, all_hold } = rivals.entry(it).or_insert_with(|| {
            let users = calls
                .accesses
                .successors(it.cell)
                .iter()
                .chain(self.other_uses.successors(it.cell));
            Rivals {
                points: users
                    .copied()
                    .filter(|&point| self.is_rival(point, it))
                    .collect(),
                all_hold: FxHashMap::default(),
            }
        });
        let holds_at_all = |lock| {
            points
                .iter()
                .all(|&point| locksets.holds(graph, point, lock))
        };
        points.is_empty()
            || locks.any(|lock| *all_hold.entry(lock).or_insert_with(|| holds_at_all(lock)))
    }

    /// Whether the point's operation, by another thread, can conflict with a use while the cell is as it is now.
    fn is_rival(&self, point: PointId, it: Use) -> bool {
        let graph = &self.facts.graph;
        let op = graph.points[point].op().expect("a use is an operation");
        let footprint = op.footprint(graph.program);
        let Some(value) = it.value else {
            return it.changes || footprint.also_writes == Some(it.cell);
        };
        // Only the holder releases a lock. An operation that is enabled on a held lock is the holder's, or only looks.
        if footprint.role == Role::Release && value == FREE {
            return false;
        }
        let mut outcomes = [true, false]
            .into_iter()
            .filter_map(|condition| op.transition(graph.program, ME, value, condition));
        if footprint.access == Access::None || !outcomes.any(|(new, _)| it.changes || new != value)
        {
            return false;
        }
        let is_past = value == graph.initial(it.cell)
            && !graph.program[it.cell].is_lock()
            && graph.writes_of(it.cell, value).is_empty()
            && self.facts.is_written(it.cell, point);
        !is_past
    }

    /// The smallest persistent sets: the lowest components, with an enabled thread, of the graph in which an enabled thread leads
    /// to all that can conflict with it, and a blocked one to those that can let it go on. None lies below another.
    pub fn persistent_sets(&self, state: &State) -> Vec<Vec<ThreadId>> {
        let program = self.facts.graph.program;
        let reach = self.reach.get_or_init(|| self.reach());
        let node = |thread: ThreadId| NodeId::new(thread.index());
        let users = |cell: CellId, only_writers: bool| {
            reach
                .cells
                .get(&cell)
                .map(|&first| NodeId(first.0 + u32::from(only_writers)))
        };
        let mut edges = Vec::new();
        let mut enabled = Vec::new();
        for thread in &state.threads {
            let Some(op) = thread.pending else { continue };
            let from = node(thread.id);
            if op.is_enabled(program, thread.id, &state.cells) {
                enabled.push(thread.id);
                edges.extend(
                    self.uses(state, thread.id, op)
                        .filter_map(|it| users(it.cell, !it.changes))
                        .map(|to| (from, to)),
                );
            } else if program[op.cell].is_lock() {
                edges.extend(holder(state.cells.get(op.cell)).map(|holder| (from, node(holder))));
            } else {
                edges.extend(users(op.cell, true).map(|to| (from, to)));
            }
        }
        let dependencies = Digraph::new(reach.nodes, reach.edges.iter().chain(&edges).copied());
        let component = dependencies.components();
        let mut members: FxHashMap<ComponentId, Vec<ThreadId>> = FxHashMap::default();
        for &thread in &enabled {
            members
                .entry(component[node(thread)])
                .or_default()
                .push(thread);
        }
        // Edges lead to lower components, so each is settled before those that lead to it.
        let nodes_of = Digraph::new(reach.nodes, component.ids().map(|id| (component[id], id)));
        let mut leads_to_enabled = IdVec::filled(false, reach.nodes);
        let mut sets = Vec::new();
        for id in ComponentId::all(reach.nodes) {
            let mut successors = nodes_of
                .successors(id)
                .iter()
                .flat_map(|&member| dependencies.successors(member));
            leads_to_enabled[id] = successors.any(|&next| leads_to_enabled[component[next]]);
            if let Some(threads) = members.remove(&id) {
                if !leads_to_enabled[id] {
                    sets.push(threads);
                }
                leads_to_enabled[id] = true;
            }
        }
        sets
    }

    /// Leaves out each thread of a persistent set that an earlier one stands for.
    pub fn remove_twins(&self, state: &State, threads: &mut Vec<ThreadId>) {
        self.symmetry
            .borrow_mut()
            .reduce(&self.visibility, state, threads);
    }

    /// The first nodes are the threads. A procedure gets one only if it is on the way from a relevant cell.
    fn reach(&self) -> Reach {
        let Facts { graph, calls, .. } = self.facts;
        let mut reach = Reach {
            edges: Vec::new(),
            cells: FxHashMap::default(),
            nodes: graph.program.threads.len(),
        };
        let mut nodes: IdVec<ProcedureId, Option<NodeId>> = graph
            .procedures
            .iter()
            .map(|it| Some(NodeId::new(it.thread()?.index())))
            .collect();
        let mut pending: Vec<(NodeId, PointId)> = Vec::new();
        let relevant = &self.visibility.relevant;
        for cell in relevant.ids().filter(|&cell| relevant[cell]) {
            let users = NodeId::new(reach.nodes);
            let writers = NodeId::new(reach.nodes + 1);
            reach.nodes += 2;
            reach.cells.insert(cell, users);
            for &point in calls
                .accesses
                .successors(cell)
                .iter()
                .chain(self.other_uses.successors(cell))
            {
                let op = graph.points[point].op().expect("a use is an operation");
                let footprint = op.footprint(graph.program);
                pending.push((users, point));
                if (op.cell == cell && footprint.writes()) || footprint.also_writes == Some(cell) {
                    pending.push((writers, point));
                }
            }
        }
        while let Some((from, point)) = pending.pop() {
            let procedure = graph.points[point].procedure;
            let to = *nodes[procedure].get_or_insert_with(|| {
                let node = NodeId::new(reach.nodes);
                reach.nodes += 1;
                pending.extend(
                    graph.procedures[procedure]
                        .callers
                        .iter()
                        .map(|&site| (node, site)),
                );
                node
            });
            reach.edges.push((from, to));
        }
        reach
    }
}
