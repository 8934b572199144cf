//! A candidate, and its scenario: the classes and locks of a possible deadlock, and a thread for each entry point.

use std::rc::Rc;

use indexmap::IndexMap;

use super::Scanner;
use super::entry_points::{EntryPoint, Way};
use crate::java::classpath::ClassRef;
use crate::java::hierarchy::Hierarchy;
use crate::java::interpreter::limits::MAX_RAISERS;
use crate::java::interpreter::{Behaviour, Event, Flag, Monitor, Trace, What};
use crate::model::rules::Verdict;
use crate::scenario::real::{Destination, Translator};
use crate::scenario::{ClassBuilder, ScenarioBuilder, Step, ThreadBuilder};
use crate::support::graph::NodeId;

/// A *body* is the behaviour of one of its classes or, numbered after those, of one of its entry points.
#[derive(Clone)]
pub struct Candidate<'a> {
    /// Sorted.
    pub classes: Vec<(NodeId, Rc<Behaviour>)>,
    pub locks: Vec<Monitor>,
    pub entry_points: Vec<EntryPoint<'a>>,
}

impl<'a> Candidate<'a> {
    /// It has all that lies between the entry points and `goals`, these locks, and any that can keep a thread out.
    pub fn new(
        scanner: &Scanner,
        entry_points: &[&EntryPoint<'a>],
        goals: &[NodeId],
        locks: &[Monitor],
    ) -> Self {
        let graph = &scanner.graph;
        let mut starts = graph.nodes(
            entry_points
                .iter()
                .flat_map(|it| it.initializes_on_any_thread()),
        );
        starts.extend(goals);
        let mut candidate = Self {
            classes: graph
                .between(&starts, goals)
                .into_iter()
                .map(|node| (node, graph.initializers[node].clone()))
                .collect(),
            locks: locks.to_vec(),
            entry_points: entry_points.iter().copied().cloned().collect(),
        };
        let mut holders: IndexMap<Monitor, usize> = IndexMap::new();
        let started = candidate
            .classes
            .iter()
            .flat_map(|(_, behaviour)| &behaviour.workers);
        for events in entry_points
            .iter()
            .filter_map(|it| it.behaviour())
            .flat_map(|it| it.threads())
            .chain(started)
        {
            let uses = events.iter().filter(|event| match event.what {
                What::Initialize(class) => candidate.has(scanner, class),
                _ => false,
            });
            let mut held: Vec<_> = uses
                .flat_map(|event| scanner.interpreter.stacks.monitors(event.held))
                .map(Monitor::lock)
                .collect();
            held.sort_unstable();
            held.dedup();
            for lock in held {
                *holders.entry(lock).or_default() += 1;
            }
        }
        let gates = holders
            .iter()
            .filter(|&(lock, &count)| count > 1 && lock.capacity() == 1 && !locks.contains(lock));
        candidate.locks.extend(gates.map(|(&lock, _)| lock));
        // A pool counts as one lock if enough threads can fill it. A public call can be made by any number.
        candidate.locks.retain(|lock| {
            lock.capacity() == 1
                || entry_points.len() > 1
                || holders
                    .get(lock)
                    .is_some_and(|&count| count >= lock.capacity())
        });
        candidate
    }

    fn has(&self, scanner: &Scanner, class: ClassRef) -> bool {
        let node = scanner.graph.node(class);
        node.is_some_and(|node| self.classes.binary_search_by_key(&node, |it| it.0).is_ok())
    }

    fn matters(&self, scanner: &Scanner, what: What) -> bool {
        match what {
            What::Initialize(class) => self.has(scanner, class),
            What::Lock(monitor) => self.locks.contains(&monitor.lock()),
            _ => false,
        }
    }

    /// The once-flags that several bodies raise on their way to a class or a lock of the candidate, each with those bodies.
    pub fn contested_flags(&self, scanner: &Scanner) -> Vec<(Flag, Vec<usize>)> {
        let bodies = self
            .classes
            .iter()
            .map(|it| Some(&it.1))
            .chain(self.entry_points.iter().map(EntryPoint::behaviour));
        let mut raisers: IndexMap<Flag, (Vec<usize>, bool)> = IndexMap::new();
        for (body, behaviour) in bodies
            .enumerate()
            .filter_map(|(body, it)| Some((body, it?)))
        {
            for raising in &behaviour.flags {
                // Whoever waits for the lock around a flag may have tested it before it was raised.
                if scanner
                    .interpreter
                    .stacks
                    .monitors(raising.held)
                    .iter()
                    .any(|lock| self.locks.contains(&lock.lock()))
                {
                    continue;
                }
                let (bodies, guards) = raisers.entry(raising.flag).or_default();
                let guarded = || {
                    behaviour
                        .events
                        .iter()
                        .zip(scanner.interpreter.guarded(behaviour, raising))
                };
                bodies.push(body);
                *guards = *guards
                    || guarded()
                        .any(|(event, is_guarded)| is_guarded && self.matters(scanner, event.what));
            }
        }
        let contested = raisers
            .into_iter()
            .filter(|(_, (bodies, guards))| *guards && (2..=MAX_RAISERS).contains(&bodies.len()));
        contested
            .map(|(flag, (bodies, _))| (flag, bodies))
            .collect()
    }

    pub fn scenario(&self, scanner: &Scanner) -> ScenarioBuilder {
        // The JDK reaches an application's classes through the application's loader.
        let has_jdk_class = self
            .classes
            .iter()
            .any(|it| scanner.path.is_in_jdk(scanner.graph.class(it.0)));
        let mut writer = Writer {
            scanner,
            candidate: self,
            via: has_jdk_class.then_some("app"),
            workers: Vec::new(),
        };
        let calls: Vec<_> = self.entry_points.iter().map(|entry| &*entry.call).collect();
        let description = format!("Found by clinch scan: {}", calls.join(" against "));
        let mut scenario = ScenarioBuilder::new()
            .description(&description)
            .expect(Verdict::Deadlock);
        for (node, behaviour) in &self.classes {
            scenario = scenario.class(writer.class(*node, behaviour));
        }
        for (number, entry) in (1..).zip(&self.entry_points) {
            let mut thread = ThreadBuilder::new(&format!("thread-{number}"));
            thread.decl.comment = Some(entry.call.clone());
            thread.decl.steps = match &entry.way {
                Way::Class(class) => writer.translate(&[], |it| {
                    vec![it.step(What::Initialize(*class), Trace::default())]
                }),
                Way::Call(_, behaviour) => writer.steps(behaviour),
            };
            scenario = scenario.thread(thread);
        }
        for (number, steps) in (1..).zip(writer.workers) {
            let mut thread = ThreadBuilder::new(&worker_name(number));
            thread.decl.steps = steps;
            scenario = scenario.thread(thread);
        }
        scenario
    }
}

fn worker_name(number: usize) -> String {
    format!("worker-{number}")
}

struct Writer<'s, 'a> {
    scanner: &'s Scanner<'a>,
    candidate: &'s Candidate<'s>,
    /// The loader that every step goes through, if not the code's own.
    via: Option<&'static str>,
    /// The steps of each thread that an initializer or an entry point starts.
    workers: Vec<Vec<Step>>,
}

impl Writer<'_, '_> {
    fn class(&mut self, node: NodeId, behaviour: &Behaviour) -> ClassBuilder {
        let path = self.scanner.path;
        let real = self.scanner.graph.class(node);
        let mut class = ClassBuilder::new(&path.binary_name(real));
        if path.is_in_jdk(real) {
            class = class.loader("bootstrap");
        }
        if path.is_interface(real) {
            class = class.interface();
            class.decl.has_default_methods = path.has_default_methods(real);
        }
        let mut interfaces = Vec::new();
        for supertype in path
            .initializes_first(real)
            .into_iter()
            .filter(|&it| self.candidate.has(self.scanner, it))
        {
            if path.is_interface(supertype) {
                interfaces.push(path.binary_name(supertype));
            } else {
                class = class.extends(&path.binary_name(supertype));
            }
        }
        class.decl.clinit = self.steps(behaviour);
        class.implements(interfaces)
    }

