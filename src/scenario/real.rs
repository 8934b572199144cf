//! The classes that a scenario does not declare.

use super::document::{ClassDecl, Document};
use super::source::Mistakes;
use super::step::Step;
use crate::program::{LoaderId, Name};

/// What the bootstrap loader has even when no JDK is read: a name, and whether it is final or an interface.
const CORE: &[(&str, bool, bool)] = &[
    ("java.lang.Object", false, false),
    ("java.lang.String", true, false),
    ("java.lang.Class", true, false),
    ("java.lang.System", true, false),
    ("java.lang.Integer", true, false),
    ("java.lang.Thread", false, false),
    ("java.lang.ClassLoader", false, false),
    ("java.lang.Throwable", false, false),
    ("java.lang.Runnable", false, true),
];

pub struct RealClasses;

impl RealClasses {
    pub fn open(_: &Document, _: &std::path::Path, _: Option<&std::path::Path>, _: &mut Mistakes) -> Self {
        Self
    }
    pub fn header(&self, loader: LoaderId, _: &Name, name: &str) -> Option<ClassDecl> {
        let &(_, is_final, is_interface) = CORE.iter().find(|core| loader == LoaderId::BOOTSTRAP && core.0 == name)?;
        Some(ClassDecl { name: name.into(), is_final, is_interface, ..ClassDecl::default() })
    }
    pub fn module_loader(&self, package: &str) -> Option<LoaderId> {
        (package == "java.lang").then_some(LoaderId::BOOTSTRAP)
    }
    pub fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::empty()
    }
    pub fn complete(&self, _: &Name, _: &mut ClassDecl) {}
    pub fn method(&self, _: &Name, _: &str, _: &str) -> Vec<Step> {
        Vec::new()
    }
}
