//! A loader's fault that the checker has found in a rig, explained in terms of the real code.

use indexmap::IndexSet;

use super::profile::line_of;
use super::rig::{Caller, Rig};
use crate::confirm::finding::Proof;
use crate::confirm::loader::{LoaderRace, Wiring};
use crate::explanation::{Explanation, Names, Shape};
use crate::java::classfile::flags;
use crate::java::hierarchy::Hierarchy;
use crate::java::interpreter::{Act, Action, LockRole};
use crate::java::loaders::Route;
use crate::java::without_package;
use crate::java::{StackTraceElement, Throwable};
use crate::model::program::{Cell, LoaderId};
use crate::scan::decide::Witness;
use crate::scan::{Finding, FindingKind, FindingThread, Reach, Scanner};
use crate::scenario::DELEGATION_LOOP;
use crate::support::baseline;
use crate::support::id::Id;
use crate::support::words::list;

/// What differs between a deadlock and a race.
struct Account {
    shape: Shape,
    /// The participants that have a part in it.
    involved: Vec<usize>,
    threads: Vec<FindingThread>,
    waits: Vec<(String, String)>,
    fix: String,
}

impl<'a> Scanner<'a> {
    /// The finding, if these threads can make that kind of fault in the rig.
    pub(super) fn loader_finding(
        &mut self,
        rig: &Rig<'a>,
        callers: &[&Caller],
        kind: FindingKind,
        reach: Reach,
        wiring: Option<&Wiring>,
    ) -> Option<Finding> {
        let path = self.path;
        let scenario = rig.scenario(&self.interpreter, callers, kind);
        tracing::trace!(scenario = %scenario.to_toml(), "a rig");
        let scenario = match scenario.build_as("candidate", None) {
            Ok(scenario) => Some(scenario),
            // Loaders that would ask each other without end make no scenario, and no working program.
            Err(error) if error.to_string().contains(DELEGATION_LOOP) => return None,
            Err(error) => {
                tracing::info!(%error, "a rig is no scenario");
                None
            }
        };
        let subject = rig.class_of(&self.interpreter, 0);
        let witness = self.check(scenario, kind.verdict(), &path.binary_name(subject))?;
        let reached = rig.reached(callers);
        let routes: Vec<_> = reached
            .iter()
            .filter_map(|key| Some((key, rig.route(key)?)))
            .collect();
        let account = match kind {
            FindingKind::Deadlock => self.deadlock(rig, callers, &routes, &witness)?,
            _ => self.race(callers, routes.first()?.1, kind, &witness)?,
        };
        let mut classes: Vec<_> = account
            .involved
            .iter()
            .map(|&it| rig.class_of(&self.interpreter, it))
            .collect();
        classes.sort_by_key(|&class| (path.is_in_jdk(class), path.name(class)));
        let class = if reach == Reach::Application {
            *classes.first()?
        } else {
            subject
        };
        let loader = path.binary_name(class);
        let names: IndexSet<_> = [class]
            .into_iter()
            .chain(classes)
            .map(|it| path.binary_name(it))
            .collect();
        let frames = routes
            .iter()
            .flat_map(|it| it.1.actions())
            .flat_map(|it| self.interpreter.stacks.frames(it.trace));
        let stacks = account
            .threads
            .iter()
            .flat_map(|it| &it.stack)
            .map(|it| it.class.clone());
        let gated = frames
            .map(|it| path.binary_name(it.method.class))
            .chain(stacks)
            .filter(|name| !name.starts_with("java."));
        let race = LoaderRace {
            loader: loader.clone(),
            kind: kind.name(),
            wiring: wiring.cloned(),
            uses: callers.iter().filter_map(|it| it.usage.clone()).collect(),
            owned: rig
                .owned
                .iter()
                .filter(|_| reach != Reach::Application)
                .cloned()
                .collect(),
            superclasses: rig.superclasses.clone().into_iter().collect(),
            gated: IndexSet::<String>::from_iter(gated).into_iter().collect(),
            properties: self.options.properties.clone(),
            program: None,
        };
        let cycles = vec![names.into_iter().collect()];
        Some(Finding {
            id: baseline::id(&["loader", kind.name(), &loader]),
            kind,
            reach,
            shape: account.shape,
            sources: self.sources_of(&cycles),
            cycles,
            is_used: true,
            copies: Vec::new(),
            members: Vec::new(),
            loader: Some(loader),
            source: path.source(class).name.clone(),
            threads: account.threads,
            fix: account.fix,
            waits: account.waits,
            confirmation: None,
            scenario: witness.scenario,
            proof: Proof::Loader(race),
        })
    }

