//! Long work, as other threads see it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// Lets another thread watch a search, a scan or a link, and stop a search.
#[derive(Debug, Default)]
pub struct Progress {
    states: AtomicU64,
    classes_done: AtomicU64,
    classes: AtomicU64,
    pub(crate) interrupted: Arc<AtomicBool>,
}

impl Progress {
    /// How many states the search has stored.
    pub fn states(&self) -> u64 {
        self.states.load(Relaxed)
    }

    /// How many classes are done, and how many there are.
    pub fn classes(&self) -> (u64, u64) {
        (self.classes_done.load(Relaxed), self.classes.load(Relaxed))
    }

    /// Makes the search return what it knows.
    pub fn interrupt(&self) {
        self.interrupted.store(true, Relaxed);
    }

    /// Whether that has been asked.
    pub fn is_interrupted(&self) -> bool {
        self.interrupted.load(Relaxed)
    }

    pub(crate) fn set_states(&self, states: u64) {
        self.states.store(states, Relaxed);
    }

    pub(crate) fn begin_classes(&self, count: usize) {
        self.classes_done.store(0, Relaxed);
        self.classes.store(count as u64, Relaxed);
    }

    pub(crate) fn finish_class(&self) {
        self.classes_done.fetch_add(1, Relaxed);
    }
}
