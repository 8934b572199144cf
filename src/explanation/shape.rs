//! The shapes that faults come in, and the usual fix for each.

use serde::Serialize;

use crate::java::Throwable;
use crate::model::program::{Cell, Program, ThreadId};
use crate::model::rules::{Action, Activity, Cells, DONE, Frame, Stage, State, Status, Thread};

/// The kind of a fault, which decides its usual fix. [`Shape::title`] describes each.
#[allow(missing_docs)]
#[non_exhaustive]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shape {
    SuperclassUsesSubclass,
    InterfaceUsesImplementor,
    MutualInitializers,
    InitializerAgainstMonitor,
    InitializerAwaitsThread,
    LinkingAgainstLoader,
    UnregisteredNameLocks,
    LoadersAgainstEachOther,
    CircularAcrossLoaders,
    LockOrder,
    Joins,
    EndlessInitializer,
    DuplicateDefinition,
    FailedInitializer,
    WriterBetweenReaders,
    ReadLockUpgrade,
    WaitUnderLock,
    NeverSignalled,
    DomainCheck,
    LoaderTakesLock,
    PackageLocks,
    PackageRace,
}

impl Shape {
    pub(crate) fn of_deadlock(program: &Program, state: &State, cycle: &[ThreadId]) -> Self {
        let threads = || cycle.iter().map(|&id| state.thread(id));
        let any = |test: &dyn Fn(&Cell) -> bool| {
            threads()
                .filter_map(|thread| thread.pending)
                .any(|op| test(&program[op.cell]))
        };
        let initializes = any(&|cell| matches!(cell, Cell::Initialization(_)));
        let does =
            |action| threads().any(|thread| thread.pending.is_some_and(|op| op.action == action));
        let in_load_class = |frame: &Frame| {
            frame
                .body(program)
                .is_some_and(|body| program[body].owner.is_load_class())
        };
        let loader_waits_for_monitor = threads().any(|thread| {
            let is_foreign = thread.pending.is_some_and(|op| {
                matches!(
                    program[op.cell],
                    Cell::Monitor(_) | Cell::ClassMonitor(_) | Cell::Writer(_)
                )
            });
            is_foreign && thread.stack.iter().any(in_load_class)
        });
        if any(&|cell| matches!(cell, Cell::Latch(_) | Cell::Notifications(_))) {
            return if initializes {
                Self::InitializerAwaitsThread
            } else if cycle.len() == 1 {
                Self::NeverSignalled
            } else {
                Self::WaitUnderLock
            };
        } else if does(Action::AwaitReaders) && does(Action::EnterRead) {
            return Self::WriterBetweenReaders;
        } else if does(Action::AwaitReaders) && cycle.len() == 1 {
            return Self::ReadLockUpgrade;
        } else if loader_waits_for_monitor {
            return Self::LoaderTakesLock;
        } else if threads().any(|thread| checks_recorded_name(program, state, thread)) {
            return Self::DomainCheck;
        } else if any(&|cell| matches!(cell, Cell::Status(_))) {
            return if initializes {
                Self::InitializerAwaitsThread
            } else {
                Self::Joins
            };
        } else if any(&|cell| matches!(cell, Cell::LinkLock(_))) {
            return Self::LinkingAgainstLoader;
        } else if initializes && any(&|cell| !matches!(cell, Cell::Initialization(_))) {
            return Self::InitializerAgainstMonitor;
        }
        let awaited_supertype = threads().find_map(|thread| match thread.stack[..] {
            [.., below, top] if below.stage == Stage::Supertype => match top.activity {
                Activity::Initialize(supertype) => Some(supertype),
                _ => None,
            },
            _ => None,
        });
        let is_unregistered = |cell: &Cell| match *cell {
            Cell::NameLock(id) => !program[program[id].loader].parallel_capable,
            _ => false,
        };
        match awaited_supertype {
            Some(supertype) if program[supertype].is_interface => Self::InterfaceUsesImplementor,
            Some(_) => Self::SuperclassUsesSubclass,
            None if initializes => Self::MutualInitializers,
            None if any(&|cell| {
                matches!(
                    cell,
                    Cell::Monitor(_) | Cell::ClassMonitor(_) | Cell::Writer(_) | Cell::Counter
                )
            }) =>
            {
                Self::LockOrder
            }
            None if any(&|cell| matches!(cell, Cell::PackageLock(..))) => Self::PackageLocks,
            None if any(&is_unregistered) => Self::UnregisteredNameLocks,
            None if any(&|cell| !matches!(cell, Cell::NameLock(_))) => {
                Self::LoadersAgainstEachOther
            }
            None => Self::CircularAcrossLoaders,
        }
    }

    /// For a hang or an error. A duplicate definition is known by its cause, not by the state.
    pub(crate) fn of_failure(program: &Program, state: &State) -> Option<Self> {
        let spins_in_initializer = state
            .threads
            .iter()
            .filter(|thread| thread.status() == Status::Spinning)
            .any(|thread| {
                thread
                    .stack
                    .iter()
                    .any(|frame| matches!(frame.activity, Activity::Initialize(_)))
            });
        let failed = state
            .threads
            .iter()
            .any(|thread| thread.error == Some(Throwable::ExceptionInInitializerError));
        let mut pending = state.threads.iter().filter_map(|thread| thread.pending);
        let awaits_signal =
            pending.any(|op| matches!(program[op.cell], Cell::Latch(_) | Cell::Notifications(_)));
        spins_in_initializer
            .then_some(Self::EndlessInitializer)
            .or(awaits_signal.then_some(Self::NeverSignalled))
            .or(failed.then_some(Self::FailedInitializer))
    }

