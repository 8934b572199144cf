//! Building a [`ClassPath`] from files and folders.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::archive::{self, Manifest};
use super::image::{self, Image};
use super::{ClassPath, Container, Entry, Hidden, Jdk, Location, Source, SourceKind};
use crate::classfile::{self, Bytes, ClassFile, OBJECT, internal_name, package_of};
use crate::error::{Error, Result};
use crate::program::LoaderId;

const DEEPEST_NESTING: usize = 4;
/// The most that all nested archives together may inflate to.
const MOST_INFLATED: u32 = 2 << 30;
/// Whose classes a multi-release JAR gives when there is no JDK.
const NEWEST_JDK: u32 = 25;
const BOOT_JARS: [&str; 6] = ["resources.jar", "rt.jar", "jsse.jar", "jce.jar", "charsets.jar", "jfr.jar"];

/// What to put on a class path, in order.
#[derive(Default)]
pub struct Inputs<'a> {
    pub jdk: Option<&'a Jdk>,
    /// Read, and reported on. A path that ends in `*` or `*.jar` stands for the JARs that match.
    pub targets: &'a [PathBuf],
    /// Only read.
    pub dependencies: &'a [PathBuf],
}

impl ClassPath {
    pub fn open(inputs: &Inputs) -> Result<Self> {
        let expand = |paths: &[PathBuf]| {
            paths.iter().map(|path| expand(path)).collect::<Result<Vec<_>>>().map(|paths| paths.concat())
        };
        let (targets, dependencies) = (expand(inputs.targets)?, expand(inputs.dependencies)?);
        let wanted = targets.iter().filter_map(|path| path.canonicalize().ok()).collect();
        let mut opener = Opener { wanted, ..Opener::default() };
        // An image or a jmod among the targets is the JDK, or a part of it, and so comes first.
        for target in targets.iter().filter(|target| is_of_jdk(target)) {
            opener.open(target, true, SourceKind::Application)?;
        }
        if let Some(jdk) = inputs
            .jdk
            .filter(|_| !opener.path.sources.iter().any(|source| matches!(source.container, Container::Image(_))))
        {
            opener.open_jdk(jdk)?;
        }
        let object = opener.path.find(OBJECT).and_then(|object| opener.path.file(object).ok());
        opener.path.jdk = object.map(|object| u32::from(object.major).saturating_sub(44));
        targets.iter().try_for_each(|target| opener.open(target, true, SourceKind::Application))?;
        for named in std::mem::take(&mut opener.named) {
            opener.open(&named, false, SourceKind::Application)?;
        }
        opener.path.own_sources = opener.path.sources.len() as u32;
        dependencies.iter().try_for_each(|dependency| opener.open(dependency, false, SourceKind::Application))?;
        if opener.path.sources.iter().any(|source| source.is_target && source.kind != SourceKind::Application) {
            let names = inputs.jdk.map(Jdk::classes_at_start).unwrap_or_default();
            opener.path.at_start = names.iter().filter_map(|name| opener.path.find(name.as_bytes())).collect();
        }
        opener.path.check_intact().map(|()| opener.path)
    }
}

fn is_of_jdk(path: &Path) -> bool {
    let is_jmod = |path: &Path| has_extension(path, &["jmod"]);
    match path.read_dir() {
        Ok(mut entries) => entries.any(|entry| entry.is_ok_and(|entry| is_jmod(&entry.path()))),
        Err(_) => {
            is_jmod(path) || (path.is_file() && Bytes::map(path).is_ok_and(|bytes| bytes.starts_with(&image::MAGIC)))
        }
    }
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|extension| found.eq_ignore_ascii_case(extension)))
}

/// As for `java`, a bare `*` means the JARs of a folder.
fn expand(path: &Path) -> Result<Vec<PathBuf>> {
    let Some(name) =
        path.file_name().and_then(|name| name.to_str()).filter(|name| name.contains('*') && !path.exists())
    else {
        return Ok(vec![path.to_owned()]);
    };
    let pattern = glob::Pattern::new(&name.split('*').map(glob::Pattern::escape).collect::<Vec<_>>().join("*"))
        .map_err(|error| Error::in_file(path, error))?;
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let files = folder
        .read_dir()
        .map_err(|error| Error::in_file(folder, error))?
        .filter_map(|entry| Some(entry.ok()?.file_name()));
    let matches = |file: &str| {
        !file.starts_with('.') && pattern.matches(file) && (name != "*" || has_extension(file.as_ref(), &["jar"]))
    };
    let mut paths: Vec<_> =
        files.filter(|file| matches(&file.to_string_lossy())).map(|file| path.with_file_name(file)).collect();
    paths.sort();
    if paths.is_empty() { Err(Error::in_file(path, "no JAR matches")) } else { Ok(paths) }
}

