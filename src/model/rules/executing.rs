//! Running a scenario's own code: threads, initializers, methods and `loadClass`.

use super::frame::{Activity, Effect, Frame, Hold, HoldKind, Query, RETURN, Stage, Step};
use super::op::{Action, Reply};
use super::word::{DONE, FREE};
use crate::java::Throwable;
use crate::model::program::{BodyId, Instr, Lock, Program, Test, ThreadId};

/// What a block of `loadClass` returns when it has the class, which ends the blocks around it too.
const FOUND: Result<Step, Throwable> = Ok(Step::Return(Ok(DONE)));

/// A thread's life. Every thread begins with an operation, so that nothing happens before it is scheduled.
pub(super) fn run(
    program: &Program,
    frame: &mut Frame,
    id: ThreadId,
    reply: Reply,
) -> Result<Step, Throwable> {
    let thread = &program[id];
    match (frame.stage, reply?) {
        (Stage::Begin, _) if thread.needs_start => {
            frame.op(thread.status, Action::AwaitStart, Stage::Lookup)
        }
        (Stage::Begin, _) => frame.op(thread.status, Action::Read, Stage::Lookup),
        (Stage::Lookup, _) => frame.call(Activity::Body(thread.body), Stage::Code),
        _ => RETURN,
    }
}

#[inline(always)]
pub(super) fn body(
    program: &Program,
    frame: &mut Frame,
    id: BodyId,
    reply: Reply,
) -> Result<Step, Throwable> {
    let body = &program[id];
    let instr = |frame: &Frame| &body.code[frame.index as usize].0;
    match frame.stage {
        Stage::Begin | Stage::Reentry | Stage::Lock => {
            if let Some(lock) = body.lock
                && let Some(step) = take(frame, lock, reply?)
            {
                return step;
            }
        }
        Stage::Execute => return begin(program, frame, id, instr(frame)),
        Stage::Advance => frame.index += 1,
        _ => return resume(program, frame, instr(frame), reply),
    }
    if frame.index as usize == body.code.len() {
        RETURN
    } else {
        frame.then(Step::Effect(Effect::Instruction), Stage::Execute)
    }
}

/// The next step towards a body's lock. None once the thread has it.
fn take(frame: &mut Frame, lock: Lock, reply: u32) -> Option<Result<Step, Throwable>> {
    match (lock, frame.stage) {
        (Lock::Monitor(cell), Stage::Begin) => return Some(frame.enter(Some(cell))),
        (Lock::Monitor(cell), _) => frame.entered(Some(cell), reply),
        // A thread that reads or writes already may read, whoever is in line.
        (Lock::Read(cell), Stage::Begin) => {
            return Some(frame.then(Step::Ask(Query::Holds(cell.counter())), Stage::Reentry));
        }
        (Lock::Read(_), Stage::Reentry) if reply == 1 => {}
        (Lock::Read(cell), Stage::Reentry) => {
            return Some(frame.op(cell, Action::EnterRead, Stage::Lock));
        }
        (Lock::Read(cell), _) => {
            frame.holds = Some(Hold {
                cell: cell.counter(),
                kind: HoldKind::Read,
            })
        }
        (Lock::Write(cell), Stage::Begin) => {
            return Some(frame.op(cell.counter(), Action::AwaitReaders, Stage::Lock));
        }
        (Lock::Write(cell), _) => {
            frame.holds = Some(Hold {
                cell: cell.counter(),
                kind: HoldKind::Write,
            })
        }
    }
    None
}

fn begin(
    program: &Program,
    frame: &mut Frame,
    body: BodyId,
    instr: &Instr,
) -> Result<Step, Throwable> {
    let code = Stage::Code;
    match *instr {
        Instr::Entry(cell) | Instr::ImplicitEntry(cell) => frame.call(Activity::Entry(cell), code),
        Instr::ForName(request) | Instr::Require(request) => frame.call(request.into(), code),
        Instr::ImplicitMiss(binding) => frame.call(Activity::Resolve(binding), code),
        Instr::LoadClass(binding) | Instr::Ask(binding) => {
            frame.call(Activity::LoadClass(binding), code)
        }
        Instr::Link(class) if !program[class].linking_matters => frame.skip_to(Stage::Advance),
        Instr::Link(class) => frame.call(Activity::Link(class), code),
        Instr::Initialize(class, _) => frame.call(Activity::Initialize(class), code),
        Instr::Call(block) | Instr::Try(block) => frame.call(Activity::Body(block), code),
        Instr::Finally(block, _) => frame.call(Activity::Body(block), Stage::Delegate),
        Instr::ForContext(_) => frame.then(Step::Ask(Query::Context), Stage::Lookup),
        Instr::Constrain(constraint) => frame.op(
            program[constraint].imposed,
            Action::Constrain(constraint),
            code,
        ),
        Instr::Get(cell) => frame.op(cell, Action::Read, code),
        Instr::Assert(cell, test) => frame.op(cell, Action::Assert(test), code),
        Instr::Put(cell, value) => frame.op(cell, Action::Write(value as u32), code),
        Instr::Print(_) => frame.then(Step::Effect(Effect::Print), Stage::Advance),
        Instr::Start(other) => frame.op(program[other].status, Action::Start, code),
        Instr::Join(other) => frame.op(program[other].status, Action::Join(other), code),
        Instr::Wait(_) => frame.call(Activity::Wait(body, frame.index), code),
        Instr::Notify(cell) => frame.op(cell, Action::Notify, code),
        Instr::Await(cell) => frame.op(cell, Action::AwaitLatch, code),
        Instr::Signal(cell) => frame.op(cell, Action::OpenLatch, code),
        Instr::Throw(thrown) => Err(thrown),
        Instr::Spin => frame.then(Step::Spin, code),
        Instr::Work(cost) => frame.then(Step::Effect(Effect::Worked(cost)), Stage::Advance),
        Instr::Using(loader, _) => frame.op(program.root(loader), Action::Pin, Stage::Lookup),
        Instr::Drop(loader) => frame.op(program.root(loader), Action::Refer(DONE), code),
        Instr::Keep(cell) => frame.op(cell, Action::Refer(DONE), code),
        Instr::Forget(cell) => frame.op(cell, Action::Refer(FREE), code),
        Instr::Collect(loader) => frame.op(program.root(loader), Action::Collect(loader), code),
        Instr::FindLoaded(binding) => frame.op(program[binding].dictionary, Action::Read, code),
        Instr::Define(class, _) => frame.call(Activity::Define(class), code),
        Instr::Return => FOUND,
    }
}

