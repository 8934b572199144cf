//! Runs a scenario's tasks and actors as loom threads.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};

use clinch::program::{CellId, LoaderId, Program, ThreadId};
use clinch::rules::{Event, Thread};
use clinch::{Options, Outcome, Scenario};

use crate::actor::Jvm;

/// Loom's own `block_on` aborts the process when it finds a deadlock, so a lost wake-up would not be a test failure.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    struct Signal(loom::sync::Notify);

    impl Wake for Signal {
        fn wake(self: Arc<Self>) {
            self.0.notify();
        }
    }

    let signal = Arc::new(Signal(loom::sync::Notify::new()));
    let (waker, mut future) = (Waker::from(signal.clone()), std::pin::pin!(future));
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

/// Calls `inspect` on every execution within the bound on preemptions. Each must replay from its
/// schedule, and together they must show exactly the outcomes that the search lists.
///
/// Loom allows five threads, so the scenario must leave the app and platform loaders unused.
pub fn explore(text: &str, preemptions: usize, inspect: impl Fn(&Execution) + Send + Sync + 'static) {
    let scenario = Scenario::parse(text).unwrap();
    let listed: BTreeSet<_> = scenario.outcomes(&Options::default()).runs.into_iter().map(|run| run.outcome).collect();
    let outcomes = Arc::new(Mutex::new(BTreeSet::new()));
    let seen = outcomes.clone();
    let mut builder = loom::model::Builder::new();
    (builder.preemption_bound, builder.max_branches) = (Some(preemptions), 10_000);
    builder.check(move || {
        let program = scenario.program();
        let jvm = Arc::new(Jvm::new(program.clone()));
        let homes: BTreeSet<_> = (0..program.cells.len()).map(|cell| program.home(CellId::new(cell))).collect();
        let mut running = Vec::new();
        for id in program.thread_ids() {
            let jvm = jvm.clone();
            running.push(spawn(move || block_on(jvm.thread(id, (), || async {}))));
        }
        for id in homes.into_iter().filter(|loader| !loader.is_builtin()) {
            let jvm = jvm.clone();
            running.push(spawn(move || block_on(jvm.loader(id, ()))));
        }
        let bootstrap = block_on(jvm.loader(LoaderId::BOOTSTRAP, ()));
        let (state, schedule) = jvm.gather(running.into_iter().map(|thread| thread.join().unwrap()).chain([bootstrap]));

        let mut events = Vec::new();
        let replayed = schedule.replay(program, &mut |thread: &Thread, event| events.push((thread.id, event))).unwrap();
        assert_eq!(replayed, state);
        let outcome = Outcome::of(program, &state);
        seen.lock().unwrap().insert(outcome.clone());
        inspect(&Execution { program, outcome, events });
    });
    assert_eq!(*outcomes.lock().unwrap(), listed);
}

fn spawn<T: Send + 'static>(task: impl FnOnce() -> T + Send + 'static) -> loom::thread::JoinHandle<T> {
    loom::thread::Builder::new().stack_size(0x8000).spawn(task).unwrap()
}
