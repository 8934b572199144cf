//! The result of `confirm`, for a terminal.

use std::io::Result;

use indexmap::IndexSet;
use serde_json::Value;

use super::text;
use crate::confirm::scenario::JvmResult;
use crate::support::terminal::Terminal;

/// Where the JVM and the model differ.
pub fn differences(out: &mut Terminal, JvmResult { misses, surprises }: &JvmResult) -> Result<()> {
    for miss in misses {
        writeln!(out, "  the model has:")?;
        text::threads(out, &miss.wanted)?;
        match &miss.observed {
            Some(threads) => observed(out, "the JVM gave", threads)?,
            None => writeln!(
                out,
                "  which needs a switch between threads inside the VM, where no Java code can force one"
            )?,
        }
    }
    let distinct = IndexSet::<_>::from_iter(surprises);
    distinct.into_iter().try_for_each(|threads| {
        observed(out, "a free run gave what the model does not have", threads)
    })
}

fn observed(out: &mut Terminal, title: &str, threads: &Value) -> Result<()> {
    writeln!(out, "  {title}:")?;
    for (name, thread) in threads.as_object().into_iter().flatten() {
        let mut line = format!(
            "    {name}  {}",
            thread["status"].as_str().unwrap_or_default()
        );
        if let Some(error) = thread["error"].as_str() {
            line += &format!(" with {error}");
        }
        for (number, printed) in thread["output"]
            .as_array()
            .into_iter()
            .flatten()
            .enumerate()
        {
            line += &format!(", {}{printed}", if number == 0 { "printed " } else { "" });
        }
        writeln!(out, "{line}")?;
    }
    Ok(())
}
