//! A run, replayed and retold: who is stuck or dead and why, and the steps that lead there.

use rustc_hash::{FxHashMap, FxHashSet};

use super::end::{Names, ThreadEnd};
use super::trace::{Effect, Recorder, TraceStep, mark_what_matters};
use super::{Shape, phrase};
use crate::model::program::{Program, ThreadId};
use crate::model::rules::{Status, WaitFor};
use crate::model::schedule::Run;
use crate::scenario::Scenario;

pub struct Explanation {
    /// The threads that deadlock, each waiting for the next.
    pub cycle: Vec<ThreadId>,
    /// The threads that did not end well, those of the cycle first.
    pub ends: Vec<ThreadEnd>,
    pub steps: Vec<TraceStep>,
    pub shape: Option<Shape>,
}

impl Explanation {
    pub fn new(scenario: &Scenario, run: &Run) -> Self {
        Self::with_names(
            scenario,
            run,
            Names {
                class: &str::to_owned,
                monitor: &|name| format!("monitor {name}"),
            },
        )
    }

    pub fn with_names(scenario: &Scenario, run: &Run, names: Names) -> Self {
        let program = &**scenario.program();
        let mut recorder = Recorder::new(program);
        let state = run
            .schedule
            .replay(program, &mut recorder)
            .expect("a run's own schedule replays");
        let graph = WaitFor::new(program, &state);
        let cycle = graph.cycle().unwrap_or_default();
        let in_cycle: FxHashSet<_> = cycle.iter().collect();
        let mut others: Vec<_> = program
            .thread_ids()
            .filter(|id| !in_cycle.contains(id))
            .collect();
        others.sort_by_key(|&id| state.thread(id).status() != Status::Spinning);
        let awaited = state
            .threads
            .iter()
            .filter(|thread| {
                thread.status() == Status::Blocked
                    && (cycle.is_empty() || in_cycle.contains(&thread.id))
            })
            .filter_map(|thread| thread.pending);
        let awaited: FxHashSet<_> = awaited.map(|op| op.cell).collect();
        let next: FxHashMap<_, _> = cycle.iter().zip(cycle.iter().cycle().skip(1)).collect();
        // Threads that are blocked on one cell wait for the same others.
        let mut blockers = FxHashMap::default();
        let end = |id: &ThreadId| {
            let blocked_on = state.thread(*id).pending.map(|op| op.cell);
            let other = next.get(id).map(|&&next| next).or_else(|| {
                *blockers
                    .entry(blocked_on)
                    .or_insert_with(|| graph.awaited(*id).first().copied())
            });
            let thread = state.thread(*id);
            ThreadEnd::new(
                scenario,
                names,
                thread,
                other,
                &awaited,
                recorder.throws.get(id),
            )
        };
        let ends: Vec<_> = cycle.iter().chain(&others).filter_map(end).collect();
        let is_duplicate = ends.iter().any(|end| {
            recorder
                .throws
                .get(&end.thread)
                .is_some_and(|throw| throw.is_duplicate)
        });
        let shape = match cycle[..] {
            [] => Shape::of_failure(program, &state)
                .or(is_duplicate.then_some(Shape::DuplicateDefinition)),
            _ => Some(Shape::of_deadlock(program, &state, &cycle)),
        };
        let mut steps = recorder.into_trace(&state);
        mark_what_matters(program, &state, &cycle, &awaited, &mut steps);
        Self {
            cycle,
            ends,
            steps,
            shape,
        }
    }

    /// Each thread of the cycle, and what it waits for in a few words.
    pub fn waits(&self, program: &Program) -> Vec<(String, String)> {
        let mut last_waits = FxHashMap::default();
        for step in &self.steps {
            if let Effect::Waits(cell) = step.effect {
                last_waits.insert(step.thread, cell);
            }
        }
        let awaited = |thread| {
            last_waits
                .get(thread)
                .map(|&cell| format!("waits for {}", phrase::lock(program, cell)))
        };
        self.cycle
            .iter()
            .map(|thread| {
                (
                    program[*thread].name.to_string(),
                    awaited(thread).unwrap_or_default(),
                )
            })
            .collect()
    }
}
