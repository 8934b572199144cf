//! The result of `loaders`, for a terminal.

use std::io::Result;

use super::style::{pad, wrap};
use crate::scan::{Delegation, Fact, LoaderLock, LoaderProfile};
use crate::support::terminal::{Terminal, Tone, paint};
use crate::support::words::count;

fn row<T: Copy>(
    out: &mut Terminal,
    title: &str,
    fact: &Fact<T>,
    words: impl Fn(T) -> &'static str,
) -> Result<()> {
    let value = fact.value.map_or("cannot tell", words);
    let row = match &fact.line {
        Some(line) => format!("{}{}", pad(value, 16), paint(Tone::Faint, line.place())),
        None => value.to_owned(),
    };
    writeln!(out, "  {}{row}", pad(title, 18))
}

pub fn table(out: &mut Terminal, loaders: &[LoaderProfile]) -> Result<()> {
    let truth = |it| if it { "yes" } else { "no" };
    for loader in loaders {
        writeln!(out, "{}", paint(Tone::Strong, &loader.class))?;
        writeln!(out, "  {}{}", pad("in", 18), loader.source)?;
        row(out, "parallel-capable", &loader.parallel_capable, truth)?;
        row(out, "locks", &loader.lock, |lock| match lock {
            LoaderLock::Loader => "the loader",
            LoaderLock::Name => "each name",
            LoaderLock::Other => "another object",
            LoaderLock::None => "nothing",
        })?;
        row(out, "delegates", &loader.delegation, |order| match order {
            Delegation::ParentFirst => "parent-first",
            Delegation::ChildFirst => "child-first",
        })?;
        row(out, "checks if loaded", &loader.find_loaded, truth)?;
        for note in &loader.notes {
            wrap(
                out,
                &format!("  {} ", paint(Tone::Unsure, "Note:")),
                note,
                8,
            )?;
        }
        writeln!(out)?;
    }
    let parallel = loaders
        .iter()
        .filter(|it| it.parallel_capable.value == Some(true))
        .count();
    writeln!(
        out,
        "{}, {parallel} parallel-capable",
        count(loaders.len(), "class loader")
    )
}
