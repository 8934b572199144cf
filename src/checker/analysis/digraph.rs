//! Directed graphs over `0..n`. Nothing here recurses, as a graph can be as deep as it is large.

pub const NONE: u32 = u32::MAX;

pub struct Digraph {
    starts: Vec<u32>,
    targets: Vec<u32>,
}

impl Digraph {
    /// Each node keeps its edges in the order given. Targets may also be plain data.
    pub fn new(nodes: usize, edges: impl Iterator<Item = (u32, u32)> + Clone) -> Self {
        let mut starts = vec![0; nodes + 2];
        edges
            .clone()
            .for_each(|(from, _)| starts[from as usize + 2] += 1);
        for node in 2..starts.len() {
            starts[node] += starts[node - 1];
        }
        let mut targets = vec![0; starts[nodes + 1] as usize];
        edges.for_each(|(from, to)| {
            targets[starts[from as usize + 1] as usize] = to;
            starts[from as usize + 1] += 1;
        });
        starts.pop();
        Self { starts, targets }
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn successors(&self, node: u32) -> &[u32] {
        &self.targets[self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize]
    }

    pub fn edges(&self) -> impl Iterator<Item = (u32, u32)> + Clone {
        (0..self.len() as u32)
            .flat_map(|from| self.successors(from).iter().map(move |&to| (from, to)))
    }

    /// Which nodes can be reached from `seeds`, themselves included.
    pub fn reach(&self, seeds: impl IntoIterator<Item = u32>) -> Vec<bool> {
        let mut reached = vec![false; self.len()];
        let mut stack = Vec::from_iter(seeds);
        while let Some(node) = stack.pop() {
            if !std::mem::replace(&mut reached[node as usize], true) {
                stack.extend(self.successors(node));
            }
        }
        reached
    }

    /// Each node's strongly connected component, by Tarjan's algorithm. Edges lead to equal or lower numbers.
    pub fn components(&self) -> Vec<u32> {
        let (mut component, mut low) = (vec![NONE; self.len()], vec![NONE; self.len()]);
        let (mut open, mut path, mut count) = (Vec::new(), Vec::new(), 0);
        for root in 0..self.len() as u32 {
            let mut entering = (low[root as usize] == NONE).then_some(root);
            while entering.is_some() || !path.is_empty() {
                if let Some(node) = entering.take() {
                    low[node as usize] = open.len() as u32;
                    path.push((node as usize, open.len(), self.successors(node)));
                    open.push(node);
                }
                let (node, depth, rest) = path.last_mut().expect("the path is not empty");
                match rest.first() {
                    Some(&next) if low[next as usize] == NONE => entering = Some(next),
                    Some(&next) => {
                        if component[next as usize] == NONE {
                            low[*node] = low[*node].min(low[next as usize]);
                        }
                        *rest = &rest[1..];
                    }
                    None => {
                        if low[*node] as usize == *depth {
                            open.drain(*depth..)
                                .for_each(|member| component[member as usize] = count);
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
    pub fn dominators(&self, root: u32) -> Vec<(u32, u32)> {
        // From here on a node is its number in depth-first order.
        let mut number = vec![NONE; self.len()];
        let (mut order, mut parent, mut stack) = (Vec::new(), Vec::new(), vec![(root, 0)]);
        while let Some((node, from)) = stack.pop() {
            if number[node as usize] == NONE {
                number[node as usize] = order.len() as u32;
                stack.extend(
                    self.successors(node)
                        .iter()
                        .map(|&next| (next, order.len())),
                );
                order.push(node);
                parent.push(from);
            }
        }
        let reached = self
            .edges()
            .filter(|&(from, _)| number[from as usize] != NONE);
        let predecessors = Self::new(
            order.len(),
            reached.map(|(from, to)| (number[to as usize], number[from as usize])),
        );
        let all = || (0..order.len()).collect::<Vec<_>>();
        let mut forest = Forest {
            ancestor: parent.clone(),
            best: all(),
            semi: all(),
            path: Vec::new(),
        };
        // The nodes whose semidominator is a given one form a linked list.
        let (mut bucket, mut link, mut dominator) = (
            vec![0; order.len()],
            vec![0; order.len()],
            vec![0; order.len()],
        );
        for node in (0..order.len()).rev() {
            let mut member = bucket[node];
            while member != 0 {
                let best = forest.best_above(member, node);
                dominator[member] = if forest.semi[best] < node { best } else { node };
                member = link[member];
            }
            for &from in predecessors.successors(node as u32) {
                let best = forest.best_above(from as usize, node);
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
