//! What ordinary code, in any package, can name and call.

use crate::java::classfile::{CLINIT, INIT, descriptor, flags, text};
use crate::java::classpath::{ClassPath, ClassRef, Declared};
use crate::java::hierarchy::Hierarchy;
use crate::java::interpreter::{Entry, Given};

/// How many ways to get a receiver are offered for one method.
const MAX_RECEIVERS: usize = 3;

/// A static method, a constructor or a static field, and perhaps then a method of the object that it gives.
#[derive(Clone)]
pub struct Call<'a> {
    /// The class through which the first member is named.
    pub class: ClassRef,
    pub first: Declared<'a>,
    pub then: Option<Declared<'a>>,
    pub given: Given,
}

impl<'a> Call<'a> {
    /// Its arguments are unknown if any would do, and samples if one is an object of the library.
    fn new(class: ClassRef, first: Declared<'a>, then: Option<Declared<'a>>) -> Self {
        let call = Self {
            class,
            first,
            then,
            given: Given::Unknown,
        };
        let is_plain = call
            .members()
            .all(|member| parameters(&member).all(is_plain));
        Self {
            given: if is_plain {
                Given::Unknown
            } else {
                Given::Sample(0)
            },
            ..call
        }
    }

    /// What the interpreter is asked, to follow it for that many steps.
    pub fn entry(&self, steps: usize) -> Entry<'a> {
        Entry {
            first: self.first,
            then: self.then,
            given: self.given,
            deadline: Some(steps),
            after: None,
        }
    }

    pub fn members(&self) -> impl Iterator<Item = Declared<'a>> + use<'a> {
        std::iter::once(self.first).chain(self.then)
    }

    /// What a user would write.
    pub fn written(&self, path: &ClassPath) -> String {
        let class = source_name(path, self.class).unwrap_or_else(|| path.binary_name(self.class));
        self.members().fold(class, |receiver, member| {
            written(path, &receiver, &member, self.given)
        })
    }
}

/// The name by which code in any package can refer to the class, if there is one.
pub fn source_name(path: &ClassPath, class: ClassRef) -> Option<String> {
    let file = path.file(class).ok().filter(|file| {
        file.is(flags::PUBLIC) && !file.is(flags::SYNTHETIC) && path.is_exported(class)
    })?;
    let mut name = file.name();
    let mut nested = String::new();
    for _ in 0..32 {
        let Some(entry) = file
            .inner_classes()
            .find(|entry| file.class_name(entry.inner) == Some(name))
        else {
            break;
        };
        if entry.flags & flags::PUBLIC == 0 {
            return None;
        }
        let simple = file.utf8(entry.name)?;
        name = file.class_name(entry.outer)?;
        nested = format!(".{}{nested}", text(simple));
    }
    let outermost = path.find(name).filter(|&outermost| {
        path.file(outermost)
            .is_ok_and(|file| file.is(flags::PUBLIC))
    })?;
    file.attribute(b"EnclosingMethod")
        .is_none()
        .then(|| path.binary_name(outermost) + &nested)
}

/// A bridge counts, as it is how a supertype's callers get to the method behind it.
pub fn is_public(member: &Declared) -> bool {
    let is_bridge = !member.is_field() && member.is(flags::BRIDGE);
    member.is(flags::PUBLIC)
        && (is_bridge || !member.is(flags::SYNTHETIC))
        && member.name() != CLINIT
}

/// An inner class's constructor needs an instance of the class around it.
fn is_constructor(method: &Declared) -> bool {
    let is_inner = || {
        method.file.inner_classes().any(|entry| {
            method.file.class_name(entry.inner) == Some(method.file.name())
                && entry.flags & flags::STATIC == 0
        })
    };
    method.name() == INIT && !is_inner()
}

/// Whether it can be used with no object to begin with.
fn is_opening(member: &Declared) -> bool {
    let is_constant = || {
        member
            .file
            .attribute_of(member.member, b"ConstantValue")
            .is_some()
    };
    let creates = || is_constructor(member) && !member.file.is(flags::ABSTRACT);
    is_public(member)
        && if member.is(flags::STATIC) {
            !is_constant()
        } else {
            creates()
        }
}

fn parameters<'a>(member: &Declared<'a>) -> descriptor::Parameters<'a> {
    descriptor::parameters(if member.is_field() {
        b"()V"
    } else {
        member.descriptor()
    })
}

fn arity(member: &Declared) -> usize {
    parameters(member).count()
}

/// Whether anybody can make up such an argument, with nothing of the library initialized.
fn is_plain(parameter: &[u8]) -> bool {
    let packages = [&b"java/lang/"[..], b"java/util/", b"java/io/"];
    descriptor::class_of(parameter)
        .is_none_or(|class| packages.iter().any(|package| class.starts_with(package)))
}

/// How a user gets an object of one of the library's classes: as an enum's first constant, or from a constructor that takes nothing.
fn sample_object(path: &ClassPath, parameter: &[u8]) -> Option<String> {
    let class = path
        .find(descriptor::class_of(parameter)?)
        .filter(|&class| !path.is_in_jdk(class))?;
    let constant = path.fields(class).find(|field| field.is(flags::ENUM));
    let member = constant
        .or_else(|| path.declared_method(class, INIT, b"()V"))
        .filter(is_opening)?;
    Some(written(
        path,
        &source_name(path, class)?,
        &member,
        Given::Unknown,
    ))
}

