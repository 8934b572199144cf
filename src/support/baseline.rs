//! Baselines: the findings that a team knows of and has accepted.
//!
//! A baseline is text. Its first line names its kind and format, and each other line is an id, then
//! a description for people. Lines that start with `#` are comments.

use std::path::Path;

use rustc_hash::FxHashSet;

use crate::support::error::{Error, Result};

const VERSION: &str = "v1";
const ID_LENGTH: usize = 12;

/// The id of what these words identify. Stored baselines hold ids, so this must never change.
pub fn id(words: &[&str]) -> String {
    format!(
        "{:016x}",
        xxhash_rust::xxh3::xxh3_64(words.join("\n").as_bytes())
    )[..ID_LENGTH]
        .to_owned()
}

/// The ids in a baseline of the command `kind`.
pub fn read(path: &Path, kind: &str) -> Result<FxHashSet<String>> {
    let text = std::fs::read_to_string(path).map_err(|error| Error::in_file(path, error))?;
    let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines().map(str::trim));
    let mut lines = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    let refuse =
        |number: usize, why: String| Error::new(format_args!("{}:{number}: {why}", path.display()));
    let (number, header) = lines.next().unwrap_or((1, ""));
    match header.split_whitespace().collect::<Vec<_>>()[..] {
        ["clinch", found, "baseline", VERSION] if found == kind => {}
        ["clinch", found, "baseline", VERSION] => {
            return Err(refuse(
                number,
                format!("this is a baseline of `{found}`, not of `{kind}`"),
            ));
        }
        ["clinch", _, "baseline", version] => {
            return Err(refuse(
                number,
                format!(
                    "this baseline has format {}, and this clinch reads {VERSION}",
                    version.escape_debug()
                ),
            ));
        }
        _ => {
            return Err(refuse(
                number,
                format!("not a baseline: one begins with `clinch {kind} baseline {VERSION}`"),
            ));
        }
    }
    let id = |(number, line): (usize, &str)| {
        let id = line
            .split_whitespace()
            .next()
            .filter(|id| id.len() == ID_LENGTH && id.bytes().all(|byte| byte.is_ascii_hexdigit()));
        id.map(str::to_ascii_lowercase).ok_or_else(|| {
            refuse(
                number,
                format!(
                    "a line must begin with an id of {ID_LENGTH} hexadecimal digits, or with `#`"
                ),
            )
        })
    };
    lines.map(id).collect()
}

/// Replaces a baseline, and no other kind of file. Entries are ids and descriptions.
pub fn write(path: &Path, kind: &str, mut entries: Vec<(String, String)>) -> Result<()> {
    if path.metadata().is_ok_and(|file| file.len() > 0) {
        read(path, kind)
            .map_err(|error| Error::new(format_args!("{error}; it was left as it is")))?;
    }
    entries.sort_unstable_by(|a, b| (&a.1, &a.0).cmp(&(&b.1, &b.0)));
    entries.dedup();
    let lines = entries
        .iter()
        .map(|(id, description)| format!("{id}  {}\n", description.replace(char::is_control, " ")));
    crate::support::files::write_whole(
        path,
        (format!("clinch {kind} baseline {VERSION}\n") + &lines.collect::<String>()).as_bytes(),
    )
}
