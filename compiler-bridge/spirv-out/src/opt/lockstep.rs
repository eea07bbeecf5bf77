//! Copies a kernel so that one invocation runs several of its work-items together.
//!
//! What is the same for all of them is computed once. Where they may take different paths, each runs alone up to the
//! block where those paths meet.

use clvk_ir::analysis::Cfg;
use clvk_ir::{
    Alu, Block, BlockData, Builder, Edge, Effect, Function, Inst, Op, SecondaryMap, Terminator, Type, Value,
};

/// A set of blocks, by their positions.
type Blocks = u128;

/// One work-item's copies of the kernel's values. Those of its ids are given.
pub type Item = SecondaryMap<Value, Option<Value>>;

/// A kernel's blocks as they were before any was copied, and how the work-items differ.
pub struct Lockstep {
    /// In reverse postorder, each with the positions of its successors.
    blocks: Vec<(BlockData, Vec<usize>)>,
    ids: Vec<Value>,
    varies: SecondaryMap<Value, bool>,
    /// The kernel is `head; if (guard) body;`, the head writes nothing, and this edge of its branch leads to the body.
    guard: Option<usize>,
    /// For each block, the first that every path from it goes through.
    joins: Vec<usize>,
    /// The blocks that each work-item runs alone.
    apart: Blocks,
}

/// Whether no order of work-items, between their barriers, can give the instruction another meaning.
pub fn is_plain(inst: &Inst) -> bool {
    match inst.op {
        Op::Load(access) | Op::Store(access) => !access.volatile,
        Op::Image(_) | Op::Barrier => true,
        op => op.effect() == Effect::Pure,
    }
}

fn members(blocks: Blocks) -> impl Iterator<Item = usize> {
    (0..Blocks::BITS as usize).filter(move |position| blocks >> position & 1 != 0)
}

fn copy_of(item: &Item, value: Value) -> Value {
    item[value].unwrap_or(value)
}

/// Leaves one block that returns, and gives it.
fn join_returns(function: &mut Function) -> Block {
    let (blocks, exit) = (function.reverse_postorder(), function.add_block());
    for block in blocks {
        if function[block].terminator.edges().is_empty() {
            function[block].terminator = Terminator::Jump(exit.into());
        }
    }
    function[exit].terminator = Terminator::Return(None);
    exit
}

/// The immediate post-dominators. `None` if some block cannot reach the end.
fn joins(blocks: &[(BlockData, Vec<usize>)]) -> Option<Vec<usize>> {
    let (mut later, mut changed) = (vec![Blocks::MAX; blocks.len()], true);
    while std::mem::take(&mut changed) {
        for (position, (_, successors)) in blocks.iter().enumerate().rev() {
            let common = successors.iter().map(|&next| later[next]).reduce(|all, set| all & set).unwrap_or(0);
            changed |= std::mem::replace(&mut later[position], common | 1 << position) != later[position];
        }
    }
    let join = |(position, &set): (usize, &Blocks)| match set & !(1 << position) {
        0 => Some(position),
        rest => later.iter().position(|&others| others == rest),
    };
    later.iter().enumerate().map(join).collect()
}

