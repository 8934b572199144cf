//! What a loader's actor and a thread's task do with one message. Nothing here waits or sends.
//!
//! A message is the thread itself, so it is in one place at a time. Its task runs its Java code. A
//! loader's actor applies its operations to that loader's cells and, while the thread is loading,
//! runs it on and addresses it to the next loader: that message is the delegation. An actor never
//! blocks. A thread that must wait stays with the actor that keeps the cell.

use std::collections::{BTreeMap, VecDeque};

use crate::model::program::{CellId, LoaderId, Program, ThreadId};
use crate::model::rules::{Activity, Applied, Cells, Event, FREE, Observer, Thread};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Message {
    /// A thread with an operation on one of that loader's cells.
    ToLoader(LoaderId, Thread),
    /// A thread that has the result of an operation to take, or else is ready for its next.
    ToTask(Thread, Option<Applied>),
}

impl Message {
    pub fn thread(&self) -> ThreadId {
        let (Self::ToLoader(_, thread) | Self::ToTask(thread, _)) = self;
        thread.id
    }

    /// Addresses a thread to the keeper of its next operation's cell. Gives it back if it has ended, or spins.
    pub fn onward(program: &Program, thread: Thread) -> Result<Self, Thread> {
        match thread.pending {
            Some(op) => Ok(Self::ToLoader(program.home(op.cell), thread)),
            None => Err(thread),
        }
    }
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Actor {
    pub cells: Store,
    waiters: BTreeMap<CellId, VecDeque<Thread>>,
}

/// The cells that one actor keeps, where they are not free.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Store(pub BTreeMap<CellId, u32>);

impl Cells for Store {
    fn get(&self, cell: CellId) -> u32 {
        self.0.get(&cell).copied().unwrap_or(FREE)
    }

    fn set(&mut self, cell: CellId, value: u32) {
        if value == FREE {
            self.0.remove(&cell);
        } else {
            self.0.insert(cell, value);
        }
    }
}

impl Actor {
    /// Returns a message for each operation that it has carried out, in order: the thread's own, and those
    /// of the threads that this wakes. Returns none if the thread must wait.
    pub fn handle(
        &mut self,
        program: &Program,
        thread: Thread,
        observer: &mut impl Observer,
    ) -> Vec<Message> {
        let op = thread.pending.expect("a thread is sent with an operation");
        let Some(applied) = op.apply(program, thread.id, &mut self.cells) else {
            observer.observe(&thread, Event::Waits(op.cell));
            self.waiters.entry(op.cell).or_default().push_back(thread);
            return Vec::new();
        };
        let mut messages = vec![pass_on(program, thread, applied, observer)];
        // A lock goes to its first waiter alone. The end of an initialization serves them all.
        while let Some(queue) = self.waiters.get_mut(&op.cell)
            && let Some(waiter) = queue.front()
            && let Some(applied) = waiter
                .pending
                .and_then(|op| op.apply(program, waiter.id, &mut self.cells))
        {
            messages.extend(
                queue
                    .pop_front()
                    .map(|waiter| pass_on(program, waiter, applied, observer)),
            );
        }
        messages
    }

    pub fn waiters(&self) -> impl Iterator<Item = &Thread> {
        self.waiters.values().flatten()
    }
}

fn pass_on(
    program: &Program,
    mut thread: Thread,
    applied: Applied,
    observer: &mut impl Observer,
) -> Message {
    if !is_loading(&thread) {
        return Message::ToTask(thread, Some(applied));
    }
    thread.resume(program, applied, observer);
    if !is_loading(&thread) {
        return Message::ToTask(thread, None);
    }
    Message::onward(program, thread).unwrap_or_else(|spinning| Message::ToTask(spinning, None))
}

fn is_loading(thread: &Thread) -> bool {
    use Activity::{CheckDomain, Define, LoadClass, LoadInstance, Resolve, ResolveSuper};
    thread.stack.last().is_some_and(|frame| {
        matches!(
            frame.activity,
            CheckDomain(_)
                | Resolve(_)
                | LoadInstance(_)
                | LoadClass(_)
                | Define(_)
                | ResolveSuper(..)
        )
    })
}
