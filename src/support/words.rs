//! Numbers and lists in a sentence.

use std::fmt::Display;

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
    if items.len() > most {
        shown.push(format!("{} more", items.len() - most));
    }
    match shown.pop() {
        Some(last) if !shown.is_empty() => format!("{} and {last}", shown.join(", ")),
        last => last.unwrap_or_default(),
    }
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
