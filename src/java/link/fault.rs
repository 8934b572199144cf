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
    /// The class on the other side: the one that lacks the member, or cannot be extended.
    pub other: Option<ClassRef>,
    /// The class that is on no class path, if that is the cause.
    pub missing: Option<Box<[u8]>>,
}

pub fn fault(error: Throwable, other: ClassRef, message: String) -> Fault {
    Arc::new(Reason {
        error,
        message,
        other: Some(other),
        missing: None,
    })
}

pub fn missing(name: &[u8]) -> Fault {
    let message = format!("{} is not on the class path", binary_name(name));
    Arc::new(Reason {
        error: Throwable::NoClassDefFoundError,
        message,
        other: None,
        missing: Some(name.into()),
    })
}
