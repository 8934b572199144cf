//! The model against HotSpot, in both directions: each outcome can be forced, and free runs show no other.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::generate::Tables;
use crate::generate::random::{self, PROFILES};
use crate::java::{self, text};
use crate::support::{clinch, files, folder};

fn confirm(args: &[&str]) -> (Vec<Value>, String) {
    let output = clinch(&[&["confirm", "--format", "json"], args].concat());
    (
        output
            .stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect(),
        output.stderr,
    )
}

fn unconfirmed(results: &[Value]) -> Vec<&Value> {
    results
        .iter()
        .filter(|result| result["confirmed"] != true)
        .collect()
}

fn version() -> u32 {
    let release = std::fs::read_to_string(java::home().join("release")).unwrap();
    let version = release.split("JAVA_VERSION=\"").nth(1).unwrap();
    version
        .split(['.', '"'])
        .next()
        .unwrap()
        .parse::<u32>()
        .unwrap()
        .max(8)
}

/// The scenarios of a folder that mean on this JDK what they mean on their own.
fn cases_for_this_jdk(folder: &str) -> Vec<String> {
    let outcomes = |tables: &Tables| {
        let runs = clinch::Scenario::parse(&tables.toml())
            .ok()?
            .outcomes(&Default::default())
            .runs;
        Some(BTreeSet::from_iter(runs.into_iter().map(|run| run.outcome)))
    };
    let mut cases = Vec::new();
    for path in files(folder, "toml") {
        let tables = Tables::parse(&std::fs::read_to_string(&path).unwrap());
        let here = Tables {
            jdk: Some(version()),
            ..tables.clone()
        };
        if outcomes(&tables).is_some() && outcomes(&tables) == outcomes(&here) {
            cases.push(text(&path).to_owned());
        }
    }
    cases
}

fn assert_all_confirmed(folder: &str, least: usize, options: &[&str]) {
    let cases = cases_for_this_jdk(folder);
    let (results, errors) =
        confirm(&[options, &Vec::from_iter(cases.iter().map(String::as_str))].concat());
    assert!(cases.len() >= least, "{}", cases.len());
    assert_eq!(
        (results.len(), unconfirmed(&results)),
        (cases.len(), vec![]),
        "{errors}"
    );
}

#[test]
#[ignore = "needs a JDK"]
fn the_worst_outcome_of_every_conformance_case_comes_about() {
    assert_all_confirmed("tests/conformance", 140, &[]);
}

#[test]
#[ignore = "needs a JDK"]
fn every_teaching_scenario_is_true() {
    assert_all_confirmed("scenarios", 45, &["--every-outcome", "--repeat", "3"]);
}

#[test]
#[ignore = "needs a JDK"]
fn the_case_of_each_rare_rule_and_of_each_kind_of_step_is_true() {
    assert_all_confirmed("tests/rules", 6, &["--every-outcome", "--repeat", "10"]);
    assert_all_confirmed("tests/steps", 10, &["--every-outcome", "--repeat", "10"]);
}

/// `SCENARIOS` sets how many, and `SEED` the first.
#[test]
#[ignore = "needs a JDK"]
fn random_scenarios_agree_with_hotspot() {
    let setting =
        |name, default: usize| std::env::var(name).map_or(default, |value| value.parse().unwrap());
    let wanted = setting("SCENARIOS", 150);
    let texts = (setting("SEED", 0)..).map(|seed| {
        (
            format!("{seed}.toml"),
            random::from_seed(PROFILES[seed % PROFILES.len()], seed as u64),
        )
    });
    let for_this_jdk = |(name, text): (String, String)| {
        (
            name,
            Tables {
                jdk: Some(version()),
                ..Tables::parse(&text)
            }
            .toml(),
        )
    };
    let scenarios: Vec<_> = texts
        .map(for_this_jdk)
        .filter(|(_, text)| clinch::Scenario::parse(text).is_ok())
        .take(wanted)
        .collect();
    let folder = folder(
        &scenarios
            .iter()
            .map(|(name, text)| (&**name, &**text))
            .collect::<Vec<_>>(),
    );
    let (results, errors) = confirm(&[text(folder.path()), "--every-outcome", "--repeat", "10"]);
    // An outcome that needs a switch inside the VM cannot be forced, which refutes nothing.
    let is_unforceable = |result: &&Value| {
        result["unexpected"][0].is_null()
            && result["missed"]
                .as_array()
                .unwrap()
                .iter()
                .all(|miss| miss["jvm"].is_null())
    };
    let (unforceable, refuted): (Vec<_>, Vec<_>) =
        unconfirmed(&results).into_iter().partition(is_unforceable);
    for result in &refuted {
        println!(
            "{}\n{result}\n",
            std::fs::read_to_string(result["scenario"].as_str().unwrap()).unwrap()
        );
    }
    let forced: u64 = results
        .iter()
        .map(|result| result["forced"].as_u64().unwrap())
        .sum();
    let [scenarios, unforceable, refuted] = [results.len(), unforceable.len(), refuted.len()];
    println!(
        "{scenarios} scenarios, {forced} outcomes forced, {unforceable} not forceable, {refuted} disagree\n{errors}"
    );
    assert!(
        errors
            .lines()
            .all(|line| line.contains("cannot be reproduced"))
            && scenarios > wanted * 9 / 10
    );
    assert!(refuted == 0 && unforceable <= wanted / 100);
}

