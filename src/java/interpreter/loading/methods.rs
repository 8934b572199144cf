//! The methods of `ClassLoader` that are native, or that stand for what the VM does. Its `loadClass` is followed as it is.

use super::stand_ins::Role;
use super::{Act, Asked, CLASS_LOADER, NOT_FOUND, Unread};
use crate::java::classfile::{INIT, binary_name, text};
use crate::java::classpath::Declared;
use crate::java::interpreter::models::Call;
use crate::java::interpreter::value::Value;
use crate::java::interpreter::{Interpreter, Monitor, Returned};

impl<'a> Interpreter<'a> {
    /// What is modelled in every activation, as an initializer can register a loader's class or make a loader.
    pub(in crate::java::interpreter) fn make_loader(&mut self, call: &Call) -> Option<Value> {
        if call.name == b"registerAsParallelCapable" {
            let trace = self.trace();
            let caller = self.now.frames.last()?.0.method.class;
            self.now.class?;
            self.loaders.registered.entry(caller).or_insert(trace);
            return Some(Value::Unknown);
        }
        (call.name == INIT).then_some(())?;
        let parent = call
            .of_type(b"/ClassLoader;")
            .unwrap_or_else(|| self.system_loader());
        self.put_field(call.at(0), self.parent_field()?, parent);
        Some(Value::Unknown)
    }

