//! The control-flow graph of all that can still run from a state.
//!
//! A procedure is an activity, and a point is a frame of it together with what that does next. An
//! edge is a reply that the point can get. Each frame that is on a stack now begins a procedure of
//! its own, so every run from the state follows these edges.

use smallvec::SmallVec;

use crate::model::program::{Cell, CellId, Program, ThreadId};
use crate::model::rules::{
    Access, Activity, Cells, FREE, Frame, HELD, Hold, Op, Query, Reply, Role, State, Thread,
};
use crate::support::id::{Id, IdVec, id_type};

id_type! { ProcedureId, PointId, EdgeId, }

/// The analysis tells only two holders of a lock apart: the thread at hand, and any other.
pub const ME: ThreadId = ThreadId(0);
pub const MINE: u32 = HELD;
pub const THEIRS: u32 = HELD + 1;

pub struct Graph<'a> {
    pub program: &'a Program,
    /// The cells of the state that it starts from.
    pub start: Vec<u32>,
    pub procedures: IdVec<ProcedureId, Procedure>,
    pub points: IdVec<PointId, Point>,
    pub edges: IdVec<EdgeId, Edge>,
    /// The procedure at the bottom of each thread that has not ended.
    pub bottoms: IdVec<ThreadId, Option<ProcedureId>>,
    /// Each point's frame, and the point before it among those of its procedure and frame index.
    frames: IdVec<PointId, (Frame, Option<PointId>)>,
    slots: IdVec<ProcedureId, Slots>,
    /// Each point that can change a cell, with a value that it can leave there.
    pub writes: Vec<Write>,
    /// Where each cell's begin among those, and at last where they end.
    first_writes: Vec<u32>,
}

/// A procedure's first frame index, and the last point at each index from there.
type Slots = (u32, SmallVec<[Option<PointId>; 2]>);

pub struct Procedure {
    pub activity: Activity,
    pub entry: PointId,
    /// Whether it makes output before its entry.
    pub prints_at_once: bool,
    /// One for each result.
    pub exits: SmallVec<[PointId; 2]>,
    pub callers: SmallVec<[PointId; 2]>,
}

pub struct Point {
    pub procedure: ProcedureId,
    pub holds: Option<Hold>,
    pub next: Next,
    /// Its edges form two lists.
    pub last_out: Option<EdgeId>,
    pub last_in: Option<EdgeId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Next {
    Op(Op),
    Private(Op),
    Call(ProcedureId),
    Ask(Query),
    Return(Reply),
    Spin,
}

pub struct Edge {
    pub from: PointId,
    pub to: PointId,
    /// None if it stands for several, which all lead to the same point.
    pub reply: Option<Reply>,
    /// Whether the thread makes output on the way.
    pub prints: bool,
    pub previous_out: Option<EdgeId>,
    pub previous_in: Option<EdgeId>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Write {
    pub cell: CellId,
    pub value: u32,
    pub point: PointId,
}

impl Procedure {
    /// The thread whose stack it is the bottom of.
    pub fn thread(&self) -> Option<ThreadId> {
        match self.activity {
            Activity::Run(thread) => Some(thread),
            _ => None,
        }
    }
}

impl Point {
    pub fn op(&self) -> Option<Op> {
        match self.next {
            Next::Op(op) | Next::Private(op) => Some(op),
            _ => None,
        }
    }

    pub fn callee(&self) -> Option<ProcedureId> {
        match self.next {
            Next::Call(callee) => Some(callee),
            _ => None,
        }
    }
}

/// A value as the analysis sees it.
pub fn abstracted(cell: &Cell, value: u32) -> u32 {
    if value >= HELD && cell.is_lock() {
        THEIRS
    } else {
        value
    }
}

impl<'a> Graph<'a> {
    /// A graph that has no procedure yet.
    pub fn new(program: &'a Program, state: &State) -> Self {
        // Growing these would copy them, and memory that stays untouched costs nothing.
        let room = 4 * program.cells.len() + 2 * program.sites.len();
        Self {
            program,
            start: state.cells.clone(),
            procedures: IdVec::default(),
            points: IdVec::with_capacity(room),
            edges: IdVec::with_capacity(room),
            bottoms: IdVec::filled(None, program.threads.len()),
            frames: IdVec::with_capacity(room),
            slots: IdVec::default(),
            writes: Vec::new(),
            first_writes: Vec::new(),
        }
    }

