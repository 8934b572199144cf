//! Following class loaders: making them, and asking them for a name.
//!
//! A *request* is a call of `loadClass` for a name that the loader has not loaded and that no other loader has.
//! So `findLoadedClass` gives null, and each loader that is asked throws. Whether the loader finds the bytes is
//! seldom known, and then both paths are followed. Unlike an initializer, a request takes the paths that throw.

mod history;
mod locks;
mod methods;
mod stand_ins;

use rustc_hash::FxHashMap;

pub use history::{Act, Action, Asked, History, Moment};
pub use locks::LockRole;

use super::heap::{Data, Object};
use super::limits::{LOADER_BRANCHES, LOADER_STEPS, MAIN_STEPS};
use super::value::Value;
use super::{Interpreter, Monitor, Thrown, Trace};
use crate::java::classfile::{descriptor, flags, text};
use crate::java::classpath::{ClassRef, Declared};
use crate::java::hierarchy::Hierarchy;

const CLASS_LOADER: &[u8] = b"java/lang/ClassLoader";
const NOT_FOUND: &[u8] = b"java/lang/ClassNotFoundException";

/// A loader on the abstract heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LoaderRef(u32);

impl LoaderRef {
    pub fn monitor(self) -> Monitor {
        Monitor::Object(self.0)
    }

    fn value(self) -> Value {
        Value::Object(self.0)
    }
}

/// The heap that making and wiring some loaders leaves behind. Each later run starts from it anew.
#[derive(Clone, Default)]
pub struct World<'a>(FxHashMap<u32, Object<'a>>);

/// What the interpreter knows of loaders across activations.
#[derive(Default)]
pub struct Loaders {
    /// The classes that call `registerAsParallelCapable` while they are initialized, and where.
    registered: FxHashMap<ClassRef, Trace>,
    stand_ins: FxHashMap<stand_ins::Role, Value>,
    /// The objects that a map keeps under a name or a package, each with the lock that it is.
    keyed: FxHashMap<u32, Monitor>,
    /// For an object, the first field that it was read from.
    fields: FxHashMap<u32, String>,
}

/// The part of an activation that follows loaders.
#[derive(Default)]
pub struct Following {
    /// The loader that is being made or asked.
    subject: Option<LoaderRef>,
    /// The name of the request, if this is one.
    name: Option<String>,
    /// The name that a call from outside asks for where that is not known.
    any_name: String,
    /// Whether the requested name has been traded for a string that all threads share.
    is_name_shared: bool,
    /// The context loader of each thread that has set one.
    contexts: FxHashMap<Option<u32>, Value>,
    pub(super) run: LoaderRun,
}

/// What one run has done to loaders.
#[derive(Default)]
pub struct LoaderRun {
    pub history: History,
    /// Where its paths return, and where they throw.
    pub returned: Option<Moment>,
    pub thrown: Option<Moment>,
    pub unread: Vec<(Unread, Trace)>,
    /// Whether it reads a field of another loader that code has made, or asks that for a resource.
    pub looks_at_other: bool,
}

/// What could not be followed.
#[derive(Clone, PartialEq)]
pub enum Unread {
    /// A call of this method, which is given the name, and whose code is not known.
    Call(String),
    /// A lock whose object is not known.
    Lock,
    /// Threads are kept apart by more than locks, as by `wait` and `notify`.
    Synchronizer,
    /// Which of several locks it takes depends on the name.
    StripedLock,
    /// It has another loader define the class.
    OtherDefiner,
    /// A limit ended the run.
    Limit,
}

/// What is passed to a constructor, or to a method that is called from outside.
#[derive(Clone, Copy, Default)]
pub struct Supplied<'s> {
    /// For a loader. With none, it is one from outside.
    pub loader: Option<LoaderRef>,
    pub text: Option<&'s str>,
    pub flag: Option<bool>,
}

impl<'a> Interpreter<'a> {
    pub fn is_loader_class(&self, class: ClassRef) -> bool {
        self.path
            .superclasses(class)
            .any(|it| self.path.name(it) == CLASS_LOADER)
    }

    /// Where the class registers itself as parallel-capable. The JDK's classes do so at no known place.
    pub fn registration(&mut self, class: ClassRef) -> Option<Trace> {
        if self.is_platform(class) || self.path.name(class) == CLASS_LOADER {
            let calls_it = |method: Declared| {
                method
                    .references()
                    .any(|it| it.name == b"registerAsParallelCapable")
            };
            let is_registered =
                self.path.name(class) == CLASS_LOADER || self.path.methods(class).any(calls_it);
            return is_registered.then(Trace::default);
        }
        self.initializer(class);
        self.loaders.registered.get(&class).copied()
    }

