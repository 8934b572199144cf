//! Where the generated program calls `gate()`. The planner and the writer of statements must agree on that.

use crate::model::program::{Body, Cell, Instr, Lock, Owner, Program, Trigger};
use crate::model::rules::{Activity, Event, Thread};

/// Whether an instruction begins a Java statement, and so has a gate before it.
pub fn begins_statement(program: &Program, body: &Body, index: usize) -> bool {
    if matches!(body.owner, Owner::Verifier(_)) || queues_writer(program, body) {
        return false;
    }
    let before = index.checked_sub(1).map(|before| &body.code[before].0);
    match (before, &body.code[index].0) {
        (
            Some(Instr::Constrain(_) | Instr::Initialize(_, Trigger::Method | Trigger::Handle)),
            _,
        )
        | (_, Instr::Initialize(..)) => false,
        // Only the `forName` that also initializes brings its caller's protection domain.
        (Some(Instr::ForName(request)), _) => request.domain_check.is_none(),
        _ => true,
    }
}

/// Whether this is the outer of the two blocks that one call of `writeLock().lock()` enters.
pub fn queues_writer(program: &Program, body: &Body) -> bool {
    matches!(body.lock, Some(Lock::Monitor(cell)) if matches!(program[cell], Cell::Writer(_)))
}

pub fn is_gate(program: &Program, thread: &Thread, event: &Event) -> bool {
    let body = || thread.top().body(program).map(|body| &program[body]);
    match *event {
        Event::Instruction => {
            body().is_some_and(|body| begins_statement(program, body, thread.top().index as usize))
        }
        Event::Began(activity) => matches!(activity, Activity::Run(_) | Activity::LoadClass(_)),
        Event::Leaving(Activity::Run(_)) | Event::Ended(Activity::LoadClass(_), _) => true,
        Event::Leaving(_) => body().is_some_and(|body| {
            matches!(body.lock, Some(Lock::Monitor(_) | Lock::Read(_)))
                || (!body.nested && matches!(body.owner, Owner::Clinit(_)))
        }),
        _ => false,
    }
}
