//! `check`.

use std::io::{self, Write};
use std::path::PathBuf;

use crate::model::rules::Threads;
use crate::report::json;
use clap::Args;

use super::console::{Exit, Failure, Format, Out, formats};
use super::input::{JdkArg, scenario_files};
use super::progress::with_spinner;
use super::search::SearchArgs;
use crate::checker::{Options, verdict_name};
use crate::report::html::{self, Section};
use crate::report::junit::{self, Case};
use crate::report::summary::Summary;
use crate::report::text;
use crate::scenario::Scenario;
use crate::support::error::Result;
use crate::support::terminal::{Terminal, Tone, paint};
use crate::support::words::count;

/// Decide scenarios over all schedules, and explain the worst
#[derive(Args)]
#[command(
    after_help = "Examples:\n  clinch check scenarios\n  clinch check plugin.toml --explain\n  clinch \
        check scenarios --format junit > clinch.xml"
)]
pub struct Check {
    /// Scenario files, or folders to search for *.toml
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Explain an expected deadlock, hang or error too
    #[arg(long)]
    explain: bool,
    /// How to print the result
    #[arg(long, default_value = "text", value_parser = formats(&["text", "json", "junit", "html"]))]
    format: Format,
    #[command(flatten)]
    jdk: JdkArg,
    #[command(flatten)]
    search: SearchArgs,
}

/// What the formats that are written at the end have gathered.
#[derive(Default)]
struct Gathered {
    cases: Vec<(String, Case, String)>,
    sections: Vec<Section>,
}

impl Check {
    pub fn run(self, out: &mut Out) -> Result<Exit, Failure> {
        let files = scenario_files(&self.paths)?;
        let options = self.search.options();
        let mut gathered = Gathered::default();
        let mut exits = Vec::new();
        for file in &files {
            let name = file.display().to_string();
            exits.push(match self.jdk.open(file) {
                Ok(scenario) => self.check(out, &scenario, &options, &mut gathered)?,
                Err(error) => {
                    gathered
                        .cases
                        .push((name.clone(), Case::Undecided, error.to_string()));
                    gathered
                        .sections
                        .push(Section::unreadable(name, error.to_string()));
                    Failure::from(error).report()
                }
            });
            out.flush()?;
            if options.progress.is_interrupted() {
                exits.resize(files.len(), Exit::Inconclusive);
                break;
            }
        }
        match self.format {
            Format::Junit => junit::write(out, gathered.cases)?,
            Format::Html => html::scenarios(out, &gathered.sections)?,
            Format::Text if files.len() > 1 => tally(&mut Terminal::new(out), &exits)?,
            _ => {}
        }
        Ok(exits.into_iter().max().unwrap_or(Exit::Clean))
    }

    fn check(
        &self,
        out: &mut Out,
        scenario: &Scenario,
        options: &Options,
        gathered: &mut Gathered,
    ) -> io::Result<Exit> {
        let check = with_spinner(scenario, options, || scenario.check(options));
        let summary = Summary {
            scenario,
            verdict: check.verdict(),
            limit: check.limit,
            states: check.states,
        };
        let exit = Exit::from(summary.agreement());
        let worst = check.worst.as_ref();
        let tell = |out: &mut Terminal| {
            summary.headline(out)?;
            match worst {
                Some(worst) if exit != Exit::Clean || self.explain => {
                    text::explanation(out, scenario, worst, Some("check"))
                }
                _ => Ok(()),
            }
        };
        match self.format {
            Format::Json => {
                let found = match worst {
                    Some(run) => json::Found::Worst {
                        threads: Threads(&run.outcome.threads),
                        schedule: &run.schedule,
                    },
                    None => json::Found::Nothing {},
                };
                json::write(out, &json::Search::new(&summary, found))?;
            }
            Format::Junit => {
                let mut plain = anstream::StripStream::new(Vec::new());
                tell(&mut Terminal::new(&mut plain))?;
                let case = match exit {
                    Exit::Clean => Case::Passed,
                    Exit::Found => Case::Failed,
                    _ => Case::Undecided,
                };
                gathered.cases.push((
                    scenario.path().display().to_string(),
                    case,
                    String::from_utf8_lossy(&plain.into_inner()).into_owned(),
                ));
            }
            Format::Html => gathered.sections.push(Section::new(
                scenario,
                verdict_name(summary.verdict),
                summary.remark(),
                exit == Exit::Clean,
                worst,
            )),
            _ => tell(&mut Terminal::new(out))?,
        }
        Ok(exit)
    }
}

fn tally(out: &mut Terminal, exits: &[Exit]) -> io::Result<()> {
    let kinds = [
        (Exit::Clean, "as expected"),
        (Exit::Found, "not as expected"),
        (Exit::Inconclusive, "undecided"),
        (Exit::BadInput, "unreadable"),
    ];
    let counts =
        kinds.map(|(kind, words)| (exits.iter().filter(|&&exit| exit == kind).count(), words));
    let counts: Vec<_> = counts
        .iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, words)| format!("{number} {words}"))
        .collect();
    writeln!(
        out,
        "{}: {}",
        paint(Tone::Strong, count(exits.len(), "scenario")),
        counts.join(", ")
    )
}
