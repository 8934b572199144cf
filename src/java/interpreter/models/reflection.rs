//! Reflection and method handles, on names that constants decide.

use super::Call;
use crate::java::classfile::{
    CLINIT, INIT, binary_name, descriptor, flags, internal_name, package_of,
};
use crate::java::classpath::{ClassRef, Declared};
use crate::java::hierarchy::Hierarchy;
use crate::java::interpreter::calls::Arguments;
use crate::java::interpreter::heap::Data;
use crate::java::interpreter::limits::{MAX_ENTRIES, MAX_SET_SIZE};
use crate::java::interpreter::value::Value;
use crate::java::interpreter::{Interpreter, Returned};

impl<'a> Interpreter<'a> {
    pub(super) fn reflection(&mut self, call: &Call) -> Returned {
        let first = call.at(0);
        let name = call
            .of_type(b"Ljava/lang/String;")
            .unwrap_or(Value::Unknown);
        let class = call.of_type(b"Ljava/lang/Class;").unwrap_or(Value::Unknown);
        match call.name {
            b"forName" | b"loadClass" | b"findSystemClass" => {
                let initializes = call.descriptor.starts_with(b"(Ljava/lang/String;")
                    && call.name == b"forName"
                    && call.at(1) != Value::Int(0);
                // A name that was read from a file, after a service's file was opened, is taken to be a provider's.
                let name = self.map(name, |this, atom| match this.now.providers {
                    Some(providers) if atom < Value::Null => providers,
                    _ => atom,
                });
                self.now.is_cut_short |= self.values.atoms(name).len() >= MAX_SET_SIZE;
                self.for_each_receiver(&[name], |this, name| this.for_name(name[0], initializes))
            }
            b"ensureInitialized" | b"ensureClassInitialized" | b"allocateInstance" => self
                .for_classes(class, |this, class| {
                    this.trigger(class);
                    Ok(if call.name == b"allocateInstance" {
                        this.allocate(Some(class), Data::None)
                    } else {
                        Value::Class(class)
                    })
                }),
            b"getResource"
            | b"getResourceAsStream"
            | b"getResources"
            | b"getSystemResource"
            | b"getSystemResourceAsStream"
            | b"getSystemResources" => Ok(self.resource(call, name)),
            b"load" | b"loadInstalled" if call.class == b"java/util/ServiceLoader" => {
                Ok(self.allocate(None, Data::Cell(class)))
            }
            _ if call.class == b"java/util/ServiceLoader" => self.providers(call),
            // A provider and a package each stand for one value.
            b"get" | b"type" | b"getName"
                if call.class.ends_with(b"$Provider") || call.class.ends_with(b"/Package") =>
            {
                match self.data(first) {
                    Some(&Data::Cell(Value::Class(provider))) if call.name == b"get" => {
                        self.construct(provider)
                    }
                    Some(&Data::Cell(value)) => Ok(value),
                    _ => Ok(Value::Unknown),
                }
            }
            b"findStatic"
            | b"findVirtual"
            | b"findSpecial"
            | b"findConstructor"
            | b"findStaticGetter"
            | b"findStaticSetter"
            | b"findStaticVarHandle" => {
                let name = if call.name == b"findConstructor" {
                    self.values.string(INIT)
                } else {
                    name
                };
                let is_field =
                    call.name.len() > b"findStatic".len() && call.name.starts_with(b"findStatic");
                let found = self.for_classes(class, |this, class| {
                    this.reflect(class, is_field, name, None, 0)
                })?;
                if call.name == b"findStaticVarHandle" {
                    self.make_var_handle(found);
                }
                Ok(found)
            }
            b"unreflectVarHandle" => {
                self.make_var_handle(call.at(1));
                Ok(call.at(1))
            }
            b"unreflect"
            | b"unreflectConstructor"
            | b"unreflectGetter"
            | b"unreflectSetter"
            | b"cast" => Ok(call.at(1)),
            // Which arguments a bound handle has is not known, but it runs the same method.
            b"bindTo" | b"asSpreader" | b"asCollector" | b"asFixedArity"
                if let Some(Data::Reflected(members)) = self.data(first) =>
            {
                let members = members.clone();
                Ok(self.allocate(None, Data::Reflected(members)))
            }
            // To compute a class's `serialVersionUID`, the JDK asks whether it has an initializer, which runs that.
            b"lookup" | b"lookupAny" if call.class == b"java/io/ObjectStreamClass" => {
                if let Value::Class(described) = class
                    && self.is_initialized_by_lookup(described)
                {
                    self.trigger(described);
                }
                Ok(self.allocate(None, Data::Cell(class)))
            }
            b"getSerialVersionUID" if let Some(&Data::Cell(class)) = self.data(first) => self
                .for_classes(class, |this, class| {
                    this.trigger(class);
                    Ok(Value::Unknown)
                }),
            b"getBundle" => self.for_each_receiver(&[name], |this, name| {
                match this
                    .text_of(name[0])
                    .and_then(|name| this.path.find(&internal_name(name)))
                {
                    Some(bundle) => this.construct(bundle),
                    None => Ok(Value::NonNull),
                }
            }),
            b"asType" | b"asSubclass" => Ok(first),
            b"desiredAssertionStatus" => Ok(Value::Int(0)),
            b"newInstance" if call.class == b"java/lang/reflect/Array" => {
                Ok(self.new_array(call.at(1), Value::Null))
            }
            _ if matches!(first, Value::Class(_)) => {
                self.for_classes(first, |this, class| this.class_method(call, class, name))
            }
            _ if uses_member(call) => self.for_each_receiver(call.arguments, |this, arguments| {
                this.use_reflected(&Call { arguments, ..*call })
            }),
            b"getName" | b"getModifiers"
                if let Some(Data::Reflected(members)) = self.data(first) =>
            {
                let member = members[0];
                Ok(if call.name == b"getName" {
                    self.values.string(member.name())
                } else {
                    Value::Int(member.member.flags.into())
                })
            }
            b"isStatic" | b"isPublic" | b"isFinal" if call.class.ends_with(b"/Modifier") => {
                let flag = match call.name {
                    b"isStatic" => flags::STATIC,
                    b"isPublic" => flags::PUBLIC,
                    _ => flags::FINAL,
                };
                Ok(Value::of_truth(
                    first.int().map(|modifiers| modifiers as u16 & flag != 0),
                ))
            }
            _ if call.class == b"java/lang/Class"
                && matches!(call.name, b"getName" | b"getSimpleName") =>
            {
                Ok(Value::NonNull)
            }
            _ => {
                if call.class == b"java/lang/Class" && uses_class(call.name) {
                    self.note_blind_reflection();
                }
                Ok(Value::Unknown)
            }
        }
    }

