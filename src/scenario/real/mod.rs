//! The classes that a scenario does not declare: those of class paths, and the JDK's.
//!
//! Each becomes a [`ClassDecl`] when a loader first finds it. From there on it is like a declared class.

mod loaders;
mod steps;

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::document::{ClassDecl, Document, LoaderDecl, RealClass, ThreadDecl};
use super::spelling::Word;
pub use loaders::{LoaderTranslator, PACKAGE_TABLE, Participant, read_loader_classes};
pub use steps::{Destination, Translator, one_word};

use super::step::{Kind, Member, MemberUse, Step};
use crate::java::Throwable;
use crate::java::classfile::{
    CLINIT, Constant, INIT, OBJECT, binary_name, descriptor, flags, internal_name, text,
};
use crate::java::classpath::{ClassPath, ClassRef, Declared, Jdk};
use crate::java::hierarchy::Hierarchy;
use crate::java::interpreter::{Behaviour, Entry, Interpreter};
use crate::java::is_jdk_name;
use crate::java::link::Linker;
use crate::model::program::{LoaderId, Name, Position};
use crate::support::diagnostic::Diagnostics;
use crate::support::error::Result;

/// What the bootstrap loader has when no JDK is read, each with its flags.
const CORE: &[(&str, u16)] = &[
    ("java.lang.Object", 0),
    ("java.lang.String", flags::FINAL),
    ("java.lang.Class", flags::FINAL),
    ("java.lang.System", flags::FINAL),
    ("java.lang.Integer", flags::FINAL),
    ("java.lang.Thread", 0),
    ("java.lang.ClassLoader", 0),
    ("java.lang.Throwable", 0),
    ("java.lang.Runnable", flags::INTERFACE),
];

/// Simulated microseconds to define a real class: this much, and one more for so many bytes.
const BASE_COST: usize = 50;
const BYTES_PER_MICROSECOND: usize = 40;

/// An entry of a `classpath` is relative to the scenario's file.
pub fn resolve(file: &Path, entry: &Word) -> PathBuf {
    file.with_file_name("").join(&*entry.text)
}

/// For each loader that has a `classpath`: its own classes, and behind them those of the others, to analyse its code against.
pub fn class_paths(
    document: &Document,
    file: &Path,
    jdk_home: Option<&Path>,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<(Name, ClassPath)>> {
    let loaders: Vec<_> = document
        .loaders
        .iter()
        .filter(|loader| !loader.classpath.is_empty())
        .collect();
    let jdk = if loaders.is_empty() {
        None
    } else {
        Jdk::locate(jdk_home)?
    };
    let resolve = |entry: &Word| resolve(file, entry);
    let mut readable = Vec::new();
    for loader in &loaders {
        let is_readable = |entry: &&Word| {
            let opened = ClassPath::builder().target(resolve(entry)).open_with(None);
            opened
                .map_err(|error| diagnostics.add(&entry.span, error.to_string()))
                .is_ok()
        };
        readable.push(
            loader
                .classpath
                .iter()
                .filter(is_readable)
                .map(resolve)
                .collect::<Vec<PathBuf>>(),
        );
    }
    let all = readable.concat();
    let open = |(loader, own): (&&LoaderDecl, &Vec<PathBuf>)| {
        Ok((
            loader.name.text.clone(),
            ClassPath::builder()
                .targets(own)
                .dependencies(&all)
                .open_with(jdk.as_ref())?,
        ))
    };
    loaders.iter().zip(&readable).map(open).collect()
}

pub struct RealClasses<'p> {
    views: Vec<View<'p>>,
    /// The first class of the JDK that was asked for in vain, when there is no JDK.
    lacking: OnceCell<String>,
}

/// Real classes as one loader sees them.
struct View<'p> {
    loader: &'p Name,
    path: &'p ClassPath,
    linker: Linker<'p>,
    interpreter: RefCell<Interpreter<'p>>,
}

fn word(internal: &[u8]) -> Word {
    binary_name(internal).as_str().into()
}

