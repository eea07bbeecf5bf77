//! Holds 8- and 16-bit integers zero-extended in words. A device's registers are words anyway, and many devices have
//! no narrow arithmetic.

use clvk_ir::{Alu, Builder, Cast, Compare, Function, Inst, Op, Type, Value};

const HALVES: Type = Type::F16.with_lanes(2);

fn is_narrow(ty: Type) -> bool {
    ty.is_int() && ty.bits() < 32
}

pub fn run(function: &mut Function) {
    if !function.values.values().any(|inst| is_narrow(inst.ty)) {
        return;
    }
    let operand_types = super::operand_types(function);
    for value in function.values.keys() {
        let Inst { op, ty, .. } = function[value];
        if is_narrow(ty) && op.is_floating() {
            let word = function.floating(op, Type::I32);
            function.replace(value, word);
        } else if is_narrow(ty) && op == Op::BlockParam {
            function[value].ty = Type::I32;
        }
    }
    Builder::rewrite(function, |builder, value| {
        let (inst, from) = (builder.function[value].clone(), operand_types[value]);
        let (ty, args) = (inst.ty, &inst.args);
        match inst.op {
            Op::Alu(Alu::Or) if ty == Type::I32 => pack_halves(builder, args[0], args[1]),
            _ if !is_narrow(ty) && !is_narrow(from) => None,
            Op::Alu(op) => Some(alu(builder, op, ty, args)),
            Op::Compare(op @ (Compare::SLt | Compare::SLe)) => {
                let [left, right] = [args[0], args[1]].map(|operand| signed(builder, operand, from));
                Some(builder.compare(op, left, right))
            }
            Op::Cast(cast) => Some(convert(builder, cast, from, ty, args[0])),
            Op::Select => Some(builder.select(args[0], args[1], args[2])),
            _ => None,
        }
    });
}

fn signed(builder: &mut Builder, word: Value, ty: Type) -> Value {
    let unused = u64::from(32 - ty.bits());
    let top = builder.alu_with(Alu::Shl, word, unused);
    builder.alu_with(Alu::SShr, top, unused)
}

fn alu(builder: &mut Builder, op: Alu, ty: Type, args: &[Value]) -> Value {
    let bits = u64::from(ty.bits());
    let mut args = clvk_ir::Values::from_slice(args);
    match op {
        Alu::SDiv | Alu::SRem | Alu::SMin | Alu::SMax | Alu::SAbs | Alu::SMulHigh => {
            args.iter_mut().for_each(|operand| *operand = signed(builder, *operand, ty));
        }
        Alu::SShr => args[0] = signed(builder, args[0], ty),
        _ => {}
    }
    if matches!(op, Alu::Shl | Alu::UShr | Alu::SShr | Alu::RotateLeft) {
        args[1] = builder.alu_with(Alu::And, args[1], bits - 1);
    }
    let word = match op {
        Alu::And | Alu::Or | Alu::Xor | Alu::UShr | Alu::UMin | Alu::UMax | Alu::PopCount => {
            return builder.alu(op, &args);
        }
        Alu::UMulHigh | Alu::SMulHigh | Alu::RotateLeft => {
            let whole = builder.alu(if op == Alu::RotateLeft { Alu::Shl } else { Alu::Mul }, &args);
            let high = builder.alu_with(Alu::UShr, whole, bits);
            if op == Alu::RotateLeft { builder.alu(Alu::Or, &[whole, high]) } else { high }
        }
        Alu::LeadingZeros => {
            let zeros = builder.alu(op, &args);
            builder.alu_with(Alu::Sub, zeros, 32 - bits)
        }
        Alu::TrailingZeros => {
            let bounded = builder.alu_with(Alu::Or, args[0], 1 << bits);
            builder.alu(op, &[bounded])
        }
        Alu::BitReverse => {
            let reversed = builder.alu(op, &args);
            builder.alu_with(Alu::UShr, reversed, 32 - bits)
        }
        _ => builder.alu(op, &args),
    };
    builder.alu_with(Alu::And, word, ty.mask())
}

fn convert(builder: &mut Builder, cast: Cast, from: Type, to: Type, value: Value) -> Value {
    let wide = if is_narrow(to) { Type::I32 } else { to };
    let converted = match cast {
        Cast::Bits if to == Type::F16 => return unpack_half(builder, value),
        Cast::Bits if from == Type::F16 => {
            let zero = builder.constant(Type::F16, 0);
            let pair = builder.build(&[value, zero]);
            return builder.cast(Cast::Bits, Type::I32, pair);
        }
        Cast::SignExtend | Cast::SignedToFloat if is_narrow(from) => {
            let value = signed(builder, value, from);
            builder.cast(cast, wide, value)
        }
        _ => builder.cast(cast, wide, value),
    };
    if is_narrow(to) && cast != Cast::ZeroExtend { builder.alu_with(Alu::And, converted, to.mask()) } else { converted }
}

/// The first operand of `value`, if that is `op` with this constant.
fn operand_of(function: &Function, value: Value, op: Alu, constant: u64) -> Option<Value> {
    let inst = &function[value];
    (inst.op == Op::Alu(op) && function.as_constant(inst.args[1]) == Some(constant)).then(|| inst.args[0])
}

/// Takes a half straight from its word, so that pairs stay packed.
fn unpack_half(builder: &mut Builder, bits: Value) -> Value {
    let bits = operand_of(builder.function, bits, Alu::And, 0xffff).unwrap_or(bits);
    let (word, lane) = operand_of(builder.function, bits, Alu::UShr, 16).map_or((bits, 0), |word| (word, 1));
    let pair = builder.cast(Cast::Bits, HALVES, word);
    builder.extract(pair, lane)
}

/// Makes one pair of `low | high << 16`, when each is the bits of a half.
fn pack_halves(builder: &mut Builder, first: Value, second: Value) -> Option<Value> {
    let function = &*builder.function;
    let half = |word: Value| {
        let pair = &function[*function[word].args.first().filter(|_| function[word].op == Op::Cast(Cast::Bits))?];
        (pair.op == Op::Build && pair.ty == HALVES && function.as_constant(pair.args[1]) == Some(0))
            .then(|| pair.args[0])
    };
    let halves = |low: Value, high: Value| Some([half(low)?, half(operand_of(function, high, Alu::Shl, 16)?)?]);
    let halves = halves(first, second).or_else(|| halves(second, first))?;
    let pair = builder.build(&halves);
    Some(builder.cast(Cast::Bits, Type::I32, pair))
}
