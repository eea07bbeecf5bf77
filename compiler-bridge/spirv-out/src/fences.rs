//! Takes the global fence off a barrier where it has nothing to order. Many kernels ask for both fences out of caution,
//! and a GPU stalls on each.

use clvk_ir::analysis::Cfg;
use clvk_ir::{Block, EntitySet, Function, Op, Type, Value, memory};

use crate::memory::Array;

/// A fence matters only between two accesses to buffers that the launch writes.
pub fn run(function: &mut Function, arrays: &[Array]) {
    let is_access = |function: &Function, value: Value| match function[value].op {
        Op::ArrayLoad(access) | Op::ArrayStore(access) | Op::ArrayAtomic(_, access) => {
            let array = arrays[access.array as usize];
            array.written && array.is_buffer()
        }
        _ => false,
    };
    let cfg = Cfg::new(function);
    let has_access = |block: &Block| function[*block].insts.iter().any(|&value| is_access(function, value));
    let accessing: Vec<_> = cfg.order.iter().copied().filter(has_access).collect();
    let follows = reached(&accessing, |block| function[block].terminator.edges().iter().map(|edge| edge.block));
    let precedes = reached(&accessing, |block| cfg.predecessors(block).iter().map(|edge| edge.block));
    for &block in &cfg.order {
        let insts = function[block].insts.clone();
        let first = insts.iter().position(|&value| is_access(function, value));
        let last = insts.iter().rposition(|&value| is_access(function, value));
        for (position, value) in insts.into_iter().enumerate() {
            let is_between = (follows.contains(block) || first.is_some_and(|first| first < position))
                && (precedes.contains(block) || last.is_some_and(|last| position < last));
            if function[value].op == Op::Barrier
                && !is_between
                && let Some(flags) = function.as_constant(function[value].args[1])
            {
                function[value].args[1] = function.constant(Type::I32, flags & !memory::GLOBAL_FENCE);
            }
        }
    }
}

/// The blocks that are one or more steps from any of `starts`.
fn reached<I: Iterator<Item = Block>>(starts: &[Block], step: impl Fn(Block) -> I) -> EntitySet<Block> {
    let (mut found, mut pending) = (EntitySet::new(), starts.to_vec());
    while let Some(block) = pending.pop() {
        pending.extend(step(block).filter(|&next| found.insert(next)));
    }
    found
}
