//! What each instruction needs of a frame, and does to it (JVMS 4.10.1.9).

use super::type_state::TypeState;
use super::types::Type;
use super::{Loader, Method, Refusal, Verified};
use crate::java::classfile::bytecode::{self, Instruction, op};
use crate::java::classfile::{Constant, descriptor};

/// The kinds of value in the order of the opcodes that load, store and return them. None is a reference.
const KINDS: [Option<Type>; 5] = [
    Some(Type::Int),
    Some(Type::Long),
    Some(Type::Float),
    Some(Type::Double),
    None,
];
/// The same for the elements of arrays.
const ELEMENTS: &[u8] = b"IJFDLBCS";

impl<L: Loader> Method<'_, '_, L> {
    /// The checks that need no frame (JVMS 4.9.1). They hold for unreachable code too.
    pub(super) fn check_operands(&mut self, instruction: &Instruction) -> Verified<L> {
        let Instruction {
            opcode,
            operand,
            extra,
            pc,
            ..
        } = *instruction;
        let is_legal = match opcode {
            op::ILOAD..=op::ALOAD | op::ISTORE..=op::ASTORE | op::IINC | op::RET => {
                operand
                    + i32::from(matches!(
                        opcode,
                        op::LLOAD | op::DLOAD | op::LSTORE | op::DSTORE
                    ))
                    < self.code.max_locals.into()
            }
            op::LDC | op::LDC2_W => {
                self.constant_type(instruction.index())?.is_wide() == (opcode == op::LDC2_W)
            }
            op::TABLESWITCH | op::LOOKUPSWITCH => {
                let padding = &self.code.bytes[pc as usize + 1..][..bytecode::padding(pc)];
                let is_sorted = instruction
                    .cases(self.code.bytes)
                    .is_sorted_by(|a, b| a.0 < b.0);
                is_sorted && (self.file.major >= 51 || padding.iter().all(|&byte| byte == 0))
            }
            op::GETSTATIC..=op::INVOKEDYNAMIC => return self.check_member_operands(instruction),
            op::NEW => self.types.constant(instruction.index())?.dimensions() == 0,
            op::NEWARRAY => (4..=11).contains(&operand),
            op::ANEWARRAY => self.types.constant(instruction.index())?.dimensions() < 255,
            op::MULTIANEWARRAY => (1..=self
                .types
                .constant(instruction.index())?
                .dimensions()
                .into())
                .contains(&extra),
            op::CHECKCAST | op::INSTANCEOF => self.file.class_name(instruction.index()).is_some(),
            _ => true,
        };
        if is_legal {
            Ok(())
        } else {
            Err("an instruction has an illegal operand".into())
        }
    }

    fn constant_type(&mut self, index: u16) -> Verified<L, Type> {
        Ok(match self.file.constant(index) {
            Some(Constant::Integer(_)) => Type::Int,
            Some(Constant::Float) => Type::Float,
            Some(Constant::Long(_)) => Type::Long,
            Some(Constant::Double) => Type::Double,
            Some(Constant::String(_)) => self.types.class(b"java/lang/String"),
            Some(Constant::Class(_)) if self.file.major >= 49 => {
                self.types.class(b"java/lang/Class")
            }
            Some(Constant::MethodHandle { .. }) => {
                self.types.class(b"java/lang/invoke/MethodHandle")
            }
            Some(Constant::MethodType(_)) => self.types.class(b"java/lang/invoke/MethodType"),
            Some(Constant::Dynamic { name_and_type, .. }) => self
                .types
                .field(self.file.name_and_type(name_and_type).unwrap_or_default().1),
            _ => return Err("a constant cannot be loaded".into()),
        })
    }

    pub(super) fn pop(&mut self, frame: &mut TypeState, wanted: Type) -> Verified<L, Type> {
        let found = frame.pop()?;
        self.types
            .require(found, wanted, "the operand stack has")
            .map(|()| found)
    }

    /// Requires a primitive kind, or any reference, initialized or not.
    fn require_kind(&mut self, found: Type, kind: Option<Type>, what: &str) -> Verified<L, Type> {
        if kind.is_some() || !found.is_uninitialized() {
            self.types
                .require(found, kind.unwrap_or(Type::OBJECT), what)?;
        }
        Ok(found)
    }

    fn pop_array(&mut self, frame: &mut TypeState, element: u8) -> Verified<L, Type> {
        self.pop(frame, Type::Int)?;
        Ok(match (frame.pop()?, element) {
            (Type::Null, b'L') => Type::Null,
            (array, b'L') => array
                .component()
                .ok_or("the operand is not an array of references")?,
            (Type::Null, _)
            | (
                Type::Primitives {
                    element: b'Z',
                    dimensions: 1,
                },
                b'B',
            ) => Type::primitive(element),
            (array, _) => self
                .types
                .require(
                    array,
                    Type::Primitives {
                        element,
                        dimensions: 1,
                    },
                    "the array is",
                )
                .map(|()| Type::primitive(element))?,
        })
    }

