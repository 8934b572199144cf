//! The result of `link`, for a terminal.

use std::io::Result;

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
    for cause in causes {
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
        writeln!(out)?;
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
    let accepted = if accepted > 0 {
        format!(", apart from {accepted} in the baseline")
    } else {
        String::new()
    };
    writeln!(
        out,
        "{} linked against JDK {}: {result}{accepted}",
        count(linkage.classes, "class"),
        linkage.jdk
    )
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
