//! What the commands that take scenarios read: files, folders and stored schedules.

use std::path::{Path, PathBuf};

use clap::Args;

use super::console::note;
use crate::checker::{Replayed, Run};
use crate::model::schedule::Schedule;
use crate::scenario::Scenario;
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::files::{has_extension, walk};

const MAX_WARNINGS: usize = 10;

/// A scenario file, and the JDK that its real classes see.
#[derive(Args)]
pub struct ScenarioArgs {
    /// The scenario
    pub file: PathBuf,
    #[command(flatten)]
    pub jdk: JdkArg,
}

#[derive(Args)]
pub struct JdkArg {
    /// The JDK to use [default: JAVA_HOME, then the java on the path]
    #[arg(long = "jdk", value_name = "HOME")]
    pub home: Option<PathBuf>,
}

impl ScenarioArgs {
    pub fn open(&self) -> Result<Scenario> {
        self.jdk.open(&self.file)
    }
}

impl JdkArg {
    /// Reads a scenario whose real classes see this JDK.
    pub fn open(&self, file: &Path) -> Result<Scenario> {
        let scenario = Scenario::open_with_jdk(file, self.home.as_deref())?;
        for warning in scenario.warnings().take(MAX_WARNINGS) {
            note(format_args!("note: {warning}"));
        }
        Ok(scenario)
    }
}

pub fn scenario_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    Ok(paths
        .iter()
        .map(|path| files_at(path))
        .collect::<Result<Vec<_>>>()?
        .concat())
}

fn files_at(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = Vec::new();
    for entry in walk(path) {
        let entry = entry.map_err(|error| Error::in_file(ErrorKind::Io, path, error))?;
        let is_toml = has_extension(entry.path(), &["toml"]);
        if is_toml && entry.file_type().is_file() {
            files.push(entry.into_path());
        }
    }
    if files.is_empty() {
        Err(Error::in_file(
            ErrorKind::Io,
            path,
            "no scenario (*.toml) in this folder",
        ))
    } else {
        Ok(files)
    }
}

/// Replays the value of a `--schedule` option. Returns the run, and the scenario under the rules that it follows.
pub fn replayed(scenario: &Scenario, argument: &str) -> Result<(Scenario, Run)> {
    let schedule = match argument.strip_prefix('@') {
        Some(path) => read_schedule(path).map_err(|error| error.at(path, None))?,
        None => argument.parse()?,
    };
    match scenario
        .replay_stored(&schedule)
        .map_err(|error| error.at(scenario.path(), None))?
    {
        Replayed::Run(run) => Ok((scenario.clone(), run)),
        Replayed::UnderOldRules(old, run) => {
            super::console::note(
                "note: this v1 schedule is replayed under the rules that it was stored with; no \
                 run under today's was found to have its outcome",
            );
            Ok((old, run))
        }
    }
}

fn read_schedule(path: &str) -> Result<Schedule> {
    /// The part of a command's JSON that has a schedule.
    #[derive(serde::Deserialize)]
    struct Stored {
        schedule: Option<String>,
        #[serde(default)]
        outcomes: Vec<Stored>,
    }

    let text = std::fs::read_to_string(path).map_err(|error| Error::new(ErrorKind::Io, error))?;
    let text = text.trim_start_matches('\u{feff}').trim();
    if !text.starts_with('{') {
        return text.parse();
    }
    let stored: Stored = serde_json::from_str(text).map_err(|error| {
        Error::new(
            ErrorKind::Schedule,
            format_args!("not the JSON of one run: {error}"),
        )
    })?;
    match &stored.outcomes.first().unwrap_or(&stored).schedule {
        Some(schedule) => schedule.parse(),
        None => Err(Error::new(
            ErrorKind::Schedule,
            "this JSON has no `schedule`",
        )),
    }
}
