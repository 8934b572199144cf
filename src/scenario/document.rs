//! What a scenario file says, before any name is looked up.

use super::spelling::Word;
use super::step::{Kind, Step, Timing, check_nesting};
use crate::java::Throwable;
use crate::model::program::{Locking, Name};
use crate::model::rules::Verdict;
use crate::support::diagnostic::Diagnostics;

#[derive(Clone, Debug, Default)]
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
    /// Its `loadClass`, if that is written as steps.
    pub load_class: Option<Vec<Step>>,
    /// A real loader class, which gives it its registration and its `loadClass`.
    pub class: Option<Word>,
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
    pub domain: Option<Word>,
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
    /// A line above it in a file that is written.
    pub comment: Option<String>,
    pub name: Word,
    pub count: Option<u32>,
    pub loader: Option<Word>,
    pub context: Option<Word>,
    pub steps: Vec<Step>,
}

impl Document {
    /// Every list of steps.
    pub fn lists(&self) -> impl Iterator<Item = &Vec<Step>> {
        let loaders = self.loaders.iter().flat_map(|loader| &loader.load_class);
        let initializers = self.classes.iter().map(|class| &class.clinit);
        let methods = self
            .classes
            .iter()
            .flat_map(|class| &class.methods)
            .map(|(_, steps)| steps);
        loaders
            .chain(initializers)
            .chain(methods)
            .chain(self.threads.iter().map(|thread| &thread.steps))
    }

    /// Reports what is wrong before any name is looked up.
    pub fn check(&self, diagnostics: &mut Diagnostics) {
        let loaders = self.loaders.iter().map(|loader| &loader.name);
        let classes = self.classes.iter().map(|class| &class.name);
        let threads = self.threads.iter().map(|thread| &thread.name);
        for name in loaders.chain(classes).chain(threads) {
            if name.text.is_empty() || name.text.contains(char::is_control) {
                diagnostics.add(
                    &name.span,
                    "a name cannot be empty, or hold a control character",
                );
            }
        }
        for steps in self.lists() {
            check_nesting(steps, diagnostics);
        }
        for steps in self.loaders.iter().flat_map(|loader| &loader.load_class) {
            let mut before_define = steps
                .iter()
                .take_while(|step| !matches!(step.kind, Kind::Define { .. }));
            if let Some(step) = before_define.find(|step| step.timing == Timing::Then) {
                diagnostics.advise(
                    &step.span(),
                    "no `define` comes before this step",
                    "a `then` step runs once the class is defined",
                );
            }
        }
        if self.threads.is_empty() && diagnostics.is_empty() {
            diagnostics.advise(
                &(0..0),
                "this scenario has no threads",
                "add a `[[thread]]` with a `name` and `steps`",
            );
        }
    }
}

impl LoaderDecl {
    /// Why it may not have that key, given its others.
    pub fn refusal(&self, key: &str) -> Option<String> {
        match key {
            "name" => None,
            _ if &*self.name.text == "app" => (key != "classpath")
                .then(|| "the built-in `app` loader may set only `classpath`".to_owned()),
            _ if self.copy_of.is_some() => (key != "copy_of")
                .then(|| "a copy of another loader may set only `copy_of`".to_owned()),
            "parallel_capable" | "lock" | "delegation" | "find_loaded" | "imports"
            | "load_class"
                if self.class.is_some() =>
            {
                Some(format!("a loader's `class` takes the place of `{key}`"))
            }
            "lock" | "delegation" | "find_loaded" | "imports" if self.load_class.is_some() => Some(
                format!("`load_class` takes the place of `{key}`: write that as steps"),
            ),
            _ => None,
        }
    }
}
