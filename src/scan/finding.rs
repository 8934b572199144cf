//! A deadlock that the checker has found in a candidate, explained in terms of the real code.

use indexmap::IndexSet;
use serde::Serialize;

use super::decide::{Decided, Witness};
use super::entry_points::{EntryPoint, Way};
use super::{Scanner, wording};
use crate::confirm::finding::{Confirmation, Opening, Proof, Race, Reproducer};
use crate::explanation::Shape;
use crate::explanation::phrase;
use crate::explanation::{Explanation, Names, ThreadEnd};
use crate::java::StackTraceElement;
use crate::java::classfile::{internal_name, text};
use crate::java::classpath::{ClassPath, Declared};
use crate::java::interpreter::{Given, Monitor, What};
use crate::java::without_package;
use crate::model::program::{Cell, Position, ThreadId};
use crate::model::rules::Verdict;
use crate::model::rules::{Activity, Stage};
use crate::scenario::Scenario;
use crate::scenario::real::one_word;
use crate::support::baseline::{self, BaselineEntry};
use crate::support::id::Id;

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

/// What goes wrong.
#[non_exhaustive]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FindingKind {
    /// Threads wait for each other for ever.
    Deadlock,
    /// A loader defines a name twice, which throws `LinkageError`.
    DuplicateDefinition,
    /// A loader defines a package twice, which throws `IllegalArgumentException`.
    PackageRace,
}

impl FindingKind {
    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Deadlock => "deadlock",
            Self::DuplicateDefinition => "duplicate-definition",
            Self::PackageRace => "package-race",
        }
    }

    /// The verdict of a scenario that shows it.
    pub(crate) fn verdict(self) -> Verdict {
        match self {
            Self::Deadlock => Verdict::Deadlock,
            Self::DuplicateDefinition | Self::PackageRace => Verdict::Error,
        }
    }
}

/// A deadlock among real classes, or a fault of a real loader.
#[derive(Serialize)]
pub struct Finding {
    /// Depends only on the named classes in it, so it survives a rebuild and moved lines.
    pub id: String,
    /// What goes wrong.
    pub kind: FindingKind,
    /// What can get into it.
    pub reach: Reach,
    /// What kind of fault it is.
    pub shape: Shape,
    /// The cycle that `threads` shows comes first. For a loader's fault, that is the classes of its loaders.
    pub cycles: Vec<Vec<String>>,
    /// The class of the loader, if it is a loader's fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loader: Option<String>,
    /// The JAR or folder of its first class.
    pub source: String,
    /// Every JAR, folder or module that has one of its classes.
    pub sources: Vec<String>,
    /// False if nothing among the scanned classes makes one of its threads' calls.
    pub is_used: bool,
    /// The ids of the same finding in other copies of the library, whose cycles come last in `cycles`.
    pub copies: Vec<String>,
    /// Each thread of its cycle, and what that waits for.
    #[serde(skip)]
    pub(crate) waits: Vec<(String, String)>,
    /// What its id is made of.
    #[serde(skip)]
    pub(super) members: Vec<String>,
    /// The threads of one deadlock among its classes.
    pub threads: Vec<FindingThread>,
    /// How it is usually mended.
    pub fix: String,
    #[serde(flatten)]
    pub(crate) confirmation: Option<Confirmation>,
    /// The scenario in which the checker found it.
    #[serde(skip)]
    pub scenario: Scenario,
    /// How to force it on a JVM.
    #[serde(skip)]
    pub(super) proof: Proof,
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
        match &self.proof {
            Proof::Initializers(race) => race.reproducer(&self.id, &self.scenario),
            Proof::Loader(race) => race.reproducer(&self.id),
        }
    }

    /// The threads of this `main` method get into it too.
    pub(super) fn add_program(&mut self, path: &ClassPath, main: &EntryPoint) {
        self.reach = Reach::Application;
        self.is_used = true;
        if let Proof::Initializers(race) = &mut self.proof {
            race.program.get_or_insert_with(|| opening(path, main, &[]));
        }
    }

    /// The same for a loader's fault. `main` is the method's class.
    pub(super) fn add_loader_program(&mut self, main: String) {
        self.reach = Reach::Application;
        if let Proof::Loader(race) = &mut self.proof {
            race.program.get_or_insert(main);
        }
    }

    /// `cycles` is not empty.
    pub(super) fn new(
        scanner: &Scanner,
        reach: Reach,
        cycles: Vec<Vec<String>>,
        decided: Decided,
    ) -> Self {
        let Decided { witness, candidate } = decided;
        let Witness {
            scenario,
            run,
            state,
        } = &witness;
        let entry_points = &candidate.entry_points;
        let program = scenario.program();
        let interpreter = &scanner.interpreter;
        let lock_name = |name: &str| match candidate
            .locks
            .iter()
            .find(|&&lock| interpreter.describe(lock) == name)
        {
            Some(&lock) => wording::lock(interpreter, lock),
            None => format!("monitor {}", without_package(name)),
        };
        let names = Names {
            class: &|name| wording::class(scanner.path, name),
            monitor: &lock_name,
        };
        let explanation = Explanation::with_names(scenario, run, names);
        let stack = |thread| scanner.stack_of(&witness, thread);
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
        let awaited = |thread: ThreadId| state.thread(thread).pending.map(|op| &program[op.cell]);
        let locks: Vec<_> = explanation
            .cycle
            .iter()
            .filter_map(|&thread| match awaited(thread)? {
                Cell::Monitor(name) => Some(lock_name(name)),
                Cell::Writer(name) => Some(format!("the lock {}", without_package(name))),
                _ => None,
            })
            .collect();
        let waiters = explanation
            .cycle
            .iter()
            .filter(|&&thread| !matches!(awaited(thread), Some(Cell::Initialization(_))));
        let mut race = Race {
            openings: entry_points
                .iter()
                .map(|it| opening(scanner.path, it, &candidate.locks))
                .collect(),
            classes: cycles.concat(),
            waits: waiters
                .filter_map(|&thread| stack(thread).into_iter().next())
                .collect(),
            properties: scanner.options.properties.clone(),
            program: None,
        };
        if reach == Reach::Application {
            race.program = race.openings.pop();
        }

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
        // A finding keeps its id when an application comes to use its classes.
        let id = baseline::id(
            &[
                &[kind, reach.max(Reach::Public).name(), outermost],
                &names[..],
            ]
            .concat(),
        );
        let members = [format!("{kind}/{}", reach.max(Reach::Public).name())]
            .into_iter()
            .chain(names.iter().map(|it| one_word(it)))
            .collect();
        let sources = scanner.sources_of(&cycles);
        let is_used = entry_points.iter().all(|it| scanner.is_used(it, &cycles));
        let mut fix = wording::fix(scanner.path, shape, &cycles[0], &locks);
        if cycles[0].iter().all(|it| {
            scanner
                .path
                .find(&internal_name(it))
                .is_some_and(|it| !scanner.path.source(it).is_target)
        }) {
            fix = format!(
                "The cycle is in a dependency, so write `Class.forName({:?});` at the start of \
                 your program, before it has other threads.",
                cycles[0][0]
            );
        }
        Self {
            fix,
            waits: explanation.waits(program),
            members,
            is_used,
            copies: Vec::new(),
            source: sources[0].clone(),
            sources,
            id,
            reach,
            shape,
            cycles,
            threads,
            confirmation: None,
            scenario: scenario.clone(),
            kind: FindingKind::Deadlock,
            loader: None,
            proof: Proof::Initializers(race),
        }
    }
}

