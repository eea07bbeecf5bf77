//! Turns any control-flow graph into nested selections and loops, copying no code.
//!
//! Control falls to the end of each construct with a set of *pending* targets, and a variable says which one each
//! work-item is heading for. A target is placed as soon as all its edges are pending in one place, under a test of
//! that variable unless it is the only one. So source that is already structured needs no test, and work-items meet
//! again before any block that several paths lead to, which keeps barriers and sub-group operations convergent.

mod breaks;
mod carry;
mod headings;
mod repair;

use std::collections::BTreeMap;

use clvk_ir::analysis::{Cfg, Dominators, Loop, Loops};
use clvk_ir::{
    Alu, Block, BlockData, Builder, Compare, Edge, EntitySet, Function, Inst, Op, SecondaryMap, Terminator, Type,
    Unroll, Value, Values,
};
use rustc_hash::FxHashMap;

use headings::Headings;

/// Deeper selections are laid side by side instead: drivers recurse on nesting, and SPIR-V limits it.
pub const DEEPEST: u32 = 64;

/// Among more pending targets than this, each is *crowded*: see `repair`.
const CROWD: usize = 16;

/// SPIR-V's limit for one switch.
const MOST_CASES: usize = 16_383;

#[derive(Clone, Copy)]
pub enum Construct {
    Selection { merge: Block },
    Loop { merge: Block, latch: Block, unroll: Option<Unroll> },
}

#[derive(Default)]
pub struct Structure {
    /// The blocks, in the order that SPIR-V wants. A merge block is listed even if nothing reaches it.
    pub blocks: Vec<Block>,
    pub constructs: SecondaryMap<Block, Option<Construct>>,
}

impl Structure {
    /// The last block of the loop that `header` opens, if it opens one.
    pub fn latch(&self, header: Block) -> Option<Block> {
        if let Some(Construct::Loop { latch, .. }) = self.constructs[header] { Some(latch) } else { None }
    }

    /// Sends a branch straight to its merge, where an arm does nothing.
    pub fn drop_empty_arms(&mut self, function: &mut Function) {
        let mut dropped = EntitySet::new();
        for &block in &self.blocks {
            let (Some(Construct::Selection { merge }), Terminator::Branch(_, edges)) =
                (self.constructs[block], &function[block].terminator)
            else {
                continue;
            };
            let onward = |arm: usize| match &function[edges[arm].block] {
                BlockData { insts, terminator: Terminator::Jump(edge), .. }
                    if insts.is_empty() && edge.block == merge =>
                {
                    Some((arm, edge.clone()))
                }
                _ => None,
            };
            if let Some((arm, edge)) = (0..2).find_map(onward).filter(|_| edges.iter().all(|it| it.block != merge)) {
                dropped.insert(std::mem::replace(&mut function[block].terminator.edges_mut()[arm], edge).block);
            }
        }
        self.blocks.retain(|&block| !dropped.contains(block));
    }
}

/// How many edges lead to each target, by its position in reverse postorder.
type Pending = BTreeMap<usize, usize>;

/// Control that has reached the end of an unterminated block. `None` where all paths have left.
type Flow = Option<(Block, Pending)>;

struct OpenLoop {
    /// For one that runs once, the real loop around it, if there is one.
    id: Option<Loop>,
    /// What it and the others that run once within that loop are there to break to.
    break_targets: Vec<Block>,
    merge: Block,
    exits: Pending,
    /// Drivers mishandle leaving a loop from inside a switch, so that waits for the switch's end.
    switches: u32,
}

struct Structuriser<'a> {
    function: &'a mut Function,
    cfg: &'a Cfg,
    loops: &'a Loops,
    structure: Structure,
    open_loops: Vec<OpenLoop>,
    /// The original edges, each with the block where it is now taken.
    taken: Vec<(Block, Edge)>,
    headings: Headings,
    /// Stand-ins for the target variable, at the start of their blocks.
    reads: Vec<(Block, Value)>,
    crowded: EntitySet<Block>,
    /// See `breaks`.
    break_targets: SecondaryMap<Block, Option<Block>>,
    deepest: u32,
}

