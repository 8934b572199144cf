//! Where to pause a finding's threads, so that they deadlock on a JVM. A *gate* is the head of an initializer.

use crate::model::program::{ClassId, Owner, Program, ThreadId};
use crate::model::rules::{Activity, Event, State, Thread, Verdict};
use crate::support::id::Id;

/// How many plans are tried on the JVM, how many are simulated to find them, and how far into a thread's initializers a gate can be.
pub const MAX_PLANS: usize = 6;
const MAX_SIMULATIONS: usize = 1_500;
const MAX_GATES: usize = 24;

/// A thread runs to its gate, or with none for as long as it can.
pub type Turn = (ThreadId, Option<ClassId>);
/// The threads take their turns, and then go on in the same order.
pub type Plan = Vec<Turn>;

/// The simplest plans for the first `threads` threads that deadlock in the model.
pub fn plans(program: &Program, threads: usize) -> Vec<Plan> {
    if threads == 0 {
        return Vec::new();
    }
    let orders = orders(threads);
    let candidates = (1..)
        .flat_map(|cost| counts(threads, cost))
        .flat_map(|counts| orders.iter().map(move |order| (order, counts.clone())));
    let mut plans = Vec::new();
    for (order, counts) in candidates.take(if threads == 1 { 1 } else { MAX_SIMULATIONS }) {
        let mut state = State::new(program);
        let mut plan = Plan::new();
        for (&thread, count) in order.iter().zip(counts) {
            plan.push((thread, run_to_gate(program, &mut state, thread, count)));
            // The threads that it has started run on meanwhile.
            for worker in program.thread_ids().skip(threads) {
                run_to_gate(program, &mut state, worker, 0);
            }
        }
        while !state.is_final(program) {
            for thread in order.iter().copied().chain(program.thread_ids()) {
                run_to_gate(program, &mut state, thread, 0);
            }
        }
        if Verdict::of(program, &state) == Verdict::Deadlock && !plans.contains(&plan) {
            plans.push(plan);
        }
        if plans.len() == MAX_PLANS {
            break;
        }
    }
    // A thread's workers cannot be paused, and may still get there by themselves.
    if plans.is_empty() {
        plans.push(orders[0].iter().map(|&thread| (thread, None)).collect());
    }
    plans
}

/// Every order of that many threads.
fn orders(threads: usize) -> Vec<Vec<ThreadId>> {
    let mut orders = vec![Vec::new()];
    for thread in ThreadId::all(threads) {
        let with_thread = |order: &Vec<ThreadId>| {
            Vec::from_iter(
                (0..=order.len())
                    .rev()
                    .map(|place| [&order[..place], &[thread], &order[place..]].concat()),
            )
        };
        orders = orders.iter().flat_map(with_thread).collect();
    }
    orders
}

/// For each turn, the number of the initializer that is its gate. The first thread has one, and a later one's costs double.
fn counts(threads: usize, cost: usize) -> Vec<Vec<usize>> {
    let mut all = vec![vec![cost]];
    for turn in 1..threads {
        let shares = |counts: &Vec<usize>| {
            Vec::from_iter(
                (0..counts[0].div_ceil(2).min(MAX_GATES))
                    .map(|share| [&[counts[0] - 2 * share], &counts[1..turn], &[share]].concat()),
            )
        };
        all = all.iter().flat_map(shares).collect();
    }
    all
}

/// Runs a thread to the head of its `count`-th initializer, or with a count of zero for as long as it can.
fn run_to_gate(
    program: &Program,
    state: &mut State,
    thread: ThreadId,
    count: usize,
) -> Option<ClassId> {
    let mut begun = Vec::new();
    while count == 0 || begun.len() < count {
        let mut observer = |_: &Thread, event| match event {
            Event::Began(Activity::Body(body))
                if !program[body].nested && matches!(program[body].owner, Owner::Clinit(_)) =>
            {
                begun.extend(program[body].owner.class())
            }
            _ => {}
        };
        state.step(program, thread, &mut observer).then_some(())?;
    }
    begun.pop()
}
