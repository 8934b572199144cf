//! Which of the targets' classes are reported on.

use super::{ClassPath, ClassRef};
use crate::java::classfile::internal_name;
use crate::support::error::{Error, ErrorKind, Result};

/// Packages, each with those below it, and classes. The default leaves nothing out.
#[derive(Clone, Debug, Default)]
pub struct ClassFilter {
    /// If there are any, only these are reported on. One that matches no class is an error.
    /// A single class can also be of a dependency or of the JDK.
    pub include: Vec<String>,
    /// These are not reported on.
    pub exclude: Vec<String>,
}

impl ClassFilter {
    /// Whether it leaves nothing out.
    pub fn is_empty(&self) -> bool {
        self.include.is_empty() && self.exclude.is_empty()
    }

    pub(crate) fn select(&self, path: &ClassPath) -> Result<Vec<ClassRef>> {
        let mut classes = path.targets();
        if path.is_empty_project {
            return Ok(classes);
        } else if classes.is_empty() && !path.has_hidden_targets() {
            return Err(Error::in_file(
                ErrorKind::ClassPath,
                &path.first_target,
                "there is no class here to check",
            ));
        }
        if self.is_empty() {
            return Ok(classes);
        }
        // A class of a dependency or of the JDK is reported on if it is named.
        let named = self
            .include
            .iter()
            .filter_map(|it| path.find(&internal_name(it.trim())));
        classes.extend(named.filter(|&it| !path.source(it).is_target));
        for pattern in &self.include {
            if !classes
                .iter()
                .any(|&class| is_within(&path.binary_name(class), pattern))
            {
                return Err(Error::new(
                    ErrorKind::Usage,
                    format_args!("--include {pattern} matches no class"),
                ));
            }
        }
        classes.retain(|&class| self.accepts(&path.binary_name(class)));
        if classes.is_empty() {
            return Err(Error::new(
                ErrorKind::Usage,
                "--include and --exclude leave no class to check",
            ));
        }
        Ok(classes)
    }

    fn accepts(&self, class: &str) -> bool {
        let matches =
            |patterns: &[String]| patterns.iter().any(|pattern| is_within(class, pattern));
        (self.include.is_empty() || matches(&self.include)) && !matches(&self.exclude)
    }
}

fn is_within(class: &str, pattern: &str) -> bool {
    let pattern = pattern.trim().trim_end_matches(['*', '.']);
    match class.strip_prefix(pattern) {
        Some(rest) => pattern.is_empty() || rest.is_empty() || rest.starts_with(['.', '$']),
        None => false,
    }
}
