//! What holds of every scenario, on random ones.

use std::collections::{BTreeSet, HashMap, HashSet};

use clinch::model::program::{Cell, CellId, Id, Locking, Owner, Program, ThreadId};
use clinch::model::rules::{Action, Activity, DONE, Event, FREE, Observer, Role, State, Thread};
use clinch::{Options, Outcome, Runtime, Scenario, Verdict};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::generate::random::{self, BYTES, PROFILES};
use crate::support::files;

fn scenarios() -> impl Strategy<Value = String> {
    let text = (
        prop::sample::select(&PROFILES[..]),
        prop::collection::vec(any::<u8>(), BYTES),
    );
    text.prop_map(|(profile, bytes)| random::from_bytes(profile, &bytes))
        .prop_filter("bad input", |text| Scenario::parse(text).is_ok())
}

fn config(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

fn step_at_random(
    program: &Program,
    state: &mut State,
    random: &mut fastrand::Rng,
    observer: &mut impl Observer,
) {
    let thread = ThreadId::new(random.usize(..program.threads.len()));
    for _ in 0..random.usize(1..6) {
        state.step(program, thread, observer);
    }
}

#[test]
fn outcomes_up_to_symmetry_are_all_outcomes_but_for_swaps() {
    let swapless = |scenario: &Scenario, options: &Options| {
        let found = scenario.outcomes(options);
        let ends = |run: &clinch::Run| {
            let threads = run
                .outcome
                .threads
                .iter()
                .zip(scenario.program().threads.iter());
            let mut ends = Vec::from_iter(
                threads
                    .map(|(end, thread)| (thread.body, end.status, end.error, end.output.clone())),
            );
            ends.sort();
            ends
        };
        found.limit.is_none().then(|| {
            (
                BTreeSet::from_iter(found.runs.iter().map(ends)),
                found.runs.len(),
            )
        })
    };
    let mut all = Options::default();
    all.max_states = 20_000;
    let mut folded = all.clone();
    folded.up_to_symmetry = true;
    let mut fewer = 0;
    let random =
        (0..600).map(|seed| random::from_seed(PROFILES[seed % PROFILES.len()], seed as u64));
    let corners = files("tests/corners", "toml")
        .into_iter()
        .map(|path| std::fs::read_to_string(path).unwrap());
    for text in random.chain(corners) {
        let Ok(scenario) = Scenario::parse(&text) else {
            continue;
        };
        if let Some((every, count)) = swapless(&scenario, &all) {
            let (some, shown) = swapless(&scenario, &folded).unwrap();
            assert_eq!(some, every, "{text}");
            fewer += usize::from(shown < count);
        }
    }
    assert!(fewer > 0);
}

/// Compares from the start, and from states along one random run. Returns false if the unreduced search is too large.
pub fn reduced_agrees_with_unreduced(text: &str, max_states: u64, seed: u64) -> bool {
    let scenario = Scenario::parse(text).unwrap();
    let program = &**scenario.program();
    let mut random = fastrand::Rng::with_seed(seed);
    let mut state = State::new(program);
    let is_whole = agrees_from(&scenario, &state, max_states, text);
    while !state.is_final(program) {
        for _ in 0..4 {
            step_at_random(program, &mut state, &mut random, &mut ());
        }
        agrees_from(
            &scenario,
            &state,
            max_states / 100,
            &format!("midway, with seed {seed}:\n{text}"),
        );
    }
    is_whole
}

fn agrees_from(scenario: &Scenario, start: &State, max_states: u64, text: &str) -> bool {
    let mut plain = Options::default();
    plain.reduce = false;
    plain.max_states = max_states;
    let all = scenario.outcomes_from(start.clone(), &plain);
    if all.limit.is_some() {
        return false;
    }
    let set = |runs: &[clinch::Run]| {
        runs.iter()
            .map(|run| run.outcome.clone())
            .collect::<BTreeSet<_>>()
    };
    let reduced = scenario.outcomes_from(start.clone(), &Options::default());
    assert_eq!(set(&reduced.runs), set(&all.runs), "{text}\n{start:?}");
    for probe in [true, false] {
        let mut options = Options::default();
        options.probe = probe;
        let check = scenario.check_from(start, &options);
        assert_eq!(
            (check.verdict(), check.limit),
            (all.verdict(), None),
            "{text}\n{start:?}"
        );
        assert!(
            check
                .worst
                .is_none_or(|run| set(&all.runs).contains(&run.outcome)),
            "{text}"
        );
    }
    true
}

/// Watches one run for what the JVM guarantees.
struct Invariants<'a> {
    program: &'a Program,
    holders: HashMap<CellId, ThreadId>,
    /// The cells of the names that are defined, and of the classes that are claimed.
    once: HashSet<CellId>,
    initialized: HashSet<CellId>,
    initializers: HashSet<Activity>,
    loading: Vec<(ThreadId, Activity)>,
    /// The threads whose innermost activity has its result.
    leaving: HashSet<ThreadId>,
}

