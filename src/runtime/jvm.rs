//! An actor per loader and a task per thread, on any executor. They share mailboxes and two counters, and no lock.

use std::sync::Arc;

use super::actor::{Actor, Message};
use super::mailbox::Mailbox;
use super::sync::{AtomicUsize, Ordering};
use crate::model::program::{Id, LoaderId, Program, ThreadId};
use crate::model::rules::{Applied, Observer, State, Thread};
use crate::model::schedule::Schedule;

pub struct Jvm {
    program: Arc<Program>,
    loaders: Vec<Mailbox<Thread>>,
    tasks: Vec<Mailbox<(Thread, Option<Applied>)>>,
    /// Threads that are not waiting, spinning or ended. At zero nothing can ever move again.
    moving: AtomicUsize,
    /// Numbers the operations. An actor takes a number before it sends the thread on, so the numbers
    /// keep the order of each thread and of each cell.
    clock: AtomicUsize,
}

/// What an actor or a task has when the run ends.
#[derive(Default)]
pub struct Remains {
    actor: Actor,
    thread: Option<Thread>,
    operations: Vec<(usize, ThreadId)>,
}

impl Jvm {
    pub fn new(program: Arc<Program>) -> Self {
        Self {
            loaders: program.loaders.iter().map(|_| Mailbox::new()).collect(),
            tasks: program.threads.iter().map(|_| Mailbox::new()).collect(),
            moving: AtomicUsize::new(program.threads.len()),
            clock: AtomicUsize::new(0),
            program,
        }
    }

    /// A thread's task. It awaits `pause` before each operation that it sends.
    pub async fn thread<F: Future<Output = ()>>(
        &self,
        mut thread: Thread,
        mut observer: impl Observer,
        mut pause: impl FnMut() -> F,
    ) -> Remains {
        let mailbox = &self.tasks[thread.id.index()];
        loop {
            match Message::onward(&self.program, thread) {
                Ok(message) => {
                    pause().await;
                    self.send(message);
                }
                Err(ended) => {
                    self.stop_one();
                    return Remains {
                        thread: Some(ended),
                        ..Remains::default()
                    };
                }
            }
            let Some((returned, applied)) = mailbox.receive().await else {
                return Remains::default();
            };
            thread = returned;
            if let Some(applied) = applied {
                thread.resume(&self.program, applied, &mut observer);
            }
        }
    }

    /// A loader's actor.
    pub async fn loader(
        &self,
        id: LoaderId,
        mut actor: Actor,
        mut observer: impl Observer,
    ) -> Remains {
        let mut operations = Vec::new();
        while let Some(thread) = self.loaders[id.index()].receive().await {
            let messages = actor.handle(&self.program, thread, &mut observer);
            match messages.len() {
                0 => {
                    self.stop_one();
                    continue;
                }
                1 => {}
                // The woken threads count before any of them can stop, so that the count never dips to zero.
                served => {
                    self.moving.fetch_add(served - 1, Ordering::SeqCst);
                }
            }
            let first = self.clock.fetch_add(messages.len(), Ordering::SeqCst);
            for (time, message) in (first..).zip(messages) {
                operations.push((time, message.thread()));
                self.send(message);
            }
        }
        Remains {
            actor,
            thread: None,
            operations,
        }
    }

    fn send(&self, message: Message) {
        match message {
            Message::ToLoader(loader, thread) => self.loaders[loader.index()].send(thread),
            Message::ToTask(thread, applied) => {
                self.tasks[thread.id.index()].send((thread, applied))
            }
        }
    }

    fn stop_one(&self) {
        if self.moving.fetch_sub(1, Ordering::SeqCst) == 1 {
            self.loaders.iter().for_each(Mailbox::close);
            self.tasks.iter().for_each(Mailbox::close);
        }
    }

    /// Puts together what every actor and task returned.
    pub fn gather(&self, all: impl IntoIterator<Item = Remains>) -> (State, Schedule) {
        let mut state = State {
            cells: vec![0; self.program.cells.len()],
            threads: Vec::new(),
        };
        let mut operations = Vec::new();
        for remains in all {
            for (cell, &value) in &remains.actor.cells.0 {
                state.cells[cell.index()] = value;
            }
            state
                .threads
                .extend(remains.actor.waiters().cloned().chain(remains.thread));
            operations.extend(remains.operations);
        }
        state.threads.sort_by_key(|thread| thread.id);
        operations.sort_unstable();
        let mut schedule = Schedule::new(&self.program);
        for (_, thread) in operations {
            schedule.push(thread);
        }
        (state, schedule)
    }
}
