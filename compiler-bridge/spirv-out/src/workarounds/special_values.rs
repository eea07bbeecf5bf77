//! Keeps infinities, NaNs and the signs of zeros from a driver that may take it that there are none.
//!
//! The hardware computes them rightly; it is the driver's optimiser that loses them, by rules such as `x * 0 = 0` and
//! `x - x = 0`. Each rule needs a special constant or two equal operands, so only those are hidden, and most constants
//! at no cost, because the launch's zero takes their place.

use clvk_interface::Target;
use clvk_ir::{Alu, Builder, Cast, Compare, EntitySet, FloatFlags, Function, Inst, Op, Type, Value};
use clvk_passes::float_value;

use super::opt_barriers::{is_opaque, opaque, opaque_apart};
use super::provable::{Provable, without_negation};
use crate::lower::memory::{Array, Storage};

pub fn run(function: &mut Function, arrays: &[Array], target: &Target) {
    let exposed: Vec<_> = function.instructions().filter(|&value| is_exposed(function, value, target)).collect();
    if exposed.is_empty() {
        return;
    }
    let provable = Provable::new(function);
    let computed_with = flowing_into_arithmetic(function, &exposed, &provable);
    let mut suspects: Vec<_> = exposed.iter().flat_map(|&user| suspect_operands(function, user, &provable)).collect();
    for user in function.instructions() {
        let inst = &function[user];
        let is_zero = |&position: &usize| is_zero(function, inst.args[position]);
        match inst.op {
            Op::ArrayStore(access) if matches!(arrays[access.array as usize].storage, Storage::Private { .. }) => {
                let is_promised = is_promised(Type::F32, target);
                suspects.extend(Some(1).filter(|it| is_zero(it) && !is_promised).map(|position| (user, position)));
            }
            _ if !computed_with.contains(user) || !inst.ty.is_float() => {}
            Op::Select | Op::Build => suspects.extend((0..inst.args.len()).filter(is_zero).map(|at| (user, at))),
            Op::Cast(Cast::SignedToFloat | Cast::UnsignedToFloat | Cast::Bits) if provable.may_fold(inst.args[0]) => {
                suspects.push((user, 0));
            }
            _ => {}
        }
    }
    hide_operands(function, suspects);
    hide_incoming_constants(function, &computed_with, &provable);
}

/// Whether the instruction must give IEEE 754's special results, and the driver has not promised them.
fn is_exposed(function: &Function, value: Value, target: &Target) -> bool {
    let inst = &function[value];
    let Some(ty) = inst.args.last().map(|&operand| function.ty(operand)).filter(|ty| ty.is_float()) else {
        return false;
    };
    match inst.op {
        // Lavapipe folds `0 / y` whatever it has promised, and the library's divisions have relaxed flags.
        Op::Alu(Alu::FDiv) => true,
        Op::Select => !is_promised(ty, target) && chooses_opposite_zero(function, inst),
        Op::Alu(_) | Op::Compare(_) => {
            (!is_promised(ty, target) || bounds_by_zero(function, inst))
                && !inst.flags.contains(FloatFlags::FINITE | FloatFlags::NO_SIGNED_ZERO)
        }
        _ => false,
    }
}

/// Whether this is `x >= 0`, `x <= 0` or `fmax(fmin(x, y), 0)`. Whatever it has promised, NVIDIA's compiler forgets
/// NaN in the first two where it knows the sign of `x`, and makes a saturation of the third, which turns NaN into 0.
fn bounds_by_zero(function: &Function, inst: &Inst) -> bool {
    let has_minimum = || inst.args.iter().any(|&operand| Alu::FMin == function[operand].op);
    (inst.op == Op::Compare(Compare::FLe) || Alu::FMax == inst.op && has_minimum())
        && inst.args.iter().any(|&operand| number(function, operand) == Some(0.0))
}

/// Whether this chooses between a one and a zero of opposite signs. Old Mesa converts the condition instead, and
/// gives both the sign of the one.
fn chooses_opposite_zero(function: &Function, inst: &Inst) -> bool {
    let choices = number(function, inst.args[1]).zip(number(function, inst.args[2]));
    choices.is_some_and(|(a, b)| (a * b).to_bits() == (-0.0f64).to_bits() && (a + b).abs() == 1.0)
}

fn is_promised(ty: Type, target: &Target) -> bool {
    let support = target.float_support(ty.bits());
    support.is_some_and(|support| support.preserves_special_values) && !target.faults.loses_special_values
}

fn is_arithmetic(op: Op) -> bool {
    matches!(op, Op::Alu(Alu::FAdd | Alu::FSub | Alu::FMul | Alu::FDiv | Alu::MulAdd | Alu::Fma))
}

fn number(function: &Function, value: Value) -> Option<f64> {
    let ty = function.ty(value);
    function.as_constant(value).filter(|_| ty.is_float()).map(|bits| float_value(ty, bits))
}

fn is_zero(function: &Function, value: Value) -> bool {
    number(function, value) == Some(0.0) || function.as_constant(value) == Some(0) && function.ty(value).is_int()
}

fn is_special(number: f64) -> bool {
    number == 0.0 || !number.is_finite()
}

