//! An abstract interpreter for initializers and what they call. It runs none of the code.
//!
//! It follows the code as a JVM would in its default configuration, with constants, classes and
//! allocated objects where it knows them. So a call goes to the types really allocated, a lambda is
//! followed where it is invoked, and a handler is entered only by an exception that is sure to be
//! thrown. A branch on an unknown value goes both ways, unless one of them only throws. A call on an
//! unknown object is not followed: that is where it can miss something.

mod arithmetic;
mod behaviour;
mod calls;
mod entry;
mod flags;
mod flow;
mod heap;
mod instructions;
pub mod limits;
mod loading;
mod loops;
mod models;
mod monitors;
mod statics;
mod summaries;
mod value;
mod workers;

use std::cell::RefCell;
use std::rc::Rc;
use std::thread::{Scope, ScopedJoinHandle};

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub use behaviour::{Behaviour, Event, Monitor, ProgramPoint, Trace, What};
use behaviour::{Lockset, Log, Stacks};
pub use entry::{Entry, Given};
pub use flags::{Flag, Raising};
use heap::Object;
use limits::MAX_UNKNOWN_BRANCHES;
pub use loading::{
    Act, Action, Asked, LoaderRef, LoaderRun, LockRole, Moment, Supplied, Unread, World,
};
pub use models::is_synchronized;
use value::{Value, Values};
use workers::{Location, Poll, Signal};

use crate::java::classpath::{ClassPath, ClassRef, Declared};

pub struct Interpreter<'a> {
    pub path: &'a ClassPath,
    pub stacks: Stacks<'a>,
    /// The classes that code needs and no class path has.
    pub missing: FxHashSet<&'a [u8]>,
    /// Whether events include [`What::Resolve`], which matters only under a loader that locks.
    pub records_resolution: bool,
    /// The system properties that every activation begins with.
    pub properties: Properties,
    /// Whether the properties and shutdown hooks that a `main` method sets hold for the initializers that come after it.
    pub follows_program: bool,
    /// The properties that some initializer has asked for, and whether one has called `exit`.
    read_properties: FxHashSet<Value>,
    initializer_exits: bool,
    program_hooks: Vec<Value>,
    values: Values,
    heap: Vec<Object<'a>>,
    now: Activation<'a>,
    makers: Vec<Maker>,
    monitor_names: RefCell<monitors::Names>,
    /// How many activations are waiting for the current one.
    nesting: usize,
    classes: statics::Classes,
    sites: FxHashMap<(ClassRef, u16), Rc<calls::CallSite<'a>>>,
    selected: FxHashMap<(ClassRef, ClassRef, u16), Option<Declared<'a>>>,
    summaries: summaries::Summaries,
    loaders: loading::Loaders,
    /// For a method and a pc, whether the code from there only throws.
    error_paths: FxHashMap<(ClassRef, u16, u16), bool>,
}

pub type Properties = FxHashMap<Vec<u8>, Vec<u8>>;

/// An activation, as the objects that it has made know it.
#[derive(Clone, Copy)]
struct Maker {
    /// The class of its initializer or its first method.
    class: ClassRef,
    is_initializer: bool,
    first_object: u32,
}

/// One run from a fresh JVM: of an initializer, or of a method by itself.
#[derive(Default)]
struct Activation<'a> {
    id: u32,
    class: Option<ClassRef>,
    copies: FxHashMap<u32, Object<'a>>,
    /// Its own objects that it has put in the statics of other classes.
    published: FxHashMap<u32, Monitor>,
    /// Each frame's place, and its callers' trace once that has been needed.
    frames: Vec<(ProgramPoint<'a>, Option<Trace>)>,
    log: Log,
    workers: Vec<Vec<Event>>,
    /// The worker whose events the log has, if not the main thread's.
    worker: Option<u32>,
    worker_depth: usize,
    /// Its objects from this one on were made after it last started a worker, so no other thread has them.
    first_private: u32,
    signals: FxHashMap<Location, SmallVec<[Signal; 1]>>,
    polls: Vec<Poll>,
    flags: Vec<Raising>,
    may_use_summaries: bool,
    shutdown_hooks: Vec<Value>,
    /// The system properties that it has set.
    properties: Vec<(Value, Value)>,
    held: Lockset,
    /// How often it has taken or released a lock that, unlike a monitor, can outlast a method.
    explicit_locks: u32,
    /// Objects from this one on were made after the last undecided branch. Zero if there is none.
    first_strong_update: u32,
    unknown_branches: u8,
    steps: usize,
    /// It stops dead after this many steps, so that all its events are from before anything was left out.
    deadline: Option<usize>,
    indirections: usize,
    is_cut_short: bool,
    /// How often reflection was given a name or a class that is not known.
    blind_reflections: usize,
    /// Whether it has held a lock while it reflected on, or called, something that is not known.
    is_blind_under_lock: bool,
    /// An exception that the last call may have thrown, and that some frame catches.
    may_throw: Option<Thrown>,
    /// Whether any exception that is thrown now gets wrapped in one that some frame catches.
    is_wrapper_caught: bool,
    /// The providers in the `META-INF/services` file that it asked for last.
    providers: Option<Value>,
    /// Set if it follows class loaders, and then where in their history its path is.
    following: Option<Box<loading::Following>>,
    after: Moment,
}

