//! Loops that wait for another thread, told by their instructions.

use crate::java::classfile::bytecode::{Instruction, op};
use crate::java::classpath::Declared;

/// What a waiting loop does between two tests.
#[derive(Clone, Copy, PartialEq)]
pub enum Pause {
    None,
    /// It sleeps, yields or parks.
    KeepsLock,
    /// It waits on a monitor or a condition.
    ReleasesLock,
}

fn instructions<'a>(
    method: Declared<'a>,
    from: u32,
) -> impl Iterator<Item = Instruction> + use<'a> {
    let bytes = method
        .file
        .code(method.member)
        .map_or(&[][..], |code| code.bytes);
    std::iter::successors(Instruction::decode(bytes, from), |last| {
        Instruction::decode(bytes, last.next)
    })
}

fn is_conditional(step: &Instruction) -> bool {
    matches!(
        step.opcode,
        op::IFEQ..=op::IF_ACMPNE | op::IFNULL | op::IFNONNULL
    )
}

/// The names of the methods that are called between two pcs.
fn calls<'a>(
    method: Declared<'a>,
    head: u32,
    end: u32,
) -> impl Iterator<Item = &'a [u8]> + use<'a> {
    instructions(method, head)
        .take_while(move |step| step.pc <= end)
        .filter(|step| matches!(step.opcode, op::INVOKEVIRTUAL..=op::INVOKEINTERFACE))
        .filter_map(move |step| Some(method.file.member_ref(step.index())?.name))
}

/// How the loop between these pcs pauses. None if it counts, iterates or reads a clock, and so ends by itself.
pub fn polling(method: Declared, head: u32, end: u32) -> Option<Pause> {
    let mut body = instructions(method, head).take_while(|step| step.pc <= end);
    if body.any(|step| step.opcode == op::IINC) {
        return None;
    }
    let mut pause = Pause::None;
    for name in calls(method, head, end) {
        match name {
            b"nanoTime" | b"currentTimeMillis" | b"now" | b"awaitNanos" | b"hasNext"
            | b"hasMoreElements" => return None,
            b"wait" | b"await" | b"awaitUninterruptibly" => pause = Pause::ReleasesLock,
            b"sleep" | b"yield" | b"onSpinWait" | b"park" | b"parkNanos"
                if pause == Pause::None =>
            {
                pause = Pause::KeepsLock
            }
            _ => {}
        }
    }
    Some(pause)
}

/// Whether a branch follows so soon after the instruction that it tests its result.
pub fn is_tested(method: Declared, pc: u32) -> bool {
    instructions(method, pc)
        .take(5)
        .any(|step| is_conditional(&step))
}

/// Whether the compare-and-set at this pc is retried until it succeeds, with nothing but a pause between: it takes a spin lock.
/// A lock-free update computes a new value for each try instead.
pub fn spins_at(method: Declared, pc: u32) -> bool {
    let jumps_back = |step: &Instruction| {
        (is_conditional(step) || step.opcode == op::GOTO) && step.operand as u32 <= pc
    };
    let Some(jump) = instructions(method, pc).filter(jumps_back).last() else {
        return false;
    };
    let head = jump.operand as u32;
    match polling(method, head, jump.pc) {
        Some(Pause::None) => calls(method, head, jump.pc).count() == 1,
        pause => pause.is_some(),
    }
}

/// Whether the instruction is inside a loop.
pub fn repeats(method: Declared, pc: u32) -> bool {
    instructions(method, pc)
        .any(|step| (is_conditional(&step) || step.opcode == op::GOTO) && step.operand as u32 <= pc)
}
