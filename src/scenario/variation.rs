//! Changes to a scenario as it is written, for comparisons.

use std::borrow::Cow;

use super::Policy;
use super::document::{Document, ThreadDecl};
use super::step::{Kind, Monitor};
use crate::model::program::Locking;

#[derive(Clone, Debug, Default)]
pub struct Variation {
    /// The policy of every custom loader.
    pub locking: Option<Locking>,
    /// The same, as a user wrote it.
    pub policy: Option<Policy>,
    /// The `count` of every thread that has one, or else the number of threads.
    pub count: Option<u32>,
    /// Real classes have only the steps that a schedule of format v1 counts.
    pub real_classes_as_in_v1: bool,
}

impl Variation {
    pub(super) fn apply<'a>(&self, written: &'a Document) -> Cow<'a, Document> {
        if self.locking.is_none() && self.policy.is_none() && self.count.is_none() {
            return Cow::Borrowed(written);
        }
        let mut document = written.clone();
        for loader in &mut document.loaders {
            // A loader that waits on a lock of its own cannot do without it.
            let mut steps = loader.load_class.iter().flatten();
            let waits = steps.any(|step| {
                matches!(
                    step.kind,
                    Kind::Wait(Monitor::Own(_), ..) | Kind::Notify(Monitor::Own(_))
                )
            });
            if let Some(policy) = &self.policy {
                policy.apply(loader);
            } else if let Some(locking) = self.locking
                && !waits
            {
                loader.lock = Some(locking);
                loader.parallel_capable = locking.registers();
            }
        }
        match self.count {
            Some(count) if document.threads.iter().any(|thread| thread.count.is_some()) => {
                for thread in document.threads.iter_mut() {
                    thread.count = thread.count.and(Some(count));
                }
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
        let name = format!(
            "{} {}",
            self.policy
                .as_ref()
                .map_or(self.locking.map_or("", Locking::name), Policy::name),
            self.count.unwrap_or(0)
        );
        document.fingerprint ^= xxhash_rust::xxh3::xxh3_64(name.as_bytes());
        Cow::Owned(document)
    }
}