impl<'p> RealClasses<'p> {
    pub fn new(paths: &'p [(Name, ClassPath)], jdk: u32, records_resolution: bool) -> Self {
        let interpreter = |path| {
            let mut interpreter = Interpreter::new(path);
            interpreter.records_resolution = records_resolution;
            RefCell::new(interpreter)
        };
        let view = |(loader, path): &'p (Name, ClassPath)| View {
            loader,
            path,
            linker: Linker::new(path, jdk),
            interpreter: interpreter(path),
        };
        Self {
            views: paths.iter().map(view).collect(),
            lacking: OnceCell::new(),
        }
    }

    fn with_jdk(&self) -> Option<&View<'p>> {
        self.views.first().filter(|view| view.path.jdk.is_some())
    }

    /// A class of the JDK that real code needed, when there is no JDK to take it from.
    pub fn lacking(&self) -> Option<String> {
        let needed = |view: &View| {
            view.interpreter
                .borrow()
                .missing
                .iter()
                .filter(|&&name| name != OBJECT)
                .map(|name| binary_name(name))
                .find(|name| is_jdk_name(name))
        };
        self.lacking.get().cloned().or_else(|| {
            self.views
                .iter()
                .filter(|view| view.path.jdk.is_none())
                .find_map(needed)
        })
    }

    /// The class of that name on the class path of the declared loader `original`.
    fn own(&self, original: &Name, name: &str) -> Option<(&View<'p>, ClassRef)> {
        let view = self.views.iter().find(|view| view.loader == original)?;
        view.path
            .find(&internal_name(name))
            .filter(|&class| view.path.is_own(class))
            .map(|class| (view, class))
    }

    /// What defining the class needs to know, if the loader's `findClass` finds it.
    pub fn header(&self, loader: LoaderId, original: &Name, name: &str) -> Option<ClassDecl> {
        if let Some((view, class)) = self.own(original, name) {
            return Some(view.header(class));
        } else if let Some(view) = self.with_jdk() {
            let class = view.path.find(&internal_name(name));
            return class
                .filter(|&class| {
                    view.path.is_in_jdk(class)
                        && LoaderId::from(view.path.loader_of(class)) == loader
                })
                .map(|class| view.header(class));
        }
        let core = CORE.iter().find(|core| core.0 == name);
        if core.is_none() && is_jdk_name(name) && !self.views.is_empty() {
            self.lacking.get_or_init(|| name.to_owned());
        }
        let &(_, modifiers) = core.filter(|_| loader == LoaderId::BOOTSTRAP)?;
        Some(ClassDecl {
            name: name.into(),
            is_final: modifiers == flags::FINAL,
            is_interface: modifiers == flags::INTERFACE,
            ..ClassDecl::default()
        })
    }

    pub fn module_loader(&self, package: &str) -> Option<LoaderId> {
        match self.with_jdk() {
            Some(first) => first
                .path
                .module_loader(&internal_name(package))
                .map(LoaderId::from),
            None => (package == "java.lang").then_some(LoaderId::BOOTSTRAP),
        }
    }

    pub fn names(&self) -> Vec<String> {
        self.views
            .iter()
            .flat_map(|view| {
                view.path
                    .targets()
                    .into_iter()
                    .map(|class| view.path.binary_name(class))
            })
            .collect()
    }

    /// Adds what linking and initializing the class do, and returns the threads that its initializer starts.
    /// The JDK's classes are taken to do nothing.
    pub fn complete(
        &self,
        original: &Name,
        loader: &Name,
        decl: &mut ClassDecl,
    ) -> Vec<ThreadDecl> {
        let Some((view, class)) = self
            .own(original, &decl.name.text)
            .filter(|(view, class)| view.linker.parse(*class).is_ok())
        else {
            return Vec::new();
        };
        let mut loads = IndexSet::new();
        let failure = view
            .linker
            .verify_noting(class, |name| loads.extend([name.to_vec()]));
        decl.verifier_loads = loads.iter().map(|name| word(name)).collect();
        if let Some(name) = loads
            .last()
            .filter(|_| view.path.jdk.is_none())
            .map(|name| binary_name(name))
            .filter(|name| is_jdk_name(name))
        {
            self.lacking.get_or_init(|| name);
        }
        decl.overrides = view.overrides(class);
        // If a class that the verifier needs is missing, the scenario's own loaders will say so.
        let refusal = failure
            .filter(|failure| failure.fault.other == Some(class))
            .map(|failure| failure.fault.error);
        for real in decl.real.iter_mut() {
            real.verify_error = refusal;
        }

        let behaviour = view.interpreter.borrow_mut().initializer(class);
        let (steps, workers) =
            view.steps(&behaviour, loader, &format!("{}.<clinit>", decl.name.text));
        decl.clinit = steps;
        for field in view
            .path
            .fields(class)
            .filter(|field| field.is(flags::STATIC))
        {
            if let Some(value) = view
                .interpreter
                .borrow_mut()
                .static_int(field)
                .filter(|&value| value != 0)
            {
                let member = Member {
                    class: decl.name.clone(),
                    name: text(field.name()).as_str().into(),
                };
                let text = text(field.name());
                let place = Position::in_java(format!("{}.<clinit>", decl.name.text));
                decl.clinit.push(Step::new(
                    Kind::Member(MemberUse::Put(value), member),
                    format!("put {}.{text} = {value}", decl.name.text),
                    place,
                ));
            }
        }
        workers
    }

    /// The steps of a static method. Of overloads, the one with the fewest parameters.
    pub fn method(
        &self,
        original: &Name,
        loader: &Name,
        class: &str,
        name: &str,
    ) -> (Vec<Step>, Vec<ThreadDecl>) {
        let Some((view, found)) = self.own(original, class) else {
            return Default::default();
        };
        let Some(method) = view
            .static_methods(found)
            .find(|method| text(method.name()) == name)
        else {
            return Default::default();
        };
        let behaviour = view.interpreter.borrow_mut().entry(Entry::of(method));
        view.steps(&behaviour, loader, &format!("{class}.{name}"))
    }
}

