//! Loaders, as they are declared.

use crate::support::id::Id;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Lowerer;
use crate::model::program::{Cell, Loader, LoaderId, Locking, Name, Position, SiteId};
use crate::scenario::document::{Document, LoaderDecl};
use crate::scenario::imports::{check_pattern, patterns_of};
use crate::scenario::spelling::Word;
use crate::scenario::step::{Kind, Step, Timing};
use crate::support::diagnostic::Span;
use std::rc::Rc;

#[derive(Default)]
pub struct Routing {
    /// Peers by exact name, or by a prefix that ends in `*`.
    imports: FxHashMap<Name, (LoaderId, Span)>,
    pub child_first: bool,
    /// Its `loadClass`, but for the lock of a loader that is given by keys.
    pub steps: Rc<[(Step, SiteId)]>,
    /// The policy that takes the place of its own locks.
    pub policy: Option<Locking>,
    /// The declared loader whose classes it can find.
    pub original: Name,
}

impl Routing {
    /// The most specific import that matches.
    pub fn import(&self, name: &str) -> Option<&(LoaderId, Span)> {
        if self.imports.is_empty() {
            return None;
        }
        self.imports
            .get(name)
            .or_else(|| patterns_of(name).find_map(|pattern| self.imports.get(pattern.as_str())))
    }
}

pub fn package_of(name: &str) -> &str {
    name.rsplit_once('.').map_or("", |(package, _)| package)
}

impl Lowerer<'_, '_> {
    pub(super) fn declare_loaders(&mut self, document: &Document) {
        for name in [
            "bootstrap",
            if self.program.profile.has_modules {
                "platform"
            } else {
                "ext"
            },
            "app",
        ] {
            let parent = self.program.loaders.len().checked_sub(1).map(LoaderId::new);
            let id = self.add_loader(&name.into());
            self.program[id].parent = parent;
            self.tables.routing[id.index()].steps = self.load_class_steps(&LoaderDecl::default());
        }
        let mut seen = FxHashSet::default();
        let mut custom = Vec::new();
        for decl in &document.loaders {
            if !seen.insert(&decl.name.text) {
                self.diagnostics.add(
                    &decl.name.span,
                    format!("there are two loaders named `{}`", decl.name.text),
                );
            } else if !self.tables.loaders.contains_key(&decl.name.text) {
                custom.push((self.add_loader(&decl.name), decl));
            } else if &*decl.name.text != "app" {
                self.diagnostics.add(
                    &decl.name.span,
                    format!("`{}` is a built-in loader", decl.name.text),
                );
            }
        }
        for &(id, decl) in &custom {
            let original = decl.copy_of.as_ref().and_then(|word| {
                let index = self
                    .loader(word)?
                    .index()
                    .checked_sub(LoaderId::APP.index() + 1);
                let original = index
                    .map(|index| custom[index].1)
                    .filter(|original| original.copy_of.is_none());
                if original.is_none() {
                    self.diagnostics.add(
                        &word.span,
                        "`copy_of` takes a custom loader that is not itself a copy",
                    );
                }
                original
            });
            self.configure(id, original.unwrap_or(decl));
        }
        self.refuse_parent_loops(&custom);
        for &(id, decl) in &custom {
            for (pattern, _) in decl.imports.iter() {
                self.refuse_import_loop(id, pattern);
            }
        }
    }

    fn add_loader(&mut self, name: &Word) -> LoaderId {
        let id = LoaderId::new(self.program.loaders.len());
        let monitor = self.program.add_cell(Cell::LoaderMonitor(id));
        self.program.loaders.push(Loader {
            name: name.text.clone(),
            parent: None,
            peers: Vec::new(),
            domain: name.text.clone(),
            parallel_capable: true,
            locking: Some(Locking::Name),
            notifications: None,
            monitor,
            root: None,
        });
        self.tables.routing.push(Routing {
            original: name.text.clone(),
            ..Routing::default()
        });
        self.tables.loaders.insert(name.text.clone(), id);
        id
    }

