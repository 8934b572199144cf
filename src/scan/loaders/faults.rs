//! The ways in which any user of a loader could use it from two threads.

use indexmap::IndexSet;

use super::profile::missing_superclass;
use super::rig::{Caller, Rig, Task};
use crate::confirm::loader::{Use, Wiring};
use crate::java::classfile::bytecode::op;
use crate::java::classfile::{INIT, descriptor, flags, text};
use crate::java::classpath::{ClassRef, Declared};
use crate::java::hierarchy::Hierarchy;
use crate::java::interpreter::limits::{MAX_HOLDERS, MAX_WIRINGS};
use crate::java::interpreter::{Act, LockRole, Monitor, Supplied};
use crate::java::loaders::{Route, SAMPLE, Specimen};
use crate::scan::holders::takes_lock;
use crate::scan::users::public_ways;
use crate::scan::wording::without_package;
use crate::scan::{FindingKind, Reach, Scanner};

/// Another class of the sample's package, one that a second loader has, and one that nobody has.
const SIBLING: &str = "sample.Two";
const FOREIGN: &str = "foreign.Three";
const ABSENT: &str = "absent.Four";

impl<'a> Scanner<'a> {
    /// Adds the faults of the loaders among `classes`.
    pub(in crate::scan) fn loader_faults(&mut self, classes: &[ClassRef]) {
        for &class in classes {
            let mut is_read = true;
            if !self.interpreter.is_loader_class(class) {
                is_read = self.path.jdk.is_none() || missing_superclass(self.path, class).is_none();
            } else if self
                .path
                .file(class)
                .is_ok_and(|file| !file.is(flags::ABSTRACT))
            {
                for specimen in Specimen::all(&mut self.interpreter, class) {
                    is_read &= specimen.routes.unread.is_empty();
                    self.alone(&specimen);
                    self.connected(&specimen);
                }
            }
            if !is_read {
                self.scan.unseen.loaders.push(self.path.binary_name(class));
            }
        }
    }

    fn has_fault(&self, class: ClassRef, kind: FindingKind) -> bool {
        let name = self.path.binary_name(class);
        self.scan
            .findings
            .iter()
            .any(|it| it.kind == kind && it.loader.as_ref() == Some(&name))
    }

    fn try_fault(
        &mut self,
        rig: &Rig<'a>,
        callers: [&Caller; 2],
        kind: FindingKind,
        wiring: Option<&Wiring>,
    ) {
        if !self.has_fault(rig.class_of(&self.interpreter, 0), kind)
            && let Some(finding) = self.loader_finding(rig, &callers, kind, Reach::Public, wiring)
        {
            self.scan.findings.push(finding);
        }
    }

    fn try_pairs(&mut self, rig: &Rig<'a>, callers: &[Caller], wiring: Option<&Wiring>) {
        for (index, first) in callers.iter().enumerate() {
            for second in &callers[index + 1..] {
                self.try_fault(rig, [first, second], FindingKind::Deadlock, wiring);
            }
        }
    }

