//! Replaces the operations that take a whole routine by the built-in library's functions for them.

use clvk_interface::Target;
use clvk_ir::{Alu, Builder, Cast, FloatFlags, Function, Inst, Op, Type};
use smallvec::SmallVec;

use crate::{Error, Job};

pub fn call_support(function: &mut Function, job: Job) -> Result<(), Error> {
    // A routine may itself hold such operations, as signed division holds unsigned.
    loop {
        let mut outcome = Ok(false);
        Builder::rewrite(function, |builder, value| {
            let inst = &builder.function[value];
            let name = routine(inst, builder.ty(*inst.args.first()?), job.target)?;
            let Inst { ty, args, .. } = inst.clone();
            let params: SmallVec<[Type; 2]> = args.iter().map(|&argument| builder.ty(argument)).collect();
            let routine = job.support.function(name, &params).map_err(|error| outcome = Err(error)).ok()?;
            outcome = outcome.clone().map(|_| true);
            let mut result = clvk_passes::inline_call(builder, &routine, &args);
            if routine.result.is_int() {
                result = builder.resize(result, Type::int(ty.bits()), false);
            }
            Some(builder.cast(Cast::Bits, ty, result))
        });
        if !outcome? {
            return Ok(());
        }
        clvk_passes::tidy(function, job.module);
    }
}

fn routine(inst: &Inst, operand: Type, target: &Target) -> Option<&'static str> {
    let is_emulated = |ty: Type| ty == Type::I64 && !target.int64;
    let rounds_halves = target.float16.is_some_and(|half| half.rounds_to_even);
    Some(match inst.op {
        Op::Alu(Alu::FDiv) if inst.flags.contains(FloatFlags::ROUND_CORRECTLY) && inst.ty == Type::F32 => {
            "__divide_rounded"
        }
        Op::Alu(Alu::FDiv) if !inst.flags.contains(FloatFlags::APPROXIMATE) => "__divide",
        Op::Cast(Cast::Float) if inst.ty == Type::F16 && (operand == Type::F64 || !rounds_halves) => "__half_bits_rte",
        Op::Cast(Cast::FloatToUnsigned) if is_emulated(inst.ty) => "__to_ulong",
        Op::Cast(Cast::FloatToSigned) if is_emulated(inst.ty) => "__to_long",
        _ if !is_emulated(operand) => return None,
        Op::Alu(Alu::UDiv) => "__unsigned_quotient",
        Op::Alu(Alu::URem) => "__unsigned_remainder",
        Op::Alu(Alu::SDiv) => "__signed_quotient",
        Op::Alu(Alu::SRem) => "__signed_remainder",
        Op::Cast(Cast::UnsignedToFloat) => match inst.ty {
            Type::F64 => "__unsigned_to_double",
            Type::F16 => "__unsigned_to_half",
            _ => "__unsigned_to_float",
        },
        Op::Cast(Cast::SignedToFloat) => match inst.ty {
            Type::F64 => "__signed_to_double",
            Type::F16 => "__signed_to_half",
            _ => "__signed_to_float",
        },
        _ => return None,
    })
}
