//! The set of states that a search has seen. States are stored whole, so no verdict rests on a hash.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashSet;

use crate::model::rules::State;

pub struct Visited {
    /// Only what differs from this state is stored.
    base: State,
    seen: FxHashSet<Box<[u8]>>,
    scratch: Encoder,
    pub bytes: usize,
}

/// How much of a thread tells two states apart.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Detail {
    /// Only what bears on how it goes on.
    Positions,
    Errors,
    Output,
}

/// What the allocator and the table add to each state.
const OVERHEAD: usize = 64;

impl Visited {
    pub fn new(base: State) -> Self {
        Self {
            base,
            seen: FxHashSet::default(),
            scratch: Encoder(Vec::new()),
            bytes: 0,
        }
    }

    /// Returns whether the state is new.
    pub fn insert(&mut self, state: &State, detail: Detail) -> bool {
        self.scratch.0.clear();
        self.finish(state, detail, |_| true)
    }

    /// The same, but for the cells that are not `live`.
    pub fn insert_live(&mut self, state: &State, detail: Detail, live: &[bool]) -> bool {
        self.scratch.0.clear();
        self.finish(state, detail, |cell| live[cell])
    }

    /// The same for a state with flags beside it, of which there are always as many.
    pub fn insert_with(&mut self, state: &State, flags: impl Iterator<Item = bool>) -> bool {
        self.scratch.0.clear();
        self.scratch.0.extend(flags.map(u8::from));
        self.finish(state, Detail::Output, |_| true)
    }

    fn finish(&mut self, state: &State, detail: Detail, counts: impl Fn(usize) -> bool) -> bool {
        let out = &mut self.scratch;
        let mut last = 0;
        for (cell, (value, base)) in state.cells.iter().zip(&self.base.cells).enumerate() {
            if value != base && counts(cell) {
                (cell + 1 - last, value).hash(out);
                last = cell + 1;
            }
        }
        out.write_u32(0);
        for (thread, base) in state.threads.iter().zip(&self.base.threads) {
            if thread == base {
                continue;
            }
            (thread.id, &thread.stack, thread.pending).hash(out);
            if !thread.stack.is_empty() {
                thread.private.hash(out);
            }
            let error = if detail >= Detail::Errors {
                thread.error
            } else {
                None
            };
            error.hash(out);
            if detail == Detail::Output {
                (&thread.output, &thread.arguments).hash(out);
            }
        }
        let is_new = !self.seen.contains(&out.0[..]);
        if is_new {
            self.bytes += out.0.len() + OVERHEAD;
            self.seen.insert(out.0[..].into());
        }
        is_new
    }
}

/// Keeps what `Hash` feeds it. Derived impls feed prefix-free data, so unequal values stay unequal.
struct Encoder(Vec<u8>);

impl Hasher for Encoder {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend(bytes);
    }

    fn write_usize(&mut self, mut number: usize) {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }

    fn write_u32(&mut self, number: u32) {
        self.write_usize(number as usize);
    }

    fn finish(&self) -> u64 {
        unreachable!("the bytes are the result")
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_state_is_new_exactly_if_no_equal_one_came_before(
            states in prop::collection::vec(prop::array::uniform3(prop::sample::select(&[0, 1, 127, 128, 129, 256, 1 << 14, u32::MAX][..])), 0..300),
        ) {
            let state = |cells: [u32; 3]| State { cells: cells.into(), threads: Vec::new() };
            let (mut visited, mut seen) = (Visited::new(state([0, 1, 128])), FxHashSet::default());
            for cells in states {
                prop_assert_eq!(visited.insert(&state(cells), Detail::Output), seen.insert(cells));
            }
        }
    }
}
