//! A loader's `loadClass`, as it runs for one name.

use super::Lowerer;
use super::classes::OBJECT;
use super::loaders::package_of;
use super::routes::{Source, applies};
use crate::java::Throwable;
use crate::model::program::{
    BindingId, Cell, CellId, Definition, Guard, Id, Instr, LoaderId, Lock, Locking, Owner,
    Position, SiteId,
};
use crate::scenario::step::{Kind, OwnLock, Step, Timing};

/// How far a `loadClass` has come.
#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Searching,
    Delegated,
    Defined,
}

impl Lowerer<'_, '_> {
    /// Lowers each written step once, whichever names it is for, so that its mistakes are found.
    pub(super) fn check_load_classes(&mut self) {
        for loader in (0..self.program.loaders.len()).map(LoaderId::new) {
            let routing = &self.tables.routing[loader.index()];
            if self.program[loader].locking.is_some()
                || routing.original != self.program[loader].name
            {
                continue;
            }
            let steps = routing.steps.clone();
            self.tables.has_written_loader = true;
            let binding = self.bind(loader, &OBJECT.into());
            let body = self.add_body(Owner::LoadClass(binding));
            self.lower_placed(
                body,
                steps
                    .iter()
                    .filter(|(step, _)| !step.kind.gets_class())
                    .map(|(step, site)| (step, *site)),
            );
        }
    }

    pub(super) fn lower_load_class(&mut self, id: BindingId) {
        let (loader, body) = (self.program[id].loader, self.program[id].load_class);
        let all = self.tables.routing[loader.index()].steps.clone();
        if let Some(locking) = self.program[loader].locking {
            self.program[body].lock = self.guard(id, locking).map(Lock::Monitor);
        }
        let (steps, progress) = self.steps_that_run(id, &all);
        let last_site = match all.last() {
            Some(&(_, site)) => site,
            None => self.add_site("loadClass".to_owned(), Position::Scenario(0..0)),
        };
        self.lower_placed(body, steps.into_iter());
        match progress {
            Progress::Searching => self.program[body]
                .code
                .push((Instr::Throw(Throwable::ClassNotFoundException), last_site)),
            Progress::Defined if self.has_steps_after_define(id) => {
                self.program[body].code.push((Instr::Return, last_site))
            }
            _ => {}
        }
        self.bind_supertypes();
    }

    /// Once it has the class, a loader only releases its locks, and runs its `then` steps if it defined the class.
    fn steps_that_run<'s>(
        &mut self,
        id: BindingId,
        all: &'s [(Step, SiteId)],
    ) -> (Vec<(&'s Step, SiteId)>, Progress) {
        let (loader, name) = (self.program[id].loader, self.program[id].name.clone());
        let mut steps = Vec::new();
        let mut progress = Progress::Searching;
        let mut skipped_locks = 0;
        for (step, site) in all.iter().filter(|(step, _)| applies(step, &name)) {
            let runs = match step.kind {
                _ if step.timing == Timing::Then => progress == Progress::Defined,
                _ if progress == Progress::Searching => true,
                Kind::Lock(_) => {
                    skipped_locks += 1;
                    false
                }
                Kind::Unlock(_) if skipped_locks > 0 => {
                    skipped_locks -= 1;
                    false
                }
                Kind::Unlock(_) => true,
                _ => false,
            };
            if !runs {
                continue;
            }
            steps.push((step, *site));
            for source in self
                .sources(loader, &name, &step.kind)
                .into_iter()
                .flatten()
            {
                if progress == Progress::Searching && self.has_class(source, id) {
                    progress = if matches!(source, Source::Own(_)) {
                        Progress::Defined
                    } else {
                        Progress::Delegated
                    };
                }
            }
        }
        (steps, progress)
    }

    fn has_class(&self, source: Source, id: BindingId) -> bool {
        match source {
            Source::Own(_) => true,
            Source::Loader(asked) => self
                .known_binding(asked, &self.program[id].name)
                .is_some_and(|binding| self.program[binding].yields.is_some()),
        }
    }

    fn has_steps_after_define(&self, id: BindingId) -> bool {
        let binding = &self.program[id];
        let steps = &self.tables.routing[binding.loader.index()].steps;
        steps
            .iter()
            .any(|(step, _)| step.timing == Timing::Then && applies(step, &binding.name))
    }

    /// The instructions of a step that can get the class.
    pub(super) fn get_class(&mut self, id: BindingId, step: &Kind, code: &mut Vec<Instr>) {
        let (loader, name) = (self.program[id].loader, self.program[id].name.clone());
        match step {
            // The dictionary of every loader has this name, but `loadClass` locks before it looks.
            Kind::FindLoaded | Kind::Delegate if &*name == OBJECT => {
                return code.push(Instr::Return);
            }
            Kind::FindLoaded => return code.push(Instr::FindLoaded(id)),
            _ => {}
        }
        for source in self.sources(loader, &name, step).into_iter().flatten() {
            match source {
                Source::Loader(asked) => {
                    code.extend(self.known_binding(asked, &name).map(Instr::Ask))
                }
                Source::Own(class) => {
                    let definition = Definition {
                        retries: matches!(step, Kind::Define { retries: true }),
                        goes_on: self.has_steps_after_define(id),
                    };
                    code.push(Instr::Define(class, definition));
                }
            }
            if self.has_class(source, id) {
                break;
            }
        }
    }

    /// The monitor that `lock this`, `lock name` or `lock package` takes.
    pub(super) fn own_lock(&mut self, id: BindingId, lock: OwnLock) -> Option<CellId> {
        let loader = self.program[id].loader;
        match (self.tables.routing[loader.index()].policy, lock) {
            (Some(policy), _) => self.guard(id, policy),
            (None, OwnLock::This) => self.guard(id, Locking::Loader),
            (None, OwnLock::Name) => self.guard(id, Locking::Name),
            (None, OwnLock::Package) => Some(self.cell(Cell::PackageLock(
                loader,
                package_of(&self.program[id].name).into(),
            ))),
        }
    }

    fn guard(&mut self, id: BindingId, locking: Locking) -> Option<CellId> {
        let loader = self.program[id].loader;
        Some(match locking.guard(&self.program[id].name)? {
            Guard::Global => self.cell(Cell::GlobalLock),
            Guard::Loader => self.program[loader].monitor,
            Guard::Stripe(stripe) => self.cell(Cell::Stripe(loader, stripe)),
            Guard::Name => self.cell(Cell::NameLock(id)),
        })
    }
}
