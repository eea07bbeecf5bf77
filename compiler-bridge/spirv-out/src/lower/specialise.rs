//! Puts a variant's facts into a kernel: its arguments, its work-item queries and its images' properties.

use clvk_interface::{ArgumentKind, ArgumentVariant, Coarsening, ImageDimension, KernelSignature, LaunchWord, Shader};
use clvk_ir::{Alu, Builder, Cast, Compare, Function, ImageOp, MemoryAccess, Op, Scalar, Type, Value, WorkItem};

use super::{spare_invocations, work_item_loops, work_items};
use crate::Job;
use crate::branches::run_only_if;
use crate::launch::launch;

/// Replaces each comparison of a buffer argument with null by a word of the launch. A pointer that is compared with
/// nothing else then needs no address, and one shader serves it whether it is null or not.
pub fn ask_launch_for_nulls(function: &mut Function, signature: &KernelSignature) {
    Builder::rewrite(function, |builder, value| {
        let (function, inst) = (&*builder.function, &builder.function[value]);
        let Op::Compare(comparison @ (Compare::Eq | Compare::Ne)) = inst.op else { return None };
        let null = inst.args.iter().position(|&operand| function.as_constant(operand) == Some(0))?;
        let mut pointer = &function[inst.args[1 - null]];
        if pointer.op == Op::Cast(Cast::Space) {
            pointer = &function[pointer.args[0]];
        }
        let Op::Param(argument) = pointer.op else { return None };
        matches!(signature.arguments[argument as usize].kind, ArgumentKind::Global | ArgumentKind::Constant).then(
            || {
                let is_null = launch(builder, LaunchWord::IsNull { argument });
                builder.compare_with(comparison, is_null, 1)
            },
        )
    });
}

/// The words of `shader` that `kernel` itself asks for, and that `same_bits` can keep from reaching a float as constants.
pub fn foldable_words(shader: &Shader, kernel: &Function) -> Vec<LaunchWord> {
    let asks = |query| kernel.instructions().any(|value| kernel[value].op == Op::WorkItem(query));
    let is_foldable = |word: &LaunchWord| match *word {
        LaunchWord::Argument { index, .. } => kernel.params[index as usize].is_int(),
        LaunchWord::GlobalSize { .. } => asks(WorkItem::GlobalSize),
        LaunchWord::GroupCount { .. } => asks(WorkItem::GroupCount),
        _ => false,
    };
    shader.pushed.iter().chain(&shader.spilled).copied().filter(is_foldable).collect()
}

pub fn run(function: &mut Function, job: Job) {
    if job.loops_over_work_items() {
        work_item_loops::declare(function);
    }
    if job.variant.grid.is_padded {
        run_only_if(function, |builder| is_in_range(builder, job));
    }
    if job.variant.grid.has_spares {
        spare_invocations::apply(function, |builder| work_items::is_real(builder, job));
    } else if job.loops_over_work_items() {
        // Some invocations have no second work-item.
        run_only_if(function, |builder| work_items::is_real(builder, job));
    }
    restrict_lone_buffers(function, &job.variant.arguments);
    Builder::prepend(function, |builder| {
        for index in 0..job.signature.arguments.len() as u32 {
            let param = builder.function.param(index);
            if let Some(value) = argument(builder, index, job) {
                builder.function.replace(param, value);
            }
        }
    });
    Builder::rewrite(function, |builder, value| {
        let inst = &builder.function[value];
        let (ty, operand) = (inst.ty, inst.args.first().copied());
        match inst.op {
            Op::WorkItem(query) => Some(work_items::answer(builder, query, operand, ty, job)),
            Op::Image(query) => image_property(builder, query, operand?, job),
            _ => None,
        }
    });
    fold_words(function, job);
}

