//! What a scan returns.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use indexmap::map::Entry;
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
    /// The targets are modules of a build that have nothing to compile.
    pub is_empty_project: bool,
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
    /// Archives that are only resources of a JAR, damaged dependencies, or broken links.
    pub unopened: Vec<String>,
    /// A class of each candidate that the checker could not decide.
    pub undecided: Vec<String>,
}

/// A line of a baseline of `scan`.
#[non_exhaustive]
pub struct Accepted {
    id: String,
    description: String,
    members: Vec<String>,
}

impl BaselineEntry for Accepted {
    const COMMAND: &str = Finding::COMMAND;
    fn id(&self) -> &str {
        &self.id
    }
    fn description(&self) -> String {
        self.description.clone()
    }
    fn members(&self) -> Vec<String> {
        self.members.clone()
    }
}

fn cut_short_id(class: &str) -> String {
    baseline::id(&["cut short", class])
}

impl Scan {
    /// Adds what another part of the scan has found, and has not seen.
    pub(super) fn absorb(&mut self, other: Self) {
        let Unseen {
            cut_short,
            long_programs,
            loaders,
            missing,
            unreadable,
            hidden,
            unopened,
            undecided,
        } = other.unseen;
        self.findings.extend(other.findings);
        self.left_out += other.left_out;
        self.unseen.cut_short.extend(cut_short);
        self.unseen.long_programs.extend(long_programs);
        self.unseen.loaders.extend(loaders);
        self.unseen.missing.extend(missing);
        self.unseen.unreadable.extend(unreadable);
        self.unseen.hidden.extend(hidden);
        self.unseen.unopened.extend(unopened);
        self.unseen.undecided.extend(undecided);
    }

    /// What a baseline needs to accept all of it: each finding, and each initializer that was cut short.
    pub fn baseline_entries(&self) -> Vec<Accepted> {
        let findings = self.findings.iter().map(|it| Accepted {
            id: it.id.clone(),
            description: it.description(),
            members: it.members(),
        });
        let cuts = self.unseen.cut_short.iter().map(|class| Accepted {
            id: cut_short_id(class),
            members: Vec::new(),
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

    /// Makes one finding of those that differ only in the start of their packages, as the copies of a shaded library do.
    /// A baseline has a line for each copy, so apply that first.
    pub fn merge_copies(&mut self) {
        let mut merged = IndexMap::<_, Finding>::new();
        for finding in std::mem::take(&mut self.findings) {
            let end = |name: &String| {
                name.rmatch_indices('.')
                    .nth(1)
                    .map_or(name.clone(), |it| name[it.0 + 1..].to_owned())
            };
            let names: BTreeSet<_> = finding.cycles[0].iter().map(end).collect();
            let frames = finding.threads.iter().flat_map(|thread| &thread.stack);
            let code: BTreeSet<_> = frames
                .map(|it| (end(&it.class), it.method.clone()))
                .collect();
            match merged.entry((
                finding.kind.name(),
                finding.shape.title(),
                finding.reach.name(),
                names,
                code,
            )) {
                Entry::Vacant(place) => drop(place.insert(finding)),
                Entry::Occupied(mut first) => {
                    let first = first.get_mut();
                    first.copies.push(finding.id);
                    first.cycles.extend(finding.cycles);
                    first.sources.extend(Vec::from_iter(
                        finding
                            .sources
                            .into_iter()
                            .filter(|it| !first.sources.contains(it)),
                    ));
                }
            }
        }
        self.findings = merged.into_values().collect();
    }

    /// False if it had no class to scan, could not read one, could not follow an initializer to its end, or could not decide a candidate.
    pub fn is_conclusive(&self) -> bool {
        (self.classes > 0 || self.is_empty_project)
            && self.unseen.unreadable.is_empty()
            && self.unseen.undecided.is_empty()
            && self.unseen.cut_short.is_empty()
    }
}
