//! `scan --confirm`: makes threads meet in a finding's initializers, on a real JVM.

use std::path::Path;
use std::time::Duration;

use indexmap::IndexSet;
use serde::Serialize;

use super::gates::{MAX_PLANS, Plan, Turn, plans};
use super::loader::LoaderRace;
use super::{GATES, WATCHED, Workspace, comment, literal, literals};
use crate::java::StackTraceElement;
use crate::java::classpath::ClassPath;
use crate::model::program::{ClassId, ThreadId};
use crate::scenario::Scenario;
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::id::Id;

const TEMPLATE: &str = include_str!("java/Race.java");
const AGENT: &str = include_str!("java/Agent.java");
/// Each line of the program's own output begins so, to tell it from the library's.
const MARK: &str = "clinch| ";

/// What a thread of the race does: it initializes the class, or uses the first member on it and the next on what that gives.
pub struct Opening {
    pub call: String,
    pub class: String,
    /// Each a field's name, or a method's followed by its descriptor.
    pub members: Vec<String>,
    /// Each number that they take is this, and each array is that long.
    pub sample: i32,
    /// The class that each `Class` or `String` names, and the class of which a new object is passed wherever one fits.
    pub named: Option<String>,
    pub instance: Option<String>,
    /// How many threads do this, so as to fill a pool.
    pub copies: usize,
}

/// What forces a finding on a JVM.
pub enum Proof {
    Initializers(Race),
    Loader(LoaderRace),
}

/// What forces a deadlock of initializers.
#[derive(Default)]
pub struct Race {
    /// How each thread of the scenario begins, but for the workers.
    pub openings: Vec<Opening>,
    /// A deadlock counts only if one of these is in it.
    pub classes: Vec<String>,
    /// The frames in which threads of the deadlock wait for anything but a class.
    pub waits: Vec<StackTraceElement>,
    pub properties: Vec<(String, String)>,
    /// A `main` method whose own threads get into the deadlock. It is tried after the openings.
    pub program: Option<Opening>,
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

impl Race {
    pub fn reproducer(&self, id: &str, scenario: &Scenario) -> Reproducer {
        let class = format!("Deadlock_{id}");
        let optional = |text: Option<&str>| text.map_or("null".to_owned(), literal);
        let opening = |it: &Opening| {
            let names = literals([&it.class].into_iter().chain(&it.members));
            let classes = [&it.named, &it.instance]
                .map(|class| optional(class.as_deref()))
                .join(", ");
            format!(
                "        // {}\n        new Opening({}, {}, {classes}, {names}),\n",
                comment(&it.call),
                it.copies,
                it.sample
            )
        };
        let program = scenario.program();
        let plan = |plan: &Plan| {
            let turn = |&(thread, gate): &Turn| {
                format!(
                    "new Turn({}, {})",
                    thread.index(),
                    optional(gate.map(|class| &*program[class].name))
                )
            };
            format!(
                "        {{{}}},\n",
                Vec::from_iter(plan.iter().map(turn)).join(", ")
            )
        };
        let mut plans = plans(program, self.openings.len());
        // No order can be forced on threads that the program starts itself. Its plans delay all the classes, and then each alone.
        if self.program.is_some() {
            let gates = ClassId::all(program.classes.len())
                .filter(|&it| self.classes.iter().any(|name| **name == *program[it].name));
            let main = ThreadId::new(self.openings.len());
            plans.extend(
                [None]
                    .into_iter()
                    .chain(gates.map(Some))
                    .take(MAX_PLANS)
                    .map(|gate| vec![(main, gate)]),
            );
        }
        let holes = [
            ("PROGRAM", &*self.openings.len().to_string()),
            ("NAME", &*class),
            (
                "OPENINGS",
                &self
                    .openings
                    .iter()
                    .chain(&self.program)
                    .map(opening)
                    .collect::<String>(),
            ),
            ("PLANS", &plans.iter().map(plan).collect::<String>()),
            ("CLASSES", &literals(self.classes.iter().take(500))),
            (
                "WAITS",
                &literals(
                    self.waits
                        .iter()
                        .map(|it| format!("{}.{}", it.class, it.method)),
                ),
            ),
            (
                "PROPERTIES",
                &literals(self.properties.iter().flat_map(|(key, value)| [key, value])),
            ),
        ];
        Reproducer {
            source: fill(TEMPLATE, &holes),
            class,
        }
    }
}

impl Reproducer {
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
        let start = lines.iter().position(|&line| line == "CONFIRMED");
        let evidence = match (start, ended.succeeded) {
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
            confirmed: start.is_some(),
            evidence,
        })
    }
}

/// Fills the `/*=NAME*/` holes of a template, and `SHARED` with the classes that every reproducer has.
/// What is filled in is never searched for holes.
pub(super) fn fill(template: &str, holes: &[(&str, &str)]) -> String {
    let shared = [AGENT, GATES, WATCHED].map(nested).join("\n");
    let holes = [holes, &[("SHARED", &shared)]].concat();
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
pub(super) fn nested(source: &str) -> String {
    let class = source
        .replace("\nabstract class", "\nabstract static class")
        .replace("\nfinal class", "\nstatic final class");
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
