//! Words for locks, frames and events.

use crate::java::Throwable;
use crate::java::hierarchy::Hierarchy;
use crate::model::program::{
    BindingId, BodyId, Cell, CellId, ClassId, LoaderId, Owner, Program, SiteId,
};
use crate::model::rules::{Action, Activity, DONE, Event, FREE, Frame, Stage, Thread};
use crate::support::diagnostic::nearest;
use crate::support::id::Id;

/// A class's name, with its loader where that is not the usual one.
pub fn class(program: &Program, id: ClassId) -> String {
    let class = &program[id];
    if class.loader.is_builtin() {
        class.name.to_string()
    } else {
        format!("{} ({})", class.name, program[class.loader].name)
    }
}

pub fn lock(program: &Program, cell: CellId) -> String {
    match &program[cell] {
        Cell::Monitor(name) => format!("monitor {name}"),
        &Cell::LoaderMonitor(loader) => format!("loader {}", program[loader].name),
        &Cell::ClassMonitor(id) => format!("{}.class", program[id].name),
        &Cell::NameLock(id) => format!(
            "{}'s lock for {}",
            program[program[id].loader].name, program[id].name
        ),
        &Cell::Stripe(loader, stripe) => format!("{}'s lock stripe {stripe}", program[loader].name),
        Cell::PackageLock(loader, package) if package.is_empty() => {
            format!("{}'s lock for the unnamed package", program[*loader].name)
        }
        Cell::PackageLock(loader, package) => {
            format!("{}'s lock for package {package}", program[*loader].name)
        }
        Cell::Writer(name) => format!("write lock {name}"),
        Cell::Counter if let Cell::Writer(name) = &program[cell.counted()] => {
            format!("read lock {name}")
        }
        Cell::Latch(name) => format!("latch {name}"),
        &Cell::Notifications(monitor) => format!("a notification on {}", lock(program, monitor)),
        &Cell::Loading(id) => format!(
            "the VM's request to {} for {}",
            program[program[id].loader].name, program[id].name
        ),
        Cell::GlobalLock => "the global loading lock".to_owned(),
        &Cell::LinkLock(id) => format!("the link lock of {}", class(program, id)),
        &Cell::Initialization(id) => format!("the initialization of {}", class(program, id)),
        &Cell::Status(thread) => format!("the end of {}", program[thread].name),
        other => unreachable!("nobody holds or waits for {other:?}"),
    }
}

/// The code that a frame runs, if the scenario has it as steps.
pub fn written_body(program: &Program, frame: &Frame) -> Option<BodyId> {
    match frame.activity {
        Activity::LoadClass(id) if program[program[id].loader].locking.is_some() => None,
        _ => frame.body(program),
    }
}

/// The step that a frame is at.
pub fn site(program: &Program, frame: &Frame) -> Option<SiteId> {
    let body = written_body(program, frame).filter(|_| frame.stage != Stage::Leave)?;
    program[body]
        .code
        .get(frame.index as usize)
        .map(|&(_, site)| site)
}

/// A frame as a stack trace names it. Some are too small a detail to have a name.
pub fn frame(program: &Program, frame: &Frame) -> Option<String> {
    let call =
        |loader: LoaderId, method, name| Some(format!("{}.{method}({name})", program[loader].name));
    match frame.activity {
        Activity::Body(body) => Some(match &program[body].owner {
            Owner::Thread(_) => "run".to_owned(),
            &Owner::Clinit(id) => format!("{}.<clinit>", program[id].name),
            Owner::Method(id, name) => format!("{}.{name}", program[*id].name),
            &Owner::LoadClass(id) => call(program[id].loader, "loadClass", &program[id].name)?,
            &Owner::Verifier(id) => format!("(verifying {})", program[id].name),
        }),
        Activity::Resolve(id) => Some(format!(
            "(the VM asks {} for {})",
            program[program[id].loader].name, program[id].name
        )),
        Activity::CheckDomain(cell) if frame.stage == Stage::Lock => {
            let binding = &program[program.validated(cell)];
            Some(format!(
                "(the VM checks this protection domain's first use of {} in {})",
                binding.name, program[binding.loader].name
            ))
        }
        Activity::LoadClass(id) => call(program[id].loader, "loadClass", &program[id].name),
        Activity::Define(id) => call(program[id].loader, "defineClass", &program[id].name),
        Activity::Initialize(id) if frame.stage == Stage::Supertype => Some(format!(
            "(initializing the supertypes of {})",
            program[id].name
        )),
        _ => None,
    }
}

