//! `clinch link`: what a JVM would refuse when it loads, verifies and resolves real classes.

mod causes;
mod fault;
mod loading;
mod packaging;
mod resolving;
mod unimplemented;

use std::sync::Arc;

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
use crate::java::classpath::{ClassFilter, ClassPath, ClassRef, Shadowing};
use crate::java::hierarchy::Hierarchy;
use crate::support::baseline::{self, BaselineEntry};
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::progress::Progress;

/// When a JVM meets a problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    /// While it loads the class.
    Load,
    /// While it verifies the class.
    Verify,
    /// When it first runs an instruction that refers to something.
    Resolve,
}

/// Something that a JVM would refuse, as one class meets it.
#[derive(Serialize)]
pub struct Problem {
    /// Stays the same when the class is rebuilt or its lines move.
    pub id: String,
    /// Its binary name.
    pub class: String,
    /// When it meets the problem.
    pub phase: Phase,
    /// What the JVM would throw.
    pub error: Throwable,
    /// Why.
    pub message: String,
    /// The method that meets it, if any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
    /// The class's source file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The line in that file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u16>,
    /// The JAR or folder of the class.
    pub source: String,
    /// That of the class on the other side, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other_source: Option<String>,
    #[serde(skip)]
    fault: Fault,
}

/// How to link. Start from `LinkOptions::default()`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LinkOptions {
    /// Which classes to report on.
    pub filter: ClassFilter,
    /// Lets another thread watch.
    pub progress: Arc<Progress>,
}

/// What [`link`] found.
#[non_exhaustive]
pub struct Linkage {
    /// How many classes it checked.
    pub classes: usize,
    /// The version of the JDK that it linked them against.
    pub jdk: u32,
    /// Every problem, in the order of the classes.
    pub problems: Vec<Problem>,
    /// The classes that a different copy hides.
    pub shadowed: Vec<Shadowing>,
}

/// Lists what a JVM would refuse when it loads, verifies and resolves the targets. It needs a JDK.
///
/// ```no_run
/// use clinch::{ClassPath, LinkOptions};
///
/// let classes = ClassPath::builder().target("app.jar").dependencies(["lib/*"]).open()?;
/// for problem in clinch::link(&classes, &LinkOptions::default())?.problems {
///     println!("{}: {}", problem.error, problem.message);
/// }
/// # Ok::<(), clinch::Error>(())
/// ```
pub fn link(path: &ClassPath, options: &LinkOptions) -> Result<Linkage> {
    let classes = options.filter.select(path)?;
    let Some(jdk) = path.jdk else {
        let why = "linking needs the classes of a JDK: pass --jdk HOME, or set JAVA_HOME";
        return Err(Error::new(ErrorKind::Jdk, why));
    };
    let linker = Linker::new(path, jdk);
    let packages = packaging::first_classes(path);
    options.progress.begin_classes(classes.len());
    let check = |&class: &ClassRef| {
        let problems = match linker.check_packaging(class, &packages) {
            Ok(()) => linker.problems(class),
            Err(fault) => vec![linker.problem(class, Phase::Load, fault, None)],
        };
        options.progress.finish_class();
        problems
    };
    let mut problems: Vec<_> = classes.par_iter().flat_map_iter(check).collect();
    problems.extend(linker.unimplemented(&classes));
    let shadowed = Shadowing::find(path);
    path.check_intact()?;
    Ok(Linkage {
        classes: classes.len(),
        jdk,
        problems,
        shadowed,
    })
}

impl BaselineEntry for Problem {
    const COMMAND: &str = "link";

    fn id(&self) -> &str {
        &self.id
    }

    fn description(&self) -> String {
        format!("{}  {:?}  {}", self.class, self.error, self.message)
    }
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
        let mut problems = Vec::new();
        let mut faults = FxHashSet::default();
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
                if !refers {
                    continue;
                }
                let Some(last) = last_opcode.get_mut(usize::from(instruction.index())) else {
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
        let path = self.path;
        let name = self.path.binary_name(class);
        let file = path.file(class).ok();
        let at = file
            .zip(at)
            .map(|(file, (method, pc))| (file, &file.methods[method], pc));
        let subject = fault.subject.as_ref().unwrap_or(&fault.message);
        Problem {
            id: baseline::id(&[&name, &fault.error.to_string(), subject]),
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
