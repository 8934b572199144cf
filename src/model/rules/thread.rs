//! A thread: a stack of frames, and the loop that runs them from one operation to the next.

use std::sync::Arc;

use serde::Serialize;

use super::frame::{Activity, Effect, Frame, Query, Step};
use super::op::{Action, Applied, Op, Reply};
use super::procedure::step;
use super::unloading::describe_keeper;
use super::word::{Cells, FREE};
use crate::java::Throwable;
use crate::model::program::{CellId, Instr, Piece, Program, ThreadId};

/// How a thread stands once nothing can move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It ran all its steps.
    Done,
    /// A throwable ended it.
    Failed,
    /// It waits for a lock, a class, a signal or a thread.
    Blocked,
    /// It is in an endless loop.
    Spinning,
    /// Nothing started it.
    Unstarted,
}

impl std::fmt::Display for Status {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Line(pub Arc<str>);

/// What a thread does, for reports and tests. Reported with the thread as it is at that moment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// An operation has been carried out. It has the value that it found in its cell, or what it throws.
    Did(Op, Reply),
    /// A failed assertion has read this value.
    Refuted(Op, u32),
    /// The live runtime has put it in the queue of this cell.
    Waits(CellId),
    Began(Activity),
    /// It has its result, and is about to release what it holds.
    Leaving(Activity),
    Ended(Activity, Result<(), Throwable>),
    /// About to run the instruction at the top of the stack.
    Instruction,
    Printed(Line),
    Worked(u32),
    Spun,
}

pub trait Observer {
    fn observe(&mut self, thread: &Thread, event: Event);
}

impl Observer for () {
    fn observe(&mut self, _: &Thread, _: Event) {}
}

impl<F: FnMut(&Thread, Event)> Observer for F {
    fn observe(&mut self, thread: &Thread, event: Event) {
        self(thread, event);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Thread {
    pub id: ThreadId,
    pub stack: Vec<Frame>,
    /// None once it has ended, or spins.
    pub pending: Option<Op>,
    pub output: Vec<Line>,
    pub error: Option<Throwable>,
    /// The values read so far for prints that are under way, each with the depth of its frame.
    pub arguments: Vec<(usize, i32)>,
    /// Its own copies of cells, where they are not free.
    pub private: Vec<(CellId, u32)>,
}

impl Cells for Vec<(CellId, u32)> {
    fn get(&self, cell: CellId) -> u32 {
        self.iter()
            .find(|entry| entry.0 == cell)
            .map_or(FREE, |entry| entry.1)
    }

    fn set(&mut self, cell: CellId, value: u32) {
        self.retain(|entry| entry.0 != cell);
        if value != FREE {
            self.push((cell, value));
        }
    }
}

impl Thread {
    /// The thread at its first operation.
    pub fn new(program: &Program, id: ThreadId, observer: &mut impl Observer) -> Self {
        let mut thread = Self {
            id,
            stack: Vec::new(),
            pending: None,
            output: Vec::new(),
            error: None,
            arguments: Vec::new(),
            private: Vec::new(),
        };
        thread.push(Activity::Run(id), observer);
        thread.advance(program, Ok(FREE), observer);
        thread
    }

    /// Takes what [`Op::apply`] returned for the pending operation, and runs on to the next one.
    pub fn resume(
        &mut self,
        program: &Program,
        (old, reply): Applied,
        observer: &mut impl Observer,
    ) {
        let op = self
            .pending
            .take()
            .expect("only a thread with a pending operation gets a reply");
        if let (Action::Assert(_), Err(_)) = (op.action, reply) {
            observer.observe(self, Event::Refuted(op, old));
        }
        observer.observe(self, Event::Did(op, reply.map(|_| old)));
        self.advance(program, reply, observer);
    }

    /// How the thread stands, given that it cannot move.
    pub fn status(&self) -> Status {
        match self.pending {
            Some(op) if op.action == Action::AwaitStart => Status::Unstarted,
            Some(_) => Status::Blocked,
            None if !self.stack.is_empty() => Status::Spinning,
            None if self.error.is_some() => Status::Failed,
            None => Status::Done,
        }
    }

    pub fn top(&self) -> &Frame {
        self.stack
            .last()
            .expect("a thread that has not ended has a frame")
    }

    /// The cells that its frames hold, the outermost first.
    pub fn held(&self) -> impl DoubleEndedIterator<Item = CellId> {
        self.stack
            .iter()
            .filter_map(|frame| Some(frame.holds?.cell))
    }

    fn push(&mut self, activity: Activity, observer: &mut impl Observer) {
        self.stack.push(Frame::new(activity));
        observer.observe(self, Event::Began(activity));
    }

    fn advance(&mut self, program: &Program, mut reply: Reply, observer: &mut impl Observer) {
        while let Some(frame) = self.stack.last_mut() {
            let next = step(program, frame, reply);
            reply = Ok(FREE);
            match next {
                Step::Op(op) => {
                    self.pending = Some(op);
                    return;
                }
                Step::Spin => return observer.observe(self, Event::Spun),
                Step::Private(op) => {
                    let applied = op.apply(program, self.id, &mut self.private);
                    reply = applied.expect("a private operation never waits").1;
                }
                Step::Call(activity) => self.push(activity, observer),
                Step::Ask(query) => reply = Ok(self.answer(program, query)),
                Step::Effect(effect) => self.perform(program, effect, observer),
                Step::Return(result) => {
                    observer.observe(self, Event::Ended(self.top().activity, result.map(drop)));
                    self.take_arguments();
                    self.stack.pop();
                    reply = result;
                }
            }
        }
        self.error = reply.err();
    }

    fn answer(&self, program: &Program, query: Query) -> u32 {
        match query {
            Query::Holds(cell) => {
                let mut below = self
                    .stack
                    .iter()
                    .rev()
                    .skip(1)
                    .filter_map(|frame| frame.holds);
                below.any(|hold| hold.cell == cell).into()
            }
            Query::Context => program[self.id].context.0,
        }
    }

    /// Takes those of the top frame.
    fn take_arguments(&mut self) -> std::vec::Drain<'_, (usize, i32)> {
        let start = self
            .arguments
            .partition_point(|&(depth, _)| depth < self.stack.len());
        self.arguments.drain(start..)
    }

    fn perform(&mut self, program: &Program, effect: Effect, observer: &mut impl Observer) {
        let line = match effect {
            Effect::None => return,
            Effect::Instruction => return observer.observe(self, Event::Instruction),
            Effect::Worked(cost) => return observer.observe(self, Event::Worked(cost)),
            Effect::Leaving => return observer.observe(self, Event::Leaving(self.top().activity)),
            Effect::Argument(value) => return self.arguments.push((self.stack.len(), value)),
            Effect::Print => self.fill_in(program),
            Effect::Caught(thrown) => format!("caught {thrown}"),
            Effect::Collected(loader, keeper) => describe_keeper(program, loader, keeper),
        };
        let line = Line(line.into());
        self.output.push(line.clone());
        observer.observe(self, Event::Printed(line));
    }

    fn fill_in(&mut self, program: &Program) -> String {
        let frame = self.top();
        let instr = frame
            .body(program)
            .map(|body| &program[body].code[frame.index as usize].0);
        let Some(Instr::Print(pieces)) = instr else {
            unreachable!("only a print prints")
        };
        let mut arguments = self.take_arguments();
        let mut line = String::new();
        for piece in pieces {
            match piece {
                Piece::Text(text) => line += text,
                Piece::Argument => {
                    line += &arguments
                        .next()
                        .expect("each argument was read")
                        .1
                        .to_string()
                }
            }
        }
        line
    }
}
