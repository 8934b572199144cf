//! The primitives of the live runtime. The loom tests put their own module in this one's place.

pub use std::sync::Mutex;
pub use std::sync::atomic::{AtomicUsize, Ordering};