    /// The nearest of the class and its superclasses that does not register, and so makes the loader serial.
    pub fn unregistered(&mut self, class: ClassRef) -> Option<ClassRef> {
        let path = self.path;
        path.superclasses(class)
            .take_while(|&it| path.name(it) != CLASS_LOADER)
            .find(|&it| self.registration(it).is_none())
    }

    pub fn class_of_loader(&self, loader: LoaderRef) -> ClassRef {
        self.heap[loader.0 as usize]
            .class
            .expect("a loader has a class")
    }

    /// Its parent, if code has made that too.
    pub fn parent_of_loader(&self, loader: LoaderRef) -> Option<LoaderRef> {
        let field = self.parent_field()?;
        let parent = self.heap[loader.0 as usize]
            .fields
            .iter()
            .find(|it| it.0 == (field.class, field.index))?;
        self.as_loader(parent.1)
    }

    /// The loader that is asked or locked, if code has made it.
    pub fn loader_in(&self, act: &Act) -> Option<LoaderRef> {
        match *act {
            Act::Ask {
                asked: Asked::Loader(loader),
                ..
            } => Some(loader),
            Act::Lock(Monitor::Object(id)) => self.as_loader(Value::Object(id)),
            _ => None,
        }
    }

    /// Makes a loader by that constructor. With none, nothing is known of its fields.
    pub fn new_loader(
        &mut self,
        world: &mut World<'a>,
        class: ClassRef,
        constructor: Option<Declared<'a>>,
        supplied: Supplied,
    ) -> LoaderRef {
        let construct = |this: &mut Self| {
            let object = this.allocate(Some(class), Data::None);
            let loader = LoaderRef(this.heap.len() as u32 - 1);
            this.following().subject = Some(loader);
            match constructor {
                Some(constructor) => drop(this.call_supplied(constructor, object, supplied)),
                None => this.heap[loader.0 as usize].is_opaque = true,
            }
            loader
        };
        let loader;
        (*world, _, loader) = self.follow_loaders(world, class, Following::default(), construct);
        loader
    }

    /// Calls a method of the loader for its effect on the world, and gives the loader that it returns, if any.
    pub fn wire(
        &mut self,
        world: &mut World<'a>,
        loader: LoaderRef,
        method: Declared<'a>,
        supplied: Supplied,
    ) -> Option<LoaderRef> {
        let following = Following {
            subject: Some(loader),
            ..Following::default()
        };
        let call = |this: &mut Self| {
            let result = this.call_supplied(method, loader.value(), supplied)?;
            this.as_loader(result).filter(|&it| it != loader)
        };
        let made;
        (*world, _, made) = self.follow_loaders(world, method.class, following, call);
        made
    }

    pub fn request(&mut self, world: &World<'a>, loader: LoaderRef, name: &str) -> LoaderRun {
        let class = self.class_of_loader(loader);
        let following = Following {
            subject: Some(loader),
            name: Some(name.to_owned()),
            ..Following::default()
        };
        let load = |this: &mut Self| {
            let method = this.path.class_method(
                class,
                b"loadClass",
                b"(Ljava/lang/String;)Ljava/lang/Class;",
            )?;
            let name = this.values.string(name.as_bytes());
            let ended = this.call_declared(method, &[loader.value(), name]);
            this.following().run.returned = ended.is_ok().then_some(this.now.after);
            this.following().run.thrown = ended
                .err()
                .or(this.now.may_throw)
                .map(|thrown| thrown.after);
            Some(())
        };
        self.follow_loaders(world, class, following, load).1
    }

    /// Calls a method as another thread might: with the loader wherever one fits, and as its context loader.
    /// The receiver is the object of `lock`, if that has the method.
    pub fn call_beside(
        &mut self,
        world: &World<'a>,
        loader: LoaderRef,
        lock: Monitor,
        method: Declared<'a>,
        name: &str,
    ) -> LoaderRun {
        let contexts = [(None, loader.value())].into_iter().collect();
        let following = Following {
            subject: Some(loader),
            any_name: name.to_owned(),
            contexts,
            ..Following::default()
        };
        let call = |this: &mut Self| {
            let receiver = match lock {
                Monitor::Object(id)
                    if this.is_instance(Value::Object(id), method.file.name()) == Some(true) =>
                {
                    Value::Object(id)
                }
                _ => this.stand_in_of_class(method.class),
            };
            this.call_supplied(
                method,
                receiver,
                Supplied {
                    loader: Some(loader),
                    text: Some(name),
                    flag: None,
                },
            )
        };
        self.follow_loaders(world, method.class, following, call).1
    }

    /// Follows a `main` method, with the loaders that it makes and the threads that it starts.
    pub fn loaders_of_program(
        &mut self,
        main: Declared<'a>,
        any_name: &str,
    ) -> (World<'a>, LoaderRun) {
        let following = Following {
            any_name: any_name.to_owned(),
            ..Following::default()
        };
        let call = |this: &mut Self| {
            this.now.deadline = Some(MAIN_STEPS);
            let arguments = this.new_array(Value::Int(0), Value::Null);
            this.call_declared(main, &[arguments]).ok()
        };
        let (world, run, _) = self.follow_loaders(&World::default(), main.class, following, call);
        (world, run)
    }

