//! What a scenario file says, before any name is looked up.

use super::step::Step;
use crate::java::Throwable;
use crate::model::program::{Locking, Name};
use crate::model::rules::Verdict;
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

#[derive(Debug, Default)]
pub struct Document {
    pub description: String,
    pub jdk: u32,
    pub loaders: Vec<LoaderDecl>,
    pub classes: Vec<ClassDecl>,
    pub threads: Vec<ThreadDecl>,
    pub expected: Option<Verdict>,
    pub fingerprint: u64,
}

#[derive(Clone, Debug, Default)]
pub struct LoaderDecl {
    pub name: Word,
    pub parent: Option<Word>,
    pub parallel_capable: bool,
    pub lock: Option<Locking>,
    pub child_first: bool,
    pub forgets_find_loaded: bool,
    /// Patterns and the peers that they go to.
    pub imports: Vec<(Word, Word)>,
    pub classpath: Vec<Word>,
    pub copy_of: Option<Word>,
}

#[derive(Clone, Debug, Default)]
pub struct ClassDecl {
    pub name: Word,
    pub loader: Option<Word>,
    pub extends: Option<Word>,
    pub implements: Vec<Word>,
    pub is_interface: bool,
    pub has_default_methods: bool,
    pub is_final: bool,
    pub module: Option<Word>,
    pub fields: Vec<Word>,
    pub constants: Vec<(Word, i32)>,
    pub clinit: Vec<Step>,
    pub methods: Vec<(Word, Vec<Step>)>,
    pub verifier_loads: Vec<Word>,
    /// Members, and the classes that their descriptors name.
    pub signatures: Vec<(Word, Vec<Word>)>,
    /// Supertypes, and the classes named by the descriptors of their methods that this class overrides.
    pub overrides: Vec<(Word, Vec<Word>)>,
    pub cost: Option<u32>,
    pub real: Option<RealClass>,
}

/// What only a class from a class path has.
#[derive(Clone, Debug, Default)]
pub struct RealClass {
    pub origin: Name,
    pub parse_error: Option<Throwable>,
    pub hierarchy_error: Option<Throwable>,
    pub verify_error: Option<Throwable>,
}

#[derive(Clone, Debug, Default)]
pub struct ThreadDecl {
    pub name: Word,
    pub count: Option<u32>,
    pub loader: Option<Word>,
    pub steps: Vec<Step>,
}

impl ClassDecl {
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.clinit
            .iter()
            .chain(self.methods.iter().flat_map(|(_, steps)| steps))
    }
}
