//! Resolving symbolic references (JVMS 5.4.3), with access control (JVMS 5.4.4).

use rustc_hash::FxHashSet;

use super::fault::{Fault, fault};
use super::loading::Linker;
use crate::java::Throwable::{
    AbstractMethodError, IllegalAccessError, IncompatibleClassChangeError, InstantiationError,
    NoSuchFieldError, NoSuchMethodError,
};
use crate::java::classfile::bytecode::{self, op};
use crate::java::classfile::{
    CLINIT, ClassFile, Constant, INIT, Member, MemberRef, OBJECT, RefKind, descriptor, flags,
};
use crate::java::classpath::{ClassRef, Declared};
use crate::java::hierarchy::Hierarchy;

/// The code that holds a reference.
#[derive(Clone, Copy)]
pub struct Referrer<'a> {
    pub class: ClassRef,
    pub file: &'a ClassFile,
    pub method: &'a Member,
}

impl Linker<'_> {
    /// Resolves the constant at `index`, as the instruction `opcode` does.
    pub fn resolve(&self, from: Referrer, opcode: u8, index: u16) -> Result<(), Fault> {
        match (opcode, from.file.constant(index)) {
            (op::NEW, _) => self.instantiate(from, from.file.class_name(index).unwrap_or(OBJECT)),
            (_, Some(Constant::Member { .. })) => from
                .file
                .member_ref(index)
                .map_or(Ok(()), |member| self.resolve_member(from, opcode, member)),
            _ => self.resolve_loadable(from, index),
        }
    }

    /// Dynamic constants can have others as arguments, to any depth.
    fn resolve_loadable(&self, from: Referrer, index: u16) -> Result<(), Fault> {
        let file = from.file;
        let mut next = Some(index);
        let mut pending = Vec::new();
        let mut seen = FxHashSet::default();
        let resolve_all = |descriptor| -> Result<(), Fault> {
            for name in descriptor::classes(descriptor) {
                self.resolve_class(from, name)?;
            }
            Ok(())
        };
        while let Some(index) = next {
            match file.constant(index) {
                Some(Constant::Class(name)) => {
                    self.resolve_class(from, file.utf8(name).unwrap_or(OBJECT))?;
                }
                Some(Constant::MethodType(descriptor)) => {
                    resolve_all(file.utf8(descriptor).unwrap_or_default())?
                }
                Some(Constant::MethodHandle { kind, member }) => {
                    if let Some((opcode, member)) =
                        bytecode::of_handle(kind).zip(file.member_ref(member))
                    {
                        self.resolve_member(from, opcode, member)?;
                        resolve_all(member.descriptor)?;
                        if member.name == INIT {
                            self.instantiate(from, member.class)?;
                        }
                    }
                }
                Some(
                    Constant::Dynamic {
                        bootstrap,
                        name_and_type,
                    }
                    | Constant::InvokeDynamic {
                        bootstrap,
                        name_and_type,
                    },
                ) if seen.insert(index) => {
                    resolve_all(file.name_and_type(name_and_type).unwrap_or_default().1)?;
                    pending.extend(
                        file.bootstrap(bootstrap)
                            .into_iter()
                            .flat_map(|(handle, arguments)| arguments.chain([handle])),
                    );
                }
                _ => {}
            }
            next = pending.pop();
        }
        Ok(())
    }

    /// An array has the members of Object.
    fn resolve_class(&self, from: Referrer, name: &[u8]) -> Result<ClassRef, Fault> {
        let class = self.load_named(descriptor::element_class(name).unwrap_or(OBJECT))?;
        self.check_class_access(from.class, class)?;
        if name.starts_with(b"[") {
            self.load_named(OBJECT)
        } else {
            Ok(class)
        }
    }

    fn instantiate(&self, from: Referrer, name: &[u8]) -> Result<(), Fault> {
        let class = self.resolve_class(from, name)?;
        if self
            .path
            .file(class)
            .is_ok_and(|file| file.is(flags::ABSTRACT | flags::INTERFACE))
        {
            let what = if self.path.is_interface(class) {
                "an interface"
            } else {
                "abstract"
            };
            return Err(fault(
                InstantiationError,
                class,
                format!(
                    "{} is instantiated, but is {what}",
                    self.path.binary_name(class)
                ),
            ));
        }
        Ok(())
    }

    pub fn check_class_access(&self, from: ClassRef, class: ClassRef) -> Result<(), Fault> {
        let path = self.path;
        let why = if !path.file(class).is_ok_and(|file| file.is(flags::PUBLIC))
            && !path.same_package(from, class)
        {
            "is not public".to_owned()
        } else if self.jdk >= 9 && !path.is_in_jdk(from) && !path.is_exported(class) {
            format!(
                "is in a package that {} does not export",
                path.source(class).name
            )
        } else {
            return Ok(());
        };
        Err(fault(
            IllegalAccessError,
            class,
            format!("{} {why}", path.binary_name(class)),
        ))
    }

    fn resolve_member(
        &self,
        from: Referrer,
        opcode: u8,
        reference: MemberRef,
    ) -> Result<(), Fault> {
        let path = self.path;
        let MemberRef {
            kind,
            name,
            descriptor,
            ..
        } = reference;
        let named = self.resolve_class(from, reference.class)?;
        let refuse = |error, class, why: &str| {
            Err(fault(
                error,
                class,
                format!(
                    "{} {why}",
                    descriptor::java_member(path.name(class), name, descriptor)
                ),
            ))
        };
        if kind != RefKind::Field && path.is_interface(named) != (kind == RefKind::InterfaceMethod)
        {
            let why = if kind == RefKind::Method {
                "a class, but is an interface"
            } else {
                "an interface, but is a class"
            };
            return Err(fault(
                IncompatibleClassChangeError,
                named,
                format!("{} is used as {why}", path.binary_name(named)),
            ));
        }
        let (found, absent) = match kind {
            RefKind::Field => (path.field(named, name, descriptor), NoSuchFieldError),
            _ if name == INIT => (
                path.declared_method(named, name, descriptor),
                NoSuchMethodError,
            ),
            _ => (path.method(named, name, descriptor), NoSuchMethodError),
        };
        let Some(member) = found else {
            return refuse(absent, named, "does not exist");
        };
        let clones_array = reference.class.starts_with(b"[") && name == b"clone";
        let initializer = if member.is(flags::STATIC) {
            CLINIT
        } else {
            INIT
        };
        let may_write_final = member.class == from.class
            && (from.file.major < 53 || from.file.name_of(from.method) == initializer);
        match opcode {
            _ if !clones_array && !self.can_access(from, named, member) => {
                let visibility = [
                    (flags::PRIVATE, "is private"),
                    (flags::PROTECTED, "is protected"),
                ]
                .into_iter()
                .find(|&(flag, _)| member.is(flag));
                refuse(
                    IllegalAccessError,
                    member.class,
                    visibility.map_or("is package-private", |(_, words)| words),
                )
            }
            _ if member.is(flags::STATIC)
                != matches!(opcode, op::GETSTATIC | op::PUTSTATIC | op::INVOKESTATIC) =>
            {
                refuse(
                    IncompatibleClassChangeError,
                    member.class,
                    if member.is(flags::STATIC) {
                        "is static"
                    } else {
                        "is not static"
                    },
                )
            }
            op::PUTSTATIC | op::PUTFIELD if member.is(flags::FINAL) && !may_write_final => {
                refuse(IllegalAccessError, member.class, "is written, but is final")
            }
            // javac writes bridges to abstract methods, which every concrete subclass replaces.
            op::INVOKESPECIAL if from.method.is(flags::BRIDGE) && from.file.is(flags::ABSTRACT) => {
                Ok(())
            }
            op::INVOKESPECIAL if self.special_target(from, named, member).is(flags::ABSTRACT) => {
                refuse(
                    AbstractMethodError,
                    member.class,
                    "is called directly, but is abstract",
                )
            }
            _ => Ok(()),
        }
    }

    /// A call through `super` starts from the direct superclass, whichever class it names.
    fn special_target<'a>(
        &'a self,
        from: Referrer,
        named: ClassRef,
        member: Declared<'a>,
    ) -> Declared<'a> {
        let is_super_call =
            named != from.class && member.name() != INIT && !self.path.is_interface(named);
        let start = if is_super_call {
            self.path.superclass(from.class)
        } else {
            None
        };
        start
            .and_then(|superclass| {
                self.path
                    .method(superclass, member.name(), member.descriptor())
            })
            .unwrap_or(member)
    }

    fn can_access(&self, from: Referrer, named: ClassRef, member: Declared) -> bool {
        let path = self.path;
        let class = from.class;
        let through_kin = || {
            member.is(flags::STATIC)
                || path.is_subtype(class, named)
                || path.is_subtype(named, class)
        };
        // HotSpot lets the classes of one old JAR use each other's members, as old compilers relied on that.
        let is_old = || {
            from.file.major < 49
                && member.file.major < 49
                && std::ptr::eq(path.source(class), path.source(member.class))
        };
        member.is(flags::PUBLIC)
            || member.class == class
            || (member.is(flags::PROTECTED)
                && !path.is_interface(class)
                && path.is_subtype(class, member.class)
                && through_kin())
            || if member.is(flags::PRIVATE) {
                self.nest_host(class) == self.nest_host(member.class)
            } else {
                path.same_package(class, member.class)
            }
            || is_old()
    }

    /// A class whose host does not acknowledge it is its own host.
    fn nest_host(&self, class: ClassRef) -> ClassRef {
        let host = || {
            let file = self.path.file(class).ok().filter(|file| file.major >= 55)?;
            let host = self
                .load_named(file.class_name(file.attribute(b"NestHost")?.u16()?)?)
                .ok()?;
            let mut members = self
                .path
                .file(host)
                .ok()?
                .listed_classes(b"NestMembers", 55)?;
            (self.path.same_package(class, host) && members.any(|name| name == file.name()))
                .then_some(host)
        };
        host().unwrap_or(class)
    }
}
