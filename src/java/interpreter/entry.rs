//! A call that ordinary code makes into the library, in a fresh JVM.

use super::calls::Arguments;
use super::heap::Data;
use super::value::Value;
use super::{Behaviour, Flag, Interpreter};
use crate::java::classfile::{descriptor, flags};
use crate::java::classpath::{ClassPath, ClassRef, Declared};
use crate::java::hierarchy::Hierarchy;

/// The arguments of such a call.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Given {
    Unknown,
    /// What a reproducer passes: this number, arrays of that length, `"a"`, and of the library's classes a new object or the first constant.
    Sample(i32),
    /// Samples, but this class's literal for a `Class`, and its name for a `String`.
    Named(ClassRef),
    /// Samples, but a new object of this class wherever one fits.
    Instance(ClassRef),
}

impl Given {
    /// The number that a reproducer passes.
    pub fn number(self) -> i32 {
        match self {
            Self::Sample(number) => number,
            _ => 0,
        }
    }

    /// Whether a parameter gets the class of a [`Given::Named`] or a [`Given::Instance`].
    pub fn fills(self, path: &ClassPath, parameter: &[u8]) -> bool {
        match self {
            Self::Named(_) => matches!(parameter, b"Ljava/lang/Class;" | b"Ljava/lang/String;"),
            Self::Instance(class) => descriptor::class_of(parameter).is_some_and(|name| {
                name == b"java/lang/Object"
                    || path.find(name).is_some_and(|it| path.is_subtype(class, it))
            }),
            _ => false,
        }
    }
}

/// A use of a static member or a constructor, and perhaps then a call on the object that it gives.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub first: Declared<'a>,
    pub then: Option<Declared<'a>>,
    pub given: Given,
    /// Nothing is seen of it after this many steps.
    pub deadline: Option<usize>,
    /// A flag that another thread has raised before it.
    pub after: Option<Flag>,
}

impl<'a> Entry<'a> {
    /// A call of a static method with any arguments.
    pub fn of(method: Declared<'a>) -> Self {
        Self {
            first: method,
            then: None,
            given: Given::Unknown,
            deadline: None,
            after: None,
        }
    }
}

impl<'a> Interpreter<'a> {
    pub fn entry(&mut self, entry: Entry<'a>) -> Behaviour {
        let Entry { first, given, .. } = entry;
        let call = |this: &mut Self, method: Declared<'a>, receiver: Option<Value>| {
            let mut arguments = Arguments::from_iter(receiver);
            for parameter in descriptor::parameters(method.descriptor()) {
                let argument = this.argument(parameter, given);
                arguments.extend(std::iter::repeat_n(argument, descriptor::slots(parameter)));
            }
            this.call_declared(method, &arguments).ok()
        };
        let run = |this: &mut Self| {
            this.now.deadline = entry.deadline;
            if let Some(flag) = entry.after {
                this.raise(flag);
            }
            let object = if first.is_field() {
                this.get_static(first)
            } else if first.is(flags::STATIC) {
                call(this, first, None)?
            } else {
                let object = this.allocate(Some(first.class), Data::None);
                call(this, first, Some(object)).map(|_| object)?
            };
            call(this, entry.then?, Some(object))
        };
        self.activate(first.class, false, run).0
    }

    fn argument(&mut self, parameter: &[u8], given: Given) -> Value {
        match (given, parameter) {
            (Given::Unknown, _) | (_, b"F" | b"D") => Value::Unknown,
            (Given::Named(class), b"Ljava/lang/Class;") => Value::Class(class),
            (Given::Named(class), b"Ljava/lang/String;") => {
                self.values.string(self.path.binary_name(class).as_bytes())
            }
            (Given::Instance(class), _) if given.fills(self.path, parameter) => {
                self.construct(class).unwrap_or(Value::Unknown)
            }
            (_, [_]) => Value::Int(given.number()),
            (
                _,
                b"Ljava/lang/String;"
                | b"Ljava/lang/Object;"
                | b"Ljava/lang/CharSequence;"
                | b"Ljava/lang/Comparable;"
                | b"Ljava/io/Serializable;",
            ) => self.values.string(b"a"),
            (_, [b'[', ..]) => self.new_array(Value::Int(given.number()), Value::Unknown),
            _ => {
                let class = descriptor::class_of(parameter).and_then(|name| self.path.find(name));
                let Some(class) = class.filter(|&class| !self.path.is_in_jdk(class)) else {
                    return Value::Unknown;
                };
                match self.path.fields(class).find(|field| field.is(flags::ENUM)) {
                    Some(constant) => self.get_static(constant),
                    None => self.construct(class).unwrap_or(Value::Unknown),
                }
            }
        }
    }
}
