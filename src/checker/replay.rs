//! Replaying a stored schedule, which may be older than these rules.

use std::collections::VecDeque;

use super::Options;
use super::driver::Driver;
use crate::java::Throwable;
use crate::model::program::{Id, Instr, Program, ThreadId};
use crate::model::rules::{Access, Activity, Event, Frame, Op, Outcome, State, Thread};
use crate::model::schedule::{Run, Schedule, digest};
use crate::scenario::{Scenario, Variation};
use crate::support::error::{Error, ErrorKind, Result};

/// How many states may be searched for the outcome of a schedule whose runs no longer lead to it.
const MAX_STATES: u64 = 20_000;

pub enum Replayed {
    Run(Run),
    /// A schedule of format v1 for whose outcome no run was found, with the scenario under the rules of that format.
    UnderOldRules(Scenario, Run),
}

impl Scenario {
    /// Repeats one schedule exactly. A schedule of another scenario is an error.
    pub fn replay(&self, schedule: &Schedule) -> Result<Outcome> {
        let (Replayed::Run(run) | Replayed::UnderOldRules(_, run)) =
            self.replay_stored(schedule)?;
        Ok(run.outcome)
    }

    pub(crate) fn replay_stored(&self, schedule: &Schedule) -> Result<Replayed> {
        let program = &**self.program();
        if schedule.version == 1 {
            return self.migrate(schedule);
        }
        check_fingerprint(schedule, program.fingerprint)?;
        match schedule.real_classes {
            Some(stored) if stored.code != program.real_code as u32 => {
                let run = self.find_run(follow_loosely(program, schedule), |outcome| {
                    digest(program, outcome) == stored.outcome
                });
                let why = "the real classes have changed since this schedule was stored, and no run \
                    that was tried has its outcome";
                run.map(Replayed::Run)
                    .ok_or_else(|| Error::new(ErrorKind::Schedule, why))
            }
            _ => Ok(Replayed::Run(Run::new(
                program,
                &schedule.replay(program, &mut ())?,
                schedule.clone(),
            ))),
        }
    }

    /// The first of `likely`, the worst run, and the runs to all outcomes, whose outcome is wanted.
    fn find_run(&self, likely: Run, is_wanted: impl Fn(&Outcome) -> bool) -> Option<Run> {
        let options = Options {
            max_states: MAX_STATES,
            ..Options::default()
        };
        let is_found = |run: &Run| is_wanted(&run.outcome);
        Some(likely)
            .filter(is_found)
            .or_else(|| self.check(&options).worst.filter(is_found))
            .or_else(|| self.outcomes(&options).runs.into_iter().find(is_found))
    }

    /// Format v1 counted the operations of rules that lacked some of a JVM's locks. Its outcome is
    /// found under those rules, and then a run of today's is fitted to it.
    fn migrate(&self, schedule: &Schedule) -> Result<Replayed> {
        let mut old = self.clone();
        if self.program().real_code != 0 {
            old = self.vary(Variation {
                real_classes_as_in_v1: true,
                ..self.variation.clone()
            })?;
        }
        let old = old.with_program(as_in_v1(old.program()));
        check_fingerprint(
            schedule,
            old.program().fingerprint ^ old.program().real_code,
        )?;
        let mut trace = Vec::new();
        let end = schedule.replay(old.program(), &mut |thread: &Thread, event| {
            if let Event::Did(op, _) = event {
                trace.push((thread.id, op));
            }
        })?;
        let outcome = Outcome::of(old.program(), &end);
        Ok(
            match self.find_run(follow_trace(self.program(), trace), |it| *it == outcome) {
                Some(run) => Replayed::Run(run),
                None => Replayed::UnderOldRules(
                    old,
                    Run {
                        outcome,
                        schedule: schedule.clone(),
                    },
                ),
            },
        )
    }
}

