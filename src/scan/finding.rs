//! A deadlock that the checker has found in a candidate, explained in terms of the real code.

use crate::support::id::Id;
use serde::Serialize;

use super::Scanner;
use super::entry_points::{EntryPoint, Way};
use crate::checker::Run;
use crate::confirm::finding::{Confirmation, Opening, Reproducer};
use crate::explanation::Shape;
use crate::explanation::phrase;
use crate::explanation::{Explanation, ThreadEnd};
use crate::java::StackTraceElement;
use crate::java::classfile::{internal_name, text};
use crate::java::classpath::{ClassPath, Declared};
use crate::java::interpreter::Given;
use crate::model::program::{Position, ThreadId};
use crate::model::rules::{Activity, Stage, State};
use crate::scenario::Scenario;
use crate::support::baseline::{self, BaselineEntry};

/// What can get into a deadlock.
#[non_exhaustive]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Reach {
    /// The threads of a `main` method among the scanned classes get into it.
    Application,
    /// Ordinary code can get into it.
    Public,
    /// Only `Class.forName`, deserialization or the like can.
    Reflection,
}

impl Reach {
    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Application => "application",
            Self::Public => "public",
            Self::Reflection => "reflection",
        }
    }
}

/// A deadlock among real classes.
#[derive(Serialize)]
pub struct Finding {
    /// Depends only on the named classes in it, so it survives a rebuild and moved lines.
    pub id: String,
    /// What can get into it.
    pub reach: Reach,
    /// What kind of fault it is.
    pub shape: Shape,
    /// The cycle that `threads` shows comes first.
    pub cycles: Vec<Vec<String>>,
    /// The JAR or folder of its first class.
    pub source: String,
    /// The threads of one deadlock among its classes.
    pub threads: Vec<FindingThread>,
    /// How it is usually mended.
    pub fix: &'static str,
    #[serde(flatten)]
    pub(crate) confirmation: Option<Confirmation>,
    /// The scenario in which the checker found it.
    #[serde(skip)]
    pub scenario: Scenario,
    /// How each thread of the scenario begins, but for the workers.
    #[serde(skip)]
    openings: Vec<Opening>,
}

/// A thread of the deadlock.
#[derive(Serialize)]
#[non_exhaustive]
pub struct FindingThread {
    /// Its name in the scenario.
    pub name: String,
    /// What it calls, as Java.
    pub call: String,
    /// What it holds and waits for, in words.
    pub waits: String,
    /// Innermost first.
    pub stack: Vec<StackTraceElement>,
}

impl Finding {
    /// The classes that can be part of its deadlock, beside those of the cycle that it shows.
    pub fn other_classes(&self) -> Vec<&String> {
        let mut others: Vec<_> = self
            .cycles
            .iter()
            .flatten()
            .filter(|name| !self.cycles[0].contains(name))
            .collect();
        others.sort_unstable();
        others.dedup();
        others
    }

    pub(crate) fn reproducer(&self) -> Reproducer {
        let mut waits = Vec::new();
        if self.shape == Shape::InitializerAwaitsThread {
            waits.extend(
                self.threads
                    .iter()
                    .filter_map(|thread| thread.stack.first()),
            );
        }
        Reproducer::new(
            &self.id,
            &self.scenario,
            &self.openings,
            &self.cycles.concat(),
            &waits,
            self.reach == Reach::Application,
        )
    }

