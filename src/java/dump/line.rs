//! What one line of a dump says. A logger may have put anything before it, so nothing is expected at its start.

use super::{Frame, Lock, State, Thread};

pub enum Line<'a> {
    Frame(Frame<'a>),
    /// A thread begins. `column` is how long the logger's prefix is.
    Header {
        thread: Thread<'a>,
        column: usize,
    },
    State(State),
    AwaitsClass(&'a str),
    Holds(Lock<'a>),
    Wants(Lock<'a>),
    /// `Object.wait` has given this monitor up, if the line names it.
    Released(Option<Lock<'a>>),
    /// The thread is a carrier. A virtual thread's frames follow if it is `Mounted`.
    Carrying,
    Mounted,
    Ellipsis,
    /// The locks that a thread holds and that are no monitors follow.
    Synchronizers,
    DumpBegins,
    DumpEnds,
    /// The JVM's report of a deadlock begins, names a thread, and says who holds what that one wants.
    ReportBegins,
    Reported(&'a str),
    HeldBy(&'a str),
    Other,
}

pub fn classify(line: &str) -> Line<'_> {
    let line = line.trim_end();
    if let Some(frame) = frame(line) {
        return Line::Frame(frame);
    }
    lock(line)
        .or_else(|| header(line))
        .unwrap_or_else(|| marker(line))
}

fn after<'a>(line: &'a str, words: &str) -> Option<&'a str> {
    Some(line.split_once(words)?.1.trim_start())
}

fn last_word(text: &str) -> (&str, &str) {
    text.rsplit_once(char::is_whitespace)
        .map_or(("", text), |(before, word)| (before.trim_end(), word))
}

fn number(text: &str) -> Option<u16> {
    text[..text
        .find(|c: char| !c.is_ascii_digit())
        .unwrap_or(text.len())]
        .parse()
        .ok()
}

/// `at a.B.m(B.java:1)`, with a module before the class or before the file, or jhsdb's `- a.B.m(int) @bci=5, line=21`.
fn frame(line: &str) -> Option<Frame<'_>> {
    let (call, rest) = line.split_once(" @bci=").unwrap_or((line, ""));
    let (head, place) = call.strip_suffix(')')?.rsplit_once('(')?;
    let (before, name) = last_word(head);
    if !(before.is_empty() || before.ends_with("at") || !rest.is_empty()) {
        return None;
    }
    let (class, method) = name.rsplit_once('.')?;
    // A hidden class, such as a lambda's, has an address after its name.
    let end = class
        .find("$$Lambda")
        .map(|at| at + "$$Lambda".len())
        .or_else(|| class.find("/0x"));
    let class = class[..end.unwrap_or(class.len())].rsplit('/').next()?;
    // A web page takes `<clinit>` for a tag, and drops it.
    let method = if method.is_empty() {
        "<clinit>"
    } else {
        method
    };
    if !rest.is_empty() {
        let line = after(rest, "line=").and_then(number);
        return Some(Frame {
            class,
            method,
            file: "",
            line,
            is_native: line.is_none() && end.is_none(),
        });
    }
    let place = place.rsplit('/').next()?;
    let (file, line) = place
        .rsplit_once(':')
        .map_or((place, None), |(file, line)| (file, number(line)));
    let is_native = place == "Native Method";
    Some(Frame {
        class,
        method,
        file: if file.contains(' ') { "" } else { file },
        line,
        is_native,
    })
}

/// `<0x1> (a a.B)`, `<a.B@1>`, `a.B@1`, or the report's `(object 0x1, a a.B)`.
fn object(text: &str) -> Option<Lock<'_>> {
    let text = text
        .trim_start_matches(['<', '('])
        .trim_start_matches("object ");
    let id = text.split(['>', ',', ' ']).next()?;
    let described = after(text, "(a ")
        .or_else(|| after(text, ", a "))
        .and_then(|it| it.split(')').next());
    let class = described.or_else(|| Some(id.split_once('@')?.0))?;
    (id != "no").then_some(Lock { id, class })
}

fn lock(line: &str) -> Option<Line<'_>> {
    if let Some(text) = after(line, "waiting to lock monitor ")
        .and_then(|it| after(it, " "))
        .or_else(|| after(line, "waiting for ownable synchronizer "))
    {
        return object(text).map(Line::Wants);
    }
    let mut items = line
        .match_indices('-')
        .map(|(at, _)| &line[at + 1..])
        .filter(|it| it.starts_with(char::is_whitespace))
        .map(str::trim_start);
    items.find_map(|item| {
        let following = |words: &str| item.strip_prefix(words).map(str::trim_start);
        if let Some(class) = following("waiting on the Class initialization monitor for") {
            Some(Line::AwaitsClass(class))
        } else if let Some(text) = following("waiting on") {
            Some(Line::Released(object(text)))
        } else if let Some(text) = following("locked") {
            object(text).map(Line::Holds)
        } else if let Some(text) = [
            "waiting to lock",
            "waiting to re-lock in wait()",
            "blocked on",
            "parking to wait for",
        ]
        .into_iter()
        .find_map(following)
        {
            object(text).map(Line::Wants)
        } else {
            // An entry of the list of synchronizers.
            object(item)
                .filter(|it| item.starts_with('<') || item == it.id)
                .map(Line::Holds)
        }
    })
}

