//! Self-contained pages. The templates escape all text, and the scripts only show and hide what is there.

mod chart;
mod diagram;
mod lanes;

use std::io::{Result, Write};

use askama::Template;

pub use chart::Chart;
use diagram::Diagram;
use lanes::Lanes;

use super::text::abridged;
use super::{findings, policies};
use crate::compare::Assessment;
use crate::explain::story::{Fate, Story};
use crate::explain::words;
use crate::rules::ThreadOutcome;
use crate::scan::{Finding, Scan};
use crate::scenario::Scenario;
use crate::search::Run;

const MOST_FATES: usize = 20;
const MOST_FRAMES: usize = 40;
const MOST_THREADS: usize = 100;

/// One scenario of a page.
pub struct Section {
    path: String,
    description: String,
    verdict: String,
    remark: String,
    is_expected: bool,
    told: Option<Told>,
}

struct Told {
    /// Each thread's name, what became of it, and the lines of its stack.
    fates: Vec<(String, String, Vec<String>)>,
    fates_left_out: usize,
    fix: Option<(&'static str, &'static str)>,
    cycle: Option<Diagram>,
    loaders: Diagram,
    lanes: Lanes,
    threads: Vec<ThreadOutcome>,
    schedule: String,
}

impl Section {
    pub fn new(scenario: &Scenario, verdict: String, remark: String, is_expected: bool, run: Option<&Run>) -> Self {
        let (path, description) = (scenario.path().display().to_string(), scenario.description().to_owned());
        Self { path, description, verdict, remark, is_expected, told: run.map(|run| Told::new(scenario, run)) }
    }

    pub fn unreadable(path: String, error: String) -> Self {
        Self {
            path,
            description: error,
            verdict: "unreadable".to_owned(),
            remark: String::new(),
            is_expected: false,
            told: None,
        }
    }
}

impl Told {
    fn new(scenario: &Scenario, run: &Run) -> Self {
        let (program, story) = (scenario.program(), Story::new(scenario, run));
        let fate = |fate: &Fate| {
            let lines = abridged(&fate.stack, MOST_FRAMES).map(|line| match line {
                Ok(line) => format!("at {}  {}  {}", line.frame, line.step, line.place),
                Err(more) => format!("... {more} more"),
            });
            (program[fate.thread].name.to_string(), fate.what.clone(), lines.collect())
        };
        Self {
            fates: story.fates.iter().take(MOST_FATES).map(fate).collect(),
            fates_left_out: story.fates.len().saturating_sub(MOST_FATES),
            fix: story.shape.map(|shape| (shape.title(), shape.fix())),
            cycle: (!story.cycle.is_empty()).then(|| Diagram::of_waits(program, &story)),
            loaders: Diagram::of_loaders(program),
            lanes: Lanes::new(scenario, &story),
            threads: run.outcome.threads.iter().take(MOST_THREADS).cloned().collect(),
            schedule: run.schedule.to_string(),
        }
    }
}

pub fn scenarios(out: &mut impl Write, sections: &[Section]) -> Result<()> {
    #[derive(Template)]
    #[template(path = "scenarios.html")]
    struct Page<'a> {
        sections: &'a [Section],
    }
    Page { sections }.write_into(out)
}

pub fn comparison(out: &mut impl Write, scenario: &Scenario, assessments: &[Assessment]) -> Result<()> {
    #[derive(Template)]
    #[template(path = "comparison.html")]
    struct Page<'a> {
        scenario: &'a Scenario,
        charts: [Chart; 3],
        loaders: Diagram,
        rows: Vec<[String; 10]>,
    }
    let charts = [Chart::of_startup(assessments), Chart::of_waiting(assessments), Chart::of_lock_objects(assessments)];
    Page {
        scenario,
        charts,
        loaders: Diagram::of_loaders(scenario.program()),
        rows: assessments.iter().map(policies::row).collect(),
    }
    .write_into(out)
}

pub fn scan(out: &mut impl Write, scan: &Scan, classes: usize, has_jdk: bool) -> Result<()> {
    #[derive(Template)]
    #[template(path = "scan.html")]
    struct Page<'a> {
        classes: String,
        findings: Vec<(&'a Finding, Diagram)>,
        caveats: Vec<String>,
    }
    let findings = scan.findings.iter().map(|finding| (finding, Diagram::of_classes(&finding.cycles[0]))).collect();
    Page { classes: words::count(classes, "class"), findings, caveats: findings::caveats(scan, has_jdk) }
        .write_into(out)
}
