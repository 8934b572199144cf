//! Bad input. A deadlock or a linkage error is a result, and never one of these.

use std::fmt;
use std::path::Path;

use annotate_snippets::{Level, Renderer};

use crate::support::diagnostic::Diagnostics;
use crate::support::terminal::harmless;

/// Input that clinch cannot use, and why.
#[derive(Debug)]
pub struct Error(Kind);

#[derive(Debug)]
enum Kind {
    /// A sentence, and the lines that a program printed.
    Message(String, Vec<String>),
    Diagnostics(Diagnostics),
    Interrupted,
}

/// The result of anything that reads input.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Self(Kind::Message(harmless(&message.to_string()), Vec::new()))
    }

    /// Adds what a program printed.
    pub(crate) fn with_output<'a>(mut self, lines: impl Iterator<Item = &'a str>) -> Self {
        if let Kind::Message(_, output) = &mut self.0 {
            output.extend(lines.map(|line| harmless(&line.replace('\t', "    "))));
        }
        self
    }

    pub(crate) fn in_file(path: impl AsRef<Path>, message: impl fmt::Display) -> Self {
        Self::new(format_args!("{}: {message}", path.as_ref().display()))
    }

    pub(crate) fn interrupted() -> Self {
        Self(Kind::Interrupted)
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        matches!(self.0, Kind::Interrupted)
    }

    /// The explanation with ANSI colours. `Display` gives it without.
    pub fn styled(&self) -> String {
        self.render(&Renderer::styled())
    }

    fn render(&self, renderer: &Renderer) -> String {
        match &self.0 {
            Kind::Message(..) => renderer.render(&[annotate_snippets::Group::with_title(
                Level::ERROR.secondary_title(self.to_string()),
            )]),
            Kind::Diagnostics(diagnostics) => diagnostics.render(renderer),
            Kind::Interrupted => "interrupted".to_owned(),
        }
    }
}

impl From<Diagnostics> for Error {
    fn from(diagnostics: Diagnostics) -> Self {
        Self(Kind::Diagnostics(diagnostics))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.0 {
            Kind::Message(message, output) => {
                f.write_str(&[std::slice::from_ref(message), output].concat().join("\n"))
            }
            _ => f.write_str(&self.render(&Renderer::plain())),
        }
    }
}

impl std::error::Error for Error {}
