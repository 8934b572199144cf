//! The route that a request for a name takes through the loaders. It does not depend on timing.

use rustc_hash::FxHashSet;

use super::Lowerer;
use super::classes::Pending;
use super::loaders::package_of;
use crate::model::program::{
    Binding, BindingId, Cell, ClassId, Id, LoaderId, Name, Owner, Request,
};
use crate::scenario::imports::matches;
use crate::scenario::spelling::Word;
use crate::scenario::step::{Kind, Step};
use crate::support::diagnostic::Span;

/// How the error about a request that comes back to its loader begins.
pub const DELEGATION_LOOP: &str = "delegation loop";

/// How many pairs of a loader and a name a scenario may need.
const MAX_BINDINGS: usize = 2_000_000;

/// Where a loader looks for a class.
#[derive(Clone, Copy)]
pub enum Source {
    Loader(LoaderId),
    Own(ClassId),
}

/// A loader on a request's way, and the sources that it has yet to try, the next one last.
struct Hop {
    loader: LoaderId,
    sources: Vec<Source>,
}

pub fn applies(step: &Step, name: &str) -> bool {
    step.pattern
        .as_ref()
        .is_none_or(|pattern| matches(&pattern.text, name))
}

impl Lowerer<'_, '_> {
    /// The binding of a name in a loader, with the hierarchy of its class in place.
    pub(super) fn bind(&mut self, loader: LoaderId, name: &Word) -> BindingId {
        let binding = self.route(loader, name);
        self.bind_supertypes();
        binding
    }

    /// A request by code of that protection domain. Only a serial loader makes the domain's check visible.
    pub(super) fn request(&mut self, binding: BindingId, domain: Option<&Name>) -> Request {
        let program = &self.program;
        let loader = program[binding].loader;
        let mut domain_check = None;
        if let (Some(domain), Some(class)) = (domain, program[binding].yields)
            && program.profile.checks_domains
            && !program[loader].parallel_capable
            && (program[class].loader != loader || program[class].domain != *domain)
        {
            domain_check = Some(self.cell(Cell::Validated(binding, domain.clone())));
        }
        Request {
            binding,
            domain_check,
        }
    }

    pub(super) fn known_binding(&self, loader: LoaderId, name: &Name) -> Option<BindingId> {
        self.tables.bindings.get(&(loader, name.clone())).copied()
    }

    /// Makes the bindings along a request's way, from its far ends back.
    pub(super) fn route(&mut self, loader: LoaderId, name: &Word) -> BindingId {
        if let Some(known) = self.known_binding(loader, &name.text) {
            return known;
        }
        let mut way = vec![self.hop(loader, &name.text)];
        loop {
            let hop = way.last_mut().expect("the way ends with its first loader");
            let (own, yields) = match hop.sources.last() {
                None => (None, None),
                Some(&Source::Own(class)) => (Some(class), Some(class)),
                Some(&Source::Loader(asked)) => match self
                    .known_binding(asked, &name.text)
                    .map(|binding| self.program[binding].yields)
                {
                    Some(Some(class)) => (None, Some(class)),
                    Some(None) => {
                        hop.sources.pop();
                        continue;
                    }
                    None if self.may_go_on(&mut way, name) => {
                        way.push(self.hop(asked, &name.text));
                        continue;
                    }
                    None => (None, None),
                },
            };
            let loader = way.pop().expect("it was the last").loader;
            let binding = self.add_binding(loader, &name.text, own, yields);
            if way.is_empty() {
                return binding;
            }
        }
    }

    fn hop(&mut self, loader: LoaderId, name: &Name) -> Hop {
        let mut sources = Vec::new();
        for (step, _) in self.tables.routing[loader.index()].steps.clone().iter() {
            if applies(step, name) {
                sources.extend(self.sources(loader, name, &step.kind).into_iter().flatten());
            }
        }
        sources.reverse();
        Hop { loader, sources }
    }

    /// Where one step of a loader looks for a name, in order.
    pub(super) fn sources(
        &mut self,
        loader: LoaderId,
        name: &Name,
        step: &Kind,
    ) -> [Option<Source>; 2] {
        let parent = self.program[loader].parent;
        match step {
            Kind::Ask(None) => [self.asked(parent, name), None],
            Kind::Ask(Some(peer)) => [
                self.asked(self.tables.loaders.get(&peer.text).copied(), name),
                None,
            ],
            Kind::Define { .. } => [self.find_class(loader, name).map(Source::Own), None],
            Kind::Delegate => self.standard_sources(loader, name),
            _ => [None, None],
        }
    }

