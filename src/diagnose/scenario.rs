//! A hang as a scenario, and the run of it that ends as the dump shows.

use std::cmp::Reverse;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::bytecode::Bytecode;
use super::wait::{Awaited, Wait};
use crate::checker::Run;
use crate::checker::driver::Driver;
use crate::java::dump::Thread;
use crate::model::program::{Cell, ThreadId};
use crate::model::rules::{State, Verdict};
use crate::scenario::real::one_word;
use crate::scenario::{ClassBuilder, LoaderBuilder, Scenario, ScenarioBuilder, ThreadBuilder};
use crate::support::id::Id;

/// The threads of the scenario are `members`, in that order. A holder that the dump lacks comes last.
pub fn replay(
    threads: &[Thread],
    waits: &[Option<Wait>],
    members: &[usize],
    spinner: Option<usize>,
    bytecode: &Bytecode,
    verdict: Verdict,
) -> Option<(Scenario, Run)> {
    let wait = |thread: usize| waits[thread].as_ref().filter(|_| Some(thread) != spinner);
    let mut names = IndexSet::new();
    // What each holder has, by its name in the scenario.
    let mut holds = IndexMap::<Option<usize>, IndexMap<&Awaited, (String, usize)>>::new();
    for wait in members.iter().filter_map(|&it| wait(it)) {
        let name = match &wait.awaited {
            Awaited::Initializer(class) | Awaited::Claim(class) => class_name(class),
            Awaited::Lock(name) | Awaited::Loader(name) => one_word(name),
            Awaited::Task => one_word(threads[wait.holder?].name),
        };
        holds
            .entry(wait.holder)
            .or_default()
            .entry(&wait.awaited)
            .or_insert_with(|| (unique(&mut names, name), wait.depth));
    }
    let name_of = |wait: &Wait| &holds[&wait.holder][&wait.awaited].0;
    let is_claim: FxHashMap<_, _> = holds
        .values()
        .flatten()
        .map(|(awaited, it)| (&it.0, matches!(awaited, Awaited::Claim(_))))
        .collect();
    // The bootstrap loader's classes find the others only through `app`.
    let via = if holds
        .values()
        .flat_map(|it| it.keys())
        .filter_map(|it| it.class())
        .any(|it| it.starts_with("java."))
    {
        " via app"
    } else {
        ""
    };
    let enter = |awaited: &Awaited, name: &str, inside| enter(awaited, name, via, inside);
    let mut scenario = ScenarioBuilder::new()
        .description("A hang, as read from a thread dump.")
        .expect(verdict);
    let mut awaited = Vec::new();
    for holder in members
        .iter()
        .copied()
        .map(Some)
        .chain(holds.contains_key(&None).then_some(None))
    {
        let own = holder.and_then(wait);
        awaited.push(own.map(name_of));
        let mut class = own.filter(|it| it.awaited.class().is_some()).map(name_of);
        let mut steps = match own.map(|it| (&it.awaited, name_of(it))) {
            None => vec!["spin".to_owned()],
            Some((Awaited::Task, name)) => vec![format!("start {name}"), format!("join {name}")],
            Some((awaited, name)) => enter(awaited, name, Vec::new()),
        };
        // The steps are nested from the innermost frame outwards. A frame claims a class last, and is an initializer first.
        let mut held = Vec::from_iter(holds.get(&holder).into_iter().flatten());
        held.sort_by_key(|(awaited, it)| {
            (
                it.1,
                Reverse(matches!(awaited, Awaited::Claim(_))),
                matches!(awaited, Awaited::Initializer(_)),
            )
        });
        let mut thread_name = None;
        for (awaited, (name, _)) in held {
            let mut builder = ClassBuilder::new(name);
            if name.starts_with("java.") {
                builder = builder.loader("bootstrap");
            }
            if bytecode.is_interface(name) {
                builder = builder.interface().default_methods();
            }
            match (
                awaited,
                class.filter(|it| !is_claim[it] && !name.starts_with("java.")),
            ) {
                (Awaited::Task, _) => {
                    thread_name = Some(name.clone());
                    continue;
                }
                (Awaited::Claim(_), Some(supertype)) if bytecode.is_interface(supertype) => {
                    scenario = scenario.class(builder.implements([supertype]))
                }
                (Awaited::Claim(_), Some(supertype)) => {
                    scenario = scenario.class(builder.extends(supertype))
                }
                (Awaited::Claim(_) | Awaited::Initializer(_), _) => {
                    scenario = scenario.class(builder.clinit(&steps))
                }
                (Awaited::Loader(_), _) => scenario = scenario.loader(LoaderBuilder::new(name)),
                (Awaited::Lock(_), _) => {}
            }
            class = awaited.class().map(|_| name);
            steps = enter(awaited, name, steps);
        }
        let shown = holder
            .map_or("(a thread that is not shown)", |it| threads[it].name)
            .replace(char::is_control, " ");
        let name = thread_name.unwrap_or_else(|| unique(&mut names, shown));
        scenario = scenario.thread(ThreadBuilder::new(&name).steps(steps));
    }
    let scenario = scenario
        .build()
        .inspect_err(|error| tracing::info!(%error, "a hang is no scenario"))
        .ok()?;
    let run = run_to_waits(&scenario, &awaited);
    (run.outcome.verdict == verdict).then_some((scenario, run))
}

/// The steps that take a class or a lock. Those inside a class are its initializer's.
fn enter(awaited: &Awaited, name: &str, via: &str, inside: Vec<String>) -> Vec<String> {
    let lock = match awaited {
        Awaited::Loader(_) => format!("loader {name}"),
        Awaited::Lock(_) => name.to_owned(),
        _ => return vec![format!("forname {name}{via}")],
    };
    [
        vec![format!("lock {lock}")],
        inside,
        vec![format!("unlock {lock}")],
    ]
    .concat()
}

/// A scenario has some classes of `java.lang` already.
fn class_name(class: &str) -> String {
    class
        .replace("java.lang.", "java_lang.")
        .replace(|c: char| !c.is_alphanumeric() && !".$_".contains(c), "_")
}

fn unique(taken: &mut IndexSet<String>, wanted: String) -> String {
    let name = if wanted.is_empty() || taken.contains(&wanted) {
        format!("{wanted}_{}", taken.len())
    } else {
        wanted
    };
    taken.insert(name.clone());
    name
}

/// Each thread goes as far as what it waits for, and only then do all go on.
fn run_to_waits(scenario: &Scenario, awaited: &[Option<&String>]) -> Run {
    let program = scenario.program();
    let mut driver = Driver::new(program, State::new(program));
    driver.run(ThreadId::all(awaited.len()), &mut (), |_, thread, op| {
        let name = match program[op.cell] {
            Cell::Initialization(class) => &program[class].name,
            Cell::Monitor(ref name) => name,
            Cell::LoaderMonitor(loader) => &program[loader].name,
            _ => return true,
        };
        awaited[thread.index()].is_none_or(|it| **it != **name)
    });
    driver.finish();
    Run::new(program, &driver.state, driver.schedule)
}
