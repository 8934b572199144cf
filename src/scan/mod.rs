//! `clinch scan`: the initialization deadlocks that real classes can reach.
//!
//! The interpreter says what each initializer needs. The candidates of a library are a cycle of
//! classes, a monitor held across a class's first use, and an awaited worker. Those of an application
//! are all the cycles in the lock order of its threads. Each is written as
//! a scenario, and is a finding only if the checker makes that deadlock.

mod application;
mod candidate;
mod entry_points;
mod finding;
mod graph;
mod lock_order;
mod monitors;
mod public_api;
mod result;
mod users;

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use entry_points::{EntryPoint, Followed};
use finding::Decided;
pub use finding::{Finding, FindingThread, Reach};
use graph::InitializationGraph;
pub use result::{Accepted, Scan, Unseen};
use users::Users;

use crate::checker::Options;
use crate::java::classfile::{CLINIT, binary_name, text};
use crate::java::classpath::{ClassFilter, ClassPath, ClassRef, Declared};
use crate::java::interpreter::{Interpreter, Monitor, What, with_deep_stack};
use crate::model::program::Cell;
use crate::model::rules::{Stage, Verdict, WaitFor};
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::graph::NodeId;
use crate::support::id::IdVec;
use crate::support::progress::Progress;

/// How many pairs of entry points are tried for one candidate, and how many states for each.
const MAX_PAIRS: usize = 24;
const MAX_STATES: u64 = 2_000;

/// How to scan. Start from `ScanOptions::default()`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ScanOptions {
    /// Also lists the deadlocks that only reflection can enter.
    pub all: bool,
    /// Which classes to report on. A deadlock is reported if any of them is part of it.
    pub filter: ClassFilter,
    /// Lets another thread watch.
    pub progress: Arc<Progress>,
}

struct Scanner<'a> {
    path: &'a ClassPath,
    interpreter: Interpreter<'a>,
    graph: InitializationGraph,
    is_reported: IdVec<NodeId, bool>,
    with_reflection: bool,
    users: Users,
    followed: Followed,
    locking_methods: FxHashMap<Monitor, Vec<Declared<'a>>>,
    scan: Scan,
}

/// Finds the class-initialization deadlocks of the targets. It runs none of their code.
///
/// ```
/// use clinch::{ClassPath, ScanOptions, Shape};
///
/// let classes = ClassPath::builder().target("scenarios/linking/classes").open()?;
/// let scan = clinch::scan(&classes, &ScanOptions::default())?;
/// assert!(scan.is_conclusive());
/// assert_eq!(scan.findings[0].shape, Shape::SuperclassUsesSubclass);
/// # Ok::<(), clinch::Error>(())
/// ```
pub fn scan(path: &ClassPath, options: &ScanOptions) -> Result<Scan> {
    let classes = options.filter.select(path)?;
    options.progress.begin_classes(classes.len());
    let unreadable = unreadable(path, &classes);
    path.check_intact()?;
    if unreadable.len() == classes.len()
        && let Some(&class) = classes.first()
    {
        let why = flaw(path, class).unwrap_or_default();
        return Err(Error::in_file(
            ErrorKind::ClassPath,
            &path.source(class).name,
            why,
        ));
    }
    let mut scan = find_deadlocks(path, classes, options);
    path.check_intact()?;
    scan.unseen.unreadable = unreadable;
    Ok(scan)
}

