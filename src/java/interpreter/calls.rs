//! Invocation: which code a call reaches, and whether it is followed.

use std::rc::Rc;

use smallvec::SmallVec;

use super::flow::Path;
use super::heap::{Data, Lambda};
use super::limits::{BUDGET, LOADER_STEPS, MAX_INDIRECTIONS, MAX_RECURSION, MAX_SET_SIZE};
use super::models::{Call, is_of_language};
use super::value::Value;
use super::{Interpreter, MAX_UNKNOWN_BRANCHES, Returned, Thrown};
use crate::java::classfile::bytecode::{self, Instruction, op};
use crate::java::classfile::{Constant, INIT, MemberRef, RefKind, descriptor, flags};
use crate::java::classpath::{ClassRef, Declared};
use crate::java::hierarchy::Hierarchy;

pub type Arguments = SmallVec<[Value; 8]>;

/// A resolved reference to a member.
pub struct CallSite<'a> {
    pub reference: MemberRef<'a>,
    pub class: Option<ClassRef>,
    pub field: Option<Declared<'a>>,
    pub method: Option<Declared<'a>>,
    parameter_slots: usize,
    result_slots: usize,
}

fn slots(method: &[u8]) -> (usize, usize) {
    let mut parameters = descriptor::parameters(method);
    (
        parameters.by_ref().map(descriptor::slots).sum(),
        descriptor::slots(parameters.result()),
    )
}

