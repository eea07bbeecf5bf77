//! Hides from a driver's optimiser what it would draw wrong conclusions from, by mixing in a zero that it cannot see.

use clvk_interface::LaunchWord;
use clvk_ir::analysis::Cfg;
use clvk_ir::{Alu, Builder, Cast, Compare, EntitySet, Function, Inst, Op, Scalar, Type, Value};

use super::provable::source_of_size;
use crate::branches::choose;
use crate::launch::launch;
use crate::lower::memory::Array;

/// The same number, of which the driver no longer knows where it came from.
pub fn opaque(builder: &mut Builder, value: Value) -> Value {
    let zero = launch(builder, LaunchWord::Zero);
    mixed_with(builder, value, zero)
}

/// As [`opaque`], but the driver cannot equate the result with any of that function's, nor cancel the two zeros.
pub fn opaque_apart(builder: &mut Builder, value: Value) -> Value {
    let (zero, one) = (launch(builder, LaunchWord::Zero), builder.constant(Type::I32, 1));
    let other_zero = builder.alu(Alu::UShr, &[zero, one]);
    mixed_with(builder, value, other_zero)
}

/// Puts what `build` makes behind a test that always `holds`, or never does, although the driver cannot know which. Gives
/// its result, of type `ty`.
pub fn behind_opaque_test(
    builder: &mut Builder,
    ty: Type,
    holds: bool,
    build: impl Fn(&mut Builder) -> Value,
) -> Value {
    let test = |builder: &mut Builder, _| {
        let zero = launch(builder, LaunchWord::Zero);
        builder.compare_with(if holds { Compare::Eq } else { Compare::Ne }, zero, 0)
    };
    choose(builder, ty, 2, test, |builder, arm| if arm == 0 { build(builder) } else { builder.function.undef(ty) })
}

/// Whether [`opaque`] has made the value, but for its sign.
pub fn is_opaque(function: &Function, value: Value) -> bool {
    fn is_zero(function: &Function, value: Value) -> bool {
        let inst = &function[value];
        inst.op == Op::Launch(LaunchWord::Zero)
            || matches!(inst.op, Op::Cast(Cast::Truncate | Cast::ZeroExtend)) && is_zero(function, inst.args[0])
    }
    let bits = source_of_size(function, value);
    is_zero(function, bits)
        || Alu::Xor == function[bits].op && function[bits].args.iter().any(|&it| is_zero(function, it))
}

fn mixed_with(builder: &mut Builder, value: Value, zero: Value) -> Value {
    let ty = builder.ty(value);
    let integer = Type::int(ty.bits());
    let zero = builder.resize(zero, integer, false);
    let lanes = (0..ty.lanes).map(|lane| {
        let lane = builder.extract(value, lane);
        let bits = builder.cast(Cast::Bits, integer, lane);
        let hidden = builder.alu(Alu::Xor, &[bits, zero]);
        builder.cast(Cast::Bits, ty.lane(), hidden)
    });
    let lanes: Vec<_> = lanes.collect();
    builder.build(&lanes)
}

/// NVIDIA's compiler recognises a swap of two bytes where a word is cut to 16 bits, and then gives zero.
pub fn byte_swaps(function: &mut Function, arrays: &[Array]) {
    Builder::rewrite(function, |builder, value| {
        let inst = &builder.function[value];
        let position = match inst.op {
            Op::ArrayStore(access) if arrays[access.array as usize].element == Type::I16 => 1,
            Op::Cast(Cast::Bits) if inst.ty.scalar == Scalar::F16 => 0,
            _ => return None,
        };
        let word = inst.args[position];
        if matches!(builder.function[word].op, Op::Alu(_) | Op::Select | Op::BlockParam) {
            builder.function[value].args[position] = opaque(builder, word);
        }
        None
    });
}

/// NVIDIA's compiler shifts a sign-extended word by 31 as a multiplication by 2^31, which it takes for negative.
pub fn long_shifts(function: &mut Function) {
    Builder::rewrite(function, |builder, value| {
        let inst = &builder.function[value];
        let shifted = *inst.args.first().filter(|_| inst.ty == Type::I64)?;
        let is_extended = matches!(builder.function[shifted].op, Op::Cast(_) | Op::Alu(Alu::SShr));
        let shifts = inst.op == Op::Alu(Alu::Shl) || inst.op == Op::Alu(Alu::RotateLeft) && is_extended;
        if shifts && builder.function.as_constant(inst.args[1]) == Some(31) {
            builder.function[value].args[0] = opaque(builder, shifted);
        }
        None
    });
}

/// Old lavapipe finds the spread sign of a sign-extended word equal to zero.
pub fn long_signs(function: &mut Function) {
    Builder::rewrite(function, |builder, value| {
        let inst = &builder.function[value];
        let shifted = *inst.args.first().filter(|_| inst.ty == Type::I64 && inst.op == Op::Alu(Alu::SShr))?;
        if builder.function.as_constant(inst.args[1]) == Some(63) {
            builder.function[value].args[0] = opaque(builder, shifted);
        }
        None
    });
}

