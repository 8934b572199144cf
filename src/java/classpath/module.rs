//! What the JDK's modules export and provide, and which built-in loader has each.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{ClassPath, ClassRef, SourceKind};
use crate::java::BuiltinLoader;
use crate::java::classfile::bytecode::op;
use crate::java::classfile::{CLINIT, ClassFile, Constant, package_of};

pub struct Module {
    name: Vec<u8>,
    /// The packages that it exports to everybody.
    exports: FxHashSet<Vec<u8>>,
    /// Services and their providers.
    pub provides: Vec<(Vec<u8>, Vec<u8>)>,
}

impl Module {
    /// Reads the `Module` attribute (JVMS 4.7.25).
    fn read(file: &ClassFile) -> Option<Self> {
        let name = |index| match file.constant(index)? {
            Constant::Module(name) | Constant::Package(name) | Constant::Class(name) => {
                file.utf8(name).map(<[u8]>::to_vec)
            }
            _ => None,
        };
        let mut data = file.attribute(b"Module")?;
        let mut module = Self {
            name: name(data.u16()?)?,
            exports: FxHashSet::default(),
            provides: Vec::new(),
        };
        data.take(4)?;
        data.table(6)?;
        for is_export in [true, false] {
            for _ in 0..data.u16()? {
                let package = data.u16()?;
                let _flags = data.u16()?;
                let friends = data.table(2)?;
                if is_export && friends.is_empty() {
                    module.exports.extend(name(package));
                }
            }
        }
        data.table(2)?;
        for _ in 0..data.u16()? {
            let service = name(data.u16()?)?;
            for _ in 0..data.u16()? {
                module.provides.push((service.clone(), name(data.u16()?)?));
            }
        }
        Some(module)
    }
}

impl ClassPath {
    pub(super) fn module_at(&self, source: usize) -> Option<&Module> {
        let SourceKind::Module(Some(descriptor)) = self.sources[source].kind else {
            return None;
        };
        let read = || Module::read(&ClassFile::parse(self.read(descriptor, b"module-info")?).ok()?);
        self.sources[source].module.get_or_init(read).as_ref()
    }

    /// Whether code on the class path may name a public class.
    pub(crate) fn is_exported(&self, class: ClassRef) -> bool {
        let (name, entry) = self.entry(class);
        let package = package_of(name);
        let module = self.module_at(entry.location.source as usize);
        module.is_none_or(|module| {
            module.exports.contains(package) || self.added_exports.contains(package)
        })
    }

    pub(crate) fn loader_of(&self, class: ClassRef) -> BuiltinLoader {
        self.loader_at(self.entry(class).1.location.source as usize)
    }

    /// The loader of the module that has this package.
    pub(crate) fn module_loader(&self, package: &[u8]) -> Option<BuiltinLoader> {
        self.packages
            .get(package)
            .map(|&source| self.loader_at(source as usize))
    }

    fn loader_at(&self, source: usize) -> BuiltinLoader {
        match (self.sources[source].kind, self.module_at(source)) {
            (SourceKind::System(loader), _) => loader,
            (_, Some(module)) => {
                let loaders = self
                    .module_loaders
                    .get_or_init(|| self.read_module_loaders().unwrap_or_default());
                let otherwise = if module.name == b"java.base" {
                    BuiltinLoader::Bootstrap
                } else {
                    BuiltinLoader::App
                };
                loaders.get(&module.name).copied().unwrap_or(otherwise)
            }
            _ => BuiltinLoader::App,
        }
    }

    /// Each JDK has its own lists of boot and platform modules, as strings in one initializer.
    fn read_module_loaders(&self) -> Option<FxHashMap<Vec<u8>, BuiltinLoader>> {
        let class = self.find(b"jdk/internal/module/ModuleLoaderMap$Modules")?;
        let initializer = self.declared_method(class, CLINIT, b"()V")?;
        let file = initializer.file;
        let mut names = Vec::new();
        let mut loaders = FxHashMap::default();
        for instruction in file.code(initializer.member)?.instructions() {
            match (instruction.opcode, file.constant(instruction.index())) {
                (op::LDC, Some(Constant::String(name))) => names.push(file.utf8(name)?.to_vec()),
                (op::PUTSTATIC, _) => {
                    match file.member_ref(instruction.index())?.name {
                        b"bootModules" => loaders
                            .extend(names.drain(..).map(|name| (name, BuiltinLoader::Bootstrap))),
                        b"platformModules" => loaders
                            .extend(names.drain(..).map(|name| (name, BuiltinLoader::Platform))),
                        _ => names.clear(),
                    }
                }
                _ => {}
            }
        }
        Some(loaders)
    }
}