#[test]
#[ignore = "needs a JDK"]
fn a_kept_program_runs_without_clinch_and_names_stay_text() {
    let name = r#"a\"); System.exit(7); /* \\u000a */ <b>é"#;
    let scenario = format!(
        r#"class = [{{ name = "{name}", clinit = ["print {name} 100%"] }}]
           thread = [{{ name = "{name}", steps = ["new {name}"] }}]"#
    );
    let folder = folder(&[("odd.toml", &scenario)]);
    let kept = folder.path().join("kept");
    let classes = folder.path().join("classes");
    let (results, errors) =
        confirm(&[text(&folder.path().join("odd.toml")), "--keep", text(&kept)]);
    assert_eq!(
        (results.len(), unconfirmed(&results)),
        (1, vec![]),
        "{errors}"
    );
    java::compile(kept, &classes);
    assert!(java::tool("java", ["-cp", text(&classes), "Scenario"]).starts_with("forced 0 done,"));
}

#[test]
#[ignore = "needs a JDK"]
fn a_step_that_java_cannot_express_is_named() {
    let scenario = "class = [{ name = 'C', fields = ['x'] }]\nthread = [{ name = 't', steps = ['get C.x via app'] }]";
    let folder = folder(&[("s.toml", scenario)]);
    let (results, errors) = confirm(&[text(folder.path())]);
    assert!(
        results.is_empty() && errors.contains("s.toml:2: `get C.x via app` cannot be reproduced"),
        "{errors}"
    );
}

#[test]
#[ignore = "needs a JDK"]
fn a_class_may_be_named_like_one_of_the_generated_program() {
    let names = [
        "Runner",
        "Loader",
        "Experiment",
        "Scenario",
        "Root",
        "Object",
        "NestHost",
    ];
    let classes = names
        .map(|name| format!("{{ name = '{name}', clinit = ['print {name}'] }}"))
        .join(", ");
    let steps = names.map(|name| format!("new {name}"));
    let folder = folder(&[(
        "s.toml",
        &format!("class = [{classes}]\nthread = [{{ name = 't', steps = {steps:?} }}]"),
    )]);
    let (results, errors) = confirm(&[text(folder.path())]);
    assert_eq!(
        (results.len(), unconfirmed(&results)),
        (1, vec![]),
        "{errors}"
    );
}

#[test]
#[ignore = "needs a JDK"]
fn a_search_cut_short_confirms_nothing_about_the_worst() {
    let scenario = "class = [{ name = 'C' }]\nexpect = { verdict = 'error' }
        thread = [{ name = 't', count = 3, steps = ['new C', 'throw error'] }]";
    let folder = folder(&[("s.toml", scenario)]);
    for (states, verdict) in [("5", "unknown"), ("200", "error")] {
        let args = [
            "confirm",
            text(folder.path()),
            "--unreduced",
            "--max-states",
            states,
            "--format",
            "json",
        ];
        let output = clinch(&args);
        assert_eq!(
            (
                output.code,
                &output.json()["verdict"],
                &output.json()["complete"]
            ),
            (3, &verdict.into(), &false.into())
        );
    }
}

#[test]
#[ignore = "needs a JDK"]
fn real_code_asks_its_own_loader_for_a_class_of_the_jdk() {
    let scenario = "loader = [{ name = 'web', classpath = ['classes'] }]
        thread = [{ name = 'user', steps = ['forname Plugin via web'] },
                  { name = 'host', steps = ['lock loader web', 'forname Plugin via web', 'unlock loader web'] }]";
    for (initializer, verdict) in [("java.util.List.class", "deadlock"), ("null", "ok")] {
        let source = format!("public class Plugin {{ static Object type = {initializer}; }}");
        let folder = folder(&[("s.toml", scenario), ("src/Plugin.java", &source)]);
        java::compile(folder.path().join("src"), &folder.path().join("classes"));
        assert_eq!(
            clinch(&[
                "check",
                text(&folder.path().join("s.toml")),
                "--format",
                "json"
            ])
            .json()["verdict"],
            verdict
        );
    }
}