impl Observer for Invariants<'_> {
    fn observe(&mut self, thread: &Thread, event: Event) {
        let program = self.program;
        let is_usable = |this: &Self, cell| {
            this.initialized.contains(&cell) || this.holders.get(&cell) == Some(&thread.id)
        };
        match event {
            Event::Leaving(_) => {
                assert!(self.leaving.insert(thread.id), "an activity leaves twice")
            }
            Event::Ended(..) => assert!(
                self.leaving.remove(&thread.id),
                "an activity ends without leaving"
            ),
            _ => {}
        }
        match event {
            Event::Did(op, Ok(old)) => match (op.action, &program[op.cell]) {
                (Action::Enter | Action::Claim, cell) if old == FREE => {
                    assert_eq!(
                        self.holders.insert(op.cell, thread.id),
                        None,
                        "two threads hold {cell:?}"
                    );
                    assert!(
                        !matches!(cell, Cell::Initialization(_)) || self.once.insert(op.cell),
                        "{cell:?} is claimed twice"
                    );
                }
                (Action::Exit | Action::Finish(_), _) => {
                    assert_eq!(self.holders.remove(&op.cell), Some(thread.id));
                    if op.action == Action::Finish(DONE) {
                        self.initialized.insert(op.cell);
                    }
                }
                (Action::Publish(binding), _) => {
                    assert!(
                        self.once.insert(op.cell),
                        "{} is defined twice",
                        program[binding].name
                    );
                    for supertype in program[program[binding].own.unwrap()].supertypes() {
                        let definer = program[program[supertype].yields.unwrap()].binding;
                        assert!(
                            self.once.contains(&program[definer].dictionary),
                            "a class is defined before its supertype"
                        );
                    }
                }
                (_, &Cell::Static(class, _)) => {
                    assert!(
                        is_usable(self, program[class].initialization),
                        "a static is used too early"
                    )
                }
                _ => {}
            },
            Event::Began(activity @ Activity::Body(body)) if !program[body].nested => {
                let Owner::Clinit(class) = program[body].owner else {
                    return;
                };
                assert!(self.initializers.insert(activity), "<clinit> runs twice");
                assert_eq!(
                    self.holders.get(&program[class].initialization),
                    Some(&thread.id),
                    "<clinit> runs unclaimed"
                );
                if let Some(superclass) = program[class]
                    .superclass
                    .and_then(|binding| program[binding].yields)
                {
                    assert!(
                        is_usable(self, program[superclass].initialization),
                        "a subclass comes before its superclass"
                    );
                }
            }
            Event::Began(activity @ Activity::Define(class)) => {
                let loader = &program[program[class].loader];
                for &(_, other) in self.loading.iter().filter(|(other, _)| *other != thread.id) {
                    let same_loader = matches!(other, Activity::Define(other) if program[other].loader == program[class].loader);
                    assert!(
                        !(same_loader
                            && loader.locking == Some(Locking::Loader)
                            && loader.notifications.is_none()),
                        "a serial loader loads two names at once"
                    );
                    assert!(
                        other != activity
                            || loader.locking.is_none_or(|it| it == Locking::None)
                            || loader.notifications.is_some(),
                        "two threads define one name at once"
                    );
                }
                self.loading.push((thread.id, activity));
            }
            Event::Ended(activity @ Activity::Define(_), _) => {
                let index = self
                    .loading
                    .iter()
                    .position(|&entry| entry == (thread.id, activity))
                    .unwrap();
                self.loading.remove(index);
            }
            _ => {}
        }
    }
}

fn assert_marks_count_their_threads(program: &Program, state: &State) {
    let mut counts = HashMap::new();
    for thread in &state.threads {
        let is_joining = thread
            .pending
            .is_some_and(|op| matches!(op.action, Action::JoinPlaceholder(_)));
        for frame in thread.stack.iter().rev().skip(is_joining.into()) {
            if let Activity::ResolveSuper(class, _) = frame.activity {
                *counts.entry(program[class].binding).or_insert(0) += 1;
            }
        }
    }
    for class in &program.classes {
        let Some(cell) = program[class.binding].placeholder else {
            continue;
        };
        let count = counts.get(&class.binding).copied().unwrap_or(0);
        assert_eq!(
            (
                state.cells[cell.index()] != FREE,
                state.cells[cell.counter().index()]
            ),
            (count > 0, count)
        );
    }
}