impl Lockstep {
    /// `ids` are the values in which the work-items differ. `None` if they could part around a barrier.
    pub fn new(function: &mut Function, ids: Vec<Value>, may_have_guard: bool) -> Option<Self> {
        let exit = join_returns(function);
        let cfg = Some(Cfg::new(function)).filter(|cfg| cfg.order.len() < Blocks::BITS as usize)?;
        let successors = |block: Block| function[block].terminator.edges().iter().map(|it| cfg.position(it.block));
        let blocks: Vec<_> = cfg.order.iter().map(|&it| (function[it].clone(), successors(it).collect())).collect();
        let entry = &function[function.entry()];
        let returns = |edge: &Edge| {
            function[edge.block].insts.is_empty() && function[edge.block].terminator == Terminator::Jump(exit.into())
        };
        let guard = match &entry.terminator {
            _ if entry.insts.iter().any(|&value| function[value].op.effect() == Effect::Writes) => None,
            Terminator::Branch(_, edges) if may_have_guard => (0..2).find(|&taken| returns(&edges[1 - taken])),
            _ => None,
        };
        let mut varies = SecondaryMap::new();
        ids.iter().for_each(|&id| varies[id] = true);
        let mut lockstep = Self { joins: joins(&blocks)?, blocks, ids, varies, guard, apart: 0 };
        while lockstep.sweep(function, &cfg) {}

        // A block with two copies for one work-item would leave its values with two definitions.
        let starts = members(!lockstep.apart).take_while(|&it| it < cfg.order.len()).flat_map(|position| {
            let successors = &lockstep.blocks[position].1;
            successors.chunks(if lockstep.parts_at(position) { successors.len() } else { 1 })
        });
        let copies: u32 = starts.map(|starts| lockstep.reached(starts, lockstep.apart).count_ones()).sum();
        let mut alone = members(lockstep.apart).flat_map(|position| &lockstep.blocks[position].0.insts);
        (copies == lockstep.apart.count_ones() && alone.all(|&it| function[it].op != Op::Barrier)).then_some(lockstep)
    }

    /// Says whether it found more that varies.
    fn sweep(&mut self, function: &Function, cfg: &Cfg) -> bool {
        let (apart, mut changed) = (self.apart, false);
        for (position, &block) in cfg.order.iter().enumerate() {
            for (index, value) in function.defined_in(block).enumerate() {
                let passed = || cfg.predecessors(block).iter().map(|it| (it.block, it.get(function).args[index]));
                let found = match function[value].op {
                    _ if self.is_apart(position) => true,
                    Op::BlockParam => {
                        let is_chosen = |from: usize| self.is_apart(from) || self.parts_at(from);
                        let mut chosen = passed().filter(|it| is_chosen(cfg.position(it.0))).map(|it| it.1);
                        passed().any(|it| self.varies[it.1]) || chosen.next().is_some_and(|a| chosen.any(|b| a != b))
                    }
                    _ => function[value].args.iter().any(|&operand| self.varies[operand]),
                };
                changed |= found && !std::mem::replace(&mut self.varies[value], true);
            }
            if self.parts_at(position) {
                self.apart |= self.reached(&self.blocks[position].1, !(1 << self.joins[position]));
            }
        }
        changed || apart != self.apart
    }

    pub fn varies(&self, value: Value) -> bool {
        self.varies[value]
    }

    /// Whether each work-item runs the block at this position of the reverse postorder alone.
    pub fn is_apart(&self, position: usize) -> bool {
        self.apart >> position & 1 != 0
    }

    /// Whether all work-items that pass the guard take the same path.
    pub fn never_parts(&self) -> bool {
        (0..self.blocks.len()).all(|position| !self.parts_at(position))
    }

    fn parts_at(&self, position: usize) -> bool {
        let is_guard = position == 0 && self.guard.is_some();
        !is_guard && self.blocks[position].0.terminator.operand().is_some_and(|operand| self.varies[operand])
    }

    fn reached(&self, starts: &[usize], within: Blocks) -> Blocks {
        let (mut found, mut pending): (Blocks, _) = (0, starts.to_vec());
        while let Some(position) = pending.pop() {
            if (within & !found) >> position & 1 != 0 {
                found |= 1 << position;
                pending.extend(&self.blocks[position].1);
            }
        }
        found
    }

