//! Which class a thread waits for, and which thread has that class.
//!
//! A thread has each class whose `<clinit>` is on its stack. It also has, with no frame to show it, each class that
//! it has *claimed* and whose supertype it initializes or waits for (JVMS 5.5, steps 6 and 7).

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::bytecode::Bytecode;
use super::wait::{Awaited, Doubt, Wait, choose};
use crate::java::classpath::ClassRef;
use crate::java::dump::Thread;

/// The native methods in which the VM initializes a class.
const INITIALIZING: [&str; 6] = [
    "forName0",
    "newInstance0",
    "invoke0",
    "ensureClassInitialized",
    "ensureClassInitialized0",
    "allocateInstance",
];

/// A thread, and the index of one of its frames.
type Place = (usize, usize);

pub struct ClassWaits<'d, 'a> {
    threads: &'d [Thread<'a>],
    bytecode: &'d Bytecode<'a>,
    initializers: FxHashMap<&'a str, Vec<Place>>,
    /// By the bytecode, the lines that may have claimed a class.
    claims: FxHashMap<ClassRef, Vec<Place>>,
    /// By the text, the threads that wait for a class.
    waiters_of: FxHashMap<&'a str, Vec<usize>>,
    /// The threads that may wait for a class: all, and those of whose code the bytecode says nothing.
    waiters: Vec<usize>,
    unread: Vec<usize>,
    /// The threads that run an initializer, those that may also wait first. Then those whose frames are hidden.
    initializing: Vec<usize>,
    cut: Vec<usize>,
    /// Whom each class with no frame has been given to, so that all its waiters agree.
    given: FxHashMap<String, Wait>,
}

/// Where the dump does not tell, a thread may wait for a class unless it is inside the JDK for another reason.
pub fn may_await_class(thread: &Thread) -> bool {
    let is_plausible = || {
        thread.frames.first().is_some_and(|top| {
            INITIALIZING.contains(&top.method) || !(top.is_native || top.is_of_jdk())
        })
    };
    thread.awaits_class.unwrap_or_else(is_plausible)
}

