//! Resolution, delegation and definition (JVMS 5.3 and 5.4.3), with HotSpot's locks.
//!
//! Each function takes the reply to what its frame asked for last, and says what comes next.
//! A throwable that it returns unwinds the frame, which releases the frame's lock.

use super::op::word::{DONE, FAILED, FREE, PLACEHOLDER_BITS};
use super::op::{Action, Op, Reply};
use super::thread::{Activity, Frame, Next, Stage, Thread};
use crate::java::Throwable;
use crate::model::program::{BindingId, CellId, ClassId, Program};

/// Resolves a class entry of a constant pool. A `LinkageError` sticks to the entry (JVMS 5.4.3).
pub(super) fn entry(
    thread: &mut Thread,
    binding: BindingId,
    cell: Option<CellId>,
    input: Reply,
) -> Result<Next, Throwable> {
    let resolve = Next::Call(Activity::Resolve(binding), Stage::Delegate);
    Ok(match (thread.top().stage, cell) {
        (Stage::Begin, Some(cell)) => Next::op(cell, Action::Read, Stage::Lookup),
        (Stage::Begin, None) => match thread
            .failed_entries
            .iter()
            .find(|(failed, _)| *failed == binding)
        {
            Some(&(_, thrown)) => return Err(thrown),
            None => resolve,
        },
        (Stage::Delegate, _) => match (input.map_err(Throwable::in_resolution), cell) {
            (Err(thrown), _) if !thrown.is_linkage_error() => return Err(thrown),
            (Ok(_), Some(cell)) => Next::op(cell, Action::StoreEntry(DONE), Stage::Publish),
            (Err(thrown), Some(cell)) => Next::op(
                cell,
                Action::StoreEntry(FAILED + thrown as u32),
                Stage::Publish,
            ),
            (Ok(_), None) => Next::DONE,
            (Err(thrown), None) => {
                thread.failed_entries.push((binding, thrown));
                return Err(thrown);
            }
        },
        _ => match input? {
            FREE => resolve,
            DONE => Next::DONE,
            failed => return Err(Throwable::from_index(failed - FAILED)),
        },
    })
}

/// What the VM does when it needs a name from a loader: `SystemDictionary::resolve_instance_class_or_null`.
///
/// HotSpot also throws `ClassCircularityError` when a thread re-enters this for a serial loader.
/// That needs no rule here: going on takes only locks that the thread holds, and ends with the
/// same error in [`resolve_super`].
pub(super) fn resolve(
    program: &Program,
    frame: &mut Frame,
    id: BindingId,
    input: Reply,
) -> Result<Next, Throwable> {
    let binding = &program[id];
    let load_class = Next::Call(Activity::LoadClass(id), Stage::Delegate);
    Ok(match (frame.stage, input?) {
        (Stage::Begin, _) => Next::op(binding.dictionary, Action::Read, Stage::Lookup),
        (Stage::Lookup | Stage::Recheck | Stage::LastCheck, DONE) => Next::DONE,
        (Stage::Lookup, _) => Next::lock(program.vm_lock(binding.loader)),
        (Stage::Lock, _) => Next::op(binding.dictionary, Action::Read, Stage::Recheck),
        (Stage::Recheck, _) if binding.own.is_none() => load_class,
        (Stage::Recheck, _) => Next::op(binding.placeholder, Action::Read, Stage::Placeholder),
        // Somebody is loading a supertype of this name. Loading it too exposes a circular hierarchy.
        (Stage::Placeholder, placeholder) => match binding.own.filter(|_| placeholder != FREE) {
            Some(class) => Next::Call(
                Activity::ResolveSuper(class, placeholder % (1 << PLACEHOLDER_BITS)),
                Stage::Supertype,
            ),
            None => Next::Skip(Stage::Supertype),
        },
        (Stage::Supertype, _) => Next::op(binding.dictionary, Action::Read, Stage::LastCheck),
        (Stage::LastCheck, _) => load_class,
        (Stage::Delegate, _) if binding.yields != binding.own => {
            Next::op(binding.dictionary, Action::Record(id), Stage::Publish)
        }
        _ => Next::DONE,
    })
}

