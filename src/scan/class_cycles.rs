//! Cycles of initializations alone: where ordinary code can enter them, and at which two places it deadlocks.

use rustc_hash::FxHashSet;

use super::entry_points::EntryPoint;
use super::{Decided, Reach, Scanner, graph};
use crate::java::interpreter::What;
use crate::java::interpreter::limits::MAX_PAIRS;
use crate::support::graph::NodeId;

impl<'a> Scanner<'a> {
    /// An initializer that waits for a worker which needs its class deadlocks however it is entered.
    /// Returns the classes that this explains.
    pub(super) fn awaited_workers(&mut self) -> FxHashSet<NodeId> {
        let mut explained = FxHashSet::default();
        for node in self.is_reported.ids() {
            let class = self.graph.class(node);
            let behaviour = self.graph.initializers[node].clone();
            let joins: Vec<_> = behaviour
                .events
                .iter()
                .copied()
                .filter(|event| matches!(event.what, What::Join(_)))
                .collect();
            let needed: Vec<_> = behaviour
                .initialized(&joins)
                .filter_map(|class| self.graph.node(class))
                .collect();
            let members = if needed.is_empty() {
                Vec::new()
            } else {
                self.graph.between(&needed, &[node])
            };
            if members.iter().any(|&member| self.is_reported[member]) {
                let entry_point = self
                    .entry_point(node, &[node])
                    .unwrap_or_else(|| EntryPoint::reflective(self.path, class));
                if let Some(decided) = self.decide(&[&entry_point], &[node], &[]) {
                    self.report(Reach::Public, decided, &members, &members);
                    explained.extend(members);
                }
            }
        }
        explained
    }

    /// Reports the parts of a strongly connected component that ordinary code can enter twice, and then the rest.
    pub(super) fn scc(&mut self, scc: &[NodeId], explained: &FxHashSet<NodeId>) {
        let mut rest: Vec<_> = scc
            .iter()
            .copied()
            .filter(|node| !explained.contains(node))
            .collect();
        if rest.is_empty() {
            return;
        }
        let mut entries: Vec<_> = scc
            .iter()
            .filter_map(|&node| Some((node, self.entry_point(node, scc)?)))
            .collect();
        entries.sort_by_key(|entry| self.path.name(self.graph.class(entry.0)));
        for part in graph::contested(
            &self.graph.edges,
            scc,
            &entries.iter().map(|entry| entry.0).collect::<Vec<_>>(),
        ) {
            let inside: Vec<_> = entries
                .iter()
                .filter(|entry| part.binary_search(&entry.0).is_ok())
                .collect();
            if part.iter().any(|&node| self.is_reported[node])
                && let Some(decided) = self.first_deadlock(&inside, &part, scc)
            {
                self.report(Reach::Public, decided, &part, &part);
                rest.retain(|node| part.binary_search(node).is_err());
            }
        }
        if !rest.is_empty() && !self.options.all {
            self.scan.left_out += 1;
        } else if let Some(&hidden) = rest
            .iter()
            .find(|&&node| entries.iter().all(|entry| entry.0 != node))
            .or(rest.first())
        {
            let cycle = graph::shortest_cycle(&self.graph.edges, hidden, scc);
            // A call that holds a lock may keep the other thread out, and reflection holds none.
            let entry = |&node: &NodeId| {
                let known = entries
                    .iter()
                    .find(|entry| entry.0 == node && !self.holds_lock(&entry.1));
                known.cloned().unwrap_or_else(|| {
                    (
                        node,
                        EntryPoint::reflective(self.path, self.graph.class(node)),
                    )
                })
            };
            let entries: Vec<_> = cycle.iter().map(entry).collect();
            if let Some(decided) =
                self.first_deadlock(&entries.iter().collect::<Vec<_>>(), scc, scc)
            {
                self.report(Reach::Reflection, decided, &rest, scc);
            }
        }
    }

    /// Tries pairs of entries: first those on a short cycle whose every step is certain, as a JVM is likeliest to agree.
    pub(super) fn first_deadlock(
        &mut self,
        entries: &[&(NodeId, EntryPoint<'a>)],
        part: &[NodeId],
        scc: &[NodeId],
    ) -> Option<Decided<'a>> {
        let unknown_branches_of = |(&from, &to): (&NodeId, &NodeId)| {
            let what = What::Initialize(self.graph.class(to));
            self.graph.initializers[from]
                .events
                .iter()
                .find(|event| event.what == what)
                .map_or(0, |event| usize::from(event.unknown_branches))
        };
        let mut pairs = Vec::new();
        for (place, first) in entries.iter().enumerate().take(200) {
            let cycle = graph::shortest_cycle(&self.graph.edges, first.0, part);
            let unknown_branches = cycle
                .iter()
                .zip(cycle.iter().cycle().skip(1))
                .map(unknown_branches_of)
                .sum::<usize>();
            // With `--include`, the deadlock that is shown is one of that class.
            let is_reported = cycle.iter().any(|&it| self.is_reported[it]);
            let others = entries
                .iter()
                .enumerate()
                .filter(|&(other, _)| other != place);
            pairs.extend(
                others
                    .map(|(other, second)| {
                        (
                            (!cycle.contains(&second.0), !is_reported),
                            unknown_branches,
                            cycle.len(),
                            place.min(other),
                            place.max(other),
                        )
                    })
                    .take(200),
            );
        }
        pairs.sort_unstable();
        let mut tried = FxHashSet::default();
        let mut pairs = pairs
            .into_iter()
            .filter(|&(.., a, b)| tried.insert((a, b)))
            .take(MAX_PAIRS);
        pairs.find_map(|(.., a, b)| self.decide(&[&entries[a].1, &entries[b].1], scc, &[]))
    }
}
