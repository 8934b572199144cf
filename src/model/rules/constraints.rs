//! Loader constraints (JVMS 5.3.4).

use indexmap::IndexSet;

use super::op::{Cells, word::FREE};
use crate::model::program::{BindingId, Program};
use crate::support::graph::Partition;

/// Whether the loaders of `tied`, and all that imposed constraints tie them to, can agree on one
/// class: that is, whether those that have recorded the name, or are `recording` it, all mean the same.
pub fn allow(
    program: &Program,
    cells: &impl Cells,
    tied: [BindingId; 2],
    recording: Option<BindingId>,
) -> bool {
    let constraints = &program[tied[0]].constraints;
    if constraints.is_empty() {
        return true;
    }
    let imposed = constraints
        .iter()
        .map(|&id| &program[id])
        .filter(|constraint| cells.get(constraint.imposed) != FREE);
    let mut bindings = IndexSet::new();
    let ties = [tied]
        .into_iter()
        .chain(imposed.map(|constraint| constraint.sides));
    let ties: Vec<_> = ties
        .map(|sides| sides.map(|side| bindings.insert_full(side).0 as u32))
        .collect();
    let mut groups = Partition::new(bindings.len());
    for [first, second] in ties {
        groups.join(first, second);
    }
    let is_recorded = |binding: BindingId| {
        recording == Some(binding) || cells.get(program[binding].dictionary) != FREE
    };
    let group = (0..)
        .zip(bindings)
        .filter(|&(place, binding)| groups.find(place) == groups.find(0) && is_recorded(binding));
    let mut classes = group.map(|(_, binding)| program[binding].yields);
    let first = classes.next();
    classes.all(|class| Some(class) == first)
}
