//! Takes the global fence off a barrier where it has nothing to order. Many kernels ask for both fences out of caution,
//! and a GPU stalls on each.

use clvk_ir::analysis::Cfg;
use clvk_ir::{Block, EntitySet, Function, Op, Type, Value, memory};

use crate::lower::memory::Array;

/// Removes needless global fences. Only buffers that the launch writes need ordering. A fence is needed if an access to
/// one follows it, and another precedes it with no such fence between.
pub fn run(function: &mut Function, arrays: &[Array]) {
    let is_access = |value: Value| match function[value].op {
        Op::ArrayLoad(access) | Op::ArrayStore(access) | Op::ArrayAtomic(_, access) => {
            let array = arrays[access.array as usize];
            array.written && array.is_buffer()
        }
        // One of another scope may pass on what was ordered before it.
        op => matches!(op, Op::Fence | Op::Barrier) && group_barrier_flags(function, value).is_none(),
    };
    let is_fence = |value: Value| group_barrier_flags(function, value).is_some_and(|it| it & memory::GLOBAL_FENCE != 0);
    let insts = |block: Block| function[block].insts.iter().copied();
    let cfg = Cfg::new(function);
    let blocks = || cfg.order.iter().copied();

    let accessing = blocks().filter(|&block| insts(block).any(is_access));
    let precedes = reached(accessing, |block| cfg.predecessors(block).iter().map(|edge| edge.block), |_| true);
    let ends_unfenced = |&block: &Block| insts(block).rfind(|&it| is_access(it) || is_fence(it)).is_some_and(is_access);
    let successors = |block: Block| function[block].terminator.edges().iter().map(|edge| edge.block);
    let starts_unfenced = reached(blocks().filter(ends_unfenced), successors, |block| !insts(block).any(is_fence));

    let mut needless = Vec::new();
    for block in blocks() {
        let (mut is_unfenced, last) = (starts_unfenced.contains(block), insts(block).rposition(is_access));
        for (position, value) in insts(block).enumerate() {
            is_unfenced |= is_access(value);
            let is_followed = precedes.contains(block) || last.is_some_and(|last| position < last);
            if is_fence(value) && !(std::mem::take(&mut is_unfenced) && is_followed) {
                needless.extend(group_barrier_flags(function, value).map(|flags| (value, flags)));
            }
        }
    }
    for (barrier, flags) in needless {
        function[barrier].args[1] = function.constant(Type::I32, flags & !memory::GLOBAL_FENCE);
    }
}

/// Of a barrier that the whole work-group meets at, and that orders memory for just that.
fn group_barrier_flags(function: &Function, value: Value) -> Option<u64> {
    let inst = &function[value];
    let is_of_group = |position: usize| function.as_constant(inst.args[position]) == Some(memory::WORK_GROUP);
    (inst.op == Op::Barrier && is_of_group(0) && is_of_group(2)).then(|| function.as_constant(inst.args[1]))?
}

/// The blocks that are one or more steps from any of `starts`, by way of those that let a path through.
fn reached<I: Iterator<Item = Block>>(
    starts: impl Iterator<Item = Block>,
    step: impl Fn(Block) -> I,
    lets_through: impl Fn(Block) -> bool,
) -> EntitySet<Block> {
    let (mut found, mut pending) = (EntitySet::new(), Vec::from_iter(starts));
    while let Some(block) = pending.pop() {
        pending.extend(step(block).filter(|&next| found.insert(next) && lets_through(next)));
    }
    found
}
