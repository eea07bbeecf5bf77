//! Finds the integer arguments by which indices are multiplied, such as an image's width.
//!
//! They are nearly always small and positive. A launch can see that, and the passes then know the sign and the size of
//! what is computed from them.

use clvk_interface::OffsetArgument;
use clvk_ir::{Alu, Function, Op, Type};
use rustc_hash::FxHashSet;

/// Leaves room to double a stride and add to it within 24 bits.
const STRIDE_BITS: u32 = 22;

pub fn arguments(function: &Function) -> Vec<OffsetArgument> {
    let indices = function.instructions().filter(|&value| matches!(function[value].op, Op::PointerAdd { .. }));
    let mut pending: Vec<_> = indices.map(|value| (function[value].args[1], false)).collect();
    let mut seen = FxHashSet::default();
    let mut is_stride = vec![false; function.params.len()];
    while let Some((value, is_factor)) = pending.pop() {
        let inst = &function[value];
        match inst.op {
            _ if !inst.ty.is_int() || !seen.insert((value, is_factor)) => {}
            Op::Param(index) => is_stride[index as usize] |= is_factor && inst.ty == Type::I32,
            Op::Alu(_) | Op::Cast(_) | Op::Select => {
                let multiplies = Alu::Mul == inst.op && function.as_constant(inst.args[1]).is_none();
                pending.extend(inst.args.iter().map(|&operand| (operand, is_factor || multiplies)));
            }
            _ => {}
        }
    }
    let strides = (0..).zip(is_stride).filter(|&(_, is_stride)| is_stride);
    strides.map(|(index, _)| OffsetArgument { index, zeros: u32::MAX << STRIDE_BITS }).collect()
}
