//! Puts a variant's facts into a kernel: its arguments, its work-item queries and its images' properties.

use clvk_interface::{ArgumentKind, ArgumentVariant, ImageDimension, LaunchWord};
use clvk_ir::{Alu, Builder, Compare, Function, ImageOp, Input, MemoryAccess, Op, Scalar, Type, Value};

use super::{work_item_loops, work_items};
use crate::Job;
use crate::branches::run_only_if;
use crate::launch::launch;

pub fn run(function: &mut Function, job: Job) {
    restrict_lone_buffers(function, &job.variant.arguments);
    Builder::prepend(function, |builder| {
        for index in 0..job.signature.arguments.len() as u32 {
            let param = builder.function.param(index);
            if let Some(value) = argument(builder, index, job) {
                builder.function.replace(param, value);
            }
        }
    });
    if job.loops_over_work_items() {
        work_item_loops::declare(function);
        // Some invocations have no second work-item.
        run_only_if(function, |builder| {
            let number = work_items::turn_taker(builder, job);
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
            Op::WorkItem(query) => Some(work_items::answer(builder, query, operand, ty, job)),
            Op::Image(query) => image_property(builder, query, operand?, job),
            _ => None,
        }
    });
}

/// A buffer that overlaps no other argument in this launch is as good as `restrict`.
fn restrict_lone_buffers(function: &mut Function, variants: &[ArgumentVariant]) {
    let group = |variant: &ArgumentVariant| match variant {
        ArgumentVariant::Buffer(buffer) => Some(buffer.group),
        _ => None,
    };
    let arguments = function.kernel.iter_mut().flat_map(|signature| &mut signature.arguments);
    for (argument, own) in arguments.zip(variants.iter().map(group)) {
        argument.is_restrict |= own.is_some() && variants.iter().filter(|other| group(other) == own).count() == 1;
    }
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
                _ => {
                    let value = builder.load(ty, copy, MemoryAccess::aligned(align.max(4)));
                    with_known_zeros(builder, value, index, job)
                }
            })
        }
        (_, ArgumentVariant::Sampler(state)) => Some(builder.word(state.0)),
        (ArgumentKind::Image { .. }, _) => None,
        (_, ArgumentVariant::Null | ArgumentVariant::Plain) => Some(builder.constant(ty, 0)),
        _ => None,
    }
}

/// Clears the low bits that the variant knows to be zero, so that the passes know it too.
fn with_known_zeros(builder: &mut Builder, value: Value, index: u32, job: Job) -> Value {
    let offset = job.usage.offset_arguments.iter().find(|it| it.index == index);
    let aligned = offset.filter(|_| job.variant.aligned_offsets >> index & 1 != 0);
    aligned.map_or(value, |it| builder.alu_with(Alu::And, value, !u64::from(it.multiple - 1)))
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
