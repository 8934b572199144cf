//! The atomic operations on shared state. A schedule counts these.

use super::{constraints, unloading};
use crate::java::Throwable;
use crate::model::program::{BindingId, CellId, ConstraintId, LoaderId, Program, ThreadId};
use crate::support::id::Id;

/// The values of cells. Every cell starts as `FREE`.
pub mod word {
    /// An unheld lock, an uninitialized class, an unresolved entry, an unstarted thread.
    pub const FREE: u32 = 0;
    /// A recorded name, a linked or initialized class, a resolved entry, an ended thread.
    pub const DONE: u32 = 1;
    /// A class whose initialization failed. An entry that failed adds its error's index.
    pub const FAILED: u32 = 2;
    /// A thread that has been started.
    pub const RUNNING: u32 = 2;
    /// A lock or an initialization holds this plus its thread's index.
    pub const HELD: u32 = 3;
    /// A placeholder keeps its supertype's index in this many low bits, and its count above them.
    pub const PLACEHOLDER_BITS: u32 = 12;
    /// A root keeps this flag, and above it how many steps are using the loader.
    pub const DROPPED: u32 = 1;
}

use word::{DONE, DROPPED, FAILED, FREE, HELD, PLACEHOLDER_BITS, RUNNING};

/// Who holds a lock or an initialization.
pub fn holder(value: u32) -> Option<ThreadId> {
    value.checked_sub(HELD).map(ThreadId)
}

/// The cell's value before the operation, unless the action says otherwise.
pub type Reply = Result<u32, Throwable>;

pub trait Cells {
    fn get(&self, cell: CellId) -> u32;
    fn set(&mut self, cell: CellId, value: u32);
}

impl Cells for Vec<u32> {
    fn get(&self, cell: CellId) -> u32 {
        self[cell.index()]
    }

    fn set(&mut self, cell: CellId, value: u32) {
        self[cell.index()] = value;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Op {
    pub cell: CellId,
    pub action: Action,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Read,
    Write(u32),
    /// Takes a monitor or claims an initialization, if it is free. Waits while another thread has it.
    Acquire,
    /// Gives it up, leaving this value.
    Release(u32),
    /// Adds a class to its definer's dictionary.
    Publish(BindingId),
    /// Records an initiating loader.
    Record(BindingId),
    Constrain(ConstraintId),
    JoinPlaceholder(u32),
    LeavePlaceholder,
    /// Stores how an entry's resolution ended, and replies with the outcome that binds.
    StoreEntry(u32),
    Start,
    AwaitStart,
    Join(ThreadId),
    Pin,
    Unpin,
    Drop,
    /// Replies with what keeps the loader.
    Collect(LoaderId),
}

impl Op {
    pub fn is_enabled(self, program: &Program, thread: ThreadId, cells: &impl Cells) -> bool {
        let value = cells.get(self.cell);
        match self.action {
            Action::Acquire => holder(value).is_none_or(|holder| holder == thread),
            Action::AwaitStart => value != FREE,
            Action::Join(other) => !is_alive(program, other, value),
            _ => true,
        }
    }

    /// Carries the operation out, or changes nothing and returns `None` if the thread must wait.
    pub fn apply(
        self,
        program: &Program,
        thread: ThreadId,
        cells: &mut impl Cells,
    ) -> Option<Reply> {
        if !self.is_enabled(program, thread, cells) {
            return None;
        }
        let old = cells.get(self.cell);
        let new = match self.action {
            Action::Acquire if old == FREE => HELD + thread.0,
            Action::Read | Action::Acquire | Action::AwaitStart | Action::Join(_) => old,
            Action::Write(value) | Action::Release(value) => value,
            Action::Publish(_) if old != FREE => return Some(Err(Throwable::LinkageError)),
            Action::Publish(binding) | Action::Record(binding) => {
                if !constraints::allow(program, cells, [binding; 2], Some(binding)) {
                    return Some(Err(Throwable::LinkageError));
                }
                DONE
            }
            Action::Constrain(constraint) => {
                if !constraints::allow(program, cells, program[constraint].sides, None) {
                    return Some(Err(Throwable::LinkageError));
                }
                DONE
            }
            Action::JoinPlaceholder(supertype) => {
                ((old >> PLACEHOLDER_BITS) + 1) << PLACEHOLDER_BITS | supertype
            }
            Action::LeavePlaceholder if old >> PLACEHOLDER_BITS == 1 => FREE,
            Action::LeavePlaceholder => old - (1 << PLACEHOLDER_BITS),
            Action::StoreEntry(outcome) => {
                // The first outcome binds every thread, except that JDK 8 lets a later success win.
                let replaces =
                    old == FREE || (program.jdk == 8 && old >= FAILED && outcome == DONE);
                let binding = if replaces { outcome } else { old };
                cells.set(self.cell, binding);
                return Some(Ok(binding));
            }
            Action::Start if old != FREE => {
                return Some(Err(Throwable::IllegalThreadStateException));
            }
            Action::Start => RUNNING,
            Action::Pin if old & DROPPED != 0 => return Some(Err(Throwable::NullPointerException)),
            Action::Pin => old + 2,
            Action::Unpin => old - 2,
            Action::Drop => old | DROPPED,
            Action::Collect(loader) => return Some(Ok(unloading::keeper(program, cells, loader))),
        };
        cells.set(self.cell, new);
        Some(Ok(old))
    }
}

pub(super) fn is_alive(program: &Program, thread: ThreadId, status: u32) -> bool {
    status == RUNNING || (status == FREE && !program[thread].needs_start)
}
