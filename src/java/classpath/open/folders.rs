//! Folders, and class files that are in no archive.

use std::path::{Path, PathBuf};

use super::Opener;
use crate::java::classfile::{self, Bytes, ClassFile};
use crate::java::classpath::{Container, Location, SourceKind, archive};
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::files::{has_extension, walk};

const ARCHIVES: [&str; 5] = ["jar", "war", "ear", "aar", "jmod"];

impl Opener {
    pub(super) fn open_class(&mut self, path: &Path, is_target: bool) -> Result<()> {
        let bytes = read_loose(path)?;
        let stem = || {
            path.file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .replace('.', "_")
                + ".class"
        };
        self.add_loose(
            path,
            is_target,
            vec![(own_file_name(&bytes).unwrap_or_else(stem), bytes)],
        );
        Ok(())
    }

    /// Takes a folder's classes, and returns the archives in it. One that only a manifest names has none, as in a JVM.
    pub(super) fn open_folder(&mut self, folder: &Path, is_target: bool) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        let mut archives = Vec::new();
        let root = dunce::canonicalize(folder).unwrap_or_default();
        let is_given = self.given.contains(&root);
        for entry in walk(folder) {
            let entry = match entry {
                Ok(entry) if entry.file_type().is_file() => entry,
                // A link may lead nowhere, or in a circle.
                Err(error) if is_given && !error.path().is_some_and(Path::is_symlink) => {
                    return Err(Error::in_file(ErrorKind::ClassPath, folder, error));
                }
                Err(error) => {
                    let link = error
                        .path()
                        .filter(|link| is_target && has_extension(link, &ARCHIVES));
                    self.path
                        .unopened
                        .extend(link.map(|link| link.display().to_string()));
                    continue;
                }
                Ok(_) => continue,
            };
            let parts: Vec<_> = entry
                .path()
                .strip_prefix(folder)
                .into_iter()
                .flatten()
                .map(|part| part.to_string_lossy())
                .collect();
            let name = parts.join("/");
            let versioned = if has_extension(entry.path(), &["class"]) {
                name.find("META-INF/versions/")
            } else {
                None
            };
            if let Some(start) = versioned.or(name.find("META-INF/services/")) {
                files.push((name[start..].into(), read_loose(entry.path())?));
            } else if has_extension(entry.path(), &["class"])
                && !name.contains("META-INF/")
                && !name.contains("__MACOSX/")
            {
                // A folder that was given need not be the root of the packages, as long as the path agrees with the class's name.
                let bytes = read_loose(entry.path())?;
                let whole = format!("/{}", root.join(&name).to_string_lossy().replace('\\', "/"));
                let own = own_file_name(&bytes)
                    .filter(|own| is_given && whole.ends_with(&format!("/{own}")));
                files.push((own.unwrap_or(name), bytes));
            } else if has_extension(entry.path(), &["properties"])
                && let Ok(bytes) = read_loose(entry.path())
            {
                files.push((name, bytes));
            } else if has_extension(entry.path(), &ARCHIVES) && is_given {
                archives.push(entry.into_path());
            } else {
                self.path.resources.add_name(name.as_bytes());
            }
        }
        self.add_loose(folder, is_target, files);
        Ok(archives)
    }

    fn add_loose(&mut self, path: &Path, is_target: bool, files: Vec<(String, Bytes)>) {
        let (names, contents): (Vec<_>, _) = files.into_iter().unzip();
        let source = self.add_source(
            path.display().to_string(),
            is_target,
            SourceKind::Application,
            Container::Loose(contents),
        );
        let place = |offset| Location {
            source,
            offset,
            stored: 0,
            size: 0,
            is_compressed: false,
        };
        let files: Vec<_> = (0..)
            .zip(names)
            .map(|(offset, name)| (name.into_bytes().into(), place(offset)))
            .collect();
        // A folder that is checked is a JAR to be, and has no manifest yet.
        self.add_files(&files, &[], is_target);
    }
}

fn read_loose(path: &Path) -> Result<Bytes> {
    if path
        .metadata()
        .is_ok_and(|file| file.len() > archive::MAX_ENTRY_SIZE.into())
    {
        return Err(Error::in_file(
            ErrorKind::ClassPath,
            path,
            format_args!(
                "the file is larger than the limit of {} MiB",
                archive::MAX_ENTRY_SIZE >> 20
            ),
        ));
    }
    std::fs::read(path)
        .map(Bytes::from)
        .map_err(|error| Error::in_file(ErrorKind::ClassPath, path, error))
}

/// The file that a class belongs in, by its own account.
fn own_file_name(bytes: &Bytes) -> Option<String> {
    let name = classfile::text(ClassFile::parse(bytes.clone()).ok()?.name());
    (!name.is_empty() && !name.contains('.')).then(|| name + ".class")
}