/// NVIDIA's compiler may extend the sign of 8 or 16 bits before it negates them, which is wrong for the least value.
pub fn narrow_negations(function: &mut Function) {
    Builder::rewrite(function, |builder, value| {
        let function = &*builder.function;
        let is_wide_shift = |value: Value, op: Alu| {
            let inst = &function[value];
            inst.op == Op::Alu(op) && function.as_constant(inst.args[1]).is_some_and(|count| count >= 16)
        };
        let raised = *function[value].args.first().filter(|_| is_wide_shift(value, Alu::SShr))?;
        let inst = &function[raised];
        let user = match inst.op {
            _ if is_wide_shift(raised, Alu::Shl) => match function[inst.args[0]].op {
                Op::Alu(Alu::UShr | Alu::SShr) => return None,
                Op::Alu(_) | Op::Select | Op::BlockParam | Op::Cast(_) => raised,
                _ => return None,
            },
            Op::Alu(Alu::Sub) if is_wide_shift(inst.args[1], Alu::Shl) => value,
            Op::Alu(Alu::Mul) if function.as_constant(inst.args[1])?.trailing_zeros() >= 16 => value,
            _ => return None,
        };
        let mut hidden = function[user].clone();
        hidden.args[0] = opaque(builder, hidden.args[0]);
        let hidden = builder.push(hidden);
        if user == value {
            return Some(hidden);
        }
        builder.function[value].args[0] = hidden;
        None
    });
}

/// Vulkan lets a driver cancel a conversion against the one that undoes it, and the rounding with them.
pub fn roundings(function: &mut Function) {
    Builder::rewrite(function, |builder, value| {
        let Inst { op: Op::Cast(cast), ty, ref args, .. } = builder.function[value] else { return None };
        let (rounded, from) = (args[0], builder.ty(args[0]));
        let undoes_rounding = match (cast, &builder.function[rounded]) {
            (Cast::Bits, _) => false,
            (_, Inst { op: Op::Cast(Cast::SignedToFloat | Cast::UnsignedToFloat), .. }) => ty != Type::F16,
            // `trunc` would keep the sign of a zero.
            (_, Inst { op: Op::Cast(Cast::FloatToSigned | Cast::FloatToUnsigned), .. }) => ty.is_float(),
            (_, Inst { op: Op::Cast(Cast::Float), args, .. }) => builder.ty(args[0]).bits() > from.bits(),
            _ => false,
        };
        if undoes_rounding {
            builder.function[value].args[0] = opaque(builder, rounded);
        }
        None
    });
}

/// Honeykrisp's optimiser finds a long word that is made of four 16-bit loads, and then has no instruction for it.
pub fn packed_shorts(function: &mut Function) {
    Builder::rewrite(function, |builder, value| {
        let (function, inst) = (&*builder.function, &builder.function[value]);
        let pair = &function[*inst.args.first().filter(|_| inst.op == Op::Cast(Cast::Bits) && inst.ty == Type::I64)?];
        let (Op::Build, &[low, high]) = (pair.op, &pair.args[..]) else { return None };
        if [low, high].into_iter().all(|word| function[word].op == Op::Alu(Alu::Or)) {
            let high = opaque(builder, high);
            builder.function[value].args[0] = builder.build(&[low, high]);
        }
        None
    });
}

/// PanVK makes a conversion to double of a choice between the bits of 1.0 and 0, and then has no doubles.
pub fn double_ones(function: &mut Function) {
    Builder::prepend(function, |builder| {
        for one in builder.function.values.keys() {
            let Inst { op: Op::Const(bits), ty: Type::I64, .. } = builder.function[one] else { continue };
            if f64::from_bits(bits).abs() == 1.0 {
                let [bits, zero] = [builder.word((bits >> 32) as u32), builder.word(0)];
                let words = [zero, opaque(builder, bits)];
                let pair = builder.build(&words);
                let hidden = builder.cast(Cast::Bits, Type::I64, pair);
                builder.function.replace(one, hidden);
            }
        }
    });
    function.resolve_aliases();
}

/// RADV's compiler never finishes spilling a loop's parameters if they pass their values on to one another.
pub fn rotations(function: &mut Function) {
    /// A group of the largest size leaves each invocation 128 registers.
    const MOST_PARAMS: usize = 96;
    let cfg = Cfg::new(function);
    for &header in cfg.order.iter().filter(|&&block| cfg.is_header(block)) {
        let params = function[header].params.clone();
        let mut is_param = EntitySet::new();
        is_param.extend(params.iter().copied().filter(|_| params.len() > MOST_PARAMS));
        for (position, &param) in params.iter().enumerate() {
            for edge in cfg.predecessors(header) {
                let passed = edge.get(function).args[position];
                if passed != param && is_param.contains(passed) && function.ty(passed) != Type::BOOL {
                    edge.get_mut(function).args[position] = opaque(&mut Builder::new(function, edge.block), passed);
                }
            }
        }
    }
}
