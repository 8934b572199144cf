//! Loader locking under loom.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use clinch::model::rules::{Action, Activity, Event};
use clinch::{Throwable, Verdict};

use crate::harness::{Execution, explore};

fn loading(settings: &str, [first, second]: [&str; 2]) -> String {
    format!(
        r#"loader = [{{ name = "L", parent = "bootstrap", {settings} }}]
           class = [{{ name = "A", loader = "L" }}, {{ name = "B", loader = "L" }}]
           thread = [{{ name = "t1", steps = ["load {first} via L"] }}, {{ name = "t2", steps = ["load {second} via L"] }}]"#
    )
}

fn is_enter(action: Action) -> bool {
    action == Action::Enter
}

fn definitions(run: &Execution) -> usize {
    let defines = |event: &Event| matches!(event, Event::Did(op, Ok(_)) if matches!(op.action, Action::Publish(id) if &*run.program[id].name == "A"));
    run.events
        .iter()
        .filter(|(_, event)| defines(event))
        .count()
}

/// The most classes that were being defined at one time, in any execution.
fn most_at_once(settings: &str) -> usize {
    let most = Arc::new(AtomicUsize::new(0));
    let seen = most.clone();
    explore(&loading(settings, ["A", "B"]), is_enter, move |run| {
        let mut now = 0;
        for (_, event) in &run.events {
            match event {
                Event::Began(Activity::Define(_)) => now += 1,
                Event::Ended(Activity::Define(_), _) => now -= 1,
                _ => {}
            }
            seen.fetch_max(now, Relaxed);
        }
    });
    most.load(Relaxed)
}

#[test]
fn a_parallel_capable_loader_loads_two_names_at_once() {
    assert_eq!(most_at_once("parallel_capable = true"), 2);
}

#[test]
fn a_serial_loader_never_does() {
    assert_eq!(most_at_once("parallel_capable = false"), 1);
}

#[test]
fn a_name_is_defined_once() {
    explore(
        &loading("parallel_capable = true", ["A", "A"]),
        is_enter,
        |run| {
            assert_eq!((definitions(run), run.outcome.verdict), (1, Verdict::Ok));
        },
    );
}

#[test]
fn without_its_lock_the_second_definition_is_refused() {
    explore(
        &loading(r#"lock = "none""#, ["A", "A"]),
        |action| matches!(action, Action::Publish(_)),
        |run| {
            assert_eq!(definitions(run), 1);
            assert!(run.outcome.threads.iter().all(|thread| {
                thread
                    .error
                    .is_none_or(|error| error == Throwable::LinkageError)
            }));
        },
    );
}

/// Two loaders that import a superclass from each other. Their actors are on different loom threads.
fn peers(parallel_capable: bool) -> String {
    format!(
        r#"loader = [{{ name = "a", parent = "bootstrap", parallel_capable = {parallel_capable}, imports = {{ B = "b" }} }},
                     {{ name = "b", parent = "bootstrap", parallel_capable = {parallel_capable}, imports = {{ A = "a" }} }}]
           class = [{{ name = "A", loader = "a" }}, {{ name = "X", loader = "a", extends = "B" }},
                    {{ name = "B", loader = "b" }}, {{ name = "Y", loader = "b", extends = "A" }}]
           thread = [{{ name = "t1", steps = ["load Y via b"] }}, {{ name = "t2", steps = ["load X via a"] }}]"#
    )
}

fn deadlocks(text: &str) -> usize {
    let count = Arc::new(AtomicUsize::new(0));
    let seen = count.clone();
    explore(text, is_enter, move |run| {
        seen.fetch_add(
            usize::from(run.outcome.verdict == Verdict::Deadlock),
            Relaxed,
        );
    });
    count.load(Relaxed)
}

#[test]
fn serial_peers_can_deadlock() {
    assert!(deadlocks(&peers(false)) > 0);
}

#[test]
fn parallel_capable_peers_cannot() {
    assert_eq!(deadlocks(&peers(true)), 0);
}

#[test]
fn a_child_and_its_parent_get_one_class() {
    let text = r#"loader = [{ name = "parent", parent = "bootstrap" }, { name = "child", parent = "parent" }]
                  class = [{ name = "A", loader = "parent" }, { name = "A", loader = "child" }]
                  thread = [{ name = "t1", steps = ["load A via child"] }, { name = "t2", steps = ["load A via parent"] }]"#;
    explore(text, is_enter, |run| {
        assert_eq!((definitions(run), run.outcome.verdict), (1, Verdict::Ok))
    });
}
