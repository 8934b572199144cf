//! Charts of a comparison: a bar per policy, or a line per policy over the number of threads.

use askama::Template;
use indexmap::IndexMap;

use crate::checker::compare::Assessment;
use crate::model::rules::Verdict;
use crate::support::words::duration;

/// They can be told apart with any colour vision (Okabe and Ito).
const COLOURS: [&str; 7] = [
    "#555555", "#d55e00", "#e69f00", "#009e73", "#0072b2", "#cc79a7", "#56b4e9",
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

/// One policy, or several whose lines would hide each other.
struct Series {
    names: Vec<String>,
    colour: &'static str,
    /// Its worst verdict, unless that is ok. Such a series is drawn hollow or dashed.
    warning: String,
    /// Each point's place and value.
    points: Vec<(f64, f64, String)>,
}

impl Series {
    fn is_named_for(&self, name: &str) -> bool {
        self.names[0] == name
    }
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
            names: vec![name.to_string()],
            colour: COLOURS[index % COLOURS.len()],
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
        let mut distinct: Vec<Series> = Vec::new();
        for series in policies.iter().enumerate().map(series) {
            match distinct.iter_mut().find(|it| {
                is_sweep && (&it.points, &it.warning) == (&series.points, &series.warning)
            }) {
                Some(same) => same.names.extend(series.names),
                None => distinct.push(series),
            }
        }
        Self {
            title,
            levels,
            columns,
            is_sweep,
            series: distinct,
        }
    }

    /// Every policy that has a point there, with its value.
    fn at(&self, x: &f64, y: &f64) -> String {
        let named = |series: &Series| {
            let point = series.points.iter().find(|it| (it.0, it.1) == (*x, *y))?;
            Some(format!("{}: {}", series.names.join(", "), point.2))
        };
        Vec::from_iter(self.series.iter().filter_map(named)).join("; ")
    }

    /// Each name of the key, with its series and its height.
    fn key(&self) -> impl Iterator<Item = ((&Series, &String), usize)> {
        self.series
            .iter()
            .flat_map(|series| series.names.iter().map(move |name| (series, name)))
            .zip((48..).step_by(18))
    }

    fn height(&self) -> usize {
        self.key().last().map_or(0, |it| it.1 + 14).max(296)
    }
}
