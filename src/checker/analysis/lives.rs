//! How each thread is started and joined.

use crate::model::program::{Id, Instr, Owner, Program, SiteId};

pub struct Life {
    /// More than one step could start it.
    pub may_restart: bool,
    /// It is started at one place that runs once, and is joined only after that place.
    pub is_tidy: bool,
    /// Swapping it with a twin, a thread that runs the same steps, keeps every verdict.
    ///
    /// That holds if neither is joined, or if both always are, in one step. A joiner then gets past at the same time
    /// whichever ends first. If one never ends, which one decides between a hang and a deadlock, unless nothing spins.
    /// Their statuses are in the same lock cycles, so a search that is aimed at one cycle may swap them too.
    pub is_interchangeable: bool,
}

type Sites<'a> = Vec<(&'a Owner, SiteId)>;

pub fn lives(program: &Program) -> Vec<Life> {
    let mut starts: Vec<Sites> = vec![Vec::new(); program.threads.len()];
    let mut joins = starts.clone();
    for body in &program.bodies {
        for (instr, site) in &body.code {
            match instr {
                Instr::Start(thread) => starts[thread.index()].push((&body.owner, *site)),
                Instr::Join(thread) => joins[thread.index()].push((&body.owner, *site)),
                _ => {}
            }
        }
    }
    let once = |thread: usize| match starts[thread][..] {
        [] | [(Owner::Clinit(_), _)] => true,
        [(&Owner::Thread(starter), _)] => program.is_alone(starter),
        _ => false,
    };
    // A throw can skip a start under `try`, and then the join after it does not wait.
    let mut is_skippable = vec![false; program.threads.len()];
    for instr in program.instructions() {
        let Instr::Try(block) = *instr else { continue };
        for (inner, _) in &program[block].code {
            if let Instr::Start(thread) = inner {
                is_skippable[thread.index()] = true;
            }
        }
    }
    let is_tidy = |thread: usize| {
        let is_joined_after = |start: &(&Owner, SiteId)| {
            joins[thread]
                .iter()
                .all(|it| it.0 == start.0 && it.1 > start.1)
        };
        once(thread) && !is_skippable[thread] && starts[thread].iter().all(is_joined_after)
    };
    let spins = program
        .instructions()
        .any(|instr| matches!(instr, Instr::Spin));
    let mut lives = Vec::new();
    for twins in program.threads.chunk_by(|a, b| a.body == b.body) {
        let all = lives.len()..lives.len() + twins.len();
        let are_joined_alike = !spins
            && all
                .clone()
                .all(|twin| is_tidy(twin) && joins[twin] == joins[all.start]);
        lives.extend(all.map(|thread| Life {
            may_restart: !once(thread),
            is_tidy: is_tidy(thread),
            is_interchangeable: are_joined_alike || joins[thread].is_empty(),
        }));
    }
    lives
}
