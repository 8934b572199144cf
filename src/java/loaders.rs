//! A real class loader, read as the *routes* that a request can take through its `loadClass`.

use std::cmp::Reverse;

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::classfile::{INIT, descriptor, text};
use super::classpath::{ClassPath, ClassRef, Declared};
use super::hierarchy::Hierarchy;
use super::interpreter::limits::{MAX_PACKAGES, MAX_ROUTES};
use super::interpreter::{
    Act, Action, Asked, Interpreter, LoaderRef, LoaderRun, LockRole, Moment, Monitor, Supplied,
    Trace, Unread, World,
};

/// The name that a loader is first asked for, where no program gives one.
pub const SAMPLE: &str = "sample.One";

/// The actions of one path, in order. A look into a cache of classes is among them as [`Act::FindLoaded`].
#[derive(Clone, Default)]
pub struct Route(pub Vec<(Moment, Action)>);

/// What a loader does with one name.
#[derive(Clone, Default)]
pub struct Routes {
    /// One for each place where it defines the class. That with the most locks comes first.
    pub defining: Vec<Route>,
    /// What it does if nobody has the class.
    pub missing: Route,
    /// Whether it looks at another loader that code has made, and can then give up without asking that.
    pub may_give_up: bool,
    pub unread: Vec<(Unread, Trace)>,
}

/// A loader as one of its constructors makes it.
pub struct Specimen<'a> {
    pub class: ClassRef,
    pub constructor: Option<Declared<'a>>,
    /// What the constructor's boolean parameters are given.
    pub flag: bool,
    pub world: World<'a>,
    pub loader: LoaderRef,
    /// The name that it is asked for, and its routes for that.
    pub sample: String,
    pub routes: Routes,
}

impl Route {
    pub fn actions(&self) -> impl DoubleEndedIterator<Item = &Action> {
        self.0.iter().map(|(_, action)| action)
    }

    pub fn definition(&self) -> Option<&Action> {
        self.actions()
            .find(|it| matches!(it.act, Act::Define { .. }))
    }

    pub fn before_definition(&self) -> impl Iterator<Item = &Action> {
        self.actions()
            .take_while(|it| !matches!(it.act, Act::Define { .. }))
    }

    pub fn look(&self) -> Option<&Action> {
        self.before_definition()
            .find(|it| it.act == Act::FindLoaded)
    }

    /// Where it first passes the request on, other than to the JVM's own loaders.
    pub fn delegation(&self, requested: &str) -> Option<&Action> {
        self.before_definition()
            .find(|it| delegates(&it.act, requested))
    }

    /// Where the lock is first taken.
    pub fn taking(&self, lock: Monitor) -> Option<&Action> {
        self.actions().find(|it| it.act == Act::Lock(lock))
    }
}

fn delegates(act: &Act, requested: &str) -> bool {
    matches!(act, Act::Ask { asked, name, .. } if *asked != Asked::System && name == requested)
}

