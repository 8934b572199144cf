//! Running a scenario's own code.

use super::op::{Action, Op, Reply, word};
use super::thread::{Activity, Event, Frame, Line, Next, Observer, Stage, Thread};
use super::unloading;
use crate::java::Throwable;
use crate::model::program::{BodyId, Instr, Piece, Program, Reading, ThreadId};

/// A thread's life. Every thread begins with an operation, so that nothing happens before it is scheduled.
pub(super) fn run(
    program: &Program,
    id: ThreadId,
    frame: &mut Frame,
    input: Reply,
) -> Result<Next, Throwable> {
    let thread = &program[id];
    let cell = thread.status;
    Ok(match frame.stage {
        Stage::Begin => Next::op(
            cell,
            if thread.needs_start {
                Action::AwaitStart
            } else {
                Action::Read
            },
            Stage::Lock,
        ),
        Stage::Lock => Next::Call(Activity::Body(thread.body), Stage::Code),
        _ => Next::Leave(
            Op {
                cell,
                action: Action::Release(word::DONE),
            },
            input.map(drop),
        ),
    })
}

pub(super) fn body(
    program: &Program,
    thread: &mut Thread,
    id: BodyId,
    input: Reply,
    observer: &mut impl Observer,
) -> Result<Next, Throwable> {
    let body = &program[id];
    let frame = *thread.top();
    match frame.stage {
        Stage::Begin => return Ok(Next::lock(body.monitor)),
        Stage::Lock => {}
        _ => {
            if let Some(next) = complete(
                program,
                thread,
                &body.code[frame.index as usize].0,
                input,
                observer,
            )? {
                return Ok(next);
            }
            thread.top_mut().index += 1;
        }
    }
    let Some((instr, _)) = body.code.get(thread.top().index as usize) else {
        return Ok(Next::DONE);
    };
    observer.observe(thread, Event::Instruction);
    Ok(begin(program, thread, instr, observer))
}

fn begin(
    program: &Program,
    thread: &mut Thread,
    instr: &Instr,
    observer: &mut impl Observer,
) -> Next {
    let call = |activity| Next::Call(activity, Stage::Code);
    let op = |cell, action| Next::op(cell, action, Stage::Code);
    match *instr {
        Instr::Entry(binding, cell) => call(Activity::Entry(binding, cell)),
        Instr::ForName(binding) | Instr::Require(binding) => call(Activity::Resolve(binding)),
        Instr::LoadClass(binding) => call(Activity::LoadClass(binding)),
        Instr::Link(class) => call(Activity::Link(class)),
        Instr::Initialize(class, _) => call(Activity::Initialize(class)),
        Instr::Call(body) | Instr::Try(body) => call(Activity::Body(body)),
        Instr::Constrain(constraint) => {
            op(program[constraint].imposed, Action::Constrain(constraint))
        }
        Instr::Get(cell, _) => op(cell, Action::Read),
        Instr::Put(cell, value) => op(cell, Action::Write(value as u32)),
        Instr::Keep(cell, kept) => op(cell, Action::Write(kept.into())),
        Instr::Start(other) => op(program[other].status, Action::Start),
        Instr::Join(other) => op(program[other].status, Action::Join(other)),
        Instr::Using(loader, _) => Next::op(program.root(loader), Action::Pin, Stage::Lookup),
        Instr::Drop(loader) => op(program.root(loader), Action::Drop),
        Instr::Collect(loader) => op(program.root(loader), Action::Collect(loader)),
        Instr::Spin => Next::Spin,
        Instr::Work(cost) => {
            observer.observe(thread, Event::Worked(cost));
            Next::Skip(Stage::Code)
        }
        Instr::Print(_) | Instr::Throw(_) => Next::Skip(Stage::Code),
    }
}

/// Takes an instruction's result. Returns what it does next, if it has more to do.
fn complete(
    program: &Program,
    thread: &mut Thread,
    instr: &Instr,
    input: Reply,
    observer: &mut impl Observer,
) -> Result<Option<Next>, Throwable> {
    let mut throw = |thread: &Thread, thrown| {
        observer.observe(thread, Event::Threw(thrown));
        Err(thrown)
    };
    let line = match (instr, input) {
        (Instr::Try(_), Err(thrown)) => format!("caught {thrown}"),
        (Instr::Require(_), Err(thrown)) => return Err(thrown.in_resolution()),
        (&Instr::Using(loader, body), _) => {
            let frame = thread.top_mut();
            return match frame.stage {
                Stage::Lookup => {
                    input.map(|_| Some(Next::Call(Activity::Body(body), Stage::Delegate)))
                }
                Stage::Delegate => {
                    frame.thrown = input.err();
                    Ok(Some(Next::op(
                        program.root(loader),
                        Action::Unpin,
                        Stage::Code,
                    )))
                }
                _ => frame.thrown.take().map_or(Ok(None), Err),
            };
        }
        (_, Err(thrown)) => return Err(thrown),
        (&Instr::Throw(thrown), _) => return throw(thread, thrown),
        (&Instr::Get(_, reading), Ok(value)) if !reading.accepts(value as i32) => {
            return throw(thread, Throwable::AssertionError);
        }
        (Instr::Get(_, Reading::Argument), Ok(value)) => {
            thread.arguments.push(value as i32);
            return Ok(None);
        }
        (Instr::Print(pieces), _) => {
            let mut arguments = thread.arguments.drain(thread.top().arguments as usize..);
            let text = |piece: &Piece| match piece {
                Piece::Text(text) => text.clone(),
                Piece::Argument => arguments
                    .next()
                    .expect("each argument was read")
                    .to_string(),
            };
            pieces.iter().map(text).collect()
        }
        (&Instr::Collect(loader), Ok(keeper)) => {
            unloading::describe_keeper(program, loader, keeper)
        }
        _ => return Ok(None),
    };
    let line = Line(line.into());
    thread.output.push(line.clone());
    observer.observe(thread, Event::Printed(line));
    Ok(None)
}
