//! Puts a variant's facts into a kernel: its arguments, its work-item queries and its images' properties.

use clvk_interface::{ArgumentKind, ArgumentVariant, ImageDimension, LaunchWord};
use clvk_ir::{
    Alu, Builder, Cast, Compare, Function, ImageOp, Input, MemoryAccess, Op, Scalar, Terminator, Type, Value, WorkItem,
};

use crate::{Job, turns};

pub fn run(function: &mut Function, job: Job) {
    let entry = function.entry();
    let body = std::mem::take(&mut function[entry].insts);
    let mut builder = Builder::new(function, entry);
    for index in 0..job.signature.arguments.len() as u32 {
        let param = builder.function.param(index);
        if let Some(value) = argument(&mut builder, index, job) {
            builder.function.replace(param, value);
        }
    }
    function[entry].insts.extend(body);
    if job.takes_turns() {
        turns::declare(function);
        // Some invocations have no second work-item.
        run_only_if(function, |builder| {
            let number = turn_taker(builder, job);
            builder.compare_with(Compare::ULt, number, job.work_items().into())
        });
    }
    if job.variant.grid.is_padded {
        run_only_if(function, |builder| {
            let id = builder.emit(Op::Input(Input::GlobalId, 0), Type::I32, &[]);
            let size = launch(builder, LaunchWord::GlobalSize { axis: 0, high: false });
            builder.compare(Compare::ULt, id, size)
        });
    }
    Builder::rewrite(function, |builder, value| {
        let inst = &builder.function[value];
        let (ty, operand) = (inst.ty, inst.args.first().copied());
        match inst.op {
            Op::WorkItem(query) => Some(work_item(builder, query, operand, ty, job)),
            Op::Image(query) => image_property(builder, query, operand?, job),
            _ => None,
        }
    });
}

/// The number in its group of the work-item whose turn it is.
fn turn_taker(builder: &mut Builder, job: Job) -> Value {
    let (turn, invocation) =
        (turns::current(builder.function), builder.emit(Op::Input(Input::LocalId, 0), Type::I32, &[]));
    let first = builder.alu_with(Alu::Mul, turn, job.target.max_invocations.into());
    builder.alu(Alu::Add, &[first, invocation])
}

pub fn run_only_if(function: &mut Function, condition: impl FnOnce(&mut Builder) -> Value) {
    let (entry, body, end) = (function.entry(), function.add_block(), function.add_block());
    function[body] = std::mem::take(&mut function[entry]);
    function[end].terminator = Terminator::Return(None);
    let builder = &mut Builder::new(function, entry);
    let runs = condition(builder);
    builder.branch(runs, body, end);
}

pub fn launch(builder: &mut Builder, word: LaunchWord) -> Value {
    builder.emit(Op::Launch(word), Type::I32, &[])
}

/// A value of 32 or 64 bits from the launch words of its halves.
pub fn launch_number(builder: &mut Builder, ty: Type, word: impl Fn(bool) -> LaunchWord) -> Value {
    let low = launch(builder, word(false));
    if ty != Type::I64 {
        return low;
    }
    let high = launch(builder, word(true));
    let pair = builder.build(&[low, high]);
    builder.cast(Cast::Bits, ty, pair)
}

/// What stands for a parameter, unless it is a pointer or an image that later steps look at.
fn argument(builder: &mut Builder, index: u32, job: Job) -> Option<Value> {
    let ty = builder.function.params[index as usize];
    match (job.signature.arguments[index as usize].kind, job.variant.arguments[index as usize]) {
        (ArgumentKind::Value { size, align }, _) => {
            let copy = builder.slot(size.next_multiple_of(4), align.max(4));
            for word in 0..size.div_ceil(4) {
                let (value, place) =
                    (launch(builder, LaunchWord::Argument { index, word }), builder.byte_offset(copy, 4 * word));
                builder.store(place, value, MemoryAccess::aligned(4));
            }
            Some(match ty.scalar {
                Scalar::Pointer(_) => copy,
                _ => builder.load(ty, copy, MemoryAccess::aligned(align.max(4))),
            })
        }
        (_, ArgumentVariant::Sampler(state)) => Some(builder.word(state.0)),
        (ArgumentKind::Image { .. }, _) => None,
        (_, ArgumentVariant::Null | ArgumentVariant::Plain) => Some(builder.constant(ty, 0)),
        _ => None,
    }
}

fn image_property(builder: &mut Builder, query: ImageOp, image: Value, job: Job) -> Option<Value> {
    let Op::Param(argument) = builder.function[image].op else { return None };
    let ArgumentVariant::Image(variant) = job.variant.arguments[argument as usize] else { return None };
    let dimension = match query {
        ImageOp::Fetch | ImageOp::Sample | ImageOp::Write => return None,
        ImageOp::ChannelOrder => return Some(builder.word(variant.channel_order)),
        ImageOp::ChannelType => return Some(builder.word(variant.channel_type)),
        ImageOp::Filters => return Some(builder.constant(Type::BOOL, variant.filters.into())),
        ImageOp::Width => ImageDimension::Width,
        ImageOp::Height => ImageDimension::Height,
        ImageOp::Depth => ImageDimension::Depth,
        ImageOp::ArraySize => ImageDimension::ArraySize,
    };
    Some(launch(builder, LaunchWord::Image { argument, dimension }))
}

fn work_item(builder: &mut Builder, query: WorkItem, axis: Option<Value>, ty: Type, job: Job) -> Value {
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
            let id = if grid.is_part || grid.is_huge || job.takes_turns() {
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
        WorkItem::LocalId if job.takes_turns() => {
            let (number, inner) = (turn_taker(builder, job), &job.variant.local_size[..axis as usize]);
            let outer = builder.alu_with(Alu::UDiv, number, inner.iter().product::<u32>().into());
            builder.alu_with(Alu::URem, outer, local_size.into())
        }
        WorkItem::SubgroupId if job.takes_turns() => {
            let number = turn_taker(builder, job);
            builder.alu_with(Alu::UDiv, number, job.target.subgroup_size().into())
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
        WorkItem::SubgroupMaxSize => builder.word(job.target.subgroup_size()),
        WorkItem::SubgroupId if job.target.subgroups.is_some() => input(builder, Input::SubgroupId),
        WorkItem::SubgroupLocalId if job.target.subgroups.is_some() => input(builder, Input::SubgroupLocalId),
        WorkItem::SubgroupLocalId => builder.word(0),
        WorkItem::SubgroupId => (0..3).rev().fold(builder.constant(width, 0), |outer, axis| {
            let scaled = builder.alu_with(Alu::Mul, outer, job.variant.local_size[axis as usize].into());
            let id = part(builder, WorkItem::LocalId, axis);
            builder.alu(Alu::Add, &[scaled, id])
        }),
    }
}
