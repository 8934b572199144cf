//! Widths and line breaks on a terminal.

use std::io::Result;

use unicode_width::UnicodeWidthStr;

use crate::support::terminal::Terminal;

const LINE_WIDTH: usize = 100;

/// Pads to a width on the screen, where some characters take two columns.
pub fn pad(text: &str, width: usize) -> String {
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

pub fn widest<'a>(texts: impl IntoIterator<Item = &'a str>) -> usize {
    texts
        .into_iter()
        .map(UnicodeWidthStr::width)
        .max()
        .unwrap_or(0)
}

/// One word for a POSIX shell.
pub fn shell_word(text: &str) -> String {
    let is_plain = !text.is_empty()
        && text
            .chars()
            .all(|c| c.is_alphanumeric() || "/._-+,:@".contains(c));
    if is_plain {
        text.to_owned()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

/// Writes prose in lines: the first after `label`, and each later one after `indent` spaces.
pub fn wrap(out: &mut Terminal, label: &str, text: &str, indent: usize) -> Result<()> {
    let mut line = label.to_owned();
    let mut column = indent;
    for (index, word) in text.split(' ').enumerate() {
        if index > 0 && column + word.width() >= LINE_WIDTH {
            writeln!(out, "{line}")?;
            line = " ".repeat(indent);
            column = indent;
        } else if index > 0 {
            line += " ";
        }
        line += word;
        column += word.width() + 1;
    }
    writeln!(out, "{line}")
}
