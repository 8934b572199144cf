//! The step language.

mod parse;

pub use parse::{List, parse};

use super::spelling::Word;
use crate::java::Throwable;
use crate::model::program::{Position, Test};
use crate::support::diagnostic::{Diagnostics, Span};

/// Each verb, and how it is written.
pub const FORMS: &[(&str, &str)] = &[
    ("new", "new C"),
    ("get", "get C.f"),
    ("put", "put C.f = 1"),
    ("assert", "assert C.f == 1"),
    ("print", "print text {C.f} text"),
    ("call", "call C.m"),
    ("literal", "literal C"),
    ("array", "array C"),
    ("forname", "forname C via L"),
    ("load", "load C via L"),
    ("link", "link C"),
    ("handle", "handle C.m"),
    ("invoke", "invoke C.m"),
    ("main", "main C"),
    ("cast", "cast C via L to T"),
    ("lock", "lock M"),
    ("unlock", "unlock M"),
    ("wait", "wait M until C.f == 1"),
    ("notify", "notify M"),
    ("await", "await LATCH"),
    ("signal", "signal LATCH"),
    ("start", "start T"),
    ("join", "join T"),
    ("throw", "throw exception"),
    ("try", "try STEP"),
    ("finally", "finally STEP"),
    ("spin", "spin"),
    ("work", "work 100"),
    ("keep", "keep C via L"),
    ("forget", "forget C via L"),
    ("drop", "drop L"),
    ("gc", "gc L"),
    ("find_loaded", "find_loaded"),
    ("ask", "ask parent"),
    ("define", "define"),
    ("then", "then STEP"),
    ("delegate", "delegate"),
];

#[derive(Clone, Debug)]
pub struct Step {
    pub kind: Kind,
    /// The loader that resolves its class, if not that of the code around it.
    pub via: Option<Word>,
    /// Whether it is under `try`.
    pub caught: bool,
    pub timing: Timing,
    /// In a `load_class`, the names for which it runs, if not all.
    pub pattern: Option<Word>,
    pub text: String,
    pub place: Position,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    InOrder,
    /// Only once `define` has defined the class.
    Then,
    /// When the block around it ends, however that ends.
    Finally,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Class(ClassUse, Word),
    Member(MemberUse, Member),
    Cast {
        class: Word,
        to: Word,
    },
    /// Real code of `referrer` resolves a class.
    Resolve {
        referrer: Word,
        class: Word,
    },
    Print(Vec<Part>),
    Lock(Monitor),
    Unlock(Monitor),
    Wait(Monitor, Member, Test),
    Notify(Monitor),
    Await(Word),
    Signal(Word),
    Start(Word),
    Join(Word),
    Throw(Throwable),
    Spin,
    Work(u32),
    Drop(Word),
    Collect(Word),
    FindLoaded,
    /// Asks a loader, or else the parent.
    Ask(Option<Word>),
    Define {
        retries: bool,
    },
    /// Asks and defines as the loader's `delegation` and `imports` say.
    Delegate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClassUse {
    New,
    /// A class literal or an array.
    Mention,

    ForName,
    Load,
    Link,
    Main,
    Keep,
    Forget,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemberUse {
    Get,
    Put(i32),
    Assert(Test),
    Call,
    Handle,
    Invoke,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub class: Word,
    pub name: Word,
}

#[derive(Clone, Debug)]
pub enum Part {
    Text(String),
    Argument(Member),
}

#[derive(Clone, Debug)]
pub enum Monitor {
    Named(Word),
    Loader(Word),
    Class(Word),
    Read(Word),
    Write(Word),
    /// A lock of the loader whose `load_class` this is.
    Own(OwnLock),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OwnLock {
    This,
    Name,
    Package,
}

impl Kind {
    /// Whether it can end a `loadClass` with the class.
    pub fn gets_class(&self) -> bool {
        matches!(
            self,
            Self::FindLoaded | Self::Ask(_) | Self::Define { .. } | Self::Delegate
        )
    }

    pub fn is_lock_or_unlock(&self) -> bool {
        matches!(self, Self::Lock(_) | Self::Unlock(_))
    }
}

impl Monitor {
    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Named(a), Self::Named(b))
            | (Self::Loader(a), Self::Loader(b))
            | (Self::Class(a), Self::Class(b))
            | (Self::Read(a), Self::Read(b))
            | (Self::Write(a), Self::Write(b)) => a.text == b.text,
            (Self::Own(a), Self::Own(b)) => a == b,
            _ => false,
        }
    }
}

impl Step {
    pub fn new(kind: Kind, text: String, place: Position) -> Self {
        Self {
            kind,
            via: None,
            caught: false,
            timing: Timing::InOrder,
            pattern: None,
            text,
            place,
        }
    }

    /// Whether a trace shows it by its effect, and so need not name it.
    pub fn shows_itself(&self) -> bool {
        let has_effect = matches!(
            self.kind,
            Kind::Print(_)
                | Kind::Member(MemberUse::Put(_), _)
                | Kind::Start(_)
                | Kind::Join(_)
                | Kind::Spin
                | Kind::Lock(_)
                | Kind::Drop(_)
                | Kind::Notify(_)
                | Kind::Signal(_)
                | Kind::Await(_)
        );
        (has_effect && !self.caught) || self.kind.gets_class() || self.timing == Timing::Finally
    }

    pub fn span(&self) -> Span {
        match &self.place {
            Position::Scenario(span) => span.clone(),
            Position::Java { .. } => Span::default(),
        }
    }
}

/// Reports the locks of a list of steps that do not nest.
pub fn check_nesting<'a>(steps: impl IntoIterator<Item = &'a Step>, diagnostics: &mut Diagnostics) {
    let mut open: Vec<(&Monitor, &Step)> = Vec::new();
    for step in steps {
        match &step.kind {
            Kind::Lock(monitor) => open.push((monitor, step)),
            Kind::Unlock(monitor) => {
                let Some(index) = open.iter().rposition(|(locked, _)| locked.is(monitor)) else {
                    diagnostics.advise(
                        &step.span(),
                        "this monitor is not locked here",
                        "locks nest within one list of steps",
                    );
                    continue;
                };
                if let Some((_, inner)) = open[index + 1..].last() {
                    diagnostics.advise(
                        &step.span(),
                        "locks are released out of order",
                        format!("`{}` came later, so it must end first", inner.text),
                    );
                }
                let (_, lock) = open.remove(index);
                let condition = |step: &'a Step| {
                    (
                        step.timing == Timing::Then,
                        step.pattern.as_ref().map(|word| &word.text),
                    )
                };
                if condition(lock) != condition(step) {
                    diagnostics.advise(
                        &step.span(),
                        "a lock and its unlock must run together",
                        "give both the same `then` and `for`",
                    );
                }
            }
            _ => {}
        }
    }
    for (_, step) in open {
        diagnostics.advise(
            &step.span(),
            "this lock is never released",
            "add its `unlock` to the same list of steps",
        );
    }
}