fn find_deadlocks(path: &ClassPath, mut classes: Vec<ClassRef>, options: &ScanOptions) -> Scan {
    // Results must not depend on the order of a JAR's entries.
    classes.sort_unstable_by_key(|&class| path.name(class));
    with_deep_stack(|| {
        let mut interpreter = Interpreter::new(path);
        let graph = InitializationGraph::new(&mut interpreter, &classes, || {
            options.progress.finish_class()
        });
        let mut is_reported = IdVec::filled(false, graph.classes.len());
        for node in classes.iter().filter_map(|&class| graph.node(class)) {
            is_reported[node] = true;
        }
        let scan = Scan {
            classes: classes.len(),
            jdk: path.jdk,
            ..Scan::default()
        };
        let mut scanner = Scanner {
            path,
            interpreter,
            graph,
            is_reported,
            with_reflection: options.all,
            users: Users::default(),
            followed: Followed::default(),
            locking_methods: FxHashMap::default(),
            scan,
        };
        scanner.take_stock();
        let explained = scanner.awaited_workers();
        let mut sccs = graph::sccs(&scanner.graph.component);
        sccs.retain(|scc| scc.iter().any(|&node| scanner.is_reported[node]));
        let monitors = scanner.shared_monitors();
        let owners = monitors
            .keys()
            .map(|&monitor| scanner.interpreter.describe(monitor).0);
        scanner.index_users(
            &sccs,
            owners.filter(|&owner| !path.is_in_jdk(owner)).collect(),
        );
        for scc in sccs.iter() {
            scanner.scc(scc, &explained);
        }
        for (&monitor, lockers) in monitors.iter() {
            scanner.monitor(monitor, lockers);
        }
        scanner.applications(&classes);
        let mut scan = std::mem::take(&mut scanner.scan);
        scan.findings
            .sort_by(|a, b| (a.reach, &a.cycles).cmp(&(b.reach, &b.cycles)));
        let mut seen = FxHashSet::default();
        scan.findings
            .retain(|finding| seen.insert(finding.id.clone()));
        scan
    })
}

/// Why a JVM could not make a class of this file.
fn flaw(path: &ClassPath, class: ClassRef) -> Option<String> {
    match path.file(class) {
        Err(why) => Some(why.to_owned()),
        Ok(file) if file.name() == path.name(class) => None,
        Ok(file) => {
            let place = text(path.name(class));
            let name = binary_name(file.name());
            let why = "so the packages do not begin at the top of the archive";
            Some(format!("{place}.class holds the class {name}, {why}"))
        }
    }
}

/// A stray class at the wrong path is harmless, as no JVM loads it. A source that has no other was packed wrongly.
fn unreadable(path: &ClassPath, classes: &[ClassRef]) -> Vec<String> {
    let (flawed, sound): (Vec<ClassRef>, Vec<ClassRef>) = classes
        .par_iter()
        .partition(|&&class| flaw(path, class).is_some());
    let sound: FxHashSet<_> = sound
        .into_iter()
        .map(|class| std::ptr::from_ref(path.source(class)))
        .collect();
    let counts = |&class: &ClassRef| {
        path.file(class).is_err() || !sound.contains(&std::ptr::from_ref(path.source(class)))
    };
    flawed
        .into_iter()
        .filter(counts)
        .map(|class| path.binary_name(class))
        .collect()
}

impl<'a> Scanner<'a> {
    fn name(&self, node: NodeId) -> String {
        self.path.binary_name(self.graph.class(node))
    }

    fn take_stock(&mut self) {
        let reported = || {
            self.is_reported
                .ids()
                .filter(|&node| self.is_reported[node])
        };
        let has_clinit = |&node: &NodeId| {
            self.path
                .declared_method(self.graph.class(node), CLINIT, b"()V")
                .is_some()
        };
        self.scan.initializers = reported().filter(has_clinit).count();
        self.scan.unseen.cut_short = reported()
            .filter(|&node| self.graph.initializers[node].is_cut_short)
            .map(|node| self.name(node))
            .collect();
        self.scan.unseen.missing = self
            .interpreter
            .missing
            .iter()
            .map(|name| binary_name(name))
            .collect();
        self.scan.unseen.missing.sort_unstable();
        self.scan.unseen.unopened = self.path.unopened.clone();
        self.scan.unseen.hidden = self.path.hidden_targets().map(binary_name).collect();
    }

