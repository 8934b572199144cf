//! Control flow within one method.
//!
//! Paths advance in the order of their pcs and merge where they meet. A lone path runs concretely,
//! loops included. A loop that cannot be run to its end gets one more pass, with its counters unknown.

use smallvec::SmallVec;

use super::behaviour::Lockset;
use super::heap::Data;
use super::limits::{MAX_ITERATIONS, MAX_STEPS};
use super::value::Value;
use super::{Interpreter, Moment, ProgramPoint, Returned, Thrown};
use crate::java::classfile::bytecode::{Instruction, op};
use crate::java::classfile::{Code, flags};
use crate::java::classpath::{ClassRef, Declared};
use crate::java::hierarchy::Hierarchy;

/// The locals, and above them the operand stack.
#[derive(Clone)]
pub struct Path {
    pub slots: Vec<Value>,
    pc: u32,
    held: Lockset,
    after: Moment,
}

impl Path {
    pub fn pop(&mut self) -> Value {
        self.slots.pop().unwrap_or(Value::Unknown)
    }

    /// Pops a value of that many slots.
    pub fn pop_sized(&mut self, size: usize) -> Value {
        (0..size).fold(Value::Unknown, |_, _| self.pop())
    }

    pub fn push_sized(&mut self, value: Value, size: usize) {
        self.slots
            .extend(std::iter::repeat_n(value.or_unknown(), size));
    }
}

pub enum Control {
    Next,
    /// A conditional jump, and whether it is taken if that is known.
    Branch(Option<bool>),
    /// A jump to this pc, or to any of the instruction's targets.
    Jump(Option<i32>),
    Return(Value),
    /// The path ends in an exception that nothing is known to catch.
    Stop,
}

struct Loop {
    head: u32,
    /// The pc of its jump back.
    end: u32,
    iterations: u32,
    is_last_pass: bool,
}

struct Flow<'a> {
    code: Code<'a>,
    /// The latest pc first.
    pending: Vec<Path>,
    loops: SmallVec<[Loop; 2]>,
    result: Option<Value>,
    /// The locks of the paths that have returned, if those agree.
    held_at_return: Option<Lockset>,
    returned_after: Option<Moment>,
    /// The exception of the paths that have left the method by one.
    thrown: Option<Thrown>,
}

impl<'a> Interpreter<'a> {
    pub(super) fn run(&mut self, method: Declared<'a>, arguments: &[Value]) -> Returned {
        let Some(code) = method.file.code(method.member) else {
            return Ok(Value::Unknown);
        };
        let held = self.now.held;
        let explicit_locks = self.now.explicit_locks;
        let first_strong_update = self.now.first_strong_update;
        let unknown_branches = self.now.unknown_branches;
        self.now.frames.push((ProgramPoint { method, pc: 0 }, None));
        if method.is(flags::SYNCHRONIZED) {
            self.lock(match arguments.first() {
                Some(&receiver) if !method.is(flags::STATIC) => receiver,
                _ => Value::Class(method.class),
            });
        }
        let mut slots =
            Vec::with_capacity(usize::from(code.max_locals) + usize::from(code.max_stack.min(16)));
        slots.extend_from_slice(arguments);
        slots.resize(code.max_locals.into(), Value::Unset);
        let mut flow = Flow {
            code,
            pending: Vec::new(),
            loops: SmallVec::new(),
            result: None,
            held_at_return: None,
            returned_after: None,
            thrown: None,
        };
        let mut next = Some(Path {
            slots,
            pc: 0,
            held: self.now.held,
            after: self.now.after,
        });
        let mut steps = code.max_locals.into();
        while let Some(path) = next
            && steps < MAX_STEPS
            && !self.is_past_deadline(steps)
        {
            let is_alone = flow.pending.is_empty() && flow.result.is_none();
            self.now.held = path.held;
            self.now.after = path.after;
            self.now.first_strong_update = if is_alone {
                first_strong_update
            } else {
                self.heap.len() as u32
            };
            self.now.unknown_branches = unknown_branches.saturating_add((!is_alone).into());
            if let Err(thrown) = self.follow(method, &mut flow, path, &mut steps) {
                flow.thrown = Some(self.either(flow.thrown, thrown));
            }
            next = flow.pending.pop();
        }
        self.now.frames.pop();
        let changes_locks =
            self.now.explicit_locks != explicit_locks && !method.is(flags::SYNCHRONIZED);
        self.now.held = flow
            .held_at_return
            .filter(|_| changes_locks)
            .unwrap_or(held);
        self.now.first_strong_update = first_strong_update;
        self.now.unknown_branches = unknown_branches;
        self.now.is_cut_short |= steps >= MAX_STEPS;
        self.now.steps += steps;
        self.now.after = flow.returned_after.unwrap_or(self.now.after);
        self.outcome(flow.result, flow.thrown)
    }

