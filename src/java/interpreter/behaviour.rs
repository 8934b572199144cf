//! What a piece of code does that other threads can wait on, and where it does it.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Raising;
use super::value::Value;
use crate::java::classpath::{ClassRef, Declared};

#[derive(Clone, Default)]
pub struct Behaviour {
    /// In the order of the code. Only the first use of a class is here, as a later one cannot wait.
    pub events: Vec<Event>,
    /// The events of each piece of work that it hands to another thread.
    pub workers: Vec<Vec<Event>>,
    /// A budget ended the analysis early, so it may do more.
    pub is_cut_short: bool,
    /// It went on after the last step that was asked for.
    pub is_past_deadline: bool,
    /// It holds a lock while it reflects on, or calls, something that is not known.
    pub is_blind_under_lock: bool,
    pub flags: Vec<Raising>,
    pub(super) properties: Vec<(Value, Value)>,
    pub(super) shutdown_hooks: Vec<Value>,
}

impl Behaviour {
    /// Whether it sets a system property or adds a shutdown hook, and so may change what initializers do.
    pub fn may_configure(&self) -> bool {
        !self.properties.is_empty() || !self.shutdown_hooks.is_empty()
    }

    /// Its own events, and then those of each worker.
    pub fn threads(&self) -> impl Iterator<Item = &Vec<Event>> {
        std::iter::once(&self.events).chain(&self.workers)
    }

    /// These events of one of its threads, with those of each awaited worker in the place of the join.
    pub fn with_awaited<'b>(&'b self, events: &'b [Event]) -> impl Iterator<Item = &'b Event> {
        let mut current = events.iter();
        let mut waiting = Vec::new();
        let mut joined = Vec::new();
        std::iter::from_fn(move || {
            loop {
                match current.next() {
                    Some(&Event {
                        what: What::Join(worker),
                        ..
                    }) => {
                        if !joined.contains(&worker) {
                            joined.push(worker);
                            waiting.push(std::mem::replace(
                                &mut current,
                                self.workers[worker as usize].iter(),
                            ));
                        }
                    }
                    Some(event) => return Some(event),
                    None => current = waiting.pop()?,
                }
            }
        })
    }

    /// The classes that these events of one of its threads initialize, with those of the workers that they wait for.
    pub fn initialized<'b>(&'b self, events: &'b [Event]) -> impl Iterator<Item = ClassRef> {
        self.with_awaited(events)
            .filter_map(|event| match event.what {
                What::Initialize(class) => Some(class),
                _ => None,
            })
    }
}

#[derive(Clone, Copy)]
pub struct Event {
    pub what: What,
    pub held: Lockset,
    pub trace: Trace,
    /// How many of its frames get to it only by a branch that could not be decided.
    pub unknown_branches: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum What {
    Initialize(ClassRef),
    /// That class resolves the class of this entry in its constant pool.
    Resolve(ClassRef, u16),
    Lock(Monitor),
    Start(u32),
    Join(u32),
}

/// Something that every thread can lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Monitor {
    Class(ClassRef),
    /// An object that a class's initializer made.
    Object(u32),
    /// Whichever object is made for this static when it is first needed.
    Lazy(ClassRef, u16),
    /// The two sides of a read-write lock that an initializer made.
    Read(u32),
    Write(u32),
    /// The bin of such a `ConcurrentHashMap` for one constant key. Other keys seldom share it.
    Bin(u32, Value),
    /// One of that many permits of a semaphore, or threads of a pool.
    Permit(u32, u8),
}

impl Monitor {
    /// What it excludes others from: for a read lock, the write lock.
    pub fn lock(self) -> Self {
        match self {
            Self::Read(id) => Self::Write(id),
            _ => self,
        }
    }

    /// How many threads must hold it before the next has to wait.
    pub fn capacity(self) -> usize {
        match self {
            Self::Permit(_, permits) => permits.into(),
            _ => 1,
        }
    }
}

/// A stack of monitors, and a stack of frames, in a [`Stacks`].
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Lockset(u32);
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Trace(u32);

