//! Results as people read them. Nothing here decides anything.

pub mod confirmation;
pub mod diagnosis;
pub mod findings;
pub mod html;
pub mod journey;
pub mod json;
pub mod junit;
pub mod linkage;
pub mod loaders;
pub mod policies;
pub mod sarif;
pub mod style;
pub mod summary;
pub mod text;
