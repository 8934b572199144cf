//! Verification types, and which is assignable to which (JVMS 4.10.1.2).

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::{Loader, Refusal, Verified};
use crate::java::classfile::{ClassFile, OBJECT, binary_name, descriptor};
use crate::java::classpath::{ClassPath, ClassRef};
use crate::java::hierarchy::Hierarchy;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Top,
    Int,
    Float,
    Long,
    Double,
    /// The second slot of a long or a double.
    SecondHalf,
    Null,
    UninitializedThis,
    /// Made by the `new` at this pc.
    Uninitialized(u16),
    /// Of the subroutine at this pc.
    ReturnAddress(u16),
    /// A class, or an array of it with that many dimensions.
    Class {
        name: u32,
        dimensions: u8,
    },
    /// An array of a primitive, by its descriptor.
    Primitives {
        element: u8,
        dimensions: u8,
    },
}

impl Type {
    /// `Types` gives java.lang.Object the first name.
    pub const OBJECT: Self = Self::Class {
        name: 0,
        dimensions: 0,
    };

    pub fn primitive(descriptor: u8) -> Self {
        match descriptor {
            b'J' => Self::Long,
            b'F' => Self::Float,
            b'D' => Self::Double,
            _ => Self::Int,
        }
    }

    pub fn is_wide(self) -> bool {
        matches!(self, Self::Long | Self::Double)
    }

    pub fn slots(self) -> impl Iterator<Item = Self> {
        std::iter::once(self).chain(self.is_wide().then_some(Self::SecondHalf))
    }

    pub fn is_initialized_reference(self) -> bool {
        matches!(
            self,
            Self::Null | Self::Class { .. } | Self::Primitives { .. }
        )
    }

    pub fn is_uninitialized(self) -> bool {
        matches!(self, Self::UninitializedThis | Self::Uninitialized(_))
    }

    pub fn dimensions(self) -> u8 {
        match self {
            Self::Class { dimensions, .. } | Self::Primitives { dimensions, .. } => dimensions,
            _ => 0,
        }
    }

    pub fn with_dimensions(self, dimensions: u8) -> Self {
        match self {
            Self::Class { name, .. } => Self::Class { name, dimensions },
            Self::Primitives { element, .. } => Self::Primitives {
                element,
                dimensions,
            },
            other => other,
        }
    }

    /// The type of an array's elements, if they are references.
    pub fn component(self) -> Option<Self> {
        match self {
            Self::Class {
                dimensions: 1.., ..
            }
            | Self::Primitives {
                dimensions: 2.., ..
            } => Some(self.with_dimensions(self.dimensions() - 1)),
            _ => None,
        }
    }
}

pub struct Types<'a, L> {
    pub path: &'a ClassPath,
    pub class: ClassRef,
    file: &'a ClassFile,
    loader: &'a mut L,
    pub this: Type,
    /// Whether the rules are those of the old verifier.
    pub infers: bool,
    names: IndexSet<&'a [u8], FxBuildHasher>,
}

impl<'a, L: Loader> Types<'a, L> {
    pub fn new(
        path: &'a ClassPath,
        class: ClassRef,
        file: &'a ClassFile,
        loader: &'a mut L,
    ) -> Self {
        let mut types = Self {
            path,
            class,
            file,
            loader,
            this: Type::OBJECT,
            infers: false,
            names: IndexSet::with_capacity_and_hasher(32, FxBuildHasher),
        };
        types.names.insert(OBJECT);
        types.this = types.class(file.name());
        types
    }

    /// The type of a class's name, or of an array's descriptor.
    pub fn class(&mut self, name: &'a [u8]) -> Type {
        if name.starts_with(b"[") {
            self.field(name)
        } else {
            Type::Class {
                name: self.names.insert_full(name).0 as u32,
                dimensions: 0,
            }
        }
    }

    pub fn constant(&mut self, index: u16) -> Verified<L, Type> {
        Ok(self.class(
            self.file
                .class_name(index)
                .ok_or("a constant is not a class")?,
        ))
    }

