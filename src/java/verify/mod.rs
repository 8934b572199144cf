//! Bytecode verification (JVMS 4.10), as HotSpot does it.
//!
//! One set of instruction rules (`execute`, `members`) serves both verifiers: type checking against
//! stack maps, and type inference for classes older than version 50. Which classes they load, and
//! when, is part of the result, since loading can fail or block.

mod checking;
mod execute;
mod inference;
mod members;
mod stack_map;
mod type_state;
mod types;

use crate::java::classfile::bytecode::Instruction;
use crate::java::classfile::{
    CLINIT, ClassFile, Code, Handler, INIT, Member, OBJECT, descriptor, flags,
};
use crate::java::classpath::{ClassPath, ClassRef};
use type_state::TypeState;
use types::{Type, Types};

/// Why a class fails verification.
pub enum Refusal<E> {
    /// A `VerifyError`.
    Unsafe(String),
    /// A `ClassFormatError` that HotSpot finds only now.
    Malformed(&'static str),
    /// The same, in a stack map. No fallback on inference forgives that.
    Unreadable(&'static str),
    /// A class that the verifier needed could not be loaded.
    Unloadable(E),
}

pub struct Failure<E> {
    pub refusal: Refusal<E>,
    /// The method's place in its class.
    pub method: usize,
    pub pc: u32,
}

/// Loads classes for the verifier.
pub trait Loader {
    type Error;

    fn load(&mut self, name: &[u8]) -> Result<ClassRef, Self::Error>;
}

type Verified<L, T = ()> = Result<T, Refusal<<L as Loader>::Error>>;

impl<E> From<&'static str> for Refusal<E> {
    fn from(complaint: &'static str) -> Self {
        Self::Unsafe(complaint.to_owned())
    }
}

/// The class must have passed its format check.
pub fn verify<L: Loader>(
    path: &ClassPath,
    class: ClassRef,
    file: &ClassFile,
    loader: &mut L,
) -> Result<(), Failure<L::Error>> {
    let mut types = Types::new(path, class, file, loader);
    let mut all_methods = |infers: bool| {
        types.infers = infers;
        for (index, member) in file.methods.iter().enumerate() {
            let Some(code) = file.code(member) else {
                continue;
            };
            let mut method = Method {
                types: &mut types,
                file,
                member,
                code,
                pc: 0,
                instructions: Vec::new(),
                starts: Vec::new(),
            };
            let verified = method.decode().and_then(|()| {
                if infers {
                    method.infer()
                } else {
                    method.check()
                }
            });
            verified.map_err(|refusal| Failure {
                refusal,
                method: index,
                pc: method.pc,
            })?;
        }
        Ok(())
    };
    match all_methods(file.major < 50) {
        // Version 50 may fall back on inference.
        Err(Failure {
            refusal: Refusal::Unsafe(_) | Refusal::Malformed(_),
            ..
        }) if file.major == 50 => all_methods(true),
        verified => verified,
    }
}

struct Method<'m, 'a, L> {
    types: &'m mut Types<'a, L>,
    file: &'a ClassFile,
    member: &'a Member,
    code: Code<'a>,
    /// Where the verifier is.
    pc: u32,
    instructions: Vec<Instruction>,
    /// For each pc, the place of the instruction that starts there, plus one.
    starts: Vec<u16>,
}

impl<L: Loader> Method<'_, '_, L> {
    fn decode(&mut self) -> Verified<L> {
        self.starts = vec![0; self.code.bytes.len()];
        self.instructions.reserve(self.code.bytes.len() / 2 + 1);
        for instruction in self.code.instructions() {
            self.instructions.push(instruction);
            self.starts[instruction.pc as usize] = self.instructions.len() as u16;
        }
        self.pc = self.instructions.last().map_or(0, |last| last.next);
        if self.pc as usize != self.code.bytes.len() {
            return Err("bad instruction".into());
        }
        self.pc = 0;
        Ok(())
    }

    /// The place of the instruction that starts at a pc.
    fn index_at(&self, pc: impl TryInto<usize>) -> Option<usize> {
        usize::from(*self.starts.get(pc.try_into().ok()?)?).checked_sub(1)
    }

    fn is_range(&self, start: usize, end: usize) -> bool {
        self.index_at(start).is_some()
            && (end == self.code.bytes.len() || self.index_at(end).is_some())
    }

    /// Each handler, and what it catches.
    fn handlers(&mut self) -> Verified<L, Vec<(Handler, Type)>> {
        let throwable = self.types.class(b"java/lang/Throwable");
        let mut handlers = Vec::new();
        for handler in self.code.handlers() {
            if !self.is_range(handler.start.into(), handler.end.into())
                || self.index_at(handler.target).is_none()
            {
                return Err(Refusal::Malformed(
                    "an exception handler does not start or end at an instruction",
                ));
            }
            let caught = if handler.catch_type == 0 {
                throwable
            } else {
                self.types.constant(handler.catch_type)?
            };
            self.types.require(caught, throwable, "a handler catches")?;
            handlers.push((handler, caught));
        }
        Ok(handlers)
    }

    fn is_constructor(&self) -> bool {
        self.file.name_of(self.member) == INIT
    }

    /// The frame on entry. It has only as many locals as there are arguments.
    fn initial_frame(&mut self) -> TypeState {
        let mut frame = TypeState::default();
        if !self.member.is(flags::STATIC) && self.file.name_of(self.member) != CLINIT {
            frame.this_uninitialized = self.is_constructor() && self.file.name() != OBJECT;
            frame.locals.push(if frame.this_uninitialized {
                Type::UninitializedThis
            } else {
                self.types.this
            });
        }
        for parameter in descriptor::parameters(self.file.descriptor_of(self.member)) {
            frame.locals.extend(self.types.field(parameter).slots());
        }
        frame
    }
}
