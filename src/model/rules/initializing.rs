//! Linking (JVMS 5.4) and initialization (JVMS 5.5).
//!
//! Preparation needs no step: a static's cell is zero until something writes it.

use super::op::word::{DONE, FAILED, FREE};
use super::op::{Action, Op, Reply};
use super::thread::{Activity, Frame, Next, Stage};
use crate::java::Throwable;
use crate::model::program::{ClassId, Program};

/// Links the supertypes with no lock held, and then the class.
pub(super) fn link(
    program: &Program,
    frame: &mut Frame,
    id: ClassId,
    input: Reply,
) -> Result<Next, Throwable> {
    let class = &program[id];
    match (frame.stage, input?) {
        (Stage::Begin, _) if class.linking_matters => {
            return Ok(Next::op(class.linked, Action::Read, Stage::Lookup));
        }
        (Stage::Begin | Stage::Code, _) | (Stage::Lookup, DONE) => return Ok(Next::DONE),
        (Stage::SupertypeState, FAILED) => return Err(Throwable::NoClassDefFoundError),
        (Stage::Supertype, _) => frame.index += 1,
        _ => {}
    }
    let Some(supertype) = class
        .supertypes()
        .nth(frame.index as usize)
        .and_then(|binding| program[binding].yields)
    else {
        return Ok(Next::Call(Activity::Verify(id), Stage::Code));
    };
    // JDK 8 refuses to link a class whose supertype failed to initialize.
    Ok(
        if program.jdk == 8 && frame.stage != Stage::SupertypeState {
            Next::op(
                program[supertype].initialization,
                Action::Read,
                Stage::SupertypeState,
            )
        } else {
            Next::Call(Activity::Link(supertype), Stage::Supertype)
        },
    )
}

/// Verifies under the class's hidden lock, so loader code runs under it. A failure is not remembered.
pub(super) fn verify(
    program: &Program,
    frame: &mut Frame,
    id: ClassId,
    input: Reply,
) -> Result<Next, Throwable> {
    let class = &program[id];
    Ok(match (frame.stage, input?, class.verification) {
        (Stage::Begin, ..) => Next::lock(Some(class.link_lock)),
        (Stage::Lock, ..) => Next::op(class.linked, Action::Read, Stage::Recheck),
        (Stage::Recheck, DONE, _) | (Stage::Publish, ..) => Next::DONE,
        (Stage::Recheck, _, Some(body)) => Next::Call(Activity::Body(body), Stage::Code),
        _ => Next::op(class.linked, Action::Write(DONE), Stage::Publish),
    })
}

/// Claims the class before any supertype is touched, and runs `<clinit>` under no monitor.
pub(super) fn initialize(
    program: &Program,
    frame: &mut Frame,
    id: ClassId,
    input: Reply,
) -> Result<Next, Throwable> {
    let class = &program[id];
    let finish = |result: Result<(), Throwable>| {
        let action = Action::Release(if result.is_ok() { DONE } else { FAILED });
        Ok(Next::Leave(
            Op {
                cell: class.initialization,
                action,
            },
            result,
        ))
    };
    match (frame.stage, input) {
        (Stage::Begin, _) => return Ok(Next::lock(Some(class.initialization))),
        (Stage::Lock, Ok(FREE)) => {}
        (Stage::Lock, Ok(FAILED)) => return Err(Throwable::NoClassDefFoundError),
        // Done, or a recursive request: this thread sees the class as it is so far.
        (Stage::Lock, _) => return Ok(Next::DONE),
        (Stage::Supertype, Ok(_)) => frame.index += 1,
        (Stage::Code, Err(thrown)) if !thrown.is_error() => {
            return finish(Err(Throwable::ExceptionInInitializerError));
        }
        _ => return finish(input.map(drop)),
    }
    match (
        class.initializes_first.get(frame.index as usize),
        class.clinit,
    ) {
        (Some(&supertype), _) => Ok(Next::Call(
            Activity::Initialize(supertype),
            Stage::Supertype,
        )),
        (None, Some(clinit)) => Ok(Next::Call(Activity::Body(clinit), Stage::Code)),
        (None, None) => finish(Ok(())),
    }
}
