//! The result of `link`, for a terminal.

use std::io::Result;

use indexmap::{IndexMap, IndexSet};

use crate::java::StackTraceElement;
use crate::java::classpath::Shadowing;
use crate::java::link::{Cause, Linkage, Phase, Problem};
use crate::support::terminal::{Terminal, Tone, paint};
use crate::support::words::{count, list};

const EXAMPLES: usize = 3;

pub fn write(
    out: &mut Terminal,
    linkage: &Linkage,
    causes: &[Cause],
    accepted: usize,
) -> Result<()> {
    // A JAR of the wrong version is one fault, however many members it lacks.
    let mut by_jar = IndexMap::<_, Vec<_>>::new();
    for (number, cause) in causes.iter().enumerate() {
        let first = cause.problems[0];
        by_jar
            .entry(
                first
                    .other_source
                    .as_ref()
                    .filter(|&it| *it != first.source && !it.starts_with("module "))
                    .ok_or(number),
            )
            .or_default()
            .push(cause);
    }
    for (jar, causes) in &by_jar {
        match jar {
            Ok(jar) if causes.len() > EXAMPLES => write_jar(out, jar, causes)?,
            _ => causes
                .iter()
                .try_for_each(|cause| write_cause(out, cause))?,
        }
    }
    for Shadowing {
        source,
        by,
        classes,
    } in &linkage.shadowed
    {
        let number = count(classes.len(), "class");
        writeln!(
            out,
            "{}: {by} comes first, and hides {number} of {source}: {}",
            paint(Tone::Unsure, "shadowed"),
            list(classes, 2)
        )?;
    }
    let problems = causes.iter().map(|cause| cause.problems.len()).sum();
    let result = match problems {
        0 => paint(Tone::Good, "no problems"),
        _ => paint(
            Tone::Bad,
            format_args!(
                "{} with {}",
                count(problems, "problem"),
                count(causes.len(), "cause")
            ),
        ),
    };
    let accepted = super::findings::apart_from_baseline(accepted);
    writeln!(
        out,
        "{} linked against JDK {}: {result}{accepted}",
        count(linkage.classes, "class"),
        linkage.jdk
    )
}

fn write_cause(out: &mut Terminal, cause: &Cause) -> Result<()> {
    writeln!(
        out,
        "{}: {}",
        paint(Tone::Bad, format_args!("{:?}", cause.error)),
        cause.message
    )?;
    let first = cause.problems[0];
    if let Some(other) = &first.other_source {
        let hides = if cause.hides.is_empty() {
            String::new()
        } else {
            format!(
                ", which hides a different copy in {}",
                list(&cause.hides, 3)
            )
        };
        writeln!(out, "    that class is from {other}{hides}")?;
    } else if !cause.hides.is_empty() {
        writeln!(
            out,
            "    it is in {}, but a module of the JDK has its package",
            list(&cause.hides, 3)
        )?;
    }
    let mut examples = cause.problems.clone();
    examples.dedup_by_key(|problem| &problem.class);
    for problem in examples.iter().take(EXAMPLES) {
        writeln!(out, "    {}", place(problem))?;
    }
    if cause.classes > EXAMPLES {
        writeln!(
            out,
            "    and in {}",
            count(cause.classes - EXAMPLES, "more class")
        )?;
    }
    writeln!(out)
}

fn write_jar(out: &mut Terminal, jar: &str, causes: &[&Cause]) -> Result<()> {
    let users: IndexSet<_> = causes
        .iter()
        .flat_map(|it| &it.problems)
        .map(|it| &it.source)
        .collect();
    let hidden: IndexSet<_> = causes.iter().flat_map(|it| &it.hides).collect();
    writeln!(
        out,
        "{} {jar} is not what {} expects: {}",
        paint(Tone::Bad, "Mismatch:"),
        list(&Vec::from_iter(users), 3),
        count(causes.len(), "cause")
    )?;
    if !hidden.is_empty() {
        writeln!(
            out,
            "    it hides a different copy in {}",
            list(&Vec::from_iter(hidden), 3)
        )?;
    }
    for cause in &causes[..EXAMPLES] {
        writeln!(out, "    {:?}: {}", cause.error, cause.message)?;
        writeln!(out, "      {}", place(cause.problems[0]))?;
    }
    writeln!(
        out,
        "    and {} more, which --format json lists",
        causes.len() - EXAMPLES
    )?;
    writeln!(out)
}

fn place(problem: &Problem) -> String {
    let frame = |method: &String| StackTraceElement {
        class: problem.class.clone(),
        method: method.clone(),
        file: problem.file.clone(),
        line: problem.line,
    };
    let what = match (&problem.method, problem.phase) {
        (Some(method), Phase::Verify) => {
            format!("verifying {}", frame(method))
        }
        (Some(method), _) => {
            format!("at {}", frame(method))
        }
        (None, Phase::Load) => format!("loading {}", problem.class),
        (None, Phase::Verify) => format!("verifying a supertype of {}", problem.class),
        (None, Phase::Resolve) => format!("by {}", problem.class),
    };
    format!(
        "{what} {}",
        paint(Tone::Faint, format_args!("in {}", problem.source))
    )
}
