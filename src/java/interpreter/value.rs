//! Abstract values: constants, objects, and small sets of them.

use super::limits::{LONGEST_STRING, MAX_SET_SIZE};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::java::classpath::ClassRef;

/// One slot. A long is known if it fits in an int, floats and doubles never are, and a boxed int is its int.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Value {
    /// Nothing: an unassigned slot, or the element of an empty collection.
    Unset,
    Unknown,
    NonNull,
    Null,
    Int(i32),
    /// `Long.MAX_VALUE`, which as a time limit means none.
    Forever,
    Str(u32),
    Class(ClassRef),
    Object(u32),
    /// Any of several values, none of which is a set.
    Set(u32),
}

pub type Atoms = SmallVec<[Value; 4]>;

impl Value {
    /// A number that sorts as the value does, and much faster.
    fn rank(self) -> u64 {
        let (kind, content): (u64, u32) = match self {
            Self::Unset => (0, 0),
            Self::Unknown => (1, 0),
            Self::NonNull => (2, 0),
            Self::Null => (3, 0),
            Self::Int(number) => (4, (number ^ i32::MIN) as u32),
            Self::Forever => (5, 0),
            Self::Str(id) => (6, id),
            Self::Class(class) => (7, class.0),
            Self::Object(id) => (8, id),
            Self::Set(id) => (9, id),
        };
        kind << 32 | u64::from(content)
    }

    fn of_rank(rank: u64) -> Self {
        let content = rank as u32;
        match rank >> 32 {
            0 => Self::Unset,
            1 => Self::Unknown,
            2 => Self::NonNull,
            3 => Self::Null,
            4 => Self::Int(content as i32 ^ i32::MIN),
            5 => Self::Forever,
            6 => Self::Str(content),
            7 => Self::Class(ClassRef(content)),
            8 => Self::Object(content),
            _ => Self::Set(content),
        }
    }

    pub fn of_truth(truth: Option<bool>) -> Self {
        truth.map_or(Self::Unknown, |truth| Self::Int(truth.into()))
    }

    pub fn of_long(number: Option<i64>) -> Self {
        number
            .and_then(|number| number.try_into().ok())
            .map_or(Self::Unknown, Self::Int)
    }

    pub fn int(self) -> Option<i32> {
        if let Self::Int(number) = self {
            Some(number)
        } else {
            None
        }
    }

    /// What a field of this descriptor holds before it is assigned.
    pub fn default_of(descriptor: &[u8]) -> Self {
        match descriptor {
            b"F" | b"D" => Self::Unknown,
            [_] => Self::Int(0),
            _ => Self::Null,
        }
    }

    pub fn or_unknown(self) -> Self {
        if self == Self::Unset {
            Self::Unknown
        } else {
            self
        }
    }
}

#[derive(Default)]
pub struct Values {
    strings: IndexSet<Box<[u8]>, FxBuildHasher>,
    sets: IndexSet<Box<[Value]>, FxBuildHasher>,
    /// The joins with a set so far, as loops make the same ones again and again.
    joins: FxHashMap<(Value, Value), Value>,
}

impl Values {
    pub fn string(&mut self, text: &[u8]) -> Value {
        if text.len() > LONGEST_STRING {
            return Value::NonNull;
        }
        Value::Str(
            self.strings
                .get_index_of(text)
                .unwrap_or_else(|| self.strings.insert_full(text.into()).0) as u32,
        )
    }

    pub fn text(&self, value: Value) -> Option<&[u8]> {
        if let Value::Str(id) = value {
            Some(&self.strings[id as usize])
        } else {
            None
        }
    }

    pub fn atoms(&self, value: Value) -> Atoms {
        match value {
            Value::Unset => Atoms::new(),
            Value::Set(id) => Atoms::from_slice(&self.sets[id as usize]),
            atom => Atoms::from_slice(&[atom]),
        }
    }

    pub fn join(&mut self, a: Value, b: Value) -> Value {
        match (a, b) {
            _ if a == b => a,
            (Value::Unset, other) | (other, Value::Unset) => other,
            (Value::Int(_) | Value::Unknown, Value::Int(_) | Value::Unknown) => Value::Unknown,
            (Value::Unknown, Value::NonNull | Value::Null)
            | (Value::NonNull | Value::Null, Value::Unknown) => Value::Unknown,
            (set @ Value::Set(id), atom) | (atom, set @ Value::Set(id))
                if self.sets[id as usize].binary_search(&atom).is_ok() =>
            {
                set
            }
            (Value::Set(_), _) | (_, Value::Set(_))
                if let Some(&known) = self.joins.get(&(a, b)) =>
            {
                known
            }
            (Value::Set(_), _) | (_, Value::Set(_)) => {
                let joined = self.union([a, b]);
                self.joins.insert((a, b), joined);
                joined
            }
            _ => self.union([a, b]),
        }
    }

    pub fn union(&mut self, values: impl IntoIterator<Item = Value>) -> Value {
        let mut ranks = SmallVec::<[u64; 16]>::new();
        let mut sets = SmallVec::<[u32; 4]>::new();
        for value in values {
            match value {
                Value::Unset => {}
                Value::Set(id) => sets.push(id),
                atom => ranks.push(atom.rank()),
            }
        }
        sets.sort_unstable();
        sets.dedup();
        if let ([only], []) = (&sets[..], &ranks[..]) {
            return Value::Set(*only);
        }
        for id in sets {
            ranks.extend(self.sets[id as usize].iter().map(|atom| atom.rank()));
        }
        ranks.sort_unstable();
        ranks.dedup();
        let mut atoms: SmallVec<[Value; 16]> = ranks.into_iter().map(Value::of_rank).collect();
        let has_many_ints = atoms.iter().filter(|atom| atom.int().is_some()).count() > 1;
        if atoms.len() > MAX_SET_SIZE || has_many_ints || atoms.first() == Some(&Value::Unknown) {
            atoms.retain(|atom| matches!(atom, Value::Str(_) | Value::Class(_) | Value::Object(_)));
            atoms.truncate(MAX_SET_SIZE - 1);
            atoms.insert(0, Value::Unknown);
        }
        match atoms[..] {
            [] => Value::Unset,
            [atom] => atom,
            _ => Value::Set(
                self.sets
                    .get_index_of(&atoms[..])
                    .unwrap_or_else(|| self.sets.insert_full(atoms[..].into()).0)
                    as u32,
            ),
        }
    }

    /// The answer that all of a value's members give, if they agree.
    pub fn all_agree(&self, value: Value, test: impl Fn(Value) -> Option<bool>) -> Option<bool> {
        let Value::Set(id) = value else {
            return test(value);
        };
        let mut answers = self.sets[id as usize].iter().map(|&atom| test(atom));
        let first = answers.next()??;
        answers.all(|answer| answer == Some(first)).then_some(first)
    }

    pub fn is_null(&self, value: Value) -> Option<bool> {
        self.all_agree(value, |atom| {
            (atom > Value::Unknown).then_some(atom == Value::Null)
        })
    }

    /// Whether two references are the same. Equal strings count as the same.
    pub fn is_same(&self, a: Value, b: Value) -> Option<bool> {
        let same = |a: Value, b: Value| match (a.min(b), a.max(b)) {
            (Value::NonNull, Value::Null) => Some(false),
            (Value::Unset | Value::Unknown | Value::NonNull, _) => None,
            _ => Some(a == b),
        };
        self.all_agree(a, |a| self.all_agree(b, |b| same(a, b)))
    }
}