    pub(super) fn note_blind_reflection(&mut self) {
        self.now.blind_reflections += 1;
        self.note_blindness();
    }

    fn for_classes(
        &mut self,
        classes: Value,
        mut each: impl FnMut(&mut Self, ClassRef) -> Returned,
    ) -> Returned {
        self.for_each_receiver(&[classes], |this, class| {
            if let [Value::Class(class)] = *class {
                each(this, class)
            } else {
                this.note_blind_reflection();
                Ok(Value::Unknown)
            }
        })
    }

    fn for_name(&mut self, name: Value, initializes: bool) -> Returned {
        let Some(name) = self.text_of(name).filter(|name| !name.starts_with('[')) else {
            self.note_blind_reflection();
            return Ok(Value::NonNull);
        };
        let Some(class) = self.path.find(&internal_name(name)) else {
            return self.throw_named("ClassNotFoundException");
        };
        if !self.path.has_all_supertypes(class) && self.path.jdk.is_some() {
            return self.throw_named("NoClassDefFoundError");
        } else if initializes {
            self.trigger(class);
        }
        Ok(Value::Class(class))
    }

    pub(in crate::java::interpreter) fn construct(&mut self, class: ClassRef) -> Returned {
        let Some(constructor) = self.path.declared_method(class, INIT, b"()V") else {
            return self.throw_named("InstantiationException");
        };
        let object = self.allocate(Some(class), Data::None);
        self.call_declared(constructor, &[object]).map(|_| object)
    }

    /// The array that an enum's `values()` returns.
    pub(super) fn enum_constants(&mut self, class: Value) -> Returned {
        self.for_classes(class, |this, class| {
            let values = this.path.methods(class).find(|method| {
                method.name() == b"values"
                    && method.is(flags::STATIC)
                    && method.file.is(flags::ENUM)
            });
            values.map_or(Ok(Value::Unknown), |values| this.call_declared(values, &[]))
        })
    }

