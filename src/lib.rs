//! Checks the JVM's class loading, linking and initialization over every schedule.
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
//!
//! Start at [`Scenario`]. [`Runtime`] runs one live on tokio.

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
mod explanation;
mod java;
mod report;
mod runtime;
mod scan;
mod scenario;
mod support;

pub use checker::compare::{Assessment, Contention, Spread};
pub use checker::{Check, Limit, Options, Outcomes, Progress, Run};
pub use java::Throwable;
pub use model::program::Locking;
pub use model::rules::{Outcome, Status, ThreadOutcome, Verdict};
pub use model::schedule::Schedule;
pub use runtime::Runtime;
pub use scenario::Scenario;
pub use support::error::{Error, Result};
