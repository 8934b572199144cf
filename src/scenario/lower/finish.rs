//! What can be settled only once the whole program is there.

use crate::support::id::Id;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Lowerer;
use crate::model::program::{
    BodyId, Cell, CellId, ClassId, ConstraintId, Instr, Owner, Position, Program, SiteId,
};
use crate::scenario::document::Document;

/// How many instructions one run may take, with every call written out.
const MAX_RUN_LENGTH: u64 = 20_000_000;

impl Lowerer<'_, '_> {
    pub(super) fn finish(mut self, document: &Document) -> Program {
        self.refuse_endless_calls();
        let mut program = self.program;
        mark_linking(&mut program);
        attach_constraints(&mut program);
        let is_reference = |&cell: &CellId| matches!(program[cell], Cell::Reference { .. });
        program.references = (0..program.cells.len())
            .map(CellId::new)
            .filter(is_reference)
            .collect();
        program.fingerprint = (document.fingerprint ^ self.tables.real_code) as u32;
        program
    }

    /// Finds recursion, and calls that multiply beyond what could be run.
    fn refuse_endless_calls(&mut self) {
        const OPEN: Option<u64> = Some(u64::MAX);
        let program = &self.program;
        let mut refuse = |site: SiteId, message: String| match &program[site].place {
            Position::Scenario(span) => self.diagnostics.add(span, message),
            Position::Java { frame: place, .. } => self
                .diagnostics
                .add(&(0..0), format!("{message} ({place})")),
        };
        let mut lengths: Vec<Option<u64>> = vec![None; program.bodies.len()];
        for start in (0..program.bodies.len()).map(BodyId::new) {
            let mut stack =
                Vec::from_iter(lengths[start.index()].is_none().then_some((start, 0, 0)));
            while let Some((body, next, length)) = stack.pop() {
                lengths[body.index()] = OPEN;
                let Some((instr, site)) = program[body].code.get(next) else {
                    lengths[body.index()] = Some(length);
                    continue;
                };
                let inner = match *instr {
                    Instr::Call(callee) | Instr::Try(callee) | Instr::Using(_, callee) => {
                        match lengths[callee.index()] {
                            None => {
                                stack.extend([(body, next, length), (callee, 0, 0)]);
                                continue;
                            }
                            OPEN => {
                                refuse(
                                    *site,
                                    format!(
                                        "`{}` is part of a chain of calls that never ends",
                                        program[*site].text
                                    ),
                                );
                                0
                            }
                            Some(inner) => inner,
                        }
                    }
                    _ => 0,
                };
                stack.push((body, next + 1, (length + inner + 1).min(MAX_RUN_LENGTH + 1)));
            }
        }
        let mut total = 0;
        let initializers = program.classes.iter().filter_map(|class| class.clinit);
        for body in initializers.chain(program.threads.iter().map(|thread| thread.body)) {
            total += lengths[body.index()].unwrap_or(0);
            if let Some((_, site)) = program[body]
                .code
                .first()
                .filter(|_| total > MAX_RUN_LENGTH)
            {
                let what = if let Owner::Thread(_) = program[body].owner {
                    "thread"
                } else {
                    "initializer"
                };
                return refuse(
                    *site,
                    format!(
                        "with this {what}, a run takes more than {MAX_RUN_LENGTH} instructions"
                    ),
                );
            }
        }
    }
}

/// Linking shows only where a verifier loads or constrains, or on JDK 8, where a supertype can fail it.
fn mark_linking(program: &mut Program) {
    let mut subtypes = vec![Vec::new(); program.classes.len()];
    let mut matters = Vec::new();
    for (index, class) in program.classes.iter().enumerate() {
        for supertype in class
            .supertypes()
            .filter_map(|binding| program[binding].yields)
        {
            subtypes[supertype.index()].push(ClassId::new(index));
        }
        if class.verification.is_some() || (program.jdk == 8 && class.supertypes().next().is_some())
        {
            matters.push(ClassId::new(index));
        }
    }
    while let Some(class) = matters.pop() {
        program[class].linking_matters = true;
        matters.append(&mut subtypes[class.index()]);
    }
}

/// Tells the bindings of a name about its constraints, unless they all mean one class and so cannot conflict.
fn attach_constraints(program: &mut Program) {
    let mut by_name: FxHashMap<_, Vec<ConstraintId>> = FxHashMap::default();
    for (index, constraint) in program.constraints.iter().enumerate() {
        by_name
            .entry(program[constraint.sides[0]].name.clone())
            .or_default()
            .push(ConstraintId::new(index));
    }
    for constraints in by_name.into_values().map(Arc::<[_]>::from) {
        let bindings: Vec<_> = constraints
            .iter()
            .flat_map(|&constraint| program[constraint].sides)
            .collect();
        let classes: Vec<_> = bindings
            .iter()
            .filter_map(|&binding| program[binding].yields)
            .collect();
        if classes.iter().any(|&class| class != classes[0]) {
            for binding in bindings {
                program[binding].constraints = constraints.clone();
            }
        }
    }
}
