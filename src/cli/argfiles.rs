//! `@FILE` among the arguments of a command that reads real classes, as `java` has it for class paths that are too long for a command line.

use std::ffi::OsString;

use crate::support::error::{Error, ErrorKind, Result};

const COMMANDS: [&str; 4] = ["scan", "link", "loaders", "diagnose"];

pub fn expand(arguments: Vec<OsString>) -> Result<Vec<OsString>> {
    let command = arguments
        .iter()
        .skip(1)
        .find(|it| !it.as_encoded_bytes().starts_with(b"-"));
    if !command.is_some_and(|it| COMMANDS.iter().any(|command| it == command)) {
        return Ok(arguments);
    }
    let mut expanded = Vec::new();
    for argument in arguments {
        // A path that really begins with `@` stays one.
        match argument
            .to_str()
            .and_then(|it| it.strip_prefix('@'))
            .filter(|_| !std::path::Path::new(&argument).exists())
        {
            Some(file) => {
                let bytes = std::fs::read(file)
                    .map_err(|error| Error::in_file(ErrorKind::Io, file, error))?;
                expanded.extend(
                    words(&encoding_rs::UTF_8.decode(&bytes).0)
                        .into_iter()
                        .map(OsString::from),
                );
            }
            None => expanded.push(argument),
        }
    }
    Ok(expanded
        .into_iter()
        .map(|it| {
            if it == "-cp" || it == "-classpath" {
                "--classpath".into()
            } else {
                it
            }
        })
        .collect())
}

/// White space parts words, and `#` begins a comment. Only inside quotes is a backslash an escape, or a way to go on in the next line.
fn words(text: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut quote = None;
    let mut rest = text.chars().peekable();
    while let Some(next) = rest.next() {
        let word = words.last_mut().expect("there is always a word to add to");
        match (next, quote) {
            ('\\', Some(_)) => match rest.next() {
                Some('\r' | '\n') => while rest.next_if(|it| it.is_whitespace()).is_some() {},
                escaped => word.extend(escaped),
            },
            ('"' | '\'', None) => quote = Some(next),
            _ if Some(next) == quote => quote = None,
            ('#', None) => while rest.next_if(|&it| it != '\n').is_some() {},
            (_, None) if next.is_whitespace() => words.push(String::new()),
            _ => word.push(next),
        }
    }
    words.retain(|word| !word.is_empty());
    words
}
