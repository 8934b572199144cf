//! A lazy, zero-copy reader of class files (JVMS 4), versions 45 to 69.
//!
//! [`ClassFile::parse`] only finds where things are. The accessors are total: on a malformed class
//! they give `None` or an empty name, and never panic. [`format::check`] says whether the JVM would
//! accept it. Names stay in the file's modified UTF-8 and its internal form, with slashes.

pub mod bytecode;
mod bytes;
mod code;
pub mod descriptor;
pub mod format;
mod pool;

pub use bytes::{Bytes, Cursor};
pub use code::{Code, Handler};
pub use pool::{Constant, MemberRef, RefKind};

pub mod flags {
    pub const PUBLIC: u16 = 0x1;
    pub const PRIVATE: u16 = 0x2;
    pub const PROTECTED: u16 = 0x4;
    pub const STATIC: u16 = 0x8;
    pub const FINAL: u16 = 0x10;
    pub const SUPER: u16 = 0x20;
    pub const SYNCHRONIZED: u16 = 0x20;
    pub const VOLATILE: u16 = 0x40;
    pub const BRIDGE: u16 = 0x40;
    pub const TRANSIENT: u16 = 0x80;
    pub const VARARGS: u16 = 0x80;
    pub const NATIVE: u16 = 0x100;
    pub const INTERFACE: u16 = 0x200;
    pub const ABSTRACT: u16 = 0x400;
    pub const STRICT: u16 = 0x800;
    pub const SYNTHETIC: u16 = 0x1000;
    pub const ANNOTATION: u16 = 0x2000;
    pub const ENUM: u16 = 0x4000;
    pub const MODULE: u16 = 0x8000;
}

pub const OBJECT: &[u8] = b"java/lang/Object";
pub const INIT: &[u8] = b"<init>";
pub const CLINIT: &[u8] = b"<clinit>";
pub const MAGIC: [u8; 4] = [0xca, 0xfe, 0xba, 0xbe];

pub struct ClassFile {
    bytes: Bytes,
    pub major: u16,
    /// Where each constant's tag is. Zero for the indexes that hold none.
    pool: Box<[u32]>,
    pub flags: u16,
    /// Where `this_class` is.
    header: u32,
    pub fields: Box<[Member]>,
    pub methods: Box<[Member]>,
    attributes: u32,
}

/// A field or a method.
#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub flags: u16,
    pub name: u16,
    pub descriptor: u16,
    attributes: u32,
}

impl Member {
    /// Whether it has any of these flags.
    pub fn is(&self, flags: u16) -> bool {
        self.flags & flags != 0
    }
}

/// An entry of the `InnerClasses` attribute.
pub struct InnerClass {
    pub inner: u16,
    pub outer: u16,
    pub name: u16,
    pub flags: u16,
}

