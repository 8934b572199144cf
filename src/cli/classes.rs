//! The options that `link` and `scan` share: which classes to read, and which results to leave out.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Once;
use std::time::{Duration, Instant};

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use rustc_hash::FxHashSet;

use super::console::note;
use super::input::JdkArg;
use crate::java::classpath::{ClassPath, ClassRef, Inputs, Jdk};
use crate::support::baseline;
use crate::support::error::{Error, Result};
use crate::support::words::count;

#[derive(Args)]
pub struct ClassArgs {
    /// Class files, folders, JARs, WARs, fat JARs, jmods, a JDK's lib/modules, or 'DIR/*'
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Dependencies, which are read but not reported on. Each can be whatever a PATH can
    #[arg(long, visible_alias = "cp", alias = "class-path", value_name = "A:B")]
    classpath: Vec<OsString>,
    #[command(flatten)]
    pub jdk: JdkArg,
    /// Report only on this package and those below it, or on this class
    #[arg(long, value_name = "PACKAGE", value_delimiter = ',')]
    include: Vec<String>,
    /// Do not report on this package and those below it, or on this class
    #[arg(long, value_name = "PACKAGE", value_delimiter = ',')]
    exclude: Vec<String>,
    /// Leave out what this file lists, so that only what is new counts
    #[arg(long, value_name = "FILE", conflicts_with = "write_baseline")]
    baseline: Option<PathBuf>,
    /// Accept all that is found: write it to this file, for --baseline
    #[arg(long, value_name = "FILE")]
    write_baseline: Option<PathBuf>,
}

impl ClassArgs {
    /// The class path, and the classes to report on. The class path lives as long as the process,
    /// since freeing a large one takes noticeable time.
    pub fn open(&self, jdk: Option<&Jdk>) -> Result<(&'static ClassPath, Vec<ClassRef>)> {
        let path = ClassPath::open(&Inputs {
            jdk,
            targets: &self.paths,
            dependencies: &self.dependencies(),
        })?;
        let mut classes = path.targets();
        if classes.is_empty() && !path.has_hidden_targets() {
            return Err(Error::in_file(
                &self.paths[0],
                "there is no class here to check",
            ));
        }
        if self.is_filtered() {
            let is_idle = |filter: &&String| {
                !classes
                    .iter()
                    .any(|&class| is_within(&path.binary_name(class), filter))
            };
            if let Some(filter) = self.include.iter().find(is_idle) {
                return Err(Error::new(format_args!(
                    "--include {filter} matches no class"
                )));
            }
            let matches = |filters: &[String], name: &str| {
                filters.iter().any(|filter| is_within(name, filter))
            };
            classes.retain(|&class| {
                let name = path.binary_name(class);
                (self.include.is_empty() || matches(&self.include, &name))
                    && !matches(&self.exclude, &name)
            });
            if classes.is_empty() {
                return Err(Error::new(
                    "--include and --exclude leave no class to check",
                ));
            }
        }
        Ok((Box::leak(Box::new(path)), classes))
    }

    /// Among other entries, build tools list POM files, and output folders that they had no need to create.
    fn dependencies(&self) -> Vec<PathBuf> {
        let entries = self
            .classpath
            .iter()
            .flat_map(std::env::split_paths)
            .filter(|path| !path.as_os_str().is_empty());
        let entries: Vec<_> = entries.collect();
        let is_void = |path: &PathBuf| match path.extension() {
            Some(extension) => extension == "pom",
            None => !path.exists() && !path.to_string_lossy().contains('*'),
        };
        let (void, used): (Vec<_>, Vec<_>) = entries.iter().cloned().partition(is_void);
        if used.is_empty() {
            return entries;
        }
        void.iter().for_each(|path| {
            note(format_args!(
                "note: {} is on --classpath and has no classes",
                path.display()
            ))
        });
        used
    }

    fn is_filtered(&self) -> bool {
        !self.include.is_empty() || !self.exclude.is_empty()
    }

    /// Reads the baseline, so that a bad one is refused before the work starts.
    pub fn baseline(&self, kind: &'static str) -> Result<Baseline<'_>> {
        let known = self
            .baseline
            .as_ref()
            .map(|path| baseline::read(path, kind))
            .transpose()?
            .unwrap_or_default();
        Ok(Baseline {
            kind,
            known,
            is_filtered: self.is_filtered(),
            write_to: self.write_baseline.as_ref(),
        })
    }
}

fn is_within(class: &str, filter: &str) -> bool {
    let filter = filter.trim().trim_end_matches(['*', '.']);
    filter.is_empty()
        || class
            .strip_prefix(filter)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '$']))
}

pub struct Baseline<'a> {
    kind: &'static str,
    known: FxHashSet<String>,
    /// Then a line may stand for a result that was only left out.
    is_filtered: bool,
    write_to: Option<&'a PathBuf>,
}

impl Baseline<'_> {
    /// Takes the accepted results out, and returns how many they were. `entry` gives a result's id and description.
    pub fn apply<T>(
        mut self,
        results: &mut Vec<T>,
        entry: impl Fn(&T) -> (String, String),
    ) -> Result<usize> {
        let before = results.len();
        if let Some(path) = self.write_to {
            baseline::write(
                path,
                self.kind,
                results.drain(..).map(|result| entry(&result)).collect(),
            )?;
            note(format_args!(
                "wrote {} to {}",
                count(before, "line"),
                path.display()
            ));
        } else if !self.known.is_empty() {
            let ids: FxHashSet<_> = results.iter().map(|result| entry(result).0).collect();
            results.retain(|result| !self.known.contains(&entry(result).0));
            self.known.retain(|id| !ids.contains(id));
            if !self.known.is_empty() && !self.is_filtered {
                let mut stale = Vec::from_iter(self.known.iter().map(String::as_str));
                stale.sort_unstable();
                let (lines, ids) = (count(stale.len(), "line"), stale.join(" "));
                note(format_args!(
                    "note: the baseline has {lines} that nothing matches any more: {ids}"
                ));
            }
        }
        Ok(before - results.len())
    }
}

/// A bar on the terminal, which appears only once the work has taken a while.
pub struct Progress {
    bar: ProgressBar,
    started: Instant,
    shown: Once,
}

impl Progress {
    pub fn new(what: &'static str, total: usize) -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {human_pos}/{human_len}")
            .expect("the template is valid");
        let bar = ProgressBar::hidden()
            .with_style(style)
            .with_message(what)
            .with_finish(indicatif::ProgressFinish::AndClear);
        bar.set_length(total as u64);
        Self {
            bar,
            started: Instant::now(),
            shown: Once::new(),
        }
    }

    pub fn advance(&self) {
        self.bar.inc(1);
        if self.started.elapsed() > Duration::from_millis(300) {
            self.shown.call_once(|| {
                self.bar
                    .set_draw_target(indicatif::ProgressDrawTarget::stderr())
            });
        }
    }
}
