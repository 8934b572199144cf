//! The attributes that HotSpot reads when it loads a class (JVMS 4.7). It passes over all others.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{Checked, modifiers, names, require};
use crate::java::classfile::{ClassFile, Code, Constant, Cursor, Member, flags, text};

/// How an attribute's check ends, when its body is well formed so far.
enum Seen {
    /// It must end where the check stopped reading, and occur once.
    Once,
    /// It must end there, and may occur again.
    Repeatable,
    /// It must occur once, and the rest of its body is not looked at.
    Unread,
    Ignored,
}

/// Checks each attribute of a list with `check`, which gives `None` for a malformed one.
fn each<'a>(
    class: &'a ClassFile,
    list: &mut Cursor<'a>,
    mut check: impl FnMut(&'a [u8], &mut Cursor<'a>) -> Option<Seen>,
) -> Checked {
    let mut seen = SmallVec::<[&[u8]; 8]>::new();
    let truncated = || "an attribute is truncated".to_owned();
    for _ in 0..list.u16().ok_or_else(truncated)? {
        let (name, mut body) = list.attribute().ok_or_else(truncated)?;
        let name = class.utf8(name).ok_or("an attribute has no name")?;
        let (is_well_formed, is_single) = match check(name, &mut body) {
            Some(Seen::Once) => (body.is_empty(), true),
            Some(Seen::Repeatable) => (body.is_empty(), false),
            Some(Seen::Unread) => (true, true),
            Some(Seen::Ignored) => (true, false),
            None => (false, false),
        };
        require(is_well_formed, || {
            format!("malformed {} attribute", text(name))
        })?;
        if is_single {
            require(!seen.contains(&name), || {
                format!("more than one {} attribute", text(name))
            })?;
            seen.push(name);
        }
    }
    Ok(())
}

fn when(condition: bool) -> Option<()> {
    condition.then_some(())
}

/// What classes, members and record components can all have.
fn generic(class: &ClassFile, name: &[u8], body: &mut Cursor) -> Option<Seen> {
    Some(match name {
        _ if class.major < 49 => Seen::Ignored,
        b"Signature" => class.utf8(body.u16()?).map(|_| Seen::Once)?,
        b"RuntimeVisibleAnnotations" | b"RuntimeInvisibleAnnotations" => Seen::Unread,
        b"RuntimeVisibleTypeAnnotations" | b"RuntimeInvisibleTypeAnnotations" => Seen::Unread,
        _ => Seen::Ignored,
    })
}

fn common(class: &ClassFile, name: &[u8], body: &mut Cursor) -> Option<Seen> {
    if matches!(name, b"Synthetic" | b"Deprecated") {
        Some(Seen::Repeatable)
    } else {
        generic(class, name, body)
    }
}

fn classes(class: &ClassFile, body: &mut Cursor) -> Option<()> {
    for _ in 0..body.u16()? {
        class.class_name(body.u16()?).map(drop)?;
    }
    Some(())
}

pub fn of_field(class: &ClassFile, field: &Member) -> Checked {
    each(
        class,
        &mut class.at(field.attributes),
        |name, body| match name {
            b"ConstantValue" if field.is(flags::STATIC) => {
                match (class.descriptor_of(field), class.constant(body.u16()?)?) {
                    (b"I" | b"S" | b"C" | b"B" | b"Z", Constant::Integer(_))
                    | (b"J", Constant::Long(_)) => Some(Seen::Once),
                    (b"F", Constant::Float)
                    | (b"D", Constant::Double)
                    | (b"Ljava/lang/String;", Constant::String(_)) => Some(Seen::Once),
                    _ => None,
                }
            }
            _ => common(class, name, body),
        },
    )
}

pub fn of_method(class: &ClassFile, method: &Member, arguments: usize) -> Checked {
    let mut code = None;
    each(
        class,
        &mut class.at(method.attributes),
        |name, body| match name {
            b"Code" => {
                code = Some(Code::parse(class, *body)?);
                Some(Seen::Unread)
            }
            b"Exceptions" => classes(class, body).map(|()| Seen::Repeatable),
            b"MethodParameters" => body
                .u8()
                .and_then(|count| body.take(4 * usize::from(count)))
                .map(|_| Seen::Once),
            b"RuntimeVisibleParameterAnnotations"
            | b"RuntimeInvisibleParameterAnnotations"
            | b"AnnotationDefault"
                if class.major >= 49 =>
            {
                Some(Seen::Unread)
            }
            _ => common(class, name, body),
        },
    )?;
    code.map_or(Ok(()), |code| of_code(class, code, arguments))
}

fn of_code(class: &ClassFile, code: Code, arguments: usize) -> Checked {
    let length = code.bytes.len();
    require((1..=0xffff).contains(&length), || {
        format!("its code has {length} bytes")
    })?;
    require(arguments <= code.max_locals.into(), || {
        "its parameters do not fit into its locals".to_owned()
    })?;
    let is_legal = code.handlers().all(|handler| {
        let is_inside = handler.start < handler.end
            && usize::from(handler.end) <= length
            && usize::from(handler.target) < length;
        is_inside && (handler.catch_type == 0 || class.class_name(handler.catch_type).is_some())
    });
    require(is_legal, || "illegal exception table".to_owned())?;
    let mut variables = Vec::new();
    let mut generics = Vec::new();
    let mut rest = code.attributes;
    each(class, &mut rest, |name, body| match name {
        b"LineNumberTable" => (0..body.u16()?)
            .try_for_each(|_| when(body.u32()? >> 16 < length as u32))
            .map(|()| Seen::Repeatable),
        b"LocalVariableTable" => local_variables(class, code, body, true, &mut variables),
        b"LocalVariableTypeTable" if class.major >= 49 => {
            local_variables(class, code, body, false, &mut generics)
        }
        b"StackMapTable" if class.major >= 50 => Some(Seen::Unread),
        _ => Some(Seen::Ignored),
    })?;
    require(rest.is_empty(), || {
        "its Code attribute has a wrong length".to_owned()
    })?;
    if class.major < 49 || variables.is_empty() {
        return Ok(());
    }
    variables.sort_unstable();
    generics.sort_unstable();
    let is_distinct = |entries: &[[u16; 4]]| entries.windows(2).all(|pair| pair[0] != pair[1]);
    let is_consistent = is_distinct(&variables)
        && is_distinct(&generics)
        && generics
            .iter()
            .all(|entry| variables.binary_search(entry).is_ok());
    require(is_consistent, || {
        "its tables of local variables repeat an entry, or disagree".to_owned()
    })
}

