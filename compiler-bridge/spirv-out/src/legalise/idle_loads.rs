//! Keeps a driver from loading on behalf of no work-item.
//!
//! After all its lanes have left a loop or returned, lavapipe runs on with an empty mask, and still performs the loads
//! whose address is the same for all lanes. An address that was read from memory, such as the null that ends a list,
//! then faults. Such addresses are made to look different for each lane.

use clvk_interface::LaunchWord;
use clvk_ir::{Alu, Builder, EntitySet, Function, Input, Op, Type};

use crate::memory::{Array, Storage};
use crate::specialise::launch;

pub fn run(function: &mut Function, arrays: &[Array]) {
    let blocks = function.reverse_postorder();
    let mut from_memory = EntitySet::new();
    let mut changed = blocks.len() > 1;
    while std::mem::take(&mut changed) {
        for &block in &blocks {
            for &value in &function[block].insts {
                let inst = &function[value];
                if matches!(inst.op, Op::ArrayLoad(_) | Op::ArrayAtomic(..))
                    || inst.args.iter().any(|&operand| from_memory.contains(operand))
                {
                    from_memory.insert(value);
                }
            }
            for edge in function[block].terminator.edges() {
                for (&argument, &param) in edge.args.iter().zip(&function[edge.block].params) {
                    changed |= from_memory.contains(argument) && from_memory.insert(param);
                }
            }
        }
    }
    Builder::rewrite(function, |builder, value| {
        let inst = &builder.function[value];
        let Op::ArrayLoad(access) = inst.op else { return None };
        let address = inst.args[0];
        if arrays[access.array as usize].storage == Storage::Physical && from_memory.contains(address) {
            let (lane, zero) =
                (builder.emit(Op::Input(Input::SubgroupLocalId, 0), Type::I32, &[]), launch(builder, LaunchWord::Zero));
            let nothing = builder.alu(Alu::And, &[lane, zero]);
            let nothing = builder.resize(nothing, Type::I64, false);
            builder.function[value].args[0] = builder.alu(Alu::Add, &[address, nothing]);
        }
        None
    });
}