    /// What a call gives whose paths have returned and thrown so. Only a request follows both.
    pub(super) fn outcome(&mut self, result: Option<Value>, thrown: Option<Thrown>) -> Returned {
        match (result, thrown) {
            (None, Some(thrown)) => return Err(thrown),
            (_, Some(thrown)) if self.requested().is_some() => {
                self.now.may_throw = Some(self.either(self.now.may_throw, thrown))
            }
            _ => {}
        }
        Ok(result.unwrap_or(Value::Unknown))
    }

    /// Runs a path until it ends, splits or comes to another's pc.
    fn follow(
        &mut self,
        method: Declared<'a>,
        flow: &mut Flow<'a>,
        mut path: Path,
        steps: &mut usize,
    ) -> Result<(), Thrown> {
        let code = flow.code;
        let meeting = flow.pending.last().map_or(u32::MAX, |next| next.pc);
        while let Some(instruction) = Instruction::decode(code.bytes, path.pc) {
            *steps += 1;
            self.now
                .frames
                .last_mut()
                .expect("a method is running")
                .0
                .pc = path.pc;
            let next = instruction.next as i32;
            let control = self.execute(method, &code, &instruction, &mut path);
            let has_split =
                self.now.may_throw.is_some() && self.split_off_handler(method, flow, &path);
            let targets: SmallVec<[i32; 2]> = match control {
                Ok(Control::Next) if !has_split && instruction.next < meeting => {
                    path.pc = instruction.next;
                    continue;
                }
                Ok(Control::Next) => [next][..].into(),
                Ok(Control::Branch(Some(taken))) if !flow.must_offer_exit(&instruction) => {
                    [if taken { instruction.operand } else { next }][..].into()
                }
                Ok(Control::Branch(_)) => [instruction.operand, next].into(),
                Ok(Control::Jump(Some(target))) => [target][..].into(),
                Ok(Control::Jump(None)) => instruction.targets(code.bytes).collect(),
                Ok(Control::Return(value)) => {
                    let agrees =
                        flow.result.is_none() || flow.held_at_return == Some(self.now.held);
                    flow.held_at_return = agrees.then_some(self.now.held);
                    let after = self.now.after;
                    flow.returned_after =
                        Some(self.junction(flow.returned_after.unwrap_or(after), after));
                    flow.result =
                        Some(self.values.join(flow.result.unwrap_or(Value::Unset), value));
                    break;
                }
                Ok(Control::Stop) => break,
                Err(thrown) => {
                    let place = ProgramPoint {
                        method,
                        pc: path.pc,
                    };
                    let handler = self.handler(place, thrown, true).ok_or(thrown)?;
                    path.slots.truncate(code.max_locals.into());
                    path.slots
                        .push(self.allocate(Some(thrown.class), Data::None));
                    self.now.after = thrown.after;
                    [handler.into()][..].into()
                }
            };
            *steps += targets.len() * (1 + path.slots.len() / 16);
            self.branch(method, flow, path, instruction.pc, targets);
            break;
        }
        Ok(())
    }

