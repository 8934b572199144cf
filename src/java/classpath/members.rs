//! Looking up fields and methods (JVMS 5.4.3.2 to 5.4.3.4), and selecting a method (JVMS 5.4.6).

use super::{ClassPath, ClassRef};
use crate::java::classfile::bytecode::op;
use crate::java::classfile::{ClassFile, Constant, Member, MemberRef, OBJECT, flags};
use crate::java::hierarchy::Hierarchy;

/// A field or a method, in the class that declares it.
#[derive(Clone, Copy)]
pub struct Declared<'a> {
    pub class: ClassRef,
    pub file: &'a ClassFile,
    pub member: &'a Member,
    /// Its place among the class's fields, or among its methods.
    pub index: u16,
}

impl<'a> Declared<'a> {
    pub fn name(&self) -> &'a [u8] {
        self.file.name_of(self.member)
    }

    pub fn descriptor(&self) -> &'a [u8] {
        self.file.descriptor_of(self.member)
    }

    /// Its descriptor does not tell, as that may be damaged.
    pub fn is_field(&self) -> bool {
        self.file
            .fields
            .as_ptr_range()
            .contains(&std::ptr::from_ref(self.member))
    }

    pub fn is(&self, flags: u16) -> bool {
        self.member.is(flags)
    }

    /// The methods that this method calls or makes a lambda of, and the statics that it reads.
    pub fn references(&self) -> impl Iterator<Item = MemberRef<'a>> + use<'a> {
        let file = self.file;
        let steps = file
            .code(self.member)
            .into_iter()
            .flat_map(|code| code.instructions());
        steps
            .filter(|step| {
                matches!(
                    step.opcode,
                    op::GETSTATIC | op::INVOKEVIRTUAL..=op::INVOKEDYNAMIC
                )
            })
            .filter_map(|step| {
                let Constant::InvokeDynamic { bootstrap, .. } = file.constant(step.index())? else {
                    return file.member_ref(step.index());
                };
                file.bootstrap(bootstrap)?
                    .1
                    .find_map(|argument| file.member_ref(file.method_handle(argument)?.1))
            })
    }
}

impl ClassPath {
    fn declared(
        &self,
        class: ClassRef,
        members: fn(&ClassFile) -> &[Member],
        name: &[u8],
        descriptor: &[u8],
    ) -> Option<Declared<'_>> {
        let file = self.file(class).ok()?;
        let index = file.find(members(file), name, descriptor)?;
        Some(Declared {
            class,
            file,
            member: &members(file)[index],
            index: index as u16,
        })
    }

    pub(crate) fn declared_method(
        &self,
        class: ClassRef,
        name: &[u8],
        descriptor: &[u8],
    ) -> Option<Declared<'_>> {
        self.declared(class, |file| &file.methods, name, descriptor)
    }

    pub(crate) fn methods(&self, class: ClassRef) -> impl Iterator<Item = Declared<'_>> {
        self.members(class, |file| &file.methods)
    }

    pub(crate) fn fields(&self, class: ClassRef) -> impl Iterator<Item = Declared<'_>> {
        self.members(class, |file| &file.fields)
    }

    fn members(
        &self,
        class: ClassRef,
        members: fn(&ClassFile) -> &[Member],
    ) -> impl Iterator<Item = Declared<'_>> {
        let file = self.file(class).into_iter();
        file.flat_map(move |file| {
            members(file)
                .iter()
                .enumerate()
                .map(move |(index, member)| Declared {
                    class,
                    file,
                    member,
                    index: index as u16,
                })
        })
    }

    pub(crate) fn field(
        &self,
        class: ClassRef,
        name: &[u8],
        descriptor: &[u8],
    ) -> Option<Declared<'_>> {
        self.supertypes(class)
            .find_map(|class| self.declared(class, |file| &file.fields, name, descriptor))
    }

    /// Looks in the class and its superclasses alone.
    pub(crate) fn class_method(
        &self,
        class: ClassRef,
        name: &[u8],
        descriptor: &[u8],
    ) -> Option<Declared<'_>> {
        self.superclasses(class)
            .find_map(|class| self.declared_method(class, name, descriptor))
    }

    /// The method that a reference through a class or an interface resolves to.
    pub(crate) fn method(
        &self,
        class: ClassRef,
        name: &[u8],
        descriptor: &[u8],
    ) -> Option<Declared<'_>> {
        // An interface inherits only the public instance methods of Object.
        let is_inherited = |found: &Declared| {
            found.class == class
                || !self.is_interface(class)
                || (found.is(flags::PUBLIC) && !found.is(flags::STATIC))
        };
        let found = self
            .class_method(class, name, descriptor)
            .filter(is_inherited);
        found
            .or_else(|| self.polymorphic_method(class, name))
            .or_else(|| self.interface_method(class, name, descriptor))
    }

    /// The methods of method and variable handles that take any descriptor (JVMS 2.9.3).
    fn polymorphic_method(&self, class: ClassRef, name: &[u8]) -> Option<Declared<'_>> {
        let is_handle = |&class: &ClassRef| {
            matches!(
                self.name(class),
                b"java/lang/invoke/MethodHandle" | b"java/lang/invoke/VarHandle"
            )
        };
        let mut methods = self.methods(self.superclasses(class).find(is_handle)?);
        methods.find(|method| {
            method.name() == name && method.is(flags::NATIVE) && method.is(flags::VARARGS)
        })
    }

    /// A maximally specific superinterface method: one with a body, if there is such.
    fn interface_method(
        &self,
        class: ClassRef,
        name: &[u8],
        descriptor: &[u8],
    ) -> Option<Declared<'_>> {
        let interfaces = self
            .supertypes(class)
            .filter(|&supertype| self.name(supertype) != OBJECT && self.is_interface(supertype));
        let declared =
            interfaces.filter_map(|interface| self.declared_method(interface, name, descriptor));
        let candidates: smallvec::SmallVec<[_; 4]> = declared
            .filter(|method| !method.is(flags::PRIVATE | flags::STATIC))
            .collect();
        let is_overridden = |method: &Declared| {
            candidates.iter().any(|other| {
                other.class != method.class && self.is_subtype(other.class, method.class)
            })
        };
        candidates
            .iter()
            .find(|method| !method.is(flags::ABSTRACT) && !is_overridden(method))
            .or_else(|| candidates.iter().find(|method| method.is(flags::ABSTRACT)))
            .copied()
    }

    /// The method that a virtual call of `resolved` runs on an instance of `class`.
    pub(crate) fn select<'a>(
        &'a self,
        class: ClassRef,
        resolved: Declared<'a>,
    ) -> Option<Declared<'a>> {
        if resolved.is(flags::PRIVATE | flags::FINAL) || resolved.class == class {
            return Some(resolved);
        }
        let name = resolved.name();
        let descriptor = resolved.descriptor();
        let overrides = |method: &Declared| {
            !method.is(flags::PRIVATE | flags::STATIC)
                && (resolved.is(flags::PUBLIC | flags::PROTECTED)
                    || self.same_package(method.class, resolved.class))
        };
        let found = self.superclasses(class).find_map(|class| {
            self.declared_method(class, name, descriptor)
                .filter(overrides)
        });
        found.or_else(|| self.interface_method(class, name, descriptor))
    }
}
