//! Scenario files: reading them, and what can be asked of one.

mod document;
mod imports;
mod lower;
mod real;
mod step;
mod toml;
mod variation;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use toml::keys::{MAX_THREADS, schema};
pub(crate) use variation::Variation;

use crate::model::program::Program;
use crate::model::rules::Verdict;
use crate::support::diagnostic::{Diagnostics, Source};
use crate::support::error::{Error, Result};
use crate::support::files::has_extension;

const MAX_FILE_SIZE: u64 = 64 << 20;

/// Loaders, classes and threads, read from a scenario file and found free of mistakes.
#[derive(Clone, Debug)]
pub struct Scenario {
    pub(crate) source: Arc<Source>,
    program: Arc<Program>,
    description: String,
    expected: Verdict,
    idle_imports: Vec<document::Word>,
    jdk_home: Option<PathBuf>,
    pub(crate) variation: Variation,
}

impl Scenario {
    /// Reads a scenario file. Real classes see the JDK of `JAVA_HOME`, or else the `java` on the path.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with_jdk(path, None)
    }

    /// Reads a scenario file whose real classes see the JDK at `jdk_home`.
    pub fn open_with_jdk(path: impl AsRef<Path>, jdk_home: Option<&Path>) -> Result<Self> {
        let path = path.as_ref();
        if has_extension(path, &["jar", "war", "class"]) {
            return Err(Error::in_file(
                path,
                "this is not a scenario; `clinch scan` and `clinch link` read real classes",
            ));
        }
        let mut text = String::new();
        let read = std::fs::File::open(path)
            .and_then(|file| file.take(MAX_FILE_SIZE + 1).read_to_string(&mut text));
        if read.map_err(|error| Error::in_file(path, error))? as u64 > MAX_FILE_SIZE {
            return Err(Error::in_file(
                path,
                format_args!("a scenario can have at most {} MiB", MAX_FILE_SIZE >> 20),
            ));
        }
        Self::build(
            Arc::new(Source::new(path.to_owned(), &text)),
            jdk_home,
            Variation::default(),
        )
    }

    /// Reads a scenario from its text. A `classpath` in it is relative to the working directory.
    pub fn parse(text: &str) -> Result<Self> {
        Self::parse_with_jdk("scenario.toml", text, None)
    }

    /// As `parse`, with the JDK that real classes see.
    pub(crate) fn parse_with_jdk(name: &str, text: &str, jdk_home: Option<&Path>) -> Result<Self> {
        Self::build(
            Arc::new(Source::new(name.into(), text)),
            jdk_home,
            Variation::default(),
        )
    }

    pub(crate) fn vary(&self, variation: Variation) -> Result<Self> {
        Self::build(self.source.clone(), self.jdk_home.as_deref(), variation)
    }

    fn build(source: Arc<Source>, jdk_home: Option<&Path>, variation: Variation) -> Result<Self> {
        let mut diagnostics = Diagnostics::new(source.clone());
        let Some(mut document) = toml::read(&source.text, &mut diagnostics) else {
            return Err(diagnostics.into());
        };
        variation.apply(&mut document);
        let paths = real::class_paths(&document, &source.path, jdk_home, &mut diagnostics)?;
        let mut lower = || {
            let real = real::RealClasses::new(&paths, document.jdk);
            let program = lower::lower(&document, &real, &mut diagnostics);
            if let Some((name, entry)) = real.lacking().zip(
                document
                    .loaders
                    .iter()
                    .find_map(|loader| loader.classpath.first()),
            ) {
                diagnostics.advise(
                    &entry.span,
                    format!("real classes need `{name}`, and no JDK was found"),
                    "pass --jdk HOME, or set JAVA_HOME",
                );
            }
            program
        };
        let program = Arc::new(if paths.is_empty() {
            lower()
        } else {
            crate::java::interpreter::with_deep_stack(lower)
        });
        paths.iter().try_for_each(|(_, path)| path.check_intact())?;
        if !diagnostics.is_empty() {
            return Err(diagnostics.into());
        }
        let expected = document.expected.unwrap_or(Verdict::Ok);
        Ok(Self {
            idle_imports: imports::idle(&document, &program),
            source,
            program,
            description: document.description,
            expected,
            jdk_home: jdk_home.map(Path::to_owned),
            variation,
        })
    }

    /// The file that it was read from.
    pub fn path(&self) -> &Path {
        &self.source.path
    }

    /// Its `description`.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// The verdict under its `[expect]`.
    pub fn expected(&self) -> Verdict {
        self.expected
    }

    /// What is valid in it but most likely a slip, each with its place.
    pub(crate) fn warnings(&self) -> impl Iterator<Item = String> {
        self.idle_imports.iter().map(|pattern| {
            let line = self.source.line(pattern.span.start);
            format!(
                "{}:{line}: the import `{}` matches no class",
                self.path().display(),
                pattern.text
            )
        })
    }

    #[doc(hidden)]
    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }
}
