//! Clients that were compiled against one version of a library, and run against another.

use crate::java::{self, text};
use crate::support::{clinch, folder};

/// The library's class `L` before and after, the client's code, and what a JVM throws.
/// `Base` and `Api` stay as they are. The client is `C`, with this text inside it, or after `class C` if it has its own braces.
const CHANGES: &[(&str, &str, &str, &str)] = &[
    (
        "class L { public static void m() {} }",
        "class L {}",
        "L.m();",
        "NoSuchMethodError",
    ),
    (
        "class L { public static int f; }",
        "class L {}",
        "L.f++;",
        "NoSuchFieldError",
    ),
    (
        "class L { public static int f; }",
        "class L { public static long f; }",
        "L.f++;",
        "NoSuchFieldError",
    ),
    (
        "class L {}",
        "class L { public L(int x) {} }",
        "new L();",
        "NoSuchMethodError",
    ),
    (
        "class L extends Base { public L(int x) {} }",
        "class L extends Base {}",
        "new L(1);",
        "NoSuchMethodError",
    ),
    (
        "class L { public static void m() {} }",
        "class L { private static void m() {} }",
        "L.m();",
        "IllegalAccessError",
    ),
    (
        "class L { public int f; }",
        "class L { int f; }",
        "new L().f++;",
        "IllegalAccessError",
    ),
    (
        "class L { public void m() {} }",
        "class L { protected void m() {} }",
        "new L().m();",
        "IllegalAccessError",
    ),
    (
        "class L { public void m() {} }",
        "class L { public static void m() {} }",
        "new L().m();",
        "IncompatibleClassChangeError",
    ),
    (
        "class L { public static int f; }",
        "class L { public int f; }",
        "L.f++;",
        "IncompatibleClassChangeError",
    ),
    (
        "class L { public static int f; }",
        "class L { public static final int f = \"\".length(); }",
        "L.f = 1;",
        "IllegalAccessError",
    ),
    (
        "class L {}",
        "final class L {}",
        "extends L { public static void run() {} }",
        "IncompatibleClassChangeError",
    ),
    (
        "class L { public void m() {} }",
        "class L { public final void m() {} }",
        "extends L { public void m() {} public static void run() {} }",
        "IncompatibleClassChangeError",
    ),
    (
        "class L {}",
        "interface L {}",
        "extends L { public static void run() {} }",
        "IncompatibleClassChangeError",
    ),
    (
        "class L {}",
        "interface L {}",
        "new L();",
        "InstantiationError",
    ),
    (
        "class L { public static void m() {} }",
        "interface L { static void m() {} }",
        "L.m();",
        "IncompatibleClassChangeError",
    ),
    (
        "interface L {}",
        "class L {}",
        "implements L { public static void run() {} }",
        "IncompatibleClassChangeError",
    ),
    (
        "class L {}",
        "abstract class L {}",
        "new L();",
        "InstantiationError",
    ),
    (
        "class L {}",
        "sealed class L { static final class Only extends L {} }",
        "extends L { public static void run() {} }",
        "IncompatibleClassChangeError",
    ),
    (
        "class L { public void m() {} }",
        "abstract class L { public abstract void m(); }",
        "extends L { void go() { super.m(); } public static void run() { new C().go(); } }",
        "AbstractMethodError",
    ),
    (
        "interface L { static void use(L it) {} }",
        "interface L { void added(); static void use(L it) { it.added(); } }",
        "implements L { public static void run() { L.use(new C()); } }",
        "AbstractMethodError",
    ),
    (
        "class L extends Base {}",
        "class L {}",
        "Base base = new L(); base.inherited();",
        "VerifyError",
    ),
    (
        "class L { public static void m() {} }",
        "class L {}",
        "Runnable it = L::m;",
        "NoSuchMethodError",
    ),
    ("class L {}", "", "new L();", "NoClassDefFoundError"),
    (
        "class L {}",
        "",
        "extends L { public static void run() {} }",
        "NoClassDefFoundError",
    ),
    (
        "class L { public void inherited() {} public static int shared; }",
        "class L extends Base {}",
        "new L().inherited(); L.shared++;",
        "none",
    ),
    (
        "class L { public void offered() {} }",
        "class L implements Api {}",
        "new L().offered();",
        "none",
    ),
    (
        "class L { public void m() {} }",
        "class L { public final void m() {} }",
        "new L().m();",
        "none",
    ),
    (
        "class L { public void m() {} }",
        "class L { protected void m() {} }",
        "extends L { public static void run() { new C().m(); } }",
        "none",
    ),
    (
        "interface L {}",
        "interface L { void added(); }",
        "implements L { public static void run() { new C(); } }",
        "none",
    ),
];

