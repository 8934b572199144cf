//! The wait-for graph of a dump. A thread waits for at most one other, so each chain of waits ends in a cycle, or in a thread that can move.

use super::wait::Wait;

pub struct Graph {
    /// For each thread, the first thread of the cycle that its chain ends in, or else the chain's last thread.
    ends: Vec<usize>,
    /// For each thread, the last thread of its chain that waits for a class.
    last_class_waits: Vec<Option<usize>>,
    pub cycles: Vec<Vec<usize>>,
    is_cyclic: Vec<bool>,
}

impl Graph {
    pub fn new(waits: &[Option<Wait>]) -> Self {
        const UNSEEN: usize = usize::MAX;
        const OPEN: usize = usize::MAX - 1;
        let count = waits.len();
        let mut graph = Self {
            ends: vec![UNSEEN; count],
            last_class_waits: vec![None; count],
            cycles: Vec::new(),
            is_cyclic: vec![false; count],
        };
        for start in 0..count {
            let mut chain = Vec::new();
            let mut next = Some(start);
            while let Some(thread) = next.filter(|&it| graph.ends[it] == UNSEEN) {
                graph.ends[thread] = OPEN;
                chain.push(thread);
                next = waits[thread].as_ref().and_then(|it| it.holder);
            }
            let end = match next {
                Some(first) if graph.ends[first] == OPEN => {
                    let cycle: Vec<_> = chain
                        .iter()
                        .copied()
                        .skip_while(|&it| it != first)
                        .collect();
                    for &thread in &cycle {
                        graph.is_cyclic[thread] = true;
                    }
                    graph.cycles.push(cycle);
                    first
                }
                Some(known) => graph.ends[known],
                None => chain[chain.len() - 1],
            };
            let mut last = next.and_then(|it| graph.last_class_waits[it]);
            for &thread in chain.iter().rev() {
                last = last.or(waits[thread]
                    .as_ref()
                    .and_then(|it| it.awaited.class())
                    .map(|_| thread));
                graph.ends[thread] = end;
                graph.last_class_waits[thread] = last;
            }
        }
        graph
    }

    pub fn is_in_cycle(&self, thread: usize) -> bool {
        self.is_cyclic[thread]
    }

    /// The first thread of the cycle that the thread is in, or behind.
    pub fn cycle_of(&self, thread: usize) -> Option<usize> {
        Some(self.ends[thread]).filter(|&end| self.is_cyclic[end])
    }

    /// The last thread of its chain, if that is no cycle.
    pub fn end_of(&self, thread: usize) -> Option<usize> {
        Some(self.ends[thread]).filter(|&end| !self.is_cyclic[end])
    }

    pub fn last_class_wait(&self, thread: usize) -> Option<usize> {
        self.last_class_waits[thread]
    }
}
