//! Finds out whether a work-group's work-items may take different paths to its sub-group operations.

use std::collections::BTreeSet;

use clvk_ir::analysis::Cfg;
use clvk_ir::{
    Block, Combination, EntitySet, Function, Inst, Op, Space, Subgroup, SubgroupSimple as Simple, Terminator, Value,
    WorkItem, ordered,
};

use super::is_collective;
use crate::Job;

pub(super) fn whole_group_reaches_each_operation(function: &Function, job: Job) -> bool {
    let parted = parted_blocks(function, &|inst, varying| varies(function, inst, varying, job));
    let has_operation = |block: Block| function[block].insts.iter().any(|&it| is_collective(function, &function[it]));
    !parted.iter().any(has_operation)
}

/// The blocks that only some work-items may be in, whatever the local size and even if the kernel has data races.
pub(super) fn parted_in_any_launch(function: &Function) -> EntitySet<Block> {
    parted_blocks(function, &|inst, varying| match inst.op {
        Op::WorkItem(WorkItem::LocalId | WorkItem::GlobalId | WorkItem::SubgroupId | WorkItem::SubgroupLocalId) => true,
        Op::Load(_) | Op::Image(_) | Op::Subgroup(_) | Op::Atomic(_) | Op::Clock | Op::Printf => true,
        _ => inst.args.iter().any(|&operand| varying.contains(operand)),
    })
}

fn parted_blocks(function: &Function, varies: &dyn Fn(&Inst, &EntitySet<Value>) -> bool) -> EntitySet<Block> {
    let cfg = Cfg::new(function);
    // The values that may differ among work-items, and the blocks that only some may be in.
    let (mut varying, mut parted) = (EntitySet::<Value>::new(), EntitySet::<Block>::new());
    let mut is_settled = false;
    while !std::mem::replace(&mut is_settled, true) {
        for &block in &cfg.order {
            for value in function.defined_in(block) {
                if parted.contains(block) || varies(&function[value], &varying) {
                    is_settled &= !varying.insert(value);
                }
            }
            let terminator = &function[block].terminator;
            for edge in terminator.edges() {
                for (&param, &argument) in function[edge.block].params.iter().zip(&edge.args) {
                    if varying.contains(argument) {
                        is_settled &= !varying.insert(param);
                    }
                }
            }
            if !parted.contains(block) && terminator.operand().is_some_and(|operand| varying.contains(operand)) {
                let (between, meeting) = paths_from(function, &cfg, block);
                between.into_iter().for_each(|block| is_settled &= !parted.insert(block));
                for &param in meeting.iter().flat_map(|&meeting| &function[meeting].params) {
                    is_settled &= !varying.insert(param);
                }
            }
        }
    }
    parted
}

fn varies(function: &Function, inst: &Inst, varying: &EntitySet<Value>, job: Job) -> bool {
    let is_one_subgroup = job.work_items() <= job.subgroup_size();
    match inst.op {
        Op::WorkItem(WorkItem::LocalId | WorkItem::GlobalId) => {
            let axis = function.as_constant(inst.args[0]);
            axis.is_none_or(|axis| job.variant.local_size.get(axis as usize).is_some_and(|&size| size > 1))
        }
        Op::WorkItem(WorkItem::SubgroupId) => !is_one_subgroup,
        Op::Subgroup(Subgroup::Simple(Simple::Shuffle)) => !is_one_subgroup || varying.contains(inst.args[1]),
        Op::Subgroup(
            Subgroup::Combine(Combination::Reduce, _)
            | Subgroup::Simple(Simple::All | Simple::Any | Simple::Ballot | Simple::BroadcastFirst),
        ) => !is_one_subgroup,
        Op::Load(access)
            if access.volatile
                || matches!(function.ty(inst.args[0]).space(), Some(Space::Private | Space::Generic)) =>
        {
            true
        }
        Op::WorkItem(WorkItem::SubgroupLocalId) | Op::Subgroup(_) | Op::Atomic(_) | Op::Clock | Op::Printf => true,
        _ => inst.args.iter().any(|&operand| varying.contains(operand)),
    }
}

/// The blocks on the paths from a branch until they all meet, and where that is, if they do.
fn paths_from(function: &Function, cfg: &Cfg, branch: Block) -> (BTreeSet<Block>, Option<Block>) {
    let successors = |block: Block| function[block].terminator.edges().iter().map(|edge| cfg.position(edge.block));
    let (mut between, mut pending, mut has_returned) =
        (BTreeSet::new(), ordered::<BTreeSet<_>, _>(successors(branch)), false);
    while let Some(position) = pending.pop_first() {
        let block = cfg.order[position];
        if pending.is_empty() && !has_returned {
            return (between, Some(block));
        }
        between.insert(block);
        has_returned |= matches!(function[block].terminator, Terminator::Return(_));
        pending.extend(successors(block).filter(|&next| !between.contains(&cfg.order[next])));
    }
    (between, None)
}
