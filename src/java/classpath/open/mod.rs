//! Building a [`ClassPath`] from files and folders.

mod archives;
mod folders;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::ClassPathBuilder;
use super::image::{self, Image};
use super::manifest::Manifest;
use super::{ClassPath, Container, Entry, Hidden, Jdk, Location, Source, SourceKind};
use super::{archive, project};
use crate::java::BuiltinLoader;
use crate::java::classfile::{self, Bytes, OBJECT, internal_name, package_of};
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::files::has_extension;

/// Whose classes a multi-release JAR gives when there is no JDK.
const NEWEST_JDK: u32 = 25;
const BOOT_JARS: [&str; 6] = [
    "resources.jar",
    "rt.jar",
    "jsse.jar",
    "jce.jar",
    "charsets.jar",
    "jfr.jar",
];

impl ClassPath {
    pub(super) fn open(inputs: &ClassPathBuilder, jdk: Option<&Jdk>) -> Result<Self> {
        let mut skipped = Vec::new();
        let mut targets = Vec::new();
        for target in &inputs.targets {
            targets.extend(project::outputs(target)?.map_or_else(|| expand(target), Ok)?);
        }
        let mut dependencies = Vec::new();
        for dependency in &inputs.dependencies {
            match expand(dependency) {
                Ok(paths) => dependencies.extend(paths),
                Err(error) => skipped.push(error.to_string()),
            }
        }
        let canonical = |paths: &[PathBuf]| {
            paths
                .iter()
                .filter_map(|path| dunce::canonicalize(path).ok())
                .collect()
        };
        let wanted = canonical(&targets);
        let given = canonical(&[&targets[..], &dependencies].concat());
        let mut opener = Opener {
            wanted,
            given,
            ..Opener::default()
        };
        opener.path.skipped = skipped;
        opener
            .path
            .added_exports
            .extend(inputs.exports.iter().map(|it| internal_name(it)));
        opener.path.first_target = inputs.targets.first().cloned().unwrap_or_default();
        // An image or a jmod among the targets is the JDK, or a part of it, and so comes first.
        for target in targets.iter().filter(|target| is_of_jdk(target)) {
            opener.open(target, true, SourceKind::Application)?;
        }
        let has_image = opener
            .path
            .sources
            .iter()
            .any(|source| matches!(source.container, Container::Image(_)));
        if let Some(jdk) = jdk
            && !has_image
        {
            opener.open_jdk(jdk)?;
        }
        let object = opener
            .path
            .find(OBJECT)
            .and_then(|object| opener.path.file(object).ok());
        opener.path.jdk = object.map(|object| u32::from(object.major).saturating_sub(44));
        opener.permit_old_packages();
        for target in targets.iter() {
            opener.open(target, true, SourceKind::Application)?;
        }
        let is_module = |target: &PathBuf| project::outputs(target).is_ok_and(|it| it.is_some());
        let has_class = opener.path.all().any(|it| opener.path.source(it).is_target)
            || opener.path.has_hidden_targets();
        opener.path.is_empty_project = !has_class && inputs.targets.iter().all(is_module);
        for named in std::mem::take(&mut opener.named) {
            opener.open(&named, false, SourceKind::Application)?;
        }
        opener.path.own_sources = opener.path.sources.len() as u32;
        for dependency in dependencies.iter() {
            opener.open(dependency, false, SourceKind::Application)?;
        }
        if opener
            .path
            .sources
            .iter()
            .any(|source| source.is_target && source.kind != SourceKind::Application)
        {
            let names = jdk.map(Jdk::classes_at_start).unwrap_or_default();
            opener.path.at_start = names
                .iter()
                .filter_map(|name| opener.path.find(name.as_bytes()))
                .collect();
        }
        opener.path.check_intact().map(|()| opener.path)
    }
}

fn is_of_jdk(path: &Path) -> bool {
    let is_jmod = |path: &Path| has_extension(path, &["jmod"]);
    match path.read_dir() {
        Ok(mut entries) => entries.any(|entry| entry.is_ok_and(|entry| is_jmod(&entry.path()))),
        Err(_) => {
            is_jmod(path)
                || (path.is_file()
                    && Bytes::map(path).is_ok_and(|bytes| bytes.starts_with(&image::MAGIC)))
        }
    }
}

