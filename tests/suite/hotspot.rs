//! The model against HotSpot, in both directions: each outcome can be forced, and free runs show no other.

use serde_json::Value;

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

fn is_8() -> bool {
    java::home().join("jre").exists()
}

#[test]
#[ignore = "needs a JDK"]
fn the_worst_outcome_of_every_conformance_case_comes_about() {
    let (results, errors) = confirm(&["tests/conformance"]);
    assert_eq!(
        (results.len(), unconfirmed(&results)),
        (151, vec![]),
        "{errors}"
    );
}

#[test]
#[ignore = "needs a JDK"]
fn every_teaching_scenario_is_true() {
    let (results, errors) = confirm(&["scenarios", "--every-outcome", "--repeat", "3"]);
    assert_eq!(unconfirmed(&results), Vec::<&Value>::new());
    assert!(
        errors.lines().count() == 1 && errors.contains("real-classes.toml: `confirm` runs only"),
        "{errors}"
    );
}

#[test]
#[ignore = "needs a JDK"]
fn the_case_of_each_rare_rule_is_true() {
    let mut cases = files("tests/rules", "toml");
    cases.retain(|path| std::fs::read_to_string(path).unwrap().contains("\njdk = 8") == is_8());
    let paths: Vec<_> = cases.iter().map(|path| text(path)).collect();
    let (results, errors) = confirm(&[&["--every-outcome", "--repeat", "10"], &paths[..]].concat());
    assert_eq!(
        (results.len(), unconfirmed(&results)),
        (cases.len(), vec![]),
        "{errors}"
    );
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
            format!(
                "{}{}",
                if is_8() { "jdk = 8\n" } else { "" },
                text.trim_start_matches("jdk = 8")
            ),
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
