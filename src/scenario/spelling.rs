//! Names as a scenario spells them.

use crate::model::program::Name;
use crate::support::diagnostic::Span;

/// A name, and where it was written.
#[derive(Clone, Debug, Default)]
pub struct Word {
    pub text: Name,
    pub span: Span,
}

impl From<&str> for Word {
    fn from(text: &str) -> Self {
        Self {
            text: text.into(),
            span: Span::default(),
        }
    }
}
