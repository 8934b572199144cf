//! Locking policies: what a loader's `loadClass` synchronizes on.

use crate::java::hash_code;

/// What `loadClass` locks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Locking {
    /// One lock that all such loaders share.
    Global,
    /// The loader itself, as `synchronized loadClass` does.
    Loader,
    /// One of a few locks per loader, chosen by the name's hash.
    Striped,
    /// A lock per class name, as `getClassLoadingLock` gives a parallel-capable loader.
    Name,
    /// Nothing.
    None,
}

/// The lock that a policy picks for one request.
pub enum Guard {
    Global,
    Loader,
    Stripe(u32),
    Name,
}

const STRIPES: u32 = 8;

impl Locking {
    /// Every policy, under its name in scenario files and in `compare`.
    pub const ALL: &[(&str, Self)] = &[
        ("global", Self::Global),
        ("loader", Self::Loader),
        ("striped", Self::Striped),
        ("name", Self::Name),
        ("none", Self::None),
    ];

    /// Its name in [`Self::ALL`].
    pub fn name(self) -> &'static str {
        Self::ALL
            .iter()
            .find(|(_, policy)| *policy == self)
            .expect("every policy is listed")
            .0
    }

    pub(crate) fn guard(self, class_name: &str) -> Option<Guard> {
        match self {
            Self::Global => Some(Guard::Global),
            Self::Loader => Some(Guard::Loader),
            Self::Striped => Some(Guard::Stripe(hash_code(class_name) % STRIPES)),
            Self::Name => Some(Guard::Name),
            Self::None => None,
        }
    }

    /// Whether a loader written for this policy registers as parallel-capable. If it did not, the
    /// VM would lock the loader as well, and the policy would gain nothing.
    pub(crate) fn registers(self) -> bool {
        self != Self::Loader
    }
}