    /// Lets a second path take the handler of an exception that may have been thrown, if this frame has it.
    fn split_off_handler(
        &mut self,
        method: Declared<'a>,
        flow: &mut Flow<'a>,
        path: &Path,
    ) -> bool {
        let place = ProgramPoint {
            method,
            pc: path.pc,
        };
        let is_request = self.requested().is_some();
        let Some(thrown) = self.now.may_throw else {
            return false;
        };
        let Some(handler) = self.handler(place, thrown, is_request) else {
            if is_request {
                flow.thrown = Some(self.either(flow.thrown, thrown));
                self.now.may_throw = None;
            }
            return false;
        };
        self.now.may_throw = None;
        if u32::from(handler) <= path.pc || (!is_request && only_throws(&flow.code, handler.into()))
        {
            return false;
        }
        let mut slots = path.slots.clone();
        slots.truncate(flow.code.max_locals.into());
        slots.push(self.allocate(Some(thrown.class), Data::None));
        self.park(
            flow,
            Path {
                slots,
                pc: handler.into(),
                held: self.now.held,
                after: thrown.after,
            },
        );
        true
    }

    fn branch(
        &mut self,
        method: Declared,
        flow: &mut Flow,
        mut path: Path,
        from: u32,
        mut targets: SmallVec<[i32; 2]>,
    ) {
        path.held = self.now.held;
        path.after = self.now.after;
        targets.sort_unstable();
        targets.dedup();
        if !self.now.polls.is_empty()
            && let Some(&head) = targets.first()
            && head as u32 <= from
        {
            self.await_polled(method, head as u32, from);
        }
        // Code that only throws is an error path, which a working program does not take. A working loader does.
        let is_request = self.requested().is_some();
        let mut is_error = |target: i32| {
            *self
                .error_paths
                .entry((method.class, method.index, target as u16))
                .or_insert_with(|| only_throws(&flow.code, target as u32))
        };
        if targets.len() > 1 && !is_request && !targets.iter().all(|&target| is_error(target)) {
            targets.retain(|&mut target| !is_error(target));
        }
        while let Some(target) = targets.pop() {
            let slots = if targets.is_empty() {
                std::mem::take(&mut path.slots)
            } else {
                path.slots.clone()
            };
            let mut path = Path {
                slots,
                pc: target as u32,
                held: path.held,
                after: path.after,
            };
            if path.pc > from || flow.repeats(&mut path, from) {
                self.park(flow, path);
            } else {
                // The loop ends here, and what its body did comes before the paths that leave it.
                for exit in flow.pending.iter_mut().filter(|it| it.pc > from) {
                    exit.after = self.junction(exit.after, path.after);
                }
            }
        }
    }

    fn park(&mut self, flow: &mut Flow, path: Path) {
        match flow
            .pending
            .binary_search_by(|other| path.pc.cmp(&other.pc))
        {
            Ok(index) => {
                flow.pending[index].after = self.junction(flow.pending[index].after, path.after);
                for (slot, value) in flow.pending[index].slots.iter_mut().zip(path.slots) {
                    *slot = self.values.join(*slot, value);
                }
            }
            Err(index) => flow.pending.insert(index, path),
        }
    }

    /// The handler for an exception at a place. A `finally` block releases locks, but only passes the exception on.
    fn handler(&self, place: ProgramPoint, thrown: Thrown, with_finally: bool) -> Option<u16> {
        let file = place.method.file;
        let catches = |caught| {
            (with_finally && caught == 0)
                || file.class_name(caught).is_some_and(|name| {
                    self.path
                        .superclasses(thrown.class)
                        .any(|class| self.path.name(class) == name)
                })
        };
        file.code(place.method.member)?
            .handlers()
            .find(|handler| handler.covers(place.pc) && catches(handler.catch_type))
            .map(|handler| handler.target)
    }

