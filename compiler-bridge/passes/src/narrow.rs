//! Finds how many low bits of each integer are needed, around loops too. Masks and sign extensions that touch only
//! higher bits go, and 64-bit values whose high half nothing needs are computed in 32 bits.

use clvk_ir::analysis::Cfg;
use clvk_ir::{Alu, Builder, Cast, EntityRef, Function, Inst, Op, Type, Value};

use crate::demand::{self, Demand};

const ALL: u32 = 64;

/// The function must hold no dead code.
pub fn run(function: &mut Function) -> bool {
    let cfg = Cfg::new(function);
    let needed = needed_bits(function, &cfg);
    let (mut narrowed, mut bypassed) = (Vec::new(), Vec::new());
    for value in cfg.order.iter().flat_map(|&block| function.defined_in(block)) {
        let (inst, bits) = (&function[value], u32::from(needed[value.index()]));
        if bits == 0 || bits >= inst.ty.bits() {
            continue;
        }
        if let Some(source) = same_in_low_bits(function, inst, bits) {
            bypassed.push((value, source));
        } else if inst.ty == Type::I64 && bits <= 32 && fits_word(function, inst, bits) {
            narrowed.push(value);
        }
    }
    if bypassed.is_empty() && narrowed.is_empty() {
        return false;
    }
    for &(value, source) in &bypassed {
        function.replace(value, source);
    }
    for &value in &narrowed {
        function[value].ty = Type::I32;
    }
    mend_operands(function);
    true
}

/// Operands get their users' width again, and a cast that no longer changes the width goes.
fn mend_operands(function: &mut Function) {
    Builder::rewrite(function, |builder, value| {
        let Inst { op, ty, .. } = builder.function[value];
        for position in 0..builder.function[value].args.len() {
            let arg = builder.function[value].args[position];
            match op {
                Op::Cast(_) if builder.ty(arg) == ty => return Some(arg),
                Op::Alu(_) | Op::Select if ty.is_int() && builder.ty(arg).is_int() => {
                    builder.function[value].args[position] = builder.resize(arg, ty, false);
                }
                _ => {}
            }
        }
        None
    });
    Builder::rewrite_edge_args(function, |builder, target, position, arg| {
        builder.cast(Cast::Truncate, builder.ty(builder.function[target].params[position]), arg)
    });
}

fn constant_operand(function: &Function, inst: &Inst) -> Option<u64> {
    function.as_constant(*inst.args.get(1)?)
}

fn shift_count(function: &Function, inst: &Inst) -> Option<u32> {
    constant_operand(function, inst).filter(|&count| count < inst.ty.bits().into()).map(|count| count as u32)
}

fn same_in_low_bits(function: &Function, inst: &Inst, bits: u32) -> Option<Value> {
    match inst.op {
        Op::Alu(Alu::And) => (constant_operand(function, inst)?.trailing_ones() >= bits).then(|| inst.args[0]),
        Op::Alu(Alu::SShr) => {
            let (raised, count) = (&function[inst.args[0]], shift_count(function, inst)?);
            let extends = raised.op == Op::Alu(Alu::Shl) && raised.args[1] == inst.args[1];
            (extends && bits + count <= inst.ty.bits()).then(|| raised.args[0])
        }
        _ => None,
    }
}

/// Extensions stay: truncating one is free, and a wide user would only need it back.
fn fits_word(function: &Function, inst: &Inst, bits: u32) -> bool {
    match inst.op {
        Op::BlockParam | Op::WorkItem(_) | Op::Select => true,
        Op::Alu(Alu::Shl) => shift_count(function, inst).is_some_and(|count| count < 32),
        Op::Alu(_) => needed_of_operands(function, inst, bits) <= 32,
        _ => false,
    }
}

/// How many low bits of its integer operands decide the low `bits` of the result.
fn needed_of_operands(function: &Function, inst: &Inst, bits: u32) -> u32 {
    match inst.op {
        _ if !inst.ty.is_int() || inst.ty.is_vector() => ALL,
        Op::Alu(Alu::And) => constant_operand(function, inst).map_or(bits, |mask| bits.min(ALL - mask.leading_zeros())),
        Op::Alu(Alu::Add | Alu::Sub | Alu::Mul | Alu::Or | Alu::Xor | Alu::Not) | Op::Select => bits,
        Op::Cast(Cast::ZeroExtend | Cast::SignExtend | Cast::Truncate) => bits,
        Op::Alu(Alu::Shl) => shift_count(function, inst).map_or(ALL, |count| bits.saturating_sub(count)),
        Op::Alu(Alu::UShr | Alu::SShr) => shift_count(function, inst).map_or(ALL, |count| bits + count),
        _ => ALL,
    }
}

fn needed_bits(function: &Function, cfg: &Cfg) -> Vec<Demand> {
    demand::find(function, cfg, ALL as Demand, |inst, bits| {
        let needed = needed_of_operands(function, inst, inst.ty.bits().min(bits.into()));
        // Whole bytes, so that a value is visited at most eight times.
        needed.clamp(1, ALL).next_multiple_of(8) as Demand
    })
}
