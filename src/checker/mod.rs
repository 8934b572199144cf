//! Deciding a scenario over all its schedules.

mod analysis;
mod budget;
mod check;
pub mod compare;
pub(crate) mod driver;
mod explore;
mod probe;
mod replay;
mod shrink;
pub(crate) mod visited;

use std::collections::{BTreeMap, BTreeSet};

use analysis::Goal;
pub use budget::{Limit, Options};
use explore::{Explorer, Sink, Stop};
pub(crate) use replay::Replayed;

use crate::model::program::Program;
use crate::model::rules::{Outcome, State, Verdict};
pub use crate::model::schedule::Run;
use crate::model::schedule::Schedule;
use crate::scenario::Scenario;

/// What [`Scenario::check`] found.
#[derive(Clone, Debug)]
pub struct Check {
    /// The worst run seen, unless every one was ok.
    pub worst: Option<Run>,
    /// What cut the search short, if anything did.
    pub limit: Option<Limit>,
    /// How many states it stored.
    pub states: u64,
}

impl Check {
    /// The worst verdict seen. None if the search was cut short before it saw anything wrong.
    pub fn verdict(&self) -> Option<Verdict> {
        verdict(self.worst.as_ref(), self.limit)
    }
}

/// What [`Scenario::outcomes`] found.
#[derive(Clone, Debug)]
pub struct Outcomes {
    /// A run to each distinct outcome, the worst first.
    pub runs: Vec<Run>,
    /// What cut the search short, if anything did.
    pub limit: Option<Limit>,
    /// How many states it stored.
    pub states: u64,
}

impl Outcomes {
    /// The worst verdict seen. None if the search was cut short before it saw anything wrong.
    pub fn verdict(&self) -> Option<Verdict> {
        verdict(self.runs.first(), self.limit)
    }
}

fn verdict(worst: Option<&Run>, limit: Option<Limit>) -> Option<Verdict> {
    let seen = worst.map_or(Verdict::Ok, |run| run.outcome.verdict);
    (seen != Verdict::Ok || limit.is_none()).then_some(seen)
}

pub(crate) fn verdict_name(verdict: Option<Verdict>) -> String {
    verdict.map_or_else(|| "unknown".to_owned(), |verdict| verdict.to_string())
}

pub(crate) fn serialize_verdict<S: serde::Serializer>(
    verdict: &Option<Verdict>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&verdict_name(*verdict))
}

impl Scenario {
    /// Finds the worst verdict of any schedule, and a short schedule that has it.
    pub fn check(&self, options: &Options) -> Check {
        self.check_from(&State::new(self.program()), options)
    }

    /// For tests: the analysis must hold in any state, and a search from the start meets only a few.
    #[doc(hidden)]
    pub fn check_from(&self, start: &State, options: &Options) -> Check {
        check::check(self.program(), start, options)
    }

    /// Lists every distinct outcome.
    pub fn outcomes(&self, options: &Options) -> Outcomes {
        self.outcomes_from(State::new(self.program()), options)
    }

    #[doc(hidden)]
    pub fn outcomes_from(&self, start: State, options: &Options) -> Outcomes {
        let program = &**self.program();
        let mut budget = budget::Budget::new(options);
        let mut all = Distinct {
            program,
            found: BTreeMap::new(),
            bytes: 0,
        };
        let explorer = Explorer {
            program,
            goal: Goal::Outcomes,
            time_share: 1.0,
        };
        let start = driver::Prefix {
            state: start,
            schedule: Schedule::new(program),
        };
        let ended = explorer.explore(&start, &mut budget, &mut all);
        let mut runs: Vec<_> = all
            .found
            .into_iter()
            .map(|(outcome, schedule)| Run::sealed(program, outcome, schedule))
            .collect();
        if options.up_to_symmetry {
            let mut seen = BTreeSet::new();
            runs.retain(|run| seen.insert(but_for_swaps(program, &run.outcome)));
        }
        runs.sort_by_key(|run| std::cmp::Reverse(run.outcome.verdict));
        Outcomes {
            runs,
            limit: Stop::limit(ended),
            states: budget.states,
        }
    }

    /// The run in which each thread in turn goes as far as it can.
    pub(crate) fn run_in_turn(&self) -> Run {
        let mut driver = driver::Driver::new(self.program(), State::new(self.program()));
        driver.finish();
        Run::new(self.program(), &driver.state, driver.schedule)
    }
}

/// What outcomes have in common that differ only in which of several threads with one body does what.
fn but_for_swaps(program: &Program, outcome: &Outcome) -> impl Ord + use<> {
    let threads = program.threads.iter().zip(&outcome.threads);
    let mut ends = Vec::from_iter(
        threads.map(|(thread, end)| (thread.body, end.status, end.error, end.output.clone())),
    );
    ends.sort();
    (outcome.verdict, ends)
}

struct Distinct<'a> {
    program: &'a Program,
    found: BTreeMap<Outcome, Schedule>,
    bytes: usize,
}

impl Sink for Distinct<'_> {
    fn accept(&mut self, state: &State, schedule: impl FnOnce() -> Schedule) -> Result<(), Stop> {
        self.found
            .entry(Outcome::of(self.program, state))
            .or_insert_with_key(|outcome| {
                let schedule = schedule();
                let texts = outcome
                    .threads
                    .iter()
                    .flat_map(|thread| thread.output.iter().chain([&thread.name]));
                self.bytes += size_of_val(&outcome.threads[..]) + size_of_val(&schedule.runs[..]);
                self.bytes += texts
                    .map(|text| text.len() + 2 * size_of::<String>())
                    .sum::<usize>();
                schedule
            });
        Ok(())
    }

    fn best(&self) -> Verdict {
        Verdict::Ok
    }

    fn bytes(&self) -> usize {
        self.bytes
    }
}
