//! The result of `scan`, for a terminal.

use std::io::Result;

use super::style::wrap;
use super::text::{Abridged, abridged};
use crate::java::StackTraceElement;
use crate::java::classpath::SourceFiles;
use crate::scan::{Finding, FindingKind, Reach, Scan};
use crate::support::terminal::{Terminal, Tone, paint};
use crate::support::words::{self, count};

const LONG_REPORT: usize = 6;
const MAX_FRAMES: usize = 12;
const MAX_EVIDENCE: usize = 60;

/// A long list opens with a line for each finding, and names the folder of their JARs only once.
pub fn list(out: &mut Terminal, findings: &[Finding], sources: &SourceFiles) -> Result<()> {
    let mut folder = "";
    if findings.len() >= LONG_REPORT {
        let jars = || {
            findings
                .iter()
                .flat_map(|it| &it.sources)
                .filter(|it| !it.starts_with("module "))
        };
        let first = jars().next().map_or("", |it| it);
        let mut folders = first
            .rmatch_indices(std::path::is_separator)
            .map(|it| &first[..=it.0]);
        folder = folders
            .find(|&folder| jars().all(|it| it.starts_with(folder)))
            .unwrap_or_default();
        overview(out, findings, folder)?;
    }
    findings
        .iter()
        .try_for_each(|it| finding(out, it, folder, sources))
}

fn overview(out: &mut Terminal, findings: &[Finding], folder: &str) -> Result<()> {
    let group = |finding: &Finding| match finding.reach {
        Reach::Application => "The threads of a main method enter these:",
        Reach::Public if finding.is_used => "The scanned code has both ways into these:",
        Reach::Public => "Nothing that was scanned uses one of the ways into these:",
        Reach::Reflection => "Only reflection can enter these:",
    };
    for findings in findings.chunk_by(|a, b| group(a) == group(b)) {
        writeln!(out, "{}", paint(Tone::Strong, group(&findings[0])))?;
        for finding in findings {
            writeln!(out, "  {}  {}", finding.id, finding.cycles[0][0])?;
        }
    }
    if !folder.is_empty() {
        writeln!(out, "The paths below are in {folder}")?;
    }
    writeln!(out)
}

fn finding(
    out: &mut Terminal,
    finding: &Finding,
    folder: &str,
    sources: &SourceFiles,
) -> Result<()> {
    let reach = if finding.reach == Reach::Reflection {
        ", only by reflection"
    } else {
        ""
    };
    writeln!(
        out,
        "{} {}: {}{reach}",
        paint(Tone::Bad, finding.kind.name()),
        finding.id,
        finding.shape.title()
    )?;
    let jars: Vec<_> = finding
        .sources
        .iter()
        .map(|it| it.strip_prefix(folder).unwrap_or(it))
        .collect();
    let loader = finding
        .loader
        .as_ref()
        .map(|it| format!("of the loader {it}, "))
        .unwrap_or_default();
    let copies = if finding.copies.is_empty() {
        String::new()
    } else {
        format!(", as {} copies of one library", finding.copies.len() + 1)
    };
    writeln!(
        out,
        "  {loader}in {}{copies}",
        words::list(&jars, usize::MAX)
    )?;
    writeln!(out)?;
    for thread in &finding.threads {
        writeln!(
            out,
            "  {}  {}",
            paint(Tone::Strong, &thread.name),
            paint(Tone::Strong, &thread.call)
        )?;
        wrap(out, "    ", &thread.waits, 4)?;
        stack(out, &thread.stack, sources)?;
    }
    writeln!(out)?;
    let others = finding.other_classes();
    if !others.is_empty() {
        wrap(
            out,
            &format!("  {} ", paint(Tone::Strong, "Also:")),
            &words::list(&others, 4),
            8,
        )?;
    }
    wrap(
        out,
        &format!("  {} ", paint(Tone::Strong, "Fix: ")),
        &finding.fix,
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
            match line {
                Abridged::Item(line) => writeln!(out, "    {}", line.replace('\t', "    "))?,
                Abridged::LeftOut(more) => writeln!(out, "    ... {}", count(more, "more line"))?,
            }
        }
    }
    writeln!(out)
}

/// The innermost frame whose source is at hand is shown with its line of code.
pub fn stack(
    out: &mut Terminal,
    frames: &[StackTraceElement],
    sources: &SourceFiles,
) -> Result<()> {
    let mut has_code = false;
    for frame in abridged(frames, MAX_FRAMES) {
        match frame {
            Abridged::Item(frame) => {
                writeln!(out, "      at {frame}")?;
                if !has_code
                    && let Some(code) = frame
                        .file
                        .as_ref()
                        .zip(frame.line)
                        .and_then(|(file, line)| sources.line(&frame.class, file, line))
                {
                    writeln!(
                        out,
                        "           {}",
                        paint(Tone::Faint, code.trim().replace('\t', " "))
                    )?;
                    has_code = true;
                }
            }
            Abridged::LeftOut(more) => writeln!(out, "      ... {}", count(more, "more frame"))?,
        }
    }
    Ok(())
}

