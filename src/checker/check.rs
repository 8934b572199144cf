//! Finds the worst verdict: a bound from the analysis, a witness from probes, and a search between the two.

use std::cell::LazyCell;

use super::analysis::{Analysis, Goal, Reduction};
use super::budget::{Budget, Limit, Options};
use super::driver::{Driver, Prefix};
use super::explore::{Explorer, FIRST_ROUNDS, Sink, Stop, advance};
use super::{Check, probe, shrink};
use crate::model::program::{CellId, Program};
use crate::model::rules::{State, Verdict};
use crate::model::schedule::{Run, Schedule};

/// The share of the time by which the first probes end, and the search. The rest is for random schedules.
const PROBING: f64 = 0.1;
const SEARCHING: f64 = 0.8;
/// How often each cycle is aimed at before the search, and how many operations those probes may take in all.
const FIRST_ATTEMPTS: usize = 6;
const FIRST_PROBE_STEPS: usize = 10_000_000;
/// How many cycles are aimed at before anything else is tried.
const FIRST_CYCLES: usize = 3;

pub fn check(program: &Program, start: &State, options: &Options) -> Check {
    let worst = Worst {
        program,
        bound: Verdict::Deadlock,
        found: None,
    };
    let random = fastrand::Rng::with_seed(options.seed);
    let mut checker = Checker {
        program,
        budget: Budget::new(options),
        worst,
        random,
    };
    let from = Prefix {
        state: start.clone(),
        schedule: Schedule::new(program),
    };
    let ended = if options.reduce {
        checker.decide(from)
    } else {
        checker.explore(&from, Goal::Verdict, 1.0)
    };
    let worst = checker.worst.found.map(|(_, schedule)| {
        let (schedule, state) = shrink::shrink(program, start, schedule);
        Run::new(program, &state, schedule)
    });
    Check {
        worst,
        limit: Stop::limit(ended),
        states: checker.budget.states,
    }
}

struct Worst<'a> {
    program: &'a Program,
    /// No verdict is worse than this.
    bound: Verdict,
    found: Option<(Verdict, Schedule)>,
}

impl Worst<'_> {
    fn is_decided(&self) -> Result<(), Stop> {
        if self.best() >= self.bound {
            Err(Stop::Enough)
        } else {
            Ok(())
        }
    }
}

impl Sink for Worst<'_> {
    fn accept(&mut self, state: &State, schedule: impl FnOnce() -> Schedule) -> Result<(), Stop> {
        let verdict = Verdict::of(self.program, state);
        if verdict > self.best() {
            self.found = Some((verdict, schedule()));
        }
        self.is_decided()
    }

    fn best(&self) -> Verdict {
        self.found.as_ref().map_or(Verdict::Ok, |found| found.0)
    }

    fn bytes(&self) -> usize {
        0
    }
}

struct Checker<'a> {
    program: &'a Program,
    budget: Budget<'a>,
    worst: Worst<'a>,
    random: fastrand::Rng,
}

/// Which probes to try, and when to give up.
struct Probes<'a> {
    cycles: &'a [Vec<CellId>],
    attempts: std::ops::Range<usize>,
    time_share: f64,
    max_steps: usize,
}

