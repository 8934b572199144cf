//! Finding users' files, and writing those that they keep.

use std::io::Write;
use std::path::Path;

use crate::support::error::{Error, ErrorKind, Result};

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| {
        extensions
            .iter()
            .any(|extension| found.eq_ignore_ascii_case(extension))
    })
}

/// What is below a folder, by name and through links. It leaves out hidden files, such as the `._name` that macOS puts beside each.
pub fn walk(
    folder: &Path,
) -> impl Iterator<Item = Result<walkdir::DirEntry, walkdir::Error>> + use<> {
    let entries = walkdir::WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter();
    entries.filter_entry(|entry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
    })
}

/// Replaces a regular file all at once, so that an interrupted write leaves the old one or the new one.
/// A pipe, a device or a dangling link is written through, as replacing it would destroy it.
pub fn write_whole(path: &Path, contents: &[u8]) -> Result<()> {
    let is_special = path.symlink_metadata().is_ok() && !path.is_file();
    let written = if is_special {
        std::fs::write(path, contents)
    } else {
        replace(path, contents)
    };
    written.map_err(|error| Error::in_file(ErrorKind::Io, path, error))
}

fn replace(path: &Path, contents: &[u8]) -> std::io::Result<()> {
    // Through a link, it is the file linked to that changes.
    let path = if path.exists() {
        path.canonicalize()?
    } else {
        std::path::absolute(path)?
    };
    let folder = path.parent().unwrap_or(&path);
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new()
        .prefix(".clinch")
        .make_in(folder, |path| std::fs::File::create_new(path))?;
    file.write_all(contents)?;
    if let Ok(old) = path.metadata() {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.persist(&path)?;
    Ok(())
}
