//! The patterns under a loader's `imports`.

use rustc_hash::FxHashSet;

use super::document::Document;
use super::word::Word;
use crate::model::program::Program;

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
        .flat_map(|loader| &loader.imports)
        .map(|(pattern, _)| pattern)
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
