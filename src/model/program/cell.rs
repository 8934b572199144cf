//! The shared state of a run: cells, each one word that starts at zero.

use super::{BindingId, CellId, ClassId, Id, LoaderId, Name, Program, Request, ThreadId};

/// What a cell stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Cell {
    Monitor(Name),
    LoaderMonitor(LoaderId),
    ClassMonitor(ClassId),
    /// What `getClassLoadingLock` returns in a parallel-capable loader.
    NameLock(BindingId),
    PackageLock(LoaderId, Name),
    Stripe(LoaderId, u32),
    GlobalLock,
    LinkLock(ClassId),
    /// The writer that has a read-write lock, or is next in line for it. Its counter counts the readers.
    Writer(Name),
    Latch(Name),
    /// How often this monitor has been notified.
    Notifications(CellId),
    /// Whether the loader is recorded for the name, as definer or initiator.
    Dictionary(BindingId),
    /// Which supertype of the name is being resolved, counted from 1. Its counter counts the threads that do so.
    Placeholder(BindingId),
    /// The thread for which the VM is calling a serial loader's `loadClass` with the name.
    Loading(BindingId),
    /// Whether this protection domain of the loader has used the name.
    Validated(BindingId, Name),
    /// A class entry in a constant pool.
    Entry(Referrer, Request),
    Linked(ClassId),
    Initialization(ClassId),
    Static(ClassId, Name),
    Constraint,
    Status(ThreadId),
    /// Whether the program has dropped a loader. Its counter counts the steps that are using the loader.
    Root(LoaderId),
    /// A static of `holder` (of the program, if none) that can hold an instance of `kept`.
    Reference {
        holder: Option<ClassId>,
        kept: ClassId,
    },
    /// The count that belongs to the cell before it.
    Counter,
    /// Stands in footprints for all the records and constraints of one name. It has no value.
    Ties,
    /// Stands in footprints for all that can keep a loader. It has no value.
    Heap,
}

/// The code that a constant pool belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Referrer {
    Class(ClassId),
    Loader(LoaderId),
    /// Each thread has a pool of its own, and keeps its entries itself.
    Thread,
}

impl Cell {
    /// Whether its value can be a thread that holds it.
    pub fn is_lock(&self) -> bool {
        matches!(
            self,
            Self::Monitor(_)
                | Self::LoaderMonitor(_)
                | Self::ClassMonitor(_)
                | Self::NameLock(_)
                | Self::PackageLock(..)
                | Self::Stripe(..)
                | Self::GlobalLock
                | Self::LinkLock(_)
                | Self::Writer(_)
                | Self::Loading(_)
                | Self::Initialization(_)
        )
    }
}

impl CellId {
    /// The [`Cell::Counter`] of a cell that has one.
    pub fn counter(self) -> Self {
        Self(self.0 + 1)
    }

    /// The cell that a counter belongs to.
    pub fn counted(self) -> Self {
        Self(self.0 - 1)
    }
}

impl Program {
    pub fn add_cell(&mut self, cell: Cell) -> CellId {
        let id = CellId::new(self.cells.len());
        let has_counter = matches!(cell, Cell::Placeholder(_) | Cell::Root(_) | Cell::Writer(_));
        self.cells.push(cell);
        if has_counter {
            self.cells.push(Cell::Counter);
        }
        id
    }

    /// The loader whose actor keeps a cell. What belongs to no loader, or must be read together
    /// with the cells of another, is kept by the bootstrap loader, which is the VM.
    pub fn home(&self, cell: CellId) -> LoaderId {
        match self[cell] {
            Cell::Counter => self.home(cell.counted()),
            Cell::Notifications(monitor) => self.home(monitor),
            Cell::LoaderMonitor(loader)
            | Cell::Stripe(loader, _)
            | Cell::PackageLock(loader, _)
            | Cell::Entry(Referrer::Loader(loader), _) => loader,
            Cell::Dictionary(binding) if self[binding].ties.is_some() => LoaderId::BOOTSTRAP,
            Cell::NameLock(binding)
            | Cell::Dictionary(binding)
            | Cell::Placeholder(binding)
            | Cell::Loading(binding)
            | Cell::Validated(binding, _) => self[binding].loader,
            Cell::ClassMonitor(class)
            | Cell::LinkLock(class)
            | Cell::Entry(Referrer::Class(class), _)
            | Cell::Linked(class)
            | Cell::Initialization(class)
            | Cell::Static(class, _) => self[class].loader,
            Cell::Monitor(_)
            | Cell::GlobalLock
            | Cell::Writer(_)
            | Cell::Latch(_)
            | Cell::Entry(Referrer::Thread, _)
            | Cell::Constraint
            | Cell::Status(_)
            | Cell::Root(_)
            | Cell::Reference { .. }
            | Cell::Ties
            | Cell::Heap => LoaderId::BOOTSTRAP,
        }
    }
}
