//! An edge of the wait-for graph, and how sure it is.

/// What one thread waits for. Threads are numbered as in the dump.
#[derive(Clone)]
pub struct Wait {
    pub awaited: Awaited,
    /// None if no thread of the dump has it.
    pub holder: Option<usize>,
    /// The index of the holder's frame that has taken it.
    pub depth: usize,
    pub doubt: Option<Doubt>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Awaited {
    /// A class whose initializer runs.
    Initializer(String),
    /// A class that a thread has claimed, and whose supertypes it initializes first. That claim has no frame.
    Claim(String),
    /// A monitor or an explicit lock, by its name.
    Lock(String),
    /// A loader's monitor.
    Loader(String),
    /// The end of the holder's work.
    Task,
}

impl Awaited {
    pub fn class(&self) -> Option<&str> {
        match self {
            Self::Initializer(class) | Self::Claim(class) => Some(class),
            _ => None,
        }
    }
}

/// Why the dump allows another reading.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Doubt {
    MayBeRunning,
    WhichClass,
    WhichClaim,
    WhichNamesake,
    FramesHidden,
    HolderMissing,
    WhichOwner,
    WhichLoader,
    WhichTask,
    TimeLimit,
}

impl Doubt {
    /// The other reading, and what would settle it. The threads that it is about come before.
    pub fn words(self, has_classes: bool) -> String {
        let unless_given = |advice| if has_classes { "" } else { advice };
        let (reading, advice, further) = match self {
            Self::MayBeRunning => (
                "may be running, or waiting for a class: this form of dump calls both RUNNABLE.",
                " A dump by `jstack PID` tells them apart.",
                "",
            ),
            Self::WhichClass => (
                "may wait for another class, as the dump does not name it.",
                " A dump from JDK 17 or later does.",
                unless_given(" The classes would settle that too."),
            ),
            Self::WhichClaim => (
                "may wait for another thread, as a class has no frame while its supertypes are initialized.",
                "",
                unless_given(" The classes would settle that."),
            ),
            Self::WhichNamesake => (
                "may wait for another thread, as several loaders are initializing a class of that name.",
                " A later dump shows which of them go on.",
                "",
            ),
            Self::FramesHidden => (
                "may wait for another thread, as the dump leaves out frames.",
                " `jstack PID` shows those of platform threads, and `jcmd PID \
                 Thread.dump_to_file` those of virtual ones.",
                "",
            ),
            Self::HolderMissing => (
                "waits for a thread that is not shown.",
                " A whole dump would show it.",
                "",
            ),
            Self::WhichOwner => (
                "may wait for another thread, as the dump does not say who holds the lock.",
                " `jstack -l PID` does, except for a read lock.",
                "",
            ),
            Self::WhichLoader => (
                "may wait for another thread, as the VM's own locks have no line.",
                " A dump by ThreadMXBean names their owners.",
                "",
            ),
            Self::WhichTask => (
                "waits for work that no dump links to a thread.",
                " A later dump shows whether it ends.",
                unless_given(" The classes can show which thread has it."),
            ),
            Self::TimeLimit => (
                "waits with a time limit, and so may go on.",
                " A later dump would settle that.",
                "",
            ),
        };
        [reading, advice, further].concat()
    }
}

/// The first of the candidates, and the doubt if there is a second.
pub fn choose<T>(
    mut candidates: impl Iterator<Item = T>,
    doubt: Doubt,
) -> Option<(T, Option<Doubt>)> {
    let first = candidates.next()?;
    Some((first, candidates.next().map(|_| doubt)))
}
