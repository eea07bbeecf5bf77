//! Replaces operations that some driver gets wrong with others that give the same result.

use clvk_ir::{Alu, Atomic, Builder, Cast, Compare, Function, Inst, Op, Scalar, Terminator, Type};

use crate::lower::memory::Array;

/// Negates, and takes absolute values, on a float's bits. A half goes through a float, which is exact.
pub fn sign_bits(function: &mut Function) {
    Builder::rewrite(function, |builder, value| {
        let Inst { op, ty, ref args, .. } = builder.function[value];
        let (op, mask) = match op {
            _ if ty.scalar == Scalar::F64 => return None,
            Op::Alu(Alu::FNeg) => (Alu::Xor, 0x8000_0000),
            Op::Alu(Alu::FAbs) => (Alu::And, 0x7fff_ffff),
            _ => return None,
        };
        let (operand, floats) = (args[0], Type::F32.with_lanes(ty.lanes));
        let wide = builder.cast(Cast::Float, floats, operand);
        let bits = builder.cast(Cast::Bits, Type::I32.with_lanes(ty.lanes), wide);
        let bits = builder.alu_with(op, bits, mask);
        let wide = builder.cast(Cast::Bits, floats, bits);
        Some(builder.cast(Cast::Float, ty, wide))
    });
}

/// Unpacks a half by moving its fields to a float's.
pub fn half_fields(function: &mut Function) {
    const EXPONENT_BIASES: u64 = (127 - 15) << 23;
    const LEAST_HALF: f32 = 1.0 / (1 << 24) as f32;
    Builder::rewrite(function, |builder, value| {
        let Inst { op: Op::Cast(Cast::UnpackHalf), ty, ref args, .. } = builder.function[value] else { return None };
        let half = args[0];
        let [sign, magnitude] = [0x8000, 0x7fff].map(|mask| builder.alu_with(Alu::And, half, mask));
        let moved = builder.alu_with(Alu::Shl, magnitude, 13);
        let normal = builder.alu_with(Alu::Add, moved, EXPONENT_BIASES);
        let special = builder.alu_with(Alu::Or, moved, 0x7f80_0000);
        let steps = builder.cast(Cast::UnsignedToFloat, ty, magnitude);
        let denormal = builder.alu_with(Alu::FMul, steps, LEAST_HALF.to_bits().into());
        let denormal = builder.cast(Cast::Bits, builder.ty(half), denormal);
        let [is_denormal, is_finite] = [0x400, 0x7c00].map(|end| builder.compare_with(Compare::ULt, magnitude, end));
        let finite = builder.select(is_denormal, denormal, normal);
        let (unsigned, sign) = (builder.select(is_finite, finite, special), builder.alu_with(Alu::Shl, sign, 16));
        let bits = builder.alu(Alu::Or, &[unsigned, sign]);
        Some(builder.cast(Cast::Bits, ty, bits))
    });
}

/// Makes `x == 0` into `x < 1`, and `x != 0` into `1 <= x`.
pub fn orderings_with_one(function: &mut Function) {
    Builder::rewrite(function, |builder, value| {
        let Inst { op: Op::Compare(test @ (Compare::Eq | Compare::Ne)), ref args, .. } = builder.function[value] else {
            return None;
        };
        let zero = args.iter().position(|&arg| builder.function.as_constant(arg) == Some(0))?;
        let other = Some(args[1 - zero]).filter(|&other| builder.ty(other).is_int())?;
        let one = builder.constant(builder.ty(other), 1);
        Some(match test {
            Compare::Eq => builder.compare(Compare::ULt, other, one),
            _ => builder.compare(Compare::ULe, one, other),
        })
    });
}

/// Makes a switch whose cases lie far apart choose by the number of the case that matches.
pub fn numbered_cases(function: &mut Function) {
    for block in function.reverse_postorder() {
        let Terminator::Switch { value, cases, edges } = function[block].terminator.clone() else { continue };
        // Whether the driver takes the cases for signed or not, they then span less than 2^31.
        let is_small = |&case: &u64| case < 1 << 30;
        if cases.iter().all(is_small) {
            continue;
        }
        let builder = &mut Builder::new(function, block);
        let mut number = builder.word(cases.len() as u32);
        for (position, &case) in (0..).zip(&cases) {
            let (matches, position) = (builder.compare_with(Compare::Eq, value, case), builder.word(position));
            number = builder.select(matches, position, number);
        }
        builder.terminate(Terminator::Switch { value: number, cases: (0..cases.len() as u64).collect(), edges });
    }
}

