//! Lines for a terminal. All text for people passes through here, so no name or path can control it.

use std::fmt::{self, Display};
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

/// How a piece of a line stands out. The output stream drops that off a terminal.
#[derive(Clone, Copy)]
pub enum Tone {
    Good,
    Bad,
    Unsure,
    Strong,
    Faint,
}

/// The style of each [`Tone`].
const STYLES: [Style; 5] = [
    AnsiColor::Green.on_default().bold(),
    AnsiColor::Red.on_default().bold(),
    AnsiColor::Yellow.on_default().bold(),
    Style::new().bold(),
    Style::new().dimmed(),
];

/// Until a line is written, Unicode noncharacters stand for its tones, so that it needs no control character.
const TONE_MARKS: [char; 5] = ['\u{fdd1}', '\u{fdd2}', '\u{fdd3}', '\u{fdd4}', '\u{fdd5}'];
const END_MARK: char = '\u{fdd0}';

pub fn paint(tone: Tone, text: impl Display) -> String {
    format!("{}{text}{END_MARK}", TONE_MARKS[tone as usize])
}

/// Whether a character moves the cursor, breaks the line or reorders it.
pub fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text with each such character written as an escape, such as `\n` or `\u{9b}`.
pub fn harmless(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if is_control(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// Takes one line for each `writeln!`. It is no [`Write`], so nothing can get around that.
pub struct Terminal<'a>(&'a mut dyn Write);

impl<'a> Terminal<'a> {
    pub fn new(out: &'a mut dyn Write) -> Self {
        Self(out)
    }

    /// What `writeln!` calls. Only the line break at the end stays one.
    pub fn write_fmt(&mut self, line: fmt::Arguments) -> io::Result<()> {
        let line = line.to_string();
        let mut styled = String::with_capacity(line.len());
        let mut open = Style::new();
        for c in harmless(line.strip_suffix('\n').unwrap_or(&line)).chars() {
            if let Some(tone) = TONE_MARKS.iter().position(|&mark| mark == c) {
                open = STYLES[tone];
                styled += &open.to_string();
            } else if c == END_MARK {
                styled += &std::mem::take(&mut open).render_reset().to_string();
            } else {
                styled.push(c);
            }
        }
        writeln!(self.0, "{styled}{open:#}")
    }
}
