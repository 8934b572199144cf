//! Loader constraints (JVMS 5.3.4).

use super::op::{Cells, word::FREE};
use crate::program::{BindingId, Program};

/// Whether the loaders of `tied`, and all that imposed constraints tie them to, can agree on one
/// class: that is, whether those that have recorded the name, or are `recording` it, all mean the same.
pub fn allow(program: &Program, cells: &impl Cells, tied: &[BindingId], recording: &[BindingId]) -> bool {
    let constraints = &program[tied[0]].constraints;
    if constraints.is_empty() {
        return true;
    }
    let mut group = tied.to_vec();
    let mut next = 0;
    while let Some(&member) = group.get(next) {
        for constraint in constraints.iter().map(|&id| &program[id]) {
            if cells.get(constraint.imposed) != FREE && constraint.sides.contains(&member) {
                let joining = constraint.sides.iter().find(|side| !group.contains(side));
                group.extend(joining);
            }
        }
        next += 1;
    }
    let is_recorded =
        |member: &&BindingId| recording.contains(member) || cells.get(program[**member].dictionary) != FREE;
    let mut classes = group.iter().filter(is_recorded).map(|&member| program[member].yields);
    let first = classes.next();
    classes.all(|class| Some(class) == first)
}
