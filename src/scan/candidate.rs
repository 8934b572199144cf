//! Writes a candidate as a scenario. What the checker decides is exactly the text that `--emit` writes.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::Scanner;
use super::entry_points::{EntryPoint, Way};
use crate::java::StackTraceElement;
use crate::java::classpath::ClassRef;
use crate::java::hierarchy::Hierarchy;
use crate::java::interpreter::{Behaviour, Event, Monitor, Move, Trace, What, moves};

pub struct Candidate {
    pub text: String,
    /// Where each step comes from, by its place in the text.
    pub traces: FxHashMap<usize, Trace>,
}

struct Drafter<'s, 'a> {
    scanner: &'s Scanner<'a>,
    /// Sorted.
    nodes: &'s [u32],
    monitor: Option<Monitor>,
    candidate: Candidate,
    workers: Vec<&'s [Event]>,
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

fn comment(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// The scenario has these nodes of the graph, this monitor, and a thread for each entry point.
pub fn candidate(
    scanner: &Scanner,
    nodes: &[u32],
    monitor: Option<Monitor>,
    entry_points: &[&EntryPoint],
) -> Candidate {
    let calls: Vec<_> = entry_points
        .iter()
        .map(|entry_point| &*entry_point.call)
        .collect();
    let text = format!(
        "description = {}\n",
        quoted(&format!(
            "Found by clinch scan: {}",
            calls.join(" against ")
        ))
    );
    let mut drafter = Drafter {
        scanner,
        nodes,
        monitor,
        candidate: Candidate {
            text,
            traces: FxHashMap::default(),
        },
        workers: Vec::new(),
    };
    nodes.iter().for_each(|&node| drafter.class(node));
    for (number, entry_point) in (1..).zip(entry_points) {
        drafter.line(format_args!(
            "\n# {}\n[[thread]]\nname = \"thread-{number}\"",
            comment(&entry_point.call)
        ));
        match &entry_point.way {
            Way::Class(class) => drafter.list(
                "steps",
                vec![(Move::Initialize(*class), Trace::default())],
                &[],
            ),
            Way::Call(_, behaviour) => drafter.steps("steps", behaviour),
        }
    }
    for (number, events) in (1..).zip(std::mem::take(&mut drafter.workers)) {
        drafter.line(format_args!("\n[[thread]]\nname = \"worker-{number}\""));
        drafter.list(
            "steps",
            moves(&scanner.interpreter.stacks, events, |what| {
                drafter.keeps(what)
            }),
            &[],
        );
    }
    drafter.line(format_args!("\n[expect]\nverdict = \"deadlock\""));
    drafter.candidate
}

impl<'s> Drafter<'s, '_> {
    fn line(&mut self, text: std::fmt::Arguments) {
        writeln!(self.candidate.text, "{text}").expect("a string takes any text");
    }

    fn has(&self, class: ClassRef) -> bool {
        self.scanner
            .graph
            .node(class)
            .is_some_and(|node| self.nodes.binary_search(&node).is_ok())
    }

    fn keeps(&self, what: What) -> bool {
        match what {
            What::Initialize(class) => self.has(class),
            What::Lock(monitor) => self.monitor == Some(monitor),
            What::Start(_) | What::Join(_) => false,
        }
    }

    fn class(&mut self, node: u32) {
        let (path, class) = (self.scanner.path, self.scanner.graph.class(node));
        let name = |class| quoted(&path.binary_name(class));
        self.line(format_args!("\n[[class]]\nname = {}", name(class)));
        if path.is_in_jdk(class) {
            self.line(format_args!("loader = \"bootstrap\""));
        }
        if path.is_interface(class) {
            self.line(format_args!(
                "interface = true\ndefault_methods = {}",
                path.has_default_methods(class)
            ));
        }
        let supertypes = path
            .initializes_first(class)
            .into_iter()
            .filter(|&supertype| self.has(supertype));
        let (interfaces, superclass): (Vec<_>, Vec<_>) =
            supertypes.partition(|&supertype| path.is_interface(supertype));
        superclass
            .into_iter()
            .for_each(|superclass| self.line(format_args!("extends = {}", name(superclass))));
        if !interfaces.is_empty() {
            self.line(format_args!(
                "implements = [{}]",
                interfaces
                    .into_iter()
                    .map(name)
                    .collect::<Vec<_>>()
                    .join(", ")
            ));
        }
        self.steps("clinit", &self.scanner.graph.initializers[node as usize]);
    }

    fn steps(&mut self, key: &str, behaviour: &'s Behaviour) {
        let is_awaited = |worker: u32| {
            behaviour
                .events
                .iter()
                .any(|event| event.what == What::Join(worker))
        };
        let number = |(worker, events): (u32, &'s Vec<Event>)| {
            (is_awaited(worker) && events.iter().any(|event| self.keeps(event.what))).then(|| {
                self.workers.push(events);
                self.workers.len()
            })
        };
        let numbers: Vec<_> = (0..).zip(&behaviour.workers).map(number).collect();
        let keeps = |what| {
            if let What::Start(worker) | What::Join(worker) = what {
                numbers[worker as usize].is_some()
            } else {
                self.keeps(what)
            }
        };
        let moves = moves(&self.scanner.interpreter.stacks, &behaviour.events, keeps);
        if key == "steps" || !moves.is_empty() {
            self.list(key, moves, &numbers);
        }
    }

    fn list(&mut self, key: &str, moves: Vec<(Move, Trace)>, workers: &[Option<usize>]) {
        let (path, interpreter) = (self.scanner.path, &self.scanner.interpreter);
        let monitor = |monitor| {
            interpreter
                .describe(monitor)
                .1
                .replace(char::is_whitespace, "_")
        };
        let worker = |worker: u32| workers[worker as usize].unwrap_or(0);
        // The JDK reaches an application's classes through the application's loader.
        let via = if self
            .nodes
            .iter()
            .any(|&node| path.is_in_jdk(self.scanner.graph.class(node)))
        {
            " via app"
        } else {
            ""
        };
        self.line(format_args!("{key} = ["));
        for (step, trace) in moves {
            let text = match step {
                Move::Initialize(class) => format!("forname {}{via}", path.binary_name(class)),
                Move::Lock(locked) => format!("lock {}", monitor(locked)),
                Move::Unlock(locked) => format!("unlock {}", monitor(locked)),
                Move::Start(started) => format!("start worker-{}", worker(started)),
                Move::Join(joined) => format!("join worker-{}", worker(joined)),
            };
            let place = interpreter
                .stacks
                .frames(trace)
                .first()
                .filter(|_| !matches!(step, Move::Unlock(_)))
                .map(|&place| StackTraceElement::at(path, place));
            self.candidate.text += "    ";
            self.candidate
                .traces
                .insert(self.candidate.text.len(), trace);
            self.line(format_args!(
                "{},{}",
                quoted(&text),
                place.map_or_else(String::new, |place| format!(
                    "  # {}",
                    comment(&place.to_string())
                ))
            ));
        }
        self.line(format_args!("]"));
    }
}
