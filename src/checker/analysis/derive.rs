//! Derives the graph from the rules, by giving each frame every reply that it can get.
//!
//! An operation is tried on each value that its cell has now or that some point writes there. That
//! alone would have every assertion fail and every class defined twice. So a value that makes an
//! operation throw is *assumed* not to occur, as is a thread finding its own hold on a cell. The
//! caller checks these assumptions on the graph, and admits those that it cannot prove.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::graph::{Edge, Graph, ME, MINE, Next, PointId, ProcedureId, THEIRS, Write, abstracted};
use crate::model::program::{CellId, Program};
use crate::model::rules::{
    Access, Activity, FREE, Frame, Op, Query, Reply, Role, State, Step, Thread, step,
};
use crate::support::id::{Id, IdVec};

/// That a point never finds this value in its cell, or never gets this answer to its query.
#[derive(Clone, Copy)]
pub struct Assumption {
    pub point: PointId,
    pub value: u32,
}

/// What is needed to go on with a graph.
pub struct Derivation {
    pub assumptions: Vec<Assumption>,
    makes_assumptions: bool,
    by_activity: FxHashMap<Activity, ProcedureId>,
    /// For each cell that has been used, the place of its entry in `uses`.
    places: IdVec<CellId, u32>,
    uses: Vec<Uses>,
    known_values: FxHashSet<(CellId, u32)>,
    contexts: Vec<u32>,
    tasks: Vec<Task>,
}

#[derive(Default)]
struct Uses {
    values: SmallVec<[u32; 4]>,
    readers: SmallVec<[PointId; 4]>,
}

enum Task {
    Begin(ProcedureId),
    Expand(PointId),
    Store(CellId, u32),
}

/// With more values than this, a cell's are looked up by hash.
const FEW_VALUES: usize = 8;

pub fn derive<'a>(program: &'a Program, state: &State) -> (Graph<'a>, Derivation) {
    let mut graph = Graph::new(program, state);
    let mut contexts: Vec<_> = program
        .threads
        .iter()
        .map(|thread| thread.context.0)
        .collect();
    contexts.sort_unstable();
    contexts.dedup();
    let mut derivation = Derivation {
        assumptions: Vec::new(),
        makes_assumptions: true,
        by_activity: FxHashMap::default(),
        places: IdVec::filled(0, program.cells.len()),
        uses: vec![Uses::default()],
        known_values: FxHashSet::default(),
        contexts,
        tasks: Vec::new(),
    };
    let mut resumed = FxHashMap::default();
    for thread in &state.threads {
        derivation.resume(&mut graph, thread, &mut resumed);
        derivation.work(&mut graph);
    }
    graph.index_writes();
    (graph, derivation)
}

impl Derivation {
    /// Adds to the graph what follows if these assumptions are false.
    pub fn admit(&mut self, graph: &mut Graph, assumptions: Vec<Assumption>) {
        for Assumption { point, value } in assumptions {
            match graph.points[point].op() {
                Some(op) => {
                    let outcomes: SmallVec<[_; 2]> = graph.outcomes(op, value).collect();
                    for (new, reply) in outcomes {
                        self.carry_out(graph, point, op, value, new, reply);
                    }
                }
                None => self.follow(graph, point, Ok(value)),
            }
            self.work(graph);
        }
        graph.index_writes();
    }

    /// Gives up assuming anything.
    pub fn admit_all(&mut self, graph: &mut Graph) {
        self.makes_assumptions = false;
        let all = std::mem::take(&mut self.assumptions);
        self.admit(graph, all);
    }

    /// Makes a procedure of each frame of the thread. Threads that are at the same place share them.
    fn resume(
        &mut self,
        graph: &mut Graph,
        thread: &Thread,
        resumed: &mut FxHashMap<(Frame, Next), ProcedureId>,
    ) {
        for &(cell, value) in &thread.private {
            self.tasks.push(Task::Store(cell, value));
        }
        let mut next = thread.pending.map_or(Next::Spin, Next::Op);
        for &frame in thread.stack.iter().rev() {
            let mut add = || {
                let procedure = graph.add_procedure(frame);
                graph.procedures[procedure].entry = self.point(graph, procedure, frame, next);
                procedure
            };
            let is_bottom = matches!(frame.activity, Activity::Run(_));
            next = Next::Call(if is_bottom {
                let bottom = add();
                *graph.bottoms[thread.id].insert(bottom)
            } else {
                *resumed.entry((frame, next)).or_insert_with(add)
            });
        }
    }

    fn procedure(&mut self, graph: &mut Graph, activity: Activity) -> ProcedureId {
        let fresh = ProcedureId::new(graph.procedures.len());
        let procedure = *self.by_activity.entry(activity).or_insert(fresh);
        if procedure == fresh {
            graph.add_procedure(Frame::new(activity));
            self.tasks.push(Task::Begin(procedure));
        }
        procedure
    }

    fn point(
        &mut self,
        graph: &mut Graph,
        procedure: ProcedureId,
        frame: Frame,
        next: Next,
    ) -> PointId {
        let fresh = PointId::new(graph.points.len());
        let point = graph.point(procedure, frame, next);
        if point == fresh {
            self.tasks.push(Task::Expand(point));
        }
        point
    }

    /// Runs the rule up to its next point. Also says whether it made output on the way.
    fn advance(
        &mut self,
        graph: &mut Graph,
        procedure: ProcedureId,
        mut frame: Frame,
        mut reply: Reply,
    ) -> (PointId, bool) {
        let mut prints = false;
        let next = loop {
            match step(graph.program, &mut frame, reply) {
                Step::Effect(effect) => prints |= effect.is_output(),
                Step::Op(op) => break Next::Op(op),
                Step::Private(op) => break Next::Private(op),
                Step::Call(activity) => break Next::Call(self.procedure(graph, activity)),
                Step::Ask(query) => break Next::Ask(query),
                Step::Return(result) => break Next::Return(result),
                Step::Spin => break Next::Spin,
            }
            reply = Ok(FREE);
        };
        (self.point(graph, procedure, frame, next), prints)
    }

