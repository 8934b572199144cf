//! Summaries of the costly methods that many initializers call, such as a logger factory.
//!
//! Once a method has proved costly in several activations, it is run by itself, and its events are
//! replayed for each caller that passes the same arguments. For other constants they are replayed only
//! if a run with *any* constants does the same. That run takes both sides of each branch on them.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::Arguments;
use super::limits::MAX_FLAGS;
use super::value::Value;
use super::{Behaviour, Event, Interpreter, MAX_UNKNOWN_BRANCHES, Raising, Returned, What};
use crate::java::classpath::{ClassRef, Declared};

const COSTLY: usize = 1_000;
/// How many activations follow a costly method in full.
const TRIALS: usize = 2;

#[derive(Default)]
pub struct Summaries {
    /// By method, and by its arguments with each constant made unknown.
    methods: FxHashMap<(ClassRef, u16, Arguments), Record>,
}

#[derive(Default)]
struct Record {
    costly_in: usize,
    last_activation: u32,
    is_running: bool,
    summary: Option<Rc<Summary>>,
}

struct Summary {
    arguments: Arguments,
    behaviour: Behaviour,
    result: Value,
    holds_for_any_constants: bool,
}

fn without_constants(arguments: &[Value]) -> Arguments {
    let forget = |&value: &Value| match value {
        Value::Int(_) => Value::Unknown,
        Value::Str(_) | Value::Class(_) => Value::NonNull,
        _ => value,
    };
    arguments.iter().map(forget).collect()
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
        if !self.now.may_use_summaries
            || self.now.class == Some(method.class)
            || arguments.iter().any(is_own)
        {
            return self.run(method, arguments);
        }
        let key = (method.class, method.index, without_constants(arguments));
        if let Some(record) = self.summaries.methods.get_mut(&key)
            && record.costly_in >= TRIALS
            && !record.is_running
            && self.nesting < 150
        {
            let summary = match record.summary.clone() {
                Some(summary) => summary,
                None => {
                    record.is_running = true;
                    let summary = Rc::new(self.summarize(method, arguments));
                    let record = self.summaries.methods.entry(key.clone()).or_default();
                    record.is_running = false;
                    record.summary.insert(summary).clone()
                }
            };
            let is_exact = summary.arguments[..] == *arguments;
            // Work for other threads belongs to the caller's activation.
            if summary.behaviour.workers.is_empty() && (is_exact || summary.holds_for_any_constants)
            {
                self.replay(&summary.behaviour);
                // An object stands for its like, but a constant may have come from the arguments.
                let is_valid = is_exact
                    || matches!(
                        summary.result,
                        Value::Object(_) | Value::Set(_) | Value::NonNull
                    );
                return Ok(if is_valid {
                    summary.result
                } else {
                    Value::Unknown
                });
            }
        }
        let before = self.now.steps;
        let result = self.run(method, arguments);
        if self.now.steps - before >= COSTLY {
            let record = self.summaries.methods.entry(key).or_default();
            if record.last_activation != self.now.id {
                record.last_activation = self.now.id;
                record.costly_in += 1;
            }
        }
        result
    }

    fn summarize(&mut self, method: Declared<'a>, arguments: &[Value]) -> Summary {
        let mut run_alone = |arguments: &[Value]| {
            self.activate(method.class, false, |this| {
                (
                    this.run(method, arguments).unwrap_or(Value::Unknown),
                    this.now.blind_reflections,
                )
            })
        };
        let (behaviour, (result, blind)) = run_alone(arguments);
        let general = without_constants(arguments);
        let mut holds_for_any_constants = false;
        if general[..] != *arguments {
            let (any, (_, blind_for_any)) = run_alone(&general);
            let targets = |behaviour: &Behaviour| {
                FxHashSet::from_iter(
                    behaviour
                        .events
                        .iter()
                        .map(|event| (event.what, event.unknown_branches == 0)),
                )
            };
            holds_for_any_constants = targets(&any) == targets(&behaviour)
                && any.workers.is_empty()
                && !any.is_cut_short
                && blind_for_any <= blind;
        }
        Summary {
            arguments: arguments.into(),
            behaviour,
            result,
            holds_for_any_constants,
        }
    }

    fn replay(&mut self, behaviour: &Behaviour) {
        self.now.is_cut_short |= behaviour.is_cut_short;
        self.now.steps += behaviour.events.len();
        let mut here = None;
        for raising in &behaviour.flags {
            if self.now.flags.len() < MAX_FLAGS
                && self.now.flags.iter().all(|it| it.flag != raising.flag)
            {
                let caller = *here.get_or_insert_with(|| self.trace());
                let trace = self.stacks.splice(caller, raising.trace);
                self.now.flags.push(Raising {
                    trace,
                    events: self.now.log.events.len(),
                    ..*raising
                });
            }
        }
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
