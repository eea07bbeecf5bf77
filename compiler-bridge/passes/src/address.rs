//! Reads pointer arithmetic.

use clvk_ir::{Alu, Cast, Function, Op, Slot, Value};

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

/// The low word of an index, as that of a value plus a constant.
pub fn without_constant(function: &Function, mut index: Value) -> (Option<Value>, i64) {
    let mut constant = 0i64;
    loop {
        let inst = &function[index];
        match (inst.op, inst.args.get(1).and_then(|&term| function.as_constant(term))) {
            (Op::Const(bits), _) => return (None, constant.wrapping_add(bits as i64)),
            (Op::Alu(Alu::Add), Some(term)) => constant = constant.wrapping_add(term as i64),
            (Op::Cast(Cast::ZeroExtend | Cast::SignExtend | Cast::Truncate), _)
                if function.ty(inst.args[0]).bits() >= 32 => {}
            _ => return (Some(index), constant),
        }
        index = inst.args[0];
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
