//! Hides from the driver that a binding is only read, for a GPU that loads such memory one word at a time.
//!
//! A few loads that are the same for all work-items stay as they are, since the driver makes those once for a dispatch.

use clvk_ir::{EntitySet, Function, Op, Value};

use crate::lower::memory::{Array, Storage};

/// The driver makes them all at once, and the registers for that are then taken from every work-item.
const MOST_UNIFORM_WORDS: u32 = 6;

pub fn run(function: &mut Function, arrays: &mut Vec<Array>) {
    let (mut uniform, mut words) = (EntitySet::new(), 0);
    for value in function.instructions().collect::<Vec<_>>() {
        let is_uniform =
            |&arg: &Value| uniform.contains(arg) || matches!(function[arg].op, Op::Const(_) | Op::Launch(_));
        let (has_uniform_operands, lanes) = (function[value].args.iter().all(is_uniform), function.ty(value).lanes);
        match &mut function[value].op {
            Op::ArrayLoad(access) if access.invariant => {
                let plain = Array { is_plain: true, ..arrays[access.array as usize] };
                if has_uniform_operands && words + u32::from(lanes) <= MOST_UNIFORM_WORDS {
                    words += u32::from(lanes);
                    uniform.insert(value);
                } else if matches!(plain.storage, Storage::Binding { .. }) {
                    access.array = arrays.iter().position(|&array| array == plain).unwrap_or(arrays.len()) as u32;
                    arrays.extend((access.array as usize == arrays.len()).then_some(plain));
                }
            }
            Op::Alu(_) | Op::Cast(_) | Op::Compare(_) | Op::Select | Op::Extract(_) if has_uniform_operands => {
                uniform.insert(value);
            }
            _ => {}
        }
    }
}
