//! The rules for field and invocation instructions, with the protected check (JVMS 4.10.1.8).

use smallvec::SmallVec;

use super::type_state::TypeState;
use super::types::Type;
use super::{Loader, Method, Verified};
use crate::java::classfile::bytecode::{Instruction, op};
use crate::java::classfile::{Constant, INIT, MemberRef, OBJECT, RefKind, descriptor, flags};
use crate::java::hierarchy::Hierarchy;

impl<'a, L: Loader> Method<'_, 'a, L> {
    /// A call site reads as a static method of no class.
    fn reference(&self, instruction: &Instruction) -> Verified<L, MemberRef<'a>> {
        let reference = match (instruction.opcode, self.file.constant(instruction.index())) {
            (op::INVOKEDYNAMIC, Some(Constant::InvokeDynamic { name_and_type, .. })) => self
                .file
                .name_and_type(name_and_type)
                .map(|(name, descriptor)| MemberRef {
                    kind: RefKind::Method,
                    class: OBJECT,
                    name,
                    descriptor,
                }),
            (op::INVOKEDYNAMIC, _) => None,
            _ => self.file.member_ref(instruction.index()),
        };
        Ok(reference.ok_or("an instruction refers to a constant of the wrong kind")?)
    }

    pub(super) fn check_member_operands(&mut self, instruction: &Instruction) -> Verified<L> {
        let opcode = instruction.opcode;
        let reference = self.reference(instruction)?;
        let fits = match (opcode, reference.kind) {
            (op::GETSTATIC | op::PUTSTATIC, RefKind::Field) => return Ok(()),
            (op::GETFIELD | op::PUTFIELD, RefKind::Field)
                if self.types.infers || !reference.class.starts_with(b"[") =>
            {
                return Ok(());
            }
            (op::INVOKEVIRTUAL..=op::INVOKESTATIC | op::INVOKEDYNAMIC, RefKind::Method) => {
                instruction.extra == 0
            }
            (op::INVOKESPECIAL | op::INVOKESTATIC, RefKind::InterfaceMethod) => {
                self.file.major >= 52
            }
            (op::INVOKEINTERFACE, RefKind::InterfaceMethod) => {
                let slots = 1 + descriptor::parameters(reference.descriptor)
                    .map(descriptor::slots)
                    .sum::<usize>();
                instruction.extra as usize == slots << 8
            }
            _ => false,
        };
        if !fits
            || (reference.name.starts_with(b"<")
                && (opcode != op::INVOKESPECIAL || reference.name != INIT))
        {
            return Err("an instruction cannot use the member that it refers to".into());
        }
        if opcode == op::INVOKESPECIAL
            && reference.name != INIT
            && !self.may_invoke_special(reference)?
        {
            return Err(
                "invokespecial names neither this class, a superclass nor a direct superinterface"
                    .into(),
            );
        }
        Ok(())
    }

    fn may_invoke_special(&mut self, reference: MemberRef<'a>) -> Verified<L, bool> {
        let file = self.file;
        let path = self.types.path;
        if self.types.infers {
            return Ok(path
                .superclasses(self.types.class)
                .any(|class| path.name(class) == reference.class));
        } else if file
            .interfaces()
            .chain(file.superclass())
            .chain([file.name()])
            .any(|name| name == reference.class)
        {
            return Ok(true);
        }
        let named = self.types.class(reference.class);
        Ok(self.types.is_assignable(self.types.this, named)? && reference.kind == RefKind::Method)
    }

    pub(super) fn access_field(
        &mut self,
        instruction: &Instruction,
        frame: &mut TypeState,
    ) -> Verified<L> {
        let opcode = instruction.opcode;
        let reference = self.reference(instruction)?;
        let value = self.types.field(reference.descriptor);
        if matches!(opcode, op::PUTSTATIC | op::PUTFIELD) {
            self.pop(frame, value)?;
        }
        if matches!(opcode, op::GETFIELD | op::PUTFIELD) {
            let owner = self.types.class(reference.class);
            // A constructor may set its own class's fields before it calls another.
            let is_own = || {
                owner == self.types.this
                    && self
                        .file
                        .find(&self.file.fields, reference.name, reference.descriptor)
                        .is_some()
            };
            let object = match frame.pop()? {
                Type::UninitializedThis if opcode == op::PUTFIELD && is_own() => self.types.this,
                object => object,
            };
            self.types.require(object, owner, "the operand stack has")?;
            self.check_protected(reference, object)?;
        }
        if matches!(opcode, op::GETSTATIC | op::GETFIELD) {
            frame.push(value);
        }
        Ok(())
    }

    pub(super) fn invoke(
        &mut self,
        instruction: &Instruction,
        frame: &mut TypeState,
    ) -> Verified<L> {
        let reference = self.reference(instruction)?;
        let mut parameters = descriptor::parameters(reference.descriptor);
        for parameter in parameters
            .by_ref()
            .collect::<SmallVec<[_; 8]>>()
            .into_iter()
            .rev()
        {
            let wanted = self.types.field(parameter);
            self.pop(frame, wanted)?;
        }
        match instruction.opcode {
            op::INVOKESPECIAL if reference.name == INIT => self.construct(reference, frame)?,
            op::INVOKESPECIAL => drop(self.pop(frame, self.types.this)?),
            op::INVOKEVIRTUAL | op::INVOKEINTERFACE => {
                let owner = self.types.class(reference.class);
                let receiver = self.pop(frame, owner)?;
                let clones_array = receiver.dimensions() > 0
                    && reference.class == OBJECT
                    && reference.name == b"clone";
                if instruction.opcode == op::INVOKEVIRTUAL && !clones_array {
                    self.check_protected(reference, receiver)?;
                }
            }
            _ => {}
        }
        match parameters.result() {
            b"V" => {}
            result => frame.push(self.types.field(result)),
        }
        Ok(())
    }

    fn construct(&mut self, reference: MemberRef<'a>, frame: &mut TypeState) -> Verified<L> {
        let owner = self.types.class(reference.class);
        let object = frame.pop()?;
        let initialized = match object {
            Type::UninitializedThis
                if owner == self.types.this || Some(reference.class) == self.file.superclass() =>
            {
                frame.this_uninitialized = false;
                self.types.this
            }
            Type::Uninitialized(pc)
                if self
                    .index_at(pc)
                    .and_then(|new| self.file.class_name(self.instructions[new].index()))
                    == Some(reference.class) =>
            {
                self.check_protected(reference, owner)?;
                owner
            }
            _ => {
                return Err(
                    "a constructor is called on something that it cannot initialize".into(),
                );
            }
        };
        frame.replace(object, initialized);
        Ok(())
    }

    /// A protected member of a superclass in another package may be used only on this class's own instances.
    fn check_protected(&mut self, reference: MemberRef, object: Type) -> Verified<L> {
        let path = self.types.path;
        let class = self.types.class;
        let this = self.types.this;
        let named = if object == this {
            None
        } else {
            path.superclasses(class)
                .skip(1)
                .find(|&superclass| path.name(superclass) == reference.class)
        };
        let member = named.and_then(|named| match reference.kind {
            RefKind::Field => path.field(named, reference.name, reference.descriptor),
            _ => path.class_method(named, reference.name, reference.descriptor),
        });
        if member.is_some_and(|member| {
            member.is(flags::PROTECTED) && !path.same_package(class, member.class)
        }) && (!self.types.is_assignable(object, this)?
            || (object == Type::OBJECT && !self.types.infers))
        {
            return Err("a protected member is used on an object of another class".into());
        }
        Ok(())
    }
}
