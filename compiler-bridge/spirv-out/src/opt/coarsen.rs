//! Lets one invocation do the work of several work-items.
//!
//! A short kernel is bound by how fast the device starts invocations, and by having few loads in flight. If it cannot
//! observe its work-groups, its work-items may be interleaved in any way; in lockstep they also share common
//! subexpressions, and their neighbouring narrow accesses merge into wide ones. In a loop, a load that all of
//! them make is then made once.

use clvk_interface::{Coarsening, KernelUsage, Tuning};
use clvk_ir::analysis::{Cfg, Dominators, Loops};
use clvk_ir::{
    Alu, Block, Builder, Cast, Compare, Edge, Function, Inst, Op, Space, Terminator, Type, Unroll, Value, WorkItem,
};

use super::lockstep::{Item, Lockstep, is_plain};
use crate::lower::specialise::restrict_lone_buffers;
use crate::{Error, Job};

/// Longer kernels keep a device busy as they are, and would pay for the registers.
const LONGEST: usize = 128;
/// Scalar promotion adds some, and `Lockstep` has a limit.
const MOST_BLOCKS: usize = 16;

#[derive(Clone)]
pub struct Plan {
    pub axis: u8,
    /// An invocation takes consecutive work-items. Otherwise they are a work-group apart, which keeps the accesses of
    /// neighbouring invocations next to each other.
    consecutive: bool,
    has_loops: bool,
}

pub fn plan(function: &Function, usage: &KernelUsage, tuning: &Tuning) -> Option<Plan> {
    let has_private = usage.private_bytes > 0 || function.params.contains(&Type::pointer(Space::Private));
    if usage.observes_work_groups || usage.reports || usage.follows_unknown_pointers || has_private {
        return None;
    }
    let insts = || function.instructions().map(|value| &function[value]);
    if usage.instructions as usize > LONGEST
        || function.reverse_postorder().len() > MOST_BLOCKS
        || !insts().all(is_plain)
    {
        return None;
    }
    let axes = insts()
        .filter(|inst| inst.op == Op::WorkItem(WorkItem::GlobalId))
        .map(|inst| function.as_constant(inst.args[0]));
    let axis = axes.collect::<Option<Vec<_>>>()?.into_iter().filter(|&axis| axis < 2).max()? as u8;
    let cfg = Cfg::new(function);
    let lockstep = Lockstep::new(&mut function.clone(), ids(function, axis), true).filter(Lockstep::never_parts)?;
    let merges = |inst: &Inst| match inst.op {
        Op::Store(_) => slope(function, inst.args[0], 8)
            .is_some_and(|bytes| bytes == function.ty(inst.args[1]).bytes(0).into() && bytes <= 4),
        Op::Image(_) => false,
        _ => true,
    };
    let consecutive = axis > 0 || insts().all(merges);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let has_loops = loops.all().len() > 0 || !loops.is_reducible;
    let pays = if has_loops {
        let looped = cfg.order.iter().filter(|&&block| loops.depth(block) > 0).flat_map(|&it| &function[it].insts);
        let mut loads = looped.filter(|&&value| matches!(function[value].op, Op::Load(_)));
        tuning.coarsens_loops && loads.any(|&load| !lockstep.varies(load))
    } else {
        // Work-items that are apart gain nothing once each moves a vector's worth.
        let stores = insts().filter(|inst| matches!(inst.op, Op::Store(_)));
        consecutive || stores.map(|inst| function.ty(inst.args[1]).bytes(64)).sum::<u32>() <= 8
    };
    pays.then_some(Plan { axis, consecutive, has_loops })
}

/// How much the value grows from one work-item to the next, if it is an argument plus a multiple of the id.
fn slope(function: &Function, value: Value, depth: u32) -> Option<u64> {
    let inst = &function[value];
    let operand = |position: usize| slope(function, inst.args[position], depth.checked_sub(1)?);
    match inst.op {
        Op::Param(_) if inst.ty.space().is_some() => Some(0),
        Op::WorkItem(WorkItem::GlobalId) => Some(1),
        Op::Cast(Cast::Truncate | Cast::ZeroExtend | Cast::SignExtend) if inst.ty.bits() >= 32 => operand(0),
        Op::PointerAdd { stride } => operand(1)?.checked_mul(stride.into())?.checked_add(operand(0)?),
        _ => None,
    }
}

