//! A run, replayed and retold: who is stuck or dead and why, and the steps that lead there.

use rustc_hash::{FxHashMap, FxHashSet};

use super::fix::Shape;
use super::{phrase, style};
use crate::program::{Cell, CellId, Owner, Place, Program, SiteId, ThreadId, Throwable};
use crate::rules::{Action, Activity, Event, Frame, Observer, Stage, State, Status, Thread, word};
use crate::scenario::Scenario;
use crate::search::Run;

/// How many frames of a stack, from its top, a failure remembers.
const DEEPEST: usize = 60;

pub struct Story {
    /// The threads that deadlock, each waiting for the next.
    pub cycle: Vec<ThreadId>,
    /// The threads that did not end well, those of the cycle first.
    pub fates: Vec<Fate>,
    pub beats: Vec<Beat>,
    pub shape: Option<Shape>,
}

pub struct Fate {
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

pub struct Beat {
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
    /// The built-in loaders define a class, which never goes wrong.
    Routine,
    Other,
}

pub fn place(scenario: &Scenario, site: SiteId) -> String {
    match &scenario.program()[site].place {
        Place::Scenario(span) => format!("{}:{}", scenario.path().display(), scenario.source.line(span.start)),
        Place::Java(place) => place.clone(),
    }
}

impl Story {
    pub fn new(scenario: &Scenario, run: &Run) -> Self {
        let program = &**scenario.program();
        let mut teller = Teller {
            program,
            beats: Vec::new(),
            throws: FxHashMap::default(),
            published: vec![false; program.cells.len()],
        };
        let state = run.schedule.replay(program, &mut teller).expect("a run's own schedule replays");
        let cycle = state.wait_cycle(program).unwrap_or_default();
        let in_cycle: FxHashSet<_> = cycle.iter().collect();
        let mut others: Vec<_> = program.thread_ids().filter(|id| !in_cycle.contains(id)).collect();
        others.sort_by_key(|&id| state.thread(id).status() != Status::Spinning);
        let awaited = state
            .threads
            .iter()
            .filter(|thread| thread.status() == Status::Blocked)
            .filter_map(|thread| thread.pending);
        let awaited: FxHashSet<_> = awaited.map(|op| op.cell).collect();
        let fate = |&id: &ThreadId| teller.fate(scenario, &state, id, &awaited);
        let fates: Vec<_> = cycle.iter().chain(&others).filter_map(fate).collect();
        let is_duplicate =
            fates.iter().any(|fate| teller.throws.get(&fate.thread).is_some_and(|throw| throw.is_duplicate));
        let shape = match cycle[..] {
            [] => Shape::of_failure(&state).or(is_duplicate.then_some(Shape::DuplicateDefinition)),
            _ => Some(Shape::of_deadlock(program, &state, &cycle)),
        };
        let mut beats = with_waits(program, &state, teller.beats);
        mark_what_matters(program, &state, &cycle, &awaited, &mut beats);
        Self { cycle, fates, beats, shape }
    }
}

struct Throw {
    cause: String,
    is_duplicate: bool,
    stack: Vec<Frame>,
}

struct Teller<'a> {
    program: &'a Program,
    beats: Vec<Beat>,
    /// Where the throwable that each thread is unwinding began.
    throws: FxHashMap<ThreadId, Throw>,
    published: Vec<bool>,
}

impl Observer for Teller<'_> {
    fn observe(&mut self, thread: &Thread, event: Event) {
        let program = self.program;
        let (text, effect) = match event {
            Event::Instruction => {
                self.throws.remove(&thread.id);
                let (Activity::Body(body), Some(site)) = (thread.top().activity, phrase::site(program, thread.top()))
                else {
                    return;
                };
                let is_own = matches!(program[body].owner, Owner::Thread(_));
                let earlier = thread
                    .stack
                    .iter()
                    .rev()
                    .nth(1)
                    .filter(|_| thread.top().index == 0)
                    .and_then(|outer| phrase::site(program, outer));
                let earlier =
                    earlier.or((thread.top().index as usize).checked_sub(1).map(|before| program[body].code[before].1));
                // These steps are told by what they do.
                let is_told = ["print", "put", "start", "join", "spin", "lock", "drop"]
                    .iter()
                    .any(|verb| program[site].text.starts_with(verb));
                if !is_own || earlier == Some(site) || is_told {
                    return;
                }
                (program[site].text.clone(), Effect::Step)
            }
            Event::Ended(activity, Err(thrown)) if !self.throws.contains_key(&thread.id) => {
                // A parent that lacks a class is no event: the child goes on to look for itself.
                let is_delegated = matches!(thread.stack[..], [.., Frame { activity: Activity::LoadClass(_), .. }, _]);
                if is_delegated && thrown == Throwable::ClassNotFoundException {
                    return;
                }
                let cause = phrase::cause(program, &self.published, activity, thrown);
                let is_duplicate = matches!(activity, Activity::Define(id) if self.published[program[program[id].binding].dictionary.index()]);
                let stack = thread.stack[thread.stack.len().saturating_sub(DEEPEST)..].to_vec();
                self.throws.insert(thread.id, Throw { cause, is_duplicate, stack });
                (format!("throws {thrown:?}"), Effect::Other)
            }
            _ => {
                let Some(text) = phrase::event(program, thread, &event) else { return };
                (text, self.effect(thread, &event))
            }
        };
        let site = thread.stack.iter().rev().take(DEEPEST).find_map(|frame| phrase::site(program, frame));
        self.beats.push(Beat { thread: thread.id, text, site, effect, matters: true });
    }
}