    fn follow_loaders<T>(
        &mut self,
        world: &World<'a>,
        class: ClassRef,
        following: Following,
        work: impl FnOnce(&mut Self) -> T,
    ) -> (World<'a>, LoaderRun, T) {
        let run = |this: &mut Self| {
            this.now.copies = world.0.clone();
            this.now.may_use_summaries = false;
            this.now.following = Some(Box::new(following));
            let result = work(this);
            if this.now.is_cut_short {
                this.note_unread(Unread::Limit);
            }
            let run = std::mem::take(&mut this.following().run);
            (World(std::mem::take(&mut this.now.copies)), run, result)
        };
        self.activate(class, false, run).1
    }

    fn call_supplied(
        &mut self,
        method: Declared<'a>,
        receiver: Value,
        supplied: Supplied,
    ) -> Option<Value> {
        let mut arguments = Vec::from_iter((!method.is(flags::STATIC)).then_some(receiver));
        for parameter in descriptor::parameters(method.descriptor()) {
            let argument = self.supply(parameter, supplied);
            arguments.extend(std::iter::repeat_n(argument, descriptor::slots(parameter)));
        }
        self.call_declared(method, &arguments).ok()
    }

    fn following(&mut self) -> &mut Following {
        self.now
            .following
            .as_mut()
            .expect("loaders are being followed")
    }

    fn subject(&self) -> Option<Value> {
        Some(self.now.following.as_ref()?.subject?.value())
    }

    pub(super) fn requested(&self) -> Option<&str> {
        self.now.following.as_ref()?.name.as_deref()
    }

    /// The value as a loader that code has made, and that so is no stand-in.
    fn as_loader(&self, value: Value) -> Option<LoaderRef> {
        let Value::Object(id) = value else {
            return None;
        };
        (!self.is_stand_in(value) && self.is_loader_class(self.object(value)?.class?))
            .then_some(LoaderRef(id))
    }

    fn act(&mut self, act: Act) {
        let action = Action {
            act,
            held: self.now.held,
            trace: self.trace(),
            worker: self.now.worker,
        };
        let before = self.now.after;
        self.now.after = self.following().run.history.add(before, action);
    }

    pub(super) fn look_at(&mut self, object: Value) {
        let is_other = |it: Value| Some(it) != self.subject() && self.as_loader(it).is_some();
        if self.values.atoms(object).into_iter().any(is_other) {
            self.following().run.looks_at_other = true;
        }
    }

    fn note_unread(&mut self, what: Unread) {
        let trace = self.trace();
        let unread = &mut self.following().run.unread;
        if unread.iter().all(|it| it.0 != what) {
            unread.push((what, trace));
        }
    }

    /// Where two paths meet.
    pub(super) fn junction(&mut self, a: Moment, b: Moment) -> Moment {
        self.now
            .following
            .as_mut()
            .map_or(a, |it| it.run.history.join(a, b))
    }

    /// One exception for two paths that throw. Of two kinds, it is the one by which loaders delegate.
    pub(super) fn either(&mut self, earlier: Option<Thrown>, later: Thrown) -> Thrown {
        match earlier {
            Some(earlier) if earlier.class == later.class => Thrown {
                after: self.junction(earlier.after, later.after),
                ..later
            },
            Some(earlier) if self.ends_request(earlier.class) => earlier,
            _ => later,
        }
    }

    /// Whether the caller of `loadClass` expects this exception.
    pub(super) fn ends_request(&self, exception: ClassRef) -> bool {
        self.requested().is_some()
            && self
                .path
                .superclasses(exception)
                .any(|it| self.path.name(it) == NOT_FOUND)
    }

    /// A call that is handed the loader is followed behind more branches than any other, and for longer.
    pub(super) fn bears_on_loading(&self, arguments: &[Value]) -> bool {
        let is_early = self.now.steps < LOADER_STEPS;
        let bears = |&argument: &Value| match argument {
            _ if Some(argument) == self.subject() => true,
            Value::Object(id) => is_early && !self.is_made_by_initializer(id),
            _ => is_early && self.has_requested_name(argument),
        };
        self.now.following.is_some()
            && self.now.unknown_branches <= LOADER_BRANCHES
            && arguments.iter().any(bears)
    }

    /// Whether the value is a string that was made of the requested name.
    fn has_requested_name(&self, value: Value) -> bool {
        self.requested()
            .zip(self.values.text(value))
            .is_some_and(|(name, it)| text(it).replace('/', ".").contains(name))
    }
}
