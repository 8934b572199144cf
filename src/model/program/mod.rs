//! A scenario with every name looked up: what the rules run.
//!
//! Delegation does not depend on timing, so the route of each request is fixed here. All that
//! threads share at run time is a set of [`Cell`]s, each one word that starts at zero.

mod code;
mod policy;

use std::sync::Arc;

pub use code::{Body, Instr, Owner, Piece, Position, Reading, Site, Trigger};
pub use policy::{Guard, Locking};

use crate::java::hierarchy::Hierarchy;
use crate::java::{BuiltinLoader, Throwable};
pub use crate::support::id::Id;
use crate::support::id::id_type;

macro_rules! ids {
    ($($id:ident indexes $item:ident in $table:ident;)*) => {$(
        id_type!($id,);

        impl std::ops::Index<$id> for Program {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$table[id.index()]
            }
        }

        impl std::ops::IndexMut<$id> for Program {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$table[id.index()]
            }
        }
    )*};
}

ids! {
    LoaderId indexes Loader in loaders;
    ClassId indexes Class in classes;
    BindingId indexes Binding in bindings;
    BodyId indexes Body in bodies;
    ThreadId indexes ThreadDef in threads;
    CellId indexes Cell in cells;
    ConstraintId indexes Constraint in constraints;
    SiteId indexes Site in sites;
}

pub type Name = Arc<str>;

#[derive(Debug, Default)]
pub struct Program {
    pub jdk: u32,
    pub loaders: Vec<Loader>,
    pub classes: Vec<Class>,
    pub bindings: Vec<Binding>,
    pub bodies: Vec<Body>,
    pub threads: Vec<ThreadDef>,
    pub cells: Vec<Cell>,
    pub constraints: Vec<Constraint>,
    pub sites: Vec<Site>,
    /// Every place where a class can be kept: a [`Cell::Reference`] each.
    pub references: Vec<CellId>,
    /// Identifies what the scenario means, whatever its comments and layout.
    pub fingerprint: u32,
}

impl LoaderId {
    pub const BOOTSTRAP: Self = Self(0);
    /// Called `ext` on JDK 8.
    pub const PLATFORM: Self = Self(1);
    pub const APP: Self = Self(2);

    pub fn is_builtin(self) -> bool {
        self <= Self::APP
    }
}

impl From<BuiltinLoader> for LoaderId {
    fn from(loader: BuiltinLoader) -> Self {
        match loader {
            BuiltinLoader::Bootstrap => Self::BOOTSTRAP,
            BuiltinLoader::Platform => Self::PLATFORM,
            BuiltinLoader::App => Self::APP,
        }
    }
}

#[derive(Debug)]
pub struct Loader {
    pub name: Name,
    pub parent: Option<LoaderId>,
    /// The loaders that it imports from.
    pub peers: Vec<LoaderId>,
    pub parallel_capable: bool,
    pub locking: Locking,
    /// Whether `loadClass` calls `findLoadedClass`.
    pub find_loaded: bool,
    pub monitor: CellId,
    /// The program's reference to it, if any step drops that.
    pub root: Option<CellId>,
}

/// One name as one loader sees it: the pair (L, n) of JVMS 5.3.
#[derive(Debug)]
pub struct Binding {
    pub loader: LoaderId,
    pub name: Name,
    /// Where `loadClass` delegates, before it tries `own`.
    pub ask: Option<BindingId>,
    /// The class that `findClass` defines.
    pub own: Option<ClassId>,
    /// The class at the end of the route.
    pub yields: Option<ClassId>,
    /// What `loadClass` locks.
    pub lock: Option<CellId>,
    pub dictionary: CellId,
    pub placeholder: CellId,
    /// The loader constraints on this name, whichever loaders they tie.
    pub constraints: Arc<[ConstraintId]>,
}

#[derive(Debug)]
pub struct Class {
    pub name: Name,
    pub loader: LoaderId,
    pub binding: BindingId,
    pub is_interface: bool,
    pub is_final: bool,
    pub has_default_methods: bool,
    pub superclass: Option<BindingId>,
    pub interfaces: Vec<BindingId>,
    /// Why it is refused before its supertypes are loaded.
    pub parse_error: Option<Throwable>,
    /// Why it is refused once that many of its supertypes are loaded.
    pub hierarchy_error: Option<(u32, Throwable)>,
    /// What linking does under the class's lock: the verifier's loads, then loader constraints.
    pub verification: Option<BodyId>,
    /// False if no thread could tell whether it, or any supertype, has been linked.
    pub linking_matters: bool,
    /// The supertypes to initialize before it, in order.
    pub initializes_first: Vec<ClassId>,
    pub clinit: Option<BodyId>,
    pub link_lock: CellId,
    pub linked: CellId,
    pub initialization: CellId,
    /// The JAR or folder that a real class comes from.
    pub origin: Option<Name>,
    /// Simulated microseconds that defining it takes.
    pub cost: u32,
}

