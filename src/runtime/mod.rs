//! The live runtime: the rules on multi-threaded tokio, under whatever schedule comes about.

mod actor;
mod mailbox;
mod sync;

use std::sync::Arc;

use tracing::{Instrument, Level, info_span};

use crate::checker::Run;
use crate::explanation::phrase;
use crate::model::program::{LoaderId, Program};
use crate::model::rules::{Event, Outcome, Thread};
use crate::scenario::Scenario;
use crate::support::error::{Error, Result};
use crate::support::terminal::harmless;

/// Runs scenarios live. Each run is shaken by other delays.
pub struct Runtime {
    tokio: tokio::runtime::Runtime,
    random: fastrand::Rng,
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
        let tokio =
            tokio.map_err(|error| Error::new(format_args!("cannot start the runtime: {error}")))?;
        Ok(Self {
            tokio,
            random: fastrand::Rng::new(),
        })
    }

    /// Runs a scenario until no thread can move. That is counted, not timed, so a deadlock returns at once.
    pub fn run(&mut self, scenario: &Scenario) -> Run {
        let (program, random) = (scenario.program().clone(), self.random.fork());
        let run = self.tokio.block_on(self.tokio.spawn(run(program, random)));
        run.expect("the runtime's tasks do not panic")
    }
}

async fn run(program: Arc<Program>, mut random: fastrand::Rng) -> Run {
    let jvm = Arc::new(actor::Jvm::new(program.clone()));
    let mut tasks = Vec::new();
    for id in (0..program.loaders.len()).map(LoaderId::new) {
        let (jvm, log) = (jvm.clone(), logger(program.clone()));
        let span = info_span!("loader", name = %harmless(&program[id].name));
        tasks.push(tokio::spawn(
            async move { jvm.loader(id, log).await }.instrument(span),
        ));
    }
    let mut threads: Vec<_> = program.thread_ids().collect();
    random.shuffle(&mut threads);
    for id in threads {
        let (jvm, log, mut random) = (jvm.clone(), logger(program.clone()), random.fork());
        let span = info_span!("thread", name = %harmless(&program[id].name));
        tasks.push(tokio::spawn(
            async move { jvm.thread(id, log, || delay(random.u32(..))).await }.instrument(span),
        ));
    }
    let mut remains = Vec::new();
    for task in tasks {
        remains.push(task.await.expect("the runtime's tasks do not panic"));
    }
    let (state, schedule) = jvm.gather(remains);
    Run {
        outcome: Outcome::of(&program, &state),
        schedule,
    }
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
