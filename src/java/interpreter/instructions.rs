//! What each instruction does to abstract values. Code need not have been verified, so nothing here can fail.

use super::flow::{Control, Path};
use super::heap::Data;
use super::value::Value;
use super::{Interpreter, Returned, Thrown, What, arithmetic};
use crate::java::classfile::bytecode::{self, Instruction, op};
use crate::java::classfile::{Code, Constant, OBJECT, descriptor};
use crate::java::classpath::{ClassRef, Declared};
use crate::java::hierarchy::Hierarchy;

/// The slots of the kind that an opcode is for, among those for int, long, float, double and the rest.
fn size(opcode: u8, first: u8) -> usize {
    if matches!(opcode - first, 1 | 3) {
        2
    } else {
        1
    }
}

impl<'a> Interpreter<'a> {
    pub(super) fn execute(
        &mut self,
        method: Declared<'a>,
        code: &Code,
        instruction: &Instruction,
        path: &mut Path,
    ) -> Result<Control, Thrown> {
        let Instruction {
            opcode, operand, ..
        } = *instruction;
        let local = |path: &Path| {
            path.slots
                .get(operand as usize)
                .copied()
                .unwrap_or(Value::Unknown)
        };
        let store = |path: &mut Path, value| {
            if let Some(slot) = path.slots.get_mut(operand as usize) {
                *slot = value;
            }
        };
        let resolves = matches!(
            opcode,
            op::LDC | op::GETSTATIC
                ..=op::INVOKEINTERFACE
                    | op::NEW
                    | op::ANEWARRAY
                    | op::MULTIANEWARRAY
                    | op::CHECKCAST
                    | op::INSTANCEOF
        );
        if self.records_resolution
            && resolves
            && !self.path.is_in_jdk(method.class)
            && let Some(entry) = method.file.class_entry(instruction.index())
        {
            self.record(What::Resolve(method.class, entry));
        }
        match opcode {
            op::ACONST_NULL => path.slots.push(Value::Null),
            op::SIPUSH => path.slots.push(Value::Int(operand)),
            op::LDC => path
                .slots
                .push(self.constant(method.class, instruction.index())?),
            op::LDC2_W => path.push_sized(self.constant(method.class, instruction.index())?, 2),
            op::ILOAD..=op::ALOAD => path.push_sized(local(path), size(opcode, op::ILOAD)),
            op::ISTORE..=op::ASTORE => {
                let value = path.pop_sized(size(opcode, op::ISTORE));
                store(path, value);
            }
            op::IINC => store(
                path,
                local(path).int().map_or(Value::Unknown, |old| {
                    Value::Int(old.wrapping_add(instruction.extra))
                }),
            ),
            op::IALOAD..=op::SALOAD => {
                let index = path.pop();
                let array = path.pop();
                path.push_sized(self.get_element(array, index), size(opcode, op::IALOAD));
            }
            op::IASTORE..=op::SASTORE => {
                let value = path.pop_sized(size(opcode, op::IASTORE));
                let index = path.pop();
                let array = path.pop();
                self.put_element(array, index, value);
            }
            op::POP..=op::SWAP => drop(bytecode::apply_shuffle(opcode, &mut path.slots)),
            op::IFEQ..=op::IF_ICMPLE => {
                let right = if opcode <= op::IFLE {
                    Value::Int(0)
                } else {
                    path.pop()
                };
                let left = path.pop();
                let order = left
                    .int()
                    .zip(right.int())
                    .map(|(left, right)| left.cmp(&right));
                let holds = |order: std::cmp::Ordering| {
                    [
                        order.is_eq(),
                        order.is_ne(),
                        order.is_lt(),
                        order.is_ge(),
                        order.is_gt(),
                        order.is_le(),
                    ]
                };
                return Ok(Control::Branch(
                    order.map(|order| holds(order)[usize::from(opcode - op::IFEQ) % 6]),
                ));
            }
            op::IF_ACMPEQ | op::IF_ACMPNE => {
                return Ok(Control::Branch(
                    self.values
                        .is_same(path.pop(), path.pop())
                        .map(|same| same == (opcode == op::IF_ACMPEQ)),
                ));
            }
            op::IFNULL | op::IFNONNULL => {
                return Ok(Control::Branch(
                    self.values
                        .is_null(path.pop())
                        .map(|null| null == (opcode == op::IFNULL)),
                ));
            }
            op::GOTO => return Ok(Control::Jump(Some(operand))),
            // A subroutine is a `finally` block, which is passed over.
            op::JSR => {}
            op::RET => return Ok(Control::Stop),
            op::TABLESWITCH | op::LOOKUPSWITCH => {
                let target = |key| {
                    instruction
                        .cases(code.bytes)
                        .find(|case| case.0 == key)
                        .map_or(operand, |case| case.1)
                };
                return Ok(Control::Jump(path.pop().int().map(target)));
            }
            op::IRETURN..=op::ARETURN => return Ok(Control::Return(path.pop())),
            op::RETURN => return Ok(Control::Return(Value::Unknown)),
            op::ATHROW => {
                // Where paths have met in a `finally`, it is one of several exceptions.
                let exceptions = self.values.atoms(path.pop());
                let classes = exceptions.iter().filter_map(|&it| self.object(it)?.class);
                let class = classes.max_by_key(|&it| self.ends_request(it));
                return self.throw(class).map(|_| Control::Stop);
            }
            op::GETSTATIC..=op::PUTFIELD => self.access_field(method.class, instruction, path)?,
            op::INVOKEVIRTUAL..=op::INVOKEDYNAMIC => {
                self.invoke(method.class, instruction, path)?
            }
            op::NEW => path.slots.push(
                self.instantiate(
                    method
                        .file
                        .class_name(instruction.index())
                        .unwrap_or(OBJECT),
                )?,
            ),
            op::NEWARRAY | op::ANEWARRAY | op::MULTIANEWARRAY => {
                let length = path.pop_sized(instruction.extra.max(1) as usize);
                // Of primitive arrays only those of ints are kept, for enum switch maps.
                let element = match (opcode, operand) {
                    (op::ANEWARRAY, _) => Value::Null,
                    (op::NEWARRAY, 10) => Value::Int(0),
                    _ => Value::Unknown,
                };
                path.slots.push(self.new_array(length, element));
            }
            op::ARRAYLENGTH => {
                let array = path.pop();
                path.slots.push(self.array_length(array));
            }
            op::CHECKCAST | op::INSTANCEOF => {
                let value = path.pop();
                let name = method
                    .file
                    .class_name(instruction.index())
                    .unwrap_or(OBJECT);
                path.slots.push(match value {
                    Value::Set(_) if opcode == op::CHECKCAST => self.map(value, |this, atom| {
                        if atom != Value::Null && this.is_instance(atom, name) == Some(false) {
                            Value::Unset
                        } else {
                            atom
                        }
                    }),
                    _ if opcode == op::CHECKCAST => value,
                    _ => Value::of_truth(
                        self.values
                            .all_agree(value, |atom| self.is_instance(atom, name)),
                    ),
                });
            }
            op::MONITORENTER => self.lock(path.pop()),
            op::MONITOREXIT => self.unlock(path.pop()),
            _ => arithmetic::compute(opcode, path),
        }
        Ok(Control::Next)
    }