/// The classes of a descriptor on which two loaders could disagree.
fn constrained(path: &ClassPath, member: &Declared) -> Vec<Word> {
    descriptor::classes(member.descriptor())
        .filter(|&name| !name.starts_with(b"java/") || path.find(name).is_none())
        .map(word)
        .collect()
}

impl<'p> View<'p> {
    fn static_methods(&self, class: ClassRef) -> impl Iterator<Item = Declared<'p>> {
        let mut methods: Vec<_> = self
            .path
            .methods(class)
            .filter(|method| method.is(flags::STATIC) && method.name() != CLINIT)
            .collect();
        methods.sort_by_key(|method| {
            (
                method.name(),
                descriptor::parameters(method.descriptor()).count(),
            )
        });
        methods.dedup_by_key(|method| method.name());
        methods.into_iter()
    }

    fn header(&self, class: ClassRef) -> ClassDecl {
        let path = self.path;
        let is_trusted = self.linker.trusts(class);
        let mut real = RealClass {
            origin: path.source(class).name.as_str().into(),
            ..RealClass::default()
        };
        let mut decl = ClassDecl {
            name: word(path.name(class)),
            ..ClassDecl::default()
        };
        let parsed = if is_trusted {
            path.file(class).map_err(|_| Throwable::ClassFormatError)
        } else {
            self.linker.parse(class).map_err(|fault| fault.error)
        };
        real.parse_error = parsed.err();
        if let Ok(file) = parsed {
            real.hierarchy_error = self
                .linker
                .check_hierarchy(class, file)
                .err()
                .filter(|_| !is_trusted)
                .map(|fault| fault.error);
            decl.extends = file.superclass().map(word);
            decl.implements = file.interfaces().map(word).collect();
            decl.is_interface = file.is(flags::INTERFACE);
            decl.is_final = file.is(flags::FINAL);
            decl.has_default_methods = file.has_default_methods();
            decl.cost = Some((BASE_COST + file.bytes().len() / BYTES_PER_MICROSECOND) as u32);
            for member in path
                .fields(class)
                .filter(|field| field.is(flags::STATIC))
                .chain(self.static_methods(class))
            {
                let name: Word = text(member.name()).as_str().into();
                match file
                    .attribute_of(member.member, b"ConstantValue")
                    .and_then(|mut attribute| file.constant(attribute.u16()?))
                {
                    Some(Constant::Integer(value)) => decl.constants.push((name.clone(), value)),
                    Some(_) => decl.constants.push((name.clone(), 0)),
                    None if member.descriptor().starts_with(b"(") => {
                        decl.methods.push((name.clone(), Vec::new()))
                    }
                    None => decl.fields.push(name.clone()),
                }
                decl.signatures.push((name, constrained(path, &member)));
            }
        }
        ClassDecl {
            real: Some(real),
            ..decl
        }
    }

    fn overrides(&self, class: ClassRef) -> Vec<(Word, Vec<Word>)> {
        let path = self.path;
        let is_virtual =
            |method: &Declared| !method.is(flags::STATIC | flags::PRIVATE) && method.name() != INIT;
        let overridden = |supertype: ClassRef| {
            let own = path.methods(class).filter(is_virtual);
            let inherited = own
                .filter_map(|own| path.declared_method(supertype, own.name(), own.descriptor()))
                .filter(is_virtual);
            (
                word(path.name(supertype)),
                inherited
                    .flat_map(|method| constrained(path, &method))
                    .collect::<Vec<_>>(),
            )
        };
        path.supertypes(class)
            .skip(1)
            .map(overridden)
            .filter(|(_, types)| !types.is_empty())
            .collect()
    }

    fn steps(
        &self,
        behaviour: &Behaviour,
        loader: &Name,
        owner: &str,
    ) -> (Vec<Step>, Vec<ThreadDecl>) {
        let worker = |number: u32| format!("worker {} of {owner} in {loader}", number + 1);
        let translator = Translator {
            interpreter: &self.interpreter.borrow(),
            destination: Destination::RealClasses { owner },
            keep: &|_| true,
            worker: &worker,
        };
        let mut threads = Vec::new();
        for (number, events) in (0..).zip(&behaviour.workers) {
            threads.push(ThreadDecl {
                name: Word::from(&*worker(number)),
                loader: Some((**loader).into()),
                context: Some("app".into()),
                steps: translator.steps(events),
                ..ThreadDecl::default()
            });
        }
        (translator.steps(&behaviour.events), threads)
    }
}
