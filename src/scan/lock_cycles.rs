//! Cycles through locks: a thread for each lock of the cycle holds it, and one more initializes a class that takes the first.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::entry_points::EntryPoint;
use super::holders::Holders;
use super::lock_order::{Actor, Cycle, LockOrder};
use super::{Decided, Reach, Scanner};
use crate::java::interpreter::limits::{MAX_CYCLES, MAX_WAYS_IN};
use crate::java::interpreter::{Monitor, Trace, What};
use crate::model::program::Cell;
use crate::support::graph::NodeId;

/// The nodes whose initializers take a lock, and where each does.
pub type Lockers = Vec<(NodeId, Trace)>;

impl<'a> Scanner<'a> {
    /// The locks that initializers take, and that another thread can hold meanwhile.
    pub(super) fn locks_of_initializers(&self) -> BTreeMap<Monitor, Lockers> {
        let mut locks: BTreeMap<Monitor, Lockers> = BTreeMap::new();
        for (node, behaviour) in self
            .graph
            .initializers
            .ids()
            .zip(self.graph.initializers.iter())
        {
            for event in behaviour.with_awaited(&behaviour.events) {
                if let What::Lock(monitor) = event.what {
                    locks
                        .entry(monitor.lock())
                        .or_default()
                        .push((node, event.trace));
                }
            }
        }
        locks.retain(|&monitor, lockers| {
            // Whoever gets a lock from a class has waited for its initializer already.
            // Only its literal can be had without that, or what the initializer gives to a thread.
            let owner = self.graph.node(self.interpreter.owner(monitor));
            let gives_away = |node: NodeId| !self.graph.initializers[node].workers.is_empty();
            lockers.retain(|&(node, _)| {
                Some(node) != owner || matches!(monitor, Monitor::Class(_)) || gives_away(node)
            });
            lockers.dedup_by_key(|&mut (node, _)| node);
            let mut involved = lockers.iter().map(|&(node, _)| node).chain(owner);
            !lockers.is_empty() && involved.any(|node| self.is_reported[node])
        });
        locks
    }

    /// Adds a finding for each of these locks that can close a cycle. `explained` classes deadlock without one.
    pub(super) fn cycles_through_locks(
        &mut self,
        locks: &BTreeMap<Monitor, Lockers>,
        explained: &FxHashSet<NodeId>,
    ) {
        let holders = self.holders(locks);
        let calls = holders
            .calls
            .iter()
            .filter_map(|call| call.behaviour())
            .map(|it| &**it);
        let order = LockOrder::new(self, calls, locks.values().flatten().map(|&(node, _)| node));
        for (&monitor, lockers) in locks {
            let is_of_interest = |cycle: &Cycle| {
                let locker = *cycle.classes.last().expect("a cycle ends at a class");
                // Classes that need each other are a finding without the lock.
                let is_in_class_cycle = |actor: &Actor| match *actor {
                    Actor::Initializer(it) => {
                        self.graph.component[it] == self.graph.component[locker]
                    }
                    _ => false,
                };
                lockers.iter().any(|it| it.0 == locker)
                    && !explained.contains(&locker)
                    && !is_in_class_cycle(&cycle.actors[0])
            };
            let mut cycles: Vec<_> = order
                .cycles_through(monitor)
                .filter(is_of_interest)
                .take(MAX_WAYS_IN)
                .collect();
            // What takes the lock itself comes first, and is all that the finding's id depends on if it is enough.
            let is_direct = |cycle: &Cycle| {
                cycle.locks.len() == 1 && holders.is_direct(cycle.actors[0], monitor)
            };
            cycles.sort_by_key(|cycle| (!is_direct(cycle), cycle.actors.len()));
            for reach in [Reach::Public, Reach::Reflection]
                .into_iter()
                .take(if self.options.all { 2 } else { 1 })
            {
                let Some((decided, cycle)) = self.first_lock_deadlock(&cycles, &holders, reach)
                else {
                    continue;
                };
                let mut members = cycle.classes.clone();
                let goals: Vec<_> = lockers.iter().map(|it| it.0).collect();
                for other in cycles.iter().filter(|it| is_direct(it)) {
                    members.extend(self.graph.between(&other.classes, &goals));
                }
                members.sort_unstable();
                self.report(reach, decided, &members, &[]);
                break;
            }
        }
    }

    fn first_lock_deadlock<'c>(
        &mut self,
        cycles: &'c [Cycle],
        holders: &Holders<'a>,
        reach: Reach,
    ) -> Option<(Decided<'a>, &'c Cycle)> {
        let mut checks = 0;
        for cycle in cycles {
            let Some((threads, goals)) = self.threads_of(cycle, holders, reach) else {
                continue;
            };
            let decided = self.decide(&Vec::from_iter(&threads), &goals, &cycle.locks);
            checks += 1;
            if let Some(decided) = decided.filter(awaits_lock) {
                return Some((decided, cycle));
            } else if checks == MAX_CYCLES {
                break;
            }
        }
        None
    }

    /// The entry points of a cycle's threads, and the classes that they must get to. None if ordinary code has no way to one.
    fn threads_of(
        &mut self,
        cycle: &Cycle,
        holders: &Holders<'a>,
        reach: Reach,
    ) -> Option<(Vec<EntryPoint<'a>>, Vec<NodeId>)> {
        let locker = *cycle.classes.last()?;
        let mut goals = cycle.classes.clone();
        let mut threads: Vec<EntryPoint> = Vec::new();
        for &actor in cycle.actors.iter().chain(&[Actor::Initializer(locker)]) {
            let thread = match actor {
                Actor::Call(number) => holders.calls[number].clone(),
                Actor::Initializer(node) | Actor::Background(node) => {
                    goals.push(node);
                    if reach == Reach::Reflection && node == locker {
                        EntryPoint::reflective(self.path, self.graph.class(node))
                    } else {
                        self.entry_point(node, &[node])?
                    }
                }
            };
            // An initializer runs once, however many threads it starts.
            if matches!(actor, Actor::Call(_))
                || !cycle.actors.contains(&Actor::Background(locker))
                || threads.iter().all(|it| it.call != thread.call)
            {
                threads.push(thread);
            }
        }
        Some((threads, goals))
    }
}

fn awaits_lock(decided: &Decided) -> bool {
    let program = decided.witness.scenario.program();
    let mut awaited = decided
        .witness
        .state
        .threads
        .iter()
        .filter_map(|thread| thread.pending);
    awaited.any(|op| {
        matches!(
            program[op.cell],
            Cell::Monitor(_) | Cell::Writer(_) | Cell::Counter
        )
    })
}
