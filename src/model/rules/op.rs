//! The atomic operations on shared state. A schedule counts these.

use super::word::{Cells, DONE, FAILED, FREE, HELD, RUNNING, holder};
use super::{constraints, unloading};
use crate::java::Throwable;
use crate::model::program::{BindingId, CellId, ConstraintId, LoaderId, Program, Test, ThreadId};

/// The cell's value before the operation, unless the action says otherwise.
pub type Reply = Result<u32, Throwable>;

/// What an operation found in its cell, and its reply.
pub type Applied = (u32, Reply);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Op {
    pub cell: CellId,
    pub action: Action,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Read,
    Write(u32),
    /// Reads a cell, and throws unless it passes.
    Assert(Test),
    /// Reads a static, and replies 1 if it passes and 0 if not.
    Compare(Test),
    /// Takes a monitor, if it is free. Waits while another thread has it.
    Enter,
    Exit,
    /// Waits while another thread has a lock, and does not take it.
    AwaitRelease,
    /// Claims a class's initialization, if that has not begun. Waits while another thread has it.
    Claim,
    /// Ends an initialization, leaving this value.
    Finish(u32),
    /// Counts a reader, once no writer has the lock or is in line for it.
    EnterRead,
    ExitRead,
    /// Waits until there is no reader.
    AwaitReaders,
    /// Replies with the number of notifications so far.
    CountNotifications,
    /// Waits until there have been more than these.
    AwaitNotification(u32),
    Notify,
    AwaitLatch,
    OpenLatch,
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
    End,
    Join(ThreadId),
    Pin,
    Unpin,
    /// Sets a root or a reference.
    Refer(u32),
    /// Replies with what keeps the loader.
    Collect(LoaderId),
}

impl Op {
    pub fn new(cell: CellId, action: Action) -> Self {
        Self { cell, action }
    }

    /// The cell's new value and the reply, or None if the thread must wait.
    ///
    /// `condition` is all that it needs to know of other cells. Counts are kept out of this, so
    /// that a cell has few values, and the analysis can try them all.
    pub fn transition(
        self,
        program: &Program,
        thread: ThreadId,
        old: u32,
        condition: bool,
    ) -> Option<(u32, Reply)> {
        let becomes = |new| Some((new, Ok(old)));
        let throws = |thrown| Some((old, Err(thrown)));
        let passes = |is_open: bool| is_open.then_some((old, Ok(old)));
        match self.action {
            Action::Read => becomes(old),
            Action::Write(value) | Action::Finish(value) | Action::Refer(value) => {
                Some((value, Ok(FREE)))
            }
            Action::Assert(test) if test.accepts(old as i32) => Some((old, Ok(FREE))),
            Action::Assert(_) => throws(Throwable::AssertionError),
            Action::Compare(test) => Some((old, Ok(test.accepts(old as i32).into()))),
            Action::Enter | Action::Claim if old == FREE => becomes(HELD + thread.0),
            Action::Enter | Action::Claim => {
                passes(holder(old).is_none_or(|holder| holder == thread))
            }
            Action::Exit => Some((FREE, Ok(FREE))),
            Action::EnterRead | Action::AwaitRelease => passes(old == FREE),
            Action::AwaitReaders | Action::AwaitNotification(_) if !condition => None,
            Action::AwaitReaders
            | Action::AwaitNotification(_)
            | Action::ExitRead
            | Action::CountNotifications
            | Action::Notify
            | Action::Unpin
            | Action::Collect(_) => Some((old, Ok(FREE))),
            Action::AwaitLatch => passes(old == DONE),
            Action::OpenLatch | Action::End => Some((DONE, Ok(FREE))),
            Action::Publish(_) if old != FREE => throws(Throwable::LinkageError),
            Action::Publish(_) | Action::Record(_) | Action::Constrain(_) if condition => {
                becomes(DONE)
            }
            Action::Publish(_) | Action::Record(_) | Action::Constrain(_) => {
                throws(Throwable::LinkageError)
            }
            Action::JoinPlaceholder(supertype) => becomes(supertype + 1),
            Action::LeavePlaceholder => Some((if condition { FREE } else { old }, Ok(FREE))),
            Action::StoreEntry(outcome) => {
                let overrules =
                    program.profile.later_success_wins && old >= FAILED && outcome == DONE;
                let binding = if old == FREE || overrules {
                    outcome
                } else {
                    old
                };
                Some((binding, Ok(binding)))
            }
            Action::Start if old == FREE => becomes(RUNNING),
            Action::Start => throws(Throwable::IllegalThreadStateException),
            Action::AwaitStart => passes(old == RUNNING),
            Action::Join(other) => passes(!is_alive(program, other, old)),
            Action::Pin if old == FREE => becomes(old),
            Action::Pin => throws(Throwable::NullPointerException),
        }
    }

    fn condition(self, program: &Program, cells: &impl Cells) -> bool {
        match self.action {
            Action::Publish(binding) | Action::Record(binding) => {
                constraints::allow_record(program, cells, binding)
            }
            Action::Constrain(constraint) => constraints::allow_tie(program, cells, constraint),
            Action::LeavePlaceholder => cells.get(self.cell.counter()) == 1,
            Action::AwaitReaders => cells.get(self.cell) == 0,
            Action::AwaitNotification(seen) => cells.get(self.cell) != seen,
            _ => true,
        }
    }

    /// The count that it changes, and by how much.
    fn count(self) -> Option<(CellId, i32)> {
        match self.action {
            Action::JoinPlaceholder(_) | Action::Pin | Action::EnterRead => {
                Some((self.cell.counter(), 1))
            }
            Action::LeavePlaceholder | Action::Unpin => Some((self.cell.counter(), -1)),
            Action::Notify => Some((self.cell, 1)),
            Action::ExitRead => Some((self.cell, -1)),
            _ => None,
        }
    }

    /// The cells whose values it can change.
    pub fn written(self) -> impl Iterator<Item = CellId> {
        std::iter::once(self.cell).chain(self.count().map(|(counter, _)| counter))
    }

    pub fn is_enabled(self, program: &Program, thread: ThreadId, cells: &impl Cells) -> bool {
        let condition = self.condition(program, cells);
        self.transition(program, thread, cells.get(self.cell), condition)
            .is_some()
    }

    /// Carries the operation out. If the thread must wait, nothing changes.
    pub fn apply(
        self,
        program: &Program,
        thread: ThreadId,
        cells: &mut impl Cells,
    ) -> Option<Applied> {
        let old = cells.get(self.cell);
        let (new, reply) = self.transition(program, thread, old, self.condition(program, cells))?;
        cells.set(self.cell, new);
        if let Some((counter, change)) = self.count()
            && reply.is_ok()
        {
            cells.set(counter, cells.get(counter).wrapping_add_signed(change));
        }
        // No rule branches on these two replies. It only passes them on.
        match self.action {
            Action::CountNotifications => Some((old, Ok(old))),
            Action::Collect(loader) => {
                let keeper = unloading::keeper(program, cells, loader);
                Some((keeper, Ok(keeper)))
            }
            _ => Some((old, reply)),
        }
    }
}

pub(super) fn is_alive(program: &Program, thread: ThreadId, status: u32) -> bool {
    status == RUNNING || (status == FREE && !program[thread].needs_start)
}