    /// Its name in JSON, such as `mutual-initializers`.
    pub fn name(self) -> String {
        let name = serde_json::to_value(self).expect("a shape is a string");
        name.as_str().unwrap_or_default().to_owned()
    }

    /// The fault in a few words.
    pub fn title(self) -> &'static str {
        self.words().0
    }

    /// How it is usually mended.
    pub fn fix(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::SuperclassUsesSubclass => (
                "a superclass's initializer needs its subclass",
                "Move the statics that need the subclass into a holder class, or into the subclass. If the API \
                 cannot change, initialize the superclass before starting threads.",
            ),
            Self::InterfaceUsesImplementor => (
                "an interface with default methods needs its implementor",
                "A default method makes every implementor initialize the interface first. Move the interface's \
                 constants into a holder class, behind a static method.",
            ),
            Self::MutualInitializers => (
                "initializers need each other",
                "Break the cycle: move what one initializer needs into a third class, or compute it on first use. \
                 If the API cannot change, initialize one of the classes before starting threads.",
            ),
            Self::InitializerAgainstMonitor => (
                "an initializer needs a lock that is held while its class is used",
                "Initialize the class before taking the lock, or take no lock in its initializer.",
            ),
            Self::InitializerAwaitsThread => (
                "an initializer waits for a thread that needs its class",
                "Do the work on the initializing thread, or start it after initialization. A lambda's body is a \
                 method of the class that it is written in, so another thread cannot run it until then.",
            ),
            Self::LinkingAgainstLoader => (
                "the verifier loads a class while the loader's holder waits to link",
                "Do not link or initialize classes while holding a loader's monitor, and \
                 register the loader as parallel-capable.",
            ),
            Self::UnregisteredNameLocks => (
                "a loader locks per name but is not parallel-capable",
                "The VM takes the monitor of such a loader too, in the other order. Call registerAsParallelCapable() \
                 in the static initializer of the loader's class.",
            ),
            Self::LoadersAgainstEachOther => (
                "loaders delegate to each other under their locks",
                "Register the loaders as parallel-capable, and lock getClassLoadingLock(name) in \
                 loadClass instead of the loader.",
            ),
            Self::CircularAcrossLoaders => (
                "a class hierarchy is circular across loaders",
                "These classes can never load. Break the circle among their supertypes.",
            ),
            Self::LockOrder => (
                "locks are taken in different orders",
                "Take these locks in one order everywhere. Any first use of a class can take its loader's lock.",
            ),
            Self::Joins => (
                "a thread is joined by one that it waits for",
                "Release locks before joining, and let no threads join in a circle.",
            ),
            Self::WriterBetweenReaders => (
                "a waiting writer holds back a reader that another reader needs",
                "A new reader queues behind a waiting writer. Do not wait for another thread, or use a class for the \
                 first time, under a read lock.",
            ),
            Self::ReadLockUpgrade => (
                "a reader waits for the write lock",
                "A read lock cannot be upgraded. Release it first, and test the condition again under the write lock.",
            ),
            Self::WaitUnderLock => (
                "a thread awaits a signal from one that it holds up",
                "`wait` gives up only its own monitor, and `await` none. Release other locks \
                 first, or signal before waiting.",
            ),
            Self::NeverSignalled => (
                "a thread awaits a signal that never comes",
                "Signal in a `finally` block, and notify after every change to the condition.",
            ),
            Self::DomainCheck => (
                "a loaded class's first use from another JAR takes the loader's lock",
                "Up to JDK 17 the VM checks each protection domain's first use of a name under the monitor of a \
                 serial loader. Register the loader as parallel-capable.",
            ),
            Self::LoaderTakesLock => (
                "loadClass needs a lock that is held while a class is loaded",
                "Any first use of a class can call loadClass. Log and notify listeners outside \
                 the loader's locks, or from another thread.",
            ),
            Self::PackageLocks => (
                "packages that extend each other are locked in different orders",
                "Lock getClassLoadingLock(name) instead of the package: a hierarchy has no cycle \
                 of names, but can have one of packages.",
            ),
            Self::EndlessInitializer => (
                "an initializer never ends",
                "Every thread that uses the class waits for its initializer. Move the loop into \
                 a method or a thread of its own.",
            ),
            Self::DuplicateDefinition => (
                "a loader defines a name twice",
                "In loadClass, lock getClassLoadingLock(name) and call findLoadedClass before defining.",
            ),
            Self::PackageRace => (
                "a loader defines a package twice",
                "Catch IllegalArgumentException around definePackage, and go on if the package is there by then.",
            ),
            Self::FailedInitializer => (
                "an initializer throws",
                "The class stays unusable for good. Catch the exception in the initializer, or \
                 move the work into a method that can be retried.",
            ),
        }
    }
}

/// Whether the thread waits for a loader's monitor only to have its protection domain checked.
fn checks_recorded_name(program: &Program, state: &State, thread: &Thread) -> bool {
    let Activity::CheckDomain(cell) = thread.top().activity else {
        return false;
    };
    state.cells.get(program[program.validated(cell)].dictionary) == DONE
}
