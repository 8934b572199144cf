//! Which of the scanned classes a JVM could not read either.

use rustc_hash::FxHashSet;

use crate::java::classfile::{binary_name, text};
use crate::java::classpath::{ClassPath, ClassRef};

/// Why a JVM could not make a class of this file.
pub fn flaw(path: &ClassPath, class: ClassRef) -> Option<String> {
    match path.file(class) {
        Err(why) => Some(why.to_owned()),
        Ok(file) if file.name() == path.name(class) => None,
        Ok(file) => {
            let place = text(path.name(class));
            let name = binary_name(file.name());
            let why = "so the packages do not begin at the top of the archive";
            Some(format!("{place}.class holds the class {name}, {why}"))
        }
    }
}

/// A stray class at the wrong path is harmless, as no JVM loads it. A source that has no other was packed wrongly.
pub fn unreadable(path: &ClassPath, classes: &[ClassRef]) -> Vec<String> {
    path.outline_all(classes);
    let (sound, flawed): (Vec<ClassRef>, Vec<ClassRef>) = classes
        .iter()
        .partition(|&&class| path.outline(class).is_sound);
    let sound: FxHashSet<_> = sound
        .into_iter()
        .map(|class| std::ptr::from_ref(path.source(class)))
        .collect();
    let counts = |&class: &ClassRef| {
        path.file(class).is_err() || !sound.contains(&std::ptr::from_ref(path.source(class)))
    };
    flawed
        .into_iter()
        .filter(counts)
        .map(|class| path.binary_name(class))
        .collect()
}
