//! `journey`.

use std::path::PathBuf;

use crate::report::json;
use clap::Args;

use super::console::{Exit, Failure, Format, Out, formats};
use super::input::{JdkArg, replayed};
use crate::java::classpath::{ClassPath, Jdk};
use crate::model::rules::{Thread, Verdict};
use crate::report::journey;
use crate::report::style::{pad, widest};
use crate::scenario::{LoaderBuilder, Scenario, ScenarioBuilder, ThreadBuilder};
use crate::support::diagnostic::nearest;
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::files::has_extension;
use crate::support::terminal::{Terminal, Tone, paint};

/// Follow one class: which loaders are asked, who defines it from where, and each phase after that
#[derive(Args)]
#[command(
    after_help = "Examples:\n  clinch journey com.acme.Config app.jar 'lib/*'\n  clinch journey Logger \
        scenarios/delegation/child-first.toml"
)]
pub struct Journey {
    /// The class's binary name
    class: String,
    /// A scenario, or the class path of an application that uses the class
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The schedule to follow, or @FILE [default: one thread after another]
    #[arg(long)]
    schedule: Option<String>,
    #[command(flatten)]
    jdk: JdkArg,
    /// How to print the result
    #[arg(long, default_value = "text", value_parser = formats(&["text", "json"]))]
    format: Format,
}

impl Journey {
    pub fn run(self, out: &mut Out) -> Result<Exit, Failure> {
        let scenario = self.scenario()?;
        let (scenario, run) = match &self.schedule {
            Some(schedule) => replayed(&scenario, schedule)?,
            None => (scenario.clone(), scenario.run_in_turn()),
        };
        let program = scenario.program();
        let mut stops = Vec::new();
        let state = run
            .schedule
            .replay(program, &mut |thread: &Thread, event| {
                stops.extend(journey::stop(program, &self.class, thread, &event))
            })?;
        stops.extend(
            state
                .threads
                .iter()
                .filter_map(|thread| journey::dead_end(program, &self.class, thread)),
        );
        journey::fold(&mut stops);
        if stops.is_empty() {
            let known: Vec<_> = program
                .bindings
                .iter()
                .map(|binding| &*binding.name)
                .filter(|&name| name != self.class)
                .collect();
            let hint = nearest(&self.class, &known)
                .map_or_else(String::new, |name| format!("; did you mean `{name}`?"));
            return Err(Error::in_file(
                ErrorKind::Usage,
                scenario.path(),
                format_args!("no step of this run asks for `{}`{hint}", self.class),
            )
            .into());
        }
        let verdict = Verdict::of(program, &state);
        if self.format == Format::Json {
            json::write(
                out,
                &json::Journey {
                    class: &self.class,
                    verdict,
                    steps: &stops,
                },
            )?;
        } else {
            let out = &mut Terminal::new(out);
            let width = widest(stops.iter().map(|stop| &*stop.thread));
            writeln!(out, "{}", paint(Tone::Strong, &self.class))?;
            for stop in stops.iter() {
                writeln!(
                    out,
                    "  {}  {:10}  {}",
                    paint(Tone::Faint, pad(&stop.thread, width)),
                    stop.phase,
                    stop.text
                )?;
            }
            if verdict != Verdict::Ok || verdict != scenario.expected() {
                writeln!(
                    out,
                    "The run's verdict is {verdict}, and {} is expected.",
                    scenario.expected()
                )?;
            }
        }
        Ok(Exit::found_if(verdict != scenario.expected()))
    }

    fn scenario(&self) -> Result<Scenario> {
        let home = self.jdk.home.as_deref();
        if let [file] = &self.paths[..]
            && has_extension(file, &["toml"])
        {
            return self.jdk.open(file);
        }
        let classes = ClassPath::builder()
            .targets(&self.paths)
            .open_with(Some(&Jdk::require(home)?))?;
        let mut scenario = ScenarioBuilder::new();
        if let Some(version) = classes.jdk_version() {
            scenario = scenario.jdk(version);
        }
        let entries = self.paths.iter().map(|path| path.to_string_lossy());
        scenario
            .loader(LoaderBuilder::new("app").classpath(entries))
            .thread(ThreadBuilder::new("main").steps([format!("forname {}", self.class)]))
            .build_as("journey", home)
    }
}