/// The operands of sums, products, quotients and `fabs`, and all that reaches them unchanged but for sign and width, or by a
/// rounding that a driver drops if it knows the number to be whole.
fn flowing_into_arithmetic(function: &Function, exposed: &[Value], provable: &Provable) -> EntitySet<Value> {
    let users = exposed.iter().map(|&user| &function[user]);
    let arithmetic = users.filter(|inst| is_arithmetic(inst.op) || Alu::FAbs == inst.op);
    let mut pending: Vec<Value> = arithmetic.flat_map(|inst| inst.args.iter().copied()).collect();
    let mut found = EntitySet::new();
    while let Some(value) = pending.pop() {
        if found.insert(value) {
            match function[value].op {
                Op::Alu(Alu::FNeg | Alu::FAbs | Alu::Floor | Alu::Ceil | Alu::Trunc | Alu::RoundEven)
                | Op::Cast(Cast::Float | Cast::Bits) => pending.extend(&function[value].args),
                // These two copy a sign.
                Op::Alu(Alu::And | Alu::Or) => pending.extend(&function[value].args),
                _ if !function.ty(value).is_float() => {}
                Op::Build | Op::Extract(_) => pending.extend(&function[value].args),
                _ => pending.extend(provable.alternatives(function, value)),
            }
        }
    }
    found
}

/// The operands that would let the driver apply a rule to this instruction, as the instruction and their positions.
fn suspect_operands(function: &Function, user: Value, provable: &Provable) -> Vec<(Value, usize)> {
    let Inst { op, ref args, .. } = function[user];
    let may_cancel = |a, b| provable.may_be_equal_in_size(function, a, b);
    let cancels = |position: usize| match (op, position) {
        // `x + x` is safe, and legalising turns a value's comparison with itself into a test of its bits.
        (Op::Alu(Alu::FAdd) | Op::Compare(Compare::FEq | Compare::FNe | Compare::FLe), 1) => {
            args[0] != args[1] && may_cancel(args[0], args[1])
        }
        (Op::Alu(Alu::FDiv), 0) => may_become_zero(function, args[0]),
        (Op::Alu(Alu::FSub | Alu::FDiv), 1) => may_cancel(args[0], args[1]),
        (Op::Alu(Alu::MulAdd | Alu::Fma), 2) => {
            let addend = &function[without_negation(function, args[2])];
            let has_factors =
                |a: usize, b: usize| may_cancel(args[0], addend.args[a]) && may_cancel(args[1], addend.args[b]);
            Alu::FMul == addend.op && (has_factors(0, 1) || has_factors(1, 0))
        }
        _ => false,
    };
    let is_suspect = |position: usize| match number(function, args[position]) {
        Some(number) if is_arithmetic(op) => is_special(number),
        Some(number) if op == Op::Select => number == 0.0,
        Some(0.0) if bounds_by_zero(function, &function[user]) => true,
        // `x - y == 0` is not `x == y` for equal infinities.
        Some(0.0) if matches!(op, Op::Compare(_)) => is_sum(function, args[1 - position]),
        Some(number) => !number.is_finite(),
        None => cancels(position),
    };
    (0..args.len()).filter(|&position| is_suspect(position)).map(|position| (user, position)).collect()
}

/// Whether the value is a zero that a division's routine has widened or scaled, which a driver may fold and keep its promise.
fn may_become_zero(function: &Function, value: Value) -> bool {
    let inst = &function[value];
    (Alu::FMul == inst.op || Cast::Float == inst.op) && inst.args.iter().any(|&operand| is_zero(function, operand))
}

/// Whether the value is a sum or a difference, but for its sign.
fn is_sum(function: &Function, value: Value) -> bool {
    match function[value].op {
        Op::Alu(Alu::FNeg | Alu::FAbs) => is_sum(function, function[value].args[0]),
        op => matches!(op, Op::Alu(Alu::FAdd | Alu::FSub | Alu::MulAdd | Alu::Fma)),
    }
}

fn hide_operands(function: &mut Function, mut suspects: Vec<(Value, usize)>) {
    tiny_sort::unstable::sort(&mut suspects);
    Builder::rewrite(function, |builder, user| {
        let first = suspects.partition_point(|&(other, _)| other < user);
        for &(_, position) in suspects[first..].iter().take_while(|&&(other, _)| other == user) {
            let Inst { op, ty, ref args, .. } = builder.function[user];
            let (operand, source) = (args[position], &builder.function[args[position]]);
            if matches!(op, Op::Cast(Cast::SignedToFloat | Cast::UnsignedToFloat))
                && Cast::ZeroExtend == source.op
                && builder.ty(source.args[0]) == Type::BOOL
            {
                let condition = source.args[0];
                let [one, zero] = [1.0, 0.0].map(|number| builder.constant(ty, clvk_passes::float_bits(ty, number)));
                let zero = opaque(builder, zero);
                return Some(builder.select(condition, one, zero));
            }
            // Two zeros that are hidden alike are equal operands.
            let may_cancel = matches!(op, Op::Alu(Alu::FAdd | Alu::FSub | Alu::FDiv));
            let is_second = may_cancel && builder.function[user].args.iter().any(|&it| is_opaque(builder.function, it));
            builder.function[user].args[position] = if is_second { opaque_apart } else { opaque }(builder, operand);
        }
        None
    });
}

/// A loop that the driver unrolls may make a zero of any constant that enters it.
fn hide_incoming_constants(function: &mut Function, computed_with: &EntitySet<Value>, provable: &Provable) {
    Builder::rewrite_edge_args(function, |builder, target, position, argument| {
        let is_suspect = |number| is_special(number) || provable.may_unroll(target);
        let must_hide = computed_with.contains(builder.function[target].params[position])
            && number(builder.function, argument).is_some_and(is_suspect);
        if must_hide { opaque(builder, argument) } else { argument }
    });
}
