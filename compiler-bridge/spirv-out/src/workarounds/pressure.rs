//! Keeps a shader that has frames within Turnip's registers. Its spilling takes 20 GB for a shader of 3 MB, and has
//! crashed on one of 800 KB.

use clvk_ir::{Builder, Function, Inst, Op, Type, Unroll, Value};

use super::opt_barriers::{behind_opaque_test, opaque};
use crate::lower::frames::Frames;
use crate::lower::memory::{Array, Storage};
use crate::lower::structurise::{Construct, Structure};

/// The driver may keep a private array of up to 1 KiB in registers throughout, even if it is indexed.
const FEWEST_BYTES: u32 = 1040;

/// Its scheduler may start all of a block's loads, and compute all its addresses, at once.
const LONGEST_BLOCK: usize = 128;
/// An access to a buffer counts as so many instructions, for its address and its words.
const BUFFER_ACCESS: usize = 6;

/// The numbers below this are used so often that each may have a register.
const SHARED_CONSTANTS: u64 = 8;

/// Cuts long blocks by a branch that is never taken.
pub fn split_blocks(function: &mut Function, arrays: &[Array], frames: &mut Frames) {
    let (cell, zero) = (frames.add_cells(Type::I32, 1), function.constant(Type::I32, 0));
    let mut length = (function.entry(), 0);
    Builder::rewrite(function, |builder, value| {
        let weight = match builder.function[value].op {
            Op::ArrayLoad(it) | Op::ArrayStore(it)
                if arrays.get(it.array as usize).is_some_and(|it| it.is_buffer()) =>
            {
                BUFFER_ACCESS
            }
            _ => 1,
        };
        length = (builder.block, weight + if length.0 == builder.block { length.1 } else { 0 });
        if length.1 > LONGEST_BLOCK {
            let store = |builder: &mut Builder| {
                cell.store(builder, zero);
                builder.nothing()
            };
            behind_opaque_test(builder, Type::VOID, false, store);
        }
        None
    });
}

/// Lowers the register pressure of structured code.
pub fn free_registers(function: &mut Function, structure: &mut Structure, arrays: &mut [Array]) {
    // The driver would make long blocks of them.
    for construct in structure.constructs.values_mut() {
        if let Some(Construct::Loop { unroll, .. }) = construct {
            *unroll = Some(Unroll::By(1));
        }
    }
    hide_constants(function);
    for array in arrays {
        if let Storage::Private { bytes, .. } = &mut array.storage {
            *bytes = FEWEST_BYTES.max(*bytes);
        }
    }
}

/// Each call stores or passes on a number of its own. The driver would put them all in registers in front of the loop.
fn hide_constants(function: &mut Function) {
    let hide = |builder: &mut Builder, value: Value| match builder.function[value].op {
        Op::Const(SHARED_CONSTANTS..) if builder.ty(value) == Type::I32 => opaque(builder, value),
        _ => value,
    };
    Builder::rewrite(function, |builder, value| {
        let Inst { op, args, .. } = builder.function[value].clone();
        if let Op::ArrayStore(_) | Op::Select = op {
            for (position, &operand) in args.iter().enumerate().skip(1) {
                builder.function[value].args[position] = hide(builder, operand);
            }
        }
        None
    });
    Builder::rewrite_edge_args(function, |builder, _, _, argument| hide(builder, argument));
}
