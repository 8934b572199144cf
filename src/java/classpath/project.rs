//! The folders of a Maven or Gradle build: where its modules have their classes, and their sources.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use walkdir::WalkDir;

use super::ClassPath;
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::files::{has_extension, walk};

const BUILD_FILES: [&str; 5] = [
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "settings.gradle",
    "settings.gradle.kts",
];
/// Where a module's main classes are. Those of its tests are elsewhere, and its JAR has the same again.
const OUTPUTS: [&str; 7] = [
    "target/classes",
    "build/classes/java/main",
    "build/classes/kotlin/main",
    "build/classes/kotlin/jvm/main",
    "build/classes/scala/main",
    "build/classes/groovy/main",
    "build/resources/main",
];
const NO_MODULES: [&str; 6] = [
    "src",
    "target",
    "build",
    "buildSrc",
    "node_modules",
    "gradle",
];
const LANGUAGES: [&str; 4] = ["java", "kt", "scala", "groovy"];

fn is_project(folder: &Path) -> bool {
    BUILD_FILES.iter().any(|file| folder.join(file).is_file())
}

fn sources(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    walk(folder)
        .filter_map(|entry| Some(entry.ok()?.into_path()))
        .filter(|path| has_extension(path, &LANGUAGES))
}

/// Whether a module has sources from which a build would make classes.
fn has_code(module: &Path) -> bool {
    let folders = ["java", "kotlin", "scala", "groovy"]
        .into_iter()
        .map(|it| module.join("src/main").join(it));
    folders.flat_map(|it| sources(&it)).any(|it| {
        it.file_stem()
            .is_some_and(|it| it != "package-info" && it != "module-info")
    })
}

/// The main classes of a project's modules, or one folder of those, which a build does not make if it would be empty.
/// None if the path is neither.
pub fn outputs(path: &Path) -> Result<Option<Vec<PathBuf>>> {
    let output = OUTPUTS.iter().find(|it| path.ends_with(it));
    let modules = match output.and_then(|it| path.ancestors().nth(Path::new(it).iter().count())) {
        Some(module) => vec![module.to_owned()],
        None if is_project(path) => {
            let is_module = |it: &walkdir::DirEntry| {
                it.depth() == 0
                    || (it.file_type().is_dir()
                        && it.file_name().to_str().is_some_and(|name| {
                            !name.starts_with('.') && !NO_MODULES.contains(&name)
                        }))
            };
            WalkDir::new(path)
                .sort_by_file_name()
                .into_iter()
                .filter_entry(is_module)
                .filter_map(|it| Some(it.ok()?.into_path()))
                .collect()
        }
        None => return Ok(None),
    };
    let mut folders = Vec::new();
    let mut unbuilt = None;
    for module in &modules {
        let made = Vec::from_iter(
            OUTPUTS
                .iter()
                .map(|it| module.join(it))
                .filter(|it| it.is_dir()),
        );
        let has_class = made
            .iter()
            .flat_map(|it| walk(it))
            .any(|it| it.is_ok_and(|it| has_extension(it.path(), &["class"])));
        if !has_class && has_code(module) {
            unbuilt.get_or_insert(module);
        }
        folders.extend(
            made.into_iter()
                .filter(|it| output.is_none_or(|output| it.ends_with(output))),
        );
    }
    let is_archive = |it: &walkdir::DirEntry| {
        has_extension(it.path(), &["jar", "war", "class"])
            && !it.file_name().to_string_lossy().contains("-wrapper")
    };
    match unbuilt {
        Some(module) => Err(Error::in_file(
            ErrorKind::ClassPath,
            module.join("."),
            "this module has sources and no classes; build it first, or name the modules to check",
        )),
        // A folder that only happens to have a build file is read as any other.
        None if folders.is_empty()
            && output.is_none()
            && walk(path).any(|it| it.is_ok_and(|it| is_archive(&it))) =>
        {
            Ok(None)
        }
        None if folders.is_empty() && !modules[0].join(".").is_dir() => Ok(None),
        None => Ok(Some(
            folders
                .into_iter()
                .map(|it| it.strip_prefix(".").map_or(it.clone(), Path::to_owned))
                .collect(),
        )),
    }
}

/// The source files of the modules that the targets were built in.
#[derive(Default)]
pub struct SourceFiles {
    by_name: FxHashMap<String, Vec<PathBuf>>,
    /// The repository's root, or else the working directory.
    root: PathBuf,
}

impl SourceFiles {
    pub fn new(path: &ClassPath) -> Self {
        let files = path
            .sources
            .iter()
            .filter(|it| it.is_target)
            .filter_map(|it| it.file.as_deref());
        let is_output = |it: &&Path| it.ends_with("target") || it.ends_with("build");
        let mut modules: Vec<_> = files
            .filter_map(|file| file.ancestors().find(is_output)?.parent())
            .collect();
        modules.dedup();
        let here = dunce::canonicalize(".").unwrap_or_default();
        let repository = modules
            .first()
            .and_then(|it| it.ancestors().find(|it| it.join(".git").exists()));
        let mut found = Self {
            by_name: FxHashMap::default(),
            root: repository.map_or(here, Path::to_owned),
        };
        for file in modules.iter().flat_map(|it| sources(&it.join("src/main"))) {
            found
                .by_name
                .entry(
                    file.file_name()
                        .unwrap_or_default()
                        .to_string_lossy()
                        .into_owned(),
                )
                .or_default()
                .push(file);
        }
        found
    }

    /// Kotlin and Scala need no folder for each package, so a file that declares the package will do too.
    fn find(&self, class: &str, file: &str) -> Option<&PathBuf> {
        let package: PathBuf = class
            .rsplit_once('.')
            .map_or("", |it| it.0)
            .split('.')
            .collect();
        let candidates = self.by_name.get(file)?;
        let is_in_package = |it: &&PathBuf| it.parent().is_some_and(|it| it.ends_with(&package));
        let declares = |it: &&PathBuf| {
            std::fs::read_to_string(it).is_ok_and(|text| {
                text.lines().any(|line| {
                    line.strip_prefix("package ").map(str::trim)
                        == class.rsplit_once('.').map(|it| it.0)
                })
            })
        };
        candidates
            .iter()
            .find(is_in_package)
            .or_else(|| candidates.iter().find(declares))
    }

    /// The file's path from the root, with `/` between its parts.
    pub fn path_of(&self, class: &str, file: &str) -> Option<String> {
        let parts = self
            .find(class, file)?
            .strip_prefix(&self.root)
            .ok()?
            .iter()
            .map(|it| it.to_string_lossy());
        Some(Vec::from_iter(parts).join("/"))
    }

    pub fn line(&self, class: &str, file: &str, line: u16) -> Option<String> {
        let bytes = std::fs::read(self.find(class, file)?).ok()?;
        Some(
            String::from_utf8_lossy(&bytes)
                .lines()
                .nth(usize::from(line).checked_sub(1)?)?
                .to_owned(),
        )
    }
}