/// Says what a thread does, unless it is bookkeeping.
pub fn event(program: &Program, thread: &Thread, event: &Event) -> Option<String> {
    Some(match event {
        &Event::Did(op, Ok(old)) => match (op.action, &program[op.cell]) {
            (Action::Enter | Action::Claim, _) if old != FREE => return None,
            (_, Cell::Loading(_)) => return None,
            (Action::Claim, &Cell::Initialization(id)) => {
                format!("starts initializing {}", class(program, id))
            }
            (Action::Enter, Cell::Writer(name)) => {
                format!("is first in line for write lock {name}")
            }
            (Action::AwaitReaders, _) => format!("locks {}", lock(program, op.cell.counted())),
            (Action::EnterRead, _) => format!("locks {}", lock(program, op.cell.counter())),
            (Action::Enter, _) => format!("locks {}", lock(program, op.cell)),
            (Action::Notify, &Cell::Notifications(monitor)) => {
                format!("notifies {}", lock(program, monitor))
            }
            (Action::AwaitNotification(_), _) => "is notified".to_owned(),
            (Action::OpenLatch, _) => format!("signals {}", lock(program, op.cell)),
            (Action::AwaitLatch, _) => format!("passes {}", lock(program, op.cell)),
            (Action::Finish(DONE), &Cell::Initialization(id)) => {
                format!("has initialized {}", class(program, id))
            }
            (Action::Finish(_), &Cell::Initialization(id)) => {
                format!("fails to initialize {}", class(program, id))
            }
            (Action::End, _) => thread
                .top()
                .saved
                .err()
                .map_or("ends".to_owned(), |thrown| format!("dies of {thrown:?}")),
            (Action::Exit | Action::ExitRead, _) => format!("unlocks {}", lock(program, op.cell)),
            (Action::Publish(id), _) => format!(
                "defines {} in {}",
                program[id].name, program[program[id].loader].name
            ),
            (Action::Read, &Cell::Dictionary(id))
                if old == FREE && is_unguarded(program, thread, id) =>
            {
                format!(
                    "finds {} not loaded in {}",
                    program[id].name, program[program[id].loader].name
                )
            }
            (Action::Read | Action::Assert(_) | Action::Compare(_), Cell::Static(id, field)) => {
                format!("reads {}.{field} = {}", program[*id].name, old as i32)
            }
            (Action::Write(value), Cell::Static(id, field)) => {
                format!("writes {}.{field} = {}", program[*id].name, value as i32)
            }
            (Action::Start, &Cell::Status(other)) => format!("starts {}", program[other].name),
            (Action::Join(other), _) => format!("joins {}", program[other].name),
            (Action::Refer(_), &Cell::Root(loader)) => format!("drops {}", program[loader].name),
            _ => return None,
        },
        &Event::Refuted(op, old) => return self::event(program, thread, &Event::Did(op, Ok(old))),
        &Event::Waits(cell) if cell == program[thread.id].status => {
            "waits to be started".to_owned()
        }
        &Event::Waits(cell) => format!("waits for {}", lock(program, cell)),
        Event::Printed(line) => format!("prints {:?}", line.0),
        Event::Spun => "spins forever".to_owned(),
        _ => return None,
    })
}

/// Whether this is `findLoadedClass` under no lock, whose answer can go stale.
fn is_unguarded(program: &Program, thread: &Thread, id: BindingId) -> bool {
    let is_part = |frame: &&Frame| {
        frame
            .body(program)
            .is_some_and(|body| program[body].owner == Owner::LoadClass(id))
    };
    let mut parts = thread.stack.iter().rev().take_while(is_part).peekable();
    parts.peek().is_some()
        && parts.all(|frame| {
            frame
                .body(program)
                .is_some_and(|body| program[body].lock.is_none())
        })
}

