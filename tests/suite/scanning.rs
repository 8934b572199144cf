//! `scan` on real Java. To add a case, put one file of the package `cases` in `tests/scan`.
//!
//! It begins with `// expect nothing`, or with a line `// expect REACH CLASS...` for each finding
//! of `scan --all`, with its classes sorted. Every finding is also confirmed on the JVM.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::LazyLock;

use serde_json::Value;

use crate::java::{self, text};
use crate::support::{clinch, files, folder};

static CASES: LazyLock<PathBuf> = LazyLock::new(|| {
    let classes = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("cases");
    let _ = std::fs::remove_dir_all(&classes);
    java::compile("tests/scan", &classes);
    let service = "META-INF/services/cases.Service";
    std::fs::create_dir_all(classes.join("META-INF/services")).unwrap();
    std::fs::copy(format!("tests/scan/{service}"), classes.join(service)).unwrap();
    std::fs::copy(
        "tests/scan/bundled.properties",
        classes.join("cases/bundled.properties"),
    )
    .unwrap();
    classes
});

fn findings(args: &[&str]) -> Vec<Value> {
    clinch(&[&["scan", "--format", "json"], args].concat()).json()["findings"]
        .as_array()
        .unwrap()
        .clone()
}

fn classes(finding: &Value) -> BTreeSet<&str> {
    finding["cycles"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|cycle| cycle.as_array().unwrap())
        .map(|name| name.as_str().unwrap())
        .collect()
}

#[test]
#[ignore = "needs a JDK"]
fn every_case_has_the_findings_that_it_expects() {
    let mut expected = BTreeSet::new();
    for file in files("tests/scan", "java") {
        let source = std::fs::read_to_string(&file).unwrap();
        assert!(
            source.starts_with("// expect "),
            "{file:?} expects nothing in particular"
        );
        let lines = source
            .lines()
            .filter_map(|line| line.strip_prefix("// expect "));
        expected.extend(lines.filter(|&line| line != "nothing").map(str::to_owned));
    }
    let line = |finding: &Value| {
        let names = Vec::from_iter(classes(finding))
            .join(" ")
            .replace("cases.", "");
        format!("{} {names}", finding["reach"].as_str().unwrap())
    };
    let all: BTreeSet<_> = findings(&[text(&CASES), "--all"])
        .iter()
        .map(line)
        .collect();
    let missed = Vec::from_iter(expected.difference(&all));
    let unexpected = Vec::from_iter(all.difference(&expected));
    assert!(
        missed.is_empty() && unexpected.is_empty(),
        "missed {missed:#?}, unexpected {unexpected:#?}"
    );

    expected.retain(|line| !line.starts_with("reflection "));
    assert_eq!(
        BTreeSet::from_iter(findings(&[text(&CASES)]).iter().map(line)),
        expected
    );
}

#[test]
#[ignore = "needs a JDK"]
fn every_finding_is_confirmed_and_its_scenario_deadlocks() {
    let folder = folder(&[]);
    let include =
        |file: &PathBuf| format!("--include=cases.{}", file.file_stem().unwrap().display());
    let includes: Vec<_> = files("tests/scan", "java").iter().map(include).collect();
    let confirm = |part: &[String]| {
        let mut args = vec![
            text(&CASES),
            "--all",
            "--confirm",
            "--emit",
            text(folder.path()),
        ];
        args.extend(part.iter().map(String::as_str));
        findings(&args)
    };
    // A confirmation mostly waits, so several run at once.
    let confirmed: Vec<_> = std::thread::scope(|scope| {
        let parts = includes.chunks(includes.len().div_ceil(4));
        let runs: Vec<_> = parts
            .map(|part| scope.spawn(move || confirm(part)))
            .collect();
        runs.into_iter()
            .flat_map(|run| run.join().unwrap())
            .collect()
    });
    let ids =
        |findings: &[Value]| BTreeSet::from_iter(findings.iter().map(|it| it["id"].to_string()));
    assert_eq!(ids(&confirmed), ids(&findings(&[text(&CASES), "--all"])));
    for finding in confirmed {
        assert!(
            finding["confirmed"] == true
                && finding["evidence"].as_str().unwrap().contains(".<clinit>("),
            "{finding:#}"
        );
        assert!(
            folder
                .path()
                .join(format!("{}.toml", finding["id"].as_str().unwrap()))
                .exists()
        );
    }
    assert_eq!(clinch(&["check", text(folder.path())]).code, 0);
}

