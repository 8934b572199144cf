//! Which initialization needs which: the graph whose cycles are the candidates.

use std::collections::VecDeque;
use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::java::classpath::ClassRef;
use crate::java::hierarchy::Hierarchy;
use crate::java::interpreter::{Behaviour, Event, Interpreter, What};
use crate::support::graph::Digraph;

/// Nodes are the classes whose initialization can run code.
pub struct InitializationGraph {
    pub classes: IndexSet<ClassRef, FxBuildHasher>,
    pub initializers: Vec<Rc<Behaviour>>,
    /// In the order in which an initialization gets to them.
    pub edges: Digraph,
    pub reversed: Digraph,
    pub component: Vec<u32>,
}

/// The classes that these events initialize, with those of the workers that they wait for.
pub fn initialized<'b>(
    events: &'b [Event],
    workers: &'b [Vec<Event>],
) -> impl Iterator<Item = ClassRef> {
    let expanded = events.iter().flat_map(move |event| match event.what {
        What::Join(worker) => &workers[worker as usize][..],
        _ => std::slice::from_ref(event),
    });
    expanded.filter_map(|event| {
        if let What::Initialize(class) = event.what {
            Some(class)
        } else {
            None
        }
    })
}

impl InitializationGraph {
    /// Follows the initializers of `roots`, and of all that they need.
    pub fn new(interpreter: &mut Interpreter, roots: &[ClassRef], progress: impl Fn()) -> Self {
        let (mut classes, mut initializers, mut edges) =
            (IndexSet::default(), Vec::new(), Vec::new());
        for &root in roots {
            classes.extend(interpreter.matters(root).then_some(root));
            while let Some(&class) = classes.get_index(initializers.len()) {
                let (from, behaviour) = (initializers.len() as u32, interpreter.initializer(class));
                let supertypes = interpreter
                    .path
                    .initializes_first(class)
                    .into_iter()
                    .filter(|&supertype| interpreter.matters(supertype));
                for needed in supertypes.chain(initialized(&behaviour.events, &behaviour.workers)) {
                    edges.push((from, classes.insert_full(needed).0 as u32));
                }
                initializers.push(behaviour);
            }
            progress();
        }
        let edges = Digraph::new(classes.len(), edges.into_iter());
        Self {
            classes,
            initializers,
            reversed: edges.reversed(),
            component: edges.components(),
            edges,
        }
    }

    pub fn node(&self, class: ClassRef) -> Option<u32> {
        self.classes.get_index_of(&class).map(|node| node as u32)
    }

    pub fn class(&self, node: u32) -> ClassRef {
        self.classes[node as usize]
    }

    /// The nodes that initializing `starts` in turn gets to, in that order, less those that cannot lead to `goals`.
    pub fn walk(
        &self,
        starts: impl DoubleEndedIterator<Item = u32>,
        goals: &[u32],
    ) -> impl Iterator<Item = u32> {
        let lowest = goals
            .iter()
            .map(|&goal| self.component[goal as usize])
            .min()
            .unwrap_or(0);
        let (mut stack, mut seen) = (Vec::from_iter(starts.rev()), FxHashSet::default());
        std::iter::from_fn(move || {
            let node = std::iter::from_fn(|| stack.pop())
                .find(|&node| self.component[node as usize] >= lowest && seen.insert(node))?;
            stack.extend(self.edges.successors(node).iter().rev());
            Some(node)
        })
    }

    /// The nodes on any path from `starts` to `goals`, sorted.
    pub fn between(&self, starts: &[u32], goals: &[u32]) -> Vec<u32> {
        let mut reached: FxHashSet<_> = self.walk(starts.iter().copied(), goals).collect();
        let (mut stack, mut between) = (goals.to_vec(), Vec::new());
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
pub fn sccs(component: &[u32]) -> Vec<Vec<u32>> {
    let mut nodes: Vec<u32> = (0..component.len() as u32).collect();
    nodes.sort_by_key(|&node| component[node as usize]);
    nodes
        .chunk_by(|&a, &b| component[a as usize] == component[b as usize])
        .filter(|scc| scc.len() > 1)
        .map(<[u32]>::to_vec)
        .collect()
}

/// The parts of a strongly connected component in which two threads can be at once, if they come in only at `entries`.
/// An edge back to a class that every way in has passed never waits: the thread holds that class itself.
pub fn contested(graph: &Digraph, scc: &[u32], entries: &[u32]) -> Vec<Vec<u32>> {
    let place = |node: &u32| scc.binary_search(node).ok().map(|place| place as u32);
    let root = scc.len() as u32;
    let inner: Vec<_> = (0..)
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
    let mut gate = vec![root; scc.len() + 1];
    for (node, immediate) in entered.dominators(root).into_iter().skip(1) {
        gate[node as usize] = if immediate == root {
            node
        } else {
            gate[immediate as usize]
        };
    }
    let forward = inner
        .into_iter()
        .filter(|&(from, to)| gate[from as usize] != to);
    let is_shared = |part: &Vec<u32>| {
        part.iter()
            .any(|&node| gate[node as usize] != gate[part[0] as usize])
    };
    let parts = sccs(&Digraph::new(scc.len(), forward).components())
        .into_iter()
        .filter(is_shared);
    parts
        .map(|part| part.into_iter().map(|place| scc[place as usize]).collect())
        .collect()
}

/// A shortest cycle through `start`, among the sorted nodes `within`.
pub fn shortest_cycle(graph: &Digraph, start: u32, within: &[u32]) -> Vec<u32> {
    let (mut came_from, mut queue) = (FxHashMap::default(), VecDeque::from([start]));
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
