//! The snippets of `docs/ci.md`, on builds of two modules from clean.

use std::path::Path;
use std::process::Command;

use crate::docs::blocks;
use crate::support::{clinch_in, folder};

const SOURCES: [(&str, &str); 4] = [
    (
        "core/src/main/java/core/Base.java",
        "package core;\npublic class Base {\n  public static final Base NONE = new Sub();\n}",
    ),
    (
        "core/src/main/java/core/Sub.java",
        "package core;\npublic class Sub extends Base {}",
    ),
    (
        "app/src/main/java/app/Main.java",
        "package app;\npublic class Main { public static void main(String[] a) { System.out.println(core.Base.NONE); } }",
    ),
    ("empty/README", ""),
];
const RACING: &str = "package app;\npublic class Main { public static void main(String[] a) {\n  new Thread(() -> new core.Sub()).start();\n  System.out.println(core.Base.NONE);\n} }";

/// Whether the tool succeeded, and what it printed. It finds this build of clinch on its path.
fn run(project: &Path, tool: &str, arguments: &[&str]) -> (bool, String) {
    let own = Path::new(env!("CARGO_BIN_EXE_clinch")).with_file_name("");
    let path = std::env::join_paths(
        [own]
            .into_iter()
            .chain(std::env::split_paths(&std::env::var_os("PATH").unwrap())),
    )
    .unwrap();
    let mut command = Command::new(tool);
    command
        .env("PATH", path)
        .env("JAVA_HOME", crate::java::home())
        .env("MAVEN_OPTS", "-XX:TieredStopAtLevel=1");
    let output = command
        .args(arguments)
        .current_dir(project)
        .output()
        .unwrap();
    (
        output.status.success(),
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
    )
}

fn goes_from_nothing_to_a_gate(
    project: &Path,
    build: impl Fn(&[&str]) -> (bool, String),
    accept: &[&str],
    gate: &[&str],
) {
    let (passed, output) = build(gate);
    assert!(!passed && output.contains("--write-baseline"), "{output}");
    for arguments in [accept, gate] {
        let (passed, output) = build(arguments);
        assert!(passed, "{output}");
    }
    let log = clinch_in(project, &["scan", ".", "--format", "sarif"]).json();
    let results = log["runs"][0]["results"].as_array().unwrap();
    assert!(
        results.len() == 1
            && results[0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
                == SOURCES[0].0,
        "{log}"
    );

    std::fs::write(project.join(SOURCES[2].0), RACING).unwrap();
    let (passed, output) = build(gate);
    assert!(
        !passed
            && output.contains("Main.java:3")
            && output.contains("new Thread(() -> new core.Sub()).start();"),
        "{output}"
    );
}

#[test]
#[ignore = "needs a JDK, and Debian 12's Maven with its plugins"]
fn the_maven_snippet_works_from_a_parent_pom() {
    let coordinates = |name: &str| {
        format!("<groupId>test</groupId><artifactId>{name}</artifactId><version>1</version>")
    };
    let pom =
        |inside: String| format!("<project><modelVersion>4.0.0</modelVersion>{inside}</project>");
    let module = |name: &str, more: &str| {
        pom(format!(
            "<parent>{}</parent><artifactId>{name}</artifactId>{more}",
            coordinates("parent")
        ))
    };
    let modules = "<packaging>pom</packaging><modules><module>core</module><module>app</module><module>empty</module></modules>";
    let parent = pom(coordinates("parent") + modules + &blocks("xml")[0]);
    let app = module(
        "app",
        &format!(
            "<dependencies><dependency>{}</dependency></dependencies>",
            coordinates("core")
        ),
    );
    let poms = [
        ("pom.xml", &*parent),
        ("core/pom.xml", &module("core", "")),
        ("app/pom.xml", &app),
        ("empty/pom.xml", &module("empty", "")),
    ];
    let project = folder(&[&SOURCES[..], &poms].concat());
    let offline = [
        "-o",
        "-B",
        "-q",
        "-Dmaven.repo.local=/usr/share/maven-repo",
        "-Dmaven.compiler.source=8",
        "-Dmaven.compiler.target=8",
    ];
    let maven = |arguments: &[&str]| run(project.path(), "mvn", &[&offline, arguments].concat());
    goes_from_nothing_to_a_gate(
        project.path(),
        maven,
        &["verify", "-Dclinch.mode=write-baseline"],
        &["verify"],
    );
}

#[test]
#[ignore = "needs a JDK, and Gradle"]
fn the_gradle_snippet_works_with_the_configuration_cache() {
    let scripts = [
        (
            "settings.gradle",
            "rootProject.name = 'shop'\ninclude 'core', 'app', 'empty'",
        ),
        (
            "gradle.properties",
            "org.gradle.jvmargs=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC\norg.gradle.daemon.idletimeout=20000",
        ),
        ("build.gradle.kts", &blocks("kotlin")[0]),
        ("core/build.gradle", "plugins { id 'java' }"),
        ("empty/build.gradle", "plugins { id 'java' }"),
        (
            "app/build.gradle",
            "plugins { id 'java' }\ndependencies { implementation project(':core') }",
        ),
    ];
    let project = folder(&[&SOURCES[..], &scripts].concat());
    let options = [
        "--offline",
        "--configuration-cache",
        "--gradle-user-home",
        ".home",
    ];
    let gradle =
        |arguments: &[&str]| run(project.path(), "gradle", &[&options, arguments].concat());
    goes_from_nothing_to_a_gate(
        project.path(),
        gradle,
        &["clinch", "-Pclinch.mode=write-baseline"],
        &["check"],
    );
    gradle(&["--stop"]);
}
