//! What a run does to class loaders, as a graph of its paths.
//!
//! A log cannot tell "asks its parent, and then defines" from "does one or the other". So here each action
//! points to the one before it on its path, and a junction points to the two paths that meet in it.

use super::LoaderRef;
use crate::java::interpreter::{Lockset, Monitor, Trace};

/// A node of a [`History`]. The default is the start of the run.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd)]
pub struct Moment(u32);

#[derive(Clone, Debug, PartialEq)]
pub enum Act {
    Lock(Monitor),
    FindLoaded,
    /// Looks up the requested name in this map, and stores the defined class in it.
    ReadCache(u32),
    WriteCache(u32),
    /// `by_vm` if through `Class.forName`, for which the VM takes a serial loader's monitor.
    Ask {
        asked: Asked,
        name: String,
        by_vm: bool,
    },
    /// `retries` if a `LinkageError` is caught.
    Define {
        retries: bool,
    },
    FindPackage,
    /// A definition that throws if another thread has been first, and whose exception nothing catches.
    DefinePackage,
    /// An atomic test that lets only one thread go on for the package.
    ClaimPackage,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Asked {
    /// A loader that the run has made.
    Loader(LoaderRef),
    /// The parent, or any other loader that was given from outside.
    Parent,
    /// One of the JVM's own loaders that is not the parent.
    System,
}

#[derive(Clone)]
pub struct Action {
    pub act: Act,
    pub held: Lockset,
    pub trace: Trace,
    /// None on the thread that the run began on.
    pub worker: Option<u32>,
}

enum Node {
    After(Moment, Action),
    Junction(Moment, Moment),
}

/// A node comes after those that it points to.
#[derive(Default)]
pub struct History(Vec<Node>);

impl History {
    pub(super) fn add(&mut self, before: Moment, action: Action) -> Moment {
        self.0.push(Node::After(before, action));
        Moment(self.0.len() as u32)
    }

    pub(in crate::java::interpreter) fn join(&mut self, a: Moment, b: Moment) -> Moment {
        if a == b {
            return a;
        }
        self.0.push(Node::Junction(a, b));
        Moment(self.0.len() as u32)
    }

    /// The actions of all paths, in the order of the code.
    pub fn actions(&self) -> impl Iterator<Item = (Moment, &Action)> {
        self.0
            .iter()
            .zip(1..)
            .filter_map(|(node, number)| match node {
                Node::After(_, action) => Some((Moment(number), action)),
                Node::Junction(..) => None,
            })
    }

    /// The path from the start to `end` whose actions have the greatest weight in sum.
    pub fn heaviest(
        &self,
        end: Moment,
        weight: impl Fn(Moment, &Act) -> i64,
    ) -> Vec<(Moment, &Action)> {
        let mut best = vec![(0, Moment(0))];
        for (node, number) in self.0[..end.0 as usize].iter().zip(1..) {
            let sum = |moment: Moment| best[moment.0 as usize].0;
            best.push(match *node {
                Node::After(before, ref action) => {
                    (sum(before) + weight(Moment(number), &action.act), before)
                }
                Node::Junction(a, b) if sum(a) >= sum(b) => (sum(a), a),
                Node::Junction(_, b) => (sum(b), b),
            });
        }
        let mut path = Vec::new();
        let mut moment = end;
        while moment != Moment(0) {
            if let Node::After(_, action) = &self.0[moment.0 as usize - 1] {
                path.push((moment, action));
            }
            moment = best[moment.0 as usize].1;
        }
        path.reverse();
        path
    }
}
