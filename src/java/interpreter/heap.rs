//! The abstract heap.
//!
//! Each initializer is judged as if it ran first in a fresh JVM. So what it changes in objects that
//! it did not make goes into copies of its own, which end with it.

use smallvec::SmallVec;

use super::models::Deferred;
use super::value::Value;
use super::{Interpreter, Location, Lockset};
use crate::java::classpath::{ClassRef, Declared};

/// A longer array keeps one value for all its elements.
const LONGEST_ARRAY: i32 = 256;

#[derive(Clone)]
pub struct Object<'a> {
    pub class: Option<ClassRef>,
    /// The activation that made it.
    pub maker: u32,
    /// Code that was not followed may have set its fields.
    pub is_opaque: bool,
    pub fields: Vec<((ClassRef, u16), Value)>,
    pub data: Data<'a>,
}

/// The state that an array, a lambda or a model keeps.
#[derive(Clone, Default)]
pub enum Data<'a> {
    #[default]
    None,
    /// Also the statics of a class.
    Elements(Vec<Value>),
    Summarized {
        length: Value,
        element: Value,
    },
    Lambda(Box<Lambda<'a>>),
    /// The content of a string builder, an atomic or a reference.
    Cell(Value),
    /// A lock that belongs to the object `of`.
    Part {
        of: u32,
        monitor: super::Monitor,
    },
    /// The keys and values of a collection, a stream or an iterator.
    Entries {
        entries: Vec<(Value, Value)>,
        is_parallel: bool,
    },
    /// A stream, an iterator or a service loader whose elements have yet to be asked for.
    Deferred(Box<Deferred>),
    /// The elements of an annotation, by name.
    Annotation(Vec<(&'a [u8], Value)>),
    /// The invocation handler of a proxy.
    Proxy(Value),
    /// A reflected field, or the methods that a reflected one may be.
    Reflected(Vec<Declared<'a>>),
    /// A thread, a future, a latch or an executor: its code, result or bound, and the workers that it stands for.
    Task {
        value: Value,
        workers: SmallVec<[u32; 2]>,
    },
}

impl Data<'_> {
    pub fn task(value: Value) -> Self {
        Self::Task {
            value,
            workers: SmallVec::new(),
        }
    }
}

#[derive(Clone)]
pub struct Lambda<'a> {
    pub handle_kind: u8,
    pub caller: ClassRef,
    pub target: u16,
    pub name: &'a [u8],
    pub captured: Vec<Value>,
}

impl<'a> Interpreter<'a> {
    pub(super) fn allocate(&mut self, class: Option<ClassRef>, data: Data<'a>) -> Value {
        self.heap.push(Object {
            class,
            maker: self.now.id,
            is_opaque: false,
            fields: Vec::new(),
            data,
        });
        Value::Object(self.heap.len() as u32 - 1)
    }

    pub(super) fn object(&self, value: Value) -> Option<&Object<'a>> {
        let Value::Object(id) = value else {
            return None;
        };
        let object = &self.heap[id as usize];
        if object.maker == self.now.id {
            Some(object)
        } else {
            self.now.copies.get(&id).or(Some(object))
        }
    }

    pub(super) fn object_mut(&mut self, value: Value) -> Option<&mut Object<'a>> {
        let Value::Object(id) = value else {
            return None;
        };
        let object = &mut self.heap[id as usize];
        Some(if object.maker == self.now.id {
            object
        } else {
            self.now.copies.entry(id).or_insert_with(|| object.clone())
        })
    }

    pub(super) fn data(&self, value: Value) -> Option<&Data<'a>> {
        self.object(value).map(|object| &object.data)
    }

    pub(super) fn set_data(&mut self, value: Value, data: Data<'a>) {
        if let Some(object) = self.object_mut(value) {
            object.data = data;
        }
    }

    /// Whether a write replaces what was there: it is to one object, and no path on which that exists goes round it.
    pub(super) fn is_certain_of(&self, target: Value) -> bool {
        matches!(target, Value::Object(id) if id >= self.now.first_strong_update)
    }

    /// The value after a write that may not happen.
    pub(super) fn written(&mut self, target: Value, old: Value, new: Value) -> Value {
        if self.is_certain_of(target) {
            new
        } else {
            self.values.join(old, new)
        }
    }

    /// Joins what `each` gives for the members of a value.
    pub(super) fn map(
        &mut self,
        value: Value,
        mut each: impl FnMut(&mut Self, Value) -> Value,
    ) -> Value {
        if !matches!(value, Value::Set(_)) {
            return each(self, value.or_unknown());
        }
        let results: SmallVec<[Value; 8]> = self
            .values
            .atoms(value)
            .into_iter()
            .map(|atom| each(self, atom))
            .collect();
        self.now.steps += results.len();
        self.values.union(results).or_unknown()
    }

    pub(super) fn get_field(&mut self, object: Value, field: Declared) -> Value {
        if let Value::Object(id) = object {
            self.note_read(Location::Field(id, field.class, field.index));
        }
        let read = self.map(object, |this, atom| match this.object(atom) {
            Some(object) => match object
                .fields
                .iter()
                .find(|(key, _)| *key == (field.class, field.index))
            {
                Some(&(_, value)) => value,
                None if object.is_opaque && this.now.following.is_some() => {
                    this.stand_in_for_field(atom, field)
                }
                None if object.is_opaque => Value::Unknown,
                None => Value::default_of(field.descriptor()),
            },
            None if atom == Value::Null => Value::Unset,
            None => Value::Unknown,
        });
        if self.now.following.is_some() {
            self.name_by_field(read, field);
            self.look_at(object);
        }
        read.or_unknown()
    }

    pub(super) fn put_field(&mut self, target: Value, field: Declared, value: Value) {
        let key = (field.class, field.index);
        for atom in self.values.atoms(target) {
            if let Value::Object(id) = atom {
                let location = Location::Field(id, field.class, field.index);
                self.note_write(location);
                if self.now.held != Lockset::default() && field.descriptor() == b"Z" {
                    let old = self.get_field(atom, field);
                    self.note_flag(location, old, value);
                }
            }
            let old = if self.is_certain_of(target) {
                Value::Unset
            } else {
                self.get_field(atom, field)
            };
            let value = self.values.join(old, value);
            let Some(object) = self.object_mut(atom) else {
                continue;
            };
            match object.fields.iter_mut().find(|(other, _)| *other == key) {
                Some(slot) => slot.1 = value,
                None => object.fields.push((key, value)),
            }
        }
    }

    pub(super) fn new_array(&mut self, length: Value, element: Value) -> Value {
        let data = match length {
            Value::Int(length @ 0..=LONGEST_ARRAY) if element != Value::Unknown => {
                Data::Elements(vec![element; length as usize])
            }
            _ => Data::Summarized { length, element },
        };
        self.allocate(None, data)
    }

    pub(super) fn array_length(&mut self, array: Value) -> Value {
        self.map(array, |this, atom| match this.data(atom) {
            Some(Data::Elements(elements)) => Value::Int(elements.len() as i32),
            Some(&Data::Summarized { length, .. }) => length,
            _ => Value::Unknown,
        })
    }

    /// Unset if the array is empty.
    pub(super) fn get_element(&mut self, array: Value, index: Value) -> Value {
        self.map(array, |this, atom| match (this.data(atom), index) {
            (Some(Data::Elements(elements)), Value::Int(index)) => elements
                .get(index as usize)
                .copied()
                .unwrap_or(Value::Unknown),
            (Some(Data::Elements(elements)), _) => {
                let mut elements = elements.clone();
                this.now.steps += elements.len() / 4;
                elements.dedup();
                this.values.union(elements)
            }
            (Some(&Data::Summarized { element, .. }), _) => element,
            _ => Value::Unknown,
        })
    }

    pub(super) fn put_element(&mut self, array: Value, index: Value, value: Value) {
        for atom in self.values.atoms(array) {
            let is_exact = match (self.data(atom), index) {
                (Some(Data::Elements(elements)), Value::Int(index)) => {
                    (index as usize) < elements.len()
                }
                _ => false,
            };
            let old = self.get_element(atom, if is_exact { index } else { Value::Unknown });
            let element = if is_exact {
                self.written(array, old, value)
            } else {
                self.values.join(old, value)
            };
            let length = self.array_length(atom);
            match (self.object_mut(atom).map(|object| &mut object.data), index) {
                (Some(Data::Elements(elements)), Value::Int(index)) if is_exact => {
                    elements[index as usize] = element
                }
                (Some(data @ (Data::Elements(_) | Data::Summarized { .. })), _) => {
                    *data = Data::Summarized { length, element }
                }
                _ => {}
            }
        }
    }
}
