//! Tests for a NaN on a float's bits, because a driver may assume that there is none and fold `x != x` to false.

use clvk_interface::Target;
use clvk_ir::{Alu, Builder, Cast, Compare, Function, Inst, Op, Type, Value};

pub fn run(function: &mut Function, target: &Target) {
    Builder::rewrite(function, |builder, value| {
        let Inst { op: Op::Compare(op), ref args, .. } = builder.function[value] else { return None };
        let (left, right) = (args[0], args[1]);
        if op == Compare::FUnordered {
            let tests = [left, right].map(|operand| is_nan(builder, operand));
            return Some(builder.alu(Alu::Or, &tests));
        }
        let support = target.float_support(builder.ty(left).bits());
        if left != right || support.is_some_and(|support| support.preserves_special_values) {
            return None;
        }
        match op {
            Compare::FNe => Some(is_nan(builder, left)),
            Compare::FEq | Compare::FLe => {
                let is_nan = is_nan(builder, left);
                Some(builder.alu(Alu::Not, &[is_nan]))
            }
            _ => None,
        }
    });
}

fn is_nan(builder: &mut Builder, float: Value) -> Value {
    let ty = builder.ty(float);
    let bits = builder.cast(Cast::Bits, Type::int(ty.bits()), float);
    let magnitude = builder.alu_with(Alu::And, bits, ty.mask() >> 1);
    let infinity = builder.constant(builder.ty(bits), clvk_passes::float_bits(ty, f64::INFINITY));
    builder.compare(Compare::ULt, infinity, magnitude)
}
