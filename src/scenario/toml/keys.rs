//! Every key of the scenario format. The reader checks against these, and the JSON Schema is made from them.

use serde_json::{Value, json};

use crate::model::program::Locking;
use crate::model::rules::Verdict;

pub const MAX_THREADS: u32 = 100_000;

pub struct Key(pub &'static str, pub Type, pub &'static str);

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
    Key("description", Text, "Free text"),
    Key(
        "jdk",
        Integer(8, 255),
        "The JDK whose rules apply. Default 25",
    ),
    Key(
        "loader",
        List(&Table(LOADER)),
        "Class loaders, beside the built-in ones",
    ),
    Key("class", List(&Table(CLASS)), "Classes and interfaces"),
    Key(
        "thread",
        List(&Table(THREAD)),
        "Threads, which all run at once",
    ),
    Key("expect", Table(EXPECT), "What `check` must find"),
];

pub const LOADER: &[Key] = &[
    Key(
        "name",
        Text,
        "An entry named `app` may set only `classpath`",
    ),
    Key("parent", Text, "Default `app`"),
    Key(
        "parallel_capable",
        Flag,
        "Whether it registers as parallel-capable. Default false",
    ),
    Key(
        "lock",
        Type::Policy,
        "What loadClass locks. Default `name` if parallel-capable, else `loader`",
    ),
    Key("delegation", Type::Delegation, "Default `parent-first`"),
    Key(
        "find_loaded",
        Flag,
        "False if loadClass forgets to call findLoadedClass",
    ),
    Key(
        "imports",
        Map(&Text),
        "Names, or patterns such as `com.b.*`, that go to a peer and nowhere else",
    ),
    Key(
        "classpath",
        List(&Text),
        "JARs and folders of real classes, relative to this file",
    ),
    Key(
        "copy_of",
        Text,
        "Makes this a second instance of that loader, with its settings and classes",
    ),
];

pub const CLASS: &[Key] = &[
    Key("name", Text, "The binary name"),
    Key("loader", Text, "The loader that can find it. Default `app`"),
    Key("extends", Text, "Default java.lang.Object"),
    Key(
        "implements",
        List(&Text),
        "For an interface, its superinterfaces",
    ),
    Key("interface", Flag, "Default false"),
    Key(
        "default_methods",
        Flag,
        "The interface declares a default method",
    ),
    Key("final", Flag, "No class may extend it"),
    Key(
        "module",
        Text,
        "JDK 9 and later: its package belongs to this module of a built-in loader",
    ),
    Key("fields", List(&Text), "Static ints, 0 after preparation"),
    Key(
        "constants",
        Map(&Integer(i32::MIN as i64, i32::MAX as i64)),
        "Compile-time constants",
    ),
    Key("clinit", Steps, "The static initializer"),
    Key("methods", Map(&Steps), "Static methods"),
    Key(
        "verifier_loads",
        List(&Text),
        "Classes that verifying it loads, under its link lock",
    ),
    Key(
        "signatures",
        Map(&List(&Text)),
        "For a field or method, the classes that its descriptor names",
    ),
    Key(
        "overrides",
        Map(&List(&Text)),
        "For a supertype, the classes named by the methods that this class overrides",
    ),
    Key(
        "cost",
        Integer(0, u32::MAX as i64),
        "Simulated microseconds that defining it takes. Default 100",
    ),
];

pub const THREAD: &[Key] = &[
    Key(
        "name",
        Text,
        "With `count`, the threads are NAME-1, NAME-2, ...",
    ),
    Key(
        "count",
        Integer(1, MAX_THREADS as i64),
        "How many threads run these steps",
    ),
    Key(
        "loader",
        Text,
        "The loader that resolves the names in its steps. Default `app`",
    ),
    Key("steps", Steps, "What it does"),
];

pub const EXPECT: &[Key] = &[Key("verdict", Type::Verdict, "Default `ok`")];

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
                let property = |Key(name, value_type, description): &Key| {
                    let mut schema = value_type.schema();
                    schema["description"] = json!(description);
                    ((*name).to_owned(), schema)
                };
                let properties: serde_json::Map<_, _> = keys.iter().map(property).collect();
                let required: Vec<_> = keys
                    .iter()
                    .filter(|key| key.is_required())
                    .map(|key| key.0)
                    .collect();
                json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
            }
        }
    }
}

impl Key {
    pub fn is_required(&self) -> bool {
        matches!(self.0, "name" | "steps")
    }
}
