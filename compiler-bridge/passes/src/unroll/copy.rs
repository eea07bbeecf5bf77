//! Chains copies of loops, and mends the uses of their values that lie outside them.

use clvk_ir::analysis::{Cfg, Dominators};
use clvk_ir::{Block, EntityRef, Function, Ssa, Terminator, Value};
use rustc_hash::FxHashMap;

use super::Plan;

/// For each value that is used outside its loop, the blocks that define it or a copy of it.
type Definitions = FxHashMap<Value, Vec<(Block, Value)>>;

pub fn unroll(function: &mut Function, plans: &[Plan]) {
    let mut owners =
        Owners { of_block: vec![None; function.blocks.len()], of_value: vec![None; function.values.len()] };
    for (number, plan) in plans.iter().enumerate() {
        for &block in &plan.blocks {
            owners.of_block[block.index()] = Some(number);
            function.defined_in(block).for_each(|value| owners.of_value[value.index()] = Some(number));
        }
    }
    let mut definitions = Definitions::default();
    for block in function.reverse_postorder() {
        let escaping = function.used_in(block).filter(|&used| owners.escapes(used, block));
        definitions.extend(escaping.map(|value| (value, Vec::new())));
    }
    for (number, plan) in plans.iter().enumerate() {
        chain_copies(function, plan, &mut definitions);
        owners.of_block.resize(function.blocks.len(), Some(number));
    }
    if !definitions.is_empty() {
        mend_uses(function, &owners, &definitions);
    }
}

/// The plans that blocks and original values belong to.
struct Owners {
    of_block: Vec<Option<usize>>,
    of_value: Vec<Option<usize>>,
}

impl Owners {
    fn escapes(&self, value: Value, user: Block) -> bool {
        self.of_value.get(value.index()).is_some_and(|&owner| owner.is_some() && owner != self.of_block[user.index()])
    }
}

/// The loop's own blocks are the first iteration, so the edges into it stay as they are.
fn chain_copies(function: &mut Function, plan: &Plan, definitions: &mut Definitions) {
    let header = plan.blocks[0];
    function[header].unroll = None;
    let positions: FxHashMap<Block, usize> = plan.blocks.iter().copied().zip(0..).collect();
    let first_copy = function.blocks.len();
    let block_in = |iteration: usize, position: usize| match iteration {
        0 => plan.blocks[position],
        _ => Block::new(first_copy + (iteration - 1) * plan.blocks.len() + position),
    };

    let mut copies = FxHashMap::default();
    for iteration in 0..=plan.last {
        for &block in &plan.blocks {
            let copy = if iteration == 0 { block } else { copy_block(function, block, &mut copies) };
            for (original, value) in function.defined_in(block).zip(function.defined_in(copy)) {
                definitions.entry(original).and_modify(|places| places.push((copy, value)));
            }
        }
    }
    for iteration in 0..=plan.last {
        for position in 0..plan.blocks.len() {
            for edge in function[block_in(iteration, position)].terminator.edges_mut() {
                edge.block = match positions.get(&edge.block) {
                    Some(0) => block_in(plan.last.min(iteration + 1), 0),
                    Some(&target) => block_in(iteration, target),
                    None => edge.block,
                };
            }
        }
    }
    let leaving = &mut function[block_in(plan.last, positions[&plan.exit.block])].terminator;
    *leaving = Terminator::Jump(leaving.edges()[usize::from(!plan.exit.leaves_when)].clone());
}

fn copy_block(function: &mut Function, block: Block, copies: &mut FxHashMap<Value, Value>) -> Block {
    let mut data = function[block].clone();
    for value in data.params.iter_mut().chain(&mut data.insts) {
        let mut inst = function[*value].clone();
        inst.args.iter_mut().for_each(|arg| *arg = *copies.get(arg).unwrap_or(arg));
        let copy = function.values.push(inst);
        copies.insert(std::mem::replace(value, copy), copy);
    }
    data.terminator.uses_mut().for_each(|used| *used = *copies.get(used).unwrap_or(used));
    function.blocks.push(data)
}

fn mend_uses(function: &mut Function, owners: &Owners, definitions: &Definitions) {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let mut ssa = Ssa::new(&cfg, &dominators);
    let mut variables = FxHashMap::default();
    for (&original, places) in definitions {
        let variable = ssa.declare(function.ty(original));
        for &(block, value) in places.iter().filter(|&&(block, _)| cfg.is_reachable(block)) {
            ssa.define(variable, block, value);
        }
        variables.insert(original, variable);
    }
    for &block in &cfg.order {
        let mut mend = |function: &mut Function, used: &mut Value| {
            if owners.escapes(*used, block) {
                *used = ssa.at_start(function, variables[used], block);
            }
        };
        for position in 0..function[block].insts.len() {
            let value = function[block].insts[position];
            let mut args = std::mem::take(&mut function[value].args);
            args.iter_mut().for_each(|arg| mend(function, arg));
            function[value].args = args;
        }
        let mut terminator = std::mem::take(&mut function[block].terminator);
        terminator.uses_mut().for_each(|used| mend(function, used));
        function[block].terminator = terminator;
    }
    ssa.finish(function);
}
