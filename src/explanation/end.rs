//! How a thread that is stuck or dead ended, in a sentence and a stack.

use rustc_hash::FxHashSet;

use super::phrase;
use super::trace::Throw;
use crate::model::program::{Cell, CellId, ThreadId};
use crate::model::rules::{Action, Frame, HoldKind, Stage, Status, Thread};
use crate::scenario::Scenario;
use crate::support::words;

/// How the sentence about a thread in an endless loop ends.
pub const SPINS: &str = "spins forever";

/// What the threads' ends call a class and a named monitor.
#[derive(Clone, Copy)]
pub struct Names<'a> {
    pub class: &'a dyn Fn(&str) -> String,
    pub monitor: &'a dyn Fn(&str) -> String,
}

pub struct ThreadEnd {
    pub thread: ThreadId,
    /// A sentence about it, less its subject.
    pub what: String,
    /// Innermost first.
    pub stack: Vec<StackLine>,
}

pub struct StackLine {
    pub frame: String,
    pub step: String,
    pub place: String,
}

impl ThreadEnd {
    /// None if the thread ended well. `other` is the one that it waits for, and `awaited` has the cells that threads are stuck at.
    pub(super) fn new(
        scenario: &Scenario,
        names: Names,
        thread: &Thread,
        other: Option<ThreadId>,
        awaited: &FxHashSet<CellId>,
        throw: Option<&Throw>,
    ) -> Option<Self> {
        let program = &**scenario.program();
        let class_name = |class| (names.class)(&phrase::class(program, class));
        let lock_name = |cell: CellId| match &program[cell] {
            Cell::Monitor(name) => (names.monitor)(name),
            _ => phrase::lock(program, cell),
        };
        // A thread that waits on a monitor has given it up.
        let given_up = thread.pending.and_then(|op| match program[op.cell] {
            Cell::Notifications(monitor) => Some(monitor),
            _ if op.action == Action::Enter => Some(op.cell),
            _ => None,
        });
        let holds = thread.stack.iter().filter_map(|frame| frame.holds);
        let held = holds.filter(|hold| {
            awaited.contains(&hold.cell)
                && Some(hold.cell) != given_up
                && hold.kind != HoldKind::Write
        });
        let is_in_line = |cell: CellId| {
            thread
                .pending
                .is_some_and(|op| op.action == Action::AwaitReaders && op.cell == cell.counter())
        };
        let held = held.map(|hold| match program[hold.cell] {
            Cell::Initialization(class) => format!("is initializing {}", class_name(class)),
            _ if is_in_line(hold.cell) => format!("is first in line for {}", lock_name(hold.cell)),
            _ => format!("holds {}", lock_name(hold.cell)),
        });
        let held: Vec<_> = held.collect();
        let held = if held.is_empty() {
            String::new()
        } else {
            format!("{}, and ", words::list(&held, 3))
        };
        let (what, frames) = match (thread.status(), thread.pending, other) {
            (Status::Blocked, Some(op), Some(other)) => {
                let other = &program[other].name;
                let waits = match program[op.cell] {
                    Cell::Initialization(class) => {
                        format!("{other} to finish initializing {}", class_name(class))
                    }
                    Cell::Status(_) => format!("{other} to end"),
                    Cell::Latch(_) => {
                        format!("{}, which {other} has yet to signal", lock_name(op.cell))
                    }
                    Cell::Notifications(monitor) => {
                        format!("{other} to notify {}", lock_name(monitor))
                    }
                    Cell::Writer(ref name) if op.action == Action::EnterRead => {
                        format!("read lock {name}, behind the writer {other}")
                    }
                    Cell::Counter => format!("{other} to release {}", lock_name(op.cell)),
                    _ => format!("{}, which {other} holds", lock_name(op.cell)),
                };
                (format!("{held}waits for {waits}"), &thread.stack)
            }
            (Status::Blocked, Some(op), None) => (
                format!(
                    "{held}waits for {}, and no thread is left to signal it",
                    lock_name(op.cell)
                ),
                &thread.stack,
            ),
            (Status::Spinning, ..) => (format!("{held}{SPINS}"), &thread.stack),
            (Status::Failed, ..) => {
                let throw = throw?;
                (
                    format!("dies of {}: {}", thread.error?, throw.cause),
                    &throw.stack,
                )
            }
            _ => return None,
        };
        Some(Self {
            thread: thread.id,
            what,
            stack: stack_lines(scenario, frames),
        })
    }
}

fn stack_lines(scenario: &Scenario, frames: &[Frame]) -> Vec<StackLine> {
    let program = &**scenario.program();
    let mut lines = Vec::new();
    // A nested body is part of the same Java frame, whose line is that of the innermost one that has begun.
    let mut is_shown = false;
    for frame in frames.iter().rev() {
        let Some(name) = phrase::frame(program, frame) else {
            continue;
        };
        let Some(body) = phrase::written_body(program, frame) else {
            lines.push(StackLine {
                frame: name,
                step: String::new(),
                place: String::new(),
            });
            continue;
        };
        let has_begun = program[body].lock.is_none() || frame.stage != Stage::Lock;
        if has_begun
            && !is_shown
            && let Some(site) = phrase::site(program, frame)
        {
            lines.push(StackLine {
                frame: name,
                step: program[site].text.clone(),
                place: scenario.place(site),
            });
            is_shown = true;
        }
        is_shown &= program[body].nested;
    }
    lines
}
