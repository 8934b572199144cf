//! Large programs are decided, and by few states. Times are for the benchmarks to measure.

use clinch::{Limit, Options, Runtime, Scenario, Verdict};
use serde_json::json;

use crate::generate::mixes::{FAULTS, mix};
use crate::generate::{Tables, everyday, families};

fn decide(tables: &Tables, what: impl std::fmt::Debug) {
    let scenario = Scenario::parse(&tables.toml()).unwrap();
    let mut options = Options::default();
    options.max_states = 2000;
    let check = scenario.check(&options);
    assert_eq!(
        (check.verdict(), check.limit),
        (Some(scenario.expected()), None),
        "{what:?}"
    );
}

#[test]
fn every_family_is_decided() {
    for name in families::ALL {
        decide(&families::family(name, 300), name);
    }
    for name in everyday::ALL {
        decide(&everyday::family(name, 300), name);
    }
}

#[test]
fn mixes_are_decided_with_and_without_a_fault() {
    for seed in 0..4 {
        for fault in FAULTS.map(Some).into_iter().chain([None]) {
            decide(&mix(seed, 400, 16, fault), (seed, fault));
        }
    }
}

/// In each, the forecast from the start sees a race or a cycle that the order of starts and joins rules out.
#[test]
fn pools_that_are_joined_or_preloaded_cost_no_more_than_their_threads() {
    let shapes = [
        ("assert G.closed == 0", "start w; join w; put G.closed = 1"),
        (
            "lock a; lock b; unlock b; unlock a",
            "start w; join w; lock b; lock a; unlock a; unlock b",
        ),
        ("forname Base via p", "start w; join w; drop p; gc p"),
        (
            "lock a; assert G.closed == 0; put G.closed = 1; put G.closed = 0; unlock a",
            "start w; join w",
        ),
        ("forname Base via p", "forname Base via p; start w"),
    ];
    for (number, (work, main)) in shapes.into_iter().enumerate() {
        let steps = |steps: &'static str| Vec::from_iter(steps.split("; "));
        let tables = Tables {
            loaders: vec![
                json!({ "name": "p", "parallel_capable": true, "lock": if number == 4 { "none" } else { "name" } }),
            ],
            classes: vec![
                json!({ "name": "G", "fields": ["closed"] }),
                json!({ "name": "Base", "loader": "p" }),
            ],
            threads: vec![
                json!({ "name": "main", "steps": steps(main) }),
                json!({ "name": "w", "count": 100, "steps": steps(work) }),
            ],
            ..Tables::default()
        };
        decide(&tables, main);
    }
}

#[test]
fn a_harmless_program_has_one_outcome_at_once() {
    let outcomes = Scenario::parse(&mix(1, 400, 16, None).toml())
        .unwrap()
        .outcomes(&Options::default());
    assert_eq!((outcomes.runs.len(), outcomes.states), (1, 2));
}

#[test]
fn deep_chains_need_no_deep_stack() {
    let mut tables = Tables::default();
    let depth = 50_000;
    for i in 0..depth {
        tables.classes.push(
            json!({ "name": format!("C{i}"), "extends": format!("C{}", i + 1), "clinit": [format!("get C{i}.f")] }),
        );
    }
    tables
        .classes
        .push(json!({ "name": format!("C{depth}"), "fields": ["f"], "clinit": ["throw error"] }));
    tables
        .threads
        .push(json!({ "name": "t", "steps": ["new C0"] }));
    assert_eq!(
        Scenario::parse(&tables.toml())
            .unwrap()
            .check(&Options::default())
            .verdict(),
        Some(Verdict::Error)
    );
}

#[test]
fn the_live_runtime_takes_a_large_herd() {
    let scenario = Scenario::parse(&families::family("herd", 2000).toml()).unwrap();
    assert_eq!(
        Runtime::new().unwrap().run(&scenario).outcome.verdict,
        Verdict::Ok
    );
}

#[test]
fn a_search_cut_short_is_never_ok() {
    let scenario = Scenario::parse(&families::family("dag", 4).toml()).unwrap();
    let cut = |change: fn(&mut Options)| {
        let mut options = Options::default();
        options.reduce = false;
        change(&mut options);
        let check = scenario.check(&options);
        let outcomes = scenario.outcomes(&options);
        assert_eq!(
            (check.verdict(), outcomes.verdict(), outcomes.limit),
            (None, None, check.limit)
        );
        check.limit.unwrap()
    };
    assert_eq!(cut(|options| options.max_states = 500), Limit::States);
    assert_eq!(cut(|options| options.max_memory = 50_000), Limit::Memory);
    assert_eq!(
        cut(|options| options.max_time = std::time::Duration::ZERO),
        Limit::Time
    );
    assert_eq!(
        cut(|options| options.progress.interrupt()),
        Limit::Interrupted
    );
}

#[test]
fn the_limit_on_memory_counts_threads_stacks_and_outcomes() {
    let states_in_a_megabyte = |text: String, reduce| {
        let mut options = Options::default();
        options.reduce = reduce;
        options.max_memory = 1 << 20;
        options.max_states = 5_000;
        let outcomes = Scenario::parse(&text).unwrap().outcomes(&options);
        assert_eq!(
            (outcomes.limit, options.progress.states()),
            (Some(Limit::Memory), outcomes.states)
        );
        outcomes.states
    };
    // A state on the search's own stack has a thousand threads of more than 100 bytes.
    assert!((4..10).contains(&states_in_a_megabyte(
        families::family("herd", 1000).toml(),
        false
    )));
    let racing = |steps: Vec<String>| {
        let class = "class = [{ name = 'C', fields = ['x'] }]";
        let writer = "{ name = 'w', steps = ['put C.x = 1', 'put C.x = 2'] }";
        format!("{class}\nthread = [{writer}, {{ name = 'r', count = 6, steps = {steps:?} }}]")
    };
    // An outcome has six lines of 10 kB, or 600 of a few bytes and their strings.
    let long = states_in_a_megabyte(
        racing(vec![format!("print {{C.x}} {}", "x".repeat(10_000))]),
        true,
    );
    let many = states_in_a_megabyte(
        racing(
            [
                vec!["print".to_owned() + " x"; 100],
                vec!["print {C.x}".to_owned()],
            ]
            .concat(),
        ),
        true,
    );
    assert!(
        (10..20).contains(&long) && (45..75).contains(&many),
        "{long} {many}"
    );
}

#[test]
fn random_schedules_find_a_bug_that_a_cut_search_missed() {
    let scenario = Scenario::parse(&mix(3, 60, 8, Some(FAULTS[0])).toml()).unwrap();
    let mut options = Options::default();
    options.probe = false;
    options.max_memory = 0;
    let check = scenario.check(&options);
    assert_eq!(check.verdict(), Some(Verdict::Deadlock));
    assert_eq!(check.states, 2);
}

#[test]
fn a_crowd_behind_one_initializer_is_decided_and_timed() {
    let text = "class = [{ name = 'C', clinit = ['spin'] }]\nthread = [{ name = 't', count = 20000, steps = ['new C'] }]";
    let policies = Scenario::parse(text)
        .unwrap()
        .compare(&Options::default(), 1)
        .unwrap();
    assert!(
        policies
            .iter()
            .all(|policy| policy.verdict == Some(Verdict::Hang) && policy.stuck_runs == 1)
    );
}
