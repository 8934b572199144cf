//! Mistakes that show only in how bodies run one another.

use super::Lowerer;
use crate::java::hierarchy::Hierarchy;
use crate::model::program::{
    BodyId, Cell, CellId, Id, Instr, Lock, Owner, Position, Program, SiteId,
};

/// How many instructions one run may take, with every call written out.
const MAX_RUN_LENGTH: u64 = 20_000_000;

/// What running a body involves.
#[derive(Clone, Default)]
struct Summary {
    length: u64,
    /// The monitors on which it waits or notifies without having locked them.
    needs: Vec<(CellId, SiteId)>,
    /// A step that lets a `ClassNotFoundException` escape.
    misses: Option<SiteId>,
}

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    New,
    Open,
    Closed,
}

impl Lowerer<'_, '_> {
    pub(super) fn refuse_misuse(&mut self) {
        let mut summaries = vec![Summary::default(); self.program.bodies.len()];
        self.refuse_recursion();
        let program = &self.program;
        let order = callees_first(program, |instr, _| instr.blocks(), |_| {});
        for body in order {
            let summary = summarize(&self.program, body, &summaries);
            if !self.program[body].nested && !matches!(self.program[body].owner, Owner::Method(..))
            {
                for &(_, site) in &summary.needs {
                    self.refuse(site, "runs without the lock of its monitor");
                }
            }
            if let Some(site) = summary.misses
                && self.program[body].owner.is_load_class()
                && !self.program[body].nested
            {
                self.refuse(
                    site,
                    "always throws ClassNotFoundException inside `load_class`: put `try` before it",
                );
            }
            summaries[body.index()] = summary;
        }
        let program = &self.program;
        let initializers = program.classes.iter().filter_map(|class| class.clinit);
        let mut total = 0;
        for body in initializers.chain(program.threads.iter().map(|thread| thread.body)) {
            total += summaries[body.index()].length;
            if total > MAX_RUN_LENGTH
                && let Some(&(_, site)) = program[body].code.first()
            {
                let what = if let Owner::Thread(_) = program[body].owner {
                    "thread"
                } else {
                    "initializer"
                };
                return self.report(
                    site,
                    format!(
                        "with this {what}, a run takes more than {MAX_RUN_LENGTH} instructions"
                    ),
                );
            }
        }
    }

    fn refuse_recursion(&mut self) {
        let program = &self.program;
        let callees = |instr, site| {
            // A class is defined only once, so a chain of calls through a `then` step ends.
            let is_then = self.tables.after_define.contains(&site);
            let callees = Instr::blocks(instr).chain(self.loading_code(instr));
            callees.filter(move |&code| !is_then || program[code].nested)
        };
        let mut sites = Vec::new();
        callees_first(program, callees, |site| sites.push(site));
        for site in sites {
            self.refuse(site, "is part of a chain of calls that never ends");
        }
    }

    /// The code that an instruction makes the VM or a loader run, where nothing stops that from coming back to it.
    fn loading_code(&self, instr: &Instr) -> Vec<BodyId> {
        let program = &self.program;
        let binding = match *instr {
            Instr::Ask(binding) | Instr::LoadClass(binding) => {
                return vec![program[binding].load_class];
            }
            Instr::Link(class) if self.tables.has_written_loader => {
                return program
                    .supertypes(class)
                    .filter_map(|class| program[class].verification)
                    .collect();
            }
            Instr::Entry(cell) | Instr::ImplicitEntry(cell) => program.entry(cell).binding,
            Instr::ForName(request) | Instr::Require(request) => request.binding,
            Instr::ImplicitMiss(binding) => binding,
            _ => return Vec::new(),
        };
        // The VM does not call a serial loader for a name that the thread is loading.
        Vec::from_iter(
            program[binding]
                .loading
                .is_none()
                .then_some(program[binding].load_class),
        )
    }

    fn refuse(&mut self, site: SiteId, fault: &str) {
        self.report(site, format!("`{}` {fault}", self.program[site].text));
    }

    fn report(&mut self, site: SiteId, message: String) {
        match &self.program[site].place {
            Position::Scenario(span) => self.diagnostics.add(span, message),
            Position::Java { frame, .. } => self
                .diagnostics
                .add(&(0..0), format!("{message} ({frame})")),
        }
    }
}

/// Orders the bodies, each after those that it runs. `on_cycle` gets each step that closes a cycle.
fn callees_first<'a, I: Iterator<Item = BodyId>>(
    program: &'a Program,
    callees: impl Fn(&'a Instr, SiteId) -> I,
    mut on_cycle: impl FnMut(SiteId),
) -> Vec<BodyId> {
    let mut marks = vec![Mark::New; program.bodies.len()];
    let mut order = Vec::with_capacity(marks.len());
    // A body with the step that runs it, or without one to close it.
    let mut stack: Vec<(BodyId, Option<SiteId>)> = Vec::new();
    for start in BodyId::all(marks.len()) {
        stack.push((start, Some(SiteId(0))));
        while let Some((body, site)) = stack.pop() {
            match (site, marks[body.index()]) {
                (None, _) => {
                    marks[body.index()] = Mark::Closed;
                    order.push(body);
                }
                (Some(site), Mark::Open) => on_cycle(site),
                (Some(_), Mark::Closed) => {}
                (Some(_), Mark::New) => {
                    marks[body.index()] = Mark::Open;
                    stack.push((body, None));
                    for (instr, site) in program[body].code.iter().rev() {
                        stack.extend(callees(instr, *site).map(|code| (code, Some(*site))));
                    }
                }
            }
        }
    }
    order
}

fn summarize(program: &Program, body: BodyId, summaries: &[Summary]) -> Summary {
    let mut summary = Summary::default();
    for (instr, site) in &program[body].code {
        summary.length += 1;
        let lengths = instr.blocks().map(|block| summaries[block.index()].length);
        let length = if let Instr::ForContext(_) = instr {
            lengths.max().unwrap_or(0)
        } else {
            lengths.sum()
        };
        summary.length = (summary.length + length).min(MAX_RUN_LENGTH + 1);
        for block in instr.blocks() {
            let inner = &summaries[block.index()];
            summary.needs.extend(&inner.needs);
            if !matches!(instr, Instr::Try(_)) {
                summary.misses = summary.misses.or(inner.misses);
            }
        }
        match *instr {
            Instr::Wait(condition) => summary.needs.push((condition.monitor, *site)),
            Instr::Notify(cell) => {
                if let Cell::Notifications(monitor) = program[cell] {
                    summary.needs.push((monitor, *site))
                }
            }
            Instr::LoadClass(binding) if program[binding].yields.is_none() => {
                summary.misses = Some(*site)
            }
            Instr::ForName(request) if program[request.binding].yields.is_none() => {
                summary.misses = Some(*site)
            }
            _ => {}
        }
    }
    summary
        .needs
        .retain(|&(monitor, _)| program[body].lock != Some(Lock::Monitor(monitor)));
    summary.needs.sort_unstable();
    summary.needs.dedup();
    summary
}