/// Takes the reply to an instruction, or to a part of one.
fn resume(
    program: &Program,
    frame: &mut Frame,
    instr: &Instr,
    reply: Reply,
) -> Result<Step, Throwable> {
    match (instr, frame.stage, reply) {
        (&Instr::Using(_, block), Stage::Lookup, Ok(_)) => {
            frame.call(Activity::Body(block), Stage::Delegate)
        }
        (Instr::ForContext(blocks), Stage::Lookup, Ok(context)) => {
            let index = blocks
                .binary_search_by_key(&context, |(loader, _)| loader.0)
                .expect("every context loader has a block");
            frame.call(Activity::Body(blocks[index].1), Stage::Code)
        }
        (&Instr::Using(loader, _), Stage::Delegate, _) => {
            frame.saved = reply;
            frame.op(program.root(loader), Action::Unpin, Stage::Cleanup)
        }
        (&Instr::Finally(_, cleanup), Stage::Delegate, _) => {
            frame.saved = reply;
            frame.call(Activity::Body(cleanup), Stage::Cleanup)
        }
        (_, Stage::Cleanup, Ok(_)) => {
            frame.stage = Stage::Code;
            let saved = std::mem::replace(&mut frame.saved, Ok(FREE));
            resume(program, frame, instr, saved)
        }

        (&Instr::Define(class, how), Stage::Code, Err(thrown))
            if how.retries && thrown.is_linkage_error() =>
        {
            frame.saved = reply;
            frame.op(
                program[program[class].binding].dictionary,
                Action::Assert(Test::Unequal(FREE as i32)),
                Stage::Recheck,
            )
        }
        (Instr::Define(..), Stage::Recheck, Err(_)) => Ok(Step::Return(frame.saved)),
        (Instr::Define(_, how), Stage::Code, Ok(_)) if how.goes_on => frame.skip_to(Stage::Advance),
        (Instr::Define(..) | Instr::Ask(_), _, Ok(_))
        | (
            Instr::FindLoaded(_) | Instr::Call(_) | Instr::Using(..) | Instr::Finally(..),
            _,
            Ok(DONE),
        ) => FOUND,
        (Instr::Ask(_), _, Err(Throwable::ClassNotFoundException))
        | (Instr::ImplicitMiss(_), _, Err(_)) => frame.skip_to(Stage::Advance),

        (Instr::Try(_), _, Err(thrown)) => {
            frame.then(Step::Effect(Effect::Caught(thrown)), Stage::Advance)
        }
        (Instr::Require(_), _, Err(thrown)) => Err(thrown.in_resolution()),
        (_, _, Err(thrown)) => Err(thrown),
        (Instr::Get(_), _, Ok(value)) => {
            frame.then(Step::Effect(Effect::Argument(value as i32)), Stage::Advance)
        }
        (&Instr::Collect(loader), _, Ok(keeper)) => frame.then(
            Step::Effect(Effect::Collected(loader, keeper)),
            Stage::Advance,
        ),
        _ => frame.skip_to(Stage::Advance),
    }
}

/// `while (!condition) monitor.wait()`. The frames below go on counting the monitor as theirs.
pub(super) fn wait(
    program: &Program,
    frame: &mut Frame,
    body: BodyId,
    index: u32,
    reply: u32,
) -> Result<Step, Throwable> {
    let Instr::Wait(condition) = program[body].code[index as usize].0 else {
        unreachable!("only a wait waits")
    };
    match (frame.stage, reply) {
        (Stage::Lookup, 1) => RETURN,
        (Stage::Lookup, _) => frame.op(
            condition.notifications,
            Action::CountNotifications,
            Stage::Enlist,
        ),
        (Stage::Enlist, _) => {
            frame.saved = Ok(reply);
            frame.op(condition.monitor, Action::Exit, Stage::Unlock)
        }
        (Stage::Unlock, _) => {
            let seen = std::mem::replace(&mut frame.saved, Ok(FREE))?;
            frame.op(
                condition.notifications,
                Action::AwaitNotification(seen),
                Stage::Wake,
            )
        }
        (Stage::Wake, _) => frame.op(condition.monitor, Action::Enter, Stage::Relock),
        _ => frame.op(
            condition.field,
            Action::Compare(condition.test),
            Stage::Lookup,
        ),
    }
}
