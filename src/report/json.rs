//! What `--format json` prints. Scripts depend on these names.

use std::borrow::Cow;
use std::io::{self, Write};

use indexmap::IndexMap;
use serde::Serialize;

use crate::java::StackTraceElement;
use crate::scan::LoaderProfile;

use super::journey::Stop;
use super::summary::Summary;
use crate::checker::compare::Assessment;
use crate::checker::{Limit, Run, verdict_name};
use crate::confirm::scenario::Observed;
use crate::java::classpath::Shadowing;
use crate::java::link::{Cause, Problem};
use crate::model::rules::{Outcome, Threads, Verdict};
use crate::model::schedule::Schedule;
use crate::scan::{Finding, Unseen};
use crate::support::terminal::is_control;

/// Writes one JSON object on one line.
pub fn write(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    value.serialize(&mut serde_json::Serializer::with_formatter(
        &mut *out, Harmless,
    ))?;
    writeln!(out)
}

/// Also escapes the control characters that JSON would allow as they are.
struct Harmless;

impl serde_json::ser::Formatter for Harmless {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        mut text: &str,
    ) -> io::Result<()> {
        while let Some((at, c)) = text.char_indices().find(|&(_, c)| is_control(c)) {
            write!(out, "{}\\u{:04x}", &text[..at], u32::from(c))?;
            text = &text[at + c.len_utf8()..];
        }
        out.write_all(text.as_bytes())
    }
}

/// The result of `check` or of `outcomes`.
#[derive(Serialize)]
pub struct Search<'a> {
    scenario: Cow<'a, str>,
    verdict: String,
    expected: Verdict,
    complete: bool,
    states: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    limit: Option<Limit>,
    #[serde(flatten)]
    found: Found<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Found<'a> {
    Nothing {},
    Worst {
        threads: Threads<'a>,
        schedule: &'a Schedule,
    },
    All {
        outcomes: &'a [Run],
    },
}

impl<'a> Search<'a> {
    pub fn new(summary: &Summary<'a>, found: Found<'a>) -> Self {
        Self {
            scenario: summary.scenario.path().to_string_lossy(),
            verdict: verdict_name(summary.verdict),
            expected: summary.scenario.expected(),
            complete: summary.limit.is_none(),
            states: summary.states,
            limit: summary.limit,
            found,
        }
    }
}

#[derive(Serialize)]
pub struct Comparison<'a> {
    pub scenario: Cow<'a, str>,
    pub policies: &'a [Assessment],
}

#[derive(Serialize)]
pub struct Confirmation<'a> {
    pub scenario: Cow<'a, str>,
    pub verdict: Verdict,
    pub expected: Verdict,
    pub confirmed: bool,
    pub complete: bool,
    pub threads: Option<Threads<'a>>,
    pub forced: usize,
    pub missed: Vec<Miss<'a>>,
    pub free_runs: u32,
    pub unexpected: &'a [Observed],
}

#[derive(Serialize)]
pub struct Miss<'a> {
    pub model: &'a Outcome,
    pub jvm: Option<&'a Observed>,
}

/// What `confirm` says when the search gave it nothing to force.
#[derive(Serialize)]
pub struct NothingToConfirm<'a> {
    pub scenario: Cow<'a, str>,
    pub verdict: &'static str,
    pub confirmed: bool,
    pub complete: bool,
}

#[derive(Serialize)]
pub struct Journey<'a> {
    pub class: &'a str,
    pub verdict: Verdict,
    pub steps: &'a [Stop],
}

#[derive(Serialize)]
pub struct Link<'a> {
    pub classes: usize,
    pub jdk: u32,
    pub problems: &'a [Problem],
    pub causes: &'a [Cause<'a>],
    pub shadowed: &'a [Shadowing],
    pub baselined: usize,
}

#[derive(Serialize)]
pub struct Scan<'a> {
    pub classes: usize,
    pub initializers: usize,
    pub jdk: Option<u32>,
    pub findings: &'a [Finding],
    pub conclusive: bool,
    pub baselined: usize,
    pub left_out: usize,
    pub unseen: &'a Unseen,
}

#[derive(Serialize)]
pub struct Loaders<'a> {
    loaders: Vec<Loader<'a>>,
}

#[derive(Serialize)]
struct Loader<'a> {
    #[serde(flatten)]
    profile: &'a LoaderProfile,
    /// The frame behind each fact that has one.
    lines: IndexMap<&'static str, &'a StackTraceElement>,
}

impl<'a> Loaders<'a> {
    pub fn new(profiles: &'a [LoaderProfile]) -> Self {
        let loader = |profile: &'a LoaderProfile| {
            let lines = [
                ("parallel_capable", &profile.parallel_capable.line),
                ("lock", &profile.lock.line),
                ("delegation", &profile.delegation.line),
                ("find_loaded", &profile.find_loaded.line),
            ];
            Loader {
                profile,
                lines: lines
                    .into_iter()
                    .filter_map(|(fact, line)| Some((fact, line.as_ref()?)))
                    .collect(),
            }
        };
        Self {
            loaders: profiles.iter().map(loader).collect(),
        }
    }
}
