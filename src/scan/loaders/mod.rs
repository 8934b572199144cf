//! Real class loaders: how each behaves, and its faults.
//!
//! A *rig* is a few loaders that are connected as their methods or a program connect them. Its scenario has their
//! routes as `load_class` steps, and two threads that use them. The checker decides each such scenario.

mod faults;
mod finding;
mod pairs;
mod profile;
mod program;
mod rig;

pub use profile::{Delegation, Fact, LoaderLock, LoaderProfile, loaders};
