//! Reads pointer arithmetic.

use clvk_ir::{Alu, Cast, Function, Op, Slot, Value};
use smallvec::SmallVec;

/// The pointer that a `PointerAdd` of a constant starts from, and the bytes that it adds.
pub fn constant_step(function: &Function, pointer: Value) -> Option<(Value, i64)> {
    let inst = &function[pointer];
    let Op::PointerAdd { stride } = inst.op else { return None };
    let index = function.ty(inst.args[1]).signed(function.as_constant(inst.args[1])?);
    Some((function.resolve(inst.args[0]), index.wrapping_mul(stride.into())))
}

/// Peels all constant steps off a pointer.
pub fn base_and_offset(function: &Function, mut pointer: Value) -> (Value, i64) {
    let mut offset = 0i64;
    while let Some((base, step)) = constant_step(function, pointer) {
        pointer = base;
        offset = offset.wrapping_add(step);
    }
    (pointer, offset)
}

/// How far into an index expression the search for its terms goes.
const TERM_DEPTH: u32 = 6;

/// A sum of multiples of values and a constant, modulo 2^32.
#[derive(Clone, Default)]
pub struct Linear {
    /// The values that are summed, in their order, each with a factor that is not zero.
    pub terms: SmallVec<[(Value, u32); 4]>,
    pub constant: u32,
}

impl Linear {
    /// Adds a multiple of a pointer, or of an integer of at least 32 bits.
    pub fn add(&mut self, function: &Function, value: Value, factor: u32) {
        self.add_within(function, value, factor, TERM_DEPTH);
    }

    fn add_within(&mut self, function: &Function, value: Value, factor: u32, depth: u32) {
        let inst = &function[value];
        let mut operand = |position: usize, scale: u64| {
            self.add_within(function, inst.args[position], factor.wrapping_mul(scale as u32), depth - 1);
        };
        match (inst.op, inst.args.get(1).and_then(|&second| function.as_constant(second))) {
            (Op::Const(bits), _) => self.constant = self.constant.wrapping_add(factor.wrapping_mul(bits as u32)),
            _ if depth == 0 => self.add_term(value, factor),
            (Op::Alu(alu @ (Alu::Add | Alu::Sub)), _) => {
                operand(0, 1);
                operand(1, if alu == Alu::Add { 1 } else { u64::MAX });
            }
            (Op::Alu(Alu::Mul), Some(scale)) => operand(0, scale),
            (Op::Alu(Alu::Shl), Some(count)) => operand(0, 1 << (count % u64::from(inst.ty.bits()))),
            (Op::Cast(Cast::ZeroExtend | Cast::SignExtend | Cast::Truncate), _)
                if function.ty(inst.args[0]).bits() >= 32 =>
            {
                operand(0, 1);
            }
            _ => self.add_term(value, factor),
        }
    }

    fn add_term(&mut self, value: Value, factor: u32) {
        match self.terms.binary_search_by_key(&value, |term| term.0) {
            Ok(position) => self.terms[position].1 = self.terms[position].1.wrapping_add(factor),
            Err(position) => self.terms.insert(position, (value, factor)),
        }
        self.terms.retain(|term| term.1 != 0);
    }
}

/// Where a pointer is, if that is a constant place in a slot.
pub fn place_in_slot(function: &Function, pointer: Value) -> Option<(Slot, i64)> {
    let (base, offset) = base_and_offset(function, pointer);
    if let Op::SlotAddress(slot) = function[base].op { Some((slot, offset)) } else { None }
}

/// The alignment of what lies `offset` bytes after something aligned to `align`.
pub fn aligned_after(align: u32, offset: u32) -> u32 {
    1 << (align | offset).trailing_zeros()
}
