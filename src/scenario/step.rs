//! The step language: one line of text to a [`Step`].

use super::word::Word;
use crate::java::Throwable;
use crate::model::program::Position;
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
    ("start", "start T"),
    ("join", "join T"),
    ("throw", "throw exception"),
    ("try", "try STEP"),
    ("spin", "spin"),
    ("work", "work 100"),
    ("keep", "keep C via L"),
    ("forget", "forget C via L"),
    ("drop", "drop L"),
    ("gc", "gc L"),
];

#[derive(Clone, Debug)]
pub struct Step {
    pub kind: Kind,
    /// The loader that resolves its class, if not that of the code around it.
    pub via: Option<Word>,
    /// Whether it is under `try`.
    pub caught: bool,
    pub text: String,
    pub place: Position,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Class(ClassUse, Word),
    Member(MemberUse, Member),
    Cast { class: Word, to: Word },
    Print(Vec<Part>),
    Lock(Monitor),
    Unlock(Monitor),
    Start(Word),
    Join(Word),
    Throw(Throwable),
    Spin,
    Work(u32),
    Drop(Word),
    Collect(Word),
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
    Assert { equal: bool, value: i32 },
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
}

impl Monitor {
    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Named(a), Self::Named(b))
            | (Self::Loader(a), Self::Loader(b))
            | (Self::Class(a), Self::Class(b)) => a.text == b.text,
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
        );
        has_effect && !self.caught
    }

    pub fn span(&self) -> Span {
        match &self.place {
            Position::Scenario(span) => span.clone(),
            Position::Java { .. } => Span::default(),
        }
    }
}

/// Parses `text`, which the file spells as `raw` at `span`.
pub fn parse(text: &str, raw: &str, span: Span, diagnostics: &mut Diagnostics) -> Option<Step> {
    // With escapes in the string, its parts cannot be told apart in the file.
    let start = raw
        .get(1..)
        .and_then(|quoted| quoted.find(text))
        .map(|at| span.start + 1 + at);
    let parser = Parser {
        text,
        start,
        span: span.clone(),
        diagnostics,
    };
    let (mut verb, mut rest) = first_word(text);
    let caught = verb == "try";
    while verb == "try" && !rest.is_empty() {
        (verb, rest) = first_word(rest);
    }
    let Some((_, form)) = FORMS.iter().find(|(known, _)| *known == verb) else {
        let at = parser.word(verb).span;
        parser
            .diagnostics
            .unknown(&at, "step", verb, FORMS.iter().map(|(verb, _)| *verb));
        return None;
    };
    let Some((kind, via)) = parser.kind(verb, rest) else {
        let help = match verb {
            "assert" => "write `assert C.f == 1` or `assert C.f != 0`".to_owned(),
            "throw" => "write `throw exception` or `throw error`".to_owned(),
            "print" => "a print argument is `{C.f}`; write `{{` for a brace".to_owned(),
            _ => format!("write `{form}`"),
        };
        diagnostics.advise(&span, format!("malformed `{verb}` step"), help);
        return None;
    };
    if caught && matches!(kind, Kind::Lock(_) | Kind::Unlock(_)) {
        diagnostics.advise(
            &span,
            format!("`try` cannot cover `{verb}` alone"),
            "put the block in a method, and `try call` that",
        );
    }
    Some(Step {
        kind,
        via,
        caught,
        text: text.trim().to_owned(),
        place: Position::Scenario(span),
    })
}

fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(char::is_whitespace)
        .map_or((text, &text[text.len()..]), |(word, rest)| {
            (word, rest.trim_start())
        })
}

/// Splits at the last place where `keyword` stands as a word of its own.
fn split_at_keyword<'a>(text: &'a str, keyword: &str) -> (&'a str, Option<&'a str>) {
    let mut splits = text
        .rmatch_indices(keyword)
        .map(|(at, _)| (&text[..at], &text[at + keyword.len()..]));
    let split = splits.find(|(before, after)| {
        before.ends_with(char::is_whitespace) && after.starts_with(char::is_whitespace)
    });
    split.map_or((text, None), |(before, after)| {
        (before.trim_end(), Some(after.trim_start()))
    })
}

struct Parser<'a> {
    text: &'a str,
    /// Where `text` begins in the file.
    start: Option<usize>,
    span: Span,
    diagnostics: &'a mut Diagnostics,
}