    fn alone(&mut self, specimen: &Specimen<'a>) {
        let routes = &specimen.routes;
        let mut rig = Rig::new(
            &mut self.interpreter,
            specimen.world.clone(),
            &[specimen.loader],
        );
        rig.routes.insert((0, SAMPLE.to_owned()), routes.clone());
        rig.owned
            .extend([(0, SAMPLE.to_owned()), (0, SIBLING.to_owned())]);
        let locks: IndexSet<_> = routes
            .all()
            .flat_map(Route::actions)
            .filter_map(|it| {
                if let Act::Lock(lock) = it.act {
                    Some(lock)
                } else {
                    None
                }
            })
            .collect();
        // A deadlock needs two locks, of which the VM can take one.
        let has_hidden_lock =
            rig.participants[0].is_serial && !locks.contains(&specimen.loader.monitor());
        let may_deadlock = locks.len() + usize::from(has_hidden_lock) > 1;
        let [direct, sibling] = [SAMPLE, SIBLING].map(|name| rig.caller(0, name, false));
        for variant in 0..routes.defining.len().max(1) {
            rig.variant = variant;
            if may_deadlock {
                rig.read(&mut self.interpreter, 0, SIBLING);
                rig.read(&mut self.interpreter, 0, ABSENT);
                let callers = [
                    direct.clone(),
                    rig.caller(0, SAMPLE, true),
                    sibling.clone(),
                    rig.caller(0, ABSENT, false),
                    rig.caller(0, ABSENT, true),
                ];
                self.try_pairs(&rig, &callers, None);
            }
            // Only locks that are all known can be shown to keep nobody out.
            let Some(route) = routes
                .defining
                .get(variant)
                .filter(|_| routes.has_all_locks())
            else {
                continue;
            };
            self.try_fault(
                &rig,
                [&direct, &direct],
                FindingKind::DuplicateDefinition,
                None,
            );
            if route
                .actions()
                .take_while(|it| it.act != Act::ClaimPackage)
                .any(|it| it.act == Act::DefinePackage)
            {
                rig.read(&mut self.interpreter, 0, SIBLING);
                self.try_fault(&rig, [&direct, &sibling], FindingKind::PackageRace, None);
            }
        }
        rig.variant = 0;
        let vm = rig.caller(0, SAMPLE, true);
        for &lock in locks.iter().filter(|_| may_deadlock) {
            for holder in self.holders_beside(&mut rig, specimen, lock) {
                self.try_fault(&rig, [&holder, &direct], FindingKind::Deadlock, None);
                self.try_fault(&rig, [&holder, &vm], FindingKind::Deadlock, None);
            }
        }
    }

    /// The public calls that hold one of a loader's further locks while they lock or ask for more.
    fn holders_beside(
        &mut self,
        rig: &mut Rig<'a>,
        specimen: &Specimen<'a>,
        lock: Monitor,
    ) -> Vec<Caller> {
        let path = self.path;
        let taking = specimen.routes.all().find_map(|route| route.taking(lock));
        let taker = taking.and_then(|it| {
            Some(
                self.interpreter
                    .stacks
                    .frames(it.trace)
                    .first()?
                    .method
                    .class,
            )
        });
        if self
            .interpreter
            .role_of_lock(lock, Some(specimen.loader), SAMPLE)
            != LockRole::Other
        {
            return Vec::new();
        }
        let classes: IndexSet<_> = taker
            .into_iter()
            .chain(path.superclasses(specimen.class))
            .filter(|&it| !path.is_in_jdk(it))
            .collect();
        let methods = classes
            .into_iter()
            .flat_map(|class| public_ways(path, class, takes_lock));
        let mut holders = Vec::new();
        for method in methods
            .filter(|it| it.name() != INIT && it.name() != b"loadClass")
            .take(MAX_HOLDERS)
        {
            let run =
                self.interpreter
                    .call_beside(&rig.world, specimen.loader, lock, method, SAMPLE);
            let route = Route(
                run.history
                    .actions()
                    .map(|(moment, it)| (moment, it.clone()))
                    .collect(),
            );
            let is_nested = |held| {
                self.interpreter
                    .stacks
                    .monitors(held)
                    .iter()
                    .any(|it| it.lock() == lock.lock())
            };
            if !route.actions().any(|it| is_nested(it.held)) {
                continue;
            }
            for (loader, name) in Vec::from_iter(rig.requests(&route)) {
                rig.read(&mut self.interpreter, loader, &name);
            }
            let class = path.binary_name(method.class);
            holders.push(Caller {
                call: format!(
                    "{}.{}(...), with the loader as its context",
                    without_package(&class),
                    text(method.name())
                ),
                task: Task::Code(route),
                usage: Some(Use::Call {
                    class,
                    method: signature(method),
                }),
            });
        }
        holders
    }

