//! Schedules: which thread carries out each operation of the rules, in order.
//!
//! The text form is `v1-FINGERPRINT-RUNS`. Each run is `THREADxCOUNT`, runs are joined by dots, and
//! threads are numbered from 1 in the scenario's order. It counts every operation of the rules,
//! and so does not depend on what the search leaves out.

use crate::support::id::Id;
use std::fmt;
use std::str::FromStr;

use crate::model::program::{Program, ThreadId};
use crate::model::rules::{Observer, Outcome, State, Thread};
use crate::support::error::{Error, ErrorKind, Result};

const VERSION: &str = "v1";

/// One exact interleaving of a scenario's threads. Store it as its `Display` text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schedule {
    fingerprint: u32,
    pub(crate) runs: Vec<(ThreadId, u32)>,
}

/// An outcome, and a schedule that leads to it.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Run {
    /// How it ends.
    #[serde(flatten)]
    pub outcome: Outcome,
    /// How it gets there.
    pub schedule: Schedule,
}

impl Schedule {
    #[doc(hidden)]
    pub fn new(program: &Program) -> Self {
        Self {
            fingerprint: program.fingerprint,
            runs: Vec::new(),
        }
    }

    #[doc(hidden)]
    pub fn push(&mut self, thread: ThreadId) {
        self.push_run(thread, 1);
    }

    fn push_run(&mut self, thread: ThreadId, steps: u32) {
        match self.runs.last_mut() {
            Some((last, count)) if *last == thread => *count += steps,
            _ => self.runs.push((thread, steps)),
        }
    }

    pub(crate) fn then(mut self, later: &Self) -> Self {
        for &(thread, steps) in later.runs.iter() {
            self.push_run(thread, steps);
        }
        self
    }

    /// How often it changes from one thread to another.
    pub fn switches(&self) -> usize {
        self.runs.len().saturating_sub(1)
    }

    #[doc(hidden)]
    pub fn replay(&self, program: &Program, observer: &mut impl Observer) -> Result<State> {
        if self.fingerprint != program.fingerprint {
            return Err(Error::new(
                ErrorKind::Schedule,
                format_args!(
                    "this schedule is of another scenario, or the scenario has changed since: \
                 it is for {:08x}, and the scenario is {:08x}",
                    self.fingerprint, program.fingerprint
                ),
            ));
        }
        let threads = program
            .thread_ids()
            .map(|id| Thread::new(program, id, observer))
            .collect();
        let mut state = State {
            cells: vec![0; program.cells.len()],
            threads,
        };
        for (index, &(thread, count)) in self.runs.iter().enumerate() {
            if thread.index() >= program.threads.len()
                || !(0..count).all(|_| state.step(program, thread, observer))
            {
                let number = thread.0 + 1;
                return Err(Error::new(
                    ErrorKind::Schedule,
                    format_args!(
                        "the schedule is damaged: in run {}, thread {number} cannot move",
                        index + 1
                    ),
                ));
            }
        }
        if !state.is_final(program) {
            return Err(Error::new(
                ErrorKind::Schedule,
                "the schedule is cut short: threads can still move at its end",
            ));
        }
        Ok(state)
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{VERSION}-{:08x}-", self.fingerprint)?;
        for (index, (thread, count)) in self.runs.iter().enumerate() {
            write!(
                f,
                "{}{}x{count}",
                if index == 0 { "" } else { "." },
                thread.0 + 1
            )?;
        }
        Ok(())
    }
}

impl FromStr for Schedule {
    type Err = Error;

    /// White space is passed over, as mail and terminals wrap long lines.
    fn from_str(text: &str) -> Result<Self> {
        let text: String = text
            .chars()
            .filter(|&c| !c.is_whitespace() && c != '\u{feff}')
            .collect();
        let malformed = || {
            Error::new(
                ErrorKind::Schedule,
                format_args!("not a schedule: one looks like `{VERSION}-0a1b2c3d-1x12.2x30`"),
            )
        };
        let (version, rest) = text.split_once('-').ok_or_else(malformed)?;
        if version != VERSION {
            let number: u32 = version
                .strip_prefix('v')
                .and_then(|number| number.parse().ok())
                .ok_or_else(malformed)?;
            return Err(Error::new(
                ErrorKind::Schedule,
                format_args!("this schedule has format v{number}, and this clinch reads {VERSION}"),
            ));
        }
        let (fingerprint, runs) = rest.split_once('-').ok_or_else(malformed)?;
        let run = |run: &str| {
            let (thread, count) = run.split_once('x')?;
            Some((
                ThreadId(thread.parse::<u32>().ok()?.checked_sub(1)?),
                count.parse().ok()?,
            ))
        };
        Ok(Self {
            fingerprint: u32::from_str_radix(fingerprint, 16).map_err(|_| malformed())?,
            runs: runs
                .split_terminator('.')
                .map(run)
                .collect::<Option<_>>()
                .ok_or_else(malformed)?,
        })
    }
}

impl serde::Serialize for Schedule {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