    /// None if no loader has a part in the cycle.
    fn deadlock(
        &mut self,
        rig: &Rig,
        callers: &[&Caller],
        routes: &[(&(usize, String), &Route)],
        witness: &Witness,
    ) -> Option<Account> {
        let program = witness.scenario.program();
        let names = Names {
            class: &str::to_owned,
            monitor: &|name| format!("the lock {}", without_package(name)),
        };
        let explanation = Explanation::with_names(&witness.scenario, &witness.run, names);
        let number = |loader: LoaderId| {
            rig.participants
                .iter()
                .position(|it| *it.name == *program[loader].name)
        };
        let mut involved = IndexSet::new();
        let mut awaited_loaders = IndexSet::new();
        let mut awaited_locks = Vec::new();
        for &thread in &explanation.cycle {
            let thread = witness.state.thread(thread);
            let bindings = thread
                .stack
                .iter()
                .filter_map(|frame| program[frame.body(program)?].owner.binding());
            involved.extend(bindings.filter_map(|binding| number(program[binding].loader)));
            match &program[thread.pending?.cell] {
                Cell::LoaderMonitor(loader) => awaited_loaders.extend(number(*loader)),
                Cell::Monitor(name) | Cell::Writer(name) => awaited_locks.push(name.to_string()),
                _ => {}
            }
        }
        involved.extend(&awaited_loaders);
        let in_cycle = explanation
            .ends
            .iter()
            .filter(|end| explanation.cycle.contains(&end.thread));
        let mut threads: Vec<_> = in_cycle
            .map(|end| FindingThread {
                name: program[end.thread].name.to_string(),
                call: callers[end.thread.index()].call.clone(),
                waits: end.what.clone(),
                stack: self.stack_of(witness, end.thread),
            })
            .collect();
        threads.sort_by(|a, b| a.name.cmp(&b.name));
        let fix = self.fix_deadlock(rig, routes, &awaited_loaders, &awaited_locks);
        let shape = explanation.shape?;
        (!involved.is_empty()).then(|| Account {
            shape,
            involved: involved.into_iter().collect(),
            waits: explanation.waits(program),
            threads,
            fix: fix.unwrap_or_else(|| shape.fix().to_owned()),
        })
    }

    fn place_of(&self, action: &Action) -> String {
        line_of(&self.interpreter, action.trace)
            .map(|it| it.place())
            .unwrap_or_default()
    }

