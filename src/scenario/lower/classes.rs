//! Classes: who can find them, their supertypes, and what linking and initializing them runs.

use crate::support::id::Id;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::Lowerer;
use super::loaders::package_of;
use crate::java::Throwable;
use crate::java::hierarchy::Hierarchy;
use crate::model::program::{
    BindingId, BodyId, Cell, Class, ClassId, Instr, LoaderId, Name, Owner, Position,
};

use crate::scenario::document::{ClassDecl, Document, ThreadDecl};
use crate::scenario::spelling::Word;

pub const OBJECT: &str = "java.lang.Object";
const DEFAULT_COST: u32 = 100;
/// As many as a class file can list.
const MAX_INTERFACES: usize = 65_535;

pub enum Pending {
    Class(ClassId),
    Method(ClassId, Name, BodyId),
    LoadClass(BindingId),
}

impl Lowerer<'_, '_> {
    pub(super) fn declare_classes(&mut self, document: &Document) {
        let mut copies = vec![Vec::new(); self.program.loaders.len()];
        for (index, routing) in self.tables.routing.iter().enumerate() {
            copies[self.tables.loaders[&routing.original].index()].push(LoaderId::new(index));
        }
        for decl in &document.classes {
            let loader = self.loader_or_app(decl.loader.as_ref());
            self.check_declaration(decl, loader);
            let decl = Rc::new(decl.clone());
            let alone = [loader];
            for &loader in if copies[loader.index()].is_empty() {
                &alone[..]
            } else {
                &copies[loader.index()]
            } {
                if self
                    .tables
                    .classes
                    .contains_key(&(loader, decl.name.text.clone()))
                {
                    let message = format!(
                        "loader `{}` has two classes named `{}`",
                        self.program[loader].name, decl.name.text
                    );
                    self.diagnostics.add(&decl.name.span, message);
                } else {
                    self.add_class(loader, decl.clone());
                }
            }
        }
    }

    fn check_declaration(&mut self, decl: &ClassDecl, loader: LoaderId) {
        let mut refuse = |word: &Word, message: &str| self.diagnostics.add(&word.span, message);
        if let Some(extends) = decl
            .extends
            .as_ref()
            .filter(|extends| decl.is_interface && &*extends.text != OBJECT)
        {
            refuse(
                extends,
                "an interface has no superclass: list its superinterfaces under `implements`",
            );
        }
        if decl.has_default_methods && !decl.is_interface {
            refuse(
                &decl.name,
                "only an interface has default methods: add `interface = true`",
            );
        }
        if decl.is_final && decl.is_interface {
            refuse(&decl.name, "an interface cannot be final");
        }
        if decl.implements.len() > MAX_INTERFACES {
            refuse(
                &decl.name,
                &format!("a class can have at most {MAX_INTERFACES} direct interfaces"),
            );
        }
        let mut seen = FxHashSet::default();
        let fields = decl
            .fields
            .iter()
            .chain(decl.constants.iter().map(|(name, _)| name))
            .map(|name| ("field", name));
        for (what, name) in fields.chain(decl.implements.iter().map(|name| ("interface", name))) {
            if !seen.insert((what, &name.text)) {
                refuse(name, &format!("{what} `{}` is listed twice", name.text));
            }
        }
        let Some(module) = &decl.module else { return };
        let package = package_of(&decl.name.text);
        if !self.program.profile.has_modules || !loader.is_builtin() || package.is_empty() {
            refuse(
                module,
                "`module` is for a class in a package of a built-in loader, on JDK 9 or later",
            );
        } else if *self.tables.modules.entry(package.into()).or_insert(loader) != loader {
            refuse(
                module,
                &format!("package `{package}` is in a module of another loader already"),
            );
        }
    }

    fn add_class(&mut self, loader: LoaderId, decl: Rc<ClassDecl>) -> ClassId {
        let id = ClassId::new(self.program.classes.len());
        let name = decl.name.text.clone();
        let is_trusted = loader == LoaderId::BOOTSTRAP
            || (loader == LoaderId::PLATFORM && self.program.profile.has_modules);
        let prohibited =
            (name.starts_with("java.") && !is_trusted).then_some(Throwable::SecurityException);
        let domain = match (&decl.real, &decl.domain) {
            (Some(real), _) => &real.origin,
            (None, Some(domain)) => &domain.text,
            (None, None) => &self.program[loader].domain,
        };
        let class = Class {
            domain: domain.clone(),
            supertype_checks: Vec::new(),
            extends_final: false,
            name: name.clone(),
            loader,
            binding: BindingId(0),
            is_interface: decl.is_interface,
            is_final: decl.is_final,
            has_default_methods: decl.has_default_methods,
            superclass: None,
            interfaces: Vec::new(),
            parse_error: prohibited.or(decl.real.as_ref().and_then(|real| real.parse_error)),
            hierarchy_error: None,
            verification: None,
            linking_matters: false,
            initializes_first: Vec::new(),
            clinit: None,
            link_lock: self.program.add_cell(Cell::LinkLock(id)),
            linked: self.program.add_cell(Cell::Linked(id)),
            initialization: self.program.add_cell(Cell::Initialization(id)),
            origin: decl.real.as_ref().map(|real| real.origin.clone()),
            cost: decl.cost.unwrap_or(DEFAULT_COST),
        };
        self.program.classes.push(class);
        self.tables.members.declare(id, &decl);
        self.tables.decls.push(decl);
        self.tables.activated.push(false);
        self.tables.classes.insert((loader, name.clone()), id);
        self.tables.namesakes.entry(name).or_default().push(id);
        self.tables.unbound.push(id);
        id
    }

