//! The scenario file format.

pub mod keys;
mod read;
pub mod write;

pub use read::{fingerprint, read, read_policies};
