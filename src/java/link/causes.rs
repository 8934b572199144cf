//! Problems grouped by what causes them.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::Problem;
use crate::java::Throwable;
use crate::java::classfile::{binary_name, package_of};
use crate::java::classpath::{ClassPath, Hidden};

#[derive(Serialize)]
pub struct Cause<'a> {
    pub error: Throwable,
    pub message: String,
    /// How many classes meet it.
    pub classes: usize,
    /// The sources of copies that the class on the other side hides.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hides: Vec<&'a str>,
    #[serde(skip)]
    pub problems: Vec<&'a Problem>,
}

impl<'a> Cause<'a> {
    /// Absent classes go together by library, and come last, as they are often optional.
    pub fn group(path: &'a ClassPath, problems: &'a [Problem]) -> Vec<Self> {
        if problems.is_empty() {
            return Vec::new();
        }
        let mut present = FxHashSet::default();
        for class in path.all() {
            for package in packages(path.name(class)).rev() {
                if !present.insert(package) {
                    break;
                }
            }
        }
        let mut groups: IndexMap<(Throwable, &[u8]), Vec<&Problem>> = IndexMap::new();
        for problem in problems {
            // The widest absent package, though never a bare `org`.
            let library = problem.fault.missing.as_ref().and_then(|name| {
                packages(name)
                    .skip(1)
                    .find(|package| !present.contains(package))
            });
            let key = library.unwrap_or(
                problem
                    .fault
                    .cause
                    .as_ref()
                    .unwrap_or(&problem.message)
                    .as_bytes(),
            );
            groups
                .entry((problem.error, key))
                .or_default()
                .push(problem);
        }
        let mut hidden = FxHashMap::<_, Vec<_>>::default();
        for copy in &path.hidden {
            hidden.entry(&*copy.name).or_default().push(copy);
        }
        let mut causes: Vec<_> = groups
            .into_values()
            .map(|problems| Self::new(path, problems, &hidden))
            .collect();
        causes.sort_by_key(|cause| {
            (
                cause.problems[0].fault.missing.is_some(),
                std::cmp::Reverse(cause.classes),
            )
        });
        causes
    }

    fn new(
        path: &'a ClassPath,
        problems: Vec<&'a Problem>,
        hidden: &FxHashMap<&[u8], Vec<&Hidden>>,
    ) -> Self {
        let first = &problems[0].fault;
        let missing: FxHashSet<_> = problems
            .iter()
            .filter_map(|problem| problem.fault.missing.as_deref())
            .collect();
        let message = match first.missing.as_deref() {
            Some(name) if missing.len() > 1 => {
                let shared = packages(name).rev().find(|package| {
                    missing
                        .iter()
                        .all(|other| packages(other).any(|it| it == *package))
                });
                format!(
                    "{} classes of {}.* are not on the class path",
                    missing.len(),
                    binary_name(shared.unwrap_or_default())
                )
            }
            _ => first.message.clone(),
        };
        let subject = first
            .other
            .map(|other| path.name(other))
            .or(first.missing.as_deref());
        let hidden = subject
            .and_then(|name| hidden.get(name))
            .into_iter()
            .flatten();
        Self {
            error: first.error,
            message,
            classes: problems
                .iter()
                .map(|problem| &problem.class)
                .collect::<FxHashSet<_>>()
                .len(),
            hides: hidden
                .filter_map(|hidden| path.difference(hidden))
                .map(|(source, _)| &*source.name)
                .collect(),
            problems,
        }
    }
}

/// The packages that a class is in, from the widest.
fn packages(name: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    let package = package_of(name);
    (1..=package.len())
        .filter(move |&end| name[end] == b'/')
        .map(move |end| &package[..end])
}
