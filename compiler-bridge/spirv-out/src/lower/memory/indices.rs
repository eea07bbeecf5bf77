//! Looks into an index for the constant that is added to it, and for what it is a multiple of.

use clvk_ir::{Alu, Builder, Cast, Function, Inst, Op, Type, Value};
use clvk_passes::KnownBits;

/// How far into an index expression the search goes.
pub const SEARCH_DEPTH: u32 = 6;

/// The low word of `value`, as a variable part plus a constant.
pub fn split_constant(builder: &mut Builder, known: &KnownBits, value: Value, depth: u32) -> (Option<Value>, i64) {
    let Inst { op, ty, args, .. } = builder.function[builder.function.resolve(value)].clone();
    let factor = args.get(1).and_then(|&factor| builder.function.as_constant(factor));
    let (variable, constant) = match (op, factor) {
        (Op::Const(bits), _) => return (None, (bits as i32).into()),
        _ if depth == 0 => (None, 0),
        (Op::Cast(Cast::ZeroExtend | Cast::SignExtend | Cast::Truncate), _) if builder.ty(args[0]).bits() >= 32 => {
            return split_constant(builder, known, args[0], depth - 1);
        }
        (Op::Alu(alu @ (Alu::Add | Alu::Sub | Alu::Or)), _)
            if alu != Alu::Or || is_disjoint(builder.function, known, args[0], factor) =>
        {
            let [left, right] = [args[0], args[1]].map(|operand| split_constant(builder, known, operand, depth - 1));
            let (sum, sign) = if alu == Alu::Sub { (Alu::Sub, -1) } else { (Alu::Add, 1) };
            let zero = builder.word(0);
            (Some(builder.alu(sum, &[left.0.unwrap_or(zero), right.0.unwrap_or(zero)])), left.1 + sign * right.1)
        }
        (Op::Alu(alu @ (Alu::Mul | Alu::Shl)), Some(factor)) => {
            let factor = if alu == Alu::Shl { 1 << (factor % u64::from(ty.bits())) } else { factor };
            let (variable, constant) = split_constant(builder, known, args[0], depth - 1);
            (
                variable.map(|variable| builder.alu_with(Alu::Mul, variable, factor)),
                constant.wrapping_mul(factor as i64),
            )
        }
        _ => (None, 0),
    };
    match constant as i32 {
        0 => (Some(builder.resize(value, Type::I32, true)), 0),
        constant => (variable, constant.into()),
    }
}

/// Whether or-ing the constant into the value is the same as adding it.
fn is_disjoint(function: &Function, known: &KnownBits, value: Value, constant: Option<u64>) -> bool {
    constant.is_some_and(|constant| constant >> trailing_zeros(function, known, value, SEARCH_DEPTH).min(31) == 0)
}

/// How many low bits are certain to be zero.
pub fn trailing_zeros(function: &Function, known: &KnownBits, value: Value, depth: u32) -> u32 {
    let inst = &function[function.resolve(value)];
    let operand = |position: usize| trailing_zeros(function, known, inst.args[position], depth - 1);
    let zeros = match inst.op {
        Op::Const(bits) => bits.trailing_zeros(),
        _ if depth == 0 => 0,
        Op::Cast(Cast::ZeroExtend | Cast::SignExtend | Cast::Truncate) => operand(0),
        Op::Alu(Alu::Add | Alu::Sub | Alu::Or | Alu::Xor) => operand(0).min(operand(1)),
        Op::Alu(Alu::And) => operand(0).max(operand(1)),
        Op::Alu(Alu::Mul) => operand(0) + operand(1),
        Op::Alu(Alu::Shl) => {
            operand(0) + function.as_constant(inst.args[1]).map_or(0, |count| count as u32 % inst.ty.bits())
        }
        Op::Select => operand(1).min(operand(2)),
        _ => 0,
    };
    zeros.max(known.get(function, function.resolve(value)).trailing_zeros()).min(inst.ty.bits())
}
