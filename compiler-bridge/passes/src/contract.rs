//! Fuses products into the sums that use them, where both allow it.

use clvk_ir::{Alu, Builder, EntityRef, FloatFlags, Function, Inst, Op, Value};

pub fn run(function: &mut Function) -> bool {
    let is_product = |inst: &Inst| inst.op == Op::Alu(Alu::FMul) && inst.flags.contains(FloatFlags::CONTRACT);
    if !function.values.values().any(is_product) {
        return false;
    }
    // A product that something else needs would be computed twice, and its users would see different roundings.
    let mut fusable: Vec<bool> = function.values.values().map(is_product).collect();
    let mut uses = vec![0u32; fusable.len()];
    for block in function.reverse_postorder() {
        for inst in function[block].insts.iter().map(|&value| &function[value]) {
            for arg in &inst.args {
                fusable[arg.index()] &= is_sum(inst);
                uses[arg.index()] += 1;
            }
        }
        function[block].terminator.uses().for_each(|used| fusable[used.index()] = false);
    }

    let mut changed = false;
    Builder::rewrite(function, |builder, value| {
        let sum = &builder.function[value];
        let products = (0..2).filter(|&side| is_sum(sum) && fusable.get(sum.args[side].index()) == Some(&true));
        let side = products.min_by_key(|&side| uses[sum.args[side].index()])?;
        changed = true;
        Some(fuse(builder, value, side))
    });
    changed
}

fn is_sum(inst: &Inst) -> bool {
    matches!(inst.op, Op::Alu(Alu::FAdd | Alu::FSub))
        && inst.flags.contains(FloatFlags::CONTRACT)
        && inst.args[0] != inst.args[1]
}

/// The sum's operand number `side` is the product.
fn fuse(builder: &mut Builder, sum: Value, side: usize) -> Value {
    let sum = &builder.function[sum];
    let product = &builder.function[sum.args[side]];
    let mut args = [product.args[0], product.args[1], sum.args[1 - side]];
    builder.flags = sum.flags & product.flags;
    if sum.op == Op::Alu(Alu::FSub) {
        let subtracted = &mut args[if side == 0 { 2 } else { 1 }];
        *subtracted = builder.alu(Alu::FNeg, &[*subtracted]);
    }
    builder.alu(Alu::MulAdd, &args)
}
