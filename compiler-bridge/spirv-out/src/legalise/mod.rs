//! Rewrites what Vulkan, or this device, lacks in terms of what it has.

mod division;
mod expand;
mod hide;
mod idle_loads;
mod nan_tests;
mod narrow;
mod samplers;
mod support;
mod wide;

use clvk_ir::{Function, SecondaryMap, Type, Value};

pub use samplers::fix_samplers;
pub use support::call_support;

use crate::Job;
use crate::memory::Array;

pub fn run(function: &mut Function, arrays: &[Array], job: Job) {
    if job.target.faults.loads_for_no_one {
        idle_loads::run(function, arrays);
    }
    if job.target.faults.drops_float_conversions {
        hide::roundings(function);
    }
    nan_tests::run(function, job.target);
    expand::run(function);
    narrow::run(function);
    division::run(function);
    if !job.target.int64 {
        wide::run(function);
    }
    if job.target.faults.slow_extended_multiply {
        expand::avoid_extended_multiply(function);
    }
    clvk_passes::tidy(function, job.module);
    if job.target.faults.loses_byte_swaps {
        hide::byte_swaps(function, arrays);
    }
    if job.target.faults.negates_after_extending {
        hide::narrow_negations(function);
    }
    if job.target.faults.negates_long_shifts {
        hide::long_shifts(function);
    }
    clvk_passes::hoist_invariants(function);
}

/// The type of each instruction's first operand, before a pass retypes it.
fn operand_types(function: &Function) -> SecondaryMap<Value, Type> {
    let mut types = SecondaryMap::with_default(Type::VOID);
    for value in function.instructions() {
        types[value] = function[value].args.first().map_or(Type::VOID, |&operand| function.ty(operand));
    }
    types
}
