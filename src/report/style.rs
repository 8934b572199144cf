//! Colours and layout for a terminal. The output stream drops colour off a terminal.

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