impl Teller<'_> {
    fn effect(&mut self, thread: &Thread, event: &Event) -> Effect {
        let Event::Did(op, _) = event else {
            self.throws.remove(&thread.id);
            return Effect::Other;
        };
        match (op.action, &self.program[op.cell]) {
            (Action::Acquire, _) => Effect::Takes(op.cell),
            (Action::Release(_), Cell::Status(_)) => Effect::Other,
            (Action::Release(_), _) => Effect::Releases(op.cell),
            (Action::Publish(binding), _) => {
                self.published[op.cell.index()] = true;
                if self.program[binding].loader.is_builtin() { Effect::Routine } else { Effect::Other }
            }
            _ => Effect::Other,
        }
    }

    fn fate(&self, scenario: &Scenario, state: &State, id: ThreadId, awaited: &FxHashSet<CellId>) -> Option<Fate> {
        let (program, thread) = (self.program, state.thread(id));
        let held = thread.stack.iter().filter_map(|frame| frame.holds).filter(|cell| awaited.contains(cell));
        let held = held.map(|cell| match program[cell] {
            Cell::Initialization(class) => format!("is initializing {}", phrase::class(program, class)),
            _ => format!("holds {}", phrase::lock(program, cell)),
        });
        let held: Vec<_> = held.collect();
        let held = if held.is_empty() { String::new() } else { format!("{}, and ", style::list(&held, 3)) };
        let (what, frames) = match (thread.status(), thread.pending, state.waits_for(program, id)) {
            (Status::Blocked, Some(op), Some(other)) => {
                let other = &program[other].name;
                let waits = match program[op.cell] {
                    Cell::Initialization(class) => {
                        format!("{other} to finish initializing {}", phrase::class(program, class))
                    }
                    Cell::Status(_) => format!("{other} to end"),
                    _ => format!("{}, which {other} holds", phrase::lock(program, op.cell)),
                };
                (format!("{held}waits for {waits}"), &thread.stack)
            }
            (Status::Spinning, ..) => (format!("{held}spins forever"), &thread.stack),
            (Status::Failed, ..) => {
                let throw = self.throws.get(&id)?;
                (format!("dies of {}: {}", thread.error?, throw.cause), &throw.stack)
            }
            _ => return None,
        };
        Some(Fate { thread: id, what, stack: stack_lines(scenario, frames) })
    }
}

fn stack_lines(scenario: &Scenario, frames: &[Frame]) -> Vec<StackLine> {
    let program = &**scenario.program();
    let mut lines = Vec::new();
    // A nested body is part of the same Java frame, whose line is that of the innermost one that has begun.
    let mut is_shown = false;
    for frame in frames.iter().rev() {
        let Some(name) = phrase::frame(program, frame) else { continue };
        let Activity::Body(body) = frame.activity else {
            lines.push(StackLine { frame: name, step: String::new(), place: String::new() });
            continue;
        };
        let has_begun = program[body].monitor.is_none() || frame.stage != Stage::Lock;
        if let Some(site) = phrase::site(program, frame).filter(|_| has_begun && !is_shown) {
            lines.push(StackLine { frame: name, step: program[site].text.clone(), place: place(scenario, site) });
            is_shown = true;
        }
        is_shown &= program[body].nested;
    }
    lines
}

/// Adds each blocked thread's last wait, at the first moment when it is true.
fn with_waits(program: &Program, state: &State, beats: Vec<Beat>) -> Vec<Beat> {
    let (mut last_of_thread, mut last_taken) = (vec![0; program.threads.len()], FxHashMap::default());
    for (time, beat) in beats.iter().enumerate() {
        last_of_thread[beat.thread.index()] = time;
        if let Effect::Takes(cell) = beat.effect {
            last_taken.insert(cell, time);
        }
    }
    let waits = state.threads.iter().filter(|thread| thread.status() == Status::Blocked).filter_map(|thread| {
        let cell = thread.pending?.cell;
        let time = last_of_thread[thread.id.index()].max(last_taken.get(&cell).copied().unwrap_or(0));
        let site = thread.stack.iter().rev().find_map(|frame| phrase::site(program, frame));
        let text = format!("waits for {}", phrase::lock(program, cell));
        Some((time, Beat { thread: thread.id, text, site, effect: Effect::Waits(cell), matters: true }))
    });
    let mut timed: Vec<_> = beats.into_iter().enumerate().chain(waits).collect();
    timed.sort_by_key(|&(time, _)| time);
    timed.into_iter().map(|(_, beat)| beat).collect()
}

/// Keeps the locks that somebody ends up waiting for and, of a deadlock, only its own threads and their starts.
fn mark_what_matters(
    program: &Program,
    state: &State,
    cycle: &[ThreadId],
    awaited: &FxHashSet<CellId>,
    beats: &mut [Beat],
) {
    let mut is_cast = vec![cycle.is_empty(); program.threads.len()];
    cycle.iter().for_each(|id| is_cast[id.index()] = true);
    let mut kept = FxHashSet::default();
    for beat in beats.iter_mut().rev() {
        let is_initialization = |cell: CellId| matches!(program[cell], Cell::Initialization(_));
        let is_over = |cell: CellId| state.cells[cell.index()] == word::DONE;
        let is_told_whole = cycle.is_empty();
        beat.matters = is_cast[beat.thread.index()]
            && match beat.effect {
                Effect::Takes(cell) | Effect::Releases(cell) if is_initialization(cell) => {
                    is_told_whole || !is_over(cell)
                }
                // Only the taking that lasts: the last one.
                Effect::Takes(cell) => awaited.contains(&cell) && kept.insert(cell),
                Effect::Releases(_) | Effect::Routine => false,
                Effect::Step | Effect::Waits(_) | Effect::Other => true,
            };
    }
}
