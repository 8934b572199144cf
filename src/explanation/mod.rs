//! What a run means, in words that every format shares.

pub mod phrase;
mod run;
mod shape;

pub use run::{Effect, Explanation, Names, SPINS, ThreadEnd, TraceStep};
pub use shape::Shape;
