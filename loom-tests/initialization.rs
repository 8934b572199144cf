//! JVMS 5.5 under loom.

use clinch::model::rules::Action;
use clinch::{Status, Throwable, Verdict};

use crate::harness::explore;

fn racing(clinit: &str, step: &str) -> String {
    format!(
        r#"class = [{{ name = "C", loader = "bootstrap", fields = ["x"], clinit = {clinit} }}]
           thread = [{{ name = "t", count = 2, loader = "bootstrap", steps = ["{step}"] }}]"#
    )
}

#[test]
fn clinit_runs_once_and_every_waiter_sees_its_writes() {
    explore(
        &racing(r#"["print initializing", "put C.x = 7"]"#, "print {C.x}"),
        |action| action == Action::Claim,
        |run| {
            let mut outputs: Vec<_> = run
                .outcome
                .threads
                .iter()
                .map(|thread| thread.output.join(" "))
                .collect();
            outputs.sort();
            assert_eq!(outputs, ["7", "initializing 7"]);
        },
    );
}

#[test]
fn a_failure_wakes_every_waiter() {
    explore(
        &racing(r#"["get C.x", "throw exception"]"#, "new C"),
        |action| action == Action::Claim,
        |run| {
            let mut errors: Vec<_> = run
                .outcome
                .threads
                .iter()
                .map(|thread| thread.error)
                .collect();
            errors.sort();
            assert_eq!(
                errors,
                [
                    Some(Throwable::ExceptionInInitializerError),
                    Some(Throwable::NoClassDefFoundError)
                ]
            );
        },
    );
}

#[test]
fn a_second_thread_stays_blocked_behind_a_dead_thread_initializer() {
    explore(
        &racing(r#"["print initializing", "spin"]"#, "new C"),
        |action| action == Action::Claim,
        |run| {
            let mut threads: Vec<_> = run
                .outcome
                .threads
                .iter()
                .map(|thread| (thread.status, thread.output.len()))
                .collect();
            threads.sort();
            assert_eq!(
                (run.outcome.verdict, threads),
                (
                    Verdict::Hang,
                    vec![(Status::Blocked, 0), (Status::Spinning, 1)]
                )
            );
        },
    );
}
