//! `clinch link`: what a JVM would refuse when it loads, verifies and resolves real classes.

mod causes;
mod fault;
mod loading;
mod resolving;
mod unimplemented;

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::Serialize;

pub use causes::Cause;
use fault::Fault;
pub use loading::Linker;
use resolving::Referrer;

use crate::java::Throwable;
use crate::java::classfile::bytecode::op;
use crate::java::classfile::text;
use crate::java::classpath::{ClassPath, ClassRef};
use crate::java::hierarchy::Hierarchy;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    Load,
    Verify,
    Resolve,
}

/// A fault, as one class meets it.
#[derive(Serialize)]
pub struct Problem {
    /// Stays the same when the class is rebuilt or its lines move.
    pub id: String,
    pub class: String,
    pub phase: Phase,
    pub error: Throwable,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u16>,
    /// The JAR of the class, and that of the class on the other side.
    pub source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_source: Option<String>,
    #[serde(skip)]
    fault: Fault,
}

/// Every problem of `classes`, in their order. `progress` is told of each class that is done.
pub fn link(
    path: &ClassPath,
    jdk: u32,
    classes: &[ClassRef],
    progress: impl Fn() + Sync,
) -> Vec<Problem> {
    let linker = Linker::new(path, jdk);
    let check = |&class: &ClassRef| {
        let problems = linker.problems(class);
        progress();
        problems
    };
    let mut problems: Vec<_> = classes.par_iter().flat_map_iter(check).collect();
    problems.extend(linker.unimplemented(classes));
    problems
}

impl Linker<'_> {
    fn problems(&self, class: ClassRef) -> Vec<Problem> {
        if let Err(fault) = self.load(class) {
            return vec![self.problem(class, Phase::Load, fault, None)];
        }
        // Supertypes are linked first, and their failure is this class's too.
        let inherited = self
            .path
            .supertypes(class)
            .skip(1)
            .filter(|&supertype| !self.trusts(supertype))
            .find_map(|supertype| self.verify(supertype));
        match (inherited, self.verify(class)) {
            (Some(failure), _) => {
                vec![self.problem(class, Phase::Verify, failure.fault.clone(), None)]
            }
            (None, Some(failure)) => {
                vec![self.problem(
                    class,
                    Phase::Verify,
                    failure.fault.clone(),
                    Some((failure.method, failure.pc)),
                )]
            }
            (None, None) => self.unresolved(class),
        }
    }

    /// Each distinct fault, at the first instruction that meets it.
    fn unresolved(&self, class: ClassRef) -> Vec<Problem> {
        let Ok(file) = self.path.file(class) else {
            return Vec::new();
        };
        let (mut problems, mut faults) = (Vec::new(), FxHashSet::default());
        let mut last_opcode = vec![op::NOP; file.pool_size().into()];
        for (index, method) in file.methods.iter().enumerate() {
            let from = Referrer {
                class,
                file,
                method,
            };
            for instruction in file
                .code(method)
                .iter()
                .flat_map(|code| code.instructions())
            {
                let opcode = instruction.opcode;
                let refers = matches!(
                    opcode,
                    op::LDC | op::LDC2_W | op::GETSTATIC
                        ..=op::NEW
                            | op::ANEWARRAY
                            | op::CHECKCAST
                            | op::INSTANCEOF
                            | op::MULTIANEWARRAY
                );
                let Some(last) = last_opcode
                    .get_mut(usize::from(instruction.index()))
                    .filter(|_| refers)
                else {
                    continue;
                };
                // Whether a final field may be written depends on the method.
                let is_known = std::mem::replace(last, opcode) == opcode
                    && !matches!(opcode, op::PUTFIELD | op::PUTSTATIC);
                if !is_known
                    && let Err(fault) = self.resolve(from, opcode, instruction.index())
                    && faults.insert(fault.clone())
                {
                    problems.push(self.problem(
                        class,
                        Phase::Resolve,
                        fault,
                        Some((index, instruction.pc)),
                    ));
                }
            }
        }
        problems
    }

    fn problem(
        &self,
        class: ClassRef,
        phase: Phase,
        fault: Fault,
        at: Option<(usize, u32)>,
    ) -> Problem {
        let (path, name) = (self.path, self.path.binary_name(class));
        let file = path.file(class).ok();
        let at = file
            .zip(at)
            .map(|(file, (method, pc))| (file, &file.methods[method], pc));
        // A verifier's message has a pc in it, which moves.
        let subject = fault.message.split(", at pc ").next().unwrap_or_default();
        Problem {
            id: crate::support::baseline::id(&[&name, &fault.error.to_string(), subject]),
            class: name,
            phase,
            error: fault.error,
            message: fault.message.clone(),
            method: at.map(|(file, method, _)| text(file.name_of(method))),
            file: file.and_then(|file| file.source_file()).map(text),
            line: at.and_then(|(file, method, pc)| file.code(method)?.line(pc)),
            source: path.source(class).name.clone(),
            other_source: fault.other.map(|other| path.source(other).name.clone()),
            fault,
        }
    }
}