impl Parser<'_> {
    fn kind(&self, verb: &str, rest: &str) -> Option<(Kind, Option<Word>)> {
        let kind = match verb {
            "print" => Kind::Print(self.parts(rest)?),
            "start" => Kind::Start(self.name(rest)?),
            "join" => Kind::Join(self.name(rest)?),
            "drop" => Kind::Drop(self.name(rest)?),
            "gc" => Kind::Collect(self.name(rest)?),
            "work" => Kind::Work(rest.parse().ok()?),
            "spin" => rest.is_empty().then_some(Kind::Spin)?,
            "throw" if rest == "exception" => Kind::Throw(Throwable::RuntimeException),
            "throw" if rest == "error" => Kind::Throw(Throwable::Error),
            _ => {
                let (rest, to) = if verb == "cast" {
                    split_at_keyword(rest, "to")
                } else {
                    (rest, None)
                };
                let (rest, via) = split_at_keyword(rest, "via");
                return Some((
                    self.resolving(verb, rest, to)?,
                    via.map(|loader| self.word(loader)),
                ));
            }
        };
        Some((kind, None))
    }

    /// The steps that can name a class, and so a loader too.
    fn resolving(&self, verb: &str, rest: &str, to: Option<&str>) -> Option<Kind> {
        let class = |how| Some(Kind::Class(how, self.name(rest)?));
        let member = |how, text| Some(Kind::Member(how, self.member(text)?));
        match verb {
            "new" => class(ClassUse::New),
            "literal" | "array" => class(ClassUse::Mention),
            "forname" => class(ClassUse::ForName),
            "load" => class(ClassUse::Load),
            "link" => class(ClassUse::Link),
            "main" => class(ClassUse::Main),
            "keep" => class(ClassUse::Keep),
            "forget" => class(ClassUse::Forget),
            "cast" => Some(Kind::Cast {
                class: self.name(rest)?,
                to: self.name(to.unwrap_or(rest))?,
            }),
            "get" => member(MemberUse::Get, rest),
            "call" => member(MemberUse::Call, rest),
            "handle" => member(MemberUse::Handle, rest),
            "invoke" => member(MemberUse::Invoke, rest),
            "put" => {
                let (field, value) = rest
                    .rsplit_once('=')
                    .filter(|(field, _)| !field.ends_with(['=', '!']))?;
                member(MemberUse::Put(value.trim().parse().ok()?), field)
            }
            "assert" => {
                let (field, value) = rest.rsplit_once("==").or_else(|| rest.rsplit_once("!="))?;
                let equal = rest[field.len()..].starts_with('=');
                member(
                    MemberUse::Assert {
                        equal,
                        value: value.trim().parse().ok()?,
                    },
                    field,
                )
            }
            "lock" => Some(Kind::Lock(self.monitor(rest)?)),
            "unlock" => Some(Kind::Unlock(self.monitor(rest)?)),
            _ => None,
        }
    }

    /// `part` is a slice of the step's text.
    fn word(&self, part: &str) -> Word {
        let offset = part.as_ptr() as usize - self.text.as_ptr() as usize;
        let span = self
            .start
            .filter(|_| !part.is_empty())
            .map(|start| start + offset..start + offset + part.len());
        Word {
            text: part.into(),
            span: span.unwrap_or_else(|| self.span.clone()),
        }
    }

    fn name(&self, part: &str) -> Option<Word> {
        let part = part.trim();
        (!part.is_empty()).then(|| self.word(part))
    }

    fn member(&self, part: &str) -> Option<Member> {
        let (class, name) = part.rsplit_once('.')?;
        Some(Member {
            class: self.name(class)?,
            name: self.name(name)?,
        })
    }

    fn monitor(&self, part: &str) -> Option<Monitor> {
        Some(match first_word(part) {
            (_, "") => Monitor::Named(self.name(part)?),
            ("loader", name) => Monitor::Loader(self.word(name)),
            ("class", name) => Monitor::Class(self.word(name)),
            _ => return None,
        })
    }

    fn parts(&self, mut rest: &str) -> Option<Vec<Part>> {
        let mut parts = Vec::new();
        while let Some((text, after)) = rest.split_once('{') {
            parts.push(Part::Text(text.replace("}}", "}")));
            if let Some(after) = after.strip_prefix('{') {
                parts.push(Part::Text("{".to_owned()));
                rest = after;
            } else {
                let (argument, after) = after.split_once('}')?;
                parts.push(Part::Argument(self.member(argument)?));
                rest = after;
            }
        }
        parts.push(Part::Text(rest.replace("}}", "}")));
        Some(parts)
    }
}
