//! Decoding instructions (JVMS 6.5). Short and wide forms become their plain form.

use super::Cursor;

macro_rules! opcodes {
    ($($name:ident = $value:literal),* $(,)?) => { $(pub const $name: u8 = $value;)* };
}

/// The opcodes that something treats by name. The others are known by their [`signature`].
pub mod op {
    opcodes! {
        NOP = 0, ACONST_NULL = 1, ICONST_M1 = 2, ICONST_5 = 8, LCONST_0 = 9, LCONST_1 = 10,
        BIPUSH = 16, SIPUSH = 17, LDC = 18, LDC_W = 19, LDC2_W = 20,
        ILOAD = 21, LLOAD = 22, DLOAD = 24, ALOAD = 25, IALOAD = 46, SALOAD = 53,
        ISTORE = 54, LSTORE = 55, DSTORE = 57, ASTORE = 58, IASTORE = 79, AASTORE = 83, SASTORE = 86,
        POP = 87, POP2 = 88, DUP = 89, DUP_X1 = 90, DUP_X2 = 91, DUP2 = 92, DUP2_X1 = 93, DUP2_X2 = 94, SWAP = 95, IINC = 132,
        IADD = 96, ISUB = 100, IMUL = 104, IDIV = 108, IREM = 112, INEG = 116, ISHL = 120, ISHR = 122, IUSHR = 124,
        IAND = 126, IOR = 128, IXOR = 130, I2B = 145, I2C = 146, I2S = 147,
        LADD = 97, LSUB = 101, LMUL = 105, LDIV = 109, LREM = 113, LNEG = 117, LSHL = 121, LAND = 127, LOR = 129, LXOR = 131,
        I2L = 133, L2I = 136, LCMP = 148,
        IFEQ = 153, IFLE = 158, IF_ICMPEQ = 159, IF_ICMPLE = 164, IF_ACMPEQ = 165, IF_ACMPNE = 166,
        GOTO = 167, JSR = 168, RET = 169, TABLESWITCH = 170, LOOKUPSWITCH = 171, IRETURN = 172, ARETURN = 176, RETURN = 177,
        GETSTATIC = 178, PUTSTATIC = 179, GETFIELD = 180, PUTFIELD = 181,
        INVOKEVIRTUAL = 182, INVOKESPECIAL = 183, INVOKESTATIC = 184, INVOKEINTERFACE = 185, INVOKEDYNAMIC = 186,
        NEW = 187, NEWARRAY = 188, ANEWARRAY = 189, ARRAYLENGTH = 190, ATHROW = 191, CHECKCAST = 192, INSTANCEOF = 193,
        MONITORENTER = 194, MONITOREXIT = 195, WIDE = 196, MULTIANEWARRAY = 197, IFNULL = 198, IFNONNULL = 199,
        GOTO_W = 200, JSR_W = 201,
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub pc: u32,
    pub next: u32,
    pub opcode: u8,
    /// A local, a constant's index, an integer, or the pc that a jump or a switch's default goes to.
    pub operand: i32,
    /// An increment, a number of dimensions, or the two last bytes of an invocation.
    pub extra: i32,
}

impl Instruction {
    #[inline]
    pub fn decode(code: &[u8], pc: u32) -> Option<Self> {
        use op::*;
        let mut data = Cursor::new(code.get(pc as usize..)?);
        let jump = |offset: i32| (pc as i32).wrapping_add(offset);
        let (opcode, operand, extra) = match data.u8()? {
            opcode @ ICONST_M1..=ICONST_5 => (SIPUSH, i32::from(opcode) - 3, 0),
            BIPUSH => (SIPUSH, (data.u8()? as i8).into(), 0),
            SIPUSH => (SIPUSH, (data.u16()? as i16).into(), 0),
            LDC_W => (LDC, data.u16()?.into(), 0),
            opcode @ (LDC | ILOAD..=ALOAD | ISTORE..=ASTORE | RET | NEWARRAY) => {
                (opcode, data.u8()?.into(), 0)
            }
            opcode @ 26..=45 => (ILOAD + (opcode - 26) / 4, i32::from(opcode - 26) % 4, 0),
            opcode @ 59..=78 => (ISTORE + (opcode - 59) / 4, i32::from(opcode - 59) % 4, 0),
            IINC => (IINC, data.u8()?.into(), (data.u8()? as i8).into()),
            opcode @ (IFEQ..=JSR | IFNULL | IFNONNULL) => {
                (opcode, jump((data.u16()? as i16).into()), 0)
            }
            opcode @ (GOTO_W | JSR_W) => (opcode - GOTO_W + GOTO, jump(data.u32()? as i32), 0),
            opcode @ (LDC2_W
            | GETSTATIC..=INVOKESTATIC
            | NEW
            | ANEWARRAY
            | CHECKCAST
            | INSTANCEOF) => (opcode, data.u16()?.into(), 0),
            opcode @ (INVOKEINTERFACE | INVOKEDYNAMIC) => {
                (opcode, data.u16()?.into(), data.u16()?.into())
            }
            MULTIANEWARRAY => (MULTIANEWARRAY, data.u16()?.into(), data.u8()?.into()),
            WIDE => match data.u8()? {
                IINC => (IINC, data.u16()?.into(), (data.u16()? as i16).into()),
                opcode @ (ILOAD..=ALOAD | ISTORE..=ASTORE | RET) => (opcode, data.u16()?.into(), 0),
                _ => return None,
            },
            opcode @ (TABLESWITCH | LOOKUPSWITCH) => {
                data.take(padding(pc))?;
                let default = data.u32()? as i32;
                let first = i64::from(data.u32()? as i32);
                let size = if opcode == LOOKUPSWITCH {
                    8 * first
                } else {
                    4 * Some(i64::from(data.u32()? as i32) - first + 1)
                        .filter(|&count| count > 0)?
                };
                data.take(size.try_into().ok()?)?;
                (opcode, jump(default), 0)
            }
            opcode @ NOP..=JSR_W => (opcode, 0, 0),
            _ => return None,
        };
        Some(Self {
            pc,
            next: pc + data.position(),
            opcode,
            operand,
            extra,
        })
    }