pub fn apply(function: &mut Function, plan: &Plan, job: Job) -> Result<(), Error> {
    if plan.has_loops {
        // Afterwards, nothing would tell that one work-item's running sum is not another's.
        restrict_lone_buffers(function, &job.variant.arguments);
        clvk_passes::promote_scalars(function, job.module, &job.target.tuning);
    }
    let ids = ids(function, plan.axis);
    let lockstep = Lockstep::new(function, ids.clone(), true).ok_or(Error("the kernel cannot be coarsened".into()))?;
    let entry = function.entry();
    function[entry].insts.clear();
    let [one_by_one, done] = [(); 2].map(|()| function.add_block());
    function[done].terminator = Terminator::Return(None);
    let builder = &mut Builder::new(function, entry);

    let axis = builder.word(plan.axis.into());
    let query = |builder: &mut Builder, query: WorkItem| builder.emit(Op::WorkItem(query), Type::I32, &[axis]);
    let count = Coarsening::WORK_ITEMS;
    let (first, step) = if plan.consecutive {
        let invocation = query(builder, WorkItem::GlobalId);
        (builder.alu_with(Alu::Mul, invocation, count.into()), builder.word(1))
    } else {
        let [group, within, size] =
            [WorkItem::GroupId, WorkItem::LocalId, WorkItem::LocalSize].map(|item| query(builder, item));
        let span = builder.alu_with(Alu::Mul, size, count.into());
        let start = builder.alu(Alu::Mul, &[group, span]);
        (builder.alu(Alu::Add, &[start, within]), size)
    };
    let size = (job.variant.grid.coarsening == Coarsening::Ragged).then(|| query(builder, WorkItem::GlobalSize));
    let run = |builder: &mut Builder, numbers: &[Value], otherwise: Block, done: Block| {
        let (mut items, mut last) = (Vec::new(), first);
        for &number in numbers {
            let (distance, mut item) = (builder.alu(Alu::Mul, &[step, number]), Item::new());
            last = builder.alu(Alu::Add, &[first, distance]);
            ids.iter().for_each(|&id| item[id] = Some(builder.resize(last, builder.ty(id), false)));
            items.push(item);
        }
        if let Some(size) = size {
            let (exists, next) = (builder.compare(Compare::ULt, last, size), builder.function.add_block());
            builder.branch(exists, next, otherwise);
            builder.block = next;
        }
        lockstep.copy(builder, &mut items, otherwise, done);
    };
    let numbers: Vec<_> = (0..count).map(|number| builder.word(number)).collect();
    run(builder, &numbers, one_by_one, done);

    builder.block = one_by_one;
    let run_alone = |builder: &mut Builder, number: Value| {
        let next = builder.function.add_block();
        run(builder, &[number], next, next);
        builder.block = next;
    };
    if plan.has_loops {
        let header = builder.function.add_block();
        let number = builder.function.add_block_param(header, Type::I32);
        builder.function[header].unroll = Some(Unroll::By(1));
        builder.jump(header, &numbers[..1]);
        builder.block = header;
        run_alone(builder, number);
        let next = builder.alu_with(Alu::Add, number, 1);
        let goes_on = builder.compare_with(Compare::ULt, next, count.into());
        builder.branch(goes_on, Edge::new(header, &[next]), done);
    } else {
        numbers.into_iter().for_each(|number| run_alone(builder, number));
        builder.jump(done, &[]);
    }
    Ok(())
}

/// The kernel's queries of its id along the axis.
fn ids(function: &Function, axis: u8) -> Vec<Value> {
    let is_id = |inst: &Inst| {
        inst.op == Op::WorkItem(WorkItem::GlobalId) && function.as_constant(inst.args[0]) == Some(axis.into())
    };
    function.instructions().filter(|&value| is_id(&function[value])).collect()
}
