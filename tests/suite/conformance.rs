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
    assert_eq!(cases.len(), 151);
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

/// Users store schedules, so no operation of the rules may come or go.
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
