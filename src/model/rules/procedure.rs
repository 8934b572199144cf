//! One step of any frame: its activity's rule, and what all frames do when they end.

use super::frame::{Activity, Effect, Frame, HoldKind, Stage, Step};
use super::op::{Action, Op, Reply};
use super::word::{DONE, FAILED};
use super::{executing, initializing, loading};
use crate::java::Throwable;
use crate::model::program::Program;

/// Takes the reply to what the frame did last, moves the frame on, and says what it does next.
#[inline(always)]
pub fn step(program: &Program, frame: &mut Frame, reply: Reply) -> Step {
    match frame.stage {
        Stage::Leaving => {
            frame.stage = Stage::Leave;
            release(program, frame).map_or(Step::Return(frame.saved), Step::Op)
        }
        Stage::Leave => Step::Return(frame.saved),
        _ => {
            frame.saved = match rule(program, frame, reply) {
                Ok(Step::Return(result)) => result,
                Ok(step) => return step,
                Err(thrown) => Err(thrown),
            };
            frame.stage = Stage::Leaving;
            Step::Effect(Effect::Leaving)
        }
    }
}

#[inline(always)]
fn rule(program: &Program, frame: &mut Frame, reply: Reply) -> Result<Step, Throwable> {
    match frame.activity {
        Activity::Run(thread) => executing::run(program, frame, thread, reply),
        Activity::Body(body) => executing::body(program, frame, body, reply),
        Activity::LoadClass(binding) => {
            executing::body(program, frame, program[binding].load_class, reply)
        }
        Activity::Wait(body, index) => executing::wait(program, frame, body, index, reply?),
        Activity::Entry(cell) => loading::entry(program, frame, cell, reply),
        Activity::CheckDomain(cell) => loading::check_domain(program, frame, cell, reply?),
        Activity::Resolve(binding) => loading::resolve(program, frame, binding, reply?),
        Activity::LoadInstance(binding) => loading::load_instance(program, frame, binding, reply?),
        Activity::Define(class) => loading::define(program, frame, class, reply?),
        Activity::ResolveSuper(class, index) => {
            loading::resolve_super(program, frame, class, index, reply)
        }
        Activity::Link(class) => initializing::link(program, frame, class, reply?),
        Activity::Verify(class) => initializing::verify(program, frame, class, reply?),
        Activity::Initialize(class) => initializing::initialize(program, frame, class, reply),
    }
}

/// The frame's last operation, however it ends.
fn release(program: &Program, frame: &Frame) -> Option<Op> {
    if let Activity::Run(thread) = frame.activity {
        return Some(Op::new(program[thread].status, Action::End));
    }
    let hold = frame.holds?;
    let action = match hold.kind {
        HoldKind::Monitor => Action::Exit,
        HoldKind::Claim => Action::Finish(if frame.saved.is_ok() { DONE } else { FAILED }),
        HoldKind::Read => Action::ExitRead,
        HoldKind::Placeholder => Action::LeavePlaceholder,
        HoldKind::Write | HoldKind::Note => return None,
    };
    Some(Op::new(hold.cell, action))
}