    fn work(&mut self, graph: &mut Graph) {
        while let Some(task) = self.tasks.pop() {
            match task {
                Task::Begin(procedure) => {
                    let frame = Frame::new(graph.procedures[procedure].activity);
                    let (entry, prints) = self.advance(graph, procedure, frame, Ok(FREE));
                    graph.procedures[procedure].entry = entry;
                    graph.procedures[procedure].prints_at_once = prints;
                }
                Task::Expand(point) => self.expand(graph, point),
                Task::Store(cell, value) => self.store(graph, cell, value),
            }
        }
    }

    fn expand(&mut self, graph: &mut Graph, point: PointId) {
        let procedure = graph.points[point].procedure;
        match graph.points[point].next {
            Next::Op(op) | Next::Private(op) => {
                let footprint = op.footprint(graph.program);
                // The rule goes on alike whether a monitor is free or its thread's own.
                if !footprint.reads() || footprint.role == Role::Enter {
                    return self.try_on(graph, point, op, FREE);
                }
                let place = self.place(graph, op.cell);
                self.uses[place].readers.push(point);
                for index in 0..self.uses[place].values.len() {
                    self.try_on(graph, point, op, self.uses[place].values[index]);
                }
            }
            Next::Call(callee) => {
                graph.procedures[callee].callers.push(point);
                for exit in graph.procedures[callee].exits.clone() {
                    let Next::Return(result) = graph.points[exit].next else {
                        unreachable!("an exit returns")
                    };
                    self.follow(graph, point, result);
                }
            }
            Next::Return(result) => {
                graph.procedures[procedure].exits.push(point);
                for index in 0..graph.procedures[procedure].callers.len() {
                    self.follow(graph, graph.procedures[procedure].callers[index], result);
                }
            }
            Next::Ask(Query::Holds(_)) => {
                self.follow(graph, point, Ok(0));
                if self.makes_assumptions {
                    self.assumptions.push(Assumption { point, value: 1 });
                } else {
                    self.follow(graph, point, Ok(1));
                }
            }
            Next::Ask(Query::Context) => {
                for index in 0..self.contexts.len() {
                    self.follow(graph, point, Ok(self.contexts[index]));
                }
            }
            Next::Spin => {}
        }
    }

    fn place(&mut self, graph: &Graph, cell: CellId) -> usize {
        if self.places[cell] == 0 {
            self.places[cell] = self.uses.len() as u32;
            self.uses.push(Uses {
                values: smallvec![graph.initial(cell)],
                readers: SmallVec::new(),
            });
        }
        self.places[cell] as usize
    }

    fn store(&mut self, graph: &mut Graph, cell: CellId, value: u32) {
        let place = self.place(graph, cell);
        let values = &mut self.uses[place].values;
        let is_known = values.iter().take(FEW_VALUES).any(|&known| known == value)
            || (values.len() >= FEW_VALUES && !self.known_values.insert((cell, value)));
        if is_known {
            return;
        }
        values.push(value);
        for index in 0..self.uses[place].readers.len() {
            let reader = self.uses[place].readers[index];
            let op = graph.points[reader]
                .op()
                .expect("a reader has an operation");
            self.try_on(graph, reader, op, value);
        }
    }

    fn try_on(&mut self, graph: &mut Graph, point: PointId, op: Op, value: u32) {
        let is_claim = value == THEIRS && op.footprint(graph.program).role == Role::Claim;
        let old = if is_claim { MINE } else { value };
        let mut is_assumed = false;
        for &condition in op.possible_conditions(graph.program, &graph.start) {
            match op.transition(graph.program, ME, old, condition) {
                Some((_, Err(_))) if self.makes_assumptions => is_assumed = true,
                Some((new, reply)) => self.carry_out(graph, point, op, old, new, reply),
                None => {}
            }
        }
        if is_assumed {
            self.assumptions.push(Assumption { point, value });
        }
    }

    fn carry_out(
        &mut self,
        graph: &mut Graph,
        point: PointId,
        op: Op,
        old: u32,
        new: u32,
        reply: Reply,
    ) {
        if new != old || op.footprint(graph.program).access == Access::Write {
            let value = abstracted(&graph.program[op.cell], new);
            graph.writes.push(Write {
                cell: op.cell,
                value,
                point,
            });
            self.tasks.push(Task::Store(op.cell, value));
        }
        self.follow(graph, point, reply);
    }

    fn follow(&mut self, graph: &mut Graph, from: PointId, reply: Reply) {
        let is_op = graph.points[from].op().is_some();
        if is_op && graph.edges_from(from).any(|edge| edge.reply == Some(reply)) {
            return;
        }
        let (to, prints) = self.advance(
            graph,
            graph.points[from].procedure,
            *graph.frame(from),
            reply,
        );
        // A static can have very many values, and a plain read goes on alike for all.
        if let Some(last) = graph.points[from].last_out
            && graph.edges[last].to == to
            && graph.points[from]
                .op()
                .is_some_and(|op| !op.footprint(graph.program).role.can_block())
        {
            graph.edges[last].reply = None;
            graph.edges[last].prints |= prints;
            return;
        }
        let previous_out = graph.points[from].last_out;
        let previous_in = graph.points[to].last_in;
        let edge = graph.edges.push(Edge {
            from,
            to,
            reply: Some(reply),
            prints,
            previous_out,
            previous_in,
        });
        graph.points[from].last_out = Some(edge);
        graph.points[to].last_in = Some(edge);
    }
}
