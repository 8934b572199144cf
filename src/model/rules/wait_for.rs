//! The wait-for graph of a state: which threads each blocked thread waits for.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::footprint::Role;
use super::frame::{Activity, Frame, Stage};
use super::op::{Action, Op};
use super::state::State;
use super::word::{Cells, FREE, holder};
use crate::model::program::{BindingId, BodyId, CellId, ClassId, Instr, Program, ThreadId};

pub struct WaitFor<'a> {
    program: &'a Program,
    state: &'a State,
    signallers: OnceCell<Signallers>,
}

impl<'a> WaitFor<'a> {
    pub fn new(program: &'a Program, state: &'a State) -> Self {
        Self {
            program,
            state,
            signallers: OnceCell::new(),
        }
    }

    fn blocked_at(&self, id: ThreadId) -> Option<Op> {
        let op = self.state.thread(id).pending?;
        (!op.is_enabled(self.program, id, &self.state.cells)).then_some(op)
    }

    /// The threads that this one waits for, if it is blocked.
    pub fn awaited(&self, id: ThreadId) -> Vec<ThreadId> {
        let Some(op) = self.blocked_at(id) else {
            return Vec::new();
        };
        match (op.footprint(self.program).role, op.action) {
            (Role::Enter | Role::Claim, _) => Vec::from_iter(holder(self.state.cells.get(op.cell))),
            (_, Action::Join(other)) => vec![other],
            (Role::AwaitHolders, _) => {
                let holders = self
                    .state
                    .threads
                    .iter()
                    .filter(|thread| thread.held().any(|cell| cell == op.cell));
                holders.map(|thread| thread.id).collect()
            }
            (Role::AwaitSignal, _) => self
                .signallers
                .get_or_init(|| Signallers::new(self.program, self.state))
                .of(op.cell),
            (Role::Plain | Role::Release | Role::AwaitStart, _) => Vec::new(),
        }
    }

    /// A cycle of threads that each wait for the next.
    pub fn cycle(&self) -> Option<Vec<ThreadId>> {
        // All that are blocked on one cell wait for the same threads, so a cell is followed once.
        let mut places: FxHashMap<CellId, usize> = FxHashMap::default();
        let mut finished = FxHashSet::default();
        let mut path: Vec<(ThreadId, CellId, Vec<ThreadId>)> = Vec::new();
        for start in self.program.thread_ids() {
            let mut next = Some(start);
            loop {
                if let Some(id) = next
                    && let Some(op) = self.blocked_at(id)
                    && !finished.contains(&op.cell)
                {
                    if let Some(&place) = places.get(&op.cell) {
                        let mut cycle: Vec<_> =
                            path[place..].iter().map(|&(thread, ..)| thread).collect();
                        if cycle[0] != id {
                            cycle.remove(0);
                            cycle.push(id);
                        }
                        return Some(cycle);
                    }
                    places.insert(op.cell, path.len());
                    path.push((id, op.cell, self.awaited(id)));
                }
                let Some((_, cell, awaited)) = path.last_mut() else {
                    break;
                };
                next = awaited.pop();
                if next.is_none() {
                    finished.insert(*cell);
                    path.pop();
                }
            }
        }
        None
    }
}

/// Who has yet to signal a latch or notify a monitor: each unfinished thread whose remaining
/// steps lead to such a step, through any method, loader or class that it would still run.
pub struct Signallers {
    leads_to: FxHashMap<Code, Vec<Code>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Code {
    Signal(CellId),
    Body(BodyId),
    Load(BindingId),
    Link(ClassId),
    Initialize(ClassId),
    Thread(ThreadId),
}

impl Signallers {
    pub fn new(program: &Program, state: &State) -> Self {
        let mut leads_to: FxHashMap<Code, Vec<Code>> = FxHashMap::default();
        let mut stack = Vec::new();
        for thread in &state.threads {
            let mut remaining = Vec::new();
            for frame in &thread.stack {
                remainder(program, frame, &mut remaining);
            }
            stack.extend(
                remaining
                    .into_iter()
                    .map(|code| (code, Code::Thread(thread.id))),
            );
        }
        while let Some((code, user)) = stack.pop() {
            let users = leads_to.entry(code).or_default();
            users.push(user);
            if users.len() == 1
                && progress_cell(program, code).is_none_or(|cell| state.cells.get(cell) == FREE)
            {
                let mut parts = Vec::new();
                contents(program, code, &mut parts);
                stack.extend(parts.into_iter().map(|part| (part, code)));
            }
        }
        Self { leads_to }
    }

    pub fn of(&self, cell: CellId) -> Vec<ThreadId> {
        let mut threads = Vec::new();
        for code in self.leading_to([cell]) {
            if let Code::Thread(thread) = code {
                threads.push(thread);
            }
        }
        threads.sort_unstable();
        threads
    }

    /// The code that leads to a signal of any of these cells, now or later.
    pub fn ways_to(&self, signalled: &[CellId]) -> WaysToSignal {
        let mut code = self.leading_to(signalled.iter().copied());
        code.extend(signalled.iter().copied().map(Code::Signal));
        WaysToSignal(code)
    }

    fn leading_to(&self, cells: impl IntoIterator<Item = CellId>) -> FxHashSet<Code> {
        let mut seen = FxHashSet::default();
        let mut stack = Vec::from_iter(cells.into_iter().map(Code::Signal));
        while let Some(code) = stack.pop() {
            stack.extend(
                self.leads_to
                    .get(&code)
                    .into_iter()
                    .flatten()
                    .filter(|&&user| seen.insert(user)),
            );
        }
        seen
    }
}

#[derive(Default)]
pub struct WaysToSignal(FxHashSet<Code>);

impl WaysToSignal {
    /// The cells that decide who has yet to signal.
    pub fn deciding_cells(&self, program: &Program) -> impl Iterator<Item = CellId> {
        self.0
            .iter()
            .filter_map(|&code| progress_cell(program, code))
    }

