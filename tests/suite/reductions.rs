//! No verdict shows that a reduction or a probe has got weaker. So each has a case here, which
//! would take far more states without it.

use clinch::{Options, Scenario, Verdict};

use crate::generate::families::family;

/// `each` is repeated for 40 values of `#`.
fn scenario(once: &str, each: &str) -> Scenario {
    let repeated: String = (0..40)
        .map(|number| each.replace('#', &number.to_string()) + "\n")
        .collect();
    Scenario::parse(&format!("{once}\n{repeated}").replace("; ", "\n")).unwrap()
}

/// Returns the verdict and the states that `check` stored, with no schedule tried before the search.
fn searched(scenario: &Scenario) -> (Verdict, u64) {
    let mut options = Options::default();
    options.probe = false;
    options.max_states = 5_000;
    let check = scenario.check(&options);
    assert_eq!(check.limit, None);
    (check.verdict().unwrap(), check.states)
}

#[test]
fn a_gate_lock_rules_out_a_cycle_without_a_search() {
    assert_eq!(
        searched(&Scenario::parse(&family("gated", 40).toml()).unwrap()),
        (Verdict::Ok, 1)
    );
}

#[test]
fn initializing_the_superclass_first_rules_out_its_cycle_without_a_search() {
    let scenario = scenario(
        "[[class]]; name = 'Base'; clinit = ['new Sub']; [[class]]; name = 'Sub'; extends = 'Base'",
        "[[thread]]; name = 't#'; steps = ['new Base', 'new Sub']",
    );
    assert_eq!(searched(&scenario), (Verdict::Ok, 1));
}

#[test]
fn invisible_initializers_need_no_choice() {
    let outcomes = Scenario::parse(&family("dag", 40).toml())
        .unwrap()
        .outcomes(&Options::default());
    assert_eq!((outcomes.runs.len(), outcomes.states), (1, 2));
}

#[test]
fn independent_groups_of_threads_cost_their_sum() {
    let scenario = scenario(
        "",
        "[[class]]; name = 'C#'; fields = ['x']; [[thread]]; name = 'w#'; steps = ['put C#.x = 1', 'put C#.x = 0']
         [[thread]]; name = 'r#'; steps = ['try assert C#.x == 0', 'put C#.x = 2', 'assert C#.x != 1']",
    );
    let (verdict, states) = searched(&scenario);
    assert!(verdict == Verdict::Error && states < 400, "{states}");
}

#[test]
fn symmetric_threads_are_tried_once() {
    let scenario = scenario(
        "[[class]]; name = 'C'; fields = ['x']
         [[thread]]; name = 't'; count = 12; steps = ['lock m', 'assert C.x == 0', 'put C.x = 1', 'put C.x = 0', 'unlock m']
         [[thread]]; name = 'odd'; steps = ['put C.x = 0']",
        "",
    );
    let (verdict, states) = searched(&scenario);
    assert!(verdict == Verdict::Ok && states < 400, "{states}");
}

#[test]
fn a_probe_closes_a_long_cycle_and_shrinking_leaves_two_threads_in_it() {
    let check = Scenario::parse(&family("ring", 40).toml())
        .unwrap()
        .check(&Options::default());
    assert_eq!(
        (check.verdict(), check.states),
        (Some(Verdict::Deadlock), 1)
    );
    assert!(check.worst.unwrap().schedule.switches() <= 42);
}
