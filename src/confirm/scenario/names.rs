//! Java identifiers for a scenario's classes, whatever their names.

use crate::support::id::Id;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::java::hash_code;
use crate::model::program::{BindingId, Class, ClassId, Name, Program};
use crate::support::graph::Digraph;

pub struct Names {
    /// In the source, where each class needs a name of its own.
    pub classes: Vec<String>,
    /// At run time, where namesakes in several loaders share one.
    runtime: FxHashMap<Name, String>,
    /// Whether a JVM could ever define the class. If not, javac would refuse its supertypes too.
    pub is_sound: Vec<bool>,
}

pub fn identifier(text: &str) -> String {
    let safe: String = text
        .chars()
        .take(60)
        .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
        .collect();
    if safe.starts_with(|c: char| c.is_ascii_alphabetic()) {
        safe
    } else {
        format!("x{safe}")
    }
}

/// Some file systems do not tell upper from lower case.
fn unique(taken: &mut FxHashSet<String>, wanted: &str) -> String {
    let mut candidates =
        std::iter::once(wanted.to_owned()).chain((2..).map(|number| format!("{wanted}{number}")));
    candidates
        .find(|candidate| taken.insert(candidate.to_lowercase()))
        .expect("some number is free")
}

impl Names {
    pub fn new(program: &Program) -> Self {
        // Every loader knows the runner by its own name.
        let mut at_runtime = FxHashSet::from_iter(["runner".to_owned()]);
        let mut in_source = FxHashSet::default();
        let mut runtime = FxHashMap::default();
        let in_loader = |class: &Class| {
            unique(
                &mut in_source,
                &identifier(&format!("{}_{}", class.name, program[class.loader].name)),
            )
        };
        // Real code knows a real class by its real name.
        for class in program
            .classes
            .iter()
            .filter(|class| class.origin.is_some())
        {
            at_runtime.insert(class.name.to_lowercase());
            runtime.insert(class.name.clone(), class.name.to_string());
        }
        for binding in &program.bindings {
            runtime
                .entry(binding.name.clone())
                .or_insert_with(|| unique(&mut at_runtime, &identifier(&binding.name)));
        }
        let classes = || ClassId::all(program.classes.len());
        let supertypes = classes().flat_map(|id| {
            program[id]
                .supertypes()
                .filter_map(move |it| Some((program[it].yields?, id)))
        });
        let subtypes = Digraph::new(program.classes.len(), supertypes);
        let component = subtypes.components();
        let is_broken = |&id: &ClassId| {
            let class = &program[id];
            let is_bad = |binding: BindingId| {
                program[binding]
                    .yields
                    .is_none_or(|supertype| component[supertype] == component[id])
            };
            class.parse_error.is_some()
                || class.hierarchy_error.is_some()
                || class.supertypes().any(is_bad)
        };
        let broken = subtypes.reach(classes().filter(is_broken));
        let is_sound = broken.iter().map(|is_broken| !is_broken).collect();
        Self {
            classes: program.classes.iter().map(in_loader).collect(),
            runtime,
            is_sound,
        }
    }

    pub fn class(&self, class: ClassId) -> &str {
        &self.classes[class.index()]
    }

    pub fn runtime(&self, name: &Name) -> &str {
        &self.runtime[name]
    }

    /// A class of the source that stands for a name: the one that it resolves to, or else any namesake.
    pub fn of_binding(&self, program: &Program, binding: BindingId) -> Option<ClassId> {
        let namesake = || {
            program
                .classes
                .iter()
                .position(|class| class.name == program[binding].name)
                .map(ClassId::new)
        };
        program[binding].yields.or_else(namesake)
    }

    /// Members are named for their class too, so that none hides another.
    pub fn member(&self, class: ClassId, name: &str) -> String {
        let plain = identifier(name);
        let tag = if plain == name {
            String::new()
        } else {
            format!("_{:x}", hash_code(name))
        };
        format!("{plain}{tag}_of_{}", self.class(class))
    }
}
