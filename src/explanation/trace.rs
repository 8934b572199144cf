//! The steps of a run, in words, as a replay comes to them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::phrase;
use crate::java::Throwable;
use crate::model::program::{Cell, CellId, Owner, Program, SiteId, ThreadId};
use crate::model::rules::{
    Action, Activity, DONE, Event, FREE, Frame, Observer, Op, Role, State, Status, Thread,
};
use crate::support::id::Id;

/// How many frames of a stack, from its top, a failure remembers.
const MAX_DEPTH: usize = 60;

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

pub struct Throw {
    pub cause: String,
    pub is_duplicate: bool,
    pub stack: Vec<Frame>,
}

pub struct Recorder<'a> {
    program: &'a Program,
    steps: Vec<TraceStep>,
    /// Where the throwable that each thread is unwinding began.
    pub throws: FxHashMap<ThreadId, Throw>,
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

impl<'a> Recorder<'a> {
    pub fn new(program: &'a Program) -> Self {
        Self {
            program,
            steps: Vec::new(),
            throws: FxHashMap::default(),
            published: vec![false; program.cells.len()],
            arrived: vec![0; program.threads.len()],
            holdings: FxHashMap::default(),
            waits: Vec::new(),
        }
    }

    /// The innermost step that the thread is at.
    fn site(&self, thread: &Thread) -> Option<SiteId> {
        let mut frames = thread.stack.iter().rev().take(MAX_DEPTH);
        frames.find_map(|frame| phrase::site(self.program, frame))
    }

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
        let site = self.site(thread);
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
    pub fn into_trace(mut self, state: &State) -> Vec<TraceStep> {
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
        let site = self.site(thread);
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
}

/// Keeps the locks that somebody ends up waiting for and, of a deadlock, only its own threads and their starts.
pub fn mark_what_matters(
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