    fn class_method(&mut self, call: &Call, class: ClassRef, name: Value) -> Returned {
        let path = self.path;
        let binary = binary_name(self.path.name(class));
        let required = if call.name.starts_with(b"getDeclared") {
            0
        } else {
            flags::PUBLIC
        };
        let has = |flags| Value::of_truth(path.file(class).ok().map(|file| file.is(flags)));
        Ok(match call.name {
            b"getName" | b"getTypeName" => self.new_string(&binary),
            b"getCanonicalName" => self.new_string(&binary.replace('$', ".")),
            b"getSimpleName" => {
                self.new_string(binary.rsplit(['.', '$']).next().unwrap_or_default())
            }
            b"getPackageName" => self.new_string(&binary_name(package_of(path.name(class)))),
            b"getPackage" => {
                let name = self.new_string(&binary_name(package_of(path.name(class))));
                self.allocate(None, Data::Cell(name))
            }
            b"getFields"
            | b"getDeclaredFields"
            | b"getMethods"
            | b"getDeclaredMethods"
            | b"getConstructors"
            | b"getDeclaredConstructors"
                if !path.is_in_jdk(class) =>
            {
                self.list_members(class, call.name)
            }
            b"getDeclaredClasses" if let Ok(file) = path.file(class) => {
                let members = file
                    .inner_classes()
                    .filter(|it| file.class_name(it.outer) == Some(path.name(class)));
                let members = members
                    .filter_map(|it| path.find(file.class_name(it.inner)?))
                    .map(Value::Class)
                    .collect();
                self.allocate(None, Data::Elements(members))
            }
            b"getClassLoader" if !path.is_in_jdk(class) => Value::NonNull,
            b"getSuperclass" if !path.is_interface(class) && path.jdk.is_some() => {
                path.superclass(class).map_or(Value::Null, Value::Class)
            }
            b"isInterface" => has(flags::INTERFACE),
            b"isEnum" => has(flags::ENUM),
            b"isArray" | b"isPrimitive" => Value::Int(0),
            b"isInstance" => Value::of_truth(
                self.values
                    .all_agree(call.at(1), |atom| self.is_instance(atom, path.name(class))),
            ),
            b"isAssignableFrom" => Value::of_truth(self.values.all_agree(call.at(1), |atom| {
                if let Value::Class(other) = atom {
                    Some(path.is_subtype(other, class))
                } else {
                    None
                }
            })),
            b"getEnumConstants" => self.enum_constants(Value::Class(class))?,
            b"newInstance" => self.construct(class)?,
            b"getField" | b"getDeclaredField" => self.reflect(class, true, name, None, required)?,
            b"getMethod" | b"getDeclaredMethod" | b"getConstructor" | b"getDeclaredConstructor" => {
                let name = if call.name.ends_with(b"Constructor") {
                    self.values.string(INIT)
                } else {
                    name
                };
                let count = if call.last() == Value::Null {
                    Some(0)
                } else {
                    self.array_length(call.last()).int()
                };
                self.reflect(class, false, name, count, required)?
            }
            _ => Value::Unknown,
        })
    }

    /// What a method such as `getDeclaredFields` gives, less what the class inherits.
    fn list_members(&mut self, class: ClassRef, method: &[u8]) -> Value {
        let is_listed = |member: &Declared| {
            let kind: &[u8] = match member.name() {
                CLINIT => return false,
                INIT => b"Constructors",
                _ if member.is_field() => b"Fields",
                _ => b"Methods",
            };
            method.ends_with(kind)
                && (method.starts_with(b"getDeclared") || member.is(flags::PUBLIC))
        };
        let members = self
            .path
            .fields(class)
            .chain(self.path.methods(class))
            .filter(is_listed);
        let mut listed: Vec<_> = members
            .map(|member| self.allocate(None, Data::Reflected(vec![member])))
            .collect();
        if listed.len() > MAX_ENTRIES {
            let rest = self.values.union(listed.drain(MAX_ENTRIES..));
            listed.push(rest);
        }
        self.allocate(None, Data::Elements(listed))
    }