#[derive(Default)]
struct Opener {
    path: ClassPath,
    /// The targets, which stay targets if the JDK brings them in first.
    wanted: FxHashSet<PathBuf>,
    opened: FxHashSet<PathBuf>,
    /// What the targets' manifests name. It comes after all the targets, so that it hides none of them.
    named: Vec<PathBuf>,
    inflated: u32,
    /// The path that is being opened, until its first source takes it.
    file: Option<PathBuf>,
}

impl Opener {
    fn open_jdk(&mut self, jdk: &Jdk) -> Result<()> {
        let Some(lib) = jdk.jre_lib() else { return self.open(&jdk.image(), false, SourceKind::Application) };
        for jar in BOOT_JARS.map(|name| lib.join(name)).iter().filter(|jar| jar.is_file()) {
            self.open(jar, false, SourceKind::System(LoaderId::BOOTSTRAP))?;
        }
        let extensions = expand(&lib.join("ext/*")).unwrap_or_default();
        extensions.iter().try_for_each(|jar| self.open(jar, false, SourceKind::System(LoaderId::PLATFORM)))
    }

    /// Opens a path, and later whatever its manifest's `Class-Path` names that exists.
    fn open(&mut self, path: &Path, is_target: bool, kind: SourceKind) -> Result<()> {
        let mut pending = vec![(path.to_owned(), is_target)];
        while let Some((path, is_target)) = pending.pop() {
            let canonical = path.canonicalize().map_err(|error| Error::in_file(&path, error))?;
            let is_target = is_target || self.wanted.contains(&canonical);
            if !self.opened.insert(canonical.clone()) {
                continue;
            }
            self.file = Some(canonical.clone());
            let next: Vec<_> = if path.is_dir() {
                self.open_folder(&path, is_target)?.into_iter().map(|archive| (archive, is_target)).collect()
            } else {
                let named = |url: &str| {
                    let decoded = percent_encoding::percent_decode_str(url.strip_prefix("file:").unwrap_or(url))
                        .decode_utf8_lossy();
                    Some((canonical.parent()?.join(&*decoded), false))
                        .filter(|(path, _)| path.is_file() || (path.is_dir() && url.ends_with('/')))
                };
                self.open_file(&path, is_target, kind)?.words("Class-Path").filter_map(named).collect()
            };
            let (later, now): (Vec<_>, Vec<_>) = next.into_iter().partition(|&(_, is_wanted)| is_target && !is_wanted);
            self.named.extend(later.into_iter().map(|(path, _)| path));
            pending.extend(now.into_iter().rev());
        }
        Ok(())
    }

    fn add_source(&mut self, name: String, is_target: bool, kind: SourceKind, container: Container) -> u32 {
        self.path.sources.push(Source {
            name,
            is_target,
            kind,
            file: self.file.take(),
            container,
            module: OnceLock::new(),
        });
        self.path.sources.len() as u32 - 1
    }

    fn add_class(&mut self, name: Box<[u8]>, location: Location) {
        let path = &mut self.path;
        let module = match path.sources[location.source as usize].kind {
            SourceKind::Module(_) if &*name == b"module-info" => {
                return path.sources[location.source as usize].kind = SourceKind::Module(Some(location));
            }
            SourceKind::Module(_) if !path.packages.contains_key(package_of(&name)) => {
                path.packages.insert(package_of(&name).into(), location.source)
            }
            SourceKind::Application => path.packages.get(package_of(&name)).copied(),
            _ => None,
        };
        match (path.classes.entry(name), module) {
            (indexmap::map::Entry::Occupied(first), _) => {
                path.hidden.push(Hidden { name: first.key().clone(), location, by: first.get().location.source })
            }
            (indexmap::map::Entry::Vacant(vacant), Some(by)) => {
                path.hidden.push(Hidden { name: vacant.into_key(), location, by })
            }
            (indexmap::map::Entry::Vacant(vacant), None) => {
                vacant.insert(Entry { location, parsed: OnceLock::new() });
            }
        }
    }

    /// Takes a file of an archive or a folder, unless it is clutter.
    fn add_file(&mut self, file: &[u8], location: Location) {
        if !file.ends_with(b".class") && self.path.sources[location.source as usize].kind == SourceKind::Application {
            self.path.resources.add(file, location);
        } else if let Some(name) = file.strip_suffix(b".class") {
            let is_module = matches!(self.path.sources[location.source as usize].kind, SourceKind::Module(_));
            // No class has a dot in its name, which also rules out macOS's `._Name.class`.
            let is_clutter = name.contains(&b'.') || name.starts_with(b"META-INF/") || name.starts_with(b"__MACOSX/");
            if !is_clutter && (is_module || !name.ends_with(b"module-info")) {
                self.add_class(
                    if name.is_ascii() { name.into() } else { internal_name(&String::from_utf8_lossy(name)).into() },
                    location,
                );
            }
        }
    }

