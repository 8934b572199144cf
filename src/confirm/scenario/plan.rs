//! Turns an outcome into turns that a real JVM can be made to take.
//!
//! Java code can be stopped at a *gate*: before a statement, and at each point of `loadClass`. What
//! the VM does between two gates cannot be split. So a schedule of single operations cannot be
//! forced as it is, and this looks for one of whole gate-to-gate moves with the same outcome.

use crate::checker::Run;
use crate::checker::visited::Visited;
use crate::model::program::{Body, Instr, Owner, Program, ThreadId, Trigger};
use crate::model::rules::{Action, Activity, Event, Outcome, State, Thread};
use crate::support::id::Id;

const MAX_STATES: usize = 100_000;
const MAX_BYTES: usize = 256 << 20;
const MAX_PLANS: usize = 8;

/// A thread passes this many gates. With none, it wakes from a wait in which it was held back.
#[derive(Clone, Copy, PartialEq)]
pub struct Turn {
    pub thread: ThreadId,
    pub gates: u32,
}

#[derive(PartialEq)]
pub struct Plan {
    /// A thread that waits inside the VM is suspended, so that it wakes only on its turn. JDK 20 and later cannot do that.
    pub suspends: bool,
    pub turns: Vec<Turn>,
}

/// Whether an instruction begins a Java statement, and so has a gate before it.
pub fn begins_statement(body: &Body, index: usize) -> bool {
    match (
        index.checked_sub(1).map(|before| &body.code[before].0),
        &body.code[index].0,
    ) {
        _ if matches!(body.owner, Owner::Verifier(_)) => false,
        (
            Some(Instr::Constrain(_) | Instr::Initialize(_, Trigger::Method | Trigger::Handle)),
            _,
        )
        | (_, Instr::Initialize(..)) => false,
        _ => true,
    }
}

/// The generated program calls `gate()` at exactly these points.
fn is_gate(program: &Program, thread: &Thread, event: &Event) -> bool {
    match *event {
        Event::Instruction => {
            matches!(thread.top().activity, Activity::Body(body) if begins_statement(&program[body], thread.top().index as usize))
        }
        Event::Began(activity) => matches!(
            activity,
            Activity::Run | Activity::LoadClass(_) | Activity::Define(_)
        ),
        Event::Did(op, _) => {
            op.action == Action::Acquire && matches!(thread.top().activity, Activity::LoadClass(_))
        }
        Event::Leaving(Activity::Body(body)) => {
            program[body].monitor.is_some()
                || (!program[body].nested && matches!(program[body].owner, Owner::Clinit(_)))
        }
        Event::Leaving(activity) => matches!(activity, Activity::Run | Activity::LoadClass(_)),
        Event::Ended(activity, _) => matches!(activity, Activity::LoadClass(_)),
        _ => false,
    }
}

#[derive(Clone)]
struct Position {
    state: State,
    /// For each thread, the gates before its next operation. Zero if it is inside the VM.
    gates: Vec<u32>,
    operations: Vec<usize>,
    turns: Vec<Turn>,
}

impl Position {
    /// Moves a thread to its next gate, or until it must wait.
    fn advance(&mut self, program: &Program, id: ThreadId) {
        let mut gates = 0;
        while gates == 0
            && self.state.step(program, id, &mut |thread: &Thread, event| {
                gates += u32::from(is_gate(program, thread, &event))
            })
        {
            self.operations[id.index()] += 1;
        }
        self.gates[id.index()] = gates;
    }
}

/// Several ways to the run's outcome, since a JVM may wake its threads in another order than a plan needs.
pub fn plans(program: &Program, run: &Run) -> Vec<Plan> {
    let mut times = vec![Vec::new(); program.threads.len()];
    for (time, &(thread, count)) in run.schedule.runs.iter().enumerate() {
        times[thread.index()].extend(std::iter::repeat_n(time as u64, count as usize));
    }
    let mut plans = Vec::new();
    let mut random = fastrand::Rng::with_seed(0);
    let mut is_possible = [true; 2];
    for attempt in 0..MAX_PLANS {
        let suspends = attempt % 4 == 3 || !is_possible[0];
        // The first attempts keep as close to the run's own schedule as they can.
        let rank = |position: &Position, id: ThreadId| match attempt {
            0 | 3 => times[id.index()]
                .get(position.operations[id.index()])
                .copied()
                .unwrap_or(u64::MAX),
            _ if position.turns.last().is_some_and(|turn| turn.thread == id)
                && random.u8(..8) > 0 =>
            {
                0
            }
            _ => random.u64(1..),
        };
        let found = is_possible[usize::from(suspends)]
            .then(|| search(program, &run.outcome, suspends, rank))
            .flatten();
        is_possible[usize::from(suspends)] = found.is_some();
        plans.extend(
            found
                .map(|turns| Plan { suspends, turns })
                .filter(|plan| !plans.contains(plan)),
        );
    }
    plans
}

fn search(
    program: &Program,
    wanted: &Outcome,
    suspends: bool,
    mut rank: impl FnMut(&Position, ThreadId) -> u64,
) -> Option<Vec<Turn>> {
    let state = State::new(program);
    let count = program.threads.len();
    let mut visited = Visited::new(state.clone(), true);
    let mut stack = vec![Position {
        state,
        gates: vec![1; count],
        operations: vec![0; count],
        turns: Vec::new(),
    }];
    for _ in 0..MAX_STATES {
        let position = stack.pop().filter(|position| {
            visited.bytes + stack.len() * size_of_val(&position.state.cells[..]) < MAX_BYTES
        })?;
        let mut movable: Vec<_> = program
            .thread_ids()
            .filter(|&id| position.state.enabled(program, id).is_some())
            .collect();
        if movable.is_empty() && Outcome::of(program, &position.state) == *wanted {
            return Some(position.turns);
        }
        // A thread that has been woken inside the VM goes on by itself.
        let is_woken = |id: &ThreadId| position.gates[id.index()] == 0;
        if !suspends && movable.iter().any(is_woken) {
            movable.retain(is_woken);
        }
        movable.sort_by_cached_key(|&id| std::cmp::Reverse(rank(&position, id)));
        for id in movable {
            let mut next = position.clone();
            let gates = position.gates[id.index()];
            next.advance(program, id);
            match next.turns.last_mut() {
                Some(last) if last.thread == id && last.gates > 0 && gates > 0 => {
                    last.gates += gates
                }
                _ => next.turns.push(Turn { thread: id, gates }),
            }
            let printed = &next.state.thread(id).output;
            let expected = &wanted.threads[id.index()].output;
            let is_on_course = printed.len() <= expected.len()
                && printed
                    .iter()
                    .zip(expected)
                    .all(|(line, expected)| *line.0 == **expected);
            if is_on_course
                && visited.insert_with(&next.state, next.gates.iter().map(|&gates| gates == 0))
            {
                stack.push(next);
            }
        }
    }
    None
}
