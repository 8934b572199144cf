//! Which lock a thread waits for, and which thread holds it.

use rustc_hash::FxHashMap;

use super::bytecode::Bytecode;
use super::wait::{Awaited, Doubt, Wait, choose};
use crate::java::dump::{Lock, State, Thread};
use crate::java::without_package;

/// A thread, and the index of one of its frames.
type Place = (usize, usize);

struct Holders<'d, 'a> {
    threads: &'d [Thread<'a>],
    bytecode: &'d Bytecode<'a>,
    by_id: FxHashMap<&'a str, Place>,
    by_name: FxHashMap<&'a str, usize>,
    /// By the bytecode, the frames that hold the lock in a field. By the text, the waiters for a class that have a frame in a class.
    by_field: FxHashMap<String, Vec<Place>>,
    by_frame: FxHashMap<&'a str, Vec<Place>>,
    /// The threads inside a `loadClass`, for which the VM may hold a lock.
    loading: Vec<Place>,
}

/// Gives a wait to each thread that has none yet, and wants a lock.
pub fn add_lock_waits<'a>(
    threads: &[Thread<'a>],
    bytecode: &Bytecode<'a>,
    waits: &mut [Option<Wait>],
) {
    let mut holders = Holders {
        threads,
        bytecode,
        by_id: FxHashMap::default(),
        by_name: FxHashMap::default(),
        by_field: FxHashMap::default(),
        by_frame: FxHashMap::default(),
        loading: Vec::new(),
    };
    for (number, thread) in threads.iter().enumerate() {
        holders.by_id.extend(
            thread
                .held
                .iter()
                .map(|&(depth, lock)| (lock.id, (number, depth))),
        );
        holders.by_name.insert(thread.name, number);
        holders.loading.extend(
            thread
                .frames
                .iter()
                .rposition(|it| matches!(it.method, "loadClass" | "findClass") && !it.is_of_jdk())
                .map(|depth| (number, depth)),
        );
        let wanted = holders.field_wanted(thread);
        for (depth, frame) in thread.frames.iter().enumerate() {
            // A thread at the start of a block may be about to enter it, unless it is known to wait for a class.
            let code = bytecode.at(frame);
            for field in code
                .iter()
                .flat_map(|it| &it.held)
                .filter(|&it| Some(it) != wanted.as_ref() || waits[number].is_some())
            {
                add(
                    holders.by_field.entry(field.clone()).or_default(),
                    (number, depth),
                );
            }
            if waits[number].is_some() {
                add(
                    holders.by_frame.entry(frame.class).or_default(),
                    (number, depth),
                );
            }
        }
    }
    // A thread that is stuck is the likelier holder.
    let is_stuck =
        |number: usize| waits[number].is_some() || threads[number].state == State::Blocked;
    for places in holders.by_field.values_mut().chain([&mut holders.loading]) {
        places.sort_by_key(|it| !is_stuck(it.0));
    }
    for (number, wait) in waits.iter_mut().enumerate() {
        if wait.is_none() {
            *wait = holders.wait_of(number);
        }
    }
}

fn add(places: &mut Vec<Place>, place: Place) {
    if places.last().is_none_or(|last| last.0 != place.0) {
        places.push(place);
    }
}

/// Whether the thread is parked for a lock, and not for a signal.
pub fn is_in_explicit_lock(thread: &Thread) -> bool {
    let is_lock =
        |class: &str| class.contains("locks.Reentrant") || class.ends_with("locks.StampedLock");
    thread.state != State::Runnable
        && thread.top_jdk_frames().any(|it| {
            is_lock(it.class) && (it.method.starts_with("lock") || it.method.ends_with("Lock"))
        })
}

fn awaited(lock: Lock) -> Awaited {
    let hash = lock
        .id
        .rsplit(['@', 'x'])
        .next()
        .unwrap_or_default()
        .trim_start_matches('0');
    let class = lock.class.split("$Nonfair").next().unwrap_or_default();
    match class.strip_prefix("java.lang.Class for ") {
        Some(class) => Awaited::Lock(format!("{class}.class")),
        // The VM links a class under the monitor of an array that it keeps for that.
        None if class == "[I" => Awaited::Lock(format!("LinkLock@{hash}")),
        None if class.ends_with("Loader") => {
            Awaited::Loader(format!("{}@{hash}", without_package(class)))
        }
        None => Awaited::Lock(format!("{}@{hash}", without_package(class))),
    }
}

impl<'a> Holders<'_, 'a> {
    fn wait_of(&self, number: usize) -> Option<Wait> {
        let thread = &self.threads[number];
        let is_in_lock = is_in_explicit_lock(thread);
        let time_limit = (thread.state == State::TimedWaiting).then_some(Doubt::TimeLimit);
        if let Some(lock) = thread.wanted {
            let named = thread
                .owner
                .and_then(|it| self.by_name.get(it))
                .map(|&it| (it, self.threads[it].frames.len()));
            if let Some((holder, depth)) = self.by_id.get(lock.id).copied().or(named) {
                return Some(Wait {
                    awaited: awaited(lock),
                    holder: Some(holder),
                    depth,
                    doubt: time_limit,
                });
            }
        }
        let wait = |((holder, depth), doubt): (Place, _), awaited| Wait {
            awaited,
            holder: Some(holder),
            depth,
            doubt,
        };
        let is_monitor = thread.state == State::Blocked
            || (thread.state == State::Unknown
                && thread.frames.first().is_some_and(|it| !it.is_of_jdk()));
        if !is_monitor && !is_in_lock {
            return None;
        } else if let Some(field) = self.field_wanted(thread)
            && let Some(found) = self.other(self.by_field.get(&field), number, Doubt::WhichOwner)
        {
            let doubt = found
                .1
                .or((thread.state == State::Unknown).then_some(Doubt::MayBeRunning));
            return Some(wait((found.0, doubt), Awaited::Lock(field)));
        }
        // Only the VM's own dumps show every monitor that Java code takes.
        let shows_monitors = self.threads[number].cpu.is_some() || !self.by_id.is_empty();
        if thread.state == State::Blocked
            && (shows_monitors
                || thread.frames.iter().any(|it| it.method == "loadClass")
                || thread.frames.first()?.is_native)
            && thread
                .wanted
                .is_none_or(|it| matches!(awaited(it), Awaited::Loader(_)) || it.class == "[I")
        {
            let found = self.other(Some(&self.loading), number, Doubt::WhichLoader)?;
            let loader = self.threads[found.0.0].frames[found.0.1]
                .class
                .rsplit('.')
                .next()?;
            return Some(wait(
                found,
                thread.wanted.map_or_else(
                    || Awaited::Loader(format!("{loader}-{}", found.0.0 + 1)),
                    awaited,
                ),
            ));
        }
        let class = thread
            .own_frame()
            .filter(|_| thread.state != State::Unknown && (is_in_lock || !shows_monitors))?
            .class;
        let (place, _) = self.other(self.by_frame.get(class), number, Doubt::WhichOwner)?;
        Some(wait(
            (place, Some(Doubt::WhichOwner)),
            thread
                .wanted
                .map_or_else(|| Awaited::Lock(format!("{class}.lock")), awaited),
        ))
    }

    fn field_wanted(&self, thread: &Thread<'a>) -> Option<String> {
        self.bytecode.at(thread.own_frame()?)?.taken.clone()
    }

    fn other(
        &self,
        places: Option<&Vec<Place>>,
        number: usize,
        doubt: Doubt,
    ) -> Option<(Place, Option<Doubt>)> {
        choose(places?.iter().copied().filter(|it| it.0 != number), doubt)
    }
}
