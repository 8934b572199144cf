//! `clinch loaders`: how each class loader registers, locks and delegates.

use serde::Serialize;

use super::rig::loader_name;
use crate::java::StackTraceElement;
use crate::java::classfile::flags;
use crate::java::classpath::{ClassFilter, ClassPath, ClassRef};
use crate::java::hierarchy::Hierarchy;
use crate::java::interpreter::{
    Act, Action, Interpreter, LockRole, Trace, Unread, with_deep_stack,
};
use crate::java::loaders::{Route, Specimen};
use crate::java::without_package;
use crate::scenario::real::LoaderTranslator;
use crate::scenario::{ClassBuilder, LoaderBuilder, ScenarioBuilder, ThreadBuilder};
use crate::support::error::Result;

/// What a loader holds when it defines a class or, if it defines none, when it asks its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LoaderLock {
    /// Its own monitor.
    Loader,
    /// A lock for the name.
    Name,
    /// Some other lock.
    Other,
    /// No lock.
    None,
}

/// The order in which a loader looks for a class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Delegation {
    /// It defines a class only if its parent lacks it.
    ParentFirst,
    /// It can define a class without asking its parent.
    ChildFirst,
}

/// Something that was read from a loader's code. In JSON it is its value alone.
#[derive(Clone, Serialize)]
#[serde(transparent)]
pub struct Fact<T> {
    /// None if it could not be told.
    pub value: Option<T>,
    /// The line that shows it, if one does.
    #[serde(skip)]
    pub line: Option<StackTraceElement>,
}

/// How one subclass of `ClassLoader` behaves.
#[derive(Serialize)]
#[non_exhaustive]
pub struct LoaderProfile {
    /// Its binary name.
    pub class: String,
    /// Its JAR or folder.
    pub source: String,
    /// Whether the JVM takes it for parallel-capable.
    pub parallel_capable: Fact<bool>,
    /// What it locks.
    pub lock: Fact<LoaderLock>,
    /// Whom it asks first.
    pub delegation: Fact<Delegation>,
    /// Whether it looks for a loaded class before it defines one.
    pub find_loaded: Fact<bool>,
    /// What else its author should know, and what could not be told, a sentence each.
    pub notes: Vec<String>,
    /// A scenario in which several threads use it.
    #[serde(skip)]
    pub scenario: Option<ScenarioBuilder>,
}

/// Reads every class loader among the targets. It runs none of their code.
pub fn loaders(path: &ClassPath, filter: &ClassFilter) -> Result<Vec<LoaderProfile>> {
    let mut classes = filter.select(path)?;
    path.outline_all(&classes);
    classes.sort_unstable_by_key(|&class| path.name(class));
    let profiles = with_deep_stack(|| {
        let mut interpreter = Interpreter::new(path);
        classes
            .iter()
            .filter_map(|&class| profile(&mut interpreter, class))
            .collect()
    });
    path.check_intact().map(|()| profiles)
}

/// The superclass that keeps a class from being read, if it looks like a loader.
pub fn missing_superclass(path: &ClassPath, class: ClassRef) -> Option<String> {
    let top = path
        .file(path.superclasses(class).last()?)
        .ok()?
        .superclass()?;
    let is_override = |name: &[u8]| name == b"loadClass" || name == b"findClass";
    let is_loader = top.ends_with(b"ClassLoader")
        || (top.ends_with(b"Loader") && path.methods(class).any(|it| is_override(it.name())));
    is_loader.then(|| crate::java::classfile::binary_name(top))
}

/// The innermost frame that is neither the JDK's nor a compiler's accessor, or else the innermost.
pub fn line_of(interpreter: &Interpreter, trace: Trace) -> Option<StackTraceElement> {
    let frames = interpreter.stacks.frames(trace);
    let own = frames.iter().find(|it| {
        !interpreter.path.is_in_jdk(it.method.class) && !it.method.name().starts_with(b"access$")
    });
    Some(StackTraceElement::at(
        interpreter.path,
        *own.or(frames.first())?,
    ))
}

fn unknown<T>() -> Fact<T> {
    Fact {
        value: None,
        line: None,
    }
}