    /// Throws, if anything catches it. Initializers seldom fail, so otherwise the analysis is the likelier to be wrong, and goes on.
    pub(super) fn throw(&self, class: Option<ClassRef>) -> Returned {
        let is_caught = |&thrown: &Thrown| {
            self.now.is_wrapper_caught
                || self.ends_request(thrown.class)
                || self
                    .now
                    .frames
                    .iter()
                    .any(|&(place, _)| self.handler(place, thrown, false).is_some())
        };
        let caught = class
            .map(|class| Thrown {
                class,
                after: self.now.after,
            })
            .filter(is_caught);
        caught.map_or(Ok(Value::Unknown), Err)
    }

    /// Makes a call whose exceptions reach the caller inside one of the class `wrapper`.
    pub(super) fn wrapping(
        &mut self,
        wrapper: &[u8],
        call: impl FnOnce(&mut Self) -> Returned,
    ) -> Returned {
        let wrapped = self.throw(self.path.find(wrapper));
        let outer = self.now.is_wrapper_caught;
        self.now.is_wrapper_caught |= wrapped.is_err();
        let result = call(self);
        self.now.is_wrapper_caught = outer;
        result.or(wrapped)
    }

    pub(super) fn throw_named(&self, name: &str) -> Returned {
        self.throw(self.path.find(format!("java/lang/{name}").as_bytes()))
    }
}

impl Flow<'_> {
    /// On a loop's last pass, a way out of it is always taken too.
    fn must_offer_exit(&self, branch: &Instruction) -> bool {
        let leaves = |it: &Loop| {
            (it.head..=it.end).contains(&branch.pc)
                && (branch.operand as u32 > it.end || branch.pc == it.end)
        };
        self.loops.iter().any(|it| it.is_last_pass && leaves(it))
    }

    /// Whether a path that jumps back from `from` goes round again.
    fn repeats(&mut self, path: &mut Path, from: u32) -> bool {
        let head = path.pc;
        self.loops.retain(|inner| inner.head <= head);
        if self.loops.last().is_none_or(|it| it.head != head) {
            self.loops.push(Loop {
                head,
                end: from,
                iterations: 0,
                is_last_pass: false,
            });
        }
        let it = self.loops.last_mut().expect("the loop has just been added");
        it.end = it.end.max(from);
        it.iterations += 1;
        let bytes = self.code.bytes;
        let end = it.end;
        let body = || {
            std::iter::successors(Instruction::decode(bytes, head), |last| {
                Instruction::decode(bytes, last.next)
            })
            .take_while(|next| next.pc <= end)
        };
        let is_alone = self.pending.is_empty() && self.result.is_none();
        // A loop over numbers alone is not worth running.
        let handles_objects = || {
            it.iterations > 1
                || body()
                    .any(|step| matches!(step.opcode, op::AASTORE | op::INVOKEVIRTUAL..=op::NEW))
        };
        if it.is_last_pass || (is_alone && it.iterations < MAX_ITERATIONS && handles_objects()) {
            return !it.is_last_pass;
        }
        it.is_last_pass = true;
        let mut is_changed = !self.pending.iter().any(|other| other.pc > end);
        for step in body().filter(|step| matches!(step.opcode, op::IINC | op::ISTORE | op::LSTORE))
        {
            is_changed |= path
                .slots
                .get_mut(step.operand as usize)
                .is_some_and(|slot| std::mem::replace(slot, Value::Unknown) != Value::Unknown);
        }
        is_changed
    }
}

/// Whether every path from a pc soon ends in `athrow`.
fn only_throws(code: &Code, pc: u32) -> bool {
    let mut pending: SmallVec<[u32; 4]> = [pc][..].into();
    for _ in 0..100 {
        let Some(pc) = pending.pop() else { return true };
        match Instruction::decode(code.bytes, pc) {
            Some(step) if step.opcode == op::ATHROW => {}
            Some(step)
                if !matches!(
                    step.opcode,
                    op::RET | op::IRETURN..=op::RETURN | op::PUTSTATIC | op::PUTFIELD
                ) =>
            {
                pending.extend(
                    step.targets(code.bytes)
                        .map(|target| target as u32)
                        .chain(step.falls_through().then_some(step.next)),
                );
            }
            _ => return false,
        }
    }
    false
}
