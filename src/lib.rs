//! Finds deadlocks in the JVM's class loading, linking and initialization.
//!
//! # Real classes
//!
//! A [`ClassPath`] reads JARs and folders. [`scan`] finds their deadlocks, [`link`] lists what a JVM
//! would refuse, and a [`Baseline`] accepts what is known.
//!
//! ```
//! use clinch::{ClassPath, ScanOptions};
//!
//! let classes = ClassPath::builder().target("scenarios/linking/classes").open()?;
//! for finding in clinch::scan(&classes, &ScanOptions::default())?.findings {
//!     println!("{}: {}", finding.id, finding.shape.title());
//! }
//! # Ok::<(), clinch::Error>(())
//! ```
//!
//! # Scenarios
//!
//! A [`Scenario`] describes loaders, classes and threads. It comes from TOML or from a
//! [`ScenarioBuilder`], and can be checked over every schedule, replayed, or run live on tokio.
//!
//! ```
//! use clinch::{Options, Scenario, Status, Verdict};
//!
//! let scenario = Scenario::parse(r#"
//!     class = [{ name = "A", clinit = ["new B"] }, { name = "B", clinit = ["new A"] }]
//!     thread = [{ name = "t1", steps = ["new A"] }, { name = "t2", steps = ["new B"] }]
//! "#)?;
//!
//! let check = scenario.check(&Options::default());
//! assert_eq!(check.verdict(), Some(Verdict::Deadlock));
//!
//! let stored = check.worst.unwrap().schedule.to_string();
//! let outcome = scenario.replay(&stored.parse()?)?;
//! assert_eq!(outcome.thread("t1").unwrap().status, Status::Blocked);
//! # Ok::<(), clinch::Error>(())
//! ```

#[cfg(doctest)]
#[doc = include_str!("../docs/commands.md")]
struct Documentation;

// These two are public only for the binary and the tests, and are no part of the API.
#[doc(hidden)]
#[allow(missing_docs)]
pub mod cli;
#[doc(hidden)]
#[allow(missing_docs)]
pub mod model;

mod checker;
mod confirm;
mod diagnose;
mod explanation;
mod java;
mod report;
mod runtime;
mod scan;
mod scenario;
mod support;

pub use checker::compare::{Assessment, Contention, Spread};
pub use checker::{Check, Limit, Options, Outcomes};
pub use diagnose::{Diagnosis, Hang, Health, StuckThread, Victims, diagnose};
pub use explanation::Shape;
pub use java::classpath::{ClassFilter, ClassPath, ClassPathBuilder, Shadowing};
pub use java::link::{LinkOptions, Linkage, Phase, Problem, link};
pub use java::{StackTraceElement, Throwable};
pub use model::program::Locking;
pub use model::rules::{Outcome, Status, ThreadOutcome, Verdict};
pub use model::schedule::{Run, Schedule};
pub use runtime::Runtime;
pub use scan::{
    Accepted, Delegation, Fact, Finding, FindingKind, FindingThread, LoaderLock, LoaderProfile,
    Reach, Scan, ScanOptions, Unseen, loaders, scan,
};
pub use scenario::{ClassBuilder, LoaderBuilder, Policy, Scenario, ScenarioBuilder, ThreadBuilder};
pub use support::baseline::{Baseline, BaselineEntry};
pub use support::error::{Error, ErrorKind, Place, Result};
pub use support::progress::Progress;
