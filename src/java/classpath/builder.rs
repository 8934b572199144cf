//! What goes on a class path.

use std::path::{Path, PathBuf};

use super::{ClassPath, Jdk};
use crate::support::error::Result;

/// Collects the entries of a [`ClassPath`].
///
/// An entry is a class file, a folder, an archive, a jmod or a JDK's `lib/modules`. One that ends in
/// `*` or `*.jar` stands for the JARs that match. The folder of a Maven or Gradle project stands for the main classes of its modules.
///
/// ```
/// let classes = clinch::ClassPath::builder().target("scenarios/linking/classes").open()?;
/// # Ok::<(), clinch::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct ClassPathBuilder {
    pub(super) targets: Vec<PathBuf>,
    pub(super) dependencies: Vec<PathBuf>,
    pub(super) exports: Vec<String>,
    jdk_home: Option<PathBuf>,
}

impl ClassPathBuilder {
    /// Adds classes to report on.
    pub fn target(self, path: impl AsRef<Path>) -> Self {
        self.targets([path])
    }

    /// Adds several.
    pub fn targets(mut self, paths: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        self.targets
            .extend(paths.into_iter().map(|path| path.as_ref().to_owned()));
        self
    }

    /// Adds classes that are read but not reported on. They come after all the targets.
    pub fn dependencies(mut self, paths: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        self.dependencies
            .extend(paths.into_iter().map(|path| path.as_ref().to_owned()));
        self
    }

    /// Lets the classes use these packages of the JDK, as `java --add-exports` does.
    pub fn add_exports(mut self, packages: impl IntoIterator<Item: Into<String>>) -> Self {
        self.exports.extend(packages.into_iter().map(Into::into));
        self
    }

    /// Chooses the JDK. The default is that of `JAVA_HOME`, or else of the `java` on the path, if there is one.
    pub fn jdk(mut self, home: impl AsRef<Path>) -> Self {
        self.jdk_home = Some(home.as_ref().to_owned());
        self
    }

    /// Reads the directory of each entry. A class itself is read when it is first needed.
    pub fn open(&self) -> Result<ClassPath> {
        self.open_with(Jdk::locate(self.jdk_home.as_deref())?.as_ref())
    }

    /// As `open`, with exactly this JDK, or with none.
    pub(crate) fn open_with(&self, jdk: Option<&Jdk>) -> Result<ClassPath> {
        ClassPath::open(self, jdk)
    }
}

impl ClassPath {
    /// A builder with no entries.
    pub fn builder() -> ClassPathBuilder {
        ClassPathBuilder::default()
    }

    /// The version of its JDK, such as 17. None if no JDK was found.
    pub fn jdk_version(&self) -> Option<u32> {
        self.jdk
    }
}
