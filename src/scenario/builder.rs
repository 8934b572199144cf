//! Scenarios made in code. Each method stands for a key of the file format, and has that key's default.

use std::path::Path;
use std::sync::Arc;

use super::document::{ClassDecl, Document, LoaderDecl, ThreadDecl};
use super::spelling::Word;
use super::step::{self, List, Step};
use super::toml::keys::{DEFAULT_JDK, JDKS, MAX_THREADS};
use super::toml::{fingerprint, write};
use super::{Definition, Scenario};
use crate::model::program::Locking;
use crate::model::rules::Verdict;
use crate::support::diagnostic::{Diagnostic, Diagnostics, Source};
use crate::support::error::Result;

/// Makes a [`Scenario`] without a file.
///
/// ```
/// use clinch::{ClassBuilder, Options, ScenarioBuilder, ThreadBuilder, Verdict};
///
/// let scenario = ScenarioBuilder::new()
///     .class(ClassBuilder::new("Shape").clinit(["new Circle"]))
///     .class(ClassBuilder::new("Circle").extends("Shape"))
///     .thread(ThreadBuilder::new("first").steps(["new Shape"]))
///     .thread(ThreadBuilder::new("second").steps(["new Circle"]))
///     .build()?;
/// assert_eq!(scenario.check(&Options::default()).verdict(), Some(Verdict::Deadlock));
/// # Ok::<(), clinch::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ScenarioBuilder {
    document: Document,
    mistakes: Vec<Diagnostic>,
}

/// A `[[loader]]`.
#[derive(Clone, Debug)]
pub struct LoaderBuilder {
    pub(crate) decl: LoaderDecl,
    mistakes: Vec<Diagnostic>,
}

/// A `[[class]]`.
#[derive(Clone, Debug)]
pub struct ClassBuilder {
    pub(crate) decl: ClassDecl,
    mistakes: Vec<Diagnostic>,
}

/// A `[[thread]]`.
#[derive(Clone, Debug)]
pub struct ThreadBuilder {
    pub(crate) decl: ThreadDecl,
    mistakes: Vec<Diagnostic>,
}

impl Default for ScenarioBuilder {
    fn default() -> Self {
        Self::new()
    }
}

impl ScenarioBuilder {
    /// A scenario with nothing in it.
    pub fn new() -> Self {
        let document = Document {
            jdk: DEFAULT_JDK,
            ..Document::default()
        };
        Self {
            document,
            mistakes: Vec::new(),
        }
    }

    /// Free text.
    pub fn description(mut self, text: &str) -> Self {
        self.document.description = text.to_owned();
        self
    }

    /// The JDK whose rules apply.
    pub fn jdk(mut self, version: u32) -> Self {
        if !JDKS.contains(&version) {
            self.mistakes.push(Diagnostic::unplaced(format!(
                "there is no JDK {version} in the model"
            )));
        }
        self.document.jdk = version;
        self
    }

    /// What `check` must find.
    pub fn expect(mut self, verdict: Verdict) -> Self {
        self.document.expected = Some(verdict);
        self
    }

    /// Adds a loader.
    pub fn loader(mut self, loader: LoaderBuilder) -> Self {
        for (key, _) in write::loader(&loader.decl).0 {
            self.mistakes
                .extend(loader.decl.refusal(key).map(Diagnostic::unplaced));
        }
        self.mistakes.extend(loader.mistakes);
        self.document.loaders.push(loader.decl);
        self
    }

    /// Adds a class.
    pub fn class(mut self, class: ClassBuilder) -> Self {
        self.mistakes.extend(class.mistakes);
        self.document.classes.push(class.decl);
        self
    }

    /// Adds a thread.
    pub fn thread(mut self, thread: ThreadBuilder) -> Self {
        self.mistakes.extend(thread.mistakes);
        self.document.threads.push(thread.decl);
        self
    }

