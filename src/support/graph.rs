//! Directed graphs. Nothing here recurses, as a graph can be as deep as it is large.

use super::id::{Id, IdVec, id_type};

const NONE: u32 = u32::MAX;

id_type! {
    /// A node of a graph whose nodes have no id of their own.
    NodeId,
    /// A strongly connected component. Edges lead to equal or lower ones.
    ComponentId,
}

/// The edges that leave each node. They may also lead to plain data.
pub struct Digraph<N = NodeId, T = N> {
    starts: Vec<u32>,
    targets: Vec<T>,
    nodes: std::marker::PhantomData<N>,
}

impl<N: Id, T: Id> Digraph<N, T> {
    /// Each node keeps its edges in the order given.
    pub fn new(nodes: usize, edges: impl Iterator<Item = (N, T)> + Clone) -> Self {
        let mut starts = vec![0; nodes + 2];
        for (from, _) in edges.clone() {
            starts[from.index() + 2] += 1;
        }
        for node in 2..starts.len() {
            starts[node] += starts[node - 1];
        }
        let mut targets = vec![T::new(0); starts[nodes + 1] as usize];
        for (from, to) in edges {
            let next = &mut starts[from.index() + 1];
            targets[*next as usize] = to;
            *next += 1;
        }
        starts.pop();
        Self {
            starts,
            targets,
            nodes: std::marker::PhantomData,
        }
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn successors(&self, node: N) -> &[T] {
        &self.targets[self.starts[node.index()] as usize..self.starts[node.index() + 1] as usize]
    }

    pub fn edges(&self) -> impl Iterator<Item = (N, T)> + Clone {
        N::all(self.len()).flat_map(|from| self.successors(from).iter().map(move |&to| (from, to)))
    }
}

impl<N: Id> Digraph<N> {
    pub fn reversed(&self) -> Self {
        Self::new(self.len(), self.edges().map(|(from, to)| (to, from)))
    }

    /// Which nodes can be reached from `seeds`, themselves included.
    pub fn reach(&self, seeds: impl IntoIterator<Item = N>) -> IdVec<N, bool> {
        let mut reached = IdVec::filled(false, self.len());
        let mut stack = Vec::from_iter(seeds);
        while let Some(node) = stack.pop() {
            if !reached[node] {
                reached[node] = true;
                stack.extend(self.successors(node));
            }
        }
        reached
    }

    /// Each node's strongly connected component, by Tarjan's algorithm.
    pub fn components(&self) -> IdVec<N, ComponentId> {
        let mut component = IdVec::filled(ComponentId(NONE), self.len());
        let mut low: IdVec<N, u32> = IdVec::filled(NONE, self.len());
        let mut open = Vec::new();
        let mut path = Vec::new();
        let mut count = 0;
        for root in N::all(self.len()) {
            let mut entering = (low[root] == NONE).then_some(root);
            while entering.is_some() || !path.is_empty() {
                if let Some(node) = entering.take() {
                    low[node] = open.len() as u32;
                    path.push((node, open.len(), self.successors(node)));
                    open.push(node);
                }
                let (node, depth, rest) = path.last_mut().expect("the path is not empty");
                match rest.first() {
                    Some(&next) if low[next] == NONE => entering = Some(next),
                    Some(&next) => {
                        if component[next].0 == NONE {
                            low[*node] = low[*node].min(low[next]);
                        }
                        *rest = &rest[1..];
                    }
                    None => {
                        if low[*node] as usize == *depth {
                            for member in open.drain(*depth..) {
                                component[member] = ComponentId(count);
                            }
                            count += 1;
                        }
                        path.pop();
                    }
                }
            }
        }
        component
    }

