//! Rewrites what Vulkan, or this device, lacks in terms of what it has.

mod division;
mod expand;
mod int64;
mod nan_tests;
mod narrow;

use clvk_ir::{Function, SecondaryMap, Type, Value};

use crate::Job;
pub use int64::funnel;

pub fn run(function: &mut Function, job: Job) {
    nan_tests::run(function, job.target);
    expand::run(function);
    narrow::run(function);
    division::run(function);
    if !job.target.int64 {
        int64::run(function);
    }
    if job.target.tuning.expands_extended_multiply {
        expand::avoid_extended_multiply(function);
    }
    clvk_passes::tidy(function, job.module);
}

/// The type of each instruction's first operand, before a pass retypes it.
pub fn operand_types(function: &Function) -> SecondaryMap<Value, Type> {
    let mut types = SecondaryMap::with_default(Type::VOID);
    for value in function.instructions() {
        types[value] = function[value].args.first().map_or(Type::VOID, |&operand| function.ty(operand));
    }
    types
}
