//! Field and method descriptors (JVMS 4.3).

use super::binary_name;

/// The first field descriptor, and what follows it.
pub fn split_first(descriptors: &[u8]) -> Option<(&[u8], &[u8])> {
    let dimensions = descriptors.iter().take_while(|&&byte| byte == b'[').count();
    let length = match descriptors.get(dimensions)? {
        b'B' | b'C' | b'D' | b'F' | b'I' | b'J' | b'S' | b'Z' => dimensions + 1,
        b'L' => descriptors.iter().position(|&byte| byte == b';')? + 1,
        _ => return None,
    };
    Some(descriptors.split_at(length))
}

/// Iterates over a method's parameters.
#[derive(Clone)]
pub struct Parameters<'a>(&'a [u8]);

pub fn parameters(method: &[u8]) -> Parameters<'_> {
    Parameters(method.get(1..).unwrap_or_default())
}

impl<'a> Iterator for Parameters<'a> {
    type Item = &'a [u8];

    fn next(&mut self) -> Option<&'a [u8]> {
        let first;
        (first, self.0) = split_first(self.0)?;
        Some(first)
    }
}

impl<'a> Parameters<'a> {
    /// The return descriptor. Empty if the parameters are malformed.
    pub fn result(mut self) -> &'a [u8] {
        while self.next().is_some() {}
        self.0.strip_prefix(b")").unwrap_or_default()
    }
}

/// How many slots a value takes.
pub fn slots(field: &[u8]) -> usize {
    match field {
        b"V" => 0,
        b"J" | b"D" => 2,
        _ => 1,
    }
}

/// The class of a field descriptor, or of its elements.
pub fn class_of(field: &[u8]) -> Option<&[u8]> {
    let dimensions = field.iter().take_while(|&&byte| byte == b'[').count();
    field[dimensions..].strip_prefix(b"L")?.strip_suffix(b";")
}

/// The class that a `CONSTANT_Class` needs loaded: none for an array of primitives.
pub fn element_class(name: &[u8]) -> Option<&[u8]> {
    if name.starts_with(b"[") {
        class_of(name)
    } else {
        Some(name)
    }
}

/// Every class that a field or method descriptor names.
pub fn classes(descriptor: &[u8]) -> impl Iterator<Item = &[u8]> {
    let parameters = descriptor.starts_with(b"(").then(|| parameters(descriptor));
    let last = parameters.clone().map_or(descriptor, Parameters::result);
    parameters
        .into_iter()
        .flatten()
        .chain([last])
        .filter_map(class_of)
}

/// A type as Java source writes it, with binary names.
pub fn java_type(field: &[u8]) -> String {
    let dimensions = field.iter().take_while(|&&byte| byte == b'[').count();
    let primitives = [
        "Bbyte", "Cchar", "Ddouble", "Ffloat", "Iint", "Jlong", "Sshort", "Zboolean", "Vvoid",
    ];
    let primitive = primitives
        .iter()
        .find(|name| name.as_bytes()[..1] == field[dimensions..])
        .map(|name| name[1..].to_owned());
    primitive.unwrap_or_else(|| binary_name(class_of(field).unwrap_or(field)))
        + &"[]".repeat(dimensions)
}

/// `int a.B.size` or `void a.B.run(int, java.lang.String)`, as the JVM's messages have it.
pub fn java_member(class: &[u8], name: &[u8], descriptor: &[u8]) -> String {
    let name = format!("{}.{}", binary_name(class), super::text(name));
    if !descriptor.starts_with(b"(") {
        return format!("{} {name}", java_type(descriptor));
    }
    let list: Vec<_> = parameters(descriptor).map(java_type).collect();
    format!(
        "{} {name}({})",
        java_type(parameters(descriptor).result()),
        list.join(", ")
    )
}
