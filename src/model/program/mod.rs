//! A scenario with every name looked up: what the rules run.
//!
//! Delegation does not depend on timing, so the route of each request is fixed here. All that
//! threads share at run time is a set of [`Cell`]s, each one word that starts at zero.

mod cell;
mod code;
mod policy;
mod profile;

use std::sync::Arc;

pub use cell::{Cell, Referrer};
pub use code::{
    Body, Condition, Definition, Instr, Lock, Owner, Piece, Position, Request, Site, Test, Trigger,
};
pub use policy::{Guard, Locking};
pub use profile::Profile;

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

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub profile: Profile,
    pub loaders: Vec<Loader>,
    pub classes: Vec<Class>,
    pub bindings: Vec<Binding>,
    pub bodies: Vec<Body>,
    pub threads: Vec<ThreadDef>,
    /// How many of them the scenario declares. The rest are workers of real classes.
    pub declared_threads: usize,
    pub cells: Vec<Cell>,
    pub constraints: Vec<Constraint>,
    pub sites: Vec<Site>,
    /// Every place where a class can be kept: a [`Cell::Reference`] each.
    pub references: Vec<CellId>,
    /// Identifies what the scenario means, whatever its comments and layout.
    pub fingerprint: u64,
    /// Identifies the steps that its real classes were seen to have. Zero if it has none.
    pub real_code: u64,

    /// The [`Cell::Heap`], if any step collects.
    pub heap: Option<CellId>,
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

#[derive(Clone, Debug)]
pub struct Loader {
    pub name: Name,
    pub parent: Option<LoaderId>,
    /// The loaders that it imports from.
    pub peers: Vec<LoaderId>,
    /// The protection domain of its threads, and of its classes that name none.
    pub domain: Name,
    pub parallel_capable: bool,
    /// What its `loadClass` locks. None if that is written as steps.
    pub locking: Option<Locking>,
    pub monitor: CellId,
    /// The program's reference to it, if any step drops that.
    pub root: Option<CellId>,
    /// The [`Cell::Notifications`] of its monitor, if any step waits on that.
    pub notifications: Option<CellId>,
}

/// One name as one loader sees it: the pair (L, n) of JVMS 5.3.
#[derive(Clone, Debug)]
pub struct Binding {
    pub loader: LoaderId,
    pub name: Name,
    /// What `loadClass` does for this name.
    pub load_class: BodyId,
    /// The class that `findClass` defines.
    pub own: Option<ClassId>,
    /// The class at the end of the route.
    pub yields: Option<ClassId>,
    pub dictionary: CellId,
    /// The [`Cell::Placeholder`] of its own class.
    pub placeholder: Option<CellId>,
    /// Its [`Cell::Loading`], if the loader is serial and runs steps, which could come back to it.
    pub loading: Option<CellId>,
    /// The loader constraints that tie it to others, if any on its name can be violated.
    pub constraints: Vec<ConstraintId>,
    /// Then the [`Cell::Ties`] of its name.
    pub ties: Option<CellId>,
}

#[derive(Clone, Debug)]
pub struct Class {
    pub name: Name,
    pub loader: LoaderId,
    pub binding: BindingId,
    pub is_interface: bool,
    pub is_final: bool,
    pub has_default_methods: bool,
    pub superclass: Option<BindingId>,
    pub interfaces: Vec<BindingId>,
    /// Its protection domain, among those of its loader.
    pub domain: Name,
    /// The domain check for each supertype, in the order of [`Class::supertype`].
    pub supertype_checks: Vec<Option<CellId>>,
    /// Why it is refused before its supertypes are loaded.
    pub parse_error: Option<Throwable>,
    /// Why it is refused once that many of its supertypes are loaded.
    pub hierarchy_error: Option<(u32, Throwable)>,
    pub extends_final: bool,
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

#[derive(Clone, Debug)]
pub struct ThreadDef {
    pub name: Name,
    pub loader: LoaderId,
    /// The loader of `via context`.
    pub context: LoaderId,
    pub body: BodyId,
    pub status: CellId,
    /// Some step starts it, so it does not run before then.
    pub needs_start: bool,
}

/// Two loaders must mean one class by a name (JVMS 5.3.4).
#[derive(Clone, Debug)]
pub struct Constraint {
    pub sides: [BindingId; 2],
    pub imposed: CellId,
}

impl Program {
    pub fn thread_ids(&self) -> impl DoubleEndedIterator<Item = ThreadId> + use<> {
        (0..self.threads.len()).map(ThreadId::new)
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

    /// What a constant-pool entry asks for.
    pub fn entry(&self, cell: CellId) -> Request {
        match self[cell] {
            Cell::Entry(_, request) => request,
            _ => unreachable!("only an entry is resolved"),
        }
    }

    /// The name that a domain check is for.
    pub fn validated(&self, cell: CellId) -> BindingId {
        match self[cell] {
            Cell::Validated(binding, _) => binding,
            _ => unreachable!("only a domain is checked"),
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
