//! Replaces the operations that take a whole routine by the built-in library's functions for them.

use clvk_interface::{HardwareMaths, Target};
use clvk_ir::{Alu, Builder, Cast, Compare, FloatFlags, Function, Inst, Op, Type, Value};
use smallvec::SmallVec;

use super::{soft_doubles, soft_halves};
use crate::workarounds::opt_barriers::opaque;
use crate::{Error, Job};

pub fn call_support(function: &mut Function, job: Job, has_soft_doubles: bool) -> Result<(), Error> {
    convert_halves_through_floats(function);
    soft_halves::lower(function, job)?;
    if has_soft_doubles {
        soft_doubles::call_routines(function, job)?;
    }
    hide_constant_divisors(function, job.target);
    // A routine may itself hold such operations, as signed division holds unsigned.
    loop {
        let mut outcome = Ok(false);
        Builder::rewrite(function, |builder, value| {
            let inst = &builder.function[value];
            let operand = builder.ty(*inst.args.first()?);
            let may_flush = operand == Type::F64 && job.target.faults.flushes_doubles;
            let name = may_flush.then(|| denormal_routine(builder.function, inst)).flatten();
            let name = name.or_else(|| routine(builder.function, inst, operand, job.target))?;
            let Inst { ty, args, .. } = inst.clone();
            let mut result = call(builder, name, &args, job).map_err(|error| outcome = Err(error)).ok()?;
            outcome = outcome.clone().map(|_| true);
            if builder.ty(result).is_int() {
                result = builder.resize(result, Type::int(ty.bits()), false);
            }
            Some(builder.cast(Cast::Bits, ty, result))
        });
        if !outcome? {
            break;
        }
        clvk_passes::tidy(function, job.module);
    }
    if has_soft_doubles {
        soft_doubles::retype(function);
    }
    Ok(())
}

/// Puts the body of the library's function in place, and gives its result.
pub fn call(builder: &mut Builder, name: &str, args: &[Value], job: Job) -> Result<Value, Error> {
    let params: SmallVec<[Type; 2]> = args.iter().map(|&argument| builder.ty(argument)).collect();
    Ok(clvk_passes::inline_call(builder, &*job.support.function(name, &params)?, args))
}

/// Leaves one way to round an integer to a half, the float's. An integer that a float rounds is beyond any half.
fn convert_halves_through_floats(function: &mut Function) {
    Builder::rewrite(function, |builder, value| {
        let Inst { op: Op::Cast(cast), ty, ref args, .. } = builder.function[value] else { return None };
        let operand = args[0];
        let (to_float, from_float) = match cast {
            Cast::SignedToFloat | Cast::UnsignedToFloat if ty == Type::F16 => (cast, Cast::Float),
            Cast::Bits => return None,
            _ if builder.ty(operand) == Type::F16 && ty != Type::F32 => (Cast::Float, cast),
            _ => return None,
        };
        let float = builder.cast(to_float, Type::F32, operand);
        Some(builder.cast(from_float, ty, float))
    });
}

/// A constant divisor must give what the same one gives at run time, but a driver would multiply by a
/// reciprocal that is rounded in another way than the hardware's.
fn hide_constant_divisors(function: &mut Function, target: &Target) {
    Builder::rewrite(function, |builder, value| {
        let inst = &builder.function[value];
        let is_rounded = match inst.ty {
            Type::F32 => {
                target.hardware_maths.rounded_divide_sqrt32 || inst.flags.contains(FloatFlags::ROUND_CORRECTLY)
            }
            Type::F64 => target.hardware_maths.rounded_divide_sqrt64 || !inst.flags.contains(FloatFlags::APPROXIMATE),
            _ => false,
        };
        let constant = *inst.args.get(1).filter(|_| Alu::FDiv == inst.op && !is_rounded)?;
        let divisor = clvk_passes::float_value(inst.ty, builder.function.as_constant(constant)?);
        builder.function[value].args[1] = opaque(builder, constant);
        // For these the routine is the hardware's division alone, which it can no longer see.
        if builder.ty(value) == Type::F32 && !target.float32.preserves_denormals && divisor.abs() < 1e37 {
            builder.function[value].flags |= FloatFlags::APPROXIMATE;
        }
        None
    });
}

