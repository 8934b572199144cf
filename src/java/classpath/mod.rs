//! Real classes by name: a JDK, and then a class path on which the first copy wins.
//!
//! Opening reads only directories. A class is inflated and parsed when it is first asked for, from
//! any thread. Nothing is extracted to disk.

mod archive;
mod builder;
mod filter;
mod hidden;
mod image;
mod jdk;
mod manifest;
mod members;
mod module;
mod open;
mod outline;
mod project;
mod resources;
mod signing;

use std::path::PathBuf;
use std::sync::OnceLock;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

pub use builder::ClassPathBuilder;
pub use filter::ClassFilter;
pub use hidden::{Hidden, Shadowing};
pub use jdk::Jdk;
pub use members::Declared;
use module::Module;
pub use project::SourceFiles;

use crate::java::BuiltinLoader;
use crate::java::classfile::{Bytes, ClassFile, binary_name, package_of};
use crate::java::hierarchy::Hierarchy;
use crate::support::error::{Error, ErrorKind, Result};

/// A class on a class path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ClassRef(pub u32);

/// Real classes: those of a JDK, those to report on, and their dependencies. Start from [`ClassPath::builder`].
#[derive(Default)]
pub struct ClassPath {
    /// The version of the JDK, if there is one.
    pub(crate) jdk: Option<u32>,
    /// How many sources are the JDK's, the targets', or named by their manifests. The dependencies' come after.
    own_sources: u32,
    /// The first target as it was given, for errors.
    first_target: PathBuf,
    sources: Vec<Source>,
    classes: IndexMap<Box<[u8]>, Entry, FxBuildHasher>,
    /// The source of each package that is in a module.
    packages: FxHashMap<Box<[u8]>, u32>,
    /// The copies that are never loaded, as another comes first.
    pub(crate) hidden: Vec<Hidden>,
    /// The archives within targets that are only resources, or broken links.
    pub(crate) unopened: Vec<String>,
    resources: resources::Resources,
    at_start: FxHashSet<ClassRef>,
    /// The packages that `Add-Exports`, `--add-exports` or the JDK's own leniency open up.
    added_exports: FxHashSet<Vec<u8>>,
    /// The dependencies that `java` would pass over, each with the reason.
    pub(crate) skipped: Vec<String>,
    /// The targets are modules of a build that have nothing to compile.
    pub(crate) is_empty_project: bool,
    damage: OnceLock<String>,
    module_loaders: OnceLock<FxHashMap<Vec<u8>, BuiltinLoader>>,
}