    fn configure(&mut self, id: LoaderId, decl: &LoaderDecl) {
        let mut imports = FxHashMap::default();
        for (pattern, peer) in &decl.imports {
            check_pattern(pattern, self.diagnostics);
            if let Some(peer) = self.loader(peer) {
                imports.insert(pattern.text.clone(), (peer, pattern.span.clone()));
                self.program[id].peers.push(peer);
            }
        }
        for step in decl.load_class.iter().flatten() {
            if let Some(pattern) = &step.pattern {
                check_pattern(pattern, self.diagnostics);
            }
            if let Kind::Ask(Some(peer)) = &step.kind
                && let Some(peer) = self.loader(peer)
            {
                self.program[id].peers.push(peer);
            }
        }
        self.tables.routing[id.index()] = Routing {
            steps: self.load_class_steps(decl),
            policy: decl.lock,
            imports,
            child_first: decl.child_first,
            original: decl.name.text.clone(),
        };
        let parent = self.loader_or_app(decl.parent.as_ref());
        let loader = &mut self.program[id];
        loader.parent = Some(parent);
        loader.domain = decl.name.text.clone();
        loader.parallel_capable = decl.parallel_capable;
        let usual = if decl.parallel_capable {
            Locking::Name
        } else {
            Locking::Loader
        };
        loader.locking = decl
            .load_class
            .is_none()
            .then_some(decl.lock.unwrap_or(usual));
    }

    /// The steps that a loader has written, or else those that its keys stand for.
    fn load_class_steps(&mut self, decl: &LoaderDecl) -> Rc<[(Step, SiteId)]> {
        let implied = |kind| {
            Step::new(
                kind,
                "loadClass".to_owned(),
                Position::Scenario(decl.name.span.clone()),
            )
        };
        let steps = match &decl.load_class {
            Some(steps) => steps.clone(),
            None if decl.forgets_find_loaded => vec![implied(Kind::Delegate)],
            None => vec![implied(Kind::FindLoaded), implied(Kind::Delegate)],
        };
        let with_site = |step: Step| {
            let site = self.site_of(&step);
            if step.timing == Timing::Then {
                self.tables.after_define.insert(site);
            }
            (step, site)
        };
        steps.into_iter().map(with_site).collect()
    }

    fn refuse_parent_loops(&mut self, custom: &[(LoaderId, &LoaderDecl)]) {
        let mut reached_from = vec![None; self.program.loaders.len()];
        for &(start, _) in custom {
            let mut at = start;
            while !at.is_builtin() && reached_from[at.index()].is_none() {
                reached_from[at.index()] = Some(start);
                at = self.program[at].parent.unwrap_or(LoaderId::APP);
            }
            if reached_from[at.index()] == Some(start) {
                let decl = custom[at.index() - LoaderId::APP.index() - 1].1;
                let message = format!(
                    "delegation loop: loader `{}` is its own ancestor",
                    decl.name.text
                );
                self.diagnostics
                    .add(&decl.parent.as_ref().unwrap_or(&decl.name).span, message);
                self.program[at].parent = Some(LoaderId::APP);
            }
        }
    }

    /// Imports alone can form a loop, which is a mistake even if no step asks for such a name.
    fn refuse_import_loop(&mut self, start: LoaderId, pattern: &Word) {
        let peer = |loader: &LoaderId| {
            self.tables.routing[loader.index()]
                .import(&pattern.text)
                .map(|import| import.0)
        };
        // A longer loop is found when a step takes it.
        let route = std::iter::successors(peer(&start), peer).take(16);
        if route
            .take_while(|&loader| loader >= start)
            .any(|loader| loader == start)
        {
            self.diagnostics.add(
                &pattern.span,
                format!(
                    "delegation loop: `{}` is imported in a circle",
                    pattern.text
                ),
            );
            self.tables.routing[start.index()]
                .imports
                .remove(&pattern.text);
        }
    }

    /// Gives a root to each loader that a step drops or collects.
    pub(super) fn declare_roots(&mut self, document: &Document) {
        for step in document.lists().flatten() {
            if let Kind::Drop(name) | Kind::Collect(name) = &step.kind
                && let Some(loader) = self.loader(name)
            {
                if loader.is_builtin() {
                    self.diagnostics
                        .add(&name.span, "a built-in loader is never unloaded");
                }
                self.program[loader].root = Some(self.cell(Cell::Root(loader)));
            }
        }
    }

    pub(super) fn loader(&mut self, name: &Word) -> Option<LoaderId> {
        let found = self.tables.loaders.get(&name.text).copied();
        match (found, &*name.text) {
            (Some(_), _) => {}
            (None, "ext" | "platform") => {
                let help = format!(
                    "on JDK {} it is called `{}`",
                    self.program.profile.version,
                    self.program[LoaderId::PLATFORM].name
                );
                self.diagnostics.advise(
                    &name.span,
                    format!("unknown loader `{}`", name.text),
                    help,
                );
            }
            (None, _) => self.diagnostics.unknown(
                &name.span,
                "loader",
                &name.text,
                self.tables.loaders.keys().map(|name| &**name),
            ),
        }
        found
    }

    pub(super) fn loader_or_app(&mut self, name: Option<&Word>) -> LoaderId {
        name.and_then(|name| self.loader(name))
            .unwrap_or(LoaderId::APP)
    }
}
