//! Verification by type checking (JVMS 4.10.1): one pass, against the frames that the method declares.

use super::stack_map::Declared;
use super::type_state::TypeState;
use super::types::Type;
use super::{Loader, Method, Refusal, Verified};
use crate::java::classfile::Handler;
use crate::java::classfile::bytecode::op;

impl<L: Loader> Method<'_, '_, L> {
    pub(super) fn check(&mut self) -> Verified<L> {
        let handlers = self.handlers()?;
        self.check_local_variable_tables()?;
        let mut frame = self.initial_frame();
        let declared = self.stack_map(&frame)?;
        let mut upcoming = declared.iter().peekable();
        let mut is_reached = true;
        for index in 0..self.instructions.len() {
            let instruction = self.instructions[index];
            self.pc = instruction.pc;
            if let Some(here) = upcoming.next_if(|next| next.pc == self.pc) {
                if is_reached {
                    self.flow(&frame, &frame.stack, here)?;
                }
                here.locals[..].clone_into(&mut frame.locals);
                here.stack.clone_into(&mut frame.stack);
                frame.this_uninitialized = here.this_uninitialized;
            } else if !is_reached {
                return Err("there is no stack map frame after a jump".into());
            }
            self.check_operands(&instruction)?;
            self.flow_to_handlers(&frame, &handlers, &declared)?;
            let was_uninitialized = frame.this_uninitialized;
            self.execute(&instruction, &mut frame)?;
            // A constructor can throw before or after it has initialized its object.
            if instruction.opcode == op::INVOKESPECIAL
                && handlers.iter().any(|(handler, _)| handler.covers(self.pc))
            {
                self.flow_to_handlers(
                    &TypeState {
                        this_uninitialized: was_uninitialized,
                        ..frame.clone()
                    },
                    &handlers,
                    &declared,
                )?;
            }
            for target in instruction.targets(self.code.bytes) {
                self.flow(&frame, &frame.stack, frame_at(&declared, target)?)?;
            }
            is_reached = instruction.falls_through();
        }
        if is_reached {
            Err("control falls off the end of the code".into())
        } else {
            Ok(())
        }
    }

    fn check_local_variable_tables(&self) -> Verified<L> {
        for mut table in self
            .code
            .attributes(b"LocalVariableTable")
            .filter_map(|mut attribute| attribute.table(10))
        {
            while let (Some(start), Some(length), Some(_)) =
                (table.u16(), table.u16(), table.take(6))
            {
                if !self.is_range(start.into(), usize::from(start) + usize::from(length)) {
                    return Err(Refusal::Malformed(
                        "a local variable does not start or end at an instruction",
                    ));
                }
            }
        }
        Ok(())
    }

    fn flow_to_handlers(
        &mut self,
        frame: &TypeState,
        handlers: &[(Handler, Type)],
        declared: &[Declared],
    ) -> Verified<L> {
        let pc = self.pc;
        let covering = handlers.iter().filter(|(handler, _)| handler.covers(pc));
        for &(handler, caught) in covering {
            self.flow(frame, &[caught], frame_at(declared, handler.target.into())?)?;
        }
        Ok(())
    }

    /// Requires the locals of `frame`, with `stack`, to be assignable to a declared frame.
    fn flow(&mut self, frame: &TypeState, stack: &[Type], to: &Declared) -> Verified<L> {
        if stack.len() != to.stack.len() || (frame.this_uninitialized && !to.this_uninitialized) {
            return Err(Refusal::Unsafe(format!(
                "the stack map frame at {} does not fit",
                to.pc
            )));
        }
        let locals = to
            .locals
            .iter()
            .enumerate()
            .map(|(index, &wanted)| (frame.local(index), wanted));
        let pairs = locals
            .chain(stack.iter().copied().zip(to.stack.iter().copied()))
            .filter(|(found, wanted)| found != wanted);
        for (found, wanted) in pairs {
            self.types
                .require(found, wanted, "a stack map frame gets")?;
        }
        Ok(())
    }
}

fn frame_at(declared: &[Declared], pc: i32) -> Result<&Declared, &'static str> {
    let index = declared.binary_search_by_key(&pc, |frame| frame.pc as i32);
    index
        .map(|index| &declared[index])
        .map_err(|_| "there is no stack map frame where a jump or a handler leads")
}
