//! Looking from a class or a method back to the code that uses it.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::public_api::is_public;
use crate::java::classpath::{ClassPath, ClassRef, Declared};

/// For some classes, those whose constant pools name them.
#[derive(Default)]
pub struct Users(FxHashMap<ClassRef, Vec<ClassRef>>);

impl Users {
    /// Adds the users of `wanted`. It looks at every class of `among`, so ask for many at once.
    pub fn index(&mut self, path: &ClassPath, among: &[ClassRef], wanted: &[ClassRef]) {
        let wanted: FxHashSet<_> = wanted
            .iter()
            .copied()
            .filter(|class| !self.0.contains_key(class))
            .collect();
        if wanted.is_empty() {
            return;
        }
        let named_by = |&user: &ClassRef| {
            path.outline(user)
                .named
                .iter()
                .filter(|used| wanted.contains(used))
                .map(move |&used| (used, user))
        };
        let pairs: Vec<_> = among.par_iter().flat_map_iter(named_by).collect();
        self.0
            .extend(wanted.iter().map(|&class| (class, Vec::new())));
        for (used, user) in pairs {
            self.0.entry(used).or_default().push(user);
        }
    }

    pub fn is_indexed(&self, class: ClassRef) -> bool {
        self.0.contains_key(&class)
    }

    pub fn of(&self, class: ClassRef) -> &[ClassRef] {
        self.0.get(&class).map_or(&[], |users| users)
    }
}

/// The public methods of a class that `fits` accepts, or that get to such a method by calls within the class.
pub fn public_ways<'a>(
    path: &'a ClassPath,
    class: ClassRef,
    fits: impl Fn(&Declared) -> bool,
) -> Vec<Declared<'a>> {
    let methods: Vec<_> = path.methods(class).collect();
    let mut order = Vec::from_iter(methods.iter().copied().filter(&fits));
    if order.is_empty() {
        return order;
    }
    let mut callers = FxHashMap::default();
    for &caller in &methods {
        for callee in caller
            .references()
            .filter(|member| member.class == caller.file.name())
        {
            callers
                .entry((callee.name, callee.descriptor))
                .or_insert_with(Vec::new)
                .push(caller);
        }
    }
    let (mut seen, mut next): (FxHashSet<_>, _) =
        (order.iter().map(|method| method.index).collect(), 0);
    while let Some(&method) = order.get(next) {
        let callers = callers
            .get(&(method.name(), method.descriptor()))
            .into_iter()
            .flatten();
        order.extend(callers.filter(|caller| seen.insert(caller.index)));
        next += 1;
    }
    order.retain(is_public);
    order
}
