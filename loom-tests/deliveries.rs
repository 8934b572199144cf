//! Every order in which the messages of a whole run can be delivered. It needs no loom, as handling one is a pure function.

use std::collections::{BTreeSet, HashSet};

use clinch::model::program::{Id, Program};
use clinch::model::rules::{State, Thread};
use clinch::{Options, Outcome, Scenario};

use crate::actor::{Actor, Message};

#[derive(Clone, PartialEq, Eq, Hash)]
struct Network {
    actors: Vec<Actor>,
    /// Each thread's message, while it is on its way.
    in_flight: Vec<Option<Message>>,
    stopped: Vec<Option<Thread>>,
}

impl Network {
    fn deliver(&mut self, program: &Program, message: Message) {
        match message {
            Message::ToLoader(loader, thread) => {
                for message in self.actors[loader.index()].handle(program, thread, &mut ()) {
                    let index = message.thread().index();
                    assert!(self.in_flight[index].replace(message).is_none());
                }
            }
            Message::ToTask(mut thread, applied) => {
                if let Some(applied) = applied {
                    thread.resume(program, applied, &mut ());
                }
                let index = thread.id.index();
                match Message::onward(program, thread) {
                    Ok(message) => self.in_flight[index] = Some(message),
                    Err(thread) => self.stopped[index] = Some(thread),
                }
            }
        }
    }

    fn outcome(&self, program: &Program) -> Outcome {
        let mut state = State::new(program);
        for (cell, &value) in self.actors.iter().flat_map(|actor| &actor.cells.0) {
            state.cells[cell.index()] = value;
        }
        for thread in self
            .actors
            .iter()
            .flat_map(Actor::waiters)
            .chain(self.stopped.iter().flatten())
        {
            state.threads[thread.id.index()] = thread.clone();
        }
        assert!(
            state.is_final(program),
            "a thread that can move has been left waiting"
        );
        Outcome::of(program, &state)
    }
}

fn delivered_outcomes(program: &Program) -> BTreeSet<Outcome> {
    let start = Network {
        actors: vec![Actor::default(); program.loaders.len()],
        in_flight: State::new(program)
            .threads
            .into_iter()
            .map(|thread| Message::onward(program, thread).ok())
            .collect(),
        stopped: vec![None; program.threads.len()],
    };
    let mut outcomes = BTreeSet::new();
    let mut seen = HashSet::new();
    let mut stack = vec![start];
    while let Some(network) = stack.pop() {
        if network.in_flight.iter().all(Option::is_none) {
            outcomes.insert(network.outcome(program));
        }
        for index in
            (0..network.in_flight.len()).filter(|&index| network.in_flight[index].is_some())
        {
            let mut next = network.clone();
            let message = next.in_flight[index].take().unwrap();
            next.deliver(program, message);
            if seen.insert(next.clone()) {
                stack.push(next);
            }
        }
    }
    outcomes
}

#[test]
fn the_orders_of_delivery_give_exactly_the_outcomes_of_the_search() {
    let mut compared = 0;
    for folder in [
        "scenarios/dead-thread",
        "scenarios/delegation",
        "scenarios/initialization",
        "scenarios/locking",
        "tests/steps",
    ] {
        for file in std::fs::read_dir(folder).unwrap() {
            let path = file.unwrap().path();
            let scenario = Scenario::open(&path).unwrap();
            if scenario.program().threads.len() > 3 {
                continue;
            }
            let listed = scenario
                .outcomes(&Options::default())
                .runs
                .into_iter()
                .map(|run| run.outcome);
            assert_eq!(
                delivered_outcomes(scenario.program()),
                listed.collect(),
                "{path:?}"
            );
            compared += 1;
        }
    }
    assert!(compared >= 30, "{compared}");
}
