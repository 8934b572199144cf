//! What the class files say of a frame's line: which classes it can wait for, and which locks it holds or takes.

use std::cell::RefCell;
use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use crate::java::classfile::bytecode::{Instruction, op};
use crate::java::classfile::{CLINIT, Constant, binary_name, flags, internal_name, text};
use crate::java::classpath::{ClassPath, ClassRef, Declared};
use crate::java::dump::{Frame, Thread};
use crate::java::hierarchy::Hierarchy;

/// What one line of code does.
#[derive(Default)]
pub struct Code {
    /// The classes that it initializes, and those that its strings name.
    pub uses: Vec<ClassRef>,
    pub named: Vec<ClassRef>,
    /// The classes that its method makes objects of.
    pub made: Vec<String>,
    /// Locks, by the field that has them: those held before the line, and the one that it takes.
    pub held: Vec<String>,
    pub taken: Option<String>,
}

pub struct Bytecode<'a> {
    path: Option<&'a ClassPath>,
    lines: RefCell<FxHashMap<Frame<'a>, Option<Rc<Code>>>>,
    /// The classes that are not the ones which the dump was made with.
    pub mismatched: RefCell<IndexSet<&'a str>>,
}

impl<'a> Bytecode<'a> {
    /// Compares the classes with the frames of these threads at once, so that none is trusted first and refused later.
    pub fn new(path: Option<&'a ClassPath>, threads: &[Thread<'a>]) -> Self {
        let bytecode = Self {
            path,
            lines: RefCell::default(),
            mismatched: RefCell::default(),
        };
        for thread in threads.iter().filter(|_| path.is_some()) {
            for frame in &thread.frames {
                bytecode.at(frame);
            }
            if let (Some(true), Some(top)) = (thread.awaits_class, thread.frames.first())
                && bytecode.at(top).is_some_and(|code| code.uses.is_empty())
            {
                bytecode.mismatched.borrow_mut().insert(top.class);
            }
        }
        bytecode
    }

    pub fn has_classes(&self) -> bool {
        self.path.is_some()
    }

    pub fn find(&self, class: &str) -> Option<ClassRef> {
        self.path?
            .find(&internal_name(class))
            .filter(|_| !self.mismatched.borrow().contains(class))
    }

    pub fn name(&self, class: ClassRef) -> String {
        self.path
            .map(|path| path.binary_name(class))
            .unwrap_or_default()
    }

    pub fn is_interface(&self, class: &str) -> bool {
        self.path
            .zip(self.find(class))
            .is_some_and(|(path, class)| path.is_interface(class))
    }

    pub fn has_initializer(&self, class: ClassRef) -> bool {
        self.path.is_some_and(|path| {
            !path.is_in_jdk(class) && path.declared_method(class, CLINIT, b"()V").is_some()
        })
    }

    /// The class, and then all that a thread initializes while it has claimed that, in order (JVMS 5.5).
    pub fn with_supertypes(&self, class: ClassRef) -> Vec<ClassRef> {
        let Some(path) = self.path else {
            return Vec::new();
        };
        let superclasses: Vec<_> = path
            .superclasses(class)
            .take_while(|&it| it == class || !path.is_interface(class))
            .collect();
        let interfaces = superclasses
            .iter()
            .rev()
            .flat_map(|&it| path.initializes_first(it))
            .filter(|&it| path.is_interface(it));
        superclasses
            .iter()
            .copied()
            .chain(interfaces)
            .collect::<IndexSet<_>>()
            .into_iter()
            .collect()
    }

    /// None if the class is missing, is not trusted, or is the JDK's, whose version may differ.
    pub fn at(&self, frame: &Frame<'a>) -> Option<Rc<Code>> {
        let path = self.path.filter(|_| !frame.is_native)?;
        let read = || {
            let class = self.find(frame.class).filter(|&it| !path.is_in_jdk(it))?;
            let code = read_line(path, class, frame);
            if code.is_none() {
                self.mismatched.borrow_mut().insert(frame.class);
            }
            code.map(Rc::new)
        };
        let code = self
            .lines
            .borrow_mut()
            .entry(*frame)
            .or_insert_with(read)
            .clone();
        code.filter(|_| !self.mismatched.borrow().contains(frame.class))
    }

    /// The classes that the thread's frame at `depth` may be initializing. None if they are not known.
    pub fn targets(&self, thread: &Thread<'a>, depth: usize) -> Option<Vec<ClassRef>> {
        let frame = thread.frames.get(depth)?;
        if let Some(host) = frame.lambda_host() {
            // A method reference can be to any class, but a lambda's body is in its host.
            return Some(vec![self.find(host)?]);
        } else if !frame.is_of_jdk() {
            return Some(self.at(frame)?.uses.clone());
        }
        // Reflection takes a name, which may be a constant of the line that calls it.
        let caller = thread.frames[depth..]
            .iter()
            .find(|it| !it.is_of_jdk() || it.is_initializer())?;
        Some(self.at(caller)?.named.clone()).filter(|named| !named.is_empty())
    }
}