impl Scanner<'_> {
    pub(super) fn sources_of(&self, cycles: &[Vec<String>]) -> Vec<String> {
        let source = |name: &String| {
            self.path
                .find(&internal_name(name))
                .map_or("", |it| &self.path.source(it).name)
        };
        cycles
            .iter()
            .flatten()
            .map(source)
            .collect::<IndexSet<_>>()
            .into_iter()
            .map(str::to_owned)
            .collect()
    }

    /// Whether any scanned class outside the cycles names the class at which the thread comes in.
    fn is_used(&self, entry_point: &EntryPoint, cycles: &[Vec<String>]) -> bool {
        let Way::Class(class) = entry_point.way else {
            return true;
        };
        let is_outside = |user: String| cycles.iter().flatten().all(|it| *it != user);
        self.users
            .of(class)
            .iter()
            .any(|&user| is_outside(self.path.binary_name(user)))
            || !self.users.is_indexed(class)
    }

    /// The Java stack of a thread at the end of the run.
    pub(super) fn stack_of(&self, witness: &Witness, thread: ThreadId) -> Vec<StackTraceElement> {
        let (program, state) = (witness.scenario.program(), &witness.state);
        let mut stack = Vec::new();
        let mut is_shown = false;
        for frame in state.thread(thread).stack.iter().rev() {
            match frame.activity {
                Activity::Initialize(class) if frame.stage == Stage::Supertype => {
                    stack.push(StackTraceElement::supertypes_of(&program[class].name));
                }
                _ if let Some(body) = frame.body(program) => {
                    if !is_shown
                        && frame.stage != Stage::Lock
                        && let Some(site) = phrase::site(program, frame)
                        && let Position::Java { trace, .. } = program[site].place
                    {
                        for point in self.interpreter.stacks.frames(trace) {
                            stack.push(StackTraceElement::at(self.path, point));
                        }
                        is_shown = true;
                    }
                    is_shown &= program[body].nested;
                }
                _ => {}
            }
        }
        stack
    }
}

impl BaselineEntry for Finding {
    const COMMAND: &str = "scan";

    fn id(&self) -> &str {
        &self.id
    }

    fn description(&self) -> String {
        format!("{}: {}", self.cycles[0].join(", "), self.shape.title())
    }

    fn members(&self) -> Vec<String> {
        self.members.clone()
    }
}

fn opening(path: &ClassPath, entry_point: &EntryPoint, locks: &[Monitor]) -> Opening {
    let named = |it: Declared| {
        text(&[it.name(), if it.is_field() { b"" } else { it.descriptor() }].concat())
    };
    let (class, members, given) = match &entry_point.way {
        Way::Class(class) => (*class, Vec::new(), Given::Unknown),
        Way::Call(call, _) => (call.class, call.members().map(named).collect(), call.given),
    };
    let events = entry_point
        .behaviour()
        .into_iter()
        .flat_map(|it| it.threads().flatten());
    let taken =
        events.filter_map(|event| locks.iter().find(|&&lock| event.what == What::Lock(lock)));
    Opening {
        call: entry_point.call.clone(),
        class: path.binary_name(class),
        members,
        sample: given.number(),
        named: if let Given::Named(class) = given {
            Some(path.binary_name(class))
        } else {
            None
        },
        instance: if let Given::Instance(class) = given {
            Some(path.binary_name(class))
        } else {
            None
        },
        copies: taken.map(|lock| lock.capacity()).max().unwrap_or(1),
    }
}
