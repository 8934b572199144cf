//! Loaders, and the route that a request for a name takes through them.

use crate::support::id::Id;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Lowerer;
use crate::model::program::{
    Binding, BindingId, Cell, ClassId, Guard, Loader, LoaderId, Locking, Name,
};
use crate::scenario::document::{Document, LoaderDecl};
use crate::scenario::imports::patterns_of;
use crate::scenario::step::Kind;
use crate::scenario::word::Word;
use crate::support::diagnostic::Span;

/// How many pairs of a loader and a name a scenario may need.
const MAX_BINDINGS: usize = 2_000_000;

#[derive(Default)]
pub struct Routing {
    /// Peers by exact name, or by a prefix that ends in `*`.
    imports: FxHashMap<Name, (LoaderId, Span)>,
    child_first: bool,
    /// The declared loader whose classes it can find.
    pub original: Name,
}

impl Routing {
    /// The most specific import that matches.
    fn import(&self, name: &str) -> Option<&(LoaderId, Span)> {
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
            if document.jdk == 8 { "ext" } else { "platform" },
            "app",
        ] {
            let parent = self.program.loaders.len().checked_sub(1).map(LoaderId::new);
            let id = self.add_loader(&name.into());
            self.program[id].parent = parent;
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
            parallel_capable: true,
            locking: Locking::Name,
            find_loaded: true,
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
            let stem = pattern.text.strip_suffix(".*").unwrap_or(&pattern.text);
            if stem.contains('*') && &*pattern.text != "*" {
                self.diagnostics.advise(
                    &pattern.span,
                    "malformed pattern",
                    "write a class name, `com.acme.*` or `*`",
                );
            }
            if let Some(peer) = self.loader(peer) {
                imports.insert(pattern.text.clone(), (peer, pattern.span.clone()));
                self.program[id].peers.push(peer);
            }
        }
        self.tables.routing[id.index()] = Routing {
            imports,
            child_first: decl.child_first,
            original: decl.name.text.clone(),
        };
        let parent = self.loader_or_app(decl.parent.as_ref());
        let loader = &mut self.program[id];
        loader.parent = Some(parent);
        loader.parallel_capable = decl.parallel_capable;
        loader.locking = decl.lock.unwrap_or(if decl.parallel_capable {
            Locking::Name
        } else {
            Locking::Loader
        });
        loader.find_loaded = !decl.forgets_find_loaded;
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
        let in_classes = document.classes.iter().flat_map(|class| class.steps());
        for step in in_classes.chain(document.threads.iter().flat_map(|thread| &thread.steps)) {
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
                    self.program.jdk,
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

    /// The binding of a name in a loader, with the hierarchy of its class in place.
    pub(super) fn bind(&mut self, loader: LoaderId, name: &Word) -> BindingId {
        let binding = self.route(loader, name);
        self.bind_supertypes();
        binding
    }

    /// Makes the bindings along a request's way, from its far end back.
    pub(super) fn route(&mut self, loader: LoaderId, name: &Word) -> BindingId {
        let mut way: Vec<(LoaderId, Option<ClassId>)> = Vec::new();
        let mut next = Some(loader);
        let mut asked = None;
        while let Some(loader) = next {
            if let Some(&known) = self.tables.bindings.get(&(loader, name.text.clone())) {
                asked = Some(known);
                break;
            }
            if way.len() == self.program.loaders.len() {
                way.truncate(self.refuse_delegation_loop(&way, name));
                break;
            }
            if self.program.bindings.len() >= MAX_BINDINGS && !way.is_empty() {
                if self.diagnostics.is_empty() {
                    self.diagnostics.add(
                        &name.span,
                        format!(
                            "a scenario can need at most {MAX_BINDINGS} pairs of loader and name"
                        ),
                    );
                }
                break;
            }
            let own;
            (next, own) = self.hop(loader, &name.text);
            way.push((loader, own));
        }
        for (loader, own) in way.into_iter().rev() {
            asked = Some(self.add_binding(loader, &name.text, asked, own));
        }
        asked.expect("a route has a first loader")
    }

    /// Whom `loadClass` asks for a name, and what its own `findClass` finds.
    fn hop(&mut self, loader: LoaderId, name: &Name) -> (Option<LoaderId>, Option<ClassId>) {
        if let Some(&(peer, _)) = self.tables.routing[loader.index()].import(name) {
            return (Some(peer), None);
        }
        // The built-in loaders of JDK 9 and later send a module's package straight to its loader, even downwards.
        let module = (loader.is_builtin() && self.program.jdk > 8)
            .then(|| self.module_loader(name))
            .flatten();
        let ask = match module {
            Some(owner) if owner != loader => {
                return ((loader != LoaderId::BOOTSTRAP).then_some(owner), None);
            }
            Some(_) => None,
            None => self.program[loader].parent,
        };
        let own = self.find_class(loader, name);
        let is_first = own.is_some() && self.tables.routing[loader.index()].child_first;
        // Asking the bootstrap loader for what it lacks takes no lock and leaves no trace.
        let ask = ask.filter(|&parent| {
            !is_first && (parent != LoaderId::BOOTSTRAP || self.find_class(parent, name).is_some())
        });
        (ask, own)
    }

    fn module_loader(&self, name: &str) -> Option<LoaderId> {
        let package = package_of(name);
        self.tables
            .modules
            .get(package)
            .copied()
            .or_else(|| self.real.module_loader(package))
    }

    /// Returns how much of the way comes before its first repetition.
    fn refuse_delegation_loop(
        &mut self,
        way: &[(LoaderId, Option<ClassId>)],
        name: &Word,
    ) -> usize {
        let mut seen = FxHashSet::default();
        let length = way
            .iter()
            .position(|(loader, _)| !seen.insert(loader))
            .unwrap_or(way.len());
        let import = way
            .iter()
            .rev()
            .find_map(|(loader, _)| self.tables.routing[loader.index()].import(&name.text));
        let names: Vec<_> = way
            .iter()
            .take(length + 1)
            .map(|&(loader, _)| &*self.program[loader].name)
            .collect();
        let help = format!("a request for it goes {}, without end", names.join(" -> "));
        self.diagnostics.advise(
            import.map_or(&name.span, |import| &import.1),
            format!("delegation loop for `{}`", name.text),
            help,
        );
        length
    }

    fn add_binding(
        &mut self,
        loader: LoaderId,
        name: &Name,
        ask: Option<BindingId>,
        own: Option<ClassId>,
    ) -> BindingId {
        let id = BindingId::new(self.program.bindings.len());
        let delegated = ask.and_then(|ask| self.program[ask].yields);
        let lock = self.program[loader]
            .locking
            .guard(name)
            .map(|guard| match guard {
                Guard::Global => self.cell(Cell::GlobalLock),
                Guard::Loader => self.program[loader].monitor,
                Guard::Stripe(stripe) => self.cell(Cell::Stripe(loader, stripe)),
                Guard::Name => self.program.add_cell(Cell::NameLock(id)),
            });
        let binding = Binding {
            loader,
            name: name.clone(),
            ask,
            own: own.filter(|_| delegated.is_none()),
            yields: delegated.or(own),
            lock,
            dictionary: self.program.add_cell(Cell::Dictionary(id)),
            placeholder: self.program.add_cell(Cell::Placeholder(id)),
            constraints: Default::default(),
        };
        self.program.bindings.push(binding);
        self.tables.bindings.insert((loader, name.clone()), id);
        id
    }
}