    /// Checks the scenario of these entry points, with all that lies between them and `goals`.
    fn decide(
        &mut self,
        entry_points: &[&EntryPoint<'a>],
        goals: &[NodeId],
        monitors: &[Monitor],
    ) -> Option<Decided<'a>> {
        let starts: Vec<_> = entry_points
            .iter()
            .flat_map(|entry_point| entry_point.initializes_on_any_thread())
            .filter_map(|class| self.graph.node(class))
            .collect();
        let nodes = self.graph.between(&starts, goals);
        let candidate = candidate::scenario(self, &nodes, monitors, entry_points);
        let options = Options {
            max_states: MAX_STATES,
            ..Options::default()
        };
        let checked = candidate
            .build_as("candidate", None)
            .ok()
            .map(|scenario| (scenario.check(&options), scenario));
        let Some((check, scenario)) = checked.filter(|(check, _)| check.limit.is_none()) else {
            self.scan.unseen.undecided.push(self.name(goals[0]));
            self.scan.unseen.undecided.dedup();
            return None;
        };
        let run = check
            .worst
            .filter(|run| run.outcome.verdict == Verdict::Deadlock)?;
        let state = run.schedule.replay(scenario.program(), &mut ()).ok()?;
        Some(Decided {
            scenario,
            run,
            state,
            entry_points: entry_points.iter().copied().cloned().collect(),
        })
    }

    /// The classes that the deadlocked threads hold, from the one that each is awaited for.
    fn held(&self, decided: &Decided) -> Vec<String> {
        let program = decided.scenario.program();
        let state = &decided.state;
        let mut cycle = WaitFor::new(program, state).cycle().unwrap_or_default();
        // A superclass comes before its subclass.
        let awaits_supertype = |thread| {
            state
                .thread(thread)
                .stack
                .iter()
                .rev()
                .nth(1)
                .is_some_and(|frame| frame.stage == Stage::Supertype)
        };
        let first = (0..cycle.len())
            .min_by_key(|&place| (awaits_supertype(cycle[place]), cycle[place]))
            .unwrap_or(0);
        cycle.rotate_left(first);
        let awaited: Vec<_> = cycle
            .iter()
            .filter_map(|&thread| Some(state.thread(thread).pending?.cell))
            .collect();
        let held = cycle.iter().flat_map(|&thread| {
            state
                .thread(thread)
                .held()
                .skip_while(|cell| !awaited.contains(cell))
        });
        held.filter_map(|cell| {
            if let Cell::Initialization(class) = program[cell] {
                Some(program[class].name.to_string())
            } else {
                None
            }
        })
        .collect()
    }

    /// Adds a finding, with cycles in `within` for those of `members` that its own deadlock leaves out.
    fn report(
        &mut self,
        reach: Reach,
        decided: Decided<'a>,
        members: &[NodeId],
        within: &[NodeId],
    ) {
        let mut cycles = vec![self.held(&decided)];
        let mut covered: FxHashSet<_> = cycles[0].iter().cloned().collect();
        for &node in members {
            if !covered.contains(&self.name(node)) {
                let cycle: Vec<_> = graph::shortest_cycle(&self.graph.edges, node, within)
                    .into_iter()
                    .map(|node| self.name(node))
                    .collect();
                covered.extend(cycle.iter().cloned());
                cycles.push(cycle);
            }
        }
        cycles.retain(|cycle| !cycle.is_empty());
        self.scan
            .findings
            .push(Finding::new(self, reach, cycles, decided));
    }

    /// An initializer that waits for a worker which needs its class deadlocks however it is entered.
    /// Returns the classes that this explains.
    fn awaited_workers(&mut self) -> FxHashSet<NodeId> {
        let mut explained = FxHashSet::default();
        for node in self.is_reported.ids() {
            let class = self.graph.class(node);
            let behaviour = self.graph.initializers[node].clone();
            let joins: Vec<_> = behaviour
                .events
                .iter()
                .copied()
                .filter(|event| matches!(event.what, What::Join(_)))
                .collect();
            let needed: Vec<_> = graph::initialized(&joins, &behaviour.workers)
                .filter_map(|class| self.graph.node(class))
                .collect();
            let members = if needed.is_empty() {
                Vec::new()
            } else {
                self.graph.between(&needed, &[node])
            };
            if members.iter().any(|&member| self.is_reported[member]) {
                let entry_point = self
                    .entry_point(node, &[node])
                    .unwrap_or_else(|| EntryPoint::reflective(self.path, class));
                if let Some(decided) = self.decide(&[&entry_point], &[node], &[]) {
                    self.report(Reach::Public, decided, &members, &members);
                    explained.extend(members);
                }
            }
        }
        explained
    }

