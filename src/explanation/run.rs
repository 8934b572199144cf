//! A run, replayed and retold: who is stuck or dead and why, and the steps that lead there.

use crate::support::id::Id;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Shape, phrase};
use crate::java::Throwable;
use crate::model::program::{Cell, CellId, Owner, Program, SiteId, ThreadId};
use crate::model::rules::{
    Action, Activity, DONE, Event, FREE, Frame, HoldKind, Observer, Op, Role, Stage, State, Status,
    Thread, WaitFor,
};
use crate::model::schedule::Run;
use crate::scenario::Scenario;
use crate::support::words;

/// How many frames of a stack, from its top, a failure remembers.
const MAX_DEPTH: usize = 60;

pub struct Explanation {
    /// The threads that deadlock, each waiting for the next.
    pub cycle: Vec<ThreadId>,
    /// The threads that did not end well, those of the cycle first.
    pub ends: Vec<ThreadEnd>,
    pub steps: Vec<TraceStep>,
    pub shape: Option<Shape>,
}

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

pub struct TraceStep {
    pub thread: ThreadId,
    pub text: String,
    pub site: Option<SiteId>,
    pub effect: Effect,
    /// Whether the outcome cannot be understood without it.
    pub matters: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    /// A thread comes to a step of its own.
    Step,
    Takes(CellId),
    Releases(CellId),
    Waits(CellId),
    /// It takes a read lock, and gives that up.
    Reads(CellId),
    EndsReading(CellId),
    /// The built-in loaders define a class, which never goes wrong.
    Routine,
    Other,
}

impl Explanation {
    pub fn new(scenario: &Scenario, run: &Run) -> Self {
        Self::with_names(
            scenario,
            run,
            Names {
                class: &str::to_owned,
                monitor: &|name| format!("monitor {name}"),
            },
        )
    }

    pub fn with_names(scenario: &Scenario, run: &Run, names: Names) -> Self {
        let program = &**scenario.program();
        let mut recorder = Recorder {
            names,
            program,
            steps: Vec::new(),
            throws: FxHashMap::default(),
            published: vec![false; program.cells.len()],
            arrived: vec![0; program.threads.len()],
            holdings: FxHashMap::default(),
            waits: Vec::new(),
        };
        let state = run
            .schedule
            .replay(program, &mut recorder)
            .expect("a run's own schedule replays");
        let graph = WaitFor::new(program, &state);
        let cycle = graph.cycle().unwrap_or_default();
        let in_cycle: FxHashSet<_> = cycle.iter().collect();
        let mut others: Vec<_> = program
            .thread_ids()
            .filter(|id| !in_cycle.contains(id))
            .collect();
        others.sort_by_key(|&id| state.thread(id).status() != Status::Spinning);
        let awaited = state
            .threads
            .iter()
            .filter(|thread| {
                thread.status() == Status::Blocked
                    && (cycle.is_empty() || in_cycle.contains(&thread.id))
            })
            .filter_map(|thread| thread.pending);
        let awaited: FxHashSet<_> = awaited.map(|op| op.cell).collect();
        let next: FxHashMap<_, _> = cycle.iter().zip(cycle.iter().cycle().skip(1)).collect();
        // Threads that are blocked on one cell wait for the same others.
        let mut blockers = FxHashMap::default();
        let end = |id: &ThreadId| {
            let blocked_on = state.thread(*id).pending.map(|op| op.cell);
            let other = next.get(id).map(|&&next| next).or_else(|| {
                *blockers
                    .entry(blocked_on)
                    .or_insert_with(|| graph.awaited(*id).first().copied())
            });
            recorder.end(scenario, state.thread(*id), other, &awaited)
        };
        let ends: Vec<_> = cycle.iter().chain(&others).filter_map(end).collect();
        let is_duplicate = ends.iter().any(|end| {
            recorder
                .throws
                .get(&end.thread)
                .is_some_and(|throw| throw.is_duplicate)
        });
        let shape = match cycle[..] {
            [] => Shape::of_failure(program, &state)
                .or(is_duplicate.then_some(Shape::DuplicateDefinition)),
            _ => Some(Shape::of_deadlock(program, &state, &cycle)),
        };
        let mut steps = recorder.into_trace(&state);
        mark_what_matters(program, &state, &cycle, &awaited, &mut steps);
        Self {
            cycle,
            ends,
            steps,
            shape,
        }
    }

