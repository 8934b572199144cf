//! Reach: the ways in which ordinary code can start the initialization of a class.

use std::rc::Rc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Scanner;
use super::graph::initialized;
use crate::classfile::bytecode::op;
use crate::classfile::{CLINIT, INIT, MemberRef, descriptor, flags, text};
use crate::classpath::{ClassPath, ClassRef, Declared};
use crate::interpret::{Behaviour, What};
use crate::program::hierarchy::Hierarchy;

/// For one hidden class, how many other classes and how many methods are tried as ways to it.
const MOST_TRIED: usize = 40;

#[derive(Clone)]
pub struct Entrance<'a> {
    /// What a user would write.
    pub call: String,
    pub way: Way<'a>,
}

#[derive(Clone)]
pub enum Way<'a> {
    /// The call begins by initializing this class.
    Class(ClassRef),
    /// A static method, a constructor or a static field, and perhaps a method of the object that it gives.
    Methods(Vec<Declared<'a>>, Rc<Behaviour>),
}

impl Entrance<'_> {
    pub fn reflective(path: &ClassPath, class: ClassRef) -> Self {
        Self { call: format!("Class.forName({:?})", path.binary_name(class)), way: Way::Class(class) }
    }

    pub fn initializes(&self) -> Vec<ClassRef> {
        match &self.way {
            Way::Class(class) => vec![*class],
            Way::Methods(_, behaviour) => initialized(&behaviour.events, &behaviour.workers).collect(),
        }
    }
}

/// The name by which code in any package can refer to the class, if there is one.
fn source_name(path: &ClassPath, class: ClassRef) -> Option<String> {
    let file = path
        .file(class)
        .ok()
        .filter(|file| file.is(flags::PUBLIC) && !file.is(flags::SYNTHETIC) && path.is_exported(class))?;
    let (mut name, mut nested) = (file.name(), String::new());
    for _ in 0..32 {
        let Some(entry) = file.inner_classes().find(|entry| file.class_name(entry.inner) == Some(name)) else { break };
        let simple = file.utf8(entry.name).filter(|_| entry.flags & flags::PUBLIC != 0)?;
        (name, nested) = (file.class_name(entry.outer)?, format!(".{}{nested}", text(simple)));
    }
    let outermost =
        path.find(name).filter(|&outermost| path.file(outermost).is_ok_and(|file| file.is(flags::PUBLIC)))?;
    file.attribute(b"EnclosingMethod").is_none().then(|| path.binary_name(outermost) + &nested)
}

pub fn is_public(member: &Declared) -> bool {
    member.is(flags::PUBLIC) && !member.is(flags::SYNTHETIC) && member.name() != CLINIT
}

/// An inner class's constructor needs an instance of the class around it.
fn is_constructor(method: &Declared) -> bool {
    let is_inner = || {
        method.file.inner_classes().any(|entry| {
            method.file.class_name(entry.inner) == Some(method.file.name()) && entry.flags & flags::STATIC == 0
        })
    };
    method.name() == INIT && !is_inner()
}

fn arity(method: &Declared) -> usize {
    descriptor::parameters(method.descriptor()).count()
}

fn written(class: &str, method: &Declared) -> String {
    if method.is_field() {
        return format!("{class}.{}", text(method.name()));
    }
    let arguments = if arity(method) == 0 { "()" } else { "(...)" };
    if method.name() == INIT {
        format!("new {class}{arguments}")
    } else {
        format!("{class}.{}{arguments}", text(method.name()))
    }
}

/// The simplest use of the class itself that initializes it.
pub fn direct<'a>(path: &ClassPath, class: ClassRef) -> Option<Entrance<'a>> {
    let (name, file) = (source_name(path, class)?, path.file(class).ok()?);
    let is_concrete = !file.is(flags::ABSTRACT);
    let callable = path
        .methods(class)
        .filter(|method| is_public(method) && (method.is(flags::STATIC) || (is_concrete && is_constructor(method))));
    let simplest = callable.min_by_key(arity);
    let field = || {
        let is_read = |field: &Declared| {
            is_public(field) && field.is(flags::STATIC) && file.attribute_of(field.member, b"ConstantValue").is_none()
        };
        path.fields(class).find(is_read).map(|field| format!("{name}.{}", text(field.name())))
    };
    let subclass = || {
        let is_open = |method: &Declared| {
            method.is(flags::PUBLIC | flags::PROTECTED) && !method.is(flags::SYNTHETIC) && is_constructor(method)
        };
        let constructor = path.methods(class).filter(is_open).min_by_key(arity).filter(|_| !file.is(flags::FINAL));
        constructor.map(|constructor| written(&name, &constructor)).or(path
            .file(class)
            .ok()?
            .has_default_methods()
            .then(|| format!("new {name}()")))
    };
    let plain = simplest.filter(|method| arity(method) == 0).map(|method| written(&name, &method));
    let call = field()
        .or(plain)
        .or_else(|| simplest.map(|method| written(&name, &method)))
        .or_else(|| subclass().map(|call| call + " { ... }"))?;
    Some(Entrance { call, way: Way::Class(class) })
}