    /// The nodes that `root` reaches, each with its immediate dominator and after it, by Lengauer and
    /// Tarjan's simple algorithm. The root comes first, as its own dominator.
    pub fn dominators(&self, root: N) -> Vec<(N, N)> {
        // From here on a node is its number in depth-first order.
        let mut number: IdVec<N, u32> = IdVec::filled(NONE, self.len());
        let mut order = Vec::new();
        let mut parent = Vec::new();
        let mut stack = vec![(root, 0)];
        while let Some((node, from)) = stack.pop() {
            if number[node] == NONE {
                number[node] = order.len() as u32;
                stack.extend(
                    self.successors(node)
                        .iter()
                        .map(|&next| (next, order.len())),
                );
                order.push(node);
                parent.push(from);
            }
        }
        let reached = self.edges().filter(|&(from, _)| number[from] != NONE);
        let predecessors = Digraph::new(
            order.len(),
            reached.map(|(from, to)| (NodeId(number[to]), NodeId(number[from]))),
        );
        let all = || (0..order.len()).collect::<Vec<_>>();
        let mut forest = Forest {
            ancestor: parent.clone(),
            best: all(),
            semi: all(),
            path: Vec::new(),
        };
        // The nodes whose semidominator is a given one form a linked list.
        let mut bucket = vec![0; order.len()];
        let mut link = vec![0; order.len()];
        let mut dominator = vec![0; order.len()];
        for node in (0..order.len()).rev() {
            let mut member = bucket[node];
            while member != 0 {
                let best = forest.best_above(member, node);
                dominator[member] = if forest.semi[best] < node { best } else { node };
                member = link[member];
            }
            for &from in predecessors.successors(NodeId::new(node)) {
                let best = forest.best_above(from.index(), node);
                forest.semi[node] = forest.semi[node].min(forest.semi[best]);
            }
            link[node] = std::mem::replace(&mut bucket[forest.semi[node]], node);
        }
        for node in 1..order.len() {
            if dominator[node] != forest.semi[node] {
                dominator[node] = dominator[dominator[node]];
            }
        }
        order
            .iter()
            .zip(dominator)
            .map(|(&node, dominator)| (node, order[dominator]))
            .collect()
    }
}

/// The depth-first tree, in which the nodes above the current one's number are linked to their parents.
struct Forest {
    ancestor: Vec<usize>,
    best: Vec<usize>,
    semi: Vec<usize>,
    path: Vec<usize>,
}

impl Forest {
    /// The node with the least semidominator on the linked path up from `node`, which it compresses.
    fn best_above(&mut self, node: usize, current: usize) -> usize {
        let mut top = node;
        while top > current && self.ancestor[top] > current {
            self.path.push(top);
            top = self.ancestor[top];
        }
        while let Some(below) = self.path.pop() {
            if self.semi[self.best[top]] < self.semi[self.best[below]] {
                self.best[below] = self.best[top];
            }
            self.ancestor[below] = self.ancestor[top];
            top = below;
        }
        self.best[node]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn components_and_dominators_match_their_definitions(edges in prop::collection::vec((0..9u32, 0..9u32), 0..20)) {
            let edges = edges.iter().map(|&(from, to)| (NodeId(from), NodeId(to)));
            let graph = Digraph::new(9, edges.clone());
            let reaches = |a, b| graph.reach([a])[b];
            let component = graph.components();
            let dominates = |a, b| {
                let without_a = Digraph::new(9, edges.clone().filter(|edge| edge.0 != a));
                a == b || !without_a.reach([NodeId(0)])[b]
            };
            for a in NodeId::all(9) {
                for b in NodeId::all(9) {
                    prop_assert_eq!(component[a] == component[b], reaches(a, b) && reaches(b, a));
                }
            }
            for (node, immediate) in graph.dominators(NodeId(0)).into_iter().skip(1) {
                prop_assert!(immediate != node && dominates(immediate, node));
                for other in NodeId::all(9).filter(|&other| other != node) {
                    prop_assert!(!dominates(other, node) || dominates(other, immediate));
                }
            }
        }
    }
}
