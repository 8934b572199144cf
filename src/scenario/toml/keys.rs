//! Every key of the scenario format. The reader checks against these, and the JSON Schema is made from them.

use serde_json::{Value, json};

use crate::model::program::Locking;
use crate::model::rules::Verdict;

pub const MAX_THREADS: u32 = 100_000;

pub const JDKS: std::ops::RangeInclusive<u32> = 8..=255;
pub const DEFAULT_JDK: u32 = 25;

pub struct Key {
    pub name: &'static str,
    pub value_type: Type,
    pub description: &'static str,
}

const fn key(name: &'static str, value_type: Type, description: &'static str) -> Key {
    Key {
        name,
        value_type,
        description,
    }
}

pub enum Type {
    Text,
    Flag,
    Integer(i64, i64),
    Policy,
    Delegation,
    Verdict,
    Steps,
    List(&'static Type),
    Map(&'static Type),
    Table(&'static [Key]),
}

use Type::{Flag, Integer, List, Map, Steps, Table, Text};

pub const DELEGATIONS: &[(&str, bool)] = &[("parent-first", false), ("child-first", true)];

pub const SCENARIO: &[Key] = &[
    key("description", Text, "Free text"),
    key(
        "jdk",
        Integer(*JDKS.start() as i64, *JDKS.end() as i64),
        "The JDK whose rules apply. Default 25",
    ),
    key(
        "loader",
        List(&Table(LOADER)),
        "Class loaders, beside the built-in ones",
    ),
    key("class", List(&Table(CLASS)), "Classes and interfaces"),
    key(
        "thread",
        List(&Table(THREAD)),
        "Threads, which all run at once",
    ),
    key("expect", Table(EXPECT), "What `check` must find"),
];

pub const LOADER: &[Key] = &[
    key(
        "name",
        Text,
        "An entry named `app` may set only `classpath`",
    ),
    key("parent", Text, "Default `app`"),
    key(
        "parallel_capable",
        Flag,
        "Whether it registers as parallel-capable. Default false",
    ),
    key(
        "lock",
        Type::Policy,
        "What loadClass locks. Default `name` if parallel-capable, else `loader`",
    ),
    key("delegation", Type::Delegation, "Default `parent-first`"),
    key(
        "find_loaded",
        Flag,
        "False if loadClass forgets to call findLoadedClass",
    ),
    key(
        "imports",
        Map(&Text),
        "Names, or patterns such as `com.b.*`, that go to a peer and nowhere else",
    ),
    key(
        "load_class",
        Steps,
        "The body of loadClass, instead of `lock`, `delegation`, `find_loaded` and `imports`",
    ),
    key(
        "class",
        Text,
        "A real class loader on a `classpath`, whose bytecode gives its registration and its loadClass",
    ),
    key(
        "classpath",
        List(&Text),
        "JARs and folders of real classes, relative to this file",
    ),
    key(
        "copy_of",
        Text,
        "Makes this a second instance of that loader, with its settings and classes",
    ),
];

pub const CLASS: &[Key] = &[
    key("name", Text, "The binary name"),
    key("loader", Text, "The loader that can find it. Default `app`"),
    key("extends", Text, "Default java.lang.Object"),
    key(
        "implements",
        List(&Text),
        "For an interface, its superinterfaces",
    ),
    key(
        "domain",
        Text,
        "Its protection domain. Default: one for all of its loader's classes and threads",
    ),
    key("interface", Flag, "Default false"),
    key(
        "default_methods",
        Flag,
        "The interface declares a default method",
    ),
    key("final", Flag, "No class may extend it"),
    key(
        "module",
        Text,
        "JDK 9 and later: its package belongs to this module of a built-in loader",
    ),
    key("fields", List(&Text), "Static ints, 0 after preparation"),
    key(
        "constants",
        Map(&Integer(i32::MIN as i64, i32::MAX as i64)),
        "Compile-time constants",
    ),
    key("clinit", Steps, "The static initializer"),
    key("methods", Map(&Steps), "Static methods"),
    key(
        "verifier_loads",
        List(&Text),
        "Classes that verifying it loads, under its link lock",
    ),
    key(
        "signatures",
        Map(&List(&Text)),
        "For a field or method, the classes that its descriptor names",
    ),
    key(
        "overrides",
        Map(&List(&Text)),
        "For a supertype, the classes named by the methods that this class overrides",
    ),
    key(
        "cost",
        Integer(0, u32::MAX as i64),
        "Simulated microseconds that defining it takes. Default 100",
    ),
];

pub const THREAD: &[Key] = &[
    key(
        "name",
        Text,
        "With `count`, the threads are NAME-1, NAME-2, ...",
    ),
    key(
        "count",
        Integer(1, MAX_THREADS as i64),
        "How many threads run these steps",
    ),
    key(
        "loader",
        Text,
        "The loader that resolves the names in its steps. Default `app`",
    ),
    key(
        "context",
        Text,
        "Its context class loader, for `via context`. Default: its `loader`",
    ),
    key("steps", Steps, "What it does"),
];

pub const POLICIES: &[Key] = &[key(
    "policy",
    List(&Table(POLICY)),
    "Locking policies for `compare`",
)];

pub const POLICY: &[Key] = &[
    key("name", Text, "Its name in the report"),
    key(
        "parallel_capable",
        Flag,
        "Whether the loaders register as parallel-capable. Default false",
    ),
    key(
        "load_class",
        Steps,
        "The body of loadClass, in which `delegate` stands for each loader's own delegation",
    ),
];

pub const EXPECT: &[Key] = &[key("verdict", Type::Verdict, "Default `ok`")];

/// A JSON Schema of scenario files, for editors.
pub fn schema() -> Value {
    let mut schema = Table(SCENARIO).schema();
    schema["$schema"] = json!("http://json-schema.org/draft-07/schema#");
    schema["title"] = json!("clinch scenario");
    schema
}

impl Type {
    fn schema(&self) -> Value {
        fn one_of<T>(choices: &[(&str, T)]) -> Value {
            json!({ "enum": choices.iter().map(|(name, _)| name).collect::<Vec<_>>() })
        }
        match self {
            Text => json!({ "type": "string" }),
            Flag => json!({ "type": "boolean" }),
            Integer(least, most) => json!({ "type": "integer", "minimum": least, "maximum": most }),
            Self::Policy => one_of(Locking::ALL),
            Self::Delegation => one_of(DELEGATIONS),
            Self::Verdict => one_of(Verdict::ALL),
            Steps => {
                let examples: Vec<_> = crate::scenario::step::FORMS
                    .iter()
                    .map(|(_, form)| form)
                    .collect();
                json!({ "type": "array", "items": { "type": "string", "examples": examples } })
            }
            List(item) => json!({ "type": "array", "items": item.schema() }),
            Map(value) => json!({ "type": "object", "additionalProperties": value.schema() }),
            Table(keys) => {
                let property = |Key {
                                    name,
                                    value_type,
                                    description,
                                }: &Key| {
                    let mut schema = value_type.schema();
                    schema["description"] = json!(description);
                    ((*name).to_owned(), schema)
                };
                let properties: serde_json::Map<_, _> = keys.iter().map(property).collect();
                let required: Vec<_> = keys
                    .iter()
                    .filter(|key| key.is_required())
                    .map(|key| key.name)
                    .collect();
                json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
            }
        }
    }
}

impl Key {
    pub fn is_required(&self) -> bool {
        matches!(self.name, "name" | "steps")
    }
}
