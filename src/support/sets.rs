//! Immutable sets of small numbers that share their parts, so that each point of a large program can have its own.

/// A set in some [`Sets`]. The default is the empty one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Set(u32);

const FAN_OUT: usize = 8;
const LEAF_BITS: usize = 32 * FAN_OUT;

/// Radix trees in one arena. A node has eight children, or at the lowest level 256 bits.
///
/// When the arena is full, an operation returns a subset of its true result. That suits sets of
/// things that are known for sure.
pub struct Sets {
    nodes: Vec<[u32; FAN_OUT]>,
    height: u32,
    max_nodes: usize,
}

impl Sets {
    /// For numbers below `universe`.
    pub fn new(universe: usize, max_nodes: usize) -> Self {
        let mut height = 0;
        while LEAF_BITS * FAN_OUT.pow(height) < universe {
            height += 1;
        }
        // Growing the arena would copy it, and memory that stays untouched costs nothing.
        let mut nodes = Vec::with_capacity(max_nodes.min(FAN_OUT * universe));
        nodes.push([0; FAN_OUT]);
        Self {
            nodes,
            height,
            max_nodes,
        }
    }

    fn slot(item: usize, level: u32) -> usize {
        (item >> (5 + 3 * level)) % FAN_OUT
    }

    pub fn contains(&self, set: Set, item: usize) -> bool {
        let mut node = set.0;
        for level in (0..=self.height).rev() {
            node = self.nodes[node as usize][Self::slot(item, level)];
            if node == 0 {
                return false;
            }
        }
        node >> (item % 32) & 1 == 1
    }

    pub fn with(&mut self, set: Set, item: usize) -> Set {
        if self.is_full() || self.contains(set, item) {
            set
        } else {
            Set(self.insert(set.0, item, self.height))
        }
    }

    pub fn union(&mut self, a: Set, b: Set) -> Set {
        if self.is_full() {
            a
        } else {
            Set(self.merge::<true>(a.0, b.0, self.height))
        }
    }

    /// Returns `a` itself if that is the result, so that a caller can tell whether it changed.
    pub fn intersection(&mut self, a: Set, b: Set) -> Set {
        if self.is_full() && a != b {
            Set::default()
        } else {
            Set(self.merge::<false>(a.0, b.0, self.height))
        }
    }

    pub fn overlap(&self, a: Set, b: Set) -> bool {
        self.meets(a.0, b.0, self.height)
    }

    fn is_full(&self) -> bool {
        self.nodes.len() > self.max_nodes
    }

    fn add(&mut self, node: [u32; FAN_OUT]) -> u32 {
        self.nodes.push(node);
        self.nodes.len() as u32 - 1
    }

    fn insert(&mut self, node: u32, item: usize, level: u32) -> u32 {
        let mut copy = self.nodes[node as usize];
        let slot = &mut copy[Self::slot(item, level)];
        *slot = if level == 0 {
            *slot | 1 << (item % 32)
        } else {
            self.insert(*slot, item, level - 1)
        };
        self.add(copy)
    }

    fn merge<const IS_UNION: bool>(&mut self, a: u32, b: u32, level: u32) -> u32 {
        if a == b || a == 0 || b == 0 {
            return if IS_UNION { a.max(b) } else { a.min(b) };
        }
        let left = self.nodes[a as usize];
        let right = self.nodes[b as usize];
        let merged = std::array::from_fn(|slot| match level {
            0 if IS_UNION => left[slot] | right[slot],
            0 => left[slot] & right[slot],
            _ => self.merge::<IS_UNION>(left[slot], right[slot], level - 1),
        });
        if merged == left {
            a
        } else if merged == right {
            b
        } else if merged == [0; FAN_OUT] {
            0
        } else {
            self.add(merged)
        }
    }

    fn meets(&self, a: u32, b: u32, level: u32) -> bool {
        if a == b || a == 0 || b == 0 {
            return a.min(b) != 0;
        }
        let mut pairs = self.nodes[a as usize]
            .into_iter()
            .zip(self.nodes[b as usize]);
        pairs.any(|(a, b)| {
            if level == 0 {
                a & b != 0
            } else {
                self.meets(a, b, level - 1)
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::btree_set;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn sets_behave_as_those_of_the_standard_library(a in btree_set(0..60usize, 0..20), b in btree_set(0..60usize, 0..20), spread in 1..900usize) {
            let mut sets = Sets::new(60 * spread, usize::MAX);
            let [x, y] = [&a, &b].map(|items| items.iter().fold(Set::default(), |set, item| sets.with(set, item * spread)));
            let (union, intersection) = (sets.union(x, y), sets.intersection(x, y));
            for item in 0..60 {
                prop_assert_eq!(sets.contains(union, item * spread), a.contains(&item) || b.contains(&item));
                prop_assert_eq!(sets.contains(intersection, item * spread), a.contains(&item) && b.contains(&item));
            }
            prop_assert_eq!(sets.overlap(x, y), !a.is_disjoint(&b));
            prop_assert_eq!(intersection == x, a.is_subset(&b));
        }
    }
}
