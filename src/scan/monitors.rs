//! An initializer against a monitor: one thread holds the monitor and needs a class, whose initialization needs the monitor.

use std::collections::BTreeMap;

use indexmap::IndexSet;

use super::entry_points::EntryPoint;
use super::public_api::{calls_of, is_public};
use super::users::public_ways;
use super::{Decided, Reach, Scanner};
use crate::java::classfile::bytecode::op;
use crate::java::classfile::{MemberRef, flags};
use crate::java::classpath::Declared;
use crate::java::interpreter::{Behaviour, Monitor, Trace, What, is_synchronized};
use crate::model::program::Cell;
use crate::support::graph::NodeId;

/// For one monitor, how many methods of each kind are tried as its holder, and how many scenarios are checked.
const MAX_METHODS: usize = 15;
const MAX_CHECKS: usize = 8;
/// How far each is followed.
const MAX_STEPS: usize = 100_000;

/// The nodes whose initializers take a monitor, and where each does.
type Lockers = Vec<(NodeId, Trace)>;

impl<'a> Scanner<'a> {
    /// The monitors that initializers take, and that another thread can hold meanwhile.
    pub(super) fn shared_monitors(&self) -> BTreeMap<Monitor, Lockers> {
        let mut monitors: BTreeMap<Monitor, Lockers> = BTreeMap::new();
        for (node, behaviour) in self
            .graph
            .initializers
            .ids()
            .zip(self.graph.initializers.iter())
        {
            for event in &behaviour.events {
                if let What::Lock(monitor) = event.what {
                    monitors
                        .entry(monitor.lock())
                        .or_default()
                        .push((node, event.trace));
                }
            }
        }
        monitors.retain(|&monitor, lockers| {
            // Whoever gets a lock from a class has waited for its initializer already. Only its literal can be had without that.
            let owner = self.graph.node(self.interpreter.describe(monitor).0);
            lockers
                .retain(|&(node, _)| Some(node) != owner || matches!(monitor, Monitor::Class(_)));
            lockers.dedup_by_key(|&mut (node, _)| node);
            let mut involved = lockers.iter().map(|&(node, _)| node).chain(owner);
            !lockers.is_empty() && involved.any(|node| self.is_reported[node])
        });
        monitors
    }

    pub(super) fn monitor(&mut self, monitor: Monitor, lockers: &Lockers) {
        let goals: Vec<_> = lockers.iter().map(|&(node, _)| node).collect();
        let holders = self.holders(monitor, lockers, &goals);
        let pairs = || {
            holders.iter().flat_map(|(needed, holder)| {
                needed
                    .iter()
                    .filter(|node| goals.contains(node))
                    .map(move |&node| (holder, node))
            })
        };
        for reach in [Reach::Public, Reach::Reflection]
            .into_iter()
            .take(if self.with_reflection { 2 } else { 1 })
        {
            let mut checks = 0;
            for (holder, node) in pairs() {
                let other = match reach {
                    _ if checks == MAX_CHECKS => break,
                    Reach::Application | Reach::Public => self.entry_point(node, &[node]),
                    Reach::Reflection => {
                        Some(EntryPoint::reflective(self.path, self.graph.class(node)))
                    }
                };
                let Some(other) = other else { continue };
                checks += 1;
                if let Some(decided) = self
                    .decide(&[holder, &other], &goals, &[monitor])
                    .filter(awaits_monitor)
                {
                    let mut members: Vec<_> = holders
                        .iter()
                        .flat_map(|(needed, _)| needed)
                        .copied()
                        .collect();
                    members.sort_unstable();
                    return self.report(reach, decided, &members, &[]);
                }
            }
        }
    }

    /// The ways to hold the monitor, each with the classes that it then needs and that lead to `goals`.
    fn holders(
        &mut self,
        monitor: Monitor,
        lockers: &Lockers,
        goals: &[NodeId],
    ) -> Vec<(Vec<NodeId>, EntryPoint<'a>)> {
        let mut holders = Vec::new();
        // The same methods lock all the bins of one map.
        let whole = match monitor {
            Monitor::Bin(map, _) => Monitor::Object(map),
            _ => monitor,
        };
        if !self.locking_methods.contains_key(&whole) {
            self.locking_methods
                .insert(whole, self.find_locking_methods(monitor, lockers));
        }
        for method in self.locking_methods[&whole].clone() {
            // Of its receivers, a new one has a monitor of its own, and a singleton the shared one.
            let owner = self.interpreter.describe(monitor).0;
            let mut keepers = self.users.of(method.class).to_vec();
            if owner != method.class {
                keepers.insert(0, owner);
            }
            for call in calls_of(self.path, method, &keepers) {
                let (entry_point, behaviour) = self.follow(call, MAX_STEPS);
                holders.push((self.needed_under(&behaviour, monitor, goals), entry_point));
            }
        }
        for &node in goals {
            let mut needed = self.needed_under(&self.graph.initializers[node], monitor, goals);
            // Classes that need each other are a finding without the monitor.
            needed.retain(|&other| self.graph.component[other] != self.graph.component[node]);
            if !needed.is_empty() && holders.len() < 10 * MAX_METHODS {
                holders.extend(
                    self.entry_point(node, &[node])
                        .map(|entry_point| (needed, entry_point)),
                );
            }
        }
        holders
    }

