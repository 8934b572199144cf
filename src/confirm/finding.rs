//! `scan --confirm`: makes two threads meet in a finding's initializers, on a real JVM.

use crate::support::id::Id;
use std::path::Path;
use std::time::Duration;

use indexmap::IndexSet;
use serde::Serialize;

use super::{WATCHED, Workspace, comment, literal, literals};
use crate::java::StackTraceElement;
use crate::java::classpath::ClassPath;
use crate::model::program::{ClassId, Owner, Program, ThreadId};
use crate::model::rules::{Activity, Event, State, Thread, Verdict};
use crate::scenario::Scenario;
use crate::support::error::{Error, ErrorKind, Result};

const TEMPLATE: &str = include_str!("java/Race.java");
/// Each line of the program's own output begins so, to tell it from the library's.
const MARK: &str = "clinch| ";
/// How many schedules are tried on the JVM, and how far into each thread's initializers they are looked for.
const MAX_PLANS: usize = 4;
const MAX_GATES: usize = 24;

/// What a thread of the race does: it initializes the class, or uses the first member on it and the next on what that gives.
pub struct Opening {
    pub call: String,
    pub class: String,
    /// Each a field's name, or a method's followed by its descriptor.
    pub members: Vec<String>,
    /// Each number that they take is this, and each array is that long.
    pub sample: i32,
}

#[derive(Serialize)]
pub struct Confirmation {
    pub confirmed: bool,
    /// The stuck threads as the JVM shows them, or what happened instead.
    pub evidence: String,
}

/// A stand-alone program for one finding.
pub struct Reproducer {
    pub class: String,
    pub source: String,
}

impl Reproducer {
    /// `classes` are those of the finding: a deadlock counts only if one of them is in it.
    /// `waits` are the frames in which it has threads wait for other threads.
    /// If it `is_program`, the only opening is a `main` method.
    pub fn new(
        id: &str,
        scenario: &Scenario,
        openings: &[Opening],
        classes: &[String],
        waits: &[&StackTraceElement],
        is_program: bool,
    ) -> Self {
        let class = format!("Deadlock_{id}");
        let opening = |it: &Opening| {
            let names = literals([&it.class].into_iter().chain(&it.members));
            format!(
                "        // {}\n        new Opening({}, {names}),\n",
                comment(&it.call),
                it.sample
            )
        };
        let program = scenario.program();
        let gate = |gate: Option<ClassId>| {
            gate.map_or("null".to_owned(), |class| literal(&program[class].name))
        };
        let plan = |&(first, gates): &Plan| {
            format!(
                "        new Plan({first}, {}, {}),\n",
                gate(gates[0]),
                gate(gates[1])
            )
        };
        // Nothing can be forced on threads that the program starts itself.
        let plans = if is_program {
            vec![(0, [None; 2])]
        } else {
            plans(program, openings.len())
        };
        let holes = [
            ("IS_PROGRAM", if is_program { "true" } else { "false" }),
            ("NAME", &*class),
            (
                "OPENINGS",
                &openings.iter().map(opening).collect::<String>(),
            ),
            ("PLANS", &plans.iter().map(plan).collect::<String>()),
            ("CLASSES", &literals(classes.iter().take(500))),
            (
                "WAITS",
                &literals(
                    waits
                        .iter()
                        .map(|it| format!("{}.{}:{}", it.class, it.method, it.line.unwrap_or(0))),
                ),
            ),
            ("WATCHED", &nested(WATCHED)),
        ];
        Self {
            source: fill(TEMPLATE, &holes),
            class,
        }
    }

    /// The program must have been compiled in the workspace.
    pub fn run(
        &self,
        workspace: &Workspace,
        class_path: &Path,
        limit: Duration,
    ) -> Result<Confirmation> {
        let temporary = format!("-Djava.io.tmpdir={}", workspace.path().display());
        let class_path = format!("@{}", class_path.display());
        let ended = workspace.run(
            "java",
            [
                "-XX:TieredStopAtLevel=1",
                "-XX:-UsePerfData",
                &temporary,
                "-Dleash=true",
                "-cp",
                "classes",
                &self.class,
                &class_path,
            ],
            limit,
        )?;
        let lines: Vec<_> = ended
            .output
            .lines()
            .filter_map(|line| Some(line.split_once(MARK)?.1))
            .collect();
        let deadlock = lines.iter().position(|&line| line == "DEADLOCK");
        let evidence = match (deadlock, ended.succeeded) {
            (Some(start), _) => lines[start + 1..].join("\n"),
            (None, None) => {
                format!(
                    "the time ran out after {} s, with no threads waiting for each other",
                    limit.as_secs()
                )
            }
            (None, _) if lines.is_empty() => {
                format!(
                    "the JVM ended early: {}",
                    ended
                        .output
                        .lines()
                        .next_back()
                        .unwrap_or("it printed nothing")
                )
            }
            (None, _) => Vec::from_iter(IndexSet::<&str>::from_iter(lines)).join("\n"),
        };
        Ok(Confirmation {
            confirmed: deadlock.is_some(),
            evidence,
        })
    }
}

