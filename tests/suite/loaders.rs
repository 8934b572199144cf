//! Real class loaders. To add a case, put one file in `tests/loaders`.
//!
//! It has a line `// reads REGISTERED LOCK DELEGATION`, and a line `// expect KIND` for each finding of `scan`.

use std::path::PathBuf;
use std::sync::LazyLock;

use serde_json::Value;

use crate::java::{self, text};
use crate::support::{clinch, files, folder};

/// The folder that has the cases as `app.jar`.
pub static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("loaders");
    let _ = std::fs::remove_dir_all(&folder);
    let classes = folder.join("classes");
    java::compile("tests/loaders", &classes);
    java::tool(
        "jar",
        [
            "cf",
            text(&folder.join("app.jar")),
            "-C",
            text(&classes),
            ".",
        ],
    );
    folder
});

fn run(command: &str, options: &[&str]) -> Value {
    clinch(
        &[
            &[command, text(&FOLDER.join("app.jar")), "--format", "json"],
            options,
        ]
        .concat(),
    )
    .json()
}

/// For each line of the cases that begins so: the class, and the rest of the line.
fn lines(prefix: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for file in files("tests/loaders", "java") {
        let class = file.file_stem().unwrap().to_str().unwrap();
        let source = std::fs::read_to_string(&file).unwrap();
        lines.extend(
            source
                .lines()
                .filter_map(|line| Some(format!("{class} {}", line.strip_prefix(prefix)?))),
        );
    }
    lines.sort();
    lines
}

#[test]
#[ignore = "needs a JDK"]
fn every_loader_is_read_as_it_is_written() {
    let result = run("loaders", &[]);
    let mut read = Vec::new();
    for loader in result["loaders"].as_array().unwrap() {
        let registered = if loader["parallel_capable"] == true {
            "yes"
        } else {
            "no"
        };
        read.push(
            format!(
                "{} {registered} {} {}",
                loader["class"], loader["lock"], loader["delegation"]
            )
            .replace('"', ""),
        );
    }
    read.retain(|line| !line.contains('$'));
    read.sort();
    assert_eq!(read, lines("// reads "));
    let notes =
        |class: &str| run("loaders", &["--include", class])["loaders"][0]["notes"].to_string();
    assert!(notes("InVain").contains("in vain, as its superclass Forgetful"));
    assert!(notes("Whole").contains("undoes its registration"));
    assert!(notes("Striped").contains("which of several locks"));
    assert!(notes("Waiting").contains("more than locks"));
}

#[test]
#[ignore = "needs a JDK"]
fn every_fault_is_found_and_confirmed_and_its_scenario_shows_it() {
    let folder = folder(&[]);
    let result = run("scan", &["--confirm", "--emit", text(folder.path())]);
    let mut found = Vec::new();
    for finding in result["findings"].as_array().unwrap() {
        assert!(finding["confirmed"] == true, "{finding:#}");
        found.push(format!("{} {}", finding["loader"], finding["kind"]).replace('"', ""));
    }
    found.sort();
    assert_eq!(found, lines("// expect "));
    assert_eq!(
        result["unseen"]["loaders"],
        serde_json::json!(["Striped", "Waiting"])
    );
    assert_eq!(clinch(&["check", text(folder.path())]).code, 0);
}

#[test]
#[ignore = "needs a JDK"]
fn a_fault_has_a_stable_id_and_a_line_in_sarif() {
    assert_eq!(
        run("scan", &["--include", "Interned"])["findings"][0]["id"],
        "987cf8619155"
    );
    let log = clinch(&[
        "scan",
        text(&FOLDER.join("app.jar")),
        "--include",
        "Packages",
        "--format",
        "sarif",
    ])
    .json();
    let place = &log["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert!(
        place["artifactLocation"]["uri"] == "Packages.java" && place["region"]["startLine"] == 12,
        "{place}"
    );
}

#[test]
#[ignore = "needs a JDK"]
fn a_program_connects_loaders_in_a_way_of_its_own() {
    let source = |first: &str| {
        format!(
            r#"
        public class Main {{
            static class Hooked extends ClassLoader {{
                {first}
                ClassLoader tools;
                protected Class<?> findClass(String name) throws ClassNotFoundException {{
                    if (name.startsWith("shop.")) tools.loadClass("tool.Advice");
                    throw new ClassNotFoundException(name);
                }}
            }}
            static void load(ClassLoader loader, String name) {{
                new Thread(() -> {{ try {{ loader.loadClass(name); }} catch (ClassNotFoundException absent) {{}} }}).start();
            }}
            static class Tools extends ClassLoader {{ Tools(ClassLoader parent) {{ super(parent); }} }}
            public static void main(String[] args) {{
                Hooked hooked = new Hooked();
                hooked.tools = new Tools(hooked);
                load(hooked, "shop.Cart");
                load(hooked.tools, "tool.Reporter");
            }}
        }}"#
        )
    };
    for (first, count) in [("", 1), ("static { registerAsParallelCapable(); }", 0)] {
        let folder = folder(&[("Main.java", &source(first))]);
        java::compile(folder.path(), folder.path());
        let result = clinch(&["scan", text(folder.path()), "--format", "json"]).json();
        let findings = result["findings"].as_array().unwrap();
        assert!(
            findings.len() == count && findings.iter().all(|it| it["reach"] == "application"),
            "{result:#}"
        );
    }
}

#[test]
#[ignore = "needs a JDK"]
fn a_scenario_takes_a_loader_from_its_class() {
    let scenario = |class: &str| {
        clinch::Scenario::parse(&format!(
            "loader = [{{ name = 'app', classpath = ['{}'] }}, {{ name = 'real', class = '{class}' }}]\nclass = [{{ name = 'A', loader = 'real' }}]\n\
         thread = [{{ name = 'direct', count = 2, steps = ['load A via real'] }}, {{ name = 'vm', steps = ['forname A via real'] }}]",
            text(&FOLDER.join("app.jar"))
        ))
    };
    let verdict = |class| {
        scenario(class)
            .unwrap()
            .check(&clinch::Options::default())
            .verdict()
            .unwrap()
            .to_string()
    };
    assert_eq!(
        ["Base", "Unlocked", "Interned"].map(verdict),
        ["ok", "error", "deadlock"]
    );
    for (class, message) in [
        ("Store", "not a class loader"),
        ("Absent", "no `classpath` has"),
        ("Waiting", "not all the locks"),
    ] {
        assert!(scenario(class).unwrap_err().to_string().contains(message));
    }
}
