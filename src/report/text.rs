//! Scenario results for a terminal.

use std::io::Result;

use super::style::{pad, shell_word, widest, wrap};
use crate::explain::story::{Beat, Effect, Fate, Story};
use crate::explain::words::count;
use crate::program::{Program, ThreadId};
use crate::rules::{Outcome, Status};
use crate::scenario::Scenario;
use crate::search::Run;
use crate::terminal::{Terminal, Tone, paint};

/// Past these sizes, a part of the report shows its two ends.
const MOST_FATES: usize = 8;
const MOST_FRAMES: usize = 14;
const MOST_BEATS: usize = 60;
const MOST_COLUMNS: usize = 4;
const LONGEST_SCHEDULE: usize = 2000;

/// The items to show, where `Err` stands for that many left out.
pub fn abridged<T>(items: &[T], most: usize) -> impl Iterator<Item = std::result::Result<&T, usize>> {
    let left_out = if items.len() > most + 1 { items.len() - most } else { 0 };
    let (head, rest) = items.split_at((most / 2).min(items.len()));
    head.iter().map(Ok).chain((left_out > 0).then_some(Err(left_out))).chain(rest[left_out..].iter().map(Ok))
}

/// Tells a run. `source` is the command whose JSON has its schedule, for when that is too long to print.
pub fn story(out: &mut Terminal, scenario: &Scenario, run: &Run, source: Option<&str>) -> Result<()> {
    let (program, story) = (scenario.program(), Story::new(scenario, run));
    if !story.fates.is_empty() {
        writeln!(out)?;
    }
    let (main, behind) =
        story.fates.split_at(if story.cycle.is_empty() { story.fates.len() } else { story.cycle.len() });
    for fate in abridged(main, MOST_FATES) {
        match fate {
            Ok(fate) => write_fate(out, program, fate, true)?,
            Err(more) => writeln!(out, "  ... {}", count(more, "more thread"))?,
        }
    }
    for fate in abridged(behind, MOST_FATES) {
        match fate {
            Ok(fate) => write_fate(out, program, fate, false)?,
            Err(more) => writeln!(out, "  ... {}", count(more, "more thread"))?,
        }
    }
    write_beats(out, program, &story.beats.iter().filter(|beat| beat.matters).collect::<Vec<_>>())?;
    writeln!(out)?;
    if let Some(shape) = story.shape {
        writeln!(out, "  {} {}", paint(Tone::Strong, "Cause: "), shape.title())?;
        wrap(out, &format!("  {} ", paint(Tone::Strong, "Fix:   ")), shape.fix(), 10)?;
    }
    let path = scenario.path().to_string_lossy();
    let path = shell_word(&if path.starts_with('-') { format!("./{path}") } else { path.into_owned() });
    let schedule = run.schedule.to_string();
    let command = match source.filter(|_| schedule.len() > LONGEST_SCHEDULE) {
        Some(source) => {
            format!("clinch {source} {path} --format json > run.json; clinch replay {path} --schedule @run.json")
        }
        None => format!("clinch replay {path} --schedule {schedule}"),
    };
    writeln!(out, "  {} {command}", paint(Tone::Strong, "Replay:"))?;
    writeln!(out)
}

fn write_fate(out: &mut Terminal, program: &Program, fate: &Fate, with_stack: bool) -> Result<()> {
    writeln!(out, "  {} {}", paint(Tone::Bad, &program[fate.thread].name), fate.what)?;
    let lines = || abridged(&fate.stack, MOST_FRAMES).filter(|_| with_stack);
    let with_step = || lines().flatten().filter(|line| !line.step.is_empty());
    let (frames, steps) = (widest(with_step().map(|line| &*line.frame)), widest(with_step().map(|line| &*line.step)));
    for line in lines() {
        match line {
            Ok(line) if line.step.is_empty() => writeln!(out, "      at {}", line.frame)?,
            Ok(line) => writeln!(
                out,
                "      at {}  {}  {}",
                pad(&line.frame, frames),
                pad(&line.step, steps),
                paint(Tone::Faint, &line.place)
            )?,
            Err(more) => writeln!(out, "      ... {}", count(more, "more frame"))?,
        }
    }
    Ok(())
}

/// A column per thread, or a thread's name on each line if they are too many for that.
fn write_beats(out: &mut Terminal, program: &Program, beats: &[&Beat]) -> Result<()> {
    let shown = || abridged(beats, MOST_BEATS);
    let mut threads: Vec<ThreadId> = shown().flatten().map(|beat| beat.thread).collect();
    threads.sort_unstable();
    threads.dedup();
    let name = |thread: ThreadId| &*program[thread].name;
    let width = |thread: ThreadId| {
        let texts = shown().flatten().filter(|beat| beat.thread == thread).map(|beat| &*beat.text);
        widest(texts.chain([name(thread)])).min(130 / threads.len()) + 3
    };
    let has_columns = threads.len() <= MOST_COLUMNS;
    writeln!(out)?;
    if has_columns {
        let header: String = threads.iter().map(|&thread| pad(name(thread), width(thread))).collect();
        writeln!(out, "  {}", paint(Tone::Strong, header.trim_end()))?;
    }
    for beat in shown() {
        let beat = match beat {
            Ok(beat) => beat,
            Err(more) => {
                writeln!(out, "  ... {}", count(more, "more step"))?;
                continue;
            }
        };
        let margin = if has_columns {
            " ".repeat(threads.iter().take_while(|&&thread| thread != beat.thread).map(|&thread| width(thread)).sum())
        } else {
            pad(name(beat.thread), widest(threads.iter().map(|&thread| name(thread))) + 2)
        };
        match beat.effect {
            Effect::Waits(_) => writeln!(out, "  {margin}{}", paint(Tone::Bad, &beat.text))?,
            _ => writeln!(out, "  {margin}{}", beat.text)?,
        }
    }
    Ok(())
}

/// Each thread's status and output, a line each.
pub fn threads(out: &mut Terminal, outcome: &Outcome) -> Result<()> {
    let shown = || abridged(&outcome.threads, 4 * MOST_FATES);
    let width = widest(shown().flatten().map(|thread| &*thread.name));
    for thread in shown() {
        match thread {
            Ok(thread) => {
                let status = thread
                    .error
                    .map_or_else(|| thread.status.to_string(), |error| format!("{} with {error}", Status::Failed));
                let output: Vec<_> = thread.output.iter().map(|line| format!("{line:?}")).collect();
                let output = if output.is_empty() { String::new() } else { format!(", printed {}", output.join(", ")) };
                writeln!(out, "    {}  {status}{output}", pad(&thread.name, width))?;
            }
            Err(more) => writeln!(out, "    ... {}", count(more, "more thread"))?,
        }
    }
    Ok(())
}
