//! Answers work-item queries from Vulkan's inputs, the launch's words and the variant.

use clvk_interface::LaunchWord;
use clvk_ir::{Alu, Builder, Compare, Input, Op, Type, Value, WorkItem};

use super::work_item_loops;
use crate::Job;
use crate::launch::{launch, launch_number};

/// The number in its group of the work-item that the invocation is running, where `Job::numbers_work_items`.
pub fn turn_taker(builder: &mut Builder, job: Job) -> Value {
    let mut input = |input| builder.emit(Op::Input(input, 0), Type::I32, &[]);
    let invocation = if job.numbers_by_lane() {
        let (subgroup, lane) = (input(Input::SubgroupId), input(Input::SubgroupLocalId));
        let first = builder.alu_with(Alu::Mul, subgroup, job.hardware_subgroup_size().into());
        builder.alu(Alu::Add, &[first, lane])
    } else {
        input(Input::LocalId)
    };
    if !job.loops_over_work_items() {
        return invocation;
    }
    let turn = work_item_loops::current(builder.function);
    let first = builder.alu_with(Alu::Mul, turn, job.target.max_invocations.into());
    builder.alu(Alu::Add, &[first, invocation])
}

pub fn answer(builder: &mut Builder, query: WorkItem, axis: Option<Value>, ty: Type, job: Job) -> Value {
    // Arithmetic stays in 32 bits unless the range needs more.
    let width = if job.variant.grid.is_huge && ty == Type::I64 { Type::I64 } else { Type::I32 };
    let on_axis = |builder: &mut Builder, axis: u64| {
        let value = match axis {
            0..3 => along(builder, query, axis as u8, width, job),
            _ => {
                use WorkItem::{EnqueuedLocalSize, GlobalSize, GroupCount, LocalSize};
                builder.word(matches!(query, GlobalSize | LocalSize | EnqueuedLocalSize | GroupCount).into())
            }
        };
        builder.resize(value, width, false)
    };
    let value = match axis.map(|axis| builder.function.as_constant(axis).ok_or(axis)) {
        None => on_axis(builder, 0),
        Some(Ok(axis)) => on_axis(builder, axis),
        Some(Err(axis)) => (0..3).fold(on_axis(builder, 3), |otherwise, candidate| {
            let (chosen, value) = (builder.compare_with(Compare::Eq, axis, candidate), on_axis(builder, candidate));
            builder.select(chosen, value, otherwise)
        }),
    };
    builder.resize(value, ty, false)
}

/// The answer has `width` or 32 bits.
fn along(builder: &mut Builder, query: WorkItem, axis: u8, width: Type, job: Job) -> Value {
    let (grid, local_size) = (job.variant.grid, job.variant.local_size[axis as usize]);
    let input = |builder: &mut Builder, input: Input| builder.emit(Op::Input(input, axis), Type::I32, &[]);
    let part = |builder: &mut Builder, query: WorkItem, axis: u8| {
        let value = along(builder, query, axis, width, job);
        builder.resize(value, width, false)
    };
    match query {
        WorkItem::GlobalId => {
            let id = if grid.is_part || grid.is_huge || job.numbers_work_items() {
                let (group, size) =
                    (part(builder, WorkItem::GroupId, axis), part(builder, WorkItem::EnqueuedLocalSize, axis));
                let (first, local) = (builder.alu(Alu::Mul, &[group, size]), part(builder, WorkItem::LocalId, axis));
                builder.alu(Alu::Add, &[first, local])
            } else {
                input(builder, Input::GlobalId)
            };
            let offset = part(builder, WorkItem::GlobalOffset, axis);
            builder.alu(Alu::Add, &[id, offset])
        }
        WorkItem::GlobalSize => launch_number(builder, width, |high| LaunchWord::GlobalSize { axis, high }),
        WorkItem::GroupCount => launch_number(builder, width, |high| LaunchWord::GroupCount { axis, high }),
        WorkItem::GlobalOffset if grid.has_offset => {
            launch_number(builder, width, |high| LaunchWord::GlobalOffset { axis, high })
        }
        WorkItem::GlobalOffset => builder.word(0),
        WorkItem::LocalId if job.numbers_work_items() => {
            let (number, inner) = (turn_taker(builder, job), &job.variant.local_size[..axis as usize]);
            let outer = builder.alu_with(Alu::UDiv, number, inner.iter().product::<u32>().into());
            builder.alu_with(Alu::URem, outer, local_size.into())
        }
        WorkItem::SubgroupId if job.loops_over_work_items() => {
            let number = turn_taker(builder, job);
            builder.alu_with(Alu::UDiv, number, job.hardware_subgroup_size().into())
        }
        // The mask changes nothing, but tells the passes which bits are zero.
        WorkItem::LocalId => {
            let id = input(builder, Input::LocalId);
            builder.alu_with(Alu::And, id, (local_size.next_power_of_two() - 1).into())
        }
        WorkItem::EnqueuedLocalSize if grid.is_part => launch(builder, LaunchWord::EnqueuedLocalSize { axis }),
        WorkItem::LocalSize | WorkItem::EnqueuedLocalSize => builder.word(local_size),
        WorkItem::GroupId if grid.is_part => {
            let first = launch_number(builder, width, |high| LaunchWord::FirstGroup { axis, high });
            let id = input(builder, Input::GroupId);
            let id = builder.resize(id, width, false);
            builder.alu(Alu::Add, &[first, id])
        }
        WorkItem::GroupId => input(builder, Input::GroupId),
        WorkItem::WorkDim => launch(builder, LaunchWord::WorkDim),
        WorkItem::SubgroupId => input(builder, Input::SubgroupId),
        WorkItem::SubgroupLocalId => input(builder, Input::SubgroupLocalId),
    }
}
