//! Resources on the class path, and the service loaders that read them.

use super::{Call, Deferred};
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

    /// A `ServiceLoader` makes each provider when it is asked for it.
    pub(super) fn providers(&mut self, call: &Call) -> Returned {
        let Some(&Data::Cell(service)) = self.data(call.at(0)) else {
            return Ok(Value::Unknown);
        };
        let mut providers = Vec::new();
        for service in self.values.atoms(service) {
            match service {
                Value::Class(service) => {
                    providers.extend(self.path.providers(self.path.name(service)))
                }
                _ => self.note_blind_reflection(),
            }
        }
        let is_unknown = providers.is_empty() && !matches!(service, Value::Class(_));
        if call.name == b"reload" || is_unknown {
            return Ok(Value::Unknown);
        } else if call.name == b"stream" {
            let handles: Vec<_> = providers
                .into_iter()
                .map(|it| self.allocate(None, Data::Cell(Value::Class(it))))
                .collect();
            let handles = self.values.union(handles);
            return Ok(self.collection_of(handles));
        } else if call.name == b"findFirst" {
            providers.truncate(1);
        }
        let iterator = self.allocate(
            None,
            Data::Deferred(Box::new(Deferred::Providers(providers))),
        );
        if call.name == b"iterator" {
            return Ok(iterator);
        }
        let arguments: Arguments = [iterator]
            .iter()
            .chain(&call.arguments[1..])
            .copied()
            .collect();
        self.use_collection(
            &Call {
                arguments: &arguments,
                ..*call
            },
            None,
        )
    }
}