    /// Each thread of the cycle, and what it waits for in a few words.
    pub fn waits(&self, program: &Program) -> Vec<(String, String)> {
        let mut last_waits = FxHashMap::default();
        for step in &self.steps {
            if let Effect::Waits(cell) = step.effect {
                last_waits.insert(step.thread, cell);
            }
        }
        let awaited = |thread| {
            last_waits
                .get(thread)
                .map(|&cell| format!("waits for {}", phrase::lock(program, cell)))
        };
        self.cycle
            .iter()
            .map(|thread| {
                (
                    program[*thread].name.to_string(),
                    awaited(thread).unwrap_or_default(),
                )
            })
            .collect()
    }
}

struct Throw {
    cause: String,
    is_duplicate: bool,
    stack: Vec<Frame>,
}

struct Recorder<'a> {
    names: Names<'a>,
    program: &'a Program,
    steps: Vec<TraceStep>,
    /// Where the throwable that each thread is unwinding began.
    throws: FxHashMap<ThreadId, Throw>,
    published: Vec<bool>,
    /// When each thread came to its pending operation, and when each lock was last taken and released, in steps.
    arrived: Vec<usize>,
    holdings: FxHashMap<CellId, (usize, usize)>,
    /// The waits that have ended, each with the step that it comes after.
    waits: Vec<(usize, TraceStep)>,
}

impl Observer for Recorder<'_> {
    fn observe(&mut self, thread: &Thread, event: Event) {
        if let Event::Did(op, Ok(old)) = event {
            self.note_lock(thread, op, old);
        }
        self.tell(thread, event);
        self.arrived[thread.id.index()] = self.steps.len();
    }
}

