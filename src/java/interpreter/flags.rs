//! Once-flags: shared state that only one of several threads finds unchanged, as it is tested and set in one step.
//!
//! Each activation is followed as if it came first, so each finds every flag down. To see what it does when another
//! thread has come first, it is followed again with that flag raised. That run lacks whatever else the first thread
//! would have set up, so it counts only for the method that tests the flag.

use super::heap::Data;
use super::limits::MAX_FLAGS;
use super::value::Value;
use super::workers::Location;
use super::{Behaviour, Event, Interpreter, Lockset, Trace, What};
use crate::java::classpath::ClassRef;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Flag {
    location: Location,
    value: Value,
}

/// Where an activation raises a flag.
#[derive(Clone, Copy)]
pub struct Raising {
    pub flag: Flag,
    pub trace: Trace,
    pub held: Lockset,
    /// How many of the main thread's events come before it.
    pub events: usize,
}

impl Interpreter<'_> {
    /// The location changes from `old` to `new` in one atomic step with the read of `old`.
    pub(super) fn note_flag(&mut self, location: Location, old: Value, new: Value) {
        let is_shared = match location {
            Location::Object(id) | Location::Field(id, ..) => self.is_made_by_initializer(id),
            Location::Static(class, _) => self.now.class != Some(class),
            Location::Permit => false,
        };
        let is_change = matches!(old, Value::Int(_) | Value::Null)
            && new != old
            && new > Value::Unknown
            && self.now.worker.is_none();
        let flags = &self.now.flags;
        if is_shared
            && is_change
            && flags.len() < MAX_FLAGS
            && flags.iter().all(|it| it.flag.location != location)
        {
            let value = if let Value::Int(_) = new {
                new
            } else {
                Value::NonNull
            };
            let trace = self.trace();
            self.now.flags.push(Raising {
                flag: Flag { location, value },
                trace,
                held: self.now.held,
                events: self.now.log.events.len(),
            });
        }
    }

    pub(super) fn raise(&mut self, flag: Flag) {
        self.now.may_use_summaries = false;
        let member = |class, index: u16| self.path.fields(class).nth(index.into());
        match flag.location {
            Location::Object(id) => self.set_data(Value::Object(id), Data::Cell(flag.value)),
            Location::Field(id, class, index) if let Some(field) = member(class, index) => {
                self.put_field(Value::Object(id), field, flag.value)
            }
            Location::Static(class, index) if let Some(field) = member(class, index) => {
                self.store(field, flag.value)
            }
            _ => {}
        }
    }

    /// Whether each event of a behaviour's main thread comes after the flag is raised, within the method that tests it.
    pub fn guarded(&self, behaviour: &Behaviour, raising: &Raising) -> Vec<bool> {
        let frames = self.stacks.frames(raising.trace);
        // A method that says whether it has raised the flag leaves the test to its caller.
        let tester = frames
            .iter()
            .find(|place| !place.method.descriptor().ends_with(b")Z"))
            .map(|place| place.method.member);
        let is_within = |event: &Event| {
            self.stacks
                .frames(event.trace)
                .iter()
                .any(|place| tester.is_some_and(|it| std::ptr::eq(it, place.method.member)))
        };
        behaviour
            .events
            .iter()
            .enumerate()
            .map(|(index, event)| index >= raising.events && is_within(event))
            .collect()
    }

    /// A behaviour less the events that the flag guards, unless `again`, which found it raised, has them too.
    pub fn without_guarded(
        &self,
        behaviour: &Behaviour,
        flag: Flag,
        again: &Behaviour,
    ) -> Behaviour {
        let mut later = behaviour.clone();
        for raising in behaviour.flags.iter().filter(|it| it.flag == flag) {
            let has =
                |events: &[Event], event: &Event| events.iter().any(|it| it.what == event.what);
            let mut guarded = self.guarded(behaviour, raising).into_iter();
            later
                .events
                .retain(|event| guarded.next() == Some(false) || has(&again.events, event));
            let is_new = |event: &&Event| {
                matches!(event.what, What::Initialize(_) | What::Lock(_))
                    && !has(&behaviour.events, event)
            };
            later.events.extend(again.events.iter().filter(is_new));
        }
        later
    }

    /// What the class's `<clinit>` does once another thread has raised the flag.
    pub fn initializer_after(&mut self, class: ClassRef, flag: Flag) -> Behaviour {
        let run = |this: &mut Self| {
            for field in this.path.fields(class) {
                this.store(field, Value::Unset);
            }
            this.raise(flag);
            this.run_clinit(class);
        };
        self.activate(class, true, run).0
    }
}
