//! Which access flags go together (JVMS 4.1, 4.5 and 4.6). Older versions allow more.

use crate::java::classfile::flags::*;
use crate::java::classfile::{CLINIT, ClassFile, INIT, Member};

/// These flags, in a class of version `major` that must be at least `version` for them to count.
fn since(version: u16, major: u16, flags: u16) -> u16 {
    if major >= version { flags } else { 0 }
}

pub fn of_class(flags: u16, major: u16) -> bool {
    let forbidden = if flags & INTERFACE == 0 {
        since(49, major, ANNOTATION) | if flags & ABSTRACT == 0 { 0 } else { FINAL }
    } else if major >= 50 && flags & ABSTRACT == 0 {
        return false;
    } else {
        FINAL | since(49, major, SUPER | ENUM)
    };
    flags & (forbidden | since(53, major, MODULE)) == 0
}

fn has_one_visibility(member: &Member) -> bool {
    (member.flags & (PUBLIC | PRIVATE | PROTECTED)).count_ones() <= 1
}

pub fn of_field(field: &Member, class: &ClassFile) -> bool {
    if class.is(INTERFACE) {
        let required = PUBLIC | STATIC | FINAL;
        field.flags
            & (required | PRIVATE | PROTECTED | VOLATILE | TRANSIENT | since(49, class.major, ENUM))
            == required
    } else {
        has_one_visibility(field) && !(field.is(FINAL) && field.is(VOLATILE))
    }
}

pub fn of_method(method: &Member, class: &ClassFile) -> bool {
    let major = class.major;
    // Version 61 made every method strict, and the flag meaningless.
    let strict = if major < 61 { STRICT } else { 0 };
    let if_abstract = |flags| if method.is(ABSTRACT) { flags } else { 0 };
    let (is_legal, forbidden) = match (class.name_of(method), class.is(INTERFACE)) {
        (CLINIT, _) => return major < 51 || method.is(STATIC),
        (INIT, true) => return false,
        (_, true) if major >= 52 => (
            method.is(PUBLIC) != method.is(PRIVATE),
            NATIVE | PROTECTED | FINAL | SYNCHRONIZED | if_abstract(PRIVATE | STATIC | strict),
        ),
        (_, true) => (
            method.is(PUBLIC) && method.is(ABSTRACT),
            STATIC | FINAL | NATIVE | since(49, major, PRIVATE | PROTECTED | SYNCHRONIZED | STRICT),
        ),
        (INIT, false) => (
            has_one_visibility(method),
            STATIC | FINAL | SYNCHRONIZED | NATIVE | ABSTRACT | since(49, major, BRIDGE),
        ),
        (_, false) => (
            has_one_visibility(method),
            if_abstract(
                FINAL | NATIVE | PRIVATE | STATIC | since(49, major, SYNCHRONIZED | strict),
            ),
        ),
    };
    is_legal && !method.is(forbidden)
}
