//! Which values a read of a static can see.
//!
//! A read comes after the initialization of the field's class has ended, unless the reader is
//! inside that initialization. So a reader outside the class's cycle sees what `<clinit>` wrote last,
//! one inside sees what it had written at some call into the cycle, and either may see what any
//! other code writes.
//!
//! The program's reference to a loader is a static of no class: `drop` writes it, and `via` asserts that it has not.

use crate::support::id::Id;
use smallvec::SmallVec;

use super::future::Future;
use super::graph::{Access, CallGraph};
use crate::model::program::{Cell, CellId, Owner, Reading, ThreadId};
use crate::model::rules::{Activity, word};

/// A write that is nested deeper in an initializer counts as any other code's.
const MAX_WRITE_DEPTH: usize = 16;

#[derive(Default)]
pub struct Statics {
    /// Fields with a read whose effect depends on the schedule.
    pub racy: Vec<CellId>,
    pub assertions: Vec<Assertion>,
}

/// An assertion that can fail.
pub struct Assertion {
    pub node: u32,
    pub field: CellId,
    /// Whether that depends on the schedule.
    pub varies: bool,
}

/// Output is an effect only if `output_matters`.
pub fn statics(future: &Future, output_matters: bool) -> Statics {
    let mut statics = Statics::default();
    for accesses in future.graph.accesses.chunk_by(|a, b| a.field == b.field) {
        let live = accesses
            .iter()
            .filter(|access| future.remains(access.node, Some(access.at)));
        let field = Field::new(future, accesses[0].field, live.clone());
        let mut is_racy = false;
        // What one thread alone reads and writes can make it fail, but under every schedule alike.
        let mut owners = live.clone().map(|access| sole_thread(future, access.node));
        let is_private = owners
            .next()
            .flatten()
            .is_some_and(|first| owners.all(|owner| owner == Some(first)));
        for (access, reading) in live.filter_map(|access| Some((access, access.kind.ok()?))) {
            let (first, others) = field.values(future, access);
            let all_equal = others.iter().all(|&value| value == first);
            let has = |value| first == value || others.binary_search(&value).is_ok();
            match reading {
                Reading::Argument => is_racy |= output_matters && !all_equal,
                Reading::Assert { value, .. } => {
                    let varies = !all_equal && has(value);
                    if varies || !reading.accepts(first) {
                        statics.assertions.push(Assertion {
                            node: access.node,
                            field: access.field,
                            varies: varies && !is_private,
                        });
                    }
                    is_racy |= varies;
                }
            }
        }
        if is_racy && !is_private {
            statics.racy.push(accesses[0].field);
        }
    }
    statics
}

/// Whether the value that is left in a field can depend on the order of the writes.
pub fn has_competing_writes(future: &Future, field: CellId) -> bool {
    let accesses = &future.graph.accesses[future
        .graph
        .accesses
        .partition_point(|access| access.field < field)..];
    let live = accesses
        .iter()
        .take_while(|it| it.field == field)
        .filter(|it| future.remains(it.node, Some(it.at)));
    let mut values = live.filter_map(|access| access.kind.err());
    values
        .next()
        .is_some_and(|first| values.any(|value| value != first))
}

/// The thread whose own steps a body is, if no other shares them.
fn sole_thread(future: &Future, node: u32) -> Option<ThreadId> {
    let Activity::Body(body) = future.activity(node) else {
        return None;
    };
    if let Owner::Thread(thread) = future.program[body].owner {
        future.program.is_alone(thread).then_some(thread)
    } else {
        None
    }
}

struct Field {
    /// The node of its class's `<clinit>`, and the component of its initialization.
    clinit: Option<u32>,
    cycle: Option<u32>,
    current: i32,
    /// The writes that `<clinit>` is sure to make, once each and in order, with its instruction that makes them.
    own_writes: Vec<(u32, i32)>,
    /// What other code writes, sorted.
    other_writes: Vec<i32>,
    /// The first instruction of `<clinit>` that can lead back to the class.
    reentry: u32,
    /// What is written from there on, or by other code, sorted.
    late_writes: Vec<i32>,
}

impl Field {
    fn new<'a>(future: &Future, cell: CellId, accesses: impl Iterator<Item = &'a Access>) -> Self {
        let graph = future.graph;
        let current = future.state.cells[cell.index()];
        let (class, current) = match future.program[cell] {
            Cell::Static(class, _) => (Some(class), current),
            _ => (None, current & word::DROPPED),
        };
        let clinit =
            class.and_then(|class| graph.node(Activity::Body(future.program[class].clinit?)));
        let initialize = class.and_then(|class| graph.node(Activity::Initialize(class)));
        let mut own_writes = Vec::new();
        let mut other_writes = Vec::new();
        for (access, value) in accesses.filter_map(|access| Some((access, access.kind.err()?))) {
            match clinit.and_then(|clinit| place_within(future.graph, clinit, access)) {
                Some(place) => own_writes.push((place, value)),
                None => other_writes.push(value),
            }
        }
        own_writes.sort_unstable();
        let own_writes: Vec<_> = own_writes
            .into_iter()
            .map(|(place, value)| (place[0], value))
            .collect();
        let reentry = if own_writes.is_empty() {
            0
        } else {
            reentry(graph, initialize, clinit)
        };
        let late = own_writes
            .iter()
            .filter(|write| write.0 >= reentry)
            .map(|write| write.1);
        let mut late_writes: Vec<_> = late.chain(other_writes.iter().copied()).collect();
        for values in [&mut other_writes, &mut late_writes] {
            values.sort_unstable();
            values.dedup();
        }
        let cycle = initialize.map(|node| graph.component[node as usize]);
        Self {
            clinit,
            cycle,
            current: current as i32,
            own_writes,
            other_writes,
            reentry,
            late_writes,
        }
    }

    /// A value that the read can see, and the others.
    fn values(&self, future: &Future, read: &Access) -> (i32, &[i32]) {
        let (at, others) = if Some(read.node) == self.clinit {
            (read.at, &self.other_writes)
        } else if Some(future.graph.component[read.node as usize]) == self.cycle {
            (self.reentry, &self.late_writes)
        } else {
            (u32::MAX, &self.other_writes)
        };
        let before = &self.own_writes[..self.own_writes.partition_point(|write| write.0 < at)];
        (before.last().map_or(self.current, |write| write.1), others)
    }
}

/// The instructions that lead from `clinit` to an access, if it is in a block or a method that nothing else runs.
fn place_within(graph: &CallGraph, clinit: u32, access: &Access) -> Option<SmallVec<[u32; 4]>> {
    let mut place = SmallVec::new();
    for (node, at) in std::iter::successors(Some((access.node, access.at)), |&(node, _)| {
        graph.sole_caller[node as usize]
    })
    .take(MAX_WRITE_DEPTH)
    {
        place.insert(0, at);
        if node == clinit || !matches!(graph.nodes[node as usize].activity, Activity::Body(_)) {
            return (node == clinit).then_some(place);
        }
    }
    None
}

fn reentry(graph: &CallGraph, initialize: Option<u32>, clinit: Option<u32>) -> u32 {
    let (Some(initialize), Some(clinit)) = (initialize, clinit) else {
        return 0;
    };
    let leads_back = |to: u32| graph.component[to as usize] == graph.component[initialize as usize];
    if graph
        .edges_of(initialize)
        .iter()
        .any(|edge| edge.to != clinit && leads_back(edge.to))
    {
        return 0;
    }
    graph
        .edges_of(clinit)
        .iter()
        .find(|edge| edge.is_call() && leads_back(edge.to))
        .map_or(u32::MAX, |edge| edge.at)
}
