//! Charts of a comparison: a bar per policy, or a line per policy over the number of threads.

use askama::Template;
use indexmap::IndexMap;

use crate::checker::compare::Assessment;
use crate::model::rules::Verdict;
use crate::support::words::duration;

/// Explained apart with any colour vision (Okabe and Ito), and by their dashes as well, since lines often coincide.
const STROKES: [(&str, &str); 7] = [
    ("#555555", "2 5"),
    ("#d55e00", "9 4"),
    ("#e69f00", "none"),
    ("#009e73", "none"),
    ("#0072b2", "none"),
    ("#cc79a7", "5 5"),
    ("#56b4e9", "none"),
];
/// The edges of the plot, in pixels.
const LEFT: f64 = 84.0;
const RIGHT: f64 = 430.0;
const TOP: f64 = 44.0;
const BOTTOM: f64 = 250.0;

#[derive(Template)]
#[template(path = "chart.svg")]
pub struct Chart {
    title: &'static str,
    /// The height of each grid line, and the place of each label under the plot.
    levels: Vec<(f64, String)>,
    columns: Vec<(f64, String)>,
    is_sweep: bool,
    series: Vec<Series>,
}

struct Series {
    name: String,
    colour: &'static str,
    dashes: &'static str,
    /// Its worst verdict, unless that is ok.
    warning: String,
    points: Vec<(f64, f64, String)>,
}

impl Chart {
    pub fn of_startup(assessments: &[Assessment]) -> Self {
        Self::new(
            "Start-up time (simulated, median)",
            assessments,
            |it| it.startup_us.map(|spread| spread.median),
            duration,
        )
    }

    pub fn of_waiting(assessments: &[Assessment]) -> Self {
        Self::new(
            "Time spent waiting, all threads (median)",
            assessments,
            |it| it.waiting_us.map(|spread| spread.median),
            duration,
        )
    }

    pub fn of_lock_objects(assessments: &[Assessment]) -> Self {
        Self::new(
            "Lock objects kept",
            assessments,
            |it| Some(it.lock_objects as u64),
            |count| count.to_string(),
        )
    }

    fn new(
        title: &'static str,
        assessments: &[Assessment],
        measure: fn(&Assessment) -> Option<u64>,
        label: fn(u64) -> String,
    ) -> Self {
        let mut policies: IndexMap<_, Vec<&Assessment>> = IndexMap::new();
        for it in assessments.iter() {
            policies.entry(&*it.name).or_default().push(it);
        }
        for sweep in policies.values_mut() {
            sweep.sort_by_key(|it| it.threads);
        }
        let counts: Vec<_> = policies
            .values()
            .next()
            .into_iter()
            .flatten()
            .map(|it| it.threads)
            .collect();
        let is_sweep = counts.first() != counts.last();
        let largest = assessments.iter().filter_map(measure).max().unwrap_or(0);
        let round_steps =
            (0..19).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_u64.pow(power)));
        let step = round_steps
            .into_iter()
            .find(|step| largest.div_ceil(*step) <= 5)
            .unwrap_or(largest);
        let levels = largest.div_ceil(step).max(1);
        let y =
            |value: u64| (BOTTOM - (BOTTOM - TOP) * value as f64 / (levels * step) as f64).round();
        let x = |policy: usize, threads: usize| {
            let share = if is_sweep {
                threads as f64 / *counts.last().unwrap_or(&1) as f64
            } else {
                (policy as f64 + 0.5) / policies.len() as f64
            };
            (LEFT + (RIGHT - LEFT) * share).round()
        };
        let series = |(index, (&name, sweep)): (usize, (&&str, &Vec<&Assessment>))| Series {
            name: name.to_string(),
            colour: STROKES[index % STROKES.len()].0,
            dashes: STROKES[index % STROKES.len()].1,
            warning: sweep
                .iter()
                .filter_map(|it| it.verdict)
                .max()
                .filter(|&worst| worst > Verdict::Ok)
                .map_or_else(String::new, |worst| format!("({worst})")),
            points: sweep
                .iter()
                .filter_map(|it| {
                    measure(it).map(|value| (x(index, it.threads), y(value), label(value)))
                })
                .collect(),
        };
        let mut columns: Vec<_> = match is_sweep {
            true => counts
                .iter()
                .map(|&threads| (x(0, threads), threads.to_string()))
                .collect(),
            false => policies
                .keys()
                .enumerate()
                .map(|(index, name)| (x(index, 0), (*name).to_owned()))
                .collect(),
        };
        columns.dedup_by(|later, earlier| later.0 - earlier.0 < 20.0);
        let levels = (0..=levels)
            .map(|level| (y(level * step), label(level * step)))
            .collect();
        Self {
            title,
            levels,
            columns,
            is_sweep,
            series: policies.iter().enumerate().map(series).collect(),
        }
    }
}
