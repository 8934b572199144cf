//! A lane per thread, with what it holds and awaits over time.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::diagram::shortened;
use crate::explanation::phrase;
use crate::explanation::{Effect, Explanation, TraceStep};
use crate::model::program::{Cell, CellId, Program, ThreadId};
use crate::report::text::{Abridged, abridged};
use crate::scenario::Scenario;

const MAX_LANES: usize = 12;
const MAX_STEPS: usize = 400;
/// Of the locks that are nested deeper than this, only those that some thread waits for are drawn.
const MAX_ROWS: usize = 6;
const ROW: usize = 22;
/// The room after the last step, for the labels of what is held to the end, in pixels.
const TAIL: usize = 300;
const NAME_COLUMNS: usize = 22;

pub struct Lanes {
    pub steps: Vec<Step>,
    pub lanes: Vec<Lane>,
    /// The width of a step, and the size of the whole, in pixels.
    pub step_width: usize,
    pub width: usize,
    pub height: usize,
    pub threads_left_out: usize,
    pub steps_left_out: usize,
    pub bars_left_out: usize,
}

pub struct Step {
    pub thread: String,
    pub text: String,
    pub place: String,
    /// Where its dot is, if it is a thread's.
    pub y: Option<usize>,
}

pub struct Lane {
    pub name: String,
    pub label: String,
    pub y: usize,
    pub height: usize,
    pub bars: Vec<Bar>,
}

/// A lock that is held, or awaited, from one shown step up to another.
pub struct Bar {
    pub from: usize,
    pub to: usize,
    pub width: usize,
    /// None if it is listed but not drawn.
    pub row: Option<usize>,
    pub kind: &'static str,
    pub text: String,
    pub label: String,
}

/// The same, in the numbers of all steps.
struct Span {
    start: usize,
    end: usize,
    cell: CellId,
    is_wait: bool,
}

/// The built-in loaders' locks and definitions would hide the rest.
fn is_routine(program: &Program, step: &TraceStep) -> bool {
    match step.effect {
        Effect::Takes(cell) | Effect::Releases(cell) | Effect::Waits(cell) => {
            !step.matters
                && matches!(program[cell], Cell::NameLock(id) if program[id].loader.is_builtin())
        }
        effect => effect == Effect::Routine,
    }
}

impl Lanes {
    pub fn new(scenario: &Scenario, explanation: &Explanation) -> Self {
        let program = &**scenario.program();
        let by_interest: IndexSet<_> = explanation
            .ends
            .iter()
            .map(|end| end.thread)
            .chain(explanation.steps.iter().map(|step| step.thread))
            .collect();
        let mut threads: Vec<ThreadId> = by_interest.iter().take(MAX_LANES).copied().collect();
        threads.sort_unstable();
        let all: Vec<_> = explanation
            .steps
            .iter()
            .filter(|step| threads.contains(&step.thread))
            .collect();
        let mut times: Vec<_> = (0..all.len())
            .filter(|&time| !is_routine(program, all[time]))
            .collect();
        let ordinary = times.len();
        if ordinary > MAX_STEPS {
            // The last step stays, so that the end of the page is the end of the run.
            let last = times[ordinary - 1];
            times.retain(|&time| all[time].matters || time == last);
        }
        let shown = abridged(&times, MAX_STEPS);
        // A gap shows the state from before it.
        let mut latest = 0;
        let shown_times: Vec<_> = shown
            .iter()
            .map(|it| {
                latest = it.item().copied().unwrap_or(latest);
                latest
            })
            .collect();
        let awaited: FxHashSet<_> = explanation
            .steps
            .iter()
            .filter_map(|step| {
                if let Effect::Waits(cell) = step.effect {
                    Some(cell)
                } else {
                    None
                }
            })
            .collect();
        let step_width = (960 / shown.len().max(1)).clamp(26, 110);
        let mut lanes = Vec::new();
        let mut height = 0;
        for &thread in &threads {
            let bars = bars(
                program,
                &spans(program, &all, thread),
                &shown_times,
                &awaited,
                step_width,
            );
            let rows = bars
                .iter()
                .filter_map(|bar| Some(bar.row? + 1))
                .max()
                .unwrap_or(0);
            lanes.push(Lane {
                name: program[thread].name.to_string(),
                label: shortened(&program[thread].name, NAME_COLUMNS),
                y: height,
                height: 34 + ROW * rows,
                bars,
            });
            height += 34 + ROW * rows;
        }
        let step = |step: &Abridged<&usize>| match *step {
            Abridged::Item(&time) => Step {
                thread: program[all[time].thread].name.to_string(),
                text: all[time].text.clone(),
                place: all[time]
                    .site
                    .map_or_else(String::new, |site| scenario.place(site)),
                y: threads
                    .binary_search(&all[time].thread)
                    .ok()
                    .map(|lane| lanes[lane].y + 14),
            },
            Abridged::LeftOut(more) => Step {
                thread: String::new(),
                text: format!("{more} steps are left out"),
                place: String::new(),
                y: None,
            },
        };
        let steps: Vec<_> = shown.iter().map(step).collect();
        Self {
            width: step_width * steps.len() + TAIL,
            steps_left_out: ordinary - times.len(),
            bars_left_out: lanes
                .iter()
                .flat_map(|it| &it.bars)
                .filter(|it| it.row.is_none())
                .count(),
            steps,
            lanes,
            step_width,
            height,
            threads_left_out: by_interest.len() - threads.len(),
        }
    }
}