/// Makes each atomic store to local memory an exchange whose result is dropped.
pub fn local_exchanges(function: &mut Function, arrays: &[Array]) {
    Builder::rewrite(function, |builder, value| {
        let store = &builder.function[value];
        let Op::ArrayAtomic(Atomic::Store, access) = store.op else { return None };
        let array = &arrays[access.array as usize];
        if array.is_buffer() {
            return None;
        }
        builder.push(Inst::new(Op::ArrayAtomic(Atomic::Exchange, access), array.element, &store.args));
        Some(builder.nothing())
    });
}

/// Converts an unsigned word as two halves, each of which is exact, so that only their sum is rounded.
pub fn unsigned_halves(function: &mut Function) {
    Builder::rewrite(function, |builder, value| {
        let Inst { op: Op::Cast(Cast::UnsignedToFloat), ty: Type::F32, ref args, .. } = builder.function[value] else {
            return None;
        };
        let word = Some(args[0]).filter(|&word| builder.ty(word) == Type::I32)?;
        let halves = [builder.alu_with(Alu::UShr, word, 16), builder.alu_with(Alu::And, word, 0xffff)];
        let [high, low] = halves.map(|half| builder.cast(Cast::SignedToFloat, Type::F32, half));
        let high = builder.alu_with(Alu::FMul, high, 65536f32.to_bits().into());
        Some(builder.alu(Alu::FAdd, &[high, low]))
    });
}

/// A long word that a double cannot hold loses its last 11 bits, and sets the next one if any of them was set. A double
/// holds that exactly, and it rounds to the same float.
pub fn longs_rounded_to_odd(function: &mut Function) {
    Builder::rewrite(function, |builder, value| {
        let Inst { op: Op::Cast(cast), ty: Type::F32, ref args, .. } = builder.function[value] else { return None };
        let long = Some(args[0]).filter(|&long| builder.ty(long) == Type::I64)?;
        let shifted = builder.alu_with(Alu::Add, long, if cast == Cast::SignedToFloat { 1 << 53 } else { 0 });
        let limit = if cast == Cast::SignedToFloat { 1 << 54 } else { 1 << 53 };
        let fits = builder.compare_with(Compare::ULt, shifted, limit);
        let tail = builder.alu_with(Alu::And, long, 0x7ff);
        let carried = builder.alu_with(Alu::Add, tail, 0x7ff);
        let sticky = builder.alu(Alu::Or, &[long, carried]);
        let odd = builder.alu_with(Alu::And, sticky, !0x7ff);
        builder.function[value].args[0] = builder.select(fits, long, odd);
        None
    });
}

/// Flushes a logarithm's denormal operand, and passes an exponential's NaN on.
pub fn guarded_exponents(function: &mut Function) {
    Builder::rewrite(function, |builder, value| {
        let inst = builder.function[value].clone();
        let (Op::Alu(op @ (Alu::Log2 | Alu::Exp2)), Type::F32) = (inst.op, inst.ty) else { return None };
        let operand = inst.args[0];
        let bits = builder.cast(Cast::Bits, Type::I32, operand);
        let (magnitude, result) = (builder.alu_with(Alu::And, bits, 0x7fff_ffff), builder.push(inst));
        Some(if op == Alu::Log2 {
            let is_denormal = builder.compare_with(Compare::ULt, magnitude, f32::MIN_POSITIVE.to_bits().into());
            let of_zero = builder.constant(Type::F32, f32::NEG_INFINITY.to_bits().into());
            builder.select(is_denormal, of_zero, result)
        } else {
            let is_number = builder.compare_with(Compare::ULe, magnitude, f32::INFINITY.to_bits().into());
            builder.select(is_number, result, operand)
        })
    });
}
