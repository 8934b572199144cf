//! Why the JVM would refuse something.

use std::sync::Arc;

use crate::java::Throwable;
use crate::java::classfile::binary_name;
use crate::java::classpath::ClassRef;

/// One fault can refuse many classes, which then share it.
pub type Fault = Arc<Reason>;

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Reason {
    pub error: Throwable,
    pub message: String,
    /// What faults of several classes have in common, if that is not the whole message.
    pub cause: Option<String>,
    /// What identifies it in a baseline, if the message has a part that moves.
    pub subject: Option<String>,
    /// The class on the other side: the one that lacks the member, or cannot be extended.
    pub other: Option<ClassRef>,
    /// The class that is on no class path, if that is the cause.
    pub missing: Option<Box<[u8]>>,
}

impl Reason {
    pub fn new(error: Throwable, other: Option<ClassRef>, message: String) -> Self {
        Self {
            error,
            message,
            cause: None,
            subject: None,
            other,
            missing: None,
        }
    }
}

pub fn fault(error: Throwable, other: ClassRef, message: String) -> Fault {
    Arc::new(Reason::new(error, Some(other), message))
}

pub fn missing(name: &[u8]) -> Fault {
    let message = format!("{} is not on the class path", binary_name(name));
    let mut reason = Reason::new(Throwable::NoClassDefFoundError, None, message);
    reason.missing = Some(name.into());
    Arc::new(reason)
}
