//! Loader constraints (JVMS 5.3.4).
//!
//! Imposed constraints tie the bindings of a name into groups, and those of a group that are
//! recorded must all mean one class. So any one that is recorded speaks for its whole group.

use rustc_hash::FxHashSet;

use super::word::{Cells, FREE};
use crate::model::program::{BindingId, ClassId, ConstraintId, Program};

pub fn allow_record(program: &Program, cells: &impl Cells, binding: BindingId) -> bool {
    program[binding].ties.is_none()
        || class_of_group(program, cells, binding)
            .is_none_or(|class| Some(class) == program[binding].yields)
}

pub fn allow_tie(program: &Program, cells: &impl Cells, constraint: ConstraintId) -> bool {
    let sides = program[constraint].sides;
    if program[sides[0]].ties.is_none() {
        return true;
    }
    match sides.map(|side| class_of_group(program, cells, side)) {
        [Some(first), Some(second)] => first == second,
        _ => true,
    }
}

/// Whether the groups of these bindings could ever come to hold different classes.
pub fn can_refuse(program: &Program, cells: &impl Cells, bindings: &[BindingId]) -> bool {
    if program[bindings[0]].ties.is_none() {
        return false;
    }
    let reached = reach(program, cells, bindings, |_| true);
    let mut classes = reached
        .iter()
        .filter_map(|&binding| program[binding].yields);
    let first = classes.next();
    classes.any(|class| Some(class) != first)
}

fn class_of_group(program: &Program, cells: &impl Cells, binding: BindingId) -> Option<ClassId> {
    let is_imposed = |constraint: ConstraintId| cells.get(program[constraint].imposed) != FREE;
    let group = reach(program, cells, &[binding], is_imposed);
    let recorded = group
        .into_iter()
        .find(|&it| is_recorded(program, cells, it))?;
    program[recorded].yields
}

fn is_recorded(program: &Program, cells: &impl Cells, binding: BindingId) -> bool {
    cells.get(program[binding].dictionary) != FREE
}

/// The bindings that the constraints which `counts` accepts lead to, going no further than a recorded one.
fn reach(
    program: &Program,
    cells: &impl Cells,
    from: &[BindingId],
    counts: impl Fn(ConstraintId) -> bool,
) -> FxHashSet<BindingId> {
    let mut reached = FxHashSet::default();
    let mut stack = from.to_vec();
    while let Some(binding) = stack.pop() {
        if reached.insert(binding) && !is_recorded(program, cells, binding) {
            for &constraint in program[binding]
                .constraints
                .iter()
                .filter(|&&it| counts(it))
            {
                stack.extend(program[constraint].sides);
            }
        }
    }
    reached
}
