//! Results as people read them. Nothing here decides anything.

pub mod findings;
pub mod fix;
pub mod journey;
pub mod linkage;
pub mod phrase;
pub mod sarif;
pub mod story;
pub mod style;
pub mod text;
