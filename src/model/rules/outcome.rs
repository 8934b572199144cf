//! How a run ends.

use std::fmt;

use serde::{Serialize, Serializer};

use super::state::State;
use super::thread::Status;
use super::wait_for::WaitFor;
use crate::java::Throwable;
use crate::model::program::Program;

/// How bad an outcome is. Later variants are worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Every thread that started ran to its end.
    Ok,
    /// A thread failed.
    Error,
    /// A thread is blocked or spinning.
    Hang,
    /// Threads wait for each other in a cycle.
    Deadlock,
}

impl Verdict {
    pub(crate) const ALL: &[(&str, Self)] = &[
        ("ok", Self::Ok),
        ("error", Self::Error),
        ("hang", Self::Hang),
        ("deadlock", Self::Deadlock),
    ];

    /// The verdict on a state in which no thread can move.
    pub(crate) fn of(program: &Program, state: &State) -> Self {
        let verdicts = state.threads.iter().map(|thread| match thread.status() {
            Status::Blocked | Status::Spinning => Self::Hang,
            Status::Failed => Self::Error,
            Status::Done | Status::Unstarted => Self::Ok,
        });
        match verdicts.max().unwrap_or(Self::Ok) {
            Self::Hang if WaitFor::new(program, state).cycle().is_some() => Self::Deadlock,
            verdict => verdict,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(Self::ALL[*self as usize].0)
    }
}

/// What became of one thread.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct ThreadOutcome {
    /// The thread's name.
    #[serde(skip)]
    pub name: String,
    /// How it stands.
    pub status: Status,
    /// The lines that it printed.
    pub output: Vec<String>,
    /// What ended it, if it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Throwable>,
}

/// A state in which no thread can move.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct Outcome {
    /// How bad it is.
    pub verdict: Verdict,
    /// Every thread, in the scenario's order.
    #[serde(serialize_with = "by_name")]
    pub threads: Vec<ThreadOutcome>,
}

impl Outcome {
    #[doc(hidden)]
    pub fn of(program: &Program, state: &State) -> Self {
        let threads = state.threads.iter().map(|thread| ThreadOutcome {
            name: program[thread.id].name.to_string(),
            status: thread.status(),
            output: thread
                .output
                .iter()
                .map(|line| line.0.to_string())
                .collect(),
            error: thread.error,
        });
        Self {
            verdict: Verdict::of(program, state),
            threads: threads.collect(),
        }
    }

    /// The thread of that name.
    pub fn thread(&self, name: &str) -> Option<&ThreadOutcome> {
        self.threads.iter().find(|thread| thread.name == name)
    }
}

/// An outcome's threads, which JSON lists by name.
pub struct Threads<'a>(pub &'a [ThreadOutcome]);

impl Serialize for Threads<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        by_name(self.0, serializer)
    }
}

fn by_name<S: Serializer>(threads: &[ThreadOutcome], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(threads.iter().map(|thread| (&thread.name, thread)))
}
