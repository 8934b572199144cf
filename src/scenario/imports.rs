//! The patterns under a loader's `imports`, and after `for` in its `load_class`.

use rustc_hash::FxHashSet;

use super::document::Document;
use super::spelling::Word;
use crate::model::program::Program;
use crate::support::diagnostic::Diagnostics;

pub fn check_pattern(pattern: &Word, diagnostics: &mut Diagnostics) {
    let stem = pattern.text.strip_suffix(".*").unwrap_or(&pattern.text);
    if stem.contains('*') && &*pattern.text != "*" {
        diagnostics.advise(
            &pattern.span,
            "malformed pattern",
            "write a class name, `com.acme.*` or `*`",
        );
    }
}

pub fn matches(pattern: &str, name: &str) -> bool {
    pattern
        .strip_suffix('*')
        .map_or(pattern == name, |prefix| name.starts_with(prefix))
}

/// The patterns that match a name, the most specific first.
pub fn patterns_of(name: &str) -> impl Iterator<Item = String> {
    let packages = name
        .rmatch_indices('.')
        .map(|(dot, _)| &name[..=dot])
        .chain([""]);
    packages.map(|package| format!("{package}*"))
}

/// The patterns that match no class, and no name that a step asks for. One is valid, but most likely a slip.
pub fn idle(document: &Document, program: &Program) -> Vec<Word> {
    let mut patterns = document
        .loaders
        .iter()
        .flat_map(|loader| {
            let of_steps = loader
                .load_class
                .iter()
                .flatten()
                .flat_map(|step| &step.pattern);
            loader
                .imports
                .iter()
                .map(|(pattern, _)| pattern)
                .chain(of_steps)
        })
        .peekable();
    if patterns.peek().is_none()
        || document
            .loaders
            .iter()
            .any(|loader| !loader.classpath.is_empty())
    {
        return Vec::new();
    }
    // Each declared class has a binding.
    let names: FxHashSet<&str> = program
        .bindings
        .iter()
        .map(|binding| &*binding.name)
        .collect();
    let wide = std::cell::LazyCell::new(|| {
        FxHashSet::from_iter(names.iter().flat_map(|name| patterns_of(name)))
    });
    patterns
        .filter(|pattern| !names.contains(&*pattern.text) && !wide.contains(&*pattern.text))
        .cloned()
        .collect()
}