    /// Whether a thread can have yet to signal on account of this frame.
    pub fn begin_in(&self, program: &Program, frame: &Frame) -> bool {
        if self.0.is_empty() {
            return false;
        }
        let mut remaining = Vec::new();
        remainder(program, frame, &mut remaining);
        remaining.iter().any(|code| self.0.contains(code))
    }
}

/// The cell that is free for as long as a thread that comes to this code would run it.
fn progress_cell(program: &Program, code: Code) -> Option<CellId> {
    match code {
        Code::Initialize(class) => Some(program[class].initialization),
        Code::Link(class) => Some(program[class].linked),
        Code::Load(binding) => Some(program[binding].dictionary),
        Code::Signal(_) | Code::Body(_) | Code::Thread(_) => None,
    }
}

/// What a frame has still to run, beside the call that it is in.
fn remainder(program: &Program, frame: &Frame, out: &mut Vec<Code>) {
    let at = frame.index as usize;
    match (frame.activity, frame.body(program)) {
        _ if frame.is_leaving() => {}
        (_, Some(body)) => {
            let code = &program[body].code;
            let mut from = at;
            // A block that has begun is a frame of its own.
            match (frame.stage, code.get(at)) {
                (Stage::Delegate, Some((Instr::Finally(_, cleanup), _))) => {
                    out.push(Code::Body(*cleanup));
                    from += 1;
                }
                (_, Some((Instr::Signal(_) | Instr::Notify(_), _))) => {}
                (Stage::Code | Stage::Delegate | Stage::Cleanup, _) => from += 1,
                _ => {}
            }
            for (instr, _) in &code[from..] {
                parts_of(program, instr, out);
            }
        }
        (Activity::Run(thread), _) if frame.stage == Stage::Lookup => {
            out.push(Code::Body(program[thread].body))
        }
        (Activity::Initialize(class), _) if frame.stage == Stage::Lock => {
            out.push(Code::Initialize(class))
        }
        (Activity::Initialize(class), _) if frame.stage == Stage::Supertype => {
            contents(program, Code::Initialize(class), out)
        }
        (Activity::Link(class) | Activity::Verify(class), _) => out.push(Code::Link(class)),
        (Activity::Entry(cell), _) if frame.stage == Stage::Lookup => {
            out.push(Code::Load(program.entry(cell).binding))
        }
        (Activity::CheckDomain(cell), _) if frame.stage != Stage::Delegate => {
            out.push(Code::Load(program.validated(cell)))
        }
        (Activity::Resolve(binding) | Activity::LoadInstance(binding), _)
            if !matches!(frame.stage, Stage::Delegate | Stage::Publish) =>
        {
            out.push(Code::Load(binding))
        }
        (Activity::Define(class), _) => out.extend(program[class].supertypes().map(Code::Load)),
        _ => {}
    }
}

fn contents(program: &Program, code: Code, out: &mut Vec<Code>) {
    match code {
        Code::Body(body) => {
            for (instr, _) in &program[body].code {
                parts_of(program, instr, out);
            }
        }
        Code::Load(binding) => out.push(Code::Body(program[binding].load_class)),
        Code::Link(class) => {
            out.extend(
                program[class]
                    .supertypes()
                    .filter_map(|it| program[it].yields)
                    .map(Code::Link),
            );
            out.extend(program[class].verification.map(Code::Body));
        }
        Code::Initialize(class) => {
            out.extend(
                program[class]
                    .initializes_first
                    .iter()
                    .copied()
                    .map(Code::Initialize),
            );
            out.extend(program[class].clinit.map(Code::Body));
        }
        Code::Signal(_) | Code::Thread(_) => {}
    }
}

fn parts_of(program: &Program, instr: &Instr, out: &mut Vec<Code>) {
    out.extend(instr.blocks().map(Code::Body));
    match *instr {
        Instr::Signal(cell) | Instr::Notify(cell) => out.push(Code::Signal(cell)),
        Instr::Entry(cell) | Instr::ImplicitEntry(cell) => {
            out.push(Code::Load(program.entry(cell).binding))
        }
        Instr::ForName(request) | Instr::Require(request) => out.push(Code::Load(request.binding)),
        Instr::LoadClass(binding) | Instr::Ask(binding) => {
            out.push(Code::Body(program[binding].load_class))
        }
        Instr::Define(class, _) => out.extend(program[class].supertypes().map(Code::Load)),
        Instr::ImplicitMiss(binding) => out.push(Code::Load(binding)),
        Instr::Link(class) => out.push(Code::Link(class)),
        Instr::Initialize(class, _) => out.push(Code::Initialize(class)),
        Instr::Call(_)
        | Instr::Try(_)
        | Instr::Finally(..)
        | Instr::ForContext(_)
        | Instr::Using(..)
        | Instr::Constrain(_)
        | Instr::Get(_)
        | Instr::Assert(..)
        | Instr::Put(..)
        | Instr::Print(_)
        | Instr::Start(_)
        | Instr::Join(_)
        | Instr::Wait(_)
        | Instr::Await(_)
        | Instr::Throw(_)
        | Instr::Spin
        | Instr::Work(_)
        | Instr::Drop(_)
        | Instr::Keep(_)
        | Instr::Forget(_)
        | Instr::Collect(_)
        | Instr::FindLoaded(_)
        | Instr::Return => {}
    }
}
