//! The benchmark families. The first four and the plugins are also models for SPIN.

use serde_json::{Value, json};

use super::Tables;

pub const ALL: [&str; 10] = [
    "ring",
    "dag",
    "herd",
    "gated",
    "plugins",
    "plugins-serial",
    "preloaded",
    "private",
    "needle",
    "published",
];

pub fn family(name: &str, n: usize) -> Tables {
    let class = |name: String, clinit: Vec<String>| json!({ "name": name, "clinit": clinit });
    let threads = |steps: &dyn Fn(usize) -> Value| {
        (0..n)
            .map(|i| json!({ "name": format!("t{i}"), "steps": steps(i) }))
            .collect()
    };
    let below = |i: usize| (i + 1..=i + 2).filter(move |&j| j < 2 * n);
    let mut tables = Tables {
        verdict: Some("ok"),
        ..Tables::default()
    };
    match name {
        "ring" => {
            tables.classes = (0..n)
                .map(|i| class(format!("C{i}"), vec![format!("new C{}", (i + 1) % n)]))
                .collect();
            tables.threads = threads(&|i| json!([format!("new C{i}")]));
            tables.verdict = Some("deadlock");
        }
        "dag" => {
            tables.classes = (0..2 * n)
                .map(|i| {
                    class(
                        format!("C{i}"),
                        below(i).map(|j| format!("new C{j}")).collect(),
                    )
                })
                .collect();
            tables.threads = threads(&|i| json!([format!("new C{}", 2 * i)]));
        }
        "herd" => {
            tables.classes = (0..4)
                .map(|i| {
                    class(
                        format!("C{i}"),
                        (i + 1..4).take(1).map(|j| format!("new C{j}")).collect(),
                    )
                })
                .collect();
            tables.threads = vec![json!({ "name": "t", "count": n, "steps": ["new C0"] })];
        }
        "gated" => {
            tables.classes = family("ring", n).classes;
            tables.threads = threads(&|i| json!(["lock gate", format!("new C{i}"), "unlock gate"]));
        }
        "plugins" | "plugins-serial" => {
            for (i, next) in (0..n).map(|i| (i, (i + 1) % n)) {
                let imports = json!({ format!("B{next}"): format!("L{next}") });
                tables.loaders.push(
                    json!({ "name": format!("L{i}"), "parallel_capable": name == "plugins", "imports": imports }),
                );
                tables
                    .classes
                    .push(json!({ "name": format!("A{i}"), "loader": format!("L{i}"), "extends": format!("B{next}") }));
                tables
                    .classes
                    .push(json!({ "name": format!("B{i}"), "loader": format!("L{i}") }));
            }
            tables.threads = threads(&|i| json!([format!("load A{i} via L{i}")]));
            tables.verdict = Some(if name == "plugins" { "ok" } else { "deadlock" });
        }
        "preloaded" => {
            tables = Tables {
                verdict: Some("ok"),
                ..family("ring", n)
            };
            let steps: Vec<_> = ["new C0".to_owned()]
                .into_iter()
                .chain((0..n).map(|i| format!("start t{i}")))
                .collect();
            tables
                .threads
                .insert(0, json!({ "name": "main", "steps": steps }));
        }
        "private" => {
            tables = family("dag", n);
            for i in 0..2 * n {
                tables.classes[i]["clinit"]
                    .as_array_mut()
                    .unwrap()
                    .insert(0, json!(format!("new S{i}")));
                tables
                    .classes
                    .push(json!({ "name": format!("S{i}"), "extends": format!("C{i}") }));
            }
        }
        "needle" => {
            tables = Tables {
                verdict: Some("deadlock"),
                ..family("private", n)
            };
            tables
                .threads
                .push(json!({ "name": "odd", "steps": [format!("new S{n}")] }));
        }
        "published" => {
            let clinit = |i| {
                below(i)
                    .map(|j| format!("assert C{j}.ready == 1"))
                    .chain([format!("put C{i}.ready = 1")])
                    .collect::<Vec<_>>()
            };
            tables.classes = (0..2 * n)
                .map(|i| json!({ "name": format!("C{i}"), "fields": ["ready"], "clinit": clinit(i) }))
                .collect();
            tables.threads = threads(&|i| json!([format!("assert C{}.ready == 1", 2 * i)]));
        }
        _ => panic!("no family is called {name}"),
    }
    tables
}
