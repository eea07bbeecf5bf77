//! Keeps a shader clear of the faults that `Workarounds` lists for its driver.

pub mod branch_depth;
mod broadcasts;
mod idle_loads;
mod lockstep;
pub mod loop_cap;
mod loop_results;
pub mod opt_barriers;
pub mod pressure;
mod provable;
mod special_values;
pub mod spill;
mod substitutes;
pub mod switch_tree;

use clvk_ir::Function;

use crate::Job;
use crate::lower::memory::Array;
use crate::lower::structurise::Structure;

/// Avoids faults that show in operations which legalising expands.
pub fn before_legalising(function: &mut Function, arrays: &[Array], job: Job) {
    if job.target.faults.loads_for_no_one {
        idle_loads::run(function, arrays);
    }
    if job.target.faults.drops_float_conversions {
        opt_barriers::roundings(function);
    }
    if job.target.faults.lets_lanes_drift && job.target.subgroups.is_some() {
        lockstep::run(function, arrays);
    }
    if job.target.faults.loops_over_shuffles {
        broadcasts::run(function, job.hardware_subgroup_size());
    }
    special_values::run(function, arrays, job.target);
}

/// Avoids faults in patterns that legalising can make.
pub fn after_legalising(function: &mut Function, arrays: &[Array], job: Job) {
    if job.target.faults.loses_byte_swaps {
        opt_barriers::byte_swaps(function, arrays);
    }
    if job.target.faults.negates_after_extending {
        opt_barriers::narrow_negations(function);
    }
    if job.target.faults.negates_long_shifts {
        opt_barriers::long_shifts(function);
    }
    if job.target.faults.loses_long_signs {
        opt_barriers::long_signs(function);
    }
    if job.target.faults.mishandles_float_signs {
        substitutes::sign_bits(function);
    }
    if job.target.faults.crashes_unpacking_halves {
        substitutes::half_fields(function);
    }
    if job.target.faults.miscompiles_wide_switches {
        substitutes::numbered_cases(function);
    }
    if job.target.faults.miscompares_with_zero {
        substitutes::orderings_with_one(function);
    }
    if job.target.faults.loses_local_atomic_stores {
        substitutes::local_exchanges(function, arrays);
    }
    if job.target.faults.crashes_packing_shorts {
        opt_barriers::packed_shorts(function);
    }
    if job.target.faults.crashes_choosing_doubles && job.target.int64 {
        opt_barriers::double_ones(function);
    }
    if job.target.faults.rounds_unsigned_twice {
        substitutes::unsigned_halves(function);
    }
    if job.target.faults.rounds_longs_twice {
        substitutes::longs_rounded_to_odd(function);
    }
    if job.target.faults.misreads_odd_exponents {
        substitutes::guarded_exponents(function);
    }
}

/// Avoids faults that take control flow which a pass might simplify.
pub fn before_structurising(function: &mut Function, job: Job) {
    if job.target.faults.forgets_loop_results {
        loop_results::run(function);
    }
}

/// Avoids faults of register allocation, which depend on the final shape of the code.
pub fn after_structurising(function: &mut Function, structure: &Structure, arrays: &mut Vec<Array>, job: Job) {
    if job.target.faults.hangs_spilling_rotations {
        opt_barriers::rotations(function);
    }
    if job.target.faults.aborts_spilling {
        spill::run(function, structure, arrays, job);
    }
}
