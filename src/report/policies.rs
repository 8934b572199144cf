//! The result of `compare`, as a table and as CSV.

use std::io::{Result, Write};

use super::style::{pad, widest};
use crate::checker::compare::{Assessment, Spread};
use crate::checker::verdict_name;
use crate::support::terminal::{Terminal, Tone, paint};
use crate::support::words::{count, duration, list};

pub const HEADINGS: [&str; 10] = [
    "policy",
    "threads",
    "verdict",
    "start-up",
    "slowest",
    "waiting",
    "most waiting",
    "stuck runs",
    "lock objects",
    "most contended",
];

pub fn row(it: &Assessment) -> [String; 10] {
    let time = |spread: Option<Spread>, pick: fn(Spread) -> u64| {
        spread.map_or("-".to_owned(), |spread| duration(pick(spread)))
    };
    [
        it.name.to_owned(),
        it.threads.to_string(),
        verdict_name(it.verdict)
            + if it.complete || it.verdict.is_none() {
                ""
            } else {
                " or worse"
            },
        time(it.startup_us, |it| it.median),
        time(it.startup_us, |it| it.worst),
        time(it.waiting_us, |it| it.median),
        time(it.waiting_us, |it| it.worst),
        it.stuck_runs.to_string(),
        it.lock_objects.to_string(),
        it.contended.first().map_or("-".to_owned(), |worst| {
            format!("{} ({})", worst.lock, duration(worst.waiting_us))
        }),
    ]
}

/// A sentence for each group of policies that fare alike.
pub fn ties(assessments: &[Assessment]) -> Vec<String> {
    let mut sentences = Vec::new();
    for first in assessments {
        let ties = |other: &&Assessment| {
            other.threads == first.threads && other.ties_with.as_ref() == Some(&first.name)
        };
        let mut names = vec![first.name.clone()];
        names.extend(
            assessments
                .iter()
                .filter(ties)
                .map(|other| other.name.clone()),
        );
        if names.len() > 1 {
            sentences.push(format!(
                "With {}, {} tie.",
                count(first.threads, "thread"),
                list(&names, names.len())
            ));
        }
    }
    sentences
}

pub fn table(out: &mut Terminal, assessments: &[Assessment], runs: u32) -> Result<()> {
    let rows: Vec<_> = std::iter::once(HEADINGS.map(str::to_owned))
        .chain(assessments.iter().map(row))
        .collect();
    let widths: Vec<_> = (0..HEADINGS.len())
        .map(|column| widest(rows.iter().map(|row| &*row[column])) + 2)
        .collect();
    for (number, row) in rows.iter().enumerate() {
        let line: String = row
            .iter()
            .zip(&widths)
            .map(|(cell, &width)| pad(cell, width))
            .collect();
        writeln!(
            out,
            "{}",
            if number == 0 {
                paint(Tone::Strong, line.trim_end())
            } else {
                line.trim_end().to_owned()
            }
        )?;
    }
    let is_complete = assessments.iter().all(|it| it.complete);
    let cut = if is_complete {
        ""
    } else {
        ", except where a search reached --max-time or another limit"
    };
    writeln!(out)?;
    for tie in ties(assessments) {
        writeln!(out, "{tie}")?;
    }
    writeln!(
        out,
        "Verdicts are over all schedules{cut}. Times are simulated: the median and the worst of \
         {runs} seeded schedules."
    )
}

pub fn csv(out: &mut impl Write, assessments: &[Assessment]) -> Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    let headings = "policy threads verdict complete startup_median_us startup_worst_us waiting_median_us \
        waiting_worst_us stuck_runs lock_objects most_contended most_contended_us";
    writer.write_record(headings.split(' '))?;
    for it in assessments {
        let times = |spread: Option<Spread>| {
            spread.map_or([String::new(), String::new()], |it| {
                [it.median.to_string(), it.worst.to_string()]
            })
        };
        // A spreadsheet would take a name that begins like a formula for one.
        let as_text = |name: &str| {
            if name.starts_with(['=', '+', '-', '@']) {
                format!("'{name}")
            } else {
                name.to_owned()
            }
        };
        let contended = it
            .contended
            .first()
            .map_or([String::new(), String::new()], |worst| {
                [as_text(&worst.lock), worst.waiting_us.to_string()]
            });
        let head = [
            as_text(&it.name),
            it.threads.to_string(),
            verdict_name(it.verdict),
            it.complete.to_string(),
        ];
        let counts = [it.stuck_runs.to_string(), it.lock_objects.to_string()];
        writer.write_record(
            [
                &head[..],
                &times(it.startup_us),
                &times(it.waiting_us),
                &counts,
                &contended,
            ]
            .concat(),
        )?;
    }
    writer.flush()
}
