//! A lane per thread, with what it holds and awaits over time.

use indexmap::IndexSet;

use super::diagram::shortened;
use crate::explanation::phrase;
use crate::explanation::{Effect, Explanation, TraceStep};
use crate::model::program::{Cell, CellId, Program, ThreadId};
use crate::report::text::{Abridged, abridged};
use crate::scenario::Scenario;

const MAX_LANES: usize = 12;
const MAX_STEPS: usize = 400;
/// Locks nested deeper than this share the last row of their lane.
const MAX_ROWS: usize = 6;
const ROW: usize = 22;

pub struct Lanes {
    pub steps: Vec<Step>,
    pub lanes: Vec<Lane>,
    /// The width of a step, and the size of the whole, in pixels.
    pub step_width: usize,
    pub width: usize,
    pub height: usize,
    pub threads_left_out: usize,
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
    pub y: usize,
    pub height: usize,
    pub bars: Vec<Bar>,
}

/// A lock that is held, or awaited, from one step up to another.
pub struct Bar {
    pub from: usize,
    pub to: usize,
    pub row: usize,
    pub kind: &'static str,
    pub lock: String,
    pub label: String,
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
        let mut steps: Vec<_> = explanation
            .steps
            .iter()
            .filter(|step| threads.contains(&step.thread) && !is_routine(program, step))
            .collect();
        if steps.len() > MAX_STEPS {
            steps.retain(|step| step.matters);
        }
        let shown: Vec<_> = abridged(&steps, MAX_STEPS);
        let step_width = (960 / shown.len().max(1)).clamp(26, 110);
        let mut lanes = Vec::new();
        let mut height = 0;
        for &thread in &threads {
            let bars = bars(program, &shown, thread, step_width);
            let rows = bars.iter().map(|bar| bar.row + 1).max().unwrap_or(0);
            lanes.push(Lane {
                name: program[thread].name.to_string(),
                y: height,
                height: 34 + ROW * rows,
                bars,
            });
            height += 34 + ROW * rows;
        }
        let step = |step: &Abridged<&&TraceStep>| match *step {
            Abridged::Item(step) => Step {
                thread: program[step.thread].name.to_string(),
                text: step.text.clone(),
                place: step
                    .site
                    .map_or_else(String::new, |site| scenario.place(site)),
                y: threads
                    .binary_search(&step.thread)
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
            width: step_width * (steps.len() + 2),
            steps,
            lanes,
            step_width,
            height,
            threads_left_out: by_interest.len() - threads.len(),
        }
    }
}

fn bars(
    program: &Program,
    shown: &[Abridged<&&TraceStep>],
    thread: ThreadId,
    step_width: usize,
) -> Vec<Bar> {
    let (mut bars, mut open): (Vec<Bar>, Vec<(CellId, usize)>) = (Vec::new(), Vec::new());
    for (time, step) in shown
        .iter()
        .enumerate()
        .filter_map(|(time, step)| Some((time, step.item().filter(|step| step.thread == thread)?)))
    {
        // A wait lasts until the thread does anything else.
        let ends = |&mut (cell, bar): &mut (CellId, usize)| {
            bars[bar].kind == "waits" || step.effect == Effect::Releases(cell)
        };
        for (_, bar) in open.extract_if(.., ends).collect::<Vec<_>>() {
            bars[bar].to = time;
        }
        if let Effect::Takes(cell) | Effect::Waits(cell) = step.effect {
            let kind = match (step.effect, &program[cell]) {
                (Effect::Waits(_), _) => "waits",
                (_, Cell::Initialization(_)) => "initializes",
                _ => "holds",
            };
            bars.push(Bar {
                from: time,
                to: shown.len() + 1,
                row: open.len().min(MAX_ROWS - 1),
                kind,
                lock: phrase::lock(program, cell),
                label: String::new(),
            });
            open.push((cell, bars.len() - 1));
        }
    }
    for bar in &mut bars {
        let text = format!(
            "{} {}",
            if bar.kind == "waits" {
                "waits for"
            } else {
                "holds"
            },
            bar.lock
        );
        let room = ((bar.to - bar.from) * step_width / 7).saturating_sub(1);
        bar.label = if room < 4 {
            String::new()
        } else {
            shortened(&text, room)
        };
    }
    bars
}
