//! Scenarios with all their outcomes stored beside them. Those of `conformance` come from a brute-force reading of the
//! rules, and those of `rules`, for one rare rule each, were forced on HotSpot.

use std::collections::BTreeSet;
use std::path::Path;

use clinch::{Options, Outcome, Runtime, Scenario};
use serde_json::{Value, json};

use crate::support::files;

fn key(outcome: &Value) -> String {
    let mut threads = outcome["threads"].clone();
    threads.sort_all_objects();
    format!("{} {threads}", outcome["verdict"])
}

fn stored(scenario: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(scenario.with_extension("json")).unwrap()).unwrap()
}

#[test]
fn every_case_has_exactly_its_stored_outcomes() {
    let cases = files("tests/conformance", "toml");
    let mut runtime = Runtime::new().unwrap();
    assert_eq!(cases.len(), 160);
    for path in cases.into_iter().chain(files("tests/rules", "toml")) {
        let stored = stored(&path);
        let possible: BTreeSet<_> = stored["outcomes"]
            .as_array()
            .unwrap()
            .iter()
            .map(key)
            .collect();
        let scenario = Scenario::open(&path).unwrap();
        let options = Options::default();
        let key = |outcome: &Outcome| key(&json!(outcome));

        let check = scenario.check(&options);
        let listed = scenario.outcomes(&options).runs;
        assert_eq!(json!(check.verdict()), stored["verdict"], "{path:?}");
        assert_eq!(
            listed
                .iter()
                .map(|run| key(&run.outcome))
                .collect::<BTreeSet<_>>(),
            possible,
            "{path:?}"
        );
        for run in listed
            .into_iter()
            .chain(check.worst)
            .chain((0..5).map(|_| runtime.run(&scenario)))
        {
            assert!(possible.contains(&key(&run.outcome)), "{path:?}");
            assert_eq!(
                scenario.replay(&run.schedule).unwrap(),
                run.outcome,
                "{path:?}"
            );
        }
    }
}

/// These schedules are in format v1, which users have stored.
#[test]
fn stored_schedules_still_lead_to_their_outcomes() {
    let cases = files("tests/rules", "toml");
    assert!(!cases.is_empty());
    for path in cases {
        for outcome in stored(&path)["outcomes"].as_array().unwrap() {
            let schedule = outcome["schedule"].as_str().unwrap().parse().unwrap();
            assert_eq!(
                key(&json!(
                    Scenario::open(&path).unwrap().replay(&schedule).unwrap()
                )),
                key(outcome),
                "{path:?}"
            );
        }
    }
}

const REAL: &str = r#"
jdk = 17
loader = [{ name = "web", classpath = ["scenarios/linking/classes"] }]
thread = [{ name = "t1", loader = "web", steps = ["print one", "get Shape.UNIT"] }, { name = "t2", loader = "web", steps = ["new Shape$Circle"] }]
"#;

#[test]
fn a_v1_schedule_replays_where_today_has_more_operations() {
    let outcome = Scenario::parse(REAL)
        .unwrap()
        .replay(&"v1-1125583d-2x46.1x8".parse().unwrap())
        .unwrap();
    assert_eq!(
        (outcome.verdict, &outcome.threads[0].output[..]),
        (clinch::Verdict::Deadlock, &["one".to_owned()][..])
    );
}

#[test]
fn a_schedule_outlives_a_change_to_the_steps_of_real_classes() {
    let scenario = Scenario::parse(REAL).unwrap();
    for run in scenario.outcomes(&Options::default()).runs {
        let text = run.schedule.to_string();
        let [version, fingerprint, _, _, outcome] = text.split('-').collect::<Vec<_>>()[..] else {
            panic!("{text}")
        };
        let stored = |outcome| {
            format!("{version}-{fingerprint}-1x3.2x5-00000000-{outcome}")
                .parse()
                .unwrap()
        };
        assert_eq!(scenario.replay(&stored(outcome)).unwrap(), run.outcome);
        assert!(scenario.replay(&stored("00000000")).is_err());
    }
}
