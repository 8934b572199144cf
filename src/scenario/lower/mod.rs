//! From a [`Document`] to a [`Program`]: every name is looked up, and every step becomes instructions.

mod classes;
mod finish;
mod load_class;
mod loaders;
mod members;
mod misuse;
mod routes;
mod steps;
mod uses;

pub use routes::DELEGATION_LOOP;

use crate::support::id::Id;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::document::{ClassDecl, Document, ThreadDecl};
use super::real::RealClasses;
use super::toml::keys::MAX_THREADS;
use crate::model::program::{
    BindingId, BodyId, Cell, CellId, ClassId, ConstraintId, LoaderId, Name, Owner, Profile,
    Program, SiteId, ThreadDef, ThreadId,
};
use crate::support::diagnostic::Diagnostics;

pub fn lower(
    document: &Document,
    real: &RealClasses<'_>,
    diagnostics: &mut Diagnostics,
) -> Program {
    let mut lowerer = Lowerer {
        program: Program {
            profile: Profile::of(document.jdk),
            ..Program::default()
        },
        diagnostics,
        real,
        tables: Tables::default(),
    };
    lowerer.declare_loaders(document);
    lowerer.declare_classes(document);
    let threads = lowerer.declare_threads(&document.threads);
    lowerer.program.declared_threads = lowerer.program.threads.len();
    lowerer.declare_contexts(document);
    lowerer.declare_roots(document);
    lowerer.check_load_classes();
    for class in (0..lowerer.program.classes.len()).map(ClassId::new) {
        lowerer.lower_declared(class);
    }
    for (thread, body) in document.threads.iter().zip(threads) {
        lowerer.lower_steps(body, &thread.steps);
    }
    lowerer.lower_pending();
    lowerer.finish(document)
}

struct Lowerer<'a, 'p> {
    program: Program,
    diagnostics: &'a mut Diagnostics,
    real: &'a RealClasses<'p>,
    tables: Tables,
}

#[derive(Default)]
struct Tables {
    loaders: FxHashMap<Name, LoaderId>,
    routing: Vec<loaders::Routing>,
    /// The built-in loader of each package that is in a module.
    modules: FxHashMap<Name, LoaderId>,
    bindings: FxHashMap<(LoaderId, Name), BindingId>,
    /// The declaration of each class of the program.
    decls: Vec<Rc<ClassDecl>>,
    classes: FxHashMap<(LoaderId, Name), ClassId>,
    namesakes: FxHashMap<Name, Vec<ClassId>>,
    /// Classes whose supertypes are not bound yet.
    unbound: Vec<ClassId>,
    members: members::Members,
    /// Code that something can reach, and that is not lowered yet.
    pending: Vec<classes::Pending>,
    activated: Vec<bool>,
    methods: FxHashMap<(ClassId, Name), BodyId>,
    threads: FxHashMap<Name, Vec<ThreadId>>,
    named_threads: usize,
    cells: FxHashMap<Cell, CellId>,
    constraints: FxHashMap<[BindingId; 2], ConstraintId>,
    /// Whether any loader has a `load_class`.
    has_written_loader: bool,
    /// Every loader that is some thread's context loader, in order.
    contexts: Vec<LoaderId>,
    /// The steps that run only once their loader has defined the class.
    after_define: FxHashSet<SiteId>,
}

impl Lowerer<'_, '_> {
    /// The one cell that stands for this.
    fn cell(&mut self, cell: Cell) -> CellId {
        *self
            .tables
            .cells
            .entry(cell)
            .or_insert_with_key(|cell| self.program.add_cell(cell.clone()))
    }

    /// The workers of real classes, which are found later, have `app`.
    fn declare_contexts(&mut self, document: &Document) {
        let contexts = &mut self.tables.contexts;
        contexts.extend(self.program.threads.iter().map(|thread| thread.context));
        if document
            .loaders
            .iter()
            .any(|loader| !loader.classpath.is_empty())
        {
            contexts.push(LoaderId::APP);
        }
        contexts.sort_unstable();
        contexts.dedup();
    }

    /// Returns the body of each declaration, which its threads share.
    fn declare_threads(&mut self, threads: &[ThreadDecl]) -> Vec<BodyId> {
        let declare = |thread: &ThreadDecl| {
            let first = self.program.threads.len();
            let body = self.add_body(Owner::Thread(ThreadId::new(first)));
            let loader = self.loader_or_app(thread.loader.as_ref());
            let context = thread
                .context
                .as_ref()
                .and_then(|name| self.loader(name))
                .unwrap_or(loader);
            let mut count = thread.count;
            if first + count.unwrap_or(1) as usize > MAX_THREADS as usize {
                self.diagnostics.add(
                    &thread.name.span,
                    format!("a scenario can have at most {MAX_THREADS} threads"),
                );
                count = None;
            }
            for number in 1..=count.unwrap_or(1) {
                let id = ThreadId::new(self.program.threads.len());
                let name = count.map_or_else(
                    || thread.name.text.clone(),
                    |_| format!("{}-{number}", thread.name.text).into(),
                );
                let status = self.program.add_cell(Cell::Status(id));
                self.program.threads.push(ThreadDef {
                    name: name.clone(),
                    loader,
                    context,
                    body,
                    status,
                    needs_start: false,
                });
                if self.tables.threads.insert(name.clone(), vec![id]).is_some() {
                    self.diagnostics.add(
                        &thread.name.span,
                        format!("there are two threads named `{name}`"),
                    );
                }
            }
            let all = (first..self.program.threads.len()).map(ThreadId::new);
            if count.is_some()
                && self
                    .tables
                    .threads
                    .insert(thread.name.text.clone(), all.collect())
                    .is_some()
            {
                self.diagnostics.add(
                    &thread.name.span,
                    format!("there are two threads named `{}`", thread.name.text),
                );
            }
            body
        };
        threads.iter().map(declare).collect()
    }
}
