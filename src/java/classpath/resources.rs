//! The files of a class path that are not classes: which exist, and the services that they list.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{ClassPath, ClassRef, Container, Location, SourceKind, archive};
use crate::java::classfile::{internal_name, text};
use crate::support::error::{Error, ErrorKind, Result};

#[derive(Default)]
pub struct Resources {
    names: FxHashSet<Box<[u8]>>,
    services: FxHashMap<Box<[u8]>, Vec<Location>>,
    /// The first copy of each `.properties` file.
    properties: FxHashMap<Box<[u8]>, Location>,
}

impl Resources {
    pub fn add_name(&mut self, file: &[u8]) {
        self.names.insert(file.into());
    }

    pub fn add(&mut self, file: &[u8], location: Location) {
        self.add_name(file);
        if let Some(service) = file.strip_prefix(b"META-INF/services/") {
            self.services
                .entry(internal_name(&String::from_utf8_lossy(service)).into())
                .or_default()
                .push(location);
        } else if file.ends_with(b".properties") {
            self.properties.entry(file.into()).or_insert(location);
        }
    }
}

impl ClassPath {
    pub(crate) fn has_resource(&self, name: &[u8]) -> bool {
        self.resources.names.contains(name)
            || name
                .strip_suffix(b".class")
                .is_some_and(|class| self.find(class).is_some())
    }

    /// The keys and values of a `.properties` resource. None if there is none, or if it has an escape.
    pub(crate) fn properties(&self, name: &[u8]) -> Option<Vec<[Vec<u8>; 2]>> {
        let file = self.read(*self.resources.properties.get(name)?, name)?;
        let mut pairs = Vec::new();
        for line in file.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii) {
            if matches!(line.first(), None | Some(b'#' | b'!')) {
                continue;
            }
            if line.contains(&b'\\') {
                return None;
            }
            let is_separator = |byte: &u8| matches!(byte, b'=' | b':');
            let end = line
                .iter()
                .position(|byte| is_separator(byte) || byte.is_ascii_whitespace());
            let (key, rest) = line.split_at(end.unwrap_or(line.len()));
            let rest = rest.trim_ascii();
            let value = if rest.first().is_some_and(is_separator) {
                rest[1..].trim_ascii()
            } else {
                rest
            };
            pairs.push([key.to_vec(), value.to_vec()]);
        }
        Some(pairs)
    }

    pub(crate) fn lists_service(&self, service: &[u8]) -> bool {
        self.resources.services.contains_key(service)
    }

    pub(crate) fn lists_jdk_services(&self) -> bool {
        self.resources.services.keys().any(|service| {
            self.find(service)
                .is_some_and(|service| self.is_in_jdk(service))
        })
    }

    /// The providers that `META-INF/services` files list.
    pub(crate) fn listed_providers(&self, service: &[u8]) -> Vec<ClassRef> {
        let files: Vec<_> = self
            .resources
            .services
            .get(service)
            .into_iter()
            .flatten()
            .filter_map(|&location| self.read(location, service))
            .collect();
        let lines = files
            .iter()
            .flat_map(|file| file.split(|&byte| byte == b'\n'));
        let names = lines.map(|line| {
            line.split(|&byte| byte == b'#')
                .next()
                .unwrap_or(line)
                .trim_ascii()
        });
        names
            .filter_map(|name| self.find(&internal_name(&String::from_utf8_lossy(name))))
            .collect()
    }

    /// Those that modules provide, and then the listed ones.
    pub(crate) fn providers(&self, service: &[u8]) -> Vec<ClassRef> {
        let is_of_jdk = self
            .find(service)
            .is_some_and(|service| self.is_in_jdk(service));
        let searched = if is_of_jdk { self.sources.len() } else { 0 };
        let modules = (0..searched).filter_map(|source| self.module_at(source));
        let provided = modules
            .flat_map(|module| &module.provides)
            .filter(|(provided, _)| provided == service);
        provided
            .filter_map(|(_, provider)| self.find(provider))
            .chain(self.listed_providers(service))
            .collect()
    }

    /// A class path that gives a JVM the same classes. What a JVM could not read in place is written to `folder`.
    pub(crate) fn for_jvm(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let mut entries = Vec::new();
        for (index, source) in (0..)
            .zip(&self.sources)
            .filter(|(_, source)| source.kind == SourceKind::Application)
        {
            let copy = folder.join(index.to_string());
            let write = |name: &str, bytes: &[u8]| {
                let is_inside = Path::new(name)
                    .components()
                    .all(|part| matches!(part, std::path::Component::Normal(_)));
                if is_inside {
                    crate::support::files::write_whole(&copy.join(name), bytes)
                } else {
                    Ok(())
                }
            };
            match (&source.container, &source.file) {
                (Container::Archive(bytes), file) => {
                    for (name, location) in archive::directory(bytes, index)
                        .map_err(|why| Error::new(ErrorKind::ClassPath, why))?
                    {
                        let inner = archive::CLASS_FOLDERS
                            .iter()
                            .find_map(|root| name.strip_prefix(*root))
                            .filter(|name| !name.ends_with(b"/") && !name.is_empty());
                        if let Some((name, bytes)) =
                            inner.and_then(|name| Some((name, self.read(location, name)?)))
                        {
                            write(&text(name), &bytes)?;
                        }
                    }
                    if file.is_none() {
                        crate::support::files::write_whole(&copy.with_extension("jar"), bytes)?;
                    }
                }
                _ => {
                    for class in self
                        .all()
                        .filter(|&class| std::ptr::eq(self.source(class), source))
                    {
                        write(
                            &(text(self.name(class)) + ".class"),
                            self.bytes(class).as_deref().unwrap_or_default(),
                        )?;
                    }
                }
            }
            let original = source
                .file
                .clone()
                .filter(|file| file.is_dir() || matches!(source.container, Container::Archive(_)));
            entries.extend(
                [copy.clone(), copy.with_extension("jar")]
                    .into_iter()
                    .filter(|copy| copy.exists())
                    .chain(original),
            );
        }
        Ok(entries)
    }
}
