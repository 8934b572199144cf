//! The result of `confirm`, for a terminal.

use std::io::{Result, Write};

use indexmap::IndexSet;
use serde_json::Value;

use super::text;
use crate::jvm::stage::Performance;

/// Where the JVM and the model differ.
pub fn differences(out: &mut impl Write, Performance { misses, surprises }: &Performance) -> Result<()> {
    for miss in misses {
        writeln!(out, "  the model has:")?;
        text::threads(out, &miss.wanted)?;
        match &miss.observed {
            Some(threads) => observed(out, "the JVM gave", threads)?,
            None => {
                writeln!(out, "  which needs a switch between threads inside the VM, where no Java code can force one")?
            }
        }
    }
    let distinct = IndexSet::<_>::from_iter(surprises);
    distinct.into_iter().try_for_each(|threads| observed(out, "a free run gave what the model does not have", threads))
}

fn observed(out: &mut impl Write, title: &str, threads: &Value) -> Result<()> {
    writeln!(out, "  {title}:")?;
    for (name, thread) in threads.as_object().into_iter().flatten() {
        write!(out, "    {name}  {}", thread["status"].as_str().unwrap_or_default())?;
        thread["error"].as_str().map_or(Ok(()), |error| write!(out, " with {error}"))?;
        for (number, line) in thread["output"].as_array().into_iter().flatten().enumerate() {
            write!(out, ", {}{line}", if number == 0 { "printed " } else { "" })?;
        }
        writeln!(out)?;
    }
    Ok(())
}
