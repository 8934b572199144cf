//! Reach: the ways in which ordinary code can start the initialization of a class.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Scanner;
use super::public_api::{Call, calls_of, direct, is_public, source_name};
use super::users::public_ways;
use crate::java::classfile::{Member, flags};
use crate::java::classpath::{ClassPath, ClassRef};
use crate::java::hierarchy::Hierarchy;
use crate::java::interpreter::limits::{MAX_WAYS_IN, WAY_IN_STEPS};
use crate::java::interpreter::{Behaviour, Event, Given, What};
use crate::support::graph::NodeId;

/// What the calls that have been tried do. The classes of one strongly connected component have many in common.
pub type Followed = FxHashMap<(Vec<*const Member>, Given, usize), Rc<Behaviour>>;

#[derive(Clone)]
pub struct EntryPoint<'a> {
    /// What a user would write.
    pub call: String,
    pub way: Way<'a>,
}

#[derive(Clone)]
pub enum Way<'a> {
    /// The call begins by initializing this class.
    Class(ClassRef),
    Call(Call<'a>, Rc<Behaviour>),
}

impl EntryPoint<'_> {
    pub fn reflective(path: &ClassPath, class: ClassRef) -> Self {
        Self {
            call: format!("Class.forName({:?})", path.binary_name(class)),
            way: Way::Class(class),
        }
    }

    fn direct(path: &ClassPath, class: ClassRef) -> Option<Self> {
        Some(Self {
            call: direct(path, class)?,
            way: Way::Class(class),
        })
    }

    pub fn behaviour(&self) -> Option<&Rc<Behaviour>> {
        match &self.way {
            Way::Class(_) => None,
            Way::Call(_, behaviour) => Some(behaviour),
        }
    }

    pub fn initializes_on_any_thread(&self) -> Vec<ClassRef> {
        match &self.way {
            Way::Class(class) => vec![*class],
            Way::Call(_, behaviour) => behaviour
                .threads()
                .flat_map(|events| behaviour.initialized(events))
                .collect(),
        }
    }

    pub fn initializes(&self) -> Vec<ClassRef> {
        match &self.way {
            Way::Class(class) => vec![*class],
            Way::Call(_, behaviour) => behaviour.initialized(&behaviour.events).collect(),
        }
    }
}

impl<'a> Scanner<'a> {
    pub(super) fn follow(
        &mut self,
        call: Call<'a>,
        steps: usize,
    ) -> (EntryPoint<'a>, Rc<Behaviour>) {
        let key = (
            call.members()
                .map(|it| std::ptr::from_ref(it.member))
                .collect(),
            call.given,
            steps,
        );
        let entry = || Rc::new(self.interpreter.entry(call.entry(steps)));
        let behaviour = self.followed.entry(key).or_insert_with(entry).clone();
        (
            EntryPoint {
                call: call.written(self.path),
                way: Way::Call(call, behaviour.clone()),
            },
            behaviour,
        )
    }

    /// The first of the sorted nodes `scc` that initializing these classes in turn gets to.
    pub(super) fn first_touch(&self, classes: Vec<ClassRef>, scc: &[NodeId]) -> Option<NodeId> {
        let starts = classes
            .into_iter()
            .filter_map(|class| self.graph.node(class));
        self.graph
            .walk(starts, scc)
            .find(|node| scc.binary_search(node).is_ok())
    }