impl<'d, 'a> ClassWaits<'d, 'a> {
    pub fn find(threads: &'d [Thread<'a>], bytecode: &'d Bytecode<'a>) -> Vec<Option<Wait>> {
        let mut this = Self::new(threads, bytecode);
        let mut waits = vec![None; threads.len()];
        // A class may be given to a thread in the first round, and only then be seen to be awaited by another.
        for _ in 0..2 {
            for number in this.waiters.clone() {
                if waits[number].is_none() {
                    waits[number] = this.wait_of(number);
                }
            }
        }
        waits
    }

    fn new(threads: &'d [Thread<'a>], bytecode: &'d Bytecode<'a>) -> Self {
        let those = |test: &dyn Fn(&Thread<'a>) -> bool| {
            Vec::from_iter((0..threads.len()).filter(|&it| test(&threads[it])))
        };
        let mut this = Self {
            threads,
            bytecode,
            initializers: FxHashMap::default(),
            claims: FxHashMap::default(),
            waiters_of: FxHashMap::default(),
            waiters: those(&may_await_class),
            unread: those(&|it| may_await_class(it) && bytecode.targets(it, 0).is_none()),
            initializing: those(&|it| it.initializers().next().is_some()),
            cut: those(&|it| it.is_cut && may_await_class(it)),
            given: FxHashMap::default(),
        };
        this.initializing
            .sort_by_key(|&it| !may_await_class(&threads[it]));
        for (number, thread) in threads.iter().enumerate() {
            for (depth, class) in thread.initializers() {
                this.initializers
                    .entry(class)
                    .or_default()
                    .push((number, depth));
            }
            if let Some(class) = thread.awaited_class {
                this.waiters_of.entry(class).or_default().push(number);
            }
        }
        for (number, thread) in threads.iter().enumerate() {
            if may_await_class(thread) {
                this.add_claims((number, 0), thread.awaited_class);
            }
            for (depth, class) in thread.initializers() {
                this.add_claims((number, depth + 1), Some(class));
            }
        }
        this
    }

    /// The line has claimed the classes from the one that it uses up to `supertype`, or else up to one that another thread initializes.
    fn add_claims(&mut self, place: Place, supertype: Option<&str>) {
        for target in self
            .bytecode
            .targets(&self.threads[place.0], place.1)
            .unwrap_or_default()
        {
            let chain = self.bytecode.with_supertypes(target);
            let is_end = |&class: &ClassRef| {
                let name = self.bytecode.name(class);
                supertype.map_or_else(
                    || {
                        self.initializers
                            .get(&*name)
                            .is_some_and(|it| it.iter().all(|it| it.0 != place.0))
                    },
                    |it| it == name,
                )
            };
            for &class in &chain[..chain.iter().position(is_end).unwrap_or(0)] {
                self.claims.entry(class).or_default().push(place);
            }
        }
    }

    fn wait_of(&mut self, number: usize) -> Option<Wait> {
        let thread = &self.threads[number];
        let is_sure = thread.awaits_class == Some(true);
        let host = thread.frames.first().and_then(|it| it.lambda_host());
        let mut wait = match (thread.awaited_class, self.bytecode.targets(thread, 0)) {
            (Some(class), _) => self
                .on_initializer(number, class)
                .or_else(|| self.on_claim(number, class))
                .or_else(|| Some(unheld(class))),
            _ if let Some(wait) = host.and_then(|class| self.on_initializer(number, class)) => {
                Some(wait)
            }
            (None, Some(targets)) if host.is_none() => {
                self.on_target(number, &targets).or_else(|| {
                    self.on_any(number)
                        .filter(|_| is_sure || thread.frames[0].is_native)
                })
            }
            // Of the threads that only may wait, those count that others could be stuck behind.
            _ if is_sure
                || thread.initializers().next().is_some()
                || !thread.held.is_empty()
                || thread.frames[0].is_native =>
            {
                self.on_any(number)
            }
            _ => None,
        };
        if is_sure {
            wait.get_or_insert_with(|| unheld("UnknownClass"));
        } else if let Some(wait) = &mut wait {
            wait.doubt = Some(Doubt::MayBeRunning);
        }
        wait
    }

    fn on_initializer(&self, number: usize, class: &str) -> Option<Wait> {
        let places = self
            .initializers
            .get(class)?
            .iter()
            .filter(|it| it.0 != number);
        let (&(holder, depth), doubt) = choose(places, Doubt::WhichNamesake)?;
        Some(Wait {
            awaited: Awaited::Initializer(class.to_owned()),
            holder: Some(holder),
            depth,
            doubt,
        })
    }

    /// The thread waits for the first class of its line that is being initialized, or for a supertype of that.
    fn on_target(&mut self, number: usize, targets: &[ClassRef]) -> Option<Wait> {
        // A line that gets to two such classes has not come past the first.
        targets.iter().find_map(|&target| {
            let chain = self.bytecode.with_supertypes(target);
            let names: Vec<_> = chain.iter().map(|&it| self.bytecode.name(it)).collect();
            let running = names
                .iter()
                .position(|it| self.initializers.contains_key(&**it));
            running
                .and_then(|at| self.on_initializer(number, &names[at]))
                .or_else(|| {
                    let mut below = chain
                        .iter()
                        .zip(&names)
                        .take(running.unwrap_or(chain.len()));
                    below.find_map(|(&class, name)| {
                        self.on_read_claim(number, class)
                            .or_else(|| self.on_hidden_frame(number, class, name))
                    })
                })
        })
    }

    fn on_read_claim(&self, number: usize, class: ClassRef) -> Option<Wait> {
        let places = self.claims.get(&class)?.iter().filter(|it| it.0 != number);
        let (&(holder, depth), doubt) = choose(places, Doubt::WhichClaim)?;
        Some(Wait {
            awaited: Awaited::Claim(self.bytecode.name(class)),
            holder: Some(holder),
            depth,
            doubt,
        })
    }

    /// The class's `<clinit>` may be among the frames that are left out of a thread which needs a class of this one.
    fn on_hidden_frame(&mut self, number: usize, class: ClassRef, name: &str) -> Option<Wait> {
        if let Some(wait) = self.given.get(name).filter(|it| it.holder != Some(number)) {
            return Some(wait.clone());
        }
        let own: Vec<_> = self.threads[number]
            .initializers()
            .filter_map(|it| self.bytecode.find(it.1))
            .collect();
        let needs_own = |&&other: &&usize| {
            other != number
                && self
                    .bytecode
                    .targets(&self.threads[other], 0)
                    .is_some_and(|it| it.iter().any(|it| own.contains(it)))
        };
        let &holder = self
            .cut
            .iter()
            .take_while(|_| !own.is_empty() && self.bytecode.has_initializer(class))
            .find(needs_own)?;
        let wait = Wait {
            awaited: Awaited::Initializer(name.to_owned()),
            holder: Some(holder),
            depth: self.threads[holder].frames.len(),
            doubt: Some(Doubt::FramesHidden),
        };
        Some(self.given.entry(name.to_owned()).or_insert(wait).clone())
    }

    /// The dump names the class, and has no frame of it.
    fn on_claim(&mut self, number: usize, class: &'a str) -> Option<Wait> {
        if let Some(wait) = self.given.get(class).filter(|it| it.holder != Some(number)) {
            return Some(wait.clone());
        }
        let found = self.bytecode.find(class);
        let wait = found
            .and_then(|it| self.on_read_claim(number, it))
            .or_else(|| self.guess_claim(number, class, found))?;
        Some(self.given.entry(class.to_owned()).or_insert(wait).clone())
    }

    fn guess_claim(&self, number: usize, class: &str, found: Option<ClassRef>) -> Option<Wait> {
        let threads = self.threads;
        let supertypes = found.map(|it| {
            Vec::from_iter(
                self.bytecode
                    .with_supertypes(it)
                    .into_iter()
                    .skip(1)
                    .map(|it| self.bytecode.name(it)),
            )
        });
        let may_extend = |other: &str| {
            other != class
                && supertypes
                    .as_ref()
                    .is_none_or(|it| it.iter().any(|it| it == other))
        };
        let may_claim = |&other: &usize| {
            let thread = &threads[other];
            let awaits_other = may_await_class(thread) && thread.awaited_class != Some(class);
            other != number
                && ((awaits_other
                    && (thread.is_cut || thread.awaited_class.is_none_or(may_extend)))
                    || thread.initializers().any(|it| may_extend(it.1)))
        };
        // The likeliest is a thread that waits for a class of this one, as a subclass does for the superclass that needs it.
        let own = threads[number]
            .initializers()
            .flat_map(|it| self.waiters_of.get(it.1).into_iter().flatten());
        let mut candidates = IndexSet::new();
        for other in own
            .chain(&self.cut)
            .chain(&self.initializing)
            .chain(&self.unread)
            .copied()
            .filter(may_claim)
        {
            if candidates.insert(other) && candidates.len() > 1 {
                break;
            }
        }
        let (holder, doubt) = choose(candidates.into_iter(), Doubt::WhichClaim)?;
        let thread = &threads[holder];
        Some(if thread.is_cut {
            Wait {
                awaited: Awaited::Initializer(class.to_owned()),
                holder: Some(holder),
                depth: thread.frames.len(),
                doubt: Some(Doubt::FramesHidden),
            }
        } else {
            let depth = thread
                .initializers()
                .find(|_| !may_await_class(thread))
                .map_or(0, |it| it.0 + 1);
            Wait {
                awaited: Awaited::Claim(class.to_owned()),
                holder: Some(holder),
                depth,
                doubt,
            }
        })
    }

    /// Nothing names the class. It is one that another thread initializes, or else a subclass of one of this thread's own.
    fn on_any(&self, number: usize) -> Option<Wait> {
        let threads = self.threads;
        let own = threads[number].initializers().next();
        // Each takes the next, so that the initializers which wait form one ring and not several.
        let place = own
            .and_then(|_| {
                self.initializing
                    .binary_search_by_key(&(false, number), |&it| {
                        (!may_await_class(&threads[it]), it)
                    })
                    .ok()
            })
            .map_or(0, |at| at + 1);
        let waiting = self
            .initializing
            .partition_point(|&it| may_await_class(&threads[it]));
        let (ring, running) = self.initializing.split_at(waiting);
        let others = ring[place.min(waiting)..]
            .iter()
            .chain(&ring[..place.min(waiting)])
            .chain(running)
            .filter(|&&it| it != number);
        let claims_subclass = |&&other: &&usize| {
            let is_subclass = |&target: &ClassRef| {
                self.bytecode
                    .with_supertypes(target)
                    .iter()
                    .skip(1)
                    .any(|&it| {
                        threads[number]
                            .initializers()
                            .any(|own| self.bytecode.name(it) == own.1)
                    })
            };
            let targets = self.bytecode.targets(&threads[other], 0);
            other != number
                && targets.map_or(threads[other].awaits_class == Some(true), |it| {
                    it.iter().any(is_subclass)
                })
        };
        let mut claimers = self
            .waiters
            .iter()
            .take_while(|_| own.is_some())
            .filter(claims_subclass);
        if let Some((&holder, doubt)) = choose(others, Doubt::WhichClass) {
            let (depth, class) = threads[holder].initializers().next()?;
            let doubt = doubt.or(claimers
                .any(|&it| it != holder)
                .then_some(Doubt::WhichClass));
            return Some(Wait {
                awaited: Awaited::Initializer(class.to_owned()),
                holder: Some(holder),
                depth,
                doubt,
            });
        }
        let (&holder, doubt) = choose(claimers, Doubt::WhichClaim)?;
        let named = self
            .bytecode
            .targets(&threads[holder], 0)
            .and_then(|it| it.into_iter().find(|it| self.claims.contains_key(it)));
        let class = named.map_or_else(
            || format!("{}Subclass", own.map_or("", |it| it.1)),
            |it| self.bytecode.name(it),
        );
        Some(Wait {
            awaited: Awaited::Claim(class),
            holder: Some(holder),
            depth: 0,
            doubt,
        })
    }
}

fn unheld(class: &str) -> Wait {
    Wait {
        awaited: Awaited::Initializer(class.to_owned()),
        holder: None,
        depth: 0,
        doubt: Some(Doubt::HolderMissing),
    }
}
