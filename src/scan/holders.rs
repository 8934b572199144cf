//! The public calls that may hold a lock which initializers take, or a lock that is needed under such a one.

use std::collections::BTreeMap;
use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Scanner;
use super::entry_points::EntryPoint;
use super::lock_cycles::Lockers;
use super::lock_order::Actor;
use super::public_api::{Call, calls_with, is_constructible, is_public, source_name};
use super::users::public_ways;
use crate::java::classfile::bytecode::op;
use crate::java::classfile::{MemberRef, descriptor, flags};
use crate::java::classpath::{ClassRef, Declared};
use crate::java::hierarchy::Hierarchy;
use crate::java::interpreter::limits::{
    HOLDER_STEPS, MAX_HOLDERS, MAX_LOCKS_IN_A_ROW, WAY_IN_STEPS,
};
use crate::java::interpreter::{Behaviour, Given, Monitor, Trace, What, is_synchronized};

#[derive(Default)]
pub struct Holders<'a> {
    pub calls: Vec<EntryPoint<'a>>,
    numbers: FxHashMap<*const Behaviour, usize>,
    /// The calls of the methods that take each lock, with no argument chosen to close a cycle.
    direct: FxHashSet<(usize, Monitor)>,
}

impl<'a> Holders<'a> {
    fn add(&mut self, call: EntryPoint<'a>, behaviour: &Rc<Behaviour>) -> usize {
        let number = *self
            .numbers
            .entry(Rc::as_ptr(behaviour))
            .or_insert(self.calls.len());
        if number == self.calls.len() {
            self.calls.push(call);
        }
        number
    }

    pub fn is_direct(&self, actor: Actor, monitor: Monitor) -> bool {
        match actor {
            Actor::Call(number) => self.direct.contains(&(number, whole(monitor))),
            Actor::Initializer(_) => true,
            Actor::Background(_) => false,
        }
    }
}

/// The same methods lock all the bins of one map.
fn whole(monitor: Monitor) -> Monitor {
    match monitor {
        Monitor::Bin(map, _) => Monitor::Object(map),
        _ => monitor,
    }
}

impl<'a> Scanner<'a> {
    /// The classes whose users [`Self::holders`] asks for.
    pub(super) fn classes_around(&self, locks: &BTreeMap<Monitor, Lockers>) -> Vec<ClassRef> {
        let mut classes = Vec::new();
        for (&monitor, lockers) in locks {
            classes.push(self.interpreter.owner(monitor));
            classes.extend(self.reported_lockers(lockers));
        }
        classes.retain(|&class| !self.path.is_in_jdk(class));
        classes
    }

    fn reported_lockers(&self, lockers: &Lockers) -> impl Iterator<Item = ClassRef> {
        let reported = lockers.iter().filter(|it| self.is_reported[it.0]);
        reported.map(|it| self.graph.class(it.0)).take(MAX_HOLDERS)
    }

