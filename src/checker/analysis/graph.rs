//! The call graph: which activity can begin within which, and what each holds meanwhile.

use crate::support::id::Id;
use std::ops::Range;

use super::digraph::{Digraph, NONE};
use super::lives::{Life, lives};
use crate::model::program::{BodyId, CellId, ClassId, Instr, Locking, Owner, Program, Reading};
use crate::model::rules::{Activity, word};

pub struct CallGraph {
    /// The first nodes are the threads, each an [`Activity::Run`].
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    /// Every read and write of a static, grouped by field and in the order of each body.
    pub accesses: Vec<Access>,
    /// The strongly connected component of each node, over calls.
    pub component: Vec<u32>,
    /// Whether it can fail in some state, statics and initialization aside.
    pub fallible: Vec<bool>,
    pub threads: Vec<Life>,
    /// What `gc` prints is of interest, and that depends on every use of a loader and on every thread.
    pub collects: bool,
    /// The nodes that touch each cell.
    pub sharers: Digraph,
    /// The node and instruction of the one edge that leads to a node, if that is a plain call.
    pub sole_caller: Vec<Option<(u32, u32)>>,
    index: Vec<u32>,
    offsets: [usize; 7],
}

pub struct Node {
    pub activity: Activity,
    pub holds: Option<CellId>,
    /// What it reads or writes beside its lock. One cell may stand for several that go together.
    pub touches: Option<CellId>,
    pub edges: Range<u32>,
    /// The last instruction that throws by itself. For what is not a body, any value means that it can.
    pub throws: Option<u32>,
    /// The last instruction whose effect depends on timing, statics and locks aside.
    pub racy: Option<u32>,
    pub prints: Option<u32>,
    pub spins: bool,
    /// A definition that two threads could both get to, unless something else keeps them apart.
    pub is_unguarded: bool,
}

#[derive(Clone, Copy)]
pub struct Edge {
    pub to: u32,
    /// The instruction that it comes from, in a body.
    pub at: u32,
    pub kind: EdgeKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EdgeKind {
    Call,
    /// A call whose failure is caught.
    Try,
    Start,
    Join,
    /// JDK 8's linking looks at whether an initialization failed.
    Peek,
}

impl Edge {
    pub fn is_call(&self) -> bool {
        matches!(self.kind, EdgeKind::Call | EdgeKind::Try)
    }
}

pub struct Access {
    pub field: CellId,
    pub node: u32,
    pub at: u32,
    pub kind: Result<Reading, i32>,
}

impl CallGraph {
    pub fn new(program: &Program, output_matters: bool) -> Self {
        let bindings = program.bindings.len();
        let classes = program.classes.len();
        let mut total = 0;
        let offsets = [
            program.bodies.len(),
            bindings,
            bindings,
            classes,
            classes,
            classes,
            classes,
        ]
        .map(|size| {
            total += size;
            total - size
        });
        let mut graph = Self {
            nodes: program
                .threads
                .iter()
                .map(|_| Node::new(Activity::Run))
                .collect(),
            edges: Vec::new(),
            accesses: Vec::new(),
            component: Vec::new(),
            fallible: Vec::new(),
            threads: lives(program),
            collects: output_matters
                && program
                    .instructions()
                    .any(|instr| matches!(instr, Instr::Collect(_))),
            sharers: Digraph::new(0, std::iter::empty()),
            sole_caller: Vec::new(),
            index: vec![NONE; total],
            offsets,
        };
        let mut next = 0;
        while next < graph.nodes.len() {
            let start = graph.edges.len() as u32;
            graph.expand(program, next);
            graph.nodes[next].edges = start..graph.edges.len() as u32;
            next += 1;
        }
        graph.accesses.sort_by_key(|access| access.field);
        graph.settle(program);
        graph
    }

    fn slot(&self, activity: Activity) -> Option<usize> {
        let (kind, index) = match activity {
            Activity::Run => return None,
            Activity::Body(body) => (0, body.index()),
            Activity::Entry(binding, _) | Activity::Resolve(binding) => (1, binding.index()),
            Activity::LoadClass(binding) => (2, binding.index()),
            Activity::Define(class) | Activity::ResolveSuper(class, _) => (3, class.index()),
            Activity::Link(class) => (4, class.index()),
            Activity::Verify(class) => (5, class.index()),
            Activity::Initialize(class) => (6, class.index()),
        };
        Some(self.offsets[kind] + index)
    }

    /// The node that an activity is part of, if any thread can reach it.
    pub fn node(&self, activity: Activity) -> Option<u32> {
        Some(self.index[self.slot(activity)?]).filter(|&node| node != NONE)
    }

