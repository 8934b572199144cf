//! The JVM's walks over supertypes, for declared and real classes alike.
//!
//! A hierarchy may be circular or very deep, so no walk recurses or visits a class twice.

use std::hash::Hash;

use rustc_hash::FxHashSet;

pub trait Hierarchy {
    type Class: Copy + Eq + Hash;

    fn superclass(&self, class: Self::Class) -> Option<Self::Class>;
    fn interfaces(&self, class: Self::Class) -> impl DoubleEndedIterator<Item = Self::Class>;
    fn is_interface(&self, class: Self::Class) -> bool;
    fn has_default_methods(&self, class: Self::Class) -> bool;

    /// The class and all its supertypes, in the order of field lookup (JVMS 5.4.3.2): a class, its
    /// superinterfaces, and then its superclass.
    fn supertypes(&self, class: Self::Class) -> impl Iterator<Item = Self::Class> {
        // Most lookups end at the class itself, and so allocate nothing.
        let mut last = class;
        let mut stack = Vec::new();
        let mut seen = FxHashSet::default();
        std::iter::once(class).chain(std::iter::from_fn(move || {
            stack.extend(self.superclass(last));
            stack.extend(self.interfaces(last).rev());
            last = std::iter::from_fn(|| stack.pop())
                .find(|&next| next != class && seen.insert(next))?;
            Some(last)
        }))
    }

    /// The class and its superclasses, in the order of method lookup (JVMS 5.4.3.3).
    fn superclasses(&self, class: Self::Class) -> impl Iterator<Item = Self::Class> {
        // Brent's cycle detection: a circular chain returns to a class remembered ever more rarely.
        let mut remembered = class;
        let mut steps = 0_usize;
        std::iter::successors(Some(class), move |&current| {
            let next = self
                .superclass(current)
                .filter(|&next| next != remembered)?;
            steps += 1;
            if steps.is_power_of_two() {
                remembered = next;
            }
            Some(next)
        })
    }

    fn is_subtype(&self, class: Self::Class, of: Self::Class) -> bool {
        if self.is_interface(of) {
            self.supertypes(class).any(|supertype| supertype == of)
        } else {
            self.superclasses(class).any(|superclass| superclass == of)
        }
    }

    /// What is initialized before a class (JVMS 5.5 step 7): its superclass, then the
    /// superinterfaces that declare a default method, each after its own. For an interface, nothing.
    fn initializes_first(&self, class: Self::Class) -> Vec<Self::Class> {
        if self.is_interface(class) {
            return Vec::new();
        }
        let mut order = Vec::from_iter(self.superclass(class));
        let mut stack: Vec<_> = self
            .interfaces(class)
            .rev()
            .map(|interface| (interface, false))
            .collect();
        let mut seen = FxHashSet::default();
        while let Some((interface, expanded)) = stack.pop() {
            if expanded {
                if self.has_default_methods(interface) {
                    order.push(interface);
                }
            } else if seen.insert(interface) {
                stack.push((interface, true));
                stack.extend(
                    self.interfaces(interface)
                        .rev()
                        .map(|parent| (parent, false)),
                );
            }
        }
        order
    }
}
