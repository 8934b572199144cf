//! Goodlock's graph of "holds this while it needs that", over initializations and monitors alike.

use indexmap::IndexSet;

use super::Scanner;
use crate::java::interpreter::{Behaviour, Monitor, What};
use crate::support::graph::{Digraph, NodeId};
use crate::support::id::Id;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Resource {
    Initialization(NodeId),
    Monitor(Monitor),
}

/// Resources that threads could come to wait for in a circle.
#[derive(Default)]
pub struct Cycle {
    /// Sorted.
    pub classes: Vec<NodeId>,
    pub monitors: Vec<Monitor>,
}

#[derive(Default)]
struct LockOrder {
    resources: IndexSet<Resource>,
    edges: Vec<(NodeId, NodeId)>,
}

impl LockOrder {
    fn node(&mut self, resource: Resource) -> NodeId {
        NodeId::new(self.resources.insert_full(resource).0)
    }

    /// `holder` is the class whose initializer this is, if any.
    fn add(&mut self, scanner: &Scanner, behaviour: &Behaviour, holder: Option<NodeId>) {
        for (thread, events) in behaviour.threads().enumerate() {
            for event in events {
                let needed = match event.what {
                    What::Initialize(class) if let Some(node) = scanner.graph.node(class) => {
                        Resource::Initialization(node)
                    }
                    What::Lock(monitor) => Resource::Monitor(monitor.lock()),
                    _ => continue,
                };
                let needed = self.node(needed);
                for monitor in scanner.interpreter.stacks.monitors(event.held) {
                    let held = self.node(Resource::Monitor(monitor.lock()));
                    self.edges.push((held, needed));
                }
                // A worker does not hold the class whose initializer has started it.
                if let Some(holder) = holder
                    && thread == 0
                {
                    self.edges.push((holder, needed));
                }
            }
        }
    }
}

impl Scanner<'_> {
    /// The cycles, each with a class in it, among all that this code and its threads can get to.
    pub(super) fn cycles_under(&self, behaviour: &Behaviour) -> Vec<Cycle> {
        let mut order = LockOrder::default();
        order.add(self, behaviour, None);
        let mut next = 0;
        while let Some(&resource) = order.resources.get_index(next) {
            if let Resource::Initialization(class) = resource {
                order.add(
                    self,
                    &self.graph.initializers[class],
                    Some(NodeId::new(next)),
                );
                // These also have its supertypes, and what the workers that it awaits need.
                for &needed in self.graph.edges.successors(class) {
                    let needed = order.node(Resource::Initialization(needed));
                    order.edges.push((NodeId::new(next), needed));
                }
            }
            next += 1;
        }
        let component =
            Digraph::new(order.resources.len(), order.edges.iter().copied()).components();
        let mut cycles = Vec::new();
        for members in super::graph::sccs(&component) {
            let mut cycle = Cycle::default();
            for member in members {
                match order.resources[member.index()] {
                    Resource::Initialization(class) => cycle.classes.push(class),
                    Resource::Monitor(monitor) => cycle.monitors.push(monitor),
                }
            }
            cycle.classes.sort_unstable();
            if !cycle.classes.is_empty() {
                cycles.push(cycle);
            }
        }
        cycles
    }
}
