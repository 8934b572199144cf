//! Verification by type inference (JVMS 4.10.2), with subroutines.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::type_state::TypeState;
use super::types::Type;
use super::{Loader, Method, Verified};
use crate::java::classfile::bytecode::{Instruction, op};

/// What is known before an instruction.
#[derive(Clone, PartialEq)]
struct Known {
    frame: TypeState,
    /// The subroutines that it is in, outermost first, each with the locals that it has used so far.
    subroutines: Vec<(u16, Rc<BTreeSet<usize>>)>,
}

impl Known {
    fn touch(&mut self, local: usize) {
        for (_, used) in self
            .subroutines
            .iter_mut()
            .filter(|(_, used)| !used.contains(&local))
        {
            Rc::make_mut(used).extend([local]);
        }
    }
}

struct Flow {
    before: Vec<Option<Known>>,
    /// Whether more than one way leads to an instruction, or a `ret` needs to know how it was reached.
    is_kept: Vec<bool>,
    changed: BTreeSet<usize>,
    /// The one `ret` of each subroutine.
    returns: FxHashMap<u16, usize>,
}

impl<L: Loader> Method<'_, '_, L> {
    pub(super) fn infer(&mut self) -> Verified<L> {
        let count = self.instructions.len();
        let mut flow = Flow {
            before: vec![None; count],
            is_kept: vec![false; count],
            changed: BTreeSet::from([0]),
            returns: FxHashMap::default(),
        };
        for index in 0..count {
            let instruction = self.instructions[index];
            self.pc = instruction.pc;
            self.check_operands(&instruction)?;
            flow.is_kept[index] |= index == 0 || matches!(instruction.opcode, op::JSR | op::RET);
            for target in instruction.targets(self.code.bytes) {
                flow.is_kept[self
                    .index_at(target)
                    .ok_or("a jump does not lead to an instruction")?] = true;
            }
        }
        let handlers = self.handlers()?;
        for target in handlers
            .iter()
            .filter_map(|(handler, _)| self.index_at(handler.target))
        {
            flow.is_kept[target] = true;
        }
        flow.before[0] = Some(Known {
            frame: self.initial_frame(),
            subroutines: Vec::new(),
        });
        while let Some(mut index) = flow.changed.pop_first() {
            let mut known = flow.before[index]
                .clone()
                .expect("what has changed has been reached");
            loop {
                let instruction = self.instructions[index];
                self.pc = instruction.pc;
                for &(handler, caught) in handlers
                    .iter()
                    .filter(|(handler, _)| handler.covers(instruction.pc))
                {
                    let mut thrown = known.clone();
                    thrown.frame.stack = vec![caught];
                    self.merge_into(&mut flow, handler.target.into(), &thrown)?;
                }
                self.step(&mut flow, index, &instruction, &mut known)?;
                index += 1;
                if !instruction.falls_through() {
                    break;
                } else if flow.is_kept.get(index) != Some(&false) {
                    self.merge_into(&mut flow, instruction.next as i32, &known)?;
                    break;
                }
            }
        }
        Ok(())
    }

    /// Executes an instruction, and passes the result on to wherever it jumps.
    fn step(
        &mut self,
        flow: &mut Flow,
        index: usize,
        instruction: &Instruction,
        known: &mut Known,
    ) -> Verified<L> {
        let opcode = instruction.opcode;
        let local = instruction.operand as usize;
        self.execute(instruction, &mut known.frame)?;
        if matches!(opcode, op::ILOAD..=op::ALOAD | op::ISTORE..=op::ASTORE | op::IINC | op::RET) {
            for (half, _) in known.frame.local(local).slots().enumerate() {
                known.touch(local + half);
            }
        }
        if matches!(opcode, op::JSR | op::RET) {
            for slot in known
                .frame
                .slots()
                .filter(|slot| matches!(slot, Type::Uninitialized(_)))
            {
                *slot = Type::Top;
            }
        }
        if opcode == op::JSR {
            if known
                .subroutines
                .iter()
                .any(|&(entry, _)| entry == instruction.index())
            {
                return Err("a subroutine calls itself".into());
            }
            known.subroutines.push((instruction.index(), Rc::default()));
            flow.changed.extend(flow.returns.get(&instruction.index()));
        } else if opcode == op::RET {
            return self.return_from_subroutine(flow, index, known.frame.local(local), known);
        }
        for target in instruction.targets(self.code.bytes) {
            self.merge_into(flow, target, known)?;
        }
        Ok(())
    }

