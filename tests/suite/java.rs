//! Running the JDK's tools, for the tests that need one. `JAVA_HOME` chooses it, as it does for clinch.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::files;

pub fn home() -> PathBuf {
    std::env::var_os("JAVA_HOME").filter(|home| !home.is_empty()).map(PathBuf::from).unwrap_or_else(|| {
        let path = std::env::var_os("PATH").unwrap();
        let java = std::env::split_paths(&path).find_map(|folder| folder.join("java").canonicalize().ok());
        java.expect("this test needs a JDK").ancestors().nth(2).unwrap().to_owned()
    })
}

/// Returns what the tool printed. It must succeed.
pub fn tool(name: &str, args: impl IntoIterator<Item: AsRef<OsStr>>) -> String {
    let output = Command::new(home().join("bin").join(name)).args(args).output().unwrap();
    assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Compiles every source below a folder into `classes`, against what is there already.
pub fn compile(sources: impl AsRef<Path>, classes: &Path) {
    std::fs::create_dir_all(classes).unwrap();
    let options =
        ["-J-XX:TieredStopAtLevel=1", "-nowarn", "-encoding", "UTF-8", "-cp", text(classes), "-d", text(classes)];
    tool("javac", options.into_iter().map(PathBuf::from).chain(files(text(sources.as_ref()), "java")));
}

pub fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}