    /// Looks up a field, or the methods with that many parameters, that have the `required` flags.
    fn reflect(
        &mut self,
        class: ClassRef,
        is_field: bool,
        name: Value,
        count: Option<i32>,
        required: u16,
    ) -> Returned {
        let (path, Some(name)) = (self.path, self.values.text(name)) else {
            self.note_blind_reflection();
            return Ok(Value::NonNull);
        };
        let fits = |member: &Declared| {
            member.name() == name
                && member.member.flags & required == required
                && count.is_none_or(|count| {
                    descriptor::parameters(member.descriptor()).count() == count as usize
                })
        };
        let declared = |class| -> Vec<_> {
            if is_field {
                path.fields(class).filter(fits).collect()
            } else {
                path.methods(class).filter(fits).collect()
            }
        };
        match path
            .supertypes(class)
            .take(if name == INIT { 1 } else { usize::MAX })
            .map(declared)
            .find(|found| !found.is_empty())
        {
            Some(found) => Ok(self.allocate(None, Data::Reflected(found))),
            None => self.throw_named(if is_field {
                "NoSuchFieldException"
            } else {
                "NoSuchMethodException"
            }),
        }
    }

    /// Describing a serializable class reads the `serialVersionUID` that it declares. JDK 25 initializes it in any case.
    fn is_initialized_by_lookup(&self, class: ClassRef) -> bool {
        let path = self.path;
        let declares_id = path
            .fields(class)
            .any(|field| field.name() == b"serialVersionUID");
        path.find(b"java/io/Serializable")
            .is_some_and(|it| path.is_subtype(class, it))
            && (declares_id || path.jdk.is_some_and(|version| version > 21))
    }

    /// Up to JDK 21, making a handle of a static initializes its class. Later JDKs wait for its first use.
    fn make_var_handle(&mut self, field: Value) {
        if let Some(Data::Reflected(members)) = self.data(field)
            && members[0].is(flags::STATIC)
            && self.path.jdk.is_none_or(|version| version <= 21)
        {
            self.trigger(members[0].class);
        }
    }

    fn use_reflected(&mut self, call: &Call) -> Returned {
        let Some(Data::Reflected(members)) = self.data(call.at(0)) else {
            return Ok(Value::Unknown);
        };
        let member = members[0];
        let is_alone = members.len() == 1;
        let mut arguments = Arguments::from_slice(&call.arguments[1..]);
        if member.is_field() {
            return Ok(if member.is(flags::STATIC) {
                self.get_static(member)
            } else {
                self.get_field(call.at(1), member)
            });
        } else if call.name == b"invokeWithArguments" {
            arguments.clear();
        } else if call.class.starts_with(b"java/lang/reflect/") {
            // A method gets a receiver, even if it is static, and then an array of arguments.
            arguments.truncate(usize::from(
                !member.is(flags::STATIC) && member.name() != INIT,
            ));
            for (index, parameter) in (0..).zip(descriptor::parameters(member.descriptor())) {
                arguments.extend(std::iter::repeat_n(
                    self.get_element(call.last(), Value::Int(index))
                        .or_unknown(),
                    descriptor::slots(parameter),
                ));
            }
        }
        let object = (member.name() == INIT).then(|| self.allocate(Some(member.class), Data::None));
        arguments.insert_many(0, object);
        let result = if is_alone {
            let run = |this: &mut Self| this.call_declared(member, &arguments);
            if call.class.starts_with(b"java/lang/reflect/") {
                self.wrapping(b"java/lang/reflect/InvocationTargetException", run)?
            } else {
                run(self)?
            }
        } else {
            // Which overload runs is not known, but each would initialize the class.
            self.trigger(member.class);
            if let Some(object) = object.and_then(|object| self.object_mut(object)) {
                object.is_opaque = true;
            }
            Value::Unknown
        };
        Ok(object.unwrap_or(result))
    }
}

/// Whether a method of `Class` leads towards running the class's code.
fn uses_class(method: &[u8]) -> bool {
    method == b"newInstance"
        || method == b"getEnumConstants"
        || [&b"Field"[..], b"Method", b"Constructor"]
            .iter()
            .any(|kind| method.strip_suffix(b"s").unwrap_or(method).ends_with(kind))
}

/// Whether a call runs a reflected method, or reads or writes a reflected field.
fn uses_member(call: &Call) -> bool {
    const TYPES: [&[u8]; 9] = [
        b"", b"Boolean", b"Byte", b"Char", b"Short", b"Int", b"Long", b"Float", b"Double",
    ];
    let accessed = call
        .name
        .strip_prefix(b"get")
        .or_else(|| call.name.strip_prefix(b"set"));
    call.name.starts_with(b"invoke")
        || call.name == b"newInstance"
        || accessed.is_some_and(|name| TYPES.contains(&name))
        || (call.class.ends_with(b"/VarHandle") && call.descriptor != b"()Ljava/lang/Class;")
}