/// `CLINCH_JARS` names other JARs to compare on, and `CLINCH_CLASSPATH` their dependencies. That runs their initializers.
#[test]
#[ignore = "needs a JDK"]
fn every_cycle_that_hotspot_shows_is_found() {
    let paths =
        |name| std::env::var_os(name).map(|paths| Vec::from_iter(std::env::split_paths(&paths)));
    let jars = paths("CLINCH_JARS");
    let folder = folder(&[]);
    let names: Vec<String> = match &jars {
        Some(jars) => jars.iter().flat_map(|jar| java::classes_in(jar)).collect(),
        None => {
            // A case that starts a thread may never end. Behind a once-flag, classes need each other only in loaders of their own.
            let threads = [
                "Thread", "Executor", "Future", "parallel", "exit(", "OnceFlag",
            ];
            let source = |name: &str| {
                let file = name["cases.".len()..].split('$').next().unwrap();
                std::fs::read_to_string(format!("tests/scan/{file}.java")).unwrap_or_default()
            };
            let mut names = java::classes_in(&CASES);
            names.retain(|name| !threads.iter().any(|word| source(name).contains(word)));
            names
        }
    };
    let targets = jars.unwrap_or_else(|| vec![CASES.clone()]);
    let all = std::env::join_paths(
        [
            targets.clone(),
            paths("CLINCH_CLASSPATH").unwrap_or_default(),
        ]
        .concat(),
    )
    .unwrap();
    let pairs = java::mutual_needs(all.to_str().unwrap(), &names, folder.path());

    let targets = targets.iter().map(|path| text(path));
    let found = findings(&Vec::from_iter(targets.chain([
        "--all",
        "--classpath",
        all.to_str().unwrap(),
    ])));
    let found: BTreeSet<_> = found.iter().flat_map(classes).collect();
    let on_hotspot: BTreeSet<_> = pairs.split_whitespace().collect();
    let missed = Vec::from_iter(on_hotspot.difference(&found));
    println!(
        "{} classes are in cycles on HotSpot, and scan misses {}: {missed:?}",
        on_hotspot.len(),
        missed.len()
    );
    assert!(missed.is_empty() && !on_hotspot.is_empty());
}

#[test]
#[ignore = "needs a JDK"]
fn running_out_of_time_confirms_nothing() {
    let source = "public class A { static { try { Thread.sleep(600_000); } catch (Exception e) {} new B(); } public static class B extends A {} }";
    let folder = folder(&[("A.java", source)]);
    java::compile(folder.path(), folder.path());
    let found = findings(&[text(folder.path()), "--confirm", "--max-time", "2"]);
    assert!(
        found[0]["confirmed"] == false
            && found[0]["evidence"]
                .as_str()
                .unwrap()
                .contains("time ran out"),
        "{found:?}"
    );
}

#[test]
#[ignore = "needs a JDK"]
fn a_reproducer_runs_without_clinch() {
    let folder = folder(&[]);
    let found = findings(&[
        text(&CASES),
        "--include",
        "cases.New",
        "--keep",
        text(folder.path()),
    ]);
    java::compile(folder.path(), folder.path());
    let class = format!("Deadlock_{}", found[0]["id"].as_str().unwrap());
    let run = std::process::Command::new(java::home().join("bin/java"))
        .args(["-cp", text(folder.path()), &class, text(&CASES)])
        .output()
        .unwrap();
    let printed = String::from_utf8(run.stdout).unwrap();
    assert!(run.status.code() == Some(1) && printed.contains("CONFIRMED"));

    let dump = folder.path().join("printed.txt");
    std::fs::write(&dump, &printed).unwrap();
    let diagnosis = clinch(&["diagnose", text(&dump)]);
    assert!(
        diagnosis.stdout.starts_with("deadlock"),
        "{}{printed}",
        diagnosis.stdout
    );
}

#[test]
#[ignore = "needs a JDK"]
fn a_baseline_survives_a_rebuild_and_shows_only_what_is_new() {
    let cycle = "public static final Object UNIT = new B(); public static class B extends A {}";
    let first = format!("public class A {{ {cycle} }}");
    let moved = format!("\n\npublic class A {{ static Object x = new Object() {{}};\n{cycle} }}");
    let added = "public class C { static { new D(); } public static class D extends C {} }";
    let folder = folder(&[
        ("1/A.java", &first),
        ("2/A.java", &moved),
        ("3/A.java", &moved),
        ("3/C.java", added),
    ]);
    let [one, two, three] = ["1", "2", "3"].map(|build| folder.path().join(build));
    let baseline = folder.path().join("known");
    for build in [&one, &two, &three] {
        java::compile(build, build);
    }
    assert_eq!(
        clinch(&["scan", text(&one), "--write-baseline", text(&baseline)]).code,
        0
    );
    // Baselines that users have stored hold this id.
    assert_eq!(findings(&[text(&one)])[0]["id"], "3988fdb5b029");
    assert_eq!(
        clinch(&["scan", text(&two), "--baseline", text(&baseline)]).code,
        0
    );
    let new = findings(&[text(&three), "--baseline", text(&baseline)]);
    assert_eq!(Vec::from_iter(new.iter().flat_map(classes)), ["C", "C$D"]);
}