    pub fn edges_of(&self, node: u32) -> &[Edge] {
        let range = &self.nodes[node as usize].edges;
        &self.edges[range.start as usize..range.end as usize]
    }

    fn add_edge(&mut self, activity: Activity, at: u32, kind: EdgeKind) {
        let slot = self.slot(activity).expect("nothing calls a thread");
        if self.index[slot] == NONE {
            self.index[slot] = self.nodes.len() as u32;
            self.nodes.push(Node::new(activity));
        }
        self.edges.push(Edge {
            to: self.index[slot],
            at,
            kind,
        });
    }

    fn call(&mut self, activity: Activity) {
        self.add_edge(activity, 0, EdgeKind::Call);
    }

    fn resolve_supertypes(&mut self, program: &Program, class: ClassId) {
        for supertype in program[class].supertypes() {
            self.call(Activity::Resolve(supertype));
        }
    }

    fn expand(&mut self, program: &Program, id: usize) {
        let mut node = Node::new(self.nodes[id].activity);
        let when = |condition: bool| condition.then_some(0);
        match node.activity {
            Activity::Run => {
                node.holds = Some(program.threads[id].status);
                self.call(Activity::Body(program.threads[id].body));
            }
            Activity::Body(body) => self.expand_body(program, id as u32, &mut node, body),
            Activity::Resolve(id) => {
                let binding = &program[id];
                node.holds = program.vm_lock(binding.loader);
                node.touches = Some(binding.dictionary);
                node.racy = when(!binding.constraints.is_empty());
                node.throws = node.racy;
                self.call(Activity::LoadClass(id));
                if let Some(class) = binding.own {
                    self.resolve_supertypes(program, class);
                }
            }
            Activity::LoadClass(id) => {
                let binding = &program[id];
                node.holds = binding.lock;
                node.touches = Some(binding.dictionary);
                node.throws = when(binding.yields.is_none());
                if let Some(ask) = binding.ask {
                    let kind = if program[ask].yields.is_some() {
                        EdgeKind::Call
                    } else {
                        EdgeKind::Try
                    };
                    self.add_edge(Activity::LoadClass(ask), 0, kind);
                }
                if let Some(class) = binding.own {
                    self.call(Activity::Define(class));
                }
            }
            Activity::Define(id) => {
                let class = &program[id];
                let loader = &program[program[id].loader];
                node.holds = program.vm_lock(class.loader);
                node.touches = Some(program[class.binding].dictionary);
                // Only a lookup under a lock keeps a name from being defined twice.
                node.is_unguarded = loader.locking == Locking::None;
                node.racy =
                    when(!loader.find_loaded || !program[class.binding].constraints.is_empty());
                node.throws = node.racy.or(when(
                    class.parse_error.is_some() || class.hierarchy_error.is_some(),
                ));
                self.resolve_supertypes(program, id);
            }
            Activity::Link(id) => {
                node.touches = Some(program[id].linked);
                for supertype in program[id]
                    .supertypes()
                    .filter_map(|binding| program[binding].yields)
                {
                    if program.jdk == 8 {
                        self.add_edge(Activity::Initialize(supertype), 0, EdgeKind::Peek);
                    }
                    if program[supertype].linking_matters {
                        self.call(Activity::Link(supertype));
                    }
                }
                self.call(Activity::Verify(id));
            }
            Activity::Verify(id) => {
                node.holds = Some(program[id].link_lock);
                node.touches = Some(program[id].linked);
                if let Some(body) = program[id].verification {
                    self.call(Activity::Body(body));
                }
            }
            Activity::Initialize(id) => {
                node.holds = Some(program[id].initialization);
                for &supertype in program[id].initializes_first.iter() {
                    self.call(Activity::Initialize(supertype));
                }
                if let Some(body) = program[id].clinit {
                    self.call(Activity::Body(body));
                }
            }
            Activity::Entry(..) | Activity::ResolveSuper(..) => {
                unreachable!("these are parts of other nodes")
            }
        }
        self.nodes[id] = node;
    }