fn profile(interpreter: &mut Interpreter, class: ClassRef) -> Option<LoaderProfile> {
    let path = interpreter.path;
    let blank = || LoaderProfile {
        class: path.binary_name(class),
        source: path.source(class).name.clone(),
        parallel_capable: unknown(),
        lock: unknown(),
        delegation: unknown(),
        find_loaded: unknown(),
        notes: Vec::new(),
        scenario: None,
    };
    if !path.outline(class).is_sound
        && let Err(why) = path.file(class)
    {
        return Some(LoaderProfile {
            notes: vec![format!(
                "It may be no loader, but it cannot be read: {why}."
            )],
            ..blank()
        });
    }
    if !interpreter.is_loader_class(class) {
        let note = format!(
            "Its superclass {} is missing. Give that JAR with --classpath.",
            missing_superclass(path, class)?
        );
        return Some(LoaderProfile {
            notes: vec![note],
            ..blank()
        });
    }
    let mut profile = blank();
    interpreter.forget_monitor_names();
    let specimens = Specimen::all(interpreter, class);
    profile.read_registration(interpreter, class);
    profile.read_lock(interpreter, &specimens[0]);
    profile.read_order(interpreter, &specimens);
    if path.file(class).is_ok_and(|file| file.is(flags::ABSTRACT)) {
        profile
            .notes
            .push("It is abstract, so a subclass can change all of this.".to_owned());
    }
    profile.notes.extend(
        specimens[0]
            .routes
            .unread
            .iter()
            .map(|(what, trace)| unread(interpreter, what, *trace)),
    );
    profile.scenario = Some(profile.workload(interpreter, &specimens[0]));
    Some(profile)
}

fn unread(interpreter: &Interpreter, what: &Unread, trace: Trace) -> String {
    let at = line_of(interpreter, trace)
        .map(|line| format!(" at {}", line.place()))
        .unwrap_or_default();
    match what {
        Unread::Call(method) => format!(
            "It hands the name to {}{at}, which was not followed.",
            without_package(method)
        ),
        Unread::Lock => format!("It is not known which object it locks{at}."),
        Unread::Synchronizer => {
            format!("It keeps threads apart by more than locks{at}, and that was not read.")
        }
        Unread::StripedLock => format!(
            "The name decides which of several locks it takes{at}. Two classes whose \
             superclasses have each other's lock can deadlock, and that was not checked."
        ),
        Unread::OtherDefiner => {
            format!("It has another loader define the class{at}, and that was not read.")
        }
        Unread::Limit => "Its code could not be followed to the end.".to_owned(),
    }
}

impl LoaderProfile {
    fn read_registration(&mut self, interpreter: &mut Interpreter, class: ClassRef) {
        let path = interpreter.path;
        let unregistered = interpreter.unregistered(class);
        let line = interpreter
            .registration(class)
            .map(|trace| line_of(interpreter, trace));
        let registered_base = path
            .superclass(class)
            .filter(|&it| !path.is_in_jdk(it) && interpreter.unregistered(it).is_none());
        match (unregistered, &line, registered_base) {
            (Some(base), Some(_), _) => self.notes.push(format!(
                "Its registration is in vain, as its superclass {} does not register.",
                path.binary_name(base)
            )),
            (Some(_), None, Some(base)) => self.notes.push(format!(
                "Its superclass {} is parallel-capable, but a subclass must register for itself.",
                path.binary_name(base)
            )),
            _ => {}
        }
        self.parallel_capable = Fact {
            value: Some(unregistered.is_none()),
            line: line.flatten(),
        };
    }

