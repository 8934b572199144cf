//! Atomics, references and thread-locals: objects that hold one value.

use super::Call;
use crate::java::classfile::INIT;
use crate::java::interpreter::heap::Data;
use crate::java::interpreter::value::Value;
use crate::java::interpreter::{Interpreter, Location, Returned, loops};

const CELLS: [&str; 8] = [
    "AtomicLong",
    "AtomicReference",
    "AtomicBoolean",
    "AtomicInteger",
    "ThreadLocal",
    "ref/Reference",
    "WeakReference",
    "SoftReference",
];

impl Interpreter<'_> {
    /// `class` is the call's, less `java/`.
    pub(super) fn cells(&mut self, call: &Call, class: &[u8]) -> Option<Returned> {
        let is_of_package =
            class.starts_with(b"util/concurrent/atomic/") || class.starts_with(b"lang/");
        (is_of_package && CELLS.iter().any(|cell| class.ends_with(cell.as_bytes())))
            .then(|| self.cell(call))
    }

    fn cell(&mut self, call: &Call) -> Returned {
        let cell = call.at(0);
        let old = if let Some(&Data::Cell(content)) = self.data(cell) {
            content
        } else {
            Value::Unknown
        };
        let (new, result) = match call.name {
            b"withInitial" => {
                return Ok(self.allocate(None, Data::task(cell)));
            }
            b"get"
                if call.class.ends_with(b"ThreadLocal")
                    && !matches!(self.data(cell), Some(Data::Cell(_))) =>
            {
                return self.initial_value(cell);
            }
            b"get" | b"getAcquire" | b"intValue" => {
                if let Some(location) = Location::of(cell) {
                    self.note_read(location);
                }
                return Ok(old);
            }
            INIT if call.class.ends_with(b"ThreadLocal") => return Ok(Value::Unknown),
            INIT => {
                let default = if call.class.ends_with(b"Reference") {
                    Value::Null
                } else {
                    Value::Int(0)
                };
                self.set_data(
                    cell,
                    Data::Cell(call.arguments.get(1).copied().unwrap_or(default)),
                );
                return Ok(Value::Unknown);
            }
            b"compareAndSet"
                if self.values.is_same(old, call.at(1)) != Some(false) && self.is_spinning() =>
            {
                self.acquire(cell);
                return Ok(Value::Int(1));
            }
            b"set" | b"lazySet" | b"getAndSet" => {
                self.release(cell);
                (call.at(1), old)
            }
            b"getAndIncrement" | b"incrementAndGet" if let Value::Int(count) = old => {
                let new = Value::Int(count.wrapping_add(1));
                (
                    new,
                    if call.name == b"getAndIncrement" {
                        old
                    } else {
                        new
                    },
                )
            }
            b"compareAndSet" => match self.values.is_same(old, call.at(1)) {
                Some(false) => return Ok(Value::Int(0)),
                Some(true) => (call.at(2), Value::Int(1)),
                None => (self.values.join(old, call.at(2)), Value::Unknown),
            },
            _ => (Value::Unknown, Value::Unknown),
        };
        if let Some(location) = Location::of(cell)
            && call.class.starts_with(b"java/util/concurrent/")
        {
            self.note_write(location);
            if call.result() != b"V" {
                self.note_flag(location, old, new);
            }
        }
        let content = self.written(cell, old, new);
        self.set_data(cell, Data::Cell(content));
        Ok(result)
    }

    fn is_spinning(&self) -> bool {
        self.now
            .frames
            .last()
            .is_some_and(|(place, _)| loops::spins_at(place.method, place.pc))
    }

    fn initial_value(&mut self, local: Value) -> Returned {
        let value = match self
            .object(local)
            .map(|object| (object.class, &object.data))
        {
            Some((
                _,
                &Data::Task {
                    value: supplier, ..
                },
            )) => self.apply(supplier, &[])?,
            Some((Some(_), _)) => self
                .call_override(local, b"initialValue", b"()Ljava/lang/Object;")
                .unwrap_or(Ok(Value::Null))?,
            _ => Value::Unknown,
        };
        self.set_data(local, Data::Cell(value));
        Ok(value)
    }
}
