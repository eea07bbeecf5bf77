//! Runs a work-group with a half or a quarter as many invocations as it has work-items.
//!
//! Work-items that share an invocation also share its barriers, its loop counters and the words of a tile that all of
//! them read. They are a whole part of the group apart, so each row of lanes still holds the work-items that it would.

use clvk_interface::KernelUsage;
use clvk_ir::analysis::{Cfg, Dominators, Loops};
use clvk_ir::{Alu, Builder, Function, Input, Op, Space, Terminator, Type};

use super::lockstep::{Item, Lockstep, is_plain};
use crate::Job;
use crate::analysis::cost;
use crate::lower::same_bits;

/// The most instructions that the kernel may have, and the most in its copies.
const LONGEST: u32 = 1600;
const MOST_COPIED: u32 = 2400;
/// The most words that an invocation may carry round a loop.
const MOST_CARRIED: u32 = 64;
/// With more local memory for each invocation, too few of them fit in a compute unit.
const MOST_LOCAL_BYTES: u32 = 160;
const ROW: u32 = 32;

/// The axis along which a group has fewer invocations than work-items, and how many times fewer.
#[derive(Clone, Copy)]
pub struct Coarsened {
    pub axis: u8,
    pub factor: u32,
}

/// `KernelUsage::may_coarsen_groups`.
pub fn is_candidate(function: &Function, usage: &KernelUsage) -> bool {
    let insts = || function.instructions().map(|value| &function[value]);
    let has_private = usage.private_bytes > 0 || function.params.contains(&Type::pointer(Space::Private));
    !(has_private
        || usage.reports
        || usage.uses_subgroups
        || usage.uses_group_scratch
        || usage.follows_unknown_pointers)
        && usage.instructions <= LONGEST
        && insts().any(|inst| inst.op == Op::Barrier)
        && insts().all(is_plain)
}

/// Coarsens the groups of a specialised and optimised kernel, if it can.
pub fn run(function: &mut Function, job: Job) -> Option<Coarsened> {
    let (sizes, tuning) = (job.variant.local_size, &job.target.tuning);
    let is_usual = job.variant.grid.is_crowded && !job.numbers_work_items() && job.variant.overflow.is_none();
    let axis = sizes.iter().rposition(|&size| size > 1).filter(|_| is_usual)? as u8;

    let mut copy = function.clone();
    // Afterwards, nothing would tell that one work-item's running sum is not another's.
    clvk_passes::promote_scalars(&mut copy, job.module, tuning);
    same_bits::hide_new_constants(&mut copy, Job { coarsened: Some(Coarsened { axis, factor: 1 }), ..job });
    let [local, global, group] =
        [Input::LocalId, Input::GlobalId, Input::GroupId].map(|input| copy.floating(Op::Input(input, axis), Type::I32));
    let lockstep = Lockstep::new(&mut copy, vec![local, global], false)?;
    let factor = factor(&copy, &lockstep, sizes[usize::from(axis)], job)?;

    let (entry, done, part) = (copy.entry(), copy.add_block(), sizes[usize::from(axis)] / factor);
    copy[entry].insts.clear();
    copy[done].terminator = Terminator::Return(None);
    let builder = &mut Builder::new(&mut copy, entry);
    let within = builder.alu_with(Alu::And, local, (part.next_power_of_two() - 1).into());
    let start = builder.alu_with(Alu::Mul, group, (part * factor).into());
    let item = |number: u32| {
        let (id, mut item) = (builder.alu_with(Alu::Add, within, (number * part).into()), Item::new());
        (item[local], item[global]) = (Some(id), Some(builder.alu(Alu::Add, &[start, id])));
        item
    };
    let mut items: Vec<_> = (0..factor).map(item).collect();
    lockstep.copy(builder, &mut items, done, done);
    *function = copy;
    clvk_passes::optimise(function, job.module, tuning);
    Some(Coarsened { axis, factor })
}

fn factor(function: &Function, lockstep: &Lockstep, size: u32, job: Job) -> Option<u32> {
    let cfg = Cfg::new(function);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let (mut shared, mut own, mut copied, mut carried) = (0, 0, 0, 0);
    for (position, &block) in cfg.order.iter().enumerate() {
        // A work-item skips about half of what it runs alone.
        let runs = u64::from(cost::runs(&loops, block)) * if lockstep.is_apart(position) { 1 } else { 2 };
        for &value in &function[block].insts {
            let weight = match function[value].op {
                Op::PointerAdd { .. } | Op::Cast(_) | Op::Extract(_) | Op::Build => 0,
                Op::Barrier => 6,
                Op::Load(_) | Op::Store(_) | Op::Image(_) => 3,
                _ => 1,
            };
            *if lockstep.varies(value) { &mut own } else { &mut shared } += weight * runs;
            copied += u32::from(lockstep.varies(value));
        }
        let params = function[block].params.iter().filter(|&&param| lockstep.varies(param));
        carried = params.map(|&param| function.ty(param).bytes(u32::BITS).div_ceil(4)).sum::<u32>().max(carried);
    }
    let (local_bytes, items) = (job.local_bytes(), job.work_items());
    let fits = |&factor: &u32| {
        let invocations = items / factor;
        // With one invocation along the axis, the ids would be constants.
        size.is_multiple_of(factor)
            && size > factor
            && invocations >= ROW * factor / 2
            && (invocations.is_multiple_of(ROW) || !items.is_multiple_of(ROW))
            && local_bytes <= MOST_LOCAL_BYTES * invocations
            && factor * copied <= MOST_COPIED
            && factor * carried <= MOST_CARRIED
    };
    let pays = 100 * shared > u64::from(job.target.tuning.least_shared_percent) * (shared + own);
    [4, 2].into_iter().find(fits).filter(|_| pays)
}
