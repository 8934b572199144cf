//! Every form that classes come in, and the files that are refused. A JDK of one class stands in for a real one.

use crate::assemble::{archive, class, image, runtime};
use crate::support::{Output, clinch_in};

const OBJECT: &str = "java/lang/Object";

fn base() -> Vec<u8> {
    class("p/Base", OBJECT, Some("p/Sub"))
}

fn sub() -> Vec<u8> {
    class("p/Sub", "p/Base", None)
}

fn jar() -> Vec<u8> {
    archive(true, &[("p/Base.class", &base()), ("p/Sub.class", &sub())])
}

fn run(files: &[(&str, &[u8])], args: &[&str]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files.iter().chain([&("jdk/lib/rt.jar", &runtime()[..])]) {
        std::fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    clinch_in(
        folder.path(),
        &[args, &["--jdk", "jdk", "--format", "json"]].concat(),
    )
}

#[track_caller]
fn assert_has_the_cycle(files: &[(&str, &[u8])], paths: &[&str], classes: usize) {
    let scan = run(files, &[&["scan"], paths].concat()).json();
    let link = run(files, &[&["link"], paths].concat()).json();
    assert_eq!(
        (&scan["classes"], &scan["findings"][0]["cycles"]),
        (&classes.into(), &serde_json::json!([["p.Base", "p.Sub"]]))
    );
    assert_eq!(link["problems"], serde_json::json!([]));
}

#[test]
fn classes_are_found_in_every_container() {
    let (base, sub, sub_jar) = (base(), sub(), archive(true, &[("p/Sub.class", &sub())]));
    let clutter = [
        ("__MACOSX/p/._Base.class", &b"junk"[..]),
        ("module-info.class", b"junk"),
        ("p/notes.txt", b""),
    ];
    let fat = archive(
        false,
        &[
            ("BOOT-INF/classes/p/Base.class", &base),
            ("BOOT-INF/lib/sub.jar", &sub_jar),
        ],
    );
    let whole = [
        archive(
            true,
            &[
                &[("p/Base.class", &base[..]), ("p/Sub.class", &sub)][..],
                &clutter,
            ]
            .concat(),
        ),
        archive(
            true,
            &[
                ("WEB-INF/classes/p/Base.class", &base),
                ("WEB-INF/lib/sub.jar", &sub_jar),
            ],
        ),
        [b"#!/bin/sh\nexec java -jar \"$0\"\n", &fat[..]].concat(),
        archive(true, &[("dist/app.jar", &fat)]),
        archive(
            true,
            &[
                ("META-INF/MANIFEST.MF", b"Bundle-ClassPath: .,sub.jar\n"),
                ("p/Base.class", &base),
                ("sub.jar", &sub_jar),
            ],
        ),
        [
            b"JM\x01\x00",
            &archive(
                true,
                &[
                    ("classes/p/Base.class", &base),
                    ("classes/p/Sub.class", &sub),
                ],
            )[..],
        ]
        .concat(),
        fat,
    ];
    for bytes in whole.iter() {
        assert_has_the_cycle(&[("my app.zip", bytes)], &["my app.zip"], 2);
    }
    let loose = [
        ("out/classes/p/Base.class", &base[..]),
        ("out/classes/p/Sub.class", &sub),
    ];
    for paths in [
        &["out/classes"][..],
        &["out"],
        &["out/classes/p"],
        &["out/classes/p/Sub.class", "out/classes/p/Base.class"],
    ] {
        assert_has_the_cycle(&loose, paths, 2);
    }
    assert_has_the_cycle(
        &[("dist/app.ear", &archive(true, &[("lib/a.jar", &jar())]))],
        &["dist"],
        2,
    );
    assert_has_the_cycle(&[("lib/a.jar", &jar()), ("lib/readme", b"")], &["lib/*"], 2);
}

#[test]
fn dependencies_are_read_but_not_counted() {
    let base = base();
    let sub = archive(true, &[("p/Sub.class", &sub())]);
    let naming = archive(
        true,
        &[
            (
                "META-INF/MANIFEST.MF",
                b"Class-Path: gone.jar lib/my%20\r\n sub.jar\r\n",
            ),
            ("p/Base.class", &base),
        ],
    );
    assert_has_the_cycle(
        &[("a.jar", &naming), ("lib/my sub.jar", &sub)],
        &["a.jar"],
        1,
    );
    assert_has_the_cycle(
        &[("p/Base.class", &base), ("lib/b.jar", &sub)],
        &["p", "--classpath", "lib/*"],
        1,
    );
    let listed = std::env::join_paths(["build/resources", "lib/b.jar", "bom.pom"])
        .unwrap()
        .into_string()
        .unwrap();
    assert_has_the_cycle(
        &[("p/Base.class", &base), ("lib/b.jar", &sub)],
        &["p", "--classpath", &listed],
        1,
    );
    assert_eq!(
        run(
            &[("p/Base.class", &base)],
            &["scan", "p", "--classpath", "lbi"]
        )
        .stderr
        .matches("passed over, as `java` would: lbi")
        .count(),
        1
    );
    let naming = archive(
        true,
        &[
            ("META-INF/MANIFEST.MF", b"Class-Path: lib/\n"),
            ("p/Base.class", &base),
        ],
    );
    assert_eq!(
        run(
            &[("a.jar", &naming), ("lib/b.jar", &sub)],
            &["link", "a.jar"]
        )
        .code,
        1
    );
}

#[test]
fn a_manifest_takes_no_class_out_of_what_is_scanned() {
    let naming = |jar: &str| {
        archive(
            true,
            &[(
                "META-INF/MANIFEST.MF",
                format!("Class-Path: {jar}\n").as_bytes(),
            )],
        )
    };
    assert_has_the_cycle(
        &[("lib/a.jar", &naming("b.jar")), ("lib/b.jar", &jar())],
        &["lib"],
        2,
    );
    assert_has_the_cycle(
        &[
            ("a.jar", &naming("copy.jar")),
            ("copy.jar", &jar()),
            ("b.jar", &jar()),
        ],
        &["a.jar", "b.jar"],
        2,
    );
}

#[test]
fn classes_that_a_jvm_would_not_find_in_a_jar_do_not_pass_unremarked() {
    let base = base();
    let other = class("q/Other", OBJECT, None);
    let files = [
        (
            "zipped.jar",
            &archive(
                true,
                &[
                    ("classes/p/Base.class", &base),
                    ("classes/p/Sub.class", &sub()),
                ],
            )[..],
        ),
        (
            "stray.jar",
            &archive(
                true,
                &[
                    ("q/Other.class", &other),
                    ("data/Base.class", &base),
                    ("data/a.jar", &jar()),
                ],
            ),
        ),
    ];
    let zipped = run(&files, &["scan", "zipped.jar"]);
    let stray = run(&files, &["scan", "stray.jar"]);
    assert!(
        zipped.code == 2
            && zipped
                .stderr
                .contains("classes/p/Base.class holds the class p.Base"),
        "{}",
        zipped.stderr
    );
    assert_eq!(
        (stray.code, &stray.json()["unseen"]["unopened"][0]),
        (0, &"stray.jar!/data/a.jar".into())
    );
    assert_eq!(run(&files, &["scan", "stray.jar", "zipped.jar"]).code, 3);
    assert_eq!(
        run(&[("copy.jar", &runtime())], &["scan", "copy.jar"]).code,
        3
    );
}

#[test]
fn a_multi_release_jar_gives_the_newest_class_that_the_jdk_can_use() {
    let fixed = class("p/Base", OBJECT, None);
    let versions = [
        ("p/Base.class", &fixed[..]),
        ("META-INF/versions/11/p/Base.class", &base()),
        ("META-INF/versions/21/p/Base.class", &fixed),
        ("p/Sub.class", &sub()),
    ];
    assert_has_the_cycle(
        &[(
            "a.jar",
            &archive(
                true,
                &[
                    &[("META-INF/MANIFEST.MF", &b"Multi-Release: true\n"[..])],
                    &versions[..],
                ]
                .concat(),
            ),
        )],
        &["a.jar"],
        2,
    );
    assert_eq!(
        run(&[("a.jar", &archive(true, &versions))], &["scan", "a.jar"]).code,
        0
    );
    let loose = versions.map(|(name, bytes)| (format!("out/{name}"), bytes));
    assert_has_the_cycle(
        &loose
            .iter()
            .map(|(name, bytes)| (&**name, *bytes))
            .collect::<Vec<_>>(),
        &["out"],
        2,
    );
}

#[test]
fn the_first_copy_wins_and_a_different_one_is_named() {
    let files = [
        (
            "fixed.jar",
            &archive(
                true,
                &[
                    ("p/Base.class", &class("p/Base", OBJECT, None)),
                    ("p/Sub.class", &sub()),
                ],
            )[..],
        ),
        ("old.jar", &jar()),
    ];
    assert_eq!(
        (
            run(&files, &["scan", "fixed.jar", "old.jar"]).code,
            run(&files, &["scan", "old.jar", "fixed.jar"]).code
        ),
        (0, 1)
    );
    assert_eq!(
        run(&files, &["scan", "fixed.jar", "old.jar"]).json()["unseen"]["hidden"],
        serde_json::json!(["p.Base"])
    );
    let shadowed = &run(&files, &["link", "fixed.jar", "old.jar"]).json()["shadowed"];
    assert_eq!(
        *shadowed,
        serde_json::json!([{ "source": "old.jar", "by": "fixed.jar", "classes": ["p.Base"] }])
    );
}

#[test]
fn loading_fails_as_in_a_jvm() {
    let mut newer = class("p/A", OBJECT, None);
    newer[7] = 65;
    let cases = [
        (newer, "UnsupportedClassVersionError"),
        (
            class("p/A", OBJECT, None)[..40].to_vec(),
            "ClassFormatError",
        ),
        (
            [class("p/A", OBJECT, None), vec![0]].concat(),
            "ClassFormatError",
        ),
        (class("p/A", "p/A", None), "ClassCircularityError"),
        (class("p/A", "p/Gone", None), "NoClassDefFoundError"),
        (class("p/Other", OBJECT, None), "NoClassDefFoundError"),
    ];
    for (bytes, error) in cases {
        let problem = &run(
            &[("a.jar", &archive(true, &[("p/A.class", &bytes)]))],
            &["link", "a.jar"],
        )
        .json()["problems"][0];
        assert_eq!(
            (&problem["phase"], &problem["error"]),
            (&"load".into(), &format!("java.lang.{error}").into())
        );
    }
}

#[test]
fn truncated_foreign_and_oversized_files_are_refused_by_name() {
    let fat = archive(
        false,
        &[
            ("BOOT-INF/classes/p/Base.class", &base()),
            ("BOOT-INF/lib/sub.jar", &jar()),
        ],
    );
    let nested = (0..6).fold(jar(), |inner, _| archive(false, &[("inner.jar", &inner)]));
    // Each of its two entries claims 1.5 GiB, in the size field of its directory record.
    let mut boastful = archive(true, &[("a.jar", &jar()), ("b.jar", &jar())]);
    let records: Vec<_> = (0..boastful.len())
        .filter(|&at| boastful[at..].starts_with(b"PK\x01\x02"))
        .collect();
    for at in records.iter().rev().take(2) {
        boastful[at + 27] = 0x60;
    }
    let cases: [(&[u8], &str); 8] = [
        (&boastful, "limit of 2 GiB"),
        (&jar()[..100], "truncated"),
        (&fat[..fat.len() - 60], "truncated"),
        (b"<html>404</html>", "not a class file"),
        (
            &[0xda, 0xda, 0xfe, 0xca, 0, 0, 1, 0],
            "runtime image is truncated",
        ),
        (&archive(true, &[("readme.txt", b"")]), "no class here"),
        (&nested, "nested more than 4 deep"),
        (
            &archive(true, &[("p/Huge.class", &vec![0; 65 << 20])]),
            "limit of 64 MiB",
        ),
    ];
    for ((bytes, why), command) in cases
        .into_iter()
        .flat_map(|case| [(case, "scan"), (case, "link")])
    {
        let output = run(&[("bad.jar", bytes)], &[command, "bad.jar"]);
        assert!(
            output.code == 2 && output.stderr.contains("bad.jar") && output.stderr.contains(why),
            "{why}: {}",
            output.stderr
        );
    }
}

#[test]
fn a_baseline_reads_as_people_save_it_and_replaces_nothing_else() {
    let id = run(&[("a.jar", &jar())], &["scan", "a.jar"]).json()["findings"][0]["id"]
        .as_str()
        .unwrap()
        .to_owned();
    let with = |text: &str, option| {
        run(
            &[("a.jar", &jar()), ("known", text.as_bytes())],
            &["scan", "a.jar", option, "known"],
        )
    };
    assert_eq!(
        with(
            &format!("\u{feff}# 已知\r\nclinch  scan baseline v1 \r\n\r\n  {id}\t说明\r\n"),
            "--baseline"
        )
        .code,
        0
    );
    assert_eq!(with("clinch scan baseline v1\n", "--baseline").code, 1);
    for (text, why) in [
        ("clinch link baseline v1", "of `link`"),
        ("clinch scan baseline v9", "format v9"),
        ("clinch scan baseline v1\n<<<<<<< HEAD", "known:2"),
    ] {
        assert!(with(text, "--baseline").stderr.contains(why), "{why}");
    }
    assert!(
        with("my notes", "--write-baseline")
            .stderr
            .contains("left as it is")
    );
}

#[test]
fn a_runtime_image_is_read_plain_or_compressed() {
    for compressed in [false, true] {
        let bytes = image(compressed, &[("Base", &base()), ("Sub", &sub())]);
        assert_eq!(
            run(&[("modules", &bytes)], &["scan", "modules"]).json()["findings"][0]["cycles"][0][1],
            "p.Sub"
        );
        assert!(
            run(
                &[("modules", &bytes[..bytes.len() - 1])],
                &["scan", "modules"]
            )
            .stderr
            .contains("truncated")
        );
    }
}
