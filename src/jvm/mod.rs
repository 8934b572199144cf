//! Forcing schedules on a real JVM: of a scan's findings (`race`), and of scenarios (`stage`).

mod process;
pub mod race;
pub mod stage;

pub use process::Workspace;

/// Java that both kinds of program share, as a nested class.
const WATCHED: &str = include_str!("java/Watched.java");

/// A Java string literal. Only ASCII is written, so no text can end the literal or depend on an encoding.
fn literal(text: &str) -> String {
    let escape = |unit: u16| match unit {
        0x22 | 0x5c => format!("\\{}", char::from(unit as u8)),
        0x20..0x7f => char::from(unit as u8).to_string(),
        // A Unicode escape of a line break would be a line break to javac.
        ..0x100 => format!("\\{unit:03o}"),
        _ => format!("\\u{unit:04x}"),
    };
    format!("\"{}\"", text.encode_utf16().map(escape).collect::<String>())
}

fn literals<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> String {
    texts.into_iter().map(|text| literal(text.as_ref())).collect::<Vec<_>>().join(", ")
}

/// Text for a `//` comment, in which a backslash could begin a Unicode escape.
fn comment(text: &str) -> String {
    text.replace(|c: char| !c.is_ascii() || c.is_control() || c == '\\', "?")
}

/// Fills the `/*=NAME*/` holes of a template. What is filled in is never searched for holes.
fn fill(template: &str, holes: &[(&str, &str)]) -> String {
    let mut parts = template.split("/*=");
    let mut filled = parts.next().unwrap_or_default().to_owned();
    for (name, rest) in parts.filter_map(|part| part.split_once("*/")) {
        filled += holes.iter().find(|hole| hole.0 == name).expect("a template's holes are all given").1;
        filled += rest;
    }
    filled
}
