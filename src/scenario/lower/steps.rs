//! Lists of steps to bodies of instructions.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Lowerer;
use super::classes::OBJECT;
use super::uses::Field;
use crate::java::Throwable;
use crate::java::hierarchy::Hierarchy;
use crate::model::program::{
    Body, BodyId, Cell, CellId, ClassId, Condition, Id, Instr, LoaderId, Lock, Name, Owner, Piece,
    Position, Referrer, Site, SiteId, ThreadId,
};
use crate::scenario::spelling::Word;
use crate::scenario::step::{ClassUse, Kind, MemberUse, Monitor, Part, Step, Timing};

/// A step that names a thread with a `count` is an instruction for each of them.
const MAX_NAMED_THREADS: usize = 2_000_000;

/// The instructions of one step, and where it runs.
#[derive(Clone)]
pub struct Emitter {
    pub owner: Owner,
    /// Whose constant pool the code has, with its loader and its protection domain.
    pub referrer: Referrer,
    pub own_loader: LoaderId,
    pub domain: Name,
    /// The loader that the step asks instead, as `Class.forName` with three arguments does.
    pub via: Option<LoaderId>,
    /// A real class's steps may name what is missing. That fails at run time, and is no mistake in the file.
    pub is_written: bool,
    pub site: SiteId,
    pub code: Vec<Instr>,
}

impl Emitter {
    /// The loader that resolves the step's class.
    pub fn loader(&self) -> LoaderId {
        self.via.unwrap_or(self.own_loader)
    }

    pub fn class(&self) -> Option<ClassId> {
        self.owner.class()
    }
}

impl Lowerer<'_, '_> {
    pub(super) fn add_body(&mut self, owner: Owner) -> BodyId {
        self.program.bodies.push(Body {
            owner,
            lock: None,
            nested: false,
            code: Vec::new(),
        });
        BodyId::new(self.program.bodies.len() - 1)
    }

    pub(super) fn add_site(&mut self, text: String, place: Position) -> SiteId {
        self.program.sites.push(Site {
            text,
            shows_itself: false,
            place,
        });
        SiteId::new(self.program.sites.len() - 1)
    }

    pub(super) fn site_of(&mut self, step: &Step) -> SiteId {
        let site = self.add_site(step.text.clone(), step.place.clone());
        self.program[site].shows_itself = step.shows_itself();
        site
    }

    /// Makes a block of the instructions so far.
    fn block(&mut self, out: &mut Emitter) -> BodyId {
        let body = self.add_body(out.owner.clone());
        self.program[body].nested = true;
        self.program[body].code = out.code.drain(..).map(|instr| (instr, out.site)).collect();
        body
    }

    fn empty_block(&mut self, out: &Emitter, lock: Option<Lock>) -> BodyId {
        let body = self.add_body(out.owner.clone());
        self.program[body].nested = true;
        self.program[body].lock = lock;
        body
    }

    pub(super) fn lower_steps(&mut self, body: BodyId, steps: &[Step]) {
        let mut placed = Vec::with_capacity(steps.len());
        for step in steps {
            placed.push((step, self.site_of(step)));
            if let Position::Java { .. } = step.place {
                self.program.real_code =
                    xxh3_64_with_seed(step.text.as_bytes(), self.program.real_code);
            }
        }
        self.lower_placed(body, placed.into_iter());
    }

    pub(super) fn lower_placed<'s>(
        &mut self,
        outermost: BodyId,
        steps: impl Iterator<Item = (&'s Step, SiteId)>,
    ) {
        let mut out = self.emitter(outermost);
        let mut body = outermost;
        // Where each lock that is held was taken.
        let mut outer = Vec::new();
        for (step, site) in steps {
            if let Kind::Unlock(_) = step.kind {
                body = outer.pop().unwrap_or(outermost);
                continue;
            }
            out.site = site;
            out.is_written = matches!(step.place, Position::Scenario(_));
            let mut inner = self.lower_step(&mut out, step);
            if step.caught {
                out.code = vec![Instr::Try(self.block(&mut out))];
            }
            if step.timing == Timing::Finally {
                let (cleanup, rest) = (self.block(&mut out), self.empty_block(&out, None));
                out.code.push(Instr::Finally(rest, cleanup));
                inner = Some(rest);
            }
            self.program[body]
                .code
                .extend(out.code.drain(..).map(|instr| (instr, site)));
            if let Kind::Lock(_) = step.kind {
                outer.push(body);
            }
            body = inner.unwrap_or(body);
        }
    }

