//! Models of the JDK's methods whose code is native, or says less than their contract does.

mod annotations;
mod cells;
mod collections;
mod languages;
mod locks;
mod proxies;
mod reflection;
mod resources;
mod streams;
mod strings;
mod system;
mod threads;

pub use collections::is_synchronized;
pub use languages::is_of_language;
pub use streams::Deferred;

use self::annotations::reads_annotations;
use super::value::Value;
use super::{Interpreter, Returned};
use crate::java::classfile::descriptor;

pub struct Call<'c> {
    pub class: &'c [u8],
    pub name: &'c [u8],
    pub descriptor: &'c [u8],
    /// Slots, the receiver first.
    pub arguments: &'c [Value],
}

impl Call<'_> {
    pub fn at(&self, index: usize) -> Value {
        self.arguments.get(index).copied().unwrap_or(Value::Unknown)
    }

    pub fn last(&self) -> Value {
        self.arguments.last().copied().unwrap_or(Value::Unknown)
    }

    pub fn result(&self) -> &[u8] {
        descriptor::parameters(self.descriptor).result()
    }

    fn unknown_result(&self) -> Value {
        if self.result().len() > 1 {
            Value::NonNull
        } else {
            Value::Unknown
        }
    }

    /// Each parameter's descriptor and value.
    fn parameters(&self) -> impl Iterator<Item = (&[u8], Value)> {
        let parameters = descriptor::parameters(self.descriptor);
        let first = self
            .arguments
            .len()
            .saturating_sub(parameters.clone().map(descriptor::slots).sum());
        parameters.scan(first, |slot, parameter| {
            Some((
                parameter,
                self.at(std::mem::replace(
                    slot,
                    *slot + descriptor::slots(parameter),
                )),
            ))
        })
    }

    /// The first argument whose type's descriptor ends so.
    pub fn of_type(&self, ending: &[u8]) -> Option<Value> {
        self.parameters()
            .find(|(parameter, _)| parameter.ends_with(ending))
            .map(|(_, value)| value)
    }

    /// Whether a wait has no time limit that can run out.
    fn is_endless(&self) -> bool {
        let has_no_limit = |time| matches!(time, Value::Forever | Value::Int(i32::MAX));
        self.of_type(b"J").is_none_or(has_no_limit)
            && self.of_type(b"/Duration;").is_none_or(has_no_limit)
    }

    pub fn is_static(&self) -> bool {
        self.arguments.len()
            == descriptor::parameters(self.descriptor)
                .map(descriptor::slots)
                .sum::<usize>()
    }
}

impl Interpreter<'_> {
    /// None if the method has no model.
    pub(super) fn model(&mut self, call: &Call) -> Option<Returned> {
        let name = call.class.strip_prefix(b"java/").unwrap_or(call.class);
        match name {
            b"lang/String" | b"lang/CharSequence" => Some(Ok(self.string(call))),
            b"lang/StringBuilder" | b"lang/StringBuffer" | b"lang/AbstractStringBuilder" => {
                Some(Ok(self.builder(call)))
            }
            _ if reads_annotations(name, call.name) => Some(Ok(self.annotations(call))),
            b"lang/reflect/Proxy" if call.name == b"newProxyInstance" => Some(Ok(self.proxy(call))),
            b"lang/invoke/MethodHandles" if call.result() == b"Ljava/lang/invoke/MethodHandle;" => {
                Some(Ok(self.adapted_handle(call)))
            }
            b"lang/ClassLoader" | b"net/URLClassLoader" | b"security/SecureClassLoader"
                if let Some(result) = self.make_loader(call) =>
            {
                Some(Ok(result))
            }
            b"lang/Class"
            | b"lang/ClassLoader"
            | b"net/URLClassLoader"
            | b"lang/Package"
            | b"util/ServiceLoader"
            | b"util/ServiceLoader$Provider"
            | b"lang/invoke/MethodHandle"
            | b"lang/invoke/VarHandle"
            | b"io/ObjectStreamClass"
            | b"lang/invoke/MethodHandles$Lookup" => Some(self.reflection(call)),
            b"util/ResourceBundle" if call.name == b"getBundle" => Some(self.reflection(call)),
            // Code that falls back when a file is absent expects that it may be.
            _ if let Some(exception) = if_file_is_absent(name, call.name) => {
                self.now.may_throw = self.throw(self.path.find(exception)).err();
                None
            }
            _ if name.starts_with(b"lang/reflect/") || name.ends_with(b"misc/Unsafe") => {
                Some(self.reflection(call))
            }
            _ => self
                .system(call, name)
                .or_else(|| self.locks(call, name))
                .or_else(|| self.threads(call, name))
                .or_else(|| self.cells(call, name))
                .or_else(|| self.collections(call, name)),
        }
    }
}

/// What a method that opens a file throws if there is none. `class` is less `java/`.
fn if_file_is_absent(class: &[u8], method: &[u8]) -> Option<&'static [u8]> {
    match (class, method) {
        (b"io/FileInputStream" | b"io/FileReader" | b"io/RandomAccessFile", b"<init>") => {
            Some(b"java/io/FileNotFoundException")
        }
        (
            b"nio/file/Files",
            b"newInputStream" | b"newBufferedReader" | b"readAllBytes" | b"readAllLines"
            | b"readString" | b"lines",
        ) => Some(b"java/nio/file/NoSuchFileException"),
        _ => None,
    }
}
