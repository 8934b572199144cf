//! What can be settled only once the whole program is there.

use rustc_hash::FxHashMap;

use super::Lowerer;
use crate::model::program::{Cell, CellId, ClassId, ConstraintId, Id, Instr, Program};
use crate::scenario::document::Document;

impl Lowerer<'_, '_> {
    pub(super) fn finish(mut self, document: &Document) -> Program {
        self.refuse_misuse();
        let mut program = self.program;
        mark_linking(&mut program);
        attach_constraints(&mut program);
        let is_reference = |&cell: &CellId| matches!(program[cell], Cell::Reference { .. });
        program.references = (0..program.cells.len())
            .map(CellId::new)
            .filter(is_reference)
            .collect();
        if program
            .instructions()
            .any(|instr| matches!(instr, Instr::Collect(_)))
        {
            program.heap = Some(program.add_cell(Cell::Heap));
        }
        program.fingerprint = document.fingerprint;
        program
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
        if class.verification.is_some()
            || (program.profile.links_only_sound_supertypes && class.supertypes().next().is_some())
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
    for constraints in by_name.into_values() {
        let bindings: Vec<_> = constraints
            .iter()
            .flat_map(|&constraint| program[constraint].sides)
            .collect();
        let classes: Vec<_> = bindings
            .iter()
            .filter_map(|&binding| program[binding].yields)
            .collect();
        if classes.iter().any(|&class| class != classes[0]) {
            let ties = program.add_cell(Cell::Ties);
            for constraint in constraints {
                for binding in program[constraint].sides {
                    program[binding].constraints.push(constraint);
                    program[binding].ties = Some(ties);
                }
            }
        }
    }
}