impl ClassFile {
    pub fn parse(bytes: Bytes) -> Result<Self, &'static str> {
        const TRUNCATED: &str = "the class file is truncated";
        let mut cursor = Cursor::new(&bytes);
        if cursor.take(4).ok_or(TRUNCATED)? != MAGIC {
            return Err("it does not begin with the magic number of a class file");
        }
        let (_minor, major) = cursor.u16().zip(cursor.u16()).ok_or(TRUNCATED)?;
        let pool = pool::locate(&mut cursor)?;
        let mut rest = || {
            let flags = cursor.u16()?;
            let header = cursor.position();
            cursor.take(4)?;
            cursor.table(2)?;
            let fields = members(&mut cursor)?;
            let methods = members(&mut cursor)?;
            let attributes = cursor.position();
            cursor.skip_attributes()?;
            Some((flags, header, fields, methods, attributes))
        };
        let (flags, header, fields, methods, attributes) = rest().ok_or(TRUNCATED)?;
        if !cursor.is_empty() {
            return Err("there are extra bytes at the end of the class file");
        }
        Ok(Self {
            bytes,
            major,
            pool,
            flags,
            header,
            fields,
            methods,
            attributes,
        })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    fn at(&self, offset: u32) -> Cursor<'_> {
        Cursor::new(&self.bytes[offset as usize..])
    }

    pub fn is(&self, flags: u16) -> bool {
        self.flags & flags != 0
    }

    pub fn name(&self) -> &[u8] {
        self.at(self.header)
            .u16()
            .and_then(|index| self.class_name(index))
            .unwrap_or_default()
    }

    fn superclass_index(&self) -> u16 {
        self.at(self.header + 2).u16().unwrap_or(0)
    }

    pub fn superclass(&self) -> Option<&[u8]> {
        self.class_name(self.superclass_index())
    }

    pub fn interfaces(&self) -> impl Iterator<Item = &[u8]> {
        self.at(self.header + 4)
            .indexes()
            .map(|index| self.class_name(index).unwrap_or_default())
    }

    pub fn name_of(&self, member: &Member) -> &[u8] {
        self.utf8(member.name).unwrap_or_default()
    }

    pub fn descriptor_of(&self, member: &Member) -> &[u8] {
        self.utf8(member.descriptor).unwrap_or_default()
    }

    /// The place of a member among `members`.
    pub fn find(&self, members: &[Member], name: &[u8], descriptor: &[u8]) -> Option<usize> {
        members.iter().position(|member| {
            self.name_of(member) == name && self.descriptor_of(member) == descriptor
        })
    }

    fn attributes_from<'a>(
        &'a self,
        mut cursor: Cursor<'a>,
    ) -> impl Iterator<Item = (Option<&'a [u8]>, Cursor<'a>)> {
        (0..cursor.u16().unwrap_or(0)).map_while(move |_| {
            cursor
                .attribute()
                .map(|(name, body)| (self.utf8(name), body))
        })
    }

    fn named<'a>(&'a self, attributes: Cursor<'a>, wanted: &[u8]) -> Option<Cursor<'a>> {
        self.attributes_from(attributes)
            .find(|&(name, _)| name == Some(wanted))
            .map(|(_, body)| body)
    }

    pub fn attribute(&self, name: &[u8]) -> Option<Cursor<'_>> {
        self.named(self.at(self.attributes), name)
    }

    pub fn attribute_of(&self, member: &Member, name: &[u8]) -> Option<Cursor<'_>> {
        self.named(self.at(member.attributes), name)
    }

    pub fn code(&self, method: &Member) -> Option<Code<'_>> {
        Code::parse(self, self.attribute_of(method, b"Code")?)
    }

    pub fn source_file(&self) -> Option<&[u8]> {
        self.utf8(self.attribute(b"SourceFile")?.u16()?)
    }

    /// The classes that an attribute such as `NestMembers` lists, if the class has it and is of version `since` or later.
    pub fn listed_classes(
        &self,
        attribute: &[u8],
        since: u16,
    ) -> Option<impl Iterator<Item = &[u8]> + use<'_>> {
        if self.major < since {
            return None;
        }
        let list = self.attribute(attribute)?;
        Some(list.indexes().filter_map(|index| self.class_name(index)))
    }

    pub fn inner_classes(&self) -> impl Iterator<Item = InnerClass> {
        let mut table = self
            .attribute(b"InnerClasses")
            .and_then(|mut attribute| attribute.table(8))
            .unwrap_or_default();
        std::iter::from_fn(move || {
            Some(InnerClass {
                inner: table.u16()?,
                outer: table.u16()?,
                name: table.u16()?,
                flags: table.u16()?,
            })
        })
    }

    /// A bootstrap method's handle, and its static arguments.
    pub fn bootstrap(&self, index: u16) -> Option<(u16, impl Iterator<Item = u16> + use<'_>)> {
        let mut methods = self.attribute(b"BootstrapMethods")?;
        methods.u16().filter(|&count| index < count)?;
        for _ in 0..index {
            methods.u16()?;
            methods.table(2)?;
        }
        Some((methods.u16()?, methods.indexes()))
    }

    /// Whether initializing an implementor initializes this interface (JVMS 5.5).
    pub fn has_default_methods(&self) -> bool {
        let is_default = |method: &Member| {
            !method.is(flags::ABSTRACT | flags::STATIC) && self.name_of(method) != CLINIT
        };
        self.is(flags::INTERFACE) && self.methods.iter().any(is_default)
    }
}

fn members(cursor: &mut Cursor) -> Option<Box<[Member]>> {
    let count = usize::from(cursor.u16()?);
    // A member takes at least eight bytes, so a count cannot ask for more room than the file fills.
    let mut members = Vec::with_capacity(count.min(cursor.len() / 8));
    for _ in 0..count {
        members.push(Member {
            flags: cursor.u16()?,
            name: cursor.u16()?,
            descriptor: cursor.u16()?,
            attributes: cursor.position(),
        });
        cursor.skip_attributes()?;
    }
    Some(members.into())
}

/// Decodes modified UTF-8.
pub fn text(bytes: &[u8]) -> String {
    simd_cesu8::mutf8::decode_lossy(bytes).into_owned()
}

/// `java/util/Map$Entry` as `java.util.Map$Entry`.
pub fn binary_name(internal: &[u8]) -> String {
    text(internal).replace('/', ".")
}

pub fn internal_name(binary: &str) -> Vec<u8> {
    simd_cesu8::mutf8::encode(&binary.replace('.', "/")).into_owned()
}

pub fn package_of(internal: &[u8]) -> &[u8] {
    &internal[..internal.iter().rposition(|&byte| byte == b'/').unwrap_or(0)]
}
