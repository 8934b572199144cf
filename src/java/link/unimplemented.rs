//! `AbstractMethodError`: a supertype has gained an abstract method since a class was compiled.
//!
//! Such a class links and can be instantiated. So it is a problem only if some code calls the method.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::fault::fault;
use super::{Linker, Phase, Problem};
use crate::java::Throwable;
use crate::java::classfile::{descriptor, flags};
use crate::java::classpath::{ClassRef, Declared};
use crate::java::hierarchy::Hierarchy;

impl Linker<'_> {
    pub(super) fn unimplemented(&self, classes: &[ClassRef]) -> Vec<Problem> {
        let path = self.path;
        let gaps: Vec<_> = classes
            .par_iter()
            .flat_map_iter(|&class| self.gaps(class).map(move |method| (class, method)))
            .collect();
        let wanted: FxHashSet<_> = gaps
            .iter()
            .map(|(_, method)| (method.name(), method.descriptor()))
            .collect();
        let callers: Vec<_> = path
            .all()
            .filter(|&class| !wanted.is_empty() && !path.is_in_jdk(class))
            .collect();
        let references = callers
            .par_iter()
            .filter_map(|&caller| Some((caller, path.file(caller).ok()?)))
            .flat_map_iter(|(caller, file)| {
                let references = (1..file.pool_size()).filter_map(|index| file.member_ref(index));
                references
                    .filter(|call| wanted.contains(&(call.name, call.descriptor)))
                    .map(move |call| (caller, call))
            });
        let calls: Vec<_> = references.collect();
        let called = |(class, method): (ClassRef, Declared)| {
            let mut calls = calls.iter().filter(|(_, call)| {
                call.name == method.name() && call.descriptor == method.descriptor()
            });
            calls.find(|(_, call)| {
                path.find(call.class)
                    .is_some_and(|named| path.is_subtype(class, named))
            })?;
            let name = descriptor::java_member(
                path.name(method.class),
                method.name(),
                method.descriptor(),
            );
            let fault = fault(
                Throwable::AbstractMethodError,
                method.class,
                format!("{name} is called, but is not implemented"),
            );
            Some(self.problem(class, Phase::Resolve, fault, None))
        };
        gaps.into_iter().filter_map(called).collect()
    }

    /// The abstract methods that a concrete class leaves open. Those of its own JAR were there for its compiler to see.
    fn gaps(&self, class: ClassRef) -> impl Iterator<Item = Declared<'_>> {
        let path = self.path;
        let is_concrete = self.load(class).is_ok()
            && path
                .file(class)
                .is_ok_and(|file| !file.is(flags::ABSTRACT | flags::INTERFACE));
        let supertypes = path.supertypes(class).take_while(move |_| is_concrete);
        let foreign = supertypes.filter(move |&other| {
            !path.is_in_jdk(other) && !std::ptr::eq(path.source(other), path.source(class))
        });
        let open = move |method: &Declared| {
            path.select(class, *method).is_some_and(|selected| {
                selected.is(flags::ABSTRACT) && selected.class == method.class
            })
        };
        foreign
            .flat_map(|supertype| path.methods(supertype))
            .filter(|method| method.is(flags::ABSTRACT))
            .filter(open)
    }
}
