//! Keeps the lanes of a sub-group in step where a kernel passes values between them with no barrier.
//!
//! Code for GPUs whose lanes always run together does that through `volatile` local memory, most often in the last steps
//! of a reduction. OpenCL leaves it undefined.

use clvk_ir::analysis::{Cfg, Dominators};
use clvk_ir::{Builder, EntitySet, Function, Op, Type, Value, memory};

use crate::lower::memory::{Array, Storage};

/// Puts a sub-group barrier before each run of such loads or of such stores, and before the branch that leads to their block.
pub fn run(function: &mut Function, arrays: &[Array]) {
    let exchange = |function: &Function, value: Value| match function[value].op {
        op @ (Op::ArrayLoad(access) | Op::ArrayStore(access)) if access.volatile => {
            matches!(arrays[access.array as usize].storage, Storage::Local { .. })
                .then_some(matches!(op, Op::ArrayStore(_)))
        }
        _ => None,
    };
    if !function.instructions().any(|value| exchange(function, value).is_some()) {
        return;
    }
    let cfg = Cfg::new(function);
    let (dominators, mut branches) = (Dominators::new(&cfg), EntitySet::new());
    for &block in &cfg.order {
        let (insts, mut was_store) = (std::mem::take(&mut function[block].insts), None);
        let builder = &mut Builder::new(function, block);
        for value in insts {
            let is_store = exchange(builder.function, value);
            if is_store.is_some() && is_store != was_store {
                meet(builder);
                was_store = is_store;
            }
            builder.function[block].insts.push(value);
        }
        branches.extend(was_store.and(dominators.parent(block)));
    }
    branches.iter().for_each(|block| meet(&mut Builder::new(function, block)));
}

fn meet(builder: &mut Builder) {
    let operands =
        [memory::SUBGROUP, memory::LOCAL_FENCE, memory::SUBGROUP].map(|operand| builder.word(operand as u32));
    builder.emit(Op::Barrier, Type::VOID, &operands);
}