    /// The text of a scenario file that says the same.
    pub fn to_toml(&self) -> String {
        write::document(&self.document)
    }

    /// Reports every mistake at once. The scenario's schedules also replay on the file of [`Self::to_toml`].
    pub fn build(mut self) -> Result<Scenario> {
        if let Ok(root) = toml::de::DeTable::parse(&self.to_toml()) {
            self.document.fingerprint = fingerprint(root.get_ref());
        }
        self.build_as("scenario", None)
    }

    /// As `build`, for a scenario whose schedules nobody stores.
    pub(crate) fn build_as(self, name: &str, jdk_home: Option<&Path>) -> Result<Scenario> {
        let source = Arc::new(Source::new(name.into(), ""));
        let mut diagnostics = Diagnostics::new(source.clone());
        diagnostics.extend(self.mistakes);
        let definition = Definition {
            source,
            document: self.document,
            jdk_home: jdk_home.map(Path::to_owned),
        };
        Scenario::new(Arc::new(definition), Default::default(), diagnostics)
    }
}

impl LoaderBuilder {
    /// A serial, parent-first child of `app`.
    pub fn new(name: &str) -> Self {
        let decl = LoaderDecl {
            name: name.into(),
            ..LoaderDecl::default()
        };
        Self {
            decl,
            mistakes: Vec::new(),
        }
    }

    /// The loader that it delegates to.
    pub fn parent(mut self, loader: &str) -> Self {
        self.decl.parent = Some(loader.into());
        self
    }

    /// Registers it as parallel-capable.
    pub fn parallel_capable(mut self) -> Self {
        self.decl.parallel_capable = true;
        self
    }

    /// What `loadClass` locks.
    pub fn lock(mut self, locking: Locking) -> Self {
        self.decl.lock = Some(locking);
        self
    }

    /// Makes it look for a class itself before it asks its parent.
    pub fn child_first(mut self) -> Self {
        self.decl.child_first = true;
        self
    }

    /// Makes `loadClass` forget to call `findLoadedClass`.
    pub fn without_find_loaded(mut self) -> Self {
        self.decl.forgets_find_loaded = true;
        self
    }

    /// Sends a name, or a pattern such as `com.b.*`, to a peer and nowhere else.
    pub fn import(mut self, pattern: &str, peer: &str) -> Self {
        self.decl.imports.push((pattern.into(), peer.into()));
        self
    }

    /// The steps of `loadClass`, instead of a lock, an order of delegation and imports.
    pub fn load_class(mut self, steps: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.decl.load_class = Some(parse(steps, List::LoadClass, &mut self.mistakes));
        self
    }

    /// A real class loader on a class path, whose bytecode gives it its registration and its `loadClass`.
    pub fn class(mut self, name: &str) -> Self {
        self.decl.class = Some(name.into());
        self
    }

    /// JARs and folders of real classes, relative to the working directory.
    pub fn classpath(mut self, entries: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.decl.classpath = words(entries);
        self
    }

    /// Makes it a second instance of that loader.
    pub fn copy_of(mut self, loader: &str) -> Self {
        self.decl.copy_of = Some(loader.into());
        self
    }
}

impl ClassBuilder {
    /// A class of the `app` loader.
    pub fn new(name: &str) -> Self {
        let decl = ClassDecl {
            name: name.into(),
            ..ClassDecl::default()
        };
        Self {
            decl,
            mistakes: Vec::new(),
        }
    }

    /// The loader that can find it.
    pub fn loader(mut self, loader: &str) -> Self {
        self.decl.loader = Some(loader.into());
        self
    }

    /// Its superclass.
    pub fn extends(mut self, class: &str) -> Self {
        self.decl.extends = Some(class.into());
        self
    }

    /// Its direct superinterfaces.
    pub fn implements(mut self, interfaces: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.decl.implements = words(interfaces);
        self
    }

    /// Makes it an interface.
    pub fn interface(mut self) -> Self {
        self.decl.is_interface = true;
        self
    }