impl Class {
    /// The direct supertypes in the order that HotSpot loads them: interfaces first.
    pub fn supertype(&self, index: usize) -> Option<BindingId> {
        let last = self.superclass.filter(|_| index == self.interfaces.len());
        self.interfaces.get(index).copied().or(last)
    }

    /// The direct supertypes in the order that HotSpot links them: the superclass first.
    pub fn supertypes(&self) -> impl Iterator<Item = BindingId> + Clone {
        self.superclass.iter().chain(&self.interfaces).copied()
    }
}

#[derive(Debug)]
pub struct ThreadDef {
    pub name: Name,
    pub loader: LoaderId,
    pub body: BodyId,
    pub status: CellId,
    /// Some step starts it, so it does not run before then.
    pub needs_start: bool,
}

/// Two loaders must mean one class by a name (JVMS 5.3.4).
#[derive(Debug)]
pub struct Constraint {
    pub sides: [BindingId; 2],
    pub imposed: CellId,
}

/// What a word of shared state stands for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Cell {
    Monitor(Name),
    LoaderMonitor(LoaderId),
    ClassMonitor(ClassId),
    /// What `getClassLoadingLock` returns in a parallel-capable loader.
    NameLock(BindingId),
    Stripe(LoaderId, u32),
    GlobalLock,
    LinkLock(ClassId),
    /// Whether the loader is recorded for the name, as definer or initiator.
    Dictionary(BindingId),
    /// How many threads are resolving a supertype of the name, and which supertype.
    Placeholder(BindingId),
    /// A class entry in the constant pool of a class.
    Entry(ClassId, BindingId),
    Linked(ClassId),
    Initialization(ClassId),
    Static(ClassId, Name),
    Constraint,
    Status(ThreadId),
    /// The program's reference to a loader, and how many steps are using it.
    Root(LoaderId),
    /// A static of `holder` (of the program, if none) that can hold an instance of `kept`.
    Reference {
        holder: Option<ClassId>,
        kept: ClassId,
    },
}

impl Program {
    pub fn thread_ids(&self) -> impl DoubleEndedIterator<Item = ThreadId> + use<> {
        (0..self.threads.len()).map(ThreadId::new)
    }

    /// Whether the first thread to run a body is the only one.
    pub fn is_alone(&self, thread: ThreadId) -> bool {
        self.threads
            .get(thread.index() + 1)
            .is_none_or(|next| next.body != self[thread].body)
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instr> {
        self.bodies
            .iter()
            .flat_map(|body| &body.code)
            .map(|(instr, _)| instr)
    }

    pub fn root(&self, loader: LoaderId) -> CellId {
        self[loader]
            .root
            .expect("a loader that is dropped or collected has a root")
    }

    pub fn add_cell(&mut self, cell: Cell) -> CellId {
        self.cells.push(cell);
        CellId::new(self.cells.len() - 1)
    }

    /// The loader whose actor keeps a cell. What belongs to no loader, or must be read together
    /// with the cells of another, is kept by the bootstrap loader, which is the VM.
    pub fn home(&self, cell: CellId) -> LoaderId {
        match self[cell] {
            Cell::LoaderMonitor(loader) | Cell::Stripe(loader, _) => loader,
            Cell::Dictionary(binding) if !self[binding].constraints.is_empty() => {
                LoaderId::BOOTSTRAP
            }
            Cell::NameLock(binding) | Cell::Dictionary(binding) | Cell::Placeholder(binding) => {
                self[binding].loader
            }
            Cell::ClassMonitor(class)
            | Cell::LinkLock(class)
            | Cell::Entry(class, _)
            | Cell::Linked(class)
            | Cell::Initialization(class)
            | Cell::Static(class, _) => self[class].loader,
            Cell::Monitor(_)
            | Cell::GlobalLock
            | Cell::Constraint
            | Cell::Status(_)
            | Cell::Root(_)
            | Cell::Reference { .. } => LoaderId::BOOTSTRAP,
        }
    }

    /// The monitor that the VM itself takes for a loader: none if it is parallel-capable.
    pub fn vm_lock(&self, loader: LoaderId) -> Option<CellId> {
        (!self[loader].parallel_capable).then_some(self[loader].monitor)
    }
}

impl Hierarchy for Program {
    type Class = ClassId;

    fn superclass(&self, class: Self::Class) -> Option<Self::Class> {
        self[self[class].superclass?].yields
    }

    fn interfaces(&self, class: Self::Class) -> impl DoubleEndedIterator<Item = Self::Class> {
        self[class]
            .interfaces
            .iter()
            .filter_map(|&binding| self[binding].yields)
    }

    fn is_interface(&self, class: Self::Class) -> bool {
        self[class].is_interface
    }

    fn has_default_methods(&self, class: Self::Class) -> bool {
        self[class].has_default_methods
    }
}