    fn standard_sources(&mut self, loader: LoaderId, name: &Name) -> [Option<Source>; 2] {
        if let Some(&(peer, _)) = self.tables.routing[loader.index()].import(name) {
            return [Some(Source::Loader(peer)), None];
        }
        let mut parent = self.program[loader].parent;
        // The built-in loaders of JDK 9 and later send a module's package straight to its loader, even downwards.
        if loader.is_builtin() && self.program.profile.has_modules {
            match self.module_loader(name) {
                Some(owner) if owner == loader => parent = None,
                Some(owner) => {
                    return [
                        (loader != LoaderId::BOOTSTRAP).then_some(Source::Loader(owner)),
                        None,
                    ];
                }
                None => {}
            }
        }
        let own = self.find_class(loader, name).map(Source::Own);
        if own.is_some() && self.tables.routing[loader.index()].child_first {
            return [own, None];
        }
        [self.asked(parent, name), own]
    }

    /// Asking the bootstrap loader for what it lacks takes no lock and leaves no trace.
    fn asked(&mut self, loader: Option<LoaderId>, name: &Name) -> Option<Source> {
        let loader = loader?;
        (loader != LoaderId::BOOTSTRAP || self.find_class(loader, name).is_some())
            .then_some(Source::Loader(loader))
    }

    fn module_loader(&self, name: &str) -> Option<LoaderId> {
        let package = package_of(name);
        self.tables
            .modules
            .get(package)
            .copied()
            .or_else(|| self.real.module_loader(package))
    }

    /// Reports a way that has no end, and cuts it where it first repeats.
    fn may_go_on(&mut self, way: &mut Vec<Hop>, name: &Word) -> bool {
        if self.program.bindings.len() >= MAX_BINDINGS {
            if self.diagnostics.is_empty() {
                self.diagnostics.add(
                    &name.span,
                    format!("a scenario can need at most {MAX_BINDINGS} pairs of loader and name"),
                );
            }
            return false;
        }
        if way.len() <= self.program.loaders.len() {
            return true;
        }
        let mut seen = FxHashSet::default();
        let length = way.iter().take_while(|hop| seen.insert(hop.loader)).count();
        let names: Vec<_> = way[..=length]
            .iter()
            .map(|hop| &*self.program[hop.loader].name)
            .collect();
        let help = format!("a request for it goes {}, without end", names.join(" -> "));
        let span = way
            .iter()
            .rev()
            .find_map(|hop| self.peer_span(hop.loader, &name.text));
        self.diagnostics.advise(
            span.as_ref().unwrap_or(&name.span),
            format!("{DELEGATION_LOOP} for `{}`", name.text),
            help,
        );
        way.truncate(length);
        false
    }

    /// Where a loader is told to ask a peer for the name.
    fn peer_span(&self, loader: LoaderId, name: &str) -> Option<Span> {
        let routing = &self.tables.routing[loader.index()];
        let ask = routing
            .steps
            .iter()
            .find(|(step, _)| matches!(step.kind, Kind::Ask(Some(_))) && applies(step, name));
        ask.map(|(step, _)| step.span())
            .or_else(|| Some(routing.import(name)?.1.clone()))
    }

    fn add_binding(
        &mut self,
        loader: LoaderId,
        name: &Name,
        own: Option<ClassId>,
        yields: Option<ClassId>,
    ) -> BindingId {
        let id = BindingId::new(self.program.bindings.len());
        let runs_steps = self.program[loader].locking.is_none();
        let is_serial = !self.program[loader].parallel_capable;
        let binding = Binding {
            loader,
            name: name.clone(),
            load_class: self.add_body(Owner::LoadClass(id)),
            own,
            yields,
            dictionary: self.program.add_cell(Cell::Dictionary(id)),
            placeholder: own.map(|_| self.program.add_cell(Cell::Placeholder(id))),
            loading: (runs_steps && is_serial).then(|| self.program.add_cell(Cell::Loading(id))),
            constraints: Vec::new(),
            ties: None,
        };
        self.program.bindings.push(binding);
        self.tables.bindings.insert((loader, name.clone()), id);
        self.tables.pending.push(Pending::LoadClass(id));
        id
    }
}