    /// Gives the interface a default method.
    pub fn default_methods(mut self) -> Self {
        self.decl.has_default_methods = true;
        self
    }

    /// Lets no class extend it.
    pub fn final_class(mut self) -> Self {
        self.decl.is_final = true;
        self
    }

    /// Puts its package in this module of a built-in loader.
    pub fn module(mut self, name: &str) -> Self {
        self.decl.module = Some(name.into());
        self
    }

    /// Its protection domain.
    pub fn domain(mut self, name: &str) -> Self {
        self.decl.domain = Some(name.into());
        self
    }

    /// Its static ints.
    pub fn fields(mut self, names: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.decl.fields = words(names);
        self
    }

    /// Adds a compile-time constant.
    pub fn constant(mut self, name: &str, value: i32) -> Self {
        self.decl.constants.push((name.into(), value));
        self
    }

    /// The steps of its static initializer.
    pub fn clinit(mut self, steps: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.decl.clinit = parse(steps, List::Ordinary, &mut self.mistakes);
        self
    }

    /// Adds a static method.
    pub fn method(mut self, name: &str, steps: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let steps = parse(steps, List::Ordinary, &mut self.mistakes);
        self.decl.methods.push((name.into(), steps));
        self
    }

    /// The classes that verifying it loads.
    pub fn verifier_loads(mut self, classes: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.decl.verifier_loads = words(classes);
        self
    }

    /// The classes in a member's descriptor.
    pub fn signature(mut self, member: &str, classes: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.decl.signatures.push((member.into(), words(classes)));
        self
    }

    /// The classes in the descriptors of that supertype's methods which it overrides.
    pub fn overrides(
        mut self,
        supertype: &str,
        classes: impl IntoIterator<Item: AsRef<str>>,
    ) -> Self {
        self.decl.overrides.push((supertype.into(), words(classes)));
        self
    }

    /// The simulated microseconds that defining it takes.
    pub fn cost(mut self, microseconds: u32) -> Self {
        self.decl.cost = Some(microseconds);
        self
    }
}

impl ThreadBuilder {
    /// A thread of the `app` loader, with no steps.
    pub fn new(name: &str) -> Self {
        let decl = ThreadDecl {
            name: name.into(),
            ..ThreadDecl::default()
        };
        Self {
            decl,
            mistakes: Vec::new(),
        }
    }

    /// Makes that many threads: `NAME-1`, `NAME-2` and so on.
    pub fn count(mut self, count: u32) -> Self {
        if !(1..=MAX_THREADS).contains(&count) {
            self.mistakes.push(Diagnostic::unplaced(format!(
                "`count` takes a number from 1 to {MAX_THREADS}"
            )));
        }
        self.decl.count = Some(count.clamp(1, MAX_THREADS));
        self
    }

    /// The loader that resolves the names in its steps.
    pub fn loader(mut self, loader: &str) -> Self {
        self.decl.loader = Some(loader.into());
        self
    }

    /// Its context class loader.
    pub fn context(mut self, loader: &str) -> Self {
        self.decl.context = Some(loader.into());
        self
    }

    /// What it does.
    pub fn steps(mut self, steps: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.decl.steps = parse(steps, List::Ordinary, &mut self.mistakes);
        self
    }
}

fn words(texts: impl IntoIterator<Item: AsRef<str>>) -> Vec<Word> {
    texts.into_iter().map(|text| text.as_ref().into()).collect()
}

fn parse(
    texts: impl IntoIterator<Item: AsRef<str>>,
    list: List,
    mistakes: &mut Vec<Diagnostic>,
) -> Vec<Step> {
    let mut diagnostics = Diagnostics::unplaced();
    let mut steps = Vec::new();
    for text in texts {
        steps.extend(step::parse(text.as_ref(), "", 0..0, list, &mut diagnostics));
    }
    mistakes.extend(diagnostics.into_list());
    steps
}
