//! Hides from a driver's optimiser what it would draw wrong conclusions from, by mixing in a zero that it cannot see.

use clvk_interface::LaunchWord;
use clvk_ir::{Alu, Builder, Cast, Function, Op, Scalar, Type, Value};

use crate::memory::Array;
use crate::specialise::launch;

/// The same integer, of which the driver no longer knows where it came from.
pub fn opaque(builder: &mut Builder, value: Value) -> Value {
    let zero = launch(builder, LaunchWord::Zero);
    let zero = builder.resize(zero, builder.ty(value), false);
    builder.alu(Alu::Xor, &[value, zero])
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
