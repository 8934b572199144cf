//! `run` and `replay`.

use std::collections::BTreeMap;
use std::io;

use clap::Args;

use super::console::{Exit, Failure, Format, Out, formats};
use super::input::{ScenarioArgs, replayed};
use crate::checker;
use crate::model::rules::{Outcome, Verdict};
use crate::model::schedule::Schedule;
use crate::report::html::{self, Section};
use crate::report::{json, text};
use crate::runtime::Runtime;
use crate::scenario::Scenario;
use crate::support::error::Result;
use crate::support::terminal::{Terminal, Tone, paint};
use crate::support::words::count;

/// Run a scenario live on tokio, and record its schedule
#[derive(Args)]
#[command(
    after_help = "Examples:\n  clinch run scenarios/dead-thread/dead-thread.toml -v\n  clinch run \
        plugin.toml --repeat 1000"
)]
pub struct Run {
    #[command(flatten)]
    scenario: ScenarioArgs,
    /// Run it this many times, under different delays, and tally the outcomes
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    /// How to print the result
    #[arg(long, default_value = "text", value_parser = formats(&["text", "json"]))]
    format: Format,
}

impl Run {
    pub fn run(self, out: &mut Out) -> Result<Exit, Failure> {
        let scenario = self.scenario.open()?;
        let mut runtime = Runtime::new()?;
        let mut tally: BTreeMap<Outcome, (usize, Schedule)> = BTreeMap::new();
        let mut worst = Verdict::Ok;
        for _ in 0..self.repeat {
            let run = runtime.run(&scenario);
            worst = worst.max(run.outcome.verdict);
            match self.format {
                Format::Json => json::write(out, &run)?,
                _ if self.repeat == 1 => tell(&mut Terminal::new(out), &scenario, &run)?,
                _ => {
                    let (times, shortest) = tally
                        .entry(run.outcome)
                        .or_insert_with(|| (0, run.schedule.clone()));
                    *times += 1;
                    if run.schedule.switches() < shortest.switches() {
                        *shortest = run.schedule;
                    }
                }
            }
        }
        let out = &mut Terminal::new(out);
        if !tally.is_empty() {
            let summary = format!(
                "{}, {}",
                count(self.repeat as usize, "run"),
                count(tally.len(), "outcome")
            );
            writeln!(out, "{}  ({summary})", headline(&scenario, worst))?;
        }
        for (outcome, (times, schedule)) in tally.iter().rev() {
            let title = paint(
                Tone::Strong,
                format_args!("{}: {}", count(*times, "run"), outcome.verdict),
            );
            writeln!(out)?;
            writeln!(
                out,
                "  {title}  {}",
                paint(Tone::Faint, format_args!("--schedule {schedule}"))
            )?;
            text::threads(out, outcome)?;
        }
        Ok(Exit::found_if(worst != scenario.expected()))
    }
}

fn headline(scenario: &Scenario, verdict: Verdict) -> String {
    let path = scenario.path().display();
    let expected = scenario.expected();
    let remark = if verdict == expected {
        String::new()
    } else {
        format!("  (expected {expected})")
    };
    let verdict = paint(
        if verdict == Verdict::Ok {
            Tone::Good
        } else {
            Tone::Bad
        },
        format_args!("{verdict:8}"),
    );
    format!("{verdict}  {path}{}", paint(Tone::Faint, remark))
}

fn tell(out: &mut Terminal, scenario: &Scenario, run: &checker::Run) -> io::Result<()> {
    writeln!(out, "{}", headline(scenario, run.outcome.verdict))?;
    text::threads(out, &run.outcome)?;
    text::explanation(out, scenario, run, None)
}

/// Repeat one schedule exactly
#[derive(Args)]
#[command(
    after_help = "Examples:\n  clinch replay plugin.toml --schedule v2-0a1b2c3d-1x12.2x30\n  clinch replay \
        plugin.toml --schedule @run.json --format html > run.html"
)]
pub struct Replay {
    #[command(flatten)]
    scenario: ScenarioArgs,
    /// The schedule, or @FILE for a file that holds it or the JSON that came with it
    #[arg(long)]
    schedule: String,
    /// How to print the result
    #[arg(long, default_value = "text", value_parser = formats(&["text", "json", "html"]))]
    format: Format,
}

impl Replay {
    pub fn run(self, out: &mut Out) -> Result<Exit, Failure> {
        let scenario = self.scenario.open()?;
        let (scenario, run) = replayed(&scenario, &self.schedule)?;
        let verdict = run.outcome.verdict;
        let is_expected = run.outcome.verdict == scenario.expected();
        match self.format {
            Format::Json => json::write(out, &run)?,
            Format::Html => html::scenarios(
                out,
                &[Section::new(
                    &scenario,
                    verdict.to_string(),
                    "one schedule".to_owned(),
                    is_expected,
                    Some(&run),
                )],
            )?,
            _ => tell(&mut Terminal::new(out), &scenario, &run)?,
        }
        Ok(Exit::found_if(!is_expected))
    }
}
