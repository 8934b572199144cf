//! Bad input. A deadlock or a linkage error is a result, and never one of these.

use std::fmt;
use std::path::{Path, PathBuf};

use annotate_snippets::{Group, Level, Renderer};

use super::diagnostic::Diagnostics;
use super::terminal::harmless;

/// Input that clinch cannot use, and why.
#[derive(Debug)]
pub struct Error {
    kind: ErrorKind,
    place: Option<Place>,
    detail: Detail,
}

/// What an [`Error`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file could not be read or written.
    Io,
    /// A scenario has mistakes.
    Scenario,
    /// A schedule is malformed, or is not of this scenario.
    Schedule,
    /// An archive, a folder or a class file cannot be used.
    ClassPath,
    /// A baseline is malformed, or is of another command.
    Baseline,
    /// A thread dump cannot be read, or has no thread.
    Dump,
    /// A JDK is needed, and is missing or incomplete.
    Jdk,
    /// A generated program could not be written, compiled or run.
    Confirm,
    /// The options make no sense for this input.
    Usage,
    /// The user asked to stop.
    Interrupted,
}

/// Where an [`Error`] is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The file. One inside an archive is written `outer.jar!/inner.jar`.
    pub path: PathBuf,
    /// The line, counted from 1, if the file is text.
    pub line: Option<usize>,
}

#[derive(Debug)]
enum Detail {
    /// A sentence, and then any lines that a program printed.
    Lines(Vec<String>),
    Diagnostics(Diagnostics),
}

/// The result of anything that reads input.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        let detail = Detail::Lines(vec![message.to_string()]);
        Self {
            kind,
            place: None,
            detail,
        }
    }

    pub(crate) fn in_file(
        kind: ErrorKind,
        path: impl AsRef<Path>,
        message: impl fmt::Display,
    ) -> Self {
        Self::new(kind, message).at(path, None)
    }

    pub(crate) fn at(mut self, path: impl AsRef<Path>, line: Option<usize>) -> Self {
        self.place = Some(Place {
            path: path.as_ref().to_owned(),
            line,
        });
        self
    }

    /// Adds a clause to its sentence.
    pub(crate) fn and(mut self, clause: &str) -> Self {
        if let Detail::Lines(lines) = &mut self.detail {
            lines[0] += &format!("; {clause}");
        }
        self
    }

    /// Adds what a program printed.
    pub(crate) fn with_output<'a>(mut self, output: impl Iterator<Item = &'a str>) -> Self {
        if let Detail::Lines(lines) = &mut self.detail {
            lines.extend(output.map(|line| line.replace('\t', "    ")));
        }
        self
    }

    /// What it is about.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Where it is. Of a scenario's mistakes, this is the first.
    pub fn place(&self) -> Option<&Place> {
        self.place.as_ref()
    }

    /// The explanation with ANSI colours. `Display` gives it without.
    pub fn styled(&self) -> String {
        let renderer = Renderer::styled();
        match &self.detail {
            Detail::Lines(_) => renderer.render(&[Group::with_title(
                Level::ERROR.secondary_title(self.to_string()),
            )]),
            Detail::Diagnostics(diagnostics) => diagnostics.render(&renderer),
        }
    }
}

impl From<Diagnostics> for Error {
    fn from(diagnostics: Diagnostics) -> Self {
        let (path, line) = diagnostics.first_place();
        Self {
            kind: ErrorKind::Scenario,
            place: Some(Place { path, line }),
            detail: Detail::Diagnostics(diagnostics),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&harmless(&self.path.to_string_lossy()))?;
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        Ok(())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.detail {
            Detail::Lines(lines) => {
                if let Some(place) = &self.place {
                    write!(f, "{place}: ")?;
                }
                let lines: Vec<_> = lines.iter().map(|line| harmless(line)).collect();
                f.write_str(&lines.join("\n"))
            }
            Detail::Diagnostics(diagnostics) => {
                f.write_str(&diagnostics.render(&Renderer::plain()))
            }
        }
    }
}

impl std::error::Error for Error {}