    /// `cycles` is not empty.
    pub(super) fn new(
        scanner: &Scanner,
        reach: Reach,
        cycles: Vec<Vec<String>>,
        decided: Decided,
    ) -> Self {
        let Decided {
            scenario,
            run,
            state,
            entry_points,
        } = decided;
        let program = scenario.program();
        let explanation = Explanation::with_names(&scenario, &run, without_package);
        let stack = |thread: ThreadId| {
            let mut stack = Vec::new();
            let mut is_shown = false;
            for frame in state.thread(thread).stack.iter().rev() {
                match frame.activity {
                    Activity::Initialize(class) if frame.stage == Stage::Supertype => {
                        stack.push(StackTraceElement::supertypes_of(&program[class].name));
                    }
                    Activity::Body(body) => {
                        if !is_shown
                            && frame.stage != Stage::Lock
                            && let Some(site) = phrase::site(program, frame)
                            && let Position::Java { trace, .. } = program[site].place
                        {
                            for point in scanner.interpreter.stacks.frames(trace) {
                                stack.push(StackTraceElement::at(scanner.path, point));
                            }
                            is_shown = true;
                        }
                        is_shown &= program[body].nested;
                    }
                    _ => {}
                }
            }
            stack
        };
        let thread = |end: &ThreadEnd| FindingThread {
            name: program[end.thread].name.to_string(),
            call: entry_points
                .get(end.thread.index())
                .map_or("(the work handed to it)", |entry_point| &entry_point.call)
                .to_owned(),
            waits: end.what.clone(),
            stack: stack(end.thread),
        };
        let mut threads: Vec<_> = explanation.ends.iter().map(thread).collect();
        threads.sort_by(|a, b| a.name.cmp(&b.name));
        let shape = explanation.shape.expect("a deadlock has a shape");

        // Anonymous classes are numbered anew whenever one is added.
        let is_anonymous = |name: &&str| {
            name.split('$')
                .skip(1)
                .any(|part| part.starts_with(|c: char| c.is_ascii_digit()))
        };
        let mut names: Vec<_> = cycles.iter().flatten().map(String::as_str).collect();
        names.sort_unstable();
        let outermost = names[0].split('$').next().unwrap_or_default();
        names.retain(|name| !is_anonymous(name));
        names.dedup();
        let kind = match shape {
            Shape::InitializerAgainstMonitor => "monitor",
            Shape::InitializerAwaitsThread => "thread",
            _ => "cycle",
        };
        let id = baseline::id(&[&[kind, reach.name(), outermost], &names[..]].concat());
        let source = scanner
            .path
            .find(&internal_name(&cycles[0][0]))
            .map_or_else(String::new, |class| scanner.path.source(class).name.clone());
        let openings = entry_points
            .iter()
            .map(|entry_point| opening(scanner.path, entry_point))
            .collect();
        Self {
            id,
            reach,
            shape,
            cycles,
            source,
            threads,
            fix: shape.fix(),
            confirmation: None,
            scenario: scenario.clone(),
            openings,
        }
    }
}

/// A monitor's name is a class's and a field's, and keeps both.
fn without_package(name: &str) -> &str {
    if name.starts_with(char::is_lowercase) {
        for (dot, _) in name.match_indices('.') {
            if name[dot + 1..].starts_with(char::is_uppercase) {
                return &name[dot + 1..];
            }
        }
    }
    name
}

impl BaselineEntry for Finding {
    const COMMAND: &str = "scan";

    fn id(&self) -> &str {
        &self.id
    }

    fn description(&self) -> String {
        format!("{}: {}", self.cycles[0].join(", "), self.shape.title())
    }
}

fn opening(path: &ClassPath, entry_point: &EntryPoint) -> Opening {
    let named = |it: Declared| {
        text(&[it.name(), if it.is_field() { b"" } else { it.descriptor() }].concat())
    };
    let (class, members, sample) = match &entry_point.way {
        Way::Class(class) => (*class, Vec::new(), 0),
        Way::Call(call, _) => (
            call.class,
            call.members().map(named).collect(),
            if let Given::Sample(number) = call.given {
                number
            } else {
                0
            },
        ),
    };
    Opening {
        call: entry_point.call.clone(),
        class: path.binary_name(class),
        members,
        sample,
    }
}

/// A candidate that deadlocks.
pub struct Decided<'a> {
    pub scenario: Scenario,
    pub run: Run,
    pub state: State,
    pub entry_points: Vec<EntryPoint<'a>>,
}
