//! Scenario results for a terminal.

use std::fmt::Display;
use std::io::Result;

use super::style::{pad, shell_word, widest, wrap};
use crate::checker::Run;
use crate::explanation::{Effect, Explanation, ThreadEnd, TraceStep};
use crate::model::program::{Program, ThreadId};
use crate::model::rules::Outcome;
use crate::scenario::Scenario;
use crate::support::terminal::{Terminal, Tone, paint};
use crate::support::words::count;

/// Past these sizes, a part of the report shows its two ends.
const MAX_THREAD_ENDS: usize = 8;
const MAX_FRAMES: usize = 14;
const MAX_TRACE_STEPS: usize = 60;
const MAX_COLUMNS: usize = 4;
const MAX_SCHEDULE_LENGTH: usize = 2000;

/// An entry of a list that is shown without its middle.
#[derive(Clone, Copy)]
pub enum Abridged<T> {
    Item(T),
    LeftOut(usize),
}

impl<T> Abridged<T> {
    pub fn item(self) -> Option<T> {
        match self {
            Self::Item(item) => Some(item),
            Self::LeftOut(_) => None,
        }
    }
}

/// The two ends of a list, if it has more than about `most` items.
pub fn abridged<T>(items: &[T], most: usize) -> Vec<Abridged<&T>> {
    if items.len() <= most + 1 {
        return items.iter().map(Abridged::Item).collect();
    }
    let left_out = items.len() - most;
    let (head, rest) = items.split_at(most / 2);
    let mut shown: Vec<_> = head.iter().map(Abridged::Item).collect();
    shown.push(Abridged::LeftOut(left_out));
    shown.extend(rest[left_out..].iter().map(Abridged::Item));
    shown
}

/// Tells a run. `source` is the command whose JSON has its schedule, for when that is too long to print.
pub fn explanation(
    out: &mut Terminal,
    scenario: &Scenario,
    run: &Run,
    source: Option<&str>,
) -> Result<()> {
    let program = scenario.program();
    let explanation = Explanation::new(scenario, run);
    if !explanation.ends.is_empty() {
        writeln!(out)?;
    }
    let (main, behind) = explanation.ends.split_at(if explanation.cycle.is_empty() {
        explanation.ends.len()
    } else {
        explanation.cycle.len()
    });
    for end in abridged(main, MAX_THREAD_ENDS) {
        match end {
            Abridged::Item(end) => {
                write_end(out, program, end)?;
                write_stack(out, end)?;
            }
            Abridged::LeftOut(more) => writeln!(out, "  ... {}", count(more, "more thread"))?,
        }
    }
    for end in abridged(behind, MAX_THREAD_ENDS) {
        match end {
            Abridged::Item(end) => write_end(out, program, end)?,
            Abridged::LeftOut(more) => writeln!(out, "  ... {}", count(more, "more thread"))?,
        }
    }
    write_trace(
        out,
        program,
        &explanation
            .steps
            .iter()
            .filter(|step| step.matters)
            .collect::<Vec<_>>(),
    )?;
    writeln!(out)?;
    if let Some(shape) = explanation.shape {
        writeln!(
            out,
            "  {} {}",
            paint(Tone::Strong, "Cause: "),
            shape.title()
        )?;
        wrap(
            out,
            &format!("  {} ", paint(Tone::Strong, "Fix:   ")),
            shape.fix(),
            10,
        )?;
    }
    let command = replay_command(scenario, run, source);
    writeln!(out, "  {} {command}", paint(Tone::Strong, "Replay:"))?;
    writeln!(out)
}

pub fn replay_command(scenario: &Scenario, run: &Run, source: Option<&str>) -> String {
    let path = scenario.path().to_string_lossy();
    let path = shell_word(&if path.starts_with('-') {
        format!("./{path}")
    } else {
        path.into_owned()
    });
    let schedule = run.schedule.to_string();
    match source {
        Some(source) if schedule.len() > MAX_SCHEDULE_LENGTH => {
            format!(
                "clinch {source} {path} --format json > run.json; clinch replay {path} --schedule @run.json"
            )
        }
        _ => format!("clinch replay {path} --schedule {schedule}"),
    }
}

