//! The other readings that a dump allows, as far as they bear on the diagnosis.

use indexmap::IndexMap;

use super::class_waits::may_await_class;
use super::graph::Graph;
use super::hang::Group;
use super::wait::{Awaited, Doubt, Wait};
use super::{Reading, lock_waits, task_waits};
use crate::java::classpath::ClassRef;
use crate::java::dump::{State, Thread};
use crate::support::words::list;

pub const CUT_OFF: &str =
    "The dump stops before its end, so threads can be missing. A whole dump would settle that.";

impl<'a> Reading<'_, 'a> {
    /// A sentence for each kind of doubt, with the threads that it is about.
    pub fn doubts(&self, groups: &[Group], graph: &Graph) -> Vec<String> {
        let mut is_awaited = vec![false; self.threads.len()];
        for holder in (0..self.threads.len()).filter_map(|it| self.holder(it)) {
            is_awaited[holder] = true;
        }
        let has_owner = self
            .threads
            .iter()
            .any(|it| it.is_cut || it.initializers().next().is_some());
        let is_stuck =
            |number| graph.cycle_of(number).is_some() || graph.last_class_wait(number).is_some();
        let is_loading = |&number: &usize| {
            self.threads[number]
                .frames
                .iter()
                .any(|it| it.method == "loadClass")
        };
        let are_loaders_stuck = (0..self.threads.len()).filter(is_loading).all(is_stuck);
        let mut doubts = IndexMap::<_, Vec<_>>::new();
        for (number, thread) in self.threads.iter().enumerate() {
            let is_initializing = thread.initializers().next().is_some();
            let doubt = match &self.waits[number] {
                // A thread that surely waits for a class and holds nobody up is behind a hang, whichever class that is.
                // So is one that waits for a loader, if every thread in a loader is.
                Some(Wait {
                    awaited: Awaited::Initializer(_),
                    doubt: Some(Doubt::WhichClass),
                    ..
                }) if !is_awaited[number] => None,
                Some(Wait {
                    doubt: Some(Doubt::WhichLoader),
                    ..
                }) if !is_awaited[number] && are_loaders_stuck => None,
                Some(wait) if is_stuck(number) || is_awaited[number] => wait.doubt,
                Some(wait) => wait.doubt.filter(|_| !groups.is_empty()),
                None if thread.state == State::Blocked => Some(Doubt::WhichOwner),
                None if thread.state == State::Unknown
                    && (may_await_class(thread) || is_loading(&number)) =>
                {
                    Some(Doubt::MayBeRunning)
                }
                None if has_owner && self.may_await_unseen_thread(thread) => {
                    Some(Doubt::MayBeRunning)
                }
                None if thread.is_cut && may_await_class(thread) => Some(Doubt::FramesHidden),
                None if lock_waits::is_in_explicit_lock(thread) => {
                    Some(Doubt::WhichOwner).filter(|_| !groups.is_empty() || is_initializing)
                }
                None if task_waits::awaits_work(thread)
                    && (is_initializing || (is_awaited[number] && !groups.is_empty())) =>
                {
                    Some(Doubt::WhichTask)
                }
                None => None,
            };
            if let Some(doubt) = doubt {
                doubts.entry(doubt).or_default().push(thread.name);
            }
        }
        let sentence = |(doubt, names): (Doubt, Vec<&str>)| {
            format!(
                "{}{} {}",
                if names.len() > 1 { "Each of " } else { "" },
                list(&names, 3),
                doubt.words(self.bytecode.has_classes())
            )
        };
        doubts.into_iter().map(sentence).collect()
    }

    /// The classes cannot rule that out if its line uses one with an initializer, as some forms of dump leave out virtual threads.
    fn may_await_unseen_thread(&self, thread: &Thread<'a>) -> bool {
        let may_be_initialized = |&class: &ClassRef| {
            let name = self.bytecode.name(class);
            self.bytecode.has_initializer(class) && thread.initializers().all(|it| it.1 != name)
        };
        let targets = self.bytecode.targets(thread, 0);
        task_waits::may_be_in_hidden_lambda(thread)
            || (may_await_class(thread)
                && targets.is_none_or(|it| it.iter().any(may_be_initialized)))
    }
}
