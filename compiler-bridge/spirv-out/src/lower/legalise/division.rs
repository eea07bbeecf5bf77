//! Keeps from a driver the integer divisions whose behaviour SPIR-V leaves undefined.
//!
//! OpenCL gives a division by zero, or one that overflows, some value. Kernels divide first and choose afterwards, as a
//! vector `?:` must, and a driver may conclude from the division that the choice is decided.

use clvk_ir::{Alu, Builder, Compare, Function, Inst, Op};

/// The new divisor depends on the old alone, so that a driver can still share its reciprocal among dividends.
pub fn run(function: &mut Function) {
    Builder::rewrite(function, |builder, value| {
        let inst = &builder.function[value];
        let Inst { op: Op::Alu(op), ty, ref args, .. } = *inst else { return None };
        if builder.function.may_speculate(inst) {
            return None;
        }
        let (mut dividend, divisor) = (args[0], args[1]);
        if matches!(op, Alu::UDiv | Alu::URem) {
            let divisor = builder.alu_with(Alu::UMax, divisor, 1);
            return Some(builder.alu(op, &[dividend, divisor]));
        }
        let [zero, one] = [0, 1].map(|bits| builder.constant(ty, bits));
        if op == Alu::SDiv {
            let (negates, negated) =
                (builder.compare_with(Compare::Eq, divisor, u64::MAX), builder.alu(Alu::Sub, &[zero, dividend]));
            dividend = builder.select(negates, negated, dividend);
        }
        let next = builder.alu(Alu::Add, &[divisor, one]);
        let is_zero_or_minus_one = builder.compare(Compare::ULe, next, one);
        let divisor = builder.select(is_zero_or_minus_one, one, divisor);
        Some(builder.alu(op, &[dividend, divisor]))
    });
}
