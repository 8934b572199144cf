//! Schedules: which thread carries out each operation of the rules, in order.
//!
//! The text form is `v2-FINGERPRINT-RUNS`. Each run is `THREADxCOUNT`, runs are joined by dots, and
//! threads are numbered from 1 in the scenario's order. It counts every operation of the rules,
//! and so does not depend on what the search leaves out. For a scenario with real classes,
//! `-CODE-OUTCOME` follows: a hash of the steps that those were seen to have, and one of the outcome.

use std::fmt;
use std::str::FromStr;

use crate::model::program::{Program, ThreadId};
use crate::model::rules::{Observer, Outcome, State};
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::id::Id;

/// The format that is written.
pub const VERSION: u32 = 2;

/// One exact interleaving of a scenario's threads. Store it as its `Display` text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schedule {
    pub(crate) version: u32,
    pub(crate) fingerprint: u32,
    #[doc(hidden)]
    pub runs: Vec<(ThreadId, u32)>,
    pub(crate) real_classes: Option<RealClasses>,
}

/// What lets a schedule outlast a change in what its real classes are seen to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RealClasses {
    pub code: u32,
    pub outcome: u32,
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

impl Run {
    /// The run that a whole schedule makes, given the state at its end.
    #[doc(hidden)]
    pub fn new(program: &Program, end: &State, schedule: Schedule) -> Self {
        Self::sealed(program, Outcome::of(program, end), schedule)
    }

    pub(crate) fn sealed(program: &Program, outcome: Outcome, mut schedule: Schedule) -> Self {
        if program.real_code != 0 {
            schedule.real_classes = Some(RealClasses {
                code: program.real_code as u32,
                outcome: digest(program, &outcome),
            });
        }
        Self { outcome, schedule }
    }
}

/// A hash of the verdict, and of how the threads that the scenario declares end. Stored schedules carry it, so it must never change.
pub(crate) fn digest(program: &Program, outcome: &Outcome) -> u32 {
    let mut text = outcome.verdict.to_string();
    for thread in &outcome.threads[..program.declared_threads] {
        let error = thread
            .error
            .map(|error| error.to_string())
            .unwrap_or_default();
        text += &format!("\0{} {error} {}", thread.status, thread.output.join("\n"));
    }
    xxhash_rust::xxh3::xxh3_64(text.as_bytes()) as u32
}

impl Schedule {
    #[doc(hidden)]
    pub fn new(program: &Program) -> Self {
        Self {
            version: VERSION,
            fingerprint: program.fingerprint as u32,
            runs: Vec::new(),
            real_classes: None,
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

    /// Follows its runs, which must be of this very program.
    #[doc(hidden)]
    pub fn replay(&self, program: &Program, observer: &mut impl Observer) -> Result<State> {
        let mut state = State::observed(program, observer);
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
        write!(f, "v{}-{:08x}-", self.version, self.fingerprint)?;
        for (index, (thread, count)) in self.runs.iter().enumerate() {
            write!(
                f,
                "{}{}x{count}",
                if index == 0 { "" } else { "." },
                thread.0 + 1
            )?;
        }
        if let Some(RealClasses { code, outcome }) = self.real_classes {
            write!(f, "-{code:08x}-{outcome:08x}")?;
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
                format_args!("not a schedule: one looks like `v{VERSION}-0a1b2c3d-1x12.2x30`"),
            )
        };
        let parts: Vec<_> = text.split('-').collect();
        let version: u32 = parts[0]
            .strip_prefix('v')
            .and_then(|number| number.parse().ok())
            .ok_or_else(malformed)?;
        if !(1..=VERSION).contains(&version) && parts.len() > 1 {
            let why = format!(
                "this schedule has format v{version}, and this clinch reads v1 to v{VERSION}"
            );
            return Err(Error::new(ErrorKind::Schedule, why));
        }
        let hash = |text: &str| u32::from_str_radix(text, 16).map_err(|_| malformed());
        let real_classes = match parts[..] {
            [_, _, _] => None,
            [_, _, _, code, outcome] if version > 1 => Some(RealClasses {
                code: hash(code)?,
                outcome: hash(outcome)?,
            }),
            _ => return Err(malformed()),
        };
        let run = |run: &str| {
            let (thread, count) = run.split_once('x')?;
            Some((
                ThreadId(thread.parse::<u32>().ok()?.checked_sub(1)?),
                count.parse().ok()?,
            ))
        };
        let runs = parts[2]
            .split_terminator('.')
            .map(run)
            .collect::<Option<_>>()
            .ok_or_else(malformed)?;
        Ok(Self {
            version,
            fingerprint: hash(parts[1])?,
            runs,
            real_classes,
        })
    }
}

impl serde::Serialize for Schedule {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