#[test]
#[ignore = "needs a JDK"]
fn the_class_files_of_the_teaching_scenario_deadlock_on_a_jvm() {
    assert_eq!(
        findings(&["scenarios/linking/classes", "--confirm"])[0]["confirmed"],
        true
    );
}

#[test]
#[ignore = "needs a JDK"]
fn sarif_points_at_the_source() {
    let log = clinch(&[
        "scan",
        text(&CASES),
        "--include",
        "cases.New",
        "--format",
        "sarif",
    ])
    .json();
    let place = &log["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(
        (
            &place["artifactLocation"]["uri"],
            &place["region"]["startLine"]
        ),
        (&"cases/New.java".into(), &5.into())
    );
}

#[test]
#[ignore = "needs a JDK"]
fn real_classes_deadlock_in_a_scenario_beside_declared_ones() {
    let scenario = |second: &str| {
        let text = format!(
            "loader = [{{ name = 'app', classpath = ['{}'] }}]\nclass = [{{ name = 'Mine', extends = 'cases.New$Sub' }}]\n\
             thread = [{{ name = 'a', steps = ['get cases.New.UNIT'] }}, {{ name = 'b', steps = ['{second}'] }}]",
            text(&CASES)
        );
        clinch::Scenario::parse(&text)
            .unwrap()
            .check(&clinch::Options::default())
            .verdict()
            .unwrap()
            .to_string()
    };
    assert_eq!(
        ["new Mine", "literal Mine", "new cases.Joined"].map(scenario),
        ["deadlock", "ok", "deadlock"]
    );
    let journey = clinch(&["journey", "cases.New$Sub", text(&CASES)]).stdout;
    let stops = [
        "app asks platform",
        "app finds it in",
        "its supertype cases.New",
        "app defines it",
        "verified and linked",
        "has initialized",
    ];
    assert!(
        stops
            .map(|stop| journey.find(stop).expect(stop))
            .is_sorted(),
        "{journey}"
    );
}

#[test]
#[ignore = "needs a JDK"]
fn confirm_works_in_a_folder_whose_name_is_not_ascii() {
    let source = "public class A { public static final A UNIT = new B(); public static class B extends A {} }";
    let folder = folder(&[("A.java", source)]);
    java::compile(folder.path(), &folder.path().join("classes"));
    let classes = folder.path().join("Größe 大");
    std::fs::rename(folder.path().join("classes"), &classes).unwrap();
    assert_eq!(
        findings(&[text(&classes), "--confirm"])[0]["confirmed"],
        true
    );
}

#[test]
#[ignore = "needs a JDK"]
fn a_property_decides_a_path() {
    let source = "public class A { static { if (Boolean.getBoolean(\"eager\")) new B(); } public static class B extends A {} }";
    let folder = folder(&[("A.java", source)]);
    java::compile(folder.path(), folder.path());
    assert_eq!(findings(&[text(folder.path())]).len(), 0);
    assert_eq!(
        findings(&[text(folder.path()), "-Deager=true", "--confirm"])[0]["confirmed"],
        true
    );
}

#[test]
#[ignore = "needs a JDK"]
fn confirm_runs_the_real_classes_of_a_scenario() {
    let scenario = |second: &str| {
        format!(
            "loader = [{{ name = 'app', classpath = ['{}'] }}]\nclass = [{{ name = 'Mine', extends = 'cases.New$Sub' }}]\n\
         thread = [{{ name = 'a', steps = ['get cases.New.UNIT'] }}, {{ name = 'b', steps = ['{second}'] }}]",
            text(&CASES)
        )
    };
    for (second, verdict) in [
        ("new Mine", "deadlock"),
        ("literal Mine", "ok"),
        ("new cases.Joined", "deadlock"),
    ] {
        let folder = folder(&[("real.toml", &scenario(second))]);
        let result = clinch(&["confirm", text(folder.path()), "--format", "json"]).json();
        assert!(
            result["confirmed"] == true && result["verdict"] == verdict,
            "{result:#}"
        );
    }
}
