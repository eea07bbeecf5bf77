//! Gives each work-item a private copy of a `constant` argument that the kernel writes.
//!
//! Only Qualcomm's `qcom_sub_group_constant_load` does that, to fill a window of memory on the chip. A kernel reads only
//! what it has put there, nearly always at fixed places, so the copy then dissolves into loads of the source.

use clvk_ir::{Builder, Function, Op, Space, Type, Value};

use crate::Error;

/// As much of such memory as an Adreno gives an argument.
const WINDOW_BYTES: u32 = 8 << 10;

/// Says whether there was such an argument.
pub fn privatise(function: &mut Function) -> Result<bool, Error> {
    let is_constant = |function: &Function, pointer: Value| function.ty(pointer).space() == Some(Space::Constant);
    let values: Vec<_> = function.instructions().collect();
    let written = |function: &Function, value: Value| {
        let inst = &function[value];
        matches!(inst.op, Op::Store(_)).then(|| inst.args[0]).filter(|&pointer| is_constant(function, pointer))
    };
    let mut windows: Vec<_> =
        values.iter().filter_map(|&value| written(function, value)).map(|it| base(function, it)).collect();
    tiny_sort::unstable::sort(&mut windows);
    windows.dedup();
    let unsupported =
        || Error(format!("kernel '{}' loads constants into a pointer that it chooses at run time", function.name));
    let is_derived = |value: Value| windows.contains(&base(function, value));
    let is_plain_use = |&user: &Value| {
        let inst = &function[user];
        let addresses = matches!(inst.op, Op::Load(_) | Op::Store(_) | Op::PointerAdd { .. });
        !inst.args.iter().skip(addresses.into()).any(|&operand| is_derived(operand))
    };
    let is_passed_on =
        function.reverse_postorder().into_iter().flat_map(|block| function[block].terminator.uses()).any(is_derived);
    if is_passed_on
        || !values.iter().all(is_plain_use)
        || windows.iter().any(|&it| !matches!(function[it].op, Op::Param(_)))
    {
        return Err(unsupported());
    }
    for value in values.iter().copied().filter(|&value| is_derived(value)).collect::<Vec<_>>() {
        function[value].ty = Type::pointer(Space::Private);
    }
    for &window in &windows {
        let copy = Builder::new(function, function.entry()).slot(WINDOW_BYTES, 128);
        function.replace(window, copy);
    }
    function.resolve_aliases();
    Ok(!windows.is_empty())
}

fn base(function: &Function, mut pointer: Value) -> Value {
    while let Op::PointerAdd { .. } = function[pointer].op {
        pointer = function[pointer].args[0];
    }
    pointer
}
