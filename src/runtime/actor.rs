//! An actor per loader and a task per thread, on any executor.
//!
//! A message is the thread itself, so it is in one place at a time. Its task runs its Java code. A
//! loader's actor applies its operations to that loader's cells and, while the thread is loading,
//! runs it on and sends it to the next loader: that message is the delegation. An actor never
//! blocks. A thread that must wait stays with the actor that keeps the cell.

use crate::model::program::Id;
use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::mailbox::Mailbox;
use super::sync::Mutex;
use crate::model::program::{CellId, LoaderId, Program, ThreadId};
use crate::model::rules::{Activity, Cells, Event, Observer, Reply, State, Thread};
use crate::model::schedule::Schedule;

pub struct Jvm {
    program: Arc<Program>,
    loaders: Vec<Mailbox<Thread>>,
    /// A thread comes back to its task with a reply to take, or ready for its next operation.
    tasks: Vec<Mailbox<(Thread, Option<Reply>)>>,
    recording: Mutex<Recording>,
}

struct Recording {
    /// Threads that are not waiting, spinning or ended. At zero nothing can ever move again.
    moving: usize,
    schedule: Schedule,
}

/// What an actor or a task has when the run ends.
#[derive(Default)]
pub struct Remains {
    cells: Store,
    threads: Vec<Thread>,
}

/// The cells that one actor keeps.
#[derive(Default)]
struct Store(FxHashMap<CellId, u32>);

impl Cells for Store {
    fn get(&self, cell: CellId) -> u32 {
        self.0.get(&cell).copied().unwrap_or(0)
    }

    fn set(&mut self, cell: CellId, value: u32) {
        self.0.insert(cell, value);
    }
}

impl Jvm {
    pub fn new(program: Arc<Program>) -> Self {
        Self {
            loaders: program.loaders.iter().map(|_| Mailbox::new()).collect(),
            tasks: program.threads.iter().map(|_| Mailbox::new()).collect(),
            recording: Mutex::new(Recording {
                moving: program.threads.len(),
                schedule: Schedule::new(&program),
            }),
            program,
        }
    }

    /// A thread's task. It awaits `pause` before each operation that it sends.
    pub async fn thread<F: Future<Output = ()>>(
        &self,
        id: ThreadId,
        mut observer: impl Observer,
        mut pause: impl FnMut() -> F,
    ) -> Remains {
        let mut thread = Thread::new(&self.program, id, &mut observer);
        while thread.pending.is_some() {
            pause().await;
            self.send_to_loader(thread);
            let Some((returned, reply)) = self.tasks[id.index()].receive().await else {
                return Remains::default();
            };
            thread = returned;
            if let Some(reply) = reply {
                thread.resume(&self.program, reply, &mut observer);
            }
        }
        self.stop_one();
        Remains {
            threads: vec![thread],
            ..Remains::default()
        }
    }

    /// A loader's actor.
    pub async fn loader(&self, id: LoaderId, mut observer: impl Observer) -> Remains {
        let mut cells = Store::default();
        let mut waiters: FxHashMap<CellId, VecDeque<Thread>> = FxHashMap::default();
        while let Some(thread) = self.loaders[id.index()].receive().await {
            let op = thread.pending.expect("a thread is sent with an operation");
            let Some(reply) = op.apply(&self.program, thread.id, &mut cells) else {
                observer.observe(&thread, Event::Waits(op.cell));
                waiters.entry(op.cell).or_default().push_back(thread);
                self.stop_one();
                continue;
            };
            let mut served = vec![(thread, reply)];
            // A lock goes to its first waiter alone. The end of an initialization serves them all.
            while let Some(queue) = waiters.get_mut(&op.cell)
                && let Some(waiter) = queue.front()
                && let Some(reply) = waiter
                    .pending
                    .and_then(|op| op.apply(&self.program, waiter.id, &mut cells))
            {
                served.extend(queue.pop_front().map(|waiter| (waiter, reply)));
            }
            self.record(&served);
            for (thread, reply) in served {
                self.pass_on(thread, reply, &mut observer);
            }
        }
        Remains {
            cells,
            threads: waiters.into_values().flatten().collect(),
        }
    }

    /// Counts the woken threads before any of `served` can stop, so that the count never dips to zero.
    fn record(&self, served: &[(Thread, Reply)]) {
        let mut recording = self
            .recording
            .lock()
            .expect("no holder of the recording panics");
        recording.moving += served.len() - 1;
        for (thread, _) in served.iter() {
            recording.schedule.push(thread.id);
        }
    }

    fn pass_on(&self, mut thread: Thread, reply: Reply, observer: &mut impl Observer) {
        let task = &self.tasks[thread.id.index()];
        if !is_loading(&thread) {
            return task.send((thread, Some(reply)));
        }
        thread.resume(&self.program, reply, observer);
        if is_loading(&thread) {
            self.send_to_loader(thread)
        } else {
            task.send((thread, None))
        }
    }

    fn send_to_loader(&self, thread: Thread) {
        let op = thread.pending.expect("a thread is sent with an operation");
        self.loaders[self.program.home(op.cell).index()].send(thread);
    }

    fn stop_one(&self) {
        let mut recording = self
            .recording
            .lock()
            .expect("no holder of the recording panics");
        recording.moving -= 1;
        let is_last = recording.moving == 0;
        drop(recording);
        if is_last {
            self.loaders.iter().for_each(Mailbox::close);
            self.tasks.iter().for_each(Mailbox::close);
        }
    }

    /// Puts together what every actor and task returned.
    pub fn gather(&self, remains: impl IntoIterator<Item = Remains>) -> (State, Schedule) {
        let mut state = State {
            cells: vec![0; self.program.cells.len()],
            threads: Vec::new(),
        };
        for Remains { cells, threads } in remains {
            for (cell, value) in cells.0 {
                state.cells[cell.index()] = value;
            }
            state.threads.extend(threads);
        }
        state.threads.sort_by_key(|thread| thread.id);
        (
            state,
            self.recording
                .lock()
                .expect("no holder of the recording panics")
                .schedule
                .clone(),
        )
    }
}

fn is_loading(thread: &Thread) -> bool {
    use Activity::{Define, LoadClass, Resolve, ResolveSuper};
    thread.stack.last().is_some_and(|frame| {
        matches!(
            frame.activity,
            Resolve(_) | LoadClass(_) | Define(_) | ResolveSuper(..)
        )
    })
}