/// An exception that is sure to be thrown, and that some frame catches.
#[derive(Clone, Copy)]
struct Thrown {
    class: ClassRef,
    after: Moment,
}

type Returned = Result<Value, Thrown>;

impl<'a> Interpreter<'a> {
    /// It recurses within fixed limits, but deeply: use it inside [`with_deep_stack`].
    pub fn new(path: &'a ClassPath) -> Self {
        let mut interpreter = Self {
            path,
            stacks: Stacks::default(),
            missing: FxHashSet::default(),
            records_resolution: false,
            properties: Properties::default(),
            follows_program: false,
            read_properties: FxHashSet::default(),
            initializer_exits: false,
            program_hooks: Vec::new(),
            values: Values::default(),
            heap: Vec::new(),
            now: Activation::default(),
            makers: vec![Maker {
                class: ClassRef(0),
                is_initializer: false,
                first_object: 0,
            }],
            monitor_names: RefCell::default(),
            nesting: 0,
            classes: statics::Classes::new(path),
            sites: FxHashMap::default(),
            selected: FxHashMap::default(),
            summaries: summaries::Summaries::default(),
            loaders: loading::Loaders::default(),
            error_paths: FxHashMap::default(),
        };
        // With an object on the heap, a `first_strong_update` of zero can only mean that no branch is undecided.
        interpreter.allocate(None, heap::Data::None);
        interpreter
    }

    fn activate<T>(
        &mut self,
        class: ClassRef,
        is_initializer: bool,
        run: impl FnOnce(&mut Self) -> T,
    ) -> (Behaviour, T) {
        let fresh = Activation {
            id: self.makers.len() as u32,
            class: is_initializer.then_some(class),
            may_use_summaries: true,
            ..Activation::default()
        };
        self.makers.push(Maker {
            class,
            is_initializer,
            first_object: self.heap.len() as u32,
        });
        let outer = std::mem::replace(&mut self.now, fresh);
        self.nesting += 1;
        let result = run(self);
        self.nesting -= 1;
        let ended = std::mem::replace(&mut self.now, outer);
        let behaviour = Behaviour {
            is_cut_short: ended.is_cut_short,
            is_past_deadline: ended
                .deadline
                .is_some_and(|deadline| ended.steps > deadline),
            is_blind_under_lock: ended.is_blind_under_lock,
            events: ended.log.events,
            workers: ended.workers,
            flags: ended.flags,
            properties: ended.properties,
            shutdown_hooks: ended.shutdown_hooks,
        };
        (behaviour, result)
    }

    /// Whether code that runs first and does this changes what some initializer does.
    pub fn configures(&self, behaviour: &Behaviour) -> bool {
        (self.initializer_exits && !behaviour.shutdown_hooks.is_empty())
            || behaviour
                .properties
                .iter()
                .any(|(key, _)| self.read_properties.contains(key))
    }

    /// The code has reflected on, or called, something that is not known.
    fn note_blindness(&mut self) {
        self.now.is_blind_under_lock |= self.now.held != Lockset::default();
    }

    /// `steps` are those of the innermost method, which count only when it returns.
    fn is_past_deadline(&self, steps: usize) -> bool {
        self.now
            .deadline
            .is_some_and(|deadline| self.now.steps + steps > deadline)
    }

    fn trace(&mut self) -> Trace {
        let known = self
            .now
            .frames
            .iter()
            .rposition(|(_, callers)| callers.is_some())
            .unwrap_or(0);
        let mut trace = self
            .now
            .frames
            .get(known)
            .and_then(|frame| frame.1)
            .unwrap_or_default();
        for (place, callers) in self.now.frames.iter_mut().skip(known) {
            *callers = Some(trace);
            trace = self.stacks.call(trace, *place);
        }
        trace
    }

    fn record(&mut self, what: What) {
        let held = self.now.held;
        let unknown_branches = self.now.unknown_branches;
        if unknown_branches <= MAX_UNKNOWN_BRANCHES
            && !self.is_past_deadline(0)
            && !self.now.log.confirm(what, held, unknown_branches)
        {
            let trace = self.trace();
            self.now.log.add(Event {
                what,
                held,
                trace,
                unknown_branches,
            });
        }
    }
}

/// Runs `work` on a stack that is large enough for an [`Interpreter`].
pub fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| join(spawn_deep(scope, work)))
}

/// The same, beside the caller.
pub fn spawn_deep<'s, T: Send + 's>(
    scope: &'s Scope<'s, '_>,
    work: impl FnOnce() -> T + Send + 's,
) -> ScopedJoinHandle<'s, T> {
    std::thread::Builder::new()
        .stack_size(128 << 20)
        .spawn_scoped(scope, work)
        .expect("a thread can be started")
}

pub fn join<T>(thread: ScopedJoinHandle<T>) -> T {
    thread
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