/// Selections nest at most `deepest` deep, which is from 3 to [`DEEPEST`], and two more for each loop beyond that.
pub fn run(function: &mut Function, deepest: u32, may_add_loops: bool) -> Structure {
    clvk_passes::make_reducible(function);
    split_switches(function);
    if deepest == DEEPEST {
        split_returns(function);
    }
    let break_targets = if may_add_loops { breaks::prepare(function) } else { SecondaryMap::new() };
    let cfg = &Cfg::new(function);
    let loops = &Loops::new(cfg, &Dominators::new(cfg));
    let mut structuriser = Structuriser {
        function,
        cfg,
        loops,
        structure: Structure::default(),
        open_loops: vec![],
        taken: vec![],
        headings: Headings::default(),
        reads: vec![],
        crowded: EntitySet::new(),
        break_targets,
        deepest,
    };
    let flow = structuriser.block(cfg.order[0], 0);
    let rest = structuriser.sequence(flow, 0);
    assert!(rest.is_none(), "every target of a reducible graph becomes ready");
    let Structuriser { structure, taken, headings, reads, crowded, break_targets, .. } = structuriser;
    repair::run(function, cfg, taken, &headings.settings, &reads, &crowded, !break_targets.is_empty());
    structure
}

/// Moves the cases that do not fit a switch to another, which its default leads to.
fn split_switches(function: &mut Function) {
    let mut blocks = function.reverse_postorder();
    while let Some(block) = blocks.pop() {
        let rest = function.blocks.next_key();
        if let Terminator::Switch { value, cases, edges } = &mut function[block].terminator
            && cases.len() > MOST_CASES
        {
            let later = Terminator::Switch {
                value: *value,
                cases: cases.split_off(MOST_CASES),
                edges: edges.split_off(MOST_CASES),
            };
            edges.push(rest.into());
            blocks.push(function.add_block());
            function[rest].terminator = later;
        }
    }
}

/// Gives each edge to a bare return its own, so that an early return leaves the rest of the kernel unnested. A
/// loop's exits keep theirs in common, or a test would have to choose among them.
fn split_returns(function: &mut Function) {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    for &block in cfg.order.iter().filter(|&&block| loops.depth(block) == 0) {
        let mut terminator = std::mem::take(&mut function[block].terminator);
        for edge in terminator.edges_mut() {
            if function[edge.block].insts.is_empty() && ends(function, edge.block) {
                *edge = function.add_block().into();
                function[edge.block].terminator = Terminator::Return(None);
            }
        }
        function[block].terminator = terminator;
    }
}

fn ends(function: &Function, block: Block) -> bool {
    function[block].terminator.edges().is_empty()
}

fn add_all(total: &mut Pending, mut more: Pending) {
    if total.len() < more.len() {
        std::mem::swap(total, &mut more);
    }
    for (target, edges) in more {
        *total.entry(target).or_default() += edges;
    }
}

