//! Small changes to a scenario. Many give bad input, which the caller drops.

use fastrand::Rng;
use serde_json::{Value, json};

use super::Tables;

const PLAIN_STEPS: &str = "throw exception|throw error|throw error|spin|work 1|signal ready|signal ready|\
                           await ready|print here|find_loaded|define or find_loaded";

pub struct Mutator<'a> {
    pub tables: &'a mut Tables,
    pub random: &'a mut Rng,
}

impl Mutator<'_> {
    pub fn mutate(&mut self) -> Option<()> {
        match self.random.usize(..18) {
            0 => self.tables.jdk = self.random.choice([8, 11, 17, 25]),
            1 => self.change_loader()?,
            2 => self.change_class()?,
            3 => self.change_thread()?,
            4 => {
                let name = format!("t{}", self.random.u8(..));
                let steps = [self.step()?];
                self.tables
                    .threads
                    .push(json!({ "name": name, "steps": steps }));
            }
            5 => self.extract_method()?,
            6 | 7 => self.copy_thread()?,
            _ => self.change_steps()?,
        }
        Some(())
    }

    fn name(random: &mut Rng, tables: &[Value]) -> Option<String> {
        Some(random.choice(tables)?["name"].as_str()?.to_owned())
    }

    fn class(&mut self) -> Option<String> {
        Self::name(self.random, &self.tables.classes)
    }

    fn loader(&mut self) -> String {
        Self::name(self.random, &self.tables.loaders).unwrap_or_else(|| "app".to_owned())
    }

    fn member(&mut self, key: &str) -> Option<String> {
        let class = self.random.choice(&self.tables.classes)?;
        let name = match &class[key] {
            Value::Object(methods) => self.random.choice(methods.keys())?,
            fields => self.random.choice(fields.as_array()?)?.as_str()?,
        };
        Some(format!("{}.{name}", class["name"].as_str()?))
    }

    fn pick(&mut self, words: &'static str) -> &'static str {
        self.random
            .choice(Vec::from_iter(words.split('|')))
            .unwrap()
    }

    fn step(&mut self) -> Option<String> {
        Some(match self.random.usize(..14) {
            0 | 1 => format!(
                "{} {}",
                self.pick("new|new|new|literal|array|link|main|forname"),
                self.class()?
            ),
            2 => format!(
                "{} {} via {}",
                self.pick("forname|load|keep|forget|cast|new"),
                self.class()?,
                self.loader()
            ),
            3 | 4 => format!("put {} = {}", self.member("fields")?, self.random.u8(..3)),
            5 | 6 => format!(
                "assert {} {}",
                self.member("fields")?,
                self.pick("== 0|== 1|!= 0|!= 1")
            ),
            7 => format!(
                "{} {}",
                self.pick("call|call|call|handle|invoke"),
                self.member("methods")?
            ),
            8 | 9 => format!(
                "{} {}",
                self.pick("start|join"),
                Self::name(self.random, &self.tables.threads)?
            ),
            10 => format!("print {{{}}}", self.member("fields")?),
            11 => format!("{} {}", self.pick("drop|gc|ask"), self.loader()),
            12 => format!("forname {} via context", self.class()?),
            _ => self.pick(PLAIN_STEPS).to_owned(),
        })
    }

    fn list(&mut self) -> Option<&mut Vec<Value>> {
        let Tables {
            loaders,
            classes,
            threads,
            ..
        } = &mut *self.tables;
        let mut lists = Vec::new();
        for (key, value) in loaders
            .iter_mut()
            .chain(classes)
            .chain(threads)
            .flat_map(|table| table.as_object_mut().unwrap())
        {
            match (key.as_str(), value) {
                ("steps" | "clinit" | "load_class", Value::Array(list)) => lists.push(list),
                ("methods", Value::Object(methods)) => {
                    lists.extend(methods.values_mut().filter_map(Value::as_array_mut))
                }
                _ => {}
            }
        }
        self.random.choice(lists)
    }

    fn change_steps(&mut self) -> Option<()> {
        let fresh = self.step().map(Value::from);
        let borrowed = self.list()?.clone();
        let monitor = match self.random.usize(..8) {
            0 => format!("loader {}", self.loader()),
            1 => format!("class {}", self.class()?),
            _ => self
                .pick("m|m|n|read rw|write rw|this|name|package")
                .to_owned(),
        };
        let condition = self
            .member("fields")
            .map(|field| format!("{field} {}", self.pick("== 1|!= 0|== 0")));
        let prefix = self.pick("try |try |try |finally |then ");
        let mut random = self.random.fork();
        let list = self.list()?;
        let from = random.usize(..=list.len());
        let to = random.usize(from..=list.len());
        let locked = |inner: String| {
            [
                format!("lock {monitor}"),
                inner,
                format!("unlock {monitor}"),
            ]
            .map(Value::from)
        };
        match random.usize(..12) {
            0..=2 => list.insert(from, fresh?),
            3 => list.insert(from, random.choice(borrowed)?),
            4 => *list.get_mut(from)? = fresh?,
            5 | 6 => {
                list.get(from)?;
                list.remove(from);
            }
            7 => {
                list.get(to)?;
                list.swap(from, to);
            }
            8 => {
                let step = list.get(from)?.as_str()?;
                list[from] = json!(
                    step.strip_prefix(prefix)
                        .map_or(format!("{prefix}{step}"), str::to_owned)
                );
            }
            9 => {
                list.insert(to, json!(format!("unlock {monitor}")));
                list.insert(from, json!(format!("lock {monitor}")));
            }
            10 => drop(list.splice(from..from, locked(format!("notify {monitor}")))),
            _ => drop(list.splice(
                from..from,
                locked(format!("wait {monitor} until {}", condition?)),
            )),
        }
        Some(())
    }

    /// Moves some steps into a new method, whose call may be under `try`.
    fn extract_method(&mut self) -> Option<()> {
        let class = self.random.choice(0..self.tables.classes.len())?;
        let method = format!("m{}", self.random.u16(..));
        let call = format!(
            "{}call {}.{method}",
            self.pick("try |"),
            self.tables.classes[class]["name"].as_str()?
        );
        let mut random = self.random.fork();
        let list = self.list()?;
        let from = random.choice(0..list.len())?;
        let to = random.usize(from..list.len());
        let steps: Vec<_> = list.splice(from..=to, [json!(call)]).collect();
        self.tables.classes[class]["methods"][method] = json!(steps);
        Some(())
    }

    fn set(random: &mut Rng, tables: &mut [Value], keys: Value) -> Option<()> {
        let table = random.choice(tables)?.as_object_mut()?;
        let (key, value) = random.choice(keys.as_object()?)?;
        if table.remove(key).is_none() || random.bool() {
            table.insert(key.clone(), value.clone());
        }
        Some(())
    }

    fn change_loader(&mut self) -> Option<()> {
        if self.random.u8(..6) == 0 {
            let name = format!("l{}", self.random.u8(..));
            let loader = if self.random.bool() {
                json!({ "name": name })
            } else {
                json!({ "name": name, "copy_of": self.loader() })
            };
            self.tables.loaders.push(loader);
        }
        let keys = json!({
        "parallel_capable": true, "lock": self.pick("loader|name|none|global|striped"), "delegation": "child-first", "find_loaded": false,
        "parent": self.loader(), "imports": { self.class()?: self.loader() }, "load_class": ["lock name", "find_loaded", "ask parent", "define", "unlock name"],
        });
        Self::set(self.random, &mut self.tables.loaders, keys)
    }

    fn change_class(&mut self) -> Option<()> {
        if self.tables.classes.is_empty() || self.random.u8(..6) == 0 {
            let name = if self.random.bool() {
                self.class()?
            } else {
                format!("p.N{}", self.random.u8(..))
            };
            let class = json!({ "name": name, "loader": self.loader(), "fields": ["x"], "clinit": [], "methods": { "m": [] } });
            self.tables.classes.push(class);
        }
        let keys = json!({
        "extends": self.class()?, "implements": [self.class()?], "interface": true, "default_methods": true, "final": true, "loader": self.loader(),
        "domain": "other", "module": "m", "verifier_loads": [self.class()?], "signatures": { "m": [self.class()?] }, "overrides": { self.class()?: [self.class()?] },
        "fields": ["x"], "constants": { "K": 1 }, "clinit": [self.step()?], "cost": 1,
        });
        Self::set(self.random, &mut self.tables.classes, keys)
    }

    /// Later changes make the copy differ a little, which is where symmetry can go wrong.
    fn copy_thread(&mut self) -> Option<()> {
        let mut copy = self.random.choice(&self.tables.threads)?.clone();
        let (old, new) = (
            copy["name"].as_str()?.to_owned(),
            format!("t{}", self.random.u8(..)),
        );
        copy["name"] = json!(new);
        self.tables.threads.push(copy);
        for steps in self
            .tables
            .threads
            .iter_mut()
            .filter_map(|it| it["steps"].as_array_mut())
        {
            for verb in ["start", "join"] {
                if let Some(at) = steps
                    .iter()
                    .position(|step| *step == format!("{verb} {old}"))
                {
                    steps.insert(at, json!(format!("{verb} {new}")));
                }
            }
        }
        Some(())
    }

    fn change_thread(&mut self) -> Option<()> {
        let keys = json!({ "count": 2, "loader": self.loader(), "context": self.loader() });
        Self::set(self.random, &mut self.tables.threads, keys)
    }
}
