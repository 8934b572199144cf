//! The ways in which a loader's own code can connect it to a second one.

use super::faults::{ABSENT, FOREIGN, signature};
use super::rig::Rig;
use crate::confirm::loader::Wiring;
use crate::java::classfile::bytecode::op;
use crate::java::classfile::{INIT, descriptor, flags};
use crate::java::classpath::{ClassRef, Declared};
use crate::java::hierarchy::Hierarchy;
use crate::java::interpreter::limits::MAX_WIRINGS;
use crate::java::interpreter::{LoaderRef, Supplied, World};
use crate::java::loaders::{Route, Specimen};
use crate::scan::Scanner;

const FOREIGN_PACKAGE: &str = "foreign";

impl<'a> Scanner<'a> {
    /// Tries the loader with a peer that it is told of, a child that it makes, or one whose constructor makes itself known.
    pub(super) fn try_with_second(&mut self, specimen: &Specimen<'a>) {
        let path = self.path;
        let classes = path
            .superclasses(specimen.class)
            .filter(|&it| !path.is_in_jdk(it));
        let methods = classes.flat_map(|it| path.methods(it)).filter(|it| {
            it.name() != INIT
                && !it.is(flags::STATIC | flags::PRIVATE | flags::PROTECTED | flags::ABSTRACT)
        });
        let wirings: Vec<_> = methods
            .filter_map(|it| Some((it, self.wiring(it, specimen.class)?)))
            .take(MAX_WIRINGS)
            .chain(specimen.constructor.map(|it| (it, Wiring::Constructor)))
            .collect();
        for (method, wiring) in wirings {
            let mut world = specimen.world.clone();
            if let Some(second) = self.connect(specimen, &mut world, method, &wiring) {
                let rig = Rig::new(&mut self.interpreter, world, &[specimen.loader, second]);
                self.try_connected(rig, &specimen.sample, &wiring);
            }
        }
    }

    fn try_connected(&mut self, mut rig: Rig<'a>, sample: &str, wiring: &Wiring) {
        rig.owned
            .extend([(0, sample.to_owned()), (1, FOREIGN.to_owned())]);
        // Most such methods connect nothing that a request gets to.
        rig.read(&mut self.interpreter, 0, FOREIGN);
        let second = rig.participants[1].loader;
        let involves_second = |route: &Route| {
            route
                .actions()
                .any(|it| self.interpreter.loader_in(&it.act) == Some(second))
        };
        if !rig.routes[0].all().any(involves_second) {
            return;
        }
        let requests = [(0, FOREIGN), (1, sample), (1, ABSENT), (0, ABSENT)];
        for (loader, name) in requests {
            rig.read(&mut self.interpreter, loader, name);
        }
        // Loaders that must pass a missing name back and forth for ever are connected as nobody would.
        let must_ask_other = |loader: usize| {
            let routes = rig.routes.get(&(loader, ABSENT.to_owned()));
            routes.is_some_and(|it| {
                !it.may_give_up && rig.requests(&it.missing).any(|it| it.0 != loader)
            })
        };
        if !(must_ask_other(0) && must_ask_other(1)) {
            let callers = requests.map(|(loader, name)| rig.caller(loader, name, true));
            self.try_pairs(&rig, &callers, Some(wiring));
        }
    }

    /// How the method connects a loader of this class to a second one, if it does.
    fn wiring(&self, method: Declared, class: ClassRef) -> Option<Wiring> {
        let path = self.path;
        let loader_class = |name: &[u8]| {
            path.find(name)
                .filter(|&it| self.interpreter.is_loader_class(it))
        };
        let loader_type =
            |descriptor: &[u8]| loader_class(descriptor.strip_prefix(b"L")?.strip_suffix(b";")?);
        let parameters = || descriptor::parameters(method.descriptor());
        let takes_peer = parameters()
            .filter_map(loader_type)
            .any(|it| path.is_subtype(class, it));
        let code = method.file.code(method.member)?;
        let mut made = code
            .instructions()
            .filter(|it| it.opcode == op::NEW)
            .filter_map(|it| method.file.class_name(it.index()));
        if loader_type(parameters().result()).is_some() && made.any(|it| loader_class(it).is_some())
        {
            Some(Wiring::Child(signature(method)))
        } else {
            takes_peer.then(|| Wiring::Peer(signature(method)))
        }
    }

    /// Makes the second loader. A peer is made known under its package, and under the name of its class.
    fn connect(
        &mut self,
        specimen: &Specimen<'a>,
        world: &mut World<'a>,
        method: Declared<'a>,
        wiring: &Wiring,
    ) -> Option<LoaderRef> {
        let interpreter = &mut self.interpreter;
        let first = specimen.loader;
        let for_method = |loader, text| Supplied {
            loader,
            text: Some(text),
            flag: None,
        };
        let for_constructor = |loader| Supplied {
            loader,
            text: None,
            flag: Some(specimen.flag),
        };
        match wiring {
            Wiring::Child(_) => {
                interpreter.wire(world, first, method, for_method(None, FOREIGN_PACKAGE))
            }
            Wiring::Constructor => Some(interpreter.new_loader(
                world,
                specimen.class,
                Some(method),
                for_constructor(Some(first)),
            )),
            Wiring::Peer(_) => {
                let second = interpreter.new_loader(
                    world,
                    specimen.class,
                    specimen.constructor,
                    for_constructor(None),
                );
                for text in [FOREIGN_PACKAGE, FOREIGN] {
                    interpreter.wire(world, first, method, for_method(Some(second), text));
                }
                for text in [specimen.package(), &specimen.sample] {
                    interpreter.wire(world, second, method, for_method(Some(first), text));
                }
                Some(second)
            }
        }
    }
}
