//! Real classes: reading, verifying, linking and interpreting them. Nothing here knows of the model.

pub mod classfile;
pub mod classpath;
pub mod dump;
pub mod hierarchy;
pub mod interpreter;
pub mod link;
pub mod loaders;
mod stack_trace;
mod throwable;
mod verify;

pub use stack_trace::StackTraceElement;
pub use throwable::Throwable;

/// The three loaders that every JVM has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuiltinLoader {
    Bootstrap,
    /// Called `ext` on JDK 8.
    Platform,
    App,
}

/// What `String.hashCode` gives.
pub fn hash_code(text: &str) -> u32 {
    let mut hash: u32 = 0;
    for unit in text.encode_utf16() {
        hash = hash.wrapping_mul(31).wrapping_add(unit.into());
    }
    hash
}

/// A name as people say it. That of a monitor is a class's and a field's, and keeps both.
pub fn without_package(name: &str) -> &str {
    if name.starts_with(char::is_lowercase) {
        for (dot, _) in name.match_indices('.') {
            if name[dot + 1..].starts_with(char::is_uppercase) {
                return &name[dot + 1..];
            }
        }
    }
    name
}

/// Whether the binary name begins as only those of the JDK's classes should.
pub fn is_jdk_name(name: &str) -> bool {
    ["java.", "javax.", "jdk.", "sun."]
        .iter()
        .any(|prefix| name.starts_with(prefix))
}
