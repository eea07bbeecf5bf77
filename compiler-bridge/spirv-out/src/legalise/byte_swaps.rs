//! Hides from the driver that a 16-bit value is another with its bytes swapped: NVIDIA's compiler recognises the idiom
//! where the word is cut to 16 bits, and then gives zero.

use clvk_interface::LaunchWord;
use clvk_ir::{Alu, Builder, Cast, Function, Op, Scalar, Type};

use crate::memory::Array;
use crate::specialise::launch;

pub fn hide(function: &mut Function, arrays: &[Array]) {
    Builder::rewrite(function, |builder, value| {
        let inst = &builder.function[value];
        let position = match inst.op {
            Op::ArrayStore(access) if arrays[access.array as usize].element == Type::I16 => 1,
            Op::Cast(Cast::Bits) if inst.ty.scalar == Scalar::F16 => 0,
            _ => return None,
        };
        let word = inst.args[position];
        if matches!(builder.function[word].op, Op::Alu(_) | Op::Select | Op::BlockParam) {
            let zero = launch(builder, LaunchWord::Zero);
            builder.function[value].args[position] = builder.alu(Alu::Xor, &[word, zero]);
        }
        None
    });
}