    pub(super) fn parent_field(&self) -> Option<Declared<'a>> {
        self.path.field(
            self.path.find(CLASS_LOADER)?,
            b"parent",
            b"Ljava/lang/ClassLoader;",
        )
    }

    pub(super) fn parent(&mut self, loader: Value) -> Value {
        match self.parent_field() {
            Some(field) if self.as_loader(loader).is_some() => self.get_field(loader, field),
            _ => self.system_loader(),
        }
    }

    /// None if the call is like any other. `method` is what it selects.
    pub(in crate::java::interpreter) fn call_in_loading(
        &mut self,
        call: &Call,
        method: Option<Declared<'a>>,
    ) -> Option<Returned> {
        let class = method
            .map(|it| it.class)
            .or_else(|| self.path.find(call.class))?;
        let receiver = call.at(0);
        let name = call.of_type(b"Ljava/lang/String;");
        let is_loader = self.is_loader_class(class);
        if let Some(name) = name
            && is_loader
            && call.name == b"loadClass"
            && !call.is_static()
        {
            let is_other_name = self.values.text(name).is_some() && !self.has_requested_name(name);
            if self.requested().is_none() || Some(receiver) != self.subject() || is_other_name {
                return Some(self.ask(receiver, name, false));
            }
        }
        if !self.path.is_in_jdk(class) {
            // Code that must also run on JDK 6 has a helper call this method by reflection.
            let loader = self.subject().filter(|it| {
                call.name == b"getClassLoadingLock" && !is_loader && call.arguments.contains(it)
            })?;
            return self.method_of_loader(
                &Call {
                    arguments: &[loader, name?],
                    ..*call
                },
                None,
            );
        } else if is_loader {
            return self.method_of_loader(call, method);
        }
        let worker = self.now.worker;
        match (self.path.name(class), call.name) {
            (b"java/lang/Class", b"forName")
                if let Some(loader) = call.of_type(b"/ClassLoader;") =>
            {
                let ask = |this: &mut Self, loader: &[Value]| this.ask(loader[0], call.at(0), true);
                Some(self.for_each_receiver(&[loader], ask))
            }
            (b"java/lang/Class", b"forName") if self.has_requested_name(receiver) => {
                Some(self.ask(Value::Null, receiver, true))
            }
            (b"java/lang/Thread", b"setContextClassLoader") => {
                self.following().contexts.insert(worker, call.at(1));
                Some(Ok(Value::Unknown))
            }
            (b"java/lang/Thread", b"getContextClassLoader") => {
                // A thread inherits the context of the one that made it.
                let contexts = &self.following().contexts;
                Some(Ok(contexts
                    .get(&worker)
                    .or(contexts.get(&None))
                    .copied()
                    .unwrap_or(Value::NonNull)))
            }
            _ => self.foresee_call(call).map(Ok),
        }
    }

    fn method_of_loader(&mut self, call: &Call, method: Option<Declared<'a>>) -> Option<Returned> {
        let loader = call.at(0);
        let is_subject = Some(loader) == self.subject() && self.requested().is_some();
        Some(Ok(match call.name {
            INIT => self.make_loader(call)?,
            b"getParent" => self.parent(loader),
            b"getSystemClassLoader" | b"getPlatformClassLoader" => self.system_loader(),
            b"getClassLoadingLock" => match self.as_loader(loader) {
                Some(made) if self.unregistered(self.class_of_loader(made)).is_none() => {
                    self.part_of(loader, |id| Monitor::Bin(id, call.at(1)))
                }
                _ => loader,
            },
            b"findLoadedClass" => {
                if is_subject {
                    self.act(Act::FindLoaded);
                }
                Value::Null
            }
            b"findSystemClass" => {
                let system = self.system_loader();
                return Some(self.ask(system, call.last(), false));
            }
            b"findBootstrapClassOrNull" => self
                .ask(Value::Null, call.last(), false)
                .unwrap_or(Value::Null),
            b"loadClass" | b"findClass"
                if method.is_some_and(|it| it.file.name() == CLASS_LOADER) =>
            {
                return Some(self.run(method?, call.arguments));
            }
            // That of a `URLClassLoader`, which defines its packages safely.
            b"findClass" => {
                self.now.may_throw = self.throw(self.path.find(NOT_FOUND)).err();
                self.define(loader)
            }
            b"defineClass" => self.define(loader),
            b"getPackage" | b"getDefinedPackage" if is_subject => {
                self.act(Act::FindPackage);
                Value::Null
            }
            b"definePackage" if is_subject => {
                if self.throw_named("IllegalArgumentException").is_ok() {
                    self.act(Act::DefinePackage);
                }
                Value::NonNull
            }
            _ => {
                self.look_at(loader);
                Value::Unknown
            }
        }))
    }

    fn define(&mut self, loader: Value) -> Value {
        if Some(loader) == self.subject() && self.requested().is_some() {
            let retries = self.throw_named("LinkageError").is_err();
            self.act(Act::Define { retries });
        } else if let Some(other) = self.as_loader(loader) {
            self.note_unread(Unread::OtherDefiner);
            // The VM defines under the monitor of a serial loader.
            if self.unregistered(self.class_of_loader(other)).is_some() {
                self.act(Act::Lock(other.monitor()));
            }
        }
        self.stand_in(Role::Defined, None)
    }

    fn ask(&mut self, loader: Value, name: Value, by_vm: bool) -> Returned {
        let parent = self.subject().map(|subject| self.parent(subject));
        let asked = match self.as_loader(loader) {
            Some(made) => Asked::Loader(made),
            None if loader == Value::Null
                || (loader == self.system_loader() && Some(loader) != parent) =>
            {
                Asked::System
            }
            None => Asked::Parent,
        };
        let known = self.values.text(name).map(text);
        let name = match self.requested() {
            Some(requested) if known.is_none() || self.has_requested_name(name) => {
                requested.to_owned()
            }
            _ => known.unwrap_or_else(|| self.following().any_name.clone()),
        };
        let fails = self.requested() == Some(&name);
        self.act(Act::Ask { asked, name, by_vm });
        if fails {
            self.throw(self.path.find(NOT_FOUND))
        } else {
            Ok(Value::NonNull)
        }
    }

    /// A call that was not followed. If it is to find the class, it may fail to.
    pub(in crate::java::interpreter) fn skip_in_loading(&mut self, call: &Call, has_code: bool) {
        let is_own = self
            .path
            .find(call.class)
            .is_none_or(|class| !self.path.is_in_jdk(class));
        if !is_own || !call.arguments.iter().any(|&it| self.has_requested_name(it)) {
            return;
        }
        if call.result() == b"Ljava/lang/Class;" {
            self.now.may_throw = self.throw(self.path.find(NOT_FOUND)).err();
        }
        if call.result() == b"Ljava/lang/Class;" || (!has_code && call.result() == b"[B") {
            self.note_unread(Unread::Call(format!(
                "{}.{}",
                binary_name(call.class),
                text(call.name)
            )));
        }
    }
}
