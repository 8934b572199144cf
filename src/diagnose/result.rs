//! What `diagnose` returns.

use serde::Serialize;

use crate::checker::Run;
use crate::explanation::Shape;
use crate::java::StackTraceElement;
use crate::scenario::Scenario;

/// What a thread dump shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    /// No thread waits for a class, and none in a cycle.
    Clean,
    /// Threads wait for a class whose initializer is slow or endless.
    Blocked,
    /// Threads wait for each other.
    Deadlock,
}

impl Health {
    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Clean => "clean",
            Self::Blocked => "blocked",
            Self::Deadlock => "deadlock",
        }
    }
}

/// What [`diagnose`](super::diagnose) found.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// The worst that the dump shows.
    pub verdict: Health,
    /// False if the dump allows another reading.
    pub certain: bool,
    /// The names of the threads that wait for each other, each for the next.
    pub cycles: Vec<Vec<String>>,
    /// The threads that wait, directly or through others, for a cycle or for a slow initializer.
    pub behind: Vec<String>,
    /// The first cycles and slow initializers, explained.
    pub hangs: Vec<Hang>,
    /// The other readings, each with what would settle it.
    pub doubts: Vec<String>,
    /// The classes that do not match the dump's lines, and so were not used.
    pub mismatched: Vec<String>,
    /// How many dumps the text has.
    pub dumps: usize,
    /// How many threads the dump has that is explained.
    pub threads: usize,
}

/// One cycle, or one slow initializer.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Hang {
    /// `Deadlock` or `Blocked`.
    pub verdict: Health,
    /// What kind of fault it is.
    pub shape: Option<Shape>,
    /// The threads of the cycle, or the one that runs the initializer.
    pub threads: Vec<StuckThread>,
    /// The threads that are only stuck behind those, by what they wait for.
    pub victims: Vec<Victims>,
    /// The id of the finding of `scan` that it is, if the classes were given and have one.
    pub finding: Option<String>,
    /// A scenario of it, and the run that ends as the dump shows.
    #[serde(skip)]
    pub replay: Option<(Scenario, Run)>,
}

/// A thread that holds others up.
#[derive(Serialize)]
#[non_exhaustive]
pub struct StuckThread {
    /// Its name in the dump.
    pub name: String,
    /// What it holds and waits for, in words.
    pub waits: String,
    /// Innermost first.
    pub stack: Vec<StackTraceElement>,
}

/// Threads that wait for the same thing.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Victims {
    /// Their names in the dump.
    pub threads: Vec<String>,
    /// What they wait for, in words.
    pub awaited: String,
    /// Where the first of them does.
    pub frame: Option<StackTraceElement>,
}
