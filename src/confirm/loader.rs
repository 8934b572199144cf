//! `scan --confirm` for a loader's fault: makes the real loader, and pauses one thread in it while another goes on.

use super::finding::{Reproducer, fill, nested};
use super::{literal, literals};

const TEMPLATE: &str = include_str!("java/LoaderRace.java");
const SUPPLIES: &str = include_str!("java/Supplies.java");

/// What a thread of the race does. A method is given by its name followed by its descriptor.
#[derive(Clone)]
pub enum Use {
    Request {
        loader: usize,
        name: String,
        by_vm: bool,
    },
    Call {
        class: String,
        method: String,
    },
}

/// How a loader is connected to a second one.
#[derive(Clone)]
pub enum Wiring {
    /// This method tells each of the other.
    Peer(String),
    /// This method of the first makes the second.
    Child(String),
    /// The second is constructed with the first as its argument.
    Constructor,
}

/// What forces a loader's fault. The loader has the number 0, and its peer or child the number 1.
pub struct LoaderRace {
    pub loader: String,
    /// As in JSON.
    pub kind: &'static str,
    pub wiring: Option<Wiring>,
    /// None if only the program can get there.
    pub uses: Vec<Use>,
    /// Which loader has the bytes of which name.
    pub owned: Vec<(usize, String)>,
    /// Each of those classes that extends another, with that one.
    pub superclasses: Vec<(String, String)>,
    /// The classes in whose methods a thread can be paused.
    pub gated: Vec<String>,
    pub properties: Vec<(String, String)>,
    /// A class whose `main` method gets into the fault. It is tried after the uses.
    pub program: Option<String>,
}

impl LoaderRace {
    pub fn reproducer(&self, id: &str) -> Reproducer {
        let class = format!(
            "{}_{id}",
            if self.kind == "deadlock" {
                "Deadlock"
            } else {
                "Race"
            }
        );
        let optional = |text: Option<&String>| text.map_or("null".to_owned(), |it| literal(it));
        let usage = |it: &Use| match it {
            Use::Request {
                loader,
                name,
                by_vm,
            } => format!("new Request({loader}, {}, {by_vm})", literal(name)),
            Use::Call { class, method } => format!("new Call({})", literals([class, method])),
        };
        let owned = |loader| {
            literals(
                self.owned
                    .iter()
                    .filter(|it| it.0 == loader)
                    .map(|it| &it.1),
            )
        };
        let method = match &self.wiring {
            Some(Wiring::Peer(method) | Wiring::Child(method)) => Some(method),
            Some(Wiring::Constructor) | None => None,
        };
        let holes = [
            ("NAME", &*class),
            ("SUPPLIES", &nested(SUPPLIES)),
            ("LOADER", &literal(&self.loader)),
            ("KIND", &literal(self.kind)),
            (
                "USES",
                &Vec::from_iter(self.uses.iter().map(usage)).join(", "),
            ),
            ("OWNED", &format!("{{{}}}, {{{}}}", owned(0), owned(1))),
            (
                "SUPERCLASSES",
                &literals(
                    self.superclasses
                        .iter()
                        .flat_map(|(class, superclass)| [class, superclass]),
                ),
            ),
            ("WIRING", &optional(method)),
            (
                "IS_PEER",
                &matches!(self.wiring, Some(Wiring::Peer(_))).to_string(),
            ),
            ("GATED", &literals(&self.gated)),
            (
                "PROPERTIES",
                &literals(self.properties.iter().flat_map(|(key, value)| [key, value])),
            ),
            ("PROGRAM", &optional(self.program.as_ref())),
        ];
        Reproducer {
            source: fill(TEMPLATE, &holes),
            class,
        }
    }
}
