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

// These three are public only for the binary and the tests, and are no part of the API.
#[doc(hidden)]
#[allow(missing_docs)]
pub mod cli;
#[doc(hidden)]
#[allow(missing_docs)]
pub mod program;
#[doc(hidden)]
#[allow(missing_docs)]
pub mod rules;

mod baseline;
mod classfile;
mod classpath;
mod compare;
mod diagnostic;
mod digraph;
mod error;
mod explain;
mod files;
mod interpret;
mod jvm;
mod link;
mod live;
mod report;
mod scan;
mod scenario;
mod schedule;
mod search;
mod sync;
mod terminal;
mod verify;

pub use compare::{Assessment, Contention, Spread};
pub use error::{Error, Result};
pub use live::Runtime;
pub use program::{Locking, Throwable};
pub use rules::{Outcome, Status, ThreadOutcome, Verdict};
pub use scenario::Scenario;
pub use schedule::Schedule;
pub use search::{Check, Limit, Options, Outcomes, Progress, Run};
