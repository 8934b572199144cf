//! Collections, streams and optionals: what is put in comes out, and the functions given to them are called.
//!
//! An iterator, a view or a stream is another collection with the same elements. Order is not kept.

use super::Call;
use crate::java::classfile::{INIT, descriptor};
use crate::java::interpreter::heap::Data;
use crate::java::interpreter::limits::MAX_ENTRIES;
use crate::java::interpreter::value::Value;
use crate::java::interpreter::{Interpreter, Location, Monitor, Returned};

const KINDS: [&str; 17] = [
    "Map",
    "Set",
    "List",
    "Queue",
    "Deque",
    "Vector",
    "Stack",
    "Hashtable",
    "Properties",
    "Collection",
    "Collections",
    "Iterable",
    "Iterator",
    "Enumeration",
    "Stream",
    "Optional",
    "Map$Entry",
];

fn is_collection(class: &[u8]) -> bool {
    class.ends_with(b"lang/Iterable")
        || (class.starts_with(b"util/")
            && KINDS.iter().any(|kind| class.ends_with(kind.as_bytes())))
}

/// Whether the methods of a collection of the JDK hold its monitor.
pub fn is_synchronized(class: &[u8]) -> bool {
    class.starts_with(b"java/util/Collections$Synchronized")
        || matches!(
            class,
            b"java/util/Hashtable" | b"java/util/Vector" | b"java/util/Stack"
        )
}

pub(super) fn is_collection_type(descriptor: &[u8]) -> bool {
    descriptor
        .strip_prefix(b"Ljava/")
        .and_then(|name| name.strip_suffix(b";"))
        .is_some_and(is_collection)
}

