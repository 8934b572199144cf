//! Unloading (JLS 12.7): a loader and its classes go together, when nothing reachable refers to any of them.

use super::word::{self, Cells};
use crate::model::program::{Cell, CellId, LoaderId, Program};
use crate::support::id::Id;

/// Finds what keeps a loader: a live [`Cell::Root`], [`Cell::Status`] or [`Cell::Reference`], or the
/// [`Cell::LoaderMonitor`] of a live loader that delegates to it. Returns that cell's index plus
/// one, or zero if the loader can be collected.
pub fn keeper(program: &Program, cells: &impl Cells, loader: LoaderId) -> u32 {
    let mut keepers: Vec<Option<CellId>> = vec![None; program.loaders.len()];
    let mut reached = Vec::new();
    let mut keep = |reached: &mut Vec<LoaderId>, loader: LoaderId, by: CellId| {
        if keepers[loader.index()].is_none() {
            keepers[loader.index()] = Some(by);
            reached.push(loader);
        }
    };
    for (index, loader) in program.loaders.iter().enumerate() {
        if loader
            .root
            .is_none_or(|root| cells.get(root) == word::FREE || cells.get(root.counter()) > 0)
        {
            keep(
                &mut reached,
                LoaderId::new(index),
                loader.root.unwrap_or(loader.monitor),
            );
        }
    }
    for thread in program
        .threads
        .iter()
        .filter(|thread| cells.get(thread.status) != word::DONE)
    {
        keep(&mut reached, thread.loader, thread.status);
        keep(&mut reached, thread.context, thread.status);
    }
    let mut statics = vec![Vec::new(); program.loaders.len()];
    for &reference in program
        .references
        .iter()
        .filter(|&&reference| cells.get(reference) != word::FREE)
    {
        if let Cell::Reference { holder, kept } = program[reference] {
            let owner = holder.map_or(LoaderId::APP, |holder| program[holder].loader);
            statics[owner.index()].push((program[kept].loader, reference));
        }
    }
    while let Some(live) = reached.pop() {
        for &(kept, reference) in &statics[live.index()] {
            keep(&mut reached, kept, reference);
        }
        for &delegate in program[live].parent.iter().chain(&program[live].peers) {
            keep(&mut reached, delegate, program[live].monitor);
        }
    }
    keepers[loader.index()].map_or(0, |cell| cell.0 + 1)
}

/// The line that `gc` prints for what [`keeper`] found.
pub fn describe_keeper(program: &Program, loader: LoaderId, keeper: u32) -> String {
    let name = &program[loader].name;
    let Some(cell) = keeper.checked_sub(1).map(CellId) else {
        return format!("unloaded {name}");
    };
    let by = match program[cell] {
        Cell::Status(thread) if program[thread].loader != loader => format!(
            "thread {}, whose context loader it is",
            program[thread].name
        ),
        Cell::Status(thread) => format!("thread {}, which runs its code", program[thread].name),
        Cell::LoaderMonitor(other) => {
            format!("loader {}, which delegates to it", program[other].name)
        }
        Cell::Reference { holder, kept } => {
            let holder = holder.map_or("the program", |holder| &program[holder].name);
            format!(
                "an instance of {} in a static of {holder}",
                program[kept].name
            )
        }
        _ => "the program's reference to it".to_owned(),
    };
    format!("{name} is kept by {by}")
}