fn write_end(out: &mut Terminal, program: &Program, end: &ThreadEnd) -> Result<()> {
    writeln!(
        out,
        "  {} {}",
        paint(Tone::Bad, &program[end.thread].name),
        end.what
    )
}

fn write_stack(out: &mut Terminal, end: &ThreadEnd) -> Result<()> {
    let lines = || abridged(&end.stack, MAX_FRAMES);
    let with_step = || {
        lines()
            .into_iter()
            .filter_map(Abridged::item)
            .filter(|line| !line.step.is_empty())
    };
    let frames = widest(with_step().map(|line| &*line.frame));
    let steps = widest(with_step().map(|line| &*line.step));
    for line in lines() {
        match line {
            Abridged::Item(line) if line.step.is_empty() => {
                writeln!(out, "      at {}", line.frame)?
            }
            Abridged::Item(line) => writeln!(
                out,
                "      at {}  {}  {}",
                pad(&line.frame, frames),
                pad(&line.step, steps),
                paint(Tone::Faint, &line.place)
            )?,
            Abridged::LeftOut(more) => writeln!(out, "      ... {}", count(more, "more frame"))?,
        }
    }
    Ok(())
}

/// A column per thread, or a thread's name on each line if they are too many for that.
fn write_trace(out: &mut Terminal, program: &Program, steps: &[&TraceStep]) -> Result<()> {
    let shown = || abridged(steps, MAX_TRACE_STEPS);
    let mut threads: Vec<ThreadId> = shown()
        .into_iter()
        .filter_map(Abridged::item)
        .map(|step| step.thread)
        .collect();
    threads.sort_unstable();
    threads.dedup();
    let name = |thread: ThreadId| &*program[thread].name;
    let width = |thread: ThreadId| {
        let texts = shown()
            .into_iter()
            .filter_map(Abridged::item)
            .filter(|step| step.thread == thread)
            .map(|step| &*step.text);
        widest(texts.chain([name(thread)])).min(130 / threads.len()) + 3
    };
    let has_columns = threads.len() <= MAX_COLUMNS;
    writeln!(out)?;
    if has_columns {
        let header: String = threads
            .iter()
            .map(|&thread| pad(name(thread), width(thread)))
            .collect();
        writeln!(out, "  {}", paint(Tone::Strong, header.trim_end()))?;
    }
    for step in shown() {
        let step = match step {
            Abridged::Item(step) => step,
            Abridged::LeftOut(more) => {
                writeln!(out, "  ... {}", count(more, "more step"))?;
                continue;
            }
        };
        let margin = if has_columns {
            " ".repeat(
                threads
                    .iter()
                    .take_while(|&&thread| thread != step.thread)
                    .map(|&thread| width(thread))
                    .sum(),
            )
        } else {
            pad(
                name(step.thread),
                widest(threads.iter().map(|&thread| name(thread))) + 2,
            )
        };
        match step.effect {
            Effect::Waits(_) => writeln!(out, "  {margin}{}", paint(Tone::Bad, &step.text))?,
            _ => writeln!(out, "  {margin}{}", step.text)?,
        }
    }
    Ok(())
}

/// Each thread's status and output, a line each.
pub fn threads(out: &mut Terminal, outcome: &Outcome) -> Result<()> {
    let shown = || abridged(&outcome.threads, 4 * MAX_THREAD_ENDS);
    let width = widest(
        shown()
            .into_iter()
            .filter_map(Abridged::item)
            .map(|thread| &*thread.name),
    );
    for thread in shown() {
        match thread {
            Abridged::Item(thread) => {
                let end = thread_end(thread.status, thread.error, &thread.output);
                writeln!(out, "    {}  {end}", pad(&thread.name, width))?;
            }
            Abridged::LeftOut(more) => writeln!(out, "    ... {}", count(more, "more thread"))?,
        }
    }
    Ok(())
}

/// Such as `failed with java.lang.Error, printed "a", "b"`.
pub fn thread_end(status: impl Display, error: Option<impl Display>, output: &[String]) -> String {
    let mut text = status.to_string();
    if let Some(error) = error {
        text += &format!(" with {error}");
    }
    if !output.is_empty() {
        let lines: Vec<_> = output.iter().map(|line| format!("{line:?}")).collect();
        text += &format!(", printed {}", lines.join(", "));
    }
    text
}