    fn expand_body(&mut self, program: &Program, id: u32, node: &mut Node, body: BodyId) {
        let body = &program[body];
        node.holds = body.monitor;
        for (at, (instr, _)) in (0..).zip(&body.code) {
            if self.collects
                && matches!(
                    instr,
                    Instr::Using(..) | Instr::Drop(_) | Instr::Keep(..) | Instr::Collect(_)
                )
            {
                node.racy = Some(at);
            }
            let mut call = |activity| self.add_edge(activity, at, EdgeKind::Call);
            match *instr {
                Instr::Entry(binding, _) | Instr::ForName(binding) | Instr::Require(binding) => {
                    call(Activity::Resolve(binding))
                }
                Instr::LoadClass(binding) => call(Activity::LoadClass(binding)),
                Instr::Link(class) if program[class].linking_matters => call(Activity::Link(class)),
                Instr::Initialize(class, _)
                    if body.nested || body.owner != Owner::Clinit(class) =>
                {
                    call(Activity::Initialize(class))
                }
                Instr::Link(_)
                | Instr::Initialize(..)
                | Instr::Work(_)
                | Instr::Keep(..)
                | Instr::Collect(_) => {}
                Instr::Call(callee) => call(Activity::Body(callee)),
                Instr::Try(callee) => {
                    node.prints = Some(at);
                    self.add_edge(Activity::Body(callee), at, EdgeKind::Try);
                }
                Instr::Using(loader, callee) => {
                    call(Activity::Body(callee));
                    let kind = Ok(Reading::Assert {
                        equal: false,
                        value: word::DROPPED as i32,
                    });
                    self.accesses.push(Access {
                        field: program.root(loader),
                        node: id,
                        at,
                        kind,
                    });
                }
                Instr::Drop(loader) => self.accesses.push(Access {
                    field: program.root(loader),
                    node: id,
                    at,
                    kind: Err(word::DROPPED as i32),
                }),
                Instr::Constrain(constraint)
                    if program[program[constraint].sides[0]].constraints.is_empty() => {}
                Instr::Constrain(_) => {
                    node.throws = Some(at);
                    node.racy = Some(at);
                }
                Instr::Get(field, reading) => self.accesses.push(Access {
                    field,
                    node: id,
                    at,
                    kind: Ok(reading),
                }),
                Instr::Put(field, value) => self.accesses.push(Access {
                    field,
                    node: id,
                    at,
                    kind: Err(value),
                }),
                Instr::Print(_) => node.prints = Some(at),
                Instr::Start(thread) => {
                    node.throws = self.threads[thread.index()]
                        .may_restart
                        .then_some(at)
                        .or(node.throws);
                    self.edges.push(Edge {
                        to: thread.0,
                        at,
                        kind: EdgeKind::Start,
                    });
                }
                Instr::Join(thread) => self.edges.push(Edge {
                    to: thread.0,
                    at,
                    kind: EdgeKind::Join,
                }),
                Instr::Throw(_) => return node.throws = Some(at),
                Instr::Spin => return node.spins = true,
            }
        }
    }

    fn settle(&mut self, program: &Program) {
        let count = self.nodes.len();
        let all = (0..count as u32)
            .flat_map(|from| self.edges_of(from).iter().map(move |edge| (from, edge)));
        let calls = Digraph::new(
            count,
            all.clone()
                .filter(|(_, edge)| edge.is_call())
                .map(|(from, edge)| (from, edge.to)),
        );
        let mut sole_caller = vec![None; count];
        let mut is_called = vec![false; count];
        for (from, edge) in all.clone() {
            let is_first = !std::mem::replace(&mut is_called[edge.to as usize], true);
            sole_caller[edge.to as usize] =
                (is_first && edge.kind == EdgeKind::Call).then_some((from, edge.at));
        }
        let failures = all
            .filter(|(_, edge)| edge.kind == EdgeKind::Call)
            .map(|(from, edge)| (edge.to, from));
        let failures = Digraph::new(count, failures);
        self.component = calls.components();
        self.sole_caller = sole_caller;
        for (id, node) in self
            .nodes
            .iter_mut()
            .enumerate()
            .filter(|(_, node)| matches!(node.activity, Activity::Define(_)))
        {
            // Loading runs no code, so a definition within itself is a circular hierarchy.
            if calls
                .successors(id as u32)
                .iter()
                .any(|&next| self.component[next as usize] == self.component[id])
            {
                node.throws = Some(0);
            }
        }
        self.fallible = failures.reach((0..count as u32).filter(|&node| {
            self.nodes[node as usize].throws.is_some() || self.nodes[node as usize].is_unguarded
        }));
        let cells = (0..)
            .zip(&self.nodes)
            .flat_map(|(id, node)| node.cells().map(move |cell| (cell.0, id)));
        self.sharers = Digraph::new(program.cells.len(), cells);
    }
}

impl Node {
    fn new(activity: Activity) -> Self {
        Self {
            activity,
            holds: None,
            touches: None,
            edges: 0..0,
            throws: None,
            racy: None,
            prints: None,
            spins: false,
            is_unguarded: false,
        }
    }

    pub fn cells(&self) -> impl Iterator<Item = CellId> + Clone + use<> {
        self.holds.into_iter().chain(self.touches)
    }
}
