//! Puts the lines of a text together into dumps and threads. It passes over whatever else a log has.

use rustc_hash::{FxHashMap, FxHashSet};

use super::line::{Line, classify};
use super::{Dump, Lock, State, Thread};

/// The dumps in the text, in order. Each has a thread with a frame.
pub fn parse(text: &str) -> Vec<Dump<'_>> {
    let mut parser = Parser::default();
    for line in text.lines().flat_map(|line| line.split('\r')) {
        parser.read(line);
    }
    parser.end_dump();
    parser.dumps
}

#[derive(Default)]
struct Parser<'a> {
    dumps: Vec<Dump<'a>>,
    dump: Dump<'a>,
    /// The names and ids of its threads. One that comes again begins the next dump.
    seen: FxHashSet<(&'a str, &'a str)>,
    /// The thread that lines are about.
    current: Option<usize>,
    /// Whether frames are still that thread's, and whether a blank line has come since its last.
    takes_frames: bool,
    is_after_blank: bool,
    column: usize,
    released: Vec<(usize, Option<Lock<'a>>)>,
    /// The threads by name, once the JVM's report of a deadlock has begun.
    reported: Option<FxHashMap<&'a str, usize>>,
}

impl<'a> Parser<'a> {
    fn read(&mut self, line: &'a str) {
        match classify(line) {
            Line::Header { thread, column } => {
                let is_repeated =
                    !self.seen.insert((thread.name, thread.id)) && !thread.id.is_empty();
                if is_repeated || (self.dump.has_end && self.reported.is_none()) {
                    self.end_dump();
                    self.seen.insert((thread.name, thread.id));
                }
                self.column = column;
                self.dump.threads.push(thread);
                self.begin_thread(self.dump.threads.len() - 1);
            }
            Line::DumpBegins => {
                self.end_dump();
                self.dump.has_beginning = true;
            }
            Line::DumpEnds => {
                self.dump.has_end = true;
                self.current = None;
            }
            Line::ReportBegins => {
                // Of namesakes, the report is about one that waits.
                let mut order: Vec<_> = self.dump.threads.iter().enumerate().collect();
                order.sort_by_key(|it| it.1.wanted.is_some() || it.1.state == State::Blocked);
                self.reported.get_or_insert_with(|| {
                    order
                        .into_iter()
                        .map(|(number, it)| (it.name, number))
                        .collect()
                });
                self.current = None;
            }
            Line::Reported(name) => self.report(name),
            Line::Other => self.pass_over(line),
            detail => self.add(detail),
        }
    }

    fn begin_thread(&mut self, number: usize) {
        self.current = Some(number);
        self.takes_frames = self.dump.threads[number].frames.is_empty();
        self.is_after_blank = false;
    }

    fn report(&mut self, name: &'a str) {
        let Some(reported) = &mut self.reported else {
            return;
        };
        let threads = &mut self.dump.threads;
        let number = *reported.entry(name).or_insert_with(|| {
            threads.push(Thread {
                name,
                state: State::Blocked,
                ..Thread::default()
            });
            threads.len() - 1
        });
        self.begin_thread(number);
    }

    /// A log line can stand amid a thread's frames. But the frames after an exception's message are that exception's.
    fn pass_over(&mut self, line: &str) {
        let is_throwable = |word: &str| {
            word.contains('.')
                && ["Exception", "Error", "Throwable"]
                    .iter()
                    .any(|it| word.ends_with(it))
        };
        if line.trim_end().len() <= self.column || line.trim().is_empty() {
            self.is_after_blank = true;
        } else if self.is_after_blank || line.split([' ', ':']).any(is_throwable) {
            if let Some(number) = self
                .current
                .filter(|_| self.takes_frames && !self.is_after_blank)
            {
                self.dump.threads[number].is_cut = true;
            }
            self.takes_frames = false;
        }
    }

    fn add(&mut self, detail: Line<'a>) {
        let Some(number) = self.current else { return };
        let thread = &mut self.dump.threads[number];
        match detail {
            Line::Frame(frame) if self.takes_frames => {
                thread.frames.push(frame);
                self.is_after_blank = false;
            }
            Line::State(state) if self.takes_frames => thread.state = state,
            Line::AwaitsClass(class) => thread.awaited_class = Some(class),
            Line::Holds(lock) => thread
                .held
                .push((thread.frames.len().saturating_sub(1), lock)),
            Line::Wants(lock) => thread.wanted = thread.wanted.or(Some(lock)),
            Line::HeldBy(name) => thread.owner = Some(name),
            Line::Released(lock) => self.released.push((number, lock)),
            // The header of a carrier does not say what its virtual thread does.
            Line::Carrying => (thread.is_cut, thread.awaits_class) = (true, None),
            Line::Mounted => {
                thread.is_cut = false;
                thread.frames.clear();
            }
            Line::Ellipsis if self.takes_frames => thread.is_cut = true,
            _ => {}
        }
    }

    fn end_dump(&mut self) {
        let Self {
            mut dumps,
            mut dump,
            released,
            ..
        } = std::mem::take(self);
        // A thread in `Object.wait` still shows the monitor that it has given up.
        for (number, lock) in released {
            let thread = &mut dump.threads[number];
            let given_up = lock.or(thread.held.first().map(|it| it.1).filter(|_| {
                thread
                    .frames
                    .first()
                    .is_some_and(|it| it.class == "java.lang.Object")
            }));
            thread
                .held
                .retain(|it| Some(it.1.id) != given_up.map(|lock| lock.id));
        }
        for thread in &mut dump.threads {
            let wanted = thread.wanted.map(|lock| lock.id);
            thread.held.retain(|it| Some(it.1.id) != wanted);
            let is_in_wait = thread
                .frames
                .first()
                .is_some_and(|it| it.class == "java.lang.Object" && it.method.starts_with("wait"));
            let may_await_class = matches!(thread.state, State::Runnable | State::Unknown)
                && !is_in_wait
                && !thread.frames.is_empty();
            thread.awaits_class = match thread.awaits_class {
                _ if thread.awaited_class.is_some() => Some(true),
                _ if !may_await_class => Some(false),
                marked => marked,
            };
        }
        if dump
            .threads
            .iter()
            .any(|it| !it.frames.is_empty() || it.owner.is_some())
        {
            dumps.push(dump);
        }
        self.dumps = dumps;
    }
}