/// A JAR, a folder or a module.
pub struct Source {
    pub name: String,
    /// Whether its classes are reported on.
    pub is_target: bool,
    pub kind: SourceKind,
    /// The file or folder that it is, unless it is inside another.
    file: Option<PathBuf>,
    container: Container,
    module: OnceLock<Option<Module>>,
    seals: OnceLock<signing::Seals>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum SourceKind {
    Application,
    /// JDK 8's bootstrap or extension class path.
    System(BuiltinLoader),
    /// A module, and where its descriptor is.
    Module(Option<Location>),
}

enum Container {
    Archive(Bytes),
    Image(std::sync::Arc<image::Image>),
    /// The files of a folder.
    Loose(Vec<Bytes>),
}

#[derive(Clone, Copy, PartialEq)]
pub struct Location {
    source: u32,
    offset: u64,
    stored: u32,
    size: u32,
    is_compressed: bool,
}

struct Entry {
    location: Location,
    parsed: OnceLock<Result<Box<Parsed>, &'static str>>,
    outline: OnceLock<Box<outline::Outline>>,
}

struct Parsed {
    file: ClassFile,
    supertypes: outline::Supertypes,
}

impl ClassPath {
    pub(crate) fn len(&self) -> usize {
        self.classes.len()
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = ClassRef> + use<> {
        (0..self.len() as u32).map(ClassRef)
    }

    pub(crate) fn targets(&self) -> Vec<ClassRef> {
        self.all()
            .filter(|&class| self.source(class).is_target)
            .collect()
    }

    pub(crate) fn has_dependencies(&self) -> bool {
        self.sources
            .iter()
            .any(|it| !it.is_target && it.kind == SourceKind::Application)
    }

    pub(crate) fn find(&self, name: &[u8]) -> Option<ClassRef> {
        self.classes
            .get_index_of(name)
            .map(|index| ClassRef(index as u32))
    }

    fn entry(&self, class: ClassRef) -> (&[u8], &Entry) {
        let (name, entry) = self
            .classes
            .get_index(class.0 as usize)
            .expect("a reference is to a class of this path");
        (name, entry)
    }

    pub(crate) fn name(&self, class: ClassRef) -> &[u8] {
        self.entry(class).0
    }

    pub(crate) fn binary_name(&self, class: ClassRef) -> String {
        binary_name(self.name(class))
    }

    pub(crate) fn source(&self, class: ClassRef) -> &Source {
        &self.sources[self.entry(class).1.location.source as usize]
    }

    /// Whether it came in by way of the targets, and not the JDK or the dependencies.
    pub(crate) fn is_own(&self, class: ClassRef) -> bool {
        !self.is_in_jdk(class) && self.entry(class).1.location.source < self.own_sources
    }

    pub(crate) fn is_in_jdk(&self, class: ClassRef) -> bool {
        self.source(class).kind != SourceKind::Application
    }

    /// Whether two classes are in one run-time package (JVMS 5.3).
    pub(crate) fn same_package(&self, a: ClassRef, b: ClassRef) -> bool {
        package_of(self.name(a)) == package_of(self.name(b))
            && self.is_in_jdk(a) == self.is_in_jdk(b)
    }

    pub(crate) fn bytes(&self, class: ClassRef) -> Option<Bytes> {
        let (name, entry) = self.entry(class);
        self.read(entry.location, name)
    }

    fn read(&self, location: Location, name: &[u8]) -> Option<Bytes> {
        let source = &self.sources[location.source as usize];
        let read = match &source.container {
            Container::Archive(bytes) => archive::read(bytes, location, archive::MAX_ENTRY_SIZE),
            Container::Image(image) => image.read(location),
            Container::Loose(files) => Ok(files[location.offset as usize].clone()),
        };
        read.inspect_err(|why| {
            drop(self.damage.set(format!(
                "{}: {}: {why}",
                source.name,
                String::from_utf8_lossy(name)
            )))
        })
        .ok()
    }

    /// Fails if any entry that was read could not be, as then no result can be trusted.
    pub(crate) fn check_intact(&self) -> Result<()> {
        self.damage.get().map_or(Ok(()), |damage| {
            Err(Error::new(ErrorKind::ClassPath, damage))
        })
    }

    fn parsed(&self, class: ClassRef) -> Result<&Parsed, &'static str> {
        self.entry(class)
            .1
            .parsed
            .get_or_init(|| self.parse(class))
            .as_deref()
            .map_err(|&why| why)
    }

    /// The class's file, or why its structure cannot be made out.
    pub(crate) fn file(&self, class: ClassRef) -> Result<&ClassFile, &'static str> {
        self.parsed(class).map(|parsed| &parsed.file)
    }

    pub(crate) fn has_all_supertypes(&self, class: ClassRef) -> bool {
        let is_whole = |class| {
            self.file(class).is_ok_and(|file| {
                file.interfaces()
                    .chain(file.superclass())
                    .all(|name| self.find(name).is_some())
            })
        };
        self.supertypes(class).all(is_whole)
    }

    /// Whether the JVM has initialized the class before any application runs.
    pub(crate) fn is_initialized_at_start(&self, class: ClassRef) -> bool {
        self.at_start.contains(&class)
    }
}

impl Hierarchy for ClassPath {
    type Class = ClassRef;

    fn superclass(&self, class: ClassRef) -> Option<ClassRef> {
        self.supertypes_of(class)?.superclass
    }

    fn interfaces(&self, class: ClassRef) -> impl DoubleEndedIterator<Item = ClassRef> {
        self.supertypes_of(class)
            .map_or(&[][..], |it| &it.interfaces)
            .iter()
            .copied()
    }

    fn is_interface(&self, class: ClassRef) -> bool {
        self.supertypes_of(class).is_some_and(|it| it.is_interface)
    }

    fn has_default_methods(&self, class: ClassRef) -> bool {
        self.supertypes_of(class)
            .is_some_and(|it| it.has_default_methods)
    }
}