/// What the scan could not see, a sentence each.
pub fn caveats(scan: &Scan) -> Vec<String> {
    let unseen = &scan.unseen;
    let mut lists = vec![
        (&unseen.unreadable, "class", "could not be read"),
        (
            &unseen.hidden,
            "class",
            "went unscanned, as a different copy comes first",
        ),
        (
            &unseen.unopened,
            "archive",
            "went unscanned, being a resource inside a JAR, a damaged dependency or a broken link",
        ),
        (&unseen.undecided, "candidate", "could not be decided"),
        (
            &unseen.loaders,
            "class loader",
            "could be read only in part, as `clinch loaders` shows",
        ),
        (
            &unseen.long_programs,
            "main method",
            "could not be followed to the end, and may start more threads than were seen",
        ),
        (
            &unseen.cut_short,
            "initializer",
            "could not be followed to the end, and may do more than was seen",
        ),
    ];
    let mut caveats = Vec::new();
    if scan.jdk.is_some() {
        lists.push((
            &unseen.missing,
            "class",
            "that initializers need could not be found",
        ));
    } else {
        let caveat = "no JDK was found, so calls that go through its classes were not followed";
        caveats.push(format!("{caveat}; pass --jdk HOME"));
    }
    for (names, noun, what) in lists {
        if !names.is_empty() {
            caveats.push(format!(
                "{} {what}: {}",
                count(names.len(), noun),
                words::list(names, 3)
            ));
        }
    }
    if scan.left_out > 0 {
        let cycles = count(scan.left_out, "cycle");
        caveats.push(format!(
            "{cycles} that only reflection can enter twice left out; --all shows them"
        ));
    }
    caveats
}

pub fn summary(out: &mut Terminal, scan: &Scan, accepted: usize) -> Result<()> {
    if scan.classes == 0 && !scan.is_empty_project {
        writeln!(
            out,
            "The JDK has these classes or their packages itself, so nothing was left to scan."
        )?;
    }
    for caveat in caveats(scan).iter() {
        writeln!(
            out,
            "{}",
            paint(Tone::Faint, format_args!("note: {caveat}"))
        )?;
    }
    writeln!(out, "{}", conclusion(scan, accepted, paint))
}

/// The result in one line, with a count of all that went unseen. `paint` gives the verdict its tone.
pub fn conclusion(scan: &Scan, accepted: usize, paint: fn(Tone, String) -> String) -> String {
    let unseen = &scan.unseen;
    let gaps = [
        (&unseen.unreadable, "unreadable"),
        (&unseen.cut_short, "cut short"),
        (&unseen.undecided, "undecided"),
        (&unseen.long_programs, "partly followed"),
        (&unseen.loaders, "partly read"),
        (&unseen.missing, "missing"),
        (&unseen.hidden, "hidden"),
        (&unseen.unopened, "unopened"),
    ];
    let gaps: Vec<_> = gaps
        .iter()
        .filter(|(names, _)| !names.is_empty())
        .map(|(names, what)| format!("{} {what}", names.len()))
        .collect();
    let gaps = if gaps.is_empty() {
        String::new()
    } else {
        format!(" ({})", gaps.join(", "))
    };
    let found = if scan.findings.is_empty() && !scan.is_conclusive() {
        paint(
            Tone::Unsure,
            "inconclusive, with no deadlock in what was seen".to_owned(),
        )
    } else if scan.findings.is_empty() {
        paint(Tone::Good, "no deadlock found".to_owned())
    } else {
        let deadlocks = scan
            .findings
            .iter()
            .filter(|it| it.kind == FindingKind::Deadlock)
            .count();
        let counts = [
            (deadlocks, "deadlock"),
            (scan.findings.len() - deadlocks, "loader race"),
        ];
        let counts: Vec<_> = counts
            .iter()
            .filter(|it| it.0 > 0)
            .map(|&(number, noun)| count(number, noun))
            .collect();
        paint(Tone::Bad, words::list(&counts, 2))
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
    let accepted = apart_from_baseline(accepted);
    format!(
        "{}, {}: {found}{confirmed}{accepted}{gaps}",
        count(scan.classes, "class"),
        count(scan.initializers, "initializer")
    )
}

/// What a last line adds for the findings or problems that a baseline has accepted.
pub fn apart_from_baseline(accepted: usize) -> String {
    if accepted > 0 {
        format!(", apart from {accepted} in the baseline")
    } else {
        String::new()
    }
}
