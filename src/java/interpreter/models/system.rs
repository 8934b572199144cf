//! `java.lang` in a JVM's default configuration: no property but those that are given or set, no security manager, no assertions.

use super::Call;
use crate::java::classfile::{INIT, MemberRef};
use crate::java::interpreter::heap::Data;
use crate::java::interpreter::value::Value;
use crate::java::interpreter::{Interpreter, Returned};

impl Interpreter<'_> {
    pub(in crate::java::interpreter) fn modelled_static(
        &mut self,
        field: &MemberRef,
    ) -> Option<Value> {
        match (field.class, field.name) {
            (b"java/io/File", b"separatorChar") => {
                Some(Value::Int(std::path::MAIN_SEPARATOR as i32))
            }
            (b"java/io/File", b"separator") => Some(self.new_string(std::path::MAIN_SEPARATOR_STR)),
            (b"java/lang/Boolean", b"TRUE") => Some(Value::Int(1)),
            (b"java/lang/Boolean", b"FALSE") => Some(Value::Int(0)),
            _ => None,
        }
    }

    /// `class` is the call's, less `java/`.
    pub(super) fn system(&mut self, call: &Call, class: &[u8]) -> Option<Returned> {
        let first = call.at(0);
        Some(Ok(match (class, call.name) {
            (b"lang/Object", INIT) => Value::Unknown,
            (b"lang/Object", b"getClass") => self.map(first, |this, atom| {
                this.object(atom)
                    .and_then(|object| object.class)
                    .map_or(Value::NonNull, Value::Class)
            }),
            (b"lang/Object", b"toString") if self.values.text(first).is_some() => first,
            (b"lang/Object" | b"lang/Integer" | b"lang/Boolean", b"equals")
                if first > Value::Null =>
            {
                Value::of_truth(self.values.is_same(first, call.at(1)))
            }
            (b"lang/Object", b"hashCode") if self.values.text(first).is_some() => self.string(call),
            (b"lang/Object" | [b'[', ..], b"clone") | (b"util/Arrays", b"copyOf") => {
                self.copy(first, call.arguments.get(1).copied())
            }
            (b"lang/Runtime", b"addShutdownHook") => {
                self.now.shutdown_hooks.push(call.last());
                if self.follows_program && self.now.class.is_none() {
                    self.program_hooks.push(call.last());
                }
                Value::Unknown
            }
            (b"lang/System" | b"lang/Runtime", b"exit") => {
                self.run_shutdown_hooks();
                Value::Unknown
            }
            (b"lang/System", b"setProperty") => self.set_property(first, call.at(1)),
            (b"lang/System", b"arraycopy") => self.copy_elements(call),
            (b"lang/System", b"getSecurityManager") => Value::Null,
            (b"lang/System", b"getenv") if !call.arguments.is_empty() => Value::Null,
            (b"lang/System", b"getProperty")
            | (b"sun/security/action/GetPropertyAction", b"privilegedGetProperty") => {
                self.property(first, call.arguments.get(1).copied().unwrap_or(Value::Null))
            }
            (b"lang/Boolean", b"getBoolean") => match self.configured(first) {
                Some(value) => Value::of_truth(
                    self.text_of(value)
                        .map(|it| it.eq_ignore_ascii_case("true")),
                ),
                None => Value::Int(0),
            },
            (b"lang/Integer", b"getInteger") => match self.configured(first) {
                Some(value) => self
                    .text_of(value)
                    .and_then(|it| it.parse().ok())
                    .map_or(Value::NonNull, Value::Int),
                None => call.arguments.get(1).copied().unwrap_or(Value::Null),
            },
            (b"lang/Runtime$Version", b"feature" | b"major") => self
                .path
                .jdk
                .map_or(Value::Unknown, |jdk| Value::Int(jdk as i32)),
            (b"lang/Boolean", b"parseBoolean" | b"valueOf")
                if call.of_type(b"String;").is_some() =>
            {
                Value::of_truth(self.values.all_agree(first, |atom| {
                    if atom == Value::Null {
                        Some(false)
                    } else {
                        Some(self.text_of(atom)?.eq_ignore_ascii_case("true"))
                    }
                }))
            }
            (b"lang/Integer", b"parseInt" | b"valueOf")
                if call.arguments.len() == 1 && call.of_type(b"String;").is_some() =>
            {
                match self.text_of(first).map(str::parse) {
                    Some(Ok(number)) => Value::Int(number),
                    None if first != Value::Null => Value::Unknown,
                    _ => return Some(self.throw_named("NumberFormatException")),
                }
            }
            (b"lang/Integer" | b"lang/Boolean" | b"lang/Character", b"valueOf")
                if call.arguments.len() == 1 =>
            {
                first.int().map_or(Value::NonNull, Value::Int)
            }
            (
                b"lang/Integer" | b"lang/Number" | b"lang/Boolean" | b"lang/Character",
                b"intValue" | b"booleanValue" | b"charValue",
            ) => first.int().map_or(Value::Unknown, Value::Int),
            (b"lang/Math", b"min" | b"max") => match (first, call.last()) {
                (Value::Int(a), Value::Int(b)) => Value::Int(if call.name == b"min" {
                    a.min(b)
                } else {
                    a.max(b)
                }),
                _ => Value::Unknown,
            },
            (b"util/Objects", b"requireNonNull") => first,
            (b"util/Objects", b"equals") => Value::of_truth(
                self.values
                    .is_same(first, call.at(1))
                    .filter(|&same| same || self.object(first).is_none()),
            ),
            (b"lang/Enum", b"valueOf") => {
                return Some(
                    self.enum_constants(first)
                        .map(|constants| self.get_element(constants, Value::Unknown)),
                );
            }
            (b"security/AccessController", name) if name.starts_with(b"doPrivileged") => {
                let run = |this: &mut Self| this.apply(first, &[]);
                return Some(match call.of_type(b"/PrivilegedExceptionAction;") {
                    Some(_) => self.wrapping(b"java/security/PrivilegedActionException", run),
                    None => run(self),
                });
            }
            (b"lang/ClassValue", b"get") => {
                let compute = self.path.find(call.class).and_then(|class| {
                    self.path.declared_method(
                        class,
                        b"computeValue",
                        b"(Ljava/lang/Class;)Ljava/lang/Object;",
                    )
                });
                return Some(self.call_declared(compute?, call.arguments));
            }
            // The default level is INFO, and what is asked about is nearly always finer.
            (
                b"util/logging/Logger" | b"sun/util/logging/PlatformLogger" | b"lang/System$Logger",
                b"isLoggable",
            ) => Value::Int(0),
            (b"lang/Throwable" | b"util/logging/Logger" | b"io/PrintStream", _) => Value::Unknown,
            _ => return None,
        }))
    }

    fn set_property(&mut self, key: Value, value: Value) -> Value {
        if let Some((name, text)) = self.values.text(key).zip(self.values.text(value)) {
            if self.follows_program {
                self.properties.insert(name.to_vec(), text.to_vec());
            }
            self.now.properties.push((key, value));
            // A summary was made without it.
            self.now.may_use_summaries &= !self.read_properties.contains(&key);
        }
        Value::Unknown
    }

    /// The property's value, if the code has set it or `-D` gives it.
    fn configured(&mut self, key: Value) -> Option<Value> {
        let name = self.values.text(key)?;
        let given = self.properties.get(name).cloned();
        if let Some(&(_, value)) = self.now.properties.iter().rfind(|it| it.0 == key) {
            return Some(value);
        }
        self.read_properties.insert(key);
        Some(self.values.string(&given?))
    }

    fn property(&mut self, key: Value, default: Value) -> Value {
        if let Some(value) = self.configured(key) {
            return value;
        }
        let version = |jdk: u32| {
            if jdk == 8 {
                "1.8".to_owned()
            } else {
                jdk.to_string()
            }
        };
        let known = match (self.text_of(key), self.path.jdk) {
            (Some("java.specification.version" | "java.vm.specification.version"), Some(jdk)) => {
                version(jdk)
            }
            (Some("java.version"), Some(jdk)) => {
                version(jdk) + if jdk == 8 { ".0_1" } else { ".0.1" }
            }
            (Some("java.class.version"), Some(jdk)) => format!("{}.0", jdk + 44),
            (Some("java.vm.name"), _) => "OpenJDK 64-Bit Server VM".to_owned(),
            (Some("java.runtime.name"), _) => "OpenJDK Runtime Environment".to_owned(),
            (Some(key), _) => {
                let always_set = [
                    "os.",
                    "user.",
                    "file.",
                    "path.",
                    "line.",
                    "java.vm.",
                    "java.vendor",
                    "java.home",
                    "java.io.tmpdir",
                    "java.class",
                    "java.library",
                    "java.runtime",
                    "java.spec",
                    "java.version",
                    "sun.arch",
                ];
                return if always_set.iter().any(|start| key.starts_with(start)) {
                    Value::NonNull
                } else {
                    default
                };
            }
            (None, _) => return default,
        };
        self.new_string(&known)
    }

    /// A shallow copy. An array may get another length.
    fn copy(&mut self, original: Value, length: Option<Value>) -> Value {
        let Some(mut object) = self.object(original).cloned() else {
            return Value::NonNull;
        };
        match (&mut object.data, length) {
            (Data::Elements(elements), Some(Value::Int(length @ 0..=256))) => {
                elements.resize(length as usize, Value::Null)
            }
            (data, Some(length)) => {
                *data = Data::Summarized {
                    length,
                    element: self.get_element(original, Value::Unknown),
                }
            }
            _ => {}
        }
        object.maker = self.now.id;
        self.heap.push(object);
        Value::Object(self.heap.len() as u32 - 1)
    }

    fn copy_elements(&mut self, call: &Call) -> Value {
        let moved: Vec<_> = match [1, 3, 4].map(|index| call.at(index).int()) {
            [Some(from), Some(to), Some(count @ 0..=64)] => (0..count)
                .map(|offset| {
                    (
                        Value::Int(to.wrapping_add(offset)),
                        self.get_element(call.at(0), Value::Int(from.wrapping_add(offset))),
                    )
                })
                .collect(),
            _ => vec![(Value::Unknown, self.get_element(call.at(0), Value::Unknown))],
        };
        for (index, element) in moved {
            self.put_element(call.at(2), index, element);
        }
        Value::Unknown
    }
}
