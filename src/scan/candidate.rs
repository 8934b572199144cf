//! A candidate as a scenario: the classes of a possible deadlock, and a thread for each entry point.

use super::Scanner;
use super::entry_points::{EntryPoint, Way};
use crate::java::classpath::ClassRef;
use crate::java::hierarchy::Hierarchy;
use crate::java::interpreter::{Behaviour, Event, Monitor, Trace, What};
use crate::model::rules::Verdict;
use crate::scenario::real::{Destination, Translator};
use crate::scenario::{ClassBuilder, ScenarioBuilder, Step, ThreadBuilder};
use crate::support::graph::NodeId;

struct Candidate<'s, 'a> {
    scanner: &'s Scanner<'a>,
    /// Sorted.
    nodes: &'s [NodeId],
    monitors: &'s [Monitor],
    /// The loader that every step goes through, if not the code's own.
    via: Option<&'static str>,
    /// Whether a worker that nobody awaits gets a thread too. Beside a second entry point it would add nothing.
    with_all_workers: bool,
    /// The work of each thread that an initializer or an entry point starts.
    workers: Vec<&'s [Event]>,
}

/// The scenario has these nodes of the graph, these monitors, and a thread for each entry point.
pub fn scenario(
    scanner: &Scanner,
    nodes: &[NodeId],
    monitors: &[Monitor],
    entry_points: &[&EntryPoint],
) -> ScenarioBuilder {
    // The JDK reaches an application's classes through the application's loader.
    let has_jdk_class = nodes
        .iter()
        .any(|&node| scanner.path.is_in_jdk(scanner.graph.class(node)));
    let via = has_jdk_class.then_some("app");
    let mut candidate = Candidate {
        scanner,
        nodes,
        monitors,
        via,
        with_all_workers: entry_points.len() == 1,
        workers: Vec::new(),
    };
    let calls: Vec<_> = entry_points.iter().map(|entry| &*entry.call).collect();
    let description = format!("Found by clinch scan: {}", calls.join(" against "));
    let mut scenario = ScenarioBuilder::new()
        .description(&description)
        .expect(Verdict::Deadlock);
    for &node in nodes {
        scenario = scenario.class(candidate.class(node));
    }
    for (number, entry) in (1..).zip(entry_points) {
        let mut thread = ThreadBuilder::new(&format!("thread-{number}"));
        thread.decl.comment = Some(entry.call.clone());
        thread.decl.steps = match &entry.way {
            Way::Class(class) => candidate.translate(&[], |it| {
                vec![it.step(What::Initialize(*class), Trace::default())]
            }),
            Way::Call(_, behaviour) => candidate.steps(behaviour),
        };
        scenario = scenario.thread(thread);
    }
    for (number, events) in (1..).zip(&candidate.workers) {
        let mut thread = ThreadBuilder::new(&worker_name(number));
        thread.decl.steps = candidate.translate(&[], |it| it.steps(events));
        scenario = scenario.thread(thread);
    }
    scenario
}

fn worker_name(number: usize) -> String {
    format!("worker-{number}")
}

impl<'s> Candidate<'s, '_> {
    fn has(&self, class: ClassRef) -> bool {
        let node = self.scanner.graph.node(class);
        node.is_some_and(|node| self.nodes.binary_search(&node).is_ok())
    }

    /// `numbers` has the number of each worker's thread, if it has one.
    fn keeps(&self, what: What, numbers: &[Option<usize>]) -> bool {
        match what {
            What::Initialize(class) => self.has(class),
            What::Resolve(..) => false,
            What::Lock(monitor) => self.monitors.contains(&monitor.lock()),
            What::Start(worker) | What::Join(worker) => {
                numbers.get(worker as usize).is_some_and(Option::is_some)
            }
        }
    }

    fn class(&mut self, node: NodeId) -> ClassBuilder {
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
            .filter(|&it| self.has(it))
        {
            if path.is_interface(supertype) {
                interfaces.push(path.binary_name(supertype));
            } else {
                class = class.extends(&path.binary_name(supertype));
            }
        }
        class.decl.clinit = self.steps(&self.scanner.graph.initializers[node]);
        class.implements(interfaces)
    }

    /// Also gives a thread to each of its workers that does anything here.
    fn steps(&mut self, behaviour: &'s Behaviour) -> Vec<Step> {
        let mut numbers = Vec::new();
        for (worker, events) in (0..).zip(&behaviour.workers) {
            let is_awaited = behaviour
                .events
                .iter()
                .any(|event| event.what == What::Join(worker));
            let is_started = behaviour
                .events
                .iter()
                .any(|event| event.what == What::Start(worker));
            if (is_awaited || (is_started && self.with_all_workers))
                && events.iter().any(|event| self.keeps(event.what, &[]))
            {
                self.workers.push(events);
                numbers.push(Some(self.workers.len()));
            } else {
                numbers.push(None);
            }
        }
        self.translate(&numbers, |it| it.steps(&behaviour.events))
    }

    fn translate(
        &self,
        numbers: &[Option<usize>],
        steps: impl FnOnce(&Translator) -> Vec<Step>,
    ) -> Vec<Step> {
        steps(&Translator {
            interpreter: &self.scanner.interpreter,
            destination: Destination::DeclaredClasses { via: self.via },
            keep: &|what| self.keeps(what, numbers),
            worker: &|worker| worker_name(numbers[worker as usize].unwrap_or(0)),
        })
    }
}