/// `ClassLoader.loadClass`: plain Java, which records no initiating loader.
pub(super) fn load_class(
    program: &Program,
    frame: &mut Frame,
    id: BindingId,
    input: Reply,
) -> Result<Next, Throwable> {
    let binding = &program[id];
    let find_class = binding
        .own
        .map(|class| Next::Call(Activity::Define(class), Stage::Publish));
    let find_class = find_class.ok_or(Throwable::ClassNotFoundException);
    Ok(match (frame.stage, input) {
        (Stage::Begin, _) => Next::lock(binding.lock),
        (Stage::Lock, _) if program[binding.loader].find_loaded => {
            Next::op(binding.dictionary, Action::Read, Stage::Lookup)
        }
        (Stage::Lookup, Ok(DONE)) => Next::DONE,
        (Stage::Lock | Stage::Lookup, _) => match binding.ask {
            Some(delegate) => Next::Call(Activity::LoadClass(delegate), Stage::Delegate),
            None => find_class?,
        },
        (Stage::Delegate, Err(Throwable::ClassNotFoundException)) => find_class?,
        _ => input.map(|_| Next::DONE)?,
    })
}

/// `ClassLoader.defineClass` (JVMS 5.3.5). The class stays invisible until it is published.
pub(super) fn define(
    program: &Program,
    frame: &mut Frame,
    id: ClassId,
    input: Reply,
) -> Result<Next, Throwable> {
    let class = &program[id];
    input?;
    match (frame.stage, class.parse_error) {
        // Java code refuses a prohibited name, before the VM takes its lock.
        (Stage::Begin, Some(thrown @ Throwable::SecurityException))
        | (Stage::Lock, Some(thrown)) => {
            return Err(thrown);
        }
        (Stage::Begin, _) => return Ok(Next::lock(program.vm_lock(class.loader))),
        (Stage::Supertype, _) => frame.index += 1,
        (Stage::Publish, _) => return Ok(Next::DONE),
        _ => {}
    }
    match (class.hierarchy_error, class.supertype(frame.index as usize)) {
        (Some((loaded, thrown)), _) if loaded == frame.index => Err(thrown),
        (_, Some(_)) => Ok(Next::Call(
            Activity::ResolveSuper(id, frame.index),
            Stage::Supertype,
        )),
        (_, None) => Ok(Next::op(
            program[class.binding].dictionary,
            Action::Publish(class.binding),
            Stage::Publish,
        )),
    }
}

/// Resolves a direct supertype, under a placeholder that tells a circular hierarchy.
pub(super) fn resolve_super(
    program: &Program,
    thread: &Thread,
    id: ClassId,
    index: u32,
    input: Reply,
) -> Next {
    let class = &program[id];
    let cell = program[class.binding].placeholder;
    let leave = |result| {
        Next::Leave(
            Op {
                cell,
                action: Action::LeavePlaceholder,
            },
            result,
        )
    };
    let is_circular = || {
        let mut callers = thread.stack.iter().rev().skip(1);
        callers
            .any(|frame| matches!(frame.activity, Activity::ResolveSuper(other, _) if other == id))
    };
    match thread.top().stage {
        Stage::Begin => Next::op(cell, Action::JoinPlaceholder(index), Stage::Placeholder),
        Stage::Placeholder if input != Ok(FREE) && is_circular() => {
            leave(Err(Throwable::ClassCircularityError))
        }
        Stage::Placeholder => {
            let supertype = class
                .supertype(index as usize)
                .expect("a placeholder names a supertype of its class");
            Next::Call(Activity::Resolve(supertype), Stage::Supertype)
        }
        _ => leave(input.map(drop).map_err(Throwable::in_resolution)),
    }
}
