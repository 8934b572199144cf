//! `scan` on a fixture of every shape, and of every kind of false alarm.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::LazyLock;

use serde_json::Value;

use crate::java::{self, text};
use crate::support::{clinch, folder};

static SHAPES: LazyLock<PathBuf> = LazyLock::new(|| {
    let classes = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("shapes");
    let _ = std::fs::remove_dir_all(&classes);
    java::compile("tests/java/shapes", &classes);
    let service = "META-INF/services/deadlocks.Subclasses$Service";
    std::fs::create_dir_all(classes.join("META-INF/services")).unwrap();
    std::fs::copy(
        format!("tests/java/shapes/{service}"),
        classes.join(service),
    )
    .unwrap();
    classes
});

const DEADLOCKS: &str = "\
    Level Mutual$Callback Mutual$Collected Mutual$Constructor Mutual$Handle Mutual$Hashed Mutual$Lambda \
    Mutual$Listed Mutual$Named Mutual$Object Mutual$PerClass Mutual$Privileged Mutual$Recorded Mutual$Recursive \
    Mutual$Streamed Mutual$Three Subclasses$Application Subclasses$Built Subclasses$Chosen Subclasses$Configured \
    Subclasses$DefaultMethod Subclasses$Fallback Subclasses$ForName Subclasses$Hidden Subclasses$Implemented \
    Subclasses$Inherited Subclasses$Intermediate Subclasses$New Subclasses$Referenced Subclasses$Sealed \
    Subclasses$Service Subclasses$Sized Subclasses$StaticCall Subclasses$Virtual Waiting$Borrowed Waiting$Completed \
    Waiting$Held Waiting$Joined Waiting$Latched Waiting$Lazy Waiting$LockObject Waiting$Parallel Waiting$Permitted \
    Waiting$Queued Waiting$Singleton Waiting$Submitted Waiting$Synchronized Waiting$Table Waiting$Tasked \
    Waiting$Terminated";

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

/// The fixture of each finding, sorted.
fn fixtures(findings: &[Value]) -> Vec<String> {
    let fixture = |finding| {
        classes(finding)
            .first()
            .unwrap()
            .split('$')
            .take(2)
            .collect::<Vec<_>>()
            .join("$")
    };
    let mut fixtures: Vec<_> = findings.iter().map(fixture).collect();
    fixtures.sort();
    fixtures
}

fn named(package: &str, names: &str) -> Vec<String> {
    names
        .split(' ')
        .map(|name| format!("{package}.{name}"))
        .collect()
}

#[test]
#[ignore = "needs a JDK"]
fn each_shape_is_one_finding_and_no_look_alike_is() {
    let found = findings(&[text(&SHAPES)]);
    assert_eq!(fixtures(&found), named("deadlocks", DEADLOCKS));
    assert!(
        found
            .iter()
            .all(|finding| !classes(finding).contains("deadlocks.Subclasses$Virtual$Unused"))
    );

    let mut hidden = findings(&[text(&SHAPES), "--all", "--exclude", "deadlocks"]);
    hidden.retain(|finding| finding["reach"] == "reflection");
    assert_eq!(
        fixtures(&hidden),
        named(
            "reflective",
            "Hidden$Anonymous Hidden$EnumBody Hidden$Guarded Hidden$Preloaded Hidden$Private"
        )
    );
}

#[test]
#[ignore = "needs a JDK"]
fn every_finding_is_confirmed_and_its_scenario_deadlocks() {
    let folder = folder(&[]);
    for finding in findings(&[
        text(&SHAPES),
        "--all",
        "--confirm",
        "--emit",
        text(folder.path()),
    ]) {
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
    let (jars, folder) = (paths("CLINCH_JARS"), folder(&[]));
    let names: Vec<String> = match &jars {
        Some(jars) => jars.iter().flat_map(|jar| java::classes_in(jar)).collect(),
        // The other fixtures wait for threads, and so never end.
        None => java::classes_in(&SHAPES)
            .into_iter()
            .filter(|name| !name.contains("Waiting"))
            .collect(),
    };
    let targets = jars.unwrap_or_else(|| vec![SHAPES.clone()]);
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
        text(&SHAPES),
        "--include",
        "deadlocks.Subclasses$New",
        "--keep",
        text(folder.path()),
    ]);
    java::compile(folder.path(), folder.path());
    let class = format!("Deadlock_{}", found[0]["id"].as_str().unwrap());
    let run = std::process::Command::new(java::home().join("bin/java"))
        .args(["-cp", text(folder.path()), &class, text(&SHAPES)])
        .output()
        .unwrap();
    assert!(
        run.status.code() == Some(1) && String::from_utf8(run.stdout).unwrap().contains("DEADLOCK")
    );
}

#[test]
#[ignore = "needs a JDK"]
fn a_baseline_survives_a_rebuild_and_shows_only_what_is_new() {
    let cycle = "public static final Object UNIT = new B(); public static class B extends A {}";
    let (first, moved) = (
        format!("public class A {{ {cycle} }}"),
        format!("\n\npublic class A {{ static Object x = new Object() {{}};\n{cycle} }}"),
    );
    let added = "public class C { static { new D(); } public static class D extends C {} }";
    let folder = folder(&[
        ("1/A.java", &first),
        ("2/A.java", &moved),
        ("3/A.java", &moved),
        ("3/C.java", added),
    ]);
    let ([one, two, three], baseline) = (
        ["1", "2", "3"].map(|build| folder.path().join(build)),
        folder.path().join("known"),
    );
    [&one, &two, &three]
        .into_iter()
        .for_each(|build| java::compile(build, build));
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
    assert_eq!(
        fixtures(&findings(&[text(&three), "--baseline", text(&baseline)])),
        ["C"]
    );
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
        text(&SHAPES),
        "--include",
        "deadlocks.Subclasses$New",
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
        (&"deadlocks/Subclasses.java".into(), &9.into())
    );
}

#[test]
#[ignore = "needs a JDK"]
fn real_classes_deadlock_in_a_scenario_beside_declared_ones() {
    let scenario = |second: &str| {
        let text = format!(
            "loader = [{{ name = 'app', classpath = ['{}'] }}]\nclass = [{{ name = 'Mine', extends = 'deadlocks.Subclasses$New$Sub' }}]\n\
             thread = [{{ name = 'a', steps = ['get deadlocks.Subclasses$New.UNIT'] }}, {{ name = 'b', steps = ['{second}'] }}]",
            text(&SHAPES)
        );
        clinch::Scenario::parse(&text)
            .unwrap()
            .check(&clinch::Options::default())
            .verdict()
            .unwrap()
            .to_string()
    };
    assert_eq!(
        ["new Mine", "literal Mine", "new deadlocks.Waiting$Joined"].map(scenario),
        ["deadlock", "ok", "deadlock"]
    );
    let journey = clinch(&["journey", "deadlocks.Subclasses$New$Sub", text(&SHAPES)]).stdout;
    let stops = [
        "app asks platform",
        "app finds it in",
        "its supertype deadlocks.Subclasses$New",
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
