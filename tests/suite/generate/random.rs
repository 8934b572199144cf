//! Small random scenarios. They are made from a list of bytes, in which smaller means simpler, so proptest can shrink them.

use serde_json::{Value, json};

use super::Tables;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Profile {
    /// Every step and key.
    Everything,
    /// Initialization cycles, gates, starts and assertions: what the reductions reason about.
    Cycles,
    /// Delegation, locks and hierarchies.
    Loaders,
    /// Several statics that threads race on, with assertions whose failure is caught.
    Races,
    /// A main thread that initializes, starts and joins, so that some uses come too late to deadlock.
    Phases,
    /// Loaders that are used, kept, dropped and collected.
    Unloading,
    /// Read-write locks, latches, `wait` and `notify`.
    Signals,
    /// Loaders with a `load_class`, protection domains and context loaders.
    LoadClass,
}

pub const PROFILES: [Profile; 8] = [
    Profile::Everything,
    Profile::Cycles,
    Profile::Loaders,
    Profile::Races,
    Profile::Phases,
    Profile::Unloading,
    Profile::Signals,
    Profile::LoadClass,
];
pub const BYTES: usize = 400;

pub fn from_seed(profile: Profile, seed: u64) -> String {
    let mut bytes = [0; BYTES];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    from_bytes(profile, &bytes)
}

/// The result is now and then bad input, by a delegation loop or an interface under `new`.
pub fn from_bytes(profile: Profile, bytes: &[u8]) -> String {
    Generator {
        profile,
        bytes: bytes.iter(),
        loaders: Vec::new(),
        classes: Vec::new(),
        threads: 0,
    }
    .scenario()
    .toml()
}

struct Generator<'a> {
    profile: Profile,
    bytes: std::slice::Iter<'a, u8>,
    loaders: Vec<String>,
    /// Each name, and whether it is an interface.
    classes: Vec<(String, bool)>,
    threads: usize,
}

