//! Bad input. A deadlock or a linkage error is a result, and never one of these.

use std::fmt;
use std::path::Path;

use annotate_snippets::{Level, Renderer};

use crate::diagnostic::Mistakes;

/// Input that clinch cannot use, and why.
#[derive(Debug)]
pub struct Error(Kind);

#[derive(Debug)]
enum Kind {
    Message(String),
    Mistakes(Mistakes),
    Interrupted,
}

/// The result of anything that reads input.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Self(Kind::Message(message.to_string()))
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
            Kind::Message(message) => {
                renderer.render(&[annotate_snippets::Group::with_title(Level::ERROR.secondary_title(message))])
            }
            Kind::Mistakes(mistakes) => mistakes.render(renderer),
            Kind::Interrupted => "interrupted".to_owned(),
        }
    }
}

impl From<Mistakes> for Error {
    fn from(mistakes: Mistakes) -> Self {
        Self(Kind::Mistakes(mistakes))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.0 {
            Kind::Message(message) => f.write_str(message),
            _ => f.write_str(&self.render(&Renderer::plain())),
        }
    }
}

impl std::error::Error for Error {}
