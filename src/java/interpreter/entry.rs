//! A call that ordinary code makes into the library, in a fresh JVM.

use super::calls::Arguments;
use super::heap::Data;
use super::value::Value;
use super::{Behaviour, Interpreter};
use crate::java::classfile::{descriptor, flags};
use crate::java::classpath::Declared;

/// The arguments of such a call.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Given {
    Unknown,
    /// What a reproducer passes: this number, arrays of that length, `"a"`, and of the library's classes a new object or the first constant.
    Sample(i32),
}

impl<'a> Interpreter<'a> {
    /// What a use of a static member or a constructor does. With `then`, that method is called on the object that it gives.
    /// Nothing is seen of it after `deadline` steps.
    pub fn entry(
        &mut self,
        member: Declared<'a>,
        then: Option<Declared<'a>>,
        given: Given,
        deadline: Option<usize>,
    ) -> Behaviour {
        let call = |this: &mut Self, method: Declared<'a>, receiver: Option<Value>| {
            let mut arguments = Arguments::from_iter(receiver);
            for parameter in descriptor::parameters(method.descriptor()) {
                arguments.extend(std::iter::repeat_n(
                    this.argument(parameter, given),
                    descriptor::slots(parameter),
                ));
            }
            this.call_declared(method, &arguments).ok()
        };
        let run = |this: &mut Self| {
            this.now.deadline = deadline;
            let object = if member.is_field() {
                this.get_static(member)
            } else if member.is(flags::STATIC) {
                call(this, member, None)?
            } else {
                let object = this.allocate(Some(member.class), Data::None);
                call(this, member, Some(object)).map(|_| object)?
            };
            call(this, then?, Some(object))
        };
        self.activate(None, run).0
    }

    fn argument(&mut self, parameter: &[u8], given: Given) -> Value {
        let Given::Sample(number) = given else {
            return Value::Unknown;
        };
        match parameter {
            b"F" | b"D" => Value::Unknown,
            [_] => Value::Int(number),
            b"Ljava/lang/String;" => self.values.string(b"a"),
            [b'[', ..] => self.new_array(Value::Int(number), Value::Unknown),
            _ => {
                let class = descriptor::class_of(parameter).and_then(|name| self.path.find(name));
                let class = class.filter(|&class| !self.path.is_in_jdk(class));
                match class
                    .and_then(|class| self.path.fields(class).find(|field| field.is(flags::ENUM)))
                {
                    Some(constant) => self.get_static(constant),
                    None => class
                        .and_then(|class| self.construct(class).ok())
                        .unwrap_or(Value::Unknown),
                }
            }
        }
    }
}
