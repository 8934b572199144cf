//! Runs a scenario's tasks and actors as loom threads.

use std::collections::BTreeSet;
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};

use clinch::model::program::{CellId, Id, LoaderId, Program, ThreadId};
use clinch::model::rules::{Action, Cells, Event, State, Thread};
use clinch::{Options, Outcome, Scenario};

use crate::actor::Actor;
use crate::jvm::{Jvm, Remains};

/// Loom's own `block_on` aborts the process when it finds a deadlock, so a lost wake-up would not be a test failure.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    struct Signal(loom::sync::Notify);

    impl Wake for Signal {
        fn wake(self: Arc<Self>) {
            self.0.notify();
        }
    }

    let signal = Arc::new(Signal(loom::sync::Notify::new()));
    let waker = Waker::from(signal.clone());
    let mut future = std::pin::pin!(future);
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(value) => return value,
            Poll::Pending => signal.0.wait(),
        }
    }
}

pub struct Execution<'a> {
    pub program: &'a Program,
    pub outcome: Outcome,
    /// In the order of the schedule that the actors recorded.
    pub events: Vec<(ThreadId, Event)>,
}

const PREEMPTIONS: usize = 2;

/// Calls `inspect` on every execution that loom finds, from just before each thread first takes a lock
/// for which `is_contended` holds, to the end. Each must replay from its schedule, and together
/// they must show exactly the outcomes that the search lists.
///
/// There are two loom threads, as on two workers of tokio. Each has one of the scenario's two threads, and every other loader's actor.
pub fn explore(
    text: &str,
    is_contended: fn(Action) -> bool,
    inspect: impl Fn(&Execution) + Send + Sync + 'static,
) {
    let scenario = Scenario::parse(text).unwrap();
    let program = scenario.program().clone();
    let mut start = State::new(&program);
    for id in program.thread_ids() {
        while start
            .enabled(&program, id)
            .is_some_and(|op| !is_contended(op.action))
        {
            start.step(&program, id, &mut ());
        }
    }
    let listed = scenario
        .outcomes_from(start.clone(), &Options::default())
        .runs;
    let outcomes = Arc::new(Mutex::new(BTreeSet::new()));
    let seen = outcomes.clone();
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(PREEMPTIONS);
    builder.max_branches = 10_000;
    builder.check(move || {
        let execution = execute(&program, &start);
        inspect(&execution);
        seen.lock().unwrap().insert(execution.outcome);
    });
    assert_eq!(
        *outcomes.lock().unwrap(),
        listed.into_iter().map(|run| run.outcome).collect()
    );
}

fn execute<'a>(program: &'a Arc<Program>, start: &State) -> Execution<'a> {
    let jvm = Arc::new(Jvm::new(program.clone()));
    let work = |worker: usize| {
        let (jvm, program, start) = (jvm.clone(), program.clone(), start.clone());
        move || {
            let mut tasks: Vec<Pin<Box<dyn Future<Output = Remains>>>> = vec![Box::pin(
                jvm.thread(start.threads[worker].clone(), (), || async {}),
            )];
            for id in LoaderId::all(program.loaders.len()).filter(|id| id.index() % 2 == worker) {
                let mut actor = Actor::default();
                for cell in
                    CellId::all(program.cells.len()).filter(|&cell| program.home(cell) == id)
                {
                    actor.cells.set(cell, start.cells.get(cell));
                }
                tasks.push(Box::pin(jvm.loader(id, actor, ())));
            }
            block_on(all(tasks))
        }
    };
    let other = spawn(work(1));
    let remains = work(0)();
    let (state, schedule) = jvm.gather(remains.into_iter().chain(other.join().unwrap()));

    let mut events = Vec::new();
    let mut replayed = start.clone();
    for &(id, count) in &schedule.runs {
        for _ in 0..count {
            assert!(replayed.step(program, id, &mut |_: &Thread, event| {
                events.push((id, event))
            }));
        }
    }
    assert_eq!(replayed, state);
    Execution {
        program,
        outcome: Outcome::of(program, &state),
        events,
    }
}

fn spawn<T: Send + 'static>(
    task: impl FnOnce() -> T + Send + 'static,
) -> loom::thread::JoinHandle<T> {
    loom::thread::Builder::new()
        .stack_size(0x8000)
        .spawn(task)
        .unwrap()
}

/// Runs tasks on one loom thread. Only a task that has been woken is polled again, so a lost wake-up shows.
async fn all<T>(tasks: Vec<impl Future<Output = T> + Unpin>) -> Vec<T> {
    struct Flag {
        is_woken: AtomicBool,
        worker: Waker,
    }

    impl Wake for Flag {
        fn wake(self: Arc<Self>) {
            self.is_woken.store(true, Relaxed);
            self.worker.wake_by_ref();
        }
    }

    let worker = std::future::poll_fn(|context| Poll::Ready(context.waker().clone())).await;
    let flag = || {
        Arc::new(Flag {
            is_woken: AtomicBool::new(true),
            worker: worker.clone(),
        })
    };
    let mut pending = Vec::from_iter(tasks.into_iter().map(|task| (task, flag())));
    let mut done = Vec::new();
    std::future::poll_fn(|_| {
        pending.retain_mut(|(task, flag)| {
            if !flag.is_woken.swap(false, Relaxed) {
                return true;
            }
            let waker = Waker::from(flag.clone());
            Pin::new(task)
                .poll(&mut Context::from_waker(&waker))
                .map(|value| done.push(value))
                .is_pending()
        });
        if pending.is_empty() {
            Poll::Ready(())
        } else {
            Poll::Pending
        }
    })
    .await;
    done
}
