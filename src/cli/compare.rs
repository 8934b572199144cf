//! `compare`.

use crate::support::id::Id;
use std::io::Write;

use crate::report::json;
use clap::Args;

use super::console::{Exit, Failure, Format, Out, formats, note};
use super::input::ScenarioArgs;
use super::progress::with_spinner;
use super::search::SearchArgs;
use crate::model::program::LoaderId;
use crate::report::summary::Agreement;
use crate::report::{html, policies};
use crate::scenario::{MAX_THREADS, Policy};
use crate::support::terminal::Terminal;

/// Decide and time a scenario under each locking policy
#[derive(Args)]
#[command(after_help = "Examples:
  clinch compare scenarios/locking/peer-loaders-serial.toml
  clinch compare scenarios/studies/start-up.toml --threads 1,2,4,8,16 --format csv")]
pub struct Compare {
    #[command(flatten)]
    scenario: ScenarioArgs,
    /// Sweep the number of threads: the `count` of each thread that has one, or else the first N threads
    #[arg(long, value_name = "N,N,...", value_delimiter = ',', value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_THREADS)))]
    threads: Vec<u32>,
    /// Also try the policies that this TOML file has, each a `[[policy]]` with a `load_class`
    #[arg(long, value_name = "FILE")]
    policies: Option<std::path::PathBuf>,
    /// How many seeded schedules to time
    #[arg(long, value_name = "N", default_value_t = 25, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    repeat: u32,
    /// How to print the result. svg is the chart of start-up times
    #[arg(long, default_value = "text", value_parser = formats(&["text", "json", "csv", "html", "svg"]))]
    format: Format,
    #[command(flatten)]
    search: SearchArgs,
}

impl Compare {
    pub fn run(self, out: &mut Out) -> Result<Exit, Failure> {
        let written = self.scenario.open()?;
        let own = match &self.policies {
            Some(path) => Policy::open(path)?,
            None => Vec::new(),
        };
        let options = self.search.options();
        if written.program().loaders.len() == LoaderId::APP.index() + 1 {
            note(
                "note: policies are for custom loaders, and this scenario has none, so each gives the same",
            );
        }
        let swept: Result<Vec<_>, _> = self
            .threads
            .iter()
            .map(|&count| written.with_threads(count))
            .collect();
        let mut assessments = Vec::new();
        let mut exit = Exit::Clean;
        for scenario in Some(swept?)
            .filter(|swept| !swept.is_empty())
            .unwrap_or_else(|| vec![written.clone()])
        {
            let found = with_spinner(&scenario, &options, || {
                scenario.compare_with(&own, &options, self.repeat)
            })?;
            // Other policies are expected to fail. What the scenario expects is of itself, as it is written.
            // With another number of threads, it may do better.
            if self.threads.is_empty() || found[0].verdict > Some(scenario.expected()) {
                exit =
                    exit.max(Agreement::of(&scenario, found[0].verdict, found[0].complete).into());
            }
            exit = exit.max(if found.iter().all(|it| it.complete) {
                Exit::Clean
            } else {
                Exit::Inconclusive
            });
            assessments.extend(found);
        }
        match self.format {
            Format::Json => json::write(
                out,
                &json::Comparison {
                    scenario: written.path().to_string_lossy(),
                    policies: &assessments,
                },
            )?,
            Format::Csv => policies::csv(out, &assessments)?,
            Format::Html => html::comparison(out, &written, &assessments)?,
            Format::Svg => writeln!(out, "{}", html::Chart::of_startup(&assessments))?,
            _ => policies::table(&mut Terminal::new(out), &assessments, self.repeat)?,
        }
        Ok(exit)
    }
}
