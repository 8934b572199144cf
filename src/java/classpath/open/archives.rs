//! Archives, and those inside them that belong on the class path.

use std::path::Path;

use super::Opener;
use crate::java::classfile::{Bytes, internal_name};
use crate::java::classpath::{Container, Location, SourceKind};
use crate::java::classpath::{archive, manifest::Manifest};
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::files::has_extension;

const MAX_NESTING_DEPTH: usize = 4;
/// The most that all nested archives together may inflate to.
const MAX_INFLATED: u64 = 2 << 30;

impl Opener {
    pub(super) fn open_archive(
        &mut self,
        name: String,
        bytes: Bytes,
        is_target: bool,
        kind: SourceKind,
        depth: usize,
    ) -> Result<Manifest> {
        let refuse = |why: String| Error::new(ErrorKind::ClassPath, format_args!("{name}: {why}"));
        if depth > MAX_NESTING_DEPTH {
            return Err(refuse(format!(
                "archives are nested more than {MAX_NESTING_DEPTH} deep"
            )));
        }
        let files = archive::directory(&bytes, self.path.sources.len() as u32).map_err(refuse)?;
        self.add_source(
            name.clone(),
            is_target,
            kind,
            Container::Archive(bytes.clone()),
        );
        let manifest = files
            .iter()
            .find(|(file, _)| file.eq_ignore_ascii_case(b"META-INF/MANIFEST.MF"));
        let manifest = manifest
            .map(|&(_, location)| archive::read(&bytes, location, archive::MAX_ENTRY_SIZE))
            .transpose()
            .map_err(refuse)?;
        let manifest = manifest
            .map(|bytes| Manifest::new(&bytes))
            .unwrap_or_default();
        let exported = manifest
            .words("Add-Exports")
            .chain(manifest.words("Add-Opens"))
            .filter_map(|word| word.split_once('/'));
        for (_, package) in exported {
            if is_target {
                self.path.added_exports.insert(internal_name(package));
            }
        }

        let is_multi_release = manifest
            .words("Multi-Release")
            .any(|word| word.eq_ignore_ascii_case("true"));
        let roots: &[&[u8]] = if kind == SourceKind::Module(None) {
            &[b"classes/"]
        } else {
            &archive::CLASS_FOLDERS
        };
        self.add_files(&files, roots, is_multi_release);

        let (mut libraries, resources) = nested_archives(&files, &manifest);
        // Spring Boot lists its libraries in the order of the class path, a line of `- "NAME"` each.
        let index = files
            .iter()
            .find(|it| matches!(&*it.0, b"BOOT-INF/classpath.idx" | b"WEB-INF/classpath.idx"));
        if let Some(index) =
            index.and_then(|it| archive::read(&bytes, it.1, archive::MAX_ENTRY_SIZE).ok())
        {
            let index = String::from_utf8_lossy(&index);
            let order: Vec<_> = index
                .lines()
                .filter_map(|line| line.split('"').nth(1))
                .collect();
            libraries.sort_by_key(|(file, _)| {
                order
                    .iter()
                    .position(|it| file == it || file.ends_with(&format!("/{it}")))
                    .unwrap_or(order.len())
            });
        }
        if is_target {
            for (file, _) in &resources {
                self.path.unopened.push(format!("{name}!/{file}"));
            }
        }
        self.inflated += libraries
            .iter()
            .filter(|(_, at)| at.is_compressed)
            .map(|(_, at)| u64::from(at.size))
            .sum::<u64>();
        if self.inflated > MAX_INFLATED {
            return Err(refuse(format!(
                "nested archives inflate to more than the limit of {} GiB",
                MAX_INFLATED >> 30
            )));
        }
        for (file, location) in libraries {
            let nested = archive::read(&bytes, location, u32::MAX)
                .map_err(|why| refuse(format!("{file}: {why}")))?;
            self.open_archive(
                format!("{name}!/{file}"),
                nested,
                is_target,
                kind,
                depth + 1,
            )?;
        }
        Ok(manifest)
    }
}

type Nested = Vec<(String, Location)>;

/// Those that belong on the class path, and those that are only resources, as in an ordinary JAR.
fn nested_archives(files: &[archive::File], manifest: &Manifest) -> (Nested, Nested) {
    let is_bundle = !files.iter().any(|(file, _)| file.ends_with(b".class"));
    let is_embedded = |file: &str| {
        manifest
            .words("Bundle-ClassPath")
            .flat_map(|word| word.split([',', ';']))
            .any(|entry| entry == file)
    };
    let is_archive = |file: &str| {
        has_extension(Path::new(file), &["jar", "war"])
            && !file.starts_with("__MACOSX/")
            && !file.contains("/._")
    };
    let named = files
        .iter()
        .map(|(file, location)| (String::from_utf8_lossy(file), *location));
    named
        .filter(|(file, _)| is_archive(file))
        .map(|(file, location)| (file.into_owned(), location))
        .partition(|(file, _)| {
            is_bundle
                || file.starts_with("BOOT-INF/lib")
                || file.starts_with("WEB-INF/lib")
                || is_embedded(file)
        })
}
