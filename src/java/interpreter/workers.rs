//! Work that is handed to another thread, and the ways of waiting for it.
//!
//! A *worker* is followed to its end where it is started. It leaves a *signal* wherever it opens a latch, completes
//! a future or writes to shared state. To wait for a signal is to join a worker that does only what comes before it.

use smallvec::SmallVec;

use super::heap::Data;
use super::limits::{MAX_POLLS, MAX_WORKER_DEPTH, MAX_WORKERS};
use super::value::Value;
use super::{Interpreter, Trace, What, loops};
use crate::java::classpath::{ClassRef, Declared};

/// A piece of state that threads can share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// A monitor's notification, or the state of an object that has a model.
    Object(u32),
    Field(u32, ClassRef, u16),
    Static(ClassRef, u16),
    /// What `LockSupport.unpark` gives.
    Permit,
}

impl Location {
    pub fn of(object: Value) -> Option<Self> {
        match object {
            Value::Object(id) => Some(Self::Object(id)),
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Signal {
    /// None if the main thread gives it.
    worker: Option<u32>,
    /// How many of that thread's events come before it.
    events: usize,
    /// The worker that has only those events, once something has waited for it.
    prefix: Option<u32>,
}

/// A read of what a worker has written.
pub struct Poll {
    location: Location,
    trace: Trace,
}

impl Interpreter<'_> {
    /// Follows a function as another thread would run it, on a thread of `pool` if that is bounded.
    /// Returns that worker, and the function's result.
    pub(super) fn hand_over(
        &mut self,
        function: Value,
        arguments: &[Value],
        pool: Value,
    ) -> (Option<u32>, Value) {
        if self.now.worker_depth >= MAX_WORKER_DEPTH {
            return (None, Value::Unknown);
        } else if self.now.workers.len() >= MAX_WORKERS {
            self.now.is_cut_short = true;
            return (None, Value::Unknown);
        }
        let worker = self.now.workers.len() as u32;
        self.now.workers.push(Vec::new());
        self.record(What::Start(worker));
        self.now.first_private = self.heap.len() as u32;

        let log = std::mem::take(&mut self.now.log);
        let frames = std::mem::take(&mut self.now.frames);
        let held = std::mem::take(&mut self.now.held);
        let polls = std::mem::take(&mut self.now.polls);
        let starter = self.now.worker.replace(worker);
        // The other threads may look before or after its writes, so those replace nothing.
        let first_strong_update =
            std::mem::replace(&mut self.now.first_strong_update, self.heap.len() as u32);
        self.now.worker_depth += 1;
        self.lock(pool);
        let result = self.apply(function, arguments).unwrap_or(Value::Unknown);
        self.now.worker_depth -= 1;

        self.now.workers[worker as usize] = std::mem::replace(&mut self.now.log, log).events;
        self.now.frames = frames;
        self.now.held = held;
        self.now.polls = polls;
        self.now.worker = starter;
        self.now.first_strong_update = first_strong_update;
        (Some(worker), result)
    }

    /// Runs a function on another thread, and waits for it.
    pub(super) fn in_parallel(&mut self, function: Value, arguments: &[Value]) -> Value {
        let (worker, result) = self.hand_over(function, arguments, Value::Null);
        if let Some(worker) = worker {
            self.record(What::Join(worker));
        }
        result
    }

    /// Lets a thread that waits for the location go on.
    pub(super) fn signal(&mut self, location: Option<Location>) {
        let Some(location) = location else { return };
        let worker = self.now.worker;
        let signals = self.now.signals.entry(location).or_default();
        if signals.iter().all(|signal| signal.worker != worker) {
            signals.push(Signal {
                worker,
                events: self.now.log.events.len(),
                prefix: None,
            });
        }
    }

    /// A worker's write to what another thread can see is a signal. The main thread's is how that state begins.
    pub(super) fn note_write(&mut self, location: Location) {
        let is_private = match location {
            Location::Object(id) | Location::Field(id, ..) => id >= self.now.first_private,
            _ => false,
        };
        if self.now.worker.is_some() && !is_private {
            self.signal(Some(location));
        }
    }

    #[inline]
    pub(super) fn note_read(&mut self, location: Location) {
        if !self.now.workers.is_empty() && self.is_awaitable(location) {
            let trace = self.trace();
            self.now.polls.retain(|poll| poll.location != location);
            if self.now.polls.len() == MAX_POLLS {
                self.now.polls.remove(0);
            }
            self.now.polls.push(Poll { location, trace });
        }
    }

    fn is_awaitable(&self, location: Location) -> bool {
        let mut signals = self.now.signals.get(&location).into_iter().flatten();
        signals.any(|signal| signal.worker != self.now.worker)
            || !self.workers_behind(location).is_empty()
    }

    /// The workers that a thread, a future or an executor of this activation stands for.
    fn workers_behind(&self, location: Location) -> &[u32] {
        let Location::Object(id) = location else {
            return &[];
        };
        match self.object(Value::Object(id)) {
            Some(object)
                if object.maker == self.now.id
                    && let Data::Task { workers, .. } = &object.data =>
            {
                workers
            }
            _ => &[],
        }
    }

    /// The workers that have to get to their end before a wait for the location does.
    pub(super) fn signallers(&mut self, location: Location) -> SmallVec<[u32; 2]> {
        let mut signals = self.now.signals.remove(&location).unwrap_or_default();
        let mut workers = SmallVec::new();
        // Whoever has given the signal itself need not wait.
        if signals
            .iter()
            .all(|signal| signal.worker.is_some() && signal.worker != self.now.worker)
        {
            workers.extend(signals.iter_mut().filter_map(|signal| self.up_to(signal)));
            workers.extend_from_slice(self.workers_behind(location));
        }
        self.now.signals.insert(location, signals);
        workers.retain(|&mut worker| Some(worker) != self.now.worker);
        workers
    }

    /// The worker that ends at the signal.
    fn up_to(&mut self, signal: &mut Signal) -> Option<u32> {
        let worker = signal.worker?;
        let events = &self.now.workers[worker as usize];
        if signal.events >= events.len() {
            return Some(worker);
        }
        if signal.prefix.is_none() {
            // The whole worker starts its own threads.
            let prefix = events[..signal.events]
                .iter()
                .filter(|event| !matches!(event.what, What::Start(_)));
            self.now.workers.push(prefix.copied().collect());
            let prefix = self.now.workers.len() as u32 - 1;
            self.record(What::Start(prefix));
            signal.prefix = Some(prefix);
        }
        signal.prefix
    }

    /// Returns whether there was a worker to wait for.
    fn await_location(&mut self, location: Location) -> bool {
        let workers = self.signallers(location);
        for &worker in &workers {
            self.record(What::Join(worker));
        }
        !workers.is_empty()
    }

    /// Waits for a thread, a future, a latch or a queue.
    pub(super) fn await_signals(&mut self, objects: Value) {
        for location in self
            .values
            .atoms(objects)
            .into_iter()
            .filter_map(Location::of)
        {
            self.await_location(location);
        }
    }

    /// Blocks until it is woken. A worker wakes only those that it knows to be waiting, and none was when it was
    /// followed. So with no signal to wait for, the thread waits for the state that it has just tested.
    pub(super) fn block_on(&mut self, location: Option<Location>) {
        let is_signalled =
            location.is_some_and(|location| self.now.signals.contains_key(&location));
        if let Some(location) = location.filter(|_| is_signalled) {
            self.await_location(location);
        } else if let Some(poll) = self.now.polls.pop() {
            self.await_location(poll.location);
        }
    }

    /// At the jump back of a loop. One that only tests what a worker writes waits for that worker.
    pub(super) fn await_polled(&mut self, method: Declared, head: u32, end: u32) {
        let Some(pause) = loops::polling(method, head, end) else {
            return;
        };
        let depth = self.now.frames.len();
        let is_tested = |poll: &&Poll| {
            let frames = self.stacks.frames(poll.trace);
            let here = frames.iter().rev().nth(depth - 1);
            here.is_some_and(|it| {
                std::ptr::eq(it.method.member, method.member)
                    && (head..=end).contains(&it.pc)
                    && loops::is_tested(method, it.pc)
            })
        };
        let tested: Vec<_> = self
            .now
            .polls
            .iter()
            .filter(is_tested)
            .map(|poll| poll.location)
            .collect();
        let held = self.now.held;
        if pause == loops::Pause::ReleasesLock {
            self.release_innermost();
        }
        for location in tested {
            self.await_location(location);
        }
        self.now.held = held;
    }
}