    /// What the loader's own `findClass` finds: a declared class, or else a real one.
    pub(super) fn find_class(&mut self, loader: LoaderId, name: &Name) -> Option<ClassId> {
        if let Some(&class) = self.tables.classes.get(&(loader, name.clone())) {
            return Some(class);
        }
        let decl = self
            .real
            .header(loader, &self.tables.routing[loader.index()].original, name)?;
        Some(self.add_class(loader, Rc::new(decl)))
    }

    /// Every class of that name, in any loader. Reports a name that no loader has.
    pub(super) fn namesakes(&mut self, name: &Word) -> Vec<ClassId> {
        if !self.tables.namesakes.contains_key(&name.text) {
            for loader in (0..self.program.loaders.len()).map(LoaderId::new) {
                self.find_class(loader, &name.text);
            }
            self.bind_supertypes();
        }
        let found = self.tables.namesakes.get(&name.text).cloned();
        found.unwrap_or_else(|| {
            let real = self.real.names();
            let known = self
                .tables
                .namesakes
                .keys()
                .map(|name| &**name)
                .chain(real.iter().map(String::as_str));
            self.diagnostics
                .unknown(&name.span, "class", &name.text, known);
            Vec::new()
        })
    }

    pub(super) fn bind_supertypes(&mut self) {
        let mut bound = Vec::new();
        while let Some(id) = self.tables.unbound.pop() {
            let decl = self.tables.decls[id.index()].clone();
            let loader = self.program[id].loader;
            self.program[id].binding = self.route(loader, &decl.name);
            self.program[id].interfaces = decl
                .implements
                .iter()
                .map(|name| self.route(loader, name))
                .collect();
            let extends = decl.extends.as_ref().filter(|name| &*name.text != OBJECT);
            self.program[id].superclass = extends.map(|name| self.route(loader, name));
            bound.push(id);
        }
        for id in bound {
            self.program[id].extends_final = self
                .program
                .superclass(id)
                .is_some_and(|superclass| self.program[superclass].is_final);
            self.program[id].hierarchy_error = self.hierarchy_error(id);
            let domain = self.program[id].domain.clone();
            while let Some(supertype) =
                self.program[id].supertype(self.program[id].supertype_checks.len())
            {
                let check = self.request(supertype, Some(&domain)).domain_check;
                self.program[id].supertype_checks.push(check);
            }
        }
    }

    /// HotSpot checks each interface as soon as it is loaded, and the rest once all are (JVMS 5.3.5).
    fn hierarchy_error(&self, id: ClassId) -> Option<(u32, Throwable)> {
        let program = &self.program;
        let class = &self.program[id];
        let is_class = |&binding: &BindingId| {
            program[binding]
                .yields
                .is_some_and(|found| !program[found].is_interface)
        };
        if let Some(index) = class.interfaces.iter().position(is_class) {
            return Some((index as u32 + 1, Throwable::IncompatibleClassChangeError));
        }
        let thrown = match program
            .superclass(id)
            .map(|superclass| &self.tables.decls[superclass.index()])
        {
            Some(superclass) if superclass.is_final => program.profile.final_superclass,
            Some(superclass) if superclass.is_interface => Throwable::IncompatibleClassChangeError,
            _ => {
                self.tables.decls[id.index()]
                    .real
                    .as_ref()?
                    .hierarchy_error?
            }
        };
        Some((class.supertypes().count() as u32, thrown))
    }

    /// Lowers all of a declared class, used or not, so that its mistakes are found.
    pub(super) fn lower_declared(&mut self, id: ClassId) {
        self.bind_supertypes();
        let decl = self.tables.decls[id.index()].clone();
        for name in decl
            .extends
            .iter()
            .chain(&decl.implements)
            .filter(|name| &*name.text != OBJECT)
        {
            self.namesakes(name);
        }
        for (member, _) in &decl.signatures {
            let members = || {
                decl.fields
                    .iter()
                    .chain(decl.methods.iter().map(|(name, _)| name))
                    .map(|name| &*name.text)
            };
            if !members().any(|name| name == &*member.text) {
                self.diagnostics
                    .unknown(&member.span, "member", &member.text, members());
            }
        }
        for name in decl
            .signatures
            .iter()
            .chain(&decl.overrides)
            .flat_map(|(_, names)| names)
        {
            self.namesakes(name);
        }
        self.activate(id);
        for (name, _) in &decl.methods {
            self.method(id, &name.text);
        }
    }