pub fn state(word: &str) -> Option<State> {
    Some(
        match word.trim_matches(|c: char| !c.is_ascii_alphabetic()) {
            "RUNNABLE" => State::Runnable,
            "BLOCKED" => State::Blocked,
            "WAITING" => State::Waiting,
            "TIMED_WAITING" => State::TimedWaiting,
            _ => return None,
        },
    )
}

fn header(line: &str) -> Option<Line<'_>> {
    let (column, mut thread, rest) = quoted_header(line).or_else(|| bracketed_header(line))?;
    thread.state = rest.split(' ').find_map(state).unwrap_or_default();
    let field = |key: &str| rest.split(' ').find_map(|word| word.strip_prefix(key));
    thread.id = field("tid=")
        .or_else(|| field("Id="))
        .or_else(|| field("#"))
        .unwrap_or(thread.id);
    thread.cpu =
        field("cpu=").and_then(|it| it.trim_end_matches("ms").replace(',', ".").parse().ok());
    if field("nid=").is_some() {
        // Once the state is known, this says whether that is a wait for a class.
        thread.awaits_class = Some(rest.contains("in Object.wait()"));
    }
    if let Some(owner) = after(rest, " owned by \"") {
        thread.owner = owner.rsplit_once('"').map(|it| it.0);
        thread.wanted = after(rest, " on ").and_then(object);
    }
    Some(Line::Header { thread, column })
}

/// `"name" #1 prio=5 ...`, `"name" Id=1 RUNNABLE` or `#1 "name"`. A name can have quotes in it.
fn quoted_header(line: &str) -> Option<(usize, Thread<'_>, &str)> {
    const OPENINGS: [&str; 9] = [
        "#", "prio=", "daemon", "Id=", "os_prio=", "tid=", "virtual", "- Thread", "Id ",
    ];
    let (before, quoted) = line.split_once('"')?;
    let (prefix, word) = last_word(before.trim_end());
    let id = word
        .strip_prefix('#')
        .filter(|it| number(it.get(..1).unwrap_or_default()).is_some());
    let ends_name = |rest: &str| match rest.strip_prefix(' ') {
        Some(rest) => {
            OPENINGS.iter().any(|it| rest.starts_with(it))
                || rest.split(' ').next().and_then(state).is_some()
        }
        None => rest.is_empty() && (id.is_some() || before.is_empty()),
    };
    let end = quoted
        .match_indices('"')
        .map(|it| it.0)
        .find(|&at| ends_name(&quoted[at + 1..]))?;
    let column = if id.is_some() {
        prefix.len()
    } else {
        before.len()
    };
    Some((
        column,
        Thread {
            name: &quoted[..end],
            id: id.unwrap_or_default(),
            ..Thread::default()
        },
        &quoted[end + 1..],
    ))
}

/// What `Thread.toString` gives: `Thread[#1,name,5,main]`, `Thread[name,5,main]` or `VirtualThread[#1,name]/runnable`.
fn bracketed_header(line: &str) -> Option<(usize, Thread<'_>, &str)> {
    let (before, inside) = line.split_once("Thread[")?;
    let is_virtual = before.ends_with("Virtual");
    let (inside, rest) = if is_virtual {
        inside.split_once("]/")?
    } else {
        inside.rsplit_once(']')?
    };
    let (id, inside) = inside
        .strip_prefix('#')
        .map_or(("", inside), |it| it.split_once(',').unwrap_or((it, it)));
    let name = if is_virtual {
        inside
    } else {
        inside.rsplitn(3, ',').nth(2)?
    };
    // A log line that merely mentions a thread has more to say after it.
    (rest.split_whitespace().count() <= 2).then(|| {
        (
            before.len(),
            Thread {
                name,
                id,
                ..Thread::default()
            },
            rest,
        )
    })
}

fn marker(line: &str) -> Line<'_> {
    let has = |words: &str| line.contains(words);
    if let Some(state) = after(line, "State:").and_then(|it| state(it.split(' ').next()?)) {
        Line::State(state)
    } else if let Some(name) =
        after(line, "which is held by \"").and_then(|it| it.strip_suffix('"'))
    {
        Line::HeldBy(name)
    } else if let Some(name) = line
        .strip_suffix("\":")
        .and_then(|it| Some(it.split_once('"')?.1))
    {
        Line::Reported(name)
    } else if last_word(line).1 == "..." {
        Line::Ellipsis
    } else if has("Locked ownable synchronizers") || has("Number of locked synchronizers") {
        Line::Synchronizers
    } else if has("Carrying virtual thread") {
        Line::Carrying
    } else if has("Mounted virtual thread") {
        Line::Mounted
    } else if has("Java-level deadlock") {
        Line::ReportBegins
    } else if has("Full thread dump") {
        Line::DumpBegins
    } else if has("JNI global ref") {
        Line::DumpEnds
    } else {
        Line::Other
    }
}
