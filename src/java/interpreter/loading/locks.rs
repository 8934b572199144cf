//! The locks of a loader, and the maps in which it keeps locks and classes by name.

use super::stand_ins::Role;
use super::{Act, LoaderRef, Unread};
use crate::java::classfile::bytecode::{Instruction, op};
use crate::java::classfile::text;
use crate::java::interpreter::heap::Data;
use crate::java::interpreter::models::Call;
use crate::java::interpreter::value::Value;
use crate::java::interpreter::{Interpreter, Monitor, ProgramPoint};

/// What a lock is to a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LockRole {
    /// The monitor of a loader.
    Loader(LoaderRef),
    /// There is one for each name, or one for each package.
    Name,
    Package,
    Other,
}

fn role_of_key(key: &str, name: &str) -> LockRole {
    let key = key.replace('/', ".");
    match name.rsplit_once('.') {
        _ if key.contains(name) => LockRole::Name,
        Some((package, _)) if key.contains(package) => LockRole::Package,
        _ => LockRole::Other,
    }
}

/// All the maps that are not known count as one.
fn map_of(call: &Call) -> u32 {
    if let Value::Object(id) = call.at(0) {
        id
    } else {
        0
    }
}

impl Interpreter<'_> {
    /// What the lock is to a request for `name` that is made of `loader`.
    pub fn role_of_lock(&self, lock: Monitor, loader: Option<LoaderRef>, name: &str) -> LockRole {
        match lock {
            Monitor::Object(id) if let Some(loader) = self.as_loader(Value::Object(id)) => {
                LockRole::Loader(loader)
            }
            Monitor::Bin(owner, _)
                if self
                    .as_loader(Value::Object(owner))
                    .is_some_and(|it| Some(it) != loader) =>
            {
                LockRole::Other
            }
            Monitor::Bin(_, key) => {
                role_of_key(&text(self.values.text(key).unwrap_or_default()), name)
            }
            _ => LockRole::Other,
        }
    }

    /// A name for a lock that a loader or its helpers have made, or that was given to them.
    pub(in crate::java::interpreter) fn name_in_loader(&self, object: u32) -> Option<String> {
        let class = || {
            self.heap[object as usize]
                .class
                .map_or("java.lang.Object".to_owned(), |it| {
                    self.path.binary_name(it)
                })
        };
        let is_static = self.makers[self.heap[object as usize].maker as usize].is_initializer;
        let field = self.loaders.fields.get(&object).cloned();
        field
            .or_else(|| self.is_stand_in(Value::Object(object)).then(class))
            .filter(|_| !is_static)
    }

    /// Any object that outlives a request is a lock that others can take.
    pub(in crate::java::interpreter) fn monitor_in_loader(&self, value: Value) -> Option<Monitor> {
        let of_atom = |atom| match (atom, self.data(atom)) {
            (Value::Class(class), _) => Some(Monitor::Class(class)),
            (Value::Str(_), _) if self.is_private_string(atom) => None,
            (Value::Str(_), _) => Some(Monitor::Bin(0, atom)),
            (_, Some(&Data::Part { of, monitor })) => self.outlives_request(of).then_some(monitor),
            (Value::Object(id), _) => self
                .loaders
                .keyed
                .get(&id)
                .copied()
                .or(self.outlives_request(id).then_some(Monitor::Object(id))),
            _ => None,
        };
        // What a map gives may be what another thread has put there, which is a lock of the same kind.
        self.values
            .atoms(value)
            .into_iter()
            .filter_map(of_atom)
            .max_by_key(|it| matches!(it, Monitor::Bin(..)))
    }

    /// Each caller has a string of its own for the name, until it is interned or kept in a map.
    fn is_private_string(&self, value: Value) -> bool {
        self.has_requested_name(value)
            && self
                .now
                .following
                .as_ref()
                .is_some_and(|it| !it.is_name_shared)
    }

    fn outlives_request(&self, object: u32) -> bool {
        self.requested().is_none()
            || self.heap[object as usize].maker != self.now.id
            || self.loaders.fields.contains_key(&object)
    }

    /// The code takes the lock of that value, which is `monitor` if that is known.
    pub(in crate::java::interpreter) fn lock_in_loader(
        &mut self,
        value: Value,
        monitor: Option<Monitor>,
    ) {
        let is_in_loader = self
            .now
            .frames
            .last()
            .is_some_and(|frame| self.is_loader_class(frame.0.method.class));
        match monitor {
            Some(monitor) => self.act(Act::Lock(monitor)),
            None if is_in_loader && matches!(value, Value::Unknown | Value::NonNull) => {
                self.note_unread(Unread::Lock)
            }
            None => {}
        }
    }

    /// Looks at a call of the JDK that has been modelled, and has given `result`.
    pub(in crate::java::interpreter) fn watch_call(&mut self, call: &Call, result: Value) {
        let Some(name) = self.requested() else { return };
        let key = call.at(1);
        let role = self
            .values
            .text(key)
            .map_or(LockRole::Other, |key| role_of_key(&text(key), name));
        let is_collection = call.class.starts_with(b"java/util/") && !call.is_static();
        if !is_collection || role == LockRole::Other {
            return;
        }
        let map = map_of(call);
        let stored = match call.name {
            b"put" | b"putIfAbsent" => call.at(2),
            b"computeIfAbsent" => result,
            _ => Value::Unset,
        };
        let defined = self.stand_in(Role::Defined, None);
        let stored = self.values.atoms(stored);
        match (role, call.name) {
            // Bytes that are taken out can be defined only once.
            (LockRole::Name, b"remove") if call.result() != b"Z" => self.act(Act::FindLoaded),
            (LockRole::Name, b"get" | b"containsKey" | b"getOrDefault") => {
                self.act(Act::ReadCache(map))
            }
            (LockRole::Name, _) if stored.contains(&defined) => self.act(Act::WriteCache(map)),
            (LockRole::Package, b"add" | b"put" | b"putIfAbsent") => self.act(Act::ClaimPackage),
            _ => {}
        }
        // Two threads that each look and then put, with no lock around that, keep an object each.
        if call.name == b"put" && self.stacks.monitors(self.now.held).is_empty() {
            return;
        }
        for atom in stored {
            if self.has_requested_name(atom) {
                self.following().is_name_shared = true;
            }
            if let Value::Object(id) = atom
                && atom != defined
                && self.as_loader(atom).is_none()
            {
                self.loaders.keyed.insert(id, Monitor::Bin(map, key));
            }
        }
    }

    /// Notes what must be known before a call of the JDK runs. It gives a result only where the request decides that.
    pub(super) fn foresee_call(&mut self, call: &Call) -> Option<Value> {
        let name = self.requested()?;
        let role = self
            .values
            .text(call.at(1))
            .map(|key| role_of_key(&text(key), name));
        let is_concurrency =
            call.class == b"java/lang/Object" || call.class.starts_with(b"java/util/concurrent/");
        match (call.name, role) {
            // The name is not loaded, so no cache has it.
            (b"get", Some(LockRole::Name)) if self.is_cast_to_class() => {
                self.act(Act::ReadCache(map_of(call)));
                return Some(Value::Null);
            }
            (b"intern", _) => self.following().is_name_shared = true,
            (b"computeIfAbsent", Some(LockRole::Name)) => self.act(Act::ReadCache(map_of(call))),
            (b"computeIfAbsent", Some(LockRole::Package)) => self.act(Act::ClaimPackage),
            (
                b"wait" | b"notify" | b"notifyAll" | b"await" | b"signal" | b"signalAll"
                | b"countDown" | b"tryLock" | b"tryAcquire",
                _,
            ) if is_concurrency => self.note_unread(Unread::Synchronizer),
            _ => {}
        }
        None
    }

    /// Whether the code takes the result of the current call for a class.
    fn is_cast_to_class(&self) -> bool {
        let cast = self
            .now
            .frames
            .last()
            .and_then(|&(ProgramPoint { method, pc }, _)| {
                let bytes = method.file.code(method.member)?.bytes;
                let next = Instruction::decode(bytes, Instruction::decode(bytes, pc)?.next)?;
                method
                    .file
                    .class_name(next.index())
                    .filter(|_| next.opcode == op::CHECKCAST)
            });
        cast == Some(b"java/lang/Class")
    }
}
