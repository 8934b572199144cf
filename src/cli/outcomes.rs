//! `outcomes`.

use clap::Args;

use super::console::{Exit, Failure, Format, Out, formats};
use super::input::ScenarioArgs;
use super::progress::with_spinner;
use super::search::SearchArgs;
use crate::report::json;
use crate::report::summary::Summary;
use crate::report::text;
use crate::support::terminal::{Terminal, Tone, paint};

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
        let scenario = self.scenario.open()?;
        let mut options = self.search.options();
        options.up_to_symmetry = self.format == Format::Text;
        let found = with_spinner(&scenario, &options, || scenario.outcomes(&options));
        let summary = Summary {
            scenario: &scenario,
            verdict: found.verdict(),
            limit: found.limit,
            states: found.states,
        };
        if self.format == Format::Json {
            let all = json::Found::All {
                outcomes: &found.runs,
            };
            json::write(out, &json::Search::new(&summary, all))?;
        } else {
            let out = &mut Terminal::new(out);
            summary.headline(out)?;
            let more = if found.limit.is_some() {
                " or more"
            } else {
                ""
            };
            for (number, run) in (1..).zip(&found.runs) {
                let title = paint(
                    Tone::Strong,
                    format_args!(
                        "{number} of {}{more}: {}",
                        found.runs.len(),
                        run.outcome.verdict
                    ),
                );
                writeln!(out)?;
                writeln!(
                    out,
                    "  {title}  {}",
                    paint(Tone::Faint, format_args!("--schedule {}", run.schedule))
                )?;
                text::threads(out, &run.outcome)?;
            }
            if scenario
                .program()
                .threads
                .windows(2)
                .any(|pair| pair[0].body == pair[1].body)
            {
                writeln!(out)?;
                writeln!(
                    out,
                    "Outcomes that differ only by a swap of identical threads are shown once. \
                     `--format json` lists them all."
                )?;
            }
        }
        Ok(Exit::from(summary.agreement()))
    }
}
