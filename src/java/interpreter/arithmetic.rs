//! The instructions on numbers. Ints are known, and longs that fit in one.

use super::flow::Path;
use super::value::Value;
use crate::java::classfile::bytecode::{self, op};
use crate::java::classfile::descriptor;

pub fn compute(opcode: u8, path: &mut Path) {
    let Some((popped, pushed)) = bytecode::signature(opcode) else {
        return;
    };
    let mut operands = [None; 2];
    for (operand, kind) in operands.iter_mut().zip(popped.chunks(1)).rev() {
        let popped = path.pop_sized(descriptor::slots(kind));
        *operand = match kind {
            b"I" | b"J" => popped.int().map(i64::from),
            _ => None,
        };
    }
    let result = match operands {
        [Some(a), Some(b)] => binary(opcode, a, b),
        [Some(a), None] if popped.len() == 1 => unary(opcode, a),
        _ => matches!(opcode, op::LCONST_0 | op::LCONST_1).then(|| (opcode - op::LCONST_0).into()),
    };
    match pushed {
        b"I" => path.push_sized(
            result.map_or(Value::Unknown, |result| Value::Int(result as i32)),
            1,
        ),
        b"J" => path.push_sized(Value::of_long(result), 2),
        _ => path.push_sized(
            Value::Unknown,
            pushed.chunks(1).map(descriptor::slots).sum(),
        ),
    }
}

/// The operands fit in an int, so only a shift can overflow.
fn binary(opcode: u8, a: i64, b: i64) -> Option<i64> {
    Some(match opcode {
        op::IADD | op::LADD => a + b,
        op::ISUB | op::LSUB => a - b,
        op::IMUL | op::LMUL => a * b,
        op::IDIV | op::LDIV => a.checked_div(b)?,
        op::IREM | op::LREM => a.checked_rem(b)?,
        op::ISHL => a << (b & 31),
        op::LSHL => a << (b & 63),
        op::ISHR => a >> (b & 31),
        op::IUSHR => (a as u32 >> (b & 31)).into(),
        op::IAND | op::LAND => a & b,
        op::IOR | op::LOR => a | b,
        op::IXOR | op::LXOR => a ^ b,
        op::LCMP => a.cmp(&b) as i64,
        _ => return None,
    })
}

fn unary(opcode: u8, a: i64) -> Option<i64> {
    Some(match opcode {
        op::INEG | op::LNEG => -a,
        op::I2L | op::L2I => a,
        op::I2B => (a as i8).into(),
        op::I2C => (a as u16).into(),
        op::I2S => (a as i16).into(),
        _ => return None,
    })
}
