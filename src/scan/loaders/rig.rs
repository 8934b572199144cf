//! A few real loaders, and the scenario in which threads use them.

use indexmap::{IndexMap, IndexSet};

use crate::confirm::loader::Use;
use crate::java::classpath::ClassRef;
use crate::java::interpreter::limits::MAX_PARTS;
use crate::java::interpreter::{Act, Asked, Interpreter, LoaderRef, World};
use crate::java::loaders::{Route, Routes};
use crate::scan::FindingKind;
use crate::scenario::real::{LoaderTranslator, PACKAGE_TABLE, Participant, one_word};
use crate::scenario::{ClassBuilder, LoaderBuilder, ScenarioBuilder, ThreadBuilder};

pub struct Rig<'a> {
    pub world: World<'a>,
    pub participants: Vec<Participant>,
    /// By the number of a participant, and a name.
    pub routes: IndexMap<(usize, String), Routes>,
    /// Which participants have the bytes of which names.
    pub owned: IndexSet<(usize, String)>,
    /// The superclass of each class that has one of its own.
    pub superclasses: IndexMap<String, String>,
    /// Which of its defining routes an owner takes.
    pub variant: usize,
}

/// A thread of a rig.
#[derive(Clone)]
pub struct Caller {
    /// What it does, as Java.
    pub call: String,
    pub task: Task,
    /// How a reproducer does the same, unless only the program can.
    pub usage: Option<Use>,
}

#[derive(Clone)]
pub enum Task {
    Request {
        loader: usize,
        name: String,
        by_vm: bool,
    },
    Code(Route),
}

/// What a scenario calls a loader of that class.
pub fn loader_name(class: &str) -> String {
    let simple = one_word(class.rsplit('.').next().unwrap_or_default());
    if simple.starts_with(char::is_uppercase) {
        simple
    } else {
        format!("Loader_{simple}")
    }
}

impl<'a> Rig<'a> {
    pub fn new(interpreter: &mut Interpreter<'a>, world: World<'a>, loaders: &[LoaderRef]) -> Self {
        interpreter.forget_monitor_names();
        let mut rig = Self {
            world,
            participants: Vec::new(),
            routes: IndexMap::new(),
            owned: IndexSet::new(),
            superclasses: IndexMap::new(),
            variant: 0,
        };
        for &loader in loaders {
            rig.add_loader(interpreter, loader);
        }
        rig
    }

    /// Gives its number.
    pub fn add_loader(&mut self, interpreter: &mut Interpreter, loader: LoaderRef) -> usize {
        self.participants
            .iter()
            .position(|it| it.loader == loader)
            .unwrap_or_else(|| {
                let class = interpreter.class_of_loader(loader);
                let mut name = loader_name(&interpreter.path.binary_name(class));
                if self.participants.iter().any(|it| it.name == name) {
                    name = format!("{name}-{}", self.participants.len() + 1);
                }
                self.participants.push(Participant {
                    loader,
                    name,
                    is_serial: interpreter.unregistered(class).is_some(),
                });
                self.participants.len() - 1
            })
    }

    pub fn class_of(&self, interpreter: &Interpreter, number: usize) -> ClassRef {
        interpreter.class_of_loader(self.participants[number].loader)
    }

    /// Reads what a participant does with a name, and what those do that it asks in turn.
    pub fn read(&mut self, interpreter: &mut Interpreter<'a>, loader: usize, name: &str) {
        let mut pending = vec![(loader, name.to_owned())];
        while let Some(key) = pending.pop() {
            if self.routes.contains_key(&key) || self.routes.len() >= MAX_PARTS * MAX_PARTS {
                continue;
            }
            let routes = Routes::of(
                interpreter,
                &self.world,
                self.participants[key.0].loader,
                &key.1,
            );
            pending.extend(routes.all().flat_map(|route| self.requests(route)));
            self.routes.insert(key, routes);
        }
    }

    /// The requests that a route makes of participants.
    pub fn requests<'r>(&'r self, route: &'r Route) -> impl Iterator<Item = (usize, String)> + 'r {
        route.actions().filter_map(|action| match &action.act {
            Act::Ask { asked, name, .. } => Some((
                self.participants
                    .iter()
                    .position(|it| *asked == Asked::Loader(it.loader))?,
                name.clone(),
            )),
            _ => None,
        })
    }

