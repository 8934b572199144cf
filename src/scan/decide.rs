//! Lets the checker decide a candidate, and turns one that deadlocks into a finding.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::candidate::Candidate;
use super::entry_points::{EntryPoint, Way};
use super::{Finding, Reach, Scanner, graph};
use crate::checker::{Options, Run};
use crate::java::interpreter::limits::{HOLDER_STEPS, MAX_STATES};
use crate::java::interpreter::{Entry, Flag, Monitor};
use crate::model::program::Cell;
use crate::model::rules::{Stage, State, Verdict, WaitFor};
use crate::scenario::{Scenario, ScenarioBuilder};
use crate::support::graph::NodeId;

/// A scenario, and a run of it that goes wrong.
pub struct Witness {
    pub scenario: Scenario,
    pub run: Run,
    pub state: State,
}

/// A candidate that deadlocks.
pub struct Decided<'a> {
    pub witness: Witness,
    pub candidate: Candidate<'a>,
}

impl<'a> Scanner<'a> {
    /// Checks the scenario of these entry points, with all that lies between them and `goals`.
    pub(super) fn decide(
        &mut self,
        entry_points: &[&EntryPoint<'a>],
        goals: &[NodeId],
        monitors: &[Monitor],
    ) -> Option<Decided<'a>> {
        let candidate = Candidate::new(self, entry_points, goals, monitors);
        let name = self.name(goals[0]);
        let witness = self.deadlock_in(candidate.scenario(self), &name)?;
        // Only one of the threads that raise a flag finds it down, and any may be that one.
        for (flag, bodies) in candidate.contested_flags(self) {
            let deadlocks = |&first: &usize| {
                let variant = self.with_first_raiser(&candidate, flag, first, &bodies);
                self.deadlock_in(variant.scenario(self), &name).is_some()
            };
            if !bodies.iter().any(deadlocks) {
                return None;
            }
        }
        let decided = Decided { witness, candidate };
        // A cycle of locks alone is not clinch's business.
        (!self.held(&decided).is_empty()).then_some(decided)
    }

    fn deadlock_in(&mut self, scenario: ScenarioBuilder, name: &str) -> Option<Witness> {
        let scenario = scenario
            .build_as("candidate", None)
            .inspect_err(|error| tracing::info!(%error, name, "a candidate is no scenario"));
        self.check(scenario.ok(), Verdict::Deadlock, name)
    }

    /// A run of the scenario, if its verdict is this one. Where the checker cannot tell, `name` is listed as undecided.
    pub(super) fn check(
        &mut self,
        scenario: Option<Scenario>,
        verdict: Verdict,
        name: &str,
    ) -> Option<Witness> {
        let options = Options {
            max_states: MAX_STATES,
            ..Options::default()
        };
        let checked = scenario.map(|scenario| (scenario.check(&options), scenario));
        let Some((check, scenario)) = checked.filter(|(check, _)| check.limit.is_none()) else {
            self.scan.unseen.undecided.push(name.to_owned());
            self.scan.unseen.undecided.dedup();
            return None;
        };
        let run = check.worst.filter(|run| run.outcome.verdict == verdict)?;
        let state = run.schedule.replay(scenario.program(), &mut ()).ok()?;
        Some(Witness {
            scenario,
            run,
            state,
        })
    }

    /// The candidate in which all these bodies but `first` find the flag raised.
    fn with_first_raiser(
        &mut self,
        candidate: &Candidate<'a>,
        flag: Flag,
        first: usize,
        bodies: &[usize],
    ) -> Candidate<'a> {
        let mut variant = candidate.clone();
        let classes = variant.classes.len();
        for &body in bodies.iter().filter(|&&body| body != first) {
            if let Some((node, behaviour)) = variant.classes.get_mut(body) {
                let again = self
                    .interpreter
                    .initializer_after(self.graph.class(*node), flag);
                *behaviour = Rc::new(self.interpreter.without_guarded(behaviour, flag, &again));
            } else if let Way::Call(call, behaviour) = &mut variant.entry_points[body - classes].way
            {
                let again = self.interpreter.entry(Entry {
                    after: Some(flag),
                    ..call.entry(HOLDER_STEPS)
                });
                *behaviour = Rc::new(self.interpreter.without_guarded(behaviour, flag, &again));
            }
        }
        variant
    }

    /// The classes that the deadlocked threads hold, from the one that each is awaited for.
    pub(super) fn held(&self, decided: &Decided) -> Vec<String> {
        let program = decided.witness.scenario.program();
        let state = &decided.witness.state;
        let mut cycle = WaitFor::new(program, state).cycle().unwrap_or_default();
        // A superclass comes before its subclass.
        let awaits_supertype = |thread| {
            state
                .thread(thread)
                .stack
                .iter()
                .rev()
                .nth(1)
                .is_some_and(|frame| frame.stage == Stage::Supertype)
        };
        let first = (0..cycle.len())
            .min_by_key(|&place| (awaits_supertype(cycle[place]), cycle[place]))
            .unwrap_or(0);
        cycle.rotate_left(first);
        let awaited: Vec<_> = cycle
            .iter()
            .filter_map(|&thread| Some(state.thread(thread).pending?.cell))
            .collect();
        let held = cycle.iter().flat_map(|&thread| {
            state
                .thread(thread)
                .held()
                .skip_while(|cell| !awaited.contains(cell))
        });
        held.filter_map(|cell| {
            if let Cell::Initialization(class) = program[cell] {
                Some(program[class].name.to_string())
            } else {
                None
            }
        })
        .collect()
    }

    /// Adds a finding, with cycles in `within` for those of `members` that its own deadlock leaves out.
    pub(super) fn report(
        &mut self,
        reach: Reach,
        decided: Decided<'a>,
        members: &[NodeId],
        within: &[NodeId],
    ) {
        let mut cycles = vec![self.held(&decided)];
        let mut covered: FxHashSet<_> = cycles[0].iter().cloned().collect();
        for &node in members {
            if !covered.contains(&self.name(node)) {
                let cycle: Vec<_> = graph::shortest_cycle(&self.graph.edges, node, within)
                    .into_iter()
                    .map(|node| self.name(node))
                    .collect();
                covered.extend(cycle.iter().cloned());
                cycles.push(cycle);
            }
        }
        cycles.retain(|cycle| !cycle.is_empty());
        self.scan
            .findings
            .push(Finding::new(self, reach, cycles, decided));
    }
}
