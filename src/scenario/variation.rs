//! Changes to a scenario as it is written, for comparisons.

use super::document::{Document, ThreadDecl};
use crate::model::program::Locking;

#[derive(Clone, Debug, Default)]
pub struct Variation {
    /// The policy of every custom loader.
    pub locking: Option<Locking>,
    /// The `count` of every thread that has one, or else the number of threads.
    pub count: Option<u32>,
}

impl Variation {
    pub(super) fn apply(&self, document: &mut Document) {
        if let Some(locking) = self.locking {
            document.loaders.iter_mut().for_each(|loader| {
                (loader.lock, loader.parallel_capable) = (Some(locking), locking.registers())
            });
        }
        match self.count {
            Some(count) if document.threads.iter().any(|thread| thread.count.is_some()) => {
                document
                    .threads
                    .iter_mut()
                    .for_each(|thread| thread.count = thread.count.and(Some(count)));
            }
            Some(count) => {
                let written = document.threads.len() as u32;
                let copies = |place: u32| {
                    Some((count - place).div_ceil(written)).filter(|&copies| copies > 1)
                };
                let kept = (0..count).zip(std::mem::take(&mut document.threads));
                document.threads = kept
                    .map(|(place, thread)| ThreadDecl {
                        count: copies(place),
                        ..thread
                    })
                    .collect();
            }
            None => {}
        }
        // A schedule of one variation is not a schedule of another.
        if self.locking.is_some() || self.count.is_some() {
            document.fingerprint ^= xxhash_rust::xxh3::xxh3_64(
                format!(
                    "{} {}",
                    self.locking.map_or("", Locking::name),
                    self.count.unwrap_or(0)
                )
                .as_bytes(),
            );
        }
    }
}
