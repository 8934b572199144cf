//! A finding in the words of its source: Java's, Kotlin's or Scala's.

use crate::explanation::Shape;
use crate::java::classfile::{internal_name, text};
use crate::java::classpath::{ClassPath, ClassRef};
use crate::java::interpreter::{Interpreter, Monitor};
use crate::java::without_package;
use crate::support::words::list;

/// What the source calls the class of that binary name.
pub fn class(path: &ClassPath, name: &str) -> String {
    let short = without_package(name);
    path.find(&internal_name(name))
        .and_then(|class| construct(path, class, short))
        .unwrap_or_else(|| short.to_owned())
}

/// The construct for which a compiler has made the class, if it is not a class of the source.
fn construct(path: &ClassPath, class: ClassRef, short: &str) -> Option<String> {
    let has_field = |name: &[u8]| path.fields(class).any(|field| field.name() == name);
    let is_kotlin = path
        .file(class)
        .ok()?
        .source_file()
        .is_some_and(|file| file.ends_with(b".kt"));
    let dotted = short.trim_end_matches('$').replace('$', ".");
    let outer = short.rsplit_once('$').map_or(short, |it| it.0);
    if let Some(switched) = path
        .fields(class)
        .find_map(|field| field.name().strip_prefix(b"$SwitchMap$"))
    {
        let switched = text(switched);
        Some(format!(
            "the switch on {} in {outer}",
            switched.rsplit('$').next()?
        ))
    } else if is_kotlin && short.ends_with("$WhenMappings") {
        Some(format!("the `when` on an enum in {outer}"))
    } else if has_field(b"MODULE$") || (is_kotlin && has_field(b"INSTANCE")) {
        Some(format!("object {dotted}"))
    } else if is_kotlin && has_field(b"Companion") {
        Some(format!("{dotted}'s companion"))
    } else {
        let file = short.strip_suffix("Kt").filter(|_| is_kotlin)?;
        Some(format!("the top-level properties of {file}.kt"))
    }
}

/// What the source calls a lock.
pub fn lock(interpreter: &Interpreter, monitor: Monitor) -> String {
    let path = interpreter.path;
    let name = interpreter.describe(monitor);
    let short = without_package(&name);
    let lazy_vals = path
        .methods(interpreter.owner(monitor))
        .filter_map(|method| method.name().strip_suffix(b"$lzycompute"));
    let lazy_vals: Vec<_> = lazy_vals.map(text).collect();
    if let Some((property, _)) = short.split_once("$delegate") {
        format!("the lock of {property} by lazy")
    } else if let Some(object) = short
        .strip_suffix("$.MODULE$")
        .filter(|_| !lazy_vals.is_empty())
    {
        format!(
            "the lock of object {object} for lazy val {}",
            list(&lazy_vals, 2)
        )
    } else if let Monitor::Permit(_, count) = monitor {
        let which = if count == 1 { "only" } else { "last" };
        format!("the {which} free place in {short}")
    } else {
        format!("monitor {short}")
    }
}

/// How to mend a deadlock of that shape. `cycle` has the binary names of its classes, a supertype first.
pub fn fix(path: &ClassPath, shape: Shape, cycle: &[String], locks: &[String]) -> String {
    let first = class(path, &cycle[0]);
    let last = class(path, &cycle[cycle.len() - 1]);
    let line = format!("`Class.forName({:?});`", cycle[0]);
    let at_start =
        format!("If the API cannot change, write {line} before the program starts its threads.");
    match shape {
        Shape::SuperclassUsesSubclass => format!(
            "Move the statics of {first} that need {last} into a holder class, or into {last}. {at_start}"
        ),
        Shape::InterfaceUsesImplementor => format!(
            "A default method makes {last} initialize {first} first. Move the constants of \
             {first} into a holder class, behind a static method. {at_start}"
        ),
        Shape::MutualInitializers => format!(
            "Move what {first} needs of {last} into a third class, or compute it on first use. {at_start}"
        ),
        _ if !locks.is_empty() => format!(
            "Do not let the initializer of {first} wait for {}, or write {line} before that is taken.",
            list(locks, 3)
        ),
        Shape::InitializerAwaitsThread => format!(
            "Do the work on the thread that initializes {first}, or start it afterwards. A lambda's body is a method of the class \
             that it is written in, so another thread cannot run it until that class is initialized."
        ),
        _ => shape.fix().to_owned(),
    }
}
