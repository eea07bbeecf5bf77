//! Sub-groups that are one of the hardware's, or a part of one.

use clvk_ir::{
    Alu, Builder, Combination, Compare, Function, Inst, Op, Subgroup, SubgroupSimple as Simple, Value, memory,
};

use super::{Combining, Position, is_collective};
use crate::{Error, Job};

pub(super) fn lower(function: &mut Function, position: Position, job: Job) -> Result<(), Error> {
    let (size, mut outcome) = (job.subgroup_size(), Ok(()));
    Builder::rewrite(function, |builder, value| {
        let inst = &builder.function[value];
        let Inst { op, ty, args, .. } = is_collective(builder.function, inst).then(|| inst.clone())?;
        match op {
            Op::Subgroup(Subgroup::Combine(combination, combiner)) => {
                let combining = Combining::new(builder, combination, combiner, &args, job);
                combine(builder, combining, position, job).map_err(|error| outcome = Err(error)).ok()
            }
            Op::Barrier if size == 1 && builder.function.as_constant(args[2]) == Some(memory::SUBGROUP) => {
                Some(builder.nothing())
            }
            // Later steps would take a barrier for a reason to keep lanes in step, which the device may be unable to.
            Op::Barrier if size == 1 => {
                let order = builder.word(memory::ACQUIRE_RELEASE as u32);
                Some(builder.emit(Op::Fence, ty, &[args[1], order, args[2]]))
            }
            Op::Subgroup(_) if size == 1 => Some(args[0]),
            Op::Subgroup(Subgroup::Simple(Simple::Shuffle)) if size < job.hardware_subgroup_size() => {
                let first = builder.alu(Alu::Sub, &[position.hardware_lane, position.lane]);
                let lane = builder.alu_with(Alu::URem, args[1], size.into());
                let source = builder.alu(Alu::Or, &[first, lane]);
                Some(builder.emit(op, ty, &[args[0], source]))
            }
            _ => None,
        }
    });
    outcome
}

fn combine(builder: &mut Builder, combining: Combining, position: Position, job: Job) -> Result<Value, Error> {
    let Combining { combination, combiner, operand, cluster } = combining;
    let (ty, hardware) = (builder.ty(operand), u64::from(job.hardware_subgroup_size()));
    let in_hardware = |builder: &mut Builder, combination, args: &[Value]| {
        builder.emit(Op::Subgroup(Subgroup::Combine(combination, combiner)), ty, args)
    };
    let whole = if combining.is_scan() { combination } else { Combination::Reduce };
    let has_clusters = job.target.subgroups.is_some_and(|subgroups| subgroups.clustered);
    let lanes = if hardware == 1 { Some(1) } else { builder.function.as_constant(cluster) };
    Ok(match lanes.filter(|&lanes| lanes == 1 || lanes.is_power_of_two() && combining.suits_hardware(builder, job)) {
        Some(1) if combination == Combination::ExclusiveScan => combining.identity(builder),
        Some(1) => operand,
        Some(lanes) if lanes == hardware => in_hardware(builder, whole, &[operand]),
        Some(_) if has_clusters && !combining.is_scan() => {
            in_hardware(builder, Combination::Clustered, &[operand, cluster])
        }
        // One operation for each part, to which the other parts add nothing.
        Some(lanes) if hardware / lanes <= lanes => {
            let (identity, own) =
                (combining.identity(builder), builder.alu_with(Alu::UDiv, position.hardware_lane, lanes));
            (0..hardware / lanes).fold(builder.function.undef(ty), |result, part| {
                let is_own = builder.compare_with(Compare::Eq, own, part);
                let term = builder.select(is_own, operand, identity);
                let combined = in_hardware(builder, whole, &[term]);
                builder.select(is_own, combined, result)
            })
        }
        _ => return combining.call(builder, "__combine_lanes", &[operand], position.hardware_lane, 1, job),
    })
}
