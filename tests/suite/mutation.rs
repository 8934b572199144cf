//! A coverage-guided search for a scenario on which the reduced and the unreduced search differ.
//!
//! The faults of reductions have been in corners that random scenarios rarely reach. So this starts
//! from the corner cases, changes them a little, and keeps each mutant whose runs do something new.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::mem::discriminant;
use std::time::{Duration, Instant};

use clinch::Scenario;
use clinch::model::program::{Id, ThreadId};
use clinch::model::rules::{Event, State, Thread};

use crate::generate::Tables;
use crate::generate::mutate::Mutator;
use crate::properties::reduced_agrees_with_unreduced;
use crate::support::files;

const MAX_STATES: u64 = 10_000;

/// What a few random runs do: each kind of operation, with its result and the kinds of instruction that it is under.
fn features(scenario: &Scenario, random: &mut fastrand::Rng) -> HashSet<u64> {
    let program = &**scenario.program();
    let mut features = HashSet::new();
    let mut observe = |thread: &Thread, event| {
        let Event::Did(op, reply) = event else { return };
        let instructions = thread
            .stack
            .iter()
            .rev()
            .filter_map(|frame| program[frame.body(program)?].code.get(frame.index as usize));
        let context = Vec::from_iter(instructions.take(3).map(|(instr, _)| discriminant(instr)));
        let feature = (
            discriminant(&op.action),
            discriminant(&program[op.cell]),
            reply.map(|old| old == 0),
            context,
        );
        features.insert(BuildHasherDefault::<DefaultHasher>::default().hash_one(feature));
    };
    for _ in 0..3 {
        let mut state = State::new(program);
        while !state.is_final(program) {
            state.step(
                program,
                ThreadId::new(random.usize(..program.threads.len())),
                &mut observe,
            );
        }
    }
    features
}

/// Compares mutants until `goes_on`, given how many were compared, says no.
fn search(seed: u64, goes_on: impl Fn(usize) -> bool) {
    let mut random = fastrand::Rng::with_seed(seed);
    let paths = ["tests/corners", "tests/rules", "tests/steps"]
        .map(|folder| files(folder, "toml"))
        .concat();
    let mut corpus = Vec::from_iter(
        paths
            .iter()
            .map(|path| Tables::parse(&std::fs::read_to_string(path).unwrap())),
    );
    let corners = corpus.len();
    let mut covered = HashSet::new();
    let mut compared = 0;
    while goes_on(compared) {
        let among = if random.bool() { corners } else { corpus.len() };
        let mut tables = corpus[random.usize(..among)].clone();
        for _ in 0..random.usize(1..5) {
            Mutator {
                tables: &mut tables,
                random: &mut random,
            }
            .mutate();
        }
        let text = tables.toml();
        let Ok(scenario) = Scenario::parse(&text) else {
            continue;
        };
        if !reduced_agrees_with_unreduced(&text, MAX_STATES, random.u64(..)) {
            continue;
        }
        compared += 1;
        let known = covered.len();
        covered.extend(features(&scenario, &mut random));
        if covered.len() > known {
            corpus.push(tables);
        }
    }
    println!(
        "{compared} mutants agree, with {} features in a corpus of {}",
        covered.len(),
        corpus.len()
    );
    assert!(corpus.len() > corners);
}

#[test]
fn mutants_of_the_corner_cases_agree_with_the_unreduced_search() {
    search(0, |compared| compared < 1_000);
}

/// `SECONDS` sets how long, and `SEED` the seed.
#[test]
#[ignore = "long: cargo test --release -- --ignored long_run --nocapture"]
fn long_run_of_mutants() {
    let setting =
        |name, default| std::env::var(name).map_or(default, |value| value.parse().unwrap());
    let end = Instant::now() + Duration::from_secs(setting("SECONDS", 1800));
    search(setting("SEED", 1), |_| Instant::now() < end);
}
