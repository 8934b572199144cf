//! Writing the files that users keep.

use std::io::Write;
use std::path::Path;

use crate::error::{Error, Result};

/// Replaces a file all at once, so that an interrupted write leaves the old one or the new one.
pub fn write_whole(path: &Path, contents: &[u8]) -> Result<()> {
    let write = || -> std::io::Result<()> {
        // Through a link, it is the file linked to that changes.
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        let mut file =
            tempfile::Builder::new().prefix(".clinch").make_in(folder, |path| std::fs::File::create_new(path))?;
        file.write_all(contents)?;
        if let Ok(old) = path.metadata() {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.persist(&path)?;
        Ok(())
    };
    write().map_err(|error| Error::in_file(path, error))
}
