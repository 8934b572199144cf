//! Runs a scenario's tasks and actors as loom threads.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};

use clinch::model::program::{Id, LoaderId, Program, ThreadId};
use clinch::model::rules::{Event, Observer, Thread};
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

/// How many operations in a row have their interleavings explored, and with how many preemptions.
const WINDOW: usize = 2;
const PREEMPTIONS: usize = 1;

/// Calls `inspect` on every execution that loom finds. Each must replay from its schedule and
/// end in an outcome that the search lists, and together they must show every verdict.
///
/// A run passes dozens of messages, which is too many to interleave all at once. So loom explores a
/// window of operations, and the window slides over the whole run.
///
/// The app and platform loaders have no actors here, so the scenario must leave them unused.
pub fn explore(text: &str, inspect: impl Fn(&Execution) + Send + Sync + 'static) {
    let scenario = Scenario::parse(text).unwrap();
    let listed: BTreeSet<_> = scenario
        .outcomes(&Options::default())
        .runs
        .into_iter()
        .map(|run| run.outcome)
        .collect();
    let inspect = Arc::new(inspect);
    let outcomes = Arc::new(Mutex::new(BTreeSet::new()));
    let longest = Arc::new(AtomicUsize::new(0));
    for start in (1..).take_while(|&start| start <= longest.load(Relaxed).max(1)) {
        let mut builder = loom::model::Builder::new();
        builder.preemption_bound = Some(PREEMPTIONS);
        builder.max_branches = 10_000;
        builder.expect_explicit_explore = true;
        let program = scenario.program().clone();
        let inspect = inspect.clone();
        let outcomes = outcomes.clone();
        let longest = longest.clone();
        builder.check(move || {
            let window = Window {
                start,
                done: Arc::default(),
            };
            let execution = execute(&program, window.clone());
            inspect(&execution);
            outcomes.lock().unwrap().insert(execution.outcome);
            longest.fetch_max(window.done.load(Relaxed), Relaxed);
        });
    }
    let outcomes = outcomes.lock().unwrap();
    let verdicts = |outcomes: &BTreeSet<Outcome>| {
        outcomes
            .iter()
            .map(|outcome| outcome.verdict)
            .collect::<BTreeSet<_>>()
    };
    assert!(outcomes.is_subset(&listed));
    assert_eq!(verdicts(&outcomes), verdicts(&listed));
}

#[derive(Clone)]
struct Window {
    start: usize,
    done: Arc<AtomicUsize>,
}

impl Window {
    fn slide_to(&self, done: usize) {
        if done == self.start {
            loom::explore();
        } else if done == self.start + WINDOW {
            loom::stop_exploring();
        }
    }
}

impl Observer for Window {
    fn observe(&mut self, _: &Thread, event: Event) {
        if let Event::Did(..) = event {
            self.slide_to(self.done.fetch_add(1, Relaxed) + 1);
        }
    }
}

fn execute(program: &Arc<Program>, window: Window) -> Execution<'_> {
    let jvm = Arc::new(Jvm::new(program.clone()));
    let mut running = Vec::new();
    for id in program.thread_ids() {
        let jvm = jvm.clone();
        let window = window.clone();
        running.push(spawn(move || block_on(jvm.thread(id, window, || async {}))));
    }
    let actors = (0..program.loaders.len())
        .map(LoaderId::new)
        .filter(|&id| id == LoaderId::BOOTSTRAP || !id.is_builtin());
    let actors = block_on(all(actors.map(|id| jvm.loader(id, window.clone()))));
    let (state, schedule) = jvm.gather(
        running
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .chain(actors),
    );

    let mut events = Vec::new();
    let replayed = schedule
        .replay(program, &mut |thread: &Thread, event| {
            events.push((thread.id, event))
        })
        .unwrap();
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

/// The actors share one loom thread, as they may share a worker on tokio.
async fn all<T>(futures: impl Iterator<Item = impl Future<Output = T>>) -> Vec<T> {
    let (mut pending, mut done): (Vec<_>, _) = (futures.map(Box::pin).collect(), Vec::new());
    std::future::poll_fn(|context| {
        pending.retain_mut(|future| {
            future
                .as_mut()
                .poll(context)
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
