//! Which thread has the work that another waits for. A dump shows a future or a thread object, and never who will complete it.
//!
//! The clue is a thread that is stuck behind the waiter, and whose own code begins in a lambda or a task that the waiter has made.

use rustc_hash::FxHashSet;

use super::bytecode::Bytecode;
use super::graph::Graph;
use super::lock_waits::is_in_explicit_lock;
use super::wait::{Awaited, Doubt, Wait, choose};
use crate::java::dump::{Frame, State, Thread};

/// The class in which a thread waits for a future, and the class and method in which another runs it.
const FUTURES: [(&str, (&str, &str)); 3] = [
    (
        "java.util.concurrent.FutureTask",
        ("java.util.concurrent.FutureTask", "run"),
    ),
    (
        "java.util.concurrent.CompletableFuture",
        ("java.util.concurrent.CompletableFuture$Async", "run"),
    ),
    (
        "java.util.concurrent.ForkJoinTask",
        ("java.util.concurrent.ForkJoinTask", "doExec"),
    ),
];

/// Whether the thread waits in the JDK for another thread to do something.
pub fn awaits_work(thread: &Thread) -> bool {
    let is_wait = |frame: &Frame| {
        ["park", "wait", "join", "await"]
            .iter()
            .any(|it| frame.method.starts_with(it))
    };
    let is_sleep = |frame: &Frame| frame.method.starts_with("sleep");
    thread.state != State::Blocked
        && thread.top_jdk_frames().any(is_wait)
        && !thread.top_jdk_frames().any(is_sleep)
}

/// `Thread.dump_to_file` leaves out a lambda's frame, so that its thread seems to run nothing.
pub fn may_be_in_hidden_lambda(thread: &Thread) -> bool {
    let is_idle = |top: &Frame| top.is_native || top.class == "jdk.internal.vm.Continuation";
    let is_dumping = |frame: &Frame| frame.class == "jdk.internal.vm.ThreadDumper";
    thread.awaits_class.is_none()
        && thread.own_frame().is_none()
        && thread.frames.first().is_some_and(|top| !is_idle(top))
        && !thread.is_cut
        && !awaits_work(thread)
        && !thread.frames.iter().any(is_dumping)
}

/// Gives a wait to each thread that others are stuck behind, if one of those has its work.
pub fn add_task_waits<'a>(
    threads: &[Thread<'a>],
    bytecode: &Bytecode<'a>,
    waits: &mut [Option<Wait>],
) {
    let workers = Workers::new(threads, waits);
    let mut in_lambda = (0..threads.len()).filter(|&it| may_be_in_hidden_lambda(&threads[it]));
    for (number, thread) in threads.iter().enumerate() {
        if waits[number].is_some() || !awaits_work(thread) || is_in_explicit_lock(thread) {
            continue;
        }
        let time_limit = (thread.state == State::TimedWaiting).then_some(Doubt::TimeLimit);
        let for_task = |worker, doubt| Wait {
            awaited: Awaited::Task,
            holder: Some(worker),
            depth: 0,
            doubt,
        };
        let makers = Makers::of(thread, bytecode);
        if let Some((worker, doubt)) = workers.with_task_of(number, &makers) {
            waits[number] = Some(for_task(worker, time_limit.or(doubt)));
        } else if let Some(worker) = workers.starving(number) {
            waits[number] = Some(for_task(worker, Some(Doubt::WhichTask)));
        } else if let Some((depth, class)) = thread.initializers().next()
            && let Some(worker) = in_lambda.next()
        {
            waits[worker] = Some(Wait {
                awaited: Awaited::Initializer(class.to_owned()),
                holder: Some(number),
                depth,
                doubt: Some(Doubt::MayBeRunning),
            });
            waits[number] = Some(for_task(worker, time_limit));
        }
    }
}

/// The threads that could have a waiter's work, by their numbers.
struct Workers<'t, 'a> {
    threads: &'t [Thread<'a>],
    graph: Graph,
    /// Those that are stuck behind each thread.
    behind: Vec<Vec<usize>>,
    /// Those that run each kind of future.
    runners: [Vec<usize>; FUTURES.len()],
    /// Those that run any code but the JDK's.
    programs: Vec<usize>,
}