    /// Reports the parts of a strongly connected component that ordinary code can enter twice, and then the rest.
    fn scc(&mut self, scc: &[NodeId], explained: &FxHashSet<NodeId>) {
        let mut rest: Vec<_> = scc
            .iter()
            .copied()
            .filter(|node| !explained.contains(node))
            .collect();
        if rest.is_empty() {
            return;
        }
        let mut entries: Vec<_> = scc
            .iter()
            .filter_map(|&node| Some((node, self.entry_point(node, scc)?)))
            .collect();
        entries.sort_by_key(|entry| self.path.name(self.graph.class(entry.0)));
        for part in graph::contested(
            &self.graph.edges,
            scc,
            &entries.iter().map(|entry| entry.0).collect::<Vec<_>>(),
        ) {
            let inside: Vec<_> = entries
                .iter()
                .filter(|entry| part.binary_search(&entry.0).is_ok())
                .collect();
            if part.iter().any(|&node| self.is_reported[node])
                && let Some(decided) = self.first_deadlock(&inside, &part, scc)
            {
                self.report(Reach::Public, decided, &part, &part);
                rest.retain(|node| part.binary_search(node).is_err());
            }
        }
        if !rest.is_empty() && !self.with_reflection {
            self.scan.left_out += 1;
        } else if let Some(&hidden) = rest
            .iter()
            .find(|&&node| entries.iter().all(|entry| entry.0 != node))
            .or(rest.first())
        {
            let cycle = graph::shortest_cycle(&self.graph.edges, hidden, scc);
            let entry = |&node: &NodeId| {
                entries
                    .iter()
                    .find(|entry| entry.0 == node)
                    .cloned()
                    .unwrap_or_else(|| {
                        (
                            node,
                            EntryPoint::reflective(self.path, self.graph.class(node)),
                        )
                    })
            };
            let entries: Vec<_> = cycle.iter().map(entry).collect();
            if let Some(decided) =
                self.first_deadlock(&entries.iter().collect::<Vec<_>>(), scc, scc)
            {
                self.report(Reach::Reflection, decided, &rest, scc);
            }
        }
    }

    /// Tries pairs of entries: first those on a short cycle whose every step is certain, as a JVM is likeliest to agree.
    fn first_deadlock(
        &mut self,
        entries: &[&(NodeId, EntryPoint<'a>)],
        part: &[NodeId],
        scc: &[NodeId],
    ) -> Option<Decided<'a>> {
        let unknown_branches_of = |(&from, &to): (&NodeId, &NodeId)| {
            let what = What::Initialize(self.graph.class(to));
            self.graph.initializers[from]
                .events
                .iter()
                .find(|event| event.what == what)
                .map_or(0, |event| usize::from(event.unknown_branches))
        };
        let mut pairs = Vec::new();
        for (place, first) in entries.iter().enumerate().take(200) {
            let cycle = graph::shortest_cycle(&self.graph.edges, first.0, part);
            let unknown_branches = cycle
                .iter()
                .zip(cycle.iter().cycle().skip(1))
                .map(unknown_branches_of)
                .sum::<usize>();
            let others = entries
                .iter()
                .enumerate()
                .filter(|&(other, _)| other != place);
            pairs.extend(
                others
                    .map(|(other, second)| {
                        (
                            !cycle.contains(&second.0),
                            unknown_branches,
                            cycle.len(),
                            place.min(other),
                            place.max(other),
                        )
                    })
                    .take(200),
            );
        }
        pairs.sort_unstable();
        let mut tried = FxHashSet::default();
        let mut pairs = pairs
            .into_iter()
            .filter(|&(.., a, b)| tried.insert((a, b)))
            .take(MAX_PAIRS);
        pairs.find_map(|(.., a, b)| self.decide(&[&entries[a].1, &entries[b].1], scc, &[]))
    }
}