    /// Adds a procedure that begins at this frame. The caller sets its entry.
    pub fn add_procedure(&mut self, frame: Frame) -> ProcedureId {
        self.slots.push((frame.index, SmallVec::new()));
        self.procedures.push(Procedure {
            activity: frame.activity,
            entry: PointId(0),
            prints_at_once: false,
            exits: SmallVec::new(),
            callers: SmallVec::new(),
        })
    }

    /// Finds a point, or else adds it.
    pub fn point(&mut self, procedure: ProcedureId, mut frame: Frame, next: Next) -> PointId {
        if let Next::Return(_) = next {
            frame.holds = None;
        }
        if let Some(point) = self
            .points_at(procedure, frame)
            .find(|&point| self.points[point].next == next)
        {
            return point;
        }
        let (frame, slot) = self.slot(procedure, frame);
        let slots = &mut self.slots[procedure].1;
        if slot >= slots.len() {
            slots.resize(slot + 1, None);
        }
        slots[slot] = Some(self.frames.push((frame, slots[slot])));
        self.points.push(Point {
            procedure,
            holds: frame.holds,
            next,
            last_out: None,
            last_in: None,
        })
    }

    /// The frame as it is stored, and its slot. Where a frame was when it got its result makes no difference any more.
    fn slot(&self, procedure: ProcedureId, mut frame: Frame) -> (Frame, usize) {
        let first = self.slots[procedure].0;
        if frame.is_leaving() {
            frame.index = first;
        }
        (frame, (frame.index - first) as usize)
    }

    fn points_at(&self, procedure: ProcedureId, frame: Frame) -> impl Iterator<Item = PointId> {
        let (frame, slot) = self.slot(procedure, frame);
        let last = self.slots[procedure].1.get(slot).copied().flatten();
        std::iter::successors(last, |&point| self.frames[point].1)
            .filter(move |&point| self.frames[point].0 == frame)
    }

    pub fn frame(&self, point: PointId) -> &Frame {
        &self.frames[point].0
    }

    /// The points that a thread's frames are at, in this state or a later one, from the bottom.
    /// The list ends early at a frame that has a count in it, or that has entered a monitor again, as the graph follows neither.
    pub fn locate(&self, thread: &Thread) -> Vec<PointId> {
        let mut points = Vec::new();
        let mut procedure = self.bottoms[thread.id];
        for (depth, &frame) in thread.stack.iter().enumerate() {
            let fits =
                |&point: &PointId| match (self.points[point].next, thread.stack.get(depth + 1)) {
                    (Next::Call(callee), Some(above)) => {
                        self.procedures[callee].activity == above.activity
                    }
                    (Next::Op(op), None) => thread.pending == Some(op),
                    _ => false,
                };
            let Some(point) = procedure.and_then(|it| self.points_at(it, frame).find(fits)) else {
                break;
            };
            points.push(point);
            procedure = self.points[point].callee();
        }
        points
    }

    pub fn initial(&self, cell: CellId) -> u32 {
        abstracted(&self.program[cell], self.start.get(cell))
    }

    pub fn edges_from(&self, point: PointId) -> impl Iterator<Item = &Edge> + Clone {
        let first = self.points[point].last_out.map(|id| &self.edges[id]);
        std::iter::successors(first, |edge| edge.previous_out.map(|id| &self.edges[id]))
    }

    pub fn edges_to(&self, point: PointId) -> impl Iterator<Item = &Edge> + Clone {
        let first = self.points[point].last_in.map(|id| &self.edges[id]);
        std::iter::successors(first, |edge| edge.previous_in.map(|id| &self.edges[id]))
    }

    pub fn procedure_of(&self, point: PointId) -> &Procedure {
        &self.procedures[self.points[point].procedure]
    }

    pub fn sole_caller(&self, procedure: ProcedureId) -> Option<PointId> {
        match self.procedures[procedure].callers[..] {
            [site] => Some(site),
            _ => None,
        }
    }