/// Fills the `/*=NAME*/` holes of a template. What is filled in is never searched for holes.
fn fill(template: &str, holes: &[(&str, &str)]) -> String {
    let mut parts = template.split("/*=");
    let mut filled = parts.next().unwrap_or_default().to_owned();
    for (name, rest) in parts.filter_map(|part| part.split_once("*/")) {
        filled += holes
            .iter()
            .find(|hole| hole.0 == name)
            .expect("a template's holes are all given")
            .1;
        filled += rest;
    }
    filled
}

/// A file's class as a member of another, so that a reproducer is one file.
fn nested(source: &str) -> String {
    let class = source.replacen("abstract class", "abstract static class", 1);
    let lines = class
        .lines()
        .skip_while(|line| line.is_empty() || line.starts_with("import "));
    lines
        .map(|line| format!("{}{line}\n", if line.is_empty() { "" } else { "    " }))
        .collect()
}

/// Writes the class path for the programs into a file of the workspace, as it can be too long for a command line.
pub fn class_path_file(workspace: &Workspace, path: &ClassPath) -> Result<std::path::PathBuf> {
    let entries = path.for_jvm(&workspace.path().join("copies"))?;
    let file = workspace.path().join("class-path");
    let joined = std::env::join_paths(entries).map_err(|error| {
        Error::new(
            ErrorKind::Confirm,
            format_args!("a JVM cannot take this class path: {error}"),
        )
    })?;
    crate::support::files::write_whole(&file, joined.as_encoded_bytes()).map(|()| file)
}

/// Which thread goes first, and the initializer at whose head each pauses. Then the first goes on, and then the second.
type Plan = (usize, [Option<ClassId>; 2]);

/// The simplest plans that deadlock in the model.
fn plans(program: &Program, openings: usize) -> Vec<Plan> {
    let mut counts: Vec<_> = (0..=MAX_GATES)
        .flat_map(|second| (1..=MAX_GATES).map(move |first| [first, second]))
        .collect();
    counts.sort_by_key(|&[first, second]| first + 2 * second);
    let start = State::new(program);
    let mut plans = Vec::new();
    for (counts, first) in counts
        .into_iter()
        .flat_map(|counts| (0..openings).map(move |first| (counts, first)))
    {
        let mut state = start.clone();
        let gates = [0, 1].map(|turn| {
            (turn < openings)
                .then(|| {
                    run_to_gate(
                        program,
                        &mut state,
                        ThreadId::new((first + turn) % openings),
                        counts[turn],
                    )
                })
                .flatten()
        });
        let order = || {
            [first, openings - 1 - first]
                .map(ThreadId::new)
                .into_iter()
                .chain(program.thread_ids())
        };
        while !state.is_final(program) {
            for thread in order() {
                run_to_gate(program, &mut state, thread, 0);
            }
        }
        if Verdict::of(program, &state) == Verdict::Deadlock && !plans.contains(&(first, gates)) {
            plans.push((first, gates));
        }
        if plans.len() == MAX_PLANS || (openings == 1 && !plans.is_empty()) {
            break;
        }
    }
    plans
}

/// Runs a thread to the head of its `count`-th initializer, or with a count of zero for as long as it can.
fn run_to_gate(
    program: &Program,
    state: &mut State,
    thread: ThreadId,
    count: usize,
) -> Option<ClassId> {
    let mut begun = Vec::new();
    while count == 0 || begun.len() < count {
        let mut observer = |_: &Thread, event| match event {
            Event::Began(Activity::Body(body))
                if !program[body].nested && matches!(program[body].owner, Owner::Clinit(_)) =>
            {
                begun.extend(program[body].owner.class())
            }
            _ => {}
        };
        state.step(program, thread, &mut observer).then_some(())?;
    }
    begun.pop()
}