    pub(super) fn constant(&mut self, class: ClassRef, index: u16) -> Returned {
        let Ok(file) = self.path.file(class) else {
            return Ok(Value::Unknown);
        };
        Ok(match file.constant(index) {
            Some(Constant::Integer(number)) => Value::Int(number),
            Some(Constant::Long(i64::MAX)) => Value::Forever,
            Some(Constant::Long(number)) => Value::of_long(Some(number)),
            Some(Constant::String(text)) => self.values.string(file.utf8(text).unwrap_or_default()),
            Some(Constant::Class(name)) => {
                match file.utf8(name).filter(|name| !name.starts_with(b"[")) {
                    Some(name) => self.require(name)?.map_or(Value::NonNull, Value::Class),
                    None => Value::NonNull,
                }
            }
            _ => Value::Unknown,
        })
    }

    /// Finds a class that code names. A missing one throws, unless it is the JDK that is missing.
    pub(super) fn require(&mut self, name: &'a [u8]) -> Result<Option<ClassRef>, Thrown> {
        let found = self.path.find(name);
        if found.is_none() && !name.starts_with(b"[") {
            // A loader is read as it runs with all its dependencies.
            if self.now.following.is_none() {
                self.throw_named("NoClassDefFoundError")?;
            }
            self.missing.insert(name);
        }
        Ok(found)
    }

    pub(super) fn instantiate(&mut self, name: &'a [u8]) -> Returned {
        let class = self.require(name)?;
        if let Some(class) = class {
            self.trigger(class);
        }
        Ok(self.allocate(class, Data::None))
    }

    pub(super) fn is_instance(&self, atom: Value, name: &[u8]) -> Option<bool> {
        let class = match atom {
            Value::Null => return Some(false),
            Value::Str(_) => self.path.find(b"java/lang/String")?,
            Value::Class(_) => self.path.find(b"java/lang/Class")?,
            _ => self.object(atom)?.class?,
        };
        Some(!name.starts_with(b"[") && self.path.is_subtype(class, self.path.find(name)?))
    }

    fn access_field(
        &mut self,
        class: ClassRef,
        instruction: &Instruction,
        path: &mut Path,
    ) -> Result<(), Thrown> {
        let Some(site) = self.site(class, instruction.index()) else {
            return Ok(());
        };
        if site.class.is_none() {
            self.require(site.reference.class)?;
        }
        let opcode = instruction.opcode;
        let size = descriptor::slots(site.reference.descriptor);
        let value = matches!(opcode, op::PUTSTATIC | op::PUTFIELD).then(|| path.pop_sized(size));
        let object = (opcode >= op::GETFIELD).then(|| path.pop());
        match (site.field, object, value) {
            (Some(field), Some(object), Some(value)) => self.put_field(object, field, value),
            (Some(field), Some(object), None) => {
                path.push_sized(self.get_field(object, field), size)
            }
            (Some(field), None, Some(value)) => self.put_static(field, value),
            (Some(field), None, None) => path.push_sized(
                self.modelled_static(&site.reference)
                    .unwrap_or_else(|| self.get_static(field)),
                size,
            ),
            (None, _, None) => path.push_sized(Value::Unknown, size),
            (None, _, Some(_)) => {}
        }
        Ok(())
    }
}
