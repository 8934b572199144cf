//! How a search ended, beside what its scenario expects.

use std::io;

use serde_json::json;

use super::console::Exit;
use crate::checker::{Limit, verdict_name};
use crate::model::rules::Verdict;
use crate::scenario::Scenario;
use crate::support::terminal::{Terminal, Tone, paint};
use crate::support::words::count;

/// A search that was cut short can still show that the verdict is worse than expected.
pub fn exit_for(scenario: &Scenario, verdict: Option<Verdict>, is_complete: bool) -> Exit {
    let expected = Some(scenario.expected());
    if !is_complete && verdict <= expected {
        Exit::Inconclusive
    } else {
        Exit::found_if(verdict != expected)
    }
}

pub struct Summary<'a> {
    pub scenario: &'a Scenario,
    pub verdict: Option<Verdict>,
    pub limit: Option<Limit>,
    pub states: u64,
}

impl Summary<'_> {
    pub fn exit(&self) -> Exit {
        exit_for(self.scenario, self.verdict, self.limit.is_none())
    }

    pub fn json(&self) -> serde_json::Value {
        let mut result = json!({
            "scenario": self.scenario.path().to_string_lossy(),
            "verdict": verdict_name(self.verdict),
            "expected": self.scenario.expected(),
            "complete": self.limit.is_none(),
            "states": self.states,
        });
        self.limit
            .into_iter()
            .for_each(|limit| result["limit"] = json!(limit));
        result
    }

    pub fn remark(&self) -> String {
        match (self.limit, self.exit(), self.scenario.expected()) {
            (Some(limit), ..) => format!(
                "incomplete: the search {limit} after {}, and a worse outcome may remain",
                count(self.states as usize, "state")
            ),
            (None, Exit::Clean, Verdict::Ok) => "every schedule".to_owned(),
            (None, Exit::Clean, _) => "as expected".to_owned(),
            (None, _, expected) => format!("expected {expected}"),
        }
    }

    pub fn headline(&self, out: &mut Terminal) -> io::Result<()> {
        let style = match self.exit() {
            Exit::Clean => Tone::Good,
            Exit::Inconclusive => Tone::Unsure,
            _ => Tone::Bad,
        };
        let (verdict, remark) = (
            paint(style, format_args!("{:8}", verdict_name(self.verdict))),
            paint(Tone::Faint, format_args!("({})", self.remark())),
        );
        writeln!(
            out,
            "{verdict}  {}  {remark}",
            self.scenario.path().display()
        )
    }
}
