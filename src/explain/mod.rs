//! What a run means, in words that every format shares.

pub mod fix;
pub mod phrase;
pub mod story;
pub mod words;
