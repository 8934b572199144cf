//! The live runtime: the rules on multi-threaded tokio, under whatever schedule comes about.

mod actor;
mod jvm;
mod mailbox;
mod sync;

use crate::support::id::Id;
use std::sync::Arc;

use tracing::{Instrument, Level, info_span};

use crate::checker::Run;
use crate::explanation::phrase;
use crate::model::program::{LoaderId, Program};
use crate::model::rules::{Event, Thread};
use crate::scenario::Scenario;
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::terminal::harmless;

/// Runs scenarios live, for a caller that has no tokio runtime. One that has calls [`Scenario::run`].
pub struct Runtime {
    tokio: tokio::runtime::Runtime,
}

impl Runtime {
    /// Starts the worker threads.
    pub fn new() -> Result<Self> {
        let workers = std::thread::available_parallelism()
            .map_or(2, usize::from)
            .clamp(2, 8);
        let tokio = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(workers)
            .build();
        let tokio = tokio.map_err(|error| {
            Error::new(
                ErrorKind::Io,
                format_args!("cannot start the runtime: {error}"),
            )
        })?;
        Ok(Self { tokio })
    }

    /// Blocks on [`Scenario::run`].
    pub fn run(&mut self, scenario: &Scenario) -> Run {
        let run = self.tokio.block_on(self.tokio.spawn(scenario.run()));
        run.expect("the runtime's tasks do not panic")
    }
}

impl Scenario {
    /// Runs it live on the caller's tokio runtime, under random delays, until no thread can move.
    /// That is counted, not timed, so a deadlock returns at once.
    ///
    /// ```
    /// # tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
    /// let scenario = clinch::Scenario::open("scenarios/dead-thread/dead-thread.toml")?;
    /// assert_eq!(scenario.run().await.outcome.verdict, clinch::Verdict::Hang);
    /// # Ok::<(), clinch::Error>(()) }).unwrap();
    /// ```
    pub fn run(&self) -> impl Future<Output = Run> + Send + use<> {
        run(self.program().clone(), fastrand::Rng::new())
    }
}

async fn run(program: Arc<Program>, mut random: fastrand::Rng) -> Run {
    let jvm = Arc::new(jvm::Jvm::new(program.clone()));
    let mut tasks = Vec::new();
    for id in (0..program.loaders.len()).map(LoaderId::new) {
        let jvm = jvm.clone();
        let log = logger(program.clone());
        let span = info_span!("loader", name = %harmless(&program[id].name));
        tasks.push(tokio::spawn(
            async move { jvm.loader(id, actor::Actor::default(), log).await }.instrument(span),
        ));
    }
    let mut threads: Vec<_> = program.thread_ids().collect();
    random.shuffle(&mut threads);
    for id in threads {
        let jvm = jvm.clone();
        let log = logger(program.clone());
        let mut random = random.fork();
        let thread = Thread::new(&program, id, &mut ());
        let span = info_span!("thread", name = %harmless(&program[id].name));
        tasks.push(tokio::spawn(
            async move { jvm.thread(thread, log, || delay(random.u32(..))).await }.instrument(span),
        ));
    }
    let mut remains = Vec::new();
    for task in tasks {
        remains.push(task.await.expect("the runtime's tasks do not panic"));
    }
    let (state, schedule) = jvm.gather(remains);
    Run::new(&program, &state, schedule)
}

/// Mostly short, and now and then long enough for another thread to get far ahead.
async fn delay(chance: u32) {
    for _ in 1..1_u32 << chance.trailing_zeros().min(7) {
        tokio::task::yield_now().await;
    }
}

fn logger(program: Arc<Program>) -> impl FnMut(&Thread, Event) + Send {
    move |thread, event| {
        let name = &*program[thread.id].name;
        if tracing::enabled!(Level::INFO)
            && let Some(phrase) = phrase::event(&program, thread, &event)
        {
            tracing::info!(thread = name, "{}", harmless(&phrase));
        } else if let Event::Did(op, reply) = event {
            tracing::trace!(
                thread = name,
                "{:?} on {:?} gives {reply:?}",
                op.action,
                program[op.cell]
            );
        }
    }
}
