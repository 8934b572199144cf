//! A *stand-in* is an object for a value that comes from outside. Its fields hold further stand-ins.
//!
//! With them a loader's helpers can be followed, and its locks told apart, though nobody has made those.

use super::{CLASS_LOADER, Supplied};
use crate::java::classfile::{descriptor, text};
use crate::java::classpath::{ClassRef, Declared};
use crate::java::hierarchy::Hierarchy;
use crate::java::interpreter::Interpreter;
use crate::java::interpreter::heap::Data;
use crate::java::interpreter::value::Value;

/// What a stand-in is for. Each role has one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    /// Every unknown object of this class.
    Class(ClassRef),
    /// What this field holds, in that object. It is for the JDK's types, of which a program has many objects.
    Field(u32, ClassRef, u16),
    /// The JVM's own loaders.
    System,
    /// The class that a request defines.
    Defined,
}

impl Interpreter<'_> {
    pub(super) fn stand_in(&mut self, role: Role, class: Option<ClassRef>) -> Value {
        if let Some(&known) = self.loaders.stand_ins.get(&role) {
            return known;
        }
        let value = self.allocate(class, Data::None);
        let object = self.heap.last_mut().expect("it has just been added");
        object.maker = 0;
        object.is_opaque = true;
        self.loaders.stand_ins.insert(role, value);
        value
    }

    pub(super) fn is_stand_in(&self, value: Value) -> bool {
        self.object(value).is_some_and(|object| object.maker == 0)
    }

    pub(super) fn system_loader(&mut self) -> Value {
        self.stand_in(Role::System, self.path.find(CLASS_LOADER))
    }

    /// A helper that holds a loader of the subject's own kind is taken to point back to the subject.
    pub(in crate::java::interpreter) fn stand_in_of_class(&mut self, class: ClassRef) -> Value {
        match self.subject() {
            Some(subject)
                if !self.path.is_in_jdk(class)
                    && self.is_instance(subject, self.path.name(class)) == Some(true) =>
            {
                subject
            }
            _ => self.stand_in(Role::Class(class), Some(class)),
        }
    }

    /// What an object of which nothing is known has in a field.
    pub(in crate::java::interpreter) fn stand_in_for_field(
        &mut self,
        object: Value,
        field: Declared,
    ) -> Value {
        let Value::Object(id) = object else {
            return Value::Unknown;
        };
        match self.class_of_type(field.descriptor()) {
            Some(class) if self.path.is_in_jdk(class) => {
                self.stand_in(Role::Field(id, field.class, field.index), Some(class))
            }
            Some(class) => self.stand_in_of_class(class),
            None => Value::Unknown,
        }
    }

    /// Remembers a field as the name of the object in it, should that be locked.
    pub(in crate::java::interpreter) fn name_by_field(&mut self, value: Value, field: Declared) {
        if let Value::Object(id) = value {
            let name = || {
                format!(
                    "{}.{}",
                    self.path.binary_name(field.class),
                    text(field.name())
                )
            };
            self.loaders.fields.entry(id).or_insert_with(name);
        }
    }

    pub(super) fn supply(&mut self, parameter: &[u8], supplied: Supplied) -> Value {
        match (parameter, self.class_of_type(parameter)) {
            (b"Z", _) => Value::of_truth(supplied.flag),
            (b"Ljava/lang/String;", _) => supplied
                .text
                .map_or(Value::NonNull, |it| self.values.string(it.as_bytes())),
            (_, Some(class)) if self.is_loader_class(class) => match supplied.loader {
                Some(loader) if self.path.is_subtype(self.class_of_loader(loader), class) => {
                    loader.value()
                }
                _ => self.stand_in(Role::Class(class), Some(class)),
            },
            (_, Some(class)) => self.stand_in_of_class(class),
            ([_], None) => Value::Unknown,
            (_, None) => Value::NonNull,
        }
    }

    /// None for what has no identity that matters: primitives, arrays, strings and classes.
    fn class_of_type(&self, descriptor: &[u8]) -> Option<ClassRef> {
        let name = descriptor::class_of(descriptor).filter(|_| descriptor.starts_with(b"L"))?;
        self.path
            .find(name)
            .filter(|_| !matches!(name, b"java/lang/String" | b"java/lang/Class"))
    }
}