impl Structuriser<'_> {
    fn new_block(&mut self) -> Block {
        self.function.add_block()
    }

    fn place(&mut self, block: Block) -> Block {
        self.structure.blocks.push(block);
        block
    }

    fn jump(&mut self, from: Block, to: Block) {
        self.function[from].terminator = Terminator::Jump(to.into());
    }

    fn select(&mut self, block: Block, condition: Value, arms: [Block; 2], merge: Block) {
        self.function[block].terminator = Terminator::Branch(condition, arms.map(Edge::from));
        self.structure.constructs[block] = Some(Construct::Selection { merge });
    }

    fn leaves_loop(&self, target: usize) -> bool {
        let block = self.cfg.order[target];
        let is_outside = |id| !self.loops.contains(id, block);
        self.open_loops
            .last()
            .is_some_and(|open| open.id.is_some_and(is_outside) || open.break_targets.contains(&block))
    }

    fn innermost_loop(&self) -> Option<Loop> {
        self.open_loops.last()?.id
    }

    /// Whether all edges into the target are among these, its loop's back edges aside.
    fn is_ready(&self, target: usize, edges: usize) -> bool {
        let block = self.cfg.order[target];
        let is_open_header = self.innermost_loop().is_some_and(|id| self.loops.headed_by(block) == Some(id));
        let forward = self.cfg.predecessors(block).partition_point(|edge| self.cfg.position(edge.block) < target);
        edges == forward && !is_open_header && !self.leaves_loop(target)
    }

    /// Takes `count` equal edges at the end of `block`.
    fn take(&mut self, block: Block, edge: Edge, count: usize) -> Flow {
        let pending = Pending::from([(self.cfg.position(edge.block), count)]);
        self.headings.set(block, self.cfg.position(edge.block));
        self.taken.push((block, edge));
        self.break_out(Some((block, pending)))
    }

    /// Sends the work-items whose targets lie outside the innermost loop to its end.
    fn break_out(&mut self, flow: Flow) -> Flow {
        let (block, pending) = flow?;
        let Some(&OpenLoop { merge, switches: 0, .. }) = self.open_loops.last() else { return Some((block, pending)) };
        let (leaving, staying): (Pending, Pending) =
            pending.into_iter().partition(|&(target, _)| self.leaves_loop(target));
        let flow = if leaving.is_empty() {
            Some((block, staying))
        } else if staying.is_empty() {
            self.jump(block, merge);
            None
        } else {
            let [leave, stay] = [self.new_block(), self.new_block()].map(|block| self.place(block));
            let leaves = self.heads_for(block, leaving.keys().copied());
            self.select(block, leaves, [leave, stay], stay);
            self.jump(leave, merge);
            Some((stay, staying))
        };
        add_all(&mut self.open_loops.last_mut()?.exits, leaving);
        flow
    }

    /// Tests the target variable. Several targets are pending only in a fresh merge block, which has set nothing.
    fn heads_for(&mut self, block: Block, targets: impl Iterator<Item = usize>) -> Value {
        let variable = self.function.values.push(Inst::new(Op::BlockParam, Type::I32, &[]));
        self.reads.push((block, variable));
        let mut builder = Builder::new(self.function, block);
        let tests: Values = targets
            .map(|target| builder.compare_with(Compare::Eq, variable, self.headings.number(target).into()))
            .collect();
        tests[1..].iter().fold(tests[0], |any, &test| builder.alu(Alu::Or, &[any, test]))
    }

    /// Places targets for as long as one is ready.
    fn sequence(&mut self, mut flow: Flow, depth: u32) -> Flow {
        loop {
            let (block, mut pending) = flow?;
            let ready = pending.iter().find(|&(&target, &edges)| self.is_ready(target, edges));
            let Some((&target, _)) = ready.filter(|_| depth < self.deepest) else { return Some((block, pending)) };
            if pending.len() > CROWD {
                self.crowded.insert(self.cfg.order[target]);
            }
            pending.remove(&target);
            flow = if pending.is_empty() {
                self.enter(block, target, depth)
            } else {
                let (arm, merge) = (self.new_block(), self.new_block());
                let chosen = self.heads_for(block, [target].into_iter());
                self.select(block, chosen, [arm, merge], merge);
                self.place(arm);
                let inner = self.enter(arm, target, depth + 1);
                let inner = self.sequence(inner, depth + 1);
                self.fall(inner, merge, &mut pending);
                Some((self.place(merge), pending))
            };
        }
    }

    fn fall(&mut self, flow: Flow, merge: Block, total: &mut Pending) {
        if let Some((block, pending)) = flow {
            self.jump(block, merge);
            add_all(total, pending);
        }
    }

    /// Places a merge block, and goes on from it if anything arrives.
    fn merged(&mut self, merge: Block, pending: Pending) -> Flow {
        self.place(merge);
        self.break_out((!pending.is_empty()).then_some((merge, pending)))
    }

    fn enter(&mut self, from: Block, target: usize, depth: u32) -> Flow {
        let block = self.cfg.order[target];
        self.headings.release(target);
        if let Some(target) = self.break_targets[block].filter(|_| depth < self.deepest / 2) {
            let outer = self.open_loops.last().into_iter().flat_map(|open| open.break_targets.iter().copied());
            return self.enter_loop(from, block, self.innermost_loop(), outer.chain([target]).collect(), depth + 1);
        }
        let Some(id) = self.loops.headed_by(block) else {
            self.jump(from, block);
            return self.block(block, depth);
        };
        // The loop's own level must place whatever is left.
        self.enter_loop(from, block, Some(id), Vec::new(), (depth + 1).min(self.deepest - 2))
    }

    /// A loop with `break_targets` runs once.
    fn enter_loop(
        &mut self,
        from: Block,
        first: Block,
        id: Option<Loop>,
        break_targets: Vec<Block>,
        depth: u32,
    ) -> Flow {
        let [header, latch, merge] = [(); 3].map(|()| self.new_block());
        self.jump(from, header);
        self.place(header);
        self.jump(header, first);
        self.structure.constructs[header] = Some(Construct::Loop { merge, latch, unroll: self.function[first].unroll });
        let runs_once = !break_targets.is_empty();
        self.open_loops.push(OpenLoop { id, break_targets, merge, exits: Pending::new(), switches: 0 });
        let body = self.block(first, depth);
        let body = self.sequence(body, depth);
        let mut exits = self.open_loops.pop()?.exits;
        match runs_once {
            true => self.fall(body, merge, &mut exits),
            false => self.fall(body, latch, &mut Pending::new()),
        }
        self.headings.release(self.cfg.position(first));
        self.place(latch);
        self.jump(latch, header);
        self.merged(merge, exits)
    }

    fn block(&mut self, block: Block, depth: u32) -> Flow {
        self.place(block);
        match std::mem::replace(&mut self.function[block].terminator, Terminator::Return(None)) {
            Terminator::Return(_) | Terminator::Unreachable => None,
            Terminator::Jump(edge) => self.take(block, edge, 1),
            Terminator::Branch(condition, edges) => self.branch(block, condition, edges, depth),
            Terminator::Switch { value, cases, edges } => self.switch(block, value, cases, edges, depth),
        }
    }

    fn arm(&mut self, arm: Block, edge: Edge, count: usize, depth: u32) -> Flow {
        self.place(arm);
        let flow = self.take(arm, edge, count);
        self.sequence(flow, depth + 1)
    }

    fn branch(&mut self, block: Block, condition: Value, edges: [Edge; 2], depth: u32) -> Flow {
        let arms = [self.new_block(), self.new_block()];
        // If the first arm leaves, the second needs no nesting; so one that is likely to goes first.
        let leaves = |edge: &Edge| {
            let is_unplaced = self.cfg.position(edge.block) > self.cfg.position(block);
            self.leaves_loop(self.cfg.position(edge.block)) || is_unplaced && ends(self.function, edge.block)
        };
        let (first, second) = if leaves(&edges[1]) && !leaves(&edges[0]) { (1, 0) } else { (0, 1) };
        let Some(flow) = self.arm(arms[first], edges[first].clone(), 1, depth) else {
            self.select(block, condition, arms, arms[second]);
            self.place(arms[second]);
            return self.take(arms[second], edges[second].clone(), 1);
        };
        let (merge, mut pending) = (self.new_block(), Pending::new());
        self.select(block, condition, arms, merge);
        self.fall(Some(flow), merge, &mut pending);
        let flow = self.arm(arms[second], edges[second].clone(), 1, depth);
        self.fall(flow, merge, &mut pending);
        self.merged(merge, pending)
    }

    fn switch(&mut self, block: Block, value: Value, cases: Vec<u64>, edges: Vec<Edge>, depth: u32) -> Flow {
        let mut arms: Vec<(Block, Edge, usize)> = Vec::new();
        let mut numbers = FxHashMap::default();
        let mut to_arms = Vec::new();
        for edge in edges {
            let number = *numbers.entry((edge.block, edge.args.clone())).or_insert_with(|| {
                arms.push((self.function.add_block(), edge, 0));
                arms.len() - 1
            });
            arms[number].2 += 1;
            to_arms.push(arms[number].0.into());
        }
        let (merge, mut pending) = (self.new_block(), Pending::new());
        self.function[block].terminator = Terminator::Switch { value, cases, edges: to_arms };
        self.structure.constructs[block] = Some(Construct::Selection { merge });
        self.open_loops.last_mut().into_iter().for_each(|open| open.switches += 1);
        for (arm, edge, count) in arms {
            let flow = self.arm(arm, edge, count, depth);
            self.fall(flow, merge, &mut pending);
        }
        self.open_loops.last_mut().into_iter().for_each(|open| open.switches -= 1);
        self.merged(merge, pending)
    }
}
