//! Depth-first search over schedules. Programs have no loops, so no state can follow itself.

use crate::support::id::Id;
use rustc_hash::{FxHashMap, FxHashSet};

use super::analysis::{CallGraph, Focus, Forecast, Goal, Reduction, is_settled, until_barrier};
use super::budget::{Budget, Limit};
use super::driver::Driver;
use super::visited::Visited;
use crate::java::Throwable;
use crate::model::program::{Program, ThreadId};
use crate::model::rules::{Action, Event, Frame, Line, Observer, Op, State, Thread, Verdict};
use crate::model::schedule::Schedule;

pub enum Stop {
    Limit(Limit),
    /// The sink has what it wanted.
    Enough,
    /// An assertion failed in a trusting search.
    Betrayed,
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
    /// None for the unreduced search.
    pub graph: Option<&'a CallGraph>,
    pub focus: Focus<'a>,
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

impl Explorer<'_> {
    /// Explores from a state, to which the schedule leads.
    pub fn explore(
        &self,
        (start, opening): &(State, Schedule),
        budget: &mut Budget,
        sink: &mut impl Sink,
    ) -> Result<(), Stop> {
        let program = self.program;
        let mut visited = Visited::new(start.clone(), self.focus.goal == Goal::Outcomes);
        let mut stack: Vec<Branch> = Vec::new();
        let mut driver = Driver::new(program, start.clone());
        loop {
            budget.check_time(self.time_share).map_err(Stop::Limit)?;
            let choices = self.advance(&mut driver, &mut visited, sink.best())?;
            let Driver {
                state,
                schedule: steps,
                ..
            } = driver;
            if choices.as_ref().is_some_and(Vec::is_empty) {
                let parts = || stack.iter().map(|branch| &branch.steps).chain([&steps]);
                sink.accept(&state, || parts().fold(opening.clone(), Schedule::then))?;
            }
            if let Some(choices) = choices {
                let bytes = stack.last().map_or(0, |below| below.bytes) + size_of_state(&state);
                budget
                    .add_state(visited.bytes + bytes + sink.bytes())
                    .map_err(Stop::Limit)?;
                stack.push(Branch {
                    state,
                    steps,
                    choices,
                    bytes,
                });
            }
            let (branch, thread) = loop {
                let Some(branch) = stack.last_mut() else {
                    return Ok(());
                };
                match branch.choices.pop() {
                    Some(thread) => break (&*branch, thread),
                    None => drop(stack.pop()),
                }
            };
            driver = Driver::new(program, branch.state.clone());
            self.watching(|observer| driver.step(thread, observer, |_, _| true))?;
        }
    }

    /// Takes the steps that come before the first choice.
    pub fn opening(&self, start: &State) -> Result<(State, Schedule), Stop> {
        let mut driver = Driver::new(self.program, start.clone());
        self.advance(
            &mut driver,
            &mut Visited::new(start.clone(), false),
            Verdict::Ok,
        )?;
        Ok((driver.state, driver.schedule))
    }

    /// Takes every step that needs no choice. Returns the threads to choose among, last first, or
    /// nothing if the state is known or the goal is out of reach.
    fn advance(
        &self,
        driver: &mut Driver,
        visited: &mut Visited,
        best: Verdict,
    ) -> Result<Option<Vec<ThreadId>>, Stop> {
        let program = self.program;
        let enabled = |state: &State| {
            Vec::from_iter(
                program
                    .thread_ids()
                    .rev()
                    .filter(|&id| state.enabled(program, id).is_some()),
            )
        };
        let Some(graph) = self.graph else {
            return Ok(visited
                .insert(&driver.state)
                .then(|| enabled(&driver.state)));
        };
        let run = |driver: &mut Driver, reduction: Option<&Reduction>| {
            let is_eager = |state: &State, thread, op| match reduction {
                Some(reduction) => reduction.is_eager(program, graph, state, thread, op),
                None => is_settled(program, graph, state, thread, op),
            };
            self.watching(|observer| driver.run(program.thread_ids(), observer, is_eager))
        };
        run(driver, None)?;
        if driver.state.is_final(program) {
            return Ok(Some(Vec::new()));
        } else if !visited.insert(&driver.state) {
            return Ok(None);
        }
        let forecast = Forecast::new(program, graph, &driver.state, self.focus);
        if !forecast.is_open(best) {
            return Ok(None);
        }
        let lasting = forecast.reduction();
        let mut near = None;
        let before = driver.steps;
        loop {
            let reduction = near.as_ref().unwrap_or(&lasting);
            run(driver, Some(reduction))?;
            if reduction.has_expired(&driver.state) {
                near = None;
                continue;
            }
            let choices = self.choices(graph, &driver.state, reduction, enabled(&driver.state));
            // A forecast costs as much as the program is large, so one serves until there is a real choice.
            if let [only] = choices[..] {
                self.watching(|observer| driver.step(only, observer, |_, _| true))?;
            } else if near.is_none()
                && let Some(found) = until_barrier(program, graph, &driver.state, self.focus)
            {
                near = Some(found);
            } else {
                return Ok(
                    (driver.steps == before || visited.insert(&driver.state)).then_some(choices)
                );
            }
        }
    }

    /// The enabled threads of the smallest independent group, less those that another stands for.
    fn choices(
        &self,
        graph: &CallGraph,
        state: &State,
        reduction: &Reduction,
        mut enabled: Vec<ThreadId>,
    ) -> Vec<ThreadId> {
        // Swapping two twins that are at one place, and so hold nothing, permutes the outcomes.
        if self.focus.goal != Goal::Outcomes {
            let mut seen = FxHashSet::default();
            enabled.reverse();
            enabled.retain(|&id| {
                let thread = state.thread(id);
                !graph.threads[id.index()].is_interchangeable
                    || seen.insert((&thread.stack, thread.pending, &thread.failed_entries))
            });
            enabled.reverse();
        }
        let mut sizes: FxHashMap<u32, usize> = FxHashMap::default();
        for id in enabled.iter() {
            *sizes.entry(reduction.groups[id.index()]).or_default() += 1;
        }
        let smallest = sizes
            .into_iter()
            .map(|(group, size)| (size, group))
            .min()
            .map(|(_, group)| group);
        enabled.retain(|id| Some(reduction.groups[id.index()]) == smallest);
        enabled
    }

    fn watching<T>(&self, steps: impl FnOnce(&mut Watch) -> T) -> Result<(), Stop> {
        let mut watch = Watch {
            assertion_failed: false,
        };
        steps(&mut watch);
        if watch.assertion_failed && self.focus.trusting {
            Err(Stop::Betrayed)
        } else {
            Ok(())
        }
    }
}

struct Watch {
    assertion_failed: bool,
}

impl Observer for Watch {
    fn observe(&mut self, _: &Thread, event: Event) {
        self.assertion_failed |= matches!(
            event,
            Event::Threw(Throwable::AssertionError)
                | Event::Did(
                    Op {
                        action: Action::Pin,
                        ..
                    },
                    Err(_)
                )
        );
    }
}

fn size_of_state(state: &State) -> usize {
    let thread = |thread: &Thread| {
        size_of::<Thread>()
            + thread.stack.len() * size_of::<Frame>()
            + thread.output.len() * size_of::<Line>()
    };
    size_of_val(&state.cells[..]) + state.threads.iter().map(thread).sum::<usize>()
}
