//! Work that is handed to another thread, and waiting for it. A wait with a time limit that can run out is no wait.

use crate::java::interpreter::limits::MAX_WORKERS;
use smallvec::SmallVec;

use super::Call;
use crate::java::classfile::{INIT, MemberRef, RefKind};
use crate::java::interpreter::heap::Data;
use crate::java::interpreter::value::Value;
use crate::java::interpreter::{Interpreter, Monitor, Returned, What};

#[derive(Clone, Copy)]
pub struct Signal {
    object: Value,
    /// None if the main thread gives it, which then need not wait.
    worker: Option<u32>,
    /// How many of that thread's events come before it.
    events: usize,
}

impl Interpreter<'_> {
    /// `class` is the call's, less `java/`.
    pub(super) fn threads(&mut self, call: &Call, class: &[u8]) -> Option<Returned> {
        if call.name == b"invokeAndWait"
            && matches!(class, b"awt/EventQueue" | b"javax/swing/SwingUtilities")
        {
            return Some(Ok(self.in_parallel(call.at(0), &[])));
        }
        let class = class.strip_prefix(b"util/concurrent/").or_else(|| {
            class
                .strip_prefix(b"lang/")
                .filter(|name| name.starts_with(b"Thread") && !name.starts_with(b"ThreadLocal"))
        })?;
        let first = call.at(0);
        let is_endless = call
            .of_type(b"J")
            .is_none_or(|time| matches!(time, Value::Forever | Value::Int(i32::MAX)))
            && call.of_type(b"/Duration;").is_none();
        let work = [&b"Runnable;"[..], b"Callable;", b"Supplier;"]
            .into_iter()
            .find_map(|ending| call.of_type(ending));
        let is_executor =
            class.ends_with(b"Executor") || class.ends_with(b"Service") || class == b"ForkJoinPool";
        let is_task = class.ends_with(b"Future")
            || class.ends_with(b"Task")
            || matches!(class, b"Thread" | b"CountDownLatch");
        Some(Ok(match (call.name, work) {
            (b"lock" | b"lockInterruptibly" | b"unlock", _)
                if class.starts_with(b"locks/") && class.ends_with(b"Lock") =>
            {
                if call.name == b"unlock" {
                    self.unlock(first)
                } else {
                    self.lock(first)
                }
                Value::Unknown
            }
            (b"readLock", _) if class.ends_with(b"ReadWriteLock") => {
                self.part_of(first, Monitor::Read)
            }
            (b"writeLock", _) if class.ends_with(b"ReadWriteLock") => {
                self.part_of(first, Monitor::Write)
            }
            (b"await" | b"awaitUninterruptibly", _)
                if class.ends_with(b"Condition") && is_endless =>
            {
                self.await_signals(first);
                Value::Unknown
            }
            (b"signal" | b"signalAll", _) if class.ends_with(b"Condition") => {
                self.signal(first);
                Value::Unknown
            }
            (name, _)
                if class.starts_with(b"locks/AbstractQueued")
                    && name.starts_with(b"acquireShared") =>
            {
                self.await_signals(first);
                Value::Unknown
            }
            (b"releaseShared", _) if class.starts_with(b"locks/AbstractQueued") => {
                self.signal(first);
                Value::Unknown
            }
            (b"newCondition", _) => self.allocate(None, Data::None),
            (name, _) if class == b"Semaphore" => {
                match name {
                    INIT if call.at(1) != Value::Int(0) => self.signal(first),
                    b"release" => self.signal(first),
                    b"acquire" | b"acquireUninterruptibly" => self.await_signals(first),
                    _ => {}
                }
                Value::Unknown
            }
            (b"unstarted" | b"newThread", Some(value)) => self.allocate(
                self.path.find(b"java/lang/Thread"),
                Data::Task {
                    value,
                    workers: SmallVec::new(),
                },
            ),
            (INIT, _) if is_task || is_executor => {
                self.set_data(
                    first,
                    Data::Task {
                        value: work.unwrap_or(Value::Unknown),
                        workers: SmallVec::new(),
                    },
                );
                Value::Unknown
            }
            (b"start", None) if class == b"Thread" => {
                let worker = self.hand_over(first, &[]).0;
                self.add_worker(first, worker)
            }
            (b"run" | b"countDown" | b"complete", _) if is_task => {
                if call.name == b"run"
                    && let Some(&Data::Task { value, .. }) = self.data(first)
                {
                    let _ = self.apply(value, &[]);
                }
                self.signal(first);
                Value::Unknown
            }
            // An executor of the program's own may well run the work at once.
            (b"runAsync" | b"supplyAsync", Some(work))
                if let Some(executor) = self.own_executor(call) =>
            {
                let execute = MemberRef {
                    kind: RefKind::InterfaceMethod,
                    class: b"java/util/concurrent/Executor",
                    name: b"execute",
                    descriptor: b"(Ljava/lang/Runnable;)V",
                };
                let task = self.allocate(
                    self.path.find(b"java/util/concurrent/FutureTask"),
                    Data::Task {
                        value: work,
                        workers: SmallVec::new(),
                    },
                );
                return Some(
                    self.dispatch(execute, None, &[executor, task])
                        .map(|_| task),
                );
            }
            (
                b"submit"
                | b"execute"
                | b"schedule"
                | b"runAsync"
                | b"supplyAsync"
                | b"start"
                | b"startVirtualThread",
                Some(work),
            ) => {
                let (worker, value) = self.hand_over(work, &[]);
                self.add_worker(first, if is_executor { worker } else { None });
                self.allocate(
                    None,
                    Data::Task {
                        value,
                        workers: worker.into_iter().collect(),
                    },
                )
            }
            (b"invokeAll" | b"invokeAny", _) if is_executor && call.arguments.len() == 2 => {
                let tasks = self.elements(call.at(1));
                self.in_parallel(tasks, &[]);
                Value::NonNull
            }
            (b"allOf", _) => {
                let futures = self.elements(first);
                self.allocate(
                    None,
                    Data::Task {
                        value: Value::Null,
                        workers: self.workers_of(futures),
                    },
                )
            }
            (b"join" | b"get" | b"take" | b"await" | b"awaitTermination" | b"close", _)
                if (is_task || is_executor) && is_endless =>
            {
                self.await_signals(first);
                match self.data(first) {
                    Some(&Data::Task { value, .. }) if class != b"FutureTask" => value,
                    _ => Value::Unknown,
                }
            }
            // A later stage waits for the earlier ones.
            _ if class == b"CompletableFuture"
                && !call.is_static()
                && call.result().ends_with(b"Future;") =>
            {
                let mut workers = self.workers_of(first);
                if call.name.starts_with(b"then")
                    && call.name.ends_with(b"Async")
                    && self.own_executor(call).is_none()
                {
                    let function = call
                        .parameters()
                        .find(|(parameter, _)| !parameter.ends_with(b"Stage;"));
                    workers.extend(function.and_then(|(_, function)| {
                        self.hand_over(function, &[Value::Unknown; 2]).0
                    }));
                }
                self.allocate(
                    None,
                    Data::Task {
                        value: Value::Unknown,
                        workers,
                    },
                )
            }
            _ if class == b"Executors" && call.result().ends_with(b"ExecutorService;") => self
                .allocate(
                    None,
                    Data::Task {
                        value: Value::Unknown,
                        workers: SmallVec::new(),
                    },
                ),
            _ if is_task || is_executor || class == b"Executors" => call.unknown_result(),
            _ => return None,
        }))
    }

    fn own_executor(&self, call: &Call) -> Option<Value> {
        let executor = call.of_type(b"/Executor;")?;
        let object = self.object(executor)?;
        (matches!(object.data, Data::Lambda(_)) || !self.path.is_in_jdk(object.class?))
            .then_some(executor)
    }

    /// The workers that have to get to their end before a wait for one of `tasks` does.
    fn workers_of(&self, tasks: Value) -> SmallVec<[u32; 2]> {
        let of_task = |task| {
            let signals = self
                .now
                .signals
                .iter()
                .filter(|signal| signal.object == task);
            let mut workers: Option<SmallVec<[u32; 2]>> =
                signals.map(|signal| signal.worker).collect();
            let own = self
                .object(task)
                .filter(|object| object.maker == self.now.id)
                .map(|object| &object.data);
            if let Some((workers, Data::Task { workers: own, .. })) = workers.as_mut().zip(own) {
                workers.extend_from_slice(own);
            }
            workers.unwrap_or_default()
        };
        self.values
            .atoms(tasks)
            .into_iter()
            .flat_map(of_task)
            .collect()
    }

    fn add_worker(&mut self, task: Value, worker: Option<u32>) -> Value {
        if let Some(Data::Task { workers, .. }) =
            self.object_mut(task).map(|object| &mut object.data)
        {
            workers.extend(worker);
        }
        Value::Unknown
    }

    /// Lets a thread that waits for the object go on: opens a latch, completes a future or fills a queue.
    pub(super) fn signal(&mut self, object: Value) {
        let is_new = self
            .now
            .signals
            .iter()
            .all(|signal| (signal.object, signal.worker) != (object, self.now.worker));
        if is_new && matches!(object, Value::Object(_)) && self.now.signals.len() < MAX_WORKERS {
            self.now.signals.push(Signal {
                object,
                worker: self.now.worker,
                events: self.now.log.events.len(),
            });
        }
    }

    pub(super) fn await_signals(&mut self, object: Value) {
        if self.now.worker.is_none() {
            for worker in self.workers_of(object) {
                self.record(What::Join(worker));
            }
        }
    }

    /// Follows a function as another thread would run it. Returns that worker, and the function's result.
    fn hand_over(&mut self, function: Value, arguments: &[Value]) -> (Option<u32>, Value) {
        if self.now.worker.is_some() || self.now.workers.len() >= MAX_WORKERS {
            self.now.is_cut_short |= self.now.worker.is_none();
            return (None, Value::Unknown);
        }
        let worker = self.now.workers.len() as u32;
        self.record(What::Start(worker));
        let outer = (
            std::mem::take(&mut self.now.log),
            std::mem::take(&mut self.now.frames),
            std::mem::take(&mut self.now.held),
        );
        self.now.worker = Some(worker);
        // The other threads may look before or after its writes, so those replace nothing.
        let first_strong_update =
            std::mem::replace(&mut self.now.first_strong_update, self.heap.len() as u32);
        let result = self.apply(function, arguments).unwrap_or(Value::Unknown);
        self.now.first_strong_update = first_strong_update;
        self.now
            .workers
            .push(std::mem::take(&mut self.now.log.events));
        (self.now.log, self.now.frames, self.now.held) = outer;
        self.now.worker = None;
        // Waiting for a signal is waiting for a worker that does only what comes before it.
        for index in 0..self.now.signals.len() {
            let signal = self.now.signals[index];
            let part = self.now.workers.len() as u32;
            let events = &self.now.workers[worker as usize];
            if signal.worker == Some(worker) && signal.events < events.len() {
                self.now.workers.push(events[..signal.events].to_vec());
                self.now.signals[index].worker = Some(part);
                self.record(What::Start(part));
            }
        }
        (Some(worker), result)
    }

    /// Runs a function on another thread, and waits for it.
    pub(super) fn in_parallel(&mut self, function: Value, arguments: &[Value]) -> Value {
        let (worker, result) = self.hand_over(function, arguments);
        if let Some(worker) = worker {
            self.record(What::Join(worker));
        }
        result
    }
}
