//! Depth-first search over schedules. No state can follow itself: only waits loop, and each turn takes a step of another thread that is no wait.

use super::analysis::{Analysis, Goal, Reduction};
use super::budget::{Budget, Limit};
use super::driver::{Driver, Prefix};
use super::visited::{Detail, Visited};
use crate::model::program::{Program, ThreadId};
use crate::model::rules::{Frame, Line, State, Thread, Verdict, WaitFor};
use crate::model::schedule::Schedule;

/// An analysis costs about as much as this many rounds of [`advance`].
pub const FIRST_ROUNDS: usize = 16;

pub enum Stop {
    Limit(Limit),
    /// The sink has what it wanted.
    Enough,
}

impl Stop {
    pub fn limit(ended: Result<(), Self>) -> Option<Limit> {
        match ended {
            Err(Self::Limit(limit)) => Some(limit),
            _ => None,
        }
    }
}

/// Receives the states in which no thread can move.
pub trait Sink {
    fn accept(&mut self, state: &State, schedule: impl FnOnce() -> Schedule) -> Result<(), Stop>;
    /// The worst verdict so far.
    fn best(&self) -> Verdict;
    fn bytes(&self) -> usize;
}

pub struct Explorer<'a> {
    pub program: &'a Program,
    pub goal: Goal<'a>,
    /// How much of the time it may use.
    pub time_share: f64,
}

struct Branch {
    state: State,
    /// The steps since the branch before.
    steps: Schedule,
    choices: Vec<ThreadId>,
    bytes: usize,
}

/// What a reduced search keeps beside its stack.
struct Memory {
    /// The states that it has analysed, those that it has branched at, and the first without their dead cells.
    analysed: Visited,
    branched: Visited,
    futures: Visited,
}

impl Explorer<'_> {
    pub fn explore(
        &self,
        start: &Prefix,
        budget: &mut Budget,
        sink: &mut impl Sink,
    ) -> Result<(), Stop> {
        let program = self.program;
        let visited = || Visited::new(start.state.clone());
        let mut memory = Memory {
            analysed: visited(),
            branched: visited(),
            futures: visited(),
        };
        let mut stack: Vec<Branch> = Vec::new();
        let mut driver = Driver::new(program, start.state.clone());
        loop {
            budget.check_time(self.time_share).map_err(Stop::Limit)?;
            let choices = if budget.options.reduce {
                self.reduced_choices(
                    &mut driver,
                    &mut memory,
                    budget,
                    sink.best(),
                    stack.is_empty(),
                )?
            } else {
                let is_new = memory
                    .branched
                    .insert(&driver.state, self.detail(Verdict::Ok));
                is_new.then(|| driver.enabled())
            };
            let Driver {
                state,
                schedule: steps,
                ..
            } = driver;
            if let Some(mut choices) = choices {
                if choices.is_empty() {
                    let parts = || stack.iter().map(|branch| &branch.steps).chain([&steps]);
                    sink.accept(&state, || {
                        parts().fold(start.schedule.clone(), Schedule::then)
                    })?;
                }
                let bytes = stack.last().map_or(0, |below| below.bytes) + size_of_state(&state);
                let stored = memory.analysed.bytes + memory.branched.bytes + memory.futures.bytes;
                budget
                    .add_state(stored + bytes + sink.bytes())
                    .map_err(Stop::Limit)?;
                choices.reverse();
                stack.push(Branch {
                    state,
                    steps,
                    choices,
                    bytes,
                });
            }
            while stack.pop_if(|branch| branch.choices.is_empty()).is_some() {}
            let Some(branch) = stack.last_mut() else {
                return Ok(());
            };
            let thread = branch
                .choices
                .pop()
                .expect("a branch on the stack has a choice left");
            driver = Driver::new(program, branch.state.clone());
            driver.step(thread, &mut (), |_, _| true);
        }
    }

    fn detail(&self, best: Verdict) -> Detail {
        match self.goal {
            Goal::Outcomes => Detail::Output,
            _ if best < Verdict::Error => Detail::Errors,
            _ => Detail::Positions,
        }
    }

    /// Takes every step that needs no choice. Returns the threads to choose among, or nothing if the
    /// state is known or the goal is out of reach.
    fn reduced_choices(
        &self,
        driver: &mut Driver,
        memory: &mut Memory,
        budget: &Budget,
        best: Verdict,
        is_first: bool,
    ) -> Result<Option<Vec<ThreadId>>, Stop> {
        let detail = self.detail(best);
        let mut rounds = FIRST_ROUNDS;
        loop {
            if driver.state.is_final(self.program) {
                return Ok(Some(Vec::new()));
            }
            if !memory.analysed.insert(&driver.state, detail) {
                return Ok(None);
            }
            let analysis = Analysis::new(self.program, &driver.state);
            if !analysis.is_open(self.goal, best) {
                // Calls that are invisible to this goal may have deadlocked on another cycle.
                if WaitFor::new(self.program, &driver.state).cycle().is_some() {
                    driver.finish();
                    return Ok(Some(Vec::new()));
                }
                return Ok(None);
            }
            if let Some(live) = analysis.live_cells()
                && !memory.futures.insert_live(&driver.state, detail, &live)
            {
                return Ok(None);
            }
            let before = driver.steps;
            let reduction = Reduction::new(&analysis, self.goal, best);
            // Swapping threads permutes the outcomes, which a verdict does not mind.
            let swaps = self.goal != Goal::Outcomes || budget.options.up_to_symmetry;
            let choices = advance(driver, &reduction, swaps, &mut rounds, || {
                budget.check_time(self.time_share)
            })?;
            let Some(choices) = choices else { continue };
            // An analysis costs as much as the program is large, so one serves until the next choice.
            // Before the first, a fresh one may show that there is none to make.
            if choices.is_empty() {
                return Ok(Some(choices));
            } else if !is_first || driver.steps == before {
                return Ok(memory
                    .branched
                    .insert(&driver.state, detail)
                    .then_some(choices));
            }
        }
    }
}

