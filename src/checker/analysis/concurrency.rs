//! Which points two threads can be at together, from locksets and happens-before.
//!
//! Each of those knows only what all the calls of a procedure have in common. Where that is too
//! little, a search up the calls looks for one whole stack that fits. So workers that each take a
//! gate of their own are all kept apart from a thread that takes every gate.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::Facts;
use super::graph::{PointId, ProcedureId};
use crate::model::program::CellId;

/// With more holders of a cell than this, it is quicker to look for one among a point's callers.
const FEW_HOLDERS: usize = 8;

impl Facts<'_> {
    /// Whether what is sure of two points shows that two threads are never at them together.
    /// A thread counts as at a call until that returns.
    pub(super) fn exclude_each_other(&self, a: PointId, b: PointId) -> bool {
        let graph = &self.graph;
        self.locksets.clash(graph, a, b) || self.is_over(a, b) || self.is_over(b, a)
    }

    pub(super) fn can_coexist(&self, a: PointId, b: PointId) -> bool {
        self.has_stack(a, |site| !self.exclude_each_other(site, b))
            && self.has_stack(b, |site| !self.exclude_each_other(site, a))
    }

    /// Whether no thread gets to `early` any more, once one is at `late`.
    pub(super) fn precedes(&self, early: PointId, late: PointId) -> bool {
        !self.has_stack(early, |site| !self.is_over(site, late))
    }

    /// Whether calls that `fits` accepts lead from the bottom of a thread to the point, which it must accept too.
    fn has_stack(&self, point: PointId, fits: impl Fn(PointId) -> bool) -> bool {
        let is_bottom = |point: PointId| self.graph.procedure_of(point).thread().is_some();
        self.has_caller(point, fits, is_bottom)
    }

    /// Whether a search from the point up the calls, through those that `fits` accepts, comes to a goal.
    /// The procedures on the way take turns, one call each, so neither many callers nor a long chain of them holds it up.
    fn has_caller(
        &self,
        point: PointId,
        fits: impl Fn(PointId) -> bool,
        is_goal: impl Fn(PointId) -> bool,
    ) -> bool {
        let mut seen = FxHashSet::default();
        let mut queue = VecDeque::new();
        let mut next = Some(std::slice::from_ref(&point));
        while let Some(sites) = next {
            if let Some((&site, rest)) = sites.split_first() {
                let procedure = self.graph.points[site].procedure;
                if !self.burn() {
                    return true;
                }
                if fits(site) {
                    if is_goal(site) {
                        return true;
                    }
                    if seen.insert(procedure) {
                        queue.push_back(&self.graph.procedures[procedure].callers[..]);
                    }
                }
                if !rest.is_empty() {
                    queue.push_back(rest);
                }
            }
            next = queue.pop_front();
        }
        false
    }

    /// Whether one procedure is the other, or can call it.
    pub(super) fn reaches(&self, from: ProcedureId, to: ProcedureId) -> bool {
        if let Some(answer) = self.calls.reaches_plainly(from, to) {
            return answer;
        }
        // A small procedure has few callers, and a large one soon has plain answers, so the search goes upwards.
        let mut seen = FxHashSet::default();
        let mut stack = Vec::new();
        let mut next = Some(to);
        while let Some(callee) = next {
            for &site in &self.graph.procedures[callee].callers {
                let caller = self.graph.points[site].procedure;
                match self.calls.reaches_plainly(from, caller) {
                    _ if !self.burn() => return true,
                    Some(true) => return true,
                    None if seen.insert(caller) => stack.push(caller),
                    _ => {}
                }
            }
            next = stack.pop();
        }
        false
    }

    /// Whether a thread at the point can hold the cell, there or further down its stack.
    pub(super) fn may_hold(&self, point: PointId, cell: CellId) -> bool {
        let procedure = self.graph.points[point].procedure;
        let holders = self.calls.holders.successors(cell);
        if holders.len() > FEW_HOLDERS {
            return self.has_caller(point, |_| true, |site| holders.binary_search(&site).is_ok());
        }
        holders.iter().any(|&holder| {
            let callee = self.graph.points[holder].callee();
            holder == point
                || !self.burn()
                || callee.is_some_and(|callee| self.reaches(callee, procedure))
        })
    }
}
