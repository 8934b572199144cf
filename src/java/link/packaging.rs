//! What the application's loader refuses on account of a JAR, before the VM sees the class: manifests, signatures and seals.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Linker;
use super::fault::{Fault, Reason};
use crate::java::Throwable::{NoClassDefFoundError, SecurityException};
use crate::java::classfile::{binary_name, package_of, text};
use crate::java::classpath::{ClassPath, ClassRef};

/// For each package of the class path, its first class in each JAR or folder.
pub fn first_classes(path: &ClassPath) -> FxHashMap<&[u8], Vec<ClassRef>> {
    let mut packages = FxHashMap::<_, Vec<_>>::default();
    for class in path.all().filter(|&it| !path.is_in_jdk(it)) {
        let firsts = packages.entry(package_of(path.name(class))).or_default();
        if firsts
            .last()
            .is_none_or(|&last| !std::ptr::eq(path.source(last), path.source(class)))
        {
            firsts.push(class);
        }
    }
    packages
}

impl Linker<'_> {
    /// Of two classes that cannot share a package, a JVM refuses whichever comes second. Here it is the one that is reported on.
    pub(super) fn check_packaging(
        &self,
        class: ClassRef,
        packages: &FxHashMap<&[u8], Vec<ClassRef>>,
    ) -> Result<(), Fault> {
        let path = self.path;
        let refuse = |error, other, message| Err(Arc::new(Reason::new(error, other, message)));
        let seals = path.seals(class);
        if let Some(flaw) = &seals.manifest.flaw {
            return refuse(
                NoClassDefFoundError,
                None,
                format!("a JVM loads no class from a JAR whose manifest is malformed: {flaw}"),
            );
        } else if let Some(file) = &seals.stale {
            return refuse(
                SecurityException,
                None,
                format!(
                    "{file} signs another manifest; leave the signature files out when you merge JARs"
                ),
            );
        } else if path.is_changed_since_signing(class) {
            return refuse(
                SecurityException,
                None,
                "the class has changed since its JAR was signed".to_owned(),
            );
        }
        let package = package_of(path.name(class));
        for &other in packages.get(package).into_iter().flatten() {
            let is_apart = !std::ptr::eq(path.source(other), path.source(class));
            if path.signers(class) != path.signers(other) {
                return refuse(
                    SecurityException,
                    Some(other),
                    format!(
                        "the classes of package {} have different signers",
                        binary_name(package)
                    ),
                );
            } else if is_apart
                && !package.is_empty()
                && [class, other]
                    .iter()
                    .any(|&it| path.seals(it).manifest.seals(&text(package)))
            {
                return refuse(
                    SecurityException,
                    Some(other),
                    format!(
                        "package {} is sealed, and yet has classes in two places",
                        binary_name(package)
                    ),
                );
            }
        }
        Ok(())
    }
}