/// As for `java`, a bare `*` means the JARs of a folder.
fn expand(path: &Path) -> Result<Vec<PathBuf>> {
    let Some(name) = path
        .file_name()
        .and_then(|name| name.to_str())
        .filter(|name| name.contains('*') && !path.exists())
    else {
        // A runtime's folder, such as jlink writes, stands for its image.
        let image = path.join("lib/modules");
        return Ok(vec![if image.is_file() {
            image
        } else {
            path.to_owned()
        }]);
    };
    let pattern = glob::Pattern::new(
        &name
            .split('*')
            .map(glob::Pattern::escape)
            .collect::<Vec<_>>()
            .join("*"),
    )
    .map_err(|error| Error::in_file(ErrorKind::ClassPath, path, error))?;
    let folder = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    let files = folder
        .read_dir()
        .map_err(|error| Error::in_file(ErrorKind::ClassPath, folder, error))?
        .filter_map(|entry| Some(entry.ok()?.file_name()));
    let matches = |file: &str| {
        !file.starts_with('.')
            && pattern.matches(file)
            && (name != "*" || has_extension(file.as_ref(), &["jar"]))
    };
    let mut paths: Vec<_> = files
        .filter(|file| matches(&file.to_string_lossy()))
        .map(|file| path.with_file_name(file))
        .collect();
    paths.sort();
    if paths.is_empty() {
        Err(Error::in_file(ErrorKind::ClassPath, path, "no JAR matches"))
    } else {
        Ok(paths)
    }
}

#[derive(Default)]
struct Opener {
    path: ClassPath,
    /// The targets, which stay targets if the JDK brings them in first.
    wanted: FxHashSet<PathBuf>,
    /// The targets and the dependencies.
    given: FxHashSet<PathBuf>,
    opened: FxHashSet<PathBuf>,
    /// What the targets' manifests name. It comes after all the targets, so that it hides none of them.
    named: Vec<PathBuf>,
    inflated: u64,
    /// The path that is being opened, until its first source takes it.
    file: Option<PathBuf>,
}

impl Opener {
    fn open_jdk(&mut self, jdk: &Jdk) -> Result<()> {
        let Some(lib) = jdk.jre_lib() else {
            return self.open(&jdk.image(), false, SourceKind::Application);
        };
        for jar in BOOT_JARS
            .map(|name| lib.join(name))
            .iter()
            .filter(|jar| jar.is_file())
        {
            self.open(jar, false, SourceKind::System(BuiltinLoader::Bootstrap))?;
        }
        let extensions = expand(&lib.join("ext/*")).unwrap_or_default();
        for jar in extensions.iter() {
            self.open(jar, false, SourceKind::System(BuiltinLoader::Platform))?;
        }
        Ok(())
    }

    /// Up to JDK 15, the packages that JDK 8 had stay open to the class path. The image lists them.
    fn permit_old_packages(&mut self) -> Option<()> {
        self.path.jdk.filter(|jdk| (9..16).contains(jdk))?;
        let image = self.path.sources.iter().find_map(|it| {
            if let Container::Image(image) = &it.container {
                Some(image)
            } else {
                None
            }
        })?;
        let list = image
            .read(
                image
                    .files(b"dat")?
                    .iter()
                    .find(|it| it.base == b"jdk8_packages")?
                    .location,
            )
            .ok()?;
        self.path
            .added_exports
            .extend(String::from_utf8_lossy(&list).lines().map(internal_name));
        Some(())
    }

    /// Gives what is to be opened next, and whether as a target.
    fn open_one(
        &mut self,
        path: &Path,
        is_target: bool,
        kind: SourceKind,
    ) -> Result<Vec<(PathBuf, bool)>> {
        let canonical = dunce::canonicalize(path)
            .map_err(|error| Error::in_file(ErrorKind::ClassPath, path, error))?;
        let is_target = is_target || self.wanted.contains(&canonical);
        if !self.opened.insert(canonical.clone()) {
            return Ok(Vec::new());
        }
        self.file = Some(canonical.clone());
        if path.is_dir() {
            return Ok(self
                .open_folder(path, is_target)?
                .into_iter()
                .map(|archive| (archive, is_target))
                .collect());
        }
        let named = |url: &str| {
            let decoded =
                percent_encoding::percent_decode_str(url.strip_prefix("file:").unwrap_or(url))
                    .decode_utf8_lossy();
            let is_folder = matches!(url.rsplit('/').next(), Some("" | "." | ".."));
            Some((canonical.parent()?.join(&*decoded), false)).filter(|(path, _)| {
                if is_folder {
                    path.is_dir()
                } else {
                    path.is_file()
                }
            })
        };
        Ok(self
            .open_file(path, is_target, kind)?
            .words("Class-Path")
            .filter_map(named)
            .collect())
    }

