//! `clinch diagnose`: who waits for whom in a thread dump.
//!
//! Each thread gets at most one *wait*: for a class, for a lock, or for another thread's work. Where the dump leaves a choice,
//! the wait is the likeliest and carries a *doubt*. Each hang is then written as a scenario, which gives it the words of `check`.

mod bytecode;
mod class_waits;
mod graph;
mod hang;
mod lock_waits;
mod result;
mod scenario;
mod task_waits;
mod wait;

use std::io::Read;
use std::path::Path;

use indexmap::IndexMap;

use bytecode::Bytecode;
use class_waits::{ClassWaits, may_await_class};
use graph::Graph;
use hang::Group;
pub use result::{Diagnosis, Hang, Health, StuckThread, Victims};
use wait::{Awaited, Doubt, Wait};

use crate::java::classpath::ClassPath;
use crate::java::dump::{self, Dump, State, Thread};
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::words::list;

const MAX_SIZE: u64 = 1 << 30;
/// Further hangs are listed in `cycles` and `behind`, but not explained.
const MAX_HANGS: usize = 20;

/// The waits of one dump.
struct Reading<'d, 'a> {
    threads: &'d [Thread<'a>],
    bytecode: Bytecode<'a>,
    waits: Vec<Option<Wait>>,
}

/// Explains the thread dump in `input`, which errors call `name`. With the program's classes it can tell more.
///
/// ```
/// use clinch::Health;
///
/// let file = "tests/dumps/superclass.txt";
/// let diagnosis = clinch::diagnose(file, std::fs::File::open(file)?, None)?;
/// assert_eq!(diagnosis.verdict, Health::Deadlock);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn diagnose(
    name: impl AsRef<Path>,
    input: impl Read,
    classes: Option<&ClassPath>,
) -> Result<Diagnosis> {
    let refusal = |why: &dyn std::fmt::Display| Error::in_file(ErrorKind::Dump, name.as_ref(), why);
    let mut bytes = Vec::new();
    input
        .take(MAX_SIZE + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| refusal(&error))?;
    if bytes.len() as u64 > MAX_SIZE {
        return Err(refusal(
            &"a dump can have at most 1 GiB; cut the dump out of its log",
        ));
    }
    let text = dump::plain_text(&bytes);
    let mut dumps = dump::parse(&text);
    let count = dumps.len();
    // A dump that the end of the file has cut off says less than the one before.
    if let [.., before, last] = &dumps[..]
        && before.has_end
        && !last.has_end
    {
        dumps.pop();
    }
    let (last, earlier) = dumps.split_last().ok_or_else(|| {
        refusal(
            &"there is no thread with a stack here; `jstack PID > dump.txt` writes a thread dump",
        )
    })?;
    let mut diagnosis = explain(last, earlier.last(), classes);
    // A deadlock never ends, so one that is gone was in another run of the program.
    for dump in earlier.iter().rev() {
        if diagnosis.verdict != Health::Deadlock {
            diagnosis = Some(explain(dump, None, classes))
                .filter(|it| it.verdict == Health::Deadlock && it.certain)
                .unwrap_or(diagnosis);
        }
    }
    classes.map_or(Ok(()), ClassPath::check_intact)?;
    Ok(Diagnosis {
        dumps: count,
        ..diagnosis
    })
}

fn explain<'a>(
    dump: &Dump<'a>,
    earlier: Option<&Dump>,
    classes: Option<&'a ClassPath>,
) -> Diagnosis {
    let threads = &dump.threads[..];
    let bytecode = Bytecode::new(classes, threads);
    let mut waits = ClassWaits::find(threads, &bytecode);
    lock_waits::add_lock_waits(threads, &bytecode, &mut waits);
    task_waits::add_task_waits(threads, &bytecode, &mut waits);
    let reading = Reading {
        threads,
        bytecode,
        waits,
    };
    let graph = Graph::new(&reading.waits);
    let groups = reading.groups(&graph);
    let names =
        |numbers: &[usize]| Vec::from_iter(numbers.iter().map(|&it| threads[it].name.to_owned()));
    let explain = |group: &Group| {
        let finding = classes
            .filter(|_| group.verdict == Health::Deadlock)
            .and_then(|path| reading.finding(path, &group.core));
        Hang {
            finding,
            ..reading.explain(group, earlier.map_or(&[], |it| &it.threads))
        }
    };
    let doubts = reading.doubts(&groups, &graph);
    Diagnosis {
        verdict: groups.first().map_or(Health::Clean, |it| it.verdict),
        certain: doubts.is_empty(),
        cycles: graph.cycles.iter().map(|it| names(it)).collect(),
        behind: groups.iter().flat_map(|it| names(&it.behind)).collect(),
        hangs: groups.iter().take(MAX_HANGS).map(explain).collect(),
        doubts,
        mismatched: reading
            .bytecode
            .mismatched
            .borrow()
            .iter()
            .map(|&it| it.to_owned())
            .collect(),
        dumps: 1,
        threads: threads.len(),
    }
}

impl Reading<'_, '_> {
    fn holder(&self, thread: usize) -> Option<usize> {
        self.waits[thread].as_ref()?.holder
    }

    /// The cycles, and then the slow initializers.
    fn groups(&self, graph: &Graph) -> Vec<Group> {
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

    fn doubts(&self, groups: &[Group], graph: &Graph) -> Vec<String> {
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
                None if may_await_class(thread)
                    && has_owner
                    && self.bytecode.targets(thread, 0).is_none() =>
                {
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
                doubt.words()
            )
        };
        doubts.into_iter().map(sentence).collect()
    }
}
