//! A deadlock that the checker has found in a candidate, explained in terms of the real code.

use serde::Serialize;

use super::Scanner;
use super::candidate::Candidate;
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Reach {
    /// Ordinary code can get into it.
    Public,
    /// Only `Class.forName`, deserialization or the like can.
    Reflection,
}

impl Reach {
    pub fn name(self) -> &'static str {
        if self == Self::Public {
            "public"
        } else {
            "reflection"
        }
    }
}

#[derive(Serialize)]
pub struct Finding {
    /// Depends only on the named classes in it, so it survives a rebuild and moved lines.
    pub id: String,
    pub reach: Reach,
    pub shape: Shape,
    /// The cycle that `threads` shows comes first.
    pub cycles: Vec<Vec<String>>,
    pub source: String,
    pub threads: Vec<FindingThread>,
    pub fix: &'static str,
    #[serde(flatten)]
    pub confirmation: Option<Confirmation>,
    #[serde(skip)]
    pub scenario: Scenario,
    /// How each thread of the scenario begins, but for the workers.
    #[serde(skip)]
    openings: Vec<Opening>,
}

/// A thread of the deadlock.
#[derive(Serialize)]
pub struct FindingThread {
    pub name: String,
    pub call: String,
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

    pub fn reproducer(&self) -> Reproducer {
        let joining = self
            .threads
            .iter()
            .filter(|_| self.shape == Shape::InitializerAwaitsThread);
        let waits: Vec<_> = joining.filter_map(|thread| thread.stack.first()).collect();
        Reproducer::new(
            &self.id,
            &self.scenario,
            &self.openings,
            &self.cycles.concat(),
            &waits,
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
            candidate,
            scenario,
            run,
            state,
            entry_points,
        } = decided;
        let (program, explanation) = (scenario.program(), Explanation::new(&scenario, &run));
        let stack = |thread: ThreadId| {
            let mut stack = Vec::new();
            let mut is_shown = false;
            for frame in state.thread(thread).stack.iter().rev() {
                match frame.activity {
                    Activity::Initialize(class) if frame.stage == Stage::Supertype => {
                        stack.push(StackTraceElement::supertypes_of(&program[class].name));
                    }
                    Activity::Body(body) => {
                        let site = phrase::site(program, frame)
                            .filter(|_| !is_shown && frame.stage != Stage::Lock);
                        if let Some(Position::Scenario(span)) =
                            site.map(|site| &program[site].place)
                        {
                            stack.extend(
                                scanner
                                    .interpreter
                                    .stacks
                                    .frames(candidate.traces[&span.start])
                                    .into_iter()
                                    .map(|place| StackTraceElement::at(scanner.path, place)),
                            );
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
            waits: end
                .what
                .split(' ')
                .map(without_package)
                .collect::<Vec<_>>()
                .join(" "),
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
        let id =
            crate::support::baseline::id(&[&[kind, reach.name(), outermost], &names[..]].concat());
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
fn without_package(word: &str) -> &str {
    let is_class = |&dot: &usize| word[dot + 1..].starts_with(char::is_uppercase);
    let mut dots = word
        .match_indices('.')
        .map(|(dot, _)| dot)
        .filter(|_| word.starts_with(char::is_lowercase));
    dots.find(is_class).map_or(word, |dot| &word[dot + 1..])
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
    pub candidate: Candidate,
    pub scenario: Scenario,
    pub run: Run,
    pub state: State,
    pub entry_points: Vec<EntryPoint<'a>>,
}
