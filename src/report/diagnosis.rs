//! The result of `diagnose`, for a terminal. The page takes its sentences from here.

use std::io::Result;

use super::findings::stack;
use super::style::wrap;
use super::text::{Abridged, abridged};
use crate::diagnose::{Diagnosis, Hang, Health, Victims};
use crate::java::classpath::SourceFiles;
use crate::support::terminal::{Terminal, Tone, paint};
use crate::support::words::{count, list};

const MAX_THREADS: usize = 8;
const MAX_GROUPS: usize = 6;

pub fn title(hang: &Hang) -> &'static str {
    match hang.shape {
        _ if hang.verdict == Health::Blocked => "an initializer is slow, or never ends",
        Some(shape) => shape.title(),
        None => "threads wait for each other",
    }
}

pub fn victims(victims: &Victims) -> String {
    let verb = if victims.threads.len() == 1 {
        "waits"
    } else {
        "wait"
    };
    format!(
        "{} {verb} for {}",
        list(&victims.threads, 3),
        victims.awaited
    )
}

/// What a reader should know before trusting the rest, a sentence each.
pub fn caveats(diagnosis: &Diagnosis) -> Vec<String> {
    let mut caveats = diagnosis.doubts.clone();
    if !diagnosis.mismatched.is_empty() {
        caveats.push(format!(
            "These classes do not match the dump's lines, and were not used: {}.",
            list(&diagnosis.mismatched, 5)
        ));
    }
    if diagnosis.cycles.len() > diagnosis.hangs.len() {
        caveats.push(format!(
            "Only {} of the cycles are explained. `--format json` lists them all.",
            diagnosis.hangs.len()
        ));
    }
    caveats
}

pub fn summary(diagnosis: &Diagnosis) -> String {
    let found = match diagnosis.verdict {
        Health::Clean => "no thread waits for a class, and none in a cycle".to_owned(),
        Health::Blocked => format!(
            "{} behind an initializer",
            count(diagnosis.behind.len(), "thread")
        ),
        Health::Deadlock => format!(
            "{}, with {} behind",
            count(diagnosis.cycles.len(), "deadlock"),
            count(diagnosis.behind.len(), "more thread")
        ),
    };
    let dumps = if diagnosis.dumps > 1 {
        format!(" in one of {} dumps", diagnosis.dumps)
    } else {
        String::new()
    };
    format!(
        "{}{dumps}: {found}{}",
        count(diagnosis.threads, "thread"),
        if diagnosis.certain {
            ""
        } else {
            " (not certain)"
        }
    )
}

/// `replays` has the command that replays each hang, if it was written.
pub fn text(out: &mut Terminal, diagnosis: &Diagnosis, replays: &[String]) -> Result<()> {
    let label = |text: &str| format!("  {} ", paint(Tone::Strong, format_args!("{text:7}")));
    for (number, hang) in diagnosis.hangs.iter().enumerate() {
        writeln!(
            out,
            "{}: {}",
            paint(Tone::Bad, hang.verdict.name()),
            title(hang)
        )?;
        writeln!(out)?;
        for thread in abridged(&hang.threads, MAX_THREADS) {
            match thread {
                Abridged::Item(thread) => {
                    writeln!(out, "  {}", paint(Tone::Strong, &thread.name))?;
                    wrap(out, "    ", &thread.waits, 4)?;
                    stack(out, &thread.stack, &SourceFiles::default())?;
                }
                Abridged::LeftOut(more) => writeln!(out, "  ... {}", count(more, "more thread"))?,
            }
        }
        writeln!(out)?;
        for group in abridged(&hang.victims, MAX_GROUPS) {
            match group {
                Abridged::Item(group) => {
                    wrap(out, &label("Behind:"), &victims(group), 10)?;
                    if let Some(frame) = &group.frame {
                        writeln!(out, "            at {frame}")?;
                    }
                }
                Abridged::LeftOut(more) => {
                    writeln!(out, "  ... {} of threads", count(more, "more group"))?
                }
            }
        }
        if let Some(shape) = hang.shape {
            wrap(out, &label("Fix:"), shape.fix(), 10)?;
        }
        if let Some(id) = &hang.finding {
            writeln!(
                out,
                "{}this is finding {id} of `clinch scan --all`",
                label("Scan:")
            )?;
        }
        if let Some(command) = replays.get(number) {
            writeln!(out, "{}{command}", label("Replay:"))?;
        }
        writeln!(out)?;
    }
    for caveat in caveats(diagnosis) {
        wrap(
            out,
            &format!("{} ", paint(Tone::Unsure, "note:")),
            &caveat,
            6,
        )?;
    }
    writeln!(out, "{}", summary(diagnosis))
}
