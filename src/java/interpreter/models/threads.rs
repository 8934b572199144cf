//! Threads, executors, futures and latches. A wait with a time limit that can run out is no wait.

use smallvec::SmallVec;

use super::Call;
use crate::java::classfile::{INIT, MemberRef, RefKind};
use crate::java::interpreter::heap::Data;
use crate::java::interpreter::value::Value;
use crate::java::interpreter::{Interpreter, Location, Returned, What};

impl Interpreter<'_> {
    /// `class` is the call's, less `java/`.
    pub(super) fn threads(&mut self, call: &Call, class: &[u8]) -> Option<Returned> {
        match (class, call.name) {
            (b"awt/EventQueue" | b"javax/swing/SwingUtilities", b"invokeAndWait") => {
                return Some(Ok(self.in_parallel(call.at(0), &[])));
            }
            (b"util/Timer", b"schedule" | b"scheduleAtFixedRate") => {
                return Some(Ok(self.hand_over(call.at(1), &[], Value::Null).1));
            }
            _ => {}
        }
        let is_thread =
            |name: &&[u8]| name.starts_with(b"Thread") && !name.starts_with(b"ThreadLocal");
        let class = class
            .strip_prefix(b"util/concurrent/")
            .or_else(|| class.strip_prefix(b"lang/").filter(is_thread))?;
        let first = call.at(0);
        let work = [
            &b"Runnable;"[..],
            b"Callable;",
            b"Supplier;",
            b"ForkJoinTask;",
        ]
        .into_iter()
        .find_map(|ending| call.of_type(ending));
        let is_executor =
            class.ends_with(b"Executor") || class.ends_with(b"Service") || class == b"ForkJoinPool";
        let is_barrier = matches!(class, b"CyclicBarrier" | b"Phaser" | b"Exchanger");
        let is_task = class.ends_with(b"Future")
            || class.ends_with(b"Task")
            || is_barrier
            || matches!(class, b"Thread" | b"CountDownLatch");
        Some(Ok(match (call.name, work) {
            (b"unstarted" | b"newThread", Some(work)) => {
                self.allocate(self.path.find(b"java/lang/Thread"), Data::task(work))
            }
            (INIT, _) if is_task || is_executor => {
                let bound = if class.ends_with(b"PoolExecutor") {
                    self.pool_size(call)
                } else {
                    Value::Unknown
                };
                self.set_data(first, Data::task(work.unwrap_or(bound)));
                Value::Unknown
            }
            (name, _) if class == b"Executors" && call.result().ends_with(b"ExecutorService;") => {
                let bound = match name {
                    b"newFixedThreadPool" | b"newScheduledThreadPool" => first,
                    _ if name.starts_with(b"newSingleThread") => Value::Int(1),
                    _ => Value::Unknown,
                };
                self.allocate(None, Data::task(bound))
            }
            (b"start", None) | (b"fork", _) if is_task => {
                let worker = self.hand_over(first, &[], Value::Null).0;
                self.add_worker(first, worker);
                first
            }
            (
                b"run"
                | b"countDown"
                | b"complete"
                | b"completeExceptionally"
                | b"arrive"
                | b"arriveAndDeregister",
                _,
            ) if is_task => {
                if call.name == b"run"
                    && let Some(&Data::Task { value, .. }) = self.data(first)
                {
                    // A task keeps what its work throws.
                    let _ = self.apply(value, &[]);
                }
                self.signal(Location::of(first));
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
                    Data::task(work),
                );
                return Some(
                    self.dispatch(execute, None, &[executor, task])
                        .map(|_| task),
                );
            }
            (b"runAsync" | b"supplyAsync", Some(work)) => self.submit(
                call.of_type(b"/Executor;").unwrap_or(Value::Null),
                work,
                &[],
            ),
            (b"submit" | b"execute" | b"start" | b"startVirtualThread", Some(work)) => {
                self.submit(first, work, &[])
            }
            (name, Some(work)) if name.starts_with(b"schedule") => self.submit(first, work, &[]),
            (b"invoke", Some(work)) => self.in_parallel(work, &[]),
            (b"invokeAll" | b"invokeAny", _) if is_executor && call.arguments.len() == 2 => {
                let tasks = self.elements(call.at(1));
                let future = self.submit(first, tasks, &[]);
                self.await_signals(future);
                self.collection_of(future)
            }
            (b"allOf", _) => {
                let futures = self.elements(first);
                self.later_stage(futures, None)
            }
            (b"await" | b"arriveAndAwaitAdvance" | b"exchange", _) if is_barrier => {
                if call.is_endless() {
                    self.await_signals(first);
                }
                self.signal(Location::of(first));
                Value::Unknown
            }
            (
                b"join" | b"get" | b"take" | b"await" | b"awaitAdvance" | b"awaitTermination"
                | b"close",
                _,
            ) if (is_task || is_executor)
                && (call.is_endless() || (class == b"Thread" && call.at(1) == Value::Int(0))) =>
            {
                self.await_signals(first);
                match self.data(first) {
                    Some(&Data::Task { value, .. }) if class != b"FutureTask" && !is_executor => {
                        value
                    }
                    _ => Value::Unknown,
                }
            }
            (
                b"isDone" | b"isAlive" | b"isTerminated" | b"getCount" | b"awaitTermination"
                | b"await",
                _,
            ) if let Some(location) = Location::of(first) => {
                self.note_read(location);
                Value::Unknown
            }
            _ if class == b"CompletableFuture"
                && !call.is_static()
                && call.result().ends_with(b"Future;") =>
            {
                let is_async = call.name.starts_with(b"then")
                    && call.name.ends_with(b"Async")
                    && self.own_executor(call).is_none();
                let function = call
                    .parameters()
                    .find(|(parameter, _)| !parameter.ends_with(b"Stage;"));
                self.later_stage(first, function.filter(|_| is_async).map(|it| it.1))
            }
            _ if is_task || is_executor || class == b"Executors" => call.unknown_result(),
            _ => return None,
        }))
    }

    /// A pool grows past its core size only when its queue is full, which one with no bound never is.
    fn pool_size(&self, constructor: &Call) -> Value {
        let is_scheduled = constructor.class.ends_with(b"ScheduledThreadPoolExecutor");
        if is_scheduled || constructor.at(1) == constructor.at(2) {
            constructor.at(1)
        } else {
            Value::Unknown
        }
    }

    /// Hands work to an executor, and returns its future.
    pub(super) fn submit(&mut self, executor: Value, work: Value, arguments: &[Value]) -> Value {
        let bound = if let Some(&Data::Task { value, .. }) = self.data(executor) {
            value
        } else {
            Value::Unknown
        };
        let thread = self.permit(executor, bound);
        let (worker, value) = self.hand_over(work, arguments, thread);
        self.add_worker(executor, worker);
        // The work can be a future itself.
        self.add_worker(work, worker);
        self.allocate(
            None,
            Data::Task {
                value,
                workers: worker.into_iter().collect(),
            },
        )
    }

    /// A future that is done after these, and after a function that another thread then runs.
    pub(super) fn later_stage(&mut self, earlier: Value, function: Option<Value>) -> Value {
        let mut workers = SmallVec::new();
        for location in self
            .values
            .atoms(earlier)
            .into_iter()
            .filter_map(Location::of)
        {
            workers.extend(self.signallers(location));
        }
        if let Some(function) = function {
            workers.extend(
                self.hand_over(function, &[Value::Unknown; 2], Value::Null)
                    .0,
            );
        }
        self.allocate(
            None,
            Data::Task {
                value: Value::Unknown,
                workers,
            },
        )
    }

    fn own_executor(&self, call: &Call) -> Option<Value> {
        let executor = call.of_type(b"/Executor;")?;
        let object = self.object(executor)?;
        (matches!(object.data, Data::Lambda(_)) || !self.path.is_in_jdk(object.class?))
            .then_some(executor)
    }

    fn add_worker(&mut self, task: Value, worker: Option<u32>) {
        if let Some(Data::Task { workers, .. }) =
            self.object_mut(task).map(|object| &mut object.data)
        {
            workers.extend(worker);
        }
    }

    /// `System.exit` waits for the hooks: this activation's, the program's, and those of the initializers that it has used.
    pub(super) fn run_shutdown_hooks(&mut self) {
        self.initializer_exits |= self.now.class.is_some();
        let mut hooks = std::mem::take(&mut self.now.shutdown_hooks);
        hooks.extend_from_slice(&self.program_hooks);
        for event in self.now.log.events.clone() {
            if let What::Initialize(class) = event.what {
                hooks.extend_from_slice(&self.initializer(class).shutdown_hooks);
            }
        }
        for hook in hooks {
            self.in_parallel(hook, &[]);
        }
    }
}
