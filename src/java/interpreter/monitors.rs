//! Which objects every thread can lock, and what they are called.

use super::heap::Data;
use super::value::Value;
use super::{Interpreter, Monitor, What};
use crate::java::classfile::text;
use crate::java::classpath::ClassRef;

impl Interpreter<'_> {
    /// The monitor of an object, if other threads can have that object too.
    fn monitor(&self, value: Value) -> Option<Monitor> {
        match value {
            Value::Class(class) => Some(Monitor::Class(class)),
            Value::Object(id) if let Some(&lazy) = self.now.published.get(&id) => Some(lazy),
            Value::Object(_) if let Some(&Data::Part { of, monitor }) = self.data(value) => {
                self.is_shared(of).then_some(monitor)
            }
            Value::Object(id) => self.is_shared(id).then_some(Monitor::Object(id)),
            _ => None,
        }
    }

    fn is_shared(&self, object: u32) -> bool {
        let maker = self.heap[object as usize].maker;
        maker != self.now.id && self.makers[maker as usize].is_some()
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
        if let Some(monitor) = self.monitor(value) {
            self.record(What::Lock(monitor));
            self.now.held = self.stacks.lock(self.now.held, monitor);
        }
    }

    pub(super) fn unlock(&mut self, value: Value) {
        if let Some((outer, _)) = self
            .stacks
            .innermost(self.now.held)
            .filter(|&(_, monitor)| self.monitor(value) == Some(monitor))
        {
            self.now.held = outer;
        }
    }

    /// The class that a monitor belongs to, and its name: `a.B.class`, or the static field that holds it.
    pub fn describe(&self, monitor: Monitor) -> (ClassRef, String) {
        let (class, name) = match monitor {
            Monitor::Class(class) => (class, "class".to_owned()),
            Monitor::Lazy(class, field) => (
                class,
                self.path
                    .fields(class)
                    .nth(field.into())
                    .map(|it| text(it.name()))
                    .unwrap_or_default(),
            ),
            Monitor::Bin(map, key) => {
                let (class, name) = self.describe(Monitor::Object(map));
                return (
                    class,
                    format!(
                        "{name}[{}]",
                        text(self.values.text(Value::Str(key)).unwrap_or_default())
                    ),
                );
            }
            Monitor::Object(id) | Monitor::Read(id) | Monitor::Write(id) => {
                let maker = self.heap[id as usize].maker;
                let class = self.makers[maker as usize]
                    .expect("a shared object was made by an initializer");
                let field = self
                    .path
                    .fields(class)
                    .find(|field| self.stored(*field) == Some(Value::Object(id)));
                let earlier = self.heap[..id as usize]
                    .iter()
                    .rev()
                    .take_while(|other| other.maker >= maker);
                let numbered = || {
                    format!(
                        "object{}",
                        earlier.filter(|other| other.maker == maker).count()
                    )
                };
                (
                    class,
                    field.map_or_else(numbered, |field| text(field.name())),
                )
            }
        };
        (class, format!("{}.{name}", self.path.binary_name(class)))
    }
}