    pub fn field(&mut self, field: &'a [u8]) -> Type {
        let dimensions = field.iter().take_while(|&&byte| byte == b'[').count() as u8;
        match (
            descriptor::class_of(field),
            field.last().copied().unwrap_or(0),
        ) {
            (Some(name), _) => self.class(name).with_dimensions(dimensions),
            (None, element) if dimensions > 0 => Type::Primitives {
                element,
                dimensions,
            },
            (None, primitive) => Type::primitive(primitive),
        }
    }

    pub fn load(&mut self, name: u32) -> Verified<L, ClassRef> {
        if self.this
            == (Type::Class {
                name,
                dimensions: 0,
            })
        {
            return Ok(self.class);
        }
        self.loader
            .load(self.names[name as usize])
            .map_err(Refusal::Unloadable)
    }

    pub fn describe(&self, value: Type) -> String {
        let name = match value {
            Type::Class { name, .. } => binary_name(self.names[name as usize]),
            Type::Primitives { element, .. } => descriptor::java_type(&[element]),
            Type::Top => "an unusable value".to_owned(),
            Type::SecondHalf => "half of a long or double".to_owned(),
            Type::UninitializedThis | Type::Uninitialized(_) => {
                "an uninitialized object".to_owned()
            }
            Type::ReturnAddress(_) => "a return address".to_owned(),
            Type::Int | Type::Float | Type::Long | Type::Double | Type::Null => {
                format!("{value:?}").to_lowercase()
            }
        };
        name + &"[]".repeat(value.dimensions().into())
    }

    pub fn require(&mut self, from: Type, to: Type, what: &str) -> Verified<L> {
        if self.is_assignable(from, to)? {
            return Ok(());
        }
        Err(Refusal::Unsafe(format!(
            "{what} {}, where {} is needed",
            self.describe(from),
            self.describe(to)
        )))
    }

    /// Loads the target, and the source too unless the target is an interface.
    pub fn is_assignable(&mut self, from: Type, to: Type) -> Verified<L, bool> {
        if from == to || to == Type::Top {
            return Ok(true);
        } else if !from.is_initialized_reference()
            || !to.is_initialized_reference()
            || to == Type::Null
        {
            return Ok(false);
        } else if from == Type::Null || to == Type::OBJECT {
            return Ok(true);
        }
        let Type::Class {
            name,
            dimensions: 0,
        } = to
        else {
            return from
                .component()
                .zip(to.component())
                .map_or(Ok(false), |(from, to)| self.is_assignable(from, to));
        };
        let is_array_interface = matches!(
            self.names[name as usize],
            b"java/lang/Cloneable" | b"java/io/Serializable"
        );
        let target = self.load(name)?;
        Ok(match from {
            Type::Class { dimensions: 0, .. } if self.path.is_interface(target) => true,
            Type::Class {
                name,
                dimensions: 0,
            } => self.path.is_subtype(self.load(name)?, target),
            _ => is_array_interface,
        })
    }

    /// What inference makes of two references that meet.
    pub fn merge(&mut self, a: Type, b: Type) -> Verified<L, Type> {
        Ok(match (a, b) {
            _ if a == b => a,
            (Type::Null, other) | (other, Type::Null) => other,
            (Type::OBJECT, _) | (_, Type::OBJECT) => Type::OBJECT,
            (
                Type::Class {
                    name: first,
                    dimensions: 0,
                },
                Type::Class {
                    name: second,
                    dimensions: 0,
                },
            ) => {
                let path = self.path;
                let second = self.load(second)?;
                let first = self.load(first)?;
                let common = match (path.is_interface(second), path.is_interface(first)) {
                    (true, _) => path.is_subtype(first, second).then_some(second),
                    (_, true) => path.is_subtype(second, first).then_some(first),
                    _ => path
                        .superclasses(first)
                        .find(|&superclass| path.is_subtype(second, superclass)),
                };
                common.map_or(Type::OBJECT, |common| self.class(path.name(common)))
            }
            _ => match a.component().zip(b.component()) {
                Some((a, b)) => self
                    .merge(a, b)
                    .map(|merged| merged.with_dimensions(merged.dimensions() + 1))?,
                None if a.dimensions() == 0 && self.is_assignable(b, a)? => a,
                None if b.dimensions() == 0 && self.is_assignable(a, b)? => b,
                None => Type::OBJECT,
            },
        })
    }
}
