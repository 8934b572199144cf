//! The result of `scan`, for a terminal.

use std::io::Result;

use super::style::wrap;
use super::text::abridged;
use crate::scan::{Finding, Reach, Scan};
use crate::support::terminal::{Terminal, Tone, paint};
use crate::support::words::{count, list};

const MAX_FRAMES: usize = 12;
const MAX_EVIDENCE: usize = 60;

pub fn finding(out: &mut Terminal, finding: &Finding) -> Result<()> {
    let reach = if finding.reach == Reach::Reflection {
        ", only by reflection"
    } else {
        ""
    };
    writeln!(
        out,
        "{} {}: {}{reach}",
        paint(Tone::Bad, "deadlock"),
        finding.id,
        finding.shape.title()
    )?;
    writeln!(out, "  in {}", finding.source)?;
    writeln!(out)?;
    for thread in &finding.threads {
        writeln!(
            out,
            "  {}  {}",
            paint(Tone::Strong, &thread.name),
            paint(Tone::Strong, &thread.call)
        )?;
        wrap(out, "    ", &thread.waits, 4)?;
        for frame in abridged(&thread.stack, MAX_FRAMES) {
            match frame {
                Ok(frame) => writeln!(out, "      at {frame}")?,
                Err(more) => writeln!(out, "      ... {}", count(more, "more frame"))?,
            }
        }
    }
    writeln!(out)?;
    let others = finding.other_classes();
    if !others.is_empty() {
        wrap(
            out,
            &format!("  {} ", paint(Tone::Strong, "Also:")),
            &list(&others, 4),
            8,
        )?;
    }
    wrap(
        out,
        &format!("  {} ", paint(Tone::Strong, "Fix: ")),
        finding.fix,
        8,
    )?;
    if let Some(confirmation) = &finding.confirmation {
        let title = if confirmation.confirmed {
            paint(Tone::Bad, "Confirmed on a JVM:")
        } else {
            paint(Tone::Unsure, "Not confirmed:")
        };
        writeln!(out)?;
        writeln!(out, "  {title}")?;
        for line in abridged(
            &confirmation.evidence.lines().collect::<Vec<_>>(),
            MAX_EVIDENCE,
        ) {
            writeln!(
                out,
                "    {}",
                line.map_or_else(
                    |more| format!("... {}", count(more, "more line")),
                    |line| line.replace('\t', "    ")
                )
            )?;
        }
    }
    writeln!(out)
}

/// What the scan could not see, a sentence each.
pub fn caveats(scan: &Scan, has_jdk: bool) -> Vec<String> {
    let about = |names: &[String], noun, what| {
        (!names.is_empty())
            .then(|| format!("{} {what}: {}", count(names.len(), noun), list(names, 3)))
    };
    let caveats = [
        (!has_jdk).then(|| {
            "no JDK was found, so calls that go through its classes were not followed; pass --jdk HOME".to_owned()
        }),
        about(&scan.unreadable, "class", "could not be read"),
        about(&scan.hidden, "class", "went unscanned, as a different copy comes first"),
        about(&scan.unopened, "archive", "went unscanned, being a resource inside a JAR or a broken link"),
        about(&scan.undecided, "candidate", "could not be decided"),
        about(&scan.cut_short, "initializer", "ran past the budget, and may do more than was seen"),
        about(&scan.missing, "class", "that initializers need could not be found").filter(|_| has_jdk),
        (scan.left_out > 0).then(|| {
            format!("{} that only reflection can enter twice left out; --all shows them", count(scan.left_out, "cycle"))
        }),
    ];
    caveats.into_iter().flatten().collect()
}

pub fn summary(
    out: &mut Terminal,
    scan: &Scan,
    classes: usize,
    has_jdk: bool,
    accepted: usize,
) -> Result<()> {
    if classes == 0 {
        writeln!(
            out,
            "The JDK has these classes or their packages itself, so nothing was left to scan."
        )?;
    }
    caveats(scan, has_jdk).iter().try_for_each(|caveat| {
        writeln!(
            out,
            "{}",
            paint(Tone::Faint, format_args!("note: {caveat}"))
        )
    })?;
    let found = if scan.findings.is_empty() {
        paint(Tone::Good, "no deadlock found")
    } else {
        paint(Tone::Bad, count(scan.findings.len(), "deadlock"))
    };
    let confirmations: Vec<_> = scan
        .findings
        .iter()
        .filter_map(|finding| finding.confirmation.as_ref())
        .collect();
    let confirmed = confirmations
        .iter()
        .filter(|confirmation| confirmation.confirmed)
        .count();
    let confirmed = if confirmations.is_empty() {
        String::new()
    } else {
        format!(", {confirmed} confirmed")
    };
    let accepted = if accepted > 0 {
        format!(", apart from {accepted} in the baseline")
    } else {
        String::new()
    };
    writeln!(
        out,
        "{}, {}: {found}{confirmed}{accepted}",
        count(classes, "class"),
        count(scan.initializers, "initializer")
    )
}
