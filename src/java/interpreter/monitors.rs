//! Which objects other threads can lock too, and what they are called.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::heap::Data;
use super::value::Value;
use super::{Interpreter, Monitor, What};
use crate::java::classfile::{flags, text};
use crate::java::classpath::ClassRef;

/// How many objects are looked at for a path of fields to a lock.
const MAX_SEARCHED: usize = 2_000;

/// The names that have been given to objects. No two have the same.
#[derive(Default)]
pub struct Names {
    of_object: FxHashMap<u32, String>,
    uses: FxHashMap<String, usize>,
}

impl Interpreter<'_> {
    /// The monitor of an object, if other threads can have that object too.
    fn monitor(&self, value: Value) -> Option<Monitor> {
        match value {
            _ if self.now.following.is_some() => self.monitor_in_loader(value),
            Value::Class(class) => Some(Monitor::Class(class)),
            Value::Object(id) if let Some(&lazy) = self.now.published.get(&id) => Some(lazy),
            Value::Object(_) if let Some(&Data::Part { of, monitor }) = self.data(value) => {
                self.is_shared(of).then_some(monitor)
            }
            Value::Object(id) => self.is_shared(id).then_some(Monitor::Object(id)),
            _ => None,
        }
    }

    /// Whether the initializer of another class has made the object.
    pub(super) fn is_made_by_initializer(&self, object: u32) -> bool {
        let maker = self.heap[object as usize].maker;
        maker != self.now.id && self.makers[maker as usize].is_initializer
    }

    fn is_shared(&self, object: u32) -> bool {
        let is_known_to_worker =
            self.heap[object as usize].maker == self.now.id && object < self.now.first_private;
        is_known_to_worker || self.is_made_by_initializer(object)
    }

    /// A lock that is a part of another object.
    pub(super) fn part_of(&mut self, whole: Value, monitor: impl FnOnce(u32) -> Monitor) -> Value {
        match whole {
            Value::Object(of) => self.allocate(
                None,
                Data::Part {
                    of,
                    monitor: monitor(of),
                },
            ),
            _ => Value::NonNull,
        }
    }

    pub(super) fn lock(&mut self, value: Value) {
        let monitor = self.monitor(value);
        if self.now.following.is_some() {
            self.lock_in_loader(value, monitor);
        }
        if let Some(monitor) = monitor {
            self.record(What::Lock(monitor));
            self.now.held = self.stacks.lock(self.now.held, monitor);
        }
    }

    pub(super) fn unlock(&mut self, value: Value) {
        if let Some(monitor) = self.monitor(value) {
            self.now.held = self.stacks.unlock(self.now.held, monitor);
        }
    }

    /// Takes a lock that can outlast the method.
    pub(super) fn acquire(&mut self, value: Value) {
        self.now.explicit_locks += 1;
        self.lock(value);
    }

    pub(super) fn release(&mut self, value: Value) {
        self.now.explicit_locks += 1;
        self.unlock(value);
    }

    pub(super) fn release_innermost(&mut self) {
        if let Some((outer, _)) = self.stacks.innermost(self.now.held) {
            self.now.held = outer;
        }
    }

    /// The class that a monitor belongs to.
    pub fn owner(&self, monitor: Monitor) -> ClassRef {
        match monitor {
            Monitor::Class(class) | Monitor::Lazy(class, _) => class,
            Monitor::Object(id)
            | Monitor::Read(id)
            | Monitor::Write(id)
            | Monitor::Bin(id, _)
            | Monitor::Permit(id, _) => self.makers[self.heap[id as usize].maker as usize].class,
        }
    }

    /// A monitor's name: `a.B.class`, or the fields that lead to it, as in `a.B.INSTANCE.lock`.
    pub fn describe(&self, monitor: Monitor) -> String {
        let owner = self.path.binary_name(self.owner(monitor));
        match monitor {
            Monitor::Class(_) => format!("{owner}.class"),
            Monitor::Lazy(class, field) => format!("{owner}.{}", self.field_name(class, field)),
            Monitor::Bin(map, key) => {
                let key = match key {
                    Value::Int(number) => number.to_string(),
                    Value::Class(class) => self.path.binary_name(class),
                    Value::Object(id) => self.describe(Monitor::Object(id)),
                    _ => text(self.values.text(key).unwrap_or_default()),
                };
                format!("{}[{key}]", self.describe(Monitor::Object(map)))
            }
            Monitor::Object(id)
            | Monitor::Read(id)
            | Monitor::Write(id)
            | Monitor::Permit(id, _) => {
                let Names { of_object, uses } = &mut *self.monitor_names.borrow_mut();
                let fresh = || {
                    let name = self
                        .name_in_loader(id)
                        .unwrap_or_else(|| format!("{owner}.{}", self.object_name(id)));
                    let uses = uses.entry(name.clone()).or_default();
                    *uses += 1;
                    if *uses == 1 {
                        name
                    } else {
                        format!("{name}#{uses}")
                    }
                };
                of_object.entry(id).or_insert_with(fresh).clone()
            }
        }
    }

    /// Lets the names of monitors be given anew, so that none needs a number only because an earlier scenario had its like.
    pub fn forget_monitor_names(&mut self) {
        self.monitor_names.take();
    }

    fn field_name(&self, class: ClassRef, index: u16) -> String {
        self.path
            .fields(class)
            .nth(index.into())
            .map(|field| text(field.name()))
            .unwrap_or_default()
    }

    /// The shortest path to an object from a static of its maker, or else a field that holds it, or else its class.
    fn object_name(&self, wanted: u32) -> String {
        let object = &self.heap[wanted as usize];
        let maker = self.makers[object.maker as usize];
        let statics = self
            .path
            .fields(maker.class)
            .filter(|field| field.is(flags::STATIC));
        let mut queue: VecDeque<_> = statics
            .filter_map(|field| Some((self.stored(field)?, text(field.name()))))
            .collect();
        let mut seen = FxHashSet::default();
        while let Some((value, path)) = queue.pop_front() {
            for atom in self.values.atoms(value) {
                let Value::Object(id) = atom else { continue };
                if id == wanted {
                    return path;
                } else if seen.len() >= MAX_SEARCHED || !seen.insert(id) {
                    continue;
                }
                let holder = &self.heap[id as usize];
                for &((class, index), value) in &holder.fields {
                    queue.push_back((value, format!("{path}.{}", self.field_name(class, index))));
                }
                if let Data::Elements(elements) = &holder.data {
                    queue.extend(
                        elements
                            .iter()
                            .enumerate()
                            .map(|(index, &it)| (it, format!("{path}[{index}]"))),
                    );
                }
            }
        }
        let mut fields = self.heap[maker.first_object as usize..]
            .iter()
            .take(MAX_SEARCHED)
            .flat_map(|it| &it.fields);
        match fields.find(|(_, value)| *value == Value::Object(wanted)) {
            Some(&((class, index), _)) => self.field_name(class, index),
            None => {
                let class = object
                    .class
                    .map_or("Object".to_owned(), |class| self.path.binary_name(class));
                format!("<{}>", class.rsplit('.').next().unwrap_or_default())
            }
        }
    }
}