/// Whether anybody can make up its arguments, with nothing of the library initialized.
fn has_plain_parameters(method: &Declared) -> bool {
    descriptor::parameters(method.descriptor()).all(|parameter| {
        parameter.starts_with(b"[")
            || descriptor::class_of(parameter).is_none_or(|class| {
                [&b"java/lang/"[..], b"java/util/", b"java/io/"].iter().any(|package| class.starts_with(package))
            })
    })
}

/// For each of `wanted`, the classes whose constant pools name it.
pub fn users(
    path: &ClassPath,
    among: &[ClassRef],
    wanted: impl Iterator<Item = ClassRef>,
) -> FxHashMap<ClassRef, Vec<ClassRef>> {
    let wanted: FxHashMap<_, _> = wanted.map(|class| (path.name(class), class)).collect();
    let named_by = |&user: &ClassRef| {
        let names = path
            .file(user)
            .into_iter()
            .flat_map(|file| (1..file.pool_size()).filter_map(|index| file.class_name(index)));
        names.filter_map(|name| wanted.get(name)).filter(move |&&used| used != user).map(move |&used| (used, user))
    };
    let pairs: Vec<_> = among.par_iter().filter(|_| !wanted.is_empty()).flat_map_iter(named_by).collect();
    let mut users: FxHashMap<_, Vec<_>> = FxHashMap::default();
    pairs.into_iter().for_each(|(used, user)| users.entry(used).or_default().push(user));
    users
}

/// The public methods of a class that `fits` accepts, or that get to such a method by calls within the class.
pub fn public_ways<'a>(path: &'a ClassPath, class: ClassRef, fits: impl Fn(&Declared) -> bool) -> Vec<Declared<'a>> {
    let methods: Vec<_> = path.methods(class).collect();
    let (mut order, mut callers) = (Vec::from_iter(methods.iter().copied().filter(&fits)), FxHashMap::default());
    for &caller in methods.iter().filter(|_| !order.is_empty()) {
        for callee in references(&caller).filter(|member| member.class == caller.file.name()) {
            callers.entry((callee.name, callee.descriptor)).or_insert_with(Vec::new).push(caller);
        }
    }
    let (mut seen, mut next): (FxHashSet<_>, _) = (order.iter().map(|method| method.index).collect(), 0);
    while let Some(&method) = order.get(next) {
        let callers = callers.get(&(method.name(), method.descriptor())).into_iter().flatten();
        order.extend(callers.filter(|caller| seen.insert(caller.index)));
        next += 1;
    }
    order.retain(is_public);
    order
}

/// The methods that a method calls, and the statics that it reads.
pub fn references<'a>(method: &Declared<'a>) -> impl Iterator<Item = MemberRef<'a>> + use<'a> {
    let file = method.file;
    let steps = file.code(method.member).into_iter().flat_map(|code| code.instructions());
    steps
        .filter(|step| matches!(step.opcode, op::GETSTATIC | op::INVOKEVIRTUAL..=op::INVOKEINTERFACE))
        .filter_map(|step| file.member_ref(step.index()))
}

