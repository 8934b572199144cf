//! Scenarios with all their outcomes, from a brute-force reading of the rules that HotSpot was checked against.

use std::collections::BTreeSet;

use clinch::{Options, Outcome, Runtime, Scenario};
use serde_json::{Value, json};

use crate::support::files;

fn key(outcome: &Value) -> String {
    let mut threads = outcome["threads"].clone();
    threads.sort_all_objects();
    format!("{} {threads}", outcome["verdict"])
}

#[test]
fn every_case_has_exactly_its_stored_outcomes() {
    let (cases, mut runtime) = (files("tests/conformance", "toml"), Runtime::new().unwrap());
    assert_eq!(cases.len(), 151);
    for path in cases {
        let stored: Value = serde_json::from_slice(&std::fs::read(path.with_extension("json")).unwrap()).unwrap();
        let possible: BTreeSet<_> = stored["outcomes"].as_array().unwrap().iter().map(key).collect();
        let (scenario, options) = (Scenario::open(&path).unwrap(), Options::default());
        let key = |outcome: &Outcome| key(&json!(outcome));

        let (check, listed) = (scenario.check(&options), scenario.outcomes(&options).runs);
        assert_eq!(json!(check.verdict()), stored["verdict"], "{path:?}");
        assert_eq!(listed.iter().map(|run| key(&run.outcome)).collect::<BTreeSet<_>>(), possible, "{path:?}");
        for run in listed.into_iter().chain(check.worst).chain((0..5).map(|_| runtime.run(&scenario))) {
            assert!(possible.contains(&key(&run.outcome)), "{path:?}");
            assert_eq!(scenario.replay(&run.schedule).unwrap(), run.outcome, "{path:?}");
        }
    }
}
