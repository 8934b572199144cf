//! Scenarios: read from a file or built in code, and lowered to the program that the rules run.

mod builder;
mod document;
mod imports;
mod lower;
mod policy;
pub(crate) mod real;
mod spelling;
mod step;
mod toml;
mod variation;

use std::borrow::Cow;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use builder::{ClassBuilder, LoaderBuilder, ScenarioBuilder, ThreadBuilder};
pub(crate) use lower::DELEGATION_LOOP;
pub use policy::Policy;
pub(crate) use step::Step;
pub(crate) use toml::keys::{MAX_THREADS, schema};
pub(crate) use variation::Variation;

use crate::java::interpreter::with_deep_stack;
use crate::model::program::{Position, Program, SiteId};
use crate::model::rules::Verdict;
use crate::support::diagnostic::{Diagnostics, Source};
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::files::has_extension;

const MAX_FILE_SIZE: u64 = 64 << 20;

/// Loaders, classes and threads that have been found free of mistakes.
#[derive(Clone, Debug)]
pub struct Scenario {
    definition: Arc<Definition>,
    pub(crate) variation: Variation,
    program: Arc<Program>,
}

/// A scenario as it was written, from which its variations are lowered.
#[derive(Debug)]
struct Definition {
    source: Arc<Source>,
    document: document::Document,
    jdk_home: Option<PathBuf>,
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
                ErrorKind::Scenario,
                path,
                "this is not a scenario; `clinch scan` and `clinch link` read real classes",
            ));
        }
        Self::read(Source::new(path.to_owned(), &read_text(path)?), jdk_home)
    }

    /// Reads a scenario from its text. A `classpath` in it is relative to the working directory.
    pub fn parse(text: &str) -> Result<Self> {
        Self::read(Source::new("scenario.toml".into(), text), None)
    }

    fn read(source: Source, jdk_home: Option<&Path>) -> Result<Self> {
        let source = Arc::new(source);
        let mut diagnostics = Diagnostics::new(source.clone());
        let Some(document) = toml::read(&source.text, &mut diagnostics) else {
            return Err(diagnostics.into());
        };
        let definition = Definition {
            source,
            document,
            jdk_home: jdk_home.map(Path::to_owned),
        };
        Self::new(Arc::new(definition), Variation::default(), diagnostics)
    }

    pub(crate) fn vary(&self, variation: Variation) -> Result<Self> {
        let diagnostics = Diagnostics::new(self.definition.source.clone());
        Self::new(self.definition.clone(), variation, diagnostics)
    }

    /// `diagnostics` has the mistakes that were found on the way here.
    fn new(
        definition: Arc<Definition>,
        variation: Variation,
        mut diagnostics: Diagnostics,
    ) -> Result<Self> {
        let Definition {
            source,
            document,
            jdk_home,
        } = &*definition;
        document.check(&mut diagnostics);
        let paths = real::class_paths(
            document,
            &source.path,
            jdk_home.as_deref(),
            &mut diagnostics,
        )?;
        let mut document = Cow::Borrowed(document);
        if document.loaders.iter().any(|loader| loader.class.is_some()) {
            with_deep_stack(|| {
                real::read_loader_classes(document.to_mut(), &paths, &mut diagnostics)
            });
        }
        let document = &*variation.apply(&document);
        let has_custom_loader = document
            .loaders
            .iter()
            .any(|loader| &*loader.name.text != "app");
        let records_resolution = has_custom_loader && !variation.real_classes_as_in_v1;
        let mut lower = || {
            let real = real::RealClasses::new(&paths, document.jdk, records_resolution);
            let program = lower::lower(document, &real, &mut diagnostics);
            if let Some(name) = real.lacking()
                && let Some(entry) = document
                    .loaders
                    .iter()
                    .find_map(|loader| loader.classpath.first())
            {
                let message = format!("real classes need `{name}`, and no JDK was found");
                diagnostics.advise(&entry.span, message, "pass --jdk HOME, or set JAVA_HOME");
            }
            program
        };
        let program = if paths.is_empty() {
            lower()
        } else {
            with_deep_stack(lower)
        };
        for (_, path) in &paths {
            path.check_intact()?;
        }
        if !diagnostics.is_empty() {
            return Err(diagnostics.into());
        }
        Ok(Self {
            definition,
            variation,
            program: Arc::new(program),
        })
    }

    pub(crate) fn with_program(&self, program: Program) -> Self {
        Self {
            program: Arc::new(program),
            ..self.clone()
        }
    }

    /// The file that it was read from.
    pub fn path(&self) -> &Path {
        &self.definition.source.path
    }

    /// Its `description`.
    pub fn description(&self) -> &str {
        &self.definition.document.description
    }

    /// The verdict under its `[expect]`.
    pub fn expected(&self) -> Verdict {
        self.definition.document.expected.unwrap_or(Verdict::Ok)
    }

    /// The text of a scenario file that says what this was written to say.
    pub fn to_toml(&self) -> String {
        toml::write::document(&self.definition.document)
    }

    /// How many threads it declares. Those that real code starts come after them.
    pub(crate) fn declared_threads(&self) -> usize {
        self.definition
            .document
            .threads
            .iter()
            .map(|thread| thread.count.unwrap_or(1) as usize)
            .sum()
    }

    /// The `classpath` of the loader of that name.
    pub(crate) fn class_path(&self, loader: &str) -> Vec<PathBuf> {
        let declared = |name: &str| {
            self.definition
                .document
                .loaders
                .iter()
                .find(|it| &*it.name.text == name)
        };
        let original = declared(loader).and_then(|it| {
            it.copy_of
                .as_ref()
                .map_or(Some(it), |word| declared(&word.text))
        });
        original
            .iter()
            .flat_map(|it| &it.classpath)
            .map(|entry| real::resolve(self.path(), entry))
            .collect()
    }

    /// Where a step is written: a line of the scenario, or of real code.
    pub(crate) fn place(&self, site: SiteId) -> String {
        match &self.program[site].place {
            Position::Scenario(span) => self.definition.source.place(span.start),
            Position::Java { frame, .. } => frame.clone(),
        }
    }

    /// What is valid in it but most likely a slip, each with its place.
    pub(crate) fn warnings(&self) -> impl Iterator<Item = String> {
        imports::idle(&self.definition.document, &self.program)
            .into_iter()
            .map(|pattern| {
                let place = self.definition.source.place(pattern.span.start);
                format!("{place}: the import `{}` matches no class", pattern.text)
            })
    }

    #[doc(hidden)]
    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }
}

fn read_text(path: &Path) -> Result<String> {
    let mut text = String::new();
    let read = std::fs::File::open(path)
        .and_then(|file| file.take(MAX_FILE_SIZE + 1).read_to_string(&mut text));
    let length = read.map_err(|error| Error::in_file(ErrorKind::Scenario, path, error))?;
    if length as u64 > MAX_FILE_SIZE {
        return Err(Error::in_file(
            ErrorKind::Scenario,
            path,
            format_args!("a scenario can have at most {} MiB", MAX_FILE_SIZE >> 20),
        ));
    }
    Ok(text)
}
