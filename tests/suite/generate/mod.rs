//! Scenarios made for tests and benchmarks.

pub mod families;
pub mod mixes;
pub mod random;

use serde_json::Value;

/// The tables of a scenario, each a JSON object.
#[derive(Default)]
pub struct Tables {
    pub jdk: Option<u32>,
    pub loaders: Vec<Value>,
    pub classes: Vec<Value>,
    pub threads: Vec<Value>,
    pub verdict: Option<&'static str>,
}

impl Tables {
    pub fn toml(&self) -> String {
        let mut text = self
            .jdk
            .map_or_else(String::new, |jdk| format!("jdk = {jdk}\n"));
        for (kind, tables) in [
            ("loader", &self.loaders),
            ("class", &self.classes),
            ("thread", &self.threads),
        ] {
            for table in tables {
                text += &format!("\n[[{kind}]]\n{}\n", pairs(table).join("\n"));
            }
        }
        text + &self.verdict.map_or_else(String::new, |verdict| {
            format!("\n[expect]\nverdict = \"{verdict}\"\n")
        })
    }
}

fn pairs(table: &Value) -> Vec<String> {
    let pair = |(key, value): (&String, &Value)| {
        let key = if key.contains(['.', '*']) {
            format!("{key:?}")
        } else {
            key.clone()
        };
        if value.is_object() {
            format!("{key} = {{ {} }}", pairs(value).join(", "))
        } else {
            format!("{key} = {value}")
        }
    };
    table.as_object().unwrap().iter().map(pair).collect()
}
