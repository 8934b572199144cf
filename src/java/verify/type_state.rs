//! The types of the locals and the operand stack at one instruction.

use super::types::Type;

#[derive(Clone, Default, PartialEq)]
pub struct TypeState {
    /// Those past its end are [`Type::Top`].
    pub locals: Vec<Type>,
    pub stack: Vec<Type>,
    /// A constructor has not called another yet, and so cannot return.
    pub this_uninitialized: bool,
}

impl TypeState {
    pub fn local(&self, index: usize) -> Type {
        self.locals.get(index).copied().unwrap_or(Type::Top)
    }

    pub fn pop(&mut self) -> Result<Type, &'static str> {
        let mut pop = || self.stack.pop().ok_or("the operand stack is empty");
        match pop()? {
            Type::SecondHalf => pop(),
            single => Ok(single),
        }
    }

    pub fn push(&mut self, value: Type) {
        self.stack.extend(value.slots());
    }

    /// Writing either half of a long or a double destroys the other.
    pub fn store(&mut self, index: usize, value: Type) {
        let end = index + value.slots().count();
        if self.locals.len() < end {
            self.locals.resize(end, Type::Top);
        }
        if self.locals[index] == Type::SecondHalf {
            self.locals[index - 1] = Type::Top;
        }
        if self.local(end) == Type::SecondHalf {
            self.locals[end] = Type::Top;
        }
        for (slot, value) in self.locals[index..].iter_mut().zip(value.slots()) {
            *slot = value;
        }
    }

    pub fn slots(&mut self) -> impl Iterator<Item = &mut Type> {
        self.locals.iter_mut().chain(&mut self.stack)
    }

    pub fn replace(&mut self, old: Type, new: Type) {
        for slot in self.slots().filter(|slot| **slot == old) {
            *slot = new;
        }
    }
}
