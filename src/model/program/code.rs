//! The instructions that a scenario's steps become.

use super::{
    BindingId, BodyId, CellId, ClassId, ConstraintId, LoaderId, Name, SiteId, ThreadId, Throwable,
};

use crate::java::interpreter::Trace;

/// Straight-line code. A `lock` or `try` nests a body of its own.
#[derive(Clone, Debug)]
pub struct Body {
    pub owner: Owner,
    /// Held from its first instruction to its last.
    pub lock: Option<Lock>,
    /// Whether it is a part of its owner's code, rather than the whole.
    pub nested: bool,
    pub code: Vec<(Instr, SiteId)>,
}

/// A write lock is two of these, one inside the other: the monitor of its writers, and then `Write`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lock {
    Monitor(CellId),
    /// Each has the cell of the lock's writers, whose counter counts its readers.
    Read(CellId),
    Write(CellId),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Owner {
    /// The first of the threads that run it.
    Thread(ThreadId),
    Clinit(ClassId),
    Method(ClassId, Name),
    Verifier(ClassId),
    /// A loader's `loadClass`, as it runs for one name.
    LoadClass(BindingId),
}

impl Owner {
    pub fn is_load_class(&self) -> bool {
        matches!(self, Self::LoadClass(_))
    }

    /// The name and the loader, if this is a `loadClass`.
    pub fn binding(&self) -> Option<BindingId> {
        match *self {
            Self::LoadClass(binding) => Some(binding),
            _ => None,
        }
    }

    pub fn class(&self) -> Option<ClassId> {
        match *self {
            Self::Thread(_) | Self::LoadClass(_) => None,
            Self::Clinit(class) | Self::Method(class, _) | Self::Verifier(class) => Some(class),
        }
    }
}

/// The VM's need for a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Request {
    pub binding: BindingId,
    /// The [`Cell::Validated`](super::Cell) of the code's protection domain, if the VM checks that.
    pub domain_check: Option<CellId>,
}

#[derive(Clone, Debug)]
pub enum Instr {
    /// Resolves the constant-pool entry of a class that the step names.
    Entry(CellId),
    /// The same for a class that it needs without naming it, as `print` needs `System`.
    ImplicitEntry(CellId),
    /// Asks for a class that cannot be loaded, as real code does that tests for an optional one, and goes on.
    ImplicitMiss(BindingId),
    /// Resolves a name as `Class.forName` does.
    ForName(Request),
    /// Resolves a name as the verifier does: a missing class is an error, but nothing is remembered.
    Require(Request),
    LoadClass(BindingId),
    Constrain(ConstraintId),
    Link(ClassId),
    Initialize(ClassId, Trigger),
    /// Reads a static, for the next argument of a `Print`.
    Get(CellId),
    Assert(CellId, Test),
    Put(CellId, i32),
    Print(Box<[Piece]>),
    /// Runs a method or a block.
    Call(BodyId),
    Try(BodyId),
    /// Runs the first body, and then the second, however the first ends.
    Finally(BodyId, BodyId),
    /// Runs the body for the thread's context loader.
    ForContext(Box<[(LoaderId, BodyId)]>),
    Start(ThreadId),
    Join(ThreadId),
    Wait(Condition),
    /// Wakes the waiters of the monitor whose [`Cell::Notifications`](super::Cell) this is.
    Notify(CellId),
    Await(CellId),
    Signal(CellId),
    Throw(Throwable),
    Spin,
    /// Takes simulated microseconds.
    Work(u32),
    /// Runs a body with a loader that the program may have dropped.
    Using(LoaderId, BodyId),
    Drop(LoaderId),
    /// Makes a reference hold an instance.
    Keep(CellId),
    Forget(CellId),
    Collect(LoaderId),

    // The rest are for `loadClass`. Each ends it if it gets the class, and otherwise goes on.
    FindLoaded(BindingId),
    Ask(BindingId),
    Define(ClassId, Definition),
    /// The class has been got earlier.
    Return,
}

impl Instr {
    /// The methods and blocks that it can run.
    pub fn blocks(&self) -> impl Iterator<Item = BodyId> {
        let (fixed, chosen): ([Option<BodyId>; 2], &[_]) = match self {
            &Self::Call(body) | &Self::Try(body) | &Self::Using(_, body) => {
                ([Some(body), None], &[])
            }
            &Self::Finally(body, cleanup) => ([Some(body), Some(cleanup)], &[]),
            Self::ForContext(blocks) => ([None, None], blocks),
            _ => ([None, None], &[]),
        };
        fixed
            .into_iter()
            .flatten()
            .chain(chosen.iter().map(|&(_, body)| body))
    }
}

/// How a loader goes about `defineClass`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Definition {
    /// After a `LinkageError` it looks whether another thread has defined the class.
    pub retries: bool,
    /// It goes on with the next instruction, and returns the class later.
    pub goes_on: bool,
}

/// What a `wait` waits for, and on which monitor.
#[derive(Clone, Copy, Debug)]
pub struct Condition {
    pub monitor: CellId,
    pub notifications: CellId,
    pub field: CellId,
    pub test: Test,
}

/// A comparison of a static with a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    Equal(i32),
    Unequal(i32),
}

impl Test {
    pub fn accepts(self, read: i32) -> bool {
        match self {
            Self::Equal(value) => read == value,
            Self::Unequal(value) => read != value,
        }
    }
}

impl std::fmt::Display for Test {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Equal(value) => write!(f, "== {value}"),
            Self::Unequal(value) => write!(f, "!= {value}"),
        }
    }
}

/// The kind of active use that initializes a class.
#[derive(Clone, Debug, PartialEq)]
pub enum Trigger {
    New,
    Field(Name),
    Method,
    Handle,
    Reflection,
}

#[derive(Clone, Debug)]
pub enum Piece {
    Text(String),
    Argument,
}

/// The step that an instruction comes from.
#[derive(Clone, Debug)]
pub struct Site {
    pub text: String,
    /// Whether a trace shows the step by its effect, such as a write, and so need not name it.
    pub shows_itself: bool,
    pub place: Position,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Position {
    /// A range of bytes in the scenario file.
    Scenario(std::ops::Range<usize>),
    /// Real code: its innermost frame in words, and its whole stack in the interpreter that saw it.
    Java { frame: String, trace: Trace },
}

impl Position {
    /// A place in real code for which there is no stack.
    pub fn in_java(frame: String) -> Self {
        Self::Java {
            frame,
            trace: Trace::default(),
        }
    }
}
