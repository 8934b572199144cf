//! A JAR's manifest, and a signature file, as `java.util.jar.Manifest` reads them.

use std::ops::Range;

use rustc_hash::FxHashMap;

/// `java` refuses a longer line, its end included.
const LONGEST_LINE: usize = 512;

#[derive(Default)]
pub struct Manifest {
    pub main: Section,
    /// By the file or the package that each is about.
    pub sections: FxHashMap<String, Section>,
    /// Why `java` refuses it, if it does.
    pub flaw: Option<String>,
}

#[derive(Default)]
pub struct Section {
    headers: Vec<(String, String)>,
    /// Its bytes, with the empty line that ends it.
    pub span: Range<usize>,
}

impl Section {
    /// Of a header that is repeated, the last counts.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .rev()
            .find(|it| it.0.eq_ignore_ascii_case(name))
            .map(|it| &*it.1)
    }
}

impl Manifest {
    pub fn new(bytes: &[u8]) -> Self {
        let mut manifest = Self::default();
        let mut headers: Vec<(usize, Vec<u8>)> = Vec::new();
        let (mut start, mut at, mut number) = (0, 0, 0);
        // A last line with no end is dropped.
        while let Some(length) = bytes[at..].iter().position(|byte| b"\r\n".contains(byte)) {
            let line = &bytes[at..at + length];
            at += length
                + if bytes[at + length..].starts_with(b"\r\n") {
                    2
                } else {
                    1
                };
            number += 1;
            // A long line goes on after a space, and may break inside a character.
            match (line, headers.last_mut()) {
                _ if length >= LONGEST_LINE => manifest.refuse(number, "is too long"),
                ([], _) => manifest.add(
                    std::mem::take(&mut headers),
                    std::mem::replace(&mut start, at)..at,
                ),
                ([b' ', rest @ ..], Some(header)) => header.1.extend(rest),
                _ => headers.push((number, line.to_vec())),
            }
        }
        manifest.add(headers, start..at);
        manifest
    }

    fn add(&mut self, lines: Vec<(usize, Vec<u8>)>, span: Range<usize>) {
        let mut section = Section {
            headers: Vec::new(),
            span,
        };
        let is_name = |name: &str| {
            (1..=70).contains(&name.len())
                && name
                    .bytes()
                    .all(|it| it.is_ascii_alphanumeric() || b"-_".contains(&it))
        };
        for (number, line) in &lines {
            match String::from_utf8_lossy(line).split_once(": ") {
                Some((name, value)) if is_name(name) => {
                    section.headers.push((name.to_owned(), value.to_owned()))
                }
                _ => self.refuse(*number, "is not of the form `Name: value`"),
            }
        }
        match (section.headers.first(), lines.first()) {
            _ if section.span.start == 0 && self.main.span.is_empty() => self.main = section,
            (Some((header, name)), _) if header.eq_ignore_ascii_case("Name") => {
                drop(self.sections.insert(name.clone(), section))
            }
            (_, Some(&(number, _))) => {
                self.refuse(number, "comes after an empty line, and is no `Name` header")
            }
            _ => {}
        }
    }

    fn refuse(&mut self, line: usize, why: &str) {
        self.flaw
            .get_or_insert_with(|| format!("line {line} {why}"));
    }

    pub fn words(&self, attribute: &str) -> impl Iterator<Item = &str> {
        self.main
            .get(attribute)
            .unwrap_or_default()
            .split_whitespace()
    }

    /// `package` is an internal name.
    pub fn seals(&self, package: &str) -> bool {
        let own = self
            .sections
            .get(&format!("{package}/"))
            .and_then(|it| it.get("Sealed"));
        own.or(self.main.get("Sealed"))
            .is_some_and(|it| it.eq_ignore_ascii_case("true"))
    }
}
