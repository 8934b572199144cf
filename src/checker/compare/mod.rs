//! A scenario under each locking policy: whether it is safe, and what it costs.

mod timing;

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::Serialize;

use crate::checker::Options;
use crate::explanation::phrase;
use crate::model::program::Locking;
use crate::model::rules::{State, Verdict};
use crate::scenario::{Policy, Scenario, Variation};
use crate::support::error::Result;

const MAX_CONTENDED: usize = 3;

/// How a scenario fares under one policy. Times are simulated microseconds.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Assessment {
    /// The policy's name, or `as-written`.
    pub name: String,
    /// How many threads the scenario had.
    pub threads: usize,
    /// The worst verdict seen. None if the search was cut short before it saw anything wrong.
    #[serde(serialize_with = "crate::checker::serialize_verdict")]
    pub verdict: Option<Verdict>,
    /// Whether the search came to its end.
    pub complete: bool,
    /// When the last thread ends, over the seeded runs in which all do.
    pub startup_us: Option<Spread>,
    /// The time that all threads together wait for locks and initializations, over the same runs.
    pub waiting_us: Option<Spread>,
    /// The seeded runs that deadlocked or hung.
    pub stuck_runs: usize,
    /// How many objects the custom loaders keep to lock on.
    pub lock_objects: usize,
    /// The locks that are waited for longest, the worst first.
    pub contended: Vec<Contention>,
    /// The first policy before it that has the same verdict, times and stuck runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ties_with: Option<String>,
}

/// A time over several runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Spread {
    /// That of the middle run.
    pub median: u64,
    /// That of the slowest.
    pub worst: u64,
}

/// A lock that threads wait for.
#[derive(Clone, Debug, Serialize)]
pub struct Contention {
    /// Which lock it is.
    pub lock: String,
    /// The mean wait for it in one run.
    pub waiting_us: u64,
}

impl Spread {
    fn of(nanoseconds: impl Iterator<Item = u64>) -> Option<Self> {
        let mut times: Vec<_> = nanoseconds.map(|time| time / 1000).collect();
        times.sort_unstable();
        Some(Self {
            worst: *times.last()?,
            median: times[times.len() / 2],
        })
    }
}

impl Scenario {
    /// The scenario with another number of threads. Each thread that has a `count` gets this one. If
    /// none has, the first `count` threads run, repeated as often as it takes.
    pub fn with_threads(&self, count: u32) -> Result<Self> {
        self.vary(Variation {
            count: Some(count.max(1)),
            ..self.variation.clone()
        })
    }

    /// The scenario with every custom loader under one policy.
    pub fn with_locking(&self, locking: Locking) -> Result<Self> {
        self.vary(Variation {
            locking: Some(locking),
            policy: None,
            ..self.variation.clone()
        })
    }

    /// The scenario with every custom loader under a policy that a user wrote.
    pub fn with_policy(&self, policy: &Policy) -> Result<Self> {
        self.vary(Variation {
            policy: Some(policy.clone()),
            locking: None,
            ..self.variation.clone()
        })
    }

    /// Decides and times the scenario as it is written, and under each built-in policy. `runs` is how many seeded schedules are timed.
    pub fn compare(&self, options: &Options, runs: u32) -> Result<Vec<Assessment>> {
        self.compare_with(&[], options, runs)
    }

    /// The same, and then under each of `policies`.
    pub fn compare_with(
        &self,
        policies: &[Policy],
        options: &Options,
        runs: u32,
    ) -> Result<Vec<Assessment>> {
        let mut all = vec![self.assess("as-written", options, runs)];
        for &(name, locking) in Locking::ALL {
            all.push(self.with_locking(locking)?.assess(name, options, runs));
        }
        for policy in policies {
            all.push(
                self.with_policy(policy)?
                    .assess(policy.name(), options, runs),
            );
        }
        let result = |it: &Assessment| {
            (
                it.verdict,
                it.complete,
                it.startup_us,
                it.waiting_us,
                it.stuck_runs,
            )
        };
        for index in 1..all.len() {
            let first = all[..index]
                .iter()
                .find(|other| result(other) == result(&all[index]));
            all[index].ties_with = first.map(|first| first.name.clone());
        }
        Ok(all)
    }

    fn assess(&self, name: &str, options: &Options, runs: u32) -> Assessment {
        let program = &**self.program();
        let check = self.check(options);
        let start = State::new(program);
        let seeds = (0..runs)
            .into_par_iter()
            .take_any_while(|_| !options.progress.is_interrupted());
        let timings: Vec<_> = seeds
            .map(|run| timing::simulate(program, &start, options.seed.wrapping_add(run.into())))
            .collect();
        let ended = || timings.iter().filter(|timing| timing.end.is_some());
        let mut waits = BTreeMap::new();
        for (&cell, time) in ended().flat_map(|timing| &timing.waits) {
            *waits.entry(cell).or_insert(0) += time;
        }
        let runs_ended = ended().count();
        let mut waits: Vec<_> = waits
            .into_iter()
            .map(|(cell, total)| (cell, total / 1000 / runs_ended as u64))
            .filter(|&(_, mean)| mean > 0)
            .collect();
        waits.sort_by_key(|&(_, mean)| std::cmp::Reverse(mean));
        Assessment {
            name: name.to_owned(),
            ties_with: None,
            threads: program.threads.len(),
            verdict: check.verdict(),
            complete: check.limit.is_none(),
            startup_us: Spread::of(timings.iter().filter_map(|timing| timing.end)),
            waiting_us: Spread::of(ended().map(|timing| timing.waits.values().sum())),
            stuck_runs: timings.len() - runs_ended,
            lock_objects: timings
                .iter()
                .map(|timing| timing.lock_objects)
                .max()
                .unwrap_or(0),
            contended: waits
                .iter()
                .take(MAX_CONTENDED)
                .map(|&(cell, waiting_us)| Contention {
                    lock: phrase::lock(program, cell),
                    waiting_us,
                })
                .collect(),
        }
    }
}