    /// Tries the loader with a second one: a peer that it is told of, or a child that it makes.
    fn connected(&mut self, specimen: &Specimen<'a>) {
        let path = self.path;
        let classes = path
            .superclasses(specimen.class)
            .filter(|&it| !path.is_in_jdk(it));
        let methods = classes.flat_map(|it| path.methods(it)).filter(|it| {
            it.name() != INIT && !it.is(flags::STATIC | flags::PRIVATE | flags::ABSTRACT)
        });
        let wirings: Vec<_> = methods
            .filter_map(|it| Some((it, self.takes_peer(it, specimen.class)?)))
            .take(MAX_WIRINGS)
            .collect();
        for (method, is_peer) in wirings {
            let Some(mut rig) = self.connect(specimen, method, is_peer) else {
                continue;
            };
            rig.owned
                .extend([(0, SAMPLE.to_owned()), (1, FOREIGN.to_owned())]);
            // Most such methods connect nothing that a request gets to.
            rig.read(&mut self.interpreter, 0, FOREIGN);
            let other = rig.participants[1].loader;
            if !rig.routes[0]
                .all()
                .flat_map(Route::actions)
                .any(|it| self.interpreter.loader_in(&it.act) == Some(other))
            {
                continue;
            }
            let requests = [(0, FOREIGN), (1, SAMPLE), (1, ABSENT), (0, ABSENT)];
            for (loader, name) in requests {
                rig.read(&mut self.interpreter, loader, name);
            }
            // Loaders that pass a missing name back and forth for ever are connected as nobody would.
            let asks_other = |loader: usize| {
                rig.route(&(loader, ABSENT.to_owned()))
                    .is_some_and(|route| rig.requests(route).any(|it| it.0 != loader))
            };
            if !(asks_other(0) && asks_other(1)) {
                let callers = requests.map(|(loader, name)| rig.caller(loader, name, true));
                self.try_pairs(
                    &rig,
                    &callers,
                    Some(&Wiring {
                        method: signature(method),
                        is_peer,
                    }),
                );
            }
        }
    }

    /// True if the method takes another loader of this class, false if it makes a loader, and None if it does neither.
    fn takes_peer(&self, method: Declared, class: ClassRef) -> Option<bool> {
        let path = self.path;
        let loader_class = |name: &[u8]| {
            path.find(name)
                .filter(|&it| self.interpreter.is_loader_class(it))
        };
        let loader_type =
            |descriptor: &[u8]| loader_class(descriptor.strip_prefix(b"L")?.strip_suffix(b";")?);
        let mut parameters = descriptor::parameters(method.descriptor());
        let has_peer = parameters
            .by_ref()
            .filter_map(loader_type)
            .filter(|&it| path.is_subtype(class, it))
            .count()
            > 0;
        let mut made = method
            .file
            .code(method.member)?
            .instructions()
            .filter(|it| it.opcode == op::NEW);
        let has_child = loader_type(parameters.result()).is_some()
            && made.any(|it| {
                method
                    .file
                    .class_name(it.index())
                    .and_then(loader_class)
                    .is_some()
            });
        (has_peer || has_child).then_some(!has_child)
    }

    /// Each loader is told of the other under that one's package, and under the name of its class.
    fn connect(
        &mut self,
        specimen: &Specimen<'a>,
        method: Declared<'a>,
        is_peer: bool,
    ) -> Option<Rig<'a>> {
        let interpreter = &mut self.interpreter;
        let mut world = specimen.world.clone();
        let first = specimen.loader;
        let package = |name: &'static str| name.split('.').next().unwrap_or_default();
        let supplied = |loader, text| Supplied {
            loader,
            text: Some(text),
            flag: None,
        };
        if !is_peer {
            let child =
                interpreter.wire(&mut world, first, method, supplied(None, package(FOREIGN)))?;
            return Some(Rig::new(interpreter, world, &[first, child]));
        }
        let second = interpreter.new_loader(
            &mut world,
            specimen.class,
            specimen.constructor,
            specimen.flag,
        );
        for (loader, peer, name) in [(first, second, FOREIGN), (second, first, SAMPLE)] {
            for text in [package(name), name] {
                interpreter.wire(&mut world, loader, method, supplied(Some(peer), text));
            }
        }
        Some(Rig::new(interpreter, world, &[first, second]))
    }
}

fn signature(method: Declared) -> String {
    text(&[method.name(), method.descriptor()].concat())
}
