//! Finds local variables that a store is sure to overrun.
//!
//! OpenCL leaves that undefined, but vendors' drivers give a group its local memory in large steps, so released kernels
//! do it unharmed. A Vulkan driver may drop such a store, or fault. The variable is made as large as the store needs.

use clvk_ir::{Alu, Cast, Function, Global, Op, Space, Value};
use clvk_passes::KnownBits;
use rustc_hash::FxHashMap;

use crate::Job;

/// How many steps of pointer arithmetic are followed.
const MAX_STEPS: usize = 8;

/// The bytes that each overrun variable needs.
pub fn find(function: &Function, job: Job) -> FxHashMap<Global, u32> {
    let mut needed = FxHashMap::default();
    let mut known = None;
    for inst in function.instructions().map(|value| &function[value]) {
        if matches!(inst.op, Op::Store(_))
            && function.ty(inst.args[0]).space() == Some(Space::Local)
            && let known = known.get_or_insert_with(|| KnownBits::new(function))
            && let Some((variable, least, greatest)) = reach(function, known, inst.args[0])
            && least >= job.module.globals[variable].bytes
            && let Some(end) = greatest.checked_add(function.ty(inst.args[1]).bytes(job.module.pointer_bits))
        {
            needed.entry(variable).and_modify(|bytes| *bytes = end.max(*bytes)).or_insert(end);
        }
    }
    needed
}

/// The variable that a pointer is into, and its least and greatest offsets, if no step may go backwards.
fn reach(function: &Function, known: &KnownBits, mut pointer: Value) -> Option<(Global, u32, u32)> {
    let (mut least, mut greatest) = (0u32, 0u32);
    for _ in 0..MAX_STEPS {
        let inst = &function[pointer];
        match inst.op {
            Op::GlobalAddress(variable) => return Some((variable, least, greatest)),
            Op::PointerAdd { stride } => {
                let index = known.get(function, inst.args[1]);
                let bytes = |count: u64| u32::try_from(i32::try_from(count).ok()?).ok()?.checked_mul(stride);
                least = least.checked_add(bytes(least_value(function, known, inst.args[1], MAX_STEPS))?)?;
                greatest = greatest.checked_add(bytes(index.possible)?)?;
                pointer = inst.args[0];
            }
            _ => break,
        }
    }
    None
}

/// Known bits alone lose a constant that is added to a value which may carry into it.
fn least_value(function: &Function, known: &KnownBits, value: Value, steps: usize) -> u64 {
    let inst = &function[value];
    let is_small = |&operand: &Value| known.get(function, operand).possible < 1 << 30;
    match inst.op {
        Op::Alu(Alu::Add) | Op::Cast(Cast::ZeroExtend)
            if steps > 0 && inst.ty.bits() >= 32 && inst.args.iter().all(is_small) =>
        {
            inst.args.iter().map(|&operand| least_value(function, known, operand, steps - 1)).sum()
        }
        _ => known.get(function, value).ones,
    }
}