impl<'a> Scanner<'a> {
    /// A call of a public method, if a user can write one.
    pub(super) fn call_of(&mut self, method: Declared<'a>) -> Option<Entrance<'a>> {
        let (path, name) = (self.path, source_name(self.path, method.class)?);
        let is_callable = |method: &Declared| is_public(method) && has_plain_parameters(method);
        let mut constructors = path
            .methods(method.class)
            .filter(|it| is_callable(it) && is_constructor(it) && !it.file.is(flags::ABSTRACT));
        let (call, methods) = match method {
            _ if !is_callable(&method) => return None,
            _ if method.is(flags::STATIC) => (written(&name, &method), vec![method]),
            _ if method.name() == INIT => {
                (written(&name, &constructors.find(|it| it.index == method.index)?), vec![method])
            }
            _ => {
                // Without a constructor, a singleton or a factory gives the receiver.
                let gives_one = |it: &Declared, result: &[u8]| {
                    it.is(flags::STATIC) && is_public(it) && descriptor::class_of(result) == Some(method.file.name())
                };
                let singleton = || path.fields(method.class).find(|it| gives_one(it, it.descriptor()));
                let is_factory =
                    |it: &Declared| is_callable(it) && gives_one(it, descriptor::parameters(it.descriptor()).result());
                let factory = || path.methods(method.class).filter(is_factory).min_by_key(arity);
                let source = constructors.min_by_key(arity).or_else(singleton).or_else(factory)?;
                (written(&written(&name, &source), &method), vec![source, method])
            }
        };
        let behaviour = Rc::new(self.interpreter.entry(methods[0], methods.get(1).copied()));
        Some(Entrance { call, way: Way::Methods(methods, behaviour) })
    }

    /// The first of the sorted nodes `knot` that an entrance gets to.
    pub(super) fn first_touch(&self, entrance: &Entrance, knot: &[u32]) -> Option<u32> {
        let starts: Vec<_> = entrance.initializes().into_iter().filter_map(|class| self.needs.node(class)).collect();
        self.needs.walk(starts.into_iter(), knot).find(|node| knot.binary_search(node).is_ok())
    }

    /// A way to `door` that passes no other class of the knot first.
    pub(super) fn entrance(&mut self, door: u32, knot: &[u32]) -> Option<Entrance<'a>> {
        let (path, class) = (self.path, self.needs.class(door));
        if let Some(direct) = direct(path, class) {
            return Some(direct);
        }
        let is_outside =
            |this: &Self, class: ClassRef| this.needs.node(class).is_none_or(|node| knot.binary_search(&node).is_err());
        let (mut outer, mut seen, mut next) = (vec![door], FxHashSet::default(), 0);
        while let Some(&node) = outer.get(next).filter(|_| next < MOST_TRIED) {
            let through =
                direct(path, self.needs.class(node)).filter(|entrance| self.first_touch(entrance, knot) == Some(door));
            if through.is_some() {
                return through;
            }
            outer.extend(
                self.needs
                    .reversed
                    .successors(node)
                    .iter()
                    .filter(|&&user| knot.binary_search(&user).is_err() && seen.insert(user)),
            );
            next += 1;
        }
        // The methods that use it, or that use a hidden class which does.
        let users_of = |this: &Self, used: ClassRef| {
            this.users.get(&used).into_iter().flatten().map(move |&user| (user, used)).collect::<Vec<_>>()
        };
        let mut users = users_of(self, class);
        users.retain(|&(user, _)| is_outside(self, user));
        users.extend(
            users
                .iter()
                .flat_map(|&(user, _)| users_of(self, user))
                .filter(|&(user, _)| is_outside(self, user))
                .collect::<Vec<_>>(),
        );
        let users = users.into_iter().filter(|&(user, _)| source_name(path, user).is_some());
        let methods = users.flat_map(|(user, used)| {
            public_ways(path, user, |method| references(method).any(|member| member.class == path.name(used)))
        });
        methods.take(MOST_TRIED).find_map(|method| {
            let entrance = self.call_of(method)?;
            let Way::Methods(_, behaviour) = &entrance.way else { return None };
            // With made-up arguments, only what the call is sure to do can be relied on.
            let needs_it = |used| path.superclasses(used).any(|superclass| superclass == class);
            let is_sure = behaviour
                .events
                .iter()
                .any(|event| matches!(event.what, What::Initialize(used) if event.doubts == 0 && needs_it(used)));
            (is_sure && self.first_touch(&entrance, knot) == Some(door)).then_some(entrance)
        })
    }

    /// Finds who names the classes of knots that have no entrance of their own, and who names the hidden ones among those.
    pub(super) fn index_users(&mut self, knots: &[Vec<u32>], among: &[ClassRef]) {
        let path = self.path;
        let is_enum_body = |class| {
            path.file(class).is_ok_and(|file| file.is(flags::ENUM) && file.attribute(b"EnclosingMethod").is_some())
        };
        let members = knots.iter().flatten().map(|&node| self.needs.class(node));
        self.users = users(path, among, members.filter(|&class| !is_enum_body(class) && direct(path, class).is_none()));
        let hidden = self
            .users
            .values()
            .flatten()
            .copied()
            .filter(|&user| !self.users.contains_key(&user) && source_name(path, user).is_none());
        self.users.extend(users(path, among, hidden));
    }
}
