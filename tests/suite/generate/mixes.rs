//! Large programs made of harmless cycles, with or without one planted fault.

use fastrand::Rng;
use serde_json::{Value, json};

use super::Tables;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Cycle,
    Subclass,
    Monitor,
    Assertion,
    Spin,
}

pub const FAULTS: [Fault; 5] = [
    Fault::Cycle,
    Fault::Subclass,
    Fault::Monitor,
    Fault::Assertion,
    Fault::Spin,
];

struct Mix {
    random: Rng,
    classes: Vec<Value>,
    /// Steps that any later class or any thread may take.
    safe: Vec<Vec<String>>,
    /// Steps that only a thread may take, with no class being initialized.
    for_threads: Vec<Vec<String>>,
    preloads: Vec<String>,
}

pub fn mix(seed: u64, classes: usize, threads: usize, fault: Option<Fault>) -> Tables {
    let mut mix = Mix {
        random: Rng::with_seed(seed),
        classes: Vec::new(),
        safe: Vec::new(),
        for_threads: Vec::new(),
        preloads: Vec::new(),
    };
    while mix.classes.len() < classes {
        mix.pattern();
    }
    let mut bodies: Vec<Vec<Vec<String>>> = vec![Vec::new(); threads];
    let uses = [mix.safe.clone(), mix.for_threads.clone()].concat();
    for steps in uses.iter().chain(&uses) {
        bodies[mix.random.usize(..threads)].push(steps.clone());
    }
    let first = mix.random.usize(..threads);
    let second = (first + mix.random.usize(1..threads)) % threads;
    if let Some(fault) = fault {
        let [a, b] = mix.plant(fault);
        bodies[first].push(a);
        bodies[second].push(b);
    }
    let main = [
        mix.preloads,
        (0..threads).map(|i| format!("start t{i}")).collect(),
        (0..threads).map(|i| format!("join t{i}")).collect(),
    ];
    let mut tables = Tables {
        threads: vec![json!({ "name": "main", "loader": "top", "steps": main.concat() })],
        ..Tables::default()
    };
    for (i, mut steps) in bodies.into_iter().enumerate() {
        mix.random.shuffle(&mut steps);
        tables
            .threads
            .push(json!({ "name": format!("t{i}"), "loader": "top", "steps": steps.concat() }));
    }
    // A class sees those made before it, so the loaders form a chain in that order.
    let loaders = ["app", "low", "middle", "top"];
    let total = mix.classes.len();
    for pair in loaders.windows(2) {
        tables.loaders.push(
            json!({ "name": pair[1], "parent": pair[0], "parallel_capable": mix.random.bool() }),
        );
    }
    for mut class in mix.classes {
        let born = class
            .as_object_mut()
            .unwrap()
            .remove("born")
            .unwrap()
            .as_u64()
            .unwrap() as usize;
        class["loader"] = json!(loaders[4 * born / total]);
        tables.classes.push(class);
    }
    tables.verdict = Some(match fault {
        None => "ok",
        Some(Fault::Assertion) => "error",
        Some(Fault::Spin) => "hang",
        Some(_) => "deadlock",
    });
    tables
}

impl Mix {
    /// A class that uses `steps` and some safe classes, and then says that it is ready.
    fn class(&mut self, name: &str, born: usize, steps: &[String]) -> &mut Value {
        let mut clinit = vec![steps.to_vec()];
        for _ in 0..self.random.usize(..3).min(self.safe.len()) {
            clinit.push(self.safe[self.random.usize(..self.safe.len())].clone());
        }
        self.random.shuffle(&mut clinit);
        clinit.push(vec![format!("put {name}.ready = 1")]);
        let mut class = json!({ "name": name, "born": born, "fields": ["ready"] });
        if self.random.u8(..8) == 0 {
            class["methods"] = json!({ "publish": clinit.pop() });
            clinit.push(vec![format!("call {name}.publish")]);
        }
        class["clinit"] = json!(clinit.concat());
        self.classes.push(class);
        self.classes.last_mut().unwrap()
    }

    fn ring(&mut self, born: usize) -> Vec<String> {
        let names: Vec<_> = (0..self.random.usize(2..6))
            .map(|i| format!("C{born}_{i}"))
            .collect();
        for (i, name) in names.iter().enumerate() {
            self.class(
                name,
                born,
                &[format!("new {}", names[(i + 1) % names.len()])],
            );
        }
        names
    }

    fn pattern(&mut self) {
        let born = self.classes.len();
        let name = format!("C{born}");
        let other = format!("S{born}");
        let ready = |name: &str| vec![format!("assert {name}.ready == 1")];
        match self.random.usize(..7) {
            0 => {
                let names = self.ring(born);
                self.safe.push(ready(&names[0]));
            }
            1 => {
                let gate = format!("gate{}", self.random.usize(..5));
                let uses = self.ring(born).into_iter().map(|name| {
                    vec![
                        format!("lock {gate}"),
                        format!("new {name}"),
                        format!("unlock {gate}"),
                    ]
                });
                self.for_threads.extend(uses);
            }
            2 => {
                let names = self.ring(born);
                self.preloads.push(format!("forname {}", names[0]));
                self.safe.extend(names.iter().map(|name| ready(name)));
            }
            3 => {
                self.class(&name, born, &[format!("new {other}")])["interface"] = json!(true);
                self.class(&other, born, &[])["implements"] = json!([name]);
                self.safe.extend([ready(&name), ready(&other)]);
            }
            4 => {
                self.class(&name, born, &[format!("new {other}")]);
                self.class(&other, born, &[])["extends"] = json!(name);
                self.safe.push(ready(&name));
            }
            _ => {
                self.class(&name, born, &[]);
                self.safe.push(ready(&name));
            }
        }
    }

    /// Returns the steps of the two threads that meet in it. Each gets there through other classes.
    fn plant(&mut self, fault: Fault) -> [Vec<String>; 2] {
        let born = self.classes.len() - 1;
        let steps = |steps: &[&str]| {
            steps
                .iter()
                .map(|step| step.to_string())
                .collect::<Vec<_>>()
        };
        let (p, q, uses): (&[&str], &[&str], [&[&str]; 2]) = match fault {
            Fault::Cycle => (&["new Q"], &["new P"], [&["new P"], &["new Q"]]),
            Fault::Subclass => (&["new Q"], &[], [&["new P"], &["new Q"]]),
            Fault::Monitor => (
                &["lock m", "unlock m"],
                &[],
                [&["new P"], &["lock m", "new P", "unlock m"]],
            ),
            Fault::Assertion => (
                &[],
                &[],
                [
                    &["put P.ready = 2", "put P.ready = 1"],
                    &["assert P.ready == 1"],
                ],
            ),
            Fault::Spin => (&["spin"], &[], [&["new P"], &["new Q"]]),
        };
        self.class("P", born, &steps(p));
        let subclass = self.class("Q", born, &steps(q));
        if fault == Fault::Subclass {
            subclass["extends"] = json!("P");
        }
        [0, 1].map(|side| {
            let depth = self.random.usize(..4);
            (0..depth).fold(steps(uses[side]), |inner, level| {
                self.class(&format!("Way{side}_{level}"), born, &inner);
                vec![format!("new Way{side}_{level}")]
            })
        })
    }
}
