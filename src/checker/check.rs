//! Finds the worst verdict: a bound from the forecast, a witness from probes, and search between the two.

use super::analysis::{CallGraph, Focus, Forecast, Goal};
use super::budget::{Budget, Limit, Options};
use super::driver::Driver;
use super::explore::{Explorer, Sink, Stop};
use super::{Check, Run, probe, shrink};
use crate::model::program::Program;
use crate::model::rules::{Outcome, State, Verdict};
use crate::model::schedule::Schedule;

/// The share of the time by which the first probes end, and the search. The rest is for random schedules.
const PROBING: f64 = 0.1;
const SEARCHING: f64 = 0.8;
const FIRST_PROBES: usize = 6;

pub fn check(program: &Program, start: &State, options: &Options) -> Check {
    let worst = Worst {
        program,
        bound: Verdict::Deadlock,
        found: None,
    };
    let mut checker = Checker {
        program,
        start,
        budget: Budget::new(options),
        worst,
        random: fastrand::Rng::with_seed(options.seed),
    };
    let ended = if options.reduce {
        checker.decide()
    } else {
        checker.explore(
            None,
            &(start.clone(), Schedule::new(program)),
            Goal::Verdict,
            false,
            1.0,
        )
    };
    let worst = checker.worst.found.map(|(_, schedule)| {
        let (schedule, state) = shrink::shrink(program, start, schedule);
        Run {
            outcome: Outcome::of(program, &state),
            schedule,
        }
    });
    let limit = if let Err(Stop::Limit(limit)) = ended {
        Some(limit)
    } else {
        None
    };
    Check {
        worst,
        limit,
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
    start: &'a State,
    budget: Budget<'a>,
    worst: Worst<'a>,
    random: fastrand::Rng,
}

impl Checker<'_> {
    fn decide(&mut self) -> Result<(), Stop> {
        let graph = CallGraph::new(self.program, false);
        let focus = Focus {
            goal: Goal::Verdict,
            trusting: false,
        };
        let forecast = Forecast::new(self.program, &graph, self.start, focus);
        self.worst.bound = forecast.bound();
        tracing::info!(bound = %self.worst.bound, cycles = forecast.cycles.len(), racy_fields = forecast.racy.len(), "forecast");
        self.worst.is_decided()?;
        let first = if self.budget.options.probe {
            FIRST_PROBES
        } else {
            0
        };
        self.probe(&graph, &forecast, 0..first, PROBING, usize::MAX)?;
        // Much that looks racy from the start is settled by the time that threads can first race.
        let opening = Explorer {
            program: self.program,
            graph: Some(&graph),
            focus,
            time_share: SEARCHING,
        }
        .opening(self.start)?;
        let remaining = Forecast::new(self.program, &graph, &opening.0, focus);
        let searched = match self.search(&graph, &opening, &remaining, true) {
            Err(Stop::Betrayed) => self.search(&graph, &opening, &remaining, false),
            searched => searched,
        };
        if let Err(Stop::Limit(limit)) = searched
            && limit != Limit::Interrupted
        {
            let steps = usize::try_from(self.budget.options.max_states.saturating_mul(100))
                .unwrap_or(usize::MAX);
            self.probe(&graph, &forecast, first..usize::MAX, 1.0, steps)?;
        }
        searched
    }

    /// Searches for one fault at a time, so that the cost is the sum of their costs.
    ///
    /// Take a shortest run to any deadlock. No other cycle has closed on the way, so the activities
    /// of the others can run one after another, as a search that is not aimed at them runs them.
    /// Likewise no assertion fails before the first that does, so a search for that one can trust the rest.
    fn search(
        &mut self,
        graph: &CallGraph,
        from: &(State, Schedule),
        forecast: &Forecast,
        may_trust: bool,
    ) -> Result<(), Stop> {
        let trusting = may_trust && forecast.racy.len() > 1;
        for &field in forecast.racy.iter().filter(|_| trusting) {
            self.explore(
                Some(graph),
                from,
                Goal::Assertion(field),
                trusting,
                SEARCHING,
            )?;
        }
        for cycle in &forecast.cycles {
            self.explore(Some(graph), from, Goal::Cycle(cycle), trusting, SEARCHING)?;
        }
        self.explore(Some(graph), from, Goal::Failure, trusting, SEARCHING)
    }

    fn explore(
        &mut self,
        graph: Option<&CallGraph>,
        from: &(State, Schedule),
        goal: Goal,
        trusting: bool,
        time_share: f64,
    ) -> Result<(), Stop> {
        tracing::info!(states = self.budget.states, ?goal, "searching");
        let explorer = Explorer {
            program: self.program,
            graph,
            focus: Focus { goal, trusting },
            time_share,
        };
        explorer.explore(from, &mut self.budget, &mut self.worst)
    }

    /// Each attempt aims at every cycle in turn, and then tries a random schedule.
    fn probe(
        &mut self,
        graph: &CallGraph,
        forecast: &Forecast,
        attempts: std::ops::Range<usize>,
        time_share: f64,
        mut steps: usize,
    ) -> Result<(), Stop> {
        let program = self.program;
        let mut length = 0;
        let reduction = std::cell::LazyCell::new(|| forecast.reduction());
        for (attempt, cycle) in attempts.flat_map(|attempt| {
            forecast
                .cycles
                .iter()
                .map(Some)
                .chain([None])
                .map(move |cycle| (attempt, cycle))
        }) {
            if steps == 0 || self.budget.check_time(time_share).is_err() {
                break;
            }
            let mut driver = Driver::new(program, self.start.clone());
            if let Some(cycle) = cycle {
                probe::at_cycle(
                    &mut driver,
                    cycle,
                    forecast.approaches(cycle),
                    attempt,
                    &mut self.random,
                );
            } else {
                let counts = |state: &State, thread, op| {
                    !reduction.is_eager(program, graph, state, thread, op)
                };
                length = probe::at_random(
                    &mut driver,
                    counts,
                    (attempt % 4 != 0).then_some(length),
                    &mut self.random,
                );
            }
            steps = steps.saturating_sub(driver.steps);
            self.worst.accept(&driver.state, || driver.schedule)?;
        }
        Ok(())
    }
}
