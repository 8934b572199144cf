//! Deriving a class from its file (JVMS 5.3.5), and verifying it. Each is done once, from any thread.

use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use super::fault::{Fault, Reason, fault, missing};
use crate::java::Throwable;
use crate::java::classfile::{ClassFile, INIT, binary_name, descriptor, flags, format};
use crate::java::classpath::{ClassPath, ClassRef, SourceKind};
use crate::java::hierarchy::Hierarchy;
use crate::java::verify::{self, Refusal};

pub struct Linker<'a> {
    pub path: &'a ClassPath,
    pub jdk: u32,
    loaded: Vec<OnceLock<Result<(), Fault>>>,
    verified: Vec<OnceLock<Option<Box<Unverified>>>>,
}

/// A failed verification, and where in the class it failed.
pub struct Unverified {
    pub fault: Fault,
    pub method: usize,
    pub pc: u32,
}

impl<'a> Linker<'a> {
    pub fn new(path: &'a ClassPath, jdk: u32) -> Self {
        Self {
            path,
            jdk,
            loaded: path.all().map(|_| OnceLock::new()).collect(),
            verified: path.all().map(|_| OnceLock::new()).collect(),
        }
    }

    /// A JVM takes its own classes on trust, and so does this, unless they are what is being checked.
    pub fn trusts(&self, class: ClassRef) -> bool {
        self.path.is_in_jdk(class) && !self.path.source(class).is_target
    }

    pub fn load_named(&self, name: &[u8]) -> Result<ClassRef, Fault> {
        let class = self.path.find(name).ok_or_else(|| missing(name))?;
        self.load(class).map(|()| class)
    }

    /// Loads the supertypes first, on a stack of its own. No thread waits for another: two may do the same work.
    pub fn load(&self, class: ClassRef) -> Result<(), Fault> {
        let known = |class: ClassRef| {
            self.loaded[class.0 as usize]
                .get()
                .cloned()
                .or_else(|| self.trusts(class).then_some(Ok(())))
        };
        if let Some(known) = known(class) {
            return known;
        }
        let mut stack = vec![class];
        let mut open = FxHashSet::default();
        while let Some(&top) = stack.last() {
            let parsed = if open.insert(top) {
                self.parse(top)
            } else {
                self.path
                    .file(top)
                    .map_err(|_| missing(self.path.name(top)))
            };
            let unloaded = parsed.clone().and_then(|file| {
                for name in file.interfaces().chain(file.superclass()) {
                    let supertype = self.path.find(name).ok_or_else(|| missing(name))?;
                    match known(supertype) {
                        Some(loaded) => loaded?,
                        None if open.contains(&supertype) => {
                            return Err(fault(
                                Throwable::ClassCircularityError,
                                supertype,
                                format!("{} is its own supertype", binary_name(name)),
                            ));
                        }
                        None => return Ok(Some(supertype)),
                    }
                }
                self.check_hierarchy(top, file).map(|()| None)
            });
            match unloaded {
                Ok(Some(supertype)) => stack.push(supertype),
                done => {
                    let _ = self.loaded[top.0 as usize].set(done.map(drop));
                    stack.pop();
                }
            }
        }
        known(class).expect("the class has been loaded or refused")
    }

