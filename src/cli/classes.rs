//! The options of the commands that read real classes: which classes to read, and which results to leave out.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Args;

use super::console::note;
use super::input::JdkArg;
use crate::java::classpath::{ClassFilter, ClassPath, ClassPathBuilder, Jdk};
use crate::support::baseline::{Baseline, BaselineEntry};
use crate::support::error::Result;
use crate::support::words::count;

#[derive(Args)]
pub struct ClassArgs {
    /// Class files, folders, JARs, WARs, fat JARs, jmods, a JDK's lib/modules, 'DIR/*', or a Maven or Gradle project. @FILE reads arguments from a file
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub dependencies: Dependencies,
    /// Report only on this package and those below it, or on this class
    #[arg(long, value_name = "PACKAGE", value_delimiter = ',')]
    include: Vec<String>,
    /// Do not report on this package and those below it, or on this class
    #[arg(long, value_name = "PACKAGE", value_delimiter = ',')]
    exclude: Vec<String>,
}

#[derive(Args)]
pub struct Dependencies {
    /// Dependencies, which are read but not reported on. Each can be whatever a PATH can
    #[arg(long, visible_alias = "cp", alias = "class-path", value_name = "A:B")]
    classpath: Vec<OsString>,
    #[command(flatten)]
    pub jdk: JdkArg,
}

#[derive(Args)]
pub struct BaselineArgs {
    /// Leave out what this file lists, so that only what is new counts
    #[arg(long, value_name = "FILE", conflicts_with = "write_baseline")]
    baseline: Option<PathBuf>,
    /// Accept all that is found: write it to this file, for --baseline
    #[arg(long, value_name = "FILE")]
    write_baseline: Option<PathBuf>,
}

impl ClassArgs {
    pub fn open(&self, jdk: Option<&Jdk>) -> Result<&'static ClassPath> {
        self.dependencies
            .open(ClassPath::builder().targets(&self.paths), jdk)
    }

    pub fn jdk_home(&self) -> Option<&Path> {
        self.dependencies.jdk.home.as_deref()
    }

    pub fn filter(&self) -> ClassFilter {
        ClassFilter {
            include: self.include.clone(),
            exclude: self.exclude.clone(),
        }
    }
}

impl Dependencies {
    /// The class path lives as long as the process, since freeing a large one takes noticeable time.
    pub fn open(&self, targets: ClassPathBuilder, jdk: Option<&Jdk>) -> Result<&'static ClassPath> {
        let entries = self
            .classpath
            .iter()
            .flat_map(std::env::split_paths)
            .filter(|path| !path.as_os_str().is_empty());
        let path = targets.dependencies(entries).open_with(jdk)?;
        for why in &path.skipped {
            note(format_args!("note: passed over, as `java` would: {why}"));
        }
        Ok(Box::leak(Box::new(path)))
    }

    pub fn has_any(&self) -> bool {
        !self.classpath.is_empty()
    }
}

impl BaselineArgs {
    /// Reads the baseline, so that a bad one is refused before the work starts. A module with no classes needs none.
    pub fn read<T: BaselineEntry>(&self, path: &ClassPath) -> Result<Option<Baseline<T>>> {
        self.baseline
            .as_ref()
            .filter(|_| !path.is_empty_project)
            .map(Baseline::read)
            .transpose()
    }

    /// Takes the accepted results out, and returns how many they were.
    pub fn accept<T: BaselineEntry>(
        &self,
        baseline: Option<Baseline<T>>,
        results: &mut Vec<T>,
        classes: &ClassPath,
        filter: &ClassFilter,
    ) -> Result<usize> {
        if let Some(path) = &self.write_baseline
            && !classes.is_empty_project
        {
            Baseline::write(path, results)?;
            note(format_args!(
                "wrote {} to {}",
                count(results.len(), "line"),
                path.display()
            ));
            return Ok(std::mem::take(results).len());
        }
        let Some(baseline) = baseline else {
            return Ok(0);
        };
        let stale = baseline.unmatched(results);
        // With a filter, a line may stand for a result that was only left out.
        if !stale.is_empty() && filter.is_empty() {
            let lines = count(stale.len(), "line");
            note(format_args!(
                "note: the baseline has {lines} that nothing matches any more: {}",
                stale.join(" ")
            ));
        }
        Ok(baseline.remove_accepted(results))
    }
}
