//! A place in real code, as a stack trace names it.

use std::fmt;

use serde::Serialize;

use super::interpreter::ProgramPoint;
use crate::java::classfile::text;
use crate::java::classpath::ClassPath;

#[derive(Clone, Serialize)]
pub struct StackTraceElement {
    pub class: String,
    pub method: String,
    pub file: Option<String>,
    pub line: Option<u16>,
}

/// The method of a frame that stands for a class whose supertypes are being initialized.
const SUPERTYPES: &str = "<supertypes>";

impl StackTraceElement {
    pub fn at(path: &ClassPath, ProgramPoint { method, pc }: ProgramPoint) -> Self {
        let line = method
            .file
            .code(method.member)
            .and_then(|code| code.line(pc));
        Self {
            class: path.binary_name(method.class),
            method: text(method.name()),
            file: method.file.source_file().map(text),
            line,
        }
    }

    pub fn supertypes_of(class: &str) -> Self {
        Self {
            class: class.to_owned(),
            method: SUPERTYPES.to_owned(),
            file: None,
            line: None,
        }
    }
}

impl fmt::Display for StackTraceElement {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.method == SUPERTYPES {
            return write!(f, "(initializing the supertypes of {})", self.class);
        }
        write!(
            f,
            "{}.{}({}",
            self.class,
            self.method,
            self.file.as_deref().unwrap_or("Unknown Source")
        )?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))?;
        f.write_str(")")
    }
}