#[test]
#[ignore = "needs a JDK"]
fn link_names_the_error_that_the_jvm_throws() {
    let mut files = Vec::new();
    for (case, (before, after, client, _)) in CHANGES.iter().enumerate() {
        let shared = [
            (
                "Base",
                "class Base { public static int shared; public void inherited() {} }",
            ),
            ("Api", "interface Api { default void offered() {} }"),
        ];
        for (version, changed) in [("old", before), ("new", after)] {
            let classes = shared
                .into_iter()
                .chain([("L", *changed)])
                .filter(|(_, text)| !text.is_empty());
            files.extend(classes.map(|(name, text)| {
                (
                    format!("{version}/lib{case}/{name}.java"),
                    format!("package lib{case}; public {text}"),
                )
            }));
        }
        let body = if client.contains("run()") {
            client.to_string()
        } else {
            format!("{{ public static void run() {{ {client} }} }}")
        };
        files.push((
            format!("old/app{case}/C.java"),
            format!("package app{case}; import lib{case}.*; public class C {body}"),
        ));
    }
    let folder = folder(
        &files
            .iter()
            .map(|(name, text)| (&**name, &**text))
            .collect::<Vec<_>>(),
    );
    let [app, library] = ["app", "library"].map(|name| folder.path().join(name));
    java::compile(folder.path().join("old"), &app);
    java::compile(folder.path().join("new"), &library);
    for case in 0..CHANGES.len() {
        std::fs::remove_dir_all(app.join(format!("lib{case}"))).unwrap();
    }

    let clients = (0..CHANGES.len()).map(|case| format!("app{case}.C"));
    let class_path = std::env::join_paths([&app, &library]).unwrap();
    let thrown = java::tool(
        "java",
        ["-cp", class_path.to_str().unwrap(), "tests/java/Run.java"]
            .map(str::to_owned)
            .into_iter()
            .chain(clients.clone()),
    );
    let result = clinch(&[
        "link",
        text(&app),
        "--classpath",
        text(&library),
        "--format",
        "json",
    ])
    .json();
    assert_eq!(thrown.lines().count(), CHANGES.len());
    for ((client, thrown), change) in clients.zip(thrown.lines()).zip(CHANGES) {
        let problem = result["problems"]
            .as_array()
            .unwrap()
            .iter()
            .find(|problem| problem["class"] == *client);
        assert_eq!(
            problem.map_or("none", |problem| problem["error"].as_str().unwrap()),
            thrown,
            "{change:?}"
        );
        assert!(thrown.ends_with(change.3), "{change:?}: {thrown}");
    }
    let first = &result["problems"][0];
    assert_eq!(
        (&first["method"], &first["line"], &first["other_source"]),
        (&"run".into(), &1.into(), &text(&library).into())
    );
}

#[test]
#[ignore = "needs a JDK"]
fn an_absent_library_is_one_cause_and_a_baseline_accepts_it() {
    let folder = folder(&[
        ("src/org/opt/A.java", "package org.opt; public class A {}"),
        (
            "src/org/opt/deep/B.java",
            "package org.opt.deep; public class B {}",
        ),
        (
            "src/org/app/X.java",
            "package org.app; class X { Object a = new org.opt.A(), b = new org.opt.deep.B(); } class Y extends org.opt.A {}",
        ),
    ]);
    let classes = folder.path().join("classes");
    let baseline = folder.path().join("link.baseline");
    java::compile(folder.path().join("src"), &classes);
    std::fs::remove_dir_all(classes.join("org/opt")).unwrap();
    let linked = clinch(&["link", text(&classes)]);
    assert!(
        linked.code == 1
            && linked
                .stdout
                .contains("2 classes of org.opt.* are not on the class path"),
        "{}",
        linked.stdout
    );
    assert!(
        linked.stdout.contains("3 problems with 1 cause"),
        "{}",
        linked.stdout
    );
    assert_eq!(
        clinch(&["link", text(&classes), "--format", "sarif"]).json()["runs"][0]["results"][0]["ruleId"],
        "NoClassDefFoundError"
    );
    assert_eq!(
        clinch(&["link", text(&classes), "--write-baseline", text(&baseline)]).code,
        0
    );
    assert_eq!(
        clinch(&["link", text(&classes), "--baseline", text(&baseline)]).code,
        0
    );
}
