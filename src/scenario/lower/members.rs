//! Static fields and methods: finding the class that declares one (JVMS 5.4.3.2 and 5.4.3.3).

use crate::support::id::Id;
use rustc_hash::FxHashMap;

use super::Lowerer;
use crate::java::hierarchy::Hierarchy;
use crate::model::program::{
    Cell, ClassId, Constraint, ConstraintId, Instr, LoaderId, Name, Program,
};
use crate::scenario::document::ClassDecl;
use crate::scenario::spelling::Word;
use crate::scenario::step::Member;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Sort {
    Field,
    Method,
}

#[derive(Clone, Copy)]
pub struct Found {
    pub declarer: ClassId,
    pub constant: Option<i32>,
    /// Its place among its class's methods.
    index: usize,
}

/// What a lookup from a class finds: first its own members, then each answer given so far.
#[derive(Default)]
pub struct Members(FxHashMap<(ClassId, Sort, Name), Found>);

impl Members {
    pub fn declare(&mut self, declarer: ClassId, decl: &ClassDecl) {
        let fields = decl.fields.iter().map(|name| (Sort::Field, name, None, 0));
        let constants = decl
            .constants
            .iter()
            .map(|(name, value)| (Sort::Field, name, Some(*value), 0));
        let methods = decl
            .methods
            .iter()
            .enumerate()
            .map(|(index, (name, _))| (Sort::Method, name, None, index));
        for (sort, name, constant, index) in fields.chain(constants).chain(methods) {
            self.0.insert(
                (declarer, sort, name.text.clone()),
                Found {
                    declarer,
                    constant,
                    index,
                },
            );
        }
    }

    pub fn method_index(&self, class: ClassId, name: &Name) -> Option<usize> {
        self.0
            .get(&(class, Sort::Method, name.clone()))
            .map(|found| found.index)
    }

    pub fn find(
        &mut self,
        program: &Program,
        class: ClassId,
        sort: Sort,
        name: &Name,
    ) -> Option<Found> {
        let mut passed = Vec::new();
        let known = |at: ClassId| {
            passed.push(at);
            self.0.get(&(at, sort, name.clone())).copied()
        };
        let found = match sort {
            Sort::Field => program.supertypes(class).find_map(known),
            Sort::Method => program.superclasses(class).find_map(known),
        }?;
        // The subclasses on the way share the answer, which keeps lookups in a deep hierarchy linear.
        let is_class = |&at: &ClassId| !program[at].is_interface;
        passed.pop();
        self.0.extend(
            passed
                .into_iter()
                .filter(is_class)
                .map(|at| ((at, sort, name.clone()), found)),
        );
        Some(found)
    }
}

impl Lowerer<'_, '_> {
    /// The member that a compiler would have seen, for when the loader finds no class that has it.
    pub(super) fn compiled_against(&mut self, member: &Member, sort: Sort) -> Option<Found> {
        let namesakes = self.namesakes(&member.class);
        for &class in &namesakes {
            if let Some(found) =
                self.tables
                    .members
                    .find(&self.program, class, sort, &member.name.text)
            {
                return Some(found);
            }
        }
        // A supertype that the class's own loader cannot see was still there for the compiler.
        let mut classes = namesakes;
        let mut next = 0;
        while let Some(&class) = classes.get(next).filter(|_| next < 1000) {
            for supertype in self.program[class].supertypes() {
                let same_name = self
                    .tables
                    .namesakes
                    .get(&self.program[supertype].name)
                    .into_iter()
                    .flatten();
                let inherits =
                    |other: &&ClassId| sort == Sort::Field || !self.program[**other].is_interface;
                let fresh: Vec<_> = same_name
                    .filter(inherits)
                    .filter(|other| !classes.contains(other))
                    .collect();
                classes.extend(fresh);
            }
            if let Some(&found) =
                self.tables
                    .members
                    .0
                    .get(&(class, sort, member.name.text.clone()))
            {
                return Some(found);
            }
            next += 1;
        }
        if !classes.is_empty() {
            let decls = classes
                .iter()
                .map(|class| &*self.tables.decls[class.index()]);
            let (what, known): (_, Vec<&Word>) = match sort {
                Sort::Field => (
                    "field",
                    decls
                        .flat_map(|decl| decl.constants.iter().map(|it| &it.0).chain(&decl.fields))
                        .collect(),
                ),
                Sort::Method => (
                    "method",
                    decls
                        .flat_map(|decl| decl.methods.iter().map(|it| &it.0))
                        .collect(),
                ),
            };
            self.diagnostics.unknown(
                &member.name.span,
                what,
                &member.name.text,
                known.iter().map(|word| &*word.text),
            );
        }
        None
    }

    /// The constraints that resolving a member imposes on code of `loader`.
    pub(super) fn member_constraints(
        &mut self,
        loader: LoaderId,
        declarer: ClassId,
        name: &Name,
    ) -> Vec<Instr> {
        let decl = self.tables.decls[declarer.index()].clone();
        let signature = decl
            .signatures
            .iter()
            .find(|(member, _)| member.text == *name);
        signature.map_or_else(Vec::new, |(_, types)| {
            self.constraints(loader, declarer, types)
        })
    }

    /// Ties `loader` to the loader of `other`, for each of `types`.
    pub(super) fn constraints(
        &mut self,
        loader: LoaderId,
        other: ClassId,
        types: &[Word],
    ) -> Vec<Instr> {
        let other = self.program[other].loader;
        let constrain = |name: &Word| {
            let sides = [
                self.bind(loader.min(other), name),
                self.bind(loader.max(other), name),
            ];
            Instr::Constrain(*self.tables.constraints.entry(sides).or_insert_with(|| {
                let imposed = self.program.add_cell(Cell::Constraint);
                self.program.constraints.push(Constraint { sides, imposed });
                ConstraintId::new(self.program.constraints.len() - 1)
            }))
        };
        types
            .iter()
            .filter(|_| loader != other)
            .map(constrain)
            .collect()
    }
}