/// The analysis trusts each operation's footprint. So changing any other cell must not change what the operation does.
fn assert_footprints_are_whole(program: &Program, state: &State, random: &mut fastrand::Rng) {
    for thread in &state.threads {
        let Some(op) = thread.pending else { continue };
        let footprint = op.footprint(program);
        let mut after = state.cells.clone();
        let applied = op.apply(program, thread.id, &mut after);
        assert!(
            applied.is_some() || footprint.role.can_block(),
            "{op:?} blocks"
        );
        for cell in
            CellId::all(after.len()).filter(|cell| after[cell.index()] != state.cells[cell.index()])
        {
            let is_of_heap = program[cell] == Cell::Counter
                && matches!(program[cell.counted()], Cell::Root(_))
                && footprint.also_writes == program.heap;
            assert!(
                is_of_heap
                    || (cell == op.cell && footprint.writes())
                    || footprint.also_writes == Some(cell),
                "{op:?} writes {:?}",
                program[cell]
            );
        }
        let other = CellId::new(random.usize(..after.len()));
        let reads_a_group = footprint
            .also_reads
            .is_some_and(|cell| matches!(program[cell], Cell::Ties | Cell::Heap));
        if other != op.cell && footprint.also_reads != Some(other) && !reads_a_group {
            let mut changed = state.cells.clone();
            changed[other.index()] ^= 1;
            assert_eq!(
                op.apply(program, thread.id, &mut changed),
                applied,
                "{op:?} reads {:?}",
                program[other]
            );
        }
    }
}

proptest! {
    #![proptest_config(config(2000))]

    #[test]
    fn every_run_keeps_the_invariants(text in scenarios(), seed: u64) {
        let scenario = Scenario::parse(&text).unwrap();
        let program = &**scenario.program();
        let mut invariants = Invariants {
            program,
            holders: HashMap::new(),
            once: HashSet::new(),
            initialized: HashSet::new(),
            initializers: HashSet::new(),
            loading: Vec::new(),
            leaving: HashSet::new(),
        };
        let (mut state, mut random) = (State::new(program), fastrand::Rng::with_seed(seed));
        while !state.is_final(program) {
            step_at_random(program, &mut state, &mut random, &mut invariants);
            assert_marks_count_their_threads(program, &state);
            assert_footprints_are_whole(program, &state, &mut random);
        }
        // Only a cycle, an endless loop or a missing signal leaves a thread blocked: a failure wakes its waiters.
        let outcome = Outcome::of(program, &state);
        let spins = outcome.threads.iter().any(|thread| thread.status == clinch::Status::Spinning);
        let awaits_signal = state.threads.iter().filter_map(|thread| thread.pending).any(|op| op.footprint(program).role == Role::AwaitSignal);
        prop_assert!(outcome.verdict != Verdict::Hang || spins || awaits_signal);
    }
}

proptest! {
    #![proptest_config(config(500))]

    #[test]
    fn reduced_search_equals_unreduced(text in scenarios(), seed: u64) {
        prop_assume!(reduced_agrees_with_unreduced(&text, 20_000, seed));
    }

    #[test]
    fn every_schedule_replays(text in scenarios()) {
        let scenario = Scenario::parse(&text).unwrap();
        let options = Options::default();
        for run in scenario.outcomes(&options).runs.into_iter().chain(scenario.check(&options).worst) {
            prop_assert_eq!(scenario.replay(&run.schedule.to_string().parse().unwrap()).unwrap(), run.outcome);
        }
    }

    #[test]
    fn every_live_outcome_is_listed_and_replays(text in scenarios()) {
        let (scenario, mut runtime) = (Scenario::parse(&text).unwrap(), Runtime::new().unwrap());
        let listed = scenario.outcomes(&Options::default()).runs;
        for _ in 0..3 {
            let run = runtime.run(&scenario);
            prop_assert!(listed.iter().any(|listed| listed.outcome == run.outcome));
            prop_assert_eq!(scenario.replay(&run.schedule).unwrap(), run.outcome);
        }
    }
}

#[test]
#[ignore = "long: cargo test --release -- --ignored long_run --nocapture"]
fn long_run_of_reduced_against_unreduced() {
    let wanted = std::env::var("SCENARIOS").map_or(200_000, |count| count.parse().unwrap());
    let named = std::env::var("PROFILES").ok();
    let mut profiles = PROFILES.to_vec();
    profiles.retain(|profile| {
        named
            .as_ref()
            .is_none_or(|names| names.contains(&format!("{profile:?}")))
    });
    let mut compared = 0;
    let mut too_large = 0;
    for seed in std::env::var("SEED").map_or(0, |first| first.parse().unwrap()).. {
        let text = random::from_seed(profiles[seed % profiles.len()], seed as u64);
        if Scenario::parse(&text).is_ok() {
            *(if reduced_agrees_with_unreduced(&text, 30_000, seed as u64) {
                &mut compared
            } else {
                &mut too_large
            }) += 1;
        }
        if compared == wanted {
            break;
        }
    }
    println!(
        "{compared} scenarios agree; {too_large} more were too large for the unreduced search"
    );
    assert!(too_large < compared / 2);
}

/// Rare shapes, in which a forecast made midway could take too much for settled.
#[test]
fn reduced_search_equals_unreduced_in_corners() {
    for file in [
        files("tests/corners", "toml"),
        files("tests/rules", "toml"),
        files("tests/steps", "toml"),
    ]
    .concat()
    {
        let text = std::fs::read_to_string(file).unwrap();
        assert!((0..10).all(|seed| reduced_agrees_with_unreduced(&text, 100_000, seed)));
    }
}
