//! Results as people read them. Nothing here decides anything.

pub mod fix;
pub mod phrase;
pub mod story;
pub mod style;
pub mod text;