    fn emitter(&self, body: BodyId) -> Emitter {
        let program = &self.program;
        let owner = program[body].owner.clone();
        let (referrer, own_loader) = match owner {
            Owner::Thread(thread) => (Referrer::Thread, program[thread].loader),
            Owner::Clinit(class) | Owner::Method(class, _) | Owner::Verifier(class) => {
                (Referrer::Class(class), program[class].loader)
            }
            // A loader's own class is the application's.
            Owner::LoadClass(binding) => (Referrer::Loader(program[binding].loader), LoaderId::APP),
        };
        let domain = match referrer {
            Referrer::Class(class) => &program[class].domain,
            _ => &program[own_loader].domain,
        };
        Emitter {
            owner,
            referrer,
            own_loader,
            domain: domain.clone(),
            via: None,
            is_written: true,
            site: SiteId(0),
            code: Vec::new(),
        }
    }

    /// Returns the block that a lock opens.
    fn lower_step(&mut self, out: &mut Emitter, step: &Step) -> Option<BodyId> {
        out.via = match (&step.via, &out.owner) {
            (None, _) => None,
            (Some(via), _)
                if &*via.text != "context" || self.tables.loaders.contains_key(&via.text) =>
            {
                self.loader(via)
            }
            (Some(_), &Owner::Thread(thread)) => Some(self.program[thread].context),
            (Some(via), _) if step.kind.is_lock_or_unlock() => {
                self.diagnostics.add(
                    &via.span,
                    "only a thread's own steps can lock `via context`",
                );
                None
            }
            (Some(_), _) => {
                let mut blocks = Vec::new();
                for context in self.tables.contexts.clone() {
                    out.via = Some(context);
                    self.with_loader(out, step);
                    blocks.push((context, self.block(out)));
                }
                out.code.push(Instr::ForContext(blocks.into()));
                return None;
            }
        };
        self.with_loader(out, step)
    }

    /// Lowers a step so that it keeps the loader that it names, if the program can drop that.
    fn with_loader(&mut self, out: &mut Emitter, step: &Step) -> Option<BodyId> {
        let mut used = out.via;
        let mut inner = None;
        match &step.kind {
            Kind::Lock(monitor) => {
                if let Monitor::Loader(name) = monitor {
                    used = self.loader(name);
                }
                inner = Some(self.lock(out, monitor));
            }
            // Clearing a static needs no reference to the loader.
            Kind::Class(ClassUse::Forget, _) => {
                used = None;
                self.step(out, step);
            }
            _ => {
                self.step(out, step);
            }
        }
        if let Some(loader) = used.filter(|&loader| self.program[loader].root.is_some()) {
            out.code = vec![Instr::Using(loader, self.block(out))];
        }
        inner
    }

    /// Returns the block that runs under the lock.
    fn lock(&mut self, out: &mut Emitter, monitor: &Monitor) -> BodyId {
        let cell = self.monitor(out, monitor);
        let lock = match monitor {
            Monitor::Read(_) => cell.map(Lock::Read),
            _ => cell.map(Lock::Monitor),
        };
        let block = self.empty_block(out, lock);
        out.code.push(Instr::Call(block));
        let Monitor::Write(_) = monitor else {
            return block;
        };
        let exclusive = self.empty_block(out, cell.map(Lock::Write));
        self.program[block]
            .code
            .push((Instr::Call(exclusive), out.site));
        exclusive
    }

    fn monitor(&mut self, out: &mut Emitter, monitor: &Monitor) -> Option<CellId> {
        let cell = match (monitor, &out.owner) {
            (Monitor::Named(name), _) => Cell::Monitor(name.text.clone()),
            (Monitor::Class(name), _) => Cell::ClassMonitor(self.resolve(out, name)?),
            (Monitor::Loader(name), _) => {
                return self.loader(name).map(|loader| self.program[loader].monitor);
            }
            (Monitor::Read(name) | Monitor::Write(name), _) => Cell::Writer(name.text.clone()),
            (&Monitor::Own(lock), &Owner::LoadClass(binding)) => {
                return self.own_lock(binding, lock);
            }
            (Monitor::Own(_), _) => unreachable!("only a loader has locks of its own"),
        };
        Some(self.cell(cell))
    }

    /// A monitor and its count of notifications.
    fn wait_set(&mut self, out: &mut Emitter, monitor: &Monitor) -> Option<(CellId, CellId)> {
        let monitor = self.monitor(out, monitor)?;
        let notifications = self.cell(Cell::Notifications(monitor));
        Some((monitor, notifications))
    }

