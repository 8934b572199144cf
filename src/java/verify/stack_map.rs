//! Reading the `StackMapTable` attribute (JVMS 4.7.4).

use std::rc::Rc;

use super::type_state::TypeState;
use super::types::Type;
use super::{Loader, Method, Refusal, Verified};
use crate::java::classfile::Cursor;
use crate::java::classfile::bytecode::op;

const TRUNCATED: &str = "the StackMapTable attribute is truncated";
const TOO_LARGE: &str = "a stack map frame is larger than the method's frame";

/// A declared frame. Most have the locals of the one before, and share them.
pub struct Declared {
    pub pc: u32,
    pub locals: Rc<[Type]>,
    pub stack: Vec<Type>,
    pub this_uninitialized: bool,
}

impl<L: Loader> Method<'_, '_, L> {
    /// The declared frames, in order.
    pub(super) fn stack_map(&mut self, initial: &TypeState) -> Verified<L, Vec<Declared>> {
        let Some(mut data) = self
            .code
            .attributes(b"StackMapTable")
            .next()
            .filter(|data| !data.is_empty())
        else {
            return Ok(Vec::new());
        };
        let short = |data: &mut Cursor| data.u16().ok_or(Refusal::Unreadable(TRUNCATED));
        let mut frames: Vec<Declared> = Vec::new();
        let mut locals = Rc::<[Type]>::from(&initial.locals[..]);
        let mut this_uninitialized = initial.this_uninitialized;
        for _ in 0..short(&mut data)? {
            let kind = data.u8().ok_or(Refusal::Unreadable(TRUNCATED))?;
            let delta = match kind {
                0..128 => u16::from(kind % 64),
                128..247 => {
                    return Err(Refusal::Unreadable(
                        "a stack map frame is of a reserved type",
                    ));
                }
                247.. => short(&mut data)?,
            };
            let mut stack = Vec::new();
            match kind {
                64..128 | 247 => self.read_types(&mut data, 1, &mut stack)?,
                248..=250 => {
                    let chop = |end: usize, _| {
                        end.checked_sub(if locals[..end].last() == Some(&Type::SecondHalf) {
                            2
                        } else {
                            1
                        })
                    };
                    let end =
                        (kind..251)
                            .try_fold(locals.len(), chop)
                            .ok_or(Refusal::Malformed(
                                "a stack map frame removes too many locals",
                            ))?;
                    locals = locals[..end].into();
                    this_uninitialized = false;
                }
                252.. => {
                    let (mut changed, count) = if kind == 255 {
                        (Vec::new(), short(&mut data)?)
                    } else {
                        (locals.to_vec(), u16::from(kind - 251))
                    };
                    self.read_types(&mut data, count, &mut changed)?;
                    // HotSpot looks at this before it reads on, and only this fault lets a class of version 50 fail over.
                    if changed.len() > self.code.max_locals.into() {
                        return Err(Refusal::Malformed(TOO_LARGE));
                    }
                    locals = changed.into();
                    this_uninitialized = this_uninitialized && kind != 255;
                    let count = if kind == 255 { short(&mut data)? } else { 0 };
                    self.read_types(&mut data, count, &mut stack)?;
                }
                _ => {}
            }
            this_uninitialized |= stack.contains(&Type::UninitializedThis)
                || (kind > 247 && locals.contains(&Type::UninitializedThis));
            if stack.len() > self.code.max_stack.into() {
                return Err(Refusal::Malformed(TOO_LARGE));
            }
            let pc = frames.last().map_or(0, |last| last.pc + 1) + u32::from(delta);
            self.index_at(pc)
                .ok_or("a stack map frame is not at an instruction")?;
            frames.push(Declared {
                pc,
                locals: locals.clone(),
                stack,
                this_uninitialized,
            });
        }
        if data.is_empty() {
            Ok(frames)
        } else {
            Err(Refusal::Unreadable(
                "the StackMapTable attribute has a wrong length",
            ))
        }
    }

    fn read_types(&mut self, data: &mut Cursor, count: u16, into: &mut Vec<Type>) -> Verified<L> {
        const PLAIN: [Type; 7] = [
            Type::Top,
            Type::Int,
            Type::Float,
            Type::Double,
            Type::Long,
            Type::Null,
            Type::UninitializedThis,
        ];
        for _ in 0..count {
            let mut read = || match data.u8()? {
                7 => self.types.constant(data.u16()?).ok(),
                8 => data.u16().map(Type::Uninitialized),
                tag => PLAIN.get(usize::from(tag)).copied(),
            };
            let read = read().ok_or(Refusal::Unreadable(
                "a stack map frame has a malformed type",
            ))?;
            if let Type::Uninitialized(pc) = read
                && self
                    .index_at(pc)
                    .is_none_or(|new| self.instructions[new].opcode != op::NEW)
            {
                return Err(Refusal::Malformed(
                    "a stack map frame has an object that no `new` makes",
                ));
            }
            into.extend(read.slots());
        }
        Ok(())
    }
}
