//! `clinch confirm`: a scenario as real classes, loaders and threads, with its outcomes forced on a JVM.

mod blocks;
mod gates;
mod names;
mod plan;
mod source;
mod statements;

use std::time::Duration;

use indexmap::IndexMap;
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::Serialize;

pub use plan::NoPlan;

use super::{GATES, JavaSource, WATCHED, Workspace};
use crate::checker::Run;
use crate::model::program::Program;
use crate::model::rules::{Outcome, ThreadOutcome};
use crate::scenario::Scenario;
use crate::support::error::{Error, ErrorKind, Result};

/// Beyond these, the generated methods would outgrow what a class file can hold.
const MAX_BINDINGS: usize = 1_000;
const MAX_THREADS: usize = 500;
const MAX_OUTCOMES: usize = 300;

/// What to do with one scenario.
pub struct Experiment {
    pub scenario: Scenario,
    /// The outcomes that the model allows, each with the plans that force it.
    outcomes: Vec<(Outcome, Result<Vec<plan::Plan>, NoPlan>)>,
    /// How many of them, from the first, are to be forced.
    forced: usize,
    free_runs: u32,
}

/// What the JVM did.
#[derive(Default)]
pub struct JvmResult {
    pub misses: Vec<Miss>,
    /// The threads of each outcome of a free run that the model does not have.
    pub surprises: Vec<Observed>,
}

/// How each thread ended on the JVM, by its name.
pub type Observed = IndexMap<String, ObservedThread>;

#[derive(Serialize, PartialEq)]
pub struct ObservedThread {
    pub status: String,
    pub output: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// An outcome that the JVM could not be brought to.
pub struct Miss {
    pub wanted: Outcome,
    /// The threads as they ended instead, or why it was not tried.
    pub observed: Result<Observed, NoPlan>,
}

impl Experiment {
    /// Forces the first `forced` of the runs, and then runs freely, when any of them may come about.
    pub fn new(
        scenario: Scenario,
        runs: Vec<Run>,
        forced: usize,
        free_runs: u32,
        max_memory: usize,
    ) -> Result<Self> {
        let program = scenario.program();
        if program.bindings.len() > MAX_BINDINGS
            || program.threads.len() > MAX_THREADS
            || runs.len() > MAX_OUTCOMES
        {
            let limits = format!(
                "{MAX_BINDINGS} pairs of loader and name, {MAX_THREADS} threads and {MAX_OUTCOMES} outcomes"
            );
            return Err(Error::in_file(
                ErrorKind::Confirm,
                scenario.path(),
                format_args!("too large to confirm: the limits are {limits}"),
            ));
        }
        let planned = |(index, run): (usize, Run)| {
            let mut outcome = run.outcome.clone();
            outcome.threads.truncate(scenario.declared_threads());
            (
                outcome,
                if index < forced && !has_real_code(program) {
                    plan::plans(program, &run, max_memory)
                } else {
                    Ok(Vec::new())
                },
            )
        };
        Ok(Self {
            outcomes: runs.into_iter().enumerate().map(planned).collect(),
            scenario,
            forced,
            free_runs,
        })
    }

    pub fn source(&self, class: &str) -> Result<String> {
        source::source(class, self).map_err(|(site, why)| {
            let step = &self.scenario.program()[site].text;
            Error::new(
                ErrorKind::Confirm,
                format_args!(
                    "{}: `{step}` cannot be reproduced on a JVM: {why}",
                    self.scenario.place(site)
                ),
            )
        })
    }

    pub fn forced(&self) -> impl Iterator<Item = &Outcome> {
        self.outcomes
            .iter()
            .take(self.forced)
            .map(|(outcome, _)| outcome)
    }