    fn step(&mut self, out: &mut Emitter, step: &Step) -> Option<()> {
        let instr = match &step.kind {
            Kind::Class(how, name) => return self.use_class(out, *how, name),
            Kind::Member(how, member) => match (*how, self.use_member(out, *how, member)?) {
                (MemberUse::Put(value), Field::Static(cell)) => Instr::Put(cell, value),
                (MemberUse::Assert(test), Field::Static(cell)) => Instr::Assert(cell, test),
                (MemberUse::Assert(test), Field::Constant(value)) if !test.accepts(value) => {
                    Instr::Throw(Throwable::AssertionError)
                }
                _ => return None,
            },
            Kind::Cast { class, to } => {
                self.namesakes(class);
                let found = self.for_name(out, class);
                out.via = None;
                let wanted = self.resolve(out, to)?;
                if &*to.text == OBJECT || self.program.is_subtype(found?, wanted) {
                    return None;
                }
                Instr::Throw(Throwable::ClassCastException)
            }
            Kind::Resolve { referrer, class } => return self.resolve_for(out, referrer, class),
            Kind::Print(parts) => Instr::Print(self.pieces(out, parts)),
            Kind::Wait(monitor, member, test) => {
                let wait_set = self.wait_set(out, monitor);
                let Field::Static(field) = self.use_member(out, MemberUse::Get, member)? else {
                    self.diagnostics.add(
                        &member.name.span,
                        format!(
                            "`{}` is a constant, so waiting cannot change it",
                            member.name.text
                        ),
                    );
                    return None;
                };
                let (monitor, notifications) = wait_set?;
                if let Cell::LoaderMonitor(loader) = self.program[monitor] {
                    self.program[loader].notifications = Some(notifications);
                }
                Instr::Wait(Condition {
                    monitor,
                    notifications,
                    field,
                    test: *test,
                })
            }
            Kind::Notify(monitor) => Instr::Notify(self.wait_set(out, monitor)?.1),
            Kind::Await(latch) => Instr::Await(self.cell(Cell::Latch(latch.text.clone()))),
            Kind::Signal(latch) => Instr::Signal(self.cell(Cell::Latch(latch.text.clone()))),
            Kind::Start(name) => {
                for thread in self.threads(name) {
                    self.program[thread].needs_start = true;
                    out.code.push(Instr::Start(thread));
                }
                return None;
            }
            Kind::Join(name) => {
                out.code
                    .extend(self.threads(name).into_iter().map(Instr::Join));
                return None;
            }
            Kind::Throw(thrown) => Instr::Throw(*thrown),
            Kind::Spin => Instr::Spin,
            Kind::Work(cost) => Instr::Work(*cost),
            Kind::Drop(name) => Instr::Drop(self.loader(name)?),
            Kind::Collect(name) => Instr::Collect(self.loader(name)?),
            Kind::FindLoaded | Kind::Ask(_) | Kind::Define { .. } | Kind::Delegate => {
                let Owner::LoadClass(binding) = out.owner else {
                    unreachable!("only a loader has such a step")
                };
                self.get_class(binding, &step.kind, &mut out.code);
                return None;
            }
            Kind::Lock(_) | Kind::Unlock(_) => unreachable!("locks open and close blocks"),
        };
        out.code.push(instr);
        Some(())
    }

    fn pieces(&mut self, out: &mut Emitter, parts: &[Part]) -> Box<[Piece]> {
        self.resolve_system(out);
        let mut pieces = Vec::new();
        for part in parts {
            pieces.push(match part {
                Part::Text(text) => Piece::Text(text.clone()),
                Part::Argument(member) => match self.use_member(out, MemberUse::Get, member) {
                    Some(Field::Static(cell)) => {
                        out.code.push(Instr::Get(cell));
                        Piece::Argument
                    }
                    Some(Field::Constant(value)) => Piece::Text(value.to_string()),
                    None => continue,
                },
            });
        }
        pieces.into()
    }

    fn threads(&mut self, name: &Word) -> Vec<ThreadId> {
        self.tables.named_threads += self.tables.threads.get(&name.text).map_or(0, Vec::len);
        if self.tables.named_threads > MAX_NAMED_THREADS {
            self.diagnostics.add(
                &name.span,
                format!("a scenario's steps can start and join at most {MAX_NAMED_THREADS} threads in all"),
            );
            return Vec::new();
        }
        self.tables
            .threads
            .get(&name.text)
            .cloned()
            .unwrap_or_else(|| {
                self.diagnostics.unknown(
                    &name.span,
                    "thread",
                    &name.text,
                    self.tables.threads.keys().map(|name| &**name),
                );
                Vec::new()
            })
    }
}
