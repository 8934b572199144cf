//! `confirm`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::report::json;
use clap::Args;

use super::console::{self, Exit, Failure, Format, Out, formats};
use super::input::{JdkArg, replayed, scenario_files};
use super::progress::Bar;
use super::search::SearchArgs;
use crate::checker::{Limit, Options};
use crate::confirm::Workspace;
use crate::confirm::scenario::{Experiment, JvmResult};
use crate::confirm::scenario::{Miss, NoPlan};
use crate::java::classpath::Jdk;
use crate::model::program::Profile;
use crate::model::rules::{Threads, Verdict};
use crate::report::summary::Agreement;
use crate::report::{confirmation, text};
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::files::write_whole;
use crate::support::terminal::{Terminal, Tone, paint};
use crate::support::words::count;

/// How many scenarios share a JVM, in which their stuck threads stay behind.
const BATCH: usize = 40;

/// Force a scenario's worst outcome on a real JVM, and compare. THIS RUNS THE REAL CLASSES ON ITS CLASS PATHS
#[derive(Args)]
#[command(after_help = "Examples:
  clinch confirm scenarios/locking/peer-loaders-serial.toml
  clinch confirm plugin.toml --keep generated
  clinch confirm scenarios --every-outcome --repeat 20")]
pub struct Confirm {
    /// Scenario files, or folders to search for *.toml
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Force the outcome of this schedule, or of the one in @FILE
    #[arg(long, conflicts_with = "every_outcome")]
    schedule: Option<String>,
    /// Force every outcome
    #[arg(long)]
    every_outcome: bool,
    /// Also run it this many times under random delays, and require an outcome that the model has
    #[arg(long, value_name = "N", default_value_t = 0)]
    repeat: u32,
    /// Write the generated Java program to this folder
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// How to print the result
    #[arg(long, default_value = "text", value_parser = formats(&["text", "json"]))]
    format: Format,
    #[command(flatten)]
    jdk: JdkArg,
    #[command(flatten)]
    search: SearchArgs,
}

/// A scenario that is ready for the JVM.
struct Prepared {
    experiment: Experiment,
    source: String,
    /// What cut the search for the worst outcome short.
    limit: Option<Limit>,
}

impl Confirm {
    pub fn run(self, out: &mut Out) -> Result<Exit, Failure> {
        let files = scenario_files(&self.paths)?;
        let options = self.search.options();
        let jdk = Jdk::require(self.jdk.home.as_deref())?;
        let workspace = Workspace::new(&jdk, options.progress.clone())?;
        let mut exit = Exit::Clean;
        let progress = Bar::new("confirming", files.len());
        let class = |index: usize| {
            if files.len() == 1 {
                "Scenario".to_owned()
            } else {
                format!("Scenario{}", index + 1)
            }
        };
        for batch in Vec::from_iter(files.iter().enumerate()).chunks(BATCH) {
            let mut experiments = Vec::new();
            let mut limits = Vec::new();
            let mut sources = crate::confirm::scenario::runner_sources();
            for &(index, file) in batch {
                if options.progress.is_interrupted() {
                    return Err(Error::new(ErrorKind::Interrupted, "interrupted").into());
                }
                match self.prepare(out, file, &class(index), &options) {
                    Ok(Some(Prepared {
                        experiment,
                        source,
                        limit,
                    })) => {
                        sources.push((class(index), source));
                        experiments.push((class(index), experiment));
                        limits.push(limit);
                    }
                    Ok(None) => exit = exit.max(Exit::Inconclusive),
                    Err(failure) => exit = failure.report(),
                }
            }
            if experiments.is_empty() {
                continue;
            }
            if let Some(folder) = &self.keep {
                for (class, text) in sources.iter() {
                    write_whole(&folder.join(format!("{class}.java")), text.as_bytes())?;
                }
            }
            workspace.compile(&sources)?;
            let time = options
                .max_time
                .max(Duration::from_secs(60))
                .saturating_mul(experiments.len() as u32);
            let jvm_results = crate::confirm::scenario::perform(&workspace, &experiments, time)?;
            for (((_, experiment), jvm_result), limit) in
                experiments.iter().zip(&jvm_results).zip(limits)
            {
                exit = exit.max(self.report(out, experiment, jvm_result, limit, jdk.feature())?);
                progress.advance();
            }
            out.flush()?;
        }
        Ok(exit)
    }