/// Takes every step that needs no choice, and returns the fewest threads to choose among.
///
/// It returns nothing after `rounds` rounds, since a fresh analysis may by then spare the rest. It doubles
/// them for the next call, so that such analyses never cost much more than the rounds do.
pub fn advance(
    driver: &mut Driver,
    reduction: &Reduction,
    swaps_twins: bool,
    rounds: &mut usize,
    check_time: impl Fn() -> Result<(), Limit>,
) -> Result<Option<Vec<ThreadId>>, Stop> {
    for _ in 0..*rounds {
        check_time().map_err(Stop::Limit)?;
        driver.run(driver.program.thread_ids(), &mut (), |state, thread, op| {
            reduction.needs_no_choice(state, thread, op)
        });
        let enabled = driver.enabled();
        let mut sets = match enabled.len() {
            0 => return Ok(Some(enabled)),
            1 => vec![enabled],
            _ => reduction.persistent_sets(&driver.state),
        };
        // No such set depends on another, so all that have one thread can move.
        let alone: Vec<_> = sets
            .iter()
            .filter(|set| set.len() == 1)
            .map(|set| set[0])
            .collect();
        for &thread in &alone {
            driver.step(thread, &mut (), |_, _| true);
        }
        if !alone.is_empty() {
            continue;
        }
        if swaps_twins {
            for set in &mut sets {
                reduction.remove_twins(&driver.state, set);
            }
        }
        let smallest = sets
            .into_iter()
            .min_by_key(|set| (set.len(), set[0]))
            .expect("some set has an enabled thread");
        if smallest.len() > 1 {
            return Ok(Some(smallest));
        }
        driver.step(smallest[0], &mut (), |_, _| true);
    }
    *rounds *= 2;
    Ok(None)
}

fn size_of_state(state: &State) -> usize {
    let thread = |thread: &Thread| {
        size_of::<Thread>()
            + thread.stack.len() * size_of::<Frame>()
            + thread.output.len() * size_of::<Line>()
    };
    size_of_val(&state.cells[..]) + state.threads.iter().map(thread).sum::<usize>()
}