    /// A way to `entry` that passes no other class of the strongly connected component first.
    /// One that holds a lock comes last, as the lock may keep a second thread out.
    pub(super) fn entry_point(&mut self, entry: NodeId, scc: &[NodeId]) -> Option<EntryPoint<'a>> {
        if let Some(entry_point) = self.through_initializers(entry, scc) {
            return Some(entry_point);
        }
        let mut locked = None;
        for call in self.calls_towards(self.graph.class(entry), scc) {
            let Some(entry_point) = self.through_call(call, entry, scc) else {
                continue;
            };
            if !self.holds_lock(&entry_point) {
                return Some(entry_point);
            }
            locked = locked.or(Some(entry_point));
        }
        self.through_background_thread(entry, scc).or(locked)
    }

    /// Whether the call first uses some class under a lock.
    pub(super) fn holds_lock(&self, entry_point: &EntryPoint) -> bool {
        let is_locked = |event: &Event| {
            matches!(event.what, What::Initialize(_))
                && self.interpreter.stacks.innermost(event.held).is_some()
        };
        entry_point
            .behaviour()
            .is_some_and(|it| it.events.iter().any(is_locked))
    }

    /// A thread that the initializer of a public class starts, and leaves to itself.
    fn through_background_thread(&self, entry: NodeId, scc: &[NodeId]) -> Option<EntryPoint<'a>> {
        self.graph.starters.iter().find_map(|&starter| {
            let behaviour = &self.graph.initializers[starter];
            let gets_there = |work: &Vec<Event>| {
                let sure: Vec<_> = work
                    .iter()
                    .copied()
                    .filter(|event| event.unknown_branches == 0)
                    .collect();
                self.first_touch(behaviour.initialized(&sure).collect(), scc) == Some(entry)
            };
            behaviour.workers.iter().any(gets_there).then_some(())?;
            let call = format!(
                "a thread that {} starts",
                direct(self.path, self.graph.class(starter))?
            );
            Some(EntryPoint {
                call,
                way: Way::Class(self.graph.class(entry)),
            })
        })
    }

    /// A use of the class itself, or of one whose initialization needs it.
    fn through_initializers(&self, entry: NodeId, scc: &[NodeId]) -> Option<EntryPoint<'a>> {
        let mut outer = vec![entry];
        let mut seen = FxHashSet::default();
        for next in 0..MAX_WAYS_IN {
            let node = *outer.get(next)?;
            let entry_point = EntryPoint::direct(self.path, self.graph.class(node));
            if entry_point.as_ref().is_some_and(|entry_point| {
                self.first_touch(entry_point.initializes(), scc) == Some(entry)
            }) {
                return entry_point;
            }
            let users = self.graph.reversed.successors(node).iter();
            outer.extend(
                users.filter(|&&user| scc.binary_search(&user).is_err() && seen.insert(user)),
            );
        }
        None
    }

    /// The calls of its own public statics, of the methods that use it, and of those that use a hidden class which does.
    fn calls_towards(&self, class: ClassRef, scc: &[NodeId]) -> Vec<Call<'a>> {
        let path = self.path;
        let is_outside = |&user: &ClassRef| {
            self.graph
                .node(user)
                .is_none_or(|node| scc.binary_search(&node).is_err())
        };
        let users_of = |used| {
            self.users
                .of(used)
                .iter()
                .copied()
                .filter(is_outside)
                .map(move |user| (user, used))
        };
        let hidden = users_of(class).filter(|&(user, _)| source_name(path, user).is_none());
        let methods = users_of(class)
            .chain(hidden.flat_map(|(user, _)| users_of(user)))
            .flat_map(|(user, used)| {
                public_ways(path, user, |method| {
                    method
                        .references()
                        .any(|member| member.class == path.name(used))
                })
            });
        let own = path
            .fields(class)
            .chain(path.methods(class))
            .filter(|it| it.is(flags::STATIC) && is_public(it));
        let calls = own
            .take(1)
            .chain(methods)
            .flat_map(|member| calls_of(path, member, self.users.of(member.class)));
        calls.take(MAX_WAYS_IN).collect()
    }

    /// Only what a call is sure to do can be relied on: whatever its arguments, or else with samples of them.
    fn through_call(
        &mut self,
        call: Call<'a>,
        entry: NodeId,
        scc: &[NodeId],
    ) -> Option<EntryPoint<'a>> {
        let path = self.path;
        let class = self.graph.class(entry);
        let needs_it = |what| matches!(what, What::Initialize(used) if path.superclasses(used).any(|it| it == class));
        let unknown_branches = |events: &[Event]| {
            events
                .iter()
                .filter(|event| needs_it(event.what))
                .map(|it| it.unknown_branches)
                .min()
        };
        let choices = [Given::Unknown, Given::Sample(0), Given::Sample(1)];
        for given in choices.into_iter().skip_while(|&given| given != call.given) {
            let (entry_point, behaviour) = self.follow(Call { given, ..call }, WAY_IN_STEPS);
            let Behaviour {
                events, workers, ..
            } = &*behaviour;
            let first_of = |events| self.first_touch(behaviour.initialized(events).collect(), scc);
            // An application's own threads are ordinary code too, unless it gets to the strongly connected component before it starts them.
            let starts_a_way = |(before, event): (usize, &Event)| {
                let What::Start(worker) = event.what else {
                    return false;
                };
                let work = &workers[worker as usize];
                unknown_branches(work) == Some(0)
                    && first_of(work) == Some(entry)
                    && first_of(&events[..before]).is_none()
            };
            if unknown_branches(events) == Some(0) && first_of(events) == Some(entry) {
                return Some(entry_point);
            } else if events.iter().enumerate().any(starts_a_way) {
                return Some(EntryPoint {
                    call: format!("a thread that {} starts", entry_point.call),
                    way: Way::Class(class),
                });
            } else if unknown_branches(events).is_none() && given == Given::Unknown {
                break;
            }
        }
        None
    }

    /// Finds who names `wanted` and the classes of strongly connected components. For those with no entry point of their own, it finds who names the users in turn.
    pub(super) fn index_users(&mut self, sccs: &[Vec<NodeId>], mut wanted: Vec<ClassRef>) {
        let path = self.path;
        let among = self.path.targets();
        let is_enum_body = |class| {
            path.file(class).is_ok_and(|file| {
                file.is(flags::ENUM) && file.attribute(b"EnclosingMethod").is_some()
            })
        };
        let members = sccs.iter().flatten().map(|&node| self.graph.class(node));
        let (hidden, public): (Vec<_>, Vec<_>) = members
            .filter(|&class| !is_enum_body(class))
            .partition(|&class| direct(path, class).is_none());
        wanted.extend(hidden.iter().chain(&public));
        self.users.index(path, &among, &wanted);
        let users: Vec<_> = hidden
            .iter()
            .flat_map(|&class| self.users.of(class))
            .copied()
            .collect();
        self.users.index(path, &among, &users);
    }
}
