//! A thread: a stack of activities, and the loop that runs them from one operation to the next.

use std::sync::Arc;

use super::op::{Action, Op, Reply, word};
use super::outcome::Status;
use super::{executing, initializing, loading};
use crate::java::Throwable;
use crate::model::program::{BindingId, BodyId, CellId, ClassId, Program, ThreadId};

/// A procedure of the JVM, or of the scenario.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Activity {
    /// The bottom of every stack: waits to be started, runs the thread's steps, and ends.
    Run,
    Body(BodyId),
    Entry(BindingId, Option<CellId>),
    Resolve(BindingId),
    LoadClass(BindingId),
    Define(ClassId),
    /// Resolves the class's n-th direct supertype.
    ResolveSuper(ClassId, u32),
    Link(ClassId),
    /// The part of linking that holds the class's lock.
    Verify(ClassId),
    Initialize(ClassId),
}

/// What an activity is waiting for: the reply that it gets next is the answer to this.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    Begin,
    Lookup,
    Lock,
    Recheck,
    Placeholder,
    Supertype,
    SupertypeState,
    LastCheck,
    Delegate,
    Code,
    Publish,
    /// Giving up what it holds, before it returns.
    Leave,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    pub activity: Activity,
    pub stage: Stage,
    /// The instruction or supertype that it is at.
    pub index: u32,
    /// The monitor or initialization that it took. One that the thread held already is not its to release.
    pub holds: Option<CellId>,
    /// What it will throw once it has left.
    pub thrown: Option<Throwable>,
    /// How many arguments had been read when it began.
    pub(super) arguments: u32,
}

/// What an activity does next.
pub(super) enum Next {
    Do(Op, Stage),
    Call(Activity, Stage),
    /// Go to a stage at once, as when there is no lock to take.
    Skip(Stage),
    Return(Result<(), Throwable>),
    /// One last operation, and then return.
    Leave(Op, Result<(), Throwable>),
    Spin,
}

impl Next {
    pub const DONE: Self = Self::Return(Ok(()));

    pub fn op(cell: CellId, action: Action, then: Stage) -> Self {
        Self::Do(Op { cell, action }, then)
    }

    pub fn lock(cell: Option<CellId>) -> Self {
        cell.map_or(Self::Skip(Stage::Lock), |cell| {
            Self::op(cell, Action::Acquire, Stage::Lock)
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Line(pub Arc<str>);

/// What a thread does, for reports and tests. Reported with the thread as it is at that moment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    Did(Op, Reply),
    /// The live runtime has put it in the queue of this cell.
    Waits(CellId),
    Began(Activity),
    /// It has its result, and is about to release what it holds.
    Leaving(Activity),
    Ended(Activity, Result<(), Throwable>),
    /// About to run the instruction at the top of the stack.
    Instruction,
    Printed(Line),
    /// An instruction threw, of its own accord.
    Threw(Throwable),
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

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Thread {
    pub id: ThreadId,
    pub stack: Vec<Frame>,
    /// None once it has ended, or spins.
    pub pending: Option<Op>,
    pub output: Vec<Line>,
    pub error: Option<Throwable>,
    /// The values read so far for prints that are under way.
    pub arguments: Vec<i32>,
    /// The entries of the thread's own code whose resolution failed.
    pub failed_entries: Vec<(BindingId, Throwable)>,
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
            failed_entries: Vec::new(),
        };
        thread.push(Activity::Run, observer);
        thread.advance(program, Ok(0), observer);
        thread
    }

    /// Takes the reply to the pending operation, and runs on to the next one.
    pub fn resume(&mut self, program: &Program, reply: Reply, observer: &mut impl Observer) {
        let op = self
            .pending
            .take()
            .expect("only a thread with a pending operation gets a reply");
        observer.observe(self, Event::Did(op, reply));
        if op.action == Action::Acquire && reply == Ok(word::FREE) {
            self.top_mut().holds = Some(op.cell);
        }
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

    pub(super) fn top_mut(&mut self) -> &mut Frame {
        self.stack
            .last_mut()
            .expect("a thread that has not ended has a frame")
    }

    fn push(&mut self, activity: Activity, observer: &mut impl Observer) {
        let arguments = self.arguments.len() as u32;
        self.stack.push(Frame {
            activity,
            stage: Stage::Begin,
            index: 0,
            holds: None,
            thrown: None,
            arguments,
        });
        observer.observe(self, Event::Began(activity));
    }

    fn advance(&mut self, program: &Program, mut input: Reply, observer: &mut impl Observer) {
        while let Some(&frame) = self.stack.last() {
            let next = match frame.stage {
                Stage::Leave => Next::Return(frame.thrown.map_or(Ok(()), Err)),
                _ => self
                    .decide(program, input, observer)
                    .unwrap_or_else(|thrown| Next::Return(Err(thrown))),
            };
            input = Ok(0);
            if frame.stage != Stage::Leave && matches!(next, Next::Return(_) | Next::Leave(..)) {
                observer.observe(self, Event::Leaving(frame.activity));
            }
            let top = self.top_mut();
            let (op, result) = match next {
                Next::Do(op, stage) => {
                    top.stage = stage;
                    self.pending = Some(op);
                    return;
                }
                Next::Call(activity, stage) => {
                    top.stage = stage;
                    self.push(activity, observer);
                    continue;
                }
                Next::Skip(stage) => {
                    top.stage = stage;
                    continue;
                }
                Next::Spin => return observer.observe(self, Event::Spun),
                Next::Leave(op, result) => (op, result),
                Next::Return(result) => match top.holds.filter(|_| top.stage != Stage::Leave) {
                    Some(cell) => (
                        Op {
                            cell,
                            action: Action::Release(word::FREE),
                        },
                        result,
                    ),
                    None => {
                        observer.observe(self, Event::Ended(frame.activity, result));
                        self.stack.pop();
                        self.arguments.truncate(frame.arguments as usize);
                        input = result.map(|()| 0);
                        continue;
                    }
                },
            };
            top.stage = Stage::Leave;
            top.thrown = result.err();
            self.pending = Some(op);
            return;
        }
        self.error = input.err();
    }

    fn decide(
        &mut self,
        program: &Program,
        input: Reply,
        observer: &mut impl Observer,
    ) -> Result<Next, Throwable> {
        let id = self.id;
        let frame = self.top_mut();
        match frame.activity {
            Activity::Run => executing::run(program, id, frame, input),
            Activity::Body(body) => executing::body(program, self, body, input, observer),
            Activity::Entry(binding, cell) => loading::entry(self, binding, cell, input),
            Activity::Resolve(binding) => loading::resolve(program, frame, binding, input),
            Activity::LoadClass(binding) => loading::load_class(program, frame, binding, input),
            Activity::Define(class) => loading::define(program, frame, class, input),
            Activity::ResolveSuper(class, index) => {
                Ok(loading::resolve_super(program, self, class, index, input))
            }
            Activity::Link(class) => initializing::link(program, frame, class, input),
            Activity::Verify(class) => initializing::verify(program, frame, class, input),
            Activity::Initialize(class) => initializing::initialize(program, frame, class, input),
        }
    }
}
