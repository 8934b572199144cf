//! JUnit XML, for CI servers: a test case per scenario.

use std::io::{Result, Write};

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

/// How a scenario fared.
pub enum Case {
    Passed,
    /// Its verdict is not the expected one.
    Failed,
    /// It has no verdict: it is unreadable, or the search was cut short.
    Undecided,
}

/// Each case has its scenario's path, and its report as text.
pub fn write(out: &mut impl Write, cases: Vec<(String, Case, String)>) -> Result<()> {
    let case = |(name, case, text): (String, Case, String)| {
        let mut status = match case {
            Case::Passed => TestCaseStatus::success(),
            Case::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
            Case::Undecided => TestCaseStatus::non_success(NonSuccessKind::Error),
        };
        status
            .set_message(text.lines().next().unwrap_or_default())
            .set_description(&*text);
        let mut case = TestCase::new(name, status);
        case.set_classname("clinch.check");
        case
    };
    let mut report = Report::new("clinch");
    let mut suite = TestSuite::new("clinch check");
    suite.add_test_cases(cases.into_iter().map(case));
    report
        .add_test_suite(suite)
        .serialize(out)
        .map_err(std::io::Error::other)
}
