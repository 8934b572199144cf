//! The scenario file format.

pub mod keys;
mod read;

pub use read::read;
