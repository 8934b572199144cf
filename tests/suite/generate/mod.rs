//! Scenarios made for tests and benchmarks.

pub mod dump;
pub mod everyday;
pub mod families;
pub mod mixes;
pub mod mutate;
pub mod random;

use serde_json::Value;

/// The tables of a scenario, each a JSON object.
#[derive(Clone, Default)]
pub struct Tables {
    pub jdk: Option<u32>,
    pub loaders: Vec<Value>,
    pub classes: Vec<Value>,
    pub threads: Vec<Value>,
    pub verdict: Option<&'static str>,
}

impl Tables {
    pub fn parse(text: &str) -> Self {
        let root: Value = toml::from_str(text).unwrap();
        let tables = |key| root[key].as_array().cloned().unwrap_or_default();
        Self {
            jdk: root["jdk"].as_u64().map(|jdk| jdk as u32),
            loaders: tables("loader"),
            classes: tables("class"),
            threads: tables("thread"),
            verdict: None,
        }
    }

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
        let key = if key.contains(['.', '*', '$']) {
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