fn local_variables(
    class: &ClassFile,
    code: Code,
    body: &mut Cursor,
    has_descriptors: bool,
    entries: &mut Vec<[u16; 4]>,
) -> Option<Seen> {
    for _ in 0..body.u16()? {
        let start = body.u16()?;
        let length = body.u16()?;
        let name = body.u16()?;
        let descriptor = class.utf8(body.u16()?)?;
        let slot = body.u16()?;
        when(
            usize::from(start) < code.bytes.len()
                && usize::from(start) + usize::from(length) <= code.bytes.len(),
        )?;
        when(
            names::is_field(class.utf8(name)?, class.major)
                && (!has_descriptors || names::is_field_descriptor(descriptor, class.major)),
        )?;
        let is_wide = has_descriptors && matches!(descriptor, b"J" | b"D");
        when(u32::from(slot) + u32::from(is_wide) < code.max_locals.into())?;
        entries.push([start, length, name, slot]);
    }
    Some(Seen::Repeatable)
}

pub fn of_class(class: &ClassFile) -> Checked {
    let mut bootstraps = 0;
    let mut has_nest = false;
    each(class, &mut class.at(class.attributes), |name, body| {
        match (name, class.major) {
            (b"SourceFile", _) => class.utf8(body.u16()?).map(drop)?,
            (b"SourceDebugExtension", _) => return Some(Seen::Unread),
            (b"InnerClasses", _) => return inner_classes(class, body),
            (b"EnclosingMethod", 49..) => {
                class.class_name(body.u16()?)?;
                body.u16()
                    .filter(|&method| method == 0 || class.name_and_type(method).is_some())?;
            }
            (b"BootstrapMethods", 51..) => bootstraps = bootstrap_methods(class, body)?,
            (b"NestHost" | b"NestMembers", 55..) => {
                when(!std::mem::replace(&mut has_nest, true))?;
                if name == b"NestHost" {
                    class.class_name(body.u16()?).map(drop)?
                } else {
                    classes(class, body)?
                }
            }
            (b"Record", 60..) => {
                (0..body.u16()?).try_for_each(|_| record_component(class, body))?
            }
            (b"PermittedSubclasses", 61..) => {
                classes(class, body).and(when(!class.is(flags::FINAL)))?
            }
            _ => return common(class, name, body),
        }
        Some(Seen::Once)
    })?;
    let is_missing = |index| match class.constant(index) {
        Some(Constant::Dynamic { bootstrap, .. } | Constant::InvokeDynamic { bootstrap, .. }) => {
            bootstrap >= bootstraps
        }
        _ => false,
    };
    require(
        class.major < 51 || !(1..class.pool_size()).any(is_missing),
        || "a bootstrap method is missing".to_owned(),
    )
}

fn inner_classes(class: &ClassFile, body: &mut Cursor) -> Option<Seen> {
    const RECOGNIZED: u16 = 0x763f;
    body.table(8)?;
    let mut seen = FxHashSet::default();
    for entry in class.inner_classes() {
        class.class_name(entry.inner)?;
        when(entry.outer == 0 || !class.class_name(entry.outer)?.starts_with(b"["))?;
        when(
            entry.inner != entry.outer
                && (entry.name == 0 || class.utf8(entry.name).is_some())
                && modifiers::of_class(entry.flags, class.major),
        )?;
        when(
            class.major < 49
                || seen.insert((
                    entry.inner,
                    entry.outer,
                    entry.name,
                    entry.flags & RECOGNIZED,
                )),
        )?;
    }
    Some(if class.major >= 49 {
        Seen::Once
    } else {
        Seen::Unread
    })
}

fn bootstrap_methods(class: &ClassFile, body: &mut Cursor) -> Option<u16> {
    let count = body.u16()?;
    for _ in 0..count {
        when(matches!(
            class.constant(body.u16()?)?,
            Constant::MethodHandle { .. }
        ))?;
        for _ in 0..body.u16()? {
            let argument = class.constant(body.u16()?)?;
            when(!matches!(
                argument,
                Constant::Utf8(_)
                    | Constant::Member { .. }
                    | Constant::NameAndType(..)
                    | Constant::InvokeDynamic { .. }
            ))?;
        }
    }
    Some(count)
}

fn record_component<'a>(class: &'a ClassFile, body: &mut Cursor<'a>) -> Option<()> {
    let name = class.utf8(body.u16()?)?;
    let descriptor = class.utf8(body.u16()?)?;
    when(
        names::is_field(name, class.major) && names::is_field_descriptor(descriptor, class.major),
    )?;
    each(class, body, |name, body| generic(class, name, body)).ok()
}
