//! A place in real code, as a stack trace names it.

use std::fmt;

use serde::Serialize;

use super::interpreter::ProgramPoint;
use crate::java::classfile::text;
use crate::java::classpath::ClassPath;

/// One line of a thread's stack. `Display` writes it as Java does.
#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct StackTraceElement {
    /// The binary name of its class.
    pub class: String,
    /// The method's name, or `<supertypes>` where the class waits for those to be initialized.
    pub method: String,
    /// The source file, if the class file names it.
    pub file: Option<String>,
    /// The line, if the class file has it.
    pub line: Option<u16>,
}

/// The method of a frame that stands for a class whose supertypes are being initialized.
const SUPERTYPES: &str = "<supertypes>";

impl StackTraceElement {
    pub(crate) fn at(path: &ClassPath, ProgramPoint { method, pc }: ProgramPoint) -> Self {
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

    /// Its file and line, or else its method.
    pub(crate) fn place(&self) -> String {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => format!("{file}:{line}"),
            _ => format!(
                "{}.{}",
                self.class.rsplit('.').next().unwrap_or_default(),
                self.method
            ),
        }
    }

    pub(crate) fn supertypes_of(class: &str) -> Self {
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
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        f.write_str(")")
    }
}
