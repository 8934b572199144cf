//! The class-file reader and the verifier against HotSpot. `CLINCH_JARS` names JARs to use instead of the JDK's classes.

use std::collections::HashMap;

use crate::java::{self, text};
use crate::support::clinch;

/// The classes that clinch refuses to load or verify, each with its phase, error and message.
fn refused(args: &[&str]) -> HashMap<String, String> {
    let result = clinch(&[&["link", "--format", "json"], args].concat()).json();
    let problems = result["problems"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|problem| problem["phase"] != "resolve");
    let field = |problem: &serde_json::Value, key: &str| problem[key].as_str().unwrap().to_owned();
    problems
        .map(|problem| {
            (
                field(problem, "class"),
                ["phase", "error", "message"]
                    .map(|key| field(problem, key))
                    .join(" "),
            )
        })
        .collect()
}

#[test]
#[ignore = "needs a JDK"]
fn no_class_of_the_jdk_is_refused() {
    assert_eq!(
        refused(&[text(&java::home().join("lib/modules"))]),
        HashMap::new()
    );
}

#[test]
#[ignore = "needs a JDK"]
fn classes_with_one_byte_changed_are_refused_exactly_when_hotspot_refuses_them() {
    let folder = tempfile::tempdir().unwrap();
    let setting = |name: &str, default: &str| std::env::var(name).unwrap_or(default.to_owned());
    let count = setting("MUTANTS", "5000");
    let seed = setting("SEED", "1");
    let jars = std::env::var("CLINCH_JARS").ok();
    let verdicts = java::tool(
        "java",
        [
            "tests/java/Oracle.java",
            "mutate",
            text(folder.path()),
            &count,
            &seed,
        ]
        .into_iter()
        .chain(jars.as_deref()),
    );
    let rows: Vec<Vec<_>> = verdicts
        .lines()
        .map(|line| line.split('\t').collect())
        .collect();
    let mut differences = 0;
    let mut other_error = 0;
    let mut accepted = 0;
    for batch in rows.chunk_by(|a, b| a[0] == b[0]) {
        let refused = refused(&[
            batch[0][0],
            "--classpath",
            text(&folder.path().join("base.jar")),
        ]);
        for row in batch {
            let ours = refused.get(row[1]).map_or("ok", String::as_str);
            let theirs = row[2];
            accepted += usize::from(theirs == "ok");
            if !ours.split(' ').take(2).eq(theirs.split(' ').take(2)) {
                let differs = (ours == "ok") != (theirs == "ok");
                *(if differs {
                    &mut differences
                } else {
                    &mut other_error
                }) += 1;
                if differs {
                    println!(
                        "{}, {}\n  clinch:  {ours}\n  HotSpot: {theirs}",
                        row[1], row[3]
                    );
                }
            }
        }
    }
    println!(
        "{} changed classes, {accepted} accepted; {differences} differ, and {other_error} get another error",
        rows.len()
    );
    assert!(
        rows.len() >= count.parse().unwrap()
            && accepted > rows.len() / 20
            && accepted < rows.len() / 2
    );
    assert_eq!(differences, 0);
    // A class with several faults gets the first that is met, and HotSpot's order of methods varies.
    assert!(other_error < rows.len() / 100);
}

#[test]
#[ignore = "long: needs a JDK, and JARs in CLINCH_JARS"]
fn long_run_over_whole_jars() {
    let jars = std::env::var("CLINCH_JARS").unwrap();
    let refused = refused(&jars.split(':').collect::<Vec<_>>());
    let verdicts = java::tool("java", ["-Xmx4g", "tests/java/Oracle.java", "judge", &jars]);
    let rows = verdicts.lines().map(|line| line.split_once('\t').unwrap());
    let differing: Vec<_> = rows
        .filter(|&(class, verdict)| (verdict == "ok") == refused.contains_key(class))
        .collect();
    for (class, verdict) in differing.iter() {
        println!(
            "{class}\n  clinch:  {:?}\n  HotSpot: {verdict}",
            refused.get(*class)
        );
    }
    println!(
        "{} classes, {} refused, {} differ",
        verdicts.lines().count(),
        refused.len(),
        differing.len()
    );
    assert!(differing.is_empty());
}
