//! Running the JDK's tools, for the tests that need one. `JAVA_HOME` chooses it, as it does for clinch.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::files;

pub fn home() -> PathBuf {
    std::env::var_os("JAVA_HOME")
        .filter(|home| !home.is_empty())
        .map(PathBuf::from)
        .unwrap_or_else(|| {
            let path = std::env::var_os("PATH").unwrap();
            let java = std::env::split_paths(&path)
                .find_map(|folder| folder.join("java").canonicalize().ok());
            java.expect("this test needs a JDK")
                .ancestors()
                .nth(2)
                .unwrap()
                .to_owned()
        })
}

/// Returns what the tool printed. It must succeed.
pub fn tool(name: &str, args: impl IntoIterator<Item: AsRef<OsStr>>) -> String {
    let output = Command::new(home().join("bin").join(name))
        .args(args)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{name}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

/// Compiles every source below a folder into `classes`, against what is there already.
pub fn compile(sources: impl AsRef<Path>, classes: &Path) {
    std::fs::create_dir_all(classes).unwrap();
    let options = [
        "-J-XX:TieredStopAtLevel=1",
        "-nowarn",
        "-encoding",
        "UTF-8",
        "-cp",
        text(classes),
        "-d",
        text(classes),
    ];
    tool(
        "javac",
        options
            .into_iter()
            .map(PathBuf::from)
            .chain(files(text(sources.as_ref()), "java")),
    );
}

pub fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

/// The binary names of the classes in a folder or a JAR.
pub fn classes_in(path: &Path) -> Vec<String> {
    let files: Vec<String> = if path.is_dir() {
        files(text(path), "class")
            .iter()
            .map(|file| text(file.strip_prefix(path).unwrap()).to_owned())
            .collect()
    } else {
        let archive = zip::ZipArchive::new(std::fs::File::open(path).unwrap()).unwrap();
        archive
            .file_names()
            .map(|name| name.unwrap().into_owned())
            .collect()
    };
    let names = files
        .iter()
        .filter_map(|file| file.strip_suffix(".class"))
        .filter(|name| !name.contains('-'));
    names.map(|name| name.replace(['/', '\\'], ".")).collect()
}

/// The pairs among `names` that each initialize the other, a line each. The initializers run in `folder`.
pub fn mutual_needs(class_path: &str, names: &[String], folder: &Path) -> String {
    std::fs::write(folder.join("names"), names.join("\n")).unwrap();
    let places =
        ["user.home", "java.io.tmpdir"].map(|property| format!("-D{property}={}", text(folder)));
    let mut java = Command::new(home().join("bin/java"));
    java.current_dir(folder)
        .args(places)
        .args(["-XX:TieredStopAtLevel=1", "-Djava.awt.headless=true"]);
    java.args(["--add-exports", "java.base/jdk.internal.misc=ALL-UNNAMED"]);
    java.arg(std::path::absolute("tests/java/Needs.java").unwrap())
        .args([class_path, "names", "pairs"]);
    let errors = String::from_utf8_lossy(&java.output().unwrap().stderr).into_owned();
    std::fs::read_to_string(folder.join("pairs")).expect(&errors)
}
