//! What both halves need, and what knows of neither.

pub mod baseline;
pub mod diagnostic;
pub mod error;
pub mod files;
pub mod graph;
pub mod id;
pub mod progress;
pub mod sets;
pub mod terminal;
pub mod words;