    /// The public methods that may take the monitor: those of its owner and of the classes in which initializers take it,
    /// those by which they get there, and those of the owner's users.
    fn find_locking_methods(&self, monitor: Monitor, lockers: &Lockers) -> Vec<Declared<'a>> {
        let path = self.path;
        let owner = self.interpreter.describe(monitor).0;
        let stacks = || {
            lockers
                .iter()
                .take(2 * MAX_METHODS)
                .map(|&(_, trace)| self.interpreter.stacks.frames(trace))
        };
        let takers = stacks().filter_map(|stack| Some(stack.first()?.method.class));
        let locks =
            |method: &Declared| method.is(flags::SYNCHRONIZED) || locked(method).next().is_some();
        let own = IndexSet::<_>::from_iter([owner].into_iter().chain(takers))
            .into_iter()
            .flat_map(|class| public_ways(path, class, locks));
        let on_the_way = stacks()
            .flatten()
            .map(|place| place.method)
            .filter(is_public);
        let locks_owner =
            |method: &Declared| locked(method).any(|class| class == Some(path.name(owner)));
        let of_users = self
            .users
            .of(owner)
            .iter()
            .flat_map(|&user| public_ways(path, user, locks_owner));
        let mut methods = Vec::from_iter(own.take(MAX_METHODS));
        for method in on_the_way {
            if methods.len() < 2 * MAX_METHODS
                && !methods
                    .iter()
                    .any(|known| std::ptr::eq(known.member, method.member))
            {
                methods.push(method);
            }
        }
        methods.extend(of_users.take(MAX_METHODS));
        methods
    }

    /// The classes that a behaviour first uses under the monitor, and that lead to one of `goals`.
    fn needed_under(
        &self,
        behaviour: &Behaviour,
        monitor: Monitor,
        goals: &[NodeId],
    ) -> Vec<NodeId> {
        let held = behaviour.events.iter().filter(|event| {
            self.interpreter
                .stacks
                .monitors(event.held)
                .iter()
                .any(|held| held.lock() == monitor)
        });
        let needed: Vec<_> = held
            .filter_map(|event| {
                if let What::Initialize(class) = event.what {
                    self.graph.node(class)
                } else {
                    None
                }
            })
            .collect();
        if needed.is_empty() {
            needed
        } else {
            self.graph.between(&needed, goals)
        }
    }
}

/// For each place where a method takes a lock, the class that it last named before.
fn locked<'a>(method: &Declared<'a>) -> impl Iterator<Item = Option<&'a [u8]>> + use<'a> {
    let file = method.file;
    let mut named = None;
    let steps = file
        .code(method.member)
        .into_iter()
        .flat_map(|code| code.instructions());
    steps.filter_map(move |step| {
        let member = || file.member_ref(step.index());
        let is_lock = |it: MemberRef| {
            is_synchronized(it.class)
                || it.name.starts_with(b"compute")
                || (it.class.starts_with(b"java/util/concurrent/locks/")
                    && it.name.starts_with(b"lock"))
        };
        match step.opcode {
            op::MONITORENTER => return Some(named),
            op::INVOKEVIRTUAL | op::INVOKEINTERFACE => {
                return member().is_some_and(is_lock).then_some(named);
            }
            op::GETSTATIC | op::INVOKESTATIC => named = member().map(|member| member.class),
            op::LDC => named = file.class_name(step.index()),
            _ => {}
        }
        None
    })
}

fn awaits_monitor(decided: &Decided) -> bool {
    let mut awaited = decided
        .state
        .threads
        .iter()
        .filter_map(|thread| thread.pending);
    awaited.any(|op| {
        matches!(
            decided.scenario.program()[op.cell],
            Cell::Monitor(_) | Cell::Writer(_) | Cell::Counter
        )
    })
}
