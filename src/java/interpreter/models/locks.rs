//! Explicit locks, semaphores, conditions and monitors' waits.

use super::Call;
use crate::java::classfile::INIT;
use crate::java::interpreter::heap::Data;
use crate::java::interpreter::limits::MAX_PERMITS;
use crate::java::interpreter::value::Value;
use crate::java::interpreter::{Interpreter, Location, Monitor, Returned};

impl Interpreter<'_> {
    /// `class` is the call's, less `java/`.
    pub(super) fn locks(&mut self, call: &Call, class: &[u8]) -> Option<Returned> {
        let this = call.at(0);
        if class == b"util/concurrent/Semaphore" {
            self.semaphore(call);
            return Some(Ok(Value::Unknown));
        } else if class == b"lang/Object" {
            // To `wait`, a time of zero is no limit.
            match call.name {
                b"wait" if call.is_endless() || call.at(1) == Value::Int(0) => {
                    self.wait(this, this)
                }
                b"notify" | b"notifyAll" => self.signal(Location::of(this)),
                _ => return None,
            }
            return Some(Ok(Value::Unknown));
        }
        let class = class.strip_prefix(b"util/concurrent/locks/")?;
        let is_synchronizer =
            class.starts_with(b"AbstractQueued") && !class.ends_with(b"ConditionObject");
        let is_condition = class.ends_with(b"Condition") || class.ends_with(b"ConditionObject");
        match call.name {
            b"lock" | b"lockInterruptibly" if class.ends_with(b"Lock") => self.acquire(this),
            b"unlock" if class.ends_with(b"Lock") => self.release(this),
            b"acquire" | b"acquireInterruptibly" if is_synchronizer => self.acquire(this),
            b"release" if is_synchronizer => self.release(this),
            b"readLock" | b"writeLock" | b"unlockRead" | b"unlockWrite" => {
                return Some(Ok(self.side_of_lock(call, class)));
            }
            b"newCondition" => return Some(Ok(self.allocate(None, Data::Cell(this)))),
            b"await" | b"awaitUninterruptibly" if is_condition && call.is_endless() => {
                let lock = if let Some(&Data::Cell(lock)) = self.data(this) {
                    lock
                } else {
                    Value::Unknown
                };
                self.wait(this, lock);
            }
            b"signal" | b"signalAll" if is_condition => self.signal(Location::of(this)),
            b"acquireShared" | b"acquireSharedInterruptibly" => self.block_on(Location::of(this)),
            b"releaseShared" => self.signal(Location::of(this)),
            b"park" => self.block_on(Some(Location::Permit)),
            b"unpark" => self.note_write(Location::Permit),
            _ => return None,
        }
        Some(Ok(Value::Unknown))
    }

    /// Waits for a notification, with the lock given up meanwhile.
    fn wait(&mut self, condition: Value, lock: Value) {
        let held = self.now.held;
        self.unlock(lock);
        self.block_on(Location::of(condition));
        self.now.held = held;
    }

    /// A read-write lock gives its sides, and a stamped lock takes them.
    fn side_of_lock(&mut self, call: &Call, class: &[u8]) -> Value {
        let side = if matches!(call.name, b"readLock" | b"unlockRead") {
            Monitor::Read
        } else {
            Monitor::Write
        };
        let side = self.part_of(call.at(0), side);
        if class != b"StampedLock" {
            return side;
        } else if call.name.starts_with(b"unlock") {
            self.release(side);
        } else {
            self.acquire(side);
        }
        Value::Unknown
    }

    /// One that begins with permits is a lock. One that begins with none is a signal.
    fn semaphore(&mut self, call: &Call) {
        let this = call.at(0);
        let permits = if let Some(&Data::Cell(permits)) = self.data(this) {
            permits
        } else {
            Value::Unknown
        };
        let acquires = matches!(call.name, b"acquire" | b"acquireUninterruptibly");
        match (call.name, permits) {
            (INIT, _) => self.set_data(this, Data::Cell(call.at(1))),
            (b"release", Value::Int(..=0)) => self.signal(Location::of(this)),
            (_, Value::Int(..=0)) if acquires => self.await_signals(this),
            (b"release", _) => {
                let permit = self.permit(this, permits);
                self.release(permit);
            }
            _ if acquires => {
                let permit = self.permit(this, permits);
                self.acquire(permit);
            }
            _ => {}
        }
    }

    /// The lock that stands for a permit of a semaphore or a thread of a pool, if there are few.
    pub(super) fn permit(&mut self, of: Value, count: Value) -> Value {
        match count {
            Value::Int(count @ 1..=MAX_PERMITS) => {
                self.part_of(of, |id| Monitor::Permit(id, count as u8))
            }
            _ => Value::Null,
        }
    }
}
