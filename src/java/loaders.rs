//! A real class loader, read as the *routes* that a request can take through its `loadClass`.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::classfile::{INIT, descriptor};
use super::classpath::{ClassRef, Declared};
use super::interpreter::limits::MAX_ROUTES;
use super::interpreter::{
    Act, Action, Asked, Interpreter, LoaderRef, LoaderRun, LockRole, Moment, Monitor, Trace,
    Unread, World,
};

/// The name that a loader is asked for, where no program gives one.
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
    /// For [`SAMPLE`].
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
        // Here it takes the path that has the most to do with other loaders.
        let weight = |_, act: &Act| match act {
            Act::Define { .. } | Act::DefinePackage => -FORCED,
            _ if interpreter
                .loader_in(act)
                .is_some_and(|other| other != loader) =>
            {
                10_000
            }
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
        Self {
            defining,
            missing,
            unread: run.unread,
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &Route> {
        self.defining.iter().chain([&self.missing])
    }

    /// Whether every lock that keeps its threads apart is known.
    pub fn has_all_locks(&self) -> bool {
        !self
            .unread
            .iter()
            .any(|it| matches!(it.0, Unread::Lock | Unread::Synchronizer))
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
    let is_cache = |map| {
        run.history
            .actions()
            .any(|it| it.1.act == Act::WriteCache(map))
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
    /// A loader that defines nothing until it is started or configured is read with nothing known of its fields.
    pub fn all(interpreter: &mut Interpreter<'a>, class: ClassRef) -> Vec<Self> {
        let constructors = interpreter
            .path
            .methods(class)
            .filter(|it| it.name() == INIT);
        let constructor =
            constructors.max_by_key(|it| descriptor::parameters(it.descriptor()).count());
        let has_flag = constructor
            .is_some_and(|it| descriptor::parameters(it.descriptor()).any(|it| it == b"Z"));
        let mut specimens = vec![Self::new(interpreter, class, constructor, false)];
        if has_flag {
            specimens.push(Self::new(interpreter, class, constructor, true));
        }
        if specimens.iter().all(|it| it.routes.defining.is_empty()) {
            let blank = Self::new(interpreter, class, None, false);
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
    ) -> Self {
        let mut world = World::default();
        let loader = interpreter.new_loader(&mut world, class, constructor, flag);
        let routes = Routes::of(interpreter, &world, loader, SAMPLE);
        Self {
            class,
            constructor,
            flag,
            world,
            loader,
            routes,
        }
    }
}
