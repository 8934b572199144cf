//! The ways in which any user of a loader could use it from two threads.

use indexmap::IndexSet;

use super::profile::missing_superclass;
use super::rig::{Caller, Rig, Task};
use crate::confirm::loader::{Use, Wiring};
use crate::java::classfile::bytecode::op;
use crate::java::classfile::{INIT, flags, text};
use crate::java::classpath::{ClassRef, Declared};
use crate::java::hierarchy::Hierarchy;
use crate::java::interpreter::limits::MAX_HOLDERS;
use crate::java::interpreter::{Act, LockRole, Monitor};
use crate::java::loaders::{Route, Specimen};
use crate::java::without_package;
use crate::scan::holders::takes_lock;
use crate::scan::users::public_ways;
use crate::scan::{FindingKind, Reach, Scanner};

/// Two classes of another package, and one that nobody has.
pub(super) const FOREIGN: &str = "foreign.Three";
const FOREIGN_SUBCLASS: &str = "foreign.Five";
pub(super) const ABSENT: &str = "absent.Four";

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
                    is_read &=
                        specimen.routes.unread.is_empty() && !self.has_unseen_definition(&specimen);
                    self.try_alone(&specimen);
                    self.try_superclasses(&specimen);
                    self.try_with_second(&specimen);
                }
            }
            if !is_read {
                self.scan.unseen.loaders.push(self.path.binary_name(class));
            }
        }
    }

    /// Whether its own `loadClass` or `findClass` calls `defineClass`, and yet no route gets there.
    fn has_unseen_definition(&self, specimen: &Specimen) -> bool {
        let defines = |method: Declared| {
            let code = method.file.code(method.member);
            let instructions = code.iter().flat_map(|code| code.instructions());
            instructions
                .filter(|it| matches!(it.opcode, op::INVOKEVIRTUAL | op::INVOKESPECIAL))
                .filter_map(|it| method.file.member_ref(it.index()))
                .any(|callee| callee.name == b"defineClass")
        };
        let mut overrides = self
            .path
            .methods(specimen.class)
            .filter(|it| matches!(it.name(), b"loadClass" | b"findClass"));
        specimen.routes.defining.is_empty() && overrides.any(defines)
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

    pub(super) fn try_pairs(&mut self, rig: &Rig<'a>, callers: &[Caller], wiring: Option<&Wiring>) {
        for (index, first) in callers.iter().enumerate() {
            for second in &callers[index + 1..] {
                self.try_fault(rig, [first, second], FindingKind::Deadlock, wiring);
            }
        }
    }

    fn try_alone(&mut self, specimen: &Specimen<'a>) {
        let routes = &specimen.routes;
        let sample = &*specimen.sample;
        let sibling = &*specimen.sibling();
        let mut rig = Rig::new(
            &mut self.interpreter,
            specimen.world.clone(),
            &[specimen.loader],
        );
        rig.routes.insert((0, sample.to_owned()), routes.clone());
        rig.owned
            .extend([(0, sample.to_owned()), (0, sibling.to_owned())]);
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
        let [direct, neighbour] = [sample, sibling].map(|name| rig.caller(0, name, false));
        for variant in 0..routes.defining.len().max(1) {
            rig.variant = variant;
            if may_deadlock {
                rig.read(&mut self.interpreter, 0, sibling);
                rig.read(&mut self.interpreter, 0, ABSENT);
                let callers = [
                    direct.clone(),
                    rig.caller(0, sample, true),
                    neighbour.clone(),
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
                rig.read(&mut self.interpreter, 0, sibling);
                self.try_fault(&rig, [&direct, &neighbour], FindingKind::PackageRace, None);
            }
        }
        if !may_deadlock {
            return;
        }
        rig.variant = 0;
        let vm = rig.caller(0, sample, true);
        for &lock in &locks {
            for holder in self.holders_beside(&mut rig, specimen, lock) {
                self.try_fault(&rig, [&holder, &direct], FindingKind::Deadlock, None);
                self.try_fault(&rig, [&holder, &vm], FindingKind::Deadlock, None);
            }
        }
    }

    /// The VM asks for a superclass in `defineClass`, and so takes that one's locks inside those of its subclass.
    fn try_superclasses(&mut self, specimen: &Specimen<'a>) {
        let Some(definition) = specimen.routes.defining.first().and_then(Route::definition) else {
            return;
        };
        let (sample, sibling) = (&*specimen.sample, &*specimen.sibling());
        let held = self.interpreter.stacks.monitors(definition.held);
        let role = |&lock| {
            self.interpreter
                .role_of_lock(lock, Some(specimen.loader), sample)
        };
        let roles: Vec<_> = held.iter().map(role).collect();
        // The names that the two threads ask for, and each subclass with its superclass.
        let (requests, hierarchy) = match roles[..] {
            _ if roles.contains(&LockRole::Package) => (
                [sample, FOREIGN_SUBCLASS],
                vec![(sample, FOREIGN), (FOREIGN_SUBCLASS, sibling)],
            ),
            [_, _, ..] if roles.contains(&LockRole::Name) => {
                ([sample, sibling], vec![(sample, sibling)])
            }
            _ => return,
        };
        let mut rig = Rig::new(
            &mut self.interpreter,
            specimen.world.clone(),
            &[specimen.loader],
        );
        for (class, superclass) in hierarchy {
            for name in [class, superclass] {
                rig.owned.insert((0, name.to_owned()));
                rig.read(&mut self.interpreter, 0, name);
            }
            rig.superclasses
                .insert(class.to_owned(), superclass.to_owned());
        }
        if rig.routes.values().all(|it| !it.defining.is_empty()) {
            let callers = requests.map(|name| rig.caller(0, name, false));
            self.try_pairs(&rig, &callers, None);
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
        let sample = &*specimen.sample;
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
            .role_of_lock(lock, Some(specimen.loader), sample)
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
                    .call_beside(&rig.world, specimen.loader, lock, method, sample);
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
}

pub(super) fn signature(method: Declared) -> String {
    text(&[method.name(), method.descriptor()].concat())
}
