//! Reads a kernel's by-value argument in place of a copy of it, where neither changes. Passing a struct on to a
//! function makes such a copy.

use clvk_ir::{Builder, Function, Op, Space, Value};
use rustc_hash::FxHashMap;

use crate::address::base_and_offset;

pub fn run(function: &mut Function) -> bool {
    let source_of = |copy: Value| {
        let (inst, Op::Copy { bytes, access }) = (&function[copy], function[copy].op) else { return None };
        let (Op::SlotAddress(slot), (source, offset)) =
            (function[inst.args[0]].op, base_and_offset(function, inst.args[1]))
        else {
            return None;
        };
        let is_argument =
            matches!(function[source].op, Op::Param(_)) && function.ty(source).space() == Some(Space::Private);
        (is_argument && !access.volatile && bytes == function.slots[slot].bytes).then_some((
            copy,
            inst.args[0],
            source,
            u32::try_from(offset).ok()?,
        ))
    };
    // Another function's parameters may point to anything.
    let mut copies: Vec<_> =
        function.kernel.iter().flat_map(|_| function.instructions()).filter_map(source_of).collect();
    if copies.is_empty() {
        return false;
    }
    let changes = possible_changes(function);
    copies.retain(|(_, slot, source, _)| changes.get(slot) == Some(&1) && !changes.contains_key(source));
    Builder::prepend(function, |builder| {
        for &(copy, slot, source, offset) in &copies {
            let (original, nothing) = (builder.byte_offset(source, offset), builder.nothing());
            builder.function.replace(slot, original);
            builder.function.replace(copy, nothing);
        }
    });
    function.resolve_aliases();
    !copies.is_empty()
}

/// For each pointer that starts a chain of additions, how many uses of the chain do more than read through it.
fn possible_changes(function: &Function) -> FxHashMap<Value, u32> {
    let (mut roots, mut changes) = (FxHashMap::<Value, Value>::default(), FxHashMap::default());
    for block in function.reverse_postorder() {
        let mut others: Vec<Value> = function[block].terminator.uses().collect();
        for &value in &function[block].insts {
            let inst = &function[value];
            match inst.op {
                Op::PointerAdd { .. } => _ = roots.insert(value, *roots.get(&inst.args[0]).unwrap_or(&inst.args[0])),
                Op::Load(_) => {}
                Op::Copy { .. } => others.push(inst.args[0]),
                _ => others.extend(&inst.args),
            }
        }
        for pointer in others.iter().filter(|&&used| function.ty(used).space().is_some()) {
            *changes.entry(*roots.get(pointer).unwrap_or(pointer)).or_default() += 1;
        }
    }
    changes
}
