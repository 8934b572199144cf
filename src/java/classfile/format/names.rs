//! Which strings are legal as text, names and descriptors (JVMS 4.2, 4.3 and 4.4.7).

use crate::java::classfile::{CLINIT, INIT, descriptor, text};

/// Up to version 47, a character may take more bytes than it needs.
pub fn is_utf8(mut bytes: &[u8], major: u16) -> bool {
    if bytes
        .iter()
        .fold(true, |plain, &byte| plain & (byte as i8 > 0))
    {
        return true;
    }
    loop {
        bytes = match bytes {
            [] => return true,
            [1..=0x7f, rest @ ..]
            | [0xc0, 0x80, rest @ ..]
            | [0xc2..=0xdf, 0x80..=0xbf, rest @ ..] => rest,
            [0xe0, 0xa0..=0xbf, 0x80..=0xbf, rest @ ..]
            | [0xe1..=0xef, 0x80..=0xbf, 0x80..=0xbf, rest @ ..] => rest,
            [0xc0 | 0xc1, 0x80..=0xbf, rest @ ..] | [0xe0, 0x80..=0xbf, 0x80..=0xbf, rest @ ..]
                if major <= 47 =>
            {
                rest
            }
            _ => return false,
        };
    }
}

/// Before version 49 a name is a Java identifier, or several with slashes between.
fn is_old_name(name: &[u8], has_slashes: bool) -> bool {
    let is_part = |c: char| {
        c.is_alphanumeric()
            || matches!(c, '_' | '$' | '\0' | '\u{80}'..='\u{9f}' | '¢'..='¥')
            || (c == '/' && has_slashes)
    };
    let name = text(name);
    !name.is_empty()
        && !name.starts_with(|c: char| c.is_ascii_digit())
        && !name.contains("//")
        && name.chars().all(is_part)
}

fn is_unqualified(name: &[u8]) -> bool {
    !name.is_empty()
        && !name
            .iter()
            .any(|byte| matches!(byte, b'.' | b';' | b'[' | b'/'))
}

fn is_binary_name(name: &[u8], major: u16) -> bool {
    if major < 49 {
        is_old_name(name, true)
    } else {
        name.split(|&byte| byte == b'/').all(is_unqualified)
    }
}

pub fn is_class(name: &[u8], major: u16) -> bool {
    if name.starts_with(b"[") {
        is_field_descriptor(name, major)
    } else {
        is_binary_name(name, major)
    }
}

pub fn is_field(name: &[u8], major: u16) -> bool {
    if major < 49 {
        is_old_name(name, false)
    } else {
        is_unqualified(name)
    }
}

pub fn is_field_descriptor(field: &[u8], major: u16) -> bool {
    descriptor::split_first(field).is_some_and(|(_, rest)| rest.is_empty()) && is_type(field, major)
}

fn is_type(field: &[u8], major: u16) -> bool {
    field.iter().take_while(|&&byte| byte == b'[').count() <= 255
        && descriptor::class_of(field).is_none_or(|name| is_binary_name(name, major))
}

pub fn is_method_descriptor(method: &[u8], major: u16) -> bool {
    let mut parameters = descriptor::parameters(method);
    method.starts_with(b"(")
        && parameters.all(|parameter| is_type(parameter, major))
        && match parameters.result() {
            b"V" => true,
            result => is_field_descriptor(result, major),
        }
}

pub fn is_method(name: &[u8], method: &[u8], major: u16) -> bool {
    let fits = match name {
        CLINIT if major >= 51 => method == b"()V",
        INIT | CLINIT => descriptor::parameters(method).result() == b"V",
        _ => is_field(name, major) && !name.iter().any(|byte| matches!(byte, b'<' | b'>')),
    };
    fits && is_method_descriptor(method, major)
}