/// Whether a work-item of a padded range exists. Coarsening has its own test along its axis.
fn is_in_range(builder: &mut Builder, job: Job) -> Value {
    let grid = job.variant.grid;
    let coarsened = job.usage.coarsened_axis.filter(|_| grid.coarsening != Coarsening::None);
    let is_padded =
        |&axis: &u8| Some(axis) != coarsened && (grid.has_spares || job.variant.local_size[axis as usize] > 1);
    (0..3).filter(is_padded).fold(builder.constant(Type::BOOL, 1), |all, axis| {
        let axis = builder.word(axis.into());
        let [id, offset, size] = [WorkItem::GlobalId, WorkItem::GlobalOffset, WorkItem::GlobalSize]
            .map(|query| builder.emit(Op::WorkItem(query), Type::I32, &[axis]));
        let position = builder.alu(Alu::Sub, &[id, offset]);
        let is_inside = builder.compare(Compare::ULt, position, size);
        builder.alu(Alu::And, &[all, is_inside])
    })
}

/// Makes constants of the launch's words that the variant knows.
fn fold_words(function: &mut Function, job: Job) {
    let nulls = (0..).zip(&job.variant.arguments).filter_map(|(argument, variant)| match variant {
        ArgumentVariant::Null => Some((LaunchWord::IsNull { argument }, 1)),
        ArgumentVariant::Buffer(_) if !job.variant.is_general => Some((LaunchWord::IsNull { argument }, 0)),
        _ => None,
    });
    for (word, bits) in nulls.chain(job.variant.constants.iter().copied()) {
        let (word, constant) =
            (function.floating(Op::Launch(word), Type::I32), function.constant(Type::I32, bits.into()));
        function.replace(word, constant);
    }
    function.resolve_aliases();
}

/// A buffer that overlaps no other argument in this launch is as good as `restrict`.
pub fn restrict_lone_buffers(function: &mut Function, variants: &[ArgumentVariant]) {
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
                // Memory holds no booleans, so the argument is a byte.
                Scalar::Bool => {
                    let byte = builder.load(Type::I8, copy, MemoryAccess::aligned(4));
                    builder.compare_with(Compare::Ne, byte, 0)
                }
                _ => {
                    let value = builder.load(ty, copy, MemoryAccess::aligned(align.max(4)));
                    with_known_zeros(builder, value, index, job)
                }
            })
        }
        (_, ArgumentVariant::LocalWithin { argument }) => {
            let (shared, offset) =
                (builder.function.param(argument), launch(builder, LaunchWord::LocalOffset { argument: index }));
            Some(builder.pointer_add(shared, offset, LaunchWord::LOCAL_UNIT))
        }
        (_, ArgumentVariant::Sampler(state)) => Some(builder.word(state.0)),
        (ArgumentKind::Image { .. }, _) => None,
        (_, ArgumentVariant::Null | ArgumentVariant::Plain) => Some(builder.constant(ty, 0)),
        _ => None,
    }
}

/// Clears the bits that the variant knows to be zero, so that the passes know it too.
fn with_known_zeros(builder: &mut Builder, value: Value, index: u32, job: Job) -> Value {
    match known_zeros(index, job) {
        0 => value,
        zeros => builder.alu_with(Alu::And, value, !u64::from(zeros)),
    }
}

/// The bits of an argument's low word that are zero in every launch of the variant.
pub fn known_zeros(index: u32, job: Job) -> u32 {
    let offsets = job.usage.offset_arguments.iter().zip(0..);
    let known = offsets.filter(|&(it, bit)| it.index == index && job.variant.known_zeros >> bit & 1 != 0);
    known.fold(0, |zeros, (it, _)| zeros | it.zeros)
}

fn image_property(builder: &mut Builder, query: ImageOp, image: Value, job: Job) -> Option<Value> {
    let Op::Param(argument) = builder.function[image].op else { return None };
    let ArgumentVariant::Image(variant) = job.variant.arguments[argument as usize] else { return None };
    let dimension = match query {
        ImageOp::Write if variant.drops_writes => return Some(builder.nothing()),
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
