//! What passes a call on to other code: a proxy, and a method handle that adapts another.

use super::Call;
use crate::java::classfile::descriptor;
use crate::java::classpath::{ClassRef, Declared};
use crate::java::hierarchy::Hierarchy;
use crate::java::interpreter::heap::Data;
use crate::java::interpreter::value::Value;
use crate::java::interpreter::{Interpreter, Returned};

impl<'a> Interpreter<'a> {
    pub(super) fn proxy(&mut self, call: &Call) -> Value {
        let interfaces = self.elements(call.at(1));
        let mut only = None;
        for interface in self.values.atoms(interfaces) {
            if let Value::Class(interface) = interface {
                self.make_proxy_class(interface);
                only = (interfaces == Value::Class(interface)).then_some(interface);
            }
        }
        self.allocate(only, Data::Proxy(call.last()))
    }

    /// Up to JDK 17, a proxy's class finds each interface with `Class.forName`, to look up its methods.
    /// On every JDK it initializes those that have default methods, as any class does.
    pub(super) fn make_proxy_class(&mut self, interface: ClassRef) {
        let path = self.path;
        for supertype in path
            .supertypes(interface)
            .filter(|&it| path.has_default_methods(it))
        {
            self.trigger(supertype);
        }
        if path.jdk.is_none_or(|version| version <= 17) {
            self.trigger(interface);
        }
    }

    /// A call on a proxy, whose arguments begin with the proxy.
    pub(in crate::java::interpreter) fn call_handler(
        &mut self,
        handler: Value,
        method: Option<Declared<'a>>,
        arguments: &[Value],
    ) -> Returned {
        let Some(method) = method else {
            return Ok(Value::Unknown);
        };
        let reflected = self.allocate(None, Data::Reflected(vec![method]));
        let mut slot = 1;
        let mut values = Vec::new();
        for parameter in descriptor::parameters(method.descriptor()) {
            values.push(arguments.get(slot).copied().unwrap_or(Value::Unknown));
            slot += descriptor::slots(parameter);
        }
        let values = self.allocate(None, Data::Elements(values));
        self.apply(handler, &[arguments[0], reflected, values])
    }

    /// `MethodHandles.insertArguments` and its like give a handle that runs the same method.
    pub(super) fn adapted_handle(&mut self, call: &Call) -> Value {
        let handles = call
            .parameters()
            .filter(|(parameter, _)| parameter.ends_with(b"/MethodHandle;"));
        let handles = self.values.union(handles.map(|(_, handle)| handle));
        handles.or_unknown()
    }
}
