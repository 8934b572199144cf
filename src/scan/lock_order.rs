//! Goodlock's graph of "holds this while it needs that", over initializations and locks alike.
//!
//! A thread that waits for a worker needs whatever that worker needs.

use std::collections::VecDeque;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Scanner, graph};
use crate::java::interpreter::{Behaviour, Monitor, What};
use crate::support::graph::{ComponentId, Digraph, NodeId};
use crate::support::id::{Id, IdVec};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Resource {
    Initialization(NodeId),
    Lock(Monitor),
}

/// The code that makes an edge.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Actor {
    Initializer(NodeId),
    /// A thread that this class's initializer starts.
    Background(NodeId),
    /// One of the calls that the graph was made of, or a thread that it starts.
    Call(usize),
}

/// Resources that threads could come to wait for in a circle, and the code that holds its locks.
#[derive(Clone, Default)]
pub struct Cycle {
    pub classes: Vec<NodeId>,
    pub locks: Vec<Monitor>,
    pub actors: Vec<Actor>,
}

#[derive(Default)]
struct Edges {
    resources: IndexSet<Resource, FxBuildHasher>,
    all: Vec<(NodeId, NodeId)>,
    /// For each lock, what is needed under it, and by whom.
    under: FxHashMap<NodeId, IndexSet<(NodeId, Actor), FxBuildHasher>>,
}

pub struct LockOrder {
    edges: Edges,
    graph: Digraph,
    component: IdVec<NodeId, ComponentId>,
}

impl Edges {
    fn node(&mut self, resource: Resource) -> NodeId {
        NodeId::new(self.resources.insert_full(resource).0)
    }

    fn add(&mut self, scanner: &Scanner, behaviour: &Behaviour, actor: Actor) {
        for (thread, events) in behaviour.threads().enumerate() {
            let actor = match actor {
                Actor::Initializer(class) if thread > 0 => Actor::Background(class),
                _ => actor,
            };
            for event in events {
                let held = scanner.interpreter.stacks.monitors(event.held);
                for need in behaviour.with_awaited(std::slice::from_ref(event)) {
                    let needed = match need.what {
                        What::Initialize(class) if let Some(node) = scanner.graph.node(class) => {
                            Resource::Initialization(node)
                        }
                        What::Lock(monitor) => Resource::Lock(monitor.lock()),
                        _ => continue,
                    };
                    let needed = self.node(needed);
                    for monitor in &held {
                        let lock = self.node(Resource::Lock(monitor.lock()));
                        if lock != needed
                            && self.under.entry(lock).or_default().insert((needed, actor))
                        {
                            self.all.push((lock, needed));
                        }
                    }
                    if let (Actor::Initializer(class), What::Lock(_)) = (actor, need.what) {
                        let class = self.node(Resource::Initialization(class));
                        self.all.push((class, needed));
                    }
                }
            }
        }
    }
}

impl LockOrder {
    /// The graph of all that these calls and the initializers of these classes can get to.
    pub fn new<'b>(
        scanner: &Scanner,
        calls: impl Iterator<Item = &'b Behaviour>,
        classes: impl Iterator<Item = NodeId>,
    ) -> Self {
        let mut edges = Edges::default();
        edges
            .resources
            .extend(classes.map(Resource::Initialization));
        for (number, behaviour) in calls.enumerate() {
            edges.add(scanner, behaviour, Actor::Call(number));
        }
        let mut next = 0;
        while let Some(&resource) = edges.resources.get_index(next) {
            if let Resource::Initialization(class) = resource {
                edges.add(
                    scanner,
                    &scanner.graph.initializers[class],
                    Actor::Initializer(class),
                );
                for &needed in scanner.graph.edges.successors(class) {
                    let needed = edges.node(Resource::Initialization(needed));
                    edges.all.push((NodeId::new(next), needed));
                }
            }
            next += 1;
        }
        let graph = Digraph::new(edges.resources.len(), edges.all.iter().copied());
        Self {
            component: graph.components(),
            graph,
            edges,
        }
    }

    pub fn has(&self, class: NodeId) -> bool {
        self.edges
            .resources
            .contains(&Resource::Initialization(class))
    }

    fn under(&self, lock: NodeId) -> impl Iterator<Item = (NodeId, Actor)> {
        let needs = self.edges.under.get(&lock).into_iter().flatten().copied();
        needs.filter(move |&(needed, _)| self.component[needed] == self.component[lock])
    }

    fn extend(&self, cycle: &mut Cycle, node: NodeId) {
        match self.edges.resources[node.index()] {
            Resource::Initialization(class) => cycle.classes.push(class),
            Resource::Lock(monitor) => cycle.locks.push(monitor),
        }
    }

    /// Each strongly connected component that has a class, as a whole.
    pub fn components(&self) -> Vec<Cycle> {
        let mut components = Vec::new();
        for members in graph::sccs(&self.component) {
            let mut component = Cycle::default();
            for member in members {
                self.extend(&mut component, member);
                component
                    .actors
                    .extend(self.under(member).map(|(_, actor)| actor));
            }
            component.classes.sort_unstable();
            if !component.classes.is_empty() {
                components.push(component);
            }
        }
        components
    }

    /// For each way to hold the lock, the shortest cycle to each class whose initializer takes it. That class comes last.
    pub fn cycles_through(&self, monitor: Monitor) -> impl Iterator<Item = Cycle> {
        let lock = self
            .edges
            .resources
            .get_index_of(&Resource::Lock(monitor))
            .map(NodeId::new);
        lock.into_iter().flat_map(move |lock| {
            self.under(lock)
                .flat_map(move |(needed, actor)| self.cycles_from(lock, needed, actor))
        })
    }

    fn cycles_from(
        &self,
        lock: NodeId,
        needed: NodeId,
        actor: Actor,
    ) -> impl Iterator<Item = Cycle> {
        let mut came_from = FxHashMap::from_iter([(needed, (lock, Some(actor)))]);
        let mut queue = VecDeque::from([needed]);
        std::iter::from_fn(move || {
            loop {
                let node = queue.pop_front()?;
                let is_class = matches!(
                    self.edges.resources[node.index()],
                    Resource::Initialization(_)
                );
                let of_class = self
                    .graph
                    .successors(node)
                    .iter()
                    .filter(|_| is_class)
                    .map(|&next| (next, None));
                for (next, actor) in
                    of_class.chain(self.under(node).map(|(next, actor)| (next, Some(actor))))
                {
                    if next != lock
                        && self.component[next] == self.component[lock]
                        && !came_from.contains_key(&next)
                    {
                        came_from.insert(next, (node, actor));
                        queue.push_back(next);
                    }
                }
                if is_class && self.graph.successors(node).contains(&lock) {
                    let mut cycle = Cycle::default();
                    let mut at = node;
                    while let Some(&(before, actor)) = came_from.get(&at) {
                        self.extend(&mut cycle, at);
                        cycle.actors.extend(actor);
                        at = before;
                    }
                    self.extend(&mut cycle, lock);
                    cycle.classes.reverse();
                    cycle.actors.reverse();
                    return Some(cycle);
                }
            }
        })
    }
}
