//! Gives sequentially consistent fences their single order.
//!
//! Vulkan's strongest fence acquires and releases, which lets a load pass an earlier store. Atomic changes of one word
//! do have a single order, so each such fence becomes two, with a change of one word between them.

use clvk_interface::report;
use clvk_ir::{Atomic, Builder, Function, Inst, Op, Type, Value, memory};

pub fn is_sequential_fence(function: &Function, inst: &Inst) -> bool {
    inst.op == Op::Fence
        && matches!(function.as_constant(inst.args[1]), None | Some(memory::SEQUENTIAL))
        && function.as_constant(inst.args[2]) != Some(memory::WORK_ITEM)
}

pub fn lower(function: &mut Function, report_buffer: Value) {
    Builder::rewrite(function, |builder, value| {
        let fence = &builder.function[value];
        let (flags, scope) = is_sequential_fence(builder.function, fence).then(|| (fence.args[0], fence.args[2]))?;
        let [order, relaxed, device, one] =
            [memory::ACQUIRE_RELEASE, memory::RELAXED, memory::DEVICE, 1].map(|word| builder.word(word as u32));
        let word = builder.byte_offset(report_buffer, 4 * report::FENCES);
        builder.emit(Op::Fence, Type::VOID, &[flags, order, scope]);
        builder.emit(Op::Atomic(Atomic::Add), Type::I32, &[word, relaxed, device, one]);
        Some(builder.emit(Op::Fence, Type::VOID, &[flags, order, scope]))
    });
}