/// Whether a user can write `new C()`.
pub fn is_constructible(path: &ClassPath, class: ClassRef) -> bool {
    source_name(path, class).is_some()
        && path
            .declared_method(class, INIT, b"()V")
            .is_some_and(|it| is_opening(&it))
}

fn has_simple_parameters(path: &ClassPath, member: &Declared, given: Given) -> bool {
    parameters(member).all(|parameter| {
        is_plain(parameter)
            || given.fills(path, parameter)
            || sample_object(path, parameter).is_some()
    })
}

fn written(path: &ClassPath, receiver: &str, member: &Declared, given: Given) -> String {
    let sample = |parameter: &[u8], number: i32| match parameter {
        b"Ljava/lang/Class;" if let Given::Named(class) = given => {
            format!("{}.class", source_name(path, class).unwrap_or_default())
        }
        b"Ljava/lang/String;" if let Given::Named(class) = given => {
            format!("{:?}", path.binary_name(class))
        }
        _ if let Given::Instance(class) = given
            && given.fills(path, parameter) =>
        {
            format!("new {}()", source_name(path, class).unwrap_or_default())
        }
        b"Z" => (number != 0).to_string(),
        b"I" | b"J" => number.to_string(),
        b"Ljava/lang/String;" | b"Ljava/lang/Object;" => "\"a\"".to_owned(),
        [b'[', ..] => format!(
            "new {}",
            descriptor::java_type(parameter).replacen("[]", &format!("[{number}]"), 1)
        ),
        _ => sample_object(path, parameter).unwrap_or_else(|| "...".to_owned()),
    };
    let arguments = match given {
        Given::Unknown => String::from(if arity(member) == 0 { "" } else { "..." }),
        _ => Vec::from_iter(parameters(member).map(|it| sample(it, given.number()))).join(", "),
    };
    match member.name() {
        INIT => format!("new {receiver}({arguments})"),
        name if member.is_field() => format!("{receiver}.{}", text(name)),
        name => format!("{receiver}.{}({arguments})", text(name)),
    }
}

/// The simplest use that begins by initializing the class: of one of its members, or as a superclass.
pub fn direct(path: &ClassPath, class: ClassRef) -> Option<String> {
    let name = source_name(path, class)?;
    let file = path.file(class).ok()?;
    let subclass = || {
        let is_open = |method: &Declared| {
            method.is(flags::PUBLIC | flags::PROTECTED)
                && !method.is(flags::SYNTHETIC)
                && is_constructor(method)
        };
        let constructor = if file.is(flags::FINAL) {
            None
        } else {
            path.methods(class).filter(is_open).min_by_key(arity)
        };
        let constructor =
            constructor.map(|constructor| written(path, &name, &constructor, Given::Unknown));
        constructor.or_else(|| file.has_default_methods().then(|| format!("new {name}()")))
    };
    let member = path
        .fields(class)
        .chain(path.methods(class))
        .filter(is_opening)
        .min_by_key(arity);
    member
        .map(|member| written(path, &name, &member, Given::Unknown))
        .or_else(|| Some(subclass()? + " { ... }"))
}

/// The calls that a user can write and that may run a public member. `users` are the classes that name its class:
/// a subclass may inherit it, and a factory may give its receiver under a supertype's name.
pub fn calls_of<'a>(
    path: &'a ClassPath,
    member: Declared<'a>,
    users: &[ClassRef],
) -> Vec<Call<'a>> {
    calls_with(path, member, users, Given::Unknown)
}

/// The same, where `supplied` may supply parameters that no sample can.
pub fn calls_with<'a>(
    path: &'a ClassPath,
    member: Declared<'a>,
    users: &[ClassRef],
    supplied: Given,
) -> Vec<Call<'a>> {
    let owner = member.class;
    let mut nameable = [owner]
        .into_iter()
        .chain(users.iter().copied())
        .filter(|&it| source_name(path, it).is_some());
    if !is_public(&member) || !has_simple_parameters(path, &member, supplied) {
        return Vec::new();
    } else if member.is(flags::STATIC) || member.name() == INIT {
        let inherits =
            |class| member.name() != INIT && path.superclasses(class).any(|above| above == owner);
        if !is_opening(&member) {
            return Vec::new();
        }
        let class = nameable.find(|&class| class == owner || inherits(class));
        return Vec::from_iter(class.map(|class| Call::new(class, member, None)));
    }
    let call_on = |source: Declared<'a>| {
        let given = match source.name() {
            INIT => source.file.name(),
            _ if source.is_field() => descriptor::class_of(source.descriptor())?,
            _ => descriptor::class_of(parameters(&source).result())?,
        };
        let is_related = |&class: &ClassRef| {
            path.is_subtype(class, owner)
                || (source.name() != INIT && path.is_subtype(owner, class))
        };
        let given = path
            .find(given)
            .filter(|class| is_related(class) && source_name(path, *class).is_some())?;
        let method = path
            .method(given, member.name(), member.descriptor())
            .filter(is_public)?;
        has_simple_parameters(path, &source, Given::Unknown)
            .then(|| Call::new(source.class, source, Some(method)))
    };
    let sources = nameable.flat_map(|class| {
        let mut sources: Vec<_> = path
            .fields(class)
            .chain(path.methods(class))
            .filter(is_opening)
            .collect();
        sources.sort_by_key(|source| (source.name() != INIT, arity(source)));
        sources
    });
    sources.filter_map(call_on).take(MAX_RECEIVERS).collect()
}