impl<'a> Interpreter<'a> {
    pub(super) fn site(&mut self, from: ClassRef, index: u16) -> Option<Rc<CallSite<'a>>> {
        if let Some(site) = self.sites.get(&(from, index)) {
            return Some(site.clone());
        }
        let path = self.path;
        let reference @ MemberRef {
            kind,
            name,
            descriptor,
            ..
        } = path.file(from).ok()?.member_ref(index)?;
        let class = path.find(reference.class);
        let (parameter_slots, result_slots) = slots(descriptor);
        let (field, method) = match class {
            Some(class) if kind == RefKind::Field => (path.field(class, name, descriptor), None),
            Some(class) => (None, path.method(class, name, descriptor)),
            None => (None, None),
        };
        let site = Rc::new(CallSite {
            reference,
            class,
            field,
            method,
            parameter_slots,
            result_slots,
        });
        self.sites.insert((from, index), site.clone());
        Some(site)
    }

    pub(super) fn invoke(
        &mut self,
        from: ClassRef,
        instruction: &Instruction,
        path: &mut Path,
    ) -> Result<(), Thrown> {
        let site = match instruction.opcode {
            op::INVOKEDYNAMIC => None,
            _ => self.site(from, instruction.index()),
        };
        let Some(site) = site else {
            self.invoke_dynamic(from, instruction.index(), path);
            return Ok(());
        };
        let start = path.slots.len().saturating_sub(
            site.parameter_slots + usize::from(instruction.opcode != op::INVOKESTATIC),
        );
        let result = self.call(instruction.opcode, &site, &path.slots[start..])?;
        path.slots.truncate(start);
        path.push_sized(result, site.result_slots);
        Ok(())
    }

    fn call(&mut self, opcode: u8, site: &CallSite<'a>, arguments: &[Value]) -> Returned {
        if site.class.is_none() {
            self.require(site.reference.class)?;
        }
        match opcode {
            op::INVOKESTATIC => {
                if let Some(method) = site.method {
                    self.trigger(method.class);
                }
            }
            op::INVOKESPECIAL => {}
            _ => {
                return self.for_each_receiver(arguments, |this, arguments| {
                    this.dispatch(site.reference, site.method, arguments)
                });
            }
        }
        self.enter(site.reference, site.method, arguments)
    }

    /// Calls once for each member of the first argument. It throws only if they all do.
    pub(super) fn for_each_receiver(
        &mut self,
        arguments: &[Value],
        mut call: impl FnMut(&mut Self, &[Value]) -> Returned,
    ) -> Returned {
        let Some(&receivers @ Value::Set(_)) = arguments.first() else {
            return call(self, arguments);
        };
        let mut receivers = self.values.atoms(receivers);
        // The methods of a string run no other code, so nothing is lost with one.
        self.now.is_cut_short |=
            receivers.len() >= MAX_SET_SIZE && !matches!(receivers.last(), Some(Value::Str(_)));
        receivers.retain(|receiver| *receiver != Value::Null);
        let first_strong_update = self.now.first_strong_update;
        let mut arguments = Arguments::from_slice(arguments);
        let mut results = Arguments::new();
        let mut thrown = None;
        let before = self.now.after;
        let mut after = None;
        for &receiver in &receivers {
            arguments[0] = receiver;
            self.now.after = before;
            self.now.first_strong_update = if receivers.len() > 1 {
                self.heap.len() as u32
            } else {
                first_strong_update
            };
            self.now.steps += 4;
            match call(self, &arguments) {
                Ok(result) => {
                    results.push(result);
                    after = Some(self.junction(after.unwrap_or(self.now.after), self.now.after));
                }
                Err(exception) => thrown = Some(self.either(thrown, exception)),
            }
        }
        self.now.first_strong_update = first_strong_update;
        self.now.after = after.unwrap_or(before);
        let result = (thrown.is_none() || !results.is_empty()).then(|| self.values.union(results));
        self.outcome(result, thrown)
    }

    /// A virtual call on one receiver.
    pub(super) fn dispatch(
        &mut self,
        reference: MemberRef<'a>,
        resolved: Option<Declared<'a>>,
        arguments: &[Value],
    ) -> Returned {
        let path = self.path;
        let receiver = arguments.first().copied().unwrap_or(Value::Unknown);
        if self.now.following.is_some()
            && matches!(receiver, Value::Unknown | Value::NonNull)
            && !arguments.is_empty()
            && let Some(class) = path.find(reference.class).filter(|&it| !path.is_in_jdk(it))
        {
            let arguments = [&[self.stand_in_of_class(class)], &arguments[1..]].concat();
            return self.dispatch(reference, resolved, &arguments);
        }
        let method = match self
            .object(receiver)
            .map(|object| (object.class, &object.data))
        {
            _ if receiver == Value::Null => return Ok(Value::Unset),
            Some((_, Data::Lambda(lambda)))
                if lambda.name == reference.name
                    && resolved.is_none_or(|method| method.is(flags::ABSTRACT)) =>
            {
                return self.call_lambda(&lambda.clone(), &arguments[1..]);
            }
            Some((_, Data::Annotation(elements)))
                if let Some(&(_, value)) = elements.iter().find(|it| it.0 == reference.name) =>
            {
                return Ok(value);
            }
            Some((_, &Data::Proxy(handler))) if reference.name != b"getClass" => {
                return self.call_handler(handler, resolved, arguments);
            }
            Some((Some(class), _)) => match resolved {
                Some(resolved) => *self
                    .selected
                    .entry((class, resolved.class, resolved.index))
                    .or_insert_with(|| {
                        path.is_subtype(class, resolved.class)
                            .then(|| path.select(class, resolved))
                            .flatten()
                    }),
                None => path.class_method(class, reference.name, reference.descriptor),
            },
            // Without the receiver's class, only a method that cannot be overridden is known.
            _ => resolved.filter(|method| {
                method.is(flags::FINAL | flags::PRIVATE) || method.file.is(flags::FINAL)
            }),
        };
        if method.is_none() && receiver <= Value::NonNull {
            self.note_blindness();
        }
        self.enter(reference, method, arguments)
    }

    /// Runs a model of the method if there is one, and else its code.
    pub(super) fn enter(
        &mut self,
        reference: MemberRef<'a>,
        method: Option<Declared<'a>>,
        arguments: &[Value],
    ) -> Returned {
        let call = Call {
            class: reference.class,
            name: reference.name,
            descriptor: reference.descriptor,
            arguments,
        };
        let follows_loaders = self.now.following.is_some();
        if follows_loaders && let Some(result) = self.call_in_loading(&call, method) {
            return result;
        } else if is_of_language(reference.class)
            && let Some(result) = self.language(&call)
        {
            return result;
        } else if method.is_none_or(|method| self.path.is_in_jdk(method.class)) {
            let class = method.map_or(reference.class, |method| self.path.name(method.class));
            self.now.steps += 4;
            if let Some(result) = self.model(&Call { class, ..call }) {
                if follows_loaders {
                    self.watch_call(&Call { class, ..call }, result.unwrap_or(Value::Unknown));
                }
                return result;
            }
        }
        let method = method.filter(|method| !method.is(flags::ABSTRACT));
        match method.filter(|&method| {
            self.is_worth_following(method, arguments) && self.can_afford(method, arguments)
        }) {
            Some(method) => self.run_or_summarize(method, arguments),
            None => {
                if follows_loaders {
                    self.skip_in_loading(&call, method.is_some());
                }
                if reference.name == INIT
                    && let Some(&receiver) = arguments.first()
                    && let Some(object) = self.object_mut(receiver)
                {
                    object.is_opaque = true;
                }
                Ok(Value::Unknown)
            }
        }
    }

    /// The JDK's code matters where it can call back, or is the nest of the initializer at hand.
    fn is_worth_following(&self, method: Declared, arguments: &[Value]) -> bool {
        let is_foreign = |&argument: &Value| {
            self.object(argument).is_some_and(|object| {
                matches!(object.data, Data::Lambda(_))
                    || object.class.is_some_and(|class| !self.is_platform(class))
            })
        };
        let is_kin = |class: ClassRef| {
            self.path
                .name(method.class)
                .starts_with(self.path.name(class))
        };
        !self.is_platform(method.class)
            || arguments.iter().any(is_foreign)
            || self.now.class.is_some_and(is_kin)
    }

    fn can_afford(&mut self, method: Declared, arguments: &[Value]) -> bool {
        let key = (method.class, method.index);
        let is_repeated = |this: &Self| {
            let frames = this
                .now
                .frames
                .iter()
                .filter(|(place, _)| (place.method.class, place.method.index) == key);
            frames.count() >= MAX_RECURSION[usize::from(this.now.first_strong_update != 0)]
        };
        let is_remote = self.now.unknown_branches > MAX_UNKNOWN_BRANCHES
            || (self.requested().is_some() && self.now.steps > LOADER_STEPS);
        if (is_remote && !self.bears_on_loading(arguments))
            || self.is_past_deadline(0)
            || is_repeated(self)
        {
            return false;
        }
        let deepest = BUDGET
            .iter()
            .find(|&&(steps, _)| self.now.steps < steps)
            .map_or(0, |&(_, deepest)| deepest);
        self.now.is_cut_short |= self.now.frames.len() >= deepest;
        self.now.frames.len() < deepest
    }

    fn invoke_dynamic(&mut self, from: ClassRef, index: u16, path: &mut Path) -> Option<()> {
        let file = self.path.file(from).ok()?;
        let Constant::InvokeDynamic {
            bootstrap,
            name_and_type,
        } = file.constant(index)?
        else {
            return None;
        };
        let (name, descriptor) = file.name_and_type(name_and_type)?;
        let (parameter_slots, result_slots) = slots(descriptor);
        let arguments = path
            .slots
            .split_off(path.slots.len().saturating_sub(parameter_slots));
        let result = file
            .bootstrap(bootstrap)
            .and_then(|(handle, mut constants)| {
                match file
                    .method_handle(handle)
                    .and_then(|(_, member)| file.member_ref(member))?
                    .class
                {
                    b"java/lang/invoke/LambdaMetafactory" => {
                        let (handle_kind, target) = file.method_handle(constants.nth(1)?)?;
                        let interface =
                            descriptor::class_of(descriptor::parameters(descriptor).result())
                                .and_then(|name| self.path.find(name));
                        // The lambda's class is initialized at once, and with it the interfaces that have default methods.
                        let path = self.path;
                        let supertypes = interface
                            .filter(|&interface| !self.is_platform(interface))
                            .into_iter()
                            .flat_map(|interface| path.supertypes(interface));
                        for supertype in
                            supertypes.filter(|&supertype| path.has_default_methods(supertype))
                        {
                            self.trigger(supertype);
                        }
                        Some(self.allocate(
                            interface,
                            Data::Lambda(Box::new(Lambda {
                                handle_kind,
                                caller: from,
                                target,
                                name,
                                captured: arguments,
                            })),
                        ))
                    }
                    // A record's `hashCode` and `toString` call those of its components.
                    b"java/lang/runtime/ObjectMethods" if arguments.len() == 1 => {
                        let own = if name == b"hashCode" {
                            &b"()I"[..]
                        } else {
                            b"()Ljava/lang/String;"
                        };
                        for field in self
                            .path
                            .fields(from)
                            .filter(|field| !field.is(flags::STATIC))
                        {
                            let component = self.get_field(arguments[0], field);
                            self.call_override(component, name, own);
                        }
                        None
                    }
                    b"java/lang/invoke/StringConcatFactory" => {
                        let recipe = constants
                            .next()
                            .and_then(|recipe| self.constant(from, recipe).ok());
                        Some(self.concatenate(recipe, descriptor, &arguments))
                    }
                    _ => None,
                }
            });
        path.push_sized(result.unwrap_or(Value::Unknown), result_slots);
        Some(())
    }

    fn call_lambda(&mut self, lambda: &Lambda<'a>, given: &[Value]) -> Returned {
        let Some(site) = self.site(lambda.caller, lambda.target) else {
            return Ok(Value::Unknown);
        };
        let opcode = bytecode::of_handle(lambda.handle_kind).unwrap_or(op::INVOKESTATIC);
        let object = (site.reference.name == INIT)
            .then(|| self.instantiate(site.reference.class))
            .transpose()?;
        let mut arguments: Arguments = object
            .iter()
            .chain(&lambda.captured)
            .chain(given)
            .copied()
            .collect();
        arguments.resize(
            site.parameter_slots + usize::from(opcode != op::INVOKESTATIC),
            Value::Unknown,
        );
        self.indirectly(|this| this.call(opcode, &site, &arguments))
            .map(|result| object.unwrap_or(result))
    }

    pub(super) fn indirectly(&mut self, call: impl FnOnce(&mut Self) -> Returned) -> Returned {
        self.now.steps += 4;
        if self.now.indirections >= MAX_INDIRECTIONS || self.now.steps > BUDGET[2].0 {
            self.now.is_cut_short = true;
            return Ok(Value::Unknown);
        }
        self.now.indirections += 1;
        let result = call(self);
        self.now.indirections -= 1;
        result
    }

    /// Calls a function that was given to a modelled method: a lambda, or an object of a functional interface.
    pub(super) fn apply(&mut self, function: Value, given: &[Value]) -> Returned {
        const NAMES: [&[u8]; 9] = [
            b"run", b"call", b"compute", b"get", b"apply", b"accept", b"test", b"compare",
            b"invoke",
        ];
        let arguments: Arguments = [function].iter().chain(given).copied().collect();
        self.for_each_receiver(&arguments, |this, arguments| {
            let (path, Some(object)) = (this.path, this.object(arguments[0])) else {
                this.note_blindness();
                return Ok(Value::Unknown);
            };
            if let Data::Lambda(lambda) = &object.data {
                return this.call_lambda(&lambda.clone(), &arguments[1..]);
            }
            let methods = object
                .class
                .into_iter()
                .flat_map(|class| path.superclasses(class))
                .flat_map(|class| path.methods(class));
            let fits = |method: &Declared| {
                NAMES.contains(&method.name())
                    && !method.is(flags::STATIC)
                    && slots(method.descriptor()).0 <= given.len()
            };
            // A `FutureTask` has `get` too, but a thread calls `run`.
            let method = methods
                .filter(fits)
                .min_by_key(|method| NAMES.iter().position(|&name| name == method.name()));
            method.map_or(Ok(Value::Unknown), |method| {
                this.call_declared(method, arguments)
            })
        })
    }

    /// Calls a method that takes no arguments, if the object's class has one that is not the JDK's.
    pub(super) fn call_override(
        &mut self,
        object: Value,
        name: &[u8],
        descriptor: &[u8],
    ) -> Option<Returned> {
        let method = self
            .path
            .class_method(self.object(object)?.class?, name, descriptor)?;
        (!self.path.is_in_jdk(method.class)).then(|| self.call_declared(method, &[object]))
    }

    /// Calls a method that reflection has chosen. Arguments that are missing are unknown.
    pub(super) fn call_declared(&mut self, method: Declared<'a>, given: &[Value]) -> Returned {
        let mut arguments = Arguments::from_slice(given);
        arguments.resize(
            slots(method.descriptor()).0 + usize::from(!method.is(flags::STATIC)),
            Value::Unknown,
        );
        let reference = MemberRef {
            kind: RefKind::Method,
            class: self.path.name(method.class),
            name: method.name(),
            descriptor: method.descriptor(),
        };
        self.indirectly(|this| {
            if method.is(flags::STATIC) || reference.name == INIT {
                this.trigger(method.class);
                return this.enter(reference, Some(method), &arguments);
            }
            this.for_each_receiver(&arguments, |this, arguments| {
                this.dispatch(reference, Some(method), arguments)
            })
        })
    }
}
