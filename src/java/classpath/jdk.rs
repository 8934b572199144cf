//! Finding a JDK, and the files that hold its classes.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::support::error::{Error, ErrorKind, Result};

#[derive(Clone, Debug)]
pub struct Jdk {
    pub home: PathBuf,
}

impl Jdk {
    /// The JDK at `home`, or else that of `JAVA_HOME`, or else that of the `java` on the path, if there is one.
    pub fn locate(home: Option<&Path>) -> Result<Option<Self>> {
        let named = home.map(|home| (home.to_owned(), "")).or_else(|| {
            std::env::var_os("JAVA_HOME")
                .filter(|home| !home.is_empty())
                .map(|home| (home.into(), " (from JAVA_HOME)"))
        });
        if let Some((home, origin)) = named {
            let complaint = || {
                Error::in_file(
                    ErrorKind::Jdk,
                    &home,
                    format_args!("not a JDK{origin}: it has neither lib/modules nor rt.jar"),
                )
            };
            return Self::at(&home).map(Some).ok_or_else(complaint);
        }
        let path = std::env::var_os("PATH").unwrap_or_default();
        let java = std::env::split_paths(&path)
            .find_map(|folder| dunce::canonicalize(executable(&folder, "java")).ok());
        Ok(java.and_then(|java| {
            Self::at(java.parent()?.parent()?).or_else(|| Self::behind_wrapper(&java))
        }))
    }

    /// The `java` of jenv, asdf or macOS only starts a real one, which can say where it is.
    fn behind_wrapper(java: &Path) -> Option<Self> {
        let output = Command::new(java)
            .args(["-XshowSettings:properties", "-version"])
            .stdin(Stdio::null())
            .output()
            .ok()?;
        let settings = String::from_utf8_lossy(&output.stderr);
        Self::at(Path::new(
            settings
                .lines()
                .find_map(|line| line.trim().strip_prefix("java.home = "))?,
        ))
    }

    /// As `locate`, for a command that cannot do without.
    pub fn require(home: Option<&Path>) -> Result<Self> {
        Self::locate(home)?.ok_or_else(|| {
            Error::new(
                ErrorKind::Jdk,
                "no JDK found: pass --jdk HOME, or set JAVA_HOME",
            )
        })
    }

    fn at(home: &Path) -> Option<Self> {
        let bundled = home.join("Contents/Home");
        let home = if bundled.is_dir() { &bundled } else { home };
        // JDK 8's `java` may be that of the JRE inside it.
        let outer = home.parent().filter(|outer| {
            home.ends_with("jre") && executable(&outer.join("bin"), "javac").exists()
        });
        let jdk = Self {
            home: std::path::absolute(outer.unwrap_or(home)).ok()?,
        };
        (jdk.image().is_file() || jdk.jre_lib().is_some()).then_some(jdk)
    }

    /// Its version by its `release` file: 17 for 17.0.2, and 8 for 1.8.0.
    pub fn feature(&self) -> Option<u32> {
        let release = std::fs::read_to_string(self.home.join("release")).ok()?;
        release
            .lines()
            .find_map(|line| line.strip_prefix("JAVA_VERSION=\""))?
            .split(|c: char| !c.is_ascii_digit())
            .find(|&part| part != "1")?
            .parse()
            .ok()
    }

    pub fn image(&self) -> PathBuf {
        self.home.join("lib/modules")
    }

    /// JDK 8's folder of bootstrap JARs.
    pub fn jre_lib(&self) -> Option<PathBuf> {
        ["jre/lib", "lib"]
            .map(|lib| self.home.join(lib))
            .into_iter()
            .find(|lib| lib.join("rt.jar").is_file())
    }

    /// The classes that a JVM needs before its launcher runs, by the list that its class-data archive is made from.
    pub fn classes_at_start(&self) -> Vec<String> {
        let list = std::fs::read_to_string(
            self.jre_lib()
                .unwrap_or_else(|| self.home.join("lib"))
                .join("classlist"),
        )
        .unwrap_or_default();
        let names = list.lines().filter_map(|line| line.split(' ').next());
        names
            .take_while(|&name| name != "sun/launcher/LauncherHelper")
            .map(str::to_owned)
            .collect()
    }

    pub fn tool(&self, name: &str) -> Result<PathBuf> {
        let tool = executable(&self.home.join("bin"), name);
        if tool.is_file() {
            Ok(tool)
        } else {
            Err(Error::in_file(
                ErrorKind::Jdk,
                &self.home,
                format_args!("this needs a full JDK, and there is no bin/{name}"),
            ))
        }
    }
}

fn executable(folder: &Path, name: &str) -> PathBuf {
    folder
        .join(name)
        .with_extension(std::env::consts::EXE_EXTENSION)
}