/// None if the class has no such method with such a line. Without line numbers, all of the method counts as the line.
fn read_line(path: &ClassPath, class: ClassRef, frame: &Frame) -> Option<Code> {
    let mut found = None;
    for method in path
        .methods(class)
        .filter(|it| it.name() == frame.method.as_bytes())
    {
        let Some(code) = method.file.code(method.member) else {
            continue;
        };
        let is_on_line = |step: &Instruction| {
            frame.line.is_none()
                || code
                    .line(step.pc)
                    .is_none_or(|line| Some(line) == frame.line)
        };
        let line: Vec<_> = code.instructions().filter(is_on_line).collect();
        if !line.is_empty() {
            let found: &mut Code = found.get_or_insert_default();
            read_uses(path, method, &line, found);
            read_locks(method, &line, found);
        }
    }
    found
}

fn read_uses(
    path: &ClassPath,
    method: Declared,
    line: &[Instruction],
    code: &mut Code,
) -> Option<()> {
    let file = method.file;
    for step in line {
        let member = || {
            file.member_ref(step.index())
                .and_then(|it| Some((path.find(it.class)?, it)))
        };
        code.uses.extend(match step.opcode {
            op::NEW => file
                .class_name(step.index())
                .and_then(|name| path.find(name)),
            op::GETSTATIC | op::PUTSTATIC => member().map(|(class, it)| {
                path.field(class, it.name, it.descriptor)
                    .map_or(class, |it| it.class)
            }),
            op::INVOKESTATIC => member().map(|(class, it)| {
                path.method(class, it.name, it.descriptor)
                    .map_or(class, |it| it.class)
            }),
            _ => None,
        });
        code.named.extend(
            match file
                .constant(step.index())
                .filter(|_| step.opcode == op::LDC)
            {
                Some(Constant::String(name) | Constant::Class(name)) => file
                    .utf8(name)
                    .and_then(|name| path.find(&internal_name(&text(name)))),
                _ => None,
            },
        );
    }
    let made = file
        .code(method.member)?
        .instructions()
        .filter(|step| step.opcode == op::NEW);
    code.made.extend(
        made.filter_map(|step| file.class_name(step.index()))
            .map(binary_name),
    );
    Some(())
}

/// A lock is taken to be in the field that was read last before it is locked, or else to be the object itself.
fn read_locks(method: Declared, line: &[Instruction], code: &mut Code) -> Option<()> {
    let file = method.file;
    let own = format!(
        "{}.{}",
        binary_name(file.name()),
        if method.is(flags::STATIC) {
            "class"
        } else {
            "this"
        }
    );
    let (first, last) = (line.first()?.pc, line.last()?.pc);
    let mut held = Vec::new();
    if method.is(flags::SYNCHRONIZED) {
        held.push(own.clone());
        code.taken = (first == 0).then(|| own.clone());
    }
    let mut operand = own.clone();
    for step in file
        .code(method.member)?
        .instructions()
        .take_while(|step| step.pc <= last)
    {
        let member = file.member_ref(step.index());
        let call = member
            .filter(|it| {
                matches!(step.opcode, op::INVOKEVIRTUAL | op::INVOKEINTERFACE)
                    && it.class.ends_with(b"Lock")
            })
            .map(|it| it.name);
        match (step.opcode, call) {
            (op::GETFIELD | op::GETSTATIC, _) => {
                operand = member.map_or(operand, |it| {
                    format!("{}.{}", binary_name(it.class), text(it.name))
                })
            }
            (op::LDC, _) if let Some(class) = file.class_name(step.index()) => {
                operand = format!("{}.class", binary_name(class))
            }
            (op::ALOAD, _) if step.operand == 0 && !method.is(flags::STATIC) => {
                operand = own.clone()
            }
            (op::MONITORENTER, _) | (_, Some(b"lock" | b"lockInterruptibly" | b"tryLock")) => {
                // Compiled code shows a thread that waits to enter a block at the block's first line.
                if step.next >= first {
                    code.taken = Some(operand.clone());
                }
                held.push(operand.clone());
            }
            (op::MONITOREXIT, _) | (_, Some(b"unlock"))
                if step.pc < first && !is_guarded(method, step.pc, first) =>
            {
                drop(held.pop())
            }
            _ => {}
        }
    }
    code.held.extend(held);
    Some(())
}

/// Whether a release is that of an early return, from a block that is broken there and goes on to `later`.
fn is_guarded(method: Declared, release: u32, later: u32) -> bool {
    let Some(code) = method.file.code(method.member) else {
        return false;
    };
    let finallies = || code.handlers().filter(|it| it.catch_type == 0);
    let begins_before =
        |target| finallies().any(|it| it.target == target && u32::from(it.start) <= release);
    finallies()
        .any(|it| it.covers(later) && u32::from(it.start) > release && begins_before(it.target))
}
