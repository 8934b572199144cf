//! Baselines: the findings that a team knows of and has accepted.
//!
//! A baseline is text. Its first line names its command and format, and each other line is an id,
//! then a description for people, and perhaps ` | ` and the members of what it accepts. Lines that start with `#` are comments.

use std::collections::{BTreeMap, BTreeSet};
use std::marker::PhantomData;
use std::path::Path;

use super::error::{Error, ErrorKind, Result};

const VERSION: &str = "v1";
const ID_LENGTH: usize = 12;

/// The id of what these words identify. Stored baselines hold ids, so this must never change.
pub fn id(words: &[&str]) -> String {
    let hash = xxhash_rust::xxh3::xxh3_64(words.join("\n").as_bytes());
    format!("{hash:016x}")[..ID_LENGTH].to_owned()
}

/// A result that a [`Baseline`] can accept: a finding of `scan`, or a problem of `link`.
pub trait BaselineEntry {
    /// The command that gives such results.
    const COMMAND: &str;

    /// What stays the same from one build to the next.
    fn id(&self) -> &str;

    /// What follows the id in the file, for people.
    fn description(&self) -> String;

    /// Its parts, each one word. A line that has them all accepts it too, so that mending a part of a result does not make it new.
    fn members(&self) -> Vec<String> {
        Vec::new()
    }
}

/// The results that have been accepted.
///
/// ```
/// use clinch::{Baseline, ClassPath, ScanOptions};
///
/// let classes = ClassPath::builder().target("scenarios/linking/classes").open()?;
/// let mut findings = clinch::scan(&classes, &ScanOptions::default())?.findings;
/// # let folder = tempfile::tempdir().unwrap();
/// # let file = folder.path().join("clinch.baseline");
/// Baseline::write(&file, &findings)?;
///
/// let accepted = Baseline::read(&file)?.remove_accepted(&mut findings);
/// assert_eq!((accepted, findings.len()), (1, 0));
/// # Ok::<(), clinch::Error>(())
/// ```
pub struct Baseline<T> {
    /// Each id, with its members.
    lines: BTreeMap<String, BTreeSet<String>>,
    entries: PhantomData<T>,
}

impl<T: BaselineEntry> Baseline<T> {
    /// Reads a baseline file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let text = std::fs::read_to_string(path).map_err(|error| {
            if error.kind() != std::io::ErrorKind::NotFound {
                return Error::in_file(ErrorKind::Io, path, error);
            }
            let why = "there is no such baseline; to accept what is found today, \
                       run the same command once with --write-baseline in place of --baseline";
            Error::in_file(ErrorKind::Io, path, why)
        })?;
        let refuse =
            |line: usize, why: String| Error::new(ErrorKind::Baseline, why).at(path, Some(line));
        let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines().map(str::trim));
        let mut lines = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        let (number, header) = lines.next().unwrap_or((1, ""));
        check_header(header, T::COMMAND).map_err(|why| refuse(number, why))?;
        let mut accepted = BTreeMap::new();
        for (number, line) in lines {
            let id = line.split_whitespace().next().unwrap_or_default();
            if id.len() != ID_LENGTH || !id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
                let why = format!(
                    "a line must begin with an id of {ID_LENGTH} hexadecimal digits, or with `#`"
                );
                return Err(refuse(number, why));
            }
            let members = line.rsplit_once(" | ").map_or("", |it| it.1);
            accepted.insert(
                id.to_ascii_lowercase(),
                members.split_whitespace().map(str::to_owned).collect(),
            );
        }
        Ok(Self {
            lines: accepted,
            entries: PhantomData,
        })
    }

    /// Writes a baseline that accepts these results. It replaces a baseline, and no other kind of file.
    pub fn write(path: impl AsRef<Path>, results: &[T]) -> Result<()> {
        let path = path.as_ref();
        if path.metadata().is_ok_and(|file| file.len() > 0) {
            Self::read(path).map_err(|error| error.and("it was left as it is"))?;
        }
        let lines: BTreeSet<_> = results
            .iter()
            .map(|it| (it.description(), it.id(), it.members()))
            .collect();
        let mut text = format!("clinch {} baseline {VERSION}\n", T::COMMAND);
        for (description, id, members) in lines {
            let members = if members.is_empty() {
                String::new()
            } else {
                format!(" | {}", members.join(" "))
            };
            text += &format!("{id}  {description}{members}").replace(char::is_control, " ");
            text.push('\n');
        }
        super::files::write_whole(path, text.as_bytes())
    }

    /// The ids of its lines that accept none of these results.
    pub fn unmatched(&self, results: &[T]) -> Vec<&str> {
        let matched: BTreeSet<_> = results.iter().filter_map(|it| self.line_for(it)).collect();
        self.lines
            .keys()
            .map(String::as_str)
            .filter(|id| !matched.contains(id))
            .collect()
    }

    /// The id of the line that accepts the result.
    fn line_for(&self, result: &T) -> Option<&str> {
        let members = result.members();
        let covering = || {
            self.lines
                .iter()
                .take_while(|_| !members.is_empty())
                .find(|line| members.iter().all(|it| line.1.contains(it)))
        };
        Some(self.lines.get_key_value(result.id()).or_else(covering)?.0)
    }

    /// Takes the accepted results out, and returns how many they were.
    pub fn remove_accepted(&self, results: &mut Vec<T>) -> usize {
        let before = results.len();
        results.retain(|result| self.line_for(result).is_none());
        before - results.len()
    }
}

fn check_header(header: &str, command: &str) -> Result<(), String> {
    match header.split_whitespace().collect::<Vec<_>>()[..] {
        ["clinch", found, "baseline", VERSION] if found == command => Ok(()),
        ["clinch", found, "baseline", VERSION] => Err(format!(
            "this is a baseline of `{found}`, not of `{command}`"
        )),
        ["clinch", _, "baseline", version] => Err(format!(
            "this baseline has format {version}, and this clinch reads {VERSION}"
        )),
        _ => Err(format!(
            "not a baseline: one begins with `clinch {command} baseline {VERSION}`"
        )),
    }
}
