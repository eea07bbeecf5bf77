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

/// Whether the invocation has a work-item to run, where `Job::numbers_work_items`.
pub fn is_real(builder: &mut Builder, job: Job) -> Value {
    let (number, count) = (turn_taker(builder, job), items_within(builder, 3, job));
    builder.compare(Compare::ULt, number, count)
}

fn local_size(builder: &mut Builder, axis: u8, job: Job) -> Value {
    match job.variant.grid.has_spares {
        true => launch(builder, LaunchWord::LocalSize { axis }),
        false => builder.word(job.variant.local_size[axis as usize]),
    }
}

/// The mask changes nothing, but tells the passes which bits are zero.
fn below(builder: &mut Builder, id: Value, bound: u32) -> Value {
    builder.alu_with(Alu::And, id, (bound.next_power_of_two() - 1).into())
}

/// The bits that a group's id or a global id may have within one dispatch, if that is worth telling the passes.
pub fn id_mask(input: Input, axis: u8, job: Job) -> Option<u32> {
    let scale = match input {
        Input::GroupId => 1,
        Input::GlobalId => job.variant.local_size[axis as usize],
        _ => return None,
    };
    let bound = job.target.max_groups.checked_mul(scale)?.checked_next_power_of_two()?;
    job.target.tuning.has_index_bounds().then_some(bound - 1)
}

/// The product of the local sizes below `axis`.
fn items_within(builder: &mut Builder, axis: u8, job: Job) -> Value {
    (0..axis).fold(builder.word(1), |product, inner| {
        let size = local_size(builder, inner, job);
        builder.alu(Alu::Mul, &[product, size])
    })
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
    let grid = job.variant.grid;
    let input = |builder: &mut Builder, input: Input| {
        let id = builder.emit(Op::Input(input, axis), Type::I32, &[]);
        id_mask(input, axis, job).map_or(id, |mask| builder.alu_with(Alu::And, id, mask.into()))
    };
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
            let mut number = turn_taker(builder, job);
            if grid.has_spares {
                // A spare invocation stands in for the first work-item.
                let (is_real, first) = (is_real(builder, job), builder.word(0));
                number = builder.select(is_real, number, first);
            }
            let (inner, size) = (items_within(builder, axis, job), local_size(builder, axis, job));
            let outer = builder.alu(Alu::UDiv, &[number, inner]);
            let id = builder.alu(Alu::URem, &[outer, size]);
            below(builder, id, job.work_items())
        }
        WorkItem::SubgroupId if job.loops_over_work_items() => {
            let number = turn_taker(builder, job);
            builder.alu_with(Alu::UDiv, number, job.hardware_subgroup_size().into())
        }
        WorkItem::LocalId => {
            let id = input(builder, Input::LocalId);
            below(builder, id, job.variant.local_size[axis as usize])
        }
        WorkItem::EnqueuedLocalSize if grid.is_part => launch(builder, LaunchWord::EnqueuedLocalSize { axis }),
        WorkItem::LocalSize | WorkItem::EnqueuedLocalSize => local_size(builder, axis, job),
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
        WorkItem::SubgroupSize => unreachable!("an earlier step builds the sub-groups"),
    }
}
