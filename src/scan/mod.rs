//! `clinch scan`: the initialization deadlocks that real classes can reach, and the faults of their loaders.
//!
//! The interpreter says what each initializer, `main` method and public call needs, and which locks it holds meanwhile.
//! A *candidate* is a cycle in that lock order with a class in it, together with the calls by which threads get into it.
//! Each is written as a scenario, and is a finding only if the checker makes that deadlock.

mod application;
mod candidate;
mod class_cycles;
mod decide;
mod dependencies;
mod entry_points;
mod finding;
mod graph;
mod holders;
mod loaders;
mod lock_cycles;
mod lock_order;
mod public_api;
mod readable;
mod result;
mod users;
mod wording;

use std::sync::Arc;
use std::thread::Scope;

use rustc_hash::FxHashSet;

use decide::Decided;
use entry_points::{EntryPoint, Followed};
pub use finding::{Finding, FindingKind, FindingThread, Reach};
use graph::InitializationGraph;
pub use loaders::{Delegation, Fact, LoaderLock, LoaderProfile, loaders};
use readable::{flaw, unreadable};
pub use result::{Accepted, Scan, Unseen};
use users::Users;

use crate::java::classfile::{binary_name, internal_name};
use crate::java::classpath::{ClassFilter, ClassPath, ClassRef};
use crate::java::interpreter::{Interpreter, join, spawn_deep};
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::graph::NodeId;
use crate::support::id::IdVec;
use crate::support::progress::Progress;

/// How often the pages of the archives that have been read are given back.
const CLASSES_BETWEEN_RELEASES: usize = 4_096;

/// How to scan. Start from `ScanOptions::default()`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ScanOptions {
    /// Also lists the deadlocks that only reflection can enter.
    pub all: bool,
    /// Which classes to report on. A deadlock is reported if any of them is part of it.
    pub filter: ClassFilter,
    /// System properties that the program is started with, as by `java -D`.
    pub properties: Vec<(String, String)>,
    /// Lets another thread watch.
    pub progress: Arc<Progress>,
}

struct Scanner<'a> {
    path: &'a ClassPath,
    interpreter: Interpreter<'a>,
    graph: InitializationGraph,
    is_reported: IdVec<NodeId, bool>,
    options: &'a ScanOptions,
    users: Users,
    followed: Followed,
    /// The scanned code's public calls that may get into a dependency.
    client_calls: Vec<EntryPoint<'a>>,
    /// What some `main` method initializes while it is the only thread.
    initialized_at_start: Vec<ClassRef>,
    scan: Scan,
}

/// Finds the class-initialization deadlocks of the targets, and the faults of their loaders. It runs none of their code.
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
    let mut classes = options.filter.select(path)?;
    // Results must not depend on the order of a JAR's entries.
    classes.sort_unstable_by_key(|&class| path.name(class));
    options.progress.begin_classes(classes.len());
    let mut scan = std::thread::scope(|scope| find_faults(scope, path, &classes, options));
    path.check_intact()?;
    if scan.unseen.unreadable.len() == classes.len()
        && let Some(&class) = classes.first()
    {
        let why = flaw(path, class).unwrap_or_default();
        return Err(Error::in_file(
            ErrorKind::ClassPath,
            &path.source(class).name,
            why,
        ));
    }
    // A dependency's cycle is a finding only because the scanned code enters it.
    let is_scanned = |name: &str| {
        path.find(&internal_name(name))
            .is_some_and(|it| path.source(it).is_target)
    };
    scan.findings.sort_by_cached_key(|it| {
        (
            it.reach,
            is_scanned(&it.cycles[0][0]),
            !it.is_used,
            it.cycles.clone(),
        )
    });
    let mut seen = FxHashSet::default();
    scan.findings
        .retain(|finding| seen.insert(finding.id.clone()));
    Ok(scan)
}

