//! Steps to instructions. This is where active use differs from passive (JLS 12.4.1).

use super::Lowerer;
use super::classes::OBJECT;
use super::members::Sort;
use crate::java::Throwable;
use crate::java::hierarchy::Hierarchy;
use crate::model::program::{
    Body, BodyId, Cell, CellId, ClassId, Instr, LoaderId, Owner, Piece, Position, Reading, Site,
    SiteId, ThreadId, Trigger,
};
use crate::scenario::step::{ClassUse, Kind, Member, MemberUse, Monitor, Part, Step};
use crate::scenario::word::Word;
use crate::support::id::Id;

/// A step that names a thread with a `count` is an instruction for each of them.
const MAX_NAMED_THREADS: usize = 2_000_000;

/// The instructions of one step, and where it runs.
struct Emitter {
    /// The class whose code this is.
    class: Option<ClassId>,
    /// The loader that resolves the step's class.
    loader: LoaderId,
    /// Whether that loader is the code's own, so that the class is named by its constant pool.
    is_own_loader: bool,
    /// A real class's steps may name what is missing. That fails at run time, and is no mistake in the file.
    is_written: bool,
    code: Vec<Instr>,
}

impl Lowerer<'_, '_> {
    pub(super) fn add_body(&mut self, owner: Owner) -> BodyId {
        self.program.bodies.push(Body {
            owner,
            monitor: None,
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

    fn nested_body(&mut self, within: BodyId, code: Vec<Instr>, site: SiteId) -> BodyId {
        let body = self.add_body(self.program[within].owner.clone());
        self.program[body].nested = true;
        self.program[body].code = code.into_iter().map(|instr| (instr, site)).collect();
        body
    }

    pub(super) fn lower_steps(&mut self, outermost: BodyId, steps: &[Step]) {
        let owner = self.program[outermost].owner.clone();
        let own_loader = match owner {
            Owner::Thread(thread) => self.program[thread].loader,
            Owner::Clinit(class) | Owner::Method(class, _) | Owner::Verifier(class) => {
                self.program[class].loader
            }
        };
        let mut open: Vec<(&Monitor, &Step, BodyId)> = Vec::new();
        for step in steps {
            let body = open.last().map_or(outermost, |&(.., block)| block);
            if let Kind::Unlock(monitor) = &step.kind {
                self.unlock(&mut open, monitor, step);
                continue;
            }
            let is_written = matches!(step.place, Position::Scenario(_));
            if !is_written {
                self.tables.real_code = xxhash_rust::xxh3::xxh3_64_with_seed(
                    step.text.as_bytes(),
                    self.tables.real_code,
                );
            }
            let site = self.add_site(step.text.clone(), step.place.clone());
            self.program[site].shows_itself = step.shows_itself();
            let mut used = step.via.as_ref().and_then(|via| self.loader(via));
            let loader = used.unwrap_or(own_loader);
            let mut out = Emitter {
                class: owner.class(),
                loader,
                is_own_loader: used.is_none(),
                is_written,
                code: Vec::new(),
            };
            if let Kind::Lock(monitor) = &step.kind {
                let block = self.nested_body(body, Vec::new(), site);
                self.program[block].monitor = self.monitor(&mut out, monitor, &mut used);
                out.code.push(Instr::Call(block));
                open.push((monitor, step, block));
            } else {
                self.step(&mut out, step, own_loader, body, site);
            }
            let mut code = out.code;
            // Clearing a static needs no reference to the loader.
            let uses_loader = !matches!(step.kind, Kind::Class(ClassUse::Forget, _));
            if let Some(loader) =
                used.filter(|&loader| uses_loader && self.program[loader].root.is_some())
            {
                code = vec![Instr::Using(loader, self.nested_body(body, code, site))];
            }
            if step.caught {
                code = vec![Instr::Try(self.nested_body(body, code, site))];
            }
            self.program[body]
                .code
                .extend(code.into_iter().map(|instr| (instr, site)));
        }
        for (_, step, _) in open {
            self.diagnostics.advise(
                &step.span(),
                "this lock is never released",
                "add its `unlock` to the same list of steps",
            );
        }
    }

    fn unlock(
        &mut self,
        open: &mut Vec<(&Monitor, &Step, BodyId)>,
        monitor: &Monitor,
        step: &Step,
    ) {
        let Some(index) = open.iter().rposition(|(locked, ..)| locked.is(monitor)) else {
            return self.diagnostics.advise(
                &step.span(),
                "this monitor is not locked here",
                "locks nest within one list of steps",
            );
        };
        if let Some((_, inner, _)) = open[index + 1..].last() {
            self.diagnostics.advise(
                &step.span(),
                "locks are released out of order",
                format!("`{}` came later, so it must end first", inner.text),
            );
        }
        open.remove(index);
    }

    fn monitor(
        &mut self,
        out: &mut Emitter,
        monitor: &Monitor,
        used: &mut Option<LoaderId>,
    ) -> Option<CellId> {
        let cell = match monitor {
            Monitor::Named(name) => Cell::Monitor(name.text.clone()),
            Monitor::Class(name) => Cell::ClassMonitor(self.resolve(out, name)?),
            Monitor::Loader(name) => {
                *used = self.loader(name);
                return used.map(|loader| self.program[loader].monitor);
            }
        };
        Some(self.cell(cell))
    }

    fn step(
        &mut self,
        out: &mut Emitter,
        step: &Step,
        own_loader: LoaderId,
        body: BodyId,
        site: SiteId,
    ) -> Option<()> {
        match &step.kind {
            // The dictionary of every loader has this name, but `loadClass` locks before it looks.
            Kind::Class(ClassUse::Load, name) if &*name.text == OBJECT => {
                let block = self.nested_body(body, Vec::new(), site);
                let binding = self.bind(out.loader, name);
                self.program[block].monitor = self.program[binding].lock;
                out.code.push(Instr::Call(block));
            }
            Kind::Class(how, name) => self.use_class(out, *how, name)?,
            Kind::Member(how, member) => drop(self.use_member(out, *how, member, None)),
            Kind::Cast { class, to } => {
                self.namesakes(class);
                let found = self.for_name(out, class);
                out.loader = own_loader;
                out.is_own_loader = true;
                let wanted = self.resolve(out, to)?;
                if &*to.text != OBJECT && !self.program.is_subtype(found?, wanted) {
                    out.code.push(Instr::Throw(Throwable::ClassCastException));
                }
            }
            Kind::Print(parts) => {
                let piece = |part: &Part| match part {
                    Part::Text(text) => Piece::Text(text.clone()),
                    Part::Argument(member) => {
                        match self.use_member(out, MemberUse::Get, member, Some(Reading::Argument))
                        {
                            Some(constant) => Piece::Text(constant.to_string()),
                            None => Piece::Argument,
                        }
                    }
                };
                let pieces = parts.iter().map(piece).collect();
                out.code.push(Instr::Print(pieces));
            }
            Kind::Start(name) => {
                for thread in self.threads(name) {
                    self.program[thread].needs_start = true;
                    out.code.push(Instr::Start(thread));
                }
            }
            Kind::Join(name) => out
                .code
                .extend(self.threads(name).into_iter().map(Instr::Join)),
            Kind::Throw(thrown) => out.code.push(Instr::Throw(*thrown)),
            Kind::Spin => out.code.push(Instr::Spin),
            Kind::Work(cost) => out.code.push(Instr::Work(*cost)),
            Kind::Drop(name) => out.code.push(Instr::Drop(self.loader(name)?)),
            Kind::Collect(name) => out.code.push(Instr::Collect(self.loader(name)?)),
            Kind::Lock(_) | Kind::Unlock(_) => unreachable!("locks open and close bodies"),
        }
        Some(())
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

    /// Resolves a class that the code names. None if that is bound to fail.
    fn resolve(&mut self, out: &mut Emitter, name: &Word) -> Option<ClassId> {
        let binding = self.bind(out.loader, name);
        if &*name.text != OBJECT {
            let entry = out
                .class
                .filter(|_| out.is_own_loader)
                .map(|class| self.cell(Cell::Entry(class, binding)));
            out.code.push(if out.is_own_loader {
                Instr::Entry(binding, entry)
            } else {
                Instr::Require(binding)
            });
        }
        let found = self.program[binding].yields;
        if found.is_none() && out.is_written {
            self.namesakes(name);
        }
        found
    }

    fn link(&mut self, out: &mut Emitter, class: ClassId) {
        self.activate(class);
        out.code.push(Instr::Link(class));
    }

    fn initialize(&mut self, out: &mut Emitter, class: ClassId, trigger: Trigger) {
        self.link(out, class);
        out.code.push(Instr::Initialize(class, trigger));
    }

    fn for_name(&mut self, out: &mut Emitter, name: &Word) -> Option<ClassId> {
        let binding = self.bind(out.loader, name);
        if &*name.text != OBJECT {
            out.code.push(Instr::ForName(binding));
        }
        let class = self.program[binding].yields?;
        self.initialize(out, class, Trigger::Reflection);
        Some(class)
    }

    fn use_class(&mut self, out: &mut Emitter, how: ClassUse, name: &Word) -> Option<()> {
        // These two may name a class that does not exist, but several words are surely a slip.
        if matches!(how, ClassUse::ForName | ClassUse::Load)
            && name.text.contains(char::is_whitespace)
            && out.is_written
        {
            self.namesakes(name);
        }
        match how {
            ClassUse::Load => out.code.push(Instr::LoadClass(self.bind(out.loader, name))),
            ClassUse::ForName => drop(self.for_name(out, name)),
            ClassUse::Mention => drop(self.resolve(out, name)),
            ClassUse::Link => {
                let class = self.resolve(out, name)?;
                self.link(out, class);
            }
            ClassUse::New | ClassUse::Keep => {
                let class = self.resolve(out, name)?;
                if self.program[class].is_interface && out.is_written {
                    self.diagnostics.advise(
                        &name.span,
                        format!("`{}` is an interface", name.text),
                        "`forname` initializes one",
                    );
                }
                self.initialize(out, class, Trigger::New);
                if how == ClassUse::Keep {
                    out.code.push(Instr::Keep(
                        self.cell(Cell::Reference {
                            holder: out.class,
                            kept: class,
                        }),
                        true,
                    ));
                }
            }
            ClassUse::Forget => {
                self.namesakes(name);
                let binding = self.bind(out.loader, name);
                let kept = self.program[binding].yields?;
                out.code.push(Instr::Keep(
                    self.cell(Cell::Reference {
                        holder: out.class,
                        kept,
                    }),
                    false,
                ));
            }
            ClassUse::Main => {
                self.namesakes(name);
                let class = self.for_name(out, name)?;
                let main = "main".into();
                let found = self
                    .tables
                    .members
                    .find(&self.program, class, Sort::Method, &main)?;
                out.code
                    .push(Instr::Call(self.method(found.declarer, &main)));
            }
        }
        Some(())
    }

    /// Returns the value of a compile-time constant, whose use loads and initializes nothing.
    fn use_member(
        &mut self,
        out: &mut Emitter,
        how: MemberUse,
        member: &Member,
        argument: Option<Reading>,
    ) -> Option<i32> {
        let (sort, absent) = match how {
            MemberUse::Get | MemberUse::Put(_) | MemberUse::Assert { .. } => {
                (Sort::Field, Throwable::NoSuchFieldError)
            }
            MemberUse::Call | MemberUse::Handle | MemberUse::Invoke => {
                (Sort::Method, Throwable::NoSuchMethodError)
            }
        };
        let reading = match how {
            MemberUse::Assert { equal, value } => Some(Reading::Assert { equal, value }),
            _ => argument,
        };
        let binding = self.bind(out.loader, &member.class);
        let name = &member.name.text;
        let class = self.program[binding].yields;
        let found =
            class.and_then(|class| self.tables.members.find(&self.program, class, sort, name));
        if let Some(constant) = found
            .or_else(|| self.compiled_against(member, sort))?
            .constant
        {
            if let MemberUse::Put(_) = how {
                self.diagnostics.add(
                    &member.name.span,
                    format!("`{name}` is a constant, and cannot be written"),
                );
            }
            if reading.is_some_and(|reading| !reading.accepts(constant)) {
                out.code.push(Instr::Throw(Throwable::AssertionError));
            }
            return Some(constant);
        }
        self.resolve(out, &member.class);
        let (Some(class), Some(declarer)) = (class, found.map(|found| found.declarer)) else {
            out.code.push(Instr::Throw(absent));
            return None;
        };
        if matches!(how, MemberUse::Handle | MemberUse::Invoke) {
            self.link(out, class);
        }
        out.code
            .extend(self.member_constraints(out.loader, declarer, name));
        match how {
            MemberUse::Handle => {}
            MemberUse::Invoke => self.initialize(out, declarer, Trigger::Handle),
            MemberUse::Call => self.initialize(out, declarer, Trigger::Method),
            _ => self.initialize(out, declarer, Trigger::Field(name.clone())),
        }
        let mut field = || self.cell(Cell::Static(declarer, name.clone()));
        out.code.push(match (how, reading) {
            (MemberUse::Put(value), _) => Instr::Put(field(), value),
            (_, Some(reading)) => Instr::Get(field(), reading),
            (MemberUse::Call | MemberUse::Invoke, _) => Instr::Call(self.method(declarer, name)),
            _ => return None,
        });
        None
    }
}
