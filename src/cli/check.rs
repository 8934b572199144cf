//! `check` and `outcomes`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;

use super::console::{self, Exit, Failure, Format, Out, formats};
use super::search::{JdkArg, ScenarioArgs, SearchArgs, exit_for, verdict_name, with_progress};
use crate::error::{Error, Result};
use crate::report::style::{BAD, FAINT, GOOD, STRONG, UNSURE, count, paint};
use crate::report::text;
use crate::rules::Verdict;
use crate::scenario::Scenario;
use crate::search::{self, Limit};

/// Decide scenarios over all schedules, and explain the worst
#[derive(Args)]
#[command(
    after_help = "Examples:\n  clinch check scenarios\n  clinch check plugin.toml --explain\n  clinch check scenarios --format junit > clinch.xml"
)]
pub struct Check {
    /// Scenario files, or folders to search for *.toml
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Tell the story of an expected deadlock, hang or error too
    #[arg(long)]
    explain: bool,
    /// How to print the result
    #[arg(long, default_value = "text", value_parser = formats(&["text", "json"]))]
    format: Format,
    #[command(flatten)]
    jdk: JdkArg,
    #[command(flatten)]
    search: SearchArgs,
}

impl Check {
    pub fn run(self, out: &mut Out) -> Result<Exit, Failure> {
        let files = scenario_files(&self.paths)?;
        let (options, mut exits) = (self.search.options(), Vec::new());
        for file in &files {
            if options.progress.is_interrupted() {
                exits.push(Exit::Inconclusive);
                continue;
            }
            let scenario = match Scenario::open_with_jdk(file, self.jdk.home.as_deref()) {
                Ok(scenario) => scenario,
                Err(error) => {
                    exits.push(Failure::from(error).report());
                    continue;
                }
            };
            let check = with_progress(&scenario, &options, || scenario.check(&options));
            let exit = exit_for(&scenario, check.verdict(), check.limit);
            match self.format {
                Format::Json => console::json(out, &check_json(&scenario, &check))?,
                _ => {
                    headline(out, &scenario, check.verdict(), check.limit, check.states)?;
                    if let Some(worst) = check.worst.as_ref().filter(|_| exit != Exit::Clean || self.explain) {
                        text::story(out, &scenario, worst, Some("check"))?;
                    }
                }
            }
            out.flush()?;
            exits.push(exit);
        }
        if files.len() > 1 && self.format == Format::Text {
            let kinds = [
                (Exit::Clean, "as expected"),
                (Exit::Found, "not as expected"),
                (Exit::Inconclusive, "undecided"),
                (Exit::BadInput, "unreadable"),
            ];
            let tally = kinds.map(|(kind, words)| (exits.iter().filter(|&&exit| exit == kind).count(), words));
            let tally: Vec<_> = tally
                .iter()
                .filter(|(number, _)| *number > 0)
                .map(|(number, words)| format!("{number} {words}"))
                .collect();
            writeln!(out, "{}: {}", paint(STRONG, count(files.len(), "scenario")), tally.join(", "))?;
        }
        Ok(exits.into_iter().max().unwrap_or(Exit::Clean))
    }
}

pub fn scenario_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    Ok(paths.iter().map(|path| files_at(path)).collect::<Result<Vec<_>>>()?.concat())
}

fn files_at(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    // Hidden files include the `._name.toml` that macOS leaves beside each file.
    let is_shown =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_shown) {
        let entry = entry.map_err(|error| Error::in_file(path, error))?;
        let is_toml = entry.path().extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
        files.extend((is_toml && entry.file_type().is_file()).then(|| entry.into_path()));
    }
    if files.is_empty() { Err(Error::in_file(path, "no scenario (*.toml) in this folder")) } else { Ok(files) }
}

fn summary_json(scenario: &Scenario, verdict: Option<Verdict>, limit: Option<Limit>, states: u64) -> serde_json::Value {
    let mut summary = json!({
        "scenario": scenario.path().to_string_lossy(),
        "verdict": verdict_name(verdict),
        "expected": scenario.expected(),
        "complete": limit.is_none(),
        "states": states,
    });
    if let Some(limit) = limit {
        summary["limit"] = json!(limit);
    }
    summary
}

fn check_json(scenario: &Scenario, check: &search::Check) -> serde_json::Value {
    let mut summary = summary_json(scenario, check.verdict(), check.limit, check.states);
    if let Some(worst) = &check.worst {
        summary["threads"] = json!(worst.outcome)["threads"].take();
        summary["schedule"] = json!(worst.schedule);
    }
    summary
}

fn headline(
    out: &mut Out,
    scenario: &Scenario,
    verdict: Option<Verdict>,
    limit: Option<Limit>,
    states: u64,
) -> io::Result<()> {
    let (expected, states) = (scenario.expected(), count(states as usize, "state"));
    let (style, remark) = match (exit_for(scenario, verdict, limit), limit) {
        (exit, Some(limit)) => {
            let remark = format!("incomplete: the search {limit} after {states}, and a worse outcome may remain");
            (if exit == Exit::Found { BAD } else { UNSURE }, remark)
        }
        (Exit::Clean, _) if expected == Verdict::Ok => (GOOD, "every schedule".to_owned()),
        (Exit::Clean, _) => (GOOD, "as expected".to_owned()),
        _ => (BAD, format!("expected {expected}")),
    };
    let verdict = paint(style, format_args!("{:8}", verdict_name(verdict)));
    writeln!(out, "{verdict}  {}  {}", scenario.path().display(), paint(FAINT, format_args!("({remark})")))
}

/// List every distinct outcome of a scenario
#[derive(Args)]
#[command(after_help = "Example:\n  clinch outcomes scenarios/initialization/once.toml")]
pub struct Outcomes {
    #[command(flatten)]
    scenario: ScenarioArgs,
    /// How to print the result
    #[arg(long, default_value = "text", value_parser = formats(&["text", "json"]))]
    format: Format,
    #[command(flatten)]
    search: SearchArgs,
}

impl Outcomes {
    pub fn run(self, out: &mut Out) -> Result<Exit, Failure> {
        #[derive(serde::Serialize)]
        struct Listing<'a> {
            #[serde(flatten)]
            summary: serde_json::Value,
            outcomes: &'a [search::Run],
        }

        let (scenario, options) = (self.scenario.open()?, self.search.options());
        let found = with_progress(&scenario, &options, || scenario.outcomes(&options));
        if self.format == Format::Json {
            let summary = summary_json(&scenario, found.verdict(), found.limit, found.states);
            console::json(out, &Listing { summary, outcomes: &found.runs })?;
        } else {
            headline(out, &scenario, found.verdict(), found.limit, found.states)?;
            for (number, run) in (1..).zip(&found.runs) {
                let title = paint(STRONG, format_args!("{number} of {}: {}", found.runs.len(), run.outcome.verdict));
                writeln!(out, "\n  {title}  {}", paint(FAINT, format_args!("--schedule {}", run.schedule)))?;
                text::threads(out, &run.outcome)?;
            }
        }
        Ok(exit_for(&scenario, found.verdict(), found.limit))
    }
}
