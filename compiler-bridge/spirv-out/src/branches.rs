//! Chains of branches.

use clvk_ir::{Builder, Function, Terminator, Type, Value};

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

/// Makes the whole function return at once unless the condition holds.
pub fn run_only_if(function: &mut Function, condition: impl FnOnce(&mut Builder) -> Value) {
    let (entry, body, end) = (function.entry(), function.add_block(), function.add_block());
    function[body] = std::mem::take(&mut function[entry]);
    function[end].terminator = Terminator::Return(None);
    let builder = &mut Builder::new(function, entry);
    let runs = condition(builder);
    builder.branch(runs, body, end);
}