#[derive(Clone, Copy)]
pub struct ProgramPoint<'a> {
    pub method: Declared<'a>,
    pub pc: u32,
}

#[derive(Clone, Copy)]
enum Link<'a> {
    Frame(ProgramPoint<'a>),
    /// The frames of a summarized call.
    Spliced(Trace),
}

/// Stacks that share their bottoms. Zero is the empty one.
#[derive(Default)]
pub struct Stacks<'a> {
    monitors: IndexSet<(Lockset, Monitor), FxBuildHasher>,
    links: Vec<(Trace, Link<'a>)>,
}

impl<'a> Stacks<'a> {
    pub(super) fn lock(&mut self, held: Lockset, monitor: Monitor) -> Lockset {
        Lockset(self.monitors.insert_full((held, monitor)).0 as u32 + 1)
    }

    /// The innermost monitor, and those held around it.
    pub fn innermost(&self, held: Lockset) -> Option<(Lockset, Monitor)> {
        self.monitors
            .get_index((held.0 as usize).checked_sub(1)?)
            .copied()
    }

    /// The stack less its innermost hold of that monitor, if it has one.
    pub(super) fn unlock(&mut self, held: Lockset, monitor: Monitor) -> Lockset {
        if let Some((outer, _)) = self.innermost(held).filter(|it| it.1 == monitor) {
            return outer;
        }
        let mut monitors = self.monitors(held);
        if let Some(place) = monitors.iter().rposition(|&it| it == monitor) {
            monitors.remove(place);
        }
        monitors
            .into_iter()
            .fold(Lockset::default(), |held, it| self.lock(held, it))
    }

    /// Outermost first.
    pub fn monitors(&self, held: Lockset) -> Vec<Monitor> {
        let mut monitors: Vec<_> =
            std::iter::successors(self.innermost(held), |&(outer, _)| self.innermost(outer))
                .map(|(_, monitor)| monitor)
                .collect();
        monitors.reverse();
        monitors
    }

    pub(super) fn call(&mut self, caller: Trace, place: ProgramPoint<'a>) -> Trace {
        self.links.push((caller, Link::Frame(place)));
        Trace(self.links.len() as u32)
    }

    pub(super) fn splice(&mut self, caller: Trace, inner: Trace) -> Trace {
        self.links.push((caller, Link::Spliced(inner)));
        Trace(self.links.len() as u32)
    }

    /// Innermost first.
    pub fn frames(&self, trace: Trace) -> Vec<ProgramPoint<'a>> {
        let mut frames = Vec::new();
        let mut pending = vec![trace];
        while let Some(Trace(number)) = pending.pop() {
            match (number as usize)
                .checked_sub(1)
                .map(|index| self.links[index])
            {
                Some((caller, Link::Frame(place))) => {
                    frames.push(place);
                    pending.push(caller);
                }
                Some((caller, Link::Spliced(inner))) => pending.extend([caller, inner]),
                None => {}
            }
        }
        frames
    }
}

/// The events of one thread so far.
#[derive(Default)]
pub struct Log {
    pub events: Vec<Event>,
    /// Where each event is. A lock counts anew under other locks.
    seen: FxHashMap<(What, Lockset), usize>,
}

impl Log {
    fn key(what: What, held: Lockset) -> (What, Lockset) {
        (
            what,
            if matches!(what, What::Lock(_)) {
                held
            } else {
                Lockset::default()
            },
        )
    }

    /// Whether the log has the event, which is then no more doubtful than this occurrence.
    pub fn confirm(&mut self, what: What, held: Lockset, unknown_branches: u8) -> bool {
        self.seen
            .get(&Self::key(what, held))
            .map(|&index| {
                self.events[index].unknown_branches =
                    self.events[index].unknown_branches.min(unknown_branches)
            })
            .is_some()
    }

    pub fn add(&mut self, event: Event) {
        self.seen
            .insert(Self::key(event.what, event.held), self.events.len());
        self.events.push(event);
    }
}
