//! The `Code` attribute (JVMS 4.7.3).

use super::bytecode::Instruction;
use super::{ClassFile, Cursor};

#[derive(Clone, Copy)]
pub struct Code<'a> {
    class: &'a ClassFile,
    pub max_stack: u16,
    pub max_locals: u16,
    pub bytes: &'a [u8],
    handlers: Cursor<'a>,
    pub(super) attributes: Cursor<'a>,
}

#[derive(Clone, Copy)]
pub struct Handler {
    pub start: u16,
    pub end: u16,
    pub target: u16,
    /// Zero catches everything.
    pub catch_type: u16,
}

impl Handler {
    pub fn covers(&self, pc: u32) -> bool {
        (self.start.into()..self.end.into()).contains(&pc)
    }
}

impl<'a> Code<'a> {
    pub(super) fn parse(class: &'a ClassFile, mut data: Cursor<'a>) -> Option<Self> {
        let max_stack = data.u16()?;
        let max_locals = data.u16()?;
        let length = data.u32()?;
        Some(Self {
            class,
            max_stack,
            max_locals,
            bytes: data.take(length as usize)?,
            handlers: data.table(8)?,
            attributes: data,
        })
    }

    pub fn handlers(&self) -> impl Iterator<Item = Handler> + use<'a> {
        let mut table = self.handlers;
        std::iter::from_fn(move || {
            Some(Handler {
                start: table.u16()?,
                end: table.u16()?,
                target: table.u16()?,
                catch_type: table.u16()?,
            })
        })
    }

    /// Every attribute of that name.
    pub fn attributes(&self, wanted: &'a [u8]) -> impl Iterator<Item = Cursor<'a>> + use<'a> {
        self.class
            .attributes_from(self.attributes)
            .filter(move |&(name, _)| name == Some(wanted))
            .map(|(_, body)| body)
    }

    /// The instructions in order, up to the first that cannot be decoded.
    pub fn instructions(&self) -> impl Iterator<Item = Instruction> + use<'a> {
        let bytes = self.bytes;
        std::iter::successors(Instruction::decode(bytes, 0), move |last| {
            Instruction::decode(bytes, last.next)
        })
    }

    pub fn line(&self, pc: u32) -> Option<u16> {
        let entries = self
            .attributes(b"LineNumberTable")
            .filter_map(|mut attribute| attribute.table(4));
        let entries =
            entries.flat_map(|mut table| std::iter::from_fn(move || table.u16().zip(table.u16())));
        entries
            .filter(|&(start, _)| u32::from(start) <= pc)
            .max_by_key(|&(start, _)| start)
            .map(|(_, line)| line)
    }
}