    /// Also gives a thread to each of its workers that is needed.
    fn steps(&mut self, behaviour: &Behaviour) -> Vec<Step> {
        let mut count = self.workers.len();
        let number = |is_needed: bool| {
            count += usize::from(is_needed);
            is_needed.then_some(count)
        };
        let numbers: Vec<_> = self
            .needed_workers(behaviour)
            .into_iter()
            .map(number)
            .collect();
        for (events, _) in behaviour
            .workers
            .iter()
            .zip(&numbers)
            .filter(|(_, number)| number.is_some())
        {
            self.workers
                .push(self.translate(&numbers, |it| it.steps(events)));
        }
        self.translate(&numbers, |it| it.steps(&behaviour.events))
    }

    /// Those that do anything here, and those that start them. Beside a second entry point, one that
    /// nobody awaits and that takes no lock would add nothing.
    fn needed_workers(&self, behaviour: &Behaviour) -> Vec<bool> {
        let has = |what| {
            behaviour
                .threads()
                .flatten()
                .any(|event| event.what == what)
        };
        let is_needed = |(worker, events): (u32, &Vec<Event>)| {
            let mut own = behaviour
                .with_awaited(events)
                .map(|event| event.what)
                .filter(|&it| self.candidate.matters(self.scanner, it));
            let acts = self.candidate.entry_points.len() == 1 || has(What::Join(worker));
            own.any(|what| acts || matches!(what, What::Lock(_))) && has(What::Start(worker))
        };
        let mut needed: Vec<_> = (0..).zip(&behaviour.workers).map(is_needed).collect();
        // A worker's number is higher than that of its starter.
        for (worker, events) in behaviour.workers.iter().enumerate().rev() {
            needed[worker] |= events
                .iter()
                .any(|event| matches!(event.what, What::Start(it) if needed[it as usize]));
        }
        needed
    }

    /// `numbers` has the number of each worker's thread, if it has one.
    fn translate(
        &self,
        numbers: &[Option<usize>],
        steps: impl FnOnce(&Translator) -> Vec<Step>,
    ) -> Vec<Step> {
        let keep = |what| match what {
            What::Start(worker) | What::Join(worker) => {
                numbers.get(worker as usize).is_some_and(Option::is_some)
            }
            _ => self.candidate.matters(self.scanner, what),
        };
        steps(&Translator {
            interpreter: &self.scanner.interpreter,
            destination: Destination::DeclaredClasses { via: self.via },
            keep: &keep,
            worker: &|worker| worker_name(numbers[worker as usize].unwrap_or(0)),
        })
    }
}