    /// Notes that something can link or initialize the class.
    pub(super) fn activate(&mut self, id: ClassId) {
        if !std::mem::replace(&mut self.tables.activated[id.index()], true) {
            self.tables.pending.push(Pending::Class(id));
        }
    }

    pub(super) fn method(&mut self, class: ClassId, name: &Name) -> BodyId {
        if let Some(&body) = self.tables.methods.get(&(class, name.clone())) {
            return body;
        }
        let body = self.add_body(Owner::Method(class, name.clone()));
        self.tables.methods.insert((class, name.clone()), body);
        self.tables
            .pending
            .push(Pending::Method(class, name.clone(), body));
        body
    }

    pub(super) fn lower_pending(&mut self) {
        while let Some(pending) = self.tables.pending.pop() {
            match pending {
                Pending::Class(class) => self.lower_class(class),
                Pending::LoadClass(binding) => self.lower_load_class(binding),
                Pending::Method(class, name, body) => {
                    let decl = self.tables.decls[class.index()].clone();
                    match self
                        .tables
                        .members
                        .method_index(class, &name)
                        .filter(|_| decl.real.is_none())
                    {
                        Some(index) => self.lower_steps(body, &decl.methods[index].1),
                        None => {
                            let (steps, workers) = self.real.method(
                                self.original(class),
                                &self.program[self.program[class].loader].name,
                                &decl.name.text,
                                &name,
                            );
                            self.lower_workers(&workers);
                            self.lower_steps(body, &steps);
                        }
                    }
                }
            }
        }
    }

    /// The threads that real code hands work to.
    fn lower_workers(&mut self, workers: &[ThreadDecl]) {
        for (worker, body) in workers.iter().zip(self.declare_threads(workers)) {
            self.lower_steps(body, &worker.steps);
        }
    }

    fn original(&self, class: ClassId) -> &Name {
        &self.tables.routing[self.program[class].loader.index()].original
    }

    fn lower_class(&mut self, id: ClassId) {
        let mut decl = self.tables.decls[id.index()].clone();
        if decl.real.is_some() {
            let workers = self.real.complete(
                self.original(id),
                &self.program[self.program[id].loader].name,
                Rc::make_mut(&mut decl),
            );
            self.lower_workers(&workers);
        }
        let supertypes: Vec<_> = self.program[id]
            .supertypes()
            .filter_map(|binding| self.program[binding].yields)
            .collect();
        for supertype in supertypes {
            self.activate(supertype);
        }
        self.program[id].initializes_first = self.program.initializes_first(id);
        self.lower_verification(id, &decl);
        if !decl.clinit.is_empty() {
            let body = self.add_body(Owner::Clinit(id));
            self.program[id].clinit = Some(body);
            self.lower_steps(body, &decl.clinit);
        }
    }

    fn lower_verification(&mut self, id: ClassId, decl: &ClassDecl) {
        let loader = self.program[id].loader;
        let place = |word: &Word| match &decl.real {
            Some(real) => Position::in_java(real.origin.to_string()),
            None => Position::Scenario(word.span.clone()),
        };
        let mut code = Vec::new();
        for name in decl
            .verifier_loads
            .iter()
            .filter(|name| &*name.text != OBJECT)
        {
            let site = self.add_site(format!("the verifier loads {}", name.text), place(name));
            let binding = self.bind(loader, name);
            let domain = self.program[id].domain.clone();
            code.push((Instr::Require(self.request(binding, Some(&domain))), site));
            if decl.real.is_none() {
                self.namesakes(name);
            }
        }
        if let Some(thrown) = decl.real.as_ref().and_then(|real| real.verify_error) {
            code.push((
                Instr::Throw(thrown),
                self.add_site("the verifier refuses it".to_owned(), place(&decl.name)),
            ));
        }
        for (name, types) in &decl.overrides {
            let supertypes = || self.program.supertypes(id).skip(1);
            let Some(overridden) =
                supertypes().find(|&supertype| self.program[supertype].name == name.text)
            else {
                if decl.real.is_none() {
                    let known = supertypes().map(|supertype| &*self.program[supertype].name);
                    self.diagnostics
                        .unknown(&name.span, "supertype", &name.text, known);
                }
                continue;
            };
            let site = self.add_site(
                format!("it overrides a method of {}", name.text),
                place(name),
            );
            code.extend(
                self.constraints(loader, overridden, types)
                    .into_iter()
                    .map(|instr| (instr, site)),
            );
        }
        if !code.is_empty() {
            let body = self.add_body(Owner::Verifier(id));
            self.program[body].code = code;
            self.program[id].verification = Some(body);
        }
    }
}
