//! The result of `confirm`, for a terminal.

use std::io::Result;

use super::text;
use crate::confirm::scenario::{JvmResult, NoPlan, Observed};
use crate::support::terminal::Terminal;

/// Where the JVM and the model differ.
pub fn differences(out: &mut Terminal, JvmResult { misses, surprises }: &JvmResult) -> Result<()> {
    for miss in misses {
        writeln!(out, "  the model has:")?;
        text::threads(out, &miss.wanted)?;
        match &miss.observed {
            Ok(threads) => observed(out, "the JVM gave", threads)?,
            Err(NoPlan::LimitReached) => writeln!(
                out,
                "  for which the search for turns that force it reached --max-memory or its limit on states"
            )?,
            Err(NoPlan::NeedsSwitchInVm) => writeln!(
                out,
                "  which needs a switch between threads inside the VM, where no Java code can force one"
            )?,
        }
    }
    for (index, threads) in surprises.iter().enumerate() {
        if !surprises[..index].contains(threads) {
            observed(out, "a free run gave what the model does not have", threads)?;
        }
    }
    Ok(())
}

fn observed(out: &mut Terminal, title: &str, threads: &Observed) -> Result<()> {
    writeln!(out, "  {title}:")?;
    for (name, thread) in threads {
        let end = text::thread_end(&thread.status, thread.error.as_ref(), &thread.output);
        writeln!(out, "    {name}  {end}")?;
    }
    Ok(())
}