/// The initializers, the `main` methods and the loaders are followed side by side. Each has an interpreter of its own,
/// so that no result depends on which is faster.
fn find_faults<'s, 'a>(
    scope: &'s Scope<'s, 'a>,
    path: &'a ClassPath,
    classes: &'a [ClassRef],
    options: &'a ScanOptions,
) -> Scan {
    let beside = spawn_deep(scope, move || {
        let unreadable = unreadable(path, classes);
        tracing::info!("read the classes");
        let loaders = spawn_deep(scope, move || {
            let mut scanner = Scanner::new(path, options);
            scanner.loader_faults(classes);
            tracing::info!("read the loaders");
            scanner.scan
        });
        let mains = Scanner::new(path, options).survey_programs(classes);
        tracing::info!("followed the main methods");
        (unreadable, mains, loaders)
    });
    join(spawn_deep(scope, move || {
        let mut scanner = Scanner::new(path, options);
        let mut followed = 0;
        scanner.follow_initializers(classes, classes, || {
            options.progress.finish_class();
            followed += 1;
            if followed % CLASSES_BETWEEN_RELEASES == 0 {
                path.release_pages();
            }
        });
        tracing::info!("followed the initializers");
        path.release_pages();
        scanner.record_coverage(classes);
        let (unreadable, mains, loaders) = join(beside);
        let programs = scanner.programs(mains, classes);
        scanner.cycles_of_library();
        scanner.cycles_of_dependencies();
        scanner.applications(&programs, classes);
        tracing::info!("decided the cycles");
        scanner.scan.absorb(join(loaders));
        scanner.scan.unseen.unreadable = unreadable;
        for main in programs.iter().filter_map(|it| it.main_with_threads()) {
            scanner.loaders_of_program(main);
        }
        scanner.scan
    }))
}

impl<'a> Scanner<'a> {
    fn new(path: &'a ClassPath, options: &'a ScanOptions) -> Self {
        let mut interpreter = Interpreter::new(path);
        for (key, value) in &options.properties {
            interpreter
                .properties
                .insert(key.clone().into_bytes(), value.clone().into_bytes());
        }
        Self {
            path,
            graph: InitializationGraph::new(&mut interpreter, &[], || ()),
            interpreter,
            is_reported: IdVec::default(),
            options,
            users: Users::default(),
            followed: Followed::default(),
            client_calls: Vec::new(),
            initialized_at_start: Vec::new(),
            scan: Scan::default(),
        }
    }

    /// Makes the graph of `roots` and of all that they need.
    fn follow_initializers(
        &mut self,
        roots: &[ClassRef],
        reported: &[ClassRef],
        progress: impl FnMut(),
    ) {
        self.graph = InitializationGraph::new(&mut self.interpreter, roots, progress);
        self.is_reported = IdVec::filled(false, self.graph.classes.len());
        for node in reported.iter().filter_map(|&class| self.graph.node(class)) {
            self.is_reported[node] = true;
        }
    }

    /// Adds the deadlocks that any user of the public classes can get into.
    fn cycles_of_library(&mut self) {
        let explained = self.awaited_workers();
        let mut sccs = graph::sccs(&self.graph.component);
        sccs.retain(|scc| scc.iter().any(|&node| self.is_reported[node]));
        let locks = self.locks_of_initializers();
        self.index_users(&sccs, self.classes_around(&locks));
        for scc in &sccs {
            self.scc(scc, &explained);
        }
        self.cycles_through_locks(&locks, &explained);
    }

    fn name(&self, node: NodeId) -> String {
        self.path.binary_name(self.graph.class(node))
    }

    /// Records how much was followed, and what was not.
    fn record_coverage(&mut self, classes: &[ClassRef]) {
        self.scan.classes = classes.len();
        self.scan.jdk = self.path.jdk;
        self.scan.is_empty_project = self.path.is_empty_project;
        let reported = || {
            self.is_reported
                .ids()
                .filter(|&node| self.is_reported[node])
        };
        let has_clinit = |&node: &NodeId| self.path.outline(self.graph.class(node)).has_initializer;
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
}
