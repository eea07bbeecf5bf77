//! Fetches a texel, with no clamp and no sampler, where the kernel has tested its coordinates against arguments.
//!
//! Image kernels begin with `if (x >= width || y >= height) return;`, and a launch can see that `width` and `height` are
//! no more than the image's.

use clvk_interface::{ExtentArgument, ImageDimension, Optimisations, SamplerState};
use clvk_ir::analysis::{Cfg, Dominators};
use clvk_ir::{Alu, Block, Cast, Compare, Function, ImageOp, Op, Terminator, Type, Value, WorkItem};

use crate::Job;

/// A kernel's guards are its first tests. These bound the time that goes into finding them.
const MOST_BOUNDS: usize = 8;
const MOST_TERMS: usize = 16;

/// A value that, read as unsigned, is less than an argument if that is not negative.
type Bound = (Value, u32);

struct Read {
    sample: Value,
    coordinates: [(Value, ExtentArgument); 2],
}

/// What must hold of a launch for `run` to be allowed.
pub fn conditions(function: &Function) -> Vec<ExtentArgument> {
    let mut conditions = Vec::new();
    for (_, condition) in reads(function).into_iter().flat_map(|read| read.coordinates) {
        if !conditions.contains(&condition) {
            conditions.push(condition);
        }
    }
    conditions
}

/// Rewrites the guarded reads of a function that is not yet specialised.
pub fn run(function: &mut Function, job: Job) {
    // A huge range's id may be negative as an `int`.
    if !job.variant.reads_inside || job.variant.grid.is_huge || !job.target.tuning.allows(Optimisations::GUARDED_READS)
    {
        return;
    }
    for Read { sample, coordinates } in reads(function) {
        if coordinates.iter().all(|(_, condition)| job.usage.extent_arguments.contains(condition)) {
            let read = &mut function[sample];
            read.op = Op::Image(ImageOp::Fetch);
            read.args = [read.args[0], coordinates[0].0, coordinates[1].0].into_iter().collect();
        }
    }
}

fn reads(function: &Function) -> Vec<Read> {
    let is_sample = |&value: &Value| function[value].op == Op::Image(ImageOp::Sample);
    if !function.instructions().any(|value| is_sample(&value)) {
        return Vec::new();
    }
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let (mut bounds, mut reads) = (Vec::<(Block, Bound)>::new(), Vec::new());
    for &block in &cfg.order {
        if let ([edge], true) = (cfg.predecessors(block), bounds.len() < MOST_BOUNDS)
            && let Terminator::Branch(condition, [taken, _]) = &function[edge.block].terminator
        {
            bounds.extend(implied(function, *condition, taken.block == block).into_iter().map(|bound| (block, bound)));
        }
        let bound_of = |value: Value| {
            let found = bounds.iter().find(|&&(from, bound)| bound.0 == value && dominators.dominates(from, block));
            found.map(|&(_, (_, index))| index)
        };
        reads.extend(
            function[block].insts.iter().copied().filter(is_sample).filter_map(|it| read(function, it, bound_of)),
        );
    }
    reads
}

fn read(function: &Function, sample: Value, bound_of: impl Fn(Value) -> Option<u32>) -> Option<Read> {
    let [image, sampler, x, y] = function[sample].args[..] else { return None };
    let Op::Param(image) = function[image].op else { return None };
    // Only a plain 2D image is sampled at two coordinates that are not normalised.
    let state = function.as_constant(sampler)? as u32;
    if state & (SamplerState::NORMALIZED | SamplerState::FILTER_LINEAR) != 0 {
        return None;
    }
    let bounded = |float: Value, dimension| {
        let whole = *function[float].args.first().filter(|_| Cast::SignedToFloat == function[float].op)?;
        Some((whole, ExtentArgument { index: bound_of(whole)?, image, dimension }))
    };
    Some(Read { sample, coordinates: [bounded(x, ImageDimension::Width)?, bounded(y, ImageDimension::Height)?] })
}

/// What follows from a condition's holding, or failing.
fn implied(function: &Function, condition: Value, holds: bool) -> Vec<Bound> {
    let (mut pending, mut bounds) = (vec![(condition, holds)], Vec::new());
    for _ in 0..MOST_TERMS {
        let Some((term, holds)) = pending.pop() else { break };
        let (op, args) = (function[term].op, &function[term].args);
        let (less, more) = match (op, holds) {
            (Op::Alu(Alu::And), true) | (Op::Alu(Alu::Or), false) | (Op::Alu(Alu::Not), _) => {
                pending.extend(args.iter().map(|&part| (part, holds != (Alu::Not == op))));
                continue;
            }
            (Op::Compare(Compare::SLt | Compare::ULt), true) => (args[0], args[1]),
            (Op::Compare(Compare::SLe | Compare::ULe), false) => (args[1], args[0]),
            _ => continue,
        };
        let is_natural = matches!(op, Op::Compare(Compare::ULt | Compare::ULe)) || is_global_id(function, less);
        if let (Op::Param(index), Type::I32, true) = (function[more].op, function.ty(more), is_natural) {
            bounds.push((less, index));
        }
    }
    bounds
}

fn is_global_id(function: &Function, value: Value) -> bool {
    let id = if Cast::Truncate == function[value].op { function[value].args[0] } else { value };
    function[id].op == Op::WorkItem(WorkItem::GlobalId)
}