    /// Continues the builder's block with the items' work, and then goes to `done`. Goes to `otherwise`, having written
    /// nothing, unless all pass the guard.
    pub fn copy(&self, builder: &mut Builder, items: &mut [Item], otherwise: Block, done: Block) {
        let copies: Vec<_> = self.blocks.iter().map(|_| builder.function.add_block()).collect();
        builder.jump(copies[0], &[]);
        for (position, (data, successors)) in self.blocks.iter().enumerate().filter(|it| !self.is_apart(it.0)) {
            self.copy_block(builder, data, copies[position], items);
            if self.parts_at(position) {
                let join = self.copy_apart(builder, &data.terminator, successors, self.joins[position], items, &copies);
                builder.terminate(Terminator::Jump(join));
                continue;
            }
            let mut terminator = data.terminator.clone();
            terminator.uses_mut().for_each(|used| *used = copy_of(&items[0], *used));
            for ((edge, old), &next) in terminator.edges_mut().iter_mut().zip(data.terminator.edges()).zip(successors) {
                *edge = if self.is_apart(next) {
                    let start = builder.function.add_block();
                    let (builder, entry) = (&mut Builder::new(builder.function, start), Terminator::Jump(old.clone()));
                    let join = self.copy_apart(builder, &entry, &[next], next, items, &copies);
                    builder.terminate(Terminator::Jump(join));
                    start.into()
                } else {
                    self.edge(next, &copies, items.len(), |item, index| copy_of(&items[item], old.args[index]))
                };
            }
            match self.guard.zip(data.terminator.operand()).filter(|_| position == 0) {
                Some((taken, condition)) => {
                    let all = items.iter().fold(builder.constant(Type::BOOL, 1), |all, item| {
                        let runs = builder.alu_with(Alu::Xor, copy_of(item, condition), taken as u64);
                        builder.alu(Alu::And, &[all, runs])
                    });
                    builder.branch(all, terminator.edges()[taken].clone(), otherwise);
                }
                None if successors.is_empty() => builder.jump(done, &[]),
                None => builder.terminate(terminator),
            }
        }
    }

    /// Runs each item in turn from `entry` to the first block, from `join` on, that they run together. Gives the edge there.
    fn copy_apart(
        &self,
        builder: &mut Builder,
        entry: &Terminator,
        starts: &[usize],
        mut join: usize,
        items: &mut [Item],
        copies: &[Block],
    ) -> Edge {
        while self.is_apart(join) {
            join = self.joins[join];
        }
        let (region, mut own, mut results) = (self.reached(starts, self.apart), copies.to_vec(), Vec::new());
        for item in items.chunks_mut(1) {
            members(region | 1 << join).for_each(|position| own[position] = builder.function.add_block());
            let end = |builder: &mut Builder, item: &Item, terminator: &Terminator, successors: &[usize]| {
                let mut terminator = terminator.clone();
                terminator.uses_mut().for_each(|used| *used = copy_of(item, *used));
                terminator.edges_mut().iter_mut().zip(successors).for_each(|(edge, &next)| edge.block = own[next]);
                builder.terminate(terminator);
            };
            end(builder, &item[0], entry, starts);
            for position in members(region) {
                let (data, successors) = &self.blocks[position];
                self.copy_block(builder, data, own[position], item);
                end(builder, &item[0], &data.terminator, successors);
            }
            builder.block = own[join];
            let result = |&param| builder.function.add_block_param(own[join], builder.ty(param));
            results.push(Vec::from_iter(self.blocks[join].0.params.iter().map(result)));
        }
        self.edge(join, copies, items.len(), |item, index| results[item][index])
    }

    /// To the copy of a block that the items run together. `argument` gives what an item passes to a parameter.
    fn edge(&self, to: usize, copies: &[Block], items: usize, argument: impl Fn(usize, usize) -> Value) -> Edge {
        let mut edge = Edge::from(copies[to]);
        for (index, &param) in self.blocks[to].0.params.iter().enumerate() {
            edge.args.extend((0..if self.varies[param] { items } else { 1 }).map(|item| argument(item, index)));
        }
        edge
    }

    fn copy_block(&self, builder: &mut Builder, data: &BlockData, copy: Block, items: &mut [Item]) {
        builder.block = copy;
        builder.function[copy].unroll = data.unroll;
        for &value in data.params.iter().chain(&data.insts).filter(|value| !self.ids.contains(value)) {
            for number in 0..items.len() {
                let mut inst = builder.function[value].clone();
                inst.args.iter_mut().for_each(|operand| *operand = copy_of(&items[number], *operand));
                items[number][value] = Some(match inst.op {
                    _ if number > 0 && !self.varies[value] => copy_of(&items[0], value),
                    Op::BlockParam => builder.function.add_block_param(copy, inst.ty),
                    _ => builder.push(inst),
                });
            }
        }
    }
}
