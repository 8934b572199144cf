//! The constant pool (JVMS 4.4).

use super::{ClassFile, Cursor};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant<'a> {
    Utf8(&'a [u8]),
    Integer(i32),
    Float,
    Long(i64),
    Double,
    Class(u16),
    String(u16),
    Member {
        kind: RefKind,
        class: u16,
        name_and_type: u16,
    },
    NameAndType(u16, u16),
    MethodHandle {
        kind: u8,
        member: u16,
    },
    MethodType(u16),
    Dynamic {
        bootstrap: u16,
        name_and_type: u16,
    },
    InvokeDynamic {
        bootstrap: u16,
        name_and_type: u16,
    },
    Module(u16),
    Package(u16),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefKind {
    Field,
    Method,
    InterfaceMethod,
}

/// A symbolic reference to a field or a method.
#[derive(Clone, Copy, Debug)]
pub struct MemberRef<'a> {
    pub kind: RefKind,
    pub class: &'a [u8],
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
}

pub(super) fn locate(cursor: &mut Cursor) -> Result<Box<[u32]>, &'static str> {
    const TRUNCATED: &str = "the class file is truncated in its constant pool";
    let count = usize::from(cursor.u16().ok_or(TRUNCATED)?);
    let mut offsets = Vec::with_capacity(count.min(cursor.len()));
    offsets.push(0);
    while offsets.len() < count {
        offsets.push(cursor.position());
        let size = match cursor.u8().ok_or(TRUNCATED)? {
            1 => cursor.u16().ok_or(TRUNCATED)?.into(),
            7 | 8 | 16 | 19 | 20 => 2,
            15 => 3,
            3 | 4 | 9..=12 | 17 | 18 => 4,
            5 | 6 => {
                offsets.push(0);
                8
            }
            _ => return Err("a constant has an unknown tag"),
        };
        cursor.take(size).ok_or(TRUNCATED)?;
    }
    if offsets.len() == count {
        Ok(offsets.into())
    } else {
        Err("the constant pool has a wrong size")
    }
}

impl ClassFile {
    /// The number of the pool's indexes, of which 0 is unused.
    pub fn pool_size(&self) -> u16 {
        self.pool.len() as u16
    }

    #[inline]
    fn tagged(&self, index: u16) -> Option<(u8, Cursor<'_>)> {
        let mut cursor = self.at(*self
            .pool
            .get(usize::from(index))
            .filter(|&&offset| offset != 0)?);
        Some((cursor.u8()?, cursor))
    }

    pub fn constant(&self, index: u16) -> Option<Constant<'_>> {
        let (tag, mut data) = self.tagged(index)?;
        let member = |kind, mut data: Cursor| {
            Some(Constant::Member {
                kind,
                class: data.u16()?,
                name_and_type: data.u16()?,
            })
        };
        Some(match tag {
            1 => Constant::Utf8(self.utf8(index)?),
            3 => Constant::Integer(data.u32()? as i32),
            4 => Constant::Float,
            5 => Constant::Long(i64::from_be_bytes(data.array()?)),
            6 => Constant::Double,
            7 => Constant::Class(data.u16()?),
            8 => Constant::String(data.u16()?),
            9 => member(RefKind::Field, data)?,
            10 => member(RefKind::Method, data)?,
            11 => member(RefKind::InterfaceMethod, data)?,
            12 => Constant::NameAndType(data.u16()?, data.u16()?),
            15 => Constant::MethodHandle {
                kind: data.u8()?,
                member: data.u16()?,
            },
            16 => Constant::MethodType(data.u16()?),
            17 => Constant::Dynamic {
                bootstrap: data.u16()?,
                name_and_type: data.u16()?,
            },
            18 => Constant::InvokeDynamic {
                bootstrap: data.u16()?,
                name_and_type: data.u16()?,
            },
            19 => Constant::Module(data.u16()?),
            _ => Constant::Package(data.u16()?),
        })
    }

    #[inline]
    pub fn utf8(&self, index: u16) -> Option<&[u8]> {
        let (1, mut data) = self.tagged(index)? else {
            return None;
        };
        let length = data.u16()?;
        data.take(length.into())
    }

    pub fn class_name(&self, index: u16) -> Option<&[u8]> {
        let (7, mut data) = self.tagged(index)? else {
            return None;
        };
        self.utf8(data.u16()?)
    }

    /// The class entry that using this constant resolves.
    pub fn class_entry(&self, index: u16) -> Option<u16> {
        match self.constant(index)? {
            Constant::Class(_) => Some(index),
            Constant::Member { class, .. } => Some(class),
            _ => None,
        }
    }

    /// Every class that the pool names.
    pub fn class_names(&self) -> impl Iterator<Item = &[u8]> {
        (1..self.pool_size()).filter_map(|index| self.class_name(index))
    }

    /// Every string literal.
    pub fn strings(&self) -> impl Iterator<Item = &[u8]> {
        (1..self.pool_size()).filter_map(|index| match self.constant(index)? {
            Constant::String(text) => self.utf8(text),
            _ => None,
        })
    }

    /// A handle's kind, and the index of its member.
    pub fn method_handle(&self, index: u16) -> Option<(u8, u16)> {
        if let Constant::MethodHandle { kind, member } = self.constant(index)? {
            Some((kind, member))
        } else {
            None
        }
    }

    pub fn name_and_type(&self, index: u16) -> Option<(&[u8], &[u8])> {
        let (12, mut data) = self.tagged(index)? else {
            return None;
        };
        self.utf8(data.u16()?).zip(self.utf8(data.u16()?))
    }

    pub fn member_ref(&self, index: u16) -> Option<MemberRef<'_>> {
        let Constant::Member {
            kind,
            class,
            name_and_type,
        } = self.constant(index)?
        else {
            return None;
        };
        let (name, descriptor) = self.name_and_type(name_and_type)?;
        Some(MemberRef {
            kind,
            class: self.class_name(class)?,
            name,
            descriptor,
        })
    }
}