    fn read_lock(&mut self, interpreter: &Interpreter, specimen: &Specimen) {
        let routes = &specimen.routes;
        let lock_at = |route: &Route, action: &Action| {
            let kind = |lock| match interpreter.role_of_lock(
                lock,
                Some(specimen.loader),
                &specimen.sample,
            ) {
                LockRole::Loader(loader) if loader == specimen.loader => LoaderLock::Loader,
                LockRole::Name => LoaderLock::Name,
                _ => LoaderLock::Other,
            };
            let widest = interpreter
                .stacks
                .monitors(action.held)
                .into_iter()
                .min_by_key(|&lock| kind(lock));
            let shown = widest.and_then(|lock| route.taking(lock)).unwrap_or(action);
            Fact {
                value: Some(widest.map_or(LoaderLock::None, kind)),
                line: line_of(interpreter, shown.trace),
            }
        };
        let mut locks = routes
            .defining
            .iter()
            .filter_map(|route| Some(lock_at(route, route.definition()?)));
        let ask = routes.missing.delegation(&specimen.sample).or_else(|| {
            routes
                .missing
                .actions()
                .find(|it| matches!(it.act, Act::Ask { .. }))
        });
        self.lock = locks
            .next()
            .or(ask.map(|ask| lock_at(&routes.missing, ask)))
            .unwrap_or_else(unknown);
        if let Some(line) = locks
            .find(|it| it.value == Some(LoaderLock::None) && it.value != self.lock.value)
            .and_then(|it| it.line)
        {
            self.notes.push(format!(
                "It also defines classes with no lock, at {}.",
                line.place()
            ));
        }
        if self.lock.value == Some(LoaderLock::None)
            && routes.unread.iter().any(|it| it.0 == Unread::Lock)
        {
            self.lock = unknown();
        }
        if self.parallel_capable.value == Some(true) && self.lock.value == Some(LoaderLock::Loader)
        {
            self.notes.push(
                "It locks the whole loader, which undoes its registration: it loads one class at \
                a time."
                    .to_owned(),
            );
        }
    }

    fn read_order(&mut self, interpreter: &Interpreter, specimens: &[Specimen]) {
        let fact = |value, action: &Action| (value, line_of(interpreter, action.trace));
        let order = |specimen: &Specimen| {
            let routes = &specimen.routes;
            let unasked = routes
                .defining
                .iter()
                .find(|route| route.delegation(&specimen.sample).is_none());
            match unasked.and_then(Route::definition) {
                Some(definition) => Some(fact(Delegation::ChildFirst, definition)),
                None => routes
                    .all()
                    .find_map(|route| route.delegation(&specimen.sample))
                    .map(|ask| fact(Delegation::ParentFirst, ask)),
            }
        };
        let orders: Vec<_> = specimens.iter().filter_map(order).collect();
        match &orders[..] {
            [first, second] if first.0 != second.0 => self.notes.push(
                "A boolean argument of its constructor decides whom it asks first.".to_owned(),
            ),
            [(value, line), ..] => {
                self.delegation = Fact {
                    value: Some(*value),
                    line: line.clone(),
                }
            }
            [] => {}
        }
        let defining = &specimens[0].routes.defining;
        let blind = defining
            .iter()
            .find(|route| route.look().is_none())
            .and_then(Route::definition);
        match blind.or_else(|| defining.first()?.look()) {
            Some(action) => {
                self.find_loaded = Fact {
                    value: Some(blind.is_none()),
                    line: line_of(interpreter, action.trace),
                }
            }
            None => self
                .notes
                .push("No path from its loadClass to defineClass was seen.".to_owned()),
        }
    }

    /// Threads that ask for one class directly and through the VM, and for another of its package.
    fn workload(&self, interpreter: &Interpreter, specimen: &Specimen) -> ScenarioBuilder {
        let name = loader_name(&self.class);
        let mut loader = LoaderBuilder::new(&name);
        loader.decl.parallel_capable = self.parallel_capable.value == Some(true);
        loader.decl.load_class = Some(
            LoaderTranslator::new(interpreter, &[], Some(specimen.loader), &specimen.sample)
                .body(&specimen.routes),
        );
        let owner = if specimen.routes.defining.is_empty() {
            "app"
        } else {
            &name
        };
        let thread = |thread: &str, step: &str| {
            ThreadBuilder::new(thread).steps([format!("{step} via {name}")])
        };
        ScenarioBuilder::new()
            .description(
                format!(
                    "{}, as read from its bytecode. {}",
                    self.class,
                    self.notes.join(" ")
                )
                .trim_end(),
            )
            .loader(loader)
            .class(ClassBuilder::new(&specimen.sample).loader(owner))
            .class(ClassBuilder::new(&specimen.sibling()).loader(owner))
            .thread(thread("direct", &format!("load {}", specimen.sample)).count(2))
            .thread(thread("vm", &format!("forname {}", specimen.sample)))
            .thread(thread("other", &format!("forname {}", specimen.sibling())))
    }
}
