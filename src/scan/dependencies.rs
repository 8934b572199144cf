//! The cycles of dependencies. One is reported only if the scanned code can enter it at two places.

use super::entry_points::EntryPoint;
use super::public_api::{Call, calls_of, is_public};
use super::{Reach, Scanner, graph};
use crate::java::classfile::internal_name;
use crate::java::classfile::text;
use crate::java::classpath::{ClassRef, Declared};
use crate::java::interpreter::Given;
use crate::java::interpreter::limits::WAY_IN_STEPS;
use crate::support::graph::NodeId;

impl<'a> Scanner<'a> {
    pub(super) fn is_in_dependencies(&self, classes: &[NodeId]) -> bool {
        classes
            .iter()
            .all(|&it| !self.path.source(self.graph.class(it)).is_target)
    }

    /// A call of each public method of the classes that name a dependency's class, or its name.
    pub(super) fn client_calls(&mut self, classes: &[ClassRef]) -> Vec<EntryPoint<'a>> {
        let path = self.path;
        let is_dependency = |name: &[u8]| {
            path.find(name)
                .is_some_and(|it| !path.is_in_jdk(it) && !path.source(it).is_target)
        };
        if !path.has_dependencies() {
            return Vec::new();
        }
        let is_client = |&&class: &&ClassRef| {
            path.file(class).is_ok_and(|file| {
                file.class_names().any(is_dependency)
                    || file
                        .strings()
                        .any(|it| is_dependency(&internal_name(&text(it))))
            })
        };
        // A client that is not public is used through those that name it.
        let mut clients: Vec<_> = classes.iter().filter(is_client).copied().collect();
        self.users.index(path, classes, &clients);
        clients.extend(Vec::from_iter(
            clients.iter().flat_map(|&it| self.users.of(it)).copied(),
        ));
        clients.sort_unstable_by_key(|&it| path.name(it));
        clients.dedup();
        let is_way_in = |method: &Declared| {
            is_public(method)
                && method.name() != b"main"
                && method.file.code(method.member).is_some()
        };
        let mut calls = Vec::new();
        for method in clients
            .into_iter()
            .flat_map(|it| path.methods(it))
            .filter(is_way_in)
        {
            // A framework can make an object that ordinary code cannot.
            let bare = Call {
                class: method.class,
                first: method,
                then: None,
                given: Given::Unknown,
            };
            let call = calls_of(path, method, &[])
                .into_iter()
                .next()
                .unwrap_or(bare);
            calls.push(self.follow(call, WAY_IN_STEPS).0);
        }
        calls
    }

    pub(super) fn cycles_of_dependencies(&mut self) {
        let calls = std::mem::take(&mut self.client_calls);
        let uses: Vec<_> = calls.iter().map(EntryPoint::initializes).collect();
        for scc in graph::sccs(&self.graph.component) {
            let is_foreign =
                self.is_in_dependencies(&scc) && scc.iter().all(|&it| !self.is_reported[it]);
            if !is_foreign
                || self
                    .first_touch(self.initialized_at_start.clone(), &scc)
                    .is_some()
            {
                continue;
            }
            let leading = self.graph.reversed.reach(scc.iter().copied());
            let mut entries: Vec<(NodeId, EntryPoint)> = Vec::new();
            for (call, uses) in calls.iter().zip(&uses) {
                let leads_there = uses
                    .iter()
                    .any(|&it| self.graph.node(it).is_some_and(|it| leading[it]));
                let first = leads_there
                    .then(|| self.first_touch(uses.clone(), &scc))
                    .flatten();
                entries.extend(
                    first
                        .filter(|&node| entries.iter().all(|it| it.0 != node))
                        .map(|node| (node, call.clone())),
                );
            }
            let nodes: Vec<_> = entries.iter().map(|it| it.0).collect();
            for part in graph::contested(&self.graph.edges, &scc, &nodes) {
                let inside: Vec<_> = entries.iter().filter(|it| part.contains(&it.0)).collect();
                if let Some(decided) = self.first_deadlock(&inside, &part, &scc) {
                    self.report(Reach::Public, decided, &part, &part);
                }
            }
        }
    }
}