impl<'t, 'a> Workers<'t, 'a> {
    fn new(threads: &'t [Thread<'a>], waits: &[Option<Wait>]) -> Self {
        let graph = Graph::new(waits);
        let mut behind = vec![Vec::new(); threads.len()];
        for number in 0..threads.len() {
            if let Some(end) = graph.end_of(number).filter(|&end| end != number) {
                behind[end].push(number);
            }
        }
        let runners = FUTURES.map(|(_, (class, method))| {
            let runs = |frame: &Frame| frame.class.starts_with(class) && frame.method == method;
            Vec::from_iter((0..threads.len()).filter(|&it| threads[it].frames.iter().any(runs)))
        });
        let programs = (0..threads.len()).filter(|&it| threads[it].own_frame().is_some());
        Self {
            threads,
            graph,
            behind,
            runners,
            programs: programs.collect(),
        }
    }

    /// Whether a thread is neither the waiter nor stuck behind it.
    fn is_free(&self, other: usize, waiter: usize) -> bool {
        other != waiter && self.graph.end_of(other) != Some(waiter)
    }

    /// Those that run the kind of future that the waiter waits for, if it does.
    fn runners_for(&self, waiter: usize) -> Option<&[usize]> {
        let is_in = |class| {
            self.threads[waiter]
                .top_jdk_frames()
                .any(|it| it.class == class)
        };
        let kind = FUTURES.iter().position(|future| is_in(future.0))?;
        Some(&self.runners[kind])
    }

    /// A thread behind the waiter that runs what the waiter has made.
    fn with_task_of(&self, waiter: usize, makers: &Makers) -> Option<(usize, Option<Doubt>)> {
        let is_free = |&other: &usize| self.is_free(other, waiter);
        let is_made = |&other: &usize| makers.has_made(&self.threads[other]);
        let runners = self.runners_for(waiter);
        let has_free_runner = runners.is_some_and(|it| it.iter().any(is_free));
        let may_have_future = |worker: &usize| {
            !has_free_runner || runners.is_some_and(|it| it.binary_search(worker).is_ok())
        };
        let candidates = self.behind[waiter]
            .iter()
            .copied()
            .filter(|it| may_have_future(it) && is_made(it));
        let (worker, doubt) = choose(candidates, Doubt::WhichTask)?;

        let is_join = |frame: &Frame| (frame.class, frame.method) == ("java.lang.Thread", "join");
        // Whether a thread that is not stuck behind the waiter may yet end the wait.
        let has_rival = || match runners {
            Some(_) => has_free_runner,
            None if self.threads[waiter].top_jdk_frames().any(is_join) => {
                self.programs.iter().any(|it| is_free(it) && is_made(it))
            }
            None => self.programs.iter().any(is_free),
        };
        Some((
            worker,
            doubt.or_else(|| has_rival().then_some(Doubt::WhichTask)),
        ))
    }

    /// If every thread that runs such a future is behind its waiter, one of them has that future, or keeps it in the queue.
    fn starving(&self, waiter: usize) -> Option<usize> {
        let runners = self.runners_for(waiter)?;
        if runners.iter().any(|&it| self.is_free(it, waiter)) {
            return None;
        }
        runners.iter().copied().find(|&it| it != waiter)
    }
}

/// The code that a waiter has run since it took what others wait for.
struct Makers<'a> {
    classes: FxHashSet<&'a str>,
    made: FxHashSet<String>,
}

impl<'a> Makers<'a> {
    fn of(thread: &Thread<'a>, bytecode: &Bytecode<'a>) -> Self {
        let outermost = thread
            .initializers()
            .map(|it| it.0)
            .chain(thread.held.iter().map(|it| it.0))
            .max();
        let frames = || {
            thread
                .frames
                .iter()
                .take(outermost.map_or(0, |it| it + 1))
                .filter(|it| !it.is_of_jdk())
        };
        Self {
            classes: frames().map(|it| it.class).collect(),
            made: frames()
                .filter_map(|it| bytecode.at(it))
                .flat_map(|it| it.made.clone())
                .collect(),
        }
    }

    /// An anonymous class or a lambda is named after the class that it is written in.
    fn has_made(&self, worker: &Thread) -> bool {
        let Some(entry) = worker.frames.iter().rev().find(|it| !it.is_of_jdk()) else {
            return false;
        };
        let anonymous = entry
            .class
            .rsplit_once('$')
            .filter(|it| it.1.starts_with(|c: char| c.is_ascii_digit()))
            .map(|it| it.0);
        let host = entry
            .lambda_host()
            .or(anonymous)
            .or(
                (entry.method.starts_with("lambda$") || entry.method == "run")
                    .then_some(entry.class),
            );
        // A pool can wrap the task in code of its own, but a lambda that has not even begun is waiting for its host.
        let unbegun = worker.frames[0].lambda_host();
        host.into_iter()
            .chain(unbegun)
            .any(|it| self.classes.contains(it))
            || self.made.contains(entry.class)
    }
}
