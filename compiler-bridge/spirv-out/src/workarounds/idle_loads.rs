//! Keeps a driver from loading on behalf of no work-item.
//!
//! After all its lanes have left a loop or returned, lavapipe runs on with an empty mask, and still performs the loads
//! whose address is the same for all lanes. It does so too in a short branch that no lane takes. An address that was
//! read from memory, chosen at run time or stepped by a loop may then fault: the null that ends a list, or the element
//! after an array's last. Such addresses are made to look different for each lane.

use clvk_interface::LaunchWord;
use clvk_ir::{Alu, Builder, EntitySet, Function, Input, Op, Type};

use crate::launch::launch;
use crate::lower::memory::{Array, Storage};

pub fn run(function: &mut Function, arrays: &[Array]) {
    let blocks = function.reverse_postorder();
    let mut suspect = EntitySet::new();
    if blocks.len() == 1 {
        return;
    }
    for block in blocks {
        suspect.extend(function[block].params.iter().copied());
        for &value in &function[block].insts {
            let inst = &function[value];
            if matches!(inst.op, Op::ArrayLoad(_) | Op::ArrayAtomic(..))
                || inst.op == Op::Select && may_hold_address(inst.ty)
                || inst.args.iter().any(|&operand| suspect.contains(operand))
            {
                suspect.insert(value);
            }
        }
    }
    Builder::rewrite(function, |builder, value| {
        let inst = &builder.function[value];
        let Op::ArrayLoad(access) = inst.op else { return None };
        let address = inst.args[0];
        if arrays[access.array as usize].storage == Storage::Physical && suspect.contains(address) {
            let (lane, zero) =
                (builder.emit(Op::Input(Input::SubgroupLocalId, 0), Type::I32, &[]), launch(builder, LaunchWord::Zero));
            let nothing = builder.alu(Alu::And, &[lane, zero]);
            let nothing = builder.resize(nothing, Type::I64, false);
            builder.function[value].args[0] = builder.alu(Alu::Add, &[address, nothing]);
        }
        None
    });
}

fn may_hold_address(ty: Type) -> bool {
    ty.is_int() && ty.bytes(0) >= 8
}