    pub(super) fn execute(
        &mut self,
        instruction: &Instruction,
        frame: &mut TypeState,
    ) -> Verified<L> {
        let opcode = instruction.opcode;
        let local = instruction.operand as usize;
        if let Some((popped, pushed)) = bytecode::signature(opcode) {
            for &kind in popped.iter().rev() {
                self.pop(frame, Type::primitive(kind)).map(drop)?;
            }
            for &kind in pushed.iter() {
                frame.push(Type::primitive(kind));
            }
        } else if let Some((top, below)) = bytecode::shuffle(opcode) {
            let start = frame
                .stack
                .len()
                .checked_sub(top + below)
                .ok_or("the operand stack is empty")?;
            let involved = &frame.stack[start..];
            if involved[0] == Type::SecondHalf
                || involved[below] == Type::SecondHalf
                || (!self.types.infers && involved.contains(&Type::Top))
            {
                return Err(
                    "an instruction splits a long or a double, or moves an unusable value".into(),
                );
            }
            bytecode::apply_shuffle(opcode, &mut frame.stack);
        } else {
            self.execute_other(instruction, local, frame)?;
        }
        if frame.stack.len() > self.code.max_stack.into() {
            Err("the operand stack overflows".into())
        } else {
            Ok(())
        }
    }

    fn execute_other(
        &mut self,
        instruction: &Instruction,
        local: usize,
        frame: &mut TypeState,
    ) -> Verified<L> {
        let opcode = instruction.opcode;
        let offset = |first: u8| usize::from(opcode - first);
        match opcode {
            op::ACONST_NULL => frame.push(Type::Null),
            op::LDC | op::LDC2_W => frame.push(self.constant_type(instruction.index())?),
            op::ILOAD..=op::ALOAD => frame.push(self.require_kind(
                frame.local(local),
                KINDS[offset(op::ILOAD)],
                "a local holds",
            )?),
            op::ISTORE..=op::ASTORE => match frame.pop()? {
                address @ Type::ReturnAddress(_) if opcode == op::ASTORE => {
                    frame.store(local, address)
                }
                value => frame.store(
                    local,
                    self.require_kind(value, KINDS[offset(op::ISTORE)], "the operand stack has")?,
                ),
            },
            op::IINC => self
                .types
                .require(frame.local(local), Type::Int, "a local holds")?,
            op::IALOAD..=op::SALOAD => self
                .pop_array(frame, ELEMENTS[offset(op::IALOAD)])
                .map(|element| frame.push(element))?,
            op::IASTORE..=op::SASTORE => {
                let element = ELEMENTS[offset(op::IASTORE)];
                self.pop(
                    frame,
                    if element == b'L' {
                        Type::OBJECT
                    } else {
                        Type::primitive(element)
                    },
                )?;
                self.pop_array(frame, element)?;
            }
            op::IF_ACMPEQ
            | op::IF_ACMPNE
            | op::IFNULL
            | op::IFNONNULL
            | op::MONITORENTER
            | op::MONITOREXIT => {
                for _ in 0..if opcode <= op::IF_ACMPNE { 2 } else { 1 } {
                    match frame.pop()? {
                        value if self.types.infers && opcode < op::IFNULL => {
                            self.types
                                .require(value, Type::OBJECT, "the operand stack has")?
                        }
                        value => drop(self.require_kind(value, None, "the operand stack has")?),
                    }
                }
            }
            op::JSR if self.types.infers => frame.push(Type::ReturnAddress(instruction.index())),
            op::RET if self.types.infers => {}
            op::IRETURN..=op::RETURN => {
                self.execute_return(KINDS.get(offset(op::IRETURN)).copied(), frame)?
            }
            op::GETSTATIC..=op::PUTFIELD => self.access_field(instruction, frame)?,
            op::INVOKEVIRTUAL..=op::INVOKEDYNAMIC => self.invoke(instruction, frame)?,
            op::NEW => frame.push(Type::Uninitialized(instruction.pc as u16)),
            op::NEWARRAY | op::ANEWARRAY | op::MULTIANEWARRAY => {
                for _ in 0..instruction.extra.max(1) {
                    self.pop(frame, Type::Int).map(drop)?;
                }
                frame.push(match opcode {
                    op::NEWARRAY => Type::Primitives {
                        element: b"ZCFDBSIJ"[local - 4],
                        dimensions: 1,
                    },
                    _ => self.types.constant(instruction.index()).map(|named| {
                        named
                            .with_dimensions(named.dimensions() + u8::from(opcode == op::ANEWARRAY))
                    })?,
                });
            }
            op::ARRAYLENGTH => match frame.pop()? {
                array if array == Type::Null || array.dimensions() > 0 => frame.push(Type::Int),
                _ => return Err("the operand of arraylength is not an array".into()),
            },
            op::ATHROW => {
                let throwable = self.types.class(b"java/lang/Throwable");
                self.pop(frame, throwable)?;
            }
            op::CHECKCAST | op::INSTANCEOF => {
                self.pop(frame, Type::OBJECT)?;
                frame.push(if opcode == op::CHECKCAST {
                    self.types.constant(instruction.index())?
                } else {
                    Type::Int
                });
            }
            _ => return Err("jsr and ret are not allowed in this version of class file".into()),
        }
        Ok(())
    }

    /// `kind` is what the instruction returns: none for `return`.
    fn execute_return(&mut self, kind: Option<Option<Type>>, frame: &mut TypeState) -> Verified<L> {
        match (
            kind,
            descriptor::parameters(self.file.descriptor_of(self.member)).result(),
        ) {
            (None, b"V") if self.is_constructor() && frame.this_uninitialized => {
                Err("a constructor returns without calling super() or this()".into())
            }
            (None, b"V") => Ok(()),
            (None, _) | (_, b"V") => Err(Refusal::from(
                "the return instruction does not fit the method's type",
            )),
            (Some(kind), result) => {
                let value = self.require_kind(frame.pop()?, kind, "the operand stack has")?;
                let result = self.types.field(result);
                self.types.require(value, result, "it returns")
            }
        }
    }
}
