//! One line of text to a [`Step`].

use super::{ClassUse, FORMS, Kind, Member, MemberUse, Monitor, OwnLock, Part, Step, Timing};
use crate::java::Throwable;
use crate::model::program::{Position, Test};
use crate::scenario::spelling::Word;
use crate::support::diagnostic::{Diagnostics, Span};

/// The kind of list that a step stands in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum List {
    Ordinary,
    LoadClass,
    /// The `load_class` of a policy, which fits any loader and so can name nothing of a scenario.
    Policy,
}

/// Parses `text`, which the file spells as `raw` at `span`.
pub fn parse(
    text: &str,
    raw: &str,
    span: Span,
    list: List,
    diagnostics: &mut Diagnostics,
) -> Option<Step> {
    // With escapes in the string, its parts cannot be told apart in the file.
    let start = raw
        .get(1..)
        .and_then(|quoted| quoted.find(text))
        .map(|at| span.start + 1 + at);
    let parser = Parser {
        text,
        start,
        span: span.clone(),
        list,
        diagnostics,
    };
    let (mut verb, mut rest) = first_word(text);
    let mut timing = Timing::InOrder;
    if matches!(verb, "then" | "finally") && !rest.is_empty() {
        timing = if verb == "then" {
            Timing::Then
        } else {
            Timing::Finally
        };
        (verb, rest) = first_word(rest);
    }
    let caught = verb == "try";
    while verb == "try" && !rest.is_empty() {
        (verb, rest) = first_word(rest);
    }
    let mut pattern = None;
    if list != List::Ordinary && verb != "print" {
        (rest, pattern) = match first_word(rest) {
            ("for", pattern) if !pattern.is_empty() => (&rest[..0], Some(pattern)),
            _ => split_at_keyword(rest, "for"),
        };
    }
    let pattern = pattern.map(|pattern| parser.word(pattern));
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
    let step = Step {
        kind,
        via,
        caught,
        timing,
        pattern,
        text: text.trim().to_owned(),
        place: Position::Scenario(span),
    };
    if let Some((message, help)) = misuse(&step, verb, list) {
        diagnostics.advise(&step.span(), message, help);
        return None;
    }
    Some(step)
}

/// What is wrong with a well-formed step where it stands, and what to do.
fn misuse(step: &Step, verb: &str, list: List) -> Option<(String, &'static str)> {
    let kind = &step.kind;
    let is_deferred = step.timing == Timing::Finally;
    let names_nothing = match kind {
        Kind::Lock(monitor) | Kind::Unlock(monitor) => {
            !matches!(monitor, Monitor::Loader(_) | Monitor::Class(_)) && step.via.is_none()
        }
        _ => matches!(
            kind,
            Kind::FindLoaded
                | Kind::Ask(None)
                | Kind::Define { .. }
                | Kind::Delegate
                | Kind::Work(_)
        ),
    };
    Some(if kind.is_lock_or_unlock() && step.caught {
        (
            format!("`try` cannot cover `{verb}` alone"),
            "put the block in a method, and `try call` that",
        )
    } else if kind.is_lock_or_unlock() && is_deferred {
        (
            format!("`finally` cannot cover `{verb}` alone"),
            "put the block in a method, and `finally call` that",
        )
    } else if matches!(kind, Kind::Delegate) && list != List::Policy {
        (
            "`delegate` is for a policy".to_owned(),
            "write the loader's `ask` and `define` steps",
        )
    } else if list == List::Ordinary && (kind.gets_class() || step.timing == Timing::Then) {
        let verb = if kind.gets_class() { verb } else { "then" };
        (
            format!("`{verb}` is a step of a loader"),
            "it can stand only in `load_class`",
        )
    } else if kind.gets_class() && (step.caught || step.timing != Timing::InOrder) {
        (
            format!("`{verb}` cannot follow `try`, `then` or `finally`"),
            "`define or find_loaded` catches a duplicate definition",
        )
    } else if list == List::Policy && !names_nothing {
        (
            format!("a policy cannot have this `{verb}` step"),
            "it can lock, `work`, `find_loaded`, `delegate`, `ask parent` and `define`",
        )
    } else if matches!(
        kind,
        Kind::Wait(Monitor::Read(_) | Monitor::Write(_), ..)
            | Kind::Notify(Monitor::Read(_) | Monitor::Write(_))
    ) {
        (
            format!("`{verb}` needs a monitor"),
            "a read-write lock is not one",
        )
    } else {
        return None;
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
    list: List,
    diagnostics: &'a mut Diagnostics,
}

impl Parser<'_> {
    fn kind(&self, verb: &str, rest: &str) -> Option<(Kind, Option<Word>)> {
        let kind = match verb {
            "print" => Kind::Print(self.parts(rest)?),
            "start" => Kind::Start(self.name(rest)?),
            "join" => Kind::Join(self.name(rest)?),
            "await" => Kind::Await(self.single(rest)?),
            "signal" => Kind::Signal(self.single(rest)?),
            "find_loaded" => rest.is_empty().then_some(Kind::FindLoaded)?,
            "delegate" => rest.is_empty().then_some(Kind::Delegate)?,
            "ask" if rest == "parent" => Kind::Ask(None),
            "ask" => Kind::Ask(Some(self.name(rest)?)),
            "define" if rest.is_empty() => Kind::Define { retries: false },
            "define" if first_word(rest) == ("or", "find_loaded") => Kind::Define { retries: true },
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
                let (field, test) = self.condition(rest)?;
                Some(Kind::Member(MemberUse::Assert(test), field))
            }
            "wait" => {
                let (monitor, condition) = split_at_keyword(rest, "until");
                let (field, test) = self.condition(condition?)?;
                Some(Kind::Wait(self.monitor(monitor)?, field, test))
            }
            "notify" => Some(Kind::Notify(self.monitor(rest)?)),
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

    fn single(&self, part: &str) -> Option<Word> {
        self.name(part)
            .filter(|word| !word.text.contains(char::is_whitespace))
    }

    fn condition(&self, part: &str) -> Option<(Member, Test)> {
        let (field, value) = part.rsplit_once("==").or_else(|| part.rsplit_once("!="))?;
        let value = value.trim().parse().ok()?;
        let is_equality = part[field.len()..].starts_with('=');
        Some((
            self.member(field)?,
            if is_equality {
                Test::Equal(value)
            } else {
                Test::Unequal(value)
            },
        ))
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
            ("this", "") if self.list != List::Ordinary => Monitor::Own(OwnLock::This),
            ("name", "") if self.list != List::Ordinary => Monitor::Own(OwnLock::Name),
            ("package", "") if self.list != List::Ordinary => Monitor::Own(OwnLock::Package),
            (_, "") => Monitor::Named(self.name(part)?),
            ("loader", name) => Monitor::Loader(self.word(name)),
            ("read", name) => Monitor::Read(self.single(name)?),
            ("write", name) => Monitor::Write(self.single(name)?),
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