    /// The route that a request takes in this rig.
    pub fn route(&self, key: &(usize, String)) -> Option<&Route> {
        let routes = self.routes.get(key)?;
        let defining = routes
            .defining
            .get(self.variant)
            .or(routes.defining.first());
        defining
            .filter(|_| self.owned.contains(key))
            .or(Some(&routes.missing))
    }

    /// The requests that these threads make, and all that follow from those.
    pub fn reached(&self, callers: &[&Caller]) -> IndexSet<(usize, String)> {
        let mut reached = IndexSet::new();
        for caller in callers {
            match &caller.task {
                Task::Request { loader, name, .. } => drop(reached.insert((*loader, name.clone()))),
                Task::Code(route) => reached.extend(self.requests(route)),
            }
        }
        let mut next = 0;
        while let Some(key) = reached.get_index(next).cloned() {
            reached.extend(
                self.route(&key)
                    .into_iter()
                    .flat_map(|route| self.requests(route)),
            );
            reached.extend(
                self.superclasses
                    .get(&key.1)
                    .map(|name| (key.0, name.clone())),
            );
            next += 1;
        }
        reached
    }

    pub fn scenario(
        &self,
        interpreter: &Interpreter,
        callers: &[&Caller],
        kind: FindingKind,
    ) -> ScenarioBuilder {
        let reached = self.reached(callers);
        let mut scenario = ScenarioBuilder::new().expect(kind.verdict());
        if kind == FindingKind::PackageRace {
            let description = format!(
                "{PACKAGE_TABLE}.defining is 1 from a thread's look for the package until its definePackage."
            );
            scenario = scenario
                .description(&description)
                .class(ClassBuilder::new(PACKAGE_TABLE).fields(["defining"]));
        }
        for (number, participant) in self.participants.iter().enumerate() {
            let mut steps = Vec::new();
            for key in reached.iter().filter(|key| key.0 == number) {
                let Some(route) = self.route(key) else {
                    continue;
                };
                let translator = LoaderTranslator::new(
                    interpreter,
                    &self.participants,
                    Some(participant.loader),
                    &key.1,
                );
                steps.extend(translator.route(route, kind == FindingKind::PackageRace));
                if route.definition().is_some() {
                    let mut class = ClassBuilder::new(&one_word(&key.1)).loader(&participant.name);
                    if let Some(superclass) = self.superclasses.get(&key.1) {
                        class = class.extends(superclass);
                    }
                    scenario = scenario.class(class);
                }
            }
            let mut loader = LoaderBuilder::new(&participant.name);
            loader.decl.parallel_capable = !participant.is_serial;
            loader.decl.load_class = Some(steps);
            scenario = scenario.loader(loader);
        }
        for (caller, number) in callers.iter().zip(1..) {
            let mut thread = ThreadBuilder::new(&format!("thread-{number}"));
            match &caller.task {
                Task::Request {
                    loader,
                    name,
                    by_vm,
                } => {
                    let verb = if *by_vm { "forname" } else { "load" };
                    thread = thread.steps([format!(
                        "{verb} {name} via {}",
                        self.participants[*loader].name
                    )]);
                }
                Task::Code(route) => {
                    thread.decl.steps =
                        LoaderTranslator::new(interpreter, &self.participants, None, "")
                            .route(route, false)
                }
            }
            thread.decl.comment = Some(caller.call.clone());
            scenario = scenario.thread(thread);
        }
        scenario
    }

    /// A thread that asks a participant for a name.
    pub fn caller(&self, loader: usize, name: &str, by_vm: bool) -> Caller {
        let variable = if loader == 0 { "loader" } else { "other" };
        let call = if by_vm {
            format!("Class.forName({name:?}, false, {variable})")
        } else {
            format!("{variable}.loadClass({name:?})")
        };
        let name = name.to_owned();
        Caller {
            call,
            usage: Some(Use::Request {
                loader,
                name: name.clone(),
                by_vm,
            }),
            task: Task::Request {
                loader,
                name,
                by_vm,
            },
        }
    }
}