    fn fix_deadlock(
        &mut self,
        rig: &Rig,
        routes: &[(&(usize, String), &Route)],
        loaders: &IndexSet<usize>,
        locks: &[String],
    ) -> Option<String> {
        let path = self.path;
        let mut unregistered = IndexSet::new();
        for &loader in loaders {
            let classes = path
                .superclasses(rig.class_of(&self.interpreter, loader))
                .filter(|&it| !path.is_in_jdk(it));
            unregistered.extend(
                classes
                    .filter(|&it| self.interpreter.registration(it).is_none())
                    .map(|it| without_package(&path.binary_name(it)).to_owned()),
            );
        }
        let mut of_loaders = IndexSet::new();
        let mut of_names = IndexSet::new();
        let mut of_others = IndexSet::new();
        for (key, action) in routes
            .iter()
            .flat_map(|(key, route)| route.actions().map(move |it| (key, it)))
        {
            let Act::Lock(lock) = action.act else {
                continue;
            };
            // The monitor that `getClassLoadingLock` gives, or that `defineClass` takes, goes away with the registration.
            let is_explicit =
                self.interpreter
                    .stacks
                    .frames(action.trace)
                    .first()
                    .is_some_and(|it| {
                        it.method.is(flags::SYNCHRONIZED)
                            || it.method.references().all(|it| {
                                !matches!(it.name, b"getClassLoadingLock" | b"defineClass")
                            })
                    });
            match self
                .interpreter
                .role_of_lock(lock, Some(rig.participants[key.0].loader), &key.1)
            {
                LockRole::Loader(loader)
                    if is_explicit
                        && loaders
                            .iter()
                            .any(|&it| rig.participants[it].loader == loader) =>
                {
                    of_loaders.insert(self.place_of(action))
                }
                LockRole::Name | LockRole::Package if loaders.contains(&key.0) => {
                    of_names.insert(self.place_of(action))
                }
                LockRole::Other if locks.contains(&self.interpreter.describe(lock)) => {
                    of_others.insert(self.place_of(action))
                }
                _ => false,
            };
        }
        let all = |items: &IndexSet<String>| list(&Vec::from_iter(items), 3);
        let mut sentences = Vec::new();
        if !unregistered.is_empty() {
            sentences.push(format!(
                "The VM takes the monitor of a loader that is not parallel-capable. Write `static \
                {{ registerAsParallelCapable(); }}` in {}.",
                all(&unregistered)
            ));
            of_names.extend(of_others.drain(..));
            if !of_names.is_empty() && loaders.len() == 1 {
                sentences.push(format!(
                    "Or keep it serial, and lock `this` before the lock at {}.",
                    all(&of_names)
                ));
                of_loaders.clear();
            }
        }
        if !of_loaders.is_empty() {
            sentences.push(format!(
                "At {}, lock `getClassLoadingLock(name)` and not the loader itself.",
                all(&of_loaders)
            ));
        }
        if !of_others.is_empty() {
            sentences.push(format!(
                "Take the lock at {} outside the loader's own locks, or load no class while it is \
                held.",
                all(&of_others)
            ));
        }
        (!sentences.is_empty()).then(|| sentences.join(" "))
    }

    /// Two threads get to one call, and the second throws. None if the scenario's error is another.
    fn race(
        &self,
        callers: &[&Caller],
        route: &Route,
        kind: FindingKind,
        witness: &Witness,
    ) -> Option<Account> {
        let is_duplicate = kind == FindingKind::DuplicateDefinition;
        let error = if is_duplicate {
            Throwable::LinkageError
        } else {
            Throwable::AssertionError
        };
        if witness
            .state
            .threads
            .iter()
            .all(|it| it.error != Some(error))
        {
            return None;
        }
        let action = if is_duplicate {
            route.definition()?
        } else {
            route.actions().find(|it| it.act == Act::DefinePackage)?
        };
        let at = self.place_of(action);
        let (shape, waits, fix) = match route.look() {
            _ if !is_duplicate => (
                Shape::PackageRace,
                [
                    "finds no such package, and defines it",
                    "found none either, and gets IllegalArgumentException from definePackage",
                ],
                format!(
                    "Classes of one package load at the same time. Catch \
                     IllegalArgumentException around the definePackage at {at}, and go on if the \
                     package is there by then."
                ),
            ),
            Some(look) => (
                Shape::DuplicateDefinition,
                [
                    "finds the class not loaded, and defines it",
                    "found it not loaded either, and gets LinkageError from defineClass",
                ],
                format!(
                    "Put one `synchronized (getClassLoadingLock(name))` around both the look at \
                     {} and the defineClass at {at}.",
                    self.place_of(look)
                ),
            ),
            None => (
                Shape::DuplicateDefinition,
                [
                    "defines the class",
                    "does not look whether it is loaded, and gets LinkageError from defineClass",
                ],
                format!(
                    "Before the defineClass at {at}, return `findLoadedClass(name)` if that is \
                     not null. Do both inside one `synchronized (getClassLoadingLock(name))`."
                ),
            ),
        };
        let stack: Vec<_> = self
            .interpreter
            .stacks
            .frames(action.trace)
            .into_iter()
            .map(|it| StackTraceElement::at(self.path, it))
            .collect();
        let thread = |number: usize| FindingThread {
            name: format!("thread-{}", number + 1),
            call: callers[number].call.clone(),
            waits: waits[number].to_owned(),
            stack: stack.clone(),
        };
        Some(Account {
            shape,
            involved: vec![0],
            waits: Vec::new(),
            threads: vec![thread(0), thread(1)],
            fix,
        })
    }
}
