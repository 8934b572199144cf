//! Linking (JVMS 5.4) and initialization (JVMS 5.5).
//!
//! Preparation needs no step: a static's cell is zero until something writes it.

use super::frame::{Activity, Frame, Hold, HoldKind, RETURN, Stage, Step};
use super::op::{Action, Reply};
use super::word::{DONE, FAILED, FREE};
use crate::java::Throwable;
use crate::model::program::{ClassId, Program};

/// Links the supertypes with no lock held, and then the class.
pub(super) fn link(
    program: &Program,
    frame: &mut Frame,
    id: ClassId,
    reply: u32,
) -> Result<Step, Throwable> {
    let class = &program[id];
    match (frame.stage, reply) {
        (Stage::Begin, _) if class.linking_matters => {
            return frame.op(class.linked, Action::Read, Stage::Lookup);
        }
        (Stage::Begin | Stage::Code, _) | (Stage::Lookup, DONE) => return RETURN,
        (Stage::SupertypeState, FAILED) => return Err(Throwable::NoClassDefFoundError),
        (Stage::Supertype, _) => frame.index += 1,
        _ => {}
    }
    let next = class.supertypes().nth(frame.index as usize);
    match next.and_then(|binding| program[binding].yields) {
        None => frame.call(Activity::Verify(id), Stage::Code),
        Some(supertype)
            if program.profile.links_only_sound_supertypes
                && frame.stage != Stage::SupertypeState =>
        {
            frame.op(
                program[supertype].initialization,
                Action::Read,
                Stage::SupertypeState,
            )
        }
        Some(supertype) => frame.call(Activity::Link(supertype), Stage::Supertype),
    }
}

/// Verifies under the class's hidden lock, so loader code runs under it. A failure is not remembered.
pub(super) fn verify(
    program: &Program,
    frame: &mut Frame,
    id: ClassId,
    reply: u32,
) -> Result<Step, Throwable> {
    let class = &program[id];
    match (frame.stage, reply, class.verification) {
        (Stage::Begin, ..) => frame.enter(Some(class.link_lock)),
        (Stage::Lock, ..) => {
            frame.entered(Some(class.link_lock), reply);
            frame.op(class.linked, Action::Read, Stage::Recheck)
        }
        (Stage::Recheck, DONE, _) | (Stage::Publish, ..) => RETURN,
        (Stage::Recheck, _, Some(body)) => frame.call(Activity::Body(body), Stage::Code),
        _ => frame.op(class.linked, Action::Write(DONE), Stage::Publish),
    }
}

/// Claims the class before any supertype is touched, and runs `<clinit>` under no monitor.
pub(super) fn initialize(
    program: &Program,
    frame: &mut Frame,
    id: ClassId,
    reply: Reply,
) -> Result<Step, Throwable> {
    let class = &program[id];
    let cell = class.initialization;
    match (frame.stage, reply) {
        (Stage::Begin, _) => return frame.op(cell, Action::Claim, Stage::Lock),
        (Stage::Lock, Ok(FREE)) => {
            frame.holds = Some(Hold {
                cell,
                kind: HoldKind::Claim,
            })
        }
        (Stage::Lock, Ok(FAILED)) => return Err(Throwable::NoClassDefFoundError),
        (Stage::Supertype, Ok(_)) => frame.index += 1,
        (Stage::Code, Err(thrown)) if !thrown.is_error() => {
            return Err(Throwable::ExceptionInInitializerError);
        }
        (_, Err(thrown)) => return Err(thrown),
        // Done, or a recursive request: this thread sees the class as it is so far.
        (_, Ok(_)) => return RETURN,
    }
    match (
        class.initializes_first.get(frame.index as usize),
        class.clinit,
    ) {
        (Some(&supertype), _) => frame.call(Activity::Initialize(supertype), Stage::Supertype),
        (None, Some(clinit)) => frame.call(Activity::Body(clinit), Stage::Code),
        (None, None) => RETURN,
    }
}
