//! `scan` as the gate of an application, whose dependencies have the cycles.

use std::path::PathBuf;

use crate::java::{self, text};
use crate::support::{clinch, clinch_in, folder};

/// Compiles the library and the application, and gives the folder that has `lib` and `app`.
fn build(library: &[(&str, &str)], application: &str) -> tempfile::TempDir {
    let project = folder(&[library, &[("app/App.java", application)]].concat());
    let [lib, app] = ["lib", "app"].map(|it| project.path().join(it));
    java::compile(&lib, &lib);
    java::tool("javac", [PathBuf::from("-cp"), lib, app.join("App.java")]);
    project
}

const CYCLE: [(&str, &str); 2] = [
    (
        "lib/Base.java",
        "package lib; public class Base { public static final Base NONE = new Sub(); }",
    ),
    (
        "lib/Sub.java",
        "package lib; public class Sub extends Base { public static class Factory { public static Object make() { return new Sub(); } } }",
    ),
];

#[test]
#[ignore = "needs a JDK"]
fn a_cycle_of_a_dependency_counts_only_if_the_code_enters_it_twice() {
    let handlers = "public Object get() { return lib.Base.NONE; }\npublic Object post() { return lib.Sub.Factory.make(); }\n";
    let cases = [
        (handlers.to_owned(), 1),
        (
            "public Object get() { return lib.Base.NONE; }".to_owned(),
            0,
        ),
        (
            format!(
                "{handlers} public static void main(String[] a) throws Exception {{ Class.forName(\"lib.Base\"); }}"
            ),
            0,
        ),
    ];
    for (members, code) in cases {
        let project = build(&CYCLE, &format!("public class App {{\n{members} }}"));
        let output = clinch_in(&project, &["scan", "app", "--classpath", "lib"]);
        let has_lines = ["App.java:2", "App.java:3", "Class.forName(\"lib.Base\");"]
            .iter()
            .all(|it| output.stdout.contains(it));
        assert!(
            output.code == code && has_lines == (code == 1),
            "{members}: {}",
            output.stdout
        );
        assert_eq!(
            clinch_in(
                &project,
                &["scan", "app", "--classpath", "lib", "--include", "lib.Base"]
            )
            .code,
            1
        );
    }
}

#[test]
#[ignore = "needs a JDK"]
fn copies_are_one_finding_and_what_is_used_comes_first() {
    let cycle = |package: &str| {
        format!(
            "package {package}; public class Base {{ public static final Base NONE = new Sub(); public static class Sub extends Base {{}} }}"
        )
    };
    let packages = [
        "a.one",
        "b.two",
        "c.three",
        "d.four",
        "e.five",
        "shaded.a.one",
        "z.used",
    ];
    let files = packages.map(|package| (format!("lib/{package}/Base.java"), cycle(package)));
    let project = build(
        &files.each_ref().map(|(name, source)| (&**name, &**source)),
        "public class App { Object[] both = { z.used.Base.NONE, new z.used.Base.Sub() }; }",
    );
    let result = clinch_in(&project, &["scan", "app", "lib", "--format", "json"]).json();
    let findings = result["findings"].as_array().unwrap();
    assert!(
        findings.len() == 6
            && findings[0]["cycles"][0][0] == "z.used.Base"
            && findings[1]["copies"][0].is_string(),
        "{result:#}"
    );
    assert!(
        clinch_in(&project, &["scan", "app", "lib"])
            .stdout
            .starts_with("The scanned code has both ways into these:")
    );
}

#[test]
#[ignore = "needs a JDK"]
fn a_cycle_that_shrinks_stays_accepted_and_one_that_grows_does_not() {
    let version = |made: &str| {
        format!("public class Base {{ public static final Base[] ALL = {{ {made} }}; }}")
    };
    let subclasses = ["A", "B", "C"]
        .map(|it| format!("public static class {it} extends Base {{}}"))
        .concat();
    let folder = folder(&[
        ("1/Base.java", &version("new Sub.A(), new Sub.B()")),
        ("2/Base.java", &version("new Sub.A()")),
        ("3/Base.java", &version("new Sub.A(), new Sub.C()")),
    ]);
    let gate = |(build, option): (&str, &str)| {
        let classes = folder.path().join(build);
        std::fs::write(
            classes.join("Sub.java"),
            format!("public class Sub {{ {subclasses} }}"),
        )
        .unwrap();
        java::compile(&classes, &classes);
        clinch(&[
            "scan",
            text(&classes),
            option,
            text(&folder.path().join("accepted")),
        ])
        .code
    };
    assert_eq!(
        [
            ("1", "--write-baseline"),
            ("2", "--baseline"),
            ("3", "--baseline")
        ]
        .map(gate),
        [0, 0, 1]
    );
}

#[test]
fn a_module_with_no_code_passes_and_an_unbuilt_one_does_not() {
    let project = folder(&[
        ("pom.xml", ""),
        ("core/pom.xml", ""),
        ("core/src/main/java/A.java", ""),
        ("docs/pom.xml", ""),
    ]);
    let scan = |path| clinch_in(&project, &["scan", path, "--baseline", "absent"]);
    assert_eq!(
        ["docs", "docs/target/classes", "typo/target/classes"].map(|it| scan(it).code),
        [0, 0, 2]
    );
    assert!(scan(".").stderr.contains("build it first"));
}

#[test]
fn arguments_can_come_from_a_file() {
    let classes = std::path::absolute("scenarios/linking/classes").unwrap();
    let arguments = format!(
        "# the dependencies\r\n-cp 'no such/*'\r\n{:?}\r\n",
        text(&classes)
    );
    let folder = folder(&[("arguments", &arguments)]);
    let output = clinch_in(&folder, &["scan", "@arguments"]);
    assert!(
        output.code == 1 && output.stderr.contains("no such"),
        "{}",
        output.stderr
    );
}
