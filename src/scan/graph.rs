//! Which initialization needs which: the graph whose cycles are the candidates.

use std::collections::VecDeque;
use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::java::classpath::ClassRef;
use crate::java::hierarchy::Hierarchy;
use crate::java::interpreter::{Behaviour, Interpreter};
use crate::support::graph::NodeId;
use crate::support::graph::{ComponentId, Digraph};
use crate::support::id::{Id, IdVec};

/// Nodes are the classes whose initialization can run code.
pub struct InitializationGraph {
    pub classes: IndexSet<ClassRef, FxBuildHasher>,
    pub initializers: IdVec<NodeId, Rc<Behaviour>>,
    /// In the order in which an initialization gets to them.
    pub edges: Digraph,
    pub reversed: Digraph,
    pub component: IdVec<NodeId, ComponentId>,
    /// The nodes whose initializers start threads.
    pub starters: Vec<NodeId>,
}

impl InitializationGraph {
    /// Follows the initializers of `roots`, and of all that they need.
    pub fn new(
        interpreter: &mut Interpreter,
        roots: &[ClassRef],
        mut progress: impl FnMut(),
    ) -> Self {
        let mut classes = IndexSet::default();
        let mut initializers: IdVec<NodeId, Rc<Behaviour>> = IdVec::default();
        let mut edges = Vec::new();
        for &root in roots {
            // That spares keeping the file of a class with no initializer.
            interpreter.path.outline(root);
            if interpreter.matters(root) {
                classes.insert(root);
            }
            while let Some(&class) = classes.get_index(initializers.len()) {
                let from = NodeId::new(initializers.len());
                let behaviour = interpreter.initializer(class);
                let supertypes = interpreter
                    .path
                    .initializes_first(class)
                    .into_iter()
                    .filter(|&supertype| interpreter.matters(supertype));
                for needed in supertypes.chain(behaviour.initialized(&behaviour.events)) {
                    edges.push((from, NodeId::new(classes.insert_full(needed).0)));
                }
                initializers.push(behaviour);
            }
            progress();
        }
        let edges = Digraph::new(classes.len(), edges.into_iter());
        Self {
            starters: initializers
                .ids()
                .filter(|&node: &NodeId| !initializers[node].workers.is_empty())
                .collect(),
            classes,
            initializers,
            reversed: edges.reversed(),
            component: edges.components(),
            edges,
        }
    }

    pub fn node(&self, class: ClassRef) -> Option<NodeId> {
        self.classes.get_index_of(&class).map(NodeId::new)
    }

    /// The nodes of those classes that have one.
    pub fn nodes(&self, classes: impl Iterator<Item = ClassRef>) -> Vec<NodeId> {
        classes.filter_map(|class| self.node(class)).collect()
    }

    pub fn class(&self, node: NodeId) -> ClassRef {
        self.classes[node.index()]
    }

    /// The nodes that initializing `starts` in turn gets to, in that order, less those that cannot lead to `goals`.
    pub fn walk(
        &self,
        starts: impl DoubleEndedIterator<Item = NodeId>,
        goals: &[NodeId],
    ) -> impl Iterator<Item = NodeId> {
        let lowest = goals
            .iter()
            .map(|&goal| self.component[goal])
            .min()
            .unwrap_or(ComponentId(0));
        let mut stack = Vec::from_iter(starts.rev());
        let mut seen = FxHashSet::default();
        std::iter::from_fn(move || {
            let node = std::iter::from_fn(|| stack.pop())
                .find(|&node| self.component[node] >= lowest && seen.insert(node))?;
            stack.extend(self.edges.successors(node).iter().rev());
            Some(node)
        })
    }

    /// The nodes on any path from `starts` to `goals`, sorted.
    pub fn between(&self, starts: &[NodeId], goals: &[NodeId]) -> Vec<NodeId> {
        let mut reached: FxHashSet<_> = self.walk(starts.iter().copied(), goals).collect();
        let mut stack = goals.to_vec();
        let mut between = Vec::new();
        while let Some(node) = stack.pop() {
            if reached.remove(&node) {
                between.push(node);
                stack.extend(self.reversed.successors(node));
            }
        }
        between.sort_unstable();
        between
    }
}

/// The strongly connected sets of more than one node, each sorted.
pub fn sccs(component: &IdVec<NodeId, ComponentId>) -> Vec<Vec<NodeId>> {
    let mut nodes: Vec<NodeId> = component.ids().collect();
    nodes.sort_by_key(|&node| component[node]);
    nodes
        .chunk_by(|&a, &b| component[a] == component[b])
        .filter(|scc| scc.len() > 1)
        .map(<[NodeId]>::to_vec)
        .collect()
}

/// The parts of a strongly connected component in which two threads can be at once, if they come in only at `entries`.
/// An edge back to a class that every way in has passed never waits: the thread holds that class itself.
pub fn contested(graph: &Digraph, scc: &[NodeId], entries: &[NodeId]) -> Vec<Vec<NodeId>> {
    let place = |node: &NodeId| scc.binary_search(node).ok().map(NodeId::new);
    let root = NodeId::new(scc.len());
    let inner: Vec<_> = NodeId::all(scc.len())
        .zip(scc)
        .flat_map(|(from, &node)| {
            graph
                .successors(node)
                .iter()
                .filter_map(place)
                .map(move |to| (from, to))
        })
        .collect();
    let entered = Digraph::new(
        scc.len() + 1,
        inner
            .iter()
            .copied()
            .chain(entries.iter().filter_map(place).map(|entry| (root, entry))),
    );
    // The outermost dominator decides: classes that share one are never held by two threads.
    let mut gate = IdVec::filled(root, scc.len() + 1);
    for (node, immediate) in entered.dominators(root).into_iter().skip(1) {
        gate[node] = if immediate == root {
            node
        } else {
            gate[immediate]
        };
    }
    let forward = inner.into_iter().filter(|&(from, to)| gate[from] != to);
    let is_shared = |part: &Vec<NodeId>| part.iter().any(|&node| gate[node] != gate[part[0]]);
    let parts = sccs(&Digraph::new(scc.len(), forward).components())
        .into_iter()
        .filter(is_shared);
    parts
        .map(|part| part.into_iter().map(|place| scc[place.index()]).collect())
        .collect()
}

/// A shortest cycle through `start`, among the sorted nodes `within`.
pub fn shortest_cycle(graph: &Digraph, start: NodeId, within: &[NodeId]) -> Vec<NodeId> {
    let mut came_from = FxHashMap::default();
    let mut queue = VecDeque::from([start]);
    while let Some(node) = queue.pop_front() {
        for &next in graph
            .successors(node)
            .iter()
            .filter(|&&next| next != node && within.binary_search(&next).is_ok())
        {
            if next == start {
                let mut cycle: Vec<_> =
                    std::iter::successors(Some(node), |node| came_from.get(node).copied())
                        .collect();
                cycle.reverse();
                return cycle;
            }
            came_from.entry(next).or_insert_with(|| {
                queue.push_back(next);
                node
            });
        }
    }
    vec![start]
}