impl Recorder<'_> {
    fn note_lock(&mut self, thread: &Thread, op: Op, old: u32) {
        let now = self.steps.len();
        match op.footprint(self.program).role {
            Role::Release => self.holdings.entry(op.cell).or_default().1 = now + 1,
            Role::Enter | Role::Claim => {
                if self
                    .holdings
                    .get(&op.cell)
                    .is_some_and(|&(_, released)| released > self.arrived[thread.id.index()])
                {
                    self.waits.push(self.wait(thread, op.cell));
                }
                if old == FREE {
                    self.holdings.insert(op.cell, (now, 0));
                }
            }
            _ => {}
        }
    }

    /// A wait begins when the thread has come to the lock, and its holder has taken it.
    fn wait(&self, thread: &Thread, cell: CellId) -> (usize, TraceStep) {
        let time = self.arrived[thread.id.index()]
            .saturating_sub(1)
            .max(self.holdings.get(&cell).map_or(0, |holding| holding.0));
        let site = thread
            .stack
            .iter()
            .rev()
            .take(MAX_DEPTH)
            .find_map(|frame| phrase::site(self.program, frame));
        let text = format!("waits for {}", phrase::lock(self.program, cell));
        (
            time,
            TraceStep {
                thread: thread.id,
                text,
                site,
                effect: Effect::Waits(cell),
                matters: true,
            },
        )
    }

    /// All the steps in order, with the waits that never end.
    fn into_trace(mut self, state: &State) -> Vec<TraceStep> {
        let blocked = state
            .threads
            .iter()
            .filter(|thread| thread.status() == Status::Blocked);
        self.waits.extend(
            blocked
                .filter_map(|thread| Some(self.wait(thread, thread.pending?.cell)))
                .collect::<Vec<_>>(),
        );
        let mut timed: Vec<_> = self
            .steps
            .into_iter()
            .enumerate()
            .chain(self.waits)
            .collect();
        timed.sort_by_key(|&(time, _)| time);
        timed.into_iter().map(|(_, step)| step).collect()
    }

    fn tell(&mut self, thread: &Thread, event: Event) {
        let program = self.program;
        let (text, effect) = match event {
            Event::Instruction => {
                self.throws.remove(&thread.id);
                let (Activity::Body(body), Some(site)) =
                    (thread.top().activity, phrase::site(program, thread.top()))
                else {
                    return;
                };
                let is_own = matches!(program[body].owner, Owner::Thread(_));
                let earlier = match (thread.top().index as usize).checked_sub(1) {
                    Some(before) => Some(program[body].code[before].1),
                    None => thread
                        .stack
                        .iter()
                        .rev()
                        .nth(1)
                        .and_then(|outer| phrase::site(program, outer)),
                };
                if !is_own || earlier == Some(site) || program[site].shows_itself {
                    return;
                }
                (program[site].text.clone(), Effect::Step)
            }
            Event::Ended(activity, Err(thrown)) if !self.throws.contains_key(&thread.id) => {
                // A parent that lacks a class is no event: the child goes on to look for itself.
                let mut callers = thread.stack.iter().rev().skip(1);
                let is_loader = |frame: &Frame| {
                    frame
                        .body(program)
                        .is_some_and(|body| program[body].owner.is_load_class())
                };
                let is_delegated = callers.next().is_some_and(is_loader);
                if is_delegated && thrown == Throwable::ClassNotFoundException {
                    return;
                }
                let cause = phrase::cause(program, &self.published, activity, thrown);
                let is_duplicate = match activity {
                    Activity::Define(id) => {
                        self.published[program[program[id].binding].dictionary.index()]
                    }
                    _ => false,
                };
                let stack = thread.stack[thread.stack.len().saturating_sub(MAX_DEPTH)..].to_vec();
                self.throws.insert(
                    thread.id,
                    Throw {
                        cause,
                        is_duplicate,
                        stack,
                    },
                );
                (format!("throws {thrown:?}"), Effect::Other)
            }
            _ => {
                let Some(text) = phrase::event(program, thread, &event) else {
                    return;
                };
                (text, self.effect(thread, &event))
            }
        };
        let site = thread
            .stack
            .iter()
            .rev()
            .take(MAX_DEPTH)
            .find_map(|frame| phrase::site(program, frame));
        self.steps.push(TraceStep {
            thread: thread.id,
            text,
            site,
            effect,
            matters: true,
        });
    }

    fn effect(&mut self, thread: &Thread, event: &Event) -> Effect {
        let Event::Did(op, _) = event else {
            self.throws.remove(&thread.id);
            return Effect::Other;
        };
        match (op.action, &self.program[op.cell]) {
            (Action::Enter | Action::Claim, _) => Effect::Takes(op.cell),
            (Action::Exit | Action::Finish(_), _) => Effect::Releases(op.cell),
            (Action::EnterRead, _) => Effect::Reads(op.cell.counter()),
            (Action::ExitRead, _) => Effect::EndsReading(op.cell),
            (Action::Publish(binding), _) => {
                self.published[op.cell.index()] = true;
                if self.program[binding].loader.is_builtin() {
                    Effect::Routine
                } else {
                    Effect::Other
                }
            }
            _ => Effect::Other,
        }
    }

    fn end(
        &self,
        scenario: &Scenario,
        thread: &Thread,
        other: Option<ThreadId>,
        awaited: &FxHashSet<CellId>,
    ) -> Option<ThreadEnd> {
        let program = self.program;
        let id = thread.id;
        let class_name = |class| (self.names.class)(&phrase::class(program, class));
        let lock_name = |cell: CellId| match &program[cell] {
            Cell::Monitor(name) => (self.names.monitor)(name),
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
                let throw = self.throws.get(&id)?;
                (
                    format!("dies of {}: {}", thread.error?, throw.cause),
                    &throw.stack,
                )
            }
            _ => return None,
        };
        Some(ThreadEnd {
            thread: id,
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

/// Keeps the locks that somebody ends up waiting for and, of a deadlock, only its own threads and their starts.
fn mark_what_matters(
    program: &Program,
    state: &State,
    cycle: &[ThreadId],
    awaited: &FxHashSet<CellId>,
    steps: &mut [TraceStep],
) {
    let mut is_involved = vec![cycle.is_empty(); program.threads.len()];
    for id in cycle.iter() {
        is_involved[id.index()] = true;
    }
    let mut kept = FxHashSet::default();
    let mut seen = FxHashSet::default();
    for step in steps.iter_mut().rev() {
        let is_initialization = |cell: CellId| matches!(program[cell], Cell::Initialization(_));
        let is_over = |cell: CellId| state.cells[cell.index()] == DONE;
        let is_shown_whole = cycle.is_empty();
        let is_last = seen.insert(step.thread);
        step.matters = is_involved[step.thread.index()]
            && match step.effect {
                Effect::Takes(cell) | Effect::Releases(cell) if is_initialization(cell) => {
                    is_shown_whole || !is_over(cell)
                }
                // Only the taking that lasts: the last one.
                Effect::Takes(cell) => awaited.contains(&cell) && kept.insert(cell),
                Effect::Releases(_) | Effect::Routine => false,
                Effect::Waits(cell) => is_last || (is_shown_whole && is_initialization(cell)),
                Effect::Step | Effect::Reads(_) | Effect::EndsReading(_) | Effect::Other => true,
            };
    }
}
