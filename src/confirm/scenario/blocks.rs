//! Nested bodies as Java blocks: locks, `try`, `finally` and the choice of a context loader.

use super::gates::queues_writer;
use super::statements::{Step, Unsupported, Writer};
use crate::confirm::literal;
use crate::explanation::phrase;
use crate::model::program::{BodyId, Cell, CellId, Instr, Lock, SiteId};

impl Writer<'_> {
    pub fn blocks(&mut self, instr: &Instr, site: SiteId, step: &Step) -> Result<(), Unsupported> {
        match *instr {
            Instr::Call(body) => self.locked(
                body,
                Some(site),
                if step.binding.is_some() {
                    &step.class
                } else {
                    ""
                },
            )?,
            Instr::Try(body) => {
                let thrown = self.variable("thrown");
                self.line("try {");
                self.body(body, Some(site))?;
                self.lines([
                    &format!("}} catch (Throwable {thrown}) {{"),
                    &format!("caught({thrown});"),
                    "}",
                ]);
            }
            Instr::Using(loader, body) => {
                let held = self.variable("held");
                self.lines([
                    &format!("Object {held} = pin({});", self.loader(loader)),
                    "try {",
                ]);
                self.body(body, Some(site))?;
                self.lines(["} finally {", &format!("{held} = unpin({held});"), "}"]);
            }
            Instr::Finally(body, cleanup) => {
                self.line("try {");
                self.body(body, Some(site))?;
                self.line("} finally {");
                self.body(cleanup, Some(site))?;
                self.line("}");
            }
            Instr::ForContext(ref blocks) => {
                for &(loader, body) in blocks {
                    self.line(&format!("if (hasContext({})) {{", self.loader(loader)));
                    self.body(body, Some(site))?;
                    self.line("}");
                }
            }
            _ => unreachable!("no other instruction has a block"),
        }
        // What javac kept in the block's slots, a throwable or a monitor, would keep a loader. New locals overwrite it.
        if self
            .program
            .loaders
            .iter()
            .any(|loader| loader.root.is_some())
        {
            self.line("{ Object a = null, b = null, c = null, d = null, e = null, f = null; }");
        }
        Ok(())
    }

    /// A body under its lock. `class` is the expression for a class whose monitor that may be.
    pub fn locked(
        &mut self,
        body: BodyId,
        site: Option<SiteId>,
        class: &str,
    ) -> Result<(), Unsupported> {
        let (opening, release) = match self.program[body].lock {
            None | Some(Lock::Write(_)) => return self.body(body, site),
            Some(Lock::Read(cell)) => (
                format!("lockRead({});", cell.0),
                Some(format!("unlockRead({});", cell.0)),
            ),
            Some(Lock::Monitor(cell)) if queues_writer(self.program, &self.program[body]) => (
                format!("lockWrite({});", cell.0),
                Some(format!("unlockWrite({});", cell.0)),
            ),
            Some(Lock::Monitor(cell)) => (
                format!("synchronized ({}) {{", self.monitor(cell, class)),
                None,
            ),
        };
        self.lines([&opening, "try {"]);
        self.body(body, site)?;
        self.lines([
            "} finally {",
            "gate();",
            release.as_deref().unwrap_or("}"),
            "}",
        ]);
        Ok(())
    }

    pub fn monitor(&self, cell: CellId, class: &str) -> String {
        match self.program[cell] {
            Cell::ClassMonitor(_) if !class.is_empty() => class.to_owned(),
            Cell::LoaderMonitor(loader) => format!("loader({})", self.loader(loader)),
            _ => format!("monitor({})", literal(&phrase::lock(self.program, cell))),
        }
    }

    pub fn lines<const N: usize>(&mut self, lines: [&str; N]) {
        for line in lines {
            self.line(line);
        }
    }
}
