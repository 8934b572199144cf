//! `link` accepts an archive exactly when `java` runs it.

use std::io::Write;
use std::path::Path;
use std::process::Command;

use crate::java::{self, text};
use crate::support::{clinch_in, folder};

type Entry<'a> = (&'a str, &'a [u8]);

fn jar(entries: &[Entry]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        zip.start_file(
            *name,
            zip::write::SimpleFileOptions::default()
                .compression_method(zip::CompressionMethod::Stored),
        )
        .unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn entries_of(jar: &Path) -> Vec<(String, Vec<u8>)> {
    let mut zip = zip::ZipArchive::new(std::fs::File::open(jar).unwrap()).unwrap();
    let read = |index| {
        let mut entry = zip.by_index(index).unwrap();
        let mut bytes = Vec::new();
        std::io::copy(&mut entry, &mut bytes).unwrap();
        (entry.name().unwrap().into_owned(), bytes)
    };
    (0..4).map(read).collect()
}

/// As `java.util.zip` writes it with zip64 turned off.
fn without_zip64(mut jar: Vec<u8>) -> Vec<u8> {
    let at = jar.windows(4).rposition(|it| it == b"PK\x06\x06").unwrap();
    let record = jar.split_off(at);
    [
        &jar,
        &b"PK\x05\x06\0\0\0\0"[..],
        &record[32..34],
        &record[32..34],
        &record[40..44],
        &record[48..52],
        &[0; 2],
    ]
    .concat()
}

#[test]
#[ignore = "needs a JDK"]
fn link_agrees_with_java() {
    const MANIFEST: &str = "META-INF/MANIFEST.MF";
    let work = folder(&[
        (
            "a/Main.java",
            "package a; public class Main { public static void main(String[] x) { new Dep(); } }",
        ),
        ("a/Dep.java", "package a; public class Dep {}"),
        ("x.pom", "<project/>"),
        ("empty.jar", ""),
    ]);
    let at = |name: &str| work.path().join(name);
    java::compile(work.path(), &at("classes"));
    let [main, dep] =
        ["Main", "Dep"].map(|it| std::fs::read(at(&format!("classes/a/{it}.class"))).unwrap());
    let (main, dep) = (("a/Main.class", &main[..]), ("a/Dep.class", &dep[..]));
    std::fs::write(at("dep.jar"), jar(&[dep])).unwrap();
    std::fs::write(at("signed.jar"), jar(&[main])).unwrap();
    let store = [
        "-J-XX:TieredStopAtLevel=1",
        "-keystore",
        text(&at("keys")),
        "-storepass",
        "secret",
    ]
    .map(str::to_owned);
    let with_store = |more: &[&str]| {
        Vec::from_iter(
            store
                .iter()
                .cloned()
                .chain(more.iter().map(|&it| it.to_owned())),
        )
    };
    java::tool(
        "keytool",
        with_store(&[
            "-genkeypair",
            "-keyalg",
            "EC",
            "-alias",
            "test",
            "-dname",
            "CN=test",
        ]),
    );
    java::tool("jarsigner", with_store(&[text(&at("signed.jar")), "test"]));
    let signed = entries_of(&at("signed.jar"));
    let signed: Vec<Entry> = signed
        .iter()
        .map(|(name, bytes)| (&**name, &bytes[..]))
        .collect();
    let names: Vec<_> = (0..65_540).map(|it| format!("r/{it}")).collect();
    let many: Vec<Entry> = [main]
        .into_iter()
        .chain(names.iter().map(|it| (&**it, &[][..])))
        .chain([dep])
        .collect();
    let with = |manifest: &str, entries: &[Entry]| {
        jar(&[&[(MANIFEST, manifest.as_bytes())], entries].concat())
    };

    let manifests = [
        "dep.jar\n",
        "dep.jar",
        "dep.jar\r",
        "x.pom empty.jar absent/ dep.jar\n",
        "classes\n",
        "classes/.\n",
        "classes/a/..\n",
        ".\n",
        "dep.jar\nClass-Path: x.pom\n",
        "x.pom\nClass-Path: dep.jar\n",
        "dep.jar\nSealed: true\n",
        "dep.jar\n\nName: a/\nSealed: true\n",
    ];
    let mut cases: Vec<_> = manifests
        .map(|it| (it, with(&format!("Class-Path: {it}"), &[main]), ""))
        .into();
    cases.extend([
        (
            "versions/8",
            with(
                "Multi-Release: true\n",
                &[main, ("META-INF/versions/8/a/Dep.class", dep.1)],
            ),
            "",
        ),
        ("malformed", with("Main-Class:a.Main\n", &[main, dep]), ""),
        ("nameless section", with("A: b\n\nC: d\n", &[main, dep]), ""),
        (
            "script",
            [&b"#!/bin/sh\n# PK\x03\x04\nexit\n"[..], &jar(&[main, dep])].concat(),
            "",
        ),
        ("wrapped count", without_zip64(jar(&many)), ""),
        (
            "stale signature",
            with("Manifest-Version: 1.0\n", &[&signed[1..], &[dep]].concat()),
            "",
        ),
        ("mixed signers", jar(&signed), "dep.jar"),
        (
            "skipped entries",
            jar(&[main]),
            "x.pom:empty.jar:target/scala-2.13:absent/*:dep.jar",
        ),
    ]);
    let mut outcomes = Vec::new();
    for (name, bytes, class_path) in cases {
        std::fs::write(at("app.jar"), bytes).unwrap();
        let mut java = Command::new(java::home().join("bin/java"));
        let runs = java
            .args([
                "-XX:TieredStopAtLevel=1",
                "-cp",
                &format!("app.jar:{class_path}:absent"),
                "a.Main",
            ])
            .current_dir(&work)
            .output()
            .unwrap()
            .status
            .success();
        let output = clinch_in(
            &work,
            &["link", "app.jar", &format!("--classpath={class_path}")],
        );
        assert_eq!(
            output.code,
            i32::from(!runs),
            "{name:?}: {}{}",
            output.stdout,
            output.stderr
        );
        outcomes.push(runs);
    }
    assert!(outcomes.contains(&true) && outcomes.contains(&false));
}

#[test]
#[ignore = "needs a JDK"]
fn add_exports_opens_a_package_of_the_jdk() {
    let work = folder(&[(
        "A.java",
        "class A { Object unsafe = jdk.internal.misc.Unsafe.getUnsafe(); }",
    )]);
    let option = "--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED";
    java::tool("javac", [option, text(&work.path().join("A.java"))]);
    assert_eq!(
        [
            clinch_in(&work, &["link", "."]).code,
            clinch_in(&work, &["link", ".", option]).code
        ],
        [1, 0]
    );
}
