//! The program's own entry points: each `main` method, with the threads that it starts and their real arguments.

use std::rc::Rc;

use super::entry_points::EntryPoint;
use super::lock_order::{Actor, Cycle, LockOrder};
use super::public_api::Call;
use super::{Reach, Scanner};
use crate::java::classfile::flags;
use crate::java::classpath::{ClassRef, Declared};
use crate::java::interpreter::limits::MAIN_STEPS;
use crate::java::interpreter::{Behaviour, Given, What};

/// A `main` method that starts threads, or that changes what initializers do.
pub struct Program<'a> {
    call: Call<'a>,
    entry_point: EntryPoint<'a>,
    behaviour: Rc<Behaviour>,
}

/// What the `main` methods do, in terms that hold beyond one interpreter.
#[derive(Default)]
pub struct Mains<'a> {
    /// Those that may be a [`Program`].
    calls: Vec<Call<'a>>,
    /// The classes of those that go on past their limit.
    long: Vec<String>,
    initialized_alone: Vec<ClassRef>,
}

impl<'a> Program<'a> {
    /// The classes that it is sure to initialize before it has a second thread.
    fn initializes_alone(&self) -> impl Iterator<Item = ClassRef> {
        let alone = self
            .behaviour
            .events
            .iter()
            .take_while(|it| !matches!(it.what, What::Start(_)));
        alone.filter_map(|it| match it.what {
            What::Initialize(class) if it.unknown_branches == 0 => Some(class),
            _ => None,
        })
    }

    pub fn main_with_threads(&self) -> Option<Declared<'a>> {
        (!self.behaviour.workers.is_empty()).then_some(self.call.first)
    }
}

impl<'a> Scanner<'a> {
    /// Follows the `main` methods among `classes`, to learn which of them matter.
    pub(super) fn survey_programs(&mut self, classes: &[ClassRef]) -> Mains<'a> {
        let path = self.path;
        let mut mains = Mains::default();
        let methods = classes
            .iter()
            .filter(|&&class| path.outline(class).has_main)
            .filter_map(|&class| path.declared_method(class, b"main", b"([Ljava/lang/String;)V"));
        for main in methods.filter(|main| main.is(flags::STATIC)) {
            let call = Call {
                class: main.class,
                first: main,
                then: None,
                given: Given::Sample(0),
            };
            let program = self.program(call.clone());
            let behaviour = &program.behaviour;
            mains.long.extend(
                behaviour
                    .is_past_deadline
                    .then(|| path.binary_name(main.class)),
            );
            mains.initialized_alone.extend(program.initializes_alone());
            if !behaviour.workers.is_empty()
                || behaviour.may_configure()
                || self.interpreter.initializer(main.class).may_configure()
            {
                mains.calls.push(call);
            }
        }
        mains
    }

    /// Follows the `main` methods that matter, and adds to the graph what they and the clients of dependencies need.
    pub(super) fn programs(&mut self, mains: Mains<'a>, classes: &[ClassRef]) -> Vec<Program<'a>> {
        self.scan.unseen.long_programs = mains.long;
        self.initialized_at_start = mains.initialized_alone;
        let mut programs: Vec<_> = mains
            .calls
            .into_iter()
            .map(|call| self.program(call))
            .collect();
        programs.retain(|it| !it.behaviour.workers.is_empty() || self.is_configured_by(it));
        self.client_calls = self.client_calls(classes);
        let mut roots = Vec::from_iter(self.graph.classes.iter().copied());
        roots.extend(
            programs
                .iter()
                .map(|it| &it.entry_point)
                .chain(&self.client_calls)
                .flat_map(EntryPoint::initializes_on_any_thread)
                .chain(self.initialized_at_start.iter().copied())
                .filter(|&it| self.graph.node(it).is_none()),
        );
        if roots.len() > self.graph.classes.len() {
            self.follow_initializers(&roots, classes, || ());
        }
        programs
    }

    fn program(&mut self, call: Call<'a>) -> Program<'a> {
        let (entry_point, behaviour) = self.follow(call.clone(), MAIN_STEPS);
        Program {
            call,
            entry_point,
            behaviour,
        }
    }

    fn is_configured_by(&self, program: &Program) -> bool {
        let own = self
            .graph
            .node(program.call.class)
            .map(|node| &self.graph.initializers[node]);
        own.into_iter()
            .chain([&program.behaviour])
            .any(|it| self.interpreter.configures(it))
    }

    pub(super) fn applications(&mut self, programs: &[Program<'a>], reported: &[ClassRef]) {
        for program in programs {
            if !self.is_configured_by(program) {
                self.application(program);
                continue;
            }
            // Its initializers do not do what they do in a fresh JVM, so they are followed anew, after it.
            let mut scanner = Scanner::new(self.path, self.options);
            scanner.interpreter.follows_program = true;
            scanner.interpreter.initializer(program.call.class);
            let program = scanner.program(program.call.clone());
            scanner.follow_initializers(
                &program.entry_point.initializes_on_any_thread(),
                reported,
                || (),
            );
            scanner.scan = std::mem::take(&mut self.scan);
            scanner.application(&program);
            self.scan = scanner.scan;
        }
    }

    /// Adds the program's deadlocks. One that is known already is marked as the application's.
    fn application(&mut self, program: &Program<'a>) {
        let order = LockOrder::new(self, [&*program.behaviour].into_iter(), std::iter::empty());
        let mut components = order.components();
        // An initializer that waits for a worker which needs its class is a cycle of one.
        for &starter in &self.graph.starters {
            let is_alone = components.iter().all(|it| !it.classes.contains(&starter));
            if is_alone
                && order.has(starter)
                && self.graph.edges.successors(starter).contains(&starter)
            {
                components.push(Cycle {
                    classes: vec![starter],
                    ..Default::default()
                });
            }
        }
        for component in components {
            if !component
                .classes
                .iter()
                .any(|&class| self.is_reported[class])
                && !self.is_in_dependencies(&component.classes)
            {
                continue;
            }
            let mut goals = component.classes.clone();
            for actor in &component.actors {
                if let Actor::Initializer(class) | Actor::Background(class) = *actor {
                    goals.push(class);
                }
            }
            let Some(decided) = self.decide(&[&program.entry_point], &goals, &component.locks)
            else {
                continue;
            };
            let held = self.held(&decided);
            let mut listed = self
                .scan
                .findings
                .iter_mut()
                .filter(|finding| finding.reach != Reach::Reflection);
            match listed.find(|finding| {
                finding
                    .cycles
                    .iter()
                    .flatten()
                    .any(|class| held.contains(class))
            }) {
                Some(known) => known.add_program(self.path, &program.entry_point),
                None => {
                    self.scan.findings.retain(|finding| {
                        !finding
                            .cycles
                            .iter()
                            .flatten()
                            .any(|class| held.contains(class))
                    });
                    self.report(Reach::Application, decided, &component.classes, &[]);
                }
            }
        }
    }
}