    /// None if the search could not say what to force, or to expect.
    fn prepare(
        &self,
        out: &mut Out,
        file: &Path,
        class: &str,
        options: &Options,
    ) -> Result<Option<Prepared>, Failure> {
        let scenario = self.jdk.open(file)?;
        let mut runs = Vec::from_iter(
            self.schedule
                .as_ref()
                .map(|schedule| replayed(&scenario, schedule).map(|(_, run)| run))
                .transpose()?,
        );
        let mut limit = None;
        let mut lack = None;
        if self.every_outcome || self.repeat > 0 {
            let outcomes = scenario.outcomes(options);
            lack = outcomes.limit.map(|limit| {
                (
                    limit,
                    "--every-outcome and --repeat need every outcome listed",
                )
            });
            runs.extend(outcomes.runs);
        } else if runs.is_empty() {
            let check = scenario.check(options);
            limit = check.limit;
            if check.worst.is_none() {
                lack = limit.map(|limit| (limit, "there is no outcome to confirm"));
            }
            runs.push(check.worst.unwrap_or_else(|| scenario.run_in_turn()));
        }
        if let Some((limit, lack)) = lack {
            console::note(format_args!(
                "{}: the search {limit}, and {lack}",
                file.display()
            ));
            if self.format == Format::Json {
                let path = file.to_string_lossy();
                json::write(
                    out,
                    &json::NothingToConfirm {
                        scenario: path,
                        verdict: "unknown",
                        confirmed: false,
                        complete: false,
                    },
                )?;
            }
            return Ok(None);
        }
        let forced = if self.every_outcome { runs.len() } else { 1 };
        let experiment = Experiment::new(scenario, runs, forced, self.repeat, options.max_memory)?;
        Ok(Some(Prepared {
            source: experiment.source(class)?,
            experiment,
            limit,
        }))
    }

    fn report(
        &self,
        out: &mut Out,
        experiment: &Experiment,
        jvm_result: &JvmResult,
        limit: Option<Limit>,
        jdk: Option<u32>,
    ) -> io::Result<Exit> {
        let scenario = &experiment.scenario;
        let worst = experiment.forced().next();
        let JvmResult { misses, surprises } = jvm_result;
        let verdict = worst.map_or(Verdict::Ok, |outcome| outcome.verdict);
        let confirmed = misses.is_empty() && surprises.is_empty();
        let wanted = experiment.forced().count();
        if self.format == Format::Json {
            let missed = misses.iter().map(|miss| json::Miss {
                model: &miss.wanted,
                jvm: miss.observed.as_ref().ok(),
            });
            let result = json::Confirmation {
                scenario: scenario.path().to_string_lossy(),
                verdict,
                expected: scenario.expected(),
                confirmed,
                complete: limit.is_none(),
                threads: worst.map(|outcome| Threads(&outcome.threads)),
                forced: wanted - misses.len(),
                missed: missed.collect(),
                free_runs: self.repeat,
                unexpected: surprises,
            };
            json::write(out, &result)?;
        } else {
            let out = &mut Terminal::new(out);
            let remarks = [
                Some(format!(
                    "{} of {} forced",
                    wanted - misses.len(),
                    count(wanted, "outcome")
                )),
                (self.repeat > 0).then(|| count(self.repeat as usize, "free run")),
                (verdict != scenario.expected())
                    .then(|| format!("expected {}", scenario.expected())),
                limit
                    .map(|limit| format!("but the search {limit}, and a worse outcome may remain")),
            ];
            let remarks = Vec::from_iter(remarks.into_iter().flatten()).join(", ");
            let status = if confirmed {
                paint(Tone::Good, "confirmed")
            } else {
                paint(Tone::Bad, "not confirmed")
            };
            writeln!(
                out,
                "{status}  {verdict}  {}  {}",
                scenario.path().display(),
                paint(Tone::Faint, format_args!("({remarks})"))
            )?;
            if let Some(worst) = worst
                && confirmed
                && self.paths == [scenario.path()]
            {
                text::threads(out, worst)?;
            }
            confirmation::differences(out, jvm_result)?;
            let profile = scenario.program().profile;
            if let Some(jdk) = jdk
                && !confirmed
                && !profile.has_rules_of(Profile::of(jdk))
            {
                writeln!(
                    out,
                    "  this JVM is JDK {jdk}, whose rules differ from those of the scenario's `jdk = {}`",
                    profile.version
                )?;
            }
        }
        let agreement = Agreement::of(scenario, Some(verdict), limit.is_none());
        let gave_up = |miss: &Miss| matches!(miss.observed, Err(NoPlan::LimitReached));
        if !confirmed && surprises.is_empty() && misses.iter().all(gave_up) {
            return Ok(Exit::Inconclusive.max(agreement.into()));
        }
        Ok(Exit::found_if(!confirmed).max(agreement.into()))
    }
}
