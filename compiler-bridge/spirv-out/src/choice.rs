//! Chains of branches.

use clvk_ir::{Builder, Type, Value};

/// Runs the first of `count` alternatives whose test holds, or else the last. With none, gives any value.
pub fn choose(
    builder: &mut Builder,
    ty: Type,
    count: usize,
    test: impl Fn(&mut Builder, usize) -> Value,
    mut alternative: impl FnMut(&mut Builder, usize) -> Value,
) -> Value {
    match count {
        0 => return builder.function.undef(ty),
        1 => return alternative(builder, 0),
        _ => {}
    }
    let done = builder.function.add_block();
    let result = if ty == Type::VOID { builder.nothing() } else { builder.function.add_block_param(done, ty) };
    for number in 0..count {
        let mut next = done;
        if number + 1 < count {
            let (chosen, taken) = (test(builder, number), builder.function.add_block());
            next = builder.function.add_block();
            builder.branch(chosen, taken, next);
            builder.block = taken;
        }
        let value = alternative(builder, number);
        builder.jump(done, &[value][..usize::from(ty != Type::VOID)]);
        builder.block = next;
    }
    result
}