fn check_fingerprint(schedule: &Schedule, fingerprint: u64) -> Result<()> {
    let fingerprint = fingerprint as u32;
    if schedule.fingerprint == fingerprint {
        return Ok(());
    }
    Err(Error::new(
        ErrorKind::Schedule,
        format_args!(
            "this schedule is of another scenario, or the scenario has changed since: it is for \
             {:08x}, and the scenario is {fingerprint:08x}",
            schedule.fingerprint
        ),
    ))
}

/// The program with no domain checks and no implicit entries, and with only JDK 8 apart from the rest.
fn as_in_v1(program: &Program) -> Program {
    let mut old = program.clone();
    old.profile.checks_domains = false;
    if old.profile.version != 8 {
        old.profile.later_success_wins = false;
        old.profile.final_superclass = Throwable::IncompatibleClassChangeError;
        for class in &mut old.classes {
            if let Some((_, thrown @ Throwable::VerifyError)) = &mut class.hierarchy_error
                && class.extends_final
            {
                *thrown = old.profile.final_superclass;
            }
        }
    }
    for (instr, _) in old.bodies.iter_mut().flat_map(|body| &mut body.code) {
        if let Instr::ImplicitEntry(_) | Instr::ImplicitMiss(_) = instr {
            *instr = Instr::Work(0);
        }
    }
    old
}

/// Whether the thread's pending operation is one that format v1 did not have.
fn is_new(program: &Program, thread: &Thread) -> bool {
    let is_implicit = |frame: &Frame| {
        let instr = frame
            .body(program)
            .and_then(|body| program[body].code.get(frame.index as usize));
        !frame.is_leaving()
            && matches!(
                instr,
                Some((Instr::ImplicitEntry(_) | Instr::ImplicitMiss(_), _))
            )
    };
    // Loading runs no code of the scenario, so the innermost such frame is the one that asked.
    let asker = thread
        .stack
        .iter()
        .rev()
        .find(|frame| match frame.activity {
            Activity::Body(body) => !program[body].owner.is_load_class(),
            _ => false,
        });
    matches!(thread.top().activity, Activity::CheckDomain(_))
        || asker.is_some_and(|frame| !std::ptr::eq(frame, thread.top()) && is_implicit(frame))
}

/// Carries out the old operations in their order, each after the new ones before it. A thread that must wait falls behind.
fn follow_trace(program: &Program, trace: Vec<(ThreadId, Op)>) -> Run {
    let mut driver = Driver::new(program, State::new(program));
    let mut behind: Vec<VecDeque<Op>> = vec![VecDeque::new(); program.threads.len()];
    for (thread, op) in trace {
        behind[thread.index()].push_back(op);
        let mut next = Some(thread);
        while let Some(thread) = next {
            let queue = &mut behind[thread.index()];
            while let Some(pending) = driver.state.thread(thread).pending {
                let is_new = is_new(program, driver.state.thread(thread));
                match queue.front() {
                    // Nothing is gained by keeping a lock.
                    None if is_new && pending.footprint(program).access == Access::Write => {}
                    None => break,
                    Some(&old) if !is_new && old != pending => {
                        queue.pop_front();
                        continue;
                    }
                    Some(_) => {}
                }
                if !driver.step(thread, &mut (), |_, _| true) {
                    break;
                }
                if !is_new {
                    queue.pop_front();
                }
            }
            next = driver.woken.pop_front();
        }
    }
    driver.finish();
    Run::new(program, &driver.state, driver.schedule)
}

/// Gives each thread its turns, as far as it can take them.
fn follow_loosely(program: &Program, schedule: &Schedule) -> Run {
    let mut driver = Driver::new(program, State::new(program));
    for &(thread, count) in schedule
        .runs
        .iter()
        .filter(|run| run.0.index() < program.threads.len())
    {
        for _ in 0..count {
            if !driver.step(thread, &mut (), |_, _| true) {
                break;
            }
        }
    }
    driver.finish();
    Run::new(program, &driver.state, driver.schedule)
}
