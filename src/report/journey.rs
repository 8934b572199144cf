//! One class's way through a run: who is asked for it, who defines it, and each phase after that.

use serde::Serialize;

use crate::explanation::phrase;
use crate::model::program::{BindingId, Cell, ClassId, LoaderId, Owner, Program};
use crate::model::rules::{Action, Activity, DONE, Event, FREE, Frame, Thread, describe_keeper};

/// What stands for each class of the JDK that the verifier loads.
const OF_JDK: &str = "a class of the JDK";

#[derive(Serialize)]
pub struct Stop {
    pub thread: String,
    pub phase: &'static str,
    pub text: String,
}

/// What an event has to do with the classes called `name`.
pub fn stop(program: &Program, name: &str, thread: &Thread, event: &Event) -> Option<Stop> {
    let class = |id: ClassId| (&*program[id].name == name).then_some(&program[id]);
    let loader =
        |id: BindingId| (&*program[id].name == name).then_some(&program[program[id].loader].name);
    let mut callers = thread
        .stack
        .iter()
        .rev()
        .skip(1)
        .map(|frame| frame.activity);
    let caller = callers.find(|activity| !matches!(activity, Activity::CheckDomain(_)));
    let (phase, text) = match *event {
        Event::Began(Activity::LoadClass(id)) => {
            let asker = match caller? {
                Activity::LoadClass(child) => &program[program[child].loader].name,
                Activity::Body(body) if let Owner::LoadClass(child) = program[body].owner => {
                    &program[program[child].loader].name
                }
                Activity::Resolve(_) | Activity::LoadInstance(_) => "the VM",
                _ => "the program",
            };
            ("load", format!("{asker} asks {}", loader(id)?))
        }
        Event::Ended(Activity::LoadClass(id), Err(thrown)) if program[id].yields.is_none() => (
            "load",
            format!("{} does not have it: {thrown:?}", loader(id)?),
        ),
        Event::Began(Activity::Define(id)) => {
            let origin = class(id)?.origin.as_deref().unwrap_or("the scenario");
            (
                "load",
                format!("{} finds it in {origin}", program[program[id].loader].name),
            )
        }
        Event::Began(Activity::ResolveSuper(id, index)) => (
            "load",
            format!(
                "it needs its supertype {}",
                program[class(id)?.supertype(index as usize)?].name
            ),
        ),
        Event::Ended(Activity::Define(id), Err(thrown)) if class(id).is_some() => {
            ("load", format!("defining it fails: {thrown:?}"))
        }
        Event::Began(Activity::Resolve(id)) => match caller? {
            Activity::Body(body) if matches!(program[body].owner, Owner::Verifier(verified) if class(verified).is_some()) =>
            {
                let is_of_jdk = program[id].yields.is_some_and(|it| {
                    program[it].loader.is_builtin()
                        && program[it].loader != LoaderId::APP
                        && program[it].origin.is_some()
                });
                (
                    "link",
                    format!(
                        "the verifier loads {}",
                        if is_of_jdk { OF_JDK } else { &program[id].name }
                    ),
                )
            }
            _ => return None,
        },
        Event::Ended(Activity::Link(id), Err(thrown)) if class(id).is_some() => {
            ("link", format!("linking it fails: {thrown:?}"))
        }
        Event::Did(op, Ok(old)) => match (op.action, &program[op.cell]) {
            (Action::Read, &Cell::Dictionary(id))
                if old == DONE && thread.top().body(program).is_some() =>
            {
                ("load", format!("{} has it already", loader(id)?))
            }
            (Action::Publish(id), _) => (
                "prepare",
                format!("{} defines it, with its statics at zero", loader(id)?),
            ),
            (Action::Record(id), _) if old == FREE => (
                "load",
                format!("{} is recorded as an initiating loader", loader(id)?),
            ),
            (Action::Write(_), &Cell::Linked(id)) if class(id).is_some() => {
                ("link", "it is verified and linked".to_owned())
            }
            (Action::Claim | Action::Finish(_), &Cell::Initialization(id))
                if class(id).is_some() =>
            {
                ("initialize", phrase::event(program, thread, event)?)
            }
            (Action::Collect(collected), _)
                if program
                    .classes
                    .iter()
                    .any(|it| it.loader == collected && &*it.name == name) =>
            {
                ("unload", describe_keeper(program, collected, old))
            }
            _ => return None,
        },
        Event::Began(Activity::Initialize(id))
            if thread
                .stack
                .iter()
                .rev()
                .skip(1)
                .find_map(initialized)
                .is_some_and(|outer| outer != id && class(outer).is_some()) =>
        {
            (
                "initialize",
                format!("it needs {} initialized", program[id].name),
            )
        }
        _ => return None,
    };
    Some(Stop {
        thread: program[thread.id].name.to_string(),
        phase,
        text,
    })
}

fn initialized(frame: &Frame) -> Option<ClassId> {
    if let Activity::Initialize(class) = frame.activity {
        Some(class)
    } else {
        None
    }
}

/// Where a thread is left for good, if that is on its way through a class called `name`.
pub fn dead_end(program: &Program, name: &str, thread: &Thread) -> Option<Stop> {
    let phase = thread
        .stack
        .iter()
        .rev()
        .find_map(|frame| match frame.activity {
            Activity::Resolve(id) | Activity::LoadClass(id) if &*program[id].name == name => {
                Some("load")
            }
            Activity::Link(id) if &*program[id].name == name => Some("link"),
            Activity::Initialize(id) if &*program[id].name == name => Some("initialize"),
            _ => None,
        })?;
    let text = thread.pending.map_or("spins forever".to_owned(), |op| {
        format!("waits forever for {}", phrase::lock(program, op.cell))
    });
    Some(Stop {
        thread: program[thread.id].name.to_string(),
        phase,
        text,
    })
}

/// Makes one stop of all the verifier's loads of the JDK's classes, which seldom matter.
pub fn fold(stops: &mut Vec<Stop>) {
    let is_routine = |stop: &Stop| stop.text.ends_with(OF_JDK);
    let loads = stops.iter().filter(|it| is_routine(it)).count();
    if let Some(first) = stops
        .iter_mut()
        .find(|it| is_routine(it))
        .filter(|_| loads > 1)
    {
        first.text = format!("the verifier loads {loads} classes of the JDK");
        stops.retain(|it| !is_routine(it));
    }
}
