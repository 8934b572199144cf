//! How the JDKs differ, each as it runs with its default flags.

use crate::java::Throwable;

/// The rules of one JDK. JDK 8, 11, 17, 21 and 25 were measured.
#[derive(Clone, Copy, Debug)]
pub struct Profile {
    pub version: u32,
    /// The built-in loaders send a module's package straight to its loader, and `ext` is `platform`.
    pub has_modules: bool,
    /// Linking fails if a direct supertype has failed to initialize.
    pub links_only_sound_supertypes: bool,
    /// What extending a final class throws.
    pub final_superclass: Throwable,
    /// A constant-pool entry that has failed is resolved after all by an attempt that was under way.
    pub later_success_wins: bool,
    /// A protection domain's first use of a name takes a serial loader's monitor, even if the name is recorded.
    pub checks_domains: bool,
    /// A thread waits for another that gave up a serial loader's monitor while it was loading the same name.
    pub awaits_loading_thread: bool,
}

impl Profile {
    pub fn of(version: u32) -> Self {
        Self {
            version,
            has_modules: version > 8,
            links_only_sound_supertypes: version == 8,
            final_superclass: if version <= 11 {
                Throwable::VerifyError
            } else {
                Throwable::IncompatibleClassChangeError
            },
            later_success_wins: version <= 11,
            checks_domains: version <= 17,
            awaits_loading_thread: version <= 19,
        }
    }

    /// Whether a JVM of one can stand for the other.
    pub fn has_rules_of(self, other: Self) -> bool {
        let rules = |it: Self| {
            (
                it.has_modules,
                it.later_success_wins,
                it.checks_domains,
                it.awaits_loading_thread,
            )
        };
        rules(self) == rules(other)
    }
}

impl Default for Profile {
    fn default() -> Self {
        Self::of(25)
    }
}
