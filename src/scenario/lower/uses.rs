//! Uses of classes and their members. This is where active use differs from passive (JLS 12.4.1).

use super::Lowerer;
use super::classes::OBJECT;
use super::members::Sort;
use super::steps::Emitter;
use crate::java::Throwable;
use crate::java::hierarchy::Hierarchy;
use crate::model::program::{BindingId, Cell, CellId, ClassId, Instr, Referrer, Request, Trigger};
use crate::scenario::spelling::Word;
use crate::scenario::step::{ClassUse, Member, MemberUse};

/// What a step finds in a field.
pub enum Field {
    /// A compile-time constant, whose use loads and initializes nothing.
    Constant(i32),
    Static(CellId),
}

impl Lowerer<'_, '_> {
    /// Resolves a class that the code names. None if that is bound to fail.
    pub(super) fn resolve(&mut self, out: &mut Emitter, name: &Word) -> Option<ClassId> {
        let binding = self.bind(out.loader(), name);
        if &*name.text != OBJECT {
            let request = self.request_by(out, binding);
            out.code.push(match out.via {
                None => Instr::Entry(self.cell(Cell::Entry(out.referrer, request))),
                Some(_) => Instr::Require(request),
            });
        }
        let found = self.program[binding].yields;
        if found.is_none() && out.is_written {
            self.namesakes(name);
        }
        found
    }

    /// Resolves the class that `print` needs. A built-in loader would do nothing that can be seen.
    pub(super) fn resolve_system(&mut self, out: &mut Emitter) {
        if out.own_loader.is_builtin() {
            return;
        }
        let name = "java.lang.System".into();
        let binding = self.bind(out.own_loader, &name);
        if self.program[binding].yields.is_none() {
            self.namesakes(&name);
        }
        let request = self.request(binding, Some(&out.domain));
        out.code.push(Instr::ImplicitEntry(
            self.cell(Cell::Entry(out.referrer, request)),
        ));
    }

    /// Resolves a class for real code, which goes on if the class cannot be loaded: it may be testing for an optional one.
    pub(super) fn resolve_for(
        &mut self,
        out: &mut Emitter,
        referrer: &Word,
        name: &Word,
    ) -> Option<()> {
        if &*name.text == OBJECT {
            return None;
        }
        let seen = self.bind(out.own_loader, referrer);
        // A call of a virtual method can lead into a class that the caller's loader does not see.
        let referrer = match self.program[seen].yields {
            Some(class) => class,
            None => *self.tables.namesakes.get(&referrer.text)?.first()?,
        };
        let (loader, domain) = (
            self.program[referrer].loader,
            self.program[referrer].domain.clone(),
        );
        if loader.is_builtin() {
            return None;
        }
        let binding = self.bind(loader, name);
        let program = &self.program;
        let is_whole = |class: ClassId| {
            program[class].parse_error.is_none()
                && program[class].hierarchy_error.is_none()
                && program[class]
                    .supertypes()
                    .all(|it| program[it].yields.is_some())
        };
        if program[binding]
            .yields
            .is_some_and(|class| program.supertypes(class).all(is_whole))
        {
            let request = self.request(binding, Some(&domain));
            out.code.push(Instr::ImplicitEntry(
                self.cell(Cell::Entry(Referrer::Class(referrer), request)),
            ));
        } else {
            out.code.push(Instr::ImplicitMiss(binding));
        }
        Some(())
    }

    /// A step with `via` brings no protection domain.
    fn request_by(&mut self, out: &Emitter, binding: BindingId) -> Request {
        self.request(binding, out.via.is_none().then_some(&out.domain))
    }

    fn link(&mut self, out: &mut Emitter, class: ClassId) {
        self.activate(class);
        out.code.push(Instr::Link(class));
    }

    fn initialize(&mut self, out: &mut Emitter, class: ClassId, trigger: Trigger) {
        self.link(out, class);
        out.code.push(Instr::Initialize(class, trigger));
    }

    pub(super) fn for_name(&mut self, out: &mut Emitter, name: &Word) -> Option<ClassId> {
        let binding = self.bind(out.loader(), name);
        if &*name.text != OBJECT {
            let request = self.request_by(out, binding);
            out.code.push(Instr::ForName(request));
        }
        let class = self.program[binding].yields?;
        self.initialize(out, class, Trigger::Reflection);
        Some(class)
    }

    pub(super) fn use_class(
        &mut self,
        out: &mut Emitter,
        how: ClassUse,
        name: &Word,
    ) -> Option<()> {
        // These two may name a class that does not exist, but several words are surely a slip.
        if matches!(how, ClassUse::ForName | ClassUse::Load)
            && name.text.contains(char::is_whitespace)
            && out.is_written
        {
            self.namesakes(name);
        }
        match how {
            ClassUse::Load => {
                let binding = self.bind(out.loader(), name);
                out.code.push(Instr::LoadClass(binding));
            }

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
                    let reference = self.cell(Cell::Reference {
                        holder: out.class(),
                        kept: class,
                    });
                    out.code.push(Instr::Keep(reference));
                }
            }
            ClassUse::Forget => {
                self.namesakes(name);
                let binding = self.bind(out.loader(), name);
                let kept = self.program[binding].yields?;
                let reference = self.cell(Cell::Reference {
                    holder: out.class(),
                    kept,
                });
                out.code.push(Instr::Forget(reference));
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

    /// Returns the field that it names, unless it names a method or is bound to fail.
    pub(super) fn use_member(
        &mut self,
        out: &mut Emitter,
        how: MemberUse,
        member: &Member,
    ) -> Option<Field> {
        let (sort, absent) = match how {
            MemberUse::Get | MemberUse::Put(_) | MemberUse::Assert(_) => {
                (Sort::Field, Throwable::NoSuchFieldError)
            }
            MemberUse::Call | MemberUse::Handle | MemberUse::Invoke => {
                (Sort::Method, Throwable::NoSuchMethodError)
            }
        };
        let binding = self.bind(out.loader(), &member.class);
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
            return Some(Field::Constant(constant));
        }
        self.resolve(out, &member.class);
        let (Some(class), Some(declarer)) = (class, found.map(|found| found.declarer)) else {
            out.code.push(Instr::Throw(absent));
            return None;
        };
        if matches!(how, MemberUse::Handle | MemberUse::Invoke) {
            self.link(out, class);
        }
        let constraints = self.member_constraints(out.loader(), declarer, name);
        out.code.extend(constraints);
        match how {
            MemberUse::Handle => {}
            MemberUse::Invoke => self.initialize(out, declarer, Trigger::Handle),
            MemberUse::Call => self.initialize(out, declarer, Trigger::Method),
            _ => self.initialize(out, declarer, Trigger::Field(name.clone())),
        }
        match how {
            MemberUse::Handle => {}
            MemberUse::Call | MemberUse::Invoke => {
                out.code.push(Instr::Call(self.method(declarer, name)))
            }
            _ => {
                return Some(Field::Static(
                    self.cell(Cell::Static(declarer, name.clone())),
                ));
            }
        }
        None
    }
}
