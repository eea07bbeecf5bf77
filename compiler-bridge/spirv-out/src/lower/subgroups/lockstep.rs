//! Orders the local memory accesses of a sub-group that is wider than the hardware's.
//!
//! A real sub-group runs in step, and kernels for it pass values through local memory with no barrier. So a barrier goes
//! between a load and a store that have none, wherever the whole work-group is sure to come by.

use clvk_interface::{KernelSignature, Target};
use clvk_ir::{Block, Builder, Function, Inst, Op, SecondaryMap, Space, memory};

use super::uniformity;
use super::wide::group_barrier;

const LOADS: u8 = 1;
const STORES: u8 = 2;

pub fn keep(function: &mut Function, signature: &KernelSignature, target: &Target) {
    let accesses = |function: &Function, value| access(function, &function[value]);
    if !is_split(signature, target) || function.instructions().all(|value| accesses(function, value) != STORES) {
        return;
    }
    let (order, parted) = (function.reverse_postorder(), uniformity::parted_in_any_launch(function));
    let successors = |function: &Function, block: Block| -> Vec<Block> {
        function[block].terminator.edges().iter().map(|edge| edge.block).collect()
    };
    // What follows each block before the work-items meet again, and what may have come since the last barrier.
    let (mut ahead, mut behind) = (SecondaryMap::<Block, u8>::new(), SecondaryMap::<Block, u8>::new());
    let mut is_settled = false;
    while !std::mem::replace(&mut is_settled, true) {
        for &block in &order {
            let insts = function[block].insts.iter().map(|&value| &function[value]);
            let since = insts.fold(behind[block], |since, inst| after(since, function, inst));
            for next in successors(function, block) {
                let inside =
                    function[next].insts.iter().fold(ahead[next], |all, &value| all | accesses(function, value));
                let coming = if parted.contains(next) { inside } else { 0 };
                is_settled &= since & !behind[next] == 0 && coming & !ahead[block] == 0;
                behind[next] |= since;
                ahead[block] |= coming;
            }
        }
    }
    for block in order.into_iter().filter(|&block| !parted.contains(block)) {
        let (insts, mut since) = (std::mem::take(&mut function[block].insts), behind[block]);
        let builder = &mut Builder::new(function, block);
        for value in insts {
            since = part(builder, since, accesses(builder.function, value));
            since = after(since, builder.function, &builder.function[value]);
            builder.function[block].insts.push(value);
        }
        part(builder, since, ahead[block]);
    }
}

/// Whether several of the hardware's sub-groups make up one of the kernel's.
fn is_split(signature: &KernelSignature, target: &Target) -> bool {
    let size = target.subgroup_size_of(signature);
    match target.subgroups {
        Some(subgroups) => size > subgroups.size_for(size, target.max_invocations),
        None => size > 1,
    }
}

fn access(function: &Function, inst: &Inst) -> u8 {
    match inst.op {
        Op::Load(_) if function.ty(inst.args[0]).space() == Some(Space::Local) => LOADS,
        Op::Store(_) if function.ty(inst.args[0]).space() == Some(Space::Local) => STORES,
        _ => 0,
    }
}

fn after(since: u8, function: &Function, inst: &Inst) -> u8 {
    if inst.op == Op::Barrier { 0 } else { since | access(function, inst) }
}

/// Adds a barrier if the coming accesses conflict with those since the last. Gives those that are then left.
fn part(builder: &mut Builder, since: u8, coming: u8) -> u8 {
    if since == 0 || coming == 0 || since | coming != LOADS | STORES {
        return since;
    }
    group_barrier(builder, memory::LOCAL_FENCE, memory::WORK_GROUP);
    0
}