    /// Takes a folder's classes, and returns the archives in it.
    fn open_folder(&mut self, folder: &Path, is_target: bool) -> Result<Vec<PathBuf>> {
        let (mut files, mut archives) = (Vec::new(), Vec::new());
        let is_shown =
            |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
        for entry in
            walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_shown)
        {
            let entry = match entry {
                Ok(entry) if entry.file_type().is_file() => entry,
                // A link may lead nowhere, or in a circle.
                Err(error) if !error.path().is_some_and(Path::is_symlink) => return Err(Error::in_file(folder, error)),
                _ => continue,
            };
            let parts: Vec<_> =
                entry.path().strip_prefix(folder).into_iter().flatten().map(|part| part.to_string_lossy()).collect();
            let name = parts.join("/");
            if let Some(service) = name.find("META-INF/services/") {
                files.push((name[service..].into(), read_loose(entry.path())?));
            } else if has_extension(entry.path(), &["class"])
                && !name.contains("META-INF/")
                && !name.contains("__MACOSX/")
            {
                // The folder need not be the root of the packages, as long as the path agrees with the class's name.
                let bytes = read_loose(entry.path())?;
                let whole = format!(
                    "/{}",
                    folder.canonicalize().unwrap_or_default().join(&name).to_string_lossy().replace('\\', "/")
                );
                let own = own_file_name(&bytes).filter(|own| whole.ends_with(&format!("/{own}")));
                files.push((own.unwrap_or(name), bytes));
            } else if has_extension(entry.path(), &["jar", "war", "ear", "aar", "jmod"]) {
                archives.push(entry.into_path());
            } else {
                self.path.resources.add_name(name.as_bytes());
            }
        }
        self.add_loose(folder, is_target, files);
        Ok(archives)
    }

    fn add_loose(&mut self, path: &Path, is_target: bool, files: Vec<(String, Bytes)>) {
        let (names, contents): (Vec<_>, _) = files.into_iter().unzip();
        let source =
            self.add_source(path.display().to_string(), is_target, SourceKind::Application, Container::Loose(contents));
        for (offset, name) in (0..).zip(names) {
            self.add_file(name.as_bytes(), Location { source, offset, stored: 0, size: 0, is_compressed: false });
        }
    }

    fn open_file(&mut self, path: &Path, is_target: bool, kind: SourceKind) -> Result<Manifest> {
        if !path.is_file() {
            return Err(Error::in_file(path, "neither a file nor a folder"));
        }
        let bytes = Bytes::map(path).map_err(|error| Error::in_file(path, error))?;
        if bytes.starts_with(&image::MAGIC) {
            self.open_image(&bytes, is_target).ok_or_else(|| Error::in_file(path, image::DAMAGED))?;
        } else if has_extension(path, &["class"]) || bytes.starts_with(&classfile::MAGIC) {
            let bytes = read_loose(path)?;
            let stem = || path.file_stem().unwrap_or_default().to_string_lossy().replace('.', "_") + ".class";
            self.add_loose(path, is_target, vec![(own_file_name(&bytes).unwrap_or_else(stem), bytes)]);
        } else {
            let kind = if bytes.starts_with(b"JM") { SourceKind::Module(None) } else { kind };
            return self.open_archive(path.display().to_string(), bytes, is_target, kind, 0);
        }
        Ok(Manifest::default())
    }

    fn open_image(&mut self, bytes: &Bytes, is_target: bool) -> Option<()> {
        let image = Arc::new(Image::open(bytes)?);
        let (mut sources, mut classes) = (FxHashMap::default(), image.classes()?);
        // A JVM leaves out an incubator module unless it is asked for.
        classes.retain(|class| is_target || !class.module.starts_with(b"jdk.incubator."));
        classes.sort_unstable_by_key(|class| class.location.offset);
        self.path.classes.reserve(classes.len());
        for class in classes {
            let name = || format!("module {}", String::from_utf8_lossy(class.module));
            let source = *sources.entry(class.module).or_insert_with(|| {
                self.add_source(name(), is_target, SourceKind::Module(None), Container::Image(image.clone()))
            });
            let name = if class.package.is_empty() {
                class.base.into()
            } else {
                [class.package, b"/", class.base].concat().into()
            };
            self.add_class(name, Location { source, ..class.location });
        }
        Some(())
    }

    fn open_archive(
        &mut self,
        name: String,
        bytes: Bytes,
        is_target: bool,
        kind: SourceKind,
        depth: usize,
    ) -> Result<Manifest> {
        let refuse = |why: String| Error::new(format_args!("{name}: {why}"));
        if depth > DEEPEST_NESTING {
            return Err(refuse(format!("archives are nested more than {DEEPEST_NESTING} deep")));
        }
        let source = self.add_source(name.clone(), is_target, kind, Container::Archive(bytes.clone()));
        let files = archive::directory(&bytes, source).map_err(refuse)?;
        let manifest = files.iter().find(|(file, _)| file.eq_ignore_ascii_case(b"META-INF/MANIFEST.MF"));
        let manifest = manifest
            .map(|&(_, location)| archive::read(&bytes, location, archive::LARGEST_ENTRY))
            .transpose()
            .map_err(refuse)?;
        let manifest = manifest.map(|bytes| Manifest::new(&bytes)).unwrap_or_default();
        let exported =
            manifest.words("Add-Exports").chain(manifest.words("Add-Opens")).filter_map(|word| word.split_once('/'));
        self.path.added_exports.extend(exported.filter(|_| is_target).map(|(_, package)| internal_name(package)));

        let is_multi_release = manifest.words("Multi-Release").any(|word| word.eq_ignore_ascii_case("true"));
        let mut versioned: Vec<_> = files
            .iter()
            .filter(|_| is_multi_release)
            .filter_map(|(file, location)| Some((release_of(file)?, *location)))
            .collect();
        versioned.retain(|((release, _), _)| (9..=self.path.jdk.unwrap_or(NEWEST_JDK)).contains(release));
        versioned.sort_by_key(|&((release, _), _)| std::cmp::Reverse(release));
        let hidden_before = self.path.hidden.len();
        versioned.into_iter().for_each(|((_, file), location)| self.add_file(file, location));
        let roots: &[&[u8]] = if kind == SourceKind::Module(None) { &[b"classes/"] } else { &archive::CLASS_FOLDERS };
        for (file, location) in &files {
            self.add_file(roots.iter().find_map(|root| file.strip_prefix(*root)).unwrap_or(file), *location);
        }
        let mut hidden = self.path.hidden.split_off(hidden_before);
        hidden.retain(|hidden| hidden.by != source);
        self.path.hidden.append(&mut hidden);

        // In an ordinary JAR, a nested one is only a resource, unless OSGi embeds it. An archive without classes is a bundle of them.
        let is_bundle = !files.iter().any(|(file, _)| file.ends_with(b".class"));
        let is_embedded = |file: &str| {
            manifest.words("Bundle-ClassPath").flat_map(|word| word.split([',', ';'])).any(|entry| entry == file)
        };
        for (file, location) in &files {
            let file = String::from_utf8_lossy(file);
            let is_clutter = file.starts_with("__MACOSX/") || file.contains("/._");
            if is_clutter || !has_extension(Path::new(&*file), &["jar", "war"]) {
                continue;
            } else if is_bundle
                || file.starts_with("BOOT-INF/lib")
                || file.starts_with("WEB-INF/lib")
                || is_embedded(&file)
            {
                let nested = archive::read(&bytes, *location, MOST_INFLATED - self.inflated)
                    .map_err(|why| refuse(format!("{file}: {why}")))?;
                self.inflated += if location.is_compressed { location.size } else { 0 };
                self.open_archive(format!("{name}!/{file}"), nested, is_target, kind, depth + 1)?;
            } else if is_target {
                self.path.unopened.push(format!("{name}!/{file}"));
            }
        }
        Ok(manifest)
    }
}

fn read_loose(path: &Path) -> Result<Bytes> {
    if path.metadata().is_ok_and(|file| file.len() > archive::LARGEST_ENTRY.into()) {
        return Err(Error::in_file(
            path,
            format_args!("the file is larger than the limit of {} MiB", archive::LARGEST_ENTRY >> 20),
        ));
    }
    std::fs::read(path).map(Bytes::from).map_err(|error| Error::in_file(path, error))
}

/// The file that a class belongs in, by its own account.
fn own_file_name(bytes: &Bytes) -> Option<String> {
    let name = classfile::text(ClassFile::parse(bytes.clone()).ok()?.name());
    (!name.is_empty() && !name.contains('.')).then(|| name + ".class")
}

/// Splits `META-INF/versions/N/FILE`.
fn release_of(file: &[u8]) -> Option<(u32, &[u8])> {
    let rest = file.strip_prefix(b"META-INF/versions/")?;
    let slash = rest.iter().position(|&byte| byte == b'/')?;
    Some((std::str::from_utf8(&rest[..slash]).ok()?.parse().ok()?, &rest[slash + 1..]))
}
