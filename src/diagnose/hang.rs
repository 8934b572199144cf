//! One cycle or slow initializer, in the words that `check` has for its scenario.

use indexmap::{IndexMap, IndexSet};

use super::graph::Graph;
use super::result::{Hang, Health, StuckThread, Victims};
use super::wait::Awaited;
use super::{Reading, scenario};
use crate::explanation::{Explanation, Names, SPINS};
use crate::java::classpath::{ClassFilter, ClassPath};
use crate::java::dump::{Frame, State, Thread};
use crate::java::without_package;
use crate::model::rules::Verdict;
use crate::scan::{ScanOptions, scan};
use crate::support::id::Id;

/// How many of the threads behind a hang its scenario has.
const MAX_VICTIMS: usize = 3;

/// The threads of a hang. `core` is its cycle, or the thread in the slow initializer if the dump has that.
pub struct Group {
    pub verdict: Health,
    pub core: Vec<usize>,
    pub behind: Vec<usize>,
}

impl<'a> Reading<'_, 'a> {
    /// The cycles, and then the slow initializers.
    pub fn groups(&self, graph: &Graph) -> Vec<Group> {
        let cycle = |it: &Vec<usize>| {
            (
                Some(it[0]),
                Group {
                    verdict: Health::Deadlock,
                    core: it.clone(),
                    behind: Vec::new(),
                },
            )
        };
        let mut groups: IndexMap<_, _> = graph.cycles.iter().map(cycle).collect();
        let numbers = || (0..self.threads.len()).filter(|&it| !graph.is_in_cycle(it));
        for waiter in numbers()
            .filter(|&it| graph.cycle_of(it).is_none())
            .filter_map(|it| graph.last_class_wait(it))
        {
            let holder = self.holder(waiter);
            groups.entry(holder).or_insert_with(|| Group {
                verdict: Health::Blocked,
                core: Vec::from_iter(holder),
                behind: Vec::new(),
            });
        }
        for number in numbers() {
            let slow = graph.last_class_wait(number).map(|it| self.holder(it));
            // It can also wait for a lock that the thread in the initializer holds.
            let key = graph
                .cycle_of(number)
                .map(Some)
                .or(slow)
                .or(graph.end_of(number).filter(|&it| it != number).map(Some));
            if let Some(group) = key.and_then(|key| groups.get_mut(&key)) {
                group.behind.push(number);
            }
        }
        groups.into_values().collect()
    }

    /// `earlier` has the same threads in the dump before this one.
    pub fn explain(&self, group: &Group, earlier: &[Thread]) -> Hang {
        let is_slow = group.verdict == Health::Blocked;
        let is_direct = |&&it: &&usize| {
            self.waits[it]
                .as_ref()
                .is_some_and(|it| it.holder.is_none_or(|it| group.core.contains(&it)))
        };
        // Those that wait for a class come first, as a slow initializer is no hang without one.
        let mut direct: Vec<_> = group.behind.iter().filter(is_direct).copied().collect();
        direct.sort_by_key(|&it| {
            self.waits[it]
                .as_ref()
                .and_then(|it| it.awaited.class())
                .is_none()
        });
        let members: Vec<_> = group
            .core
            .iter()
            .copied()
            .chain(direct.into_iter().take(MAX_VICTIMS))
            .collect();
        let spinner = group.core.first().copied().filter(|_| is_slow);
        let replay = scenario::replay(
            self.threads,
            &self.waits,
            &members,
            spinner,
            &self.bytecode,
            if is_slow {
                Verdict::Hang
            } else {
                Verdict::Deadlock
            },
        );
        let names = Names {
            class: &str::to_owned,
            monitor: &|name| format!("the lock {}", without_package(name)),
        };
        let explanation = replay
            .as_ref()
            .map(|(scenario, run)| Explanation::with_names(scenario, run, names));
        let mut sentences = vec![String::new(); members.len() + 1];
        for end in explanation.iter().flat_map(|it| &it.ends) {
            sentences[end.thread.index()] = end.what.clone();
        }
        let stuck = |(&number, sentence): (&usize, String)| {
            let thread = &self.threads[number];
            let waits = if is_slow {
                sentence.replace(SPINS, &activity(thread, earlier))
            } else {
                sentence
            };
            StuckThread {
                name: thread.name.to_owned(),
                waits,
                stack: thread.frames.iter().map(Frame::element).collect(),
            }
        };
        Hang {
            verdict: group.verdict,
            shape: explanation.and_then(|it| it.shape),
            threads: group.core.iter().zip(sentences).map(stuck).collect(),
            victims: self.victims(&group.behind),
            finding: None,
            replay,
        }
    }

    fn victims(&self, behind: &[usize]) -> Vec<Victims> {
        let mut groups = IndexMap::<_, Victims>::new();
        for &number in behind {
            let (thread, Some(wait)) = (&self.threads[number], &self.waits[number]) else {
                continue;
            };
            let holder = wait
                .holder
                .map_or("a thread that is not shown", |it| self.threads[it].name);
            let victims = groups
                .entry((&wait.awaited, wait.holder))
                .or_insert_with(|| Victims {
                    threads: Vec::new(),
                    awaited: match &wait.awaited {
                        Awaited::Initializer(class) | Awaited::Claim(class) => {
                            format!("{holder} to finish initializing {class}")
                        }
                        Awaited::Lock(lock) => {
                            format!("the lock {}, which {holder} holds", without_package(lock))
                        }
                        Awaited::Loader(loader) => format!("loader {loader}, which {holder} holds"),
                        Awaited::Task => format!("{holder} to end"),
                    },
                    frame: thread
                        .own_frame()
                        .or(thread.frames.first())
                        .map(Frame::element),
                });
            victims.threads.push(thread.name.to_owned());
        }
        groups.into_values().collect()
    }

    /// The id of the finding that has the most of the cycle's classes or loaders.
    pub fn finding(&self, path: &ClassPath, cycle: &[usize]) -> Option<String> {
        let awaited = cycle
            .iter()
            .filter_map(|&it| self.waits[it].as_ref()?.awaited.class());
        let loaders = cycle
            .iter()
            .flat_map(|&it| &self.threads[it].frames)
            .filter(|it| it.method == "loadClass")
            .map(|it| it.class);
        let is_target = |class: &&str| {
            self.bytecode
                .find(class)
                .is_some_and(|it| path.source(it).is_target)
        };
        let classes: IndexSet<_> = awaited
            .chain(loaders)
            .filter(is_target)
            .map(str::to_owned)
            .collect();
        if classes.is_empty() {
            return None;
        }
        let filter = ClassFilter {
            include: classes.iter().cloned().collect(),
            exclude: Vec::new(),
        };
        let findings = scan(
            path,
            &ScanOptions {
                all: true,
                filter,
                ..ScanOptions::default()
            },
        )
        .ok()?
        .findings;
        let shared = findings
            .into_iter()
            .filter(|it| it.kind == crate::scan::FindingKind::Deadlock)
            .map(|it| {
                (
                    it.cycles
                        .iter()
                        .flatten()
                        .filter(|&it| classes.contains(it))
                        .count(),
                    it.id,
                )
            });
        Some(shared.filter(|it| it.0 > 0).max()?.1)
    }
}

/// What a thread in a slow initializer does.
fn activity(thread: &Thread, earlier: &[Thread]) -> String {
    let doing = match thread.state {
        State::TimedWaiting => "sleeps or waits for a while",
        State::Waiting => "waits for another thread",
        State::Blocked => "waits for a lock",
        _ if thread.frames.first().is_some_and(|it| it.is_native) => {
            "is in native code, as when it reads"
        }
        _ => "runs",
    };
    let is_same = |other: &&Thread| {
        (other.name, other.id) == (thread.name, thread.id)
            && other
                .initializers()
                .map(|it| it.1)
                .eq(thread.initializers().map(|it| it.1))
    };
    match earlier
        .iter()
        .find(is_same)
        .map(|before| before.cpu.zip(thread.cpu))
    {
        Some(Some((before, now))) => format!(
            "{doing}. It was there in the dump before too, and has used {:.0} ms of CPU since",
            now - before
        ),
        Some(None) => format!("{doing}. It was there in the dump before too"),
        None => doing.to_owned(),
    }
}
