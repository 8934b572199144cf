//! The limits of a search, and what it has used of them.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Serialize;

use crate::support::progress::Progress;

/// How to search. Start from `Options::default()`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// How many states it may store.
    pub max_states: u64,
    /// How long it may take.
    pub max_time: Duration,
    /// How many bytes its states may fill.
    pub max_memory: usize,
    /// False tries every order of every operation: slow, and the oracle for the reductions.
    pub reduce: bool,
    /// False goes straight to the search, with no schedule tried first. Only tests of the search gain by that.
    pub probe: bool,
    /// True lists only one of the outcomes that differ in nothing but which of several identical threads does what.
    pub up_to_symmetry: bool,
    /// Seeds the schedules that are tried at random.
    pub seed: u64,
    /// Lets another thread watch the search, and stop it.
    pub progress: Arc<Progress>,
}

impl Default for Options {
    fn default() -> Self {
        let max_states = 10_000_000;
        let max_time = Duration::from_secs(60);
        let max_memory = 2 << 30;
        Self {
            max_states,
            max_time,
            max_memory,
            reduce: true,
            probe: true,
            up_to_symmetry: false,
            seed: 0,
            progress: Arc::default(),
        }
    }
}

/// What cut a search short.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Limit {
    /// [`Options::max_states`]
    States,
    /// [`Options::max_time`]
    Time,
    /// [`Options::max_memory`]
    Memory,
    /// [`Progress::interrupt`]
    Interrupted,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::States => "reached --max-states",
            Self::Time => "reached --max-time",
            Self::Memory => "reached --max-memory",
            Self::Interrupted => "was interrupted",
        })
    }
}

pub struct Budget<'a> {
    pub options: &'a Options,
    pub states: u64,
    started: Instant,
}

impl<'a> Budget<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self {
            options,
            states: 1,
            started: Instant::now(),
        }
    }

    /// Fails once that share of the time has passed.
    pub fn check_time(&self, share: f64) -> Result<(), Limit> {
        if self.options.progress.is_interrupted() {
            Err(Limit::Interrupted)
        } else if self.started.elapsed().as_secs_f64() > self.options.max_time.as_secs_f64() * share
        {
            Err(Limit::Time)
        } else {
            Ok(())
        }
    }

    pub fn add_state(&mut self, memory: usize) -> Result<(), Limit> {
        if self.states >= self.options.max_states {
            return Err(Limit::States);
        }
        self.states += 1;
        self.options.progress.set_states(self.states);
        if memory > self.options.max_memory {
            Err(Limit::Memory)
        } else {
            Ok(())
        }
    }
}
