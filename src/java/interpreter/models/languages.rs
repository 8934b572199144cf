//! The ways in which the standard libraries of Kotlin and Scala hand work to other threads, as their contracts give them.
//! Their schedulers keep their state in packed numbers and lock-free queues, which cannot be followed.

use super::Call;
use crate::java::interpreter::heap::Data;
use crate::java::interpreter::value::Value;
use crate::java::interpreter::{Interpreter, Location, Returned};

pub fn is_of_language(class: &[u8]) -> bool {
    class.starts_with(b"kotlinx/coroutines/")
        || class.starts_with(b"scala/concurrent/")
        || class.starts_with(b"scala/collection/parallel/")
}

/// The arguments of a coroutine's block: its scope and its continuation.
const BLOCK_ARGUMENTS: [Value; 2] = [Value::NonNull; 2];

impl Interpreter<'_> {
    /// None if the method has no model.
    pub(in crate::java::interpreter) fn language(&mut self, call: &Call) -> Option<Returned> {
        match call.class.strip_prefix(b"kotlinx/coroutines/") {
            Some(class) => self.coroutines(call, class),
            None => self.scala(call).map(Ok),
        }
    }

    fn coroutines(&mut self, call: &Call, class: &[u8]) -> Option<Returned> {
        let name = call.name.strip_suffix(b"$default").unwrap_or(call.name);
        match (class, name) {
            (b"Dispatchers", b"getIO" | b"getDefault")
            | (b"ExecutorsKt", b"from")
            | (b"ThreadPoolDispatcherKt", _) => {
                return Some(Ok(self.allocate(None, Data::task(Value::Unknown))));
            }
            (b"CoroutineScopeKt", b"CoroutineScope") => {
                return Some(Ok(self.allocate(None, Data::task(Value::Unknown))));
            }
            (b"CoroutineDispatcher", b"plus" | b"limitedParallelism") => {
                return Some(Ok(call.at(0)));
            }
            (b"Deferred" | b"Job", b"await" | b"join") => {
                self.await_signals(call.at(0));
                return Some(Ok(Value::Unknown));
            }
            (b"BuildersKt" | b"CoroutineScopeKt" | b"SupervisorKt", _) => {}
            _ => return None,
        }
        let block = call.of_type(b"/Function2;")?;
        let is_dispatcher =
            |this: &Self, value| matches!(this.data(value), Some(Data::Task { .. }));
        let changes_thread = call
            .of_type(b"/CoroutineContext;")
            .is_some_and(|it| is_dispatcher(self, it));
        let is_global =
            |scope| self.is_instance(scope, b"kotlinx/coroutines/GlobalScope") == Some(true);
        let is_detached = call
            .of_type(b"/CoroutineScope;")
            .is_some_and(|it| is_dispatcher(self, it) || is_global(it));
        // Any other scope waits for its children, whether or not the code does.
        Some(match (is_detached, changes_thread) {
            (true, _) => Ok(self.submit(Value::Null, block, &BLOCK_ARGUMENTS)),
            (false, true) => Ok(self.in_parallel(block, &BLOCK_ARGUMENTS)),
            (false, false) => self.apply(block, &BLOCK_ARGUMENTS),
        })
    }

    fn scala(&mut self, call: &Call) -> Option<Value> {
        let function = call
            .parameters()
            .find(|(parameter, _)| parameter.starts_with(b"Lscala/Function"))
            .map(|it| it.1);
        let Some(class) = call.class.strip_prefix(b"scala/concurrent/") else {
            self.in_parallel(function?, &[Value::Unknown; 2]);
            return Some(Value::Unknown);
        };
        Some(match (class, call.name) {
            (b"duration/Duration$", b"Inf") => Value::Forever,
            (b"Future$", b"apply") => self.submit(Value::Null, function?, &[]),
            (b"Future", _) if call.result() == b"Lscala/concurrent/Future;" => {
                self.later_stage(call.at(0), function)
            }
            (b"Await$", b"result" | b"ready") => {
                if call.is_endless() {
                    self.await_signals(call.at(1));
                }
                Value::Unknown
            }
            (b"Promise$", b"apply") => self.allocate(None, Data::task(Value::Unknown)),
            (b"Promise", b"future") => call.at(0),
            (b"Promise", _) if call.arguments.len() == 2 => {
                self.signal(Location::of(call.at(0)));
                Value::Unknown
            }
            _ => return None,
        })
    }
}
