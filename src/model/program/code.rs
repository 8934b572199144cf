//! The instructions that a scenario's steps become.

use super::{
    BindingId, BodyId, CellId, ClassId, ConstraintId, LoaderId, Name, SiteId, ThreadId, Throwable,
};

use crate::java::interpreter::Trace;

/// Straight-line code. A `lock` or `try` nests a body of its own.
#[derive(Debug)]
pub struct Body {
    pub owner: Owner,
    /// Held from its first instruction to its last.
    pub monitor: Option<CellId>,
    /// Whether it is a part of its owner's code, rather than the whole.
    pub nested: bool,
    pub code: Vec<(Instr, SiteId)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Owner {
    /// The first of the threads that run it.
    Thread(ThreadId),
    Clinit(ClassId),
    Method(ClassId, Name),
    Verifier(ClassId),
}

impl Owner {
    pub fn class(&self) -> Option<ClassId> {
        match *self {
            Self::Thread(_) => None,
            Self::Clinit(class) | Self::Method(class, _) | Self::Verifier(class) => Some(class),
        }
    }
}

#[derive(Clone, Debug)]
pub enum Instr {
    /// Resolves a constant-pool entry. A thread's own entries have no cell, as nobody shares them.
    Entry(BindingId, Option<CellId>),
    /// Resolves a name as `Class.forName` does.
    ForName(BindingId),
    /// Resolves a name as the verifier does: a missing class is an error, but nothing is remembered.
    Require(BindingId),
    LoadClass(BindingId),
    Constrain(ConstraintId),
    Link(ClassId),
    Initialize(ClassId, Trigger),
    Get(CellId, Reading),
    Put(CellId, i32),
    Print(Box<[Piece]>),
    /// Runs a method or a synchronized block.
    Call(BodyId),
    Try(BodyId),
    Start(ThreadId),
    Join(ThreadId),
    Throw(Throwable),
    Spin,
    /// Takes simulated microseconds.
    Work(u32),
    /// Runs a body with a loader that the program may have dropped.
    Using(LoaderId, BodyId),
    Drop(LoaderId),
    /// Sets or clears a reference.
    Keep(CellId, bool),
    Collect(LoaderId),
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

/// What becomes of a static's value.
#[derive(Clone, Copy, Debug)]
pub enum Reading {
    /// It fills the next argument of a `Print`.
    Argument,
    Assert {
        equal: bool,
        value: i32,
    },
}

impl Reading {
    pub fn accepts(self, read: i32) -> bool {
        match self {
            Self::Argument => true,
            Self::Assert { equal, value } => (read == value) == equal,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Piece {
    Text(String),
    Argument,
}

/// The step that an instruction comes from.
#[derive(Debug)]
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
