//! Resources on the class path, and the service loaders that read them.

use super::Call;
use crate::java::classfile::{internal_name, package_of};
use crate::java::interpreter::calls::Arguments;
use crate::java::interpreter::heap::Data;
use crate::java::interpreter::value::Value;
use crate::java::interpreter::{Interpreter, Returned};

impl Interpreter<'_> {
    pub(super) fn resource(&mut self, call: &Call, name: Value) -> Value {
        let Some(name) = self.values.text(name) else {
            return Value::Unknown;
        };
        let name = match (name.strip_prefix(b"/"), call.at(0)) {
            (Some(absolute), _) => absolute.to_vec(),
            (None, Value::Class(class)) if !package_of(self.path.name(class)).is_empty() => {
                [package_of(self.path.name(class)), b"/", name].concat()
            }
            (None, Value::Unknown | Value::NonNull) if call.class == b"java/lang/Class" => {
                return Value::Unknown;
            }
            _ => name.to_vec(),
        };
        if let Some(service) = name.strip_prefix(b"META-INF/services/") {
            let providers = self
                .path
                .listed_providers(&internal_name(&String::from_utf8_lossy(service)));
            let names: Vec<_> = providers
                .into_iter()
                .map(|provider| self.new_string(&self.path.binary_name(provider)))
                .collect();
            self.now.providers =
                Some(self.values.union(names)).filter(|&names| names != Value::Unset);
        }
        let is_jdk = self
            .now
            .frames
            .last()
            .is_some_and(|(place, _)| self.path.is_in_jdk(place.method.class));
        let found = if self.path.has_resource(&name) && call.name.ends_with(b"AsStream") {
            let name = self.values.string(&name);
            self.allocate(None, Data::Cell(name))
        } else if self.path.has_resource(&name) {
            Value::NonNull
        } else if is_jdk {
            Value::Unknown
        } else {
            Value::Unset
        };
        match found {
            _ if call.name.ends_with(b"s") => self.collection_of(found),
            Value::Unset => Value::Null,
            found => found,
        }
    }

    /// Iterating over a `ServiceLoader` makes each provider.
    pub(super) fn providers(&mut self, call: &Call) -> Returned {
        if call.name == b"reload" {
            return Ok(Value::Unknown);
        }
        let Some(&Data::Cell(service)) = self.data(call.at(0)) else {
            return Ok(Value::Unknown);
        };
        let mut made = Vec::new();
        for service in self.values.atoms(service) {
            let Value::Class(service) = service else {
                made.push(Value::Unknown);
                continue;
            };
            for provider in self
                .path
                .providers(self.path.name(service))
                .into_iter()
                .take(if call.name == b"findFirst" {
                    1
                } else {
                    usize::MAX
                })
            {
                made.push(if call.name == b"stream" {
                    self.allocate(None, Data::Cell(Value::Class(provider)))
                } else {
                    self.construct(provider).unwrap_or(Value::Unset)
                });
            }
        }
        let made = self.values.union(made);
        let arguments: Arguments = [self.collection_of(made)]
            .iter()
            .chain(&call.arguments[1..])
            .copied()
            .collect();
        self.collections(
            &Call {
                arguments: &arguments,
                ..*call
            },
            b"util/Collection",
        )
        .unwrap_or(Ok(Value::Unknown))
    }
}
