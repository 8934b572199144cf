//! `scan`.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::report::json;
use clap::Args;

use super::classes::{BaselineArgs, ClassArgs};
use super::console::{Exit, Failure, Format, Out, formats};
use super::progress::{Bar, with_bar};
use super::search::{on_interrupt, seconds};
use crate::confirm::Workspace;
use crate::confirm::finding::{Reproducer, class_path_file};
use crate::java::classpath::{ClassPath, Jdk, SourceFiles};
use crate::report::{findings, html, sarif};
use crate::scan::{Finding, ScanOptions, scan};
use crate::support::error::Result;
use crate::support::files::write_whole;
use crate::support::terminal::Terminal;

/// Find the initialization deadlocks and the faulty loaders in real classes, without running them
#[derive(Args)]
#[command(after_help = "Examples:
  clinch scan app.jar
  clinch scan target/classes --classpath 'target/dependency/*' --baseline clinch.baseline
  clinch scan app.jar --confirm --keep reproducers")]
pub struct Scan {
    #[command(flatten)]
    classes: ClassArgs,
    #[command(flatten)]
    baseline: BaselineArgs,
    /// Also list the deadlocks that only reflection can enter
    #[arg(long)]
    all: bool,
    /// A system property that the program is started with
    #[arg(short = 'D', value_name = "KEY=VALUE")]
    properties: Vec<String>,
    /// Write each finding as a scenario, DIR/ID.toml
    #[arg(long, value_name = "DIR")]
    emit: Option<PathBuf>,
    /// Force each finding on a real JVM. THIS RUNS THE INITIALIZERS AND LOADERS AMONG THE CLASSES, AND AN APPLICATION'S MAIN METHOD: use it only on code that you trust
    #[arg(long)]
    confirm: bool,
    /// Give up confirming one finding after this many seconds
    #[arg(long, value_name = "SECONDS", default_value = "60", requires = "confirm", value_parser = seconds)]
    max_time: Duration,
    /// Write a stand-alone Java reproducer of each finding, DIR/Deadlock_ID.java or DIR/Race_ID.java
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// How to print the result
    #[arg(long, default_value = "text", value_parser = formats(&["text", "json", "sarif", "html"]))]
    format: Format,
}

impl Scan {
    pub fn run(self, out: &mut Out) -> Result<Exit, Failure> {
        let home = self.classes.jdk_home();
        let jdk = if self.confirm {
            Some(Jdk::require(home)?)
        } else {
            Jdk::locate(home)?
        };
        let path = self.classes.open(jdk.as_ref())?;
        let baseline = self.baseline.read(path)?;
        let options = ScanOptions {
            all: self.all,
            properties: self
                .properties
                .iter()
                .map(|it| it.split_once('=').unwrap_or((it, "")))
                .map(|(key, value)| (key.to_owned(), value.to_owned()))
                .collect(),
            filter: self.classes.filter(),
            ..ScanOptions::default()
        };
        let mut scan = with_bar("scanning", &options.progress, || scan(path, &options))?;
        let mut entries = scan.baseline_entries();
        let baselined =
            self.baseline
                .accept(baseline, &mut entries, path, &self.classes.filter())?;
        scan.retain(&entries);
        scan.merge_copies();
        self.write_files(&scan.findings)?;
        if let Some(jdk) = &jdk
            && self.confirm
            && !scan.findings.is_empty()
        {
            self.confirm(&mut scan.findings, path, jdk)?;
        }
        match self.format {
            Format::Json => {
                let result = json::Scan {
                    classes: scan.classes,
                    initializers: scan.initializers,
                    jdk: scan.jdk,
                    findings: &scan.findings,
                    conclusive: scan.is_conclusive(),
                    baselined,
                    left_out: scan.left_out,
                    unseen: &scan.unseen,
                };
                json::write(out, &result)?;
            }
            Format::Html => html::scan(out, &scan, baselined)?,
            Format::Sarif => {
                json::write(out, &sarif::Log::of_scan(&scan, &SourceFiles::new(path)))?
            }
            _ => {
                let out = &mut Terminal::new(out);
                findings::list(out, &scan.findings, &SourceFiles::new(path))?;
                findings::summary(out, &scan, baselined)?;
            }
        }
        Ok(if !scan.findings.is_empty() {
            Exit::Found
        } else if scan.is_conclusive() {
            Exit::Clean
        } else {
            Exit::Inconclusive
        })
    }

    /// Writes what `--emit` and `--keep` ask for.
    fn write_files(&self, findings: &[Finding]) -> Result<()> {
        for finding in findings {
            if let Some(folder) = &self.emit {
                let file = folder.join(format!("{}.toml", finding.id));
                write_whole(&file, finding.scenario.to_toml().as_bytes())?;
            }
            if let Some(folder) = &self.keep {
                let Reproducer { class, source } = finding.reproducer();
                write_whole(&folder.join(format!("{class}.java")), source.as_bytes())?;
            }
        }
        Ok(())
    }

    fn confirm(&self, findings: &mut [Finding], path: &ClassPath, jdk: &Jdk) -> Result<()> {
        let interruption = Arc::default();
        on_interrupt(Arc::clone(&interruption));
        let workspace = Workspace::new(jdk, interruption)?;
        let bar = Bar::new("confirming", findings.len());
        let class_path = class_path_file(&workspace, path)?;
        let reproducers: Vec<_> = findings.iter().map(Finding::reproducer).collect();
        let sources: Vec<_> = reproducers
            .iter()
            .map(|it| (it.class.clone(), it.source.clone()))
            .collect();
        workspace.compile(&sources)?;
        for (finding, reproducer) in findings.iter_mut().zip(&reproducers) {
            finding.confirmation = Some(reproducer.run(&workspace, &class_path, self.max_time)?);
            bar.advance();
        }
        Ok(())
    }
}
