//! Computes doubles on 64-bit integers, on a device that has none.

use std::collections::hash_map::Entry;

use clvk_interface::{Tuning, Unrolling};
use clvk_ir::{Alu, Builder, Cast, Function, Inst, Module, Op, Scalar, Type};
use rustc_hash::FxHashMap;

use crate::{Error, Job, Target};

/// A device with no 64-bit integers makes about three instructions of each.
const INLINED_SIZE: usize = 6000;

pub fn is_needed(function: &Function, target: &Target) -> bool {
    target.float64.is_none() && function.values.values().any(|inst| inst.ty.scalar == Scalar::F64)
}

/// The tuning for a kernel with emulated doubles. Each operation is hundreds of instructions, beside which neither a
/// loop's own work nor a call counts.
pub fn tuning(usual: Tuning) -> Tuning {
    let unrolling = Unrolling { full_size: 0, partial_size: 0, ..usual.unrolling };
    Tuning { unrolling, inlined_size: usual.inlined_size.min(INLINED_SIZE), ..usual }
}

/// Replaces each operation by the library's routine. They are large, so the inliner decides which to share.
pub fn call_routines(function: &mut Function, job: Job) -> Result<(), Error> {
    let mut module = Module { globals: job.module.globals.clone(), ..Module::new(job.module.pointer_bits) };
    let (mut routines, mut outcome) = (FxHashMap::default(), Ok(()));
    Builder::rewrite(function, |builder, value| {
        let Inst { op, ty, mut args, .. } = builder.function[value].clone();
        let name = routine(op, ty, builder.ty(*args.first()?))?;
        if builder.ty(args[0]).is_int() {
            args[0] = builder.resize(args[0], Type::I64, Cast::SignedToFloat == op);
        }
        let params: Vec<_> = args.iter().map(|&argument| builder.ty(argument)).collect();
        let callee = match routines.entry((name, params[0])) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(unknown) => {
                let body = job.support.function(&format!("__soft_{name}"), &params);
                *unknown
                    .insert(module.functions.push(Function::clone(&*body.map_err(|error| outcome = Err(error)).ok()?)))
            }
        };
        let result = builder.emit(Op::Call(callee), module.functions[callee].result, &args);
        Some(if ty.is_int() { builder.resize(result, ty, false) } else { result })
    });
    outcome?;
    let kernel = module.functions.push(function.clone());
    *function =
        clvk_passes::inline_all(&module, kernel, &job.target.tuning).map_err(|error| Error(error.to_string()))?;
    Ok(())
}

/// What follows `__soft_` in the routine's name. A conversion to a half is on bits for every device.
fn routine(op: Op, ty: Type, operand: Type) -> Option<&'static str> {
    match op {
        _ if ty != Type::F64 && operand != Type::F64 || ty == Type::F16 => None,
        Op::Alu(Alu::MulAdd) => Some(Alu::Fma.name()),
        Op::Alu(op) => Some(op.name()),
        Op::Compare(op) => Some(op.name()),
        Op::Cast(Cast::Bits) => None,
        Op::Cast(Cast::FloatToUnsigned) => Some(Cast::FloatToSigned.name()),
        Op::Cast(cast) => Some(cast.name()),
        _ => None,
    }
}

/// Makes integers of the doubles that remain, which are only moved.
pub fn retype(function: &mut Function) {
    for value in function.values.keys() {
        let Inst { op, ty, .. } = function[value];
        let integer = Type::I64.with_lanes(ty.lanes);
        if ty.scalar == Scalar::F64 && op.is_floating() {
            let same_bits = function.floating(op, integer);
            function.replace(value, same_bits);
        } else if ty.scalar == Scalar::F64 {
            function[value].ty = integer;
        }
    }
    Builder::rewrite(function, |builder, value| {
        let Inst { op: Op::Cast(Cast::Bits), ty, ref args, .. } = builder.function[value] else { return None };
        Some(args[0]).filter(|&operand| builder.ty(operand) == ty)
    });
}
