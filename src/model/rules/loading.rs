//! Resolution and definition (JVMS 5.3 and 5.4.3), with HotSpot's locks. What `loadClass` does between the two is a body.

use super::frame::{Activity, Frame, Hold, HoldKind, Query, RETURN, Stage, Step};
use super::op::{Action, Op, Reply};
use super::word::{DONE, FAILED, FREE};
use crate::java::Throwable;
use crate::model::program::{BindingId, Cell, CellId, ClassId, Program, Referrer, Request};

/// Resolves a class entry of a constant pool. A `LinkageError` sticks to the entry (JVMS 5.4.3).
pub(super) fn entry(
    program: &Program,
    frame: &mut Frame,
    cell: CellId,
    reply: Reply,
) -> Result<Step, Throwable> {
    let is_private = matches!(program[cell], Cell::Entry(Referrer::Thread, _));
    let access = |action| {
        let op = Op::new(cell, action);
        if is_private {
            Step::Private(op)
        } else {
            Step::Op(op)
        }
    };
    match (frame.stage, reply.map_err(Throwable::in_resolution)) {
        (Stage::Begin, _) => frame.then(access(Action::Read), Stage::Lookup),
        // A thread keeps only its failures, so that its state stays small.
        (Stage::Delegate, Ok(_)) if is_private => RETURN,
        (Stage::Delegate, Ok(_)) => frame.then(access(Action::StoreEntry(DONE)), Stage::Publish),
        (Stage::Delegate, Err(thrown)) if thrown.is_linkage_error() => frame.then(
            access(Action::StoreEntry(FAILED + thrown as u32)),
            Stage::Publish,
        ),
        (_, Err(thrown)) => Err(thrown),
        (_, Ok(FREE)) => frame.call(program.entry(cell).into(), Stage::Delegate),
        (_, Ok(DONE)) => RETURN,
        (_, Ok(failed)) => Err(Throwable::from_index(failed - FAILED)),
    }
}

/// A protection domain's first use of a name takes the loader's monitor, even if the name is recorded.
pub(super) fn check_domain(
    program: &Program,
    frame: &mut Frame,
    cell: CellId,
    reply: u32,
) -> Result<Step, Throwable> {
    let binding = program.validated(cell);
    let monitor = program.vm_lock(program[binding].loader);
    match (frame.stage, reply) {
        (Stage::Begin, _) if !program.profile.checks_domains => {
            frame.call(Activity::Resolve(binding), Stage::Publish)
        }
        (Stage::Begin, _) => frame.op(cell, Action::Read, Stage::Lookup),
        (Stage::Lookup, FREE) => frame.enter(monitor),
        (Stage::Lock, _) => {
            frame.entered(monitor, reply);
            frame.call(Activity::Resolve(binding), Stage::Delegate)
        }
        (Stage::Delegate, _) => frame.op(cell, Action::Write(DONE), Stage::Publish),
        _ => RETURN,
    }
}

/// What the VM does when it needs a name from a loader: `SystemDictionary::resolve_instance_class_or_null`.
pub(super) fn resolve(
    program: &Program,
    frame: &mut Frame,
    id: BindingId,
    reply: u32,
) -> Result<Step, Throwable> {
    let binding = &program[id];
    let monitor = program.vm_lock(binding.loader);
    match (frame.stage, reply) {
        (Stage::Begin, _) => frame.op(binding.dictionary, Action::Read, Stage::Lookup),
        (Stage::Lookup | Stage::Recheck, DONE) => RETURN,
        (Stage::Lookup, _) => frame.enter(monitor),
        (Stage::Lock, _) => {
            frame.entered(monitor, reply);
            frame.op(binding.dictionary, Action::Read, Stage::Recheck)
        }
        (Stage::Recheck, _) if let Some(cell) = binding.placeholder => {
            frame.op(cell, Action::Read, Stage::Placeholder)
        }
        // Somebody is loading a supertype of this name. Loading it too exposes a circular hierarchy.
        (Stage::Placeholder, 1..) if let Some(class) = binding.own => {
            frame.call(Activity::ResolveSuper(class, reply - 1), Stage::Supertype)
        }
        (Stage::Recheck | Stage::Placeholder | Stage::Supertype, _)
            if binding.loading.is_some() =>
        {
            frame.call(Activity::LoadInstance(id), Stage::Publish)
        }
        (Stage::Placeholder | Stage::Supertype, _) => {
            frame.op(binding.dictionary, Action::Read, Stage::LastCheck)
        }
        (Stage::Recheck, _) => frame.skip_to(Stage::LastCheck),
        _ => call_loader(program, frame, id, reply),
    }
}

/// The end of resolution: unless the name is recorded by now, calls `loadClass` and records the loader.
fn call_loader(
    program: &Program,
    frame: &mut Frame,
    id: BindingId,
    reply: u32,
) -> Result<Step, Throwable> {
    let binding = &program[id];
    match (frame.stage, reply) {
        (Stage::LastCheck, FREE) => frame.call(Activity::LoadClass(id), Stage::Delegate),
        (Stage::Delegate, _) if binding.yields != binding.own => {
            frame.op(binding.dictionary, Action::Record(id), Stage::Publish)
        }
        _ => RETURN,
    }
}

