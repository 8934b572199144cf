//! What a real loader does, as the steps of a `load_class`.

use super::steps::one_word;
use crate::java::StackTraceElement;
use crate::java::classfile::internal_name;
use crate::java::classpath::ClassPath;
use crate::java::interpreter::{
    Act, Action, Asked, Interpreter, LoaderRef, LockRole, Monitor, Trace,
};
use crate::java::loaders::{Route, Routes, Specimen};
use crate::model::program::{Name, Position};
use crate::scenario::document::Document;
use crate::scenario::step::{self, List, Step};
use crate::support::diagnostic::Diagnostics;

/// The class whose field `defining` is 1 while a thread is between its look for a package and its `definePackage`.
pub const PACKAGE_TABLE: &str = "PackageTable";

/// A real loader in a scenario.
#[derive(Clone)]
pub struct Participant {
    pub loader: LoaderRef,
    pub name: String,
    pub is_serial: bool,
}

/// Writes the steps of one loader, or of one thread.
pub struct LoaderTranslator<'a, 'p> {
    interpreter: &'a Interpreter<'p>,
    participants: &'a [Participant],
    /// None in a thread.
    own: Option<LoaderRef>,
    /// The name that the actions are for, and whether the steps are to run for it alone.
    name: &'a str,
    has_pattern: bool,
    /// The locks that are held, each with the prefix of its steps.
    open: Vec<(String, &'static str)>,
    steps: Vec<Step>,
}

impl<'a, 'p> LoaderTranslator<'a, 'p> {
    pub fn new(
        interpreter: &'a Interpreter<'p>,
        participants: &'a [Participant],
        own: Option<LoaderRef>,
        name: &'a str,
    ) -> Self {
        Self {
            interpreter,
            participants,
            own,
            name,
            has_pattern: false,
            open: Vec::new(),
            steps: Vec::new(),
        }
    }

    /// A body for every name: the route to `defineClass`, and then what the loader does if it lacks the class.
    pub fn body(mut self, routes: &Routes) -> Vec<Step> {
        let defining = routes.defining.first().cloned().unwrap_or_default();
        self.follow(&defining, false);
        let is_done = |moment| defining.0.iter().any(|it| it.0 == moment);
        let mut rest = routes.missing.clone();
        rest.0.retain(|(moment, action)| {
            !is_done(*moment)
                && (routes.defining.is_empty() || matches!(action.act, Act::Ask { .. }))
        });
        self.follow(&rest, false);
        self.finish()
    }

    /// The steps of one route, for its name alone.
    pub fn route(mut self, route: &Route, defines_package: bool) -> Vec<Step> {
        self.has_pattern = self.own.is_some();
        self.follow(route, defines_package);
        self.finish()
    }

    fn follow(&mut self, route: &Route, defines_package: bool) {
        let mut prefix = "";
        let place = |act: Act, end: usize| route.0[..end].iter().rposition(|it| it.1.act == act);
        let definition = place(Act::DefinePackage, route.0.len()).filter(|_| defines_package);
        let look = definition.map(|end| place(Act::FindPackage, end).unwrap_or(end));
        for (index, action) in route.actions().enumerate() {
            let mut held: Vec<_> = self
                .interpreter
                .stacks
                .monitors(action.held)
                .into_iter()
                .map(|it| self.lock_name(it))
                .collect();
            let mut texts = Vec::new();
            match &action.act {
                Act::Lock(lock) => held.push(self.lock_name(*lock)),
                Act::FindLoaded => texts.push("find_loaded".to_owned()),
                Act::Define { retries: false } => texts.push("define".to_owned()),
                Act::Define { retries: true } => texts.push("define or find_loaded".to_owned()),
                Act::Ask { .. } => texts.extend(self.ask(action, &mut held)),
                _ => {}
            }
            if look == Some(index) {
                texts.push(format!("assert {PACKAGE_TABLE}.defining == 0"));
                texts.push(format!("put {PACKAGE_TABLE}.defining = 1"));
            }
            if definition == Some(index) {
                texts.push(format!("put {PACKAGE_TABLE}.defining = 0"));
            }
            self.hold(&held, prefix, action.trace);
            for text in texts {
                self.add(&format!("{prefix}{text}"), action.trace);
            }
            if matches!(action.act, Act::Define { .. }) {
                prefix = "then ";
            }
        }
    }