    pub(super) fn holders(&mut self, locks: &BTreeMap<Monitor, Lockers>) -> Holders<'a> {
        let mut holders = Holders::default();
        let mut seen = FxHashSet::default();
        let mut pending: BTreeMap<Monitor, (Vec<Trace>, Vec<ClassRef>)> = BTreeMap::new();
        for (&monitor, lockers) in locks {
            let (traces, classes) = pending.entry(whole(monitor)).or_default();
            traces.extend(lockers.iter().map(|it| it.1));
            classes.extend(self.reported_lockers(lockers));
        }
        for _ in 0..MAX_LOCKS_IN_A_ROW {
            seen.extend(pending.keys().copied());
            let known = holders.calls.len();
            for (monitor, (traces, lockers)) in std::mem::take(&mut pending) {
                self.add_holders(&mut holders, monitor, &traces, &lockers);
            }
            let events = holders.calls[known..]
                .iter()
                .filter_map(EntryPoint::behaviour)
                .flat_map(|it| it.threads().flatten());
            for event in events {
                let is_nested = || {
                    self.interpreter
                        .stacks
                        .monitors(event.held)
                        .iter()
                        .any(|held| seen.contains(&whole(held.lock())))
                };
                if let What::Lock(monitor) = event.what
                    && !seen.contains(&whole(monitor.lock()))
                    && is_nested()
                {
                    pending
                        .entry(whole(monitor.lock()))
                        .or_default()
                        .0
                        .push(event.trace);
                }
            }
        }
        holders
    }

    /// `traces` are places where the lock is taken, and `lockers` are classes whose initializers take it.
    fn add_holders(
        &mut self,
        holders: &mut Holders<'a>,
        monitor: Monitor,
        traces: &[Trace],
        lockers: &[ClassRef],
    ) {
        let path = self.path;
        let stacks: Vec<Vec<_>> = traces
            .iter()
            .take(2 * MAX_HOLDERS)
            .map(|&it| {
                self.interpreter
                    .stacks
                    .frames(it)
                    .iter()
                    .map(|it| it.method)
                    .collect()
            })
            .collect();
        let owner = self.interpreter.owner(monitor);
        let users: IndexSet<_> = lockers
            .iter()
            .flat_map(|&it| self.users.of(it))
            .copied()
            .collect();
        // An argument that nobody supplies can be one of the classes that would close a cycle.
        let named = lockers
            .iter()
            .filter(|&&it| source_name(path, it).is_some())
            .map(|&it| Given::Named(it));
        let instances = users
            .iter()
            .filter(|&&it| is_constructible(path, it))
            .map(|&it| Given::Instance(it));
        let closing: Vec<_> = named
            .take(MAX_HOLDERS)
            .chain(instances.take(MAX_HOLDERS))
            .collect();
        let mut budget = MAX_HOLDERS;
        for method in self.locking_methods(owner, &stacks) {
            let calls = self.calls_on_shared(method, owner, Given::Unknown);
            let mut is_blind = calls.is_empty();
            for call in calls {
                let (entry_point, behaviour) = self.follow(call, HOLDER_STEPS);
                is_blind |= behaviour.is_blind_under_lock;
                let number = holders.add(entry_point, &behaviour);
                holders.direct.insert((number, monitor));
            }
            let fitting: Vec<_> = closing
                .iter()
                .copied()
                .filter(|&given| is_blind && self.takes(method, given))
                .collect();
            for given in fitting {
                for call in self
                    .calls_on_shared(method, owner, given)
                    .into_iter()
                    .take(budget)
                {
                    budget -= 1;
                    let (entry_point, behaviour) =
                        self.follow(Call { given, ..call }, WAY_IN_STEPS);
                    holders.add(entry_point, &behaviour);
                }
            }
        }

        // A class that uses both the lock and such a class may do one under the other.
        let takers: FxHashSet<_> = stacks
            .iter()
            .flatten()
            .filter(|it| is_public(it))
            .map(|it| it.class)
            .chain([owner])
            .map(|it| path.name(it))
            .collect();
        let uses_lock = |method: &Declared| {
            method.name() != b"main"
                && method
                    .references()
                    .any(|member| takers.contains(member.class))
        };
        let methods = users
            .iter()
            .take(MAX_HOLDERS)
            .flat_map(|&user| public_ways(path, user, uses_lock));
        let calls: Vec<_> = methods
            .flat_map(|it| self.calls_on_shared(it, it.class, Given::Unknown))
            .take(MAX_HOLDERS)
            .collect();
        for call in calls {
            let (entry_point, behaviour) = self.follow(call, WAY_IN_STEPS);
            holders.add(entry_point, &behaviour);
        }
    }

    /// Whether the method has a parameter for that class, within the bound that its signature gives.
    fn takes(&self, method: Declared, given: Given) -> bool {
        const BOUNDED: &[u8] = b"Ljava/lang/Class<+L";
        let path = self.path;
        let signature = method
            .file
            .attribute_of(method.member, b"Signature")
            .and_then(|mut it| method.file.utf8(it.u16()?))
            .unwrap_or_default();
        let parameters = signature
            .split(|&byte| byte == b')')
            .next()
            .unwrap_or_default();
        let bound = parameters
            .windows(BOUNDED.len())
            .position(|it| it == BOUNDED)
            .and_then(|start| {
                path.find(
                    parameters[start + BOUNDED.len()..]
                        .split(|byte| b";<".contains(byte))
                        .next()?,
                )
            });
        let is_in_bound = !matches!((given, bound), (Given::Named(class), Some(bound)) if !path.is_subtype(class, bound));
        is_in_bound
            && descriptor::parameters(method.descriptor())
                .any(|parameter| given.fills(path, parameter))
    }

    /// Of a method's receivers, a new one has a monitor of its own, and one that `owner` keeps has the shared one.
    fn calls_on_shared(
        &self,
        method: Declared<'a>,
        owner: ClassRef,
        supplied: Given,
    ) -> Vec<Call<'a>> {
        let mut keepers = self.users.of(method.class).to_vec();
        if owner != method.class {
            keepers.insert(0, owner);
        }
        calls_with(self.path, method, &keepers, supplied)
    }

    /// The public methods that may take a lock: those of its owner and of the classes in which it is taken,
    /// those by which threads get there, and those of the owner's users.
    fn locking_methods(&self, owner: ClassRef, stacks: &[Vec<Declared<'a>>]) -> Vec<Declared<'a>> {
        let path = self.path;
        let takers = stacks.iter().filter_map(|stack| Some(stack.first()?.class));
        let own = IndexSet::<_>::from_iter([owner].into_iter().chain(takers))
            .into_iter()
            .flat_map(|class| public_ways(path, class, takes_lock));
        let locks_owner =
            |method: &Declared| locked(method).any(|class| class == Some(path.name(owner)));
        let of_users = self
            .users
            .of(owner)
            .iter()
            .flat_map(|&user| public_ways(path, user, locks_owner));
        let mut methods = Vec::from_iter(own.take(MAX_HOLDERS));
        for &method in stacks.iter().flatten().filter(|it| is_public(it)) {
            if methods.len() < 2 * MAX_HOLDERS
                && !methods
                    .iter()
                    .any(|known| std::ptr::eq(known.member, method.member))
            {
                methods.push(method);
            }
        }
        methods.extend(of_users.take(MAX_HOLDERS));
        methods
    }
}

pub fn takes_lock(method: &Declared) -> bool {
    method.is(flags::SYNCHRONIZED) || locked(method).next().is_some()
}

/// For each place where a method takes a lock, the class that it last named before.
fn locked<'a>(method: &Declared<'a>) -> impl Iterator<Item = Option<&'a [u8]>> + use<'a> {
    const TAKERS: [&[u8]; 7] = [
        b"lock",
        b"readLock",
        b"writeLock",
        b"acquire",
        b"compareAndSet",
        b"submit",
        b"execute",
    ];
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
                || (it.class.starts_with(b"java/util/concurrent/")
                    && TAKERS.iter().any(|name| it.name.starts_with(name)))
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
