//! Keeps a driver from loading on behalf of no work-item.
//!
//! After all its lanes have left a loop or returned, lavapipe runs on with an empty mask, and still performs the loads
//! whose address is the same for all lanes. It does so too in a short branch that no lane takes. Any address that the
//! kernel's own test would have ruled out may then fault, so such addresses are made to look different for each lane.

use clvk_interface::LaunchWord;
use clvk_ir::{Alu, Atomic, Builder, EntitySet, Function, Input, Op, Type};

use crate::launch::launch;
use crate::lower::memory::{Array, Storage};

pub fn run(function: &mut Function, arrays: &[Array]) {
    // Every work-item runs the first block.
    let mut certain = EntitySet::new();
    certain.extend(function[function.entry()].insts.iter().copied());
    Builder::rewrite(function, |builder, value| {
        let inst = &builder.function[value];
        let (Op::ArrayLoad(access) | Op::ArrayAtomic(Atomic::Load, access)) = inst.op else { return None };
        let address = inst.args[0];
        if arrays[access.array as usize].storage == Storage::Physical && !certain.contains(value) {
            let (lane, zero) =
                (builder.emit(Op::Input(Input::SubgroupLocalId, 0), Type::I32, &[]), launch(builder, LaunchWord::Zero));
            let nothing = builder.alu(Alu::And, &[lane, zero]);
            let nothing = builder.resize(nothing, Type::I64, false);
            builder.function[value].args[0] = builder.alu(Alu::Add, &[address, nothing]);
        }
        None
    });
}
