//! Format checking (JVMS 4.8), as HotSpot's class-file parser does it for an application's loader.

mod attributes;
mod modifiers;
mod names;

use rustc_hash::FxHashSet;

use super::{
    CLINIT, ClassFile, Constant, Cursor, INIT, MAGIC, Member, OBJECT, RefKind, descriptor, flags,
    text,
};

type Checked<T = ()> = Result<T, String>;

fn require(condition: bool, complaint: impl FnOnce() -> String) -> Checked {
    if condition { Ok(()) } else { Err(complaint()) }
}

/// Why a JDK refuses a class file's version, if it does. That is checked before anything else is read.
pub fn unsupported_version(bytes: &[u8], jdk: u32) -> Option<String> {
    let mut header = Cursor::new(bytes.strip_prefix(&MAGIC)?);
    let minor = header.u16()?;
    let major = u32::from(header.u16()?);
    let newest = jdk + 44;
    Some(match (major, minor) {
        (..45, _) => format!("class file version {major}.{minor} is not a valid one"),
        _ if major > newest => format!(
            "class file version {major} needs Java {}, and the JDK is {jdk}",
            major - 44
        ),
        (56.., u16::MAX) => format!("it uses preview features of Java {}", major - 44),
        (_, 1..) if major >= 56 || major == newest => {
            format!("class file version {major}.{minor} is not a valid one")
        }
        _ => return None,
    })
}

/// Says what makes the class a `ClassFormatError`.
pub fn check(class: &ClassFile) -> Checked {
    for index in 1..class.pool_size() {
        if let Some(constant) = class.constant(index) {
            require(is_valid(class, constant).is_some_and(|valid| valid), || {
                format!(
                    "constant {index} is malformed: {}",
                    describe(class, constant)
                )
            })?;
        }
    }
    require(modifiers::of_class(class.flags, class.major), || {
        format!("the class has illegal modifiers {:#x}", class.flags)
    })?;
    let is_class = |name: &[u8]| !name.is_empty() && !name.starts_with(b"[");
    require(is_class(class.name()), || {
        "its own name is not a class".to_owned()
    })?;
    let superclass = match class.superclass() {
        Some(name) => is_class(name) && (name == OBJECT || !class.is(flags::INTERFACE)),
        None => class.superclass_index() == 0 && class.name() == OBJECT,
    };
    require(superclass, || {
        "its superclass is not a valid one".to_owned()
    })?;
    let mut seen = FxHashSet::default();
    require(
        class
            .interfaces()
            .all(|name| is_class(name) && seen.insert(name)),
        || "an interface is invalid, or listed twice".to_owned(),
    )?;
    check_members(class, "field", &class.fields, check_field)?;
    check_members(class, "method", &class.methods, check_method)?;
    attributes::of_class(class)
}

fn describe(class: &ClassFile, constant: Constant) -> String {
    let quoted = |index| {
        class
            .utf8(index)
            .map_or_else(|| format!("#{index}"), |bytes| format!("{:?}", text(bytes)))
    };
    match constant {
        Constant::Utf8(_) => "illegal UTF-8".to_owned(),
        Constant::Class(name) => format!("class name {}", quoted(name)),
        Constant::NameAndType(name, descriptor) => {
            format!(
                "name {} with descriptor {}",
                quoted(name),
                quoted(descriptor)
            )
        }
        other => format!("{other:?}"),
    }
}

/// None where it refers to a constant of the wrong kind.
fn is_valid(class: &ClassFile, constant: Constant) -> Option<bool> {
    let major = class.major;
    let is_method = |name_and_type| Some(class.name_and_type(name_and_type)?.1.starts_with(b"("));
    Some(match constant {
        Constant::Utf8(bytes) => names::is_utf8(bytes, major),
        Constant::Integer(_) | Constant::Float | Constant::Long(_) | Constant::Double => true,
        Constant::Class(name) => names::is_class(class.utf8(name)?, major),
        Constant::String(text) => class.utf8(text).is_some(),
        Constant::Member {
            kind,
            class: owner,
            name_and_type,
        } => {
            let name = class
                .class_name(owner)
                .and(class.name_and_type(name_and_type))?
                .0;
            is_method(name_and_type)? == (kind != RefKind::Field)
                && (kind != RefKind::Method || name != CLINIT)
        }
        Constant::NameAndType(name, descriptor) => {
            match (class.utf8(name)?, class.utf8(descriptor)?) {
                (name, descriptor @ [b'(', ..]) => names::is_method(name, descriptor, major),
                (name, descriptor) => {
                    names::is_field(name, major) && names::is_field_descriptor(descriptor, major)
                }
            }
        }
        Constant::MethodHandle { kind, member } => {
            let member = class.member_ref(member)?;
            let fits = match (kind, member.kind) {
                (1..=4, RefKind::Field) | (9, RefKind::InterfaceMethod) => true,
                (5..=8, RefKind::Method) => (kind == 8) == (member.name == INIT),
                (6 | 7, RefKind::InterfaceMethod) => major >= 52 && member.name != INIT,
                _ => false,
            };
            major >= 51 && fits
        }
        Constant::MethodType(descriptor) => {
            major >= 51 && names::is_method_descriptor(class.utf8(descriptor)?, major)
        }
        Constant::Dynamic { name_and_type, .. } => major >= 55 && !is_method(name_and_type)?,
        Constant::InvokeDynamic { name_and_type, .. } => major >= 51 && is_method(name_and_type)?,
        Constant::Module(_) | Constant::Package(_) => false,
    })
}

fn check_members(
    class: &ClassFile,
    what: &str,
    members: &[Member],
    check: fn(&ClassFile, &Member) -> Checked,
) -> Checked {
    let mut seen = FxHashSet::with_capacity_and_hasher(members.len(), Default::default());
    for member in members {
        let name = class.name_of(member);
        let descriptor = class.descriptor_of(member);
        let checked = require(seen.insert((name, descriptor)), || {
            "it is declared twice".to_owned()
        })
        .and_then(|()| check(class, member));
        checked.map_err(|complaint| format!("{what} {:?}: {complaint}", text(name)))?;
    }
    Ok(())
}

fn check_field(class: &ClassFile, field: &Member) -> Checked {
    require(modifiers::of_field(field, class), || {
        format!("illegal modifiers {:#x}", field.flags)
    })?;
    let is_legal = names::is_field(class.name_of(field), class.major)
        && names::is_field_descriptor(class.descriptor_of(field), class.major);
    require(is_legal, || "illegal name or descriptor".to_owned())?;
    attributes::of_field(class, field)
}

fn check_method(class: &ClassFile, method: &Member) -> Checked {
    let name = class.name_of(method);
    let descriptor = class.descriptor_of(method);
    require(names::is_method(name, descriptor, class.major), || {
        "illegal name or descriptor".to_owned()
    })?;
    require(modifiers::of_method(method, class), || {
        format!("illegal modifiers {:#x}", method.flags)
    })?;
    // The flags of a <clinit> are ignored, beyond that check.
    let has_code = name == CLINIT || !method.is(flags::ABSTRACT | flags::NATIVE);
    let receiver = usize::from(name != CLINIT && !method.is(flags::STATIC));
    let arguments = receiver
        + descriptor::parameters(descriptor)
            .map(descriptor::slots)
            .sum::<usize>();
    require(arguments <= 255, || "too many parameters".to_owned())?;
    require(
        class.attribute_of(method, b"Code").is_some() == has_code,
        || "its modifiers and its Code attribute disagree".to_owned(),
    )?;
    attributes::of_method(class, method, arguments)
}