impl Interpreter<'_> {
    pub(super) fn collection_of(&mut self, element: Value) -> Value {
        self.collection(
            Vec::from_iter((element != Value::Unset).then_some((element, element))),
            false,
        )
    }

    pub(super) fn collection(&mut self, entries: Vec<(Value, Value)>, is_parallel: bool) -> Value {
        self.now.steps += entries.len() / 4;
        self.allocate(
            None,
            Data::Entries {
                entries,
                is_parallel,
            },
        )
    }

    /// The entries of a collection or an array. A list's elements are their own keys.
    pub(super) fn entries(&mut self, value: Value) -> Vec<(Value, Value)> {
        if let Some(Data::Deferred(_)) = self.data(value) {
            self.force(value, None);
        }
        let of_atom = |atom| match self.data(atom) {
            Some(Data::Entries { entries, .. }) => entries.clone(),
            Some(Data::Elements(elements)) => {
                elements.iter().map(|&element| (element, element)).collect()
            }
            Some(&Data::Summarized { element, .. }) => vec![(element, element)],
            _ => Vec::from_iter((atom != Value::Null).then_some((Value::Unknown, Value::Unknown))),
        };
        self.values
            .atoms(value)
            .into_iter()
            .flat_map(of_atom)
            .collect()
    }

    pub(super) fn elements(&mut self, value: Value) -> Value {
        let entries = self.entries(value);
        self.now.steps += entries.len() / 2;
        self.values
            .union(entries.into_iter().map(|(_, value)| value))
    }

    fn insert(&mut self, collection: Value, added: &[(Value, Value)]) {
        for atom in self.values.atoms(collection) {
            let Some(Data::Entries { entries, .. }) =
                self.object_mut(atom).map(|object| &mut object.data)
            else {
                continue;
            };
            let mut all = std::mem::take(entries);
            all.extend_from_slice(added);
            if all.len() > MAX_ENTRIES {
                let rest = all.split_off(MAX_ENTRIES - 1);
                let values = rest.iter().map(|&(_, value)| value);
                all.push((
                    Value::Unknown,
                    self.values.union(values.chain([Value::Unknown])),
                ));
            }
            self.set_data(
                atom,
                Data::Entries {
                    entries: all,
                    is_parallel: false,
                },
            );
        }
    }

    /// What a map may have for a key, and whether it has that key, if that is known.
    fn lookup(&mut self, map: Value, key: Value) -> (Value, Option<bool>) {
        let mut found = Vec::new();
        let mut has = Some(false);
        for (other, value) in self.entries(map) {
            // Two objects may be equal, unless they are enum constants.
            let is_plain = |this: &Self, key| {
                this.object(key).is_none() || this.is_instance(key, b"java/lang/Enum") == Some(true)
            };
            match self
                .values
                .is_same(key, other)
                .filter(|&same| same || is_plain(self, key))
            {
                Some(false) => continue,
                Some(true) => has = Some(true),
                None => has = has.filter(|&has| has),
            }
            found.push(value);
        }
        self.now.steps += found.len();
        (self.values.union(found), has)
    }

    /// `class` is the call's, less `java/`.
    pub(super) fn collections(&mut self, call: &Call, class: &[u8]) -> Option<Returned> {
        if class == b"util/stream/Collectors" {
            let functions = call
                .parameters()
                .filter(|(parameter, _)| parameter.ends_with(b"/Function;"));
            let mut functions = Vec::from_iter(functions.map(|(_, function)| function));
            if let Some(Data::Elements(downstream)) =
                call.of_type(b"/Collector;").and_then(|it| self.data(it))
            {
                functions.extend(downstream.iter().take(MAX_ENTRIES));
            }
            return Some(Ok(self.allocate(None, Data::Elements(functions))));
        }
        let makes_one = matches!(class, b"util/Arrays" | b"util/stream/StreamSupport")
            && is_collection_type(call.result());
        // An abstract collection's methods work through those of its subclass.
        let is_inherited = class.starts_with(b"util/Abstract")
            && !matches!(self.data(call.at(0)), Some(Data::Entries { .. }));
        ((is_collection(class) && !is_inherited) || makes_one).then(|| {
            self.defer(call)
                .unwrap_or_else(|| self.use_collection(call, None))
        })
    }

    pub(super) fn use_collection(&mut self, call: &Call, is_parallel: Option<bool>) -> Returned {
        if call.is_static() || call.name == INIT {
            return self.make(call);
        }
        if call.class.starts_with(b"java/util/stream/") || call.class.ends_with(b"Iterator") {
            self.force(call.at(0), None);
        }
        let lock = self.lock_of(call);
        self.lock(lock);
        let result = self.operate(
            call,
            is_parallel.unwrap_or_else(|| self.is_parallel(call.at(0))),
        );
        self.unlock(lock);
        result
    }

    /// What a collection's method holds while it runs.
    fn lock_of(&mut self, call: &Call) -> Value {
        let collection = call.at(0);
        let class = self
            .object(collection)
            .and_then(|object| object.class)
            .map_or(call.class, |class| self.path.name(class));
        let changes_bin = call.name.starts_with(b"compute")
            || matches!(
                call.name,
                b"merge" | b"put" | b"putIfAbsent" | b"remove" | b"replace"
            );
        match call.at(1) {
            _ if is_synchronized(class) || is_synchronized(call.class) => collection,
            key if changes_bin
                && class == b"java/util/concurrent/ConcurrentHashMap"
                && self.is_constant(key) =>
            {
                self.part_of(collection, |map| Monitor::Bin(map, key))
            }
            _ => Value::Null,
        }
    }

    /// Whether every thread that has this key has the same one.
    fn is_constant(&self, key: Value) -> bool {
        match key {
            Value::Object(id) => self.is_made_by_initializer(id),
            _ => matches!(key, Value::Str(_) | Value::Class(_) | Value::Int(_)),
        }
    }

    /// A constructor or a factory: the result holds what the arguments hold, or the arguments themselves.
    fn make(&mut self, call: &Call) -> Returned {
        let mut entries = Vec::new();
        for (parameter, value) in call.parameters() {
            match parameter {
                b"Ljava/lang/Class;" if call.class.starts_with(b"java/util/Enum") => {
                    let constants = self.enum_constants(value)?;
                    entries.extend(if call.name == b"allOf" {
                        self.entries(constants)
                    } else {
                        Vec::new()
                    });
                }
                b"Ljava/lang/Object;" | b"Ljava/lang/Enum;" if value != Value::Null => {
                    entries.push((value, value))
                }
                b"I" | b"J" if call.name.starts_with(b"range") => {
                    entries.push((Value::Unknown, Value::Unknown))
                }
                [b'[', ..] => entries.extend(self.entries(value)),
                _ if is_collection_type(parameter) || parameter.ends_with(b"Spliterator;") => {
                    entries.extend(self.entries(value))
                }
                b"Ljava/util/Comparator;" if call.name != INIT && !entries.is_empty() => {
                    self.apply(value, &[entries[0].1, entries[entries.len() - 1].1])?;
                }
                _ if parameter.starts_with(b"Ljava/util/function/") => {
                    entries.push((Value::Unknown, self.apply(value, &[Value::Unknown])?))
                }
                _ => {}
            }
        }
        if call.result() == b"Ljava/util/Map;" && matches!(call.name, b"of" | b"singletonMap") {
            entries = call
                .arguments
                .chunks_exact(2)
                .map(|pair| (pair[0], pair[1]))
                .collect();
        }
        match call.name {
            b"entry" => entries = vec![(call.at(0), call.at(1))],
            b"ofEntries" => {
                entries = entries
                    .into_iter()
                    .flat_map(|(_, entry)| self.entries(entry))
                    .collect()
            }
            _ => {}
        }
        Ok(match call.name {
            INIT | b"addAll" => {
                if call.name == INIT {
                    self.set_data(
                        call.at(0),
                        Data::Entries {
                            entries: Vec::new(),
                            is_parallel: false,
                        },
                    );
                }
                for &(key, _) in entries.iter() {
                    self.hash(call.at(0), key).map(drop)?;
                }
                self.insert(call.at(0), &entries);
                Value::Unknown
            }
            // The wrapper and what it wraps are taken for one object.
            name if let Some(kind) = name.strip_prefix(b"synchronized") => {
                let wrapper = self
                    .path
                    .find(&[b"java/util/Collections$Synchronized", kind].concat());
                if let Some(object) = self.object_mut(call.at(0))
                    && matches!(object.data, Data::Entries { .. })
                {
                    object.class = wrapper.or(object.class);
                }
                call.at(0)
            }
            name if name.starts_with(b"unmodifiable") || name == b"newSetFromMap" => call.at(0),
            _ if is_collection_type(call.result()) => self.collection(
                entries,
                call.class.ends_with(b"StreamSupport") && call.last() == Value::Int(1),
            ),
            _ => Value::Unknown,
        })
    }

    fn operate(&mut self, call: &Call, is_parallel: bool) -> Returned {
        let this = call.at(0);
        let count = descriptor::parameters(call.descriptor).count();
        let is_empty = |interpreter: &mut Self| interpreter.entries(this).is_empty();
        let is_keyed = call.descriptor.starts_with(b"(Ljava/lang/Object;")
            || call.descriptor.starts_with(b"(Ljava/lang/String;");
        if is_keyed {
            self.hash(this, call.at(1))?;
        }
        if call.class.ends_with(b"Queue") || call.class.ends_with(b"Deque") {
            match call.name {
                b"add" | b"offer" | b"put" | b"transfer" => self.signal(Location::of(this)),
                b"poll" | b"peek" | b"isEmpty" if let Some(queue) = Location::of(this) => {
                    self.note_read(queue)
                }
                b"take" => self.await_signals(this),
                _ => {}
            }
        }
        Ok(match (call.name, count) {
            (b"put" | b"putIfAbsent" | b"setProperty", 2)
            | (b"get" | b"getOrDefault" | b"getProperty" | b"remove" | b"computeIfAbsent", _)
                if is_keyed && call.result() != b"Z" =>
            {
                let (found, has) = self.lookup(this, call.at(1));
                let otherwise = match call.name {
                    _ if has == Some(true) => Value::Unset,
                    b"computeIfAbsent" => self.apply(call.at(2), &[call.at(1)])?,
                    b"getOrDefault" | b"getProperty" if count == 2 => call.at(2),
                    _ => Value::Null,
                };
                match call.name {
                    b"computeIfAbsent" if otherwise != Value::Unset => {
                        self.insert(this, &[(call.at(1), otherwise)])
                    }
                    b"put" | b"putIfAbsent" | b"setProperty" => {
                        self.insert(this, &[(call.at(1), call.at(2))])
                    }
                    _ => {}
                }
                self.values.join(found, otherwise)
            }
            (b"load", 1)
                if let Some(&Data::Cell(name)) = self.data(call.at(1))
                    && let Some(pairs) = self
                        .values
                        .text(name)
                        .and_then(|name| self.path.properties(name)) =>
            {
                let entries: Vec<_> = pairs
                    .iter()
                    .map(|[key, value]| (self.values.string(key), self.values.string(value)))
                    .collect();
                self.insert(this, &entries);
                Value::Unknown
            }
            (b"contains" | b"containsKey", 1) => Value::of_truth(self.lookup(this, call.at(1)).1),
            (
                b"add" | b"addFirst" | b"addLast" | b"addElement" | b"offer" | b"push" | b"put"
                | b"set",
                1 | 2,
            ) => {
                self.insert(this, &[(call.last(), call.last())]);
                Value::Unknown
            }
            (b"addAll" | b"putAll" | b"load" | b"loadFromXML", _) => {
                let added = self.entries(call.last());
                self.insert(this, &added);
                Value::Unknown
            }
            (b"hasNext" | b"hasMoreElements" | b"isPresent" | b"size", 0) if is_empty(self) => {
                Value::Int(0)
            }
            (b"isEmpty", 0) if is_empty(self) => Value::Int(1),
            (b"getKey" | b"keySet" | b"keys", 0) => {
                let keys: Vec<_> = self
                    .entries(this)
                    .into_iter()
                    .map(|(key, _)| (key, key))
                    .collect();
                let keys = self.collection(keys, false);
                if call.name == b"getKey" {
                    self.elements(keys)
                } else {
                    keys
                }
            }
            (b"entrySet", 0) if !is_empty(self) => {
                let entries = self.entries(this);
                let entry = self.collection(entries, false);
                self.collection_of(entry)
            }
            (b"toArray", _) => {
                let element = self.elements(this);
                if call.descriptor.starts_with(b"([") && element != Value::Unset {
                    self.put_element(call.at(1), Value::Unknown, element);
                }
                self.allocate(
                    None,
                    if element == Value::Unset {
                        Data::Elements(Vec::new())
                    } else {
                        Data::Summarized {
                            length: Value::Unknown,
                            element,
                        }
                    },
                )
            }
            (b"collect", 1) => return self.collect(this, call.at(1), is_parallel),
            (b"orElse", _) => {
                let element = self.elements(this);
                self.values.join(element, call.at(1))
            }
            _ => return self.pass_through(call, is_parallel),
        })
    }

    /// A hash table asks its keys for their `hashCode`.
    fn hash(&mut self, table: Value, key: Value) -> Returned {
        const HASHED: [&str; 5] = [
            "/HashMap",
            "/HashSet",
            "LinkedHashMap",
            "LinkedHashSet",
            "ConcurrentHashMap",
        ];
        let class = self.object(table).and_then(|table| table.class);
        let hashes = class.is_some_and(|class| {
            HASHED
                .iter()
                .any(|kind| self.path.name(class).ends_with(kind.as_bytes()))
        });
        hashes
            .then(|| self.call_override(key, b"hashCode", b"()I"))
            .flatten()
            .unwrap_or(Ok(Value::Unknown))
    }
}
