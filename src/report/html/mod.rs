//! Self-contained pages. The templates escape all text, and the scripts only show and hide what is there.

mod chart;
mod diagram;
mod lanes;

use std::io::{Result, Write};

use askama::Template;
use indexmap::IndexMap;

pub use chart::Chart;
use diagram::Diagram;
use lanes::Lanes;

use super::text::{Abridged, abridged, replay_command};
use super::{findings, policies};
use crate::checker::Run;
use crate::checker::compare::Assessment;
use crate::diagnose::{Diagnosis, Hang};
use crate::explanation::{Explanation, ThreadEnd};
use crate::model::rules::ThreadOutcome;
use crate::scan::{Finding, Scan};
use crate::scenario::Scenario;

const MAX_THREAD_ENDS: usize = 20;
const MAX_FRAMES: usize = 40;
const MAX_THREADS: usize = 100;

/// One scenario of a page.
pub struct Section {
    path: String,
    description: String,
    verdict: String,
    remark: String,
    is_expected: bool,
    explained: Option<Explained>,
}

struct Explained {
    /// Each thread's name, what became of it, and the lines of its stack.
    ends: Vec<(String, String, Vec<String>)>,
    ends_left_out: usize,
    fix: Option<(&'static str, &'static str)>,
    cycle: Option<Diagram>,
    loaders: Diagram,
    lanes: Lanes,
    threads: Vec<ThreadOutcome>,
    threads_left_out: usize,
    replay: String,
}

impl Section {
    pub fn new(
        scenario: &Scenario,
        verdict: String,
        remark: String,
        is_expected: bool,
        run: Option<&Run>,
    ) -> Self {
        let path = scenario.path().display().to_string();
        let description = scenario.description().to_owned();
        Self {
            path,
            description,
            verdict,
            remark,
            is_expected,
            explained: run.map(|run| Explained::new(scenario, run)),
        }
    }

    pub fn unreadable(path: String, error: String) -> Self {
        Self {
            path,
            description: error,
            verdict: "unreadable".to_owned(),
            remark: String::new(),
            is_expected: false,
            explained: None,
        }
    }
}

impl Explained {
    fn new(scenario: &Scenario, run: &Run) -> Self {
        let program = scenario.program();
        let explanation = Explanation::new(scenario, run);
        let end = |end: &ThreadEnd| {
            let lines = abridged(&end.stack, MAX_FRAMES)
                .into_iter()
                .map(|line| match line {
                    Abridged::Item(line) => {
                        format!("at {}  {}  {}", line.frame, line.step, line.place)
                    }
                    Abridged::LeftOut(more) => format!("... {more} more"),
                });
            (
                program[end.thread].name.to_string(),
                end.what.clone(),
                lines.collect(),
            )
        };
        Self {
            ends: explanation
                .ends
                .iter()
                .take(MAX_THREAD_ENDS)
                .map(end)
                .collect(),
            ends_left_out: explanation.ends.len().saturating_sub(MAX_THREAD_ENDS),
            fix: explanation.shape.map(|shape| (shape.title(), shape.fix())),
            cycle: Diagram::of_waits(explanation.waits(program)),
            loaders: Diagram::of_loaders(program),
            lanes: Lanes::new(scenario, &explanation),
            threads: run
                .outcome
                .threads
                .iter()
                .take(MAX_THREADS)
                .cloned()
                .collect(),
            threads_left_out: run.outcome.threads.len().saturating_sub(MAX_THREADS),
            replay: replay_command(scenario, run, None),
        }
    }
}

pub fn scenarios(out: &mut impl Write, sections: &[Section]) -> Result<()> {
    #[derive(Template)]
    #[template(path = "scenarios.html")]
    struct Page<'a> {
        sections: &'a [Section],
        /// How many have each verdict.
        counts: IndexMap<&'a str, usize>,
    }
    let mut counts = IndexMap::new();
    for section in sections {
        *counts.entry(&*section.verdict).or_default() += 1;
    }
    Page { sections, counts }.write_into(out)
}

pub fn comparison(
    out: &mut impl Write,
    scenario: &Scenario,
    assessments: &[Assessment],
) -> Result<()> {
    #[derive(Template)]
    #[template(path = "comparison.html")]
    struct Page<'a> {
        scenario: &'a Scenario,
        charts: [Chart; 3],
        loaders: Diagram,
        rows: Vec<[String; 10]>,
        ties: Vec<String>,
    }
    let charts = [
        Chart::of_startup(assessments),
        Chart::of_waiting(assessments),
        Chart::of_lock_objects(assessments),
    ];
    Page {
        scenario,
        charts,
        loaders: Diagram::of_loaders(scenario.program()),
        rows: assessments.iter().map(policies::row).collect(),
        ties: policies::ties(assessments),
    }
    .write_into(out)
}

/// What the filter finds it by. The folders of its JARs are not among that, as most findings share them.
fn words_of(finding: &Finding) -> String {
    let jars = finding
        .sources
        .iter()
        .filter_map(|it| it.rsplit(std::path::is_separator).next());
    let classes = finding.cycles.iter().flatten().map(String::as_str);
    Vec::from_iter(
        [&*finding.id, finding.kind.name(), finding.shape.title()]
            .into_iter()
            .chain(jars)
            .chain(classes),
    )
    .join(" ")
}

pub fn scan(out: &mut impl Write, scan: &Scan, accepted: usize) -> Result<()> {
    #[derive(Template)]
    #[template(path = "scan.html")]
    struct Page<'a> {
        conclusion: String,
        findings: Vec<(&'a Finding, Option<Diagram>, String)>,
        caveats: Vec<String>,
    }
    let findings = scan
        .findings
        .iter()
        .map(|finding| {
            (
                finding,
                Diagram::of_waits(finding.waits.clone()),
                words_of(finding),
            )
        })
        .collect();
    Page {
        conclusion: findings::conclusion(scan, accepted, |_, text| text),
        findings,
        caveats: findings::caveats(scan),
    }
    .write_into(out)
}

pub fn diagnosis(out: &mut impl Write, diagnosis: &Diagnosis) -> Result<()> {
    #[derive(Template)]
    #[template(path = "diagnosis.html")]
    struct Page<'a> {
        diagnosis: &'a Diagnosis,
        hangs: Vec<(&'a Hang, Option<Explained>)>,
    }
    let explained = |hang: &Hang| {
        hang.replay
            .as_ref()
            .map(|(scenario, run)| Explained::new(scenario, run))
    };
    Page {
        diagnosis,
        hangs: diagnosis
            .hangs
            .iter()
            .map(|hang| (hang, explained(hang)))
            .collect(),
    }
    .write_into(out)
}