    /// Opens a path, and later whatever its manifest's `Class-Path` names that exists. Like `java`, it passes over a dependency that it cannot read.
    fn open(&mut self, path: &Path, is_target: bool, kind: SourceKind) -> Result<()> {
        let mut pending = vec![(path.to_owned(), is_target)];
        while let Some((path, is_target)) = pending.pop() {
            let next = match self.open_one(&path, is_target, kind) {
                Ok(next) => next,
                Err(error) if is_target || is_of_jdk(&path) || kind != SourceKind::Application => {
                    return Err(error);
                }
                Err(_) if !path.exists() => {
                    self.path
                        .skipped
                        .push(format!("{} does not exist", path.display()));
                    continue;
                }
                Err(error) => {
                    // A JAR that is there and damaged is classes unseen.
                    if path.is_file() && has_extension(&path, &["jar"]) {
                        self.path.unopened.push(path.display().to_string());
                    }
                    self.path.skipped.push(error.to_string());
                    continue;
                }
            };
            let (later, now): (Vec<_>, Vec<_>) = next
                .into_iter()
                .partition(|&(_, is_wanted)| is_target && !is_wanted);
            self.named.extend(later.into_iter().map(|(path, _)| path));
            pending.extend(now.into_iter().rev());
        }
        Ok(())
    }

    fn add_source(
        &mut self,
        name: String,
        is_target: bool,
        kind: SourceKind,
        container: Container,
    ) -> u32 {
        self.path.sources.push(Source {
            name,
            is_target,
            kind,
            file: self.file.take(),
            container,
            module: OnceLock::new(),
            seals: OnceLock::new(),
        });
        self.path.sources.len() as u32 - 1
    }

    fn add_class(&mut self, name: Box<[u8]>, location: Location) {
        let path = &mut self.path;
        let module = match path.sources[location.source as usize].kind {
            SourceKind::Module(_) if &*name == b"module-info" => {
                return path.sources[location.source as usize].kind =
                    SourceKind::Module(Some(location));
            }
            SourceKind::Module(_) if !path.packages.contains_key(package_of(&name)) => path
                .packages
                .insert(package_of(&name).into(), location.source),
            SourceKind::Application => path.packages.get(package_of(&name)).copied(),
            _ => None,
        };
        match (path.classes.entry(name), module) {
            (indexmap::map::Entry::Occupied(first), _) => path.hidden.push(Hidden {
                name: first.key().clone(),
                location,
                by: first.get().location.source,
            }),
            (indexmap::map::Entry::Vacant(vacant), Some(by)) => path.hidden.push(Hidden {
                name: vacant.into_key(),
                location,
                by,
            }),
            (indexmap::map::Entry::Vacant(vacant), None) => {
                vacant.insert(Entry {
                    location,
                    parsed: OnceLock::new(),
                    outline: OnceLock::new(),
                });
            }
        }
    }