/// What a thread holds and awaits. That is worked out from all its steps, before any is left out.
fn spans(program: &Program, steps: &[&TraceStep], thread: ThreadId) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    let mut open: Vec<usize> = Vec::new();
    for (time, step) in steps.iter().enumerate().filter(|it| it.1.thread == thread) {
        // A wait lasts until the thread does anything else.
        if let Some(wait) = open.pop_if(|it| spans[*it].is_wait) {
            spans[wait].end = time;
        }
        match step.effect {
            Effect::Releases(cell) | Effect::EndsReading(cell)
                if let Some(place) = open.iter().rposition(|&it| spans[it].cell == cell) =>
            {
                spans[open.remove(place)].end = time
            }
            Effect::Takes(cell) | Effect::Reads(cell) | Effect::Waits(cell)
                if !is_routine(program, step) =>
            {
                open.push(spans.len());
                spans.push(Span {
                    start: time,
                    end: usize::MAX,
                    cell,
                    is_wait: step.effect == Effect::Waits(cell),
                });
            }
            _ => {}
        }
    }
    spans
}

/// `times` has the number of each step that is shown.
fn bars(
    program: &Program,
    spans: &[Span],
    times: &[usize],
    awaited: &FxHashSet<CellId>,
    step_width: usize,
) -> Vec<Bar> {
    let mut bars = Vec::new();
    // For each row, the shown step from which it is free.
    let mut rows: Vec<usize> = Vec::new();
    for span in spans {
        let [from, to] = [span.start, span.end].map(|time| times.partition_point(|&it| it < time));
        if from == to {
            continue;
        }
        let free = rows.iter().position(|&it| it <= from).unwrap_or(rows.len());
        let row = (free < MAX_ROWS || (awaited.contains(&span.cell) && free < 3 * MAX_ROWS))
            .then_some(free);
        if let Some(row) = row {
            rows.resize(rows.len().max(row + 1), 0);
            rows[row] = to;
        }
        let (kind, verb) = match program[span.cell] {
            _ if span.is_wait => ("waits", "waits for"),
            Cell::Initialization(_) => ("initializes", "holds"),
            _ => ("holds", "holds"),
        };
        let lock = phrase::lock(program, span.cell);
        let width = (to - from) * step_width
            + if span.end == usize::MAX {
                TAIL - step_width
            } else {
                0
            };
        // The colour says the rest.
        let label = shortened(
            lock.trim_start_matches("the initialization of "),
            (width / 7).saturating_sub(1),
        );
        bars.push(Bar {
            from,
            to,
            width,
            row,
            kind,
            text: format!("{verb} {lock}"),
            label,
        });
    }
    bars
}