impl<'a> Checker<'a> {
    fn decide(&mut self, start: Prefix) -> Result<(), Stop> {
        let mut driver = Driver::new(self.program, start.state);
        driver.run_while_alone();
        let mut from = driver.prefix();
        let mut analysis = self.analyse(&from)?;
        let is_probing = self.budget.options.probe;
        let first = |cycles, attempts| Probes {
            cycles,
            attempts,
            time_share: PROBING,
            max_steps: if is_probing { FIRST_PROBE_STEPS } else { 0 },
        };
        let cycles = analysis.cycles[..analysis.cycles.len().min(FIRST_CYCLES)].to_vec();
        self.probe(
            &from,
            &analysis,
            Probes {
                time_share: SEARCHING,
                ..first(&cycles, 0..1)
            },
        )?;

        // Much that looks racy from the start is settled by the time that threads can first race.
        let mut rounds = FIRST_ROUNDS;
        loop {
            let before = driver.steps;
            let reduction = Reduction::new(&analysis, Goal::Verdict, self.worst.best());
            advance(&mut driver, &reduction, true, &mut rounds, || {
                self.budget.check_time(SEARCHING)
            })?;
            if driver.steps == before {
                break;
            }
            from = driver.prefix();
            analysis = self.analyse(&from)?;
        }
        self.probe(&from, &analysis, first(&analysis.cycles, 0..FIRST_ATTEMPTS))?;

        let searched = self.search(&from, &analysis.separable_cycles());
        if let Err(Stop::Limit(limit)) = searched
            && limit != Limit::Interrupted
        {
            let max_steps = usize::try_from(self.budget.options.max_states.saturating_mul(100))
                .unwrap_or(usize::MAX);
            let attempts = FIRST_ATTEMPTS..usize::MAX;
            self.probe(
                &from,
                &analysis,
                Probes {
                    cycles: &analysis.cycles,
                    attempts,
                    time_share: 1.0,
                    max_steps,
                },
            )?;
        }
        searched
    }

    /// Lowers the bound. Any verdict that is worse than the worst seen must be within reach from this state.
    fn analyse(&mut self, from: &Prefix) -> Result<Analysis<'a>, Stop> {
        let analysis = Analysis::new(self.program, &from.state);
        self.worst.bound = self.worst.bound.min(analysis.bound(Goal::Verdict));
        tracing::info!(bound = %self.worst.bound, cycles = analysis.cycles.len(), "analysed");
        self.worst.is_decided()?;
        Ok(analysis)
    }

    /// Searches for one cycle at a time, so that the cost is the sum of their costs.
    ///
    /// Take a run to a deadlock on one of them. The calls that are only part of the others are invisible to its search, which
    /// ends them, in any order, before each choice. No visible call waits for them or reads what they write. So either
    /// that keeps the run, or they deadlock among themselves, and the search reports that deadlock instead.
    fn search(&mut self, from: &Prefix, cycles: &[Vec<CellId>]) -> Result<(), Stop> {
        for cycle in cycles {
            self.explore(from, Goal::Cycle(cycle), SEARCHING)?;
        }
        self.explore(from, Goal::Failure, SEARCHING)
    }

    fn explore(&mut self, from: &Prefix, goal: Goal, time_share: f64) -> Result<(), Stop> {
        tracing::info!(states = self.budget.states, ?goal, "searching");
        let explorer = Explorer {
            program: self.program,
            goal,
            time_share,
        };
        explorer.explore(from, &mut self.budget, &mut self.worst)
    }

    /// Each attempt aims at every cycle in turn, and then tries a random schedule.
    fn probe(&mut self, from: &Prefix, analysis: &Analysis, probes: Probes) -> Result<(), Stop> {
        let Probes {
            cycles,
            attempts,
            time_share,
            mut max_steps,
        } = probes;
        let best = self.worst.best();
        let reduction = LazyCell::new(|| Reduction::new(analysis, Goal::Verdict, best));
        let mut length = 0;
        for attempt in attempts {
            for cycle in cycles.iter().map(Some).chain([None]) {
                if max_steps == 0 || self.budget.check_time(time_share).is_err() {
                    return Ok(());
                }
                let mut driver = Driver::new(self.program, from.state.clone());
                if let Some(cycle) = cycle {
                    probe::at_cycle(
                        &mut driver,
                        cycle,
                        &analysis.activities_around(cycle),
                        attempt,
                        &mut self.random,
                    );
                } else {
                    let counts =
                        |state: &State, thread, op| !reduction.needs_no_choice(state, thread, op);
                    length = probe::at_random(
                        &mut driver,
                        counts,
                        (attempt % 4 != 0).then_some(length),
                        &mut self.random,
                    );
                }
                max_steps = max_steps.saturating_sub(driver.steps + 1);
                self.worst.accept(&driver.state, || {
                    from.schedule.clone().then(&driver.schedule)
                })?;
            }
        }
        Ok(())
    }
}
