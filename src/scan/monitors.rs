//! An initializer against a monitor: one thread holds the monitor and needs a class, whose initialization needs the monitor.

use std::collections::BTreeMap;

use super::entrances::{Entrance, Way, is_public, public_ways, references};
use super::{Decided, Reach, Scanner};
use crate::classfile::bytecode::op;
use crate::classfile::flags;
use crate::classpath::Declared;
use crate::interpret::{Behaviour, Monitor, Trace, What};
use crate::program::Cell;

/// For one monitor, how many methods are tried as its holder, and how many scenarios are checked.
const MOST_METHODS: usize = 30;
const MOST_CHECKS: usize = 8;

impl<'a> Scanner<'a> {
    pub(super) fn monitors(&mut self) {
        let mut lockers: BTreeMap<Monitor, Vec<(u32, Trace)>> = BTreeMap::new();
        for (node, behaviour) in (0..).zip(&self.needs.initializers) {
            for event in &behaviour.events {
                if let What::Lock(monitor) = event.what {
                    lockers.entry(monitor).or_default().push((node, event.trace));
                }
            }
        }
        for (monitor, mut lockers) in lockers {
            // Whoever runs a class's synchronized methods has waited for its initializer already.
            let owner = self.needs.node(self.interpreter.describe(monitor).0);
            lockers.retain(|&(node, _)| Some(node) != owner);
            lockers.dedup_by_key(|&mut (node, _)| node);
            if lockers.iter().map(|&(node, _)| node).chain(owner).any(|node| self.is_reported[node as usize])
                && !lockers.is_empty()
            {
                self.monitor(monitor, &lockers);
            }
        }
    }

    /// The classes that a behaviour first uses under the monitor, and that lead to one of `lockers`.
    fn needed_under(&self, behaviour: &Behaviour, monitor: Monitor, lockers: &[u32]) -> Vec<u32> {
        let held =
            behaviour.events.iter().filter(|event| self.interpreter.ledger.monitors(event.held).contains(&monitor));
        let needed: Vec<_> = held
            .filter_map(|event| if let What::Initialize(class) = event.what { self.needs.node(class) } else { None })
            .collect();
        if needed.is_empty() { needed } else { self.needs.between(&needed, lockers) }
    }

    fn monitor(&mut self, monitor: Monitor, lockers: &[(u32, Trace)]) {
        let (path, goals) = (self.path, lockers.iter().map(|&(node, _)| node).collect::<Vec<_>>());
        let locks = |method: &Declared| {
            method.is(flags::SYNCHRONIZED)
                || references(method)
                    .any(|it| it.class.starts_with(b"java/util/concurrent/locks/") && it.name.starts_with(b"lock"))
                || method
                    .file
                    .code(method.member)
                    .iter()
                    .flat_map(|code| code.instructions())
                    .any(|step| step.opcode == op::MONITORENTER)
        };
        let on_the_way = lockers
            .iter()
            .take(MOST_METHODS)
            .flat_map(|&(_, trace)| self.interpreter.ledger.frames(trace))
            .map(|place| place.method);
        let mut methods: Vec<Declared> = Vec::new();
        for method in public_ways(path, self.interpreter.describe(monitor).0, locks)
            .into_iter()
            .take(MOST_METHODS / 2)
            .chain(on_the_way.filter(is_public))
        {
            if methods.len() < MOST_METHODS && !methods.iter().any(|known| std::ptr::eq(known.member, method.member)) {
                methods.push(method);
            }
        }
        let mut holders = Vec::new();
        for entrance in methods.into_iter().filter_map(|method| self.call_of(method)).collect::<Vec<_>>() {
            let Way::Methods(_, behaviour) = &entrance.way else { continue };
            holders.push((self.needed_under(behaviour, monitor, &goals), entrance));
        }
        for &node in &goals {
            let mut needed = self.needed_under(&self.needs.initializers[node as usize], monitor, &goals);
            // Classes that need each other are a finding without the monitor.
            needed.retain(|&other| self.needs.component[other as usize] != self.needs.component[node as usize]);
            if !needed.is_empty() && holders.len() < 2 * MOST_METHODS {
                holders.extend(self.entrance(node, &[node]).map(|entrance| (needed, entrance)));
            }
        }
        let pairs = || {
            holders.iter().flat_map(|(needed, holder)| {
                needed.iter().filter(|node| goals.contains(node)).map(move |&node| (holder, node))
            })
        };
        for reach in [Reach::Public, Reach::Reflection].into_iter().take(if self.with_reflection { 2 } else { 1 }) {
            let mut checks = 0;
            for (holder, node) in pairs() {
                let other = if reach == Reach::Public {
                    self.entrance(node, &[node])
                } else {
                    Some(Entrance::reflective(path, self.needs.class(node)))
                };
                let Some(other) = other.filter(|_| checks < MOST_CHECKS) else { continue };
                checks += 1;
                let awaits_monitor = |decided: &Decided| {
                    let program = decided.scenario.program();
                    decided
                        .state
                        .threads
                        .iter()
                        .filter_map(|thread| thread.pending)
                        .any(|op| matches!(program[op.cell], Cell::Monitor(_)))
                };
                if let Some(decided) = self.decide(&[holder, &other], &goals, Some(monitor)).filter(awaits_monitor) {
                    let mut members: Vec<_> = holders.iter().flat_map(|(needed, _)| needed).copied().collect();
                    members.sort_unstable();
                    return self.report(reach, decided, &members, &[]);
                }
            }
        }
    }
}
