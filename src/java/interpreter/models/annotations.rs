//! Annotations. Asking for any one parses all those of the element, which initializes the enums among their values.

use super::Call;
use crate::java::classfile::{ClassFile, Cursor, descriptor};
use crate::java::classpath::ClassRef;
use crate::java::hierarchy::Hierarchy;
use crate::java::interpreter::Interpreter;
use crate::java::interpreter::heap::Data;
use crate::java::interpreter::value::Value;

const ATTRIBUTE: &[u8] = b"RuntimeVisibleAnnotations";
/// Only a damaged class file nests annotations deeper.
const MAX_DEPTH: usize = 8;

/// `class` is the call's, less `java/`.
pub fn reads_annotations(class: &[u8], method: &[u8]) -> bool {
    (method.starts_with(b"getAnnotation")
        || method.starts_with(b"getDeclaredAnnotation")
        || method == b"isAnnotationPresent")
        && (class == b"lang/Class" || class.starts_with(b"lang/reflect/"))
}

impl<'a> Interpreter<'a> {
    pub(super) fn annotations(&mut self, call: &Call) -> Value {
        self.map(call.at(0), |this, element| {
            let Some(all) = this.annotations_of(element, call.name.starts_with(b"getDeclared"))
            else {
                this.note_blind_reflection();
                return Value::Unknown;
            };
            if call.arguments.len() == 1 {
                return this.allocate(None, Data::Elements(all));
            }
            let Value::Class(wanted) = call.at(1) else {
                return Value::Unknown;
            };
            let found = all
                .into_iter()
                .find(|&it| this.object(it).is_some_and(|it| it.class == Some(wanted)));
            match call.result() {
                b"Z" => Value::Int(found.is_some().into()),
                [b'[', ..] => Value::NonNull,
                _ => found.unwrap_or(Value::Null),
            }
        })
    }

    /// None if the class or member is not known.
    fn annotations_of(&mut self, element: Value, only_declared: bool) -> Option<Vec<Value>> {
        let path = self.path;
        let Value::Class(class) = element else {
            let Data::Reflected(members) = self.data(element)? else {
                return None;
            };
            let [member] = members[..] else { return None };
            return Some(self.parse_annotations(
                member.class,
                member.file.attribute_of(member.member, ATTRIBUTE),
            ));
        };
        let mut all = self.parse_annotations(class, path.file(class).ok()?.attribute(ATTRIBUTE));
        for above in path
            .superclasses(class)
            .skip(1)
            .take_while(|&it| !path.is_in_jdk(it))
        {
            let mut inherited =
                self.parse_annotations(above, path.file(above).ok()?.attribute(ATTRIBUTE));
            let is_inherited = |file: &ClassFile| {
                (1..file.pool_size())
                    .any(|it| file.utf8(it) == Some(b"Ljava/lang/annotation/Inherited;"))
            };
            inherited.retain(|&it| {
                !only_declared
                    && self
                        .object(it)
                        .and_then(|it| path.file(it.class?).ok())
                        .is_some_and(is_inherited)
            });
            all.extend(inherited);
        }
        Some(all)
    }

    fn parse_annotations(&mut self, class: ClassRef, attribute: Option<Cursor>) -> Vec<Value> {
        let Some(mut attribute) = attribute else {
            return Vec::new();
        };
        let count = attribute.u16().unwrap_or(0);
        (0..count)
            .map_while(|_| self.parse_annotation(class, &mut attribute, 0))
            .collect()
    }

    /// An `annotation` structure (JVMS 4.7.16) of the file of `class`.
    fn parse_annotation(
        &mut self,
        class: ClassRef,
        data: &mut Cursor,
        depth: usize,
    ) -> Option<Value> {
        let path = self.path;
        let file = path.file(class).ok().filter(|_| depth < MAX_DEPTH)?;
        let kind = descriptor::class_of(file.utf8(data.u16()?)?).and_then(|name| path.find(name));
        let mut elements = Vec::new();
        for _ in 0..data.u16()? {
            let name = file.utf8(data.u16()?)?;
            elements.push((name, self.parse_element(class, data, depth)?));
        }
        for method in kind.into_iter().flat_map(|kind| path.methods(kind)) {
            if let Some(mut default) = method
                .file
                .attribute_of(method.member, b"AnnotationDefault")
            {
                elements.push((
                    method.name(),
                    self.parse_element(method.class, &mut default, depth + 1)?,
                ));
            }
        }
        if let Some(kind) = kind {
            self.make_proxy_class(kind);
        }
        Some(self.allocate(kind, Data::Annotation(elements)))
    }

    fn parse_element(&mut self, class: ClassRef, data: &mut Cursor, depth: usize) -> Option<Value> {
        let path = self.path;
        let file = path.file(class).ok().filter(|_| depth < MAX_DEPTH)?;
        self.now.steps += 4;
        Some(match data.u8()? {
            b'@' => self.parse_annotation(class, data, depth + 1)?,
            b'[' => {
                let elements = (0..data.u16()?)
                    .map(|_| self.parse_element(class, data, depth + 1))
                    .collect::<Option<_>>()?;
                self.allocate(None, Data::Elements(elements))
            }
            b'e' => {
                let kind = file.utf8(data.u16()?)?;
                let name = file.utf8(data.u16()?)?;
                let constant = descriptor::class_of(kind)
                    .and_then(|it| path.field(path.find(it)?, name, kind));
                constant.map_or(Value::NonNull, |constant| self.get_static(constant))
            }
            b'c' => {
                let name = descriptor::class_of(file.utf8(data.u16()?)?);
                name.and_then(|name| path.find(name))
                    .map_or(Value::NonNull, Value::Class)
            }
            b's' => self.values.string(file.utf8(data.u16()?)?),
            _ => self.constant(class, data.u16()?).ok()?,
        })
    }
}