    /// The operand as an index into the constant pool.
    pub fn index(&self) -> u16 {
        self.operand as u16
    }

    /// The keys of a switch, and the pc that each goes to.
    pub fn cases<'a>(&self, code: &'a [u8]) -> impl Iterator<Item = (i32, i32)> + use<'a> {
        let pc = self.pc;
        let is_table = self.opcode == op::TABLESWITCH;
        let start = if is_table || self.opcode == op::LOOKUPSWITCH {
            pc as usize + padding(pc) + 5
        } else {
            self.next as usize
        };
        let mut data = Cursor::new(&code[start..self.next as usize]);
        let mut next_key = data.u32().unwrap_or(0);
        data.take(if is_table { 4 } else { 0 });
        std::iter::from_fn(move || {
            let key = if is_table { next_key } else { data.u32()? };
            next_key = next_key.wrapping_add(1);
            Some((key as i32, (pc as i32).wrapping_add(data.u32()? as i32)))
        })
    }

    /// Every pc that it can jump to.
    pub fn targets<'a>(&self, code: &'a [u8]) -> impl Iterator<Item = i32> + use<'a> {
        let jumps = matches!(
            self.opcode,
            op::IFEQ..=op::JSR | op::TABLESWITCH | op::LOOKUPSWITCH | op::IFNULL | op::IFNONNULL
        );
        jumps
            .then_some(self.operand)
            .into_iter()
            .chain(self.cases(code).map(|(_, target)| target))
    }

    /// Whether the next instruction can follow it directly.
    pub fn falls_through(&self) -> bool {
        !matches!(self.opcode, op::GOTO..=op::RETURN | op::ATHROW)
    }
}

/// How many bytes come between a switch's opcode and its table.
pub fn padding(pc: u32) -> usize {
    3 - pc as usize % 4
}

/// What an instruction on numbers pops, deepest first, and what it pushes: each `I`, `J`, `F` or `D`.
pub fn signature(opcode: u8) -> Option<(&'static [u8], &'static [u8])> {
    const KINDS: [&[u8]; 4] = [b"II", b"JJ", b"FF", b"DD"];
    const CONVERSIONS: &[u8] = b"IJIFIDJIJFJDFIFJFDDIDJDFIIIIII";
    let pair = |first: u8, kinds: u8| KINDS[usize::from((opcode - first) % kinds)];
    Some(match opcode {
        op::NOP | op::GOTO => (b"", b""),
        op::LCONST_0 | op::LCONST_1 => (b"", b"J"),
        11..=13 => (b"", b"F"),
        14 | 15 => (b"", b"D"),
        op::SIPUSH => (b"", b"I"),
        96..=115 => (pair(96, 4), &pair(96, 4)[1..]),
        116..=119 => (&pair(116, 4)[1..], &pair(116, 4)[1..]),
        120 | 122 | 124 => (b"II", b"I"),
        121 | 123 | 125 => (b"JI", b"J"),
        126..=131 => (pair(126, 2), &pair(126, 2)[1..]),
        133..=147 => CONVERSIONS[2 * usize::from(opcode - 133)..][..2].split_at(1),
        op::LCMP => (b"JJ", b"I"),
        149 | 150 => (b"FF", b"I"),
        151 | 152 => (b"DD", b"I"),
        op::IFEQ..=op::IFLE | op::TABLESWITCH | op::LOOKUPSWITCH => (b"I", b""),
        op::IF_ICMPEQ..=op::IF_ICMPLE => (b"II", b""),
        _ => return None,
    })
}

/// For `pop`, `dup` and `swap` in all their forms: how many slots are on top, and how many below those are involved.
pub fn shuffle(opcode: u8) -> Option<(usize, usize)> {
    Some(match opcode {
        op::POP | op::DUP => (1, 0),
        op::POP2 | op::DUP2 => (2, 0),
        op::DUP_X1 | op::SWAP => (1, 1),
        op::DUP_X2 => (1, 2),
        op::DUP2_X1 => (2, 1),
        op::DUP2_X2 => (2, 2),
        _ => return None,
    })
}

/// Carries such an instruction out on a stack of slots. None if that is too short.
pub fn apply_shuffle<T: Copy>(opcode: u8, stack: &mut Vec<T>) -> Option<()> {
    let (top, below) = shuffle(opcode)?;
    let start = stack.len().checked_sub(top + below)?;
    match opcode {
        op::POP | op::POP2 => stack.truncate(start),
        op::SWAP => stack[start..].reverse(),
        _ => {
            stack.extend_from_within(start + below..);
            stack[start..].rotate_right(top);
        }
    }
    Some(())
}

/// The instruction that a kind of method handle behaves as (JVMS 5.4.3.5).
pub fn of_handle(kind: u8) -> Option<u8> {
    use op::*;
    let opcodes = [
        GETFIELD,
        GETSTATIC,
        PUTFIELD,
        PUTSTATIC,
        INVOKEVIRTUAL,
        INVOKESTATIC,
        INVOKESPECIAL,
        INVOKESPECIAL,
        INVOKEINTERFACE,
    ];
    opcodes.get(usize::from(kind).checked_sub(1)?).copied()
}
