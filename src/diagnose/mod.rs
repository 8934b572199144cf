//! `clinch diagnose`: who waits for whom in a thread dump.
//!
//! Each thread gets at most one *wait*: for a class, for a lock, or for another thread's work. Where the dump leaves a choice,
//! the wait is the likeliest and carries a *doubt*. Each hang is then written as a scenario, which gives it the words of `check`.

mod bytecode;
mod class_waits;
mod doubts;
mod graph;
mod hang;
mod lock_waits;
mod result;
mod scenario;
mod task_waits;
mod wait;

use std::io::Read;
use std::path::Path;

use bytecode::Bytecode;
use class_waits::ClassWaits;
use graph::Graph;
use hang::Group;
pub use result::{Diagnosis, Hang, Health, StuckThread, Victims};
use wait::Wait;

use crate::java::classpath::ClassPath;
use crate::java::dump::{self, Dump, Thread};
use crate::support::error::{Error, ErrorKind, Result};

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
    let text = dump::plain_text(&bytes).map_err(|malformed| {
        let why = format!("this dump's JSON is damaged: {}", malformed.why);
        Error::new(ErrorKind::Dump, why).at(name.as_ref(), Some(malformed.line))
    })?;
    let dumps = dump::parse(&text);
    let diagnosis = explain_worst(&dumps, classes).ok_or_else(|| {
        refusal(
            &"there is no thread with a stack here; `jstack PID > dump.txt` writes a thread dump",
        )
    })?;
    classes.map_or(Ok(()), ClassPath::check_intact)?;
    Ok(Diagnosis {
        dumps: dumps.len(),
        ..diagnosis
    })
}

/// Explains the last dump, unless an earlier one says more.
fn explain_worst<'a>(dumps: &[Dump<'a>], classes: Option<&'a ClassPath>) -> Option<Diagnosis> {
    let (last, earlier) = dumps.split_last()?;
    let mut diagnosis = explain(last, earlier.last(), classes);
    if let Some((before, rest)) = earlier.split_last()
        && last.is_cut_off()
        && !before.is_cut_off()
    {
        let whole = explain(before, rest.last(), classes);
        if whole.verdict >= diagnosis.verdict {
            diagnosis = whole;
        }
    }
    // A deadlock never ends, so one that is gone was in another run of the program.
    for dump in earlier.iter().rev() {
        if diagnosis.verdict == Health::Deadlock {
            break;
        }
        let other = explain(dump, None, classes);
        if other.verdict == Health::Deadlock && other.certain {
            diagnosis = other;
        }
    }
    Some(diagnosis)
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
    let verdict = groups.first().map_or(Health::Clean, |it| it.verdict);
    let mut doubts = reading.doubts(&groups, &graph);
    if dump.is_cut_off() && verdict != Health::Deadlock {
        doubts.push(doubts::CUT_OFF.to_owned());
    }
    Diagnosis {
        verdict,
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
}
