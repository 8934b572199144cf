//! What real code does, as steps. A scenario's real classes and the candidates of `scan` both come through here.

use crate::java::StackTraceElement;
use crate::java::classfile::{OBJECT, binary_name, descriptor};
use crate::java::classpath::ClassRef;
use crate::java::interpreter::{self, Event, Interpreter, Trace, What};
use crate::model::program::Position;
use crate::scenario::spelling::Word;
use crate::scenario::step::{ClassUse, Kind, Monitor, Step};

/// A name as a step can have it.
pub fn one_word(name: &str) -> String {
    name.replace(|c: char| c.is_whitespace() || c.is_control(), "_")
}

/// The scenario that the steps are for.
pub enum Destination<'a> {
    /// One with a `classpath`, whose loaders find the real classes. `owner` is the method that the events are of.
    RealClasses { owner: &'a str },
    /// One that declares a class for each real one, so that its steps can be written to a file.
    DeclaredClasses { via: Option<&'a str> },
}

pub struct Translator<'a, 'p> {
    pub interpreter: &'a Interpreter<'p>,
    pub destination: Destination<'a>,
    /// Which events become steps. A monitor is left out altogether unless this accepts its `Lock`.
    pub keep: &'a dyn Fn(What) -> bool,
    /// The name of the thread for a worker.
    pub worker: &'a dyn Fn(u32) -> String,
}

impl Translator<'_, '_> {
    /// An event says which monitors are held at it, so locks are opened and closed between events.
    pub fn steps(&self, events: &[Event]) -> Vec<Step> {
        let mut steps = Vec::new();
        let mut open: Vec<interpreter::Monitor> = Vec::new();
        for event in events.iter().filter(|event| (self.keep)(event.what)) {
            let mut held = self.interpreter.stacks.monitors(event.held);
            held.retain(|&monitor| (self.keep)(What::Lock(monitor)));
            let shared = open.iter().zip(&held).take_while(|(a, b)| a == b).count();
            for &monitor in open[shared..].iter().rev() {
                steps.push(self.unlock(monitor));
            }
            for &monitor in &held[shared..] {
                steps.push(self.step(What::Lock(monitor), event.trace));
            }
            open = held;
            steps.push(self.step(event.what, event.trace));
            if let What::Lock(monitor) = event.what {
                open.push(monitor);
            }
        }
        for monitor in open.into_iter().rev() {
            steps.push(self.unlock(monitor));
        }
        steps
    }

    pub fn step(&self, what: What, trace: Trace) -> Step {
        let position = self.position(trace);
        match what {
            What::Initialize(class) => self.initialize(class, position),
            What::Resolve(referrer, entry) => {
                let path = self.interpreter.path;
                let name = path
                    .file(referrer)
                    .ok()
                    .and_then(|file| file.class_name(entry))
                    .unwrap_or(OBJECT);
                // An array class needs its element class.
                let element = if name.starts_with(b"[") {
                    descriptor::classes(name).next().unwrap_or(OBJECT)
                } else {
                    name
                };
                let class = binary_name(element);
                let kind = Kind::Resolve {
                    referrer: Word::from(&*path.binary_name(referrer)),
                    class: Word::from(&*class),
                };
                Step::new(kind, format!("resolves {class}"), position)
            }
            What::Lock(monitor) => {
                let (monitor, name) = self.monitor(monitor);
                Step::new(Kind::Lock(monitor), format!("lock {name}"), position)
            }
            What::Start(worker) => {
                let (thread, name) = self.thread(worker);
                Step::new(Kind::Start(thread), format!("start {name}"), position)
            }
            What::Join(worker) => {
                let (thread, name) = self.thread(worker);
                Step::new(Kind::Join(thread), format!("join {name}"), position)
            }
        }
    }

    fn initialize(&self, class: ClassRef, position: Position) -> Step {
        let name = self.interpreter.path.binary_name(class);
        let word = Word::from(&*name);
        match self.destination {
            Destination::RealClasses { .. } => Step::new(
                Kind::Class(ClassUse::New, word),
                format!("uses {name}"),
                position,
            ),
            Destination::DeclaredClasses { via } => {
                let mut step = Step::new(
                    Kind::Class(ClassUse::ForName, word),
                    format!("forname {name}"),
                    position,
                );
                if let Some(loader) = via {
                    step.text += &format!(" via {loader}");
                    step.via = Some(loader.into());
                }
                step
            }
        }
    }

    fn unlock(&self, monitor: interpreter::Monitor) -> Step {
        let (monitor, name) = self.monitor(monitor);
        Step::new(
            Kind::Unlock(monitor),
            format!("unlock {name}"),
            self.position(Trace::default()),
        )
    }

    /// The monitor, and its name in a step's text.
    fn monitor(&self, monitor: interpreter::Monitor) -> (Monitor, String) {
        let mut name = self.interpreter.describe(monitor);
        match (&self.destination, monitor) {
            (Destination::RealClasses { .. }, interpreter::Monitor::Class(class)) => {
                let class = self.interpreter.path.binary_name(class);
                return (Monitor::Class(Word::from(&*class)), name);
            }
            (Destination::RealClasses { .. }, _) => {}
            (Destination::DeclaredClasses { .. }, _) => name = one_word(&name),
        }
        let word = Word::from(&*name);
        match monitor {
            interpreter::Monitor::Read(_) => (Monitor::Read(word), format!("read {name}")),
            interpreter::Monitor::Write(_) => (Monitor::Write(word), format!("write {name}")),
            _ => (Monitor::Named(word), name),
        }
    }

    /// The worker's thread, and its name in a step's text.
    fn thread(&self, worker: u32) -> (Word, String) {
        let name = (self.worker)(worker);
        let thread = Word::from(&*name);
        match self.destination {
            Destination::RealClasses { .. } => (thread, format!("worker {}", worker + 1)),
            Destination::DeclaredClasses { .. } => (thread, name),
        }
    }

    fn position(&self, trace: Trace) -> Position {
        let frame = match (
            self.interpreter.stacks.frames(trace).first(),
            &self.destination,
        ) {
            (Some(&point), _) => StackTraceElement::at(self.interpreter.path, point).to_string(),
            (None, Destination::RealClasses { owner }) => (*owner).to_owned(),
            (None, Destination::DeclaredClasses { .. }) => String::new(),
        };
        Position::Java { frame, trace }
    }
}
