//! `scan`.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use serde_json::json;

use super::classes::{ClassArgs, Progress};
use super::console::{self, Exit, Failure, Format, Out, formats};
use super::search::{on_interrupt, seconds};
use crate::confirm::Workspace;
use crate::confirm::finding::{Reproducer, class_path_file};
use crate::java::classpath::{ClassPath, Jdk};
use crate::report::{findings, html, sarif};
use crate::scan::{self, Finding};
use crate::support::error::{Error, Result};
use crate::support::files::write_whole;
use crate::support::terminal::Terminal;

/// Find the initialization deadlocks in real classes, without running them
#[derive(Args)]
#[command(after_help = "Examples:
  clinch scan app.jar
  clinch scan target/classes --classpath 'target/dependency/*' --baseline clinch.baseline
  clinch scan app.jar --confirm --keep reproducers")]
pub struct Scan {
    #[command(flatten)]
    classes: ClassArgs,
    /// Also list the deadlocks that only reflection can enter
    #[arg(long)]
    all: bool,
    /// Write each finding as a scenario, DIR/ID.toml
    #[arg(long, value_name = "DIR")]
    emit: Option<PathBuf>,
    /// Force each finding on a real JVM. THIS RUNS THE INITIALIZERS OF THE CLASSES: use it only on code that you trust
    #[arg(long)]
    confirm: bool,
    /// Give up confirming one finding after this many seconds
    #[arg(long, value_name = "SECONDS", default_value = "60", requires = "confirm", value_parser = seconds)]
    max_time: Duration,
    /// Write a stand-alone Java reproducer of each finding, DIR/Deadlock_ID.java
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// How to print the result
    #[arg(long, default_value = "text", value_parser = formats(&["text", "json", "sarif", "html"]))]
    format: Format,
}

impl Scan {
    pub fn run(self, out: &mut Out) -> Result<Exit, Failure> {
        let (baseline, home) = (
            self.classes.baseline("scan")?,
            self.classes.jdk.home.as_deref(),
        );
        let jdk = if self.confirm {
            Some(Jdk::require(home)?)
        } else {
            Jdk::locate(home)?
        };
        let (path, classes) = self.classes.open(jdk.as_ref())?;
        let progress = Progress::new("scanning", classes.len());
        let mut scan = scan::scan(path, &classes, self.all, || progress.advance());
        drop(progress);
        path.check_intact()?;
        if scan.unreadable.len() == classes.len()
            && let Some(&class) = classes.first()
        {
            let why = scan::flaw(path, class).unwrap_or_default();
            return Err(Error::in_file(&path.source(class).name, why).into());
        }
        let accepted = baseline.apply(&mut scan.findings, |it| {
            (
                it.id.clone(),
                format!("{}: {}", it.cycles[0].join(", "), it.shape.title()),
            )
        })?;
        for finding in &scan.findings {
            self.emit.iter().try_for_each(|folder| {
                write_whole(
                    &folder.join(format!("{}.toml", finding.id)),
                    finding.scenario.source.text.as_bytes(),
                )
            })?;
        }
        self.reproduce(&mut scan.findings, path, jdk.as_ref())?;
        let has_jdk = path.jdk.is_some();
        match self.format {
            Format::Json => {
                let unseen = json!({ "cut_short": scan.cut_short, "missing": scan.missing, "unreadable": scan.unreadable, "hidden": scan.hidden, "unopened": scan.unopened, "undecided": scan.undecided });
                let result = json!({
                    "classes": classes.len(), "initializers": scan.initializers, "jdk": path.jdk, "findings": scan.findings,
                    "baselined": accepted, "left_out": scan.left_out, "unseen": unseen,
                });
                console::json(out, &result)?;
            }
            Format::Html => html::scan(out, &scan, classes.len(), has_jdk)?,
            Format::Sarif => console::json(
                out,
                &sarif::log(scan.findings.iter().map(sarif::of_finding)),
            )?,
            _ => {
                let out = &mut Terminal::new(out);
                scan.findings
                    .iter()
                    .try_for_each(|finding| findings::finding(out, finding))?;
                findings::summary(out, &scan, classes.len(), has_jdk, accepted)?;
            }
        }
        let is_whole =
            !classes.is_empty() && scan.unreadable.is_empty() && scan.undecided.is_empty();
        Ok(Exit::found_if(!scan.findings.is_empty()).max(if is_whole {
            Exit::Clean
        } else {
            Exit::Inconclusive
        }))
    }

    fn reproduce(
        &self,
        findings: &mut [Finding],
        path: &ClassPath,
        jdk: Option<&Jdk>,
    ) -> Result<()> {
        let wanted = findings
            .iter()
            .filter(|_| self.confirm || self.keep.is_some());
        let reproducers: Vec<_> = wanted.map(Finding::reproducer).collect();
        for Reproducer { class, source } in &reproducers {
            self.keep.iter().try_for_each(|folder| {
                write_whole(&folder.join(format!("{class}.java")), source.as_bytes())
            })?;
        }
        let Some(jdk) = jdk.filter(|_| self.confirm && !findings.is_empty()) else {
            return Ok(());
        };
        let interruption = Arc::default();
        on_interrupt(Arc::clone(&interruption));
        let (workspace, progress) = (
            Workspace::new(jdk, interruption)?,
            Progress::new("confirming", findings.len()),
        );
        let class_path = class_path_file(&workspace, path)?;
        workspace.compile(
            &reproducers
                .iter()
                .map(|it| (it.class.clone(), it.source.clone()))
                .collect::<Vec<_>>(),
        )?;
        for (finding, reproducer) in findings.iter_mut().zip(&reproducers) {
            finding.confirmation = Some(reproducer.run(&workspace, &class_path, self.max_time)?);
            progress.advance();
        }
        Ok(())
    }
}
