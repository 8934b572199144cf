//! The values of cells.

use crate::model::program::{CellId, Id, ThreadId};

/// What every cell starts as: an unheld lock, an uninitialized class, an unresolved entry, an unstarted thread.
pub const FREE: u32 = 0;
/// A recorded name, a linked or initialized class, a resolved entry, an ended thread, an open latch, a dropped loader.
pub const DONE: u32 = 1;
/// A class whose initialization failed. An entry that failed adds its error's index.
pub const FAILED: u32 = 2;
/// A thread that has been started.
pub const RUNNING: u32 = 2;
/// A lock or an initialization holds this plus its thread's index.
pub const HELD: u32 = 3;

/// Who holds a lock or an initialization.
pub fn holder(value: u32) -> Option<ThreadId> {
    value.checked_sub(HELD).map(ThreadId)
}

pub trait Cells {
    fn get(&self, cell: CellId) -> u32;
    fn set(&mut self, cell: CellId, value: u32);
}

impl Cells for Vec<u32> {
    fn get(&self, cell: CellId) -> u32 {
        self[cell.index()]
    }

    fn set(&mut self, cell: CellId, value: u32) {
        self[cell.index()] = value;
    }
}
