//! How a search ended, beside what its scenario expects.

use std::io;

use crate::checker::{Limit, verdict_name};
use crate::model::rules::Verdict;
use crate::scenario::Scenario;
use crate::support::terminal::{Terminal, Tone, paint};
use crate::support::words::count;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Agreement {
    AsExpected,
    NotAsExpected,
    Undecided,
}

impl Agreement {
    /// A search that was cut short can still show that the verdict is worse than expected.
    pub fn of(scenario: &Scenario, verdict: Option<Verdict>, is_complete: bool) -> Self {
        let expected = Some(scenario.expected());
        if !is_complete && verdict <= expected {
            Self::Undecided
        } else if verdict == expected {
            Self::AsExpected
        } else {
            Self::NotAsExpected
        }
    }
}

pub struct Summary<'a> {
    pub scenario: &'a Scenario,
    pub verdict: Option<Verdict>,
    pub limit: Option<Limit>,
    pub states: u64,
}

impl Summary<'_> {
    pub fn agreement(&self) -> Agreement {
        Agreement::of(self.scenario, self.verdict, self.limit.is_none())
    }

    pub fn remark(&self) -> String {
        if let Some(limit) = self.limit {
            let states = count(self.states as usize, "state");
            return format!(
                "incomplete: the search {limit} after {states}, and a worse outcome may remain"
            );
        }
        match (self.agreement(), self.scenario.expected()) {
            (Agreement::AsExpected, Verdict::Ok) => "every schedule".to_owned(),
            (Agreement::AsExpected, _) => "as expected".to_owned(),
            (_, expected) => format!("expected {expected}"),
        }
    }

    pub fn headline(&self, out: &mut Terminal) -> io::Result<()> {
        let tone = match self.agreement() {
            Agreement::AsExpected => Tone::Good,
            Agreement::Undecided => Tone::Unsure,
            Agreement::NotAsExpected => Tone::Bad,
        };
        let verdict = paint(tone, format_args!("{:8}", verdict_name(self.verdict)));
        let remark = paint(Tone::Faint, format_args!("({})", self.remark()));
        writeln!(
            out,
            "{verdict}  {}  {remark}",
            self.scenario.path().display()
        )
    }
}