    /// Each caller goes on with the locals that the subroutine used, and otherwise with its own.
    fn return_from_subroutine(
        &mut self,
        flow: &mut Flow,
        index: usize,
        address: Type,
        known: &Known,
    ) -> Verified<L> {
        let Type::ReturnAddress(entry) = address else {
            return Err("the operand of ret is not a return address".into());
        };
        let depth = known
            .subroutines
            .iter()
            .position(|&(other, _)| other == entry)
            .ok_or("ret leaves a subroutine that it is not in")?;
        if *flow.returns.entry(entry).or_insert(index) != index {
            return Err("a subroutine has more than one ret".into());
        }
        for caller in 0..self.instructions.len() {
            let call = self.instructions[caller];
            if call.opcode != op::JSR || call.index() != entry {
                continue;
            }
            let Some(before) = flow.before[caller].as_ref() else {
                continue;
            };
            let mut after = Known {
                frame: known.frame.clone(),
                subroutines: known.subroutines[..depth].to_vec(),
            };
            let pick = |local| {
                if known.subroutines[depth].1.contains(&local) {
                    known.frame.local(local)
                } else {
                    before.frame.local(local)
                }
            };
            after.frame.locals = (0..known.frame.locals.len().max(before.frame.locals.len()))
                .map(pick)
                .collect();
            drop_broken_pairs(&mut after.frame.locals);
            self.merge_into(flow, call.next as i32, &after)?;
        }
        Ok(())
    }

    fn merge_into(&mut self, flow: &mut Flow, pc: i32, arriving: &Known) -> Verified<L> {
        let index = self
            .index_at(pc)
            .ok_or("control falls off the end of the code")?;
        if arriving.frame.stack.len() > self.code.max_stack.into() {
            return Err("the operand stack overflows".into());
        }
        let merged = match &flow.before[index] {
            Some(known) if known == arriving => return Ok(()),
            Some(known) => self.merge(known, arriving)?,
            None => arriving.clone(),
        };
        if flow.before[index].as_ref() != Some(&merged) {
            flow.before[index] = Some(merged);
            flow.changed.insert(index);
        }
        Ok(())
    }

    fn merge(&mut self, known: &Known, arriving: &Known) -> Verified<L, Known> {
        let mut merge_all = |old: &[Type], new: &[Type]| -> Verified<L, Vec<Type>> {
            let merge = |(&old, &new): (&Type, &Type)| match old.is_initialized_reference()
                && new.is_initialized_reference()
            {
                true if self.types.is_assignable(new, old)? => Ok(old),
                true => self.types.merge(old, new),
                false => Ok(if old == new { old } else { Type::Top }),
            };
            old.iter().zip(new).map(merge).collect()
        };
        let old = &known.frame;
        let new = &arriving.frame;
        let stack = merge_all(&old.stack, &new.stack)?;
        let mut locals = merge_all(&old.locals, &new.locals)?;
        if old.stack.len() != new.stack.len()
            || stack
                .iter()
                .zip(&old.stack)
                .any(|(&merged, &old)| merged == Type::Top && old != Type::Top)
        {
            return Err("paths meet with different operand stacks".into());
        }
        drop_broken_pairs(&mut locals);
        let shared = |(entry, used): &(u16, Rc<BTreeSet<usize>>)| {
            let (_, other) = arriving
                .subroutines
                .iter()
                .find(|(other, _)| other == entry)?;
            Some((*entry, Rc::new(&**used | &**other)))
        };
        let frame = TypeState {
            locals,
            stack,
            this_uninitialized: old.this_uninitialized || new.this_uninitialized,
        };
        Ok(Known {
            frame,
            subroutines: known.subroutines.iter().filter_map(shared).collect(),
        })
    }
}

/// Makes half of a long or a double unusable.
fn drop_broken_pairs(locals: &mut [Type]) {
    for index in 0..locals.len() {
        let is_broken = match locals[index] {
            Type::SecondHalf => index == 0 || !locals[index - 1].is_wide(),
            first => first.is_wide() && locals.get(index + 1) != Some(&Type::SecondHalf),
        };
        if is_broken {
            locals[index] = Type::Top;
        }
    }
}
