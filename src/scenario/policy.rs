//! Locking policies that users write, for `compare`.

use std::path::Path;
use std::sync::Arc;

use super::document::LoaderDecl;
use super::imports::check_pattern;
use super::step::{Kind, Step, Timing, check_nesting};
use super::{read_text, toml};
use crate::model::program::{Locking, Position};
use crate::support::diagnostic::{Diagnostics, Source};
use crate::support::error::Result;

/// A way for any loader to lock, written as the steps of its `loadClass`.
#[derive(Clone, Debug)]
pub struct Policy {
    name: String,
    parallel_capable: bool,
    steps: Vec<Step>,
}

impl Policy {
    /// Reads the `[[policy]]` tables of a file.
    pub fn open(path: impl AsRef<Path>) -> Result<Vec<Self>> {
        let path = path.as_ref();
        Self::read(Source::new(path.to_owned(), &read_text(path)?))
    }

    /// Reads `[[policy]]` tables from their text.
    pub fn parse(text: &str) -> Result<Vec<Self>> {
        Self::read(Source::new("policies.toml".into(), text))
    }

    fn read(source: Source) -> Result<Vec<Self>> {
        let source = Arc::new(source);
        let mut diagnostics = Diagnostics::new(source.clone());
        let mut policies: Vec<Self> = Vec::new();
        for decl in toml::read_policies(&source.text, &mut diagnostics) {
            let name = decl.name.text.to_string();
            let is_built_in =
                name == "as-written" || Locking::ALL.iter().any(|(known, _)| *known == name);
            if is_built_in || policies.iter().any(|policy| policy.name == name) {
                diagnostics.add(
                    &decl.name.span,
                    format!("there is a policy named `{name}` already"),
                );
            }
            let mut steps = decl.load_class.unwrap_or_default();
            check_nesting(&steps, &mut diagnostics);
            if diagnostics.is_empty()
                && !steps
                    .iter()
                    .any(|step| matches!(step.kind, Kind::Delegate | Kind::Define { .. }))
            {
                diagnostics.advise(
                    &decl.name.span,
                    "this policy defines no class",
                    "give it a `load_class` with a `delegate` step",
                );
            }
            for step in &mut steps {
                if let Some(pattern) = &step.pattern {
                    check_pattern(pattern, &mut diagnostics);
                }
                // Its place is not in the scenario's file.
                step.place = Position::in_java(source.place(step.span().start));
            }
            policies.push(Self {
                name,
                parallel_capable: decl.parallel_capable,
                steps,
            });
        }
        if policies.is_empty() && diagnostics.is_empty() {
            diagnostics.advise(
                &(0..0),
                "this file has no policy",
                "add a `[[policy]]` with a `name` and a `load_class`",
            );
        }
        if diagnostics.is_empty() {
            Ok(policies)
        } else {
            Err(diagnostics.into())
        }
    }

    /// Its `name`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Gives a loader these steps. Of a `load_class` that it had, `delegate` keeps what asks, defines and follows.
    pub(super) fn apply(&self, loader: &mut LoaderDecl) {
        let mut steps = Vec::new();
        for step in &self.steps {
            match (&step.kind, &loader.load_class) {
                (Kind::Delegate, Some(own)) => {
                    let delegates = |step: &&Step| {
                        matches!(step.kind, Kind::Ask(_) | Kind::Define { .. })
                            || step.timing == Timing::Then
                    };
                    steps.extend(own.iter().filter(delegates).cloned());
                }
                _ => steps.push(step.clone()),
            }
        }
        loader.load_class = Some(steps);
        loader.lock = None;
        loader.parallel_capable = self.parallel_capable;
    }
}
