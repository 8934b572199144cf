//! `confirm`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use serde_json::json;

use super::classes::Progress;
use super::console::{self, Exit, Failure, Format, Out, formats};
use super::input::{JdkArg, replayed, scenario_files};
use super::search::SearchArgs;
use crate::classpath::Jdk;
use crate::error::{Error, Result};
use crate::explain::words::count;
use crate::files::write_whole;
use crate::jvm::Workspace;
use crate::jvm::stage::{self, Performance, Script};
use crate::report::style::{BAD, FAINT, GOOD, paint};
use crate::report::text;
use crate::rules::Verdict;
use crate::search::Options;

/// How many scenarios share a JVM, in which their stuck threads stay behind.
const BATCH: usize = 40;

/// Force a scenario's worst outcome on a real JVM, and compare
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

impl Confirm {
    pub fn run(self, out: &mut Out) -> Result<Exit, Failure> {
        let (files, options) = (scenario_files(&self.paths)?, self.search.options());
        let jdk = Jdk::require(self.jdk.home.as_deref())?;
        let workspace = Workspace::new(&jdk, options.progress.clone())?;
        let (mut exit, progress) = (Exit::Clean, Progress::new("confirming", files.len()));
        let mut numbered = files.iter().enumerate().map(|(index, file)| {
            (if files.len() == 1 { "Scenario".to_owned() } else { format!("Scenario{}", index + 1) }, file)
        });
        while numbered.len() > 0 {
            let (mut scripts, mut sources) = (Vec::new(), stage::stage_sources());
            for (class, file) in numbered.by_ref().take(BATCH) {
                if options.progress.is_interrupted() {
                    return Err(Error::interrupted().into());
                }
                match self
                    .script(file, &options)
                    .and_then(|script| script.map(|script| Ok((script.source(&class)?, script))).transpose())
                {
                    Ok(Some((source, script))) => {
                        sources.push((class.clone(), source));
                        scripts.push((class, script));
                    }
                    Ok(None) => {
                        console::note(format_args!(
                            "{}: the search reached a limit, so there is no outcome to confirm",
                            file.display()
                        ));
                        exit = exit.max(Exit::Inconclusive);
                    }
                    Err(error) => exit = Failure::from(error).report(),
                }
            }
            if scripts.is_empty() {
                continue;
            }
            for (class, source) in &sources {
                self.keep
                    .iter()
                    .try_for_each(|folder| write_whole(&folder.join(format!("{class}.java")), source.as_bytes()))?;
            }
            workspace.compile(&sources)?;
            let limit = options.max_time.max(Duration::from_secs(60)).saturating_mul(scripts.len() as u32);
            let performances = stage::perform(&workspace, &scripts, limit)?;
            for ((_, script), performance) in scripts.iter().zip(&performances) {
                exit = exit.max(self.report(out, script, performance, jdk.jre_lib().is_some())?);
                progress.advance();
            }
            out.flush()?;
        }
        Ok(exit)
    }

    /// None if the search could not say what to force, or to expect.
    fn script(&self, file: &Path, options: &Options) -> Result<Option<Script>> {
        let scenario = self.jdk.open(file)?;
        let mut runs =
            Vec::from_iter(self.schedule.as_ref().map(|schedule| replayed(&scenario, schedule)).transpose()?);
        if self.every_outcome || self.repeat > 0 {
            let outcomes = scenario.outcomes(options);
            if outcomes.limit.is_some() {
                return Ok(None);
            }
            runs.extend(outcomes.runs);
        } else if runs.is_empty() {
            let check = scenario.check(options);
            if check.verdict().is_none() {
                return Ok(None);
            }
            runs.push(check.worst.unwrap_or_else(|| scenario.run_in_turn()));
        }
        let forced = if self.every_outcome { runs.len() } else { 1 };
        Script::new(scenario, runs, forced, self.repeat).map(Some)
    }

    fn report(
        &self,
        out: &mut Out,
        script: &Script,
        Performance { misses, surprises }: &Performance,
        is_8: bool,
    ) -> io::Result<Exit> {
        let (scenario, worst) = (&script.scenario, script.forced().next());
        let (verdict, confirmed) =
            (worst.map_or(Verdict::Ok, |outcome| outcome.verdict), misses.is_empty() && surprises.is_empty());
        if self.format == Format::Json {
            let misses: Vec<_> =
                misses.iter().map(|miss| json!({ "model": miss.wanted, "jvm": miss.observed })).collect();
            let result = json!({
                "scenario": scenario.path().to_string_lossy(), "verdict": verdict, "expected": scenario.expected(), "confirmed": confirmed,
                "threads": json!(worst)["threads"], "forced": script.forced().count() - misses.len(), "missed": misses, "free_runs": self.repeat, "unexpected": surprises,
            });
            console::json(out, &result)?;
        } else {
            let status = if confirmed { paint(GOOD, "confirmed") } else { paint(BAD, "not confirmed") };
            let forced = format!(
                "{} of {} forced",
                script.forced().count() - misses.len(),
                count(script.forced().count(), "outcome")
            );
            let free =
                if self.repeat > 0 { format!(", {}", count(self.repeat as usize, "free run")) } else { String::new() };
            let expected = if verdict == scenario.expected() {
                String::new()
            } else {
                format!(", expected {}", scenario.expected())
            };
            writeln!(
                out,
                "{status}  {verdict}  {}  {}",
                scenario.path().display(),
                paint(FAINT, format_args!("({forced}{free}{expected})"))
            )?;
            worst
                .filter(|_| confirmed && self.paths == [scenario.path()])
                .map_or(Ok(()), |outcome| text::threads(out, outcome))?;
            for miss in misses {
                writeln!(out, "  the model has:")?;
                text::threads(out, &miss.wanted)?;
                match &miss.observed {
                    Some(observed) => writeln!(out, "  the JVM gave: {observed}")?,
                    None => writeln!(
                        out,
                        "  which needs a switch between threads inside the VM, where no Java code can force one"
                    )?,
                }
            }
            if !confirmed && is_8 != (scenario.program().jdk == 8) {
                writeln!(out, "  JDK 8 has rules of its own, and the scenario has `jdk = {}`", scenario.program().jdk)?;
            }
            surprises
                .iter()
                .try_for_each(|observed| writeln!(out, "  a free run gave what the model does not have: {observed}"))?;
        }
        Ok(Exit::found_if(!confirmed || verdict != scenario.expected()))
    }
}
