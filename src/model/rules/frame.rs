//! Frames, and what a rule can make of one.

use super::op::{Action, Op, Reply};
use super::word::FREE;
use crate::java::Throwable;
use crate::model::program::{
    BindingId, BodyId, CellId, ClassId, LoaderId, Program, Request, ThreadId,
};

/// A procedure of the JVM or of the scenario, with its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Activity {
    /// The bottom of every stack: waits to be started, runs the thread's steps, and ends.
    Run(ThreadId),
    Body(BodyId),
    /// The `wait` at this index of a body.
    Wait(BodyId, u32),
    Entry(CellId),
    /// Resolves a name for a protection domain. The cell says which name, and for which.
    CheckDomain(CellId),
    Resolve(BindingId),
    /// The end of `Resolve`, for a loader that runs steps of its own.
    LoadInstance(BindingId),
    LoadClass(BindingId),
    Define(ClassId),
    /// Resolves the class's n-th direct supertype.
    ResolveSuper(ClassId, u32),
    Link(ClassId),
    /// The part of linking that holds the class's lock.
    Verify(ClassId),
    Initialize(ClassId),
}

impl From<Request> for Activity {
    fn from(request: Request) -> Self {
        match request.domain_check {
            Some(cell) => Self::CheckDomain(cell),
            None => Self::Resolve(request.binding),
        }
    }
}

/// What a frame is waiting for: the reply that it gets next is the answer to this.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    Begin,
    Lookup,
    /// Whether the thread holds the lock already, further down its stack.
    Reentry,
    Lock,
    Recheck,
    Placeholder,
    Supertype,
    SupertypeState,
    LastCheck,
    Delegate,
    Publish,
    /// An instruction is about to begin, has its result, has run its last part, or is done with.
    Execute,
    Code,
    Cleanup,
    Advance,
    /// The parts of a wait on a monitor.
    Enlist,
    Unlock,
    Wake,
    Relock,
    /// It has its result. Then it gives up what it holds, and then it returns.
    Leaving,
    Leave,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    pub activity: Activity,
    pub stage: Stage,
    /// The instruction or supertype that it is at.
    pub index: u32,
    /// What it took. What the thread held already is not its to release.
    pub holds: Option<Hold>,
    /// A reply that it needs later, such as its own result while it leaves.
    pub saved: Reply,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Hold {
    pub cell: CellId,
    pub kind: HoldKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HoldKind {
    Monitor,
    Claim,
    /// The two sides of a read-write lock. Their cell is its count of readers.
    Read,
    Write,
    Placeholder,
    /// Nothing that other threads see.
    Note,
}

impl Hold {
    /// Whether no other thread can hold the cell meanwhile.
    pub fn is_exclusive(self) -> bool {
        matches!(
            self.kind,
            HoldKind::Monitor | HoldKind::Claim | HoldKind::Write
        )
    }
}

impl Frame {
    pub fn new(activity: Activity) -> Self {
        Self {
            activity,
            stage: Stage::Begin,
            index: 0,
            holds: None,
            saved: Ok(FREE),
        }
    }

    /// The instructions that it runs, if it is code of the scenario.
    pub fn body(&self, program: &Program) -> Option<BodyId> {
        match self.activity {
            Activity::Body(body) => Some(body),
            Activity::LoadClass(binding) => Some(program[binding].load_class),
            _ => None,
        }
    }

    /// Whether it has its result.
    pub fn is_leaving(&self) -> bool {
        matches!(self.stage, Stage::Leaving | Stage::Leave)
    }

    /// Does `step`, and takes its reply at `stage`.
    pub(super) fn then(&mut self, step: Step, stage: Stage) -> Result<Step, Throwable> {
        self.stage = stage;
        Ok(step)
    }

    pub(super) fn op(
        &mut self,
        cell: CellId,
        action: Action,
        stage: Stage,
    ) -> Result<Step, Throwable> {
        self.then(Step::Op(Op::new(cell, action)), stage)
    }

    pub(super) fn call(&mut self, activity: Activity, stage: Stage) -> Result<Step, Throwable> {
        self.then(Step::Call(activity), stage)
    }

    /// Goes on at once.
    pub(super) fn skip_to(&mut self, stage: Stage) -> Result<Step, Throwable> {
        self.then(Step::Effect(Effect::None), stage)
    }

    /// Enters a monitor, if there is one. [`Self::entered`] takes the reply.
    pub(super) fn enter(&mut self, monitor: Option<CellId>) -> Result<Step, Throwable> {
        match monitor {
            Some(cell) => self.op(cell, Action::Enter, Stage::Lock),
            None => self.skip_to(Stage::Lock),
        }
    }

    pub(super) fn entered(&mut self, monitor: Option<CellId>, old: u32) {
        if let Some(cell) = monitor
            && old == FREE
        {
            self.holds = Some(Hold {
                cell,
                kind: HoldKind::Monitor,
            });
        }
    }
}

/// What a frame does next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Op(Op),
    /// An operation on the thread's own copy of a cell, which needs no turn in a schedule.
    Private(Op),
    Call(Activity),
    Ask(Query),
    Effect(Effect),
    Return(Reply),
    Spin,
}

/// A question about the thread itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Query {
    /// Replies 1 if a frame further down holds the cell, and 0 if not.
    Holds(CellId),
    /// Replies with the index of its context loader.
    Context,
}

/// What no rule and no other thread can see.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    None,
    /// The instruction that the frame is at begins.
    Instruction,
    Worked(u32),
    /// The frame has its result.
    Leaving,
    // The rest make the thread's output.
    Argument(i32),
    Print,
    Caught(Throwable),
    Collected(LoaderId, u32),
}

impl Effect {
    pub fn is_output(self) -> bool {
        matches!(
            self,
            Self::Argument(_) | Self::Print | Self::Caught(_) | Self::Collected(..)
        )
    }
}

/// What a rule says when its frame is done. A throwable that it returns ends the frame too.
pub(super) const RETURN: Result<Step, Throwable> = Ok(Step::Return(Ok(FREE)));
