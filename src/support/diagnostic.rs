//! A scenario's text, and mistakes in it as rustc would show them.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};

use crate::support::terminal::{harmless, is_control};

pub type Span = Range<usize>;

#[derive(Debug)]
pub struct Source {
    pub path: PathBuf,
    pub text: String,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn new(path: PathBuf, text: &str) -> Self {
        Self {
            path,
            text: text.trim_start_matches('\u{feff}').to_owned(),
            line_starts: OnceLock::new(),
        }
    }

    fn line_starts(&self) -> &[usize] {
        let after_newlines = || self.text.match_indices('\n').map(|(at, _)| at + 1);
        self.line_starts
            .get_or_init(|| std::iter::once(0).chain(after_newlines()).collect())
    }

    /// The file and line of a byte, as `path:line`. A scenario that was built has no lines.
    pub fn place(&self, offset: usize) -> String {
        if self.text.is_empty() {
            self.path.display().to_string()
        } else {
            format!("{}:{}", self.path.display(), self.line(offset))
        }
    }

    /// The line of a byte, counted from 1.
    pub fn line(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= offset)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub span: Span,
    pub message: String,
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn unplaced(message: String) -> Self {
        Self {
            span: Span::default(),
            message,
            help: None,
        }
    }
}

/// All the mistakes of one file.
#[derive(Debug)]
pub struct Diagnostics {
    source: Arc<Source>,
    list: Vec<Diagnostic>,
}

/// A generated file can repeat one mistake without end. Past these, mistakes get less care.
const MAX_SUGGESTED: usize = 100;
const MAX_SHOWN: usize = 500;

impl Diagnostics {
    /// For what was written in no file.
    pub fn unplaced() -> Self {
        Self::new(Arc::new(Source::new("".into(), "")))
    }

    pub fn new(source: Arc<Source>) -> Self {
        Self {
            source,
            list: Vec::new(),
        }
    }

    pub fn extend(&mut self, list: Vec<Diagnostic>) {
        self.list.extend(list);
    }

    pub fn into_list(self) -> Vec<Diagnostic> {
        self.list
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    pub fn add(&mut self, span: &Span, message: impl Into<String>) {
        self.list.push(Diagnostic {
            span: span.clone(),
            message: message.into(),
            help: None,
        });
    }

    pub fn advise(&mut self, span: &Span, message: impl Into<String>, help: impl Into<String>) {
        self.list.push(Diagnostic {
            span: span.clone(),
            message: message.into(),
            help: Some(help.into()),
        });
    }

    /// Reports a name that is not among `known`, with the nearest that is, or with all if they are few.
    pub fn unknown<'a>(
        &mut self,
        span: &Span,
        what: &str,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) {
        let mut known = if self.list.len() < MAX_SUGGESTED {
            Vec::from_iter(known)
        } else {
            Vec::new()
        };
        known.sort_unstable();
        known.dedup();
        let help = match nearest(name, &known) {
            Some(nearest) => Some(format!("did you mean `{nearest}`?")),
            None if (1..=30).contains(&known.len()) => {
                Some(format!("expected one of `{}`", known.join("`, `")))
            }
            None => None,
        };
        self.list.push(Diagnostic {
            span: span.clone(),
            message: format!("unknown {what} `{name}`"),
            help,
        });
    }

    /// The file, and the line of its first mistake. A scenario that was built has no lines.
    pub fn first_place(&self) -> (PathBuf, Option<usize>) {
        let first = self.list.iter().map(|mistake| mistake.span.start).min();
        let line = match first {
            Some(offset) if !self.source.text.is_empty() => Some(self.source.line(offset)),
            _ => None,
        };
        (self.source.path.clone(), line)
    }

    pub fn render(&self, renderer: &Renderer) -> String {
        let mut list: Vec<_> = self.list.iter().collect();
        list.sort_by_key(|mistake| (mistake.span.start, &mistake.message));
        list.dedup();
        let mut parts: Vec<_> = list
            .iter()
            .take(MAX_SHOWN)
            .map(|mistake| self.render_one(mistake, renderer))
            .collect();
        if list.len() > 1 {
            let shown = if list.len() > MAX_SHOWN {
                format!("; the first {MAX_SHOWN} are shown")
            } else {
                String::new()
            };
            parts.push(format!(
                "{} has {} mistakes{shown}",
                harmless(&self.source.path.to_string_lossy()),
                list.len()
            ));
        }
        parts.join("\n\n")
    }

    fn render_one(&self, mistake: &Diagnostic, renderer: &Renderer) -> String {
        let Source { path, text, .. } = &*self.source;
        let title = Level::ERROR.primary_title(harmless(&mistake.message));
        let help = mistake
            .help
            .iter()
            .map(|help| Level::HELP.message(harmless(help)));
        if text.is_empty() {
            return renderer.render(&[title
                .element(Origin::path(harmless(&path.to_string_lossy())))
                .elements(help)]);
        }
        let start = text.floor_char_boundary(mistake.span.start);
        let line = self.source.line(start);
        let from = self.source.line_starts()[line - 1];
        // A control character is masked byte for byte, so that the spans stay right.
        let mask = |c: char| {
            if is_control(c) && c != '\t' {
                "?".repeat(c.len_utf8())
            } else {
                c.to_string()
            }
        };
        let shown: String = text[from..]
            .lines()
            .next()
            .unwrap_or_default()
            .chars()
            .map(mask)
            .collect();
        let within = |offset: usize| shown.ceil_char_boundary(offset.saturating_sub(from));
        let underlined =
            AnnotationKind::Primary.span(within(start)..within(mistake.span.end.max(start)));
        let snippet = Snippet::source(&shown)
            .line_start(line)
            .path(harmless(&path.to_string_lossy()))
            .annotation(underlined);
        renderer.render(&[title.element(snippet).elements(help)])
    }
}

/// The known name that `name` is most likely a slip for.
pub fn nearest<'a>(name: &str, known: &[&'a str]) -> Option<&'a str> {
    let typed = name.to_lowercase();
    let most = (name.chars().count() / 3).clamp(1, 4);
    let distance = |candidate: &str| {
        let unqualified = candidate
            .strip_suffix(name)
            .is_some_and(|package| package.ends_with(['.', '$']));
        if unqualified {
            Some(1)
        } else {
            let is_close = name.len() < 300 && candidate.len().abs_diff(name.len()) <= 3 * most;
            is_close.then(|| strsim::osa_distance(&typed, &candidate.to_lowercase()))
        }
    };
    let scored = known
        .iter()
        .filter_map(|&candidate| Some((distance(candidate)?, candidate)));
    scored
        .filter(|&(distance, _)| distance <= most)
        .min()
        .map(|(_, candidate)| candidate)
}
