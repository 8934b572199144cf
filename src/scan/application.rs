//! The program's own entry points: each `main` method, with the threads that it starts and their real arguments.

use rustc_hash::FxHashSet;

use super::public_api::Call;
use super::{Reach, Scanner};
use crate::java::classfile::flags;
use crate::java::classpath::{ClassRef, Declared};
use crate::java::interpreter::{Given, What};

/// How far a `main` method is followed.
const MAX_STEPS: usize = 50_000;

impl<'a> Scanner<'a> {
    /// Adds the deadlocks of each program among `classes`, unless a finding has one of their classes already.
    pub(super) fn applications(&mut self, classes: &[ClassRef]) {
        for &class in classes {
            if let Some(main) = self
                .path
                .declared_method(class, b"main", b"([Ljava/lang/String;)V")
                && main.is(flags::STATIC)
            {
                self.application(main);
            }
        }
    }

    fn application(&mut self, main: Declared<'a>) {
        let call = Call {
            class: main.class,
            first: main,
            then: None,
            given: Given::Sample(0),
        };
        let (entry_point, behaviour) = self.follow(call, MAX_STEPS);
        if behaviour.workers.is_empty() {
            return;
        }
        // The locks that the threads take can keep them out of a cycle, too.
        let mut monitors = Vec::new();
        for event in behaviour.threads().flatten() {
            if let What::Lock(monitor) = event.what
                && !monitors.contains(&monitor.lock())
            {
                monitors.push(monitor.lock());
            }
        }
        for cycle in self.cycles_under(&behaviour) {
            let listed = self
                .scan
                .findings
                .iter()
                .filter(|finding| finding.reach != Reach::Reflection);
            let known: FxHashSet<_> = listed
                .flat_map(|finding| finding.cycles.iter().flatten())
                .collect();
            let is_known = cycle
                .classes
                .iter()
                .any(|&class| known.contains(&self.name(class)));
            if is_known || !cycle.classes.iter().any(|&class| self.is_reported[class]) {
                continue;
            }
            if let Some(decided) = self.decide(
                &[&entry_point],
                &cycle.classes,
                &[&monitors[..], &cycle.monitors].concat(),
            ) && !self.held(&decided).is_empty()
            {
                self.report(Reach::Application, decided, &cycle.classes, &[]);
            }
        }
    }
}