    fn decode(&self, text: &str) -> Observed {
        let plain = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let mut observed = Observed::new();
        for (thread, text) in self.scenario.program().threads.iter().zip(text.split(' ')) {
            let mut parts = text.split(',');
            let mut end = parts
                .next()
                .unwrap_or_default()
                .split(':')
                .map(str::to_owned);
            let status = end.next().unwrap_or_default();
            let output = parts.map(plain).collect();
            observed.insert(
                thread.name.to_string(),
                ObservedThread {
                    status,
                    output,
                    error: end.next(),
                },
            );
        }
        observed
    }
}

fn has_real_code(program: &Program) -> bool {
    program.classes.iter().any(|class| class.origin.is_some())
}

/// An outcome as the runner writes it. A JVM says that a loader is kept, but not by what.
fn encode(outcome: &Outcome) -> String {
    let thread = |thread: &ThreadOutcome| {
        let lines = thread.output.iter().map(|line| {
            let shown = line
                .find(" is kept by ")
                .map_or(&line[..], |at| &line[..at + " is kept".len()]);
            format!(",{}", utf8_percent_encode(shown, NON_ALPHANUMERIC))
        });
        format!(
            "{}{}{}",
            thread.status,
            thread
                .error
                .map_or_else(String::new, |error| format!(":{error}")),
            lines.collect::<String>()
        )
    };
    outcome
        .threads
        .iter()
        .map(thread)
        .collect::<Vec<_>>()
        .join(" ")
}

/// The class that every generated scenario extends, and those that it needs.
pub fn runner_sources() -> Vec<JavaSource> {
    let sources = [
        ("Runner", include_str!("../java/Runner.java")),
        (
            "ScenarioThread",
            include_str!("../java/ScenarioThread.java"),
        ),
        ("ClassFiles", include_str!("../java/ClassFiles.java")),
        ("Loader", include_str!("../java/Loader.java")),
        ("Experiment", include_str!("../java/Experiment.java")),
        ("Source", include_str!("../java/Source.java")),
        ("RealClasses", include_str!("../java/RealClasses.java")),
        ("Gates", GATES),
        ("Watched", WATCHED),
    ];
    sources
        .map(|(class, text)| (class.to_owned(), text.to_owned()))
        .into()
}

/// Performs experiments in one JVM. Each is there under its class's name, compiled.
pub fn perform(
    workspace: &Workspace,
    experiments: &[(String, Experiment)],
    limit: Duration,
) -> Result<Vec<JvmResult>> {
    let options = [
        "-XX:TieredStopAtLevel=1",
        "-XX:+UseSerialGC",
        "-XX:-UsePerfData",
        "-Xss512k",
        "-cp",
        "classes",
        "Runner",
    ];
    let ended = workspace.run(
        "java",
        options
            .into_iter()
            .chain(experiments.iter().map(|(class, _)| &**class)),
        limit,
    )?;
    let mut lines = ended.output.lines();
    let read = |(_, experiment): &(String, Experiment)| {
        let mut jvm_result = JvmResult::default();
        loop {
            let why = if ended.succeeded.is_none() {
                "the JVM ran out of time"
            } else {
                "the JVM ended early"
            };
            let last = ended
                .output
                .lines()
                .rev()
                .take(12)
                .collect::<Vec<_>>()
                .into_iter()
                .rev()
                .collect::<Vec<_>>();
            let line = lines.next().ok_or_else(|| {
                Error::in_file(
                    ErrorKind::Confirm,
                    experiment.scenario.path(),
                    format_args!("{why}:"),
                )
                .with_output(last.into_iter())
            })?;
            match line.splitn(3, ' ').collect::<Vec<_>>()[..] {
                ["missed", number, observed] => jvm_result.misses.extend(
                    number
                        .parse()
                        .ok()
                        .and_then(|number: usize| experiment.outcomes.get(number))
                        .map(|(wanted, plans)| Miss {
                            wanted: wanted.clone(),
                            observed: plans
                                .as_ref()
                                .map(|_| experiment.decode(observed))
                                .map_err(|why| *why),
                        }),
                ),
                ["unexpected", "outcome", observed] => {
                    jvm_result.surprises.push(experiment.decode(observed))
                }
                ["performed", ..] => return Ok(jvm_result),
                _ => {}
            }
        }
    };
    experiments.iter().map(read).collect()
}