impl Routes {
    pub fn of<'a>(
        interpreter: &mut Interpreter<'a>,
        world: &World<'a>,
        loader: LoaderRef,
        name: &str,
    ) -> Self {
        const FORCED: i64 = 1 << 40;
        let run = interpreter.request(world, loader, name);
        let is_definition = |act: &Act| matches!(act, Act::Define { .. });
        let definitions = run.history.actions().filter(|it| is_definition(&it.1.act));
        let mut defining = Vec::new();
        for (definition, _) in definitions.take(MAX_ROUTES) {
            // Of the paths, it takes the one that does the most, but asks no other loader if it need not.
            let weight = |moment, act: &Act| match act {
                _ if moment == definition => FORCED,
                _ if is_definition(act) || delegates(act, name) => -1_000,
                _ => 1,
            };
            let whole = run.returned.map(|end| run.history.heaviest(end, weight));
            let path = whole.filter(|path| path.iter().any(|it| it.0 == definition));
            let mut route = tidy(
                interpreter,
                &run,
                loader,
                name,
                path.unwrap_or_else(|| run.history.heaviest(definition, weight)),
            );
            // Once the class is there, only locks and other names matter.
            let is_later = |(moment, action): &(Moment, Action)| {
                *moment > definition
                    && (is_definition(&action.act)
                        || action.act == Act::FindLoaded
                        || matches!(&action.act, Act::Ask { name: asked, .. } if asked == name))
            };
            route.0.retain(|it| !is_later(it));
            defining.push(route);
        }
        defining.sort_by_key(|route| {
            Reverse(
                route
                    .definition()
                    .map(|it| FxHashSet::from_iter(interpreter.stacks.monitors(it.held)).len()),
            )
        });
        let involves_other = |act: &Act| {
            interpreter
                .loader_in(act)
                .is_some_and(|other| other != loader)
        };
        // Here it takes the path that has the most to do with other loaders.
        let weight = |_, act: &Act| match act {
            Act::Define { .. } | Act::DefinePackage => -FORCED,
            _ if involves_other(act) => 10_000,
            _ if delegates(act, name) => 1_000,
            _ => 1,
        };
        let ends = [run.thrown, run.returned].into_iter().flatten();
        let paths = ends.map(|end| run.history.heaviest(end, weight));
        let missing = paths.max_by_key(|path| {
            path.iter()
                .map(|&(moment, it)| weight(moment, &it.act))
                .sum::<i64>()
        });
        let mut missing = tidy(interpreter, &run, loader, name, missing.unwrap_or_default());
        missing
            .0
            .retain(|(_, it)| !matches!(it.act, Act::Define { .. } | Act::DefinePackage));
        let may_give_up = run.looks_at_other
            && run.thrown.is_some_and(|end| {
                let path = run
                    .history
                    .heaviest(end, |_, act| -i64::from(involves_other(act)));
                !path.iter().any(|it| involves_other(&it.1.act))
            });
        Self {
            defining,
            may_give_up,
            missing,
            unread: run.unread,
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &Route> {
        self.defining.iter().chain([&self.missing])
    }

    /// Whether every lock that keeps its threads apart is known.
    pub fn has_all_locks(&self) -> bool {
        !self.unread.iter().any(|it| {
            matches!(
                it.0,
                Unread::Lock | Unread::Synchronizer | Unread::StripedLock | Unread::OtherDefiner
            )
        })
    }
}

/// Makes a route of a path, less the actions that no other thread can notice.
fn tidy(
    interpreter: &Interpreter,
    run: &LoaderRun,
    loader: LoaderRef,
    name: &str,
    path: Vec<(Moment, &Action)>,
) -> Route {
    // A class that gets into the cache only after the locks are released is not there for the next thread.
    let held = |action: &Action| interpreter.stacks.monitors(action.held);
    let definition = path
        .iter()
        .find(|it| matches!(it.1.act, Act::Define { .. }));
    let guards = definition.map_or(Vec::new(), |it| held(it.1));
    let is_guarded =
        |write: &Action| guards.is_empty() || held(write).iter().any(|it| guards.contains(it));
    let is_cache = |map| {
        run.history
            .actions()
            .any(|it| it.1.act == Act::WriteCache(map) && is_guarded(it.1))
    };
    let mut route = Route::default();
    for (index, &(moment, action)) in path.iter().enumerate() {
        let act = match action.act {
            Act::ReadCache(map) if is_cache(map) => Act::FindLoaded,
            Act::ReadCache(_) | Act::WriteCache(_) => continue,
            Act::Lock(lock) => {
                let is_used = path
                    .get(index + 1)
                    .is_some_and(|next| interpreter.stacks.monitors(next.1.held).contains(&lock));
                // A map's bin is a lock for one key too, but not the one that the loader has for the name.
                let is_bin = matches!(
                    interpreter.role_of_lock(lock, Some(loader), name),
                    LockRole::Name | LockRole::Package
                );
                let is_repeated = route
                    .actions()
                    .any(|it| it.act == action.act && it.held == action.held);
                if !is_used && (is_bin || is_repeated) {
                    continue;
                }
                action.act.clone()
            }
            _ => action.act.clone(),
        };
        route.0.push((
            moment,
            Action {
                act,
                ..action.clone()
            },
        ));
    }
    route
}

impl<'a> Specimen<'a> {
    /// The loader as its fullest constructor makes it, and again with the other value of its boolean parameters, if it has any.
    /// One that defines only the classes of certain packages is asked for such a class.
    pub fn all(interpreter: &mut Interpreter<'a>, class: ClassRef) -> Vec<Self> {
        let specimens = Self::asked_for(interpreter, class, SAMPLE);
        if specimens[0].routes.defining.is_empty() {
            for package in named_packages(interpreter.path, class) {
                let others = Self::asked_for(interpreter, class, &format!("{package}.One"));
                if !others[0].routes.defining.is_empty() {
                    return others;
                }
            }
        }
        specimens
    }

    /// Another class of the sample's package.
    pub fn sibling(&self) -> String {
        format!("{}.Two", self.package())
    }

    /// The class of that package whose name's hash code is one more than the sample's.
    fn next_by_hash(&self) -> String {
        format!("{}.Onf", self.package())
    }

    pub fn package(&self) -> &str {
        self.sample.rsplit_once('.').unwrap_or_default().0
    }

    /// A loader that defines nothing until it is started or configured is read with nothing known of its fields.
    fn asked_for(interpreter: &mut Interpreter<'a>, class: ClassRef, sample: &str) -> Vec<Self> {
        let constructors = interpreter
            .path
            .methods(class)
            .filter(|it| it.name() == INIT);
        let constructor =
            constructors.max_by_key(|it| descriptor::parameters(it.descriptor()).count());
        let has_flag = constructor
            .is_some_and(|it| descriptor::parameters(it.descriptor()).any(|it| it == b"Z"));
        let mut specimens = vec![Self::new(interpreter, class, constructor, false, sample)];
        if has_flag {
            specimens.push(Self::new(interpreter, class, constructor, true, sample));
        }
        if specimens.iter().all(|it| it.routes.defining.is_empty()) {
            let blank = Self::new(interpreter, class, None, false, sample);
            if !blank.routes.defining.is_empty() || specimens[0].routes.missing.0.is_empty() {
                return vec![blank];
            }
        }
        specimens.sort_by_key(|it| it.routes.defining.is_empty());
        specimens
    }

    fn new(
        interpreter: &mut Interpreter<'a>,
        class: ClassRef,
        constructor: Option<Declared<'a>>,
        flag: bool,
        sample: &str,
    ) -> Self {
        let mut world = World::default();
        let supplied = Supplied {
            flag: Some(flag),
            ..Supplied::default()
        };
        let loader = interpreter.new_loader(&mut world, class, constructor, supplied);
        let routes = Routes::of(interpreter, &world, loader, sample);
        let mut specimen = Self {
            class,
            constructor,
            flag,
            world,
            loader,
            sample: sample.to_owned(),
            routes,
        };
        if let Some(trace) = specimen.striped_lock(interpreter) {
            specimen.routes.unread.push((Unread::StripedLock, trace));
        }
        specimen
    }

    /// Where the loader takes a lock that is not one for each name or package, and yet is another for a name with the next hash code.
    fn striped_lock(&self, interpreter: &mut Interpreter<'a>) -> Option<Trace> {
        let route = self.routes.defining.first()?;
        let mut locks = interpreter.stacks.monitors(route.definition()?.held);
        locks.retain(|&lock| {
            interpreter.role_of_lock(lock, Some(self.loader), &self.sample) == LockRole::Other
        });
        if locks.is_empty() {
            return None;
        }
        let other = Routes::of(interpreter, &self.world, self.loader, &self.next_by_hash());
        let other = other.defining.first()?;
        let lock = locks
            .into_iter()
            .find(|&lock| other.taking(lock).is_none())?;
        Some(route.taking(lock)?.trace)
    }
}

/// The loader's string literals that look like packages, other than the JDK's, which loaders name only to pass them on.
fn named_packages(path: &ClassPath, class: ClassRef) -> Vec<String> {
    let is_part = |part: &str| {
        part.starts_with(char::is_lowercase)
            && part.chars().all(|it| it.is_alphanumeric() || it == '_')
    };
    let mut packages = IndexSet::new();
    for class in path.superclasses(class).filter(|&it| !path.is_in_jdk(it)) {
        let literals = path.file(class).into_iter().flat_map(|file| file.strings());
        for literal in literals.map(text).filter(|it| it.contains('.')) {
            let package = literal.strip_suffix('.').unwrap_or(&literal);
            if package.split('.').all(is_part) && !super::is_jdk_name(&literal) {
                packages.insert(package.to_owned());
            }
        }
    }
    packages.into_iter().take(MAX_PACKAGES).collect()
}