    /// What is checked before any supertype is loaded.
    pub fn parse(&self, class: ClassRef) -> Result<&'a ClassFile, Fault> {
        let path = self.path;
        let file = self.path.file(class);
        let refuse =
            |error, why: &str| fault(error, class, format!("{}: {why}", path.binary_name(class)));
        if path.name(class).starts_with(b"java/")
            && path.source(class).kind == SourceKind::Application
        {
            return Err(refuse(
                Throwable::SecurityException,
                "only the JDK may define a class in java.*",
            ));
        }
        let unsupported = match file {
            Ok(file) => format::unsupported_version(file.bytes(), self.jdk),
            Err(_) => path
                .bytes(class)
                .and_then(|bytes| format::unsupported_version(&bytes, self.jdk)),
        };
        if let Some(why) = unsupported {
            let message = format!("{}: {why}", path.binary_name(class));
            let mut reason = Reason::new(
                Throwable::UnsupportedClassVersionError,
                Some(class),
                message,
            );
            reason.cause = Some(why);
            return Err(reason.into());
        }
        let file = file.map_err(|why| refuse(Throwable::ClassFormatError, why))?;
        if file.major >= 53 && file.is(flags::MODULE) {
            return Err(refuse(
                Throwable::NoClassDefFoundError,
                "it is a module descriptor, not a class",
            ));
        }
        format::check(file).map_err(|why| refuse(Throwable::ClassFormatError, &why))?;
        if file.name() != path.name(class) {
            return Err(refuse(
                Throwable::NoClassDefFoundError,
                &format!("wrong name: the file holds {}", binary_name(file.name())),
            ));
        }
        Ok(file)
    }

    /// What is checked once the supertypes are loaded.
    pub fn check_hierarchy(&self, class: ClassRef, file: &ClassFile) -> Result<(), Fault> {
        let path = self.path;
        let changed = Throwable::IncompatibleClassChangeError;
        let against_final = if self.jdk < 16 {
            Throwable::VerifyError
        } else {
            changed
        };
        let supertypes = path
            .interfaces(class)
            .map(|interface| (interface, true))
            .chain(path.superclass(class).map(|superclass| (superclass, false)));
        for (supertype, as_interface) in supertypes {
            let Ok(other) = path.file(supertype) else {
                continue;
            };
            let permits = |mut permitted: Box<dyn Iterator<Item = &[u8]> + '_>| {
                let is_near = path.is_in_jdk(class) == path.is_in_jdk(supertype)
                    && (file.is(flags::PUBLIC) || path.same_package(class, supertype));
                is_near && permitted.any(|name| name == file.name())
            };
            let (error, why) = if other.is(flags::INTERFACE) != as_interface {
                (
                    changed,
                    if as_interface {
                        "is implemented, but is a class"
                    } else {
                        "is extended, but is an interface"
                    },
                )
            } else if other.is(flags::FINAL) {
                (against_final, "is extended, but is final")
            } else if other
                .listed_classes(b"PermittedSubclasses", 61)
                .is_some_and(|permitted| !permits(Box::new(permitted)))
            {
                (changed, "is sealed, and does not permit this subtype")
            } else {
                self.check_class_access(class, supertype)?;
                continue;
            };
            return Err(fault(
                error,
                supertype,
                format!("{} {why}", path.binary_name(supertype)),
            ));
        }
        self.check_final_methods(class, file, against_final)
    }

    fn check_final_methods(
        &self,
        class: ClassRef,
        file: &ClassFile,
        error: Throwable,
    ) -> Result<(), Fault> {
        let path = self.path;
        let is_virtual =
            |flags: u16, name: &[u8]| flags & (flags::PRIVATE | flags::STATIC) == 0 && name != INIT;
        let inherited = path
            .superclasses(class)
            .skip(1)
            .flat_map(|superclass| path.methods(superclass));
        for method in inherited.filter(|method| {
            method.is(flags::FINAL) && is_virtual(method.member.flags, method.name())
        }) {
            let own = file
                .find(&file.methods, method.name(), method.descriptor())
                .filter(|&own| is_virtual(file.methods[own].flags, method.name()));
            if own.is_some()
                && (method.is(flags::PUBLIC | flags::PROTECTED)
                    || path.same_package(class, method.class))
            {
                let name = descriptor::java_member(
                    path.name(method.class),
                    method.name(),
                    method.descriptor(),
                );
                return Err(fault(
                    error,
                    method.class,
                    format!("{name} is overridden, but is final"),
                ));
            }
        }
        Ok(())
    }

    /// The class must have been loaded.
    pub fn verify(&self, class: ClassRef) -> Option<&Unverified> {
        self.verified[class.0 as usize]
            .get_or_init(|| self.verify_noting(class, |_| ()).map(Box::new))
            .as_deref()
    }

    /// Tells `note` each name that the verifier asks the class's loader for.
    pub fn verify_noting(&self, class: ClassRef, note: impl FnMut(&[u8])) -> Option<Unverified> {
        struct Noting<'a, F>(&'a Linker<'a>, F);

        impl<F: FnMut(&[u8])> verify::Loader for Noting<'_, F> {
            type Error = Fault;

            fn load(&mut self, name: &[u8]) -> Result<ClassRef, Fault> {
                self.1(name);
                self.0.load_named(name)
            }
        }

        if self.trusts(class) {
            return None;
        }
        let file = self.path.file(class).ok()?;
        let verify::Failure {
            refusal,
            method,
            pc,
        } = verify::verify(self.path, class, file, &mut Noting(self, note)).err()?;
        let member = &file.methods[method];
        let place = || {
            descriptor::java_member(
                file.name(),
                file.name_of(member),
                file.descriptor_of(member),
            )
        };
        let fault = match refusal {
            Refusal::Unsafe(why) => {
                let message = format!("{}, at pc {pc}: {why}", place());
                let mut reason = Reason::new(Throwable::VerifyError, Some(class), message);
                reason.subject = Some(place());
                reason.into()
            }
            Refusal::Malformed(why) | Refusal::Unreadable(why) => fault(
                Throwable::ClassFormatError,
                class,
                format!("{}: {why}", place()),
            ),
            Refusal::Unloadable(fault) => fault,
        };
        Some(Unverified { fault, method, pc })
    }
}
