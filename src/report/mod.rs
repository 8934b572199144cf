//! Results as people read them. Nothing here decides anything.

pub mod findings;
pub mod fix;
pub mod html;
pub mod journey;
pub mod junit;
pub mod linkage;
pub mod phrase;
pub mod policies;
pub mod sarif;
pub mod story;
pub mod style;
pub mod text;