/// The VM notes for which thread it calls a serial loader. If that thread asks for the name again, it gets
/// a `ClassCircularityError`. Another can ask only once a `wait` has given up the loader's monitor.
///
/// A loader that only delegates and defines needs none of this: a thread that comes back to a name
/// takes only locks that it holds, and gets the same error in [`resolve_super`].
pub(super) fn load_instance(
    program: &Program,
    frame: &mut Frame,
    id: BindingId,
    reply: u32,
) -> Result<Step, Throwable> {
    let binding = &program[id];
    let loader = &program[binding.loader];
    let cell = binding.loading.expect("only such a name is loaded so");
    let notifications = if program.profile.awaits_loading_thread {
        loader.notifications
    } else {
        None
    };
    match (frame.stage, reply, notifications) {
        (Stage::Begin, ..) => frame.then(Step::Ask(Query::Holds(cell)), Stage::Reentry),
        (Stage::Reentry, 1, _) => Err(Throwable::ClassCircularityError),
        (Stage::Reentry, _, None) => {
            frame.holds = Some(Hold {
                cell,
                kind: HoldKind::Note,
            });
            frame.op(binding.dictionary, Action::Read, Stage::LastCheck)
        }
        (Stage::Reentry, ..) | (Stage::Recheck, FREE, _) => {
            frame.op(cell, Action::Read, Stage::Lookup)
        }
        (Stage::Lookup, FREE, _) => frame.enter(Some(cell)),
        (Stage::Lock, ..) => {
            frame.entered(Some(cell), reply);
            frame.op(binding.dictionary, Action::Read, Stage::LastCheck)
        }
        // It wakes the other thread, and waits for it without the monitor: HotSpot's `double_lock_wait`.
        (Stage::Lookup, _, Some(notifications)) => {
            frame.op(notifications, Action::Notify, Stage::Enlist)
        }
        (Stage::Enlist, ..) => frame.op(loader.monitor, Action::Exit, Stage::Unlock),
        (Stage::Unlock, ..) => frame.op(cell, Action::AwaitRelease, Stage::Wake),
        (Stage::Wake, ..) => frame.op(loader.monitor, Action::Enter, Stage::Relock),
        (Stage::Relock, ..) => frame.op(binding.dictionary, Action::Read, Stage::Recheck),
        _ => call_loader(program, frame, id, reply),
    }
}

/// `ClassLoader.defineClass` (JVMS 5.3.5). The class stays invisible until it is published.
pub(super) fn define(
    program: &Program,
    frame: &mut Frame,
    id: ClassId,
    reply: u32,
) -> Result<Step, Throwable> {
    let class = &program[id];
    let monitor = program.vm_lock(class.loader);
    match (frame.stage, class.parse_error) {
        // Java code refuses a prohibited name, before the VM takes its lock.
        (Stage::Begin, Some(thrown @ Throwable::SecurityException)) => return Err(thrown),
        (Stage::Begin, _) => return frame.enter(monitor),
        (Stage::Lock, refusal) => {
            frame.entered(monitor, reply);
            if let Some(thrown) = refusal {
                return Err(thrown);
            }
        }
        (Stage::Supertype, _) => frame.index += 1,
        _ => return RETURN,
    }
    match (class.hierarchy_error, class.supertype(frame.index as usize)) {
        (Some((loaded, thrown)), _) if loaded == frame.index => Err(thrown),
        (_, Some(_)) => frame.call(Activity::ResolveSuper(id, frame.index), Stage::Supertype),
        (_, None) => frame.op(
            program[class.binding].dictionary,
            Action::Publish(class.binding),
            Stage::Publish,
        ),
    }
}

/// Resolves a direct supertype, under a placeholder that tells a circular hierarchy.
pub(super) fn resolve_super(
    program: &Program,
    frame: &mut Frame,
    id: ClassId,
    index: u32,
    reply: Reply,
) -> Result<Step, Throwable> {
    let class = &program[id];
    let cell = program[class.binding]
        .placeholder
        .expect("a class that is defined has a placeholder");
    match (frame.stage, reply.map_err(Throwable::in_resolution)?) {
        (Stage::Begin, _) => frame.op(cell, Action::JoinPlaceholder(index), Stage::Placeholder),
        (Stage::Placeholder, old) => {
            frame.holds = Some(Hold {
                cell,
                kind: HoldKind::Placeholder,
            });
            if old == FREE {
                frame.skip_to(Stage::Reentry)
            } else {
                frame.then(Step::Ask(Query::Holds(cell)), Stage::Reentry)
            }
        }
        (Stage::Reentry, 1) => Err(Throwable::ClassCircularityError),
        (Stage::Reentry, _) => {
            let binding = class
                .supertype(index as usize)
                .expect("a placeholder names a supertype of its class");
            let domain_check = class
                .supertype_checks
                .get(index as usize)
                .copied()
                .flatten();
            frame.call(
                Request {
                    binding,
                    domain_check,
                }
                .into(),
                Stage::Supertype,
            )
        }
        _ => RETURN,
    }
}
