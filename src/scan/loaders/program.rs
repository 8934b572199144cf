//! The loaders that a `main` method makes, as its own threads use them.

use indexmap::IndexMap;

use super::rig::{Caller, Rig, Task};
use crate::java::classpath::Declared;
use crate::java::interpreter::limits::MAX_PARTS;
use crate::java::interpreter::{Act, Asked};
use crate::java::loaders::{Route, SAMPLE};
use crate::scan::{FindingKind, Reach, Scanner};

impl<'a> Scanner<'a> {
    pub(in crate::scan) fn loaders_of_program(&mut self, main: Declared<'a>) {
        let (world, run) = self.interpreter.loaders_of_program(main, SAMPLE);
        let mut rig = Rig::new(&mut self.interpreter, world, &[]);
        let mut threads = IndexMap::<_, Route>::new();
        // What the main thread does before any other has begun races nothing.
        for (moment, action) in run.history.actions().skip_while(|it| it.1.worker.is_none()) {
            if let Act::Ask {
                asked: Asked::Loader(loader),
                ..
            } = action.act
                && rig.participants.len() < MAX_PARTS
            {
                rig.add_loader(&mut self.interpreter, loader);
            }
            threads
                .entry(action.worker)
                .or_default()
                .0
                .push((moment, action.clone()));
        }
        if rig.participants.is_empty() {
            return;
        }
        self.complete(&mut rig, &threads);
        let class = self.path.binary_name(main.class);
        let caller = |(worker, route): (Option<u32>, Route)| Caller {
            call: if worker.is_some() {
                format!("(a thread that {class}.main starts)")
            } else {
                format!("{class}.main(...)")
            },
            task: Task::Code(route),
            usage: None,
        };
        let callers: Vec<_> = threads.into_iter().take(MAX_PARTS).map(caller).collect();
        let callers: Vec<_> = callers.iter().collect();
        let Some(mut finding) = self.loader_finding(
            &rig,
            &callers,
            FindingKind::Deadlock,
            Reach::Application,
            None,
        ) else {
            return;
        };
        let is_its = |name: &String| finding.cycles[0].contains(name);
        match self
            .scan
            .findings
            .iter_mut()
            .find(|it| it.kind == finding.kind && it.loader.as_ref().is_some_and(is_its))
        {
            Some(known) => known.add_loader_program(class),
            None => {
                finding.add_loader_program(class);
                self.scan.findings.push(finding);
            }
        }
    }

    /// Adds the loaders that those of the rig ask, and decides which of them has each class.
    fn complete(&mut self, rig: &mut Rig<'a>, threads: &IndexMap<Option<u32>, Route>) {
        let direct =
            |rig: &Rig| Vec::from_iter(threads.values().flat_map(|route| rig.requests(route)));
        for _ in 0..MAX_PARTS {
            rig.routes.clear();
            for (loader, name) in direct(rig) {
                rig.read(&mut self.interpreter, loader, &name);
            }
            let known = rig.participants.len();
            let actions = rig
                .routes
                .values()
                .flat_map(|it| it.all())
                .flat_map(Route::actions);
            let needed: Vec<_> = actions
                .filter_map(|it| self.interpreter.loader_in(&it.act))
                .collect();
            for loader in needed {
                if rig.participants.len() < MAX_PARTS {
                    rig.add_loader(&mut self.interpreter, loader);
                }
            }
            if rig.participants.len() == known {
                break;
            }
        }
        // Where several might have a class, it is the last peer that is asked.
        let defines = |key: &(usize, String)| {
            rig.routes
                .get(key)
                .is_some_and(|it| !it.defining.is_empty())
        };
        let passes_on = |key: &(usize, String)| {
            rig.requests(&rig.routes[key].missing).any(|next| {
                next.1 == key.1 && defines(&next) && !self.is_parent(rig, key.0, next.0)
            })
        };
        let owned: Vec<_> = rig
            .routes
            .keys()
            .filter(|key| defines(key) && !passes_on(key))
            .cloned()
            .collect();
        rig.owned.extend(owned);
    }

    fn is_parent(&self, rig: &Rig, child: usize, parent: usize) -> bool {
        self.interpreter
            .parent_of_loader(rig.participants[child].loader)
            == Some(rig.participants[parent].loader)
    }
}
