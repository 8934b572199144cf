//! Summaries of the costly methods that many initializers call, such as a logger factory.
//!
//! Once a method has proved costly in several activations, it is run by itself and its events are
//! replayed for each caller. If other arguments give the same events, arguments are taken not to matter.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::calls::Arguments;
use super::value::Value;
use super::{Behaviour, Event, Interpreter, MAX_UNKNOWN_BRANCHES, Returned, What};
use crate::java::classfile::flags;
use crate::java::classpath::{ClassRef, Declared};

const COSTLY: usize = 1_000;
/// How many activations follow a costly method in full, and how many runs by itself must agree.
const TRIALS: usize = 2;

#[derive(Default)]
pub struct Summaries {
    /// By method and receiver.
    methods: FxHashMap<(ClassRef, u16, Value), Record>,
}

#[derive(Default)]
struct Record {
    costly_in: usize,
    last_activation: u32,
    is_running: bool,
    latest: Option<(Arguments, Rc<Behaviour>, Value)>,
    agreements: usize,
}

impl<'a> Interpreter<'a> {
    pub(super) fn run_or_summarize(
        &mut self,
        method: Declared<'a>,
        arguments: &[Value],
    ) -> Returned {
        // The caller's own objects can lead anywhere, and a run by itself could not change them.
        let is_own = |&value: &Value| {
            matches!(value, Value::Set(_))
                || self
                    .object(value)
                    .is_some_and(|object| object.maker == self.now.id)
        };
        if self.now.class == Some(method.class) || arguments.iter().any(is_own) {
            return self.run(method, arguments);
        }
        let key = (
            method.class,
            method.index,
            match arguments.first() {
                Some(&receiver) if !method.is(flags::STATIC) => receiver,
                _ => Value::Unset,
            },
        );
        match self
            .summaries
            .methods
            .get_mut(&key)
            .filter(|record| record.costly_in >= TRIALS && !record.is_running && self.nesting < 150)
        {
            Some(Record {
                latest: Some((known, behaviour, result)),
                agreements,
                ..
            }) if *agreements >= TRIALS || known[..] == *arguments => {
                // An object stands for its like, but a constant may have come from the arguments.
                let is_valid = known[..] == *arguments
                    || matches!(result, Value::Object(_) | Value::Set(_) | Value::NonNull);
                let behaviour = behaviour.clone();
                let result = if is_valid { *result } else { Value::Unknown };
                self.replay(&behaviour);
                Ok(result)
            }
            Some(record) => {
                record.is_running = true;
                let (behaviour, result) = self.activate(None, |this| {
                    this.run(method, arguments).unwrap_or(Value::Unknown)
                });
                self.replay(&behaviour);
                let record = self.summaries.methods.entry(key).or_default();
                let targets = |behaviour: &Behaviour| {
                    behaviour
                        .events
                        .iter()
                        .map(|event| event.what)
                        .collect::<Vec<_>>()
                };
                let agrees = record
                    .latest
                    .as_ref()
                    .is_some_and(|(_, earlier, _)| targets(earlier) == targets(&behaviour));
                record.agreements = if agrees { record.agreements + 1 } else { 0 };
                record.latest = Some((arguments.into(), Rc::new(behaviour), result));
                record.is_running = false;
                Ok(result)
            }
            None => {
                let before = self.now.steps;
                let result = self.run(method, arguments);
                if self.now.steps - before >= COSTLY {
                    let record = self.summaries.methods.entry(key).or_default();
                    record.costly_in += usize::from(
                        std::mem::replace(&mut record.last_activation, self.now.id) != self.now.id,
                    );
                }
                result
            }
        }
    }

    /// Work that a summarized method hands to other threads is left out.
    fn replay(&mut self, behaviour: &Behaviour) {
        self.now.is_cut_short |= behaviour.is_cut_short;
        self.now.steps += behaviour.events.len();
        let mut here = None;
        for event in behaviour.events.iter().filter(|event| {
            matches!(
                event.what,
                What::Initialize(_) | What::Lock(_) | What::Resolve(..)
            )
        }) {
            let held = self
                .stacks
                .monitors(event.held)
                .into_iter()
                .fold(self.now.held, |held, monitor| {
                    self.stacks.lock(held, monitor)
                });
            let is_own = self.now.worker.is_none()
                && self.now.class.map(What::Initialize) == Some(event.what);
            let unknown_branches = event
                .unknown_branches
                .saturating_add(self.now.unknown_branches);
            if !is_own
                && unknown_branches <= MAX_UNKNOWN_BRANCHES
                && !self.now.log.confirm(event.what, held, unknown_branches)
            {
                let caller = *here.get_or_insert_with(|| self.trace());
                let trace = self.stacks.splice(caller, event.trace);
                self.now.log.add(Event {
                    what: event.what,
                    held,
                    trace,
                    unknown_branches,
                });
            }
        }
    }
}