    fn ask(&self, action: &Action, held: &mut Vec<String>) -> Option<String> {
        let Act::Ask { asked, name, by_vm } = &action.act else {
            return None;
        };
        let known = self
            .participants
            .iter()
            .find(|it| *asked == Asked::Loader(it.loader));
        match known {
            _ if self.own.is_none() || name != self.name => Some(format!(
                "try {} {} via {}",
                if *by_vm { "forname" } else { "load" },
                one_word(name),
                known?.name
            )),
            Some(other) if Some(other.loader) == self.own => None,
            Some(other) => {
                if *by_vm && other.is_serial {
                    held.push(format!("loader {}", other.name));
                }
                Some(format!("ask {}", other.name))
            }
            None if *asked == Asked::System => Some("ask bootstrap".to_owned()),
            None => Some("ask parent".to_owned()),
        }
    }

    /// What a `lock` step calls it.
    pub fn lock_name(&self, lock: Monitor) -> String {
        let participant = |loader| self.participants.iter().find(|it| it.loader == loader);
        match self.interpreter.role_of_lock(lock, self.own, self.name) {
            LockRole::Loader(loader) if Some(loader) == self.own => "this".to_owned(),
            LockRole::Loader(loader) if let Some(other) = participant(loader) => {
                format!("loader {}", other.name)
            }
            LockRole::Name if self.own.is_some() => "name".to_owned(),
            LockRole::Package if self.own.is_some() => "package".to_owned(),
            _ => {
                let side = match lock {
                    Monitor::Read(_) => "read ",
                    Monitor::Write(_) => "write ",
                    _ => "",
                };
                format!("{side}{}", one_word(&self.interpreter.describe(lock)))
            }
        }
    }

    /// Releases and takes locks, so that these are held. One that only a `then` step took is released for any other step.
    fn hold(&mut self, held: &[String], prefix: &'static str, trace: Trace) {
        let stays = |(open, wanted): &(&(String, &str), &String)| {
            open.0 == **wanted && open.1.len() <= prefix.len()
        };
        let kept = self.open.iter().zip(held).take_while(stays).count();
        for (lock, prefix) in self.open.split_off(kept).into_iter().rev() {
            self.add(&format!("{prefix}unlock {lock}"), Trace::default());
        }
        for lock in &held[kept..] {
            self.add(&format!("{prefix}lock {lock}"), trace);
            self.open.push((lock.clone(), prefix));
        }
    }

    fn add(&mut self, text: &str, trace: Trace) {
        let text = if self.has_pattern {
            format!("{text} for {}", one_word(self.name))
        } else {
            text.to_owned()
        };
        let list = if self.own.is_some() {
            List::LoadClass
        } else {
            List::Ordinary
        };
        let frames = self.interpreter.stacks.frames(trace);
        let frame = frames
            .first()
            .map(|&it| StackTraceElement::at(self.interpreter.path, it).to_string());
        let place = Position::Java {
            frame: frame.unwrap_or_default(),
            trace,
        };
        // Only a name that no class can have makes a step that does not parse.
        let step = step::parse(&text, "", 0..0, list, &mut Diagnostics::unplaced());
        self.steps.extend(step.map(|step| Step { place, ..step }));
    }

    fn finish(mut self) -> Vec<Step> {
        self.hold(&[], "", Trace::default());
        self.steps
    }
}

/// Gives each loader that has a `class` the registration and the steps of that class.
pub fn read_loader_classes(
    document: &mut Document,
    paths: &[(Name, ClassPath)],
    diagnostics: &mut Diagnostics,
) {
    for decl in &mut document.loaders {
        let Some(word) = decl.class.take() else {
            continue;
        };
        let found = paths
            .iter()
            .find_map(|(_, path)| Some((path, path.find(&internal_name(&word.text))?)));
        let Some((path, class)) = found else {
            diagnostics.advise(
                &word.span,
                format!("no `classpath` has the class `{}`", word.text),
                "give its JAR to the loader named `app`, as `classpath = [\"...\"]`",
            );
            continue;
        };
        let mut interpreter = Interpreter::new(path);
        if !interpreter.is_loader_class(class) {
            diagnostics.advise(
                &word.span,
                format!("`{}` is not a class loader", word.text),
                "its superclasses must be on a `classpath` too, and a JDK is needed: pass --jdk \
                HOME, or set JAVA_HOME",
            );
            continue;
        }
        let specimen = Specimen::all(&mut interpreter, class).swap_remove(0);
        if !specimen.routes.has_all_locks() {
            diagnostics.advise(
                &word.span,
                format!("not all the locks of `{}` can be read", word.text),
                "`clinch loaders --emit DIR` writes the steps that can, for you to complete",
            );
        }
        decl.parallel_capable = interpreter.unregistered(class).is_none();
        decl.load_class = Some(
            LoaderTranslator::new(&interpreter, &[], Some(specimen.loader), &specimen.sample)
                .body(&specimen.routes),
        );
    }
}
