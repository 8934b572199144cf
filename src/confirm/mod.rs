//! Forcing schedules on a real JVM: those of a scan's findings, and those of scenarios.

pub mod finding;
mod gates;
pub mod loader;
mod process;
pub mod scenario;

pub use process::Workspace;

/// A class's name, and the text of its file.
pub type JavaSource = (String, String);

/// Java that both kinds of program share.
const GATES: &str = include_str!("java/Gates.java");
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
    format!(
        "\"{}\"",
        text.encode_utf16().map(escape).collect::<String>()
    )
}

fn literals<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> String {
    texts
        .into_iter()
        .map(|text| literal(text.as_ref()))
        .collect::<Vec<_>>()
        .join(", ")
}

/// Text for a `//` comment, in which a backslash could begin a Unicode escape.
fn comment(text: &str) -> String {
    text.replace(|c: char| !c.is_ascii() || c.is_control() || c == '\\', "?")
}