impl Generator<'_> {
    fn below(&mut self, count: usize) -> usize {
        self.bytes
            .next()
            .map_or(0, |&byte| byte as usize * count / 256)
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == count - 1
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    fn loader(&mut self) -> String {
        self.pick(&self.loaders.clone())
    }

    /// One loader and sound hierarchies.
    fn is_plain(&self) -> bool {
        matches!(
            self.profile,
            Profile::Cycles | Profile::Races | Profile::Phases | Profile::Signals
        )
    }

    fn scenario(mut self) -> Tables {
        let mut tables = Tables {
            jdk: Some(self.pick(&[25, 25, 17, 17, 11, 8])),
            ..Tables::default()
        };
        let (loaders, classes) = match self.profile {
            Profile::Everything => (self.below(3), 1 + self.below(4)),
            Profile::Cycles => (0, 2 + self.below(4)),
            Profile::Loaders => (1 + self.below(2), 1 + self.below(4)),
            Profile::LoadClass => (1 + self.below(2), 1 + self.below(3)),
            Profile::Signals => (0, 1 + self.below(2)),
            Profile::Unloading => (1 + self.below(2), 1 + self.below(2)),
            Profile::Races => (0, 2 + self.below(2)),
            Profile::Phases => (0, 2 + self.below(5)),
        };
        self.threads = match self.profile {
            Profile::Phases => 3 + self.below(2),
            _ => 2 + usize::from(self.one_in(if self.is_plain() { 2 } else { 5 })),
        };
        self.loaders = (0..loaders)
            .map(|i| format!("l{i}"))
            .chain(["app".to_owned()])
            .collect();
        self.classes = (b'A'..)
            .take(classes)
            .map(|letter| ((letter as char).to_string(), self.one_in(6)))
            .collect();
        let home = |_| {
            if self.profile == Profile::Everything && self.one_in(2) {
                "app".to_owned()
            } else {
                self.loader()
            }
        };
        let homes: Vec<_> = (0..classes).map(home).collect();
        tables.loaders = (0..loaders)
            .map(|index| self.loader_table(index, &homes))
            .collect();
        for (index, home) in homes.iter().enumerate() {
            tables.classes.push(self.class_table(index, home));
            let twin = self.loader();
            if twin != *home && self.one_in(4) {
                tables.classes.push(self.class_table(index, &twin));
            }
        }
        let is_led = matches!(self.profile, Profile::Races | Profile::Phases) || self.one_in(3);
        for index in 0..self.threads {
            let length = if self.threads == 2 {
                1 + self.below(3)
            } else {
                1 + self.below(2)
            };
            let length = length + usize::from(self.profile == Profile::Races);
            let mut steps = self.steps(length, classes);
            if index == 0 && is_led {
                self.lead(&mut steps);
            }
            let mut thread =
                json!({ "name": format!("t{index}"), "loader": self.loader(), "steps": steps });
            if !self.is_plain() && self.one_in(4) {
                thread["context"] = json!(self.loader());
            }
            if self.threads == 2 && index == 1 && self.one_in(if is_led { 2 } else { 6 }) {
                thread["count"] = json!(2);
            }
            tables.threads.push(thread);
        }
        tables
    }

    /// Makes a thread start the others, and perhaps join them: each at a place of its own, or all in a row.
    fn lead(&mut self, steps: &mut Vec<String>) {
        if self.profile == Profile::Phases && self.one_in(2) {
            for other in 1..self.threads {
                let start = self.below(steps.len() + 1);
                let join = start + self.below(steps.len() + 1 - start);
                steps.splice(join..join, self.one_in(2).then(|| format!("join t{other}")));
                steps.insert(start, format!("start t{other}"));
            }
        } else {
            let start = if self.profile == Profile::Races {
                0
            } else {
                self.below(steps.len() + 1)
            };
            let join = steps.len().min(start + self.below(3));
            let joined = self.pick(&[1, 1, 2, self.threads]);
            steps.splice(
                join..join,
                (joined..self.threads).map(|other| format!("join t{other}")),
            );
            steps.splice(
                start..start,
                (1..self.threads).map(|other| format!("start t{other}")),
            );
        }
        // Loading every class first keeps the unreduced search small.
        let verbs: &[&str] = match self.profile {
            Profile::Races => &["literal", "try forname"],
            Profile::Phases => &["literal"],
            _ => return,
        };
        for (class, _) in self.classes.clone() {
            steps.insert(0, format!("{} {class}", self.pick(verbs)));
        }
    }

    fn loader_table(&mut self, index: usize, homes: &[String]) -> Value {
        let name = format!("l{index}");
        let mut table = json!({ "name": name, "parallel_capable": self.one_in(2), "imports": {} });
        if index > 0 && self.one_in(3) {
            table["parent"] = json!("l0");
        }
        if self.profile == Profile::LoadClass || self.one_in(8) {
            table.as_object_mut().unwrap().remove("imports");
            table["load_class"] = json!(self.load_class(&name, homes));
            return table;
        }
        if self.one_in(3) {
            table["lock"] =
                json!(self.pick(&["loader", "name", "none", "none", "global", "striped"]));
        }
        if self.one_in(3) {
            table["delegation"] = json!("child-first");
        }
        if self.one_in(8) {
            table["find_loaded"] = json!(false);
        }
        for (class, home) in homes
            .iter()
            .enumerate()
            .filter(|(_, home)| **home != name && *home != "app")
        {
            if !self.one_in(6) {
                table["imports"][&self.classes[class].0] = json!(home);
            }
        }
        table
    }

    fn load_class(&mut self, name: &str, homes: &[String]) -> Vec<String> {
        let define = self.pick(&["define", "define", "define or find_loaded"]);
        let order = if self.one_in(3) {
            [define, "ask parent"]
        } else {
            ["ask parent", define]
        };
        let mut steps = Vec::from_iter(order.map(str::to_owned));
        if !self.one_in(8) {
            steps.insert(0, "find_loaded".to_owned());
        }
        for (class, home) in homes.iter().enumerate() {
            if home != name && home != "app" && !self.one_in(6) {
                let at = self.below(steps.len());
                steps.insert(at, format!("ask {home} for {}", self.classes[class].0));
            }
        }
        while self.one_in(2) {
            let class = self.pick(&self.classes.clone()).0;
            let step = match self.below(8) {
                0 | 1 => {
                    steps.push(format!("then try forname {class} via {name}"));
                    continue;
                }
                2 => format!("finally print left {name}"),
                3 => format!(
                    "try load {class} via {} for {}",
                    self.loader(),
                    self.pick(&self.classes.clone()).0
                ),
                4 => format!(
                    "try forname {class} via {name} for {}",
                    self.pick(&self.classes.clone()).0
                ),
                5 => format!(
                    "{} ready for {class}",
                    self.pick(&["signal", "signal", "await"])
                ),
                6 => format!("try {}", self.step(self.classes.len())),
                _ => format!("print {name} is asked"),
            };
            let at = self.below(steps.len());
            steps.insert(at, step);
        }
        for odds in [1, 3] {
            if !self.one_in(odds) {
                continue;
            }
            let lock = self.pick(&[
                "name", "name", "this", "this", "package", "m", "read rw", "write rw",
            ]);
            let from = if odds == 1 {
                usize::from(self.one_in(4))
            } else {
                0
            };
            let to = steps.len() - usize::from(odds == 1 && self.one_in(3));
            steps.insert(to.max(from), format!("unlock {lock}"));
            steps.insert(from, format!("lock {lock}"));
        }
        if self.one_in(6) && homes.iter().any(|home| home == "app") {
            let class = &self.classes[homes.iter().position(|home| home == "app").unwrap()].0;
            let wait = format!("wait this until {class}.f{class} != 2");
            let release = format!("finally call {class}.release{name}");
            steps.splice(
                0..0,
                [
                    "lock this".to_owned(),
                    wait,
                    format!("put {class}.f{class} = 2"),
                    "unlock this".to_owned(),
                    release,
                ],
            );
        }
        steps
    }

    fn class_table(&mut self, index: usize, loader: &str) -> Value {
        let (name, is_interface) = self.classes[index].clone();
        let mut table = json!({ "name": name, "loader": loader, "fields": [format!("f{name}")], "constants": { format!("K{name}"): 1 } });
        let is_plain = self.is_plain();
        // Now and then a supertype comes later, or is of the wrong kind, or is final.
        let is_wild = !is_plain && self.one_in(12);
        let mut interfaces = Vec::new();
        for place in 0..if is_wild { self.classes.len() } else { index } {
            let (other, other_is_interface) = self.classes[place].clone();
            match (
                other_is_interface != (is_wild && self.one_in(8)),
                self.one_in(if self.profile == Profile::Loaders {
                    2
                } else {
                    3
                }),
            ) {
                (true, true) => interfaces.push(other),
                (false, true) if !is_interface => table["extends"] = json!(other),
                _ => {}
            }
        }
        table["implements"] = json!(interfaces);
        if is_interface {
            table["interface"] = json!(true);
            table["default_methods"] = json!(!self.one_in(3));
        } else if !is_plain && self.one_in(30) {
            table["final"] = json!(true);
        }
        let length = self.below(
            if matches!(self.profile, Profile::Loaders | Profile::LoadClass) {
                2
            } else {
                3
            },
        );
        let mut clinit = self.steps(length, self.classes.len());
        if self.profile != Profile::Loaders && self.one_in(2) {
            let put = if self.one_in(4) {
                format!("call {name}.set")
            } else {
                format!("put {name}.f{name} = 1")
            };
            let at = self.below(clinit.len() + 1);
            clinit.insert(clinit.len() - at, put);
        }
        // Which thread prints this shows who won the race.
        if self.one_in(2) {
            clinit.insert(0, format!("print init {name}"));
        }
        table["clinit"] = json!(clinit);
        let length = 1 + self.below(2) + usize::from(self.profile == Profile::Races);
        table["methods"] = json!({ format!("m{name}"): self.steps(length, index), "set": [format!("put {name}.f{name} = 1")] });
        for other in self
            .loaders
            .iter()
            .filter(|other| loader == "app" && *other != "app")
        {
            let steps = [
                format!("lock loader {other}"),
                format!("put {name}.f{name} = 0"),
                format!("notify loader {other}"),
                format!("unlock loader {other}"),
            ];
            table["methods"][format!("release{other}")] = json!(steps);
        }
        if !is_plain && self.one_in(4) {
            table["domain"] = json!("other");
        }
        if !is_plain && self.one_in(6) {
            table["verifier_loads"] = json!([self.pick(&self.classes.clone()).0]);
        }
        if !is_plain && self.one_in(4) {
            table["signatures"] =
                json!({ format!("m{name}"): [self.pick(&self.classes.clone()).0] });
        }
        table
    }

    /// A method calls only those of the first `callable` classes, so that calls end.
    fn steps(&mut self, length: usize, callable: usize) -> Vec<String> {
        let signals = self.profile == Profile::Signals
            || (self.profile == Profile::Everything && self.one_in(6));
        let mut steps: Vec<_> = (0..length).map(|_| self.step(callable)).collect();
        if length > 0 && self.one_in(12) {
            steps[0].insert_str(0, "finally ");
        }
        while length > 0 && self.one_in(if signals { 3 } else { 4 }) {
            let monitor = match self.below(if self.is_plain() { 3 } else { 6 }) {
                _ if signals && !self.one_in(3) => {
                    self.pick(&["read rw", "read rw", "write rw"]).to_owned()
                }
                0 | 1 => "m".to_owned(),
                2 => "n".to_owned(),
                3 => format!("class {}", self.pick(&self.classes.clone()).0),
                _ => format!("loader {}", self.loader()),
            };
            let is_first = steps.len() == length;
            let (from, to) = if is_first {
                (self.below(length), length - self.below(2))
            } else {
                (0, steps.len())
            };
            steps.insert(to.max(from), format!("unlock {monitor}"));
            steps.insert(from, format!("lock {monitor}"));
        }
        if signals && length > 0 && self.one_in(2) {
            let class = self.pick(&self.classes.clone()).0;
            let inner = match self.below(5) {
                0 | 1 => vec![format!(
                    "wait m until {class}.f{class} {}",
                    self.pick(&["== 1", "!= 0"])
                )],
                2 => vec!["notify m".to_owned()],
                _ => vec![format!("put {class}.f{class} = 1"), "notify m".to_owned()],
            };
            let at = self.below(steps.len() + 1);
            steps.splice(
                at..at,
                [
                    vec!["lock m".to_owned()],
                    inner,
                    vec!["unlock m".to_owned()],
                ]
                .concat(),
            );
        }
        steps
    }

    fn step(&mut self, callable: usize) -> String {
        let verbs: &[&str] = match self.profile {
            Profile::Cycles => &[
                "new", "new", "new", "new", "new", "new", "new", "new", "assert", "assert", "call",
                "call", "put", "print", "thread",
            ],
            Profile::Races => &[
                "assert", "assert", "assert", "put", "put", "put", "call", "call", "call", "new",
                "print",
            ],
            Profile::Phases => &[
                "new", "new", "new", "new", "new", "new", "new", "new", "call", "call", "assert",
                "throw",
            ],
            Profile::Unloading => &[
                "load", "load", "forname", "call", "keep", "forget", "drop", "drop", "drop", "gc",
                "gc",
            ],
            Profile::Signals => &[
                "new", "new", "new", "call", "assert", "put", "signal", "signal", "signal",
                "await", "await", "thread", "throw", "print",
            ],
            Profile::Loaders | Profile::LoadClass => &[
                "load", "load", "load", "forname", "forname", "new", "new", "literal", "link",
                "call",
            ],
            Profile::Everything => &[
                "new", "new", "new", "get", "put", "assert", "print", "print", "call", "call",
                "literal", "array", "forname", "forname", "load", "load", "thread", "thread",
                "throw", "rare", "rare",
            ],
        };
        let mut verb = self.pick(verbs);
        if verb == "rare" {
            verb = self.pick(&[
                "link", "handle", "invoke", "main", "cast", "spin", "work", "keep", "forget",
                "drop", "gc", "signal", "await",
            ]);
        }
        let (class, is_interface) = self.pick(&self.classes.clone());
        let field = format!("{class}.f{class}");
        let loader = self.loader();
        let step = match verb {
            "new" | "keep" | "cast" if is_interface => format!("get {field}"),
            "get" => format!("get {field}"),
            "put" => format!("put {field} = {}", self.below(3)),
            "assert" => format!(
                "assert {field} {}",
                self.pick(&["== 1", "!= 0", "!= 2", "== 0"])
            ),
            "print" => format!(
                "print {}",
                self.pick(&[
                    format!("{{{field}}}"),
                    class.clone(),
                    format!("{{{class}.K{class}}} {{{field}}}")
                ])
            ),
            "call" | "handle" | "invoke" if callable > 0 => {
                let class = self.pick(&self.classes.clone()[..callable]).0;
                format!("{verb} {class}.m{class}")
            }
            "forname" | "load" if self.one_in(12) => format!("{verb} Missing via {loader}"),
            "forname" if self.one_in(4) => format!("forname {class}"),
            "forname" | "load" if self.one_in(6) => format!("{verb} {class} via context"),
            "signal" | "await" => format!("{verb} {}", self.pick(&["ready", "ready", "done"])),
            "forname" | "load" | "cast" | "keep" | "forget" => {
                format!("{verb} {class} via {loader}")
            }
            "thread" => format!(
                "{} t{}",
                self.pick(&["start", "join"]),
                1 + self.below(self.threads - 1)
            ),
            "throw" => format!("throw {}", self.pick(&["exception", "error"])),
            "spin" => "spin".to_owned(),
            "drop" | "gc" if loader != "app" => format!("{verb} {loader}"),
            "new" | "literal" | "array" | "link" | "main" => format!("{verb} {class}"),
            _ => "work 5".to_owned(),
        };
        let odds = match self.profile {
            Profile::Cycles => 16,
            Profile::Races => 2,
            _ => 4,
        };
        if self.one_in(odds) {
            format!("try {step}")
        } else {
            step
        }
    }
}