    /// Takes the files of one source, from below any of `roots`. Of a class's versions it takes the newest that the JDK can use.
    fn add_files(&mut self, files: &[archive::File], roots: &[&[u8]], is_multi_release: bool) {
        let candidates = if is_multi_release { files } else { &[] };
        let mut versioned: Vec<_> = candidates
            .iter()
            .filter_map(|(file, location)| Some((release_of(file)?, *location)))
            .collect();
        versioned.retain(|((release, _), _)| {
            let jdk = self.path.jdk.unwrap_or(NEWEST_JDK);
            jdk > 8 && (8..=jdk).contains(release)
        });
        versioned.sort_by_key(|&((release, _), _)| std::cmp::Reverse(release));
        let hidden_before = self.path.hidden.len();
        for &((_, file), location) in versioned.iter() {
            self.add_file(file, location);
        }
        for (file, location) in files {
            self.add_file(
                roots
                    .iter()
                    .find_map(|root| file.strip_prefix(*root))
                    .unwrap_or(file),
                *location,
            );
        }
        let mut hidden = self.path.hidden.split_off(hidden_before);
        let versioned: FxHashSet<_> = versioned
            .iter()
            .filter_map(|((_, file), _)| file.strip_suffix(b".class"))
            .collect();
        hidden.retain(|hidden| {
            hidden.by != hidden.location.source || !versioned.contains(&*hidden.name)
        });
        self.path.hidden.append(&mut hidden);
    }

    /// Takes a file of an archive or a folder, unless it is clutter.
    fn add_file(&mut self, file: &[u8], location: Location) {
        if !file.ends_with(b".class")
            && self.path.sources[location.source as usize].kind == SourceKind::Application
        {
            self.path.resources.add(file, location);
        } else if let Some(name) = file.strip_suffix(b".class") {
            let is_module = matches!(
                self.path.sources[location.source as usize].kind,
                SourceKind::Module(_)
            );
            // No class has a dot in its name, which also rules out macOS's `._Name.class`.
            let is_clutter = name.contains(&b'.')
                || name.starts_with(b"META-INF/")
                || name.starts_with(b"__MACOSX/");
            if !is_clutter && (is_module || !name.ends_with(b"module-info")) {
                self.add_class(
                    if name.is_ascii() {
                        name.into()
                    } else {
                        internal_name(&String::from_utf8_lossy(name)).into()
                    },
                    location,
                );
            }
        }
    }

    fn open_file(&mut self, path: &Path, is_target: bool, kind: SourceKind) -> Result<Manifest> {
        if !path.is_file() {
            return Err(Error::in_file(
                ErrorKind::ClassPath,
                path,
                "neither a file nor a folder",
            ));
        }
        let bytes =
            Bytes::map(path).map_err(|error| Error::in_file(ErrorKind::ClassPath, path, error))?;
        if bytes.starts_with(&image::MAGIC) {
            self.open_image(&bytes, is_target)
                .ok_or_else(|| Error::in_file(ErrorKind::ClassPath, path, image::DAMAGED))?;
        } else if has_extension(path, &["class"]) || bytes.starts_with(&classfile::MAGIC) {
            self.open_class(path, is_target)?;
        } else {
            let kind = if bytes.starts_with(b"JM") {
                SourceKind::Module(None)
            } else {
                kind
            };
            return self.open_archive(path.display().to_string(), bytes, is_target, kind, 0);
        }
        Ok(Manifest::default())
    }

    fn open_image(&mut self, bytes: &Bytes, is_target: bool) -> Option<()> {
        let image = Arc::new(Image::open(bytes)?);
        let mut sources = FxHashMap::default();
        let mut classes = image.files(b"class")?;
        // A JVM leaves out an incubator module unless it is asked for.
        classes.retain(|class| is_target || !class.module.starts_with(b"jdk.incubator."));
        classes.sort_unstable_by_key(|class| class.location.offset);
        self.path.classes.reserve(classes.len());
        for class in classes {
            let name = || format!("module {}", String::from_utf8_lossy(class.module));
            let source = *sources.entry(class.module).or_insert_with(|| {
                self.add_source(
                    name(),
                    is_target,
                    SourceKind::Module(None),
                    Container::Image(image.clone()),
                )
            });
            let name = if class.package.is_empty() {
                class.base.into()
            } else {
                [class.package, b"/", class.base].concat().into()
            };
            self.add_class(
                name,
                Location {
                    source,
                    ..class.location
                },
            );
        }
        Some(())
    }
}

/// Splits `META-INF/versions/N/FILE`.
fn release_of(file: &[u8]) -> Option<(u32, &[u8])> {
    let rest = file.strip_prefix(b"META-INF/versions/")?;
    let slash = rest.iter().position(|&byte| byte == b'/')?;
    Some((
        std::str::from_utf8(&rest[..slash]).ok()?.parse().ok()?,
        &rest[slash + 1..],
    ))
}
