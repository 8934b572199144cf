//! Colours and small pieces of wording that all reports share. The output stream drops colour off a terminal.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const UNSURE: Style = AnsiColor::Yellow.on_default().bold();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// Pads to a width on the screen, where some characters take two columns.
pub fn pad(text: &str, width: usize) -> String {
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

pub fn widest<'a>(texts: impl IntoIterator<Item = &'a str>) -> usize {
    texts.into_iter().map(UnicodeWidthStr::width).max().unwrap_or(0)
}

/// "1 class", "2,048 classes".
pub fn count(number: usize, noun: &str) -> String {
    let ending = match noun {
        _ if number == 1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", indicatif::HumanCount(number as u64))
}

/// "a", "a and b", "a, b, c and 7 more".
pub fn list(items: &[impl Display], most: usize) -> String {
    let mut shown: Vec<_> = items.iter().take(most).map(ToString::to_string).collect();
    shown.extend((items.len() > most).then(|| format!("{} more", items.len() - most)));
    match shown.pop() {
        Some(last) if !shown.is_empty() => format!("{} and {last}", shown.join(", ")),
        last => last.unwrap_or_default(),
    }
}

/// One word for a POSIX shell.
pub fn shell_word(text: &str) -> String {
    let is_plain = !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "/._-+,:@".contains(c));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

/// Breaks prose into lines, each later one after `indent`.
pub fn wrap(text: &str, indent: &str) -> String {
    let (mut wrapped, mut column) = (String::new(), indent.len());
    for word in text.split(' ') {
        if !wrapped.is_empty() && column + word.width() >= 100 {
            wrapped += "\n";
            wrapped += indent;
            column = indent.len();
        } else if !wrapped.is_empty() {
            wrapped += " ";
        }
        wrapped += word;
        column += word.width() + 1;
    }
    wrapped
}

/// "850 µs", "1.25 ms", "12 s".
pub fn duration(microseconds: u64) -> String {
    let (value, unit) = match microseconds {
        ..1_000 => (microseconds as f64, "µs"),
        1_000..1_000_000 => (microseconds as f64 / 1e3, "ms"),
        _ => (microseconds as f64 / 1e6, "s"),
    };
    let scale = if value < 10.0 {
        100.0
    } else if value < 100.0 {
        10.0
    } else {
        1.0
    };
    format!("{} {unit}", (value * scale).round() / scale)
}
