//! What a scan returns.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::Finding;
use crate::support::baseline::{self, BaselineEntry};

/// What [`scan`](super::scan) found.
#[derive(Default)]
#[non_exhaustive]
pub struct Scan {
    /// How many classes it reports on.
    pub classes: usize,
    /// How many of them have a static initializer.
    pub initializers: usize,
    /// The version of the JDK whose classes it followed, if it had one.
    pub jdk: Option<u32>,
    /// The deadlocks, and the faults of loaders.
    pub findings: Vec<Finding>,
    /// How many cycles only [`ScanOptions::all`](super::ScanOptions::all) would list.
    pub left_out: usize,
    /// What it could not see.
    pub unseen: Unseen,
}

/// What a scan could not see. Classes are given by their binary names.
#[derive(Default, Serialize)]
#[non_exhaustive]
pub struct Unseen {
    /// Initializers whose analysis a limit ended.
    pub cut_short: Vec<String>,
    /// Classes whose `main` method was not followed to its end. Their initializers were.
    pub long_programs: Vec<String>,
    /// Class loaders of which a part could not be read. [`loaders`](super::loaders) says which.
    pub loaders: Vec<String>,
    /// Classes that initializers need, and no class path has.
    pub missing: Vec<String>,
    /// Classes that a JVM could not read either.
    pub unreadable: Vec<String>,
    /// Classes of which a different copy comes first, and is what a JVM would load.
    pub hidden: Vec<String>,
    /// Archives that are only resources of a JAR, or broken links.
    pub unopened: Vec<String>,
    /// A class of each candidate that the checker could not decide.
    pub undecided: Vec<String>,
}

/// A line of a baseline of `scan`.
#[non_exhaustive]
pub struct Accepted {
    id: String,
    description: String,
}

impl BaselineEntry for Accepted {
    const COMMAND: &str = Finding::COMMAND;
    fn id(&self) -> &str {
        &self.id
    }
    fn description(&self) -> String {
        self.description.clone()
    }
}

fn cut_short_id(class: &str) -> String {
    baseline::id(&["cut short", class])
}

impl Scan {
    /// What a baseline needs to accept all of it: each finding, and each initializer that was cut short.
    pub fn baseline_entries(&self) -> Vec<Accepted> {
        let findings = self.findings.iter().map(|it| Accepted {
            id: it.id.clone(),
            description: it.description(),
        });
        let cuts = self.unseen.cut_short.iter().map(|class| Accepted {
            id: cut_short_id(class),
            description: format!("{class}: its initializer is not followed to its end"),
        });
        findings.chain(cuts).collect()
    }

    /// Keeps only what these entries stand for.
    pub fn retain(&mut self, entries: &[Accepted]) {
        let ids: FxHashSet<_> = entries.iter().map(|entry| &entry.id).collect();
        self.findings.retain(|finding| ids.contains(&finding.id));
        self.unseen
            .cut_short
            .retain(|class| ids.contains(&cut_short_id(class)));
    }

    /// False if it had no class to scan, could not read one, could not follow an initializer to its end, or could not decide a candidate.
    pub fn is_conclusive(&self) -> bool {
        self.classes > 0
            && self.unseen.unreadable.is_empty()
            && self.unseen.undecided.is_empty()
            && self.unseen.cut_short.is_empty()
    }
}
