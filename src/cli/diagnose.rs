//! `diagnose`.

use std::fs::File;
use std::path::{Path, PathBuf};

use clap::Args;

use super::classes::Dependencies;
use super::console::{Exit, Failure, Format, Out, formats};
use crate::diagnose::{Diagnosis, Health, diagnose};
use crate::java::classpath::{ClassPath, Jdk};
use crate::report::style::shell_word;
use crate::report::{diagnosis, html, json};
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::files::write_whole;
use crate::support::terminal::Terminal;

/// Explain the thread dump of a JVM that hangs
#[derive(Args)]
#[command(after_help = "Examples:
  jstack -l PID | clinch diagnose -
  clinch diagnose dump.txt app.jar 'lib/*' --emit hang")]
pub struct Diagnose {
    /// A thread dump, a log that has one, or - for standard input
    dump: PathBuf,
    /// The program's classes, which tell what the dump does not: whatever `scan` takes
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    dependencies: Dependencies,
    /// Write each hang as a scenario with its schedule, DIR/hang-N.toml and DIR/hang-N.schedule
    #[arg(long, value_name = "DIR")]
    emit: Option<PathBuf>,
    /// How to print the result
    #[arg(long, default_value = "text", value_parser = formats(&["text", "json", "html"]))]
    format: Format,
}

impl Diagnose {
    pub fn run(self, out: &mut Out) -> Result<Exit, Failure> {
        let mut classes = None;
        if !self.paths.is_empty() || self.dependencies.has_any() {
            let jdk = Jdk::locate(self.dependencies.jdk.home.as_deref())?;
            classes = Some(
                self.dependencies
                    .open(ClassPath::builder().targets(&self.paths), jdk.as_ref())?,
            );
        }
        let found = if self.dump == Path::new("-") {
            diagnose("standard input", std::io::stdin().lock(), classes)?
        } else {
            let file = File::open(&self.dump)
                .map_err(|error| Error::in_file(ErrorKind::Io, &self.dump, error))?;
            diagnose(&self.dump, file, classes)?
        };
        let replays = self
            .emit
            .as_deref()
            .map(|folder| emit(folder, &found))
            .transpose()?;
        match self.format {
            Format::Json => json::write(out, &found)?,
            Format::Html => html::diagnosis(out, &found)?,
            _ => diagnosis::text(
                &mut Terminal::new(out),
                &found,
                &replays.unwrap_or_default(),
            )?,
        }
        Ok(if found.verdict == Health::Clean {
            Exit::Clean
        } else {
            Exit::Found
        })
    }
}

/// Writes the hangs that have the dump's verdict, and gives the command that replays each.
fn emit(folder: &Path, diagnosis: &Diagnosis) -> Result<Vec<String>> {
    let worst = diagnosis
        .hangs
        .iter()
        .filter(|hang| hang.verdict == diagnosis.verdict);
    let mut commands = Vec::new();
    for ((scenario, run), number) in worst.map_while(|hang| hang.replay.as_ref()).zip(1..) {
        let file = folder.join(format!("hang-{number}.toml"));
        let schedule = file.with_extension("schedule");
        write_whole(&file, scenario.to_toml().as_bytes())?;
        write_whole(&schedule, format!("{}\n", run.schedule).as_bytes())?;
        commands.push(format!(
            "clinch replay {} --schedule {}",
            shell_word(&file.to_string_lossy()),
            shell_word(&format!("@{}", schedule.display()))
        ));
    }
    Ok(commands)
}