    /// These procedures, and all that can call them.
    pub fn with_callers(
        &self,
        procedures: impl IntoIterator<Item = ProcedureId>,
    ) -> IdVec<ProcedureId, bool> {
        let mut reached = IdVec::filled(false, self.procedures.len());
        let mut stack = Vec::from_iter(procedures);
        while let Some(procedure) = stack.pop() {
            if !reached[procedure] {
                reached[procedure] = true;
                let sites = &self.procedures[procedure].callers;
                stack.extend(sites.iter().map(|&site| self.points[site].procedure));
            }
        }
        reached
    }

    /// The callee's exit that an edge from a call comes after.
    pub fn exit_before(&self, edge: &Edge) -> Option<PointId> {
        let exits = &self.procedures[self.points[edge.from].callee()?].exits;
        exits
            .iter()
            .copied()
            .find(|&exit| Some(self.points[exit].next) == edge.reply.map(Next::Return))
    }

    /// Must follow any addition to `writes`.
    pub fn index_writes(&mut self) {
        self.writes.sort_unstable();
        self.writes.dedup();
        self.first_writes.clear();
        for (place, write) in (0..).zip(&self.writes) {
            self.first_writes.resize(write.cell.index() + 1, place);
        }
        self.first_writes
            .resize(self.program.cells.len() + 1, self.writes.len() as u32);
    }

    /// The points that can write a cell, grouped by value.
    pub fn writes_to(&self, cell: CellId) -> &[Write] {
        let [from, to] = [0, 1].map(|next| self.first_writes[cell.index() + next] as usize);
        &self.writes[from..to]
    }

    pub fn writes_of(&self, cell: CellId, value: u32) -> &[Write] {
        let writes = self.writes_to(cell);
        let from = writes.partition_point(|write| write.value < value);
        let length = writes[from..].partition_point(|write| write.value == value);
        &writes[from..from + length]
    }

    /// Every value that the cell can have.
    pub fn values(&self, cell: CellId) -> impl Iterator<Item = u32> {
        let initial = self.initial(cell);
        // Very many points can write one value, so each run of them is skipped by bisection.
        let mut rest = self.writes_to(cell);
        let written = std::iter::from_fn(move || {
            let value = rest.first()?.value;
            rest = &rest[rest.partition_point(|write| write.value == value)..];
            Some(value)
        });
        std::iter::once(initial).chain(written.filter(move |&value| value != initial))
    }

    /// What an operation can do when it finds `old`: each new value, with its reply.
    pub fn outcomes(&self, op: Op, old: u32) -> impl Iterator<Item = (u32, Reply)> + use<'_> {
        let conditions = op.possible_conditions(self.program, &self.start);
        conditions
            .iter()
            .filter_map(move |&condition| op.transition(self.program, ME, old, condition))
    }

    /// Whether the cell can hold `value` from before this edge until after it, with no write in between.
    pub fn preserves(&self, edge: &Edge, cell: CellId, value: u32) -> bool {
        let Some(op) = self.points[edge.from].op().filter(|op| op.cell == cell) else {
            return true;
        };
        match op.footprint(self.program).access {
            Access::None => true,
            Access::Write => false,
            // The edge of a lock that is taken also stands for re-entrance.
            _ if self.program[cell].is_lock() => true,
            _ => self
                .outcomes(op, value)
                .any(|(new, reply)| new == value && edge.reply.is_none_or(|it| it == reply)),
        }
    }

    /// Whether the edge is that of a thread which asks for a class that it is initializing itself.
    pub fn is_recursive_request(&self, edge: &Edge) -> bool {
        edge.reply == Some(Ok(MINE))
            && self.points[edge.from]
                .op()
                .is_some_and(|op| op.footprint(self.program).role == Role::Claim)
    }

    /// Whether an operation can wait only while its cell has not been written.
    pub fn waits_only_at_first(&self, op: Op) -> bool {
        let footprint = op.footprint(self.program);
        let passes = |write: &Write| op.transition(self.program, ME, write.value, true).is_some();
        footprint.also_reads.is_none()
            && footprint.role == Role::AwaitSignal
            && self.initial(op.cell) == FREE
            && self.writes_to(op.cell).iter().all(passes)
    }
}
