//! The copies of a class that are never loaded, as another comes first.

use indexmap::IndexMap;
use serde::Serialize;

use super::{ClassPath, Location, Source, SourceKind};
use crate::java::classfile::binary_name;

pub struct Hidden {
    pub name: Box<[u8]>,
    pub(super) location: Location,
    /// The source that has the same class, or else the module that has its package.
    pub(super) by: u32,
}

impl ClassPath {
    pub(crate) fn has_hidden_targets(&self) -> bool {
        self.hidden
            .iter()
            .any(|hidden| self.sources[hidden.location.source as usize].is_target)
    }

    /// The classes of targets that a different copy hides.
    pub(crate) fn hidden_targets(&self) -> impl Iterator<Item = &[u8]> {
        let of_targets = self
            .hidden
            .iter()
            .filter(|hidden| self.sources[hidden.location.source as usize].is_target);
        of_targets
            .filter(|hidden| self.difference(hidden).is_some())
            .map(|hidden| &*hidden.name)
    }

    /// The sources of a hidden copy and of what hides it, if the copy is not the same byte for byte.
    pub(crate) fn difference(&self, hidden: &Hidden) -> Option<(&Source, &Source)> {
        let first = self.find(&hidden.name).and_then(|class| self.bytes(class));
        let differs = first.as_deref() != self.read(hidden.location, &hidden.name).as_deref();
        differs.then(|| {
            (
                &self.sources[hidden.location.source as usize],
                &self.sources[hidden.by as usize],
            )
        })
    }
}

/// Classes of one source that are never loaded, because a different copy comes first.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Shadowing {
    /// The JAR or folder that has them.
    pub source: String,
    /// The one that comes first.
    pub by: String,
    /// Their binary names.
    pub classes: Vec<String>,
}

impl Shadowing {
    pub(crate) fn find(path: &ClassPath) -> Vec<Self> {
        let mut pairs: IndexMap<(&str, &str), Vec<String>> = IndexMap::new();
        for hidden in &path.hidden {
            if let Some((source, by)) = path.difference(hidden).filter(|(source, by)| {
                source.is_target || (by.is_target && source.kind == SourceKind::Application)
            }) {
                pairs
                    .entry((&source.name, &by.name))
                    .or_default()
                    .push(binary_name(&hidden.name));
            }
        }
        pairs
            .into_iter()
            .map(|((source, by), classes)| Self {
                source: source.to_owned(),
                by: by.to_owned(),
                classes,
            })
            .collect()
    }
}
