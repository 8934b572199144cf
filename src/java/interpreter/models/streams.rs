//! The functions that are applied to elements. A stream's stages, and a service's providers, wait until those are asked for.

use super::Call;
use super::collections::is_collection_type;
use crate::java::classpath::ClassRef;
use crate::java::interpreter::heap::Data;
use crate::java::interpreter::limits::MAX_ITERATIONS;
use crate::java::interpreter::value::Value;
use crate::java::interpreter::{Interpreter, Returned, loops};

#[derive(Clone)]
pub enum Deferred {
    /// A call that gives a stream, or a stream's iterator.
    Stage {
        class: Vec<u8>,
        name: Vec<u8>,
        descriptor: Vec<u8>,
        arguments: Vec<Value>,
    },
    /// The providers that an iterator has yet to make.
    Providers(Vec<ClassRef>),
}

impl Interpreter<'_> {
    /// Handles a call on a collection or a stream, unless that needs all its elements.
    pub(super) fn defer(&mut self, call: &Call) -> Option<Returned> {
        let is_of_stream = call.class.starts_with(b"java/util/stream/");
        if is_of_stream && (call.result().ends_with(b"Stream;") || call.name == b"iterator") {
            let stage = Deferred::Stage {
                class: call.class.to_vec(),
                name: call.name.to_vec(),
                descriptor: call.descriptor.to_vec(),
                arguments: call.arguments.to_vec(),
            };
            return Some(Ok(self.allocate(None, Data::Deferred(Box::new(stage)))));
        }
        let iterator = call.at(0);
        let Some(Data::Deferred(deferred)) = self.data(iterator) else {
            return None;
        };
        let Deferred::Providers(providers) = &**deferred else {
            return None;
        };
        // A loop that cannot be followed turn by turn may ask for them all.
        let place = self.now.frames.last()?.0;
        let is_followed = self.is_certain_of(iterator) && providers.len() < MAX_ITERATIONS as usize;
        match (call.name, providers.split_first()) {
            (b"hasNext", _) => Some(Ok(Value::Int((!providers.is_empty()).into()))),
            (b"next", Some((&next, rest)))
                if is_followed
                    || (self.now.frames.len() == 1 && !loops::repeats(place.method, place.pc)) =>
            {
                let rest = Deferred::Providers(rest.to_vec());
                self.set_data(iterator, Data::Deferred(Box::new(rest)));
                Some(self.construct(next))
            }
            _ => None,
        }
    }

    /// Computes the elements of what was deferred. Whether a stream is parallel is decided by its last stage that says so.
    pub(super) fn force(&mut self, value: Value, is_parallel: Option<bool>) -> Value {
        self.map(value, |this, atom| {
            let Some(Data::Deferred(deferred)) = this.data(atom) else {
                return atom;
            };
            let deferred = deferred.clone();
            // A stage that its own functions get to has no elements yet.
            this.set_data(
                atom,
                Data::Entries {
                    entries: Vec::new(),
                    is_parallel: false,
                },
            );
            let made = this
                .indirectly(|this| this.compute(&deferred, is_parallel))
                .unwrap_or(Value::Unknown);
            let entries = this.entries(made);
            let is_parallel = is_parallel.unwrap_or_else(|| this.is_parallel(made));
            this.set_data(
                atom,
                Data::Entries {
                    entries,
                    is_parallel,
                },
            );
            atom
        })
    }

    fn compute(&mut self, deferred: &Deferred, is_parallel: Option<bool>) -> Returned {
        match deferred {
            Deferred::Providers(providers) => {
                let made: Vec<_> = providers
                    .iter()
                    .map(|&it| self.construct(it).unwrap_or(Value::Unset))
                    .collect();
                let made = self.values.union(made);
                Ok(self.collection_of(made))
            }
            Deferred::Stage {
                class,
                name,
                descriptor,
                arguments,
            } => {
                let is_parallel = is_parallel.or(match &name[..] {
                    b"parallel" => Some(true),
                    b"sequential" | b"iterator" => Some(false),
                    _ => None,
                });
                if let Some(&source) = arguments.first() {
                    self.force(source, is_parallel);
                }
                self.use_collection(
                    &Call {
                        class,
                        name,
                        descriptor,
                        arguments,
                    },
                    is_parallel,
                )
            }
        }
    }

    pub(super) fn is_parallel(&self, stream: Value) -> bool {
        matches!(
            self.data(stream),
            Some(Data::Entries {
                is_parallel: true,
                ..
            })
        )
    }

    /// A collector is the functions that it was given. The result holds the elements, and what those make of them.
    pub(super) fn collect(
        &mut self,
        stream: Value,
        collector: Value,
        is_parallel: bool,
    ) -> Returned {
        let mut entries = self.entries(stream);
        let element = self.elements(stream);
        let functions = if let Some(Data::Elements(functions)) = self.data(collector) {
            functions.clone()
        } else {
            Vec::new()
        };
        for function in functions {
            if element == Value::Unset {
                break;
            }
            let made = self.for_elements(function, &[element], is_parallel)?;
            entries.push((Value::Unknown, made));
        }
        Ok(self.collection(entries, false))
    }

    /// The function may run any number of times, so none of its writes is certain.
    fn for_elements(
        &mut self,
        function: Value,
        arguments: &[Value],
        is_parallel: bool,
    ) -> Returned {
        let first_strong_update =
            std::mem::replace(&mut self.now.first_strong_update, self.heap.len() as u32);
        let made = if is_parallel {
            Ok(self.in_parallel(function, arguments))
        } else {
            self.apply(function, arguments)
        };
        self.now.first_strong_update = first_strong_update;
        made
    }

    /// Calls the functions among the arguments on the elements, and returns those or what became of them.
    pub(super) fn pass_through(&mut self, call: &Call, is_parallel: bool) -> Returned {
        let mut entries = self.entries(call.at(0));
        let result = call.result();
        for (parameter, function) in call.parameters().filter(|(parameter, _)| {
            parameter.starts_with(b"Ljava/util/function/") || parameter.ends_with(b"/Comparator;")
        }) {
            let key = self.values.union(entries.iter().map(|entry| entry.0));
            let element = self.values.union(entries.iter().map(|entry| entry.1));
            let is_supplier = parameter.ends_with(b"Supplier;");
            if (element == Value::Unset && !is_supplier) || call.name == b"orElseThrow" {
                continue;
            }
            let arguments = if parameter.starts_with(b"Ljava/util/function/Bi") {
                [key, element]
            } else {
                [element, element]
            };
            match self.for_elements(function, &arguments, is_parallel)? {
                made if is_supplier => entries.push((made, made)),
                made if call.name.starts_with(b"flatMap") => entries = self.entries(made),
                made if call.name.starts_with(b"map") => entries = vec![(made, made)],
                _ => {}
            }
        }
        let is_parallel =
            (is_parallel && call.name != b"sequential" && result.ends_with(b"Stream;"))
                || call.name.starts_with(b"parallel");
        Ok(match result {
            _ if is_collection_type(result)
                || result.ends_with(b"Spliterator;")
                || matches!(call.name, b"collect" | b"clone") =>
            {
                self.collection(entries, is_parallel)
            }
            b"Ljava/lang/Object;" => {
                let absent = matches!(call.name, b"poll" | b"peek" | b"pollFirst" | b"peekFirst")
                    .then_some(Value::Null);
                self.values
                    .union(entries.into_iter().map(|(_, value)| value).chain(absent))
            }
            _ => Value::Unknown,
        })
    }
}
