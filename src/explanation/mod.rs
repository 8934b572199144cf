//! What a run means, in words that every format shares.

pub mod phrase;
mod run;
mod shape;

pub use run::{Effect, Explanation, ThreadEnd, TraceStep, place};
pub use shape::Shape;
