//! HotSpot's protocol for loading, linking and initializing classes. It knows no I/O, clock or tokio.

pub mod program;
pub mod rules;
pub mod schedule;