/// Why an activity threw, when nothing that it called did.
pub fn cause(
    program: &Program,
    published: &[bool],
    activity: Activity,
    thrown: Throwable,
) -> String {
    let constraint = |id: BindingId| {
        format!(
            "a loader constraint on {} is violated: two loaders have different classes for it",
            program[id].name
        )
    };
    match (activity, thrown) {
        (Activity::Entry(cell), _) => format!(
            "resolving {} failed here before, and that sticks",
            program[program.entry(cell).binding].name
        ),
        (Activity::LoadInstance(id), Throwable::ClassCircularityError) => format!(
            "this thread is loading {} already, and the loader is not parallel-capable",
            program[id].name
        ),
        (Activity::Resolve(id) | Activity::LoadInstance(id), _) => constraint(id),
        (Activity::LoadClass(id), Throwable::ClassNotFoundException) => not_found(program, id),
        (Activity::ResolveSuper(id, _), _) => {
            format!("{} is its own supertype", class(program, id))
        }
        (Activity::Define(id), Throwable::LinkageError)
            if !published[program[program[id].binding].dictionary.index()] =>
        {
            constraint(program[id].binding)
        }
        (Activity::Define(id), Throwable::LinkageError) => {
            format!("{} is defined a second time", class(program, id))
        }
        (Activity::Define(id), Throwable::SecurityException) => {
            format!("only the JDK may define {}", program[id].name)
        }
        (Activity::Define(id), _) if program[id].parse_error.is_some() => {
            format!("the class file of {} is refused", class(program, id))
        }
        (Activity::Define(id), _) => {
            format!("{} {}", class(program, id), wrong_supertype(program, id))
        }
        (Activity::Link(id), _) => {
            format!("a supertype of {} failed to initialize", class(program, id))
        }
        (Activity::Initialize(id), _) => {
            format!("{} failed to initialize earlier", class(program, id))
        }
        (_, Throwable::AssertionError) => "the assertion is false".to_owned(),
        (_, Throwable::ClassCastException) => {
            "a class of that name from another loader is another type".to_owned()
        }
        (_, Throwable::IllegalThreadStateException) => {
            "the thread has been started before".to_owned()
        }
        (_, Throwable::NullPointerException) => "the loader has been dropped".to_owned(),
        (_, Throwable::LinkageError) => {
            "a loader constraint is violated: two loaders have different classes for a name"
                .to_owned()
        }
        _ => format!("this step throws {thrown:?}"),
    }
}

/// Points to the usual slips: the wrong loader, or a misspelt name.
fn not_found(program: &Program, id: BindingId) -> String {
    let loader = &program[program[id].loader].name;
    let name = &*program[id].name;
    let hint = match program.classes.iter().find(|class| &*class.name == name) {
        Some(class) => Some(format!(", which {} has", program[class.loader].name)),
        None => nearest(
            name,
            &Vec::from_iter(program.classes.iter().map(|class| &*class.name)),
        )
        .map(|name| format!(" (did you mean {name}?)")),
    };
    format!("{loader} cannot find {name}{}", hint.unwrap_or_default())
}

fn wrong_supertype(program: &Program, id: ClassId) -> String {
    let mut interfaces = program[id]
        .interfaces
        .iter()
        .filter_map(|&binding| program[binding].yields);
    let superclass = program
        .superclass(id)
        .map(|superclass| &program[superclass]);
    match (interfaces.find(|&it| !program[it].is_interface), superclass) {
        (Some(class), _) => format!(
            "implements {}, which is not an interface",
            program[class].name
        ),
        (_, Some(class)) if class.is_interface => {
            format!("extends {}, which is an interface", class.name)
        }
        (_, Some(class)) if class.is_final => format!("extends {}, which is final", class.name),
        _ => "cannot have the supertypes that it names".to_owned(),
    }
}