fn routine(function: &Function, inst: &Inst, operand: Type, target: &Target) -> Option<&'static str> {
    let is_emulated = |ty: Type| ty == Type::I64 && !target.int64;
    let divides_in_software = match operand {
        Type::I64 => !target.int64 || target.tuning.divides_in_library || target.faults.miscompiles_long_division,
        // Any driver multiplies in place of dividing a word by a constant.
        Type::I32 => {
            target.tuning.divides_in_library && inst.args.last().is_some_and(|&it| function.as_constant(it).is_none())
        }
        _ => false,
    };
    let rounds_halves =
        inst.flags.contains(FloatFlags::APPROXIMATE) || target.float16.is_some_and(|half| half.rounds_to_even);
    let HardwareMaths { rounded_divide_sqrt32, rounded_divide_sqrt64, .. } = target.hardware_maths;
    // Against a normal constant, a denormal that is taken for zero is still ordered rightly.
    let is_normal =
        |&operand: &Value| function.as_constant(operand).is_some_and(|it| f32::from_bits(it as u32).is_normal());
    let may_misorder = target.faults.misorders_denormals
        && inst.ty == Type::F32
        && !inst.flags.contains(FloatFlags::FLUSH)
        && !inst.args.iter().any(is_normal);
    Some(match inst.op {
        Op::Alu(Alu::FMin) if may_misorder => "__flushed_fmin",
        Op::Alu(Alu::FMax) if may_misorder => "__flushed_fmax",
        Op::Alu(Alu::FDiv) if inst.ty == Type::F32 && rounded_divide_sqrt32 => return None,
        Op::Alu(Alu::FDiv) if inst.ty == Type::F64 && rounded_divide_sqrt64 => return None,
        Op::Alu(Alu::FDiv) if inst.flags.contains(FloatFlags::ROUND_CORRECTLY) && inst.ty == Type::F32 => {
            "__divide_rounded"
        }
        Op::Alu(Alu::FDiv) if !inst.flags.contains(FloatFlags::APPROXIMATE) => "__divide",
        Op::Cast(Cast::Float) if inst.ty == Type::F16 && (operand == Type::F64 || !rounds_halves) => "__half_bits_rte",
        Op::Cast(Cast::FloatToUnsigned) if is_emulated(inst.ty) => "__to_ulong",
        Op::Cast(Cast::FloatToSigned) if is_emulated(inst.ty) => "__to_long",
        Op::Alu(Alu::UDiv) if divides_in_software => "__unsigned_quotient",
        Op::Alu(Alu::URem) if divides_in_software => "__unsigned_remainder",
        Op::Alu(Alu::SDiv) if divides_in_software => "__signed_quotient",
        Op::Alu(Alu::SRem) if divides_in_software => "__signed_remainder",
        _ if !is_emulated(operand) => return None,
        Op::Cast(Cast::UnsignedToFloat) if inst.ty == Type::F64 => "__unsigned_to_double",
        Op::Cast(Cast::UnsignedToFloat) => "__unsigned_to_float",
        Op::Cast(Cast::SignedToFloat) if inst.ty == Type::F64 => "__signed_to_double",
        Op::Cast(Cast::SignedToFloat) => "__signed_to_float",
        _ => return None,
    })
}

/// For an operation on doubles, where the driver flushes their denormals.
fn denormal_routine(function: &Function, inst: &Inst) -> Option<&'static str> {
    // A denormal is lost in the rounding of a sum with such a number, and compares with it as zero does.
    let is_large = |bits| f64::from_bits(bits).abs() > 1e-270;
    let has_large_constant = inst.args.iter().filter_map(|&operand| function.as_constant(operand)).any(is_large);
    Some(match inst.op {
        _ if inst.flags.contains(FloatFlags::FLUSH) => return None,
        Op::Alu(Alu::FAdd | Alu::FSub) | Op::Compare(_) if has_large_constant => return None,
        Op::Alu(Alu::FAdd) => "__denormal_add",
        Op::Alu(Alu::FSub) => "__denormal_subtract",
        Op::Alu(Alu::FMul) => "__denormal_multiply",
        Op::Alu(Alu::MulAdd) => "__denormal_muladd",
        Op::Alu(Alu::Fma) => "__software_fma",
        Op::Alu(Alu::FDiv) => "__denormal_divide",
        Op::Alu(Alu::Sqrt) => "__denormal_sqrt",
        Op::Alu(Alu::FMin) => "__denormal_min",
        Op::Alu(Alu::FMax) => "__denormal_max",
        Op::Alu(Alu::Floor) => "__denormal_floor",
        Op::Alu(Alu::Ceil) => "__denormal_ceil",
        Op::Compare(Compare::FEq) => "__denormal_equal",
        Op::Compare(Compare::FNe) => "__denormal_unequal",
        Op::Compare(Compare::FLt) => "__denormal_less",
        Op::Compare(Compare::FLe) => "__denormal_at_most",
        _ => return None,
    })
}
