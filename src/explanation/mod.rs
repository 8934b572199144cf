//! What a run means, in words that every format shares.

mod end;
pub mod phrase;
mod run;
mod shape;
mod trace;

pub use end::{Names, SPINS, ThreadEnd};
pub use run::Explanation;
pub use shape::Shape;
pub use trace::{Effect, TraceStep};
